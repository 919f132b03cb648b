"""Offers that hold from a count or a sum on: "3 ta nile delivery free", "10% off over 2000"."""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from pipeline.conversation.facts.facts import Facts
from pipeline.rules.money.bill import Bill, Discount
from pipeline.rules.money.figure import Figure
from pipeline.text import Number
from pipeline.text.lexicon import lists_of

# A limit below this is a count.
_LEAST_SUM = 100


class Condition(NamedTuple):
    """`least` is 0 if it names no limit. With neither `free` delivery nor `off`, what it grants is not understood."""

    least: Fraction
    free: Figure | None = None
    off: Discount | None = None
    is_for_each: bool = False

    @property
    def is_understood(self) -> bool:
        return bool(self.least and (self.free or self.off))

    def is_met(self, count: Fraction, goods: Fraction) -> bool:
        return self.least <= (count if self.least < _LEAST_SUM else goods)

    def applied(self, bill: Bill, count: Figure) -> Bill:
        if not self.off or any(each.amount.value == self.off.amount.value for each in bill.discounts):
            return replace(bill, delivery=self.free or bill.delivery)
        off = Discount(self.off.amount * count) if self.is_for_each else self.off
        return replace(bill, delivery=self.free or bill.delivery, discounts=(*bill.discounts, off))


def condition_in(turn: Facts) -> Condition:
    words = turn.words("condition")
    lists = [lists_of(word.text) for word in words]
    said = set().union(*lists)
    figures = {at: n for at, word in enumerate(words) if isinstance(n := word.found, Number) and n.unit != "article"}
    less = [at for at, own in enumerate(lists) if own & {"discount", "less"}]
    shares = [at for at, number in figures.items() if number.unit == "percent"]
    off = None
    if shares or (less and len(figures) == 2):
        number = figures.pop(shares[0] if shares else min(figures, key=lambda at: abs(at - less[0] + 0.5)))
        amount = Figure(number.value / (100 if shares else 1), (turn.in_turn(number.span),))
        off = Discount(amount, is_share=bool(shares))
    limits = [number.value for number in figures.values()]
    if len(limits) != 1 or len(words) < 3:
        return Condition(limits[0] if limits and len(words) > 2 else Fraction(0), off=off if not limits else None)
    is_free = said & {"delivery", "fare"} and ("free" in said or (not off and said & {"negation", "discount"}))
    free = Figure(Fraction(0), tuple(turn.spans("condition"))) if is_free else None
    return Condition(limits[0], free, off, is_for_each=not shares and bool(said & {"each", "per"}))
