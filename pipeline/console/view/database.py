"""The view's file: where it is, whose it is, and the one thread that writes to it."""

import asyncio
import contextlib
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import filelock
import orjson
import platformdirs

from pipeline.errors import FordoError
from pipeline.messages import make_uid
from pipeline.settings import Settings

FORMAT = 2
_APPLICATION = int.from_bytes(b"Frdo")
_SCHEMA = Path(__file__).with_name("schema.sql")
# An id is a time in milliseconds, with room for this many rows in each.
IDS_A_MILLISECOND = 1024

T = TypeVar("T")


class Database:
    """`reading` serves the event loop. With a write-ahead log, it never waits for the writer."""

    def __init__(self, path: Path) -> None:
        self._writing = _connect(path)
        if not _has_this_format(self._writing, path):
            self._writing.close()
            for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
                file.unlink(missing_ok=True)
            self._writing = _connect(path)
            marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};"
            self._writing.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {_SCHEMA.read_text()} {marks} COMMIT;")
        self._writing.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -64000"
        )
        self.reading = _connect(path)
        self._thread = ThreadPoolExecutor(1)

    async def write(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction."""

        def run() -> T:
            with self._writing:
                return work(self._writing)

        try:
            return await asyncio.wrap_future(self._thread.submit(run))
        except sqlite3.OperationalError as error:
            raise FordoError(f"the console's view cannot be written: {error}") from None

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self.reading.close()
        self._writing.close()


@contextlib.contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """Where the default file is in use or cannot be made, a temporary one serves."""
    with contextlib.ExitStack() as stack:
        name = make_uid(settings.bootstrap, settings.dead_topic, settings.output_topic)
        path = settings.console_view or platformdirs.user_cache_path("fordo") / f"console-{name}.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(f"{path}.lock", timeout=0))
        except OSError as error:
            if settings.console_view:
                cause = "another console is using it" if isinstance(error, filelock.Timeout) else error.strerror
                raise FordoError(f"setting console_view: {path}: {cause}") from None
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fordo-")), "console.sqlite")
        try:
            database = Database(path)
        except (OSError, sqlite3.Error) as error:
            raise FordoError(f"setting console_view: {path} cannot be opened: {error}") from None
        yield stack.enter_context(contextlib.closing(database))


def pack(record: bytes) -> bytes:
    return zlib.compress(record, 1)


def unpack(packed: bytes) -> Any:
    return orjson.loads(zlib.decompress(packed))


def first_id(seconds: float) -> int:
    return int(seconds * 1000) * IDS_A_MILLISECOND


def seconds_of(id: int) -> float:
    return id // IDS_A_MILLISECOND / 1000


def _connect(path: Path) -> sqlite3.Connection:
    # It holds customers' messages. Closing a file drops SQLite's locks on it, so one that exists is not opened here.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    return connection


def _has_this_format(connection: sqlite3.Connection, path: Path) -> bool:
    application, version, tables = (
        connection.execute(query).fetchone()[0]
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if tables and application != _APPLICATION:
        raise FordoError(f"setting console_view: {path} is another program's database")
    return bool(tables and version == FORMAT)
