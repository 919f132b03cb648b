"""The age of the oldest open dead letter, found without keeping the letters in memory."""

import contextlib
import time
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition

from pipeline.stream.agents.routing import REPLAYS_HEADER, UID_HEADER
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.stream.replay.status_table import LetterStatusTable


class _Letter(NamedTuple):
    uid: str
    replays: int
    offset: int
    timestamp: int


class OldestLetter:
    """For each partition, a cursor that rests on its first open letter. All start over when a letter is reopened."""

    def __init__(self, reader: TopicReader, statuses: LetterStatusTable) -> None:
        self._reader, self._statuses = reader, statuses
        self._first: dict[TopicPartition, _Letter] = {}
        self._next: dict[TopicPartition, int] = {}
        self._reopenings = 0

    async def age_seconds(self) -> float:
        """By the statuses as they were last refreshed."""
        if self._reopenings != self._statuses.reopenings:
            self._first, self._next, self._reopenings = {}, {}, self._statuses.reopenings
        partitions = await self._reader.partitions(self._statuses.letter_topics)
        starts = await self._reader.starts(partitions)
        for partition, end in (await self._reader.ends(partitions)).items():
            first = self._first.get(partition)
            if not first or first.offset < starts[partition] or not self._statuses.is_open(first.uid, first.replays):
                await self._advance(partition, max(starts[partition], self._next.get(partition, 0)), end)
        ages = (time.time() - self._first[p].timestamp / 1000 for p in partitions if p in self._first)
        return max(ages, default=0)

    async def _advance(self, partition: TopicPartition, start: int, end: int) -> None:
        self._first.pop(partition, None)
        async for record in self._reader.read(partition, start, end):
            self._next[partition] = record.offset + 1
            if (letter := _letter(record)) and self._statuses.is_open(letter.uid, letter.replays):
                self._first[partition] = letter
                return
        self._next[partition] = end


def _letter(record: ConsumerRecord) -> _Letter | None:
    headers = dict(record.headers)
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):
        return _Letter(headers[UID_HEADER].decode(), int(headers[REPLAYS_HEADER]), record.offset, record.timestamp)
    return None
