"""New examples from given ones, in ways that keep the answer right whatever the task."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from pipeline.backends.reader.generic.slots import OneOf, Quote, Slot, SomeOf
from pipeline.learn.train.generic.align import AlignedExample, align_example
from pipeline.learn.train.noise import mistype, romanise_loosely
from pipeline.learn.train.training_set import UnalignedError
from pipeline.records import Json

_JOIN_CHANCE = 0.2
_SWAP_CHANCE = 0.5


def _unpunctuate(text: str, rng: random.Random) -> str:
    return re.sub(r"[,.।!?](?!\S)|\n", " ", text)


def _join_endings(text: str, rng: random.Random) -> str:
    """A negation or a classifier is typed as a word of its own, or as an ending: ছিল না and ছিলনা."""
    return re.sub(r"(?<=[^\s\d,.।!?]) (?=(?:না|নাই|নি|টা|টি|na|nai|ni|ta)(?![^\s,.।!?]))", "", text)


_HABITS = ((_join_endings, 0.3), (romanise_loosely, 0.4), (mistype, 0.6), (_unpunctuate, 0.3))


class GenericAugmenter:
    def __init__(self, slots: Sequence[Slot], examples: Sequence[AlignedExample]) -> None:
        self._slots = slots
        self._quoted = [slot.name for slot in slots if isinstance(slot, Quote)]
        self._sets = [slot.name for slot in slots if isinstance(slot, SomeOf)]
        self._unquoting: defaultdict[str, list[AlignedExample]] = defaultdict(list)
        self._quotes: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for example in examples:
            if example.is_in_field and not example.spans:
                self._unquoting[self._choices(example.answer)].append(example)
            for name, spans in example.spans.items():
                self._quotes[name, self._labels(example.answer)].append(spans[0].text)

    def vary(self, example: AlignedExample, rng: random.Random) -> AlignedExample:
        """If the answer can no longer be found in the varied text, the example is returned as it was."""
        habits = [habit for habit, chance in _HABITS if rng.random() < chance]

        def retype(text: str) -> str:
            for habit in habits:
                text = habit(text, rng)
            return text

        text, answer = self._retyped(example, retype, rng)
        if answer and rng.random() < _JOIN_CHANCE and (alike := self._unquoting[self._choices(answer)]):
            # Two messages that make the same choices make them together too, and their sets add up.
            other = rng.choice(alike)
            text = rng.choice((". ", ", ", "\n")).join(rng.sample([text, retype(other.findings.text)], 2))
            answer |= {name: [*(answer[name] or ()), *(other.answer[name] or ())] for name in self._sets}
        try:
            return align_example(self._slots, text, answer)
        except UnalignedError:
            return example

    def _retyped(self, example: AlignedExample, retype: Callable[[str], str], rng: random.Random) -> tuple[str, Json]:
        """A quoted piece may be what decides a label, so its stand-in comes from a message with the same labels."""
        text, answer, parts, at = example.findings.text, dict(example.answer), [], 0
        quotes = [(example.spans[name][0], name) for name in self._quoted if name in example.spans]
        for span, name in sorted(quotes, key=lambda quote: quote[0].start):
            if span.start >= at:
                swapped = rng.random() < _SWAP_CHANCE
                answer[name] = retype(rng.choice(self._quotes[name, self._labels(answer)]) if swapped else span.text)
                parts += [retype(text[at : span.start]), answer[name]]
                at = span.end
        return "".join([*parts, retype(text[at:])]), answer

    def _choices(self, answer: Json) -> str:
        return repr([slot.labels_of(answer[slot.name]) for slot in self._slots if isinstance(slot, OneOf)])

    def _labels(self, answer: Json) -> str:
        return repr([slot.labels_of(answer[slot.name]) for slot in self._slots])
