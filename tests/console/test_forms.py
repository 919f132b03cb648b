"""The form, the highlights and the words, with no broker."""

import re
from typing import get_args

import orjson
import pytest

from pipeline.console.page import STATIC
from pipeline.console.views import pieces
from pipeline.console.work.actions import Decision
from pipeline.console.work.forms import changes, describe_task
from pipeline.extract.correction import corrected_draft, stored_draft
from pipeline.stream.kafka.topics import REASONS
from pipeline.task.definition import built_in_tasks, load_task, make_task

SAREE = {"product": "saree", "variant": ["lal"], "quantity": 1}
GAMCHA = {"product": "gamcha", "variant": [], "quantity": None}
PARTIAL = {"items": [SAREE, GAMCHA], "name": "null", "total_taka": 900, "collect_taka": None}


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, {}),
        ({"total_taka": "৯০০", "collect_taka": ...}, {}),
        ({"district": "Comilla", "total_taka": "1.5k"}, {"/district": "কুমিল্লা", "/total_taka": 1500}),
        ({"total_taka": "2.000"}, {"/total_taka": 2000}),
        ({"total_taka": "১.২০০ টাকা", "collect_taka": "৳500/-"}, {"/total_taka": 1200, "/collect_taka": 500}),
        ({"total_taka": "1.500k", "collect_taka": "2.50"}, {"/total_taka": 1500, "/collect_taka": 2.5}),
        ({"district": "Mirpur, Dhaka"}, {"/district": "ঢাকা"}),
        ({"district": "কুমিল্লা জেলা"}, {"/district": "কুমিল্লা"}),
        ({"district": "Kaliganj"}, {"/district": "Kaliganj"}),
        ({"phone": "01300000871"}, {"/phone": "01300000871"}),
        ({"name": ...}, {"/name": None}),
        ({"address": None}, {"/address": None}),
        ({"items": [SAREE, GAMCHA | {"quantity": "২"}]}, {"/items/1/quantity": 2}),
        ({"items": [SAREE | {"variant": []}, GAMCHA]}, {"/items/0/variant": []}),
        ({"items": [SAREE, GAMCHA, {"quantity": "3"}]}, {"/items/2": {"quantity": 3}}),
        ({"items": [GAMCHA]}, {"/items": [GAMCHA]}),
    ],
)
def test_only_what_the_clerk_changed_is_a_correction(edits, expected):
    form = {name: value for name, value in (PARTIAL | edits).items() if value is not ...}
    assert changes(PARTIAL, form, load_task("parcel")) == expected


def test_a_value_that_the_clerk_typed_counts_though_it_equals_the_old_one():
    assert changes(PARTIAL, PARTIAL, load_task("parcel"), ["total_taka"]) == {"/total_taka": PARTIAL["total_taka"]}


@pytest.mark.parametrize(
    ("schema", "kind", "choices"),
    [
        ({"type": ["boolean", "null"]}, "choice", [True, False]),
        ({"enum": [1, "two", None]}, "choice", [1, "two"]),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "choice", ["a", "b"]),
        ({"anyOf": [{"const": "a"}, {"type": "string"}]}, "text", []),
        ({"type": "array", "items": {"enum": ["a"]}, "uniqueItems": True}, "set", []),
        ({"type": "array", "items": {"enum": ["a"]}}, "list", []),
        ({"type": ["integer", "null"]}, "number", []),
        ({"$ref": "#"}, "object", []),
        ({"type": "object"}, "json", []),
        (True, "json", []),
    ],
)
def test_each_kind_of_field_has_an_input(schema, kind, choices):
    described = describe_task(make_task({"type": "object", "properties": {"x": schema}}, "own"))
    [(_, field)] = described["form"]["fields"]
    assert (field["kind"], field["choices"], described["built_in"]) == (kind, choices, False)


@pytest.mark.parametrize(("form", "codes"), [({}, ["unsure"]), ({"note": None}, [])])
def test_an_optional_field_stays_in_doubt_until_the_clerk_says_that_there_is_none(form, codes):
    task = make_task({"type": "object", "properties": {"note": {"type": "string"}}}, "own")
    letter = {"partial": {}, "errors": [{"code": "unsure", "layer": "meaning", "field": "/note", "message": ""}]}
    draft = corrected_draft(stored_draft(letter), changes({}, form, task), task)
    assert (draft.data, [error.code for error in draft.errors]) == ({}, codes)


def evidence(text, **quotes):
    spans = {name: {"text": quote, "start": text.index(quote)} for name, quote in quotes.items()}
    return {name: {"spans": [span | {"end": span["start"] + len(span["text"])}]} for name, span in spans.items()}


def test_highlights_count_code_points_nest_and_keep_syllables_whole():
    text = "😍😍 Mirpur, সিলেটে 2 ta"
    stale = {"stale": {"spans": [{"text": "other", "start": 0, "end": 5}]}}
    cut = pieces(text, evidence(text, address="Mirpur, সিলেট", district="সিলেট", quantity="2 ta") | stale)
    assert [(piece["text"], piece["fields"]) for piece in cut] == [
        ("😍😍 ", []),
        ("Mirpur, ", ["address"]),
        ("সিলেটে", ["district", "address"]),
        (" ", []),
        ("2 ta", ["quantity"]),
    ]


def test_both_languages_have_words_for_everything():
    english, bangla = (orjson.loads((STATIC / "words" / f"{language}.json").read_bytes()) for language in ("en", "bn"))
    assert {name: table.keys() for name, table in english.items()} == {n: table.keys() for n, table in bangla.items()}
    assert english["codes"].keys() == {*REASONS, "declined"}
    for key, words in english["page"].items():
        assert set(re.findall(r"\{\w+\}", words)) == set(re.findall(r"\{\w+\}", bangla["page"][key]))
    scripts = "".join(path.read_text() for path in STATIC.rglob("*.js"))
    assert set(re.findall(r'\bt\("(\w+)"', scripts)) <= english["page"].keys()
    for action in get_args(Decision.model_fields["action"].annotation):
        assert {action, *(f"{action}_{kind}" for kind in ("hint", "done", "deed"))} <= english["page"].keys()
    for task in map(load_task, built_in_tasks()):
        for pointer, field in task.fields.items():
            assert pointer.rpartition("/")[2] in {*english["fields"], "*"}
            assert field.evidence == "district" or set(field.schema.get("enum", ())) <= english["labels"].keys()
