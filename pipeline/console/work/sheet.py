"""The courier's sheet for the orders that a clerk has picked, made as `fordo export` makes it."""

import base64
import sqlite3
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import orjson
from pydantic import BaseModel, Field

from pipeline.console.clerks import Clerk
from pipeline.console.view.database import Database, seconds_of, unpack
from pipeline.console.view.lists import MOST, OrderQuery, Selection
from pipeline.console.view.requests import is_on_sheet, note_command, note_done, queued_for
from pipeline.console.view.rows import as_result, invoice_for, is_untracked
from pipeline.console.work.sender import Sender
from pipeline.conversation.commands import Command
from pipeline.conversation.records import subject_of
from pipeline.errors import FordoError
from pipeline.export.bookings import Bookings
from pipeline.export.layouts import Layout
from pipeline.export.review import Review
from pipeline.records import Json
from pipeline.rules.shop.profile import Profiles
from pipeline.rules.shop.sending import CourierName

_MOST_ORDERS = 5000


class TooManyError(FordoError):
    pass


class SheetOrder(BaseModel, extra="forbid"):
    """Of the `orders`, or else of all that the `query` picks. `allowed` are invoices to take despite a hold."""

    query: OrderQuery = OrderQuery()
    orders: list[str] = Field(default=[], max_length=_MOST_ORDERS)
    courier: CourierName | None = None
    store: str = Field(default="", max_length=200)
    suffix: Literal["xlsx", "csv"] = "xlsx"
    again: bool = False
    allowed: list[str] = Field(default=[], max_length=_MOST_ORDERS)
    # Only say what it would hold.
    is_dry: bool = False


async def make_sheet(
    database: Database, sender: Sender, wanted: SheetOrder, clerk: Clerk, profiles: Profiles | None
) -> Json:
    """`left_out` names each order that has no row, and why. `file` is the sheet in base64.

    Kafka has a record of each of its orders before it is handed out. Where no worker takes commands, only the view has.
    """
    db = database.reading
    rows = {invoice: row for row in _picked(db, wanted, clerk) if (invoice := invoice_for(unpack(row["record"])))}
    causes = {invoice: cause for invoice, row in rows.items() if (cause := _cause(db, row, wanted))}
    bookings = _bookings(row for invoice, row in rows.items() if invoice not in causes)
    taken = {parcel.booking.invoice for parcel in bookings.parcels}
    others = _bookings(_with_same_phones(db, [rows[invoice] for invoice in taken]))
    earlier = [each for each in (*others.parcels, *others.earlier) if each.booking.invoice not in taken]
    review = Review(profiles, wanted.courier, False, taken.intersection(wanted.allowed))
    held = review.hold(bookings.parcels, map(review.trace, earlier))
    ready = [each for each in bookings.parcels if each.booking.invoice not in held and each.booking.amount is not None]
    invoices = {parcel.booking.invoice for parcel in ready}
    left_out = [
        {"uid": row["name"], "invoice": invoice, "name": unpack(row["record"])["data"].get("name")}
        | {"cause": causes.get(invoice, "check" if invoice in held else "no_amount"), "reasons": held.get(invoice)}
        for invoice, row in rows.items()
        if invoice not in invoices
    ]
    report = {"count": len(ready), "collect": sum(each.booking.amount or 0 for each in ready), "left_out": left_out}
    report |= {"is_recorded": sender.has_conversations}
    if wanted.is_dry or not ready:
        return report
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"sheet.{wanted.suffix}")
        Layout(wanted.courier, wanted.store, profiles).write(path, ready, {})
        file = base64.b64encode(path.read_bytes()).decode()
    commands = [_command(rows[invoice], clerk) for invoice in invoices]
    await (sender.send(commands) if sender.has_conversations else database.write(lambda own: _note(own, commands)))
    return report | {"file": file}


def _picked(db: sqlite3.Connection, wanted: SheetOrder, clerk: Clerk) -> list[sqlite3.Row]:
    query = OrderQuery() if wanted.orders else wanted.query
    picked = Selection(db, "orders", query, {"name": wanted.orders} if wanted.orders else {})
    most = MOST if query.search.strip() else _MOST_ORDERS
    if len(rows := picked.within(clerk.shops).having("stage", query.stage).rows(most + 1)) > most:
        raise TooManyError(f"a sheet takes at most {most} orders; choose a day")
    return sorted(rows, key=lambda row: row["id"])


def _cause(db: sqlite3.Connection, row: sqlite3.Row, wanted: SheetOrder) -> str | None:
    event, queued = unpack(row["record"]), queued_for(db, row["name"])
    if row["stage"] in ("held", "cancelled"):
        return str(row["stage"])
    if event["booking"] and not is_untracked(event):
        return "booked"
    if event["shipped"]:
        return "shipped"
    if queued and queued["action"] != "sheet":
        return "queued"
    return "on_sheet" if not wanted.again and (event["booking"] or is_on_sheet(db, row["name"])) else None


def _bookings(rows: Iterable[sqlite3.Row]) -> Bookings:
    bookings = Bookings()
    for row in rows:
        # An export leaves out what is booked, but an earlier sheet's order may be wanted again.
        order = as_result(unpack(row["record"])) | {"booking": None}
        bookings.add(orjson.dumps(order), "the console's view", seconds_of(row["id"]))
    bookings.close()
    return bookings


def _with_same_phones(db: sqlite3.Connection, rows: Sequence[sqlite3.Row]) -> Iterable[sqlite3.Row]:
    """The earlier orders that these may repeat."""
    query = "SELECT * FROM orders INDEXED BY orders_by_phone WHERE phone = ? AND id < ? ORDER BY id DESC LIMIT 20"
    return {each["id"]: each for row in rows for each in db.execute(query, [row["phone"], row["id"]])}.values()


def _command(row: sqlite3.Row, clerk: Clerk) -> Command:
    event = unpack(row["record"])
    shop, conversation = subject_of(event)
    own: Json = {"order": row["name"], "revision": row["revision"], "values": event["data"]}
    return Command(action="sheet", shop=shop, conversation=conversation, who=clerk.name, **own)


def _note(db: sqlite3.Connection, commands: Iterable[Command]) -> None:
    for command in commands:
        note_command(db, command)
        note_done(db, command.request)
