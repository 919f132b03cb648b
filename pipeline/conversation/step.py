"""`step(state, event) -> (state, outputs)`: the one function that files and the worker both run."""

from dataclasses import replace
from typing import NamedTuple

from pipeline.conversation.clerk.actions import RELEASES, after_rereading, is_current, put_on_sheet, ruled
from pipeline.conversation.clerk.rulings import Overlay
from pipeline.conversation.commands import Command
from pipeline.conversation.limits import is_over_limit, within_limits
from pipeline.conversation.outbox.checks import SHIPPED, accept, checked, holds_of, unchecked
from pipeline.conversation.outbox.messages import due_topic, is_echo, with_own_turns
from pipeline.conversation.outbox.outbox import Outbox
from pipeline.conversation.outbox.problems import UNCONFIRMED
from pipeline.conversation.outbox.sends import Outgoing, Report
from pipeline.conversation.reading import ConversationReader
from pipeline.conversation.records import CommandOutcome, ConversationOutput, Erasure, LetterClosed, Question, Subject
from pipeline.conversation.repricing import with_agreed_prices
from pipeline.conversation.state import ConversationState, Judgement, OrderState, Timer
from pipeline.conversation.telling import Teller
from pipeline.conversation.turns import Turn, with_turn
from pipeline.errors import FordoError
from pipeline.messages import make_uid

_TIMERS: tuple[Timer, ...] = ("judge", "ask", "release", "letter", "send")
_KEPT_ERASURES = 100
_GONE = Judgement({}, {}, is_cancelled=True)


class Arrival(NamedTuple):
    turn: Turn
    at: float


class Tick(NamedTuple):
    """Fires every timer that is due by then."""

    now: float


class Stepped(NamedTuple):
    state: ConversationState
    outputs: list[ConversationOutput]


def step(state: ConversationState, event: Arrival | Tick | Command | Report, reader: ConversationReader) -> Stepped:
    if isinstance(event, Report):
        return _hear(state, event, reader)
    if isinstance(event, Command):
        return _forget(state, event, reader) if event.action == "forget" else _obey(state, event, reader)
    if isinstance(event, Tick):
        return _fire_until(state, event.now, reader)
    # In a backlog, the quiet before a turn is known by the time at which it was sent.
    state, outputs = _fire_until(state, event.turn.sent_at, reader)
    is_known = any(turn.id == event.turn.id for turn in state.turns)
    if not is_known and state.forgotten_until is not None and event.turn.sent_at <= state.forgotten_until:
        return Stepped(state, outputs)
    if is_echo(state, event.turn) or (turns := with_turn(state.turns, event.turn)) is state.turns:
        return Stepped(state, outputs)
    quiet_since = max(event.at, state.quiet_since)
    # A conversation that never pauses is still judged, so that it can be kept within its limits.
    wait = 0 if is_over_limit(turns, 1.5) else reader.settings.judge_after
    return Stepped(replace(state, turns=turns, quiet_since=quiet_since, timers={"judge": quiet_since + wait}), outputs)


def _hear(state: ConversationState, report: Report, reader: ConversationReader) -> Stepped:
    """Turns that came before a claim are judged first, so that a cancellation or an answer stops the call."""
    outputs: list[ConversationOutput] = []
    now = max(report.at, state.quiet_since)
    if "judge" in state.timers:
        state = _fire("judge", state, now, reader, outputs)
    order = _order(state, report.order)
    if report.outcome == "claim" and report.send not in [send.id for send in (order.sends if order else ())]:
        # The gateway waits for an answer.
        return Stepped(state, [*outputs, Outgoing(id=report.send, order=report.order, status="withdrawn")])
    if order:
        state = _with_send_timer(_with_order(state, _outbox(state, now, reader, outputs).hear(order, report)))
    return Stepped(state, outputs)


