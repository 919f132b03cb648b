"""A bill that a person writes out, and the amounts that they saw."""

import pytest

from pipeline.export.bookings import Bookings
from pipeline.export.review import Review
from pipeline.rules.money.own_bill import OTHER_AMOUNTS, OWN_BILL
from pipeline.rules.shop.profile import Shops
from tests.support.desk import Desk
from tests.support.dialogues import ORDER, open_letters

LINE = {"count": 1, "unit_price": 1450, "price": 1450}
BILL = {"lines": [LINE], "delivery": 100, "discount": 50, "advance": 200, "total": 1500, "collect": 1300}


def test_only_the_figures_that_changed_are_the_persons_and_a_later_payment_counts():
    desk = Desk(ORDER)
    assert desk.do("change", values={OWN_BILL: BILL}).outcome == "done"
    bill = desk.last.bill
    assert desk.amounts == ("standing", 1500, 1300)
    assert (bill["lines"][0]["unit_price"]["origin"], bill["delivery"]["origin"]) == ("message", "person")
    desk.do("change", values={"name": "Rumi Akter"})
    desk.hear("c | thanks")
    assert desk.amounts == ("standing", 1500, 1300)
    assert desk.do("paid", taka=1501).outcome == "refused"
    desk.do("paid", taka=500)
    assert desk.amounts == ("standing", 1500, 1000)


@pytest.mark.parametrize(
    "script", [ORDER, "c buy | {m lungi} {q 1 ta}\nc | {ph 01700-000123}\nc | {a College road, Feni}"]
)
def test_a_bill_does_not_outlive_a_later_change_of_the_items(script):
    desk = Desk(script)
    desk.do("change", values={OWN_BILL: BILL})
    assert desk.amounts == ("standing", 1500, 1300)
    desk.hear("c change | {q 2 ta} koren")
    assert desk.last.status == "held"


@pytest.mark.parametrize(
    ("action", "own"), [("change", {"values": {"/items/0/quantity": 2}}), ("paid", {"taka": 100}), ("release", {})]
)
def test_a_command_that_would_give_other_amounts_than_were_shown_does_nothing(action, own):
    desk = Desk(ORDER)
    before = desk.state.orders
    outcome = desk.do(action, amounts={"total_taka": 1580, "collect_taka": 1500}, **own)
    assert (outcome.outcome, outcome.cause, desk.state.orders) == ("refused", OTHER_AMOUNTS, before)


def test_a_dismissal_can_be_undone():
    desk = Desk(ORDER)
    desk.do("hold")
    uid = desk.letter.uid
    desk.do("dismiss", letter=uid)
    assert not open_letters(desk.outputs)
    assert desk.do("reopen", letter=uid, was_dismissed=True).outcome == "done"
    assert (desk.letter.reason, desk.last.status) == ("on_hold", "held")


def test_an_export_does_not_hold_again_what_a_person_has_accepted(tmp_path):
    (profile := tmp_path / "shop.toml").write_text("[hold]\nabove = 1000")
    desk = Desk(ORDER, wait=4000, shop=profile)
    assert desk.letter.reason == "above_limit"
    desk.do("release")

    def held():
        bookings = Bookings()
        bookings.add(desk.last.to_json(), "")
        bookings.close()
        return Review(Shops(profile).current, None, False, ()).hold(bookings.parcels, ())

    assert not held()
    desk.do("change", values={"/items/0/quantity": 2})
    assert [*held().values()] == ["the amount is above the limit of 1000"]
