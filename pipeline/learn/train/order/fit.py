"""The loop that fine-tunes the encoder."""

import ctypes
import platform
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.order.encoder import WINDOW, Scores
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.weights import Weights
from pipeline.learn.train.order.network import Network
from pipeline.learn.train.progress import with_progress
from pipeline.rules.reading import NO_ROLE, Reading

IGNORED = -100
_BATCHES_SORTED_TOGETHER = 16
_WARM_UP = 0.06
# The tables that start from nothing must move faster than the pretrained layers.
_RATE_FACTORS = {"sounds": 30.0, "kinds": 10.0, "projection": 3.0, "head": 3.0}

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Plan:
    steps: int
    batch: int = 32
    rate: float = 3e-4
    seed: int = 0
    label_weight: float = 0.25


class Supervised(NamedTuple):
    """A passage and its right reading. One that has none is only context."""

    passage: Passage
    reading: Reading | None


def alone(reading: Reading) -> list[Supervised]:
    """A message as a window of its own."""
    return [Supervised(Passage(reading.findings.words), reading)]


def fit(
    config: ReaderConfig,
    plan: Plan,
    draw: Callable[[random.Random], Sequence[Supervised]],
    start: Weights | None = None,
    observe: Callable[[Reading, Scores], None] | None = None,
) -> Weights:
    """Train on the windows that `draw` gives, and tell `observe` what the network made of each reading.

    A label that a reading leaves out is not trained on it.
    """
    torch.manual_seed(plan.seed)
    network = Network(config, start)

    def loss_of(windows: Sequence[Sequence[Supervised]]) -> Tensor:
        batch = [target for window in windows for target in window]
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            logits = network([[target.passage for target in window] for window in windows])
        roles, begins = (
            pad_sequence([torch.tensor(row[:WINDOW], dtype=torch.long) for row in rows], True, IGNORED)
            for rows in zip(*(word_targets(target, config) for target in batch), strict=True)
        )
        loss = _mean_loss(logits.roles.flatten(0, 1), roles.flatten())
        loss += _mean_loss(torch.stack([-logits.begins, logits.begins], dim=-1).flatten(0, 1) / 2, begins.flatten()) / 3
        for name, values in config.labels.items():
            wanted = torch.tensor([label_index(values, reading, name) for _, reading in batch])
            loss += plan.label_weight * _mean_loss(logits.labels[name], wanted)
        if observe:
            for (_, reading), scores in zip(batch, logits.scores(), strict=True):
                if reading:
                    observe(reading, scores)
        return loss

    drawn = batches(plan, draw, lambda window: sum(len(target.passage.words) + 1 for target in window))
    return optimise(network, plan, map(loss_of, drawn))


def optimise(network: Network, plan: Plan, losses: Iterator[Tensor]) -> Weights:
    """A step for each loss, which is computed only when it is asked for."""
    _keep_freed_memory()
    network.train()
    groups: dict[float, list[Tensor]] = {}
    for name, parameter in network.trained().items():
        groups.setdefault(plan.rate * _RATE_FACTORS.get(name.split(".")[0], 1), []).append(parameter)
    optimiser = torch.optim.AdamW([{"params": group, "lr": rate} for rate, group in groups.items()], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (plan.steps * _WARM_UP), 1 - step / plan.steps)
    )
    for _ in with_progress(range(plan.steps), plan.steps, "Training"):
        optimiser.zero_grad()
        next(losses).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network.weights()


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and every step would pay a page fault for the next."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, mmap_max, trim_threshold = ctypes.CDLL(None).mallopt, -4, -1
        mallopt(mmap_max, 0)
        mallopt(trim_threshold, 2**31 - 1)


def batches(plan: Plan, draw: Callable[[random.Random], _T], length: Callable[[_T], int]) -> Iterator[list[_T]]:
    """Windows of like length go together, so that little is padding."""
    rng = random.Random(plan.seed)
    while True:
        drawn = (draw(rng) for _ in range(plan.batch * _BATCHES_SORTED_TOGETHER))
        pool = sorted(drawn, key=length)
        cut = [pool[at : at + plan.batch] for at in range(0, len(pool), plan.batch)]
        rng.shuffle(cut)
        yield from cut


def word_targets(target: Supervised, config: ReaderConfig) -> tuple[list[int], list[int]]:
    """For each word, its role and whether it begins a mark."""
    roles = [config.roles.index(NO_ROLE) if target.reading else IGNORED] * len(target.passage.words)
    begins = [IGNORED] * len(roles)
    for mark in target.reading.marks if target.reading else ():
        roles[mark.start : mark.end] = [config.roles.index(mark.role)] * (mark.end - mark.start)
        begins[mark.start : mark.end] = [1] + [0] * (mark.end - mark.start - 1)
    return roles, begins


def label_index(values: Sequence[str], reading: Reading | None, name: str) -> int:
    return values.index(reading.labels[name]) if reading and name in reading.labels else IGNORED


def _mean_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits, wanted, reduction="sum") / (wanted != IGNORED).sum().clamp(min=1)
