"""All that is kept of one conversation."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pydantic import TypeAdapter

from pipeline.conversation.outbox.sends import Send
from pipeline.conversation.records import OrderStatus
from pipeline.conversation.turns import Turn
from pipeline.records import Error, Json

Timer: TypeAlias = Literal["judge", "ask", "release", "letter", "send"]


@dataclass(frozen=True, slots=True)
class Judgement:
    """What the last judgement made of an order. With errors, and not cancelled, it needs a person."""

    data: Json
    evidence: Json
    bill: Json | None = None
    errors: tuple[Error, ...] = ()
    confidence: float | None = None
    note: str | None = None
    question: str | None = None
    is_cancelled: bool = False
    is_shipped: bool = False
    # The digest of the shop profile that priced it.
    profile: str | None = field(default=None, compare=False)

    @property
    def status(self) -> OrderStatus:
        return "cancelled" if self.is_cancelled else "held" if self.errors else "standing"


@dataclass(frozen=True, slots=True)
class Ruling:
    """What people have decided about an order. `read` is the reader's latest judgement, over which the rest is laid."""

    read: Judgement
    # The reader's judgement when a person last vouched for the order.
    seen: Judgement | None = None
    changes: tuple[Json, ...] = ()
    paid: int | None = None
    # For each field that a person set, a digest of what the chat then said of it.
    heard: dict[str, str] = field(default_factory=dict)
    decision: Literal["hold", "cancel"] | None = None
    decided_on: Json | None = None


@dataclass(frozen=True, slots=True)
class OrderState:
    """`told` is the judgement of the order's latest event, if it has had one."""

    id: str
    opening: str
    judgement: Judgement
    told: Judgement | None = None
    revision: int = 0
    released: Json | None = None
    released_revision: int | None = None
    booking: Json | None = None
    # How many letters it has had, and what the last one said while its problem lasts.
    letters: int = 0
    letter: Judgement | None = None
    is_dismissed: bool = False
    asked: tuple[str, ...] = ()
    ruling: Ruling | None = None
    # Digests of the holds that a person has accepted, and of the summaries that the customer has.
    accepted: tuple[str, ...] = ()
    # Its messages and its last booking, and how many ids they have taken.
    sends: tuple[Send, ...] = ()
    offers: int = 0

    @property
    def parcel(self) -> Send | None:
        return next((send for send in self.sends if send.kind == "booking"), None)

    @property
    def is_with_courier(self) -> bool:
        return self.booking is not None and self.booking["status"] != "unknown"


@dataclass(frozen=True, slots=True)
class ConversationState:
    shop: str | None
    conversation: str
    turns: tuple[Turn, ...] = ()
    orders: tuple[OrderState, ...] = ()
    # When the last turn arrived, and when each timer that runs is due.
    quiet_since: float = 0
    timers: dict[Timer, float] = field(default_factory=dict)
    # Turns up to this time may have been forgotten, so one that comes again cannot be told from a new one.
    forgotten_until: float | None = None
    # How many turns its orders still needed when it was last over its limits.
    needed_turns: int = 0
    # The requests that have erased it. One that is read again must not erase what came after it.
    erasures: tuple[str, ...] = ()
    # Only on Kafka is there a gateway to send anything.
    has_outbox: bool = False
    format: Literal[1] = 1

    @property
    def due(self) -> float | None:
        return min(self.timers.values(), default=None)

    @property
    def meta(self) -> Json:
        return {"shop": self.shop, "conversation": self.conversation}

    def to_json(self) -> bytes:
        return _STORED.dump_json(self)

    @classmethod
    def from_json(cls, stored: bytes) -> "ConversationState":
        return _STORED.validate_json(stored)


_STORED = TypeAdapter(ConversationState)


def spans_in(stored: object) -> Iterator[Json]:
    """Each span of a turn in this JSON."""
    if isinstance(stored, dict) and "message" in stored:
        yield stored
    elif isinstance(stored, dict | list):
        for part in stored.values() if isinstance(stored, dict) else stored:
            yield from spans_in(part)
