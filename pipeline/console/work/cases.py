"""A case is what a clerk opens: a letter, an order, or an order together with its letter."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import orjson

from pipeline.console.clerks import Clerk
from pipeline.console.view.chats import chat_of
from pipeline.console.view.database import unpack
from pipeline.console.view.lists import letter_entry, order_entry
from pipeline.console.view.requests import deeds_on, queued_for
from pipeline.console.view.rows import is_of_conversation, is_untracked, origin_of
from pipeline.console.views import record_view, turn_views
from pipeline.conversation.turns import Turn
from pipeline.errors import FordoError
from pipeline.records import Json
from pipeline.task.definition import Task

Kind: TypeAlias = Literal["letters", "orders"]

# An event and a letter of one transaction are written within this many milliseconds.
_TOGETHER = 1000


class NoSuchCaseError(FordoError):
    pass


@dataclass(frozen=True)
class Case:
    """`letter` is the newest one, whatever its status."""

    db: sqlite3.Connection
    letter: sqlite3.Row | None
    order: sqlite3.Row | None

    @classmethod
    def find(cls, db: sqlite3.Connection, kind: Kind, uid: str, clerk: Clerk) -> "Case":
        """Another shop's case is as absent as one that never was."""
        letter = db.execute("SELECT * FROM letters WHERE uid = ?", [uid]).fetchone() if kind == "letters" else None
        case = cls.of_target(db, letter["target"] if letter else uid if kind == "orders" else "")
        row = case.order or case.letter
        if not row or not clerk.may_see(row["shop"]):
            raise NoSuchCaseError(f"there is no such {'dead letter' if kind == 'letters' else 'order'}")
        return case

    @classmethod
    def of_target(cls, db: sqlite3.Connection, target: str) -> "Case":
        newest = "SELECT * FROM letters WHERE target = ? ORDER BY status = 'open' DESC, id DESC"
        order = db.execute("SELECT * FROM orders WHERE name = ?", [target]).fetchone()
        return cls(db, db.execute(newest, [target]).fetchone(), order)

    @property
    def target(self) -> str:
        return str(self.order["name"] if self.order else self._row["target"])

    @cached_property
    def event(self) -> Json | None:
        return unpack(self.order["record"]) if self.order else None

    @cached_property
    def stored_letter(self) -> Json | None:
        return unpack(self.letter["record"]) if self.letter else None

    @property
    def problem(self) -> Json | None:
        """The letter, while it still tells how things stand."""
        if not self.letter or self.letter["status"] == "replayed":
            return None
        is_overtaken = self.order and self.order["written"] > self.letter["written"] + _TOGETHER
        return None if is_overtaken and self.letter["status"] == "dismissed" else self.stored_letter

    @cached_property
    def record(self) -> Json:
        """What the form starts from, in a letter's shape."""
        if self.problem or not self.event:
            return self.stored_letter or {}
        return self.event | {"partial": self.event["data"], "errors": []}

    @property
    def is_of_conversation(self) -> bool:
        if self.stored_letter:
            return "turns" in self.stored_letter
        return bool(self.event and is_of_conversation(self.event))

    @property
    def seen(self) -> Json:
        """What a request must repeat. If any of it has changed since, nothing is done."""
        letter = self.letter if self.problem or not self.is_of_conversation else None
        return {
            "letter": letter and letter["uid"],
            "replays": letter["replays"] if letter else 0,
            "status": letter["status"] if letter else None,
            "revision": self.order["revision"] if self.order and self.is_of_conversation else None,
        }

    @cached_property
    def turns(self) -> list[Turn]:
        """A letter's own copy serves where the topic has lost them."""
        copies = (self.stored_letter or {}).get("turns", ())
        return chat_of(self.db, self._row["subject"]) or [
            Turn(
                each["id"],
                each["meta"]["author"],
                each["meta"]["sent_at"],
                each["text"],
                each["meta"].get("attachment"),
            )
            for each in copies
        ]

    @property
    def sent(self) -> list[Json]:
        """The data that the worker emitted."""
        if self.is_of_conversation or not self.stored_letter:
            return [self.event["data"]] if self.event else []
        query = "SELECT record FROM results WHERE origin = ? ORDER BY rowid"
        return [unpack(record)["data"] for (record,) in self.db.execute(query, [origin_of(self.stored_letter)])]

    def actions(self, task: Task, has_courier: bool) -> list[str]:
        # An event names no task, but a conversation's is always a parcel.
        is_own = self.record["task"]["name"] == task.id.name if "task" in self.record else task.rules == "parcel"
        status = self.seen["status"]
        of_letter = {"open": ["replay", "dismiss"], "dismissed": ["replay", "reopen"]}.get(status, [])
        if not self.is_of_conversation:
            return ["correct"] * (is_own and bool(of_letter)) + of_letter
        if not self.order:
            is_order = self.record["id"] != self.record["uid"]
            return ["correct", "paid", "cancel"] * (is_own and is_order and bool(of_letter)) + of_letter
        stage, event = self.order["stage"], self.event or {}
        if stage == "cancelled":
            # Only a person's cancellation can be called back.
            return ["hold"] * bool(event.get("by")) + of_letter
        is_free = (event["booking"] or {}).get("status") in (None, "unknown")
        allowed = {
            "correct": is_own,
            "release": stage in ("standing", "held") and event["released_revision"] is None and not event["shipped"],
            "paid": is_own,
            "hold": stage != "held",
            "book": is_free and has_courier,
            "booked": is_free or is_untracked(event),
            "cancel": True,
        }
        return [action for action, is_allowed in allowed.items() if is_allowed] + of_letter

    def view(self) -> Json:
        text = self.letter["text"] if self.letter and not self.is_of_conversation else ""
        shown = self.stored_letter if text and self.stored_letter else self.record
        return record_view(shown, text) | {
            "target": self.target,
            "seen": self.seen,
            "entry": self.letter and letter_entry(self.db, self.letter),
            "order": self.order and order_entry(self.db, self.order),
            "turns": turn_views(self.turns, self.record) if self.is_of_conversation else None,
            "sent": self.sent,
            "queued": queued_for(self.db, self.target),
            "revisions": orjson.loads(self.order["history"]) if self.order else [],
            "deeds": deeds_on(self.db, self.target),
        }

    @property
    def _row(self) -> sqlite3.Row:
        row = self.order or self.letter
        assert row
        return row