def _obey(state: ConversationState, command: Command, reader: ConversationReader) -> Stepped:
    """Turns that came first are judged first. No other timer fires, so a hold that comes before a release stops it."""
    outputs: list[ConversationOutput] = []
    now = max(command.at, state.quiet_since)
    if "judge" in state.timers:
        state = _fire("judge", state, now, reader, outputs)
    order, outcome = _order(state, command.order), CommandOutcome(request=command.request, outcome="done")
    if order and not is_current(order, command):
        outcome = replace(outcome, outcome="stale")
    else:
        try:
            state, own = _carry_out(state, order, command, now, reader)
            outputs += own
        except FordoError as refusal:
            outcome = replace(outcome, outcome="refused", cause=str(refusal))
    if order := _order(state, command.order):
        errors = order.letter.errors if order.letter and not order.is_dismissed else ()
        problems = tuple((error.code, error.field) for error in errors)
        outcome = replace(outcome, revision=order.revision, status=order.judgement.status, problems=problems)
    return Stepped(state, [*outputs, outcome])


def _carry_out(
    state: ConversationState, order: OrderState | None, command: Command, now: float, reader: ConversationReader
) -> Stepped:
    outputs: list[ConversationOutput] = []
    if command.action == "sheet":
        # No state keeps a single message's order, so the command itself is the record of its sheet.
        if order:
            state = _with_order(state, put_on_sheet(order, command, _outbox(state, now, reader, outputs, command.who)))
        return Stepped(state, outputs)
    if order is None:
        # The letter of a conversation that could not be read names no order, and must still be closed.
        if not command.letter or command.action not in ("reread", "dismiss"):
            raise FordoError("the conversation keeps no such order")
        outputs.append(LetterClosed(closed=command.letter, order=command.order or "", meta=state.meta, by=command.who))
    if command.action == "reread":
        unread = replace(state, turns=tuple(replace(turn, readings=()) for turn in state.turns))
        before = reader.overlay(state.turns, state.meta)
        state = _fire("judge", unread, now, reader, outputs, before)
        order = _order(state, command.order)
        if not (order and _retries_booking(order, command) and order.judgement.data == order.released):
            return Stepped(state, outputs)
        outbox = _outbox(state, now, reader, outputs, command.who)
        order = outbox.teller.tell_ruling(outbox.book_again(order))
        return Stepped(_with_send_timer(_with_order(state, order)), outputs)
    outbox = _outbox(state, now, reader, outputs, command.who)
    teller = outbox.teller
    if order is None or command.action == "dismiss":
        return Stepped(_with_order(state, teller.dismiss(order)) if order else state, outputs)
    if command.action == "reopen":
        return Stepped(_with_order(state, teller.tell(teller.close_letter(order), is_overdue=True)), outputs)
    order = _ruled(state, order, command, reader, outbox)
    if command.action in RELEASES and order.released is None:
        order = teller.release(outbox.book(teller.tell(order)))
    elif command.action != "booked":
        order = teller.tell_ruling(order)
    if command.action == "booked":
        order = teller.tell(teller.event(order, "booked"))
    if command.action == "change":
        teller.give_example()
    # The hold starts again, so that a person can make a second change before the parcel leaves.
    state = replace(_with_order(state, order), quiet_since=now)
    return Stepped(_timed(state, now, reader, outputs), outputs)


def _ruled(
    state: ConversationState, order: OrderState, command: Command, reader: ConversationReader, outbox: Outbox
) -> OrderState:
    """A person who releases an order, or answers its letter, accepts the holds that it showed."""
    holds = holds_of(order) if command.action in RELEASES or command.letter else []
    holds += [UNCONFIRMED] * (command.action in RELEASES) + [SHIPPED] * (
        command.action == "book" and order.judgement.is_shipped
    )
    order = accept(ruled(unchecked(order), command, reader.overlay(state.turns, state.meta)), holds)
    if command.action == "booked":
        return outbox.note_booked(order, command.tracking)
    order = checked(state, order, outbox.profile)
    if command.action in RELEASES and order.judgement.errors:
        raise FordoError(order.judgement.errors[0].message)
    return outbox.book_again(order) if command.action == "book" or _retries_booking(order, command) else order


