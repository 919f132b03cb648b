"""Trains the order reader: from the base encoder on marked messages, or onward on examples of `order` and `parcel`."""

import random
from collections.abc import Sequence
from pathlib import Path

from pipeline.backends.reader.config import ReaderConfig, load_config
from pipeline.backends.reader.lexical.ensemble import lexical_file
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.order.reader import RULES
from pipeline.backends.reader.weights import load_weights, save_weights
from pipeline.errors import FordoError
from pipeline.extract.validation import validate
from pipeline.learn.examples import Example, read_examples
from pipeline.learn.markup import LABELS, ROLES, Marked
from pipeline.learn.train.lexical import fit_lexical
from pipeline.learn.train.order.align import Aligner
from pipeline.learn.train.order.augment import Augmenter
from pipeline.learn.train.order.fit import Plan, Supervised, alone, fit
from pipeline.learn.train.order.labels import ranged_label
from pipeline.learn.train.order.sampler import Errors, Sampler
from pipeline.learn.train.trainer import DATA
from pipeline.learn.train.training_set import Aligned, TrainingSet, UnalignedError
from pipeline.records import Json
from pipeline.task.definition import Task

_NEW = ReaderConfig(name="order", layers=5, roles=ROLES, labels=LABELS)
_STEPS_FROM_SCRATCH, _RATE_FROM_SCRATCH = 6000, 4e-4
_LEAST_STEPS, _MAX_STEPS, _RATE = 100, 3000, 1.5e-4
# A lexical network knows only its training messages, so with fewer it would be sure of what it has not understood.
_LEAST_FOR_LEXICAL, _LEXICAL_STEPS = 10_000, 3200


class OrderTrainer:
    def __init__(self, task: Task, start: Path | None) -> None:
        self._task, self._start = task, start
        self._config = load_config(start) if start else _NEW
        if self._config.roles != ROLES or not self._config.labels.items() <= LABELS.items():
            raise FordoError(f"reader {start} is no order reader, so the task {task.id.name} cannot continue from it")
        self._aligner = Aligner(task, start) if start else None

    def check(self, examples: Sequence[Example]) -> None:
        """The rules fix the fields, so all can be learnt."""

    def align(self, example: Example) -> Marked:
        if example.marked:
            return example.marked
        if not self._aligner:
            raise UnalignedError("training from scratch needs marked messages")
        return self._aligner.align(example)

    def shipped_examples(self) -> Path | None:
        return DATA / "orders" if self._start else None

    def train(self, training_set: TrainingSet[Marked], steps: int | None, seed: int, into: Path) -> None:
        if self._start:
            # A few corrections hold too few counts and addresses to swap, so the shipped messages always lend theirs.
            lent = training_set.rehearsed or [each.marked for each in read_examples(DATA / "orders") if each.marked]
            augmenter = Augmenter([*training_set.own, *lent], DATA / "orders" / "swaps")
            plan = Plan(steps or min(_LEAST_STEPS + 2 * len(training_set.own), _MAX_STEPS), rate=_RATE, seed=seed)
            start = load_weights(self._start, self._config.base)
            weights = fit(
                self._config, plan, lambda rng: alone(augmenter.vary(training_set.draw(rng), rng).reading()), start
            )
        else:
            errors = Errors(self._config)
            augmenter = Augmenter(training_set.own, DATA / "orders" / "swaps")
            sampler = Sampler(training_set.own, augmenter, errors)
            plan = Plan(steps or _STEPS_FROM_SCRATCH, rate=_RATE_FROM_SCRATCH, seed=seed)
            weights = fit(self._config, plan, sampler.draw, observe=errors.observe)
            if len(training_set.own) >= _LEAST_FOR_LEXICAL:
                self._fit_lexical(training_set.own, augmenter, plan, lexical_file(into, 1))
        save_weights(into, self._config.base, weights)
        self._config.model_copy(update={"calibration": (1.0, 0.0)}).save(into)

    def _fit_lexical(self, written: Sequence[Marked], augmenter: Augmenter, plan: Plan, file: Path) -> None:
        def draw(rng: random.Random) -> list[Supervised]:
            return alone(augmenter.draw(rng).reading())

        passages = [[Passage(each.reading().findings.words)] for each in written]
        fit_lexical(self._config, passages, draw, min(plan.steps, _LEXICAL_STEPS), plan.seed, None, file)

    def label_of(self, aligned: Aligned[Marked]) -> Json:
        example, marked = aligned
        if not example.marked:
            return {"reject": example.reject} if example.reject else ranged_label(example, example.expect)
        draft = validate(RULES[self._task.rules](marked.reading()), example.message, self._task, ())
        return {"reject": draft.errors[0].code} if draft.errors else ranged_label(example, draft.data)
