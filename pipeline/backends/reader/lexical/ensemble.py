"""A reader's lexical networks, which read a batch of messages or turns and pool their opinions."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.backends.reader.arrays import Array, softmax
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.lexical.cues import Cues, cues_of, echo_keys, echoes
from pipeline.backends.reader.lexical.network import LexicalNetwork
from pipeline.backends.reader.order.encoder import Scores
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.stages import ahead

_KEPT_TURNS = 10_000
# The mean opinion is sharpened, since what several hold is surer than what one does.
_SHARPNESS = 1.2

_Excerpt = Sequence[Passage]
_Key = tuple[str, bool, str | None]


class _Read(NamedTuple):
    """What the turns that follow need of a turn. It has a summary from each network."""

    summaries: Sequence[Array]
    keys: list[str]


def lexical_file(folder: Path, number: int) -> Path:
    return folder / f"lexical-{number}.npz"


def lexical_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("lexical-*.npz"))


class LexicalEnsemble:
    def __init__(self, files: Sequence[Path], config: ReaderConfig) -> None:
        self._networks = [*map(LexicalNetwork, files)]
        ends = np.cumsum([len(values) for values in config.labels.values()])
        self._labels = {
            name: slice(end - len(values), end) for (name, values), end in zip(config.labels.items(), ends, strict=True)
        }
        self._known, self._kept = OrderedDict[_Key, _Read](), _KEPT_TURNS * config.reads_turns

    def score_groups(self, groups: Iterable[Sequence[_Excerpt]]) -> Iterator[list[Scores]]:
        """The scores of each excerpt's last passage. Its tokens are its words."""
        alone = ((group, self._start_alone([excerpt[-1] for excerpt in group])) for group in groups)
        return map(self._pooled, ahead(self._start_in_context(*each) for each in ahead(alone)))

    def _start_alone(self, passages: Sequence[Passage]) -> Iterator[tuple[Sequence[Array], _Read]]:
        """For each passage, each network's rows, and what is kept of it."""
        cues = [*map(cues_of, passages)]
        running = zip(*[network.read_alone(cues) for network in self._networks], strict=True)
        return map(self._kept_alone, passages, cues, running)

    def _kept_alone(
        self, passage: Passage, cues: Sequence[Cues], outputs: Sequence[Sequence[Array]]
    ) -> tuple[Sequence[Array], _Read]:
        rows, summaries = zip(*outputs, strict=True)
        self._known[_key(passage)] = read = _Read(summaries, echo_keys(cues))
        return rows, read

    def _start_in_context(
        self, excerpts: Sequence[_Excerpt], alone: Iterable[tuple[Sequence[Array], _Read]]
    ) -> list[Iterator[Sequence[Array]]]:
        rows, own = zip(*alone, strict=True)
        earlier = {_key(each): each for excerpt in excerpts for each in excerpt[:-1]}
        list(self._start_alone([each for key, each in earlier.items() if key not in self._known]))
        read = [[*(self._known[_key(p)] for p in each[:-1]), last] for each, last in zip(excerpts, own, strict=True)]
        while len(self._known) > self._kept:
            self._known.popitem(last=False)
        heard = [echoes([r.keys for r in a], [p.by_shop for p in b]) for a, b in zip(read, excerpts, strict=True)]
        return [
            network.read_in_context(
                (hidden[at], [turn.summaries[at] for turn in reversed(back)], echoed)
                for hidden, back, echoed in zip(rows, read, heard, strict=True)
            )
            for at, network in enumerate(self._networks)
        ]

    def _pooled(self, running: Sequence[Iterable[Sequence[Array]]]) -> list[Scores]:
        """From each network's two kinds of logits for each passage. They are worked on end to end, which is faster."""
        opinions = [[*each] for each in running]
        words, votes = (
            np.mean([np.concatenate([logits[kind] for logits in each]) for each in opinions], axis=0) * _SHARPNESS
            for kind in (0, 1)
        )
        roles, begins = softmax(words[:, :-1]), (1 + np.tanh(words[:, -1] / 2)) / 2
        labels = {name: softmax(votes[:, columns]) for name, columns in self._labels.items()}
        ends = pairwise([0, *accumulate(len(own) for own, _ in opinions[0])])
        return [
            Scores(roles[a + 1 : b], begins[a + 1 : b], {name: each[at] for name, each in labels.items()}, b - a)
            for at, (a, b) in enumerate(ends)
        ]


def _key(passage: Passage) -> _Key:
    return passage.text, passage.by_shop, passage.attachment
