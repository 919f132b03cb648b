"""The syntax layer: from a generator's text to a JSON value. An unfinished answer is never completed."""

import json
import math
import re
from typing import Any

import orjson

from pipeline.backends.candidates import ascii_digits
from pipeline.backends.generation.reasoning import without_reasoning
from pipeline.messages import is_too_deep
from pipeline.records import Json

SYNTAX_REPAIRS = frozenset({"fence", "talk", "literal", "trailing_comma"})

_FENCE = re.compile(r"```[a-zA-Z]*(.*)```", re.DOTALL)
# Words in braces, such as {district}, are talk.
_START = re.compile(r"""\[\s*\{|\{(?!\s*+[^{}"':]++\})""")
_SLIP = re.compile(
    r'"(?:[^"\\]|\\.)*+"?'  # a string, to be passed over
    r"|(?P<word>\b(?:True|False|None)\b)"
    r"|(?<=:)\s*+(?P<digits>\d++(?:,\d{2,3})*+(?:\.\d+)?)(?![\w.])"
    r"|(?P<comma>,)(?=\s*[}\]])"
)
_WORDS = {"True": "true", "False": "false", "None": "null"}


class AnswerSyntaxError(ValueError):
    """The text never quotes the answer."""


def parse(text: str, repairs: list[str] | None) -> Any:
    """Each repair that was needed is added to `repairs`. With None, the text must be JSON as it stands."""
    text = without_reasoning(text).strip()
    try:
        return _decode(text, whole=True)[0]
    except AnswerSyntaxError:
        if repairs is None:
            raise
    if fenced := _FENCE.fullmatch(text):
        text = fenced[1].strip()
        repairs.append("fence")
    start = _START.search(text)
    if start is None:
        raise AnswerSyntaxError("holds no JSON object")
    mended = _SLIP.sub(lambda slip: _mend(slip, repairs), text[start.start() :])
    value, end = _decode(mended, whole=False)
    if re.search(r'\{\s*"|"\s*:', mended[end:]):
        raise AnswerSyntaxError("holds more than one JSON object")
    if start.start() or end < len(mended):
        repairs.append("talk")
    return value


def _mend(slip: re.Match[str], repairs: list[str]) -> str:
    if slip["comma"]:
        repairs.append("trailing_comma")
        return ""
    if slip["word"]:
        repairs.append("literal")
        return _WORDS[slip["word"]]
    if slip["digits"] and not re.fullmatch(r"(0|[1-9][0-9]*)(\.[0-9]+)?", slip["digits"]):
        # As a string it keeps a leading zero; the field's type then decides what it is.
        repairs.append("literal")
        return f'"{ascii_digits(slip["digits"])}"'
    return slip[0]


def _decode(text: str, whole: bool) -> tuple[Any, int]:
    try:
        value, end = (_DECODER.decode(text), len(text)) if whole else _DECODER.raw_decode(text)
        if is_too_deep(value):
            raise RecursionError
        orjson.dumps(value)
    except json.JSONDecodeError as error:
        raise AnswerSyntaxError(f"is not JSON: {error.msg} (character {error.pos})") from None
    except AnswerSyntaxError:
        raise
    except (RecursionError, ValueError, TypeError):
        raise AnswerSyntaxError("holds a value that is too large, too deep or no Unicode") from None
    return value, end


def _object(pairs: list[tuple[str, Any]]) -> Json:
    if len(dict(pairs)) < len(pairs):
        raise AnswerSyntaxError("holds a key twice")
    return dict(pairs)


def _number(text: str) -> int | float:
    number = float(text)
    if not math.isfinite(number):
        raise AnswerSyntaxError("holds a number that is not finite")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number, parse_constant=_number)
