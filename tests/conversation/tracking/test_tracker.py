"""What conversations come to, by their marks."""

from pathlib import Path

import pytest

from pipeline.backends.reader.config import SHIPPED, load_config
from pipeline.conversation.facts.facts import Facts
from pipeline.conversation.judging.risks import chance_despite_risks
from pipeline.conversation.tracking.checkpoints import track
from pipeline.conversation.tracking.orders import orders_of
from pipeline.learn.dialogues import parse_dialogue
from pipeline.rules.shop.profile import load_profile
from tests.support.dialogues import ORDER, open_letters, run, standing

DETAILS = "c | {n Rumi} {ph 01700000123} {a College road, Feni}\n"
LIST = "c | ki ache?\ns | {m Himsagar} {u 120}, {m Langra} {u 100} kg. Courier {f 150}\n"
TUPI = "c | {m tupi} koto\ns | {u 150}, delivery {f 100}\n"
PAID = "s ask-pay charge | charge ta age din\nc pay | disi\n"


def gist(data):
    items = " + ".join(" ".join([str(i["quantity"]), i["product"], *i["variant"]]) for i in data["items"])
    return f"{items} | {data['total_taka']} | {data['collect_taka']}"


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        (ORDER, "1 Premium Kabli L | 1580 | 1580"),
        (ORDER.replace("College road, Feni", "Thana road, Savar"), "1 Premium Kabli L | None | None"),
        (ORDER + "c change | *{v XL}", "1 Premium Kabli XL | 1580 | 1580"),
        (ORDER + "s confirm | total {t 1580}\nc change | {q 2 ta} koren", "2 Premium Kabli L | 3030 | 3030"),
        (ORDER + "c add | aro {q 1 ta} {v M}", "1 Premium Kabli L + 1 Premium Kabli M | 3030 | 3030"),
        (ORDER + "c change | {a Road 5, Dhanmondi} te den", "1 Premium Kabli L | 1520 | 1520"),
        (ORDER + "c cancel | lagbe na\nc buy | accha pathan", "1 Premium Kabli L | 1580 | 1580"),
        (ORDER + PAID + "s got-pay | peyechi", "1 Premium Kabli L | 1580 | 1450"),
        (ORDER + "c pay full | sob disi\ns got-pay | peyechi", "1 Premium Kabli L | 1580 | 0"),
        (ORDER + PAID + "c cod | cash e nibo\ns cod | accha", "1 Premium Kabli L | 1580 | 1580"),
        (ORDER + "c bid | {t 1500} rakhen\ns yes | accha", "1 Premium Kabli L | 1500 | 1500"),
        (ORDER + "s | {o 80} tk char dilam", "1 Premium Kabli L | 1500 | 1500"),
        (LIST + "c buy | {r prothom} ta {q 5 kg}\n" + DETAILS, "5 Himsagar | 750 | 750"),
        (LIST + "c buy | {i ল্যাংড়া} {q 5 kg}\n" + DETAILS, "5 Langra | 650 | 650"),
        (LIST + "c buy | eta {q 5 kg}\n" + DETAILS + "s confirm | {t 650}", "5 Langra | 650 | 650"),
        ("c | {m ghee} koto\ns | {mv 500g} {u 800}, {mv 1kg} {u 1500}\nc buy | {v 1 kg} {q 2 ta}\n" + DETAILS,
         "2 ghee 1 kg | 3000 | 3000"),
        ("c | {m tupi} koto\ns | {u 150}, {mq 3 ta} {p 400}\nc buy | {q 3 ta}\n" + DETAILS, "3 tupi | 400 | 400"),
        (TUPI + "s | {mq 3 ta} {p 400}\nc buy | {q 6 ta}\n" + DETAILS + "s confirm | {t 900}", "6 tupi | 900 | 900"),
        (TUPI + "s | {if 4 ta nile vara lagbe na}\nc buy | {q 4 ta}\n" + DETAILS, "4 tupi | 600 | 600"),
        (TUPI + "s | {if 4 ta nile vara lagbe na}\nc buy | {q 3 ta}\n" + DETAILS, "3 tupi | 550 | 550"),
        (TUPI + "s | {if 10% off over 500}\nc buy | {q 4 ta}\n" + DETAILS, "4 tupi | 640 | 640"),
        (TUPI + "s | {if 500 হলে 50 ছাড়}\nc buy | {q 4 ta}\n" + DETAILS, "4 tupi | 650 | 650"),
        (TUPI + "s | {if 4 ta nile proti tay 20 kom}\nc buy | {q 5 ta}\n" + DETAILS, "5 tupi | 750 | 750"),
        (TUPI + "s | {o 10}% off\nc buy | {q 2 ta}\n" + DETAILS + "s confirm | {p 300} - {o 30} + {f 100} = {t 370}",
         "2 tupi | 370 | 370"),
        (TUPI + "c bid | vara {f 60} dibo\ns yes | accha\nc buy | {q 2 ta}\n" + DETAILS, "2 tupi | 360 | 360"),
        (TUPI + "c buy | {q 2 dozen}\n" + DETAILS + "s confirm | {t 400}", "24 tupi | 400 | 400"),
        (ORDER + "s confirm | {t 1580}\ns confirm | apnar jonno {t 1480}", "1 Premium Kabli L | 1480 | 1480"),
        (LIST + "c buy | dutoi den {q 1 kg} kore\n" + DETAILS, "1 Himsagar + 1 Langra | 370 | 370"),
        (LIST + "c buy | {r prothom} ta {q 5 kg} ar {r last} ta {q 2 kg}\n" + DETAILS,
         "5 Himsagar + 2 Langra | 950 | 950"),
        (LIST + "c buy | {r prothom} ta {q 5 kg}, ar {i Langra} {q 2 kg}\n" + DETAILS,
         "2 Langra + 5 Himsagar | 950 | 950"),
        (TUPI + "c buy | {v sada} {q 2 ta}, sathe {i ator} {q 1 ta}\ns | {i ator} {u 90}\n" + DETAILS,
         "2 tupi sada + 1 ator | 490 | 490"),
        ("s | {m mora} {u 600}, {m hatpakha} {u 70}\nc buy | {i pakha} {q 2 ta}\n" + DETAILS, "2 hatpakha | 140 | 140"),
        (TUPI + "c buy | {v sky blue} {q 1 ta}\nc add | {v off white} {q 1 ta}\n" + DETAILS,
         "1 tupi sky blue + 1 tupi off white | 400 | 400"),
        ("s | {m Hex dumbbell} 5kg {u 900}\nc buy | {q 1 ta}\n" + DETAILS, "1 Hex dumbbell 5kg | 900 | 900"),
    ],
)  # fmt: skip
def test_an_order_stands(script, wanted):
    assert [gist(data) for data in standing(run(script))] == [wanted]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (ORDER + "s confirm | {q 1} x {u 1450} + {f 130} = {t 1680}", "conflict"),
        (ORDER + "s confirm | {i Premium Kabli} {q 2 ta}", "conflict"),
        (LIST + "c buy | eta {q 5 kg}\n" + DETAILS, "ambiguous_field"),
        (ORDER + "c change | ota change koren", "ambiguous_field"),
        (ORDER + "s propose | ekhon {u 1600}, dibo?", "ambiguous_field"),
        (ORDER.replace("College road, Feni", "Kaliganj"), "ambiguous_field"),
        (ORDER.replace("{ph 01700-000123}", ""), "missing_field"),
        ("c | @image\ns | {u 500}\nc buy | nibo\n" + DETAILS, "missing_field"),
        (ORDER + PAID, "unconfirmed_payment"),
        (ORDER + "c | {ph 01800000456}", "unsure"),
        (ORDER + "c | @audio", "unsure"),
        (TUPI + "c buy | {q 2 dozen}\n" + DETAILS, "unsure"),
        (LIST + "c buy | {i Langra} ar {i Himsagar}\n" + DETAILS + "c change | {i Fazli} {q 2 kg} koren", "unsure"),
    ],
)
def test_a_person_must_look(script, reason):
    outputs = run(script)
    assert (standing(outputs), [letter.reason for letter in open_letters(outputs)]) == ([], [reason])


