"""What a generic reader has learnt: linear weights for its hashed features and for the embeddings."""

from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.config import ReaderConfig
from pipeline.errors import FordoError

LINEAR_WEIGHTS_FILE = "votes.npz"
# A word has a logit for each: a span that starts with it, one that holds it, and one that ends with it.
POSITIONS = ("first", "inside", "last")
# The features' weights are rounded to this, so that they compress well.
_STEP = 1 / 32

Column = tuple[str, str]


class LinearModel(NamedTuple):
    """`cues` are the sorted feature hashes, and `of_cues` their weights. `of_vector` weighs an embedding, bias last.

    These names are keys in a reader's file.
    """

    cues: NDArray[np.uint32]
    of_cues: Array
    of_vector: Array

    def score_features(self, bags: Sequence[Sequence[int]]) -> Array:
        """A row of logits for each bag of features."""
        cues, sizes = np.fromiter(chain.from_iterable(bags), np.uint32), [*map(len, bags)]
        rows = np.searchsorted(self.cues, cues).clip(max=len(self.cues) - 1)
        sums = np.add.reduceat(self.of_cues[rows] * (self.cues[rows] == cues)[:, None], [0, *accumulate(sizes[:-1])])
        return (sums / np.sqrt(np.array(sizes, np.float32))[:, None]).astype(np.float32, copy=False)

    def score_vectors(self, vectors: Array) -> Array:
        logits: Array = vectors @ self.of_vector[:-1] + self.of_vector[-1]
        return logits


class LinearWeights(NamedTuple):
    """One model gives a message's logits for the labels' values, and one each word's for the fields' spans."""

    labels: LinearModel
    pieces: LinearModel


def columns_of(config: ReaderConfig) -> tuple[list[Column], list[Column]]:
    """What each output of the two models stands for."""
    values = [(label, value) for label, values in config.labels.items() for value in values]
    return values, [(role, place) for role in config.roles for place in POSITIONS]


def save_linear_weights(folder: Path, weights: LinearWeights) -> None:
    tables = {
        name: table._replace(of_cues=(np.rint(table.of_cues / _STEP) * _STEP + 0).astype(np.float16))
        for name, table in weights._asdict().items()
    }
    stored = {f"{name}.{part}": array for name, table in tables.items() for part, array in table._asdict().items()}
    np.savez_compressed(folder / LINEAR_WEIGHTS_FILE, **stored)


def load_linear_weights(folder: Path, config: ReaderConfig) -> LinearWeights:
    try:
        with np.load(folder / LINEAR_WEIGHTS_FILE) as file:
            stored = [[file[f"{name}.{part}"] for part in LinearModel._fields] for name in LinearWeights._fields]
    except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
        raise FordoError(f"reader {folder}: cannot read {LINEAR_WEIGHTS_FILE}: {error}") from None
    weights = LinearWeights(
        *(LinearModel(cues, of_cues.astype(np.float32), of_vector) for cues, of_cues, of_vector in stored)
    )
    if [table.of_cues.shape[1] for table in weights] != [*map(len, columns_of(config))]:
        raise FordoError(f"reader {folder}: {LINEAR_WEIGHTS_FILE} is of another reader than its config")
    return weights
