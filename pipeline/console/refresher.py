"""Reading what is new in Kafka, without letting a page wait for a long read or a dead broker."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from pipeline.errors import FordoError
from pipeline.records import Json

_IDLE_SECONDS = 5
# A read that has run for less than this leaves the figures as good as complete.
_LONG_SECONDS = 3


class Refresher:
    def __init__(self, refresh: Callable[[], Awaitable[None]]) -> None:
        self._refresh = refresh
        self._reading: asyncio.Task[None] | None = None
        self._trouble: str | None = None
        self._started, self._has_read = 0.0, False

    async def catch_up(self, patience: float) -> Json:
        """Whether all is read, and the last error. A read that outlasts `patience` goes on; the next call joins it."""
        if self._reading is None or self._reading.done():
            self._reading, self._started = asyncio.create_task(self._read()), time.monotonic()
        done, _ = await asyncio.wait([self._reading], timeout=patience)
        for reading in done:
            reading.result()
        is_level = bool(done) or time.monotonic() - self._started < _LONG_SECONDS
        return {"complete": self._has_read and is_level, "trouble": self._trouble}

    async def read_anew(self, patience: float) -> Json:
        """With all that Kafka holds now, which a read that is under way may have missed."""
        if self._reading and not self._reading.done():
            await self.catch_up(patience / 2)
        return await self.catch_up(patience / 2)

    async def keep_up(self) -> None:
        while True:
            await asyncio.sleep(_IDLE_SECONDS)
            await self.catch_up(_IDLE_SECONDS)

    async def aclose(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.wait([self._reading])

    async def _read(self) -> None:
        try:
            await self._refresh()
            self._trouble, self._has_read = None, True
        except FordoError as error:
            self._trouble = str(error)
