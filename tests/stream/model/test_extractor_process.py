"""A model that crashes, hangs or is away."""

import threading

from tests.support.scripted import TEXT, order
from tests.support.shop import ORDER, eventually, message
from tests.support.vendors import Server, openai_reply


def on_one_partition(*values):
    return [{"value": value, "partition": 0} for value in values]


def test_a_message_that_kills_or_hangs_the_model_costs_only_itself(shop):
    worker = shop.start_worker(inject="model", model_timeout=3)
    texts = {"a": ORDER, "crash": "#crash", "b": ORDER, "hang": "#hang", "c": ORDER}
    shop.publish(*on_one_partition(*(message(name, text) for name, text in texts.items())))
    shop.wait_for(5)
    assert [result["id"] for result in shop.results()] == ["a", "b", "c"]
    crash, hang = (letter["errors"][0] for letter in shop.letters())
    assert (crash["code"], hang["code"]) == ("internal", "internal")
    assert "died" in crash["message"]
    assert "no answer" in hang["message"]
    assert worker.process.poll() is None


def test_the_worker_waits_out_an_outage_and_stops_on_a_refusal(shop, tmp_path):
    away = tmp_path / "away"
    away.touch()
    worker = shop.start_worker(inject="model", stall_timeout=1)
    shop.publish(*on_one_partition(message("held", f"{ORDER} #outage:{away}"), message("behind")))
    eventually(lambda: worker.metric("fordo_backend_available") == 0 and worker.get("/healthz")[0] == 503)
    eventually(lambda: worker.metric("fordo_consumer_lag") == 2)

    away.unlink()
    assert [record["id"] for record in shop.wait_for(2) if "data" in record] == ["held", "behind"]
    eventually(lambda: worker.get("/healthz")[0] == 200)

    shop.publish(message("refused", "#refuse"))
    assert eventually(worker.process.poll) == 1
    assert worker.log.read_text().endswith("fordo: the backend is away\n")
    assert shop.letters() == []


def test_an_api_that_hangs_for_longer_than_the_model_may_shows_as_an_outage(shop):
    back = threading.Event()
    with Server(lambda body: back.wait() and openai_reply(order())) as server:
        worker = shop.start_worker(backend=f"openai:m@{server.url}", model_timeout=3)
        shop.publish(message("held", TEXT))
        eventually(lambda: worker.metric("fordo_backend_available") == 0)
        back.set()
        assert [record["id"] for record in shop.wait_for(1) if "data" in record] == ["held"]