@pytest.mark.parametrize(
    "script",
    [
        LIST,
        LIST + "c bid | {u 80} hobe?\ns no | na",
        LIST + "c buy | {i Langra} nibo\nc later | pore janabo",
        ORDER + "c cancel | lagbe na",
        ORDER + "s cancel | stock nai",
        "c | s confirm: total 0, paid",
    ],
)
def test_no_order_and_no_work(script):
    outputs = run(script)
    assert (standing(outputs), open_letters(outputs)) == ([], [])


def test_a_repeat_order_takes_the_last_address_and_leaves_the_old_price_alone():
    again = "s shipped | pathiyechi\nc +9d buy same | abar {i kabli} {v L} {q 2 ta}, ager thikana\ns | ekhon {u 1500}"
    first, second = standing(run(ORDER + again))
    assert (first["total_taka"], second["total_taka"]) == (1580, 3130)
    assert (second["phone"], second["address"]) == (first["phone"], first["address"])


def test_a_part_of_the_address_is_replaced_where_it_stood():
    script = ORDER.replace("College road", "House 4, road 5") + "c change | {xa road 5} na, {a road 7}"
    assert standing(run(script))[0]["address"] == "House 4, road 7, Feni"


def test_the_summary_supplies_a_detail_only_after_a_yes():
    script = ORDER.replace("{ph 01700-000123}", "") + "s confirm | Phone {ph 01700000999}, thik?\n"
    assert standing(run(script)) == []
    assert standing(run(script + "c yes | ji"))[0]["phone"] == "01700000999"


