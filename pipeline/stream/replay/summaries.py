"""A dead letter as a list shows it, and how letters are picked."""

import contextlib
import sys
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import orjson
from aiokafka import ConsumerRecord

from pipeline.conversation.records import subject_of
from pipeline.messages import MAX_TEXT_LENGTH, FramingError, unwrap
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.stream.agents.decode import from_letter
from pipeline.stream.replay.formats import Status
from pipeline.stream.replay.transcript import transcript_of
from pipeline.task import pointers

EXCERPT_LENGTH = 120


@dataclass(frozen=True, slots=True)
class LetterSummary:
    """The newest letter of one message. `DeadLetters.load` fetches the whole of it."""

    uid: str
    id: str
    replays: int
    status: Status
    reason: str
    fields: tuple[str, ...]
    time: datetime
    excerpt: str
    topic: str
    partition: int
    offset: int
    # The key under which it is erased, and whether it is a conversation's own, which decides on each request.
    subject: str = ""
    is_of_conversation: bool = False

    @property
    def is_of_order(self) -> bool:
        return self.is_of_conversation and self.id != self.uid

    @classmethod
    def parse(cls, record: ConsumerRecord, settings: Settings) -> Self | None:
        """None for a record that is no dead letter of a worker."""
        try:
            letter = orjson.loads(record.value or b"")
            errors = letter["errors"]
            return cls(
                uid=str(letter["uid"]),
                id=str(letter["id"]),
                replays=int(letter["replays"]),
                status="open",
                reason=sys.intern(errors[0]["code"]),
                fields=tuple(dict.fromkeys(sys.intern(error["field"]) for error in errors if error["field"])),
                time=datetime.fromtimestamp(record.timestamp / 1000, UTC),
                excerpt=" ".join(text_of(letter, settings)[: 2 * EXCERPT_LENGTH].split())[:EXCERPT_LENGTH],
                topic=record.topic,
                partition=record.partition,
                offset=record.offset,
                subject=subject_of(letter).key,
                is_of_conversation="turns" in letter,
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            return None


def reason_of(stored: Json) -> str:
    """The reason of a dead letter that was read from a topic. A result's is empty."""
    return str(stored["errors"][0]["code"]) if "errors" in stored else ""


def text_of(letter: Json, settings: Settings) -> str:
    """The text that a letter's spans refer to. If the record held no message, the start of its value as text."""
    if "turns" in letter:
        return transcript_of(letter["turns"])
    message = from_letter(letter, settings)
    return message.text or _refused_text(message.original.value or b"")[:MAX_TEXT_LENGTH]


def _refused_text(value: bytes) -> str:
    """An envelope's own text, though it is empty or too long."""
    with contextlib.suppress(FramingError, LookupError, TypeError, ValueError):
        if isinstance(text := orjson.loads(unwrap(value))["text"], str):
            return text.strip()
    return value[: 4 * MAX_TEXT_LENGTH].decode(errors="replace")


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Each part that is given must match. `ids` takes uids too, and `fields` pointers or bare names."""

    status: Status | None = "open"
    ids: Collection[str] = ()
    reasons: Collection[str] = ()
    fields: Collection[str] = ()
    since: datetime | None = None
    until: datetime | None = None

    def matches(self, entry: LetterSummary) -> bool:
        return (
            self.status in (None, entry.status)
            and (not self.ids or entry.id in self.ids or entry.uid in self.ids)
            and (not self.reasons or entry.reason in self.reasons)
            and (not self.fields or any(_names(wanted, field) for wanted in self.fields for field in entry.fields))
            and (self.since is None or entry.time >= self.since)
            and (self.until is None or entry.time < self.until)
        )


def _names(wanted: str, pointer: str) -> bool:
    if not wanted.startswith("/"):
        return wanted in pointer.split("/")
    general = pointers.general(pointer)
    return pointers.is_within(pointer, wanted) or pointers.is_within(general, wanted)
