"""Runs a built graph on windows of words, on a pool of threads."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, repeat, tee
from pathlib import Path
from typing import NamedTuple

import onnxruntime

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.cache import GRAPH_FILE
from pipeline.backends.reader.stages import in_groups

# A group's windows pass a layer one after another, while its weights are in the processor's cache. The first groups
# are small, so that a short batch has work for every thread.
_FIRST_GROUPS, _GROUP = (4, 4, 8), 16
_MAX_THREADS = 8
_SLOWER_FUSIONS = ("SkipLayerNormFusion",)


class Window(NamedTuple):
    """The vectors of some words and, for a reader of turns, the bias of the attention between them."""

    vectors: Array
    bias: Array | None = None


class Graph:
    """One whose inputs and outputs are sequences, with an entry for each item."""

    def __init__(self, file: Path, first_groups: Sequence[int] = ()) -> None:
        self._first_groups = first_groups
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            file, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._threads = ThreadPoolExecutor(min(_cores(), _MAX_THREADS), "reader")

    def run(self, items: Iterable[Sequence[Array]]) -> Iterator[Sequence[Array]]:
        """The threads do nothing but run the graph, which frees the interpreter for the items before and after."""
        return chain.from_iterable(
            self._threads.map(self._run, in_groups(items, chain(self._first_groups, repeat(_GROUP))))
        )

    def _run(self, group: list[Sequence[Array]]) -> list[Sequence[Array]]:
        inputs = dict(zip(self._inputs, map(list, zip(*group, strict=True)), strict=True))
        return [*zip(*self._session.run(None, inputs), strict=True)]


class Session:
    def __init__(self, built: Path) -> None:
        self._graph = Graph(built / GRAPH_FILE, _FIRST_GROUPS)

    def run(self, messages: Iterable[Sequence[Window]]) -> Iterator[list[Array]]:
        """For each message's windows, their outputs."""
        to_run, to_count = tee(messages)
        windows = ([each[None] for each in window if each is not None] for window in chain.from_iterable(to_run))
        outputs = (output[0] for (output,) in self._graph.run(windows))
        return (list(islice(outputs, len(message))) for message in to_count)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
