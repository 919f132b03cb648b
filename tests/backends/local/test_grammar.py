import json

import pytest
from llguidance import LLMatcher

from pipeline.backends.generation.answer_schema import answer_schema
from pipeline.backends.local.decoding import Generation
from pipeline.backends.local.grammar import make_grammar, message_pieces
from pipeline.backends.local.model import CausalModel
from pipeline.task.definition import load_task, make_task
from pipeline.text import find
from tests.support.scripted import TEXT, order


@pytest.fixture(scope="module")
def vocabulary(tiny_qwen):
    return CausalModel(str(tiny_qwen)).vocabulary


def accepts(vocabulary, grammar, text):
    matcher = LLMatcher(vocabulary, grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(vocabulary.tokenize_str(text)) and matcher.is_accepting()


def narrowed(text, task="order"):
    task = load_task(task)
    return make_grammar(answer_schema(task, find(text)), message_pieces(find(text), task.personal_data))


@pytest.mark.parametrize(
    ("changes", "allowed"),
    [
        ({}, True),
        ({"price_taka": 3100}, True),
        (dict.fromkeys(("district", "product", "quantity", "price_taka", "cod")), True),
        ({"price_taka": 15500}, False),
        ({"price_taka": 155}, False),
        ({"quantity": 3}, False),
        ({"district": "ঢাকা"}, False),
        ({"product": "black panjabi"}, False),
        ({"product": "kalo panj"}, False),
        ({"product": " kalo"}, False),
        ({"product": ""}, False),
        ({"product": "Rumi 01700-000123"}, False),
    ],
)
def test_the_evidence_mask_allows_only_what_the_message_holds(vocabulary, changes, allowed):
    assert accepts(vocabulary, narrowed(TEXT), order(**changes, reject=None)) == allowed


def test_a_count_that_the_schema_forbids_can_still_be_said(vocabulary):
    assert accepts(vocabulary, narrowed(TEXT.replace("2 ta", "60 ta")), order(quantity=60, reject=None))


@pytest.mark.parametrize("piece", ['42" TV', "a\\b", "লাল\nশাড়ি", "mug 😍 set", "x/y (z)"])
def test_any_piece_can_be_copied(vocabulary, piece):
    assert accepts(vocabulary, narrowed(f"{piece} {TEXT}"), order(product=piece, reject=None))


@pytest.mark.parametrize(
    ("field", "fine", "endless"),
    [
        ({"type": "integer"}, "123456789", "9" * 300),
        ({"type": "integer"}, "1", " " * 200 + "1"),
        ({"type": "number"}, "-0.25", "0." + "3" * 300),
        ({"type": "number", "minimum": 0, "maximum": 1}, "0.95", "0.5" + "0" * 300),
        ({"type": "string"}, '"ঢাকা"', '"' + "a" * 2000 + '"'),
        ({"type": "array", "items": {"type": "boolean"}}, "[true, false]", json.dumps([True] * 99)),
        ({"type": "string", "pattern": "^\\d{4}$"}, '"1234"', '"১২৩৪"'),
        ({"type": "string", "pattern": "^(?!x)"}, '"left to the validator"', "1"),
    ],
    ids=range(8),
)
def test_no_value_runs_on_without_end(vocabulary, field, fine, endless):
    grammar = make_grammar(answer_schema(make_task({"properties": {"a": field}}, "own")))
    assert accepts(vocabulary, grammar, f'{{"a": {fine}}}')
    assert not accepts(vocabulary, grammar, f'{{"a": {endless}}}')


@pytest.mark.parametrize(
    "field",
    [
        {"type": "array", "items": {"type": "integer"}, "uniqueItems": True, "contains": {"const": 1}},
        {"type": "array", "prefixItems": [{"type": "integer"}], "contains": {"const": 1}, "minContains": 1},
        {"type": "integer", "not": {"const": 3}, "if": {"minimum": 5}, "then": {"multipleOf": 5}},
        {"type": "object", "propertyNames": {"maxLength": 3}, "dependentRequired": {"a": ["b"]}, "minProperties": 1},
        {"oneOf": [{"type": "integer"}, {"type": "number"}]},
        {"type": "string", "format": "no-such-format", "pattern": "^(a)\\1$"},
        {"allOf": [{"type": "integer"}, {"minimum": 1}]},
        {"type": "integer", "exclusiveMinimum": 10**16},
        True,
    ],
    ids=range(9),
)
def test_a_keyword_that_the_mask_cannot_enforce_does_not_prevent_a_mask(vocabulary, field):
    grammar = make_grammar(answer_schema(make_task({"properties": {"a": field}}, "own")))
    assert accepts(vocabulary, grammar, '{"a": null}')


def test_forced_tokens_stop_short_of_the_space_that_begins_the_next_token(vocabulary):
    task = make_task({"properties": {"cod": {"type": "boolean"}}}, "own")
    row = Generation([], LLMatcher(vocabulary, make_grammar(answer_schema(task))), 50)
    assert vocabulary.decode_str(row.extend([])) == '{"cod":'
    [true] = vocabulary.tokenize_str(" true")
    assert row.matcher.compute_logit_bias()[true]


@pytest.mark.parametrize(
    ("field", "fine", "wrong"),
    [
        ({"type": "object", "additionalProperties": {"type": "integer"}}, '{"XL": 2}', '{"XL": "2"}'),
        ({"properties": {"M": {}}, "additionalProperties": {"type": "integer"}}, '{"M": 1, "XL": 2}', '{"XL": "2"}'),
        ({"type": "array", "items": [{"type": "string"}], "additionalItems": False}, '["XL"]', '["XL", 2]'),
        ({"type": "number", "multipleOf": 0.01}, "19.99", "19.995"),
        ({"type": "string", "pattern": "^\\p{L}+$"}, '"কলম"', '"12"'),
    ],
    ids=range(5),
)
def test_the_mask_lets_maps_tuples_and_decimals_be_written(vocabulary, field, fine, wrong):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"a": field}}
    grammar = make_grammar(answer_schema(make_task(schema, "own")))
    assert [accepts(vocabulary, grammar, f'{{"a": {value}}}') for value in (fine, wrong)] == [True, False]
