"""The pretrained encoder as it came, for what it knows of words that no example holds."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import onnxruntime

from pipeline.backends.reader.build import GRAPH_FILE, PIECES_FILE, TABLES_FILE, built_base, built_untrained
from pipeline.backends.reader.card import Card
from pipeline.backends.reader.features import START, TOKENIZER_FILE, Featuriser, describe
from pipeline.backends.reader.weights import Array
from pipeline.text import Word

_END, _SPACE = 2, 6
_WINDOW = 126  # pieces, as in pretraining
_MAX_THREADS = 8


class Vectors(NamedTuple):
    """A row for each word, and the tokens that they took."""

    words: Array
    tokens: int


class Sense:
    def __init__(self, card: Card) -> None:
        base, built = built_base(card.base), built_untrained(card)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            built / GRAPH_FILE, options, disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS), "sense")
        self._featuriser = Featuriser(base / TOKENIZER_FILE, card.sound_buckets)
        self._pieces = np.load(base / PIECES_FILE, mmap_mode="r")
        self._positions = np.load(built / TABLES_FILE)["positions"]

    def read(self, messages: Iterable[Sequence[Word]]) -> Iterator[Vectors]:
        """Each message runs alone, so that its vectors never depend on the rest of the batch."""
        return self._threads.map(self._read, ([self._cut(word) for word in words] for words in messages))

    def _cut(self, word: Word) -> Sequence[int]:
        pieces = self._featuriser.of(*describe(word)).pieces
        return [piece for piece in pieces if piece != _SPACE] or pieces

    def _read(self, words: list[Sequence[int]]) -> Vectors:
        pieces, sizes = [piece for word in words for piece in word], [*map(len, words)]
        rows = np.concatenate([self._run(pieces[at : at + _WINDOW]) for at in range(0, len(pieces), _WINDOW)])
        summed = np.add.reduceat(rows, [0, *accumulate(sizes[:-1])])
        return Vectors(np.divide(summed, np.array(sizes)[:, None], dtype=np.float32), len(pieces))

    def _run(self, pieces: list[int]) -> Array:
        window = self._pieces[[START, *pieces, _END]] + self._positions[: len(pieces) + 2]
        rows: Array = self._session.run(None, {"vectors": window[None]})[0][0, 1:-1]
        return rows
