"""A bill that a person has written out whole. Its amounts are those that they saw, whatever the message says."""

from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from pipeline.errors import FordoError
from pipeline.records import STALE_TOTAL, Error, Json
from pipeline.rules.draft import Draft
from pipeline.rules.goods import figure_at, goods_of
from pipeline.rules.money.amounts import AMOUNTS, waits
from pipeline.rules.money.bill import Amounts, Bill, Discount, Line, Payment, amounts_of
from pipeline.rules.money.figure import Figure, plain
from pipeline.rules.reading import UnresolvedError
from pipeline.task.definition import Task

# Its key among a correction's values.
OWN_BILL = "/$bill"
OTHER_AMOUNTS = "the amounts would not be those that were shown"
MOST_TAKA = 10**9
_OTHER_GOODS = "the stated amount was for other items, or another destination"
_Number = Annotated[float, Field(ge=0, le=MOST_TAKA)] | None


class OwnLine(BaseModel, frozen=True, extra="forbid"):
    count: _Number = None
    unit_price: _Number = None
    price: _Number = None


class OwnBill(BaseModel, frozen=True, extra="forbid"):
    """None is a figure that is not known."""

    format: Literal[1] = 1
    lines: list[OwnLine] = []
    delivery: _Number = None
    discount: _Number = None
    advance: _Number = None
    total: _Number = None
    collect: _Number = None

    @classmethod
    def read(cls, stored: object) -> Self:
        try:
            return cls.model_validate(stored)
        except ValidationError:
            raise FordoError(f"{OWN_BILL} is no bill of format 1") from None

    def with_advance(self, taka: int) -> Self:
        if self.total is not None and taka > self.total:
            raise FordoError(f"a part payment of {taka} is more than the total of {self.total:.0f}")
        return self.model_copy(update={"advance": taka, "collect": None if self.total is None else self.total - taka})


def take_own_bill(values: Json) -> tuple[Json, OwnBill | None]:
    fields = {at: value for at, value in values.items() if at != OWN_BILL}
    return fields, OwnBill.read(values[OWN_BILL]) if OWN_BILL in values else None


def has_amounts(data: Json, shown: Json | None) -> bool:
    """Whether the data has the amounts, by field name, that a person saw."""
    return all(data.get(name) == amount for name, amount in (shown or {}).items())


def lines_of(draft: Draft) -> list[Line]:
    """One for each item. An order's one product has one, though its variants may be priced apart."""
    known = draft.bill.lines if draft.bill else ()
    if "items" in draft.data:
        counts = [good.count for good in goods_of(draft)]
    else:
        counts = [figure_at(draft, "/quantity")] * ("product" in draft.data or "quantity" in draft.data)
    known = known if len(known) == len(counts) else (Line(),) * len(counts)
    return [replace(line, count=count) for line, count in zip(known, counts, strict=True)]


def with_own_bill(draft: Draft, own: OwnBill | None, task: Task) -> Draft:
    """A figure that the person left as it was keeps its evidence."""
    if own is None:
        return draft
    if task.rules is None:
        raise FordoError(f"the task {task.id.name} has no bill")
    total_at, *others = places = [at for at in AMOUNTS[task.rules] if at in task.fields] or [""]
    lines = lines_of(draft)
    if not total_at or [line.count and float(line.count.value) for line in lines] != [e.count for e in own.lines]:
        stale = Error("missing_field", "meaning", total_at, _OTHER_GOODS, STALE_TOTAL)
        return draft.without([stale, *map(waits, others)]) if total_at else draft
    bill = _bill(draft.bill or Bill(), lines, own, has_collect=task.rules == "parcel")
    data, evidence = dict(draft.data), dict(draft.evidence)
    for at, amount, derived in zip(AMOUNTS[task.rules], (own.total, own.collect), _amounts(bill), strict=False):
        if at in places:
            figure = _kept(figure_at(draft, at), amount, derived)
            data[at[1:]] = figure and plain(figure.value)
            evidence = {key: each for key, each in evidence.items() if key != at} | (
                {at: figure.evidence} if figure else {}
            )
    errors = tuple(error for error in draft.errors if error.field not in places)
    return replace(draft, data=data, evidence=evidence, errors=errors, bill=bill)


def _bill(old: Bill, lines: list[Line], own: OwnBill, *, has_collect: bool) -> Bill:
    discount, advance = _kept(old.discount, own.discount or None), _kept(old.advance, own.advance or None)
    bill = Bill(
        lines=tuple(map(_line, lines, own.lines)),
        delivery=_kept(old.delivery, own.delivery),
        discounts=(Discount(discount),) if discount else (),
        payments=((Payment("part", advance),) if advance else ()) if has_collect else old.payments,
        cod=(None if own.collect is None else True) if has_collect else old.cod,
        payment_unsettled=has_collect and own.collect is None,
    )
    # Only an amount that does not follow from the other figures is stated.
    if not _is(derived := _amounts(bill).total, own.total):
        bill = replace(bill, total=_kept(None if derived else old.total, own.total))
    if has_collect and not _is(_amounts(bill).collect, own.collect):
        bill = replace(bill, rest=_kept(None, own.collect))
    return bill


def _line(old: Line, own: OwnLine) -> Line:
    unit_price = _kept(old.unit_price, own.unit_price)
    return replace(old, unit_price=unit_price, price=None if unit_price and old.count else _kept(old.price, own.price))


def _amounts(bill: Bill) -> Amounts:
    try:
        return amounts_of(bill)
    except UnresolvedError:
        return Amounts(None, None)


def _kept(old: Figure | None, value: float | None, other: Figure | None = None) -> Figure | None:
    if value is None:
        return None
    known = (figure for figure in (old, other) if _is(figure, value))
    return next(known, None) or Figure(Fraction(value).limit_denominator(100_000), origin="person")


def _is(figure: Figure | None, value: float | None) -> bool:
    return (figure and float(figure.value)) == value
