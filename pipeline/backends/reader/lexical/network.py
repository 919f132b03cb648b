"""A small convolutional network over a text's words, trained from nothing. It knows the shops' own words by heart."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.cache import cached
from pipeline.backends.reader.lexical.cues import Cues
from pipeline.backends.reader.session import Graph
from pipeline.backends.reader.weights import Weights, load_arrays

# How far each layer looks to either side: those that read a turn alone, and those that also know its context.
ALONE, IN_CONTEXT = (1, 2, 1), (1, 3, 1)
# So many turns before it are told apart. Earlier ones blend.
RECENT = 2

_ALONE_FILE, _IN_CONTEXT_FILE = "alone.onnx", "in-context.onnx"


def load_lexical(file: Path) -> tuple[dict[str, int], Weights]:
    """Each cue's row, and the weights."""
    stored = load_arrays(file.parent, file.name)
    cues, scale = stored.pop("vocabulary").tobytes().decode().split("\n"), stored.pop("scale")
    weights = {name: each.astype(np.float32) for name, each in stored.items()}
    return {cue: row for row, cue in enumerate(cues)}, weights | {"cues": weights["cues"] * scale}


class LexicalNetwork:
    def __init__(self, file: Path) -> None:
        self._rows, weights = load_lexical(file)
        self._table, self._echoes = weights["cues"], weights["echoes"]
        built = cached(file.read_bytes(), partial(_build, weights))
        self._alone, self._in_context = Graph(built / _ALONE_FILE), Graph(built / _IN_CONTEXT_FILE)
        self._vector = lru_cache(maxsize=30_000)(self._make_vector)

    def read_alone(self, turns: Iterable[Sequence[Cues]]) -> Iterator[Sequence[Array]]:
        """For each turn, a row for each word, and one that sums it up."""
        return self._alone.run([np.array([*map(self._vector, cues)])] for cues in turns)

    def read_in_context(
        self, turns: Iterable[tuple[Array, Sequence[Array], NDArray[np.intp]]]
    ) -> Iterator[Sequence[Array]]:
        """From each turn's rows, the summaries from its own back, and its echoes: its words' logits, and its own."""
        return self._in_context.run([rows + self._echoes[heard], _context(back)] for rows, back, heard in turns)

    def _make_vector(self, cues: Cues) -> Array:
        own, parts = ([self._rows[c] for c in each if c in self._rows] for each in (cues.form + cues.whole, cues.parts))
        shares = np.array([1] * len(own) + [max(len(cues.parts), 1) ** -0.5] * len(parts), np.float32)
        return shares @ self._table.take(own + parts, axis=0)


def _context(summaries: Sequence[Array]) -> Array:
    nothing = np.zeros_like(summaries[0])
    recent = [*summaries, *[nothing] * RECENT][: RECENT + 1]
    return np.concatenate([*recent, reduce(np.maximum, summaries[1:], nothing)], axis=1)


def _build(weights: Weights, into: Path) -> None:
    from pipeline.backends.reader.lexical.graph import build_alone, build_in_context

    (into / _ALONE_FILE).write_bytes(build_alone(weights).SerializeToString())
    (into / _IN_CONTEXT_FILE).write_bytes(build_in_context(weights).SerializeToString())
