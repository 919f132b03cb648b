"""A message that belongs to no conversation, such as an order taken by phone: it is placed and released at once."""

from dataclasses import replace

from pipeline.conversation.records import OrderEvent
from pipeline.conversation.turns import turn_id
from pipeline.extract import Extractor
from pipeline.messages import Message, make_uid
from pipeline.records import DeadLetter, Result


def outputs_of_single(message: Message, now: float, extractor: Extractor) -> list[OrderEvent | Result | DeadLetter]:
    [record] = extractor.process([message])
    return with_events(message, now, record)


def order_id(message: Message, now: float) -> str:
    """A caller's id may repeat, so the text tells two orders apart."""
    return make_uid(message.meta.get("shop"), None, turn_id(message, now), message.text)


def with_events(message: Message, now: float, record: Result | DeadLetter) -> list[OrderEvent | Result | DeadLetter]:
    if isinstance(record, DeadLetter):
        return [record]
    order = order_id(message, now)
    placed = OrderEvent(
        order=order,
        revision=1,
        event="placed",
        status="standing",
        at=now,
        data=record.data,
        bill=record.bill,
        evidence=record.evidence,
        confidence=record.confidence,
        note=None,
        shipped=False,
        released_revision=None,
        booking=None,
        usage=record.usage,
        meta=record.meta,
        profile=record.profile,
    )
    return [
        placed,
        replace(placed, revision=2, event="released", released_revision=2),
        replace(record, id=order, uid=order),
    ]
