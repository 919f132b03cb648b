"""The overview's figures are those of the topics, whoever wrote them and whenever."""

import time

import orjson

from pipeline import Result
from pipeline.console.overview import Tally
from pipeline.extract import Extractor
from tests.console.clerk import PATIENCE, eventually, thread_console
from tests.support import dialogues, marked
from tests.support.desk import Desk
from tests.support.shop import NO_DISTRICT, ORDER, message

DAY = 86_400


def figures(console, period):
    found = eventually(lambda: (answer := console.api(f"overview?period={period}"))["complete"] and answer)
    assert found["trouble"] is None
    return found


def test_each_message_counts_once_across_workers_and_restarts(shop):
    first = shop.start_worker(route=f"bad_input={shop.name}.junk")
    shop.publish(message("a"), message("b", NO_DISTRICT), message("c", NO_DISTRICT), b"\xff")
    shop.wait_until_done()
    first.stop()
    shop.start_worker()
    shop.publish(message("d"))
    [result], [mended], [replayed] = map(shop.about, "dbc")

    aborted = shop.producer(transactional_id=shop.name + "-aborted")
    aborted.init_transactions(PATIENCE)
    aborted.begin_transaction()
    aborted.produce(shop.output, orjson.dumps(result))
    aborted.flush(PATIENCE)
    aborted.abort_transaction(PATIENCE)
    earlier = {"value": orjson.dumps(result), "timestamp": int((time.time() - 3 * DAY) * 1000)}
    shop.publish(earlier, b"[no result]", topic=shop.output)

    with thread_console(shop) as console:
        assert console.decide(mended, "correct", form=result["data"])["outcome"] == "result"
        assert console.decide(replayed, "replay")["outcome"] == "dead_letter"
        eventually(lambda: "corrected" in dict(figures(console, "day")["outcomes"]))
        before = figures(console, "day")
    with thread_console(shop) as console:
        day, week = figures(console, "day"), figures(console, "week")
    for each in (before, day):
        assert dict(each["outcomes"]) == {"result": 2, "dead_letter": 3, "corrected": 1}
        assert dict(each["reasons"]) == {"missing_field": 2, "bad_input": 1}
        assert dict(each["fields"]) == {"/district": 2, "": 1}
        assert (dict(each["attempts"]), each["open"]) == ({"1": 4, "0": 1}, 2)
    assert [sum(bar.get("result", 0) for bar in each["bars"]) for each in (day, week)] == [2, 3]


def test_a_record_falls_in_the_bar_of_its_time_and_a_replay_adds_only_its_tokens():
    result, letter = (record.to_dict() for record in Extractor(backend="first").extract([ORDER, NO_DISTRICT]))
    usage = {"usage": {"attempts": 2, "input_tokens": 30, "output_tokens": 7}}
    tally, now = Tally({"/district"}), 6_000 * 60 + 5
    for record, minute in [(result, now), (result, now - 6), (letter | {"replays": 1}, now), (result, now - 1440)]:
        tally.add(orjson.dumps(record | usage), minute)
    *_, previous, last = tally.figures("day", now)["bars"]
    assert last == {"time": (now - 5) * 60_000, "result": 1, "input": 60, "output": 14}
    assert previous == {"time": (now - 65) * 60_000, "result": 1, "input": 30, "output": 7}
    assert [tally.figures(period, now)["attempts"] for period in ("day", "week")] == [[("2", 2)], [("2", 3)]]
    tally.forget_before(now)
    assert tally.figures("week", now)["outcomes"] == [("result", 1)]


def test_a_conversation_that_a_person_corrected_did_not_go_straight_through():
    desk, tally = Desk(dialogues.ORDER), Tally(())
    desk.do("change", values={"/name": "Mitu"})
    desk.released()
    [result] = [each for each in desk.outputs if isinstance(each, Result)]
    tally.add(result.to_json(), 0)
    assert tally.figures("day", 0)["outcomes"] == [("corrected", 1)]


def test_an_amount_that_only_waits_is_no_failure_and_a_clerk_sees_their_own_shops(profile):
    letter = marked.read(profile, "{i panjabi} {q 2 ta} {ph 01700000123} {a Kaliganj}", meta={"shop": "Rumi"})
    assert {error.field for error in letter.errors} == {"/district", "/total_taka", "/collect_taka"}
    tally = Tally({error.field for error in letter.errors})
    tally.add(letter.to_json(), 0)
    assert [tally.figures("day", 0, shops)["fields"] for shops in ({"rumi"}, {"other"})] == [[("/district", 1)], []]
