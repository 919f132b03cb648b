import json
import random
import shutil
from pathlib import Path

import pytest

from pipeline import Extractor, FordoError
from pipeline.backends.confidence import calibrate
from pipeline.backends.reader.config import ReaderConfig, load_config
from pipeline.backends.reader.generic.tuned import TunedEncoder
from pipeline.backends.reader.generic.weights import columns_of
from pipeline.learn.train import driver
from pipeline.learn.train.calibration import Prediction
from pipeline.learn.train.comparison import Tried
from pipeline.learn.train.driver import Options, _calibrated, train_reader
from pipeline.learn.train.generic.augment import GenericAugmenter
from pipeline.learn.train.generic.trainer import GenericTrainer
from pipeline.learn.train.training_set import (
    Aligned,
    TrainingSet,
    UnalignedError,
    distinct_examples,
    hold_back,
    set_corrections_apart,
)
from pipeline.task.definition import load_task, make_task
from pipeline.text import find
from tests.release.support import RELEASE
from tests.support.scripted import faults

SCHEMA, EXAMPLES = Path("examples/booking/booking.json"), Path("examples/booking/train.jsonl")
BOOKING = load_task(SCHEMA)


def booking(text, request="book", guests=None, when=None, **more):
    return {"text": text, "expect": {"request": request, "guests": guests, "when": when}, **more}


def answers(folder, *texts, task=SCHEMA):
    return [record.data for record in Extractor(task, f"reader:{folder}", min_confidence=0).extract(texts)]


def test_a_trained_reader_reads_messages_that_it_never_saw(booking_reader):
    folder, report = booking_reader
    texts = Path("examples/booking/messages.txt").read_text().splitlines()[:3]
    assert answers(folder, *texts) == [
        {"request": "book", "guests": 6, "when": "tomorrow at 7 pm"},
        {"request": "cancel", "guests": None, "when": "আজ রাতের"},
        {"request": "change", "guests": 5, "when": "shonibar rate"},
    ]
    saved = json.loads((folder / "report.json").read_text())
    assert saved["taught"] + saved["held_back"]["examples"] == len(EXAMPLES.read_text().splitlines())
    assert f"Held-back examples: {saved['held_back']['examples']}" in report


def test_the_encoder_alone_has_learnt_the_spans(booking_reader):
    config, words = load_config(booking_reader[0]), find("Please cancel my table for tonight").words
    [(_, rows)] = TunedEncoder(booking_reader[0], config).logits([words])
    _, positions = columns_of(config)
    assert words[rows[:, positions.index(("/when", "last"))].argmax()].text == "tonight"


def test_a_trained_reader_is_unsure_of_other_matters(booking_reader):
    texts = ["The minister opened a new bridge over the river", "বৃষ্টিতে ধানের খেত ডুবে গেছে"]
    for letter in Extractor(SCHEMA, f"reader:{booking_reader[0]}").extract(texts):
        assert faults(letter) == [("unsure", None)]
        assert not letter.partial


@pytest.mark.parametrize("rejects", [False, True])
def test_without_off_topic_text_only_a_reject_teaches_the_field(rejects, save, tmp_path):
    task = make_task({"properties": {"when": BOOKING.schema["properties"]["when"]}}, "own")
    lines = [{"text": f"table for {count} tonight", "expect": {"when": "tonight"}} for count in range(2, 14)]
    lines += [{"text": f"it rained for {count} days", "reject": "unsure"} for count in range(2, 14) if rejects]
    train_reader(task, [save(*lines)], tmp_path / "new", Options(steps=2, off_topic=False))
    [record] = Extractor(save(task.schema, name="own.json"), f"reader:{tmp_path / 'new'}").extract(["it rained"])
    assert (faults(record) == [("unsure", None)]) == rejects


def test_examples_that_are_all_rejected_are_refused(save, tmp_path):
    lines = [{"text": f"hello {count}", "reject": "unsure"} for count in range(12)]
    with pytest.raises(FordoError, match="needs answers to learn from"):
        train_reader(BOOKING, [save(*lines)], tmp_path / "new", Options())


def test_a_released_reader_continues_in_its_own_format(save, tmp_path, capsys):
    lines = [booking(f"table for {count}", guests=count) for count in range(2, 9)]
    file = save(*lines, {"text": "hello", "reject": "unsure"})
    train_reader(BOOKING, [file], tmp_path / "new", Options(start=str(RELEASE / "flat-reader")))
    assert "format 1 learns no `reject`" in capsys.readouterr().err
    assert load_config(tmp_path / "new").format == 1
    assert answers(tmp_path / "new", "Please cancel my reservation for tonight")[0]["request"] == "cancel"


