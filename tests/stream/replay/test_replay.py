"""Replays, corrections and dismissals, through the commands and through `DeadLetters`."""

import asyncio
import contextlib
import secrets
import signal
from collections import Counter
from datetime import UTC, datetime, timedelta

import jsonschema
import orjson
import pytest
from confluent_kafka import TopicPartition

from pipeline.errors import FordoError
from pipeline.stream.kafka.connection import Connection
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.stream.kafka.topics import Topics
from pipeline.stream.replay import DeadLetters, Filter
from pipeline.stream.replay.formats import Part, request_for
from pipeline.stream.replay.oldest import OldestLetter
from pipeline.stream.replay.status_table import LetterStatusTable
from pipeline.task.definition import SCHEMAS, load_task
from tests.support.shop import NO_DISTRICT, PATIENCE, eventually, message


def with_letters(shop, act, **settings):
    async def run():
        async with DeadLetters(shop.settings(**settings)) as letters:
            return await act(letters)

    return asyncio.run(run())


def new_letter(shop, name, **record):
    shop.publish({"value": message(name, NO_DISTRICT), **record})
    return shop.about(name)[0]


def lines(output):
    return [orjson.loads(line) for line in output.splitlines()]


@pytest.fixture
def mended(tmp_path):
    """The order task with a default district."""
    schema = load_task("order").schema
    schema["properties"]["district"]["default"] = "ঢাকা"
    (tmp_path / "mended.json").write_bytes(orjson.dumps(schema))
    return tmp_path / "mended.json"


def test_a_correction_is_checked_and_then_gives_one_result_by_a_person(open_shop):
    shop = open_shop
    letter = new_letter(shop, "fix", key=b"rina", headers=[("traceparent", b"00-1-2-01")])
    assert "/district" in shop.fordo("replay", "--id", "fix", "--set", "district=Atlantis", status=1)
    assert "no field distrct" in shop.fordo("replay", "--id", "fix", "--set", "distrct=Feni", status=1)

    correction = ("replay", "--id", "fix", "--set", "district=Comilla", "--set", "price_taka=২,৫০০", "--json")
    assert lines(shop.fordo(*correction))[0]["outcome"] == "result"
    assert lines(shop.fordo(*correction)) == []
    [record] = eventually(lambda: [record for record in shop.read(shop.output) if record.key() == b"rina"])
    result = orjson.loads(record.value())
    assert (result["data"]["district"], result["data"]["price_taka"], result["replays"]) == ("কুমিল্লা", 2500, 1)
    assert (result["id"], result["uid"], result["source"]) == ("fix", letter["uid"], letter["source"])
    assert [result["evidence"][field]["origin"] for field in ("/district", "/quantity")] == ["person", "message"]
    assert record.headers() == [("traceparent", b"00-1-2-01")]

    async def lessons(letters):
        return [lesson async for lesson in letters.corrections() if lesson["id"] == "fix"]

    [lesson] = eventually(lambda: with_letters(shop, lessons))
    assert (lesson["text"], lesson["expect"]) == (NO_DISTRICT, result["data"])
    for topic, name in [("replay", "request"), ("state", "state"), ("corrections", "correction")]:
        for value in shop.values(f"{shop.name}.{topic}"):
            jsonschema.validate(value, orjson.loads((SCHEMAS / "replay" / f"{name}.v1.json").read_bytes()))


def test_the_worker_checks_a_correction_too_and_the_first_of_two_wins(open_shop):
    uid = new_letter(open_shop, "clerks")["uid"]

    async def act(letters):
        [refused] = await letters.wait(await letters.correct(letters.get(uid), {"district": "Atlantis"}), PATIENCE)
        while letters.get(uid).replays == 0:
            await letters.refresh()
        entry = letters.get(uid)
        receipts = [
            *await letters.correct(entry, {"district": "ফেনী"}),
            *await letters.correct(entry, {"district": "ঢাকা"}),
        ]
        return [outcome.kind for outcome in (refused, *await letters.wait(receipts, PATIENCE))]

    assert with_letters(open_shop, act) == ["dead_letter", "result", "stale"]
    open_shop.wait_until_done(f"{open_shop.name}.replay")
    assert [record["data"]["district"] for record in open_shop.about("clerks") if "data" in record] == ["ফেনী"]


