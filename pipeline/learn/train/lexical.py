"""The lexical network as torch trains it, on whole conversations. `LexicalNetwork` computes the same."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.lexical.cues import ECHOES, cues_of, echo_keys, echoes
from pipeline.backends.reader.lexical.network import ALONE, IN_CONTEXT, RECENT, load_lexical
from pipeline.backends.reader.order.passages import CONTEXT_TURNS, Passage
from pipeline.backends.reader.weights import Weights
from pipeline.learn.train.order.fit import IGNORED, Supervised, label_index, word_targets
from pipeline.learn.train.progress import with_progress

_CUE_WIDTH, _WIDTH, _INNER = 64, 128, 192
_LEAST_USES = 3
_BATCH_WORDS, _RATE, _RATE_FROM_SCRATCH, _WARM_UP = 1500, 6e-4, 3e-3, 0.03
# For a word's form, the whole word and each of its parts: so a word is often known no better than a new one will be.
_CUE_DROPOUTS, _WORD_DROPOUT, _DROPOUT = (0.02, 0.25, 0.15), 0.04, 0.15
# Varying a conversation costs as much as learning from it, so each variation is used a few times.
_REUSES = 3


class _Packed(NamedTuple):
    """Conversations, end to end. Each field is flat: by cue, by word or by turn."""

    rows: Tensor
    weights: Tensor
    dropouts: Tensor
    cue_counts: Tensor
    echoes: Tensor
    roles: Tensor
    begins: Tensor
    lengths: Tensor
    places: Tensor
    labels: Tensor


class _Layer(nn.Module):
    def __init__(self, reach: int) -> None:
        super().__init__()
        self.reach, self.out, self.back = reach, nn.Linear(3 * _WIDTH, _INNER), nn.Linear(_INNER, _WIDTH)

    def forward(self, hidden: Tensor, turns: Tensor) -> Tensor:
        rows = _standardised(hidden)
        before, after = (rows.roll(by, 0) * (turns.roll(by) == turns)[:, None] for by in (self.reach, -self.reach))
        update: Tensor = self.back(self.out(torch.cat([before, rows, after], dim=1)).relu())
        return hidden + _dropped(update, self.training)


class Network(nn.Module):
    def __init__(self, config: ReaderConfig, cues: int, start: Weights) -> None:
        super().__init__()
        self.cues, self.echoes = (
            nn.Parameter(torch.randn(cues, _CUE_WIDTH) / 50),
            nn.Parameter(torch.zeros(ECHOES, _WIDTH)),
        )
        self.widen, self.summary = nn.Linear(_CUE_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.alone, self.in_context = (nn.ModuleList(map(_Layer, reaches)) for reaches in (ALONE, IN_CONTEXT))
        self.context = nn.Linear((RECENT + 2) * _WIDTH, _WIDTH)
        self.words, self.pooled = nn.Linear(_WIDTH, len(config.roles) + 1), nn.Linear(_WIDTH, 2 * _WIDTH)
        self.labels = nn.Linear(2 * _WIDTH, sum(map(len, config.labels.values())))
        with torch.no_grad():
            for name, weight in start.items():
                self.get_parameter(name)[: len(weight)] = torch.from_numpy(weight)

    def forward(self, batch: _Packed) -> tuple[Tensor, Tensor]:
        """Logits for each word, and for each turn."""
        turns, weights = torch.repeat_interleave(batch.lengths), batch.weights
        if self.training:
            is_hidden = (torch.rand(len(turns)) < _WORD_DROPOUT).repeat_interleave(batch.cue_counts)
            weights = weights * (torch.rand(len(weights)) > batch.dropouts * (1 + 6 * is_hidden))
        starts = batch.cue_counts.cumsum(0) - batch.cue_counts
        hidden = self.widen(
            functional.embedding_bag(batch.rows, self.cues, starts, mode="sum", per_sample_weights=weights)
        )
        for layer in self.alone:
            hidden = layer(hidden, turns)
        own = _dropped(_pool(self.summary(_standardised(hidden)), turns), self.training)
        earlier = [own.roll(back, 0) * (batch.places >= back)[:, None] for back in range(1, CONTEXT_TURNS + 1)]
        context = self.context(torch.cat([own, *earlier[:RECENT], torch.stack(earlier).amax(dim=0)], dim=1))
        hidden = hidden + context.index_select(0, turns) + self.echoes.index_select(0, batch.echoes)
        for layer in self.in_context:
            hidden = layer(hidden, turns)
        hidden = _standardised(hidden)
        return self.words(hidden), self.labels(_dropped(_pool(self.pooled(hidden), turns), self.training))


def fit_lexical(
    config: ReaderConfig,
    written: Sequence[Sequence[Passage]],
    draw: Callable[[random.Random], Sequence[Supervised]],
    steps: int,
    seed: int,
    start: Path | None,
    into: Path,
) -> None:
    """It knows the cues that a few of the `written` examples use, and learns from those that `draw` gives.

    `start` and `into` are a network's files.
    """
    torch.manual_seed(seed)
    uses = Counter(
        c for each in written for c in {c for p in each for word in cues_of(p) for kind in word for c in kind}
    )
    vocabulary, weights = load_lexical(start) if start else ({}, {})
    for cue in sorted(cue for cue in uses if uses[cue] >= _LEAST_USES):
        vocabulary.setdefault(cue, len(vocabulary))
    network, rng = Network(config, len(vocabulary), weights).train(), random.Random(seed)
    rate = _RATE if start else _RATE_FROM_SCRATCH
    optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    drawn: list[_Packed] = []
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda at: min((at + 1) / (steps * _WARM_UP), 1 - at / steps)
    )
    for _ in with_progress(range(steps), steps, "Training the lexical network"):
        chosen: list[_Packed] = []
        while sum(len(each.roles) for each in chosen) < _BATCH_WORDS:
            if len(drawn) < len(written) or rng.random() < 1 / _REUSES:
                drawn.append(pack(draw(rng), vocabulary, config))
                chosen.append(drawn[-1])
            else:
                chosen.append(rng.choice(drawn))
        optimiser.zero_grad()
        _loss(network, _Packed(*map(torch.cat, zip(*chosen, strict=True))), config).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
    _save(network, vocabulary, into)


def pack(turns: Sequence[Supervised], vocabulary: dict[str, int], config: ReaderConfig) -> _Packed:
    cues, sides = [cues_of(turn.passage) for turn in turns], [turn.passage.by_shop for turn in turns]
    known = [
        [
            (vocabulary[cue], len(kind) ** -0.5 if kind is word.parts else 1, dropout)
            for kind, dropout in zip(word, _CUE_DROPOUTS, strict=True)
            for cue in kind
            if cue in vocabulary
        ]
        for turn in cues
        for word in turn
    ]
    rows, weights, dropouts = np.array([cue for word in known for cue in word], np.float32).reshape(-1, 3).T.copy()
    keys, excerpts = [*map(echo_keys, cues)], [slice(max(at - CONTEXT_TURNS, 0), at + 1) for at in range(len(turns))]
    roles, begins = zip(*(word_targets(turn, config) for turn in turns), strict=True)
    fields = (
        rows.astype(np.int32),
        weights,
        dropouts,
        [*map(len, known)],
        np.concatenate([echoes(keys[excerpt], sides[excerpt]) for excerpt in excerpts]),
        *([target for turn in each for target in (IGNORED, *turn)] for each in (roles, begins)),
        [*map(len, cues)],
        range(len(turns)),
        [[label_index(values, turn.reading, name) for name, values in config.labels.items()] for turn in turns],
    )
    return _Packed(*map(torch.as_tensor, fields))


def _loss(network: Network, batch: _Packed, config: ReaderConfig) -> Tensor:
    words, votes = network(batch)
    begins = torch.stack([-words[:, -1], words[:, -1]], dim=1) / 2
    loss = functional.cross_entropy(words[:, :-1], batch.roles) + functional.cross_entropy(begins, batch.begins) / 4
    for logits, wanted in zip(votes.split([*map(len, config.labels.values())], dim=1), batch.labels.T, strict=True):
        loss = loss + functional.cross_entropy(logits, wanted, reduction="sum") / len(wanted) / 3
    return loss


def _save(network: Network, vocabulary: dict[str, int], into: Path) -> None:
    stored: dict[str, Any] = {
        name: each.detach().numpy().astype(np.float16) for name, each in network.named_parameters()
    }
    scale = float(np.abs(stored["cues"]).max()) / 63
    stored |= {"cues": np.rint(stored["cues"] / scale).astype(np.int8), "scale": np.array([scale], np.float32)}
    stored["vocabulary"] = np.frombuffer("\n".join(vocabulary).encode(), np.uint8)
    np.savez_compressed(into, **stored)


def _pool(rows: Tensor, turns: Tensor) -> Tensor:
    """Each turn's greatest values, and at least 0."""
    return rows.new_zeros(int(turns[-1]) + 1, rows.shape[1]).scatter_reduce(
        0, turns[:, None].expand_as(rows), rows, "amax"
    )


def _dropped(rows: Tensor, is_training: bool) -> Tensor:
    """One row of random numbers serves 8, since drawing them is slow on a CPU."""
    if not is_training:
        return rows
    kept = (torch.rand(len(rows) // 8 + 1, rows.shape[1]) > _DROPOUT) / (1 - _DROPOUT)
    return rows * kept.repeat(8, 1)[: len(rows)]


def _standardised(rows: Tensor) -> Tensor:
    return functional.rms_norm(rows, rows.shape[-1:], eps=1e-5)
