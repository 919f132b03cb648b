"""What each command makes of an order's ruling, or why it is refused."""

from dataclasses import replace

from pipeline.conversation.clerk.rulings import PAID, Overlay, overlaps
from pipeline.conversation.commands import Command
from pipeline.conversation.outbox.outbox import Outbox
from pipeline.conversation.state import OrderState, Ruling
from pipeline.conversation.telling import letter_uid
from pipeline.errors import FordoError
from pipeline.extract.correction import as_pointers
from pipeline.records import Json
from pipeline.rules.money.amounts import AMOUNTS, COLLECT
from pipeline.rules.money.own_bill import OTHER_AMOUNTS, OWN_BILL, OwnBill, has_amounts, take_own_bill

MAX_CHANGES = 50
RELEASES = ("release", "book", "booked")


def is_current(order: OrderState, command: Command) -> bool:
    """Whether the order is still as the person saw it. Its first sheet is a fact, however late the news."""
    if command.action == "sheet" and not order.is_with_courier:
        return True
    letter = (letter_uid(order), order.is_dismissed) if order.letter else None
    is_same_letter = command.letter is None or letter == (command.letter, command.was_dismissed)
    return is_same_letter and command.revision in (None, order.revision)


def ruled(order: OrderState, command: Command, overlay: Overlay) -> OrderState:
    """The order after a change, payment, hold, cancellation or release. A refusal is a `FordoError`."""
    ruling, action = order.ruling or Ruling(order.judgement), command.action
    if order.judgement.is_cancelled and (action != "hold" or ruling.read.is_cancelled):
        raise FordoError("the order is cancelled")
    if action == "hold" or action == "cancel":
        ruling = replace(ruling, decision=action, decided_on=ruling.read.data)
        return replace(order, ruling=ruling, judgement=overlay.judgement(ruling))
    if action == "release" and order.judgement.is_shipped:
        raise FordoError("the chat says that the parcel has left")
    if action == "release" and order.released is not None and order.judgement.status == "standing":
        raise FordoError("the order is released already")
    values = as_pointers(command.values or {})
    # A letter says that the order is on hold, so an answer to it ends the hold.
    decision = None if action in RELEASES or command.letter else ruling.decision
    ruling = replace(_with_values(ruling, values, command.taka, overlay), seen=ruling.read, decision=decision)
    overlay.check(ruling, values)
    judgement = overlay.judgement(ruling)
    if not has_amounts(judgement.data, command.amounts):
        raise FordoError(OTHER_AMOUNTS)
    if action in RELEASES and judgement.errors:
        first = judgement.errors[0]
        raise FordoError(f"{first.field or 'the order'} is not settled: {first.message}")
    return replace(order, ruling=ruling, judgement=judgement)


def put_on_sheet(order: OrderState, command: Command, outbox: Outbox) -> OrderState:
    """Booked, and released as the sheet has it. So if the order differs from that, now or later, it gets a letter."""
    teller = outbox.teller
    if not order.is_with_courier:
        order = outbox.note_booked(order, None)
    if order.released is None and order.judgement.status == "standing" and not order.judgement.is_shipped:
        order = teller.release(order)
    return teller.tell(teller.event(replace(order, released=command.values), "booked"))


def after_rereading(old: Ruling, new: Ruling, before: Overlay, after: Overlay) -> Ruling:
    """No turn has come, so whatever the reader now says of a person's fields, it does not outrank them."""
    if new.read.is_cancelled and not old.read.is_cancelled:
        raise FordoError("read again, the chat no longer holds an order that a person has worked on")
    same = [at for at, heard in old.heard.items() if heard == before.heard(old.read, at)]
    return replace(
        new,
        heard=old.heard | {at: after.heard(new.read, at) for at in same},
        decided_on=new.read.data if old.decided_on == old.read.data else old.decided_on,
    )


def _with_values(ruling: Ruling, values: Json, taka: int | None, overlay: Overlay) -> Ruling:
    fields, own_bill = take_own_bill(values)
    paid = None if own_bill else ruling.paid if taka is None else taka
    given = [*fields, *(AMOUNTS["parcel"] if own_bill else ())]
    # A payment, a bill and an amount to collect say the same thing, so the latest counts.
    replaced = {*values, *given, *[COLLECT] * (taka is not None), *[PAID] * bool(own_bill)}
    changes = [{at: value for at, value in change.items() if at not in replaced} for change in ruling.changes]
    for change in changes:
        if taka is not None and OWN_BILL in change:
            change[OWN_BILL] = OwnBill.read(change[OWN_BILL]).with_advance(taka).model_dump()
    changes = [change for change in (*changes, values) if change]
    if len(changes) > MAX_CHANGES:
        raise FordoError(f"an order takes at most {MAX_CHANGES} changes of different fields")
    heard = {at: old for at, old in ruling.heard.items() if at not in replaced}
    answered = [*given, *(at for at in heard if any(overlaps(at, typed) for typed in given))]
    answered += [PAID] * (paid is not None and COLLECT in replaced)
    heard |= {at: overlay.heard(ruling.read, at) for at in answered}
    return replace(ruling, changes=tuple(changes), paid=paid, heard=heard)
