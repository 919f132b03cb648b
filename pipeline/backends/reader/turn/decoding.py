"""From the encoder's probabilities for a turn to its best tagging, and to those that it nearly chose.

Roles come in families: a product may be ordered, asked about or dropped. The families cut the turn into pieces, and
each piece then takes one role as a whole, so that doubt about the role never tears a name apart.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

import numpy as np

from pipeline.backends.reader.arrays import Array, softmax
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.order.encoder import Scores
from pipeline.backends.reader.order.tagging import Alternative, Edit, Tagging
from pipeline.rules.reading import NO_ROLE

# The network is surer than it is right.
_TEMPERATURE = 1.5
_LEAST_CHANCE = 0.06
# What is this likely leaves no rival the least chance, even once softened.
_BEYOND_DOUBT = 0.998
_CHARGES = ("delivery", "prepaid_delivery", "city_delivery", "suburb_delivery", "outside_delivery", "unit_delivery")
_FAMILIES = (
    ("item", "mentioned_item", "dropped_item"),
    ("variant", "mentioned_variant", "dropped_variant"),
    ("count", "mentioned_count"),
    ("address", "mentioned_place", "dropped_address"),
    ("price", "unit_price", "group_price", "subtotal", "total", "discount", "advance", "rest", *_CHARGES),
)
_FAMILY_OF = {role: family[0] for family in _FAMILIES for role in family}


def taggings(scores: Scores, config: ReaderConfig) -> tuple[Tagging, list[Alternative]]:
    """The best one, and the edits of it from the likeliest down."""
    kin = _kin(config.roles)
    leading = (scores.roles @ kin).argmax(axis=1).tolist()
    pieces = list(_pieces([_family(config.roles[at]) for at in leading], scores.begins))
    roles = [NO_ROLE] * len(leading)
    for piece in pieces:
        own = scores.roles[piece.start : piece.stop].sum(axis=0) * kin[leading[piece.start]]
        roles[piece.start : piece.stop] = [config.roles[own.argmax()]] * len(piece)
    labels = {name: config.labels[name][each.argmax()] for name, each in scores.labels.items()}
    best = Tagging(roles, (scores.begins > 0.5).tolist(), labels)
    is_one_role_each = [config.roles[at] for at in scores.roles.argmax(axis=1).tolist()] == roles
    if is_one_role_each and scores.is_surer_than(_BEYOND_DOUBT):
        return best, sorted(_other_cuts(scores.begins, best), key=lambda other: -other.chance)
    chances = _softened(scores.roles)
    families = chances @ kin
    others = [
        *(other for piece in pieces for other in _other_roles(piece, chances, config.roles, best)),
        *(other for piece in pieces for other in _other_edges(piece, families, config.roles, best)),
        *_new_marks(chances, config.roles, best),
        *_other_cuts(scores.begins, best),
        *_other_labels(scores, config, best),
    ]
    return best, sorted(others, key=lambda other: -other.chance)


def _family(role: str) -> str:
    return _FAMILY_OF.get(role, role)


@cache
def _kin(roles: tuple[str, ...]) -> Array:
    """1 for two roles of one family."""
    return np.array([[_family(one) == _family(other) for other in roles] for one in roles], np.float32)


def _softened(chances: Array) -> Array:
    return softmax(np.log(chances + 1e-12) / _TEMPERATURE)


def _pieces(families: Sequence[str], begins: Array) -> Iterator[range]:
    start = 0
    for end in range(1, len(families) + 1):
        if end == len(families) or families[end] != families[start] or begins[end] > 0.5:
            if families[start] != NO_ROLE:
                yield range(start, end)
            start = end


def _other_roles(piece: range, chances: Array, roles: tuple[str, ...], best: Tagging) -> Iterator[Alternative]:
    mean = chances[piece.start : piece.stop].sum(axis=0) / len(piece)
    for column in np.flatnonzero(mean >= _LEAST_CHANCE).tolist():
        if roles[column] != best.roles[piece.start]:
            yield Alternative(float(mean[column]), Edit(dict.fromkeys(piece, roles[column])))


def _other_edges(piece: range, families: Array, roles: tuple[str, ...], best: Tagging) -> Iterator[Alternative]:
    """The piece with words more or fewer at either end. `families` has the chance of each role's family."""
    role = best.roles[piece.start]
    inside = families[:, roles.index(role)].tolist()
    for outward in (range(piece.start - 1, -1, -1), range(piece.stop, len(inside))):
        for length in range(1, len(outward) + 1):
            words = outward[:length]
            if best.roles[words[-1]] == role or (chance := min(inside[at] for at in words)) < _LEAST_CHANCE:
                break
            joined = range(min(piece.start, *words) + 1, min(max(piece.stop - 1, *words) + 2, len(inside)))
            begins = {at: at not in piece and at not in words and best.begins[at] for at in joined}
            yield Alternative(chance, Edit(dict.fromkeys(words, role), begins))
    for inward in (piece, piece[::-1]):
        for words in (inward[:length] for length in range(1, len(piece))):
            if (chance := 1 - max(inside[at] for at in words)) < _LEAST_CHANCE:
                break
            other = int((families[words].mean(axis=0) * (1 - _kin(roles)[roles.index(role)])).argmax())
            yield Alternative(chance, Edit(dict.fromkeys(words, roles[other])))


def _new_marks(chances: Array, roles: tuple[str, ...], best: Tagging) -> Iterator[Alternative]:
    """Each run of unmarked words that nearly took a role, apart from any mark of its family."""
    near = (chances >= _LEAST_CHANCE) & np.array([role == NO_ROLE for role in best.roles], bool)[:, None]
    for column in np.flatnonzero(near.any(axis=0)).tolist():
        for _, numbered in groupby(enumerate(np.flatnonzero(near[:, column]).tolist()), lambda pair: pair[1] - pair[0]):
            run = [at for _, at in numbered]
            beside = {_family(role) for role in best.roles[max(run[0] - 1, 0) : run[-1] + 2]}
            if _family(roles[column]) not in beside:
                peak = chances[run, column].max()
                run = [at for at in run if chances[at, column] >= peak / 3]
                yield Alternative(float(chances[run, column].mean()), Edit(dict.fromkeys(run, roles[column])))


def _other_cuts(begins: Array, best: Tagging) -> Iterator[Alternative]:
    """A mark cut in two, or two neighbours joined."""
    chances = _softened(np.stack([begins, 1 - begins], axis=1)).min(axis=1)
    for at in np.flatnonzero(chances >= _LEAST_CHANCE).tolist():
        if at and best.roles[at - 1] == best.roles[at] != NO_ROLE:
            yield Alternative(float(chances[at]), Edit(begins={at: not best.begins[at]}))


def _other_labels(scores: Scores, config: ReaderConfig, best: Tagging) -> Iterator[Alternative]:
    for name, values in config.labels.items():
        for value, chance in zip(values, _softened(scores.labels[name]).tolist(), strict=True):
            if chance >= _LEAST_CHANCE and value != best.labels[name]:
                yield Alternative(chance, Edit(labels={name: value}))
