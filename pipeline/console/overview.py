"""The overview's figures, counted from the committed results and dead letters themselves.

A worker's counters know only that worker, and only since it started. The topics hold what every worker did, once.
"""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Literal, TypeAlias

import orjson
from aiokafka import TopicPartition

from pipeline.console.refresher import Refresher
from pipeline.console.view.follower import Follower
from pipeline.console.view.rows import shop_key
from pipeline.console.views import is_waiting
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.stream.kafka.connection import Connection, kafka_errors
from pipeline.stream.kafka.topic_reader import TopicReader
from pipeline.stream.replay.summaries import reason_of
from pipeline.task import pointers

Period: TypeAlias = Literal["hour", "day", "week"]
# Counts, by a plot's name and a name within it.
Counts: TypeAlias = Counter[tuple[str, str]]

# The minutes of one bar, and the number of bars.
_BARS: dict[Period, tuple[int, int]] = {"hour": (2, 30), "day": (60, 24), "week": (360, 28)}
_KEPT_MINUTES = max(width * count for width, count in _BARS.values())
_PATIENCE = 1


class Tally:
    """Counts by the minute and the shop, so that its size does not grow with the traffic."""

    def __init__(self, fields: Collection[str]) -> None:
        self._fields = fields
        self._minutes: defaultdict[tuple[int, str], Counts] = defaultdict(Counter)

    def add(self, value: bytes | None, minute: int) -> None:
        """A record that no worker wrote counts for nothing."""
        with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
            record = orjson.loads(value or b"")
            counts = self._count(record)
            self._minutes[minute, shop_key(record)].update(counts)

    def forget_before(self, minute: int) -> None:
        for old in [each for each in self._minutes if each[0] < minute]:
            del self._minutes[old]

    def figures(self, period: Period, now: int, shops: Collection[str] | None = None) -> Json:
        width, count = _BARS[period]
        first = (now // width - count + 1) * width
        bars: list[Counts] = [Counter() for _ in range(count)]
        for (minute, shop), counts in self._minutes.items():
            if first <= minute < first + width * count and (shops is None or shop in shops):
                bars[(minute - first) // width].update(counts)
        total = sum(bars, Counts())
        return {
            "bar_minutes": width,
            "bars": [
                {"time": (first + index * width) * 60_000} | dict(_plot(bar, "outcomes") + _plot(bar, "tokens"))
                for index, bar in enumerate(bars)
            ],
            **{name: _plot(total, name) for name in ("outcomes", "reasons", "fields", "attempts", "tokens")},
        }

    def _count(self, record: Json) -> dict[tuple[str, str], int]:
        reason, usage = reason_of(record), record["usage"]
        counts = {("tokens", direction): int(usage[f"{direction}_tokens"]) for direction in ("input", "output")}
        # A message counts once, at its first reading. A replay adds its cost, and its result if it gives one.
        if not reason and _is_by_person(record):
            keys = [("outcomes", "corrected")]
        elif not record["replays"]:
            keys = [("outcomes", "dead_letter" if reason else "result"), ("attempts", str(int(usage["attempts"])))]
            faults = (error for error in record.get("errors", ()) if not is_waiting(error))
            keys += [("fields", self._field(error["field"])) for error in faults]
            keys += [("reasons", reason)] if reason else []
        else:
            keys = [] if reason else [("outcomes", "replayed")]
        return counts | dict.fromkeys(keys, 1)

    def _field(self, pointer: str | None) -> str:
        """The schema's field. It is "" for an error of the whole message, and for a key that a model made up."""
        general = pointers.general(pointer or "")
        return general if general in self._fields else ""


class Overview:
    """It reads nothing until it is first asked."""

    def __init__(self, settings: Settings, follower: Follower, fields: Collection[str]) -> None:
        self._output_topic, self._follower = settings.output_topic, follower
        self._reader = TopicReader(Connection(settings))
        self._offsets: dict[TopicPartition, int] = {}
        self._tally = Tally(fields)
        self._refresher = Refresher(self._refresh)

    async def figures(self, period: Period, shops: Collection[str] | None) -> Json:
        return await self._refresher.catch_up(_PATIENCE) | self._tally.figures(period, _this_minute(), shops)

    async def aclose(self) -> None:
        await self._refresher.aclose()
        await self._reader.aclose()

    async def _refresh(self) -> None:
        oldest = _this_minute() - _KEPT_MINUTES
        with kafka_errors():
            topics = [self._output_topic, *self._follower.letter_topics]
            ends = await self._reader.ends(await self._reader.partitions(topics))
            if new := ends.keys() - self._offsets.keys():
                starts = await self._reader.offsets_at(new, oldest * 60_000)
                self._offsets |= {partition: starts.get(partition, ends[partition]) for partition in new}
            for partition, end in ends.items():
                async for record in self._reader.read(partition, self._offsets[partition], end):
                    self._tally.add(record.value, record.timestamp // 60_000)
                    self._offsets[partition] = record.offset + 1
                self._offsets[partition] = max(end, self._offsets[partition])
        self._tally.forget_before(oldest)


def _is_by_person(result: Json) -> bool:
    """A conversation's order is released as a first reading, and only its evidence tells of a correction."""
    origins = [entry["origin"] for entry in result["evidence"].values()]
    return "person" in (*origins, *(attempt["backend"] for attempt in result["attempts"]))


def _plot(counts: Counts, plot: str) -> list[tuple[str, int]]:
    return [(name, count) for (kind, name), count in counts.most_common() if kind == plot]


def _this_minute() -> int:
    return int(time.time() // 60)