def test_no_example_is_tested_at_a_threshold_that_it_helped_to_choose(monkeypatch, tmp_path):
    """The one wrong answer raises the threshold above itself, which would hide it from the report."""
    ReaderConfig(name="own", layers=1, roles=(), labels={}).save(tmp_path)

    def try_reader(folder, task, predictions, least=None):
        config = load_config(folder)
        least = config.min_confidence if least is None else least
        passes = [calibrate(each.confidence, config.calibration) >= least for each in predictions]
        return [Tried(1, [each] * ok, not ok, ok and each.right) for each, ok in zip(predictions, passes, strict=True)]

    monkeypatch.setattr(driver, "try_reader", try_reader)
    predictions = [Prediction(0.99, True)] * 39 + [Prediction(0.9, False)]
    *_, tried = driver._calibrate(tmp_path, BOOKING, predictions, 0.99, None)
    assert [*tried][-1].emitted
    assert not try_reader(tmp_path, BOOKING, predictions)[-1].emitted


def test_continuing_learns_a_new_value_and_keeps_the_old_ones(booking_reader, tmp_path, save):
    schema = load_task(SCHEMA).schema
    schema["properties"]["request"]["enum"].insert(0, "menu")
    task = save(schema, name="booking.json")
    with pytest.raises(FordoError, match="has not learnt `request`"):
        Extractor(task, f"reader:{booking_reader[0]}")
    asks = ("Please send the menu", "menu ta pathan", "মেনু দেখতে চাই", "What is on the menu?", "Can I see your menu")
    lines = [booking(ask + end, "menu") for ask in asks for end in ("", ", thanks", " vai")]
    train_reader(load_task(task), [save(*lines)], tmp_path / "new", Options(start=str(booking_reader[0])))
    read = answers(tmp_path / "new", "show me the menu", "Please cancel my reservation for tonight", task=task)
    assert read == [booking("", "menu")["expect"], booking("", "cancel", when="tonight")["expect"]]


def test_one_correction_is_learnt(booking_reader, tmp_path, save):
    text = Path("examples/booking/messages.txt").read_text().splitlines()[3]
    correction = booking(text, "change", 7, "eider porer din", origin="person")
    file = save(*map(json.loads, EXAMPLES.read_text().splitlines()[::6]), correction)
    report = train_reader(BOOKING, [file], tmp_path / "new", Options(start=str(booking_reader[0])))
    [old], [new] = (
        Extractor(SCHEMA, f"reader:{folder}", min_confidence=0.85).extract([text])
        for folder in (booking_reader[0], tmp_path / "new")
    )
    assert {code for code, _ in faults(old)} == {"unsure"}
    assert new.data == correction["expect"]
    assert "reads as corrected: 1 of 1." in report


def test_no_correction_is_held_back_and_one_that_is_not_learnt_is_named(save, tmp_path):
    file = save(*(booking(f"table for {count}", guests=count, origin="person") for count in range(2, 14)))
    # No answer reaches the threshold that this precision sets.
    report = train_reader(BOOKING, [file], tmp_path / "new", Options(start=str(RELEASE / "flat-reader"), precision=1))
    saved = json.loads((tmp_path / "new/report.json").read_text())
    assert (saved["taught"], saved["corrections"]["taught"], "held_back" in saved) == (12, 12, False)
    assert f"{file}, line 1" in saved["corrections"]["missed"]
    assert "report.json names the others" in report


@pytest.mark.parametrize(("continues", "written", "apart"), [(True, 0, 9), (False, 9, 9), (False, 8, 0)])
def test_a_new_reader_made_mostly_of_corrections_may_hold_some_back(continues, written, apart, save):
    lines = [booking(f"table {at}", origin="person" if at < 9 else None) for at in range(9 + written)]
    aligned = [Aligned(example, None) for example in distinct_examples([save(*lines)], BOOKING)]
    assert set_corrections_apart(aligned, continues) == (aligned[:apart], aligned[apart:])


@pytest.mark.parametrize(("corrections", "weight"), [(1, 10), (50, 4), (500, 1)])
def test_many_corrections_weigh_less_each(corrections, weight):
    given = TrainingSet([*range(corrections + 200)], [], [*range(corrections)])
    own = given.with_corrections_repeated().own
    assert (own.count(0), own.count(corrections)) == (weight, 1)


def test_a_reader_that_got_worse_is_reported(booking_reader, tmp_path, save):
    lines = [json.loads(line) for line in EXAMPLES.read_text().splitlines()]
    _, held_back = hold_back([(example, None) for example in distinct_examples([EXAMPLES], BOOKING)])
    tested = {example.message.text for example, _ in held_back}
    wrongly = [booking(line["text"], "cancel") for line in lines[:30] if line["text"] not in tested]
    file = save(*wrongly, *(line for line in lines if line["text"] in tested))
    report = train_reader(BOOKING, [file], tmp_path / "new", Options(start=str(booking_reader[0]), precision=0))
    assert "WARNING: the new reader is better on" in report
    figures = json.loads((tmp_path / "new/report.json").read_text())["held_back"]
    assert figures["new"]["right"] < figures["old"]["right"]


@pytest.mark.parametrize(
    "field",
    [
        {"type": "object", "properties": {"a": {"type": "boolean"}}},
        {"type": "array", "items": {"type": "string"}},
        {"type": ["string", "integer"]},
        {},
    ],
)
def test_another_kind_of_field_is_refused_by_name(field):
    with pytest.raises(FordoError, match="cannot learn `odd`;"):
        GenericTrainer(make_task({"properties": {"fine": {"type": "boolean"}, "odd": field}}, "own"), None)


