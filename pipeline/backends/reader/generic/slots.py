"""The kinds of field that the generic reader fills, and how each gets its value from the logits."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from pipeline.backends.candidates import candidates
from pipeline.backends.reader.arrays import Array, softmax
from pipeline.errors import FordoError
from pipeline.records import Evidence, Span
from pipeline.rules.money.figure import plain
from pipeline.task.definition import Task
from pipeline.task.fields import Field
from pipeline.task.pointers import join
from pipeline.text import Findings, Number, Phone, Place

Bounds: TypeAlias = NDArray[np.int64]
Labels: TypeAlias = dict[str, tuple[str, ...]]

MAX_QUOTED_WORDS = 64
# The label that says whether a message is of the task's field at all. It is no pointer, so no field has its name.
IN_FIELD = "in_field"
_SURE = 20
_NO_NUMBER_OF = {"amount": ("article", "measure", "percent"), "count": ("measure", "percent")}


class Logits(NamedTuple):
    """Logits: of each label's values, and for each field that takes a span, a row of `POSITIONS` for each word."""

    labels: Mapping[str, Mapping[str, float]]
    words: dict[str, Array]


class Choice(NamedTuple):
    """A value, or None where the message does not state one, and the chance that it is right."""

    value: Any
    chance: float
    evidence: Evidence = Evidence("model")


@dataclass(frozen=True)
class Slot:
    task: Task
    name: str

    @property
    def pointer(self) -> str:
        return join("", self.name)

    @property
    def field(self) -> Field:
        return self.task.root.properties[self.name]

    @property
    def may_be_unstated(self) -> bool:
        return self.field.nullable or not self.field.required or "default" in self.field.schema

    @property
    def labels(self) -> Labels:
        return {}

    def labels_of(self, value: Any) -> dict[str, str]:
        return {}

    def read(self, findings: Findings, odds: Logits) -> Choice:
        raise NotImplementedError


class OneOf(Slot):
    """An enum or a boolean."""

    @property
    def labels(self) -> Labels:
        values = [*self.field.schema.get("enum", (False, True)), *[None] * self.may_be_unstated]
        return {self.pointer: tuple(dict.fromkeys(map(_as_text, values)))}

    def labels_of(self, value: Any) -> dict[str, str]:
        return {self.pointer: _as_text(value)}

    def read(self, findings: Findings, odds: Logits) -> Choice:
        logits = odds.labels[self.pointer]
        chances = softmax(np.array([*logits.values()]))
        return Choice(orjson.loads([*logits][chances.argmax()]), float(chances.max()))


class SomeOf(Slot):
    """A set of an enum's values: a yes or no for each, within the size that the schema allows."""

    @property
    def _members(self) -> dict[str, Any]:
        assert self.field.items
        return {join(self.pointer, _as_text(value)): value for value in self.field.items.schema["enum"]}

    @property
    def labels(self) -> Labels:
        return dict.fromkeys(self._members, ("false", "true"))

    def labels_of(self, value: Any) -> dict[str, str]:
        return {label: _as_text(member in (value or ())) for label, member in self._members.items()}

    def read(self, findings: Findings, odds: Logits) -> Choice:
        members, schema = self._members, self.field.schema
        logits = np.array([odds.labels[label]["true"] - odds.labels[label]["false"] for label in members])
        sizes = [*range(schema.get("minItems", 0), min(schema.get("maxItems", len(members)), len(members)) + 1)]
        sizes = sorted({*sizes, *[0] * self.may_be_unstated})
        logits = logits.clip(-_SURE, _SURE)
        ranked = np.argsort(-logits)
        size = max(sizes, key=lambda size: logits[ranked[:size]].sum())
        # The coefficient of x^n in the product of all (1 + odds x) is the weight of the sets of n members.
        weights = reduce(np.convolve, ([1, np.exp(logit)] for logit in logits), np.ones(1))
        chosen = [value for at, value in enumerate(members.values()) if at in ranked[:size]]
        value = chosen if chosen or self.task.admits(self.field, []) else None
        return Choice(value, float(np.exp(logits[ranked[:size]].sum()) / weights[sizes].sum()))


class SpanSlot(Slot):
    """A field that takes one of the message's spans, or none."""

    may_be_none = True

    def bounds(self, findings: Findings) -> Bounds:
        """A row for each span to choose from: its first word, and the word after its last."""
        raise NotImplementedError

    def _weigh(self, bounds: Bounds, odds: Logits) -> Array:
        """The chance of each span, and last that of none."""
        first, inside, last = odds.words[self.pointer].T
        sums, (starts, stops) = np.concatenate([[0], inside.cumsum()]), bounds.T
        logits = first[starts] + sums[stops] - sums[starts] + last[stops - 1]
        return softmax(np.append(logits, 0 if self.may_be_none or not len(bounds) else -np.inf))


