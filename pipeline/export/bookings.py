"""From results and order events to one booking for each parcel."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import orjson

from pipeline.errors import FordoError
from pipeline.messages import make_uid
from pipeline.records import Json
from pipeline.text import find, normalise
from pipeline.text.numerals import parts_of
from pipeline.text.tokens import tokenise

_FIELDS = {"items", "phone", "address", "collect_taka"}
# The events that may make an order new to a sheet.
CHANGES = ("placed", "changed")


class Booking(NamedTuple):
    invoice: str
    name: str
    phone: str
    address: str
    amount: int | None
    note: str


class Parcel(NamedTuple):
    """`written` is when its record was written, or its order last changed. `sent` is when the customer ordered."""

    booking: Booking
    stored: bytes
    written: float | None
    sent: float | None

    @property
    def record(self) -> Json:
        record: Json = orjson.loads(self.stored)
        return record


class Bookings:
    """Takes events, and then results. `left_out` counts, by cause, the records that give no row."""

    def __init__(self, shops: Collection[str] = (), exported: Collection[str] = (), since: float | None = None) -> None:
        self._shops, self._exported, self._since = {shop.casefold() for shop in shops}, exported, since
        self._by_invoice: dict[str, tuple[tuple[bool, int], Parcel]] = {}
        self._events: dict[str, Json] = {}
        self._changed: dict[str, float] = {}
        # Those that are with a courier already, or too old. A new one may repeat them.
        self.earlier: list[Parcel] = []
        self.left_out: Counter[str] = Counter()

    def add(self, line: bytes, place: str, written: float | None = None) -> None:
        try:
            if cause := self._add(orjson.loads(line), written):
                self.left_out[cause] += 1
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FordoError(f"{place}: this is not a record that `fordo extract` or a worker wrote") from None

    def close(self) -> None:
        """Take each order's latest event, now that no later one can come."""
        events, self._events = self._events, {}
        for order, event in events.items():
            is_gone = "shipped" if event["shipped"] else "booked" if event["booking"] else None
            result = {key: event.get(key) for key in ("data", "evidence", "bill", "accepted")} | {
                "id": order,
                "uid": order,
                "replays": event["revision"],
                "meta": event["meta"] | {"note": event["note"]},
            }
            cause = event["status"] if event["status"] != "standing" else None
            if cause := cause or self._add_result(result, self._changed.get(order, event["at"]), is_gone):
                self.left_out[cause] += 1
        for invoice, (_, parcel) in [*self._by_invoice.items()] if self._since is not None else ():
            if parcel.written is None:
                raise FordoError(f"--since: {invoice} has no time; give its message `meta.sent_at`, or use --ledger")
            if parcel.written < (self._since or 0):
                self.earlier.append(self._by_invoice.pop(invoice)[1])
                self.left_out["older"] += 1

    @property
    def parcels(self) -> list[Parcel]:
        return [parcel for _, parcel in self._by_invoice.values()]

    @property
    def ready(self) -> list[Booking]:
        return [parcel.booking for parcel in self.parcels if parcel.booking.amount is not None]

    def _add(self, record: Any, written: float | None) -> str | None:
        if self._shops and str(record["meta"].get("shop")).casefold() not in self._shops:
            return "of other shops"
        if "errors" in record:
            return "dead letters"
        if "revision" in record:
            order = record["order"]
            if record["revision"] > self._events.get(order, {"revision": 0})["revision"]:
                self._events[order] = record
            if written is not None or record["event"] in CHANGES:
                self._changed[order] = max(written or record["at"], self._changed.get(order, 0))
            return None
        if record["uid"] in self._events:  # its release, which a later event may have overtaken
            return None
        return self._add_result(record, written)

    def _add_result(self, result: Json, written: float | None, cause: str | None = None) -> str | None:
        if not result["data"].keys() >= _FIELDS:
            return cause or "not parcels"
        sent = result["meta"].get("sent_at")
        sent = sent if type(sent) in (int, float) else written
        parcel = Parcel(booking_of(result), orjson.dumps(result), sent if written is None else written, sent)
        invoice, rank = parcel.booking.invoice, (parcel.booking.amount is not None, int(result["replays"]))
        if cause or invoice in self._exported:
            self.earlier.append(parcel)
            return cause or "exported before"
        # Of two deliveries of one message, the one that a person has mended counts.
        other = self._by_invoice.get(invoice)
        if other is None or rank > other[0]:
            self._by_invoice[invoice] = (rank, parcel)
        return "delivered twice" if other else None


def invoice_of(result: Json) -> str:
    """Couriers hold these, so what goes into one must never change."""
    data, shop = result["data"], str(result["meta"].get("shop"))
    if result["id"] == result["uid"]:
        origin: tuple[object, ...] = (result["uid"],)
    elif "platform" in result["source"]:
        origin = (shop, result["id"])
    else:  # a caller's own label may repeat, so it tells a parcel only together with what is in it
        items = [[item["product"], *item.get("variant", ()), item.get("quantity")] for item in data["items"]]
        origin = (shop, result["id"], orjson.dumps([data["phone"], data["address"], items]))
    return f"F-{make_uid(*origin).upper()}"


def describe_items(items: Iterable[Json], evidence: Json) -> str:
    return "; ".join(_item(item, evidence, f"/items/{at}") for at, item in enumerate(items))


def booking_of(result: Json) -> Booking:
    data = result["data"]
    if data["collect_taka"] is not None and type(data["collect_taka"]) not in (int, float):
        raise TypeError
    note = "; ".join(filter(None, [describe_items(data["items"], result["evidence"]), wishes_of(result)]))
    name, phone, address, note = (
        " ".join(text.split()) for text in (data.get("name") or "", data["phone"], _address(data), note)
    )
    return Booking(invoice_of(result), name, phone, address, data["collect_taka"], note)


def wishes_of(result: Json) -> str:
    """What the customer of a conversation asked about the delivery."""
    return " ".join(str(result["meta"].get("note") or "").split()) if "conversation" in result["meta"] else ""


def _address(data: Json) -> str:
    """A courier sorts by district, and has no column for it."""
    address, district = data["address"], data.get("district")
    named = [place.usual for place in find(address).places if place.kind == "district"]
    return str(address if not district or district in named else f"{address}, {district}")


def count_words(evidence: Json, place: str) -> str:
    return " ".join(span["text"] for span in evidence.get(f"{place}/quantity", {}).get("spans", ()))


def _item(item: Json, evidence: Json, place: str) -> str:
    count, sku = item.get("quantity"), evidence.get(f"{place}/product", {}).get("match", {}).get("sku")
    unit = _unit(count_words(evidence, place))
    amount = count and (f"{count} {unit}" if unit else f"x{count}")
    return " ".join(filter(None, [item["product"], *item.get("variant", ()), amount, sku and f"[{sku}]"]))


def _unit(words: str) -> str | None:
    """A count is of pieces, dozens included, unless it is of kilograms or litres."""
    parts = (part for token in tokenise(normalise(words).text) for part in parts_of(token.text))
    unit = next((part.text for part in parts if part.kind == "kilo"), None)
    return unit and ("litre" if unit.startswith(("l", "ল")) else "kg")