@pytest.mark.parametrize(("kind", "value"), [("string", "the guest is content"), ("integer", 5)])
def test_a_field_whose_values_are_not_in_the_messages_is_refused_by_name(kind, value, save, tmp_path):
    task = make_task({"properties": {"rating": {"type": kind}}}, "own")
    with pytest.raises(FordoError, match="cannot learn `rating`: only 0 of its 1"):
        train_reader(task, [save({"text": "lovely", "expect": {"rating": value}})], tmp_path / "out", Options())
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (booking("table for 4", guests=5), "`guests` does not stand in the message"),
        (booking("table tonight", when="tomorrow"), "`when` does not stand in the message"),
        (booking("table", request="eat"), "`request` breaks the schema"),
        (booking("table", request=None), "`expect` lacks `request`"),
        (booking("🙂"), "holds no word"),
        (booking("a " * 4001), "the limit is 8000"),
        (booking("a " * 65, when="a " * 65), "from 1 to 64 words"),
        ({"text": "table", "expect": {"request": "book", "guest": 2}}, "has no field `guest`"),
        ({"text": "hi", "reject": "not_an_order"}, "no `reject` but `unsure`"),
    ],
)
def test_an_example_that_cannot_be_aligned_says_why(line, cause, save):
    with pytest.raises(UnalignedError, match=cause):
        GenericTrainer(BOOKING, None).align(*distinct_examples([save(line)], BOOKING))


def test_spans_are_found_whatever_the_spelling(save):
    [example] = distinct_examples([save(booking("চার জন আসব TOMORROW  ৮টায়", "Book", "4", "tomorrow 8টায়"))], BOOKING)
    spans = GenericTrainer(BOOKING, None).align(example).spans
    assert (spans["guests"][0].text[:3], spans["when"][0].text) == ("চার", "TOMORROW  ৮টায়")


def test_left_out_examples_are_named_and_too_few_are_refused(save, tmp_path, capsys):
    file = save(booking("table for 2", guests=2), booking("table for 3", guests=9))
    with pytest.raises(FordoError, match="only 1 examples can be used"):
        train_reader(BOOKING, [file], tmp_path / "out", Options())
    assert f"{file}, line 2: `guests` does not stand" in capsys.readouterr().err


def test_a_person_outweighs_a_model_and_a_later_answer_an_earlier_one(save):
    lines = [booking("A", "book"), booking("a ", "change", origin="person"), booking("a", "cancel", origin="openai:m")]
    [example] = distinct_examples([save(*lines)], BOOKING)
    assert (example.expect["request"], example.origin) == ("change", "person")


def test_a_variation_holds_its_answer():
    trainer, rng = GenericTrainer(BOOKING, None), random.Random(0)
    examples = [trainer.align(example) for example in distinct_examples([EXAMPLES], BOOKING)]
    augmenter = GenericAugmenter(trainer._slots, examples)
    pairs = [(example, augmenter.vary(example, rng)) for example in examples]
    assert sum(old.findings.text != new.findings.text for old, new in pairs) > len(pairs) / 2
    for old, new in pairs:
        assert (new.answer["request"], new.answer["guests"]) == (old.answer["request"], old.answer["guests"])
        assert new.spans.keys() == old.spans.keys()


def test_the_threshold_gives_the_wanted_precision_or_a_warning():
    config = ReaderConfig(name="own", layers=1, roles=(), labels={})
    outcomes = [Prediction(0.99, True)] * 40 + [Prediction(0.8, True)] * 14 + [Prediction(0.8, False)] * 6
    strict, lenient = (_calibrated(config, outcomes, precision, None)[0].min_confidence for precision in (0.95, 0.85))
    assert (lenient, strict > 0.9) == (0.5, True)
    assert "WARNING" in _calibrated(config, [Prediction(0.9, True), Prediction(0.9, False)] * 9, 0.95, None)[1]


def test_no_reader_is_replaced_unasked(booking_reader):
    folder = booking_reader[0]
    with pytest.raises(FordoError, match="is not empty"):
        train_reader(BOOKING, [EXAMPLES], folder, Options())
    with pytest.raises(FordoError, match="is the reader to continue from"):
        train_reader(BOOKING, [EXAMPLES], folder, Options(start=str(folder), overwrite=True))
    with pytest.raises(FordoError, match=r"no shipped reader \(complaint, order, review, ticket, turn\)"):
        train_reader(BOOKING, [EXAMPLES], folder, Options(start="complain"))


def test_a_damaged_reader_or_one_of_another_task_is_refused(booking_reader, tmp_path):
    for task in ("order", "ticket"):
        with pytest.raises(FordoError, match=r"another task|has not learnt `category`, `summary`"):
            Extractor(task, f"reader:{booking_reader[0]}")
    for name in ("votes.npz", "weights.npz"):
        damaged = shutil.copytree(booking_reader[0], tmp_path / name)
        (damaged / name).write_bytes(b"PK")
        with pytest.raises(FordoError, match=f"cannot read {name}"):
            Extractor(SCHEMA, f"reader:{damaged}")
