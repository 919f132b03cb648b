"""What an order's new judgement makes known: events, its release, and its one open dead letter."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import orjson

from pipeline.conversation.facts.facts import TurnSpan
from pipeline.conversation.outbox.checks import accepted_holds
from pipeline.conversation.outbox.problems import send_errors
from pipeline.conversation.records import (
    ConversationLetter,
    ConversationOutput,
    CorrectedOrder,
    LetterClosed,
    OrderEvent,
)
from pipeline.conversation.state import ConversationState, Judgement, OrderState
from pipeline.conversation.turns import Turn
from pipeline.messages import Original, make_uid
from pipeline.records import Attempt, Error, Evidence, Json, Result, TaskId, Usage

AFTER_RELEASE = Error(
    "after_release", "meaning", None, "the order changed after its release, so the parcel may have left"
)


@dataclass
class Teller:
    """Each method takes an order's state, adds to `outputs`, and returns the state that has said so."""

    state: ConversationState
    task: TaskId
    model: str
    now: float
    outputs: list[ConversationOutput] = field(default_factory=list)
    by: str | None = None

    def tell(self, order: OrderState, *, is_overdue: bool = False) -> OrderState:
        """An order that has never stood is still being given, so it stays silent until its letter is overdue."""
        judgement, told = order.judgement, order.told
        if judgement.is_cancelled and told:
            judgement = replace(told, is_cancelled=True, errors=(), question=None)
            order = replace(order, judgement=judgement)
        is_incomplete = any(error.code == "missing_field" for error in judgement.errors)
        is_news = judgement.status == "standing" or (judgement.status == "held" and is_overdue and not is_incomplete)
        if event := _event(judgement, told) if told else is_news and _FIRST_EVENTS[judgement.status]:
            order = self.event(order, event)
        return self._keep_letter(order, is_due=is_overdue or order.told is not None)

    def release(self, order: OrderState) -> OrderState:
        judgement = order.judgement
        order = self.event(replace(order, released=judgement.data, released_revision=order.revision + 1), "released")
        attempts = (Attempt("reader", self.model, None, (), (), self._usage().input_tokens, 0, 0.0),)
        own: Json = {"data": judgement.data, "confidence": judgement.confidence, "attempts": attempts}
        self.outputs.append(Result(id=order.id, uid=order.id, **own, **self._shared(judgement)))
        return order

    def event(self, order: OrderState, event: str) -> OrderState:
        order, judgement = replace(order, revision=order.revision + 1, told=order.judgement), order.judgement
        self.outputs.append(
            OrderEvent(
                order=order.id,
                revision=order.revision,
                event=event,
                status=judgement.status,
                at=self.now,
                data=judgement.data,
                bill=judgement.bill,
                evidence=_evidence(judgement),
                confidence=judgement.confidence,
                note=judgement.note,
                shipped=judgement.is_shipped,
                released_revision=order.released_revision,
                booking=order.booking,
                usage=self._usage(),
                meta=self.state.meta,
                by=self.by,
                profile=judgement.profile,
                accepted=accepted_holds(order),
            )
        )
        return order

    def close_letter(self, order: OrderState, *, is_settled: bool = True) -> OrderState:
        if order.letter and not order.is_dismissed:
            uid, meta = letter_uid(order), self.state.meta
            self.outputs.append(LetterClosed(closed=uid, order=order.id, meta=meta, by=self.by, is_settled=is_settled))
        return replace(order, letter=None, is_dismissed=False)

    def dismiss(self, order: OrderState) -> OrderState:
        """The problem is remembered, so that it gets no new letter."""
        closed = self.close_letter(order, is_settled=False)
        return replace(closed, letter=order.letter, is_dismissed=order.letter is not None)

    def tell_ruling(self, order: OrderState) -> OrderState:
        """Always a new revision and a new letter, so that a second command that saw the old ones is stale."""
        told = self.tell(self.close_letter(order), is_overdue=True)
        is_unsaid = told.told and told.revision == order.revision
        return self.event(told, "changed") if is_unsaid else told

    def give_example(self) -> None:
        """Of the order of the last event, if it stands."""
        event = next((each for each in reversed(self.outputs) if isinstance(each, OrderEvent)), None)
        if event and event.status == "standing":
            self.outputs.append(CorrectedOrder(event=event, task=self.task, turns=self._turns()))

    def erase(self, order: OrderState) -> None:
        order = self.close_letter(order)
        if order.told:
            self.event(replace(order, judgement=Judgement({}, {}, is_cancelled=True), booking=None), "erased")

    def _keep_letter(self, order: OrderState, *, is_due: bool) -> OrderState:
        judgement = order.judgement
        is_changed = order.released is not None and (judgement.is_cancelled or judgement.data != order.released)
        unsent = send_errors(order)
        problem = replace(judgement, errors=(*judgement.errors, *unsent, *[AFTER_RELEASE] * is_changed))
        if order.letter and _gist(order.letter) == _gist(problem):
            return order
        is_due |= order.letter is not None or bool(unsent)
        order = self.close_letter(order)
        if problem.errors and is_due:
            order = replace(order, letter=problem, letters=order.letters + 1)
            self.outputs.append(self._letter(order, problem))
        return order

    def _letter(self, order: OrderState, problem: Judgement) -> ConversationLetter:
        turns = self._turns()
        opening = next((turn for turn in turns if turn["id"] == order.opening), turns[-1] if turns else {})
        return ConversationLetter(
            id=order.id,
            uid=letter_uid(order),
            errors=problem.errors,
            partial=problem.data,
            original=Original(orjson.dumps(opening)).to_dict(),
            question=problem.question,
            turns=turns,
            attempts=(),
            **self._shared(problem),
        )

    def _turns(self) -> tuple[Json, ...]:
        return tuple(_as_json(turn, self.state.meta) for turn in self.state.turns if not turn.is_empty)

    def _shared(self, judgement: Judgement) -> Json:
        return {
            "task": self.task,
            "evidence": _evidence(judgement),
            "bill": judgement.bill,
            "profile": judgement.profile,
            "usage": self._usage(),
            "source": self.state.meta,
            "replays": 0,
            "meta": self.state.meta | ({"note": judgement.note} if judgement.note else {}),
        }

    def _usage(self) -> Usage:
        read: Sequence[Turn] = [turn for turn in self.state.turns if turn.readings]
        return Usage(len(read), sum(turn.tokens for turn in read), 0)


_FIRST_EVENTS = {"standing": "placed", "held": "held", "cancelled": ""}


def letter_uid(order: OrderState) -> str:
    return make_uid(order.id, order.letters)


def _event(judgement: Judgement, told: Judgement) -> str:
    if judgement.status != told.status:
        return "changed" if judgement.status == "standing" else judgement.status
    if (judgement.data, judgement.note) != (told.data, told.note):
        return "changed"
    return "shipped" if judgement.is_shipped != told.is_shipped else ""


def _gist(problem: Judgement) -> object:
    return problem.data, problem.is_cancelled, [(error.code, error.field) for error in problem.errors]


def _evidence(judgement: Judgement) -> dict[str, Evidence]:
    return {
        pointer: Evidence(entry["origin"], tuple(TurnSpan(**span) for span in entry["spans"]))
        for pointer, entry in judgement.evidence.items()
    }


def _as_json(turn: Turn, meta: Json) -> Json:
    own = {"author": turn.author, "sent_at": turn.sent_at} | (
        {"attachment": turn.attachment} if turn.attachment else {}
    )
    return {"id": turn.id, "text": turn.text, "meta": meta | own}
