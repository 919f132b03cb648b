"""People's commands, with no Kafka."""

import pytest

from pipeline.conversation.commands import Command
from pipeline.conversation.records import ConversationLetter
from pipeline.conversation.step import Arrival
from tests.support.desk import Desk
from tests.support.dialogues import ORDER, events, open_letters

NO_PHONE = ORDER.replace("{ph 01700-000123}", "")
CLAIMED = ORDER + "c pay | {adv 200} bkash korechi"
QUANTITY = "/items/0/quantity"


def test_the_amounts_follow_a_change_which_outlives_turns_about_other_things():
    desk = Desk(ORDER)
    assert desk.do("change", values={QUANTITY: "২"}).outcome == "done"
    assert (desk.last.event, desk.last.by, desk.amounts) == ("changed", "mitu", ("standing", 3030, 3030))
    assert (desk.last.evidence[QUANTITY].origin, desk.last.bill["delivery"]["spans"][0]["message"]) == (
        "person",
        desk.turns[1].id,
    )
    desk.hear("c change | *{v XL}\nc | thanks")
    [data] = desk.released()
    assert (data["items"], data["total_taka"]) == (
        [{"product": "Premium Kabli", "variant": ["XL"], "quantity": 2}],
        3030,
    )


@pytest.mark.parametrize(
    ("values", "turn", "status"),
    [
        ({QUANTITY: 2}, "c change | {q 3 ta} koren", "held"),
        ({QUANTITY: 2}, "c change | {q 1 ta} e thak", "held"),
        ({QUANTITY: 2}, "c change | {q 2 ta} koren", "standing"),
        ({"total_taka": 1500}, "c change | {q 2 ta} koren", "held"),
        ({"phone": "01700000999"}, "c change | number {ph 01700000555}", "held"),
        ({"name": "Rumi Akter"}, "c cancel | lagbe na", "cancelled"),
    ],
)
def test_a_later_turn_about_a_persons_field_is_not_ignored(values, turn, status):
    desk = Desk(ORDER)
    desk.do("change", values=values)
    desk.hear(turn)
    assert desk.last.status == status
    if status == "held":
        desk.do("change", values={"name": "Rumi Akter"})
        assert (desk.letter.reason, desk.do("release").outcome) == ("conflict", "refused")
        assert desk.do("change", values=values).status == "standing"


def test_a_persons_value_outranks_a_rereading_which_changes_the_rest():
    desk = Desk(ORDER)
    desk.do("change", values={"name": "Rumi Akter"})
    desk.mark("c | Rumi {ph 01700-000123}\nc buy | L nibo {q 1 ta}")
    desk.do("reread")
    assert (desk.last.status, desk.last.data["name"], desk.last.data["items"][0]["variant"]) == (
        "standing",
        "Rumi Akter",
        [],
    )


def test_a_new_district_takes_the_profiles_charge_or_else_asks_for_the_total(tmp_path):
    desk = Desk(ORDER)
    desk.do("change", values={"address": "Mirpur 10, Dhaka"})
    assert (desk.amounts, desk.last.data["district"]) == (("held", None, None), "ঢাকা")
    desk.do("change", values={"total_taka": 1520})
    assert desk.amounts == ("standing", 1520, 1520)
    (tmp_path / "shop.toml").write_text('[delivery]\n"ঢাকা" = 60\ndefault = 120')
    desk = Desk(ORDER.replace(". Dhaka {fi 70}, baire {fo 130}", ""), shop=tmp_path / "shop.toml")
    desk.do("change", values={"address": "Mirpur 10, Dhaka"})
    assert desk.amounts == ("standing", 1510, 1510)


def test_an_address_from_a_person_gives_no_total_that_lacks_the_delivery_charge():
    desk = Desk(ORDER.replace("c | {a College road, Feni}\n", ""), wait=4000)
    outcome = desk.do("change", letter=desk.letter.uid, values={"address": "College road, Feni"})
    assert (outcome.status, outcome.problems[0]) == ("held", ("missing_field", "/total_taka"))


@pytest.mark.parametrize("by_letter", [False, True])
def test_of_two_commands_at_once_only_the_first_has_an_effect(by_letter):
    desk = Desk(NO_PHONE if by_letter else ORDER, wait=4000 if by_letter else 60)
    seen = {"letter": desk.letter.uid} if by_letter else {}
    both = [desk.command("change", values={"name": name}, **seen) for name in ("Rumi", "Sumi")]
    assert [desk.step(command)[-1].outcome for command in both] == ["done", "stale"]
    assert desk.state.orders[0].judgement.data["name"] == "Rumi"


def test_a_turn_that_the_person_has_not_seen_makes_their_command_stale():
    desk = Desk(ORDER)
    desk.hear("c change | *{v XL}", wait=0)
    assert desk.do("release").outcome == "stale"


@pytest.mark.parametrize("values", [{"phone": "123"}, {"colour": "red"}, {"/items/5/quantity": 1}, {QUANTITY: [1]}])
def test_a_bad_value_is_refused_and_changes_nothing(values):
    desk = Desk(ORDER)
    before = desk.state
    assert (desk.do("change", values=values).outcome, desk.state) == ("refused", before)


def test_a_hold_lasts_until_a_person_releases_the_order_once():
    desk = Desk(ORDER)
    desk.do("hold")
    desk.hear("c change | *{v XL}")
    assert (desk.released(), desk.letter.reason) == ([], "on_hold")
    assert [desk.do("release").outcome for _ in range(2)] == ["done", "refused"]
    assert (len(desk.released()), open_letters(desk.outputs), desk.last.event) == (1, [], "released")