def _retries_booking(order: OrderState, command: Command) -> bool:
    """An answer to its letter does, but only if the courier certainly has not got the parcel."""
    has_failed = order.parcel is not None and order.parcel.status == "failed"
    return (
        has_failed and bool(command.letter) and order.judgement.status == "standing" and not order.judgement.is_shipped
    )


def _forget(state: ConversationState, command: Command, reader: ConversationReader) -> Stepped:
    outputs: list[ConversationOutput] = []
    if command.request in state.erasures:
        return Stepped(state, [CommandOutcome(request=command.request, outcome="stale")])
    now = max(command.at, state.quiet_since, state.forgotten_until or 0)
    for order in state.orders:
        outbox = _outbox(state, now, reader, outputs, command.who)
        outbox.erase(order)
        outbox.teller.erase(order)
    erasure = Erasure(erased=Subject(state.shop, state.conversation).key)
    erasures = (*state.erasures, command.request)[-_KEPT_ERASURES:]
    marker = ConversationState(state.shop, state.conversation, quiet_since=now, forgotten_until=now, erasures=erasures)
    return Stepped(marker, [*outputs, erasure, CommandOutcome(request=command.request, outcome="done")])


def _order(state: ConversationState, id: str | None) -> OrderState | None:
    return next((order for order in state.orders if order.id == id), None)


def _with_order(state: ConversationState, order: OrderState) -> ConversationState:
    return replace(state, orders=tuple(order if each.id == order.id else each for each in state.orders))


def _outbox(
    state: ConversationState,
    now: float,
    reader: ConversationReader,
    outputs: list[ConversationOutput],
    by: str | None = None,
) -> Outbox:
    teller = Teller(state, reader.task.id, reader.turn_reader.config.name, now, outputs, by)
    return Outbox(teller, reader.profile_of(state.meta), reader.settings)


def _fire_until(state: ConversationState, now: float, reader: ConversationReader) -> Stepped:
    outputs: list[ConversationOutput] = []
    while (due := state.due) is not None and due <= now:
        timer = next(name for name in _TIMERS if state.timers.get(name) == due)
        state = _fire(timer, state, due, reader, outputs)
    return Stepped(state, outputs)


def _fire(
    timer: Timer,
    state: ConversationState,
    now: float,
    reader: ConversationReader,
    outputs: list[ConversationOutput],
    before_rereading: Overlay | None = None,
) -> ConversationState:
    state = replace(state, timers={name: at for name, at in state.timers.items() if name != timer})
    state = _timed(_judged(state, reader, before_rereading), now, reader, outputs) if timer == "judge" else state
    outbox = _outbox(state, now, reader, outputs)
    state = _with_send_timer(replace(state, orders=tuple(_fired(timer, order, outbox) for order in state.orders)))
    return within_limits(state, reader.profile_of(state.meta)) if timer == "judge" else state


def _fired(timer: Timer, order: OrderState, outbox: Outbox) -> OrderState:
    teller = outbox.teller
    if timer == "send":
        return outbox.expire(order)
    if timer == "release":
        if _awaits_release(order):  # the profile may have changed since the judgement
            order = teller.tell(checked(teller.state, order, outbox.profile))
        return teller.release(outbox.book(order)) if _awaits_release(order) else order
    if timer != "ask":
        return teller.tell(order, is_overdue=timer == "letter")
    if question := _due_question(order):
        teller.outputs.append(Question(question=question, order=order.id, at=teller.now, meta=teller.state.meta))
        order = replace(order, asked=(*order.asked, question))
    return outbox.write_to_customer(order)


