"""Gives a turn its likeliest readings.

The encoder brings what it learnt of other text, so it errs in other places than the lexical networks. Together they
err less, and where they disagree the reading is in doubt.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.backends.reader.arrays import Array, softmax
from pipeline.backends.reader.cascade import Cascade
from pipeline.backends.reader.config import load_config
from pipeline.backends.reader.order.encoder import Scores
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.order.tagging import Tagging
from pipeline.backends.reader.turn.decoding import taggings
from pipeline.errors import FordoError

_MAX_ALTERNATIVES = 10
# The encoder is spared a turn whose every role and label is this likely.
_SURE = 0.985
_LEXICAL_WEIGHT, _ENCODER_WEIGHT = 0.55, 0.7
# The labels that only one side's turns can have.
_OF_SHOPS = ("confirm", "propose", "ask-pay", "got-pay")
_OF_CUSTOMERS = ("buy", "bid", "add", "change", "new", "later", "pay", "same", "this-number")


class Tagged(NamedTuple):
    """The best tagging first, with a chance of 1; then each alternative with its own."""

    taggings: list[tuple[float, Tagging]]
    tokens: int


class TurnReader:
    def __init__(self, folder: Path) -> None:
        self.config = load_config(folder)
        if not self.config.reads_turns:
            raise FordoError(f"reader {folder} reads single messages, not the turns of a conversation")
        self._cascade = Cascade(folder, self.config, _is_sure, _pooled)
        self._possible = [
            {name: np.isin(values, others, invert=True) for name, values in self.config.labels.items()}
            for others in (_OF_SHOPS, _OF_CUSTOMERS)
        ]

    def tag(self, excerpts: Sequence[Sequence[Passage]]) -> Iterator[Tagged]:
        """Each excerpt's last passage, read after the ones before it."""
        return map(self._tagged, excerpts, self._cascade.score_last(excerpts))

    def _tagged(self, excerpt: Sequence[Passage], scores: Scores) -> Tagged:
        possible = self._possible[excerpt[-1].by_shop]
        labels = {name: (kept := each * possible[name] + 1e-9) / kept.sum() for name, each in scores.labels.items()}
        best, likely = taggings(replace(scores, labels=labels), self.config)
        others = [(each.chance, best.edited(each.edit)) for each in likely[:_MAX_ALTERNATIVES]]
        return Tagged([(1.0, best), *others], scores.tokens)


def _is_sure(scores: Scores) -> bool:
    return scores.is_surer_than(_SURE)


def _pooled(lexical: Scores, encoder: Scores) -> Scores:
    def pool(first: Array, second: Array) -> Array:
        return softmax(_LEXICAL_WEIGHT * np.log(first + 1e-8) + _ENCODER_WEIGHT * np.log(second + 1e-7))

    labels = {name: pool(chances, encoder.labels[name]) for name, chances in lexical.labels.items()}
    begins = pool(*(np.stack([each.begins, 1 - each.begins], axis=1) for each in (lexical, encoder)))[:, 0]
    return Scores(pool(lexical.roles, encoder.roles), begins, labels, lexical.tokens + encoder.tokens)
