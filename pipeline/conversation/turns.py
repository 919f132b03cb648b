"""A conversation's turns in the order in which they were sent, whatever the order in which they came."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from pipeline.backends.reader.order.passages import CONTEXT_TURNS
from pipeline.messages import Message, make_uid
from pipeline.text import find

_WITHDRAWN = 1e18

findings_in = lru_cache(maxsize=3_000)(find)


@dataclass(frozen=True, slots=True)
class TurnReading:
    """One way to read a turn. A mark is a role and a range of characters, so it outlives a change of the tokeniser."""

    chance: float
    marks: tuple[tuple[str, int, int], ...]
    labels: tuple[tuple[str, str], ...]
    # For each product's mark, by its start, how likely the turn's other readings make it that it is wrong.
    doubts: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    author: Literal["customer", "shop"]
    sent_at: float
    text: str
    attachment: str | None = None
    reply_to: str | None = None
    sender_phone: str | None = None
    # The time of the edit that the text is from. No edit is later than a withdrawal.
    edited_at: float | None = None
    # Only its edit or its withdrawal has come so far.
    is_awaited: bool = False
    # It belongs to an order that is forgotten, and is kept for its address or its delivery charges.
    is_past: bool = False
    # The likeliest first. Empty until it is read.
    readings: tuple[TurnReading, ...] = ()
    tokens: int = 0

    @property
    def is_empty(self) -> bool:
        return not self.text.strip() and not self.attachment


def turn_of(message: Message, arrived_at: float) -> Turn:
    """An edit or a withdrawal gives a turn with the id of the one that it is for."""
    meta = message.meta
    sent_at = min(float(meta.get("sent_at", arrived_at)), arrived_at)
    author: Literal["customer", "shop"] = "shop" if meta.get("author") == "shop" else "customer"
    if withdrawn := meta.get("withdraws"):
        return Turn(withdrawn, author, sent_at, "", edited_at=_WITHDRAWN, is_awaited=True)
    attachment, reply_to, phone = meta.get("attachment"), meta.get("reply_to"), _mobile(meta.get("sender_phone"))
    turn = Turn(turn_id(message, arrived_at), author, sent_at, message.text, attachment, reply_to, phone)
    return replace(turn, id=meta["edits"], edited_at=sent_at, is_awaited=True) if meta.get("edits") else turn


def turn_id(message: Message, arrived_at: float) -> str:
    """A uid depends on the file or the offset, and so would not tell a turn that comes twice."""
    sent_at, author = float(message.meta.get("sent_at", arrived_at)), message.meta.get("author", "customer")
    return message.id if message.id != message.uid else make_uid(sent_at, author, message.text)


def with_turn(turns: tuple[Turn, ...], new: Turn) -> tuple[Turn, ...]:
    """The same tuple if the turn brings nothing new. The turns that now have another context are unread."""
    at = next((at for at, turn in enumerate(turns) if turn.id == new.id), None)
    if at is not None:
        old, new = turns[at], _merged(turns[at], new)
        if new == old:
            return turns
        turns = _unread_from((*turns[:at], *turns[at + 1 :]), at)
        at = at if new.sent_at == old.sent_at else None
    at = bisect_right(turns, new.sent_at, key=lambda turn: turn.sent_at) if at is None else at
    return (*turns[:at], replace(new, readings=()), *_unread_from(turns, at)[at:])


def _mobile(number: str | None) -> str | None:
    """WhatsApp gives the country's code too. A sender abroad has no number that a courier can call."""
    return next((phone.digits for phone in findings_in(number).phones), None) if number else None


def _merged(old: Turn, new: Turn) -> Turn:
    """The turn itself gives its time and author, and the latest edit its text."""
    own = new if old.is_awaited and (not new.is_awaited or new.sent_at < old.sent_at) else old
    latest = max(old, new, key=lambda turn: (turn.edited_at or -1, turn.text if turn.edited_at else ""))
    attachment = None if latest.edited_at == _WITHDRAWN else own.attachment
    return replace(own, text=latest.text, edited_at=latest.edited_at, attachment=attachment)


def _unread_from(turns: Sequence[Turn], start: int) -> tuple[Turn, ...]:
    stale = [at for at in range(start, len(turns)) if not turns[at].is_empty][:CONTEXT_TURNS]
    return tuple(replace(turn, readings=()) if at in stale else turn for at, turn in enumerate(turns))
