"""What the live bill shows is what a conversation then emits. No broker takes part."""

import itertools
from types import SimpleNamespace

import pytest

from pipeline.console.work.edits import Edit, Editor
from pipeline.rules.shop.profile import Shops
from pipeline.settings import load_settings
from tests.support import marked
from tests.support.desk import Desk
from tests.support.dialogues import ORDER, open_letters

KABLI = {"product": "Premium Kabli", "variant": ["L"], "quantity": 1}
LUNGI, UNLISTED = ({"product": name, "variant": [], "quantity": "2"} for name in ("লুঙ্গি", "gamcha"))
CHATS = {
    "priced": ORDER,
    "summed": ORDER + "s confirm | total {t 1580}\nc yes | ok",
    "claimed": ORDER + "c pay | {adv 200} bkash korechi",
    "paid": ORDER + "c pay | {adv 200} bkash korechi\ns got-pay | peyechi",
    "homeless": ORDER.replace("c | {a College road, Feni}", ""),
}
CHATS["listed"] = (
    CHATS["homeless"]
    .replace("Premium Kabli", "Panjabi")
    .replace("kabli", "panjabi")
    .replace("1450", "1200")
    .replace("130", "120")
)
CHATS["bargained"] = CHATS["listed"].replace("1200", "1100")
FORMS = [{}, {"name": "Mitu"}, {"address": "Mirpur 10, Dhaka"}, {"items": [KABLI | {"quantity": "৩"}]}]
FORMS += [{"items": [KABLI, LUNGI]}, {"items": [UNLISTED]}]
BILLS = [{}, {"delivery": "0"}, {"discount": "80", "advance": "1k"}, {"total": "2.000"}, {"collect": "500"}]
BILLS += [{"lines": [{"unit_price": "999"}], "delivery": "50"}]


@pytest.fixture
def editor(profile):
    return Editor(load_settings(task="parcel", shop=profile), Shops(profile))


def preview(editor, record, form=(), bill=(), turns=None):
    case = SimpleNamespace(record=record, is_of_conversation=turns is not None, turns=turns)
    fields = {name: value for name, value in record["partial"].items() if not name.endswith("_taka")}
    [shown] = editor.preview(case, Edit.model_validate({"form": fields | dict(form), "bill": dict(bill)}))
    return shown


def of_desk(editor, desk, form=(), bill=()):
    letters = open_letters(desk.outputs)
    record = letters[0].to_dict() if letters else desk.last.to_dict() | {"partial": desk.last.data}
    return preview(editor, record, form, bill, desk.state.turns)


@pytest.mark.parametrize("chat", ["summed", "claimed", "paid", "homeless"])
def test_every_edit_that_may_be_sent_gives_the_amounts_that_were_shown(editor, profile, chat):
    desk, sent = Desk(CHATS[chat], wait=4000, shop=profile, release_after=10**6), 0
    start = desk.state, desk.outputs
    for form, bill in itertools.product(FORMS, BILLS):
        desk.state, desk.outputs = start
        # A second edit builds on the first, which the worker keeps and the console knows only by its event.
        for edit in ((form, bill), ({"items": [KABLI | {"quantity": 2}]}, {})):
            if (shown := of_desk(editor, desk, *edit)).errors:
                break
            assert desk.do("change", values=shown.values, amounts=shown.amounts).outcome == "done", edit
            assert desk.amounts == ("standing", *shown.amounts.values()), edit
            sent += 1
    assert sent >= 3


@pytest.mark.parametrize(
    ("chat", "form", "bill", "amounts", "faults"),
    [
        ("priced", {"items": [KABLI, LUNGI]}, {}, (2380, 2380), []),
        ("summed", {"items": [KABLI | {"quantity": 2}]}, {}, (3030, 3030), []),
        ("paid", {"items": [KABLI, LUNGI]}, {"discount": "80"}, (2300, 2100), []),
        ("priced", {}, {"lines": [{"unit_price": "1.4k"}], "advance": "৫০০"}, (1530, 1030), []),
        ("priced", {}, {"discount": "১০%"}, (1435, 1435), []),
        ("priced", {}, {"total": "50%"}, (None, None), ["/$bill/total"]),
        ("priced", {}, {"collect": "0"}, (1580, 0), []),
        (
            "priced",
            {"address": "Mirpur 10, Dhaka"},
            {},
            (None, None),
            ["/$bill/delivery", "/total_taka", "/collect_taka"],
        ),
        ("priced", {"address": "Mirpur 10, Dhaka"}, {"delivery": "70"}, (1520, 1520), []),
        (
            "priced",
            {"items": [KABLI, UNLISTED]},
            {},
            (None, None),
            ["/$bill/lines/1/unit_price", "/total_taka", "/collect_taka"],
        ),
        ("priced", {"items": [KABLI, UNLISTED]}, {"is_waived": True}, (None, None), []),
        ("priced", {}, {"advance": "2000"}, (1580, None), ["/collect_taka"]),
        ("priced", {}, {"discount": "9999"}, (None, None), ["/total_taka"]),
        ("priced", {}, {"total": "soon"}, (None, None), ["/$bill/total"]),
        ("priced", {}, {"total": "9" * 30}, (None, None), ["/$bill/total"]),
        (
            "homeless",
            {"address": "Feni"},
            {},
            (None, None),
            ["/$bill/lines/0/unit_price", "/$bill/delivery", "/total_taka", "/collect_taka"],
        ),
        ("listed", {"address": "Feni"}, {}, (1320, 1320), []),
        (
            "bargained",
            {"address": "Feni"},
            {},
            (None, None),
            ["/$bill/lines/0/unit_price", "/total_taka", "/collect_taka"],
        ),
        ("claimed", {}, {}, (1580, None), ["/collect_taka"]),
        ("claimed", {}, {"advance": "200"}, (1580, 1380), []),
    ],
)
def test_the_bill_follows_what_is_typed(editor, profile, chat, form, bill, amounts, faults):
    shown = of_desk(editor, Desk(CHATS[chat], wait=4000, shop=profile, release_after=10**6), form, bill)
    assert (tuple(shown.amounts.values()), [error.field for error in shown.errors]) == (amounts, faults)


def test_a_weight_is_no_count(editor, profile):
    shown = of_desk(editor, Desk(ORDER, shop=profile), {"items": [KABLI | {"quantity": "20 gm"}]})
    assert "/items/0/quantity" in [error.field for error in shown.errors]


def test_figures_that_disagree_are_offered_and_never_chosen(editor, profile):
    body = "{ph 01900000221} {a Feni} {i gamcha} {q 2 ta} {u 300} kore, delivery {f 100}, total {t 900}"
    letter = marked.read(profile, body, "order cod").to_dict()
    shown = preview(editor, letter)
    assert (shown.offers, shown.amounts["total_taka"], shown.errors[0].code) == ((900, 700), None, "conflict")
    chosen = preview(editor, letter, bill={"total": "700"})
    assert (chosen.errors, chosen.data["total_taka"], chosen.data["collect_taka"]) == ((), 700, 700)
