"""A conversation's turns, as they came and as they stand after edits and withdrawals."""

import sqlite3
from functools import reduce

import orjson

from pipeline.conversation.turns import Turn, with_turn

_KEPT = ("id", "author", "sent_at", "text", "attachment", "edited_at", "is_awaited")


def pack_turn(turn: Turn) -> bytes:
    return orjson.dumps([getattr(turn, name) for name in _KEPT])


def chat_of(db: sqlite3.Connection, subject: str) -> list[Turn]:
    """In the order in which they were sent, each once."""
    rows = db.execute("SELECT turn FROM turns WHERE subject = ? ORDER BY rowid", [subject])
    versions: dict[str, list[Turn]] = {}
    for (packed,) in rows:
        turn = Turn(**dict(zip(_KEPT, orjson.loads(packed), strict=True)))
        versions.setdefault(turn.id, []).append(turn)
    merged = (reduce(with_turn, own[1:], tuple(own[:1]))[0] for own in versions.values())
    return sorted((turn for turn in merged if not turn.is_empty), key=lambda turn: turn.sent_at)
