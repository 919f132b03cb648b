"""Trains the generic reader."""

import math
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.backends.reader.config import SHIPPED, ReaderConfig, load_config
from pipeline.backends.reader.generic.embeddings import Embedder
from pipeline.backends.reader.generic.slots import IN_FIELD, Gist, Slot, SomeOf, SpanSlot, slots_of
from pipeline.backends.reader.generic.weights import (
    LINEAR_WEIGHTS_FILE,
    Column,
    LinearModel,
    LinearWeights,
    columns_of,
    load_linear_weights,
    save_linear_weights,
)
from pipeline.backends.reader.weights import save_weights
from pipeline.errors import FordoError
from pipeline.learn.examples import Example
from pipeline.learn.train.generic.align import AlignedExample, align_example, locate
from pipeline.learn.train.generic.augment import GenericAugmenter
from pipeline.learn.train.progress import with_progress
from pipeline.learn.train.trainer import DATA
from pipeline.learn.train.training_set import Aligned, TrainingSet, UnalignedError, check_values
from pipeline.records import Json
from pipeline.task.definition import Task
from pipeline.text import find

_LAYERS = 8
_LINEAR_STEPS = 50
# It knows Banglish, which the base encoder does not.
_FIRST_ENCODER = SHIPPED / "order"
_RATE, _RATE_ONWARD = 2e-4, 1e-4
# The steps to which the encoder's weights are rounded. A short training's changes would be lost in the coarse one.
_ROUNDING, _ROUNDING_ONWARD = 1.0, 0.25
_MAX_STEPS = 3000
_VARIED, _OFF_TOPIC_SHARE = 0.7, 0.15
# Augmentation grows the training set to this size, with at most so many copies of one example.
_FILLED_TO, _MAX_COPIES = 5000, 8


