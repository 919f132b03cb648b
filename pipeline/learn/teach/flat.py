"""Examples of a flat task as lessons."""

import contextlib
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.backends.reader.card import SHIPPED, Card, load_card
from pipeline.backends.reader.cues import CUES_FILE, load_votes, save_votes
from pipeline.backends.reader.slots import Found, Gist, Quote, Slot, SomeOf, slots_of, words_of
from pipeline.backends.reader.weights import load_weights, save_weights
from pipeline.errors import FordoError
from pipeline.extract.grounding import Grounding
from pipeline.learn.fit import Plan, fit
from pipeline.learn.scoring import is_right
from pipeline.learn.teach.carry import carry_votes, carry_weights
from pipeline.learn.teach.course import DATA, Syllabus
from pipeline.learn.teach.examples import Aligned, Example, UnalignedError, check_values, hold_back, read_examples
from pipeline.learn.teach.variation import FlatLesson, Varier
from pipeline.learn.teach.votes import fit_votes
from pipeline.pointers import join
from pipeline.records import Json, Span
from pipeline.rules.reading import NO_ROLE
from pipeline.tasks import Task
from pipeline.text import Findings, find

_LAYERS = 3
_BATCH = 32
_RATE = 5e-4
_PASSES, _LEAST_STEPS, _MAX_STEPS = 16, 200, 3000
_WEIGHT_STEP = 0.25
_COPIES, _MAX_READINGS = 6, 200_000


class FlatCourse:
    def __init__(self, task: Task, start: Path | None) -> None:
        self._task, self._start = task, start
        self._old = load_card(start) if start else None
        self._slots = slots_of(task)
        if not self._slots:
            raise FordoError(f"task {task.id.name} has no field that a reader could learn")

    def align(self, example: Example) -> FlatLesson:
        check_values(example, self._task)
        if example.reject:
            raise UnalignedError("a reader for this task learns answers, and no `reject`")
        findings = find(example.message.text)
        if not findings.words:
            raise UnalignedError("the message holds no word")
        labels: dict[str, str] = {}
        owners: list[list[str]] = [[] for _ in findings.words]
        for slot in self._slots:
            value = _stated(example, slot)
            if value is None and not slot.may_be_unstated and (slot.labels or slot.name not in example.expect):
                raise UnalignedError(f"`expect` lacks `{slot.name}`")
            labels |= slot.labels_of(value)
            if value is not None and not slot.labels:
                if not (spans := _locate(slot, value, findings)):
                    raise UnalignedError(f"`{slot.name}` does not stand in the message")
                for names in (names for span in spans for names in owners[words_of(span, findings)]):
                    names.append(slot.name)
        roles = [join("", *sorted({*names})) or NO_ROLE for names in owners]
        return FlatLesson(tuple(zip(findings.words, roles, strict=True)), labels)

    def check(self, examples: Sequence[Example]) -> None:
        """The schema cannot tell a quoted text from a free one, nor a stated number from a rating. The examples can."""
        for slot in (slot for slot in self._slots if not slot.labels and slot.field.evidence == "model"):
            given = [(_stated(example, slot), example.message.text) for example in examples]
            stand = [bool(_locate(slot, value, find(text))) for value, text in given if value is not None]
            if sum(stand) * 2 < len(stand):
                raise FordoError(
                    f"a reader cannot learn `{slot.name}`: only {sum(stand)} of its {len(stand)} values stand in their "
                    "messages, and a reader writes nothing of its own; give the field an `enum`, or quote the message"
                )

    def shipped(self) -> tuple[list[Aligned[FlatLesson]], list[Aligned[FlatLesson]]]:
        name = self._start.name if self._start and self._start.parent == SHIPPED else self._task.reader
        path, aligned = DATA / str(name) / "train.jsonl", []
        for example in read_examples([path], self._task) if self._start and path.is_file() else ():
            with contextlib.suppress(UnalignedError):  # an edited copy of the task may ask for more than it holds
                aligned.append(Aligned(example, self.align(example)))
        return hold_back(aligned)

    def teach(self, syllabus: Syllabus[FlatLesson], steps: int | None, seed: int, into: Path) -> None:
        card, old, start = self._card(syllabus.lessons), self._old, self._start
        weights = carry_weights(load_weights(start, old.base), old, card) if start and old else None
        votes = carry_votes(load_votes(start, old), old, card) if start and old and (start / CUES_FILE).exists() else {}
        members = {label for slot in self._slots if isinstance(slot, SomeOf) for label in slot.labels}
        quoted = {join("", slot.name) for slot in self._slots if isinstance(slot, Quote)}
        draw = syllabus.drawer(Varier(syllabus.lessons, members, quoted).vary)
        plan = Plan(steps or _steps(len(syllabus.own)), _BATCH, _RATE / 2 if start else _RATE, seed)
        save_weights(into, card.base, fit(card, plan, draw, weights), _WEIGHT_STEP)
        rng = random.Random(seed)
        readings = [draw(rng) for _ in range(min(_COPIES * len(syllabus.lessons), _MAX_READINGS))]
        save_votes(into, card, fit_votes(card, readings, len(readings) / len(syllabus.lessons), votes))
        card.save(into)

    def wrong_fields(self, example: Example, data: Json) -> list[str]:
        return [slot.name for slot in self._slots if not _is_right(slot, example, data)]

    def _card(self, lessons: Sequence[FlatLesson]) -> Card:
        roles = {join("", slot.name) for slot in self._slots if not slot.labels}
        roles |= {role for lesson in lessons for _, role in lesson.words} - {NO_ROLE}
        labels = {label: values for slot in self._slots for label, values in slot.labels.items()}
        network = (
            self._old.model_dump(include={"base", "layers", "sound_buckets"}) if self._old else {"layers": _LAYERS}
        )
        return Card(name=self._task.id.name, roles=(NO_ROLE, *sorted(roles)), labels=labels, **network)


def _steps(examples: int) -> int:
    return min(max(examples * _PASSES // _BATCH, _LEAST_STEPS), _MAX_STEPS)


def _stated(example: Example, slot: Slot) -> Any:
    is_default = example.is_filled_in(slot.name) and slot.may_be_unstated
    return None if is_default else example.expect.get(slot.name)


def _locate(slot: Slot, value: Any, findings: Findings) -> list[Span]:
    if isinstance(slot, Found):
        return [span for option, span in slot.options(findings) if option == value]
    grounding = Grounding(slot.task, findings)
    grounding.ground(value, replace(slot.field, evidence="verbatim"))
    return [span for evidence in grounding.evidence.values() for span in evidence.spans]


def _is_right(slot: Slot, example: Example, data: Json) -> bool:
    """As `fordo eval` has it, but that any gist is right, and that no set is as good as an empty one."""
    wanted, got = example.expect.get(slot.name), data.get(slot.name)
    wanted = slot.field.schema.get("default") if wanted is None else wanted
    if isinstance(slot, Gist) or (isinstance(slot, SomeOf) and not wanted and not got):
        return True
    return is_right({"expect": {slot.name: wanted}}, slot.name, data)
