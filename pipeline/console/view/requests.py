"""What people have asked, and what came of it. A request and its outcome may be read in either order."""

import sqlite3
import time

from pipeline.conversation.commands import Command
from pipeline.records import Json
from pipeline.stream.replay.formats import State

# The console's names for the actions that a conversation calls otherwise.
COMMANDS = {"correct": "change", "replay": "reread"}
_ACTIONS = {command: action for action, command in COMMANDS.items()}
# Kafka keeps a request for a letter, and the outcome of a command, for a day.
_DAY = 86_400


def note_request(
    db: sqlite3.Connection, id: str, target: str, action: str, who: str, at: float, seen: str | None = None
) -> None:
    db.execute(
        "INSERT INTO requests (id, target, action, who, at, seen) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " target = excluded.target, action = excluded.action, who = excluded.who, at = excluded.at",
        [id, target, action, who, at, seen],
    )


def note_command(db: sqlite3.Connection, command: Command) -> None:
    action = _ACTIONS.get(command.action, command.action)
    note_request(db, command.request, command.order or "", action, command.who, command.at)


def note_state(db: sqlite3.Connection, state: State, at: float) -> None:
    if state.request:
        note_request(db, state.request, state.uid, state.action, state.who, at)
        note_done(db, state.request, problem=state.reason)


def note_outcome(db: sqlite3.Connection, outcome: Json) -> None:
    problem = outcome["problems"][0][0] if outcome["problems"] else None
    note_done(db, outcome["request"], outcome["outcome"], outcome["cause"], problem, outcome["revision"])


def note_done(
    db: sqlite3.Connection,
    id: str,
    outcome: str = "done",
    cause: str | None = None,
    problem: str | None = None,
    revision: int | None = None,
) -> None:
    """Of a request that was delivered twice, the second is stale. So only `done` replaces an outcome."""
    db.execute(
        "INSERT INTO requests (id, outcome, cause, problem, revision, answered) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET outcome = excluded.outcome, cause = excluded.cause, problem = excluded.problem,"
        " revision = excluded.revision, answered = excluded.answered"
        " WHERE outcome IS NULL OR (outcome != 'done' AND excluded.outcome = 'done')",
        [id, outcome, cause, problem, revision, time.time()],
    )


def note_stale(db: sqlite3.Connection) -> None:
    """A worker says nothing of a request whose letter has moved on."""
    now = "(SELECT replays || ' ' || status FROM statuses WHERE uid = target)"
    db.execute(
        f"UPDATE requests INDEXED BY queued_requests SET outcome = 'stale' WHERE outcome IS NULL AND seen != {now}"
    )
    db.execute("UPDATE requests SET outcome = 'unknown' WHERE outcome IS NULL AND at < ?", [time.time() - _DAY])


def request_named(db: sqlite3.Connection, id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute("SELECT * FROM requests WHERE id = ? AND target NOT NULL", [id]).fetchone()
    return row


def queued_for(db: sqlite3.Connection, target: str) -> Json | None:
    query = "SELECT id, action, who, at FROM requests WHERE target = ? AND outcome IS NULL AND at > ? ORDER BY at"
    row = db.execute(query, [target, time.time() - _DAY]).fetchone()
    return row and dict(row)


def is_on_sheet(db: sqlite3.Connection, target: str) -> bool:
    """The sheet was handed out with the request, whatever a worker has made of that."""
    return bool(db.execute("SELECT 1 FROM requests WHERE target = ? AND action = 'sheet'", [target]).fetchone())


def longest_wait(db: sqlite3.Connection) -> float:
    """The seconds for which no worker has answered the oldest queued request."""
    query = "SELECT min(at) FROM requests WHERE outcome IS NULL AND at > ?"
    now = time.time()
    return float(now - (db.execute(query, [now - _DAY]).fetchone()[0] or now))


def deeds_on(db: sqlite3.Connection, target: str) -> list[Json]:
    query = "SELECT action, who, at, revision FROM requests WHERE target = ? AND outcome = 'done' ORDER BY at"
    return [dict(row) for row in db.execute(query, [target])]
