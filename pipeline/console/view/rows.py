"""What the view's columns hold of an order event, a result or a letter."""

import contextlib
from collections.abc import Iterator
from types import UnionType
from typing import Literal, TypeAlias

import orjson

from pipeline.console.views import is_waiting
from pipeline.export.bookings import invoice_of
from pipeline.records import Json
from pipeline.stream.replay.summaries import EXCERPT_LENGTH

Stage: TypeAlias = Literal["standing", "held", "released", "booked", "shipped", "cancelled"]

LAST_SECOND = 10**11
_SHAPE: dict[str, type | UnionType] = dict.fromkeys(("data", "evidence", "meta"), dict)
_SHAPE |= {"at": int | float, "booking": dict | None, "shipped": bool, "released_revision": int | None}


def is_whole(event: Json) -> bool:
    """Whether the lists, the search and the page can rely on its shape."""
    is_shaped = all(isinstance(event.get(key, ...), kind) for key, kind in _SHAPE.items())
    return is_shaped and 0 <= event["at"] < LAST_SECOND


def stage_of(event: Json) -> str:
    if event["status"] != "standing":
        return str(event["status"])
    if (event["booking"] or {}).get("status") == "booked":
        return "booked"
    return "shipped" if event["shipped"] else "standing" if event["released_revision"] is None else "released"


def is_untracked(event: Json) -> bool:
    """Whether it is booked by a sheet alone, and no courier's code for it is known."""
    booking = event["booking"] or {}
    return booking.get("status") == "booked" and not (booking.get("tracking_code") or booking.get("consignment_id"))


def as_order(result: Json, at: float) -> Json:
    """A worker of single messages writes no events. Its result is an order at revision 0, released at once."""
    kept = {key: result.get(key) for key in ("id", "uid", "source", "replays", "data", "evidence", "bill", "meta")}
    own = {"order": result["uid"], "revision": 0, "event": "released", "status": "standing", "at": at}
    return kept | own | {"note": None, "shipped": False, "released_revision": 0, "booking": None}


def as_result(order: Json) -> Json:
    """The order as an export takes it, with the invoice that `fordo export` gives it."""
    return order if order["revision"] else {key: value for key, value in order.items() if key != "revision"}


def is_of_conversation(order: Json) -> bool:
    return bool(order["revision"] and order["meta"].get("conversation"))


def invoice_for(order: Json) -> str | None:
    if order["revision"]:
        return invoice_of({"id": order["order"], "uid": order["order"], "data": {}, "meta": {}})
    # A user's own schema may give these names other shapes.
    with contextlib.suppress(LookupError, TypeError):
        return invoice_of(order) if order["data"].keys() >= {"items", "phone", "address"} else None
    return None


def shop_key(record: Json) -> str:
    shop = record["meta"].get("shop") if isinstance(record.get("meta"), dict) else None
    return "" if shop is None else str(shop).strip().casefold()


def amounts_in(data: Json) -> tuple[float | None, float | None]:
    """The total and what is to be collected, of a parcel or of an order."""
    total = data.get("total_taka", data.get("price_taka"))
    collect = data.get("collect_taka", {True: total, False: 0}.get(data["cod"]) if data.get("cod") in (0, 1) else None)
    return total if type(total) in (int, float) else None, collect if type(collect) in (int, float) else None


def origin_of(record: Json) -> str:
    return orjson.dumps([record["source"].get(key) for key in ("topic", "partition", "offset", "part")]).decode()


def letter_summary(letter: Json, text: str) -> Json:
    said = (turn["text"] for turn in letter.get("turns", ()) if turn["meta"]["author"] == "customer")
    text = " · ".join(filter(None, said)) if "turns" in letter else text
    faults = (error for error in letter["errors"] if not is_waiting(error))
    return {
        "id": str(letter["id"]),
        "fields": [*dict.fromkeys(error["field"] for error in faults if error["field"])],
        "excerpt": " ".join(text[: 2 * EXCERPT_LENGTH].split())[:EXCERPT_LENGTH],
        "name": letter.get("partial", {}).get("name") if "turns" in letter else None,
    }


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
