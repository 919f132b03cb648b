"""Many conversations in memory, for the file command and for Python callers."""

import heapq
import itertools
import math
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import orjson

from pipeline.conversation.limits import FULL, is_full
from pipeline.conversation.reading import ConversationReader
from pipeline.conversation.records import ConversationOutput
from pipeline.conversation.single import outputs_of_single
from pipeline.conversation.state import ConversationState
from pipeline.conversation.step import Arrival, Tick, step
from pipeline.conversation.turns import Turn, turn_of, with_turn
from pipeline.inputs.chats.turns import as_turn, time_of
from pipeline.messages import Message, Original, decode, make_uid, refuse
from pipeline.records import DeadLetter, Json
from pipeline.settings import load_settings

_Key = tuple[str | None, str]


class Inbox:
    """Turns go in, and order events, released results, dead letters and questions come out. It has no clock of its own.

    Keyword arguments are the settings, named as in a TOML file.
    """

    def __init__(
        self, task: str | Path | None = None, backend: str | Sequence[str] | None = None, **settings: Any
    ) -> None:
        self._load(ConversationReader(load_settings(task=task and str(task), backend=backend, **settings)))

    @classmethod
    def _from_reader(cls, reader: ConversationReader) -> Self:
        inbox = cls.__new__(cls)
        inbox._load(reader)
        return inbox

    def _load(self, reader: ConversationReader) -> None:
        self._reader, self._numbers = reader, itertools.count()
        self._states: dict[_Key, ConversationState] = {}
        self._timers: list[tuple[float, int, _Key]] = []

    def add(self, turn: Json, now: float | None = None) -> list[ConversationOutput | DeadLetter]:
        """Take an object with `text`, `id` and `meta` that arrives at `now`: by default its `meta.sent_at`."""
        value, index = orjson.dumps(turn), next(self._numbers)
        return self._add(as_turn(decode(Original(value), make_uid(value, index), {"index": index, "part": 0})), now)

    def advance(self, now: float = math.inf) -> list[ConversationOutput | DeadLetter]:
        """Fire the timers that are due by this time, in Unix seconds. By default, all of them."""
        outputs: list[ConversationOutput | DeadLetter] = []
        while self._timers and self._timers[0][0] <= now:
            due, _, key = self._timers[0]
            stepped = self._step(key, Tick(due)) if self._states[key].due == due else []
            heapq.heappop(self._timers)
            outputs += stepped
        return outputs

    def _add(self, message: Message, now: float | None = None) -> list[ConversationOutput | DeadLetter]:
        meta = message.meta
        now = now if now is not None else time.time() if message.error else float(meta.get("sent_at", time.time()))
        key = meta.get("shop"), meta.get("conversation", "")
        if not message.error and key in self._states and is_full(self._states[key]):
            message = refuse(message, "too_large", FULL)
        if message.error or "conversation" not in meta:
            return [*outputs_of_single(message, now, self._reader.of_messages)]
        self._states.setdefault(key, ConversationState(*key))
        return [*self._step(key, Arrival(turn_of(message, now), now))]

    def _read_ahead(self, messages: Iterable[Message]) -> None:
        coming: dict[_Key, tuple[Turn, ...]] = {}
        for message in (each for each in messages if not each.error and "conversation" in each.meta):
            key, now = (message.meta.get("shop"), message.meta["conversation"]), time_of(message) or time.time()
            turns = coming.get(key, self._states[key].turns if key in self._states else ())
            coming[key] = with_turn(turns, turn_of(message, now))
        self._reader.tagger.read_ahead(coming.values())

    def _step(self, key: _Key, event: Arrival | Tick) -> list[ConversationOutput]:
        old = self._states[key]
        state, outputs = step(old, event, self._reader)
        self._states[key] = state
        if state.due is not None and state.due != old.due:
            heapq.heappush(self._timers, (state.due, next(self._numbers), key))
        return outputs
