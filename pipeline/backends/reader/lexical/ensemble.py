"""A reader's lexical networks, which read a batch of messages or turns and pool their opinions."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, islice, pairwise, tee
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.backends.reader.arrays import Array, softmax
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.lexical.cues import cues_of, echo_keys, echoes
from pipeline.backends.reader.lexical.network import LexicalNetwork
from pipeline.backends.reader.order.encoder import Scores
from pipeline.backends.reader.order.passages import Passage

_KEPT_TURNS = 10_000
# The mean opinion is sharpened, since what several hold is surer than what one does.
_SHARPNESS = 1.2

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
        self._known, self._kept = dict[_Key, _Read](), _KEPT_TURNS * config.reads_turns

    def score_last(self, excerpts: Iterable[Sequence[Passage]]) -> list[Scores]:
        """The scores of each excerpt's last passage. Its tokens are its words."""
        to_read, excerpts = tee(excerpts)
        hidden, own = self._read_alone(excerpt[-1] for excerpt in to_read)
        excerpts = [*excerpts]
        earlier = (each for excerpt in excerpts for each in excerpt[:-1])
        self._read_alone({_key(each): each for each in earlier if _key(each) not in self._known}.values())
        read = [[*(self._known[_key(p)] for p in each[:-1]), last] for each, last in zip(excerpts, own, strict=True)]
        for key in [*islice(self._known, max(len(self._known) - self._kept, 0))]:
            del self._known[key]
        heard = [echoes([r.keys for r in a], [p.by_shop for p in b]) for a, b in zip(read, excerpts, strict=True)]
        opinions = [
            network.read_in_context(
                zip(hidden[at], ([turn.summaries[at] for turn in reversed(each)] for each in read), heard, strict=True)
            )
            for at, network in enumerate(self._networks)
        ]
        return self._pooled([[*each] for each in opinions]) if excerpts else []

    def _read_alone(self, passages: Iterable[Passage]) -> tuple[list[list[Array]], list[_Read]]:
        """Each network's rows for each passage, and what is kept of each. The first runs as the passages come."""
        passages, to_cue = tee(passages)
        *own, cues = tee(map(cues_of, to_cue), len(self._networks) + 1)
        running = [network.read_alone(each) for network, each in zip(self._networks, own, strict=True)]
        outputs = [[*each] for each in running]
        read = [_Read([each[at][1] for each in outputs], echo_keys(words)) for at, words in enumerate(cues)]
        self._known.update(zip(map(_key, passages), read, strict=True))
        return [[rows for rows, _ in each] for each in outputs], read

    def _pooled(self, opinions: Sequence[Sequence[Sequence[Array]]]) -> list[Scores]:
        """From each network's two kinds of logits for each passage. They are worked on end to end, which is faster."""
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
