"""Defaults under alternatives. test_validation.py has the plain ones."""

import json

import pytest

from tests.support.scripted import answered, faults, save_task

CARD = {"kind": {"const": "card"}, "last4": {"type": "string"}, "fee": {"type": "integer", "default": 20}}
CASH = {
    "kind": {"const": "cash"},
    "change": {"type": "integer", "default": 0, "x-fordo": {"evidence": "number"}},
    "fee": {"type": "integer", "default": 5},
    "note": {"type": ["string", "null"]},
}
NULLS = dict.fromkeys(CARD | CASH)


def payment(keyword="oneOf", **keywords):
    branches = [{"type": "object", "properties": each, "required": list(each), **keywords} for each in (CARD, CASH)]
    return {keyword: branches}


@pytest.mark.parametrize("field", [payment(), payment("anyOf"), payment(additionalProperties=False)])
@pytest.mark.parametrize(
    ("text", "said", "added"),
    [
        ("card 4412, 500 tk", {"kind": "card", "last4": "4412"}, {"fee": 20}),
        ("cash", {"kind": "cash"}, {"change": 0, "fee": 5, "note": None}),
    ],
)
def test_only_the_matching_branch_gives_defaults(tmp_path, field, text, said, added):
    answer, wanted = NULLS | said, said | added
    assert answered(json.dumps(answer), text=text, task=save_task(tmp_path, field)).data == wanted
    listed = {"$defs": {"p": field}, "properties": {"a": {"type": "array", "items": {"$ref": "#/$defs/p"}}}}
    assert answered(json.dumps({"a": [answer]}), text=text, task=save_task(tmp_path, listed)).data == {"a": [wanted]}


def test_what_the_matching_branch_lacks_is_missing(tmp_path):
    letter = answered(json.dumps(NULLS | {"kind": "card"}), task=save_task(tmp_path, payment()))
    assert (faults(letter), letter.partial) == ([("missing_field", "/last4")], {"kind": "card", "fee": 20})


def test_no_default_chooses_between_branches(tmp_path):
    branches = [{"properties": {"kind": {"const": kind, "default": kind}}} for kind in ("card", "cash")]
    task = save_task(tmp_path, {"properties": {"paid": {"default": False}}, "anyOf": branches})
    assert answered('{"kind": null, "paid": null}', task=task).data == {"paid": False}


def test_a_default_never_makes_a_right_answer_fit_two_branches(tmp_path):
    fields = {"phone": {"type": "string"}, "email": {"type": "string", "default": "none"}}
    task = save_task(tmp_path, {"properties": fields, "oneOf": [{"required": [name]} for name in fields]})
    assert answered('{"phone": "a", "email": null}', task=task).data == {"phone": "a"}


def test_a_key_that_the_object_and_a_branch_both_describe_follows_both(tmp_path):
    branches = [
        {"properties": {"kind": {"const": kind}, "more": {"properties": {"fee": {"default": fee}}}}}
        for kind, fee in (("card", 20), ("cash", 5))
    ]
    schema = {"properties": {"kind": {"type": "string"}, "more": {"type": "object"}}, "oneOf": branches}
    result = answered('{"kind": "Cash", "more": {}}', task=save_task(tmp_path, schema))
    assert result.data == {"kind": "cash", "more": {"fee": 5}}


def test_the_matching_branch_says_what_needs_evidence(tmp_path):
    branches = [
        {"properties": {"kind": {"const": kind}, "value": {"type": "string", "x-fordo": {"evidence": kind}}}}
        for kind in ("model", "verbatim")
    ]
    task = save_task(tmp_path, {"oneOf": branches})
    assert not faults(answered('{"kind": "model", "value": "made up"}', task=task))
    assert faults(answered('{"kind": "verbatim", "value": "made up"}', task=task)) == [("ungrounded", "/value")]
