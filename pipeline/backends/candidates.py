"""The values that a message allows for a field. The mask offers these, and grounding accepts no others."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from pipeline.records import Evidence, Span
from pipeline.rules.money.derivable import derivable_amounts, derivable_counts
from pipeline.rules.money.figure import plain
from pipeline.task.definition import Task
from pipeline.task.fields import Field
from pipeline.text import Findings

Candidates = dict[Any, Evidence]

_TO_BANGLA = str.maketrans("0123456789", "০১২৩৪৫৬৭৮৯")
_DIGITS = re.compile(r"(?<!\d)(?<!\d[.,])\d+(?![.,]?\d)")
_AS_A_PHONE = re.compile(r"[0+(]|880|1[3-9][0-9]{8}$")
_CODE = re.compile(r"[A-Za-z\d]+(?:[-_/][A-Za-z\d]+)*")


def candidates(field: Field, findings: Findings) -> Candidates | None:
    """In the message's order, what is stated before what is derived. None for a field that is no choice among finds."""
    finder = _FINDERS.get(field.evidence)
    if finder is None or field.items:
        return None
    found = finder(findings)
    if field.evidence == "id" and "string" not in field.types and field.types & {"integer", "number"}:
        return {int(code): evidence for code, evidence in found.items() if code.isdecimal() and len(code) < 19}
    if field.evidence in ("id", "phone"):
        return {in_wanted_script(code, field): evidence for code, evidence in found.items()}
    if field.evidence == "amount" and field.schema.get("minimum") == 0:
        # Nothing to pay is said in words, not with a figure.
        found.setdefault(0, Evidence("model"))
    return found


def offered(task: Task, field: Field, findings: Findings) -> list[Any] | None:
    """The candidates to choose from. A stated one stays though the schema forbids it: 60 pieces must not become 6."""
    found = candidates(field, findings)
    if found is None:
        return None
    may_break = field.evidence not in ("id", "phone")
    return [value for value, e in found.items() if (may_break and e.origin == "message") or task.admits(field, value)]


def ascii_digits(text: str) -> str:
    return re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


def in_wanted_script(code: str, field: Field) -> str:
    """A code has ASCII digits, unless its field takes only Bangla ones."""
    bangla = code.translate(_TO_BANGLA)
    return bangla if not field.admits(code) and field.admits(bangla) else code


def touches_phone(start: int, end: int, findings: Findings) -> bool:
    return any(start < phone.span.end and phone.span.start < end for phone in findings.phones)


def _first_of_each(pairs: list[tuple[Any, Span]]) -> Candidates:
    found: Candidates = {}
    for value, span in pairs:
        found.setdefault(value, Evidence("message", (span,)))
    return found


def _districts(findings: Findings) -> Candidates:
    """A name that several districts share settles none, nor does a word near an area's: "pathan" is not Paltan."""
    sure = [place for place in findings.places if place.exact or place.kind == "district"]
    return _first_of_each([(place.usual, place.span) for place in sure if place.usual])


def _ids(findings: Findings) -> Candidates:
    """Whole runs of digits, and whole codes such as AB-1234; never a part of a phone or of a longer number."""
    text = findings.text
    codes = [match for match in _CODE.finditer(text) if re.search(r"\d", match[0]) and not match[0].isdecimal()]
    matches = sorted([*_DIGITS.finditer(text), *codes], key=lambda match: match.start())
    # Any long run of digits is found as a phone, but it may be an id unless it begins as phones do.
    long_ids = {(p.span.start, p.span.end) for p in findings.phones if not _AS_A_PHONE.match(ascii_digits(p.span.text))}
    free = [
        match
        for match in matches
        if not touches_phone(*match.span(), findings)
        or any(match.start() <= a and b <= match.end() for a, b in long_ids)
    ]
    return _first_of_each([(ascii_digits(match[0]), Span(match[0], *match.span())) for match in free])


_FINDERS: dict[str, Callable[[Findings], Candidates]] = {
    "district": _districts,
    "amount": derivable_amounts,
    "count": derivable_counts,
    "number": lambda findings: _first_of_each([(plain(number.value), number.span) for number in findings.numbers]),
    "id": _ids,
    "phone": lambda findings: _first_of_each([(phone.digits, phone.span) for phone in findings.phones if phone.digits]),
}
