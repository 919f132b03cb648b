"""From the encoder's probabilities to its best tagging, and to the alternatives that it nearly chose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from pipeline.backends.confidence import LEAST_CHANCE
from pipeline.backends.reader.config import ReaderConfig
from pipeline.backends.reader.order.encoder import Scores
from pipeline.rules.reading import NO_ROLE, Reading, group_marks
from pipeline.text import Findings


@dataclass(frozen=True, slots=True)
class Edit:
    """Changes to a tagging: by a word's position its role and whether it begins a mark, and by name a label."""

    roles: Mapping[int, str] = field(default_factory=dict)
    begins: Mapping[int, bool] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: "Edit") -> "Edit":
        return Edit({**self.roles, **other.roles}, {**self.begins, **other.begins}, {**self.labels, **other.labels})


@dataclass(frozen=True, slots=True)
class Tagging:
    """A role for each word, whether each begins a mark, and a value for each label."""

    roles: Sequence[str]
    begins: Sequence[bool]
    labels: Mapping[str, str]

    def edited(self, edit: Edit) -> "Tagging":
        roles, begins = [*self.roles], [*self.begins]
        for at, role in edit.roles.items():
            roles[at] = role
        for at, begin in edit.begins.items():
            begins[at] = begin
        return Tagging(roles, begins, {**self.labels, **edit.labels})

    def reading(self, findings: Findings) -> Reading:
        return Reading(findings, group_marks(findings.words, self.roles, self.begins), self.labels)


@dataclass(frozen=True, slots=True)
class Alternative:
    chance: float
    edit: Edit


def with_known_products(scores: Scores, config: ReaderConfig, names: Iterable[tuple[int, int]]) -> Scores:
    """Make one item of each range of words that is a catalogue's name, if the encoder saw an item in any of them."""
    roles, begins, item = scores.roles.copy(), scores.begins.copy(), config.roles.index("item")
    for start, end in names:
        if roles[start:end, item].max() > 0.5:
            roles[start:end], begins[start + 1 : end] = 0, 0
            roles[start:end, item] = 1
            # The name's end is known too, unless the encoder holds that the product goes on.
            if end < len(roles) and roles[end].argmax() != item:
                roles[end, item] = 0
    return replace(scores, roles=roles, begins=begins)


def best_tagging(scores: Scores, config: ReaderConfig) -> Tagging:
    roles = [config.roles[best] for best in scores.roles.argmax(axis=1).tolist()]
    labels = {name: config.labels[name][chances.argmax()] for name, chances in scores.labels.items()}
    return Tagging(roles, (scores.begins > 0.5).tolist(), labels)


def alternatives(scores: Scores, config: ReaderConfig, best: Tagging) -> list[Alternative]:
    """The likeliest first."""
    found = [*_other_roles(scores, config, best), *_other_edges(scores, best), *_other_labels(scores, config, best)]
    return sorted(found, key=lambda alternative: -alternative.chance)


def _other_roles(scores: Scores, config: ReaderConfig, best: Tagging) -> Iterator[Alternative]:
    """For one word, and for each run of neighbours that have the same best role and the same other one."""
    near: dict[str, dict[int, float]] = {}
    for at, column in np.argwhere(scores.roles > LEAST_CHANCE).tolist():
        if config.roles[column] != best.roles[at]:
            near.setdefault(config.roles[column], {})[at] = float(scores.roles[at, column])
    for role, chances in near.items():
        yield from (Alternative(chance, Edit({at: role})) for at, chance in chances.items())
        for _, numbered in groupby(enumerate(chances), lambda pair: (pair[1] - pair[0], best.roles[pair[1]])):
            if len(run := [at for _, at in numbered]) > 1:
                yield Alternative(min(chances[at] for at in run), Edit(dict.fromkeys(run, role)))


def _other_edges(scores: Scores, best: Tagging) -> Iterator[Alternative]:
    """A mark cut in two, or two neighbours joined."""
    chances = np.minimum(scores.begins, 1 - scores.begins)
    for at in np.flatnonzero(chances > LEAST_CHANCE).tolist():
        if at and best.roles[at - 1] == best.roles[at] != NO_ROLE:
            yield Alternative(float(chances[at]), Edit(begins={at: not best.begins[at]}))


def _other_labels(scores: Scores, config: ReaderConfig, best: Tagging) -> Iterator[Alternative]:
    for name, values in config.labels.items():
        for value, chance in zip(values, scores.labels[name].tolist(), strict=True):
            if chance > LEAST_CHANCE and value != best.labels[name]:
                yield Alternative(chance, Edit(labels={name: value}))
