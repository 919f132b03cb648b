"""What people do with dead letters. The commands and the console all go through this."""

import asyncio
import contextlib
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import orjson
from aiokafka import TopicPartition

from pipeline.conversation.records import CommandOutcome
from pipeline.errors import FordoError
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.stream.kafka.connection import REQUEST_SECONDS, Connection, kafka_errors
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.stream.kafka.topics import Topics
from pipeline.stream.replay.formats import Action, Correction, request_for
from pipeline.stream.replay.status_table import LetterStatusTable
from pipeline.stream.replay.summaries import Filter, LetterSummary

_OPEN = Filter()
_SENDS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Receipt:
    """A request that Kafka has taken."""

    entry: LetterSummary
    request: str
    action: Action = "replay"


@dataclass(frozen=True, slots=True)
class ReplayOutcome:
    """`stale`: another request came first. `pending`: no worker has got to it yet, and one still will.

    Of a conversation's letter, `result` says that it needs a person no longer, and `refused` has its cause as `reason`.
    """

    entry: LetterSummary
    kind: Literal["result", "dead_letter", "dismissed", "stale", "pending", "refused"]
    reason: str | None = None


class DeadLetters:
    """A view of every dead letter and its state. Enter it once, and `refresh` it to read only what is new.

    Acting on an entry is always safe: of the requests made from it, on any machine, only the first has an effect.
    Failures are `FordoError`s, after which the view can still be used.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._topics = settings, Topics.from_settings(settings)
        self._connection = Connection(settings)
        self._reader = TopicReader(self._connection)
        self._statuses = LetterStatusTable(self._reader, self._topics)
        self._entries: dict[str, LetterSummary] = {}
        self._offsets: dict[TopicPartition, int] = {}
        self._starts: dict[TopicPartition, int] = {}
        self._refreshing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await self.refresh()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._reader.aclose()

    async def refresh(self) -> None:
        async with self._refreshing:
            with kafka_errors():
                # The letters' ends are fixed before the state is read, so a letter comes with its state.
                if not self._offsets:
                    await self._statuses.refresh()
                partitions = await self._reader.partitions(self._statuses.letter_topics)
                ends = await self._reader.ends(partitions)
                await self._statuses.refresh()
                if partitions and not self._statuses.exists:
                    raise FordoError(f"the topic {self._topics.state} does not exist, or may not be seen")
                for partition, end in ends.items():
                    await self._read(partition, end)
                self._forget_expired(await self._reader.starts(partitions))

    @property
    def exists(self) -> bool:
        """Whether there is a dead-letter topic at all."""
        return bool(self._offsets)

    @property
    def topics(self) -> frozenset[str]:
        """The dead-letter topic, and each to which a worker has routed letters."""
        return frozenset(self._statuses.letter_topics)

    def get(self, uid: str) -> LetterSummary | None:
        return self._current(entry) if (entry := self._entries.get(uid)) and self._is_shown(entry) else None

    def find(self, where: Filter = _OPEN) -> list[LetterSummary]:
        """Oldest first."""
        shown = map(self._current, filter(self._is_shown, self._entries.values()))
        return sorted(filter(where.matches, shown), key=lambda entry: entry.time)

    def counts(self, where: Filter = _OPEN) -> Counter[str]:
        return Counter(entry.reason for entry in self.find(where))

    async def load(self, entry: LetterSummary) -> Json:
        """The whole letter, as `schemas/dead-letter.v1.json` describes it."""
        letters = [letter async for _, letter in self.load_all([entry])]
        if not letters:
            raise FordoError(f"the dead letter {entry.uid} has passed its topic's retention")
        return letters[0]

    async def load_all(self, entries: Iterable[LetterSummary]) -> AsyncIterator[tuple[LetterSummary, Json]]:
        """In the order of their offsets, so that nothing is fetched twice. Expired letters are left out."""
        place, fetched, end = None, {}, 0
        for entry in sorted(entries, key=lambda entry: (entry.topic, entry.partition, entry.offset)):
            if place != (partition := TopicPartition(entry.topic, entry.partition)) or entry.offset >= end:
                with kafka_errors():
                    records, end = await self._reader.fetch(partition, entry.offset)
                place, fetched = partition, {record.offset: record.value for record in records}
            if entry.offset in fetched:
                yield entry, orjson.loads(fetched[entry.offset])

    async def replay(self, entries: Iterable[LetterSummary], who: str = "") -> list[Receipt]:
        """Ask a worker to read these messages again, with its settings of today."""
        return await self._send("replay", entries, who)

    async def correct(self, entry: LetterSummary, values: Json, who: str = "") -> list[Receipt]:
        """Ask a worker to lay a person's values, by name or pointer, over `partial`. `preview.py` checks them first."""
        return await self._send("correct", [entry], who, values)

    async def dismiss(self, entries: Iterable[LetterSummary], who: str = "") -> list[Receipt]:
        return await self._send("dismiss", entries, who)

    async def wait(self, receipts: Sequence[Receipt], patience: float = 30) -> list[ReplayOutcome]:
        """What came of each request. It gives up once no request has been answered for `patience` seconds."""
        outcomes = {receipt: ReplayOutcome(receipt.entry, "pending") for receipt in receipts}
        waiting, heard = list(receipts), time.monotonic()
        while waiting and time.monotonic() - heard < patience:
            # Longer pauses for longer lists keep the whole wait linear.
            await asyncio.sleep(0.05 + len(waiting) / 50_000)
            with kafka_errors():
                await self._statuses.refresh()
            answered = {receipt: outcome for receipt in waiting if (outcome := self._outcome(receipt))}
            if answered:
                outcomes |= answered
                waiting, heard = [receipt for receipt in waiting if receipt not in answered], time.monotonic()
        return list(outcomes.values())

    async def corrections(self) -> AsyncIterator[Json]:
        """Each accepted correction that is still kept, as `schemas/replay/correction.v1.json` describes it."""
        with kafka_errors():
            partitions = await self._reader.partitions([self._topics.corrections])
            starts = await self._reader.starts(partitions)
            for partition, end in (await self._reader.ends(partitions)).items():
                async for record in self._reader.read(partition, starts[partition], end):
                    if (correction := Correction.parse(record.value)) and not self._statuses.hides(record):
                        yield correction.to_dict()

    async def _read(self, partition: TopicPartition, end: int) -> None:
        async for record in self._reader.read(partition, self._offsets.setdefault(partition, 0), end):
            entry = LetterSummary.parse(record, self._settings)
            if entry and entry.replays >= self._entries.get(entry.uid, entry).replays:
                self._entries[entry.uid] = entry
        self._offsets[partition] = end

    def _forget_expired(self, starts: dict[TopicPartition, int]) -> None:
        if starts != self._starts:
            self._starts = starts
            kept = (e for e in self._entries.values() if e.offset >= starts.get((e.topic, e.partition), e.offset + 1))
            self._entries = {entry.uid: entry for entry in kept}

    def _is_shown(self, entry: LetterSummary) -> bool:
        return not self._statuses.is_erased(entry.subject, round(entry.time.timestamp() * 1000))

    def _current(self, entry: LetterSummary) -> LetterSummary:
        status = self._statuses.of(entry.uid).status
        if status != entry.status:
            entry = self._entries[entry.uid] = replace(entry, status=status)
        return entry

    def _outcome(self, receipt: Receipt) -> ReplayOutcome | None:
        entry, current = receipt.entry, self._statuses.of(receipt.entry.uid)
        if outcome := self._statuses.outcome_of(receipt.request):
            return _of_conversation(receipt, outcome)
        if current.request == receipt.request:
            if current.status == "open":
                return ReplayOutcome(entry, "dead_letter", current.reason)
            return ReplayOutcome(entry, "result" if current.status == "replayed" else "dismissed")
        moved_on = current.replays > entry.replays or current.status != entry.status or entry.status == "replayed"
        return ReplayOutcome(entry, "stale") if moved_on else None

    async def _send(
        self, action: Action, entries: Iterable[LetterSummary], who: str, values: Json | None = None
    ) -> list[Receipt]:
        receipts, sends = [], []
        with kafka_errors():
            if not await self._reader.partitions([self._topics.replay]):
                raise FordoError(f"the topic {self._topics.replay} does not exist; a worker creates it")
            async with self._connection.producer() as producer, contextlib.aclosing(self.load_all(entries)) as letters:  # type: ignore[type-var]
                async for entry, letter in letters:
                    receipts.append(Receipt(entry, secrets.token_hex(8), action))
                    if entry.status != "replayed":
                        seen = {"request": receipts[-1].request, "status": entry.status}
                        request = request_for(letter, action, **seen, who=who, values=values)
                        sends.append(await producer.send(self._topics.replay, request.to_json(), entry.uid.encode()))
                    if len(sends) >= _SENDS_AT_ONCE:
                        await asyncio.wait_for(asyncio.gather(*sends), REQUEST_SECONDS)
                        sends = []
                await asyncio.wait_for(asyncio.gather(*sends), REQUEST_SECONDS)
        return receipts


def _of_conversation(receipt: Receipt, outcome: CommandOutcome) -> ReplayOutcome:
    if outcome.outcome != "done":
        return ReplayOutcome(receipt.entry, outcome.outcome, outcome.cause)
    if outcome.problems:
        return ReplayOutcome(receipt.entry, "dead_letter", outcome.problems[0][0])
    is_dismissed = receipt.action == "dismiss" or outcome.status == "held"
    return ReplayOutcome(receipt.entry, "dismissed" if is_dismissed else "result")
