"""Fine-tunes the generic reader's encoder."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.backends.reader.config import ReaderConfig, load_config
from pipeline.backends.reader.generic.slots import Slot, SpanSlot
from pipeline.backends.reader.generic.tuned import encoder_config
from pipeline.backends.reader.order.passages import Passage
from pipeline.backends.reader.weights import Weights, load_weights
from pipeline.learn.train.generic.align import AlignedExample
from pipeline.learn.train.generic.fit import label_loss, span_loss, wanted_values
from pipeline.learn.train.order.fit import Plan, batches, optimise
from pipeline.learn.train.order.network import Network

# A span's loss starts far above a label's, and would leave the labels little of the clipped gradient.
_SPAN_WEIGHT = 0.4


def tune(
    config: ReaderConfig,
    slots: Sequence[Slot],
    plan: Plan,
    draw: Callable[[random.Random], AlignedExample],
    start: Path,
) -> Weights:
    torch.manual_seed(plan.seed)
    network = Network(encoder_config(config), _carried(start, encoder_config(config)))
    spans = [slot for slot in slots if isinstance(slot, SpanSlot)]

    def loss(batch: Sequence[AlignedExample]) -> Tensor:
        logits = network([[Passage(each.findings.words)] for each in batch])
        total = torch.zeros(())
        if config.labels:
            votes = torch.cat([*logits.labels.values()], dim=1)
            total = total + label_loss(config.labels, wanted_values(config.labels, slots, batch))(votes)
        if spans and (answered := [each for each in batch if each.is_in_field]):
            # The words beyond the first window get logits of 0.
            longest = max(len(each.findings.words) for each in batch)
            rows = functional.pad(logits.roles, (0, 0, 0, longest - logits.roles.shape[1]))
            own = (row[: len(each.findings.words)] for row, each in zip(rows, batch, strict=True) if each.is_in_field)
            words = torch.cat([*own])
            total = total + _SPAN_WEIGHT * span_loss(spans, answered)(words[:, 1:] - words[:, :1])
        return total / len(batch) if total.requires_grad else logits.roles.sum() * 0

    return optimise(network, plan, map(loss, batches(plan, draw, lambda each: len(each.findings.words))))


def _carried(start: Path, new: ReaderConfig) -> Weights:
    """The old encoder's weights, with its head laid out for the new outputs. One that is new starts as zeros."""
    old = load_config(start)
    weights, rows = load_weights(start, old.base), _rows(encoder_config(old)) if old.tuned_layers else []
    taken = [rows.index(row) if row in rows else -1 for row in _rows(new)]
    for name in ("head.weight", "head.bias"):
        weights[name] = np.concatenate([weights[name], np.zeros_like(weights[name][:1])])[taken]
    return weights


def _rows(config: ReaderConfig) -> list[object]:
    """What each row of the head stands for: see `ReaderConfig.outputs`."""
    votes = ((label, value) for label, values in config.labels.items() for value in (None, *values))
    return [*config.roles, None, *votes]
