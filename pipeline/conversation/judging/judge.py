"""The orders that a conversation's turns come to, and how far each can be trusted."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from pipeline.backends.reader.order.error_cost import error_cost
from pipeline.conversation.facts.read_turn import ReadTurn, read_turn
from pipeline.conversation.judging.difference import difference
from pipeline.conversation.judging.hypotheses import FIT_OF_CHECK, FIT_OF_FAULT, LEAST_MISSED, Hypothesis, Stretch
from pipeline.conversation.judging.risks import chance_despite_risks
from pipeline.conversation.tracking.checkpoints import track
from pipeline.conversation.tracking.orders import Order, orders_of
from pipeline.conversation.tracking.tracker import Purchase
from pipeline.conversation.turns import Turn
from pipeline.records import Error, Json
from pipeline.rules.shop.profile import Profile

_LEAST_IDLE = 0.2

# Another model's grounded answer for some turns, if it has one.
SecondOpinion = Callable[[Sequence[Turn]], Json | None]


class _Weighed(NamedTuple):
    """An order with its confidence, and what stands in its place under the rival readings."""

    order: Order
    twins: list[Order]


def judge(
    turns: Sequence[Turn],
    profile: Profile | None,
    threshold: float,
    second_opinion: SecondOpinion | None = None,
    new: Collection[str] | None = None,
) -> list[Order | Purchase]:
    """`new` are the ids of the turns that the last judgement had not seen as they are.

    An order that the next one had closed before them is not judged again, and comes back as a mere purchase.
    """
    read = _read(turns)
    purchases = _purchases(read)
    seen = next((at for at, each in enumerate(read) if new is None or each.turn.id in new), len(read))
    settled = purchases[: min(len(_purchases(read[:seen])), len(purchases))][:-1] if purchases[1:] else []
    orders: list[Order | Purchase] = [*settled]
    for stretch, purchase in [*zip_longest(_stretches(read, purchases), purchases)][len(settled) :]:
        for order, twins in _weigh(stretch, profile):
            order = _decided(order, twins, turns, threshold, second_opinion)
            # Word that a parcel has left may come after its stretch.
            is_shipped = purchase is not None and purchase.is_shipped and purchase is not purchases[-1]
            orders.append(replace(order, is_shipped=True) if is_shipped else order)
    return orders


def track_best(turns: Sequence[Turn], profile: Profile | None) -> list[Order]:
    return orders_of(track([turn.best for turn in _read(turns)]), profile)


def _read(turns: Sequence[Turn]) -> tuple[ReadTurn, ...]:
    return tuple(read_turn(turn) for turn in sorted(turns, key=lambda turn: not turn.is_past) if turn.readings)


def _purchases(turns: Sequence[ReadTurn]) -> list[Purchase]:
    return [each for each in track([turn.best for turn in turns]) if each.is_order]


def _stretches(turns: tuple[ReadTurn, ...], purchases: Sequence[Purchase]) -> Iterator[Stretch]:
    places, start = {each.turn.id: at for at, each in enumerate(turns)}, 0
    for following in purchases[1:]:
        end = places[following.turns[0]]
        yield Stretch(turns[: places[str(following.opening)] + 1], range(start, end), is_alone=False)
        start = end
    yield Stretch(turns, range(start, len(turns)), is_alone=not start)


def _weigh(stretch: Stretch, profile: Profile | None) -> list[_Weighed]:
    best = stretch.hypothesis({}, 1, profile)
    has_phone = any(stretch.turns[at].may_give_phone for at in stretch.own)
    if not has_phone and not any("phone" in order.draft.data for order in best.orders):
        # No reading could make it stand.
        return [_Weighed(order, []) for order in best.orders if _is_meant(order, stretch, profile)]
    best, others = stretch.weigh(best, profile)
    orders = [_with_confidence(order, others) for order in best.orders] + _missed(best, others)
    return [_Weighed(each, [twin for other in others if (twin := other.twin(each)) and twin.stands]) for each in orders]


def _is_meant(order: Order, stretch: Stretch, profile: Profile | None) -> bool:
    """With no details, an order may rest on a single word that was only nearly taken for "I buy"."""
    if order.is_cancelled or "address" in order.draft.data:
        return True
    at = next(at for at, each in enumerate(stretch.turns) if each.turn.id == order.opening)
    readings = stretch.turns[at].turn.readings
    near = (n for n, other in enumerate(readings) if other.chance >= _LEAST_IDLE and other.labels != readings[0].labels)
    return all(stretch.hypothesis({at: number}, 1, profile).twin(order) for number in near)


def _with_confidence(order: Order, others: Sequence[Hypothesis]) -> Order:
    """The readings of one turn mostly tell the same doubt, so only its gravest counts."""
    doubts: dict[frozenset[int], float] = {}
    for other in others:
        # A cancellation says nothing of how well the figures fit, so only the model's odds count there.
        twin = other.twin(order)
        is_about_figures = twin is not None and not twin.is_cancelled and not order.is_cancelled
        odds = other.odds * (_figures_fit(twin) / _figures_fit(order) if twin and is_about_figures else 1)
        turns = frozenset(other.readings)
        doubts[turns] = max(doubts.get(turns, 0), odds / (1 + odds) * _cost(order, twin))
    confidence = chance_despite_risks(order) * math.prod(1 - doubt for doubt in doubts.values())
    return replace(order, draft=replace(order.draft, confidence=round(confidence, 4)))


def _figures_fit(order: Order) -> float:
    return FIT_OF_CHECK[order.check] * (FIT_OF_FAULT if order.is_incomplete or "no_total" in order.risks else 1)


def _cost(order: Order, twin: Order | None) -> float:
    if twin is None or twin.is_cancelled or order.is_cancelled:
        return float(order.is_cancelled != (twin is None or twin.is_cancelled))
    if twin.stands != order.stands:
        return 1
    return difference(order.draft.data, twin.draft.data, twin.names)


def _missed(best: Hypothesis, others: Sequence[Hypothesis]) -> list[Order]:
    """An order that only a close alternative holds, for a person to look at."""
    likely = (other for other in others if other.odds / (1 + other.odds) >= LEAST_MISSED)
    missed = (order for other in likely for order in other.orders if order.stands and not best.twin(order))
    return [replace(order, draft=replace(order.draft, confidence=0.0)) for order in missed][:1]


def _decided(
    order: Order, twins: Sequence[Order], turns: Sequence[Turn], threshold: float, ask: SecondOpinion | None
) -> Order:
    """Below the threshold an order is held, and so is one whose cancellation is in doubt."""
    confidence = order.draft.confidence or 0
    if order.is_cancelled and twins and confidence < 1 - LEAST_MISSED:
        doubt = Error("unsure", "meaning", None, "the customer may have cancelled the order")
        return replace(twins[0], draft=replace(twins[0].draft, errors=(doubt,), confidence=confidence))
    if not order.stands or confidence >= threshold:
        return order
    # A generator only chooses among the reader's own candidates.
    if ask and (answer := ask([turn for turn in turns if turn.id in order.turns])):
        for candidate in (order, *twins):
            if difference(candidate.draft.data, {name: answer.get(name) for name in candidate.draft.data}) <= 0.5:
                return replace(candidate, draft=replace(candidate.draft, confidence=None))
    cause = f"the reader's confidence is {confidence:.2f}, and {threshold:.2f} is needed"
    data = order.draft.data
    names = {name for twin in twins for name in data if error_cost(name, data[name], twin.draft.data.get(name)) > 0.5}
    errors = [Error("unsure", "meaning", f"/{name}", cause) for name in sorted(names)]
    return replace(order, draft=replace(order.draft, errors=(Error("unsure", "meaning", None, cause), *errors)))
