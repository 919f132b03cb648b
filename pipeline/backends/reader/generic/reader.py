"""The reader of a task with no rules: each field is a label, a set of labels, or a span of the message.

Its config lists the labels and, as `roles`, the fields that take a span, by JSON Pointer. Its logits pool
the linear models' and a fine-tuned encoder's, which err in different places. A reader of format 1 has only the former.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from pipeline.backends.base import Answer, Request
from pipeline.backends.confidence import Confidence, Estimate, calibrate
from pipeline.backends.reader.arrays import Array, softmax
from pipeline.backends.reader.config import ReaderConfig, load_config
from pipeline.backends.reader.generic.embeddings import Embedder
from pipeline.backends.reader.generic.features import message_features, word_features
from pipeline.backends.reader.generic.slots import IN_FIELD, Logits, Slot, slots_of, takes_confidence
from pipeline.backends.reader.generic.tuned import TunedEncoder
from pipeline.backends.reader.generic.weights import POSITIONS, load_linear_weights
from pipeline.errors import FordoError
from pipeline.records import Error, Evidence
from pipeline.rules.draft import Draft
from pipeline.task.definition import Task
from pipeline.task.pointers import join, split
from pipeline.text import Findings

_NO_WORDS = Answer(Draft(errors=(Error("unsure", "meaning", None, "the message holds no word to read"),)), 0)
_OUT_OF_FIELD = Error("unsure", "meaning", None, "the message seems to be about something else than the reader's task")


class GenericReader:
    name = "reader"
    learns_from_errors = False

    def __init__(self, folder: Path, task: Task, min_confidence: float | None = None) -> None:
        self.config = load_config(folder)
        self.model = self.config.name
        if fields := unlearnt(self.config, task):
            raise FordoError(
                f"reader {folder} has not learnt {fields} as the task {task.id.name} has it; "
                "teach it with `fordo train`, or choose another backend"
            )
        self._slots = _slots(self.config, task)
        self._weights = load_linear_weights(folder, self.config)
        self._embedder = Embedder(self.config)
        self._tuned = TunedEncoder(folder, self.config) if self.config.tuned_layers else None
        self._min_confidence = self.config.min_confidence if min_confidence is None else min_confidence
        self._confidence_fields = [name for name, field in task.root.properties.items() if takes_confidence(field)]

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        found = [request.findings for request in requests if request.findings.words]
        read = self._embedder.read(each.words for each in found)
        tuned = self._tuned.logits(each.words for each in found) if self._tuned else repeat(None)
        answers = (
            Answer(self._draft(findings, self._logits(findings, vectors, logits)), tokens)
            for findings, (vectors, tokens), logits in zip(found, read, tuned, strict=False)
        )
        return [next(answers) if request.findings.words else _NO_WORDS for request in requests]

    def _draft(self, findings: Findings, odds: Logits) -> Draft:
        in_field = float(softmax(np.array([*odds.labels[IN_FIELD].values()]))[1]) if IN_FIELD in odds.labels else 1
        choices = {slot.name: slot.read(findings, odds) for slot in self._slots}
        stated = {name: choice for name, choice in choices.items() if choice.value is not None}
        draft = Draft(
            {name: choice.value for name, choice in stated.items()},
            {join("", name): choice.evidence for name, choice in stated.items()},
        )
        chances: dict[str | None, float] = {join("", name): choice.chance for name, choice in choices.items()}
        estimate = Estimate(in_field * math.prod(chances.values()), 1, chances)
        confidence = calibrate(estimate.whole, self.config.calibration)
        if in_field < 0.5 and confidence < self._min_confidence:
            return Draft(errors=(_OUT_OF_FIELD,), confidence=round(confidence, 4))
        draft = Confidence(estimate, self.config.calibration, self._min_confidence).apply_threshold(draft)
        data = draft.data | dict.fromkeys(self._confidence_fields, draft.confidence)
        evidence = draft.evidence | {join("", name): Evidence("model") for name in self._confidence_fields}
        return replace(draft, data=data, evidence=evidence)

    def _logits(self, findings: Findings, vectors: Array, tuned: tuple[Array, Array] | None) -> Logits:
        (labels, pieces), roles = self._weights, self.config.roles
        [whole] = labels.score_features([message_features(findings.words)]) + labels.score_vectors(vectors.mean(axis=0))
        logits = iter((_pooled(whole, tuned[0]) if tuned else whole).tolist())
        odds = Logits({label: {value: next(logits) for value in own} for label, own in self.config.labels.items()}, {})
        if roles:
            words = pieces.score_features(word_features(findings.words)) + pieces.score_vectors(vectors)
            words = _pooled(words, tuned[1]) if tuned else words
            odds.words.update(zip(roles, words.reshape(len(words), -1, len(POSITIONS)).swapaxes(0, 1), strict=True))
        return odds


def _pooled(linear: Array, tuned: Array) -> Array:
    """The encoder has learnt its examples by heart, so its logits are too sure. Readers of format 2 depend on this."""
    pooled: Array = 0.6 * linear + 0.35 * tuned
    return pooled


def unlearnt(config: ReaderConfig, task: Task) -> str:
    """The names of the task's fields that the reader cannot fill."""
    return ", ".join(f"`{slot.name}`" for slot in _slots(config, task) if not _has_learnt(config, slot))


def _slots(config: ReaderConfig, task: Task) -> list[Slot]:
    """A field that was added to the task after training is left to its default, if it has one."""
    known = {split(pointer)[0] for pointer in (*config.roles, *config.labels) if split(pointer)}
    return slots_of(task, {name for name, field in task.root.properties.items() if "default" in field.schema} - known)


def _has_learnt(config: ReaderConfig, slot: Slot) -> bool:
    """A value that the schema no longer allows does no harm, and neither does a default that came later."""
    if not slot.labels:
        return slot.pointer in config.roles
    return all({*values} - {"null"} <= {*config.labels.get(label, ())} for label, values in slot.labels.items())
