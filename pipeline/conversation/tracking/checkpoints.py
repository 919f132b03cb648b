"""Tracks a conversation onward from where it was last tracked, so that earlier turns are not tracked again.

What is kept here only saves time: the same turns give the same purchases without it.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

from pipeline.conversation.facts.facts import Facts
from pipeline.conversation.tracking.cart import Cart, Item
from pipeline.conversation.tracking.offers import Choice, Discussion, Offer
from pipeline.conversation.tracking.payments import Payments
from pipeline.conversation.tracking.recipient import Recipient
from pipeline.conversation.tracking.tariff import Tariff
from pipeline.conversation.tracking.terms import Stated, Terms
from pipeline.conversation.tracking.tracker import Purchase, Tracker

_KEPT = 2_000
# All that a turn can change, and what may hold it. Anything else is shared between the copies.
_OBJECTS = {Tracker, Purchase, Cart, Item, Discussion, Offer, Payments, Recipient, Tariff, Terms, Stated}
_COPIED = frozenset({*_OBJECTS, list, set, dict, tuple, Choice})

_checkpoints: OrderedDict[tuple[Facts, ...], Tracker] = OrderedDict()


def track(turns: Sequence[Facts]) -> Sequence[Purchase]:
    """The purchases are shared, and must not be changed."""
    turns = tuple(turns)
    known = next((turns[:end] for end in range(len(turns), 0, -1) if turns[:end] in _checkpoints), ())
    if known:
        _checkpoints.move_to_end(known)
        if len(known) == len(turns):
            return _checkpoints[known].purchases
    tracker = _fork(_checkpoints[known]) if known else Tracker()
    for turn in turns[len(known) :]:
        tracker.hear(turn)
    _checkpoints[turns] = tracker
    if len(_checkpoints) > _KEPT:
        _checkpoints.popitem(last=False)
    return tracker.purchases


def _fork(tracker: Tracker) -> Tracker:
    fork: Tracker = _copy(tracker, {id(each): each for each in tracker.closed})
    return fork


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    """As `copy.deepcopy`, which takes longer than tracking the turns again."""
    if (copy := copies.get(id(value))) is not None:
        return copy
    kind = type(value)
    if kind is list:
        copy = [_copy(each, copies) if type(each) in _COPIED else each for each in value] if value else []
    elif kind in _OBJECTS:
        copy = copies[id(value)] = object.__new__(kind)
        vars(copy).update({k: _copy(v, copies) if type(v) in _COPIED else v for k, v in vars(value).items()})
    elif kind is set:
        copy = value.copy()
    elif kind is dict:
        copy = {key: _copy(each, copies) for key, each in value.items()}
    else:
        copy = tuple.__new__(kind, [_copy(each, copies) if type(each) in _COPIED else each for each in value])
    copies[id(value)] = copy
    return copy
