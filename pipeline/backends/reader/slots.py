"""The kinds of field that a flat reader fills, and how each gets its value from the encoder's scores."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from pipeline.backends.candidates import candidates
from pipeline.errors import FordoError
from pipeline.fields import Field
from pipeline.pointers import join
from pipeline.records import Evidence, Span
from pipeline.rules.derivable import plain
from pipeline.tasks import Task
from pipeline.text import Findings, Number, Phone, Place

Logits: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = dict[str, tuple[str, ...]]

_NEVER = -1e3
_NO_NUMBER_OF = {"amount": ("article", "measure", "percent"), "count": ("measure", "percent")}


class Odds(NamedTuple):
    """Logits: of each label's values, and for each marked field, that each word is part of it."""

    labels: Mapping[str, Mapping[str, float]]
    words: Mapping[str, Logits]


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

    def read(self, findings: Findings, odds: Odds) -> Choice:
        raise NotImplementedError


class OneOf(Slot):
    """An enum or a boolean."""

    @property
    def labels(self) -> Labels:
        values = [*self.field.schema.get("enum", (False, True)), *[None] * self.may_be_unstated]
        return {join("", self.name): tuple(dict.fromkeys(map(_as_text, values)))}

    def labels_of(self, value: Any) -> dict[str, str]:
        return {join("", self.name): _as_text(value)}

    def read(self, findings: Findings, odds: Odds) -> Choice:
        logits = odds.labels[join("", self.name)]
        best, chance = _likeliest(np.array([*logits.values()]))
        return Choice(orjson.loads([*logits][best]), chance)


class SomeOf(Slot):
    """A set of an enum's values: a yes or no for each, within the size that the schema allows."""

    @property
    def _members(self) -> dict[str, Any]:
        assert self.field.items
        return {join("", self.name, _as_text(value)): value for value in self.field.items.schema["enum"]}

    @property
    def labels(self) -> Labels:
        return dict.fromkeys(self._members, ("false", "true"))

    def labels_of(self, value: Any) -> dict[str, str]:
        return {label: _as_text(member in (value or ())) for label, member in self._members.items()}

    def read(self, findings: Findings, odds: Odds) -> Choice:
        members, schema = self._members, self.field.schema
        logits = np.array([odds.labels[label]["true"] - odds.labels[label]["false"] for label in members])
        sizes = [*range(schema.get("minItems", 0), min(schema.get("maxItems", len(members)), len(members)) + 1)]
        sizes = sorted({*sizes, *[0] * self.may_be_unstated})
        ranked = np.argsort(-logits)
        size = max(sizes, key=lambda size: logits[ranked[:size]].sum())
        # The coefficient of x^n in the product of all (1 + odds x) is the weight of the sets of n members.
        weights = reduce(np.convolve, ([1, np.exp(logit)] for logit in logits), np.ones(1))
        chosen = [value for at, value in enumerate(members.values()) if at in ranked[:size]]
        value = chosen if chosen or self.task.admits(self.field, []) else None
        return Choice(value, float(np.exp(logits[ranked[:size]].sum()) / weights[sizes].sum()))


class Found(Slot):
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

    def read(self, findings: Findings, odds: Odds) -> Choice:
        options = list(self.options(findings))
        logits = np.array([0, *(odds.words[self.name][words_of(span, findings)].sum() for _, span in options)])
        best, chance = _likeliest(logits)
        if not best:
            return Choice(None, chance)
        value, span = options[best - 1]
        mentions = logits[1:][[other == value for other, _ in options]]
        return Choice(value, chance * float(np.exp(mentions - logits[best]).sum()), Evidence("message", (span,)))


class Quote(Slot):
    """One unbroken piece of the message."""

    def read(self, findings: Findings, odds: Odds) -> Choice:
        is_private = [isinstance(word.found, Phone) and not self.task.personal_data for word in findings.words]
        # A piece's logit is the sum of its words', so running sums weigh all pieces in one pass.
        sums = np.concatenate([[0], np.where(is_private, _NEVER, odds.words[self.name]).cumsum()])
        ending_at = sums[1:] - np.minimum.accumulate(sums[:-1])
        last = int(ending_at.argmax())
        first = int(sums[: last + 1].argmin())
        every = np.logaddexp.reduce(sums[1:] + np.logaddexp.accumulate(-sums[:-1]), initial=0)
        if is_private[last] or not self._is_stated(ending_at[last]):
            return Choice(None, float(np.exp(-every)))
        span = findings.span(findings.words[first], findings.words[last])
        chance = self._chance(ending_at[last] - every) if self.task.admits(self.field, span.text) else 0
        return Choice(span.text, chance, Evidence("message", (span,)))

    def _is_stated(self, logit: float) -> bool:
        return logit > 0

    def _chance(self, log_chance: float) -> float:
        return float(np.exp(log_chance))


class Gist(Quote):
    """The piece that carries the message's point. There always is one, and no doubt about its edges counts."""

    def _is_stated(self, logit: float) -> bool:
        return True

    def _chance(self, log_chance: float) -> float:
        return 1


def slots_of(task: Task) -> list[Slot]:
    """One for each field, but for one that takes the reader's confidence."""
    kinds = {name: _kind(field) for name, field in task.root.properties.items() if not takes_confidence(field)}
    if refused := [name for name, kind in kinds.items() if kind is None]:
        raise FordoError(
            f"task {task.id.name}: a reader cannot learn {', '.join(f'`{name}`' for name in refused)}; "
            "it learns enums, sets of enums, booleans, pieces of the message and numbers that stand in it"
        )
    return [kind(task, name) for name, kind in kinds.items() if kind]


def takes_confidence(field: Field) -> bool:
    return _served_as(field) == "confidence"


def words_of(span: Span, findings: Findings) -> slice:
    """The words that a span touches."""
    first = bisect_right(findings.words, span.start, key=lambda word: word.end)
    return slice(first, bisect_left(findings.words, span.end, key=lambda word: word.start))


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


def _served_as(field: Field) -> Any:
    return field.schema.get("x-fordo", {}).get("reader")


def _likeliest(logits: Logits) -> tuple[int, float]:
    best = int(logits.argmax())
    return best, float(1 / np.exp(logits - logits[best]).sum())


def _as_text(value: Any) -> str:
    """As JSON, in which 2.0 is the enum's 2."""
    return orjson.dumps(int(value) if isinstance(value, float) and value.is_integer() else value).decode()
