"""Keeps a conversation's state, and so the cost of each turn, bounded."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.conversation.judging.judge import track_best
from pipeline.conversation.state import ConversationState, OrderState, spans_in
from pipeline.conversation.tracking.orders import Order
from pipeline.conversation.turns import Turn
from pipeline.rules.shop.profile import Profile

MAX_TURNS, MAX_CHARACTERS = 80, 24_000
# At this many times a limit, a conversation takes no more turns until some can be forgotten.
_FULL = 4
_KEPT_SHARE = 0.75
_RECENT = 12
# The last orders are kept whole, since a late word may still be about them.
_KEPT_ORDERS = 3
FULL = "the conversation is too long, and its orders need all of it"
_CHARGES = ("delivery", "city_delivery", "suburb_delivery", "outside_delivery")


def is_full(state: ConversationState) -> bool:
    return is_over_limit(state.turns, _FULL)


def is_over_limit(turns: Sequence[Turn], share: float = 1) -> bool:
    return len(turns) > MAX_TURNS * share or sum(len(turn.text) for turn in turns) > MAX_CHARACTERS * share


def within_limits(state: ConversationState, profile: Profile | None) -> ConversationState:
    """First finished orders go, and then the oldest turns on which no order rests. All turns must have been read."""
    trimmed = _without_finished(state, profile)
    # Turns that were all needed are not tried again until a good few more have come.
    if is_over_limit(trimmed.turns) and len(trimmed.turns) * _KEPT_SHARE >= trimmed.needed_turns:
        turns = _without_oldest(trimmed, profile)
        trimmed = replace(trimmed, turns=turns, needed_turns=len(turns) if is_over_limit(turns, _KEPT_SHARE) else 0)
    kept = {turn.id for turn in trimmed.turns}
    gone = [turn.sent_at for turn in state.turns if turn.id not in kept]
    return replace(trimmed, forgotten_until=max([*gone, state.forgotten_until or 0])) if gone else trimmed


def _without_finished(state: ConversationState, profile: Profile | None) -> ConversationState:
    places = {turn.id: at for at, turn in enumerate(state.turns)}
    old = sorted(state.orders, key=lambda order: places.get(order.opening, -1))[:-_KEPT_ORDERS]
    if not any(map(_is_finished, old)):
        return state
    tracked, staying = track_best(state.turns, profile), []
    finished, past = list[OrderState](), {turn.id for turn in state.turns if turn.is_past}
    for order in tracked[:-_KEPT_ORDERS]:
        own = [each for each in state.orders if each.opening in order.turns]
        if all(map(_is_finished, own)):
            finished += own
            past.update(order.turns)
        else:
            staying.append(order)
    orders = tuple(order for order in state.orders if order not in finished)
    charges = [turn.id for turn in state.turns if turn.id in past and names_charge(turn)][-1:]
    needed = {*charges, *_cited(orders)}
    turns = tuple(
        replace(turn, is_past=turn.id in past) for turn in state.turns if turn.id in needed or turn.id not in past
    )
    is_same = _gist(track_best(turns, profile)) == _gist([*staying, *tracked[-_KEPT_ORDERS:]])
    return replace(state, turns=turns, orders=orders, needed_turns=0) if is_same else state


def _without_oldest(state: ConversationState, profile: Profile | None) -> tuple[Turn, ...]:
    turns, gist = state.turns, _gist(track_best(state.turns, profile))
    needed = {*(order.opening for order in state.orders), *_cited(state.orders)}
    # What was done in an order that waits for a person is seldom spare, and to find out costs a new tracking.
    last = max((at for at, turn in enumerate(turns) if any(turn.id == o.opening for o in state.orders)), default=0)
    needed |= {turn.id for turn in turns[:last] if _has_label(turn)}
    old = [turn for turn in turns[:-_RECENT] if turn.id not in needed]
    for turn in filter(_is_chatter, old):
        turns = _without(turns, [turn]) if is_over_limit(turns, _KEPT_SHARE) else turns
    # Most can go, so they are tried many at a time.
    others = [turn for turn in old if not _is_chatter(turn)]
    groups = [others[at : at + _RECENT] for at in range(0, len(others), _RECENT)]
    while groups and is_over_limit(turns, _KEPT_SHARE):
        group = groups.pop(0)
        if _gist(track_best(rest := _without(turns, group), profile)) == gist:
            turns = rest
        elif half := len(group) // 2:
            groups[:0] = group[:half], group[half:]
    return turns


def _without(turns: Sequence[Turn], gone: Sequence[Turn]) -> tuple[Turn, ...]:
    ids = {turn.id for turn in gone}
    return tuple(turn for turn in turns if turn.id not in ids)


def _cited(orders: Sequence[OrderState]) -> set[str]:
    return {span["message"] for span in spans_in([[each.judgement.evidence, each.judgement.bill] for each in orders])}


def _is_finished(order: OrderState) -> bool:
    is_over = bool(order.released or order.judgement.is_cancelled or order.judgement.is_shipped)
    is_sending = any(send.due is not None for send in order.sends)
    return not is_sending and (order.is_dismissed if order.letter else is_over)


def names_charge(turn: Turn) -> bool:
    return any(role in _CHARGES for reading in turn.readings[:1] for role, _, _ in reading.marks)


def _is_chatter(turn: Turn) -> bool:
    return not (turn.attachment or _has_label(turn) or any(best.marks for best in turn.readings[:1]))


def _has_label(turn: Turn) -> bool:
    return any(value != "plain" for best in turn.readings[:1] for _, value in best.labels)


def _gist(orders: Sequence[Order]) -> list[object]:
    return [(each.draft.data, each.draft.errors, each.is_cancelled, each.is_shipped, each.note) for each in orders]