def test_a_cancelled_order_stays_so_until_the_customer_changes_it():
    desk = Desk(ORDER)
    desk.do("cancel")
    desk.hear("c | thanks")
    assert (desk.released(), desk.last.status, desk.do("release").cause) == ([], "cancelled", "the order is cancelled")
    desk.hear("c change | *{v XL}")
    assert (desk.released(), desk.last.status) == ([], "held")


@pytest.mark.parametrize(
    ("turn", "amounts"),
    [
        ("c change | {q 2 ta} koren", ("standing", 3030, 2830)),
        ("s got-pay | {adv 200} peyechi", ("standing", 1580, 1380)),
        ("c pay | aro {adv 300} pathalam", ("held", 1580, 1380)),
    ],
)
def test_a_confirmed_payment_counts_once(turn, amounts):
    desk = Desk(CLAIMED, wait=4000)
    assert (desk.letter.reason, desk.do("release").outcome) == ("unconfirmed_payment", "refused")
    desk.do("paid", taka=200)
    assert desk.amounts == ("standing", 1580, 1380)
    desk.hear(turn)
    assert desk.amounts == amounts


def test_a_correction_goes_through_the_conversation_and_waits_for_the_hold():
    desk = Desk(NO_PHONE, wait=4000)
    outputs = desk.step(desk.command("change", letter=desk.letter.uid, values={"phone": "01700-000123"}))
    assert (open_letters(desk.outputs), [event.event for event in events(outputs)]) == ([], ["placed"])
    assert [data["phone"] for data in desk.released()] == ["01700000123"]


def test_a_person_vouches_only_for_the_doubt_that_they_saw():
    desk = Desk(ORDER, wait=0, min_confidence=0.9)
    desk.marked.doubt("c | {n Rumi} 01700-000123", 0.49)
    desk.marked.doubt("c | College {a road, Feni}", 0.49)
    desk.hear("c | ok", wait=4000)
    assert desk.do("change", letter=desk.letter.uid, values={}).status == "standing"
    desk.hear("c | thanks")
    assert desk.last.status == "standing"
    desk.hear("c change | *{v XL}")
    assert desk.letter.reason == "unsure"


def test_a_dismissal_never_releases_and_only_a_new_problem_gets_a_letter():
    desk = Desk(CLAIMED, wait=4000)
    late = desk.command("change", letter=desk.letter.uid, values={})
    desk.do("dismiss", letter=desk.letter.uid)
    assert desk.step(late)[-1].outcome == "stale"
    desk.hear("c | hello?", wait=4000)
    assert (desk.released(), sum(isinstance(each, ConversationLetter) for each in desk.outputs)) == ([], 1)
    desk.hear("c change | *{v XL}")
    assert desk.letter.partial["items"][0]["variant"] == ["XL"]


def test_an_erased_conversation_keeps_a_marker_that_old_turns_do_not_pass():
    desk = Desk(CLAIMED, wait=4000)
    desk.do("forget")
    assert (desk.last.event, desk.last.data, open_letters(desk.outputs)) == ("erased", {}, [])
    assert [output for turn in desk.turns for output in desk.step(Arrival(turn, desk.now + 9))] == []
    assert (desk.state.turns, desk.state.orders, desk.state.due) == ((), (), None)
    desk.hear(ORDER)
    assert len(desk.released()) == 1


def test_an_erasure_that_is_read_again_spares_the_next_order():
    """As after a reset of the group's offsets."""
    desk, forget = Desk(ORDER), Command(action="forget", shop="shop", conversation="c-1", who="clerk", at=0)
    desk.step(forget)
    desk.hear(ORDER)
    before = desk.state
    assert ([output.outcome for output in desk.step(forget)], desk.state) == (["stale"], before)
    assert before.orders


@pytest.mark.parametrize(
    "value", [None, b"[]", b'{"format": 2}', b'{"action": "hold", "shop": null, "conversation": "c", "who": ""}']
)
def test_what_is_no_whole_command_is_not_parsed(value):
    assert Command.parse(value) is None


def test_a_sheet_releases_and_books_an_order_once_and_a_later_change_gets_a_letter():
    desk = Desk(ORDER)
    sheet = desk.command("sheet", values=desk.last.data)
    assert [desk.step(sheet)[-1].outcome for _ in range(2)] == ["done", "stale"]
    assert [event.event for event in events(desk.outputs)] == ["placed", "released", "booked"]
    assert (desk.last.booking["status"], open_letters(desk.outputs)) == ("booked", [])
    desk.hear("c change | *{v XL}")
    assert desk.letter.reason == "after_release"
    desk.do("sheet", values=desk.last.data)
    assert (open_letters(desk.outputs), desk.released()) == ([], [sheet.values])


@pytest.mark.parametrize(("turn", "releases"), [("c change | *{v XL}", 1), ("c cancel | cancel koren", 0)])
def test_a_turn_that_comes_just_before_a_sheet_gets_a_letter(turn, releases):
    desk = Desk(ORDER)
    sheet = desk.command("sheet", values=desk.last.data)
    desk.hear(turn, wait=0)
    assert desk.step(sheet)[-1].outcome == "done"
    assert (desk.letter.reason, len(desk.released())) == ("after_release", releases)
