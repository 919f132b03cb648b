"""The state topic, in memory."""

import asyncio
import contextlib
import sys
from typing import NamedTuple

import orjson
from aiokafka import ConsumerRecord, TopicPartition
from pydantic import TypeAdapter

from pipeline.conversation.records import CommandOutcome, subject_of
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.stream.kafka.topics import Topics
from pipeline.stream.replay.formats import Keying, LetterTopic, Owner, State, Status

OWNER_KEY = b"owner:group"
KEYING_KEY = b"keying:conversations"
_TOPIC_KEY, _OUTCOME_KEY, _ERASURE_KEY = b"topic:", b"request:", b"erased:"
_OUTCOME = TypeAdapter(CommandOutcome)


class LetterStatus(NamedTuple):
    """A `State`, small enough to keep for every letter that a person has touched."""

    replays: int
    status: Status
    reason: str | None = None
    request: str = ""
    timestamp: int = 0


def topic_key(topic: str) -> bytes:
    return _TOPIC_KEY + topic.encode()


def outcome_key(request: str) -> bytes:
    return _OUTCOME_KEY + request.encode()


def erasure_key(subject: str) -> bytes:
    return _ERASURE_KEY + subject.encode()


class LetterStatusTable:
    def __init__(self, reader: TopicReader, topics: Topics) -> None:
        self._reader, self._topic = reader, topics.state
        self._statuses: dict[str, LetterStatus] = {}
        # By their records' keys, each with the time at which it was written.
        self._outcomes: dict[bytes, tuple[bytes, int]] = {}
        self._erasures: dict[bytes, int] = {}
        self._offsets: dict[TopicPartition, int] = {}
        self._lock = asyncio.Lock()
        self.letter_topics = set(topics.letters)
        self.reopenings = 0
        self.owner: str | None = None
        self.keying: Keying | None = None

    @property
    def exists(self) -> bool:
        return bool(self._offsets)

    def of(self, uid: str) -> LetterStatus:
        return self._statuses.get(uid, _UNTOUCHED)

    def is_open(self, uid: str, replays: int) -> bool:
        """Whether this letter still waits for a person. A newer letter may be read before its state."""
        current = self.of(uid)
        return current.status == "open" and replays >= current.replays

    def outcome_of(self, request: str) -> CommandOutcome | None:
        with contextlib.suppress(KeyError, ValueError):
            return _OUTCOME.validate_json(self._outcomes[outcome_key(request)][0])
        return None

    def is_erased(self, subject: str, timestamp: int) -> bool:
        """Whether what was written about this subject at that time has been erased since."""
        return bool(self._erasures) and timestamp <= self._erasures.get(erasure_key(subject), -1)

    def hides(self, record: ConsumerRecord) -> bool:
        with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
            return bool(self._erasures) and self.is_erased(subject_of(orjson.loads(record.value)).key, record.timestamp)
        return False

    def outcomes_before(self, timestamp: int) -> set[str]:
        return {key.decode(errors="replace") for key, (_, written) in self._outcomes.items() if written < timestamp}

    def written_before(self, timestamp: int) -> set[str]:
        return {uid for uid, status in self._statuses.items() if status.timestamp < timestamp}

    async def refresh(self, *, await_open: bool = False) -> None:
        """With `await_open`, wait for open transactions: a commit is acknowledged before its records can be read."""
        async with self._lock:
            partitions = await self._reader.partitions([self._topic])
            for partition, end in (await self._reader.ends(partitions, await_open=await_open)).items():
                async for record in self._reader.read(partition, self._offsets.setdefault(partition, 0), end):
                    self._note(record)
                    self._offsets[partition] = record.offset + 1
                self._offsets[partition] = max(end, self._offsets[partition])

    def _note(self, record: ConsumerRecord) -> None:
        key, value = record.key or b"", record.value
        if value is None:
            self._statuses.pop(key.decode(errors="replace"), None)
            self._outcomes.pop(key, None)
        elif key.startswith(_OUTCOME_KEY):
            # Of a command that was delivered twice, the second is stale.
            self._outcomes.setdefault(key, (value, record.timestamp))
        elif key.startswith(_ERASURE_KEY):
            self._erasures[key] = record.timestamp
        elif key == OWNER_KEY:
            if owner := Owner.parse(value):
                self.owner = owner.group
        elif key == KEYING_KEY:
            self.keying = Keying.parse(value)
        elif key.startswith(_TOPIC_KEY):
            if known := LetterTopic.parse(value):
                self.letter_topics.add(known.topic)
        elif state := State.parse(value):
            self.reopenings += state.action == "reopen"
            reason = state.reason and sys.intern(state.reason)
            self._statuses[state.uid] = LetterStatus(
                state.replays, state.status, reason, state.request, record.timestamp
            )


_UNTOUCHED = LetterStatus(0, "open")
