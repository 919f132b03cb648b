"""Gives turns their readings, each after the few turns before it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from pipeline.backends.reader.order.passages import CONTEXT_TURNS, Passage
from pipeline.backends.reader.order.tagging import Tagging
from pipeline.backends.reader.turn.reader import Tagged, TurnReader
from pipeline.conversation.facts.edges import PRODUCTS
from pipeline.conversation.turns import Turn, TurnReading, findings_in
from pipeline.text import Findings

_MOST_READ_AHEAD = 5_000

_Excerpt = Sequence[Turn]
_Key = tuple[tuple[str, str, str, str | None], ...]


class Tagger:
    def __init__(self, reader: TurnReader) -> None:
        self._reader = reader
        # None while it is still to come from the batch that was last begun.
        self._ahead: dict[_Key, Tagged | None] = {}
        self._coming: Iterator[tuple[_Key, Tagged]] = iter(())

    def read_ahead(self, conversations: Iterable[Sequence[Turn]]) -> None:
        """Begin on the unread turns of many conversations, since a batch is faster. It changes no reading."""
        self._ahead.update(self._coming)
        for key in [*islice(self._ahead, max(len(self._ahead) - _MOST_READ_AHEAD, 0))]:
            del self._ahead[key]
        unread = ((_key(excerpt), excerpt) for turns in conversations for excerpt in _unread(turns))
        new = {key: excerpt for key, excerpt in unread if key not in self._ahead}
        self._coming = zip(new, self._tag([*new.values()]), strict=True)
        self._ahead |= dict.fromkeys(new)

    def read(self, turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
        excerpts = _unread(turns)
        ready = [self._take(_key(excerpt)) for excerpt in excerpts]
        rest = self._tag([excerpt for excerpt, tagged in zip(excerpts, ready, strict=True) if not tagged])
        read = {new.id: _read(new, own or next(rest)) for (*_, new), own in zip(excerpts, ready, strict=True)}
        return tuple(read.get(turn.id, turn) for turn in turns) if read else turns

    def _take(self, key: _Key) -> Tagged | None:
        while key in self._ahead and not self._ahead[key] and (pair := next(self._coming, None)):
            self._ahead.update([pair])
        return self._ahead.pop(key, None)

    def _tag(self, excerpts: Sequence[_Excerpt]) -> Iterator[Tagged]:
        return iter(self._reader.tag([[*map(_passage, excerpt)] for excerpt in excerpts]) if excerpts else ())


def _unread(turns: Sequence[Turn]) -> list[_Excerpt]:
    """Each unread turn, after its context."""
    said = [turn for turn in turns if not turn.is_empty]
    return [said[max(at - CONTEXT_TURNS, 0) : at + 1] for at, turn in enumerate(said) if not turn.readings]


def _key(excerpt: _Excerpt) -> _Key:
    return tuple((turn.id, turn.author, turn.text, turn.attachment) for turn in excerpt)


def _passage(turn: Turn) -> Passage:
    return Passage(findings_in(turn.text).words, turn.author == "shop", turn.attachment, turn.text)


def _read(turn: Turn, tagged: Tagged) -> Turn:
    distinct: dict[object, TurnReading] = {}
    for reading in (_stored(chance, tagging, findings_in(turn.text)) for chance, tagging in tagged.taggings):
        distinct.setdefault((reading.marks, reading.labels), reading)
    return replace(turn, readings=_with_doubts([*distinct.values()]), tokens=tagged.tokens)


def _stored(chance: float, tagging: Tagging, findings: Findings) -> TurnReading:
    words = findings.words
    marks = tuple(
        (role, words[start].start, words[end - 1].end) for role, start, end in tagging.reading(findings).marks
    )
    return TurnReading(round(chance, 4), marks, tuple(tagging.labels.items()))


def _with_doubts(readings: Sequence[TurnReading]) -> tuple[TurnReading, ...]:
    names = [{(start, end) for role, start, end in reading.marks if role in PRODUCTS} for reading in readings]
    doubts = {
        name: round(sum(other.chance for other, own in zip(readings, names, strict=True) if name not in own), 2)
        for name in set().union(*names)
    }
    return tuple(
        replace(reading, doubts=tuple((name[0], doubts[name]) for name in sorted(own) if doubts[name]))
        for reading, own in zip(readings, names, strict=True)
    )
