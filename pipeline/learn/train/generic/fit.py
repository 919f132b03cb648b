"""Fits the generic reader's two linear models. Each starts from old weights, and is regularised towards them."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pipeline.backends.reader.arrays import Array
from pipeline.backends.reader.generic.features import message_features, word_features
from pipeline.backends.reader.generic.slots import IN_FIELD, Labels, Slot, SpanSlot, words_of
from pipeline.backends.reader.generic.weights import POSITIONS, LinearModel
from pipeline.learn.train.generic.align import AlignedExample
from pipeline.learn.train.generic.regression import DenseFeatures, Loss, SparseFeatures, added, regress

_LABEL_FEATURE_STD, _LABEL_VECTOR_STD = 3.0, 2.0
_SPAN_FEATURE_STD, _SPAN_VECTOR_STD = 8.0, 2.5
_VECTOR_WEIGHT = 0.7
_SMOOTHING = 0.5


class FitData(NamedTuple):
    """Examples and their words' embeddings. They hold about `copies` variations of each example, which count as one."""

    examples: Sequence[AlignedExample]
    vectors: Sequence[Array]
    copies: float
    steps: int


def fit_labels(labels: Labels, slots: Sequence[Slot], data: FitData, old: LinearModel) -> LinearModel:
    """Features and embeddings are fitted apart: together, the features would overfit and the embeddings go unused."""
    examples, vectors, copies, steps = data
    if not labels:
        return old
    wanted, widths = wanted_values(labels, slots, examples), [*map(len, labels.values())]
    loss = label_loss(labels, wanted, copies)
    bags, means = (
        [message_features(each.findings.words) for each in examples],
        np.stack([v.mean(axis=0) for v in vectors]),
    )
    features, centred = SparseFeatures(bags), DenseFeatures(means)
    # A feature whose counts differ more between a label's values is regularised less, as in NB-SVM.
    counts = features.transpose_matmul(wanted * features.sizes[:, None] ** 0.5) / copies + _SMOOTHING
    rates = torch.split((counts / counts.sum(dim=0)).log(), widths, dim=1)
    log_ratios = torch.cat([(part.amax(1, True) - part.amin(1, True)).expand_as(part) for part in rates], dim=1)
    prior_std = _LABEL_FEATURE_STD * (0.5 + log_ratios)
    [of_features] = regress([(features, prior_std)], torch.from_numpy(old.score_features(bags)), loss, steps)
    before = torch.from_numpy(old.score_vectors(means)) / _VECTOR_WEIGHT
    [of_vector] = regress([(centred, _LABEL_VECTOR_STD)], before, loss, steps)
    return added(old, features, of_features, _VECTOR_WEIGHT * centred.for_raw(of_vector))


def fit_spans(slots: Sequence[SpanSlot], data: FitData, old: LinearModel) -> LinearModel:
    if not slots:
        return old
    in_field = [each.is_in_field for each in data.examples]
    examples, vectors = [*compress(data.examples, in_field)], [*compress(data.vectors, in_field)]
    loss, steps = span_loss(slots, examples, data.copies), data.steps
    bags, rows = [bag for each in examples for bag in word_features(each.findings.words)], np.concatenate(vectors)
    features, centred = SparseFeatures(bags), DenseFeatures(rows)
    before = torch.from_numpy(old.score_features(bags) + old.score_vectors(rows))
    of_features, of_vector = regress([(features, _SPAN_FEATURE_STD), (centred, _SPAN_VECTOR_STD)], before, loss, steps)
    return added(old, features, of_features, centred.for_raw(of_vector))


def wanted_values(labels: Labels, slots: Sequence[Slot], examples: Sequence[AlignedExample]) -> Tensor:
    """For each example, whether it has each value of each label. One that is out of the field has no other label."""

    def chosen(example: AlignedExample) -> dict[str, str]:
        if not example.is_in_field:
            return {IN_FIELD: "false"}
        own = {label: value for slot in slots for label, value in slot.labels_of(example.answer[slot.name]).items()}
        return own | {IN_FIELD: "true"}

    columns = [(label, value) for label in labels for value in labels[label]]
    return torch.tensor([[own.get(label) == value for label, value in columns] for own in map(chosen, examples)])


def label_loss(labels: Labels, wanted: Tensor, copies: float = 1) -> Loss:
    def loss(logits: Tensor) -> Tensor:
        parts = torch.split(logits, [*map(len, labels.values())], dim=1)
        return -(torch.cat([part.log_softmax(dim=1) for part in parts], dim=1) * wanted).sum() / copies

    return loss


def span_loss(slots: Sequence[SpanSlot], examples: Sequence[AlignedExample], copies: float = 1) -> Loss:
    losses = [_span_loss(slot, examples) for slot in slots]

    def loss(logits: Tensor) -> Tensor:
        parts = zip(losses, torch.split(logits, len(POSITIONS), dim=1), strict=True)
        return torch.stack([of_slot(part) for of_slot, part in parts]).sum().float() / copies

    return loss


def _span_loss(slot: SpanSlot, examples: Sequence[AlignedExample]) -> Loss:
    """The negative log-likelihood of each example's span under `SpanSlot.read`, from the logits of all words."""
    options, rights, words = [], [], 0
    for example in examples:
        bounds = slot.bounds(example.findings)
        wanted = np.array([words_of(span, example.findings) for span in example.spans.get(slot.name, ())]).reshape(
            -1, 2
        )
        rights.append((bounds[:, None] == wanted).all(axis=2).any(axis=1))
        options.append(bounds + words)
        words += len(example.findings.words)
    starts, stops = torch.from_numpy(np.concatenate(options)).T.contiguous()
    owners = torch.repeat_interleave(torch.tensor([*map(len, options)]))
    right = torch.from_numpy(np.concatenate(rights)).nonzero()[:, 0]
    none_is_right = torch.tensor([not each.any() for each in rights])
    none_is_open = none_is_right | slot.may_be_none

    def loss(logits: Tensor) -> Tensor:
        first, inside, last = logits.double().T
        sums = inside.cumsum(0)
        pieces = (first + inside - sums).index_select(0, starts) + (sums + last).index_select(0, stops - 1)
        return _log_sums(pieces, owners, none_is_open) - _log_sums(pieces[right], owners[right], none_is_right)

    return loss


def _log_sums(logits: Tensor, owners: Tensor, with_none: Tensor) -> Tensor:
    """The sum of each owner's log-sum-exp. None has a logit of 0."""
    none = torch.where(with_none, 0, -torch.inf).double()
    peaks = none.scatter_reduce(0, owners, logits.detach(), "amax")
    return ((none - peaks).exp().index_add(0, owners, (logits - peaks[owners]).exp()).log() + peaks).sum()
