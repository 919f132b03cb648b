"""The ways to read one order's stretch of a conversation, and the one that fits best.

The turns are tracked on their best readings, and again with each reading that the model nearly chose. One under which
the shop's total adds up outweighs one under which it does not, so the shop's arithmetic both mends and vouches.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pipeline.conversation.facts.facts import TurnSpan
from pipeline.conversation.facts.read_turn import ReadTurn
from pipeline.conversation.judging.risks import chance_despite_risks
from pipeline.conversation.tracking.checkpoints import track
from pipeline.conversation.tracking.orders import Order, orders_of
from pipeline.rules.shop.profile import Profile

_MAX_TRIED = 12
_MAX_MENDED = 2
# How well an order's state fits a conversation that was read rightly.
FIT_OF_CHECK = {"exact": 1.0, "near": 0.4, "none": 0.3, "mismatch": 0.02}
FIT_OF_FAULT = 0.3
# An order that a reading this likely holds is not dropped in silence.
LEAST_MISSED = 0.35


class Hypothesis(NamedTuple):
    """`readings` has, by a turn's place, the number of a reading other than its best. `odds` are the model's."""

    readings: dict[int, int]
    odds: float
    orders: list[Order]

    @property
    def weight(self) -> float:
        return self.odds * min(map(_fit, self.orders), default=FIT_OF_FAULT)

    def twin(self, order: Order) -> Order | None:
        """The same order under this reading."""
        return next((each for each in self.orders if order.opening in each.turns or each.opening in order.turns), None)


class Stretch(NamedTuple):
    """A conversation up to the opening of the next order, if any. `own` are the places of this order's turns."""

    turns: tuple[ReadTurn, ...]
    own: range
    is_alone: bool

    def hypothesis(self, readings: dict[int, int], odds: float, profile: Profile | None) -> Hypothesis:
        facts = [turn.best for turn in self.turns]
        for at, number in readings.items():
            facts[at] = self.turns[at].facts(number)
        own = {each.id for each in facts[self.own.start : self.own.stop]}
        # If its opening is read as an addition, its turns go to the order before.
        purchases = [each for each in track(facts) if not own.isdisjoint(each.turns)]
        opened = [each for each in purchases if each.opening in own]
        return Hypothesis(readings, odds, orders_of(opened or purchases, profile))

    def weigh(self, best: Hypothesis, profile: Profile | None) -> tuple[Hypothesis, list[Hypothesis]]:
        """The hypothesis that fits best, which may be another than the model's, and its rivals."""
        others = self._others(best, profile)
        for _ in range(_MAX_MENDED):
            better = max(filter(self._may_stand_in, others), key=lambda other: other.weight, default=best)
            checks, better_checks = ({order.check for order in each.orders} for each in (best, better))
            if better.weight <= best.weight or not ("exact" in better_checks or "mismatch" in checks):
                break
            others = [best._replace(odds=best.odds / better.odds), *self._others(better, profile)]
            best = better._replace(odds=1)
        return best, others

    def _may_stand_in(self, other: Hypothesis) -> bool:
        """Each order is judged on its own, so no mending may move turns from one to another."""
        own = {self.turns[at].turn.id for at in self.own}
        return self.is_alone or (
            all(at in self.own for at in other.readings) and [order.opening in own for order in other.orders] == [True]
        )

    def _others(self, best: Hypothesis, profile: Profile | None) -> list[Hypothesis]:
        cited = {*_cited(best.orders)} if self.own.start else ()
        near = [
            (other.chance, at, number)
            for at, each in enumerate(self.turns)
            if (at >= self.own.start or each.turn.id in cited) and at not in best.readings and not each.turn.is_past
            for number, other in enumerate(each.turn.readings[1:], 1)
        ]
        # While details are still to come, no confidence is needed, and only a close reading could supply them.
        if all(order.is_incomplete for order in best.orders):
            near = [each for each in near if each[0] >= LEAST_MISSED]
        return [
            self.hypothesis(best.readings | {at: number}, chance / max(1 - chance, 0.5), profile)
            for chance, at, number in sorted(near, key=lambda each: -each[0])[:_MAX_TRIED]
        ]


def _cited(orders: Iterable[Order]) -> Iterable[str]:
    """An order may rest on the turns of an earlier one, for its address, a price or a charge."""
    spans = (span for order in orders for evidence in order.draft.evidence.values() for span in evidence.spans)
    return (span.message for span in spans if isinstance(span, TurnSpan))


def _fit(order: Order) -> float:
    # A summary that names other goods is more often the shop's mistake than the reader's.
    if order.is_cancelled or any((error.code, error.field) == ("conflict", "/items") for error in order.draft.errors):
        return FIT_OF_FAULT
    fit = FIT_OF_CHECK[order.check]
    return fit * (FIT_OF_FAULT if order.draft.errors else max(chance_despite_risks(order), FIT_OF_FAULT))
