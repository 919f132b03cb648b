"""A reader for a task with no rules: each field is one label, a set of labels, or marked words.

A label is named by its field's JSON Pointer. A role names all the fields that a word is part of, as `/summary/order_id`.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.backends.base import Answer, Request
from pipeline.backends.reader.card import Card, load_card
from pipeline.backends.reader.cues import count_votes, load_votes
from pipeline.backends.reader.doubt import Judgement, vouch
from pipeline.backends.reader.encoder import Encoder, Scores
from pipeline.backends.reader.slots import Logits, Odds, Slot, slots_of, takes_confidence
from pipeline.backends.reader.weights import Array
from pipeline.errors import FordoError
from pipeline.pointers import join, split
from pipeline.records import Error, Evidence
from pipeline.rules.draft import Draft
from pipeline.tasks import Task
from pipeline.text import Findings

# A network that has learnt its few examples by heart is sure of nearly all. Cooled logits keep its doubts apart.
_TEMPERATURE = 2
_ENCODER_SAY = 0.5
_LEAST_CHANCE = 1e-12
_NO_WORDS = Draft(errors=(Error("unsure", "meaning", None, "the message holds no word that a reader can read"),))


class FlatReader:
    name = "reader"
    learns_from_errors = False

    def __init__(self, folder: Path, task: Task, min_confidence: float | None = None) -> None:
        self.card = load_card(folder)
        self.model = self.card.name
        self._slots = slots_of(task)
        if fields := unlearnt(self.card, task):
            raise FordoError(
                f"reader {folder} has not learnt {fields} as the task {task.id.name} has it; "
                "teach it with `fordo train`, or choose another backend"
            )
        self._encoder = Encoder(folder, self.card)
        self._votes = load_votes(folder, self.card)
        self._min_confidence = self.card.min_confidence if min_confidence is None else min_confidence
        self._confidence_fields = [name for name, field in task.root.properties.items() if takes_confidence(field)]
        marked = [slot.name for slot in self._slots if not slot.labels]
        self._roles_of = {name: np.array([name in split(role) for role in self.card.roles]) for name in marked}

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        scored = zip(requests, self._encoder.score([request.findings.words for request in requests]), strict=True)
        return [Answer(self._read(request.findings, scores), scores.tokens) for request, scores in scored]

    def _read(self, findings: Findings, scores: Scores) -> Draft:
        if not findings.words:
            return _NO_WORDS
        odds = self._odds(scores, count_votes(self._votes, findings.words))
        choices = {slot.name: slot.read(findings, odds) for slot in self._slots}
        stated = {name: choice for name, choice in choices.items() if choice.value is not None}
        draft = Draft(
            {name: choice.value for name, choice in stated.items()},
            {join("", name): choice.evidence for name, choice in stated.items()},
        )
        chances: dict[str | None, float] = {join("", name): choice.chance for name, choice in choices.items()}
        draft = vouch(Judgement(draft, math.prod(chances.values()), 1, chances), self.card, self._min_confidence)
        return replace(
            draft,
            data=draft.data | dict.fromkeys(self._confidence_fields, draft.confidence),
            evidence=draft.evidence | {join("", name): Evidence("model") for name in self._confidence_fields},
        )

    def _odds(self, scores: Scores, votes: dict[str, Array]) -> Odds:
        labels = {
            name: dict(zip(values, (votes[name] + _ENCODER_SAY * _cooled(scores.labels[name])).tolist(), strict=True))
            for name, values in self.card.labels.items()
        }
        words = {
            name: _cooled(scores.roles[:, own].sum(axis=1)) - _cooled(scores.roles[:, ~own].sum(axis=1))
            for name, own in self._roles_of.items()
        }
        return Odds(labels, words)


def unlearnt(card: Card, task: Task) -> str:
    """The names of the task's fields that the reader cannot fill."""
    return ", ".join(f"`{slot.name}`" for slot in slots_of(task) if not _has_learnt(card, slot))


def _has_learnt(card: Card, slot: Slot) -> bool:
    """A value that the schema no longer allows does no harm, and neither does a default that came later."""
    if not slot.labels:
        return join("", slot.name) in card.roles
    return all({*values} - {"null"} <= {*card.labels.get(label, ())} for label, values in slot.labels.items())


def _cooled(chances: Array) -> Logits:
    logits: Logits = np.log(np.maximum(chances, _LEAST_CHANCE), dtype=np.float64) / _TEMPERATURE
    return logits
