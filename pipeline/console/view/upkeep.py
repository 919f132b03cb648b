"""What follows each read of Kafka: the search index is brought up to date, and what has ended is removed."""

import sqlite3
import time
from collections.abc import Iterator

import orjson

from pipeline.console.view.chats import chat_of
from pipeline.console.view.database import unpack
from pipeline.console.view.indexer import KEPT, SEARCHED, delete_rows
from pipeline.console.view.rows import invoice_for, texts_in
from pipeline.console.view.search import tag, words_of

_TAGGED = {"orders": ("shop", "stage"), "letters": ("shop", "status", "reason")}
_AT_ONCE = 2_000
_DAY = 86_400


def has_unindexed(db: sqlite3.Connection) -> bool:
    return any(db.execute(f"SELECT 1 FROM {table}_unindexed").fetchone() for table in SEARCHED)


def index_some(db: sqlite3.Connection) -> None:
    """In the order of their ids, which is the fast one for FTS5."""
    for table in SEARCHED:
        ids = [id for (id,) in db.execute(f"SELECT id FROM {table}_unindexed ORDER BY id LIMIT {_AT_ONCE}")]
        for id in ids:
            if row := db.execute(f"SELECT * FROM {table} WHERE id = ?", [id]).fetchone():
                words = [*words_of(_texts(db, table, row)), *(tag(name, row[name]) for name in _TAGGED[table])]
                db.execute(f"REPLACE INTO {table}_words (rowid, words) VALUES (?, ?)", [id, " ".join(words)])
        db.execute(f"DELETE FROM {table}_unindexed WHERE id <= ?", [max(ids, default=-1)])


def expire(db: sqlite3.Connection, source: int, start: int, retention_days: float) -> None:
    """Drop what Kafka has dropped."""
    where = "source = ? AND offset < ?"
    for table in SEARCHED:
        chats = f"SELECT subject FROM turns WHERE {where}"
        db.execute(f"REPLACE INTO {table}_unindexed SELECT id FROM {table} WHERE subject IN ({chats})", [source, start])
    for table in KEPT:
        delete_rows(db, table, where, source, start)
    db.execute("DELETE FROM requests WHERE coalesce(at, answered) < ?", [time.time() - retention_days * _DAY])
    db.execute("UPDATE sources SET start = ? WHERE id = ?", [start, source])


def needs_scrubbing(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM facts WHERE key = 'unscrubbed'").fetchone())


def scrub(db: sqlite3.Connection) -> None:
    """An erased customer's words stay in the index until it is merged, and in the log until that is emptied."""
    for table in SEARCHED:
        db.execute(f"INSERT INTO {table}_words ({table}_words) VALUES ('optimize')")
    db.commit()
    if not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        db.execute("DELETE FROM facts WHERE key = 'unscrubbed'")


def clear(db: sqlite3.Connection) -> None:
    for table in (*KEPT, "sources", "facts", "erasures", "statuses", "requests", "orders_words", "letters_words"):
        db.execute(f"DELETE FROM {table}")


def _texts(db: sqlite3.Connection, table: str, row: sqlite3.Row) -> Iterator[str]:
    record = unpack(row["record"])
    yield from (turn.text for turn in chat_of(db, row["subject"]))
    yield from texts_in([record.get(key) for key in ("id", "uid", "order", "data", "partial", "meta", "note")])
    if table == "letters":
        yield row["text"]
        return
    invoice, booking = invoice_for(record) or "", record["booking"] or {}
    yield from (invoice, invoice.replace("-", ""))
    yield from texts_in([booking.get("tracking_code"), [each["phone"] for each in orjson.loads(row["history"])]])