def test_a_letter_that_fails_five_replays_has_not_grown(open_shop):
    uid = new_letter(open_shop, "stubborn", headers=[("traceparent", b"00-1-2-01")])["uid"]

    async def act(letters):
        for replays in range(1, 6):
            await letters.wait(await letters.replay([letters.get(uid)]), PATIENCE)
            while letters.get(uid).replays < replays:
                await letters.refresh()
        return letters.find(Filter(ids=["stubborn"]))

    assert [entry.replays for entry in with_letters(open_shop, act)] == [5]
    records = [record for record in open_shop.read(open_shop.dead) if uid.encode() in record.value()]
    first, last = (orjson.loads(record.value()) for record in (records[0], records[5]))
    for letter in (first, last):
        del letter["replays"], letter["attempts"][0]["seconds"]
    assert last == first
    assert len(records[5].headers()) == len(records[0].headers())


def test_a_request_on_the_input_topic_or_junk_on_the_replay_topic_has_no_effect(open_shop):
    shop, replay_topic = open_shop, f"{open_shop.name}.replay"
    letter = new_letter(shop, "forged")
    request = {"format": 1, "request": "r", "action": "correct", "uid": letter["uid"], "replays": 0, "status": "open"}
    request |= {"letter": letter, "values": {"district": "ঢাকা"}}
    shop.publish(orjson.dumps(request), orjson.dumps(request | {"text": NO_DISTRICT}))
    junk = [{"format": 2}, {"letter": {}}, {"replays": 3}, {"values": None}, {"letter": letter | {"source": 1}}]
    shop.publish(b"\xff", b"[]", {"key": b"k"}, *(orjson.dumps(request | part) for part in junk), topic=replay_topic)
    shop.wait_until_done()
    shop.wait_until_done(replay_topic)
    assert shop.about("forged") == [letter]

    shop.publish(orjson.dumps(request), topic=replay_topic)
    eventually(lambda: "data" in shop.about("forged")[-1])


def test_a_dismissed_letter_leaves_the_list_and_can_be_called_back(open_shop):
    shop = open_shop
    letter = new_letter(shop, "spam")
    assert "--all" in shop.fordo("dlq", "dismiss", status=1)
    assert "dismissed" in shop.fordo("dlq", "dismiss", "spam")
    assert "spam" not in shop.fordo("dlq", "list")
    assert [entry["id"] for entry in lines(shop.fordo("dlq", "list", "--status", "dismissed", "--json"))] == ["spam"]
    assert orjson.loads(shop.fordo("dlq", "show", "spam")) == letter
    shop.fordo("replay", "--status", "dismissed", "--id", "spam", "--set", "district=Feni")
    eventually(lambda: "data" in shop.about("spam")[-1])


def test_filters_pick_by_id_reason_field_and_time(open_shop):
    open_shop.publish(message("f-district", NO_DISTRICT), message("f-empty", ""))
    uid, _ = open_shop.about("f-district")[0]["uid"], open_shop.about("f-empty")
    both, soon = {"f-district", "f-empty"}, datetime.now(UTC) + timedelta(hours=1)
    cases = [
        (Filter(ids=[uid]), {"f-district"}),
        (Filter(reasons=["bad_input"]), {"f-empty"}),
        (Filter(fields=["district"]), {"f-district"}),
        (Filter(fields=["/district"], reasons=["bad_input"]), set()),
        (Filter(until=soon), both),
        (Filter(since=soon), set()),
    ]

    async def act(letters):
        return [{entry.id for entry in letters.find(where)} & both for where, _ in cases]

    assert with_letters(open_shop, act) == [expected for _, expected in cases]
    assert "did you mean missing_field" in open_shop.fordo("dlq", "--reason", "missing", status=1)
    assert "no dead letter has the id nobody" in open_shop.fordo("replay", "--id", "nobody", status=1)


def test_a_dry_run_shows_what_other_settings_would_give_and_sends_nothing(open_shop, mended):
    new_letter(open_shop, "preview")
    requests = len(open_shop.read(f"{open_shop.name}.replay"))
    [result] = lines(open_shop.fordo("replay", "--id", "preview", "--dry-run", "--json", "--task", mended))
    assert (result["data"]["district"], result["evidence"]["/district"]["origin"]) == ("ঢাকা", "default")
    assert len(open_shop.read(f"{open_shop.name}.replay")) == requests


