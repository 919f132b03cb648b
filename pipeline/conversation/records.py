"""What a conversation gives out, beside the `Result` of a released order."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from pipeline.conversation.outbox.sends import Outgoing
from pipeline.messages import make_uid
from pipeline.records import DeadLetter, Evidence, Json, JsonRecord, Result, TaskId, Usage

EVENT_FORMAT = 1

OrderStatus: TypeAlias = Literal["standing", "held", "cancelled"]


@dataclass(frozen=True, slots=True, kw_only=True)
class OrderEvent(JsonRecord):
    """As `schemas/order-event.v1.json` describes it. An order's latest event tells all about it."""

    format: int = EVENT_FORMAT
    order: str
    revision: int
    event: str
    status: OrderStatus
    at: float
    data: Json
    bill: Json | None
    evidence: dict[str, Evidence]
    confidence: float | None
    note: str | None
    shipped: bool
    released_revision: int | None
    booking: Json | None
    usage: Usage
    meta: Json
    by: str | None = None
    profile: str | None = None
    # The codes of the holds that a person has accepted.
    accepted: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ConversationLetter(DeadLetter):
    """The dead letter of an order, whose `id` it has."""

    turns: tuple[Json, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class LetterClosed(JsonRecord):
    """The letter with this `uid` no longer needs a person, or has given way to a new one."""

    closed: str
    order: str
    meta: Json
    by: str | None = None
    # False if it was only put aside.
    is_settled: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Question(JsonRecord):
    """What to ask the customer now."""

    question: str
    order: str
    at: float
    meta: Json


@dataclass(frozen=True, slots=True, kw_only=True)
class CommandOutcome(JsonRecord):
    """What came of a command. `stale`: something else came first. It holds nothing that a customer wrote."""

    format: int = 1
    request: str
    outcome: Literal["done", "stale", "refused"]
    cause: str | None = None
    # The order as it is afterwards, and the code and field of each error in its open letter.
    revision: int | None = None
    status: OrderStatus | None = None
    problems: tuple[tuple[str, str | None], ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure(JsonRecord):
    """Views hide all that was written before this about the `Subject` with this key."""

    format: int = 1
    erased: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CorrectedOrder(JsonRecord):
    """An order that stands after a person's change, with its turns, as a training example."""

    event: OrderEvent
    task: TaskId
    turns: tuple[Json, ...]


class Subject(NamedTuple):
    """What is erased as a whole: a conversation, or a message that belongs to none."""

    shop: str | None
    conversation: str

    @property
    def key(self) -> str:
        return make_uid("erased", *self)


def subject_of(record: Json) -> Subject:
    """Of an event, a result, a dead letter or a correction."""
    meta = record["meta"] if isinstance(record.get("meta"), dict) else {}
    shop, conversation = (None if meta.get(key) in (None, "") else str(meta[key]) for key in ("shop", "conversation"))
    return (
        Subject(shop, conversation)
        if conversation
        else Subject(None, f"message:{record.get('order') or record['uid']}")
    )


ConversationOutput: TypeAlias = (
    OrderEvent
    | Result
    | ConversationLetter
    | LetterClosed
    | Question
    | CommandOutcome
    | CorrectedOrder
    | Erasure
    | Outgoing
)