def _judged(state: ConversationState, reader: ConversationReader, before: Overlay | None) -> ConversationState:
    """Each order with its new judgement. `before` holds the turns as they were read before a rereading."""
    profile = reader.profile_of(state.meta)
    turns, found = reader.read(with_own_turns(state).turns, state.meta)
    if reader.profile_of(state.meta) is not profile:  # it was reloaded meanwhile, so either may have set the prices
        return _judged(state, reader, before)
    overlay = reader.overlay(turns, state.meta)

    def with_judgement(order: OrderState, judgement: Judgement) -> OrderState:
        if not before:
            judgement = with_agreed_prices(judgement, order.ruling.read if order.ruling else order.judgement)
        if not order.ruling:
            return replace(order, judgement=judgement)
        ruling = replace(order.ruling, read=judgement)
        ruling = after_rereading(order.ruling, ruling, before, overlay) if before else ruling
        return replace(order, ruling=ruling, judgement=overlay.judgement(ruling))

    orders, unmatched, places = [], [*state.orders], {turn.id: at for at, turn in enumerate(turns)}
    for order, judgement in found:
        # Its opening turn may have been withdrawn since, so an order is known by the stretch of turns that it covers.
        first, last = places[order.turns[0]], places[order.turns[-1]]
        known = next((each for each in unmatched if first <= places.get(each.opening, -1) <= last), None)
        if known:
            unmatched.remove(known)
        if judgement:
            judgement, opening = replace(judgement, profile=profile.digest if profile else None), str(order.opening)
            own_id = make_uid(state.shop, state.conversation, opening)
            orders.append(with_judgement(known, judgement) if known else OrderState(own_id, opening, judgement))
        elif known:
            orders.append(with_judgement(known, _kept(known, order.is_shipped)))
    orders += [with_judgement(each, _GONE) for each in unmatched if each.told or each.letters or each.sends]
    state = replace(state, turns=turns, orders=tuple(orders))
    return replace(state, orders=tuple(checked(state, order, profile) for order in orders))


def _kept(order: OrderState, is_shipped: bool) -> Judgement:
    """The reader's last judgement, with what later turns have said of the parcel."""
    last = order.ruling.read if order.ruling else unchecked(order).judgement
    is_shipped &= not last.is_cancelled
    return replace(last, is_shipped=is_shipped, question=None if is_shipped else last.question)


def _timed(
    state: ConversationState, now: float, reader: ConversationReader, outputs: list[ConversationOutput]
) -> ConversationState:
    """After a judgement or a ruling: without the messages that it has overtaken, and with the timers that it needs."""
    state = replace(state, orders=tuple(map(_outbox(state, now, reader, outputs).withdraw_stale, state.orders)))
    settings, profile, orders = reader.settings, reader.profile_of(state.meta), state.orders
    release_at = max(state.quiet_since + settings.release_after, now)
    has_words = any(_due_question(each) or due_topic(state, each, profile) for each in orders)
    wanted: dict[Timer, tuple[bool, float]] = {
        "ask": (has_words, state.quiet_since + settings.ask_after),
        "release": (any(map(_awaits_release, orders)), profile.next_dispatch(release_at) if profile else release_at),
        "letter": (any(each.judgement.status == "held" for each in orders), state.quiet_since + settings.letter_after),
    }
    timers = {name: max(due, now) for name, (is_wanted, due) in wanted.items() if is_wanted}
    return _with_send_timer(replace(state, timers=timers))


def _with_send_timer(state: ConversationState) -> ConversationState:
    timers: dict[Timer, float] = {name: at for name, at in state.timers.items() if name != "send"}
    if dues := [send.due for order in state.orders for send in order.sends if send.due is not None]:
        timers["send"] = min(dues)
    return replace(state, timers=timers)


def _awaits_release(order: OrderState) -> bool:
    """A parcel that the shop has sent by itself must not be sent again."""
    return order.judgement.status == "standing" and order.released is None and not order.judgement.is_shipped


def _due_question(order: OrderState) -> str | None:
    question = order.judgement.question
    return question if question not in order.asked and order.released is None else None
