"""What the model's process does with one conversation: its stored state and its new events go through `step`."""

import logging
import math
import traceback
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Self

import orjson

from pipeline.conversation.commands import Command
from pipeline.conversation.limits import FULL, is_full
from pipeline.conversation.outbox.messages import with_own_turns
from pipeline.conversation.outbox.sends import Report
from pipeline.conversation.reading import ConversationReader
from pipeline.conversation.records import CommandOutcome, ConversationLetter, ConversationOutput
from pipeline.conversation.state import ConversationState
from pipeline.conversation.step import Arrival, Tick, step
from pipeline.conversation.turns import Turn, turn_of, with_turn
from pipeline.errors import FordoError
from pipeline.messages import Original, make_uid, refuse
from pipeline.records import DeadLetter, Error, Json, Usage
from pipeline.stream.conversations.formats import ConversationEvent, TickRecord, TurnRecord
from pipeline.stream.runtime.store import Entry

log = logging.getLogger(__name__)

_Given = list[ConversationOutput | DeadLetter]
_LETTER_TURNS = 20


@dataclass(frozen=True, slots=True)
class ConversationJob:
    """Each event comes with its record's place. With an `error` nothing is read, and a person gets the conversation."""

    entry: Entry | None
    events: list[tuple[ConversationEvent, Json]]
    error: Error | None = None

    @property
    def source(self) -> Json:
        return self.events[-1][1]

    @property
    def needs_model(self) -> bool:
        return not self.error

    def failed(self, code: str, cause: str) -> Self:
        return replace(self, error=Error(code, "backend", None, cause))


class Outcome(NamedTuple):
    """What one event gave, and the turns and tokens that were read for it."""

    given: _Given
    usage: Usage


class Advanced(NamedTuple):
    """With no entry, the conversation is forgotten."""

    entry: Entry | None
    outcomes: list[Outcome]


def advance(reader: ConversationReader, jobs: Sequence[ConversationJob]) -> list[Advanced]:
    states = [state_of(job.entry) if job.entry else None for job in jobs]
    # What fails here fails again in its own conversation, which then gets the letter.
    with suppress(Exception):
        reader.tagger.read_ahead(_turns_after(job, state) for job, state in zip(jobs, states, strict=True))
    return [_advance_or_fail(reader, job, state) for job, state in zip(jobs, states, strict=True)]


def _turns_after(job: ConversationJob, state: ConversationState | None) -> tuple[Turn, ...]:
    """None unless the job may judge them: a lone turn waits for a tick, which may come long after."""
    if job.error or (len(job.events) == 1 and not isinstance(job.events[0][0], TickRecord)):
        return ()
    new = (turn_of(event.message, event.arrived_at) for event, _ in job.events if isinstance(event, TurnRecord))
    return reduce(with_turn, new, with_own_turns(state).turns if state else ())


def _advance_or_fail(reader: ConversationReader, job: ConversationJob, state: ConversationState | None) -> Advanced:
    try:
        return _advance(reader, job, state)
    except FordoError:
        raise
    except Exception as error:
        if job.error:
            raise
        # Without the exception's own text, which may quote a turn.
        log.error("%s", "".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))
        failed = job.failed("internal", f"reading the conversation raised {type(error).__name__}")
        return _advance(reader, failed, state)


def entry_of(state: ConversationState, active_at: float) -> Entry:
    if not state.turns:  # an erased conversation's name may be a phone number, and its next event brings it anyway
        state = replace(state, shop=None, conversation="")
    return Entry(math.inf if state.due is None else state.due, active_at, zlib.compress(state.to_json(), 1))


def state_of(entry: Entry) -> ConversationState:
    try:
        return ConversationState.from_json(zlib.decompress(entry.state))
    except (zlib.error, ValueError):
        raise FordoError("the changelog holds a state that this version of Fordo cannot read") from None


def _advance(reader: ConversationReader, job: ConversationJob, stored: ConversationState | None) -> Advanced:
    state = stored
    active_at, outcomes = job.entry.active_at if job.entry else 0, []
    idle_seconds = reader.settings.conversation_retention_days * 86_400
    for event, _ in job.events:
        given: _Given = []
        before = reader.usage
        if not isinstance(event, TickRecord):
            state = state or ConversationState(event.shop, event.conversation)
            state = state if state.turns else replace(state, shop=event.shop, conversation=event.conversation)
            state = state if state.has_outbox else replace(state, has_outbox=True)
            active_at = max(active_at, event.arrived_at if isinstance(event, TurnRecord) else event.at)
        if state:
            state, given = _step_unread(state, event, reader, job.error) if job.error else _step(state, event, reader)
            is_idle = isinstance(event, TickRecord) and state.due is None and active_at <= event.now - idle_seconds
            state = None if is_idle and not job.error else state
        outcomes.append(Outcome(given, _since(before, reader.usage)))
    if state and state.turns and job.error:
        outcomes[-1].given.append(_failure(state, job.error, job.source, reader))
    if state is stored:
        return Advanced(job.entry, outcomes)
    return Advanced(entry_of(state, active_at) if state else None, outcomes)


def _step_unread(
    state: ConversationState, event: ConversationEvent, reader: ConversationReader, error: Error
) -> tuple[ConversationState, _Given]:
    """Turns are kept and an erasure is carried out. With no timers nothing is read, until a turn starts them again."""
    state = replace(state, timers={})
    if isinstance(event, Command) and event.action != "forget":
        return state, [CommandOutcome(request=event.request, outcome="refused", cause=error.message)]
    if isinstance(event, Report) and event.outcome == "claim":
        return state, []
    state, given = _step(state, event, reader)
    return replace(state, timers={}), given


def _step(
    state: ConversationState, event: ConversationEvent, reader: ConversationReader
) -> tuple[ConversationState, _Given]:
    if not isinstance(event, TurnRecord):
        state, outputs = step(state, Tick(event.now) if isinstance(event, TickRecord) else event, reader)
        return state, [*outputs]
    # In a backlog no tick has come to judge it, which may make room.
    state, earlier = step(state, Tick(event.arrived_at), reader) if is_full(state) else (state, [])
    if is_full(state):
        return state, [*earlier, *reader.of_messages.process([refuse(event.message, "too_large", FULL)])]
    state, outputs = step(state, Arrival(turn_of(event.message, event.arrived_at), event.arrived_at), reader)
    return state, [*earlier, *outputs]


def _since(before: Usage, now: Usage) -> Usage:
    return Usage(
        now.attempts - before.attempts, now.input_tokens - before.input_tokens, now.output_tokens - before.output_tokens
    )


def _failure(state: ConversationState, error: Error, source: Json, reader: ConversationReader) -> ConversationLetter:
    turns = tuple(
        {"id": turn.id, "text": turn.text, "meta": state.meta | {"author": turn.author, "sent_at": turn.sent_at}}
        for turn in state.turns[-_LETTER_TURNS:]
    )
    uid = make_uid(state.shop, state.conversation, source["offset"])
    return ConversationLetter(
        id=uid,
        uid=uid,
        task=reader.task.id,
        errors=(error,),
        partial={},
        original=Original(orjson.dumps(turns[-1] if turns else {})).to_dict(),
        turns=turns,
        evidence={},
        attempts=(),
        usage=Usage(0, 0, 0),
        source=source,
        replays=0,
        meta=state.meta,
    )
