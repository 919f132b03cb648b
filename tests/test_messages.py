import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.messages import Original, decode


def read(value):
    return decode(Original(value.encode() if isinstance(value, str) else value), "uid", {})


@pytest.mark.parametrize("text", ["{urgent} 2 ta saree", '{"red" saree} 2 ta', "[1] mug", "{নাম: রুমি}", "a" * 8000])
def test_a_customers_text_may_begin_with_a_bracket(text):
    assert (read(text).text, read(text).id, read(text).error) == (text, "uid", None)


@pytest.mark.parametrize(
    ("value", "code", "cause"),
    [
        (None, "bad_input", "tombstone"),
        (b" \n", "bad_input", "empty"),
        (b"\xff", "bad_input", "not UTF-8"),
        ('{"id": 4412, "text": "2 ta', "bad_input", "does not parse"),
        ('{"te', "bad_input", "does not parse"),
        ("{'text': 'mug'}", "bad_input", "does not parse"),
        ('{text: "mug"}', "bad_input", "does not parse"),
        ('[{"text": "mug"}]', "bad_input", "JSON array"),
        ("{}", "bad_input", "no string `text`"),
        ('{"a \\"b\\"": 1}', "bad_input", "no string `text`"),
        ('{"text": "a", "id": true}', "bad_input", "`id`"),
        ('{"text": "a", "meta": []}', "bad_input", "`meta`"),
        ("a" * 8001, "too_large", "8001 characters"),
        ('{"text": "a", "b": ' + "[" * 40 + "]" * 40 + "}", "too_large", "nested"),
        ('{"text": "a", "b": ' + "[" * 5000 + "]" * 5000 + "}", "too_large", "nested"),
        ("{" + " " * 1_000_000 + "x", "too_large", "characters"),
    ],
    ids=range(16),
)
def test_bad_input_names_its_cause(value, code, cause):
    error = read(value).error
    assert (error.code, error.layer) == (code, "input")
    assert cause in error.message


@settings(derandomize=True, database=None, deadline=None)
@given(st.none() | st.binary(), st.none() | st.binary(), st.lists(st.tuples(st.binary(), st.none() | st.binary())))
def test_an_original_comes_back_byte_for_byte(value, key, headers):
    original = Original(value, key, tuple(headers))
    assert Original.from_dict(orjson.loads(orjson.dumps(original.to_dict()))) == original
