"""What a schema means, whichever draft it declares, as a hosted model's answer meets it."""

import json

import pytest

from pipeline.errors import FordoError
from pipeline.task.definition import load_task, make_task
from tests.support.scripted import answered, faults, save_task
from tests.support.vendors import Server, extract, openai_reply

DRAFT_4, DRAFT_7 = "http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#"
PAIR = {"type": "array", "items": [{"type": "string"}, {"type": "integer"}], "additionalItems": False}


def fits(field, value, **top):
    return make_task({"properties": {"a": field}, **top}, "own").validator.is_valid({"a": value})


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("date-time", "2027-01-05T16:00:00+06:00"),
        ("date", "2027-01-05"),
        ("time", "16:00:00+06:00"),
        ("duration", "P2DT3H"),
        ("uri", "https://shop.example/a?b=1"),
        ("uri-reference", "/a?b=1"),
        ("iri", "https://shop.example/শাড়ি/1"),
        ("iri-reference", "/শাড়ি/1"),
        ("hostname", "shop1.example"),
        ("email", "rumi1@shop.example"),
    ],
)
def test_a_format_is_checked(tmp_path, name, right):
    task = save_task(tmp_path, {"properties": {"a": {"type": "string", "format": name}}})
    assert answered(json.dumps({"a": right}), task=task).data == {"a": right}
    for wrong in ("kal bikele", right + "\n"):
        assert faults(answered(json.dumps({"a": wrong}), task=task)) == [("invalid", "/a")]


@pytest.mark.parametrize("value", ["P২D", "P1E1000000D", "P", "PT1S1H"])
def test_an_odd_duration_is_invalid_and_no_crash(value):
    assert not fits({"format": "duration"}, value)


@pytest.mark.parametrize(
    ("step", "value", "wanted"),
    [(0.01, 19.99, True), (0.1, 0.3, True), (0.01, 19.995, False), (0.5, 10**18, True), (5, 12, False)],
)
def test_a_multiple_is_worked_out_in_decimals(step, value, wanted):
    assert fits({"multipleOf": step}, value) == wanted


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        (r"^\p{L}+$", "কলম", "কলম1"),
        (r"^[\p{L}\p{M}\d ]+$", "শাড়ি 2", "শাড়ি ২"),
        (r"^\p{Script=Bengali}+$", "শাড়ি", "sari"),
        (r"^\P{L}\D\W$", "1২ক", "12ক"),
        (r"^[^\D][\w-]+$", "1a_-", "1ক"),
        (r"^(?<first>\u{995})\k<first>$", "কক", "কখ"),
        (r"^a$|^b$", "a", "a\n"),
        (r"^[$]\\d\$$", "$\\d$", "$1$"),
        (r"\b12\b", "ক12", "a12"),
        (r"(?i)^(?P<python>ab)\Z", "AB", "abc"),
    ],
)
def test_a_pattern_means_what_it_does_in_the_standard(pattern, right, wrong):
    assert (fits({"pattern": pattern}, right), fits({"pattern": pattern}, wrong)) == (True, False)
    keyed = {"patternProperties": {pattern: {"type": "integer"}}, "additionalProperties": False}
    assert [fits(keyed, value) for value in ({right: 1}, {right: "1"}, {wrong: 1})] == [True, False, False]


@pytest.mark.parametrize("top", [{"$schema": DRAFT_7}, {"$schema": DRAFT_4}, {}])
@pytest.mark.parametrize("needs", [["b"], {"required": ["b"]}])
def test_dependencies_hold(top, needs):
    field = {"dependencies": {"a": needs}}
    assert [fits(field, value, **top) for value in ({"a": 1, "b": 1}, {"b": 1}, {"a": 1})] == [True, True, False]


