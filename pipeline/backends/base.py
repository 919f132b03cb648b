"""What every backend takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from pipeline.messages import Message
from pipeline.records import Error
from pipeline.rules.draft import Draft
from pipeline.text import Findings


@dataclass(frozen=True, slots=True)
class Request:
    """One message and its evidence; on a retry, also the last answer and what was wrong with it.

    A backend that makes drafts passes each through `complete`, the shop's profile, so that its doubt covers that too.
    """

    message: Message
    findings: Findings
    last_answer: str | None = None
    errors: tuple[Error, ...] = ()
    complete: Callable[[Draft], Draft] | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """A generator's text, still to be parsed and grounded, or a reader's draft, which is built from the evidence."""

    content: str | Draft
    input_tokens: int
    output_tokens: int = 0
    prompt: str | None = None
    error: Error | None = None


class Backend(Protocol):
    name: str
    model: str
    learns_from_errors: bool

    def answer(self, requests: Sequence[Request]) -> list[Answer]: ...
