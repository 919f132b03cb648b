"""The live bill: the figures that a clerk has typed, laid over those that the order has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from pydantic import BaseModel, Field

from pipeline.records import STALE_TOTAL, WAITS, Error, Json
from pipeline.rules.draft import Draft
from pipeline.rules.goods import Good, figure_at, goods_of
from pipeline.rules.money.amounts import AMOUNTS, COLLECT, waits
from pipeline.rules.money.bill import Bill
from pipeline.rules.money.figure import Figure
from pipeline.rules.money.own_bill import MOST_TAKA, OWN_BILL, OwnBill, OwnLine, lines_of
from pipeline.rules.shop.delivery import Shipment, goods_in
from pipeline.rules.shop.matches import load_of, look_up
from pipeline.rules.shop.profile import Profile
from pipeline.stream.replay.preview import read_amount, read_share
from pipeline.task.definition import OrderKind

_Taka = Fraction | None
_GOODS = ("items", "product", "quantity")


class TypedLine(BaseModel, extra="forbid", strict=True, str_max_length=40):
    unit_price: str = ""
    price: str = ""


class TypedBill(BaseModel, extra="forbid", strict=True, str_max_length=40):
    """Each as it was typed, or empty to leave it to Fordo. `is_waived`: the order may go with an amount unknown."""

    lines: list[TypedLine] = Field(default=[], max_length=100)
    delivery: str = ""
    discount: str = ""
    advance: str = ""
    total: str = ""
    collect: str = ""
    is_waived: bool = False

    @property
    def has_prices(self) -> bool:
        return any(line.unit_price or line.price for line in self.lines)

    @property
    def is_blank(self) -> bool:
        figures = (self.delivery, self.discount, self.advance, self.total, self.collect)
        return not (self.has_prices or any(figures) or self.is_waived)


@dataclass
class LiveBill:
    """`old` is the order as it stands, and `new` what the worker's own rules make of the clerk's other changes."""

    kind: OrderKind
    old: Draft
    new: Draft
    typed: TypedBill
    profile: Profile | None
    # Amounts that the shop named in the chat, and that the bill lacks. The profile's count only if they are among them.
    quoted: Sequence[Fraction] = ()
    errors: list[Error] = field(default_factory=list)
    # Totals that the clerk may choose from, where Fordo cannot.
    offers: list[float] = field(default_factory=list)

    def work_out(self) -> OwnBill:
        """Afterwards, `errors` say what keeps the bill from being sent."""
        typed, bill, total_at = self.typed, self._bill, AMOUNTS[self.kind][0]
        stated = _value(figure_at(self.new, total_at))
        # A stated total may be a bargain, so the list prices do not replace it.
        stays = stated is not None and not typed.has_prices
        lines = [*self._lines(uses_catalogue=not stays)]
        prices = [line.price for line in lines]
        goods = _sum(prices) if prices else None
        if goods is None and not self._has_changed(*_GOODS):
            goods = _value(bill.subtotal)
        old_discount = _discount(bill, goods)
        if stays and stated is not None:
            goods = stated - (_value(bill.delivery) or 0) + (old_discount or 0)
        share = read_share(typed.discount)
        # A share is of the goods, and comes to whole taka.
        text = str(round(goods * share)) if goods and share is not None else typed.discount
        discount = self._read("discount", text, old_discount)
        delivery, is_owed = self._delivery(goods and goods - (discount or 0), may_add=not stays)
        summed = None if goods is None or is_owed else goods + (delivery or 0) - (discount or 0)
        is_chosen = typed.has_prices or typed.delivery or typed.discount or self._has_changed(*_GOODS)
        if self._is_in_doubt(total_at) and not is_chosen:
            self.offers = [float(each) for each in dict.fromkeys([_value(bill.total), summed]) if each and each > 0]
            summed = None
        if summed is not None and summed <= 0 and not typed.total:
            self.errors.append(Error("conflict", "meaning", total_at, "the discount is as large as the price"))
        total = self._read("total", typed.total, summed if summed and summed > 0 else None)
        advance, collect = self._payment(total) if self.kind == "parcel" else (None, None)
        if not typed.is_waived and not self.errors:
            self.errors += self._gaps(lines, total, collect, is_owed)
        figures = {"delivery": delivery, "discount": discount, "advance": advance, "total": total, "collect": collect}
        return OwnBill.model_validate({"lines": lines} | {name: _float(value) for name, value in figures.items()})

    def _lines(self, *, uses_catalogue: bool) -> Iterator[OwnLine]:
        known = [(_value(line.count), line.price) for line in (self.old.bill or Bill()).lines]
        for at, (line, good) in enumerate(zip(lines_of(self.new), self._goods, strict=False)):
            typed = self.typed.lines[at] if at < len(self.typed.lines) else TypedLine()
            count = _value(line.count)
            # A price for the whole line holds only for the count that it was given for.
            price = _value(line.price) if (count, line.price) in known or not self._has_changed(*_GOODS) else None
            unit_price = _value(line.unit_price)
            if unit_price is None and price is None and uses_catalogue and self.profile:
                offer = look_up(good, self.profile.catalogue)
                is_new = good.product not in [each.product for each in goods_of(self.old)]
                unit_price = offer.price if offer and (is_new or self._is_borne_out(offer.price)) else None
            unit_price = self._read(f"lines/{at}/unit_price", typed.unit_price, None if typed.price else unit_price)
            price = unit_price * count if unit_price is not None and count else None if typed.unit_price else price
            price = self._read(f"lines/{at}/price", typed.price, price)
            yield OwnLine(count=_float(count), unit_price=_float(unit_price), price=_float(price))

    def _delivery(self, goods: _Taka, *, may_add: bool) -> tuple[_Taka, bool]:
        """The charge, and whether one is due that is not known."""
        bill, data = self._bill, self.new.data
        is_stale = self._has_changed("district") and any(error.key == STALE_TOTAL for error in self.new.errors)
        charge, is_due = None if is_stale else _value(bill.delivery), is_stale
        # What the shop has said in the chat outranks its profile, so a charge from there is asked for again.
        is_stated = bill.delivery.origin != "default" if bill.delivery else bill.delivery_included and not is_stale
        if charge is None and may_add and self.profile and not is_stated:
            loads = tuple(load_of(good, look_up(good, self.profile.catalogue)) for good in self._goods)
            shipment = Shipment(data.get("district"), str(data.get("address") or ""), loads)
            charges = self.profile.delivery.charges(shipment, goods)
            is_due |= bool(charges - {0})
            charge = Fraction(only) if len(charges) == 1 and (only := charges.pop()) is not None else None
            charge = charge if self._is_borne_out(charge) else None
        charge = self._read("delivery", self.typed.delivery, charge)
        return charge, (is_due or bool(self.quoted)) and charge is None

    def _payment(self, total: _Taka) -> tuple[_Taka, _Taka]:
        """The advance, and the amount to collect. What was paid stays paid, whatever becomes of the total."""
        bill, known = self._bill, [_paid(self.old), _paid(self.new)]
        if not self._is_in_doubt(COLLECT):
            known += [_value(bill.advance), Fraction(0) if bill.cod and not bill.payments and not bill.rest else None]
        advance = self._read("advance", self.typed.advance, next((each for each in known if each is not None), None))
        has_lost_total = total is None and self.old.data.get("total_taka") is not None
        rest = None if self.typed.advance or has_lost_total else _value(figure_at(self.new, COLLECT))
        collect = self._read(
            "collect", self.typed.collect, rest if total is None or advance is None else total - advance
        )
        if total is None or collect is None:
            return advance, collect
        if not 0 <= collect <= total:
            cause = f"a part payment of {max(collect, total - collect)} is more than the total of {total}"
            self.errors.append(Error("conflict", "meaning", COLLECT, cause))
            return advance, None
        return total - collect, collect

    def _gaps(self, lines: list[OwnLine], total: _Taka, collect: _Taka, is_owed: bool) -> Iterator[Error]:
        """An amount may stay unknown only if the order never had one, and nothing hints at it."""
        total_at, *others = AMOUNTS[self.kind]
        is_priced = any(line.price or line.unit_price for line in lines) or not self.typed.is_blank or self.quoted
        if total is None and (is_priced or self._is_expected(total_at)):
            doubts = [error for error in self.new.errors if error.field == total_at and self._is_in_doubt(total_at)]
            places = [f"lines/{at}/unit_price" for at, line in enumerate(lines) if line.price is None]
            places += ["delivery"] * (is_owed and "district" in self.new.data)
            yield from (
                doubts
                if self.offers and doubts
                else [*(_missing(f"{OWN_BILL}/{at}") for at in places), waits(total_at)]
            )
            yield from map(waits, others)
        elif others and collect is None and self._is_expected(COLLECT):
            doubts = [error for error in self.new.errors if error.field == COLLECT and error.key != WAITS]
            yield from doubts or [_missing(COLLECT)]

    def _is_borne_out(self, listed: _Taka) -> bool:
        return not self.quoted or listed in self.quoted

    def _is_expected(self, at: str) -> bool:
        return self.old.data.get(at[1:]) is not None or any(error.field == at for error in self.new.errors)

    def _is_in_doubt(self, at: str) -> bool:
        return any(error.field == at and error.code != "missing_field" for error in self.new.errors)

    def _has_changed(self, *names: str) -> bool:
        return any(self.old.data.get(name) != self.new.data.get(name) for name in names)

    def _read(self, place: str, text: str, otherwise: _Taka) -> _Taka:
        if not text.strip():
            return otherwise
        if isinstance(amount := read_amount(text.strip()), str) or amount > MOST_TAKA:
            self.errors.append(Error("schema", "shape", f"{OWN_BILL}/{place}", "must be of type number"))
            return None
        return Fraction(str(amount))

    @property
    def _bill(self) -> Bill:
        return self.new.bill or Bill()

    @property
    def _goods(self) -> list[Good]:
        data, lines = self.new.data, lines_of(self.new)
        goods = goods_of(self.new)
        return (
            goods if len(goods) == len(lines) else [Good("", data.get("product", ""), (), each.count) for each in lines]
        )


def amounts_by_name(own: OwnBill, names: list[str]) -> Json:
    return dict(zip(names, (own.total, own.collect), strict=False))


def _discount(bill: Bill, goods: _Taka) -> _Taka:
    if bill.discount_share and goods is None:
        goods = goods_in(Bill(bill.lines, bill.subtotal))
    parts = [each.amount.value * ((goods or 0) if each.is_share else 1) for each in bill.discounts]
    return sum(parts, Fraction(0)) or None


def _paid(draft: Draft) -> _Taka:
    total, collect = (_value(figure_at(draft, at)) for at in AMOUNTS["parcel"])
    return None if total is None or collect is None else total - collect


def _missing(at: str) -> Error:
    return Error("missing_field", "meaning", at, "the message does not state it")


def _sum(prices: list[float | None]) -> _Taka:
    return (
        None
        if None in prices
        else sum((Fraction(each or 0).limit_denominator(100_000) for each in prices), Fraction(0))
    )


def _value(figure: Figure | None) -> _Taka:
    return figure.value if figure else None


def _float(value: _Taka) -> float | None:
    return None if value is None or value > MOST_TAKA else float(value)
