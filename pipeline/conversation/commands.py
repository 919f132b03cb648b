"""What a person asks of a conversation. It queues with the turns, so that the conversation keeps one writer."""

import secrets
import time
from typing import Literal, Self, TypeAlias

from pydantic import Field, NonNegativeInt, model_validator

from pipeline.messages import is_too_deep
from pipeline.records import Json
from pipeline.stored import Stored

CommandAction: TypeAlias = Literal[
    "change", "hold", "release", "cancel", "paid", "reread", "dismiss", "reopen", "forget", "book", "booked", "sheet"
]


class Command(Stored, frozen=True):
    """It has an effect only while the order still has the `revision`, or the `letter`, that the person saw."""

    action: CommandAction
    shop: str | None
    conversation: str
    who: str = Field(max_length=200)
    request: str = Field(default_factory=lambda: secrets.token_hex(8), max_length=64)
    at: float = Field(default_factory=time.time, allow_inf_nan=False)
    order: str | None = Field(default=None, max_length=64)
    revision: NonNegativeInt | None = None
    letter: str | None = Field(default=None, max_length=64)
    was_dismissed: bool = False
    # What a change sets, or the order's data as a courier's sheet has it.
    values: Json | None = None
    # The amounts that the person saw, by field name. The command is refused if it would give others.
    amounts: dict[str, int | float | None] | None = None
    # All that the shop has received for the order so far.
    taka: NonNegativeInt | None = None
    # Of a booking that a person has made or found.
    tracking: str | None = Field(default=None, min_length=1, max_length=100)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.action in ("change", "sheet")) != (self.values is not None) or is_too_deep(self.values):
            raise ValueError("values belong to a change or a sheet")
        if (self.action == "paid") != (self.taka is not None):
            raise ValueError("taka belong to a payment")
        if (self.action == "booked") != (self.tracking is not None):
            raise ValueError("a tracking code belongs to a booking")
        if self.action != "forget" and (self.order is None or (self.revision is None and self.letter is None)):
            raise ValueError("a command names an order, and its revision or its letter")
        return self