@pytest.mark.parametrize(
    "draft",
    [DRAFT_4, DRAFT_7, "https://json-schema.org/draft-07/schema", "https://json-schema.org/draft/2019-09/schema"],
)
def test_an_older_drafts_tuple_is_asked_for_and_checked(tmp_path, draft):
    schema = {"$schema": draft, "definitions": {"pair": PAIR}, "properties": {"a": {"$ref": "#/definitions/pair"}}}
    answers = iter([["XL", 2], [2, "XL"], ["XL", 2, 3]])
    with Server(lambda body: openai_reply(json.dumps({"a": next(answers)}))) as server:
        records = extract(
            "openai", server, ["a"] * 3, task=save_task(tmp_path, schema), retries=0, hosted_concurrency=1
        )
    assert (records[0].data, records[1].reason, records[2].reason) == ({"a": ["XL", 2]}, "invalid", "invalid")
    sent = json.loads(server.bodies[0])["response_format"]["json_schema"]["schema"]["properties"]["a"]["anyOf"][0]
    assert sent == {"type": "array", "items": {"anyOf": PAIR["items"]}, "maxItems": 2}


def test_draft_4_makes_a_bound_exclusive_with_a_flag(tmp_path):
    field = {"type": "number", "minimum": 0, "exclusiveMinimum": True}
    task = save_task(tmp_path, {"$schema": DRAFT_4, "properties": {"a": field}})
    with Server(lambda body: openai_reply('{"a": 0}')) as server:
        assert faults(*extract("openai", server, task=task, retries=0)) == [("invalid", "/a")]
    sent = json.loads(server.bodies[0])["response_format"]["json_schema"]["schema"]["properties"]["a"]["anyOf"][0]
    assert sent == {"type": "number", "exclusiveMinimum": 0}


@pytest.mark.parametrize("top", [{"$schema": "https://json-schema.org/draft/2020-12/schema"}, {}])
def test_an_older_drafts_form_in_a_newer_file_is_refused_with_a_hint(top):
    with pytest.raises(FordoError, match=r"at /properties/a/items: .*draft-07"):
        fits(PAIR, [], **top)


@pytest.mark.parametrize("draft", [DRAFT_4, DRAFT_7])
def test_an_older_file_is_checked_by_its_own_draft(draft):
    with pytest.raises(FordoError, match=r"at /\$defs/n/type"):
        fits(PAIR, [], **{"$schema": draft, "$defs": {"n": {"type": "text"}}})


def test_draft_2019_refers_to_itself_in_its_own_way():
    top = {"$schema": "https://json-schema.org/draft/2019-09/schema", "type": "object"}
    assert [fits({"$recursiveRef": "#"}, value, **top) for value in ({"a": {}}, {"a": 1})] == [True, False]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda schema: {"name": "visit", "strict": True, "schema": schema},
        lambda schema: {"type": "json_schema", "json_schema": {"name": "visit", "schema": schema}},
        lambda schema: {"response_format": {"type": "json_schema", "json_schema": {"name": "visit", "schema": schema}}},
        lambda schema: {"type": "function", "function": {"name": "visit", "parameters": schema}},
        lambda schema: {"name": "visit", "input_schema": schema},
    ],
)
def test_a_vendors_wrapper_is_unwrapped(tmp_path, wrap):
    schema = {"$defs": {"n": {"type": "integer"}}, "properties": {"schema": {"$ref": "#/$defs/n"}}}
    task = save_task(tmp_path, wrap(schema))
    assert load_task(task).id == make_task(schema, "visit").id
    assert answered('{"schema": 2}', task=task).data == {"schema": 2}


@pytest.mark.parametrize(
    ("top", "field", "right", "wrong"),
    [
        ({"$id": "my task", "$defs": {"সংখ্যা": {"type": "integer"}}}, {"$ref": "#/$defs/সংখ্যা"}, 1, "1"),
        ({"$schema": "https://shop.example/own"}, {"type": "integer"}, 1, "1"),
        ({"$schema": DRAFT_4}, {"exclusiveMinimum": 0}, 1, 0),
        ({"$schema": DRAFT_7}, {"prefixItems": [{"type": "string"}], "items": {"type": "integer"}}, ["a", 1], [1]),
        ({"$schema": DRAFT_7, "$defs": {"n": {"type": "integer"}}}, {"$ref": "#/$defs/n", "maximum": 5}, 5, 6),
        ({"schema": {"note": "no wrapper"}}, {"type": "integer"}, 1, "1"),
        ({}, {"anyOf": [{"format": "uri"}, {"type": "integer"}], "default": "", "maxLength": 3}, "", "long"),
    ],
)
def test_a_file_that_the_first_release_took_keeps_its_meaning(top, field, right, wrong):
    assert (fits(field, right, **top), fits(field, wrong, **top)) == (True, False)
