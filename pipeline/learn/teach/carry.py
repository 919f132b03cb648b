"""What an old reader has learnt, laid out for a new one whose fields or values may differ."""

from collections.abc import Hashable, Sequence

import numpy as np

from pipeline.backends.reader.card import Card
from pipeline.backends.reader.cues import Votes
from pipeline.backends.reader.weights import Array, Weights


def carry_weights(weights: Weights, old: Card, new: Card) -> Weights:
    head = ("head.weight", "head.bias")
    return weights | {name: _rows(weights[name], _outputs(old), _outputs(new)) for name in head}


def carry_votes(votes: Votes, old: Card, new: Card) -> Votes:
    shared = [label for label in new.labels if label in votes]
    return {label: _rows(votes[label].T, old.labels[label], new.labels[label]).T for label in shared}


def _outputs(card: Card) -> list[Hashable]:
    """A name for each of `Card.outputs`."""
    return [*card.roles, None, *((label, value) for label, values in card.labels.items() for value in (None, *values))]


def _rows(table: Array, old: Sequence[Hashable], new: Sequence[Hashable]) -> Array:
    rows = dict(zip(old, table, strict=True))
    return np.stack([rows.get(name, np.zeros_like(table[0])) for name in new])
