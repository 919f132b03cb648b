"""The lists of letters and orders, their search, and a day's sums."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, Self

import orjson
from pydantic import BaseModel, Field

from pipeline.console.view.database import first_id, seconds_of, unpack
from pipeline.console.view.requests import is_on_sheet, queued_for
from pipeline.console.view.rows import LAST_SECOND, Stage, invoice_for, is_of_conversation
from pipeline.console.view.search import match_expression, tag
from pipeline.records import Json
from pipeline.stream.replay.formats import Status

# A search counts no further than this, and no list is longer.
MOST = 1000


class Query(BaseModel, extra="forbid"):
    search: str = Field(default="", max_length=200)
    shop: str = ""
    since: float = Field(default=0, ge=0, le=LAST_SECOND)
    until: float = Field(default=LAST_SECOND, ge=0, le=LAST_SECOND)
    order: Literal["oldest", "newest"] = "oldest"
    limit: int = Field(default=50, ge=1, le=MOST)


class LetterQuery(Query):
    """`watch` names a letter whose entry is wanted in any case."""

    status: Status | Literal["all"] = "open"
    reason: str = ""
    watch: str = ""


class OrderQuery(Query):
    stage: Stage | Literal[""] = ""
    order: Literal["oldest", "newest"] = "newest"


@dataclass(frozen=True)
class Selection:
    """The rows of a table that a query picks. `columns` has the values that each column may have."""

    db: sqlite3.Connection
    table: str
    query: Query
    columns: dict[str, Collection[str]] = field(default_factory=dict)

    def within(self, shops: Collection[str] | None) -> Self:
        """Those of the query's shop, if it is one of these. None stands for all shops."""
        if shop := self.query.shop.strip().casefold():
            shops = [shop] if shops is None or shop in shops else []
        return self if shops is None else replace(self, columns=self.columns | {"shop": shops})

    def having(self, column: str, value: str) -> Self:
        return replace(self, columns=self.columns | {column: [value]}) if value else self

    def rows(self, limit: int) -> list[sqlite3.Row]:
        where, values = self.condition()
        ids = f"SELECT id FROM {self.table} WHERE {where} ORDER BY id {self._direction} LIMIT {limit}"
        query = f"SELECT * FROM {self.table} WHERE id IN ({ids}) ORDER BY id {self._direction}"
        return self.db.execute(query, values).fetchall()

    def counts(self, column: str) -> dict[str, int]:
        where, values = self.condition()
        query = f"SELECT {column}, count(*) FROM {self.table} WHERE {where} GROUP BY 1 ORDER BY 2 DESC"
        return dict(map(tuple, self.db.execute(query, values)))

    def condition(self) -> tuple[str, list[object]]:
        if self.query.search.strip():
            return f"id IN ({', '.join(map(str, self._found))})", []
        tests = [f"{name} IN ({', '.join('?' * len(values))})" for name, values in self.columns.items()]
        values: list[object] = [value for own in self.columns.values() for value in own]
        # With no times given, SQLite would take the whole range of ids for a narrow one, and pass over the indexes.
        if {"since", "until"} & self.query.model_fields_set:
            tests, values = [*tests, "id >= ? AND id < ?"], [*values, *self._range]
        return " AND ".join(tests) or "true", values

    @cached_property
    def _found(self) -> list[int]:
        """One more than `MOST` at most."""
        tags = (" OR ".join(tag(name, each) for each in own) or tag(name, "§") for name, own in self.columns.items())
        match = " AND ".join(f"({each})" for each in (match_expression(self.db, self.table, self.query.search), *tags))
        where = f"{self.table}_words MATCH ? AND rowid >= ? AND rowid < ?"
        query = f"SELECT rowid FROM {self.table}_words WHERE {where} ORDER BY rowid {self._direction} LIMIT {MOST + 1}"
        return [id for (id,) in self.db.execute(query, [match, *self._range])]

    @property
    def _range(self) -> tuple[int, int]:
        return first_id(self.query.since), first_id(self.query.until)

    @property
    def _direction(self) -> str:
        return "ASC" if self.query.order == "oldest" else "DESC"


