"""The Extractor, in a process of its own.

There it never holds up Kafka's heartbeats and commits, and a message that crashes or hangs it cannot do the same to
the worker.
"""

import asyncio
import logging
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Any, TypeVar

from pipeline.backoff import Backoff
from pipeline.errors import BackendUnavailableError, FordoError
from pipeline.messages import Original, decode
from pipeline.settings import Settings
from pipeline.stream.model.protocol import (
    SERVER_MODULE,
    AnyJob,
    Extracted,
    Failed,
    Job,
    Loaded,
    ModelReply,
    Unavailable,
)
from pipeline.stream.monitoring.metrics import Metrics

log = logging.getLogger(__name__)

_PROBE = Job(decode(Original(b"Hello"), "probe", {}))

_Expected = TypeVar("_Expected", Loaded, Extracted)


@dataclass
class _LostError(Exception):
    """The process died or hung."""

    how: str


class ExtractorProcess:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._lock = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self.loaded = False
        # It follows the backend's speed, so that a slow one also commits often and stays within the timeout.
        self.batch_size = 1

    async def start(self) -> None:
        self._pipe, theirs = Pipe()
        command = [sys.executable, "-P", "-m", SERVER_MODULE, str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()])
        try:
            loaded = await self._exchange(self._settings, Loaded, timeout=None)
        except _LostError as lost:
            raise FordoError(f"the model's process {lost.how} while it loaded") from None
        self._metrics.describe_task(loaded.task, loaded.fields)
        self.loaded = True

    def stop(self) -> None:
        self.loaded = False
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None

    async def run(self, jobs: Sequence[AnyJob]) -> list[Any]:
        """An answer for each job, as in `Extracted`. While the backend is unavailable, this waits."""
        if not jobs:
            return []
        records: list[Any] = []
        async with self._lock:
            # Webhook bodies hold many messages each, so one batch of records may take several calls of the model.
            while batch := jobs[len(records) : len(records) + self.batch_size]:
                try:
                    records += await self._ask(batch)
                except _LostError:
                    records += [await self._ask_alone(job) for job in batch]
        return records

    async def _ask_alone(self, job: AnyJob) -> Any:
        """A message is blamed only when it has twice, alone, brought down a process that was known to work."""
        for _ in range(2):
            await self._restart()
            try:
                return (await self._ask([job]))[0]
            except _LostError as lost:
                cause = f"the model's process {lost.how} each time that it read this message"
        log.error("%(topic)s-%(partition)d at offset %(offset)d: %(cause)s", job.source | {"cause": cause})
        await self._restart()
        return await self._ask_alone(job.failed("internal", cause))

    async def _restart(self) -> None:
        backoff = Backoff(1, longest=1)
        while not self.loaded:
            self._metrics.model_restarts.inc()
            await self.start()
            try:
                await self._ask([_PROBE])
            except _LostError:
                self._metrics.backend_available.set(0)
                await backoff.sleep()

    async def _ask(self, jobs: Sequence[AnyJob]) -> list[Any]:
        backoff = Backoff(1, longest=30)
        while True:
            started = time.monotonic()
            try:
                extracted = await self._exchange(jobs, Extracted, self._settings.model_timeout)
                break
            except BackendUnavailableError as error:
                if not error.retry_helps:
                    raise
                pause = backoff.next_pause()
                log.warning("the backend is unavailable; trying again in %.0f s: %s", pause, error)
                self._metrics.backend_available.set(0)
            await asyncio.sleep(pause)
        self._metrics.backend_available.set(1)
        self._metrics.batch_size.observe(len(jobs))
        if asked := sum(job.needs_model for job in jobs):
            fitting = int(asked * self._settings.model_timeout / 4 / (time.monotonic() - started))
            self.batch_size = max(1, min(fitting, self._settings.batch_size))
        return extracted.records

    async def _exchange(
        self, question: Settings | Sequence[AnyJob], expected: type[_Expected], timeout: float | None
    ) -> _Expected:
        pipe = self._pipe

        def ask() -> ModelReply:
            pipe.send(question)
            reply: ModelReply = pipe.recv()
            return reply

        try:
            reply = await asyncio.wait_for(asyncio.to_thread(ask), timeout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            process = self._process
            self.stop()
            died = f"died (status {process and process.returncode})"
            how = f"gave no answer in {timeout:g} s" if isinstance(error, TimeoutError) else died
            log.warning("the model's process %s", how)
            raise _LostError(how) from None
        if isinstance(reply, Unavailable):
            raise BackendUnavailableError(reply.cause, retry_helps=reply.retry_helps)
        if isinstance(reply, Failed):
            raise FordoError(reply.cause)
        assert isinstance(reply, expected)
        return reply
