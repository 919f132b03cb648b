"""Fits the cues' votes: a logistic regression for each label."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.backends.reader.card import Card
from pipeline.backends.reader.cues import BUCKETS, Votes, cues_of
from pipeline.rules.reading import Reading

_ITERATIONS = 30
_FREEDOM = 10.0
_SMOOTHING = 0.5


class _Sparse:
    """A matrix with these values at these places."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor) -> None:
        order, sizes = rows.argsort(stable=True), rows.bincount()
        self._columns, self._values, self._starts = columns[order], values[order], sizes.cumsum(0) - sizes

    def __matmul__(self, other: Tensor) -> Tensor:
        return functional.embedding_bag(self._columns, other, self._starts, mode="sum", per_sample_weights=self._values)


def fit_votes(card: Card, readings: Sequence[Reading], copies: float, start: Votes) -> Votes:
    """`readings` holds about `copies` variations of each example. Votes are pulled towards `start`'s, or to 0."""
    bags = [torch.tensor(cues_of(reading.findings.words)) for reading in readings]
    sizes = torch.tensor([*map(len, bags)])
    rows = torch.repeat_interleave(sizes)
    used, columns = torch.cat(bags).unique(return_inverse=True)
    shares = sizes[rows] ** -0.5
    by_reading, by_cue = _Sparse(rows, columns, shares), _Sparse(columns, rows, shares / copies)
    votes = {}
    for label, values in card.labels.items():
        chosen = torch.tensor([values.index(reading.labels[label]) for reading in readings])
        wanted = functional.one_hot(chosen, len(values)).float()
        counts = by_cue @ (wanted * sizes[:, None] ** 0.5) + _SMOOTHING
        rates = (counts / counts.sum(dim=0)).log()
        # A cue that leans further to some value may move more freely, as in NB-SVM.
        freedom = 0.5 + rates.amax(dim=1, keepdim=True) - rates.amin(dim=1, keepdim=True)
        table = torch.tensor(start[label]) if label in start else torch.zeros(BUCKETS, len(values))
        table[used] += _regress(by_reading, by_cue, by_reading @ table[used], wanted, freedom, copies)
        votes[label] = np.asarray(table)
    return votes


def _regress(
    by_reading: _Sparse, by_cue: _Sparse, before: Tensor, wanted: Tensor, free: Tensor, copies: float
) -> Tensor:
    change = torch.zeros(len(free), wanted.shape[1])

    def loss() -> Tensor:
        logits = before + by_reading @ (change * free)
        change.grad = by_cue @ (logits.softmax(dim=1) - wanted) * free + change / _FREEDOM
        return functional.cross_entropy(logits, wanted, reduction="sum") / copies + change.square().sum() / _FREEDOM / 2

    optimiser = torch.optim.LBFGS([change], max_iter=_ITERATIONS, history_size=5, line_search_fn="strong_wolfe")
    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return change * free
