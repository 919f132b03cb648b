"""Keeps the view level with Kafka. Rows and offsets are stored together, so a restart reads only what is new."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial

from aiokafka import ConsumerRecord, TopicPartition

from pipeline.console.view import upkeep
from pipeline.console.view.database import Database
from pipeline.console.view.indexer import Indexer
from pipeline.errors import FordoError
from pipeline.settings import Settings
from pipeline.stream.kafka.connection import Connection, kafka_errors
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.stream.kafka.topics import Topics
from pipeline.stream.replay.formats import Keying, LetterTopic
from pipeline.stream.replay.status_table import KEYING_KEY

_Note = Callable[[Indexer, ConsumerRecord], None]
# A broker that is silent for this long is reported, though its client would wait on.
_SILENCE_SECONDS = 8


class Follower:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database, self._db = settings, database, database.reading
        self._topics, self._connection = Topics.from_settings(settings), Connection(settings)
        self._reader = TopicReader(self._connection)

    @property
    def letter_topics(self) -> frozenset[str]:
        """The dead-letter topic, and each to which a worker has routed letters."""
        known = (
            LetterTopic.parse(value)
            for (value,) in self._db.execute("SELECT value FROM facts WHERE key GLOB 'topic:*'")
        )
        return frozenset([*self._topics.letters, *(each.topic for each in known if each)])

    @property
    def keying(self) -> Keying | None:
        row = self._db.execute("SELECT value FROM facts WHERE key = ?", [KEYING_KEY.decode()]).fetchone()
        return Keying.parse(row and row[0])

    async def check(self) -> None:
        await self._connection.check()

    async def aclose(self) -> None:
        await self._reader.aclose()

    async def refresh(self) -> None:
        with kafka_errors():
            while not await self._read_all():
                pass
        while upkeep.has_unindexed(self._db):
            await self._database.write(upkeep.index_some)
        if upkeep.needs_scrubbing(self._db):
            await self._database.write(upkeep.scrub)

    async def _read_all(self) -> bool:
        """False if it must start over. The state's end is fixed last and read first, so no letter lacks it."""
        topics, letter_topics = self._topics, self.letter_topics
        notes: dict[str, _Note] = {
            topics.state: Indexer.state,
            topics.turns: Indexer.turn,
            topics.events: Indexer.event,
        }
        notes |= dict.fromkeys(letter_topics, Indexer.letter) | {topics.output: Indexer.result}
        async with asyncio.timeout(_SILENCE_SECONDS):
            partitions = await self._reader.partitions(notes)
            starts, ends = await self._reader.starts(partitions), await self._reader.ends(partitions)
            ends |= await self._reader.ends(each for each in partitions if each.topic == topics.state)
        if await self._has_other_topics(partitions):
            return False
        for partition in sorted(partitions, key=lambda each: [*notes].index(each.topic)):
            await self._read(partition, starts[partition], ends[partition], notes[partition.topic])
        for topic in (topics.dead, topics.state):
            if topic not in {partition.topic for partition in partitions}:
                raise FordoError(f"the topic {topic} does not exist; a worker creates it")
        return letter_topics == self.letter_topics

    async def _has_other_topics(self, partitions: Sequence[TopicPartition]) -> bool:
        """Empties a view that was made of other topics, or of earlier ones with these names."""
        now = {(each.topic, self._connection.topic_ids[each.topic]) for each in partitions}
        if {*map(tuple, self._db.execute("SELECT topic, topic_id FROM sources"))} <= now:
            return False
        await self._database.write(upkeep.clear)
        return True

    async def _read(self, partition: TopicPartition, start: int, end: int, note: _Note) -> None:
        query = "SELECT * FROM sources WHERE topic = ? AND number = ?"
        if not (source := self._db.execute(query, partition).fetchone()):
            new = (*partition, self._connection.topic_ids[partition.topic])
            insert = "INSERT INTO sources (topic, number, topic_id) VALUES (?, ?, ?)"
            await self._database.write(lambda db: db.execute(insert, new))
            source = self._db.execute(query, partition).fetchone()
        if start > source["start"]:
            days = self._settings.conversation_retention_days
            await self._database.write(lambda db: upkeep.expire(db, source["id"], start, days))
        offset = max(start, source["next"])
        while offset < end:
            records, after = await self._reader.fetch(partition, offset)
            records, offset = [record for record in records if record.offset < end], min(after, end)
            await self._database.write(partial(self._store, source["id"], note, records, offset))

    def _store(
        self, source: int, note: _Note, records: Sequence[ConsumerRecord], offset: int, db: sqlite3.Connection
    ) -> None:
        Indexer(db, source, self._settings).note_all(note, records)
        db.execute("UPDATE sources SET next = ? WHERE id = ?", [offset, source])
