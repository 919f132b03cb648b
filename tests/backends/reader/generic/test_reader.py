"""The three shipped readers of flat tasks, with the real encoder."""

from pathlib import Path

import numpy as np
import pytest

from pipeline import Extractor, FordoError
from pipeline.backends.reader.generic.slots import Logits, slots_of
from pipeline.learn.evaluate.statistics import measure
from pipeline.learn.examples import read_examples
from pipeline.task.definition import load_task, make_task
from pipeline.text import find
from tests.support.scripted import faults, save_task


@pytest.fixture(scope="module")
def readers():
    return {task: Extractor(task) for task in ("complaint", "ticket", "review")}


@pytest.mark.parametrize(
    ("task", "least_yield", "least_precision"),
    [("complaint", 0.8, 0.93), ("ticket", 0.85, 0.93), ("review", 0.7, 0.87)],
)
def test_accuracy_on_messages_that_were_never_trained_on(readers, task, least_yield, least_precision):
    examples = [each for path in Path("data/eval").glob(f"{task}-dev*.jsonl") for each in read_examples(path)]
    messages, labels = [each.message for each in examples], [each.label for each in examples]
    assert {each.key for each in read_examples(Path("data", task))}.isdisjoint(each.key for each in examples)
    records = [record.to_dict() for record in readers[task].process(messages)]
    figures = measure(labels, {"reader": records}, "reader")["configurations"]["reader"]["figures"]
    assert figures["yield"]["value"] >= least_yield
    assert figures["precision"]["value"] >= least_precision


@pytest.mark.parametrize("task", ["complaint", "ticket", "review"])
def test_text_of_another_field_is_seldom_answered(readers, task):
    messages = [each.message for each in read_examples(Path("data/eval/off-topic-dev.jsonl"))]
    assert sum("data" in record.to_dict() for record in readers[task].process(messages)) < 0.15 * len(messages)


def test_praise_with_a_negation_as_its_ending_is_not_emitted_as_praise(readers):
    denied, plain = readers["review"].extract(["প্যাকেজিং ভালো ছিলনা", "প্যাকেজিং ভালো ছিল"])
    assert faults(denied) or denied.data["sentiment"] == "negative"
    assert plain.data["sentiment"] == "positive"


def test_an_order_id_is_no_amount_and_no_phone():
    texts = ["অর্ডার ৪৪৯০১ এখনো আসেনি, ২৫০০ টাকা ফেরত দিন", "I paid 2500 taka and it still has not come. Call 01700000123"]
    first, second = Extractor("complaint", min_confidence=0).extract(texts)
    assert first.data == {"order_id": "44901", "issue": "late", "wants_refund": True}
    assert first.evidence["/order_id"].spans[0].text == "৪৪৯০১"
    assert second.data["order_id"] is None


def test_a_summary_is_a_piece_of_the_message_without_a_phone():
    texts = ["Hello team, the app crashes when I pay. Thanks!", "login 01700000123 fails with an error", "01700000123"]
    plain, with_phone, only_phone = Extractor("ticket", min_confidence=0).extract(texts)
    assert plain.data == {"category": "bug", "summary": "the app crashes when I pay"}
    assert with_phone.data["summary"] in texts[1]
    assert "017" not in with_phone.data["summary"]
    assert faults(only_phone) == [("missing_field", "/summary")]


def test_a_reviews_confidence_is_the_calibrated_one(readers):
    [result] = readers["review"].extract(["very fast delivery and lovely packaging"])
    assert result.data == {
        "sentiment": "positive",
        "aspect": ["delivery", "packaging"],
        "confidence": result.confidence,
    }


def test_a_long_message_is_read_to_its_end():
    text = "the weather was fine and we went out. " * 200 + "My order number is 58201"
    assert Extractor("complaint", min_confidence=0).extract([text])[0].data["order_id"] == "58201"


def test_what_cannot_be_read_is_unsure_and_changes_no_neighbour(readers):
    alone, *_ = readers["review"].extract(["the box was torn"])
    emoji, beside = readers["review"].extract(["👍", "the box was torn"])
    assert (faults(emoji), beside.data) == ([("unsure", None)], alone.data)


def test_a_field_added_to_a_copy_takes_its_default_or_is_refused(tmp_path):
    schema = load_task("ticket").schema
    schema["properties"]["team"] = {"type": "string", "default": "apps"}
    assert Extractor(save_task(tmp_path, schema)).extract(["the app crashes"])[0].data["team"] == "apps"
    del schema["properties"]["team"]["default"]
    with pytest.raises(FordoError, match="has not learnt `team`"):
        Extractor(save_task(tmp_path, schema))


@pytest.mark.parametrize(
    ("limits", "logits", "chosen", "chance"),
    [
        ({}, (1 / 3, 1 / 3), [], 9 / 16),
        ({"minItems": 1}, (1 / 2, 1 / 4), ["a"], 4 / 7),
        ({"maxItems": 1}, (2, 5), ["b"], 5 / 8),
    ],
)
def test_a_set_keeps_to_its_size(limits, logits, chosen, chance):
    schema = {"properties": {"s": {"type": "array", "items": {"enum": ["a", "b"]}, **limits}}, "required": ["s"]}
    [slot] = slots_of(make_task(schema, "own"))
    labels = {label: {"false": 0, "true": np.log(each)} for label, each in zip(slot.labels, logits, strict=True)}
    choice = slot.read(find("x"), Logits(labels, {}))
    assert (choice.value, choice.chance) == (chosen, pytest.approx(chance))
