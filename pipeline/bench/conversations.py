"""The conversation core and the plain encoder on the same turns, and what a turn costs in a long conversation."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import orjson
from rich.table import Table

from pipeline.bench.alone import load_inbox, load_plain_encoder, time_alone
from pipeline.bench.timing import SETS, Workload, as_parts, middle_round
from pipeline.errors import FordoError
from pipeline.learn.conversations import input_turns
from pipeline.learn.examples import read_examples
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.stream.clients import terminal

_SINGLY = "one turn at a time"
_WARM_UP = 10  # one conversation in this many
# The long conversation is so many ordinary ones, days apart. Its last few are timed.
_LONG, _TIMED_OF_LONG, _APART_SECONDS = 30, 5, 3 * 86_400


def read_labels(files: Iterable[Path]) -> list[Json]:
    paths = list(files) or sorted(SETS.glob("chats-dev*.jsonl"))
    labels = [example.label for path in paths for example in read_examples(path) if "turns" in example.label]
    if len(labels) < _LONG:
        raise FordoError(f"the benchmark needs at least {_LONG} labelled conversations, and got {len(labels)}")
    return labels


def workloads(labels: Sequence[Json]) -> dict[str, Workload]:
    """Turns as JSON. Early and late are the same turns after the same warm-up, which late continues as one chat."""
    warm_up = {str(at) for at in range(0, len(labels), _WARM_UP)}
    turns = input_turns(labels)
    first = [turn for turn in turns if turn["meta"]["conversation"] in warm_up]
    rest = [turn for turn in turns if turn["meta"]["conversation"] not in warm_up]
    long = input_turns([{"turns": _joined(labels[:_LONG])}])
    split = sum(len(label["turns"]) for label in labels[: _LONG - _TIMED_OF_LONG])
    anew = [turn | {"meta": turn["meta"] | {"conversation": "new"}} for turn in long[split:]]
    return {
        "conversations": Workload(_lines(first), _lines(rest)),
        _SINGLY: Workload(_lines(first), _lines(rest)),
        "plain encoder": Workload([turn["text"] for turn in first], [turn["text"] for turn in rest]),
        "early in a conversation": Workload(_lines(long[:split]), _lines(anew)),
        f"after {split} turns": Workload(_lines(long[:split]), _lines(long[split:])),
    }


def run_conversation_bench(settings: Settings, labels: Sequence[Json], rounds: int) -> Json:
    loads = workloads(labels)
    few = loads["conversations"].warm_up[:1]
    time_alone(load_inbox, settings, Workload(few, few))  # builds the caches
    timings = {}
    for name, workload in loads.items():
        load = load_plain_encoder if name == "plain encoder" else partial(load_inbox, reads_ahead=name != _SINGLY)
        timings[name] = middle_round(name, rounds, partial(time_alone, load, settings, workload))
    return {"format": 1, "parts": as_parts(timings)}


def as_conversation_table(report: Json) -> Table:
    def row(name: str, part: Json) -> list[object]:
        rate = part["messages_per_second"]
        figures = (f"{rate:.4g}", f"{part['ratio']:.3g}", f"{1000 / rate:.3g}", f"{part['peak_megabytes']:.0f}")
        return [name, part["messages"], *figures]

    headers = ("part", "turns", "a second", "× plain", "ms a turn", "peak MB")
    return terminal.make(headers, (row(name, part) for name, part in report["parts"].items()))


def _joined(labels: Sequence[Json]) -> list[Json]:
    turns: list[Json] = []
    for label in labels:
        start = turns[-1]["at"] + _APART_SECONDS if turns else 0
        turns += [turn | {"at": start + turn["at"]} for turn in label["turns"]]
    return turns


def _lines(turns: Sequence[Json]) -> list[str]:
    return [orjson.dumps(turn).decode() for turn in turns]
