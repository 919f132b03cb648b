"""From Kafka's records to the view's rows. Each method of `Indexer` takes one record of one topic."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from aiokafka import ConsumerRecord

from pipeline.console.view.chats import pack_turn
from pipeline.console.view.database import first_id, pack
from pipeline.console.view.requests import note_command, note_outcome, note_stale, note_state
from pipeline.console.view.rows import amounts_in, as_order, is_whole, letter_summary, origin_of, shop_key, stage_of
from pipeline.conversation.commands import Command
from pipeline.conversation.records import Erasure, Subject, subject_of
from pipeline.conversation.turns import turn_of
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.stream.conversations.formats import TurnRecord
from pipeline.stream.replay.formats import SETTLED, State
from pipeline.stream.replay.summaries import text_of

# The tables whose rows end with their record, or when their subject is erased.
KEPT = ("turns", "orders", "letters", "results")
SEARCHED = ("orders", "letters")
# A person may hurry an order on that did not need them.
_ROUTINE = ("released", "booked")


@dataclass(frozen=True, slots=True)
class Indexer:
    db: sqlite3.Connection
    source: int
    settings: Settings

    def note_all(self, note: Callable[["Indexer", ConsumerRecord], None], records: Sequence[ConsumerRecord]) -> None:
        for record in records:
            try:
                note(self, record)
            except (AttributeError, LookupError, OverflowError, TypeError, ValueError, sqlite3.ProgrammingError):
                continue  # a record that no worker wrote counts for nothing
        note_stale(self.db)

    def state(self, record: ConsumerRecord) -> None:
        key, value = record.key, record.value
        if value is None:
            self.db.execute("DELETE FROM statuses WHERE uid = ?", [key.decode()])
        elif key.startswith(b"request:"):
            note_outcome(self.db, orjson.loads(value))
        elif key.startswith(b"erased:"):
            self._erase(Erasure(**orjson.loads(value)).erased, record.timestamp)
        elif state := State.parse(value):
            status = "replayed" if state.reason == SETTLED else state.status
            self.db.execute("REPLACE INTO statuses VALUES (?, ?, ?)", [state.uid, state.replays, status])
            self._set_status(status, "uid = ?", state.uid)
            note_state(self.db, state, record.timestamp / 1000)
        else:
            self.db.execute("REPLACE INTO facts VALUES (?, ?)", [key.decode(), value])

    def turn(self, record: ConsumerRecord) -> None:
        if turn := TurnRecord.parse(record.value):
            own, subject = turn_of(turn.message, turn.arrived_at), Subject(turn.shop, turn.conversation).key
            # By when it was sent, since a turn may come again after its erasure.
            if row := self._place(record, subject, min(record.timestamp, int(own.sent_at * 1000))):
                self._put("turns", row | {"turn": pack_turn(own)})
                for table in SEARCHED:
                    self._unindex(table, "subject = ?", subject)
        elif (command := Command.parse(record.value)) and command.order:
            note_command(self.db, command)

    def event(self, record: ConsumerRecord) -> None:
        event = orjson.loads(record.value)
        if event["event"] == "erased":
            return delete_rows(self.db, "orders", "name = ?", event["order"])
        is_needed = bool(event.get("by")) and event["event"] not in _ROUTINE
        return self._order(record, event, record.value, is_needed)

    def result(self, record: ConsumerRecord) -> None:
        result = orjson.loads(record.value)
        if result["replays"] and (row := self._place(record, subject_of(result).key)):
            self._put("results", row | {"origin": origin_of(result), "record": pack(record.value)})
        order = as_order(result, record.timestamp / 1000)
        self._order(record, order, orjson.dumps(order), is_needed=bool(result["replays"]))

    def letter(self, record: ConsumerRecord) -> None:
        letter = orjson.loads(record.value)
        uid, replays, text = str(letter["uid"]), int(letter["replays"]), text_of(letter, self.settings)
        old = self.db.execute("SELECT id, replays FROM letters WHERE uid = ?", [uid]).fetchone()
        if (old and old["replays"] > replays) or not (row := self._place(record, subject_of(letter).key)):
            return
        state = self.db.execute("SELECT status FROM statuses WHERE uid = ?", [uid]).fetchone()
        target = str(letter["id"]) if "turns" in letter else uid
        # It keeps the time of the message's first letter.
        row |= {"id": old["id"] if old else self._free_id("letters", record.timestamp / 1000), "uid": uid}
        row |= {"shop": shop_key(letter), "status": state["status"] if state else "open", "replays": replays}
        row |= {"reason": letter["errors"][0]["code"], "target": target, "text": text, "record": pack(record.value)}
        self._put("letters", row | {"summary": orjson.dumps(letter_summary(letter, text))})
        self._unindex("letters", "uid = ?", uid)
        self._set_status("replayed", "target = ? AND uid != ? AND status = 'dismissed'", target, uid)

    def _order(self, record: ConsumerRecord, event: Json, value: bytes, is_needed: bool) -> None:
        if not is_whole(event):
            return
        name, revision, data = str(event["order"]), int(event["revision"]), event["data"]
        old = self.db.execute("SELECT id, revision, by_person, history FROM orders WHERE name = ?", [name]).fetchone()
        if (old and old["revision"] >= revision) or not (row := self._place(record, subject_of(event).key)):
            return
        total, collect = amounts_in(data)
        told = {"total": total, "collect": collect, "phone": str(data.get("phone") or "") or None}
        entry = {key: event.get(key) for key in ("revision", "event", "at", "by")} | told
        history = [*(orjson.loads(old["history"]) if old and old["revision"] else ()), entry]
        row |= {"id": old["id"] if old else self._free_id("orders", event["at"]), "name": name, "revision": revision}
        row |= {
            "shop": shop_key(event),
            "stage": stage_of(event),
            "by_person": is_needed or bool(old and old["by_person"]),
        }
        self._put("orders", row | told | {"history": orjson.dumps(history), "record": pack(value)})
        self._unindex("orders", "name = ?", name)

    def _erase(self, subject: str, written: int) -> None:
        self.db.execute("REPLACE INTO erasures VALUES (?, ?)", [subject, written])
        before = self.db.total_changes
        for table in KEPT:
            delete_rows(self.db, table, "subject = ? AND written <= ?", subject, written)
        if self.db.total_changes > before:
            self.db.execute("REPLACE INTO facts VALUES ('unscrubbed', ?)", [time.time()])

    def _place(self, record: ConsumerRecord, subject: str, written: int | None = None) -> Json | None:
        """The columns that every kept row has. None if the record is erased."""
        written = record.timestamp if written is None else written
        if self.db.execute("SELECT 1 FROM erasures WHERE subject = ? AND written >= ?", [subject, written]).fetchone():
            return None
        return {"subject": subject, "written": written, "source": self.source, "offset": record.offset}

    def _put(self, table: str, row: Json) -> None:
        self.db.execute(
            f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
        )

    def _free_id(self, table: str, seconds: float) -> int:
        first = first_id(seconds)
        query = f"SELECT max(id) FROM {table} WHERE id >= ? AND id < ?"
        id = (self.db.execute(query, [first, first_id(seconds + 0.0015)]).fetchone()[0] or first - 1) + 1
        while self.db.execute(f"SELECT 1 FROM {table} WHERE id = ?", [id]).fetchone():
            id += 1
        return int(id)

    def _set_status(self, status: str, where: str, *values: str) -> None:
        self._unindex("letters", where, *values)
        self.db.execute(f"UPDATE letters SET status = ? WHERE {where}", [status, *values])

    def _unindex(self, table: str, where: str, *values: str) -> None:
        self.db.execute(f"INSERT OR IGNORE INTO {table}_unindexed SELECT id FROM {table} WHERE {where}", values)


def delete_rows(db: sqlite3.Connection, table: str, where: str, *values: Any) -> None:
    if table in SEARCHED:
        db.execute(f"DELETE FROM {table}_words WHERE rowid IN (SELECT id FROM {table} WHERE {where})", values)
    db.execute(f"DELETE FROM {table} WHERE {where}", values)
