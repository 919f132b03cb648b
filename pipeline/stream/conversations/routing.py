"""From what a conversation gives to the Kafka records that carry it."""

from dataclasses import asdict, replace

from pipeline.conversation.commands import Command
from pipeline.conversation.outbox.sends import Outgoing
from pipeline.conversation.records import (
    CommandOutcome,
    ConversationOutput,
    CorrectedOrder,
    Erasure,
    LetterClosed,
    OrderEvent,
)
from pipeline.messages import Message, Original
from pipeline.records import DeadLetter, Json, Result
from pipeline.stream.agents.routing import Output, Router
from pipeline.stream.conversations.formats import TurnRecord
from pipeline.stream.conversations.keys import Keys
from pipeline.stream.replay.formats import SETTLED, Correction, State
from pipeline.stream.replay.status_table import erasure_key, outcome_key
from pipeline.stream.replay.transcript import transcript_of


def route(router: Router, given: ConversationOutput | DeadLetter, source: Json) -> list[Output]:
    """`source` is the record that caused it. Its partition decides theirs, which keeps an order's events in order."""
    topics = router.topics
    if isinstance(given, OrderEvent):
        partition = router.partition(topics.events, source)
        return [Output(topics.events, partition, given.order.encode(), given.to_json())]
    if isinstance(given, Outgoing):
        return [Output(topics.outbox, 0, given.id.encode(), given.to_json())]
    if isinstance(given, Result | DeadLetter):
        record = given if "offset" in given.source else replace(given, source=source)
        original = Original(None, key=record.id.encode())
        carrier = Message(id=record.id, uid=record.uid, original=original, source=record.source, replays=record.replays)
        return [router.route(carrier, record)]
    if isinstance(given, LetterClosed):
        reason, who = SETTLED if given.is_settled else None, given.by or ""
        state = State(
            uid=given.closed, replays=0, status="dismissed", reason=reason, action="dismiss", request="", who=who
        )
        return [Output(topics.state, 0, given.closed.encode(), state.to_json())]
    if isinstance(given, CommandOutcome):
        return [Output(topics.state, 0, outcome_key(given.request), given.to_json())]
    if isinstance(given, Erasure):
        return [Output(topics.state, 0, erasure_key(given.erased), given.to_json())]
    if isinstance(given, CorrectedOrder):
        output = Output(topics.corrections, 0, given.event.order.encode(), _correction(given).to_json())
        return [output] if router.fits(output) else []
    # A question is only counted. The order's letter carries it, and so does the outbox if it is to be sent.
    return []


def to_conversation(router: Router, keys: Keys, event: TurnRecord | Command) -> Output:
    key = keys.key(event.shop, event.conversation)
    return Output(router.topics.turns, keys.partition(key), key, event.to_json())


def _correction(given: CorrectedOrder) -> Correction:
    event, turns = given.event, list(given.turns)
    return Correction(
        id=event.order,
        uid=event.order,
        task=asdict(given.task),
        text=transcript_of(turns),
        expect=event.data,
        origins={pointer: evidence.origin for pointer, evidence in event.evidence.items()},
        meta=event.meta,
        turns=turns,
    )
