import json

import pytest

from pipeline.messages import Original, decode
from tests.support.scripted import answered, extractor, faults, save_task

BANGLA_DIGITS = {"type": "string", "pattern": "^[০-৯]+$"}


def said(folder, field, value, **settings):
    task = save_task(folder, {"properties": {"a": field}, "required": ["a"]})
    return answered(json.dumps({"a": value}), task=task, **settings)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (BANGLA_DIGITS, "১২০৭"),
        (BANGLA_DIGITS | {"x-fordo": {"evidence": "id"}}, "১২০৭"),
        ({"type": "string", "pattern": "."}, "১২০৭"),
        ({"type": "string"}, ""),
        ({"type": "string"}, "-"),
        ({"type": ["string", "null"]}, "Null"),
        ({"type": "array", "items": {"type": "string"}}, ["", "a"]),
        ({"anyOf": [{"enum": ["late"]}, {"type": "string"}]}, "Late"),
        ({"properties": {"size": {"type": "string"}}, "additionalProperties": {"type": "string"}}, {"Size": "XL"}),
        ({"type": "number", "multipleOf": 0.01}, 19.99),
    ],
)
def test_a_valid_answer_is_not_touched(tmp_path, field, value):
    result = said(tmp_path, field, value, text="post code ১২০৭")
    assert (getattr(result, "data", None), result.attempts[0].repairs) == ({"a": value}, ())


@pytest.mark.parametrize(
    "value", ["-৳500", "৳-500", "- 500", "-Tk 500", "− ৳500", "500-", "(500)", "৳.50", ". 5", "/500", "12,50", "0,500"]
)
def test_a_sign_or_a_point_is_never_dropped(tmp_path, value):
    assert faults(said(tmp_path, {"type": "number"}, value)) == [("invalid", "/a")]


@pytest.mark.parametrize(("labels", "value"), [(["A", "B"], "A-"), (["1", "2"], "-1"), (["A-", "A+"], "a")])
def test_a_labels_sign_is_never_dropped_or_added(tmp_path, labels, value):
    assert faults(said(tmp_path, {"enum": labels}, value)) == [("invalid", "/a")]


@pytest.mark.parametrize(
    ("field", "value", "wanted"),
    [
        ({"type": "number"}, "Tk. 1,20,500/=", 120500),
        ({"type": "number"}, "500 tk.", 500),
        ({"type": "string", "pattern": "^[0-9]+$"}, "১২০৭", "1207"),
        (BANGLA_DIGITS | {"x-fordo": {"evidence": "id"}}, "1207", "১২০৭"),
        ({"enum": ["wrong_item"]}, "Wrong-Item", "wrong_item"),
        ({"type": ["integer", "null"]}, "", None),
        ({"type": ["string", "null"], "x-fordo": {"evidence": "verbatim"}}, "", None),
    ],
)
def test_an_invalid_form_is_mended(tmp_path, field, value, wanted):
    assert said(tmp_path, field, value, text="post code ১২০৭").data == {"a": wanted}


def test_a_person_clears_a_field_with_an_empty_text(tmp_path):
    task = save_task(tmp_path, {"properties": {"a": {"type": ["string", "null"]}}})
    message = decode(Original(b"hello"), "uid", {})
    assert extractor(task=task).correct(message, {"partial": {"a": "old"}}, {"a": ""}).data == {"a": None}
