import json

import pytest

from pipeline import Extractor
from pipeline.backends.reader.config import SHIPPED
from pipeline.backends.reader.order.reader import RULES
from pipeline.learn.examples import read_examples
from pipeline.learn.train.driver import Options, train_reader
from pipeline.learn.train.order.trainer import OrderTrainer
from pipeline.learn.train.training_set import UnalignedError, distinct_examples
from pipeline.task.definition import load_task

ORDER = load_task("order")


def order(text, district="ফেনী", product="panjabi", quantity=2, price=2400, cod=True, **more):
    expect = {"district": district, "product": product, "quantity": quantity, "price_taka": price, "cod": cod}
    return {"text": text, "expect": expect, **more}


@pytest.fixture(scope="module", autouse=True)
def few_shipped_messages():
    """A sample of them keeps these tests short."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pipeline.learn.train.training_set.read_examples", lambda path: read_examples(path, 400))
        yield


@pytest.fixture(scope="module")
def trainer():
    return OrderTrainer(ORDER, SHIPPED / "order")


# Each message has a plainer reading than the one that is asked for.
@pytest.mark.parametrize(
    "line",
    [
        order("panjabi 2 ta 1200 kore, Feni, cod", price=1200),
        order("panjabi 2 ta, dam 1200, delivery 100, Feni, cod", price=2500),
        order("Sylhet e panjabi 2 ta pathan, 2400 tk cod. ami Feni theke bolchi"),
        order("2 ta panjabi ar 3 ta lungi, 2400 tk, Feni cod", product="lungi", quantity=3),
        order("panjabi 2 ta, 2400 tk, Feni, cod", cod=False),
    ],
)
def test_marks_are_found_from_which_the_rules_give_the_answer(trainer, line, save):
    draft = RULES["order"](trainer.align(*distinct_examples([save(line)], ORDER)).reading())
    assert (draft.data, draft.errors) == (line["expect"], ())


def test_a_parcel_is_aligned_too(save):
    task = load_task("parcel")
    line = task.examples[0].model_dump()
    line["expect"] |= {"name": "Tuli", "address": "road, Natore", "collect_taka": 1300}
    marked = OrderTrainer(task, SHIPPED / "order").align(*distinct_examples([save(line)], task))
    assert RULES["parcel"](marked.reading()).data == line["expect"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (order("panjabi 2 ta, 2400 tk, cod"), "gives `district`"),
        (order("panjabi 2 ta, 1999 tk, Feni, cod"), "gives `price_taka`"),
        (order("lungi 2 ta, 2400 tk, Feni, cod"), "the product does not stand"),
        (order("panjabi 2 ta, 2400 tk, Feni", origins={"/cod": "person"}), "a person gave the way to pay"),
    ],
)
def test_what_the_clerk_knew_from_elsewhere_is_not_taught(trainer, line, cause, save):
    with pytest.raises(UnalignedError, match=cause):
        trainer.align(*distinct_examples([save(line)], ORDER))


def test_a_default_is_taught_as_not_stated(trainer, save):
    line = order("panjabi 2 ta, 2400 tk, Feni", origins={"/cod": "default"})
    assert trainer.align(*distinct_examples([save(line)], ORDER)).labels["payment"] == "plain"


def test_corrections_teach_the_order_reader_and_it_keeps_the_rest(save, tmp_path):
    def said(product, price):
        return order(f"{product} 2 ta, {price} tk, Feni, zumbo", product=product, price=price, cod=False)

    goods = ("panjabi", "lungi", "saree", "orna", "kurti", "gamcha", "shirt", "belt", "mug", "topi")
    lines = [said(product, price) for product in goods for price in (500, 900, 1400)]
    report = train_reader(ORDER, [save(*lines)], tmp_path / "new", Options(steps=80))
    unseen = said("chador", 1100)
    assert not hasattr(Extractor().extract([unseen["text"]])[0], "data")
    assert Extractor(backend=f"reader:{tmp_path / 'new'}").extract([unseen["text"]])[0].data == unseen["expect"]
    kept = json.loads((tmp_path / "new/report.json").read_text())["shipped"]
    assert kept["new"]["right"] >= 0.85 * kept["old"]["right"] > 0
    assert "The shipped reader's held-back examples" in report


def test_a_reader_is_trained_from_scratch_on_marked_messages_alone(save, tmp_path):
    (tmp_path / "a.txt").write_text(
        "".join(f"order cod | {{i mug}} {{q {n} ta}} {{p 600}} {{a Feni}}\n" for n in range(12))
    )
    files = [tmp_path / "a.txt", save(order("panjabi 2 ta, 2400 tk, Feni, cod"))]
    train_reader(ORDER, files, tmp_path / "new", Options(steps=2, from_scratch=True))
    report = json.loads((tmp_path / "new/report.json").read_text())
    assert (report["taught"] + report["held_back"]["examples"], report["rehearsed"]) == (12, 0)
    assert "needs marked messages" in report["left_out"][0]["cause"]