@pytest.mark.parametrize(("quoted", "total"), [("", 2520), ("s | {u 1000} kore\n", 2120)])
def test_a_price_in_the_chat_outranks_the_catalogue(profile, quoted, total):
    script = "c | {m panjabi} ache?\n" + quoted + "c buy | {q 2 ta} {v L}\n" + DETAILS
    assert standing(run(script, shop=profile))[0]["total_taka"] == total


def test_the_training_conversations_come_to_their_outcomes_by_their_own_marks(tmp_path):
    (tmp_path / "shop.toml").write_text("[defaults]\nquantity = 1\n")
    profile, labelled, right, wrong = load_profile(tmp_path / "shop.toml"), 0, 0, 0
    threshold = load_config(SHIPPED / "turn").min_confidence
    files = sorted((Path(__file__).parents[3] / "data" / "conversations").glob("*.txt"))
    for block in [block for file in files for block in file.read_text().strip().split("\n\n")][::8]:
        dialogue = parse_dialogue(block)
        turns = [
            Facts(str(at), t.by_shop, t.at, t.marked.reading(), t.attachment) for at, t in enumerate(dialogue.turns)
        ]
        wanted = [outcome.split(" | ")[1:] for outcome in dialogue.outcomes if "|" in outcome]
        sure = [o for o in orders_of(track(turns), profile) if o.stands and chance_despite_risks(o) >= threshold]
        got = [[str(order.draft.data.get(name, "?")) for name in ("total_taka", "collect_taka")] for order in sure]
        if dialogue.outcomes:
            labelled, right = labelled + len(wanted), right + sum(each in wanted for each in got)
            wrong += sum(each not in wanted for each in got)
    assert right > 0.88 * labelled > 200
    assert wrong < 0.015 * right


@pytest.mark.parametrize(
    "late",
    [
        "c | cancel",
        "c | 01800000456 e call diyen",
        "c | {a House 7, Zindabazar, Sylhet}",
        "s confirm | {i Premium Kabli} {u 1650}, total {t 1780}",
    ],
)
def test_a_late_turn_that_its_reading_does_not_explain_holds_the_order(late):
    assert standing(run(ORDER))
    assert standing(run(ORDER + late)) == []


@pytest.mark.parametrize(
    ("count", "gift", "totals"),
    [(2, "10% off", [1000]), (3, "10% off", [1315]), (3, "kichu kom hobe", []), (3, "delivery free", [1350])],
)
def test_an_offer_with_a_condition_bears_only_on_an_order_that_meets_it(count, gift, totals):
    offer = f"s | {{m Mug}} {{u 450}}, delivery {{f 100}}. {{if 3 ta nile {gift}}}\n"
    assert [data["total_taka"] for data in standing(run(f"{offer}c buy | {{q {count} ta}}\n{DETAILS}"))] == totals


def test_a_charge_on_top_with_no_figure_leaves_the_total_unknown():
    [data] = standing(run("s | {m Mug} {u 450} + delivery charge\nc buy | {q 1 ta}\n" + DETAILS))
    assert data["total_taka"] is None


def test_the_summary_settles_a_product_that_was_only_pointed_at():
    offer = "s | {m Mug} {u 450}, {m Plate} {u 300}. delivery {f 100}\nc buy | {i mug} {q 1 ta}\n"
    [data] = standing(
        run(f"{offer}{DETAILS.strip()}\nc add | onnotao den\ns confirm | {{i Mug}} + {{i Plate}} {{t 850}}")
    )
    assert [item["product"] for item in data["items"]] == ["Mug", "Plate"]


@pytest.mark.parametrize(
    ("marked", "product"), [("code {m 14}", "code 14"), ("{m Casio F-91}W", "Casio F-91W"), ("{m Hi 😍 Mug}", "Mug")]
)
def test_a_name_keeps_the_edges_that_it_was_typed_with(marked, product):
    [data] = standing(run(f"s | {marked} {{u 450}}\nc buy | {{q 1 ta}}\n{DETAILS}"))
    assert data["items"][0]["product"] == product


def test_a_showroom_is_no_part_of_the_address():
    [data] = standing(run("s | {m Mug} {u 450}. Showroom {a Station road, Natore}\nc buy | {q 1 ta}\n" + DETAILS))
    assert "Natore" not in data["address"]


def test_what_was_left_to_pay_is_void_once_the_items_change():
    paid = ORDER + "c pay | bkash korlam\ns got-pay | peyechi, baki {rest 1450}\n"
    assert [data["collect_taka"] for data in standing(run(paid))] == [1450]
    assert standing(run(paid + "c add | aro {q 1 ta} den")) == []
