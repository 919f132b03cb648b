"""The examples that a reader is trained on: one answer a message, some held back, old ones rehearsed."""

import random
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from pipeline.errors import FordoError
from pipeline.extract.generated.repair import repair
from pipeline.learn.examples import Example, read_examples
from pipeline.task.definition import Task

_HELD_BACK_SHARE = 1 / 6
_LEAST_HELD_BACK, _MOST_HELD_BACK, _MOST_CONVERSATIONS_HELD_BACK = 5, 900, 200
_LEAST_OWN_SHARE = 0.3
_CORRECTION_WEIGHT = 10

# An example as its trainer needs it: with the places in its message that give the answer.
Target = TypeVar("Target")


class UnalignedError(Exception):
    """An example's answer cannot be read off its message. The text says why."""


class Aligned(NamedTuple, Generic[Target]):
    example: Example
    target: Target


class TrainingSet(NamedTuple, Generic[Target]):
    """The user's examples, and the older ones that are rehearsed so that they are not forgotten.

    `corrections` are those of the user's that a person gave for a message that was missed.
    """

    own: Sequence[Target]
    rehearsed: Sequence[Target]
    corrections: Sequence[Target] = ()

    def with_corrections_repeated(self) -> "TrainingSet[Target]":
        """One example alone is fitted as noise. Many corrections weigh less each, so as not to drown the others."""
        others = len(self.targets) - len(self.corrections)
        weight = min(_CORRECTION_WEIGHT, max(others, _CORRECTION_WEIGHT) // max(len(self.corrections), 1))
        return TrainingSet([*self.own, *[*self.corrections] * (weight - 1)], self.rehearsed)

    @property
    def targets(self) -> list[Target]:
        return [*self.own, *self.rehearsed]

    @property
    def oversampled(self) -> list[Target]:
        """The user's examples repeated, so that an even choice among all is like `draw`."""
        if not self.rehearsed:
            return list(self.own)
        wanted = len(self.rehearsed) * self._own_share / (1 - self._own_share)
        return [*self.own] * round(wanted / len(self.own)) + [*self.rehearsed]

    def draw(self, rng: random.Random) -> Target:
        return rng.choice(self.own if rng.random() < self._own_share else self.rehearsed)

    @property
    def _own_share(self) -> float:
        """A few new examples among thousands of old ones are oversampled."""
        own, rehearsed = len(self.own), len(self.rehearsed)
        return max(own / (own + rehearsed), min(_LEAST_OWN_SHARE, own / 100))


def distinct_examples(paths: Iterable[Path], task: Task) -> list[Example]:
    """Of several answers to one message, a person's outweighs a model's, and a later one an earlier one."""
    kept: dict[str, Example] = {}
    for example in (example for path in paths for example in read_examples(path)):
        if "turns" in example.label:
            raise FordoError(f"{example.place}: labelled conversations are for `fordo eval`; train on marked ones")
        key = example.key or example.place
        if key not in kept or _is_a_model(kept[key].origin) or not _is_a_model(example.origin):
            repaired = {"expect": repair(example.expect, task.root, [])} if example.expect else {}
            kept[key] = replace(example, label=example.label | repaired)
    return list(kept.values())


def check_values(example: Example, task: Task) -> None:
    """Null is always allowed here: it says that the message does not state the field."""
    if example.message.error:
        raise UnalignedError(example.message.error.message)
    for name, value in example.expect.items():
        if name not in task.root.properties:
            raise UnalignedError(f"the task {task.id.name} has no field `{name}`")
        if value is not None and not task.admits(task.root.properties[name], value):
            raise UnalignedError(f"`{name}` breaks the schema")


def set_corrections_apart(
    aligned: Sequence[Aligned[Target]], continues: bool
) -> tuple[list[Aligned[Target]], list[Aligned[Target]]]:
    """The corrections, which must be taught, and the examples that may be held back.

    A new reader has no threshold yet. If most of its examples are people's, only they can set one.
    """
    corrections = [each for each in aligned if each.example.origin == "person"]
    others = [each for each in aligned if each.example.origin != "person"]
    return (corrections, others) if continues or len(corrections) <= len(others) else ([], [*aligned])


def hold_back(aligned: Sequence[Aligned[Target]]) -> tuple[list[Aligned[Target]], list[Aligned[Target]]]:
    """Those to train on and those to test on. The text's hash decides, so adding examples moves few between them."""
    hashes = [zlib.crc32(example.key.encode()) / 2**32 for example, _ in aligned]
    count = max(sum(each < _HELD_BACK_SHARE for each in hashes), min(_LEAST_HELD_BACK, len(aligned) // 5))
    ranked = [aligned[at] for at in sorted(range(len(hashes)), key=hashes.__getitem__)]
    most = _MOST_CONVERSATIONS_HELD_BACK if any(example.dialogue for example, _ in aligned) else _MOST_HELD_BACK
    count = min(count, len(aligned) // 2, most)
    return ranked[count:], ranked[:count]


def _is_a_model(origin: str) -> bool:
    return ":" in origin
