"""Hard-example sampling: examples that are still misread are drawn more often, since the rest teach little."""

import random
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.order.encoder import Scores
from pipeline.backends.reader.order.reader import ALIKE_ROLES
from pipeline.learn.markup import Marked
from pipeline.learn.train.order.augment import Augmenter
from pipeline.learn.train.order.fit import Supervised, alone
from pipeline.rules.reading import NO_ROLE, Reading

# The weight of an example that is read right, against 1 for a misread one. Less would overfit wrongly marked ones.
_KNOWN_SHARE = 0.15
# The decay of the moving average of an example's error.
_MEMORY = 0.6


class Errors:
    """How much the network still misreads each example. One that it has not met counts as misread."""

    def __init__(self, config: ReaderConfig) -> None:
        self._config = config
        self._accepted = np.array([[a == b or {a, b} <= {*ALIKE_ROLES} for b in config.roles] for a in config.roles])
        self._errors: dict[Hashable, float] = {}
        self._examples: dict[int, Hashable] = {}

    def keeps(self, examples: Iterable[Hashable], rng: random.Random) -> bool:
        worst = max(self._errors.get(example, 1.0) for example in examples)
        return rng.random() < _KNOWN_SHARE + (1 - _KNOWN_SHARE) * worst

    def expect(self, reading: Reading, example: Hashable) -> Reading:
        self._examples[id(reading)] = example
        return reading

    def observe(self, reading: Reading, scores: Scores) -> None:
        if (example := self._examples.pop(id(reading), None)) is not None:
            error = 1 - self._chance_of(reading, scores)
            self._errors[example] = _MEMORY * self._errors.get(example, error) + (1 - _MEMORY) * error

    def _chance_of(self, reading: Reading, scores: Scores) -> float:
        config = self._config
        roles = np.full(len(reading.findings.words), config.roles.index(NO_ROLE))
        for mark in reading.marks:
            roles[mark.start : mark.end] = config.roles.index(mark.role)
        of_words = (scores.roles[: len(roles)] * self._accepted[roles[: len(scores.roles)]]).sum(axis=1)
        of_labels = [scores.labels[name][config.labels[name].index(value)] for name, value in reading.labels.items()]
        return float(of_words.prod() * np.prod(of_labels))


class Sampler:
    def __init__(self, written: Sequence[Marked], augmenter: Augmenter, errors: Errors) -> None:
        self._written, self._augmenter, self._errors = written, augmenter, errors

    def draw(self, rng: random.Random) -> list[Supervised]:
        while not self._errors.keeps([at := rng.randrange(len(self._written))], rng):
            pass
        return alone(self._errors.expect(self._augmenter.vary(self._written[at], rng).reading(), at))
