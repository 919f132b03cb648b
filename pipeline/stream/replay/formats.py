"""The records of the replay, state and corrections topics, as `schemas/replay/` describes them."""

from typing import Any, Literal, Self, TypeAlias

import orjson
from pydantic import BaseModel, Field, NonNegativeInt, model_validator

from pipeline.errors import FordoError
from pipeline.messages import Original, is_too_deep
from pipeline.records import Json
from pipeline.stored import Stored

Action: TypeAlias = Literal["replay", "correct", "split", "dismiss", "reopen"]
Status: TypeAlias = Literal["open", "replayed", "dismissed"]

# What a request keeps of its letter.
LETTER_KEYS = ("id", "uid", "replays", "source", "original", "partial", "evidence", "errors", "bill")
# The `reason` in the state of a conversation's letter that was answered, and not only put aside.
SETTLED = "settled"
MAX_PARTS = 20

Amounts: TypeAlias = dict[str, int | float | None]


class Part(BaseModel, frozen=True, strict=True):
    """One of the results that a letter is to give. It is refused if it would have other `amounts`."""

    values: Json
    amounts: Amounts | None = None


class ReplayRequest(Stored, frozen=True):
    """It has an effect only while the letter still has these `replays` and this `status`."""

    request: str
    action: Action
    uid: str
    replays: NonNegativeInt
    status: Literal["open", "dismissed"] = "open"
    letter: Json | None = None
    values: Json | None = None
    who: str = Field(default="", max_length=200)
    amounts: Amounts | None = None
    parts: list[Part] = Field(default=[], max_length=MAX_PARTS)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.action == "correct") != (self.values is not None) or is_too_deep(self.values):
            raise ValueError("values belong to a correction")
        if (self.action == "split") != bool(self.parts) or any(is_too_deep(part.values) for part in self.parts):
            raise ValueError("parts belong to a split")
        if self.action == "reopen" and self.status != "dismissed":
            raise ValueError("only a dismissed letter can be reopened")
        if max(len(self.uid), len(self.request)) > 64:
            raise ValueError("an identifier is too long")
        if self.reads_letter and not _is_letter(self.letter, self.uid, self.replays):
            raise ValueError("the letter is missing, or is another")
        return self

    @property
    def reads_letter(self) -> bool:
        return self.action not in ("dismiss", "reopen")

    @property
    def corrections(self) -> list[Part]:
        return self.parts if self.values is None else [Part(values=self.values, amounts=self.amounts)]

    def to_json(self) -> bytes:
        return orjson.dumps(self, default=dict)


class State(Stored, frozen=True):
    """What the last effective request made of a letter. A letter with no state is open."""

    uid: str
    replays: NonNegativeInt
    status: Status
    reason: str | None
    action: Action
    request: str
    who: str = ""


class LetterTopic(Stored, frozen=True):
    """Also on the state topic: a topic that a worker sends dead letters to, so that any machine finds them all."""

    topic: str


class Owner(Stored, frozen=True):
    """Also on the state topic: the one consumer group that carries out requests."""

    group: str


class Keying(Stored, frozen=True):
    """Also on the state topic: what decides a conversation's key and partition, and where its state is."""

    fingerprint: str
    partitions: int
    changelog_id: str


class Correction(Stored, frozen=True):
    """A person's accepted answer, shaped as a training example."""

    id: str
    uid: str
    task: Json
    text: str
    expect: Json
    origin: str = "person"
    origins: dict[str, str]
    # Only of a conversation's order.
    meta: Json | None = None
    turns: list[Json] | None = None

    def to_json(self) -> bytes:
        return orjson.dumps(self.to_dict())

    def to_dict(self) -> Json:
        return {name: value for name, value in self if value is not None}


def request_for(letter: Json, action: Action, **fields: Any) -> ReplayRequest:
    keys = (*LETTER_KEYS, "meta") if "turns" in letter else () if action in ("dismiss", "reopen") else LETTER_KEYS
    own = {"uid": letter["uid"], "replays": letter["replays"], "letter": {key: letter.get(key) for key in keys} or None}
    try:
        return ReplayRequest.model_validate({"action": action, **own, **fields})
    except ValueError:
        raise FordoError(f"the dead letter {own['uid']} was not written by a worker, and cannot be replayed") from None


def _is_letter(letter: Any, uid: str, replays: int) -> bool:
    try:
        Original.from_dict(letter["original"])
        source = letter["source"]
        kinds = (letter["id"], str), (source["topic"], str), (source["partition"], int), (source["offset"], int)
        same = (letter["uid"], letter["replays"]) == (uid, replays)
        return same and all(isinstance(value, kind) for value, kind in kinds) and len(orjson.dumps(source)) < 1000
    except (KeyError, TypeError, ValueError):
        return False
