"""The parts that need no Kafka. Each runs in a new process, so that its start-up and its memory are its own."""

import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import orjson

from pipeline.bench.timing import MEGABYTE, SETS, Timing, Workload
from pipeline.errors import FordoError
from pipeline.garbage import collect_seldom
from pipeline.messages import Original, decode, make_uid
from pipeline.records import DeadLetter
from pipeline.settings import Settings

Handle = Callable[[Sequence[str]], object]

_PLAIN_BATCH = 32
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


def time_alone(load: Callable[[Settings], Handle], settings: Settings, workload: Workload) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_time, load, settings, workload).result()


def load_extractor(settings: Settings) -> Handle:
    from pipeline.extract import Extractor

    return Extractor.from_settings(settings).extract


def load_inbox(settings: Settings, *, reads_ahead: bool = True) -> Handle:
    """Takes turns as JSON, on their own time: in batches as `fordo chats` does, or else one at a time."""
    from pipeline.conversation.inbox import Inbox
    from pipeline.conversation.whole_file import outputs_of
    from pipeline.inputs.chats.turns import as_turn

    inbox = Inbox(backend=settings.backend, shop=SETS / "chats-shop.toml")

    collect_seldom()

    def singly(lines: Sequence[str]) -> Iterator[object]:
        for turn in map(orjson.loads, lines):
            yield from (*inbox.advance(turn["meta"]["sent_at"]), *inbox.add(turn))
        yield from inbox.advance()

    def take(lines: Sequence[str]) -> None:
        turns = (as_turn(decode(Original(line.encode()), make_uid(line), {})) for line in lines)
        for output in outputs_of([*turns], inbox) if reads_ahead else singly(lines):
            if isinstance(output, DeadLetter) and output.reason in ("bad_input", "too_large"):
                raise FordoError(f"a turn was refused, and so cannot be timed: {output.errors[0].message}")

    return take


def load_plain_encoder(_: Settings) -> Handle:
    """The readers' base encoder as transformers runs it: all its layers in fp32, on batches in arrival order."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    from pipeline.backends.reader.config import Base

    base = Base()
    tokenizer: Any = AutoTokenizer.from_pretrained(base.model, revision=base.revision)
    encoder = AutoModel.from_pretrained(base.model, revision=base.revision, dtype=torch.float32).eval()

    @torch.inference_mode()
    def forward(texts: Sequence[str]) -> None:
        for at in range(0, len(texts), _PLAIN_BATCH):
            encoder(
                **tokenizer(list(texts[at : at + _PLAIN_BATCH]), padding=True, truncation=True, return_tensors="pt")
            )

    return forward


def time_one_message(flags: Sequence[str], text: str) -> float:
    """The seconds that `fordo extract` takes from its start to its exit."""
    started = time.perf_counter()
    command = [sys.executable, "-P", "-m", "pipeline", "extract", *flags]
    if subprocess.run(command, input=" ".join(text.split()).encode(), stdout=subprocess.DEVNULL).returncode:
        raise FordoError("`fordo extract` failed: see above")
    return time.perf_counter() - started


def _time(load: Callable[[Settings], Handle], settings: Settings, workload: Workload) -> Timing:
    started = time.perf_counter()
    handle = load(settings)
    loaded = time.perf_counter()
    handle(workload.warm_up)
    warm = time.perf_counter()
    handle(workload.timed)
    rate = len(workload.timed) / (time.perf_counter() - warm)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _PEAK_UNIT / MEGABYTE
    return Timing(len(workload.timed), rate, loaded - started, peak)
