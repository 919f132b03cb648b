"""People at work on the orders and letters of one worker of conversations."""

import asyncio
import csv
import json

import pytest
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

from pipeline import FordoError
from pipeline.cli.app import app
from pipeline.stream.replay import DeadLetters, Filter
from pipeline.task.definition import SCHEMAS
from tests.support.chat_shop import as_record
from tests.support.dialogues import ORDER
from tests.support.shop import PATIENCE, eventually, message

NO_PHONE = ORDER.replace(" {ph 01700-000123}", "")


@pytest.fixture
def shop(open_chat_shop):
    return open_chat_shop


@pytest.fixture
def fordo(shop):
    """In this process, which saves each command's start."""

    def run(*arguments, **settings):
        environment = shop.environment(**settings)
        result = CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)
        return [*map(json.loads, result.stdout.splitlines())] if "--json" in arguments else result.stdout

    return run


def place(shop, conversation, name, phone, ago=0):
    turns = shop.say(ORDER.replace("Rumi", name).replace("01700-000123", phone), conversation, ago)
    return shop.events_of(conversation, until="released" if ago else "placed")[0]["order"], turns


def sheet(fordo, path):
    fordo("export", "--from-kafka", "-o", path)
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:]


def test_an_order_is_found_changed_held_and_released(shop, fordo):
    order, _ = place(shop, "found", "Tuli Das", "01700000201")
    [found] = fordo("orders", "find", "+880 1700-000201", "--json")
    for words in ("tuli", found["invoice"]):
        assert order in fordo("orders", "find", words)
    assert "No orders match" in fordo("orders", "find", "tuli", "--status", "held")

    fordo("orders", "change", found["invoice"], "--set", "/items/0/quantity=২", "--who", "Mitu", "--wait", PATIENCE)
    with pytest.raises(FordoError, match="now at revision 2"):
        fordo("orders", "cancel", order, "--revision", 1)
    with pytest.raises(FordoError, match="nothing was done: /phone: must match"):
        fordo("orders", "change", order, "--set", "phone=123")
    assert "on_hold" in fordo("orders", "hold", order)
    fordo("orders", "paid", order, "--taka", 500)
    fordo("orders", "release", order)
    [result] = shop.about(order)[:1]
    assert (result["data"]["total_taka"], result["data"]["collect_taka"]) == (3030, 2530)
    shown = eventually(lambda: "standing, released" in (text := fordo("orders", "show", order)) and text)
    assert "Mitu" in shown
    [sums] = fordo("orders", "sums", "tuli", "--json")
    assert (sums["shop"], sums["standing"], sums["total_taka"], sums["collect_taka"]) == ("shop", 1, 3030, 2530)
    assert "3030" in fordo("orders", "sums", "tuli")


def test_the_sheet_goes_by_each_orders_latest_event(shop, fordo, tmp_path):
    changed, _ = place(shop, "changed", "Lima", "01700000202", ago=3600)
    cancelled, _ = place(shop, "cancelled", "Rafi", "01700000203", ago=3600)
    place(shop, "booked", "Joy", "01700000204", ago=3600)
    booked = shop.events_of("booked")[-1] | {"revision": 9, "event": "booked", "booking": {"courier": "any"}}
    partition = next(
        record.partition() for record in shop.read(shop.events) if record.key().decode() == booked["order"]
    )
    shop.publish({"value": json.dumps(booked), "partition": partition}, topic=shop.events)
    assert "after_release" in fordo("orders", "change", changed, "--set", "total_taka=1500")
    fordo("orders", "cancel", cancelled)
    shop.events_of("cancelled", until="cancelled")
    rows = [row for row in sheet(fordo, tmp_path / "courier.csv") if row[1] in ("Lima", "Rafi", "Joy")]
    assert [(row[1], row[4]) for row in rows] == [("Lima", "1500")]


