"""A turn with the facts of each of its readings."""

from bisect import bisect_left, bisect_right
from functools import lru_cache

from pipeline.conversation.facts.edges import with_whole_edges
from pipeline.conversation.facts.facts import Facts
from pipeline.conversation.turns import Turn, TurnReading, findings_in
from pipeline.rules.reading import Mark, Reading


class ReadTurn:
    def __init__(self, turn: Turn) -> None:
        self.turn, self._facts = turn, dict[int, Facts]()
        self.best = self.facts(0)
        self.may_give_phone = any(role == "phone" for reading in turn.readings for role, _, _ in reading.marks)

    def facts(self, number: int) -> Facts:
        if number not in self._facts:
            self._facts[number] = _facts(self.turn, self.turn.readings[number])
        return self._facts[number]


# The same turn gives the same objects, by which what was worked out from them is found again.
read_turn = lru_cache(maxsize=4_000)(ReadTurn)


def _facts(turn: Turn, stored: TurnReading) -> Facts:
    findings, by_shop = findings_in(turn.text), turn.author == "shop"
    starts, ends = [word.start for word in findings.words], [word.end for word in findings.words]
    marks = [Mark(role, bisect_right(ends, start), bisect_left(starts, end)) for role, start, end in stored.marks]
    reading = Reading(findings, [mark for mark in marks if mark.start < mark.end], dict(stored.labels))
    own = (turn.attachment, turn.reply_to, turn.sender_phone, dict(stored.doubts), turn.is_past)
    return Facts(turn.id, by_shop, turn.sent_at, with_whole_edges(reading, by_shop), *own)