def test_replays_at_once_and_a_killed_worker_emit_each_order_once(shop, mended):
    worker = shop.start_worker()
    shop.publish(*(message(str(number), NO_DISTRICT) for number in range(300)))
    shop.wait_for(300)
    eventually(lambda: worker.metric("fordo_oldest_open_letter_age_seconds") > 0)
    worker.stop()

    # With no worker, every request waits, so all three replays ask for every letter.
    replays = [shop.start_command("replay", "--wait", 0) for _ in range(2)]
    assert all("wait in Kafka" in replay.communicate(timeout=PATIENCE)[1] for replay in replays)
    killed = shop.start_command("replay")
    eventually(lambda: len(shop.read(f"{shop.name}.replay")) > 600)
    killed.kill()
    killed.communicate()

    doomed = shop.start_worker(inject="signals,slow", task=mended, batch_size=8, wait=False)
    eventually(lambda: doomed.metric("fordo_replays_total"))
    doomed.process.send_signal(signal.SIGUSR1)
    eventually(doomed.process.poll)
    worker = shop.start_worker(task=mended)
    shop.fordo("replay")
    shop.wait_until_done(f"{shop.name}.replay")
    assert Counter(result["id"] for result in shop.results()) == Counter(map(str, range(300)))
    assert lines(shop.fordo("dlq", "--json")) == [{}]


def test_routed_letters_are_found_without_the_routes_and_expired_ones_are_forgotten(shop):
    needs_info = f"{shop.name}.needs-info"
    worker = shop.start_worker("--route", f"missing_field={needs_info}", "--dead-retention-days", "2")
    shop.publish(message("ask", NO_DISTRICT), message("empty", ""))
    shop.wait_until_done()
    assert [letter["id"] for letter in eventually(lambda: shop.values(needs_info))] == ["ask"]
    assert [letter["id"] for letter in eventually(shop.letters)] == ["empty"]
    assert shop.config(needs_info)["retention.ms"] == shop.config(shop.dead)["retention.ms"] == "172800000"
    assert len(lines(shop.fordo("tail", "--dead", "--no-follow"))) == 2
    eventually(lambda: worker.metric("fordo_oldest_open_letter_age_seconds") > 0)

    async def act(letters):
        assert letters.counts() == {"missing_field": 1, "bad_input": 1}
        [entry] = letters.find(Filter(ids=["empty"]))
        for future in shop.admin.delete_records([TopicPartition(entry.topic, entry.partition, -1)]).values():
            future.result()
        with pytest.raises(FordoError, match="retention"):
            await letters.load(entry)
        await letters.refresh()
        assert letters.counts() == {"missing_field": 1}
        await letters.wait(await letters.dismiss(letters.find()), PATIENCE)

    with_letters(shop, act)
    eventually(lambda: worker.metric("fordo_oldest_open_letter_age_seconds") == 0)


def test_a_split_gives_all_its_parts_or_none_and_a_reopened_letter_counts_as_open(shop):
    shop.start_worker()
    letter, settings = new_letter(shop, "split"), shop.settings()
    reader = TopicReader(Connection(settings))
    statuses = LetterStatusTable(reader, Topics.from_settings(settings))
    oldest = OldestLetter(reader, statuses)

    async def ask(action, **fields):
        request = request_for(letter, action, request=(name := secrets.token_hex(8)), **fields).to_json()
        jsonschema.validate(orjson.loads(request), orjson.loads((SCHEMAS / "replay" / "request.v1.json").read_bytes()))
        shop.publish(request, topic=f"{shop.name}.replay")
        async with asyncio.timeout(30):
            while not statuses.outcome_of(name) and statuses.of(letter["uid"]).request != name:
                await statuses.refresh()
        return statuses.of(letter["uid"]).status, await oldest.age_seconds() > 0

    async def run():
        async with contextlib.aclosing(reader):
            assert await ask("dismiss") == ("dismissed", False)
            assert await ask("reopen", status="dismissed") == ("open", True)
            good = Part(values={"district": "ফেনী"}, amounts={"price_taka": 2400})
            for bad in (Part(values={}), Part(values=good.values, amounts={"price_taka": 2300})):
                assert await ask("split", parts=[good, bad]) == ("open", True)
            assert await ask("split", parts=[good, good]) == ("replayed", False)

    asyncio.run(run())
    assert [result["id"] for result in eventually(shop.results)] == ["split", "split#2"]
