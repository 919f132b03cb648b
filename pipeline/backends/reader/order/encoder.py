"""Runs a trained reader on words, and gives the probability of each role and label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise, tee
from pathlib import Path

import numpy as np

from pipeline.backends.reader.arrays import Array, softmax
from pipeline.backends.reader.cache import PIECES_FILE, TABLES_FILE, built_base, built_reader
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.features import START, TOKENIZER_FILE, Featuriser, describe
from pipeline.backends.reader.order.passages import Passage, attention_bias
from pipeline.backends.reader.session import Session, Window
from pipeline.text import Word

WINDOW = 112
_MARGIN = 16  # a word this near a window's edge is read from the next window


@dataclass(frozen=True, slots=True)
class Scores:
    """Probabilities: of each role for each word, that each word begins a mark, and of each label's values."""

    roles: Array
    begins: Array
    labels: dict[str, Array]
    tokens: int

    def is_surer_than(self, chance: float) -> bool:
        """Of every word's role and every label."""
        surest = (self.roles.max(axis=1).min(initial=1), *(max(each.tolist()) for each in self.labels.values()))
        return bool(min(surest) > chance)


class Encoder:
    def __init__(self, folder: Path, config: ReaderConfig) -> None:
        base, built = built_base(config.base), built_reader(folder, config)
        self._config = config
        self._session = Session(built)
        self._featuriser = Featuriser(base / TOKENIZER_FILE, config.sound_buckets)
        self._pieces = np.load(base / PIECES_FILE, mmap_mode="r").view(np.ndarray)
        self._opening = self._pieces[START].astype(np.float32)
        self._tables = dict(np.load(built / TABLES_FILE))
        ends = accumulate((1 + len(values) for values in config.labels.values()), initial=len(config.roles) + 1)
        self._columns = dict(zip(config.labels, pairwise(ends), strict=True))
        self._vector = lru_cache(maxsize=30_000)(self._make_vector)

    def score(self, messages: Iterable[Sequence[Word]]) -> Iterator[Scores]:
        return self.score_last([Passage(words)] for words in messages)

    def score_last(self, excerpts: Iterable[Sequence[Passage]]) -> Iterator[Scores]:
        """The scores of each excerpt's last passage. The others are its context."""
        to_run, to_score = tee(excerpts)
        return map(self._scores, self._session.run(map(self._windows, to_run)), to_score)

    def _windows(self, excerpt: Sequence[Passage]) -> list[Window]:
        """As many overlapping windows as the last passage takes, each after the whole context."""
        *context, (opening, *vectors) = map(self._vectors, excerpt)
        starts = range(0, max(len(vectors) - 2 * _MARGIN, 1), WINDOW - 2 * _MARGIN)
        return [self._window([*context, [opening, *vectors[start : start + WINDOW]]]) for start in starts]

    def _window(self, passages: list[list[Array]]) -> Window:
        rows = np.array([vector for passage in passages for vector in passage])
        bias = attention_bias([*map(len, passages)]) if self._config.reads_turns else None
        return Window(rows + self._tables["positions"][: len(rows)], bias)

    def _vectors(self, passage: Passage) -> list[Array]:
        kinds = self._tables["kinds"]
        vectors = [self._opening + kinds[passage.opening_kind], *(self._vector(*describe(w)) for w in passage.words)]
        return [vector + kinds[passage.author_kind] for vector in vectors] if passage.author_kind else vectors

    def _scores(self, outputs: list[Array], excerpt: Sequence[Passage]) -> Scores:
        """After its context, each output begins with the row of the start sign."""
        tokens = sum(1 + sum(len(self._featuriser.of(*describe(w)).pieces) for w in each.words) for each in excerpt)
        outputs = [output[sum(1 + len(each.words) for each in excerpt[:-1]) :] for output in outputs]
        kept = [
            output[1 + (_MARGIN if at else 0) : None if at == len(outputs) - 1 else 1 + WINDOW - _MARGIN]
            for at, output in enumerate(outputs)
        ]
        votes, roles = np.concatenate([outputs[0][:1], *kept]), len(self._config.roles)
        # For each label, one column says how much a word's vote counts, and the next ones are the vote.
        attention = softmax(votes[:, [at for at, _ in self._columns.values()]].T)
        labels = {
            name: softmax(weights @ votes[:, at + 1 : end])
            for weights, (name, (at, end)) in zip(attention, self._columns.items(), strict=True)
        }
        return Scores(softmax(votes[1:, :roles]), (1 + np.tanh(votes[1:, roles] / 2)) / 2, labels, tokens)

    def _make_vector(self, text: str, kind: int) -> Array:
        pieces, sounds, _ = self._featuriser.of(text, kind)
        vector: Array = _pool(self._pieces, pieces) + self._tables["kinds"][kind]
        return vector + _pool(self._tables["sounds"], sounds) @ self._tables["projection"] if sounds else vector


def _pool(table: Array, rows: tuple[int, ...]) -> Array:
    pooled: Array = table.take(rows, axis=0).astype(np.float32).sum(axis=0) / len(rows) ** 0.5
    return pooled