class Found(SpanSlot):
    """A number, id, phone or district: one of those that the message holds."""

    def options(self, findings: Findings) -> Iterator[tuple[Any, Span]]:
        """A stated number stays though the schema forbids it, so that the verdict is `schema`."""
        kind = self.field.evidence
        if kind == "id":
            found = candidates(self.field, findings) or {}
            yield from ((code, each.spans[0]) for code, each in found.items() if self.task.admits(self.field, code))
        for word in findings.words:
            match word.found:
                case Phone(digits=str(value), span=span) if kind == "phone":
                    yield value, span
                case Place(usual=str(value), span=span) if kind == "district":
                    yield value, span
                case Number() as number if kind in ("model", "number", "amount", "count"):
                    if number.unit not in _NO_NUMBER_OF.get(kind, ()):
                        yield plain(number.value), number.span

    def bounds(self, findings: Findings) -> Bounds:
        return np.array([words_of(span, findings) for _, span in self.options(findings)], np.int64).reshape(-1, 2)

    def read(self, findings: Findings, odds: Logits) -> Choice:
        options, chances = list(self.options(findings)), self._weigh(self.bounds(findings), odds)
        if (best := int(chances.argmax())) == len(options):
            return Choice(None, float(chances[best]))
        value, span = options[best]
        mentions = chances[:-1][[other == value for other, _ in options]]
        return Choice(value, float(mentions.sum()), Evidence("message", (span,)))


class Quote(SpanSlot):
    """One unbroken span, which holds a phone number only if the task extracts personal data."""

    def bounds(self, findings: Findings) -> Bounds:
        is_private = [isinstance(word.found, Phone) and not self.task.personal_data for word in findings.words]
        count, private_before = len(is_private), np.cumsum([0, *is_private])
        starts, longer = np.indices((count, min(count, MAX_QUOTED_WORDS))).reshape(2, -1)
        bounds = np.stack([starts, starts + longer + 1], axis=1)[starts + longer < count]
        public: Bounds = bounds[private_before[bounds[:, 0]] == private_before[bounds[:, 1]]]
        return public

    def read(self, findings: Findings, odds: Logits) -> Choice:
        bounds = self.bounds(findings)
        chances = self._weigh(bounds, odds)
        if (best := int(chances.argmax())) == len(bounds):
            return Choice(None, float(chances[best]))
        span = findings.span(findings.words[bounds[best, 0]], findings.words[bounds[best, 1] - 1])
        chance = float(chances[best]) if self.may_be_none else 1
        return Choice(span.text, chance * self.task.admits(self.field, span.text), Evidence("message", (span,)))


class Gist(Quote):
    """The span that carries the message's point. There always is one, and no doubt about its edges counts."""

    may_be_none = False


def slots_of(task: Task, without: Collection[str] = ()) -> list[Slot]:
    """One for each field, but for one that takes the reader's confidence."""
    fields = {name: field for name, field in task.root.properties.items() if name not in without}
    kinds = {name: _kind(field) for name, field in fields.items() if not takes_confidence(field)}
    if refused := [name for name, kind in kinds.items() if kind is None]:
        raise FordoError(
            f"task {task.id.name}: a reader cannot learn {', '.join(f'`{name}`' for name in refused)}; "
            "it learns enums, sets of enums, booleans, pieces of the message and numbers that stand in it"
        )
    return [kind(task, name) for name, kind in kinds.items() if kind]


def takes_confidence(field: Field) -> bool:
    return _served_as(field) == "confidence"


def words_of(span: Span, findings: Findings) -> tuple[int, int]:
    """The first word that a span touches, and the word after the last."""
    first = bisect_right(findings.words, span.start, key=lambda word: word.end)
    return first, bisect_left(findings.words, span.end, key=lambda word: word.start)


def _kind(field: Field) -> type[Slot] | None:
    types = field.types - {"null"}
    if field.items:
        is_set = types <= {"array"} and "enum" in field.items.schema and field.items.evidence == "model"
        return SomeOf if is_set else None
    if field.properties or types & {"array", "object"}:
        return None
    if field.evidence not in ("model", "verbatim"):
        return Found
    if field.evidence == "model" and ("enum" in field.schema or types == {"boolean"}):
        return OneOf
    if types == {"string"}:
        return Gist if _served_as(field) == "gist" else Quote
    return Found if types and types <= {"integer", "number"} and field.evidence == "model" else None


def _served_as(field: Field) -> str:
    return str(field.schema.get("x-fordo", {}).get("reader"))


def _as_text(value: Any) -> str:
    """As JSON, in which 2.0 is the enum's 2."""
    return orjson.dumps(int(value) if isinstance(value, float) and value.is_integer() else value).decode()
