"""The lexical networks read all, and the encoder, which takes several times as long, what they doubt."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, repeat, tee
from pathlib import Path

from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.lexical.ensemble import LexicalEnsemble, lexical_files
from pipeline.backends.reader.order.encoder import Encoder, Scores
from pipeline.backends.reader.order.passages import Passage, within_reach
from pipeline.backends.reader.stages import ahead, in_groups

_GROUP = 32


class Cascade:
    """`combine` gets the lexical scores that `is_sure` refuses, and the encoder's. A reader may have no networks."""

    def __init__(
        self,
        folder: Path,
        config: ReaderConfig,
        is_sure: Callable[[Scores], bool],
        combine: Callable[[Scores, Scores], Scores],
    ) -> None:
        self._encoder, self._is_sure, self._combine = Encoder(folder, config), is_sure, combine
        self._lexical = LexicalEnsemble(files, config) if (files := lexical_files(folder)) else None

    def score_last(self, excerpts: Iterable[Sequence[Passage]]) -> Iterator[Scores]:
        """The scores of each excerpt's last passage. The encoder runs on while the first are used."""
        if not self._lexical:
            return self._encoder.score_last(map(within_reach, excerpts))
        to_read, groups = tee(in_groups(excerpts, repeat(_GROUP)))
        return chain.from_iterable(ahead(map(self._start_encoder, groups, self._lexical.score_groups(to_read)), 2))

    def _start_encoder(self, excerpts: Sequence[Sequence[Passage]], first: Sequence[Scores]) -> Iterator[Scores]:
        doubts = [not self._is_sure(each) for each in first]
        second = self._encoder.score_last(map(within_reach, compress(excerpts, doubts)))
        return (self._combine(own, next(second)) if doubt else own for own, doubt in zip(first, doubts, strict=True))