def test_a_letter_is_read_again_and_corrected_by_its_conversation(shop, fordo):
    shop.say(NO_PHONE, "incomplete")
    [letter] = shop.letters_of("incomplete")
    assert "customer: kabli koto?" in fordo("dlq", "list", letter["id"])
    [again] = fordo("replay", "--id", letter["id"], "--json")
    assert (again["outcome"], again["reason"]) == ("dead_letter", "missing_field")

    async def both():
        async with DeadLetters(shop.settings()) as letters:
            [entry] = letters.find(Filter(ids=[letter["id"]]))
            receipts = await letters.correct(entry, {"name": "Sumi"}) + await letters.dismiss([entry])
            return [outcome.kind for outcome in await letters.wait(receipts, PATIENCE)]

    assert asyncio.run(both()) == ["dead_letter", "stale"]
    eventually(lambda: len(shop.letters_of("incomplete")) == 2)
    assert "gave a result" in fordo("replay", "--id", letter["id"], "--set", "phone=01700000205")
    [event] = shop.events_of("incomplete", until="placed")
    assert (event["data"]["name"], letter["id"] in [result["id"] for result in shop.results()]) == ("Sumi", False)
    examples = map(json.loads, fordo("examples", "--conversations").splitlines())
    [example] = [each for each in examples if each["id"] == letter["id"]]
    assert (example["expect"], len(example["turns"])) == (event["data"], 5)
    assert letter["id"] not in fordo("examples", "--task", "parcel", "--no-answers")


def test_a_single_message_gets_events_from_its_correction_and_a_refused_turn_never_a_result(shop, fordo):
    meta = {"shop": "shop", "conversation": "odd", "author": "bot"}
    shop.publish(message("by-phone", " "), message("odd", "ji", meta=meta))
    assert all("errors" in shop.about(name)[0] for name in ("by-phone", "odd"))
    values = ['items=[{"product": "lungi", "quantity": 1}]', "phone=01700000206", "address=Station road, Natore"]
    flags = ["--task", "parcel", *(part for value in [*values, "district=Natore"] for part in ("--set", value))]
    fordo("replay", "--id", "by-phone", *flags)
    [order] = eventually(lambda: fordo("orders", "find", "01700000206", "--json"))
    with pytest.raises(FordoError, match="single message"):
        fordo("orders", "hold", order["order"])
    with pytest.raises(FordoError, match="gave no result"):
        fordo("replay", "--id", "odd", *flags)


def test_a_forgotten_customer_is_in_no_view_and_old_turns_do_not_bring_them_back(shop, fordo, tmp_path):
    phone, chat = "01700000207", "8801700000207"
    order, turns = place(shop, chat, "Nodi", phone, ago=3600)
    fordo("orders", "change", order, "--set", "name=Nodi Roy")
    shop.publish(message("stray", f"amar number {phone}", meta={"author": "bot"}))
    [stray] = shop.about("stray")

    def views():
        texts = [fordo("orders"), str(fordo("dlq", "show", "--status", "all", "--json")), fordo("tail", "--no-follow")]
        texts += [fordo("tail", "--no-follow", "--dead"), fordo("examples", "--conversations")]
        return [phone in text for text in [*texts, str(sheet(fordo, tmp_path / "courier.csv"))]]

    with pytest.raises(FordoError, match="add --yes"):
        fordo("forget", "--phone", phone)
    assert all(views())
    assert chat in fordo("forget", "--phone", phone, "--yes")
    shop.publish(*map(as_record, turns))
    shop.wait_until_done()
    shop.say(ORDER.replace("01700-000123", "01700000208"), chat)
    eventually(lambda: fordo("orders", "find", "01700000208", "--json"))
    assert not any(views())
    assert phone.encode() not in shop.states()[chat].to_json().replace(chat.encode(), b"")

    fordo("forget", "--conversation", chat, "--yes")
    eventually(lambda: chat not in shop.states())
    states = shop.values(f"{shop.name}.state")
    closed = {state["uid"] for state in states if state.get("status") == "dismissed"}
    assert {stray["uid"], *(letter["uid"] for letter in shop.letters_of(chat))} <= closed
    validator = Draft202012Validator(json.loads((SCHEMAS / "replay/state.v1.json").read_text()))
    assert all(map(validator.is_valid, states))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["orders", "hold"], "say which order"),
        (["orders", "change", "x"], "--set goes with"),
        (["orders", "show", "x"], "no order has the id"),
        (["orders", "--events-topic", "absent"], "absent does not exist"),
        (["forget"], "either --phone or --conversation"),
        (["forget", "--phone", "0170"], "no mobile number"),
    ],
)
def test_a_mistake_gets_one_line(fordo, arguments, cause):
    with pytest.raises(FordoError, match=cause):
        fordo(*arguments)