def list_letters(db: sqlite3.Connection, query: LetterQuery, shops: Collection[str] | None) -> Json:
    picked = (
        Selection(db, "letters", query).within(shops).having("status", "" if query.status == "all" else query.status)
    )
    page, counts, rows = _page(picked, "reason", query.reason)
    watched = db.execute("SELECT * FROM letters WHERE uid = ?", [query.watch]).fetchone()
    is_watched = watched and (shops is None or watched["shop"] in shops)
    entries = [letter_entry(db, row) for row in rows]
    return page | {"reasons": counts, "entries": entries, "watched": letter_entry(db, watched) if is_watched else None}


def list_orders(db: sqlite3.Connection, query: OrderQuery, shops: Collection[str] | None) -> Json:
    page, counts, rows = _page(Selection(db, "orders", query).within(shops), "stage", query.stage)
    return page | {"stages": counts, "entries": [order_entry(db, row) for row in rows]}


def sums_of(db: sqlite3.Connection, query: Query, shops: Collection[str] | None) -> Json:
    """The taka are those of the orders that are neither held nor cancelled."""
    where, values = Selection(db, "orders", query).within(shops).condition()
    stands = "FILTER (WHERE stage NOT IN ('held', 'cancelled'))"
    sums = (
        f"count(*) FILTER (WHERE stage != 'cancelled') AS orders, count(*) FILTER (WHERE stage = 'held') AS held,"
        f" total(total) {stands} AS total, total(collect) {stands} AS collect,"
        f" total(total IS NULL) {stands} AS no_amount, total(NOT by_person) {stands} AS unaided"
    )
    return dict(db.execute(f"SELECT {sums} FROM orders WHERE {where}", values).fetchone())


def known_shops(db: sqlite3.Connection) -> list[str]:
    """It hops along the index, and so reads one entry for each shop."""
    hops = "SELECT '' UNION SELECT (SELECT min(shop) FROM orders WHERE shop > name) FROM hops WHERE name NOT NULL"
    query = f"WITH RECURSIVE hops (name) AS ({hops} LIMIT {MOST}) SELECT name FROM hops WHERE name != ''"
    waiting = "SELECT shop FROM letters WHERE status = 'open' AND shop != ''"
    return [name for (name,) in db.execute(f"{query} UNION {waiting} LIMIT {MOST}")]


def letter_entry(db: sqlite3.Connection, row: sqlite3.Row) -> Json:
    own = {name: row[name] for name in ("uid", "replays", "status", "reason", "shop")}
    summary: Json = orjson.loads(row["summary"])
    return summary | own | {"time": _time(row), "queued": queued_for(db, row["target"])}


def order_entry(db: sqlite3.Connection, row: sqlite3.Row) -> Json:
    event = unpack(row["record"])
    own = {name: row[name] for name in ("stage", "revision", "shop", "total", "collect")}
    told = {name: event.get(name) for name in ("id", "data", "note", "booking")}
    marks = {"queued": queued_for(db, row["name"]), "is_on_sheet": is_on_sheet(db, row["name"])}
    marks |= {"is_of_conversation": is_of_conversation(event)}
    return own | told | marks | {"uid": row["name"], "invoice": invoice_for(event), "time": _time(row)}


def _page(picked: Selection, column: str, value: str) -> tuple[Json, list[tuple[str, int]], list[sqlite3.Row]]:
    """`is_capped` says that a search found more than it counts."""
    counts, narrowed = picked.counts(column), picked.having(column, value)
    is_capped = bool(picked.query.search.strip()) and sum(counts.values()) > MOST
    total = sum((narrowed.counts(column) if value else counts).values())
    return {"total": total, "is_capped": is_capped}, [*counts.items()], narrowed.rows(picked.query.limit)


def _time(row: sqlite3.Row) -> datetime:
    return datetime.fromtimestamp(seconds_of(row["id"]), UTC)
