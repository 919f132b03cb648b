"""One call and its reply, in no vendor's terms."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pipeline.backends.generation.prompt import PromptTurn
from pipeline.records import Json
from pipeline.settings.extraction import Mode

ANSWER_NAME = "record_answer"

Constraint: TypeAlias = Literal["json", "schema", "tool"]
# Why a model stopped. Only a `done` answer is read, and a reason that is not known counts as `discarded`.
# An `unexplained` ending is the message's fault only if other messages are answered.
Ending: TypeAlias = Literal["done", "truncated", "refused", "discarded", "unexplained", "outage"]

CONSTRAINTS: dict[Mode, Constraint] = {"json": "json", "schema": "schema", "evidence": "schema", "tool": "tool"}


@dataclass(frozen=True, slots=True)
class Endpoint:
    model: str
    url: str | None
    key: str = field(repr=False)
    timeout: float
    limit_name: str


@dataclass(frozen=True, slots=True)
class Call:
    system: str
    turns: list[PromptTurn]
    constraint: Constraint | None
    schema: Json
    max_tokens: int
    temperature: float | None


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    ending: Ending
    reason: str | None = None