class GenericTrainer:
    def __init__(self, task: Task, start: Path | None, learns_off_topic: bool = True) -> None:
        self._task, self._start, self._slots = task, start, slots_of(task)
        self._spans = [slot for slot in self._slots if isinstance(slot, SpanSlot)]
        if not self._slots:
            raise FordoError(f"task {task.id.name} has no field that a reader could learn")
        if start and not (start / LINEAR_WEIGHTS_FILE).exists():
            raise FordoError(f"{start} holds no generic reader, so {task.id.name} cannot continue from it")
        old = load_config(start) if start else None
        self._learns_off_topic = learns_off_topic and (not old or IN_FIELD in old.labels)
        # A reader of format 1 stays linear: a new encoder would know only the examples of today.
        self._tuned_layers = old.tuned_layers if old else load_config(_FIRST_ENCODER).layers

    def check(self, examples: Sequence[Example]) -> None:
        """The schema cannot tell a quoted text from a free one, nor a stated number from a rating. The examples can."""
        for slot in (slot for slot in self._spans if slot.field.evidence == "model"):
            given = [(_stated(example, slot), example.message.text) for example in examples]
            stand = [bool(locate(slot, value, find(text))) for value, text in given if value is not None]
            if sum(stand) * 2 < len(stand):
                raise FordoError(
                    f"a reader cannot learn `{slot.name}`: only {sum(stand)} of its {len(stand)} values stand in their "
                    "messages, and a reader writes nothing of its own; give the field an `enum`, or quote the message"
                )

    def align(self, example: Example) -> AlignedExample:
        check_values(example, self._task)
        if example.reject:
            if example.reject != "unsure":
                raise UnalignedError("a reader for this task learns no `reject` but `unsure`")
            if not self._tuned_layers:
                raise UnalignedError("a reader of format 1 learns no `reject`; train one anew, without --from")
            return align_example(self._slots, example.message.text, {})
        answer = {slot.name: _stated(example, slot) for slot in self._slots}
        for slot in self._slots:
            if (
                answer[slot.name] is None
                and not slot.may_be_unstated
                and (slot.labels or slot.name not in example.expect)
            ):
                raise UnalignedError(f"`expect` lacks `{slot.name}`")
        return align_example(self._slots, example.message.text, answer)

    def shipped_examples(self) -> Path | None:
        name = self._start.name if self._start and self._start.parent == SHIPPED else self._task.reader
        return DATA / str(name) if self._start else None

    def train(self, training_set: TrainingSet[AlignedExample], steps: int | None, seed: int, into: Path) -> None:
        training_set = training_set.with_corrections_repeated()
        off_topic = _off_topic() if self._learns_off_topic else []
        config, rng = self._config(training_set, bool(off_topic)), random.Random(seed)
        augmenter = GenericAugmenter(self._slots, training_set.targets)

        def draw(rng: random.Random) -> AlignedExample:
            is_off_topic = off_topic and rng.random() < _OFF_TOPIC_SHARE
            return rng.choice(off_topic) if is_off_topic else training_set.draw(rng)

        def vary(rng: random.Random) -> AlignedExample:
            return augmenter.vary(draw(rng), rng)

        examples = training_set.targets
        examples += rng.sample(off_topic, min(len(off_topic), len(examples) // 2))
        given = len(examples)
        examples += [vary(rng) for _ in range(max(min(_FILLED_TO, _MAX_COPIES * given) - given, given))]
        linear_steps = steps if steps and not self._tuned_layers else _LINEAR_STEPS
        save_linear_weights(into, self._fit_linear(config, examples, len(examples) / given, linear_steps))
        if self._tuned_layers:
            # torch is slow to import, and no mistake in a file should wait for it.
            from pipeline.learn.train.generic.tune import tune
            from pipeline.learn.train.order.fit import Plan

            rate, rounding = (_RATE_ONWARD, _ROUNDING_ONWARD) if self._start else (_RATE, _ROUNDING)
            plan = Plan(steps or self._usual_steps(training_set), rate=rate, seed=seed)
            start = self._start or _FIRST_ENCODER
            weights = tune(
                config, self._slots, plan, lambda rng: (vary if rng.random() < _VARIED else draw)(rng), start
            )
            save_weights(into, config.base, weights, rounding)
        config.save(into)

    def label_of(self, aligned: Aligned[AlignedExample]) -> Json:
        """Any gist is right, so it is left out."""
        if aligned.example.reject:
            return {"reject": aligned.example.reject}
        scored = (slot for slot in self._slots if not isinstance(slot, Gist))
        return {"expect": {slot.name: _as_emitted(slot, aligned.example.expect.get(slot.name)) for slot in scored}}

    def _config(self, training_set: TrainingSet[AlignedExample], has_off_topic: bool) -> ReaderConfig:
        labels = {label: values for slot in self._slots for label, values in slot.labels.items()}
        in_field = [each.is_in_field for each in training_set.targets]
        if not any(in_field):
            raise FordoError("every example has a `reject`, and a reader needs answers to learn from")
        if has_off_topic or not all(in_field):
            labels[IN_FIELD] = ("false", "true")
        return ReaderConfig(
            format=2 if self._tuned_layers else 1,
            name=self._task.id.name,
            layers=_LAYERS,
            tuned_layers=self._tuned_layers,
            roles=tuple(slot.pointer for slot in self._spans),
            labels=labels,
        )

    def _usual_steps(self, training_set: TrainingSet[AlignedExample]) -> int:
        """Few examples need more passes each. An old encoder would forget what many passes over few leave out."""
        count = len(training_set.targets)
        steps = min(count // 4 + 1, 100 + 2 * len(training_set.own)) if self._start else _MAX_STEPS
        return min(steps, round(14 * math.sqrt(count)), _MAX_STEPS)

    def _fit_linear(
        self, config: ReaderConfig, examples: Sequence[AlignedExample], copies: float, steps: int
    ) -> LinearWeights:
        from pipeline.learn.train.generic.fit import FitData, fit_labels, fit_spans

        read = Embedder(config).read(aligned.findings.words for aligned in examples)
        vectors = [each.words for each in with_progress(read, len(examples), "Reading examples and their variations")]
        data, old = FitData(examples, vectors, copies, steps), self._carried(config, vectors[0].shape[1])
        print("Fitting the linear models.", file=sys.stderr, flush=True)
        labels = fit_labels(config.labels, self._slots, data, old.labels)
        return LinearWeights(labels, fit_spans(self._spans, data, old.pieces))

    def _carried(self, config: ReaderConfig, width: int) -> LinearWeights:
        """The old reader's weights, laid out for the new one, whose fields and values may differ."""
        blank = LinearModel(np.zeros(1, np.uint32), np.zeros((1, 0), np.float32), np.zeros((width + 1, 0), np.float32))
        if not self._start:
            return LinearWeights(*(_rearranged(blank, [], columns) for columns in columns_of(config)))
        old = load_config(self._start)
        return LinearWeights(
            *map(_rearranged, load_linear_weights(self._start, old), columns_of(old), columns_of(config))
        )


def _off_topic() -> list[AlignedExample]:
    return [align_example((), text, {}) for text in (DATA / "off-topic.txt").read_text("utf-8").splitlines()]


def _rearranged(table: LinearModel, old: list[Column], new: list[Column]) -> LinearModel:
    """A column that is new starts as zeros."""
    taken = [old.index(column) if column in old else len(old) for column in new]
    return LinearModel(table.cues, *(np.pad(weights, ((0, 0), (0, 1)))[:, taken] for weights in table[1:]))


def _stated(example: Example, slot: Slot) -> Any:
    is_default = example.is_filled_in(slot.name) and slot.may_be_unstated
    return None if is_default else example.expect.get(slot.name)


def _as_emitted(slot: Slot, value: Any) -> Any:
    """What a result holds for this value, which differs where the message does not state it."""
    if isinstance(slot, SomeOf) and not value and slot.task.admits(slot.field, []):
        return []
    return slot.field.schema.get("default") if value in (None, []) else value
