"""What holds an order that the reader has settled: its courier's demands, the shop's rules, and its summary."""

from collections.abc import Iterator
from dataclasses import replace

import orjson

from pipeline.conversation.outbox.messages import is_confirmed, platform_of
from pipeline.conversation.outbox.parcels import faults_of, parcel_of
from pipeline.conversation.outbox.problems import UNCONFIRMED
from pipeline.conversation.questions import question_about
from pipeline.conversation.state import ConversationState, OrderState
from pipeline.messages import make_uid
from pipeline.records import Error
from pipeline.rules.shop.holds import reasons_to_hold, repeat_key
from pipeline.rules.shop.profile import Profile

# The keys of these errors. A person can accept a hold, but not what a courier refuses.
_FAULT, _HOLD = "courier", "hold"
_UNCONFIRMED = Error(UNCONFIRMED, "meaning", None, "the customer has not confirmed the summary", _HOLD)
REPEAT, SHIPPED = "repeat_order", "not_booked"
_SHIPPED = Error(SHIPPED, "meaning", None, "the chat says that the parcel has left, so it is not booked", _HOLD)
_NO_PROFILE = Error("bad_input", "input", None, "the shop's profile is gone, or cannot be read", _FAULT)
_MAX_ACCEPTED = 20
_NEEDED = {"items", "phone", "address", "collect_taka"}
_FIELDS_OF_HOLD = {
    REPEAT: ("phone", "items"),
    "sold_out": ("items",),
    "blocked_phone": ("phone",),
    "above_limit": ("total_taka", "collect_taka"),
    "nothing_to_collect": ("collect_taka",),
}


def checked(state: ConversationState, order: OrderState, profile: Profile | None) -> OrderState:
    """With the errors of the checks in its judgement. Once it is released, they come too late."""
    judgement = order.judgement
    if judgement.is_cancelled or order.released is not None or order.booking:
        return order
    if not profile:
        # Without the profile that it was read with, it would be released and never booked.
        return (
            replace(order, judgement=replace(judgement, errors=(_NO_PROFILE, *judgement.errors)))
            if judgement.profile
            else order
        )
    if judgement.is_shipped:
        # If that is a misreading, nobody would send it.
        is_missed = profile.courier and state.has_outbox and not is_accepted(order, SHIPPED)
        return (
            replace(order, judgement=replace(judgement, errors=(*judgement.errors, _SHIPPED))) if is_missed else order
        )
    if profile.courier and (judgement.question or not judgement.errors):
        known = {error.field for error in judgement.errors}
        faults = (each for each in faults_of(order, state.meta, profile.courier.name) if each.field not in known)
        # An amount that waits for another field is no fault of its own.
        own = [replace(each, key=_FAULT) for each in faults if not judgement.errors or each.code == "missing_field"]
        if own:
            errors = [*judgement.errors, *own]
            question = question_about(errors, state.turns, profile) or judgement.question
            return replace(order, judgement=replace(judgement, errors=tuple(errors), question=question))
    if not judgement.data.keys() >= _NEEDED:
        return order
    if is_confirmed(state.turns, order):
        order = accept(order, [UNCONFIRMED])
    errors = [*judgement.errors, *(each for each in _holds(state, order, profile) if not is_accepted(order, each.code))]
    if not errors and profile.questions.summary and platform_of(state, profile) and not is_accepted(order, UNCONFIRMED):
        errors = [_UNCONFIRMED]
    return replace(order, judgement=replace(judgement, errors=tuple(errors)))


def unchecked(order: OrderState) -> OrderState:
    errors = tuple(error for error in order.judgement.errors if error.key not in (_FAULT, _HOLD))
    return replace(order, judgement=replace(order.judgement, errors=errors))


def holds_of(order: OrderState) -> list[str]:
    """The codes that a person who looks at the order sees."""
    repeats = [REPEAT] * bool(order.parcel and order.parcel.is_repeat)
    return [*(error.code for error in order.judgement.errors if error.key == _HOLD), *repeats]


def accept(order: OrderState, codes: list[str]) -> OrderState:
    """Until the fields on which each hold rests change."""
    accepted = dict.fromkeys([*order.accepted, *(_digest(order, code) for code in codes)])
    return replace(order, accepted=tuple(accepted)[-_MAX_ACCEPTED:])


def is_accepted(order: OrderState, code: str) -> bool:
    return _digest(order, code) in order.accepted


def accepted_holds(order: OrderState) -> tuple[str, ...]:
    """Those of the shop's rules, which an export applies again."""
    return tuple(code for code in _FIELDS_OF_HOLD if order.accepted and is_accepted(order, code))


def _digest(order: OrderState, code: str) -> str:
    data = order.judgement.data
    own = {name: data.get(name) for name in _FIELDS_OF_HOLD.get(code, data)}
    return make_uid(code, orjson.dumps(own, option=orjson.OPT_SORT_KEYS))


def _holds(state: ConversationState, order: OrderState, profile: Profile) -> list[Error]:
    if not (profile.hold or profile.courier):
        return []
    reasons = reasons_to_hold(parcel_of(order, state.meta), profile.hold, _gaps(state, order))
    return [replace(reason, key=_HOLD) for reason in reasons]


def _gaps(state: ConversationState, order: OrderState) -> Iterator[float]:
    """To the like orders of this conversation. Only the gateway sees those of others."""
    times, key = {turn.id: turn.sent_at for turn in state.turns}, repeat_key({"data": order.judgement.data})
    for other in state.orders:
        if other.id == order.id:
            return
        is_whole = not other.judgement.is_cancelled and other.judgement.data.keys() >= _NEEDED
        if (
            is_whole
            and {order.opening, other.opening} <= times.keys()
            and repeat_key({"data": other.judgement.data}) == key
        ):
            yield times[order.opening] - times[other.opening]
