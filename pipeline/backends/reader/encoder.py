"""Runs a trained reader on words, and gives the probability of each role and label."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from pipeline.backends.reader.build import GRAPH_FILE, PIECES_FILE, TABLES_FILE, built_base, built_reader
from pipeline.backends.reader.card import Card
from pipeline.backends.reader.features import START, TOKENIZER_FILE, Featuriser, describe
from pipeline.backends.reader.weights import Array
from pipeline.text import Word

WINDOW = 112
_MARGIN = 16  # a word this near a window's edge is read from the next window
_MAX_THREADS = 8
_SLOWER_FUSIONS = ("SkipLayerNormFusion",)


@dataclass(frozen=True, slots=True)
class Scores:
    """Probabilities: of each role for each word, that each word begins a mark, and of each label's values."""

    roles: Array
    begins: Array
    labels: dict[str, Array]
    tokens: int


class Encoder:
    def __init__(self, folder: Path, card: Card) -> None:
        base, built = built_base(card.base), built_reader(folder, card)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._card = card
        self._session = onnxruntime.InferenceSession(
            built / GRAPH_FILE, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
        )
        self._threads = ThreadPoolExecutor(min(_cores(), _MAX_THREADS), "reader")
        self._featuriser = Featuriser(base / TOKENIZER_FILE, card.sound_buckets)
        self._pieces = np.load(base / PIECES_FILE, mmap_mode="r").view(np.ndarray)
        self._opening = self._pieces[START].astype(np.float32)
        self._tables = dict(np.load(built / TABLES_FILE))
        self._vector = lru_cache(maxsize=30_000)(self._make_vector)

    def score(self, messages: Iterable[Sequence[Word]]) -> Iterator[Scores]:
        """Each message runs alone: there is no padding, and int8's ranges never depend on the rest of the batch.

        The threads do nothing but run the graph, which frees the interpreter for the messages before and after.
        """
        started = [self._start([describe(word) for word in words]) for words in messages]
        return (self._scores([window.result()[0][0] for window in windows], tokens) for windows, tokens in started)

    def _start(self, words: list[tuple[str, int]]) -> tuple[list[Future[list[Array]]], int]:
        """Hand as many overlapping windows as it takes to the threads, and count the tokens."""
        vectors = [self._vector(*word) for word in words]
        starts = range(0, max(len(vectors) - 2 * _MARGIN, 1), WINDOW - 2 * _MARGIN)
        windows = [np.array([self._opening, *vectors[start : start + WINDOW]]) for start in starts]
        inputs = [{"vectors": (window + self._tables["positions"][: len(window)])[None]} for window in windows]
        tokens = 1 + sum(len(self._featuriser.of(*word).pieces) for word in words)
        return [self._threads.submit(self._session.run, None, given) for given in inputs], tokens

    def _scores(self, outputs: list[Array], tokens: int) -> Scores:
        """Each output begins with the row of the start sign."""
        kept = [
            output[1 + (_MARGIN if at else 0) : None if at == len(outputs) - 1 else 1 + WINDOW - _MARGIN]
            for at, output in enumerate(outputs)
        ]
        opening, rows = outputs[0][:1], np.concatenate(kept)
        roles = len(self._card.roles)
        votes, labels, at = np.concatenate([opening, rows]), {}, roles + 1
        for name, values in self._card.labels.items():
            labels[name] = _softmax(_softmax(votes[:, at]) @ votes[:, at + 1 : at + 1 + len(values)])
            at += 1 + len(values)
        return Scores(_softmax(rows[:, :roles]), (1 + np.tanh(rows[:, roles] / 2)) / 2, labels, tokens)

    def _make_vector(self, text: str, kind: int) -> Array:
        pieces, sounds, _ = self._featuriser.of(text, kind)
        vector: Array = _pool(self._pieces, pieces) + self._tables["kinds"][kind]
        return vector + _pool(self._tables["sounds"], sounds) @ self._tables["projection"] if sounds else vector


def _pool(table: Array, rows: tuple[int, ...]) -> Array:
    pooled: Array = table[list(rows)].sum(axis=0, dtype=np.float32) / len(rows) ** 0.5
    return pooled


def _softmax(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Array = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
