"""New lessons from given ones, in ways that keep any flat task's answer right."""

import random
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pipeline.learn.noise import mistype, romanise_loosely
from pipeline.rules.reading import NO_ROLE, Mark, Reading
from pipeline.text import Findings, Word

Words = tuple[tuple[Word, str], ...]

_JOIN_CHANCE = 0.15
_SWAP_CHANCE = 0.4
_ROMANISE_CHANCE = 0.3
_MISTYPE_CHANCE = 0.5
_UNPUNCTUATE_CHANCE = 0.25
_BREAKS = (",", ".", "।", "!", "?", "\n")


class FlatLesson(NamedTuple):
    """Each word with its role, and the labels."""

    words: Words
    labels: Mapping[str, str]


class Varier:
    """`members` are the labels that say whether a set holds a value, and `quoted` the roles of quoted pieces."""

    def __init__(self, lessons: Sequence[FlatLesson], members: Collection[str], quoted: Collection[str]) -> None:
        self._members, self._quoted = members, quoted
        self._unmarked: defaultdict[str, list[FlatLesson]] = defaultdict(list)
        self._pieces: defaultdict[tuple[str, str], list[Words]] = defaultdict(list)
        for lesson in lessons:
            if all(role == NO_ROLE for _, role in lesson.words):
                self._unmarked[self._choices(lesson)].append(lesson)
            for role, run in _runs(lesson.words):
                self._pieces[role, repr(lesson.labels)].append(run)

    def vary(self, lesson: FlatLesson, rng: random.Random) -> Reading:
        lesson = self._swap_pieces(lesson, rng)
        if rng.random() < _JOIN_CHANCE and (alike := self._unmarked[self._choices(lesson)]):
            lesson = self._join(*rng.sample([lesson, rng.choice(alike)], 2))
        words = _retype(lesson.words, rng)
        marks, at = [], 0
        for role, run in _runs(words):
            marks += [Mark(role, at, at + len(run))] * (role != NO_ROLE)
            at += len(run)
        return Reading(Findings("", tuple(word for word, _ in words), (), (), ()), marks, lesson.labels)

    def _choices(self, lesson: FlatLesson) -> str:
        return repr([value for label, value in lesson.labels.items() if label not in self._members])

    def _swap_pieces(self, lesson: FlatLesson, rng: random.Random) -> FlatLesson:
        """A piece may be what decides a label, so it comes from a message with the same labels."""
        runs = _runs(lesson.words)
        if any(role != NO_ROLE and role.count("/") > 1 for role, _ in runs):
            return lesson
        swapped = (
            rng.choice(self._pieces[role, repr(lesson.labels)])
            if role in self._quoted and rng.random() < _SWAP_CHANCE
            else run
            for role, run in runs
        )
        return lesson._replace(words=sum(swapped, ()))

    def _join(self, first: FlatLesson, second: FlatLesson) -> FlatLesson:
        """Two messages that make the same choices make them together too, and their sets add up."""
        held = {label: value for label, value in second.labels.items() if label in self._members and value == "true"}
        gap = () if first.words[-1][0].text in _BREAKS else ((Word(".", 0, 0, None), NO_ROLE),)
        return FlatLesson(first.words + gap + second.words, {**first.labels, **held})


def _runs(words: Words) -> list[tuple[str, Words]]:
    return [(role, tuple(run)) for role, run in groupby(words, lambda pair: pair[1])]


def _retype(words: Words, rng: random.Random) -> Words:
    if rng.random() < _UNPUNCTUATE_CHANCE:
        words = tuple(pair for pair in words if pair[0].text not in _BREAKS) or words
    steps = [step for step, chance in _STEPS if rng.random() < chance]
    retyped = []
    for word, role in words:
        text = word.text
        for step in steps:
            text = step(text, rng) or text
        retyped.append((word._replace(text=text), role))
    return tuple(retyped)


def _renumber(text: str, rng: random.Random) -> str:
    """Other last digits, so that no id is learnt by heart."""
    return re.sub(r"(?<=[0-9]{2})[0-9]*[1-9]\b", lambda end: "".join(rng.choices("0123456789", k=len(end[0]))), text)


_STEPS = ((romanise_loosely, _ROMANISE_CHANCE), (mistype, _MISTYPE_CHANCE), (_renumber, 0.5))
