"""Repairs of a value's form, never of its fact: "১,৫৫০" becomes 1550, and ৯৯.৫০ never becomes 100."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from pipeline.backends.candidates import ascii_digits, in_wanted_script
from pipeline.rules.money.figure import plain
from pipeline.task.fields import Field
from pipeline.text import district_of, find

_CURRENCY = r"(?:৳|(?:tk|taka|bdt|টাকা)(?:\.\s)?)"
# What may stand round a number. Any other dash, point or stroke could be a part of its value.
_BEFORE = re.compile(rf"(?:\s|{_CURRENCY}|=)*+", re.IGNORECASE)
_AFTER = re.compile(rf"(?:\s|{_CURRENCY}|/-?|=)*+\.?", re.IGNORECASE)
_BOOLEANS = {"true": True, "yes": True, "হ্যাঁ": True, "false": False, "no": False, "না": False}


def repair(value: Any, field: Field, repairs: list[str]) -> Any:
    """The value in the form that its field wants. The name of each repair is added to `repairs`."""
    if type(value) is float and value.is_integer() and "integer" in field.types:
        return int(value)
    if not _needs_evidence(value, field) and field.admits(value):
        return value
    if isinstance(value, dict) and field.properties:
        names = {_fold(name): name for name in field.properties if name not in value}
        renamed = {key if key in field.properties else names.pop(_fold(key), key): part for key, part in value.items()}
        repairs += ["key_case"] * (renamed.keys() != value.keys())
        known = field.properties
        return {key: repair(part, known[key], repairs) if key in known else part for key, part in renamed.items()}
    if isinstance(value, list) and field.items:
        entries = [repair(entry, field.items, repairs) for entry in value]
        # Two equal labels say one thing; two equal objects may be two things.
        if field.schema.get("uniqueItems") and all(isinstance(entry, str) for entry in entries):
            entries = list(dict.fromkeys(entries))
            repairs += ["duplicate"] * (len(entries) < len(value))
        return entries
    if isinstance(value, str) and field.items and "string" not in field.types and _null(value, field) is not None:
        repairs.append("list")
        return repair([value], field, repairs)
    if type(value) is int and field.evidence == "id" and field.types - {"null"} == {"string"}:
        repairs.append("digits")
        return in_wanted_script(str(value), field)
    for name, mend in _MENDS.items():
        if isinstance(value, str) and value not in field.schema.get("enum", ()):
            mended = mend(value, field)
            repairs += [name] * (mended != value)
            value = mended
    return value


def _needs_evidence(value: Any, field: Field) -> bool:
    """There the schema alone does not make a value valid: "Feni" is a string, and still no district."""
    inner = [each for _, each in field.walk()] if isinstance(value, dict | list) else []
    return any(each.evidence != "model" for each in (field, *inner))


def _fold(text: str) -> str:
    # Only a dash between words is a space: "A-" is not "A".
    return "_".join(re.sub(r"(?<=\S)-(?=\S)", " ", unicodedata.normalize("NFC", text).casefold()).split())


def _null(text: str, field: Field) -> str | None:
    return None if _fold(text) in ("", "-", "null") else text


def _label(text: str, field: Field) -> str:
    alike = {label for label in field.schema.get("enum", ()) if isinstance(label, str) and _fold(label) == _fold(text)}
    return alike.pop() if len(alike) == 1 else text


def _district(text: str, field: Field) -> str:
    return (field.evidence == "district" and district_of(text)) or text


def _digits(text: str, field: Field) -> str:
    if field.evidence == "phone":
        words = find(text).words
        phones = find(text).phones if all(word.found for word in words) and len(words) == 1 else ()
        return in_wanted_script(phones[0].digits, field) if phones and phones[0].digits else text
    if field.evidence == "id":
        return in_wanted_script(ascii_digits(text).strip().removeprefix("#"), field)
    is_digits = "pattern" in field.schema and field.evidence != "verbatim" and re.fullmatch(r"[\d\s+./:-]+", text)
    return ascii_digits(text) if is_digits else text


def _number(text: str, field: Field) -> Any:
    if "string" in field.types or not field.types & {"integer", "number"}:
        return text
    numbers = find(text).numbers
    if len(numbers) != 1 or numbers[0].unit in ("measure", "percent", "article"):
        return text
    number, span = numbers[0], numbers[0].span
    if not (_BEFORE.fullmatch(text[: span.start]) and _AFTER.fullmatch(text[span.end :])):
        return text
    # In "0,500" the comma is a decimal one.
    return text if ascii_digits(span.text).startswith("0,") else plain(number.value)


def _boolean(text: str, field: Field) -> Any:
    return _BOOLEANS.get(_fold(text), text) if "boolean" in field.types and "string" not in field.types else text


_MENDS: dict[str, Callable[[str, Field], Any]] = {
    "null": _null,
    "enum_case": _label,
    "place": _district,
    "digits": _digits,
    "number": _number,
    "boolean": _boolean,
}
