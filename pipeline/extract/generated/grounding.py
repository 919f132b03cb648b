"""The meaning layer for generators: a value stands only if the message holds it, or its numbers add up to it."""

import re
import unicodedata
from typing import Any

from pipeline.backends.candidates import candidates, touches_phone
from pipeline.extract.defaults import matching
from pipeline.records import Error, Evidence, Span
from pipeline.task import pointers
from pipeline.task.definition import Task
from pipeline.task.fields import MAX_RECURSION, Field
from pipeline.text import Findings, normalise

# A piece may stop before one of these: ঢাকা stands in ঢাকায়, but "pan" does not stand in "pant".
_ENDING = re.compile(
    unicodedata.normalize("NFC", r"(?:টা|টি|গুলো|গুলি|ta|ti|gulo|e?s)?(?:ে?র|য়ের|তে|য়ে?|ে|কে|e?r|te|e|y)?")
)
_WHY = {
    "district": "is no district that the message names",
    "amount": "is no amount that the message states or adds up to",
    "verbatim": "is no unbroken piece of the message",
}


class Grounding:
    """Walks an answer, and keeps the evidence of each value or the error of its having none."""

    def __init__(self, task: Task, findings: Findings) -> None:
        self._task, self._findings = task, findings
        self.evidence: dict[str, Evidence] = {}
        self.errors: list[Error] = []

    def ground(self, value: Any, field: Field | None, pointer: str = "") -> Any:
        """The value with each verbatim field in the customer's own spelling."""
        if value is None:
            return None
        if field and field.declared is False:
            why = f"is forbidden, or nested more than {MAX_RECURSION} times in itself"
            self.errors.append(Error("invalid", "shape", pointer, why))
        elif field and field.properties and isinstance(value, dict):
            known = field.properties | (matching(field, value) or field).properties
            return {key: self.ground(part, known.get(key), pointers.join(pointer, key)) for key, part in value.items()}
        elif field and field.items and isinstance(value, list):
            return self._ground_list(value, field.items, pointer)
        elif field is None or field.evidence == "model":
            self.evidence[pointer] = Evidence("model")
        elif field.evidence == "verbatim" and isinstance(value, str) and (span := self._locate(value)):
            self.evidence[pointer] = Evidence("message", (span,))
            return span.text
        elif type(value) in (str, int, float) and (found := (candidates(field, self._findings) or {}).get(value)):
            self.evidence[pointer] = found
        else:
            why = _WHY.get(field.evidence, "does not stand in the message")
            self.errors.append(Error("ungrounded", "meaning", pointer, f"{why}; write null if it is not stated"))
        return value

    def _ground_list(self, values: list[Any], items: Field, pointer: str) -> list[Any]:
        grounded = [self.ground(value, items, f"{pointer}/{index}") for index, value in enumerate(values)]
        if not values or not (items.properties or items.items):
            # A list of plain values is one field.
            each = [self.evidence.pop(f"{pointer}/{index}", Evidence("model")) for index in range(len(values))]
            spans = tuple(span for evidence in each for span in evidence.spans)
            is_derived = any(evidence.origin == "derived" for evidence in each)
            self.evidence[pointer] = Evidence("derived" if is_derived else "message" if spans else "model", spans)
        return grounded

    def _locate(self, value: str) -> Span | None:
        """All of the value, in order, whatever its letter case, digits' script or spacing."""
        normal = normalise(self._findings.text)
        words = re.findall(r"[^\s,]+", normalise(value).text)
        if not any(map(_kind, "".join(words))):
            return None
        starts, ends = {word.start for word in self._findings.words}, {word.end for word in self._findings.words}
        for match in re.finditer("(?=(" + r"[\s,]+".join(map(re.escape, words)) + "))", normal.text):
            start, end = match.span(1)
            span = normal.span(start, end)
            begins = span.start in starts or _is_edge(normal.text, start)
            stops = span.end in ends or _is_edge(normal.text, end) or _only_an_ending_follows(normal.text, end)
            is_private = not self._task.personal_data and touches_phone(span.start, span.end, self._findings)
            if begins and stops and not is_private:
                return span
        return None


def _kind(character: str) -> str | None:
    return {"L": "letter", "M": "letter", "N": "digit"}.get(unicodedata.category(character)[0])


def _is_edge(text: str, at: int) -> bool:
    return at in (0, len(text)) or _kind(text[at]) is None or _kind(text[at]) != _kind(text[at - 1])


def _only_an_ending_follows(text: str, at: int) -> bool:
    ending = _ENDING.match(text, at)
    return ending is not None and ending.end() > at and _is_edge(text, ending.end())
