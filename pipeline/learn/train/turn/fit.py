"""Fine-tunes the order reader, or an earlier reader of turns, on marked conversations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipeline.backends.reader.config import ReaderConfig, load_config
from pipeline.backends.reader.lexical.ensemble import lexical_file
from pipeline.backends.reader.weights import Weights, load_weights, save_weights
from pipeline.learn.dialogues import NEAREST_ROLE, TURN_LABELS, TURN_ROLES, Dialogue
from pipeline.learn.examples import read_examples
from pipeline.learn.train.lexical import fit_lexical
from pipeline.learn.train.order.fit import Plan, fit
from pipeline.learn.train.order.sampler import Errors
from pipeline.learn.train.trainer import DATA
from pipeline.learn.train.turn.windows import Windows, passage_of

_BATCH, _RATE, _LABEL_WEIGHT = 20, 2.5e-4, 0.6
# A new role starts from its nearest old one, but as much rarer.
_NEW_ROLE_BIAS = -2.0
_LEXICAL_NETWORKS = 2


def fit_turn_reader(dialogues: Sequence[Dialogue], start: Path, steps: int, seed: int, into: Path) -> None:
    old = load_config(start)
    config = ReaderConfig(name="turn", layers=old.layers, reads_turns=True, roles=TURN_ROLES, labels=TURN_LABELS)
    weights = load_weights(start, old.base)
    if not old.reads_turns:
        weights |= _widened_head(weights, old, config)
    errors, plan = Errors(config), Plan(steps, _BATCH, _RATE, seed, _LABEL_WEIGHT)
    windows = Windows(dialogues, [each.marked for each in read_examples(DATA / "orders") if each.marked], errors)
    save_weights(into, config.base, fit(config, plan, windows.draw, weights, errors.observe))
    written = [[passage_of(turn, turn.marked.reading()) for turn in each.turns] for each in dialogues]
    for number in range(1, _LEXICAL_NETWORKS + 1):
        earlier = lexical_file(start, number) if lexical_file(start, number).exists() else None
        fit_lexical(config, written, windows.draw_whole, steps, seed + number, earlier, lexical_file(into, number))
    config.save(into)


def _widened_head(weights: Weights, old: ReaderConfig, new: ReaderConfig) -> Weights:
    """The rows of the roles and of `begins` carry over. Those of the labels start at zero."""
    rows = [*(old.roles.index(NEAREST_ROLE.get(role, role)) for role in new.roles), len(old.roles)]
    weight, bias = (
        np.zeros((new.outputs, weights["head.weight"].shape[1]), np.float32),
        np.zeros(new.outputs, np.float32),
    )
    weight[: len(rows)], bias[: len(rows)] = weights["head.weight"][rows], weights["head.bias"][rows]
    bias[[new.roles.index(role) for role in NEAREST_ROLE]] += _NEW_ROLE_BIAS
    return {"head.weight": weight, "head.bias": bias}
