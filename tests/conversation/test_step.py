"""Timers, events and letters, and turns that do not arrive cleanly."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from pipeline import DeadLetter, FordoError, Result
from pipeline.conversation.limits import MAX_TURNS
from pipeline.conversation.records import Question
from pipeline.conversation.state import ConversationState
from pipeline.task.definition import SCHEMAS
from tests.support.dialogues import ORDER, START, MarkedReader, events, inbox_for, open_letters, run, standing, turns_of

CHANGED = ORDER + "s confirm | total {t 1580}\nc change | {q 2 ta} koren\nc | {w shukrobar er por} diben\nc | thanks"
NO_PHONE = ORDER.replace("{ph 01700-000123}", "")
SEEDED = settings(derandomize=True, deadline=None, max_examples=40)


def names(outputs):
    return [event.event for event in events(outputs)]


def of(kind, outputs):
    return [output for output in outputs if isinstance(output, kind)]


def test_an_order_is_placed_after_seconds_and_released_once_after_the_hold():
    inbox, turns = inbox_for(MarkedReader(ORDER)), turns_of(ORDER)
    last = turns[-1]["meta"]["sent_at"]
    assert [output for turn in turns for output in inbox.add(turn)] + inbox.advance(last + 19) == []
    assert names(inbox.advance(last + 1799)) == ["placed"]
    event, result = inbox.advance(last + 1800)
    assert (event.event, event.released_revision, result.id, result.uid) == ("released", 2, event.order, event.order)
    assert inbox.advance() == []


def test_a_burst_gives_one_event():
    assert names(run(CHANGED, judge_after=90)) == ["placed", "released"]
    assert names(run(CHANGED)) == ["placed", "changed", "changed", "released"]


def test_release_waits_for_the_shops_dispatch_time(tmp_path):
    (tmp_path / "shop.toml").write_text('dispatch = ["17:00", "9:30"]')
    # START is six in the morning in Bangladesh.
    assert events(run(ORDER, shop=tmp_path / "shop.toml"))[-1].at == START + 3.5 * 3600


@pytest.mark.parametrize(("turn", "event"), [("change | *{v XL}", "changed"), ("cancel | lagbe na", "cancelled")])
def test_a_change_after_the_release_is_an_event_and_a_letter(turn, event):
    outputs = run(f"{ORDER}c +1d {turn}")
    assert names(outputs) == ["placed", "released", event]
    assert ([letter.reason for letter in open_letters(outputs)], len(of(Result, outputs))) == (["after_release"], 1)


def test_a_parcel_that_the_shop_has_sent_is_not_released():
    assert names(run(ORDER + "s shipped | pathiyechi")) == ["placed", "shipped"]


def test_a_question_comes_first_then_the_letter_and_a_later_turn_closes_it():
    outputs = run(NO_PHONE + "c +1d | {ph 01700000123}")
    [question], [letter] = of(Question, outputs), of(DeadLetter, outputs)
    assert (
        question.question == letter.question == "Order ta confirm korte ektu janaben: 11 digit er mobile number koto?"
    )
    assert (letter.id, letter.partial["district"], len(letter.turns)) == (events(outputs)[0].order, "ফেনী", 5)
    assert (open_letters(outputs), names(outputs)) == ([], ["placed", "released"])


def test_a_size_is_asked_for_where_several_are_offered(profile):
    [offered] = of(Question, run(ORDER.replace("{v L} ", "")))
    listed = "c buy | {i পাঞ্জাবি} নেব\nc | {ph 01700000123} {a কলেজ রোড, ফেনী}"
    assert ("kon size" in offered.question, "সাইজ" in of(Question, run(listed, shop=profile))[0].question) == (
        True,
        True,
    )


def test_records_fit_their_schemas_and_each_span_is_in_its_turn():
    script = CHANGED + "\nc +1d cancel | lagbe na"
    outputs, texts = run(script), {turn["id"]: turn["text"] for turn in turns_of(script)}
    for name, records in (
        ("order-event", events(outputs)),
        ("result", of(Result, outputs)),
        ("dead-letter", of(DeadLetter, outputs)),
    ):
        assert records
        for record in records:
            Draft202012Validator(json.loads((SCHEMAS / f"{name}.v1.json").read_text())).validate(record.to_dict())
    last = events(outputs)[-1].to_dict()
    assert last["note"] == "shukrobar er por"
    spans = [span for evidence in last["evidence"].values() for span in evidence["spans"]]
    assert len(spans) > 8
    assert all(texts[span["message"]][span["start"] : span["end"]] == span["text"] for span in spans)


@SEEDED
@given(st.data())
def test_repeated_late_edited_and_withdrawn_turns_give_the_same_final_orders(data):
    wrong = ["c change | {q 9 ta} koren", "c cancel | lagbe na"]
    reader, clean = MarkedReader(CHANGED, *wrong), turns_of(CHANGED)
    arrivals = [*clean, *data.draw(st.lists(st.sampled_from(clean), max_size=3))]
    later = {"sent_at": START + 5000}
    mistyped, regretted = data.draw(st.sampled_from(clean[2:5])), turns_of(wrong[1])[0] | {"id": "regretted"}
    regretted["meta"] |= {"sent_at": START + data.draw(st.integers(0, 600))}
    arrivals = [turn | {"text": "9 ta koren"} if turn is mistyped else turn for turn in arrivals]
    arrivals.append(mistyped | {"id": "edit", "meta": mistyped["meta"] | later | {"edits": mistyped["id"]}})
    arrivals += [
        regretted,
        {"id": "unsend", "text": "", "meta": regretted["meta"] | later | {"withdraws": "regretted"}},
    ]
    inbox, now, outputs = inbox_for(reader), START + 6000, []
    for turn in data.draw(st.permutations(arrivals)):
        now += data.draw(st.sampled_from([0, 30, 4000]))
        outputs += inbox.advance(now) + inbox.add(turn, now)
    outputs += inbox.advance()
    assert standing(outputs) == standing(run(CHANGED))
    assert {letter.reason for letter in open_letters(outputs)} <= {"after_release"}
    revisions = [(event.order, event.revision) for event in events(outputs)]
    assert (len(set(revisions)), len(of(Result, outputs))) == (len(revisions), 1)


def test_the_state_reads_back_the_same():
    inbox = inbox_for(MarkedReader(CHANGED))
    for turn in turns_of(CHANGED):
        inbox.add(turn)
    [state] = inbox._states.values()
    assert state.orders
    assert ConversationState.from_json(state.to_json()) == state


def test_past_the_limit_chatter_goes_and_each_turn_is_read_once():
    chatter = "".join(f"c | hmm {'a' * (at % 30 + 1)}\n" for at in range(MAX_TURNS + 30))
    script = ORDER + chatter + "c change | *{v XL}"
    reader = MarkedReader(script)
    inbox, turns = inbox_for(reader, release_after=10**6), turns_of(script)
    outputs = [output for turn in [*turns, turns[20]] for output in inbox.add(turn)] + inbox.advance()
    [state] = inbox._states.values()
    assert (len(state.turns) <= MAX_TURNS, reader.turns_read) == (True, len(turns))
    assert [(data["items"][0]["variant"], data["total_taka"]) for data in standing(outputs)] == [(["XL"], 1580)]


def test_a_regular_customers_old_orders_are_forgotten_and_their_address_is_not():
    again = "c +9d buy same | abar {i kabli} {q 1 ta}, ager thikana\ns confirm | {t 1580}\n"
    inbox = inbox_for(MarkedReader(ORDER + again))
    outputs = [output for turn in turns_of(ORDER + again * 8) for output in inbox.add(turn)] + inbox.advance()
    [state] = inbox._states.values()
    assert [data["address"] for data in standing(outputs)] == ["College road, Feni"] * 9
    assert (len(state.orders), len(state.turns) < 12, len(of(Result, outputs))) == (3, True, 9)


def test_a_turn_that_cannot_be_read_is_a_dead_letter():
    [letter] = inbox_for(MarkedReader(), backend="first").add(
        {"text": "hi", "meta": {"conversation": 1, "author": "bot"}}
    )
    assert (letter.reason, letter.errors[0].message) == ("bad_input", "`meta.author` must be `customer` or `shop`")


def test_another_task_is_refused():
    with pytest.raises(FordoError, match="need the task parcel"):
        inbox_for(MarkedReader(), task="order")


def test_an_order_that_the_next_has_closed_is_not_judged_again_and_still_hears_that_it_left(monkeypatch):
    again = "c +9d buy same | abar {i kabli} {q 2 ta}, ager thikana\nc | hmm\ns shipped | duitai pathiyechi\n"
    turns, inbox, judged = turns_of(ORDER + again), inbox_for(MarkedReader(ORDER + again)), []
    outputs = [output for turn in turns[:-1] for output in inbox.add(turn)]
    monkeypatch.setattr(inbox._reader, "_rules", [lambda _, draft: judged.append(draft.data["items"][0]["quantity"])])
    outputs += inbox.add(turns[-1]) + inbox.advance()
    assert (set(judged), [event.shipped for event in {e.order: e for e in events(outputs)}.values()]) == (
        {2},
        [True] * 2,
    )


def test_a_late_turn_reaches_an_order_that_the_next_has_closed():
    again = "c +9d buy same | abar {i kabli} {q 2 ta}, ager thikana\n" + "c | hmm\n" * 7
    script = ORDER + "c change | *{v XL}\n" + "c | accha\n" * 6 + again
    turns, inbox = turns_of(script), inbox_for(MarkedReader(script))
    outputs = [output for turn in turns if turn["text"] != "*XL" for output in inbox.add(turn)] + inbox.advance()
    outputs += inbox.add(turns[5], turns[-1]["meta"]["sent_at"] + 10_000) + inbox.advance()
    assert standing(outputs) == standing(run(script))
    assert standing(outputs)[0]["items"][0]["variant"] == ["XL"]
