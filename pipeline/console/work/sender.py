"""Puts clerks' requests on Kafka, and notes them in the view as queued."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence

from pipeline.console.view.database import Database
from pipeline.console.view.follower import Follower
from pipeline.console.view.requests import note_command, note_request, note_stale
from pipeline.conversation.commands import Command
from pipeline.errors import FordoError
from pipeline.settings import Settings
from pipeline.stream.conversations.keys import keys_of
from pipeline.stream.kafka.connection import Connection, kafka_errors
from pipeline.stream.kafka.topics import Topics
from pipeline.stream.replay.formats import ReplayRequest

_SEND_SECONDS = 8


class Sender:
    def __init__(self, settings: Settings, database: Database, follower: Follower) -> None:
        self._settings, self._topics, self._connection = settings, Topics.from_settings(settings), Connection(settings)
        self._database, self._follower = database, follower
        # Held from the look at what is queued until the sending, so that two clerks cannot both be first.
        self.lock = asyncio.Lock()

    @property
    def has_conversations(self) -> bool:
        """Whether the workers read conversations, and so take commands."""
        return self._follower.keying is not None

    async def send(self, requests: Sequence[Command | ReplayRequest]) -> None:
        with kafka_errors():
            async with asyncio.timeout(_SEND_SECONDS), self._connection.producer() as producer:
                await asyncio.gather(*[await producer.send(*self._record(each)) for each in requests])
        await self._database.write(lambda db: _note(db, requests))

    def _record(self, request: Command | ReplayRequest) -> tuple[str, bytes, bytes, int | None]:
        if isinstance(request, ReplayRequest):
            return self._topics.replay, request.to_json(), request.uid.encode(), None
        if not (keying := self._follower.keying):
            raise FordoError("no `fordo worker --conversations` has run on these topics")
        keys = keys_of(keying, self._settings)
        key = keys.key(request.shop, request.conversation)
        return self._topics.turns, request.to_json(), key, keys.partition(key)


def _note(db: sqlite3.Connection, requests: Sequence[Command | ReplayRequest]) -> None:
    for each in requests:
        if isinstance(each, Command):
            note_command(db, each)
        else:
            action = "correct" if each.action == "split" else each.action
            note_request(db, each.request, each.uid, action, each.who, time.time(), f"{each.replays} {each.status}")
    note_stale(db)
