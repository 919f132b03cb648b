"""From a conversation's turns to a judgement on each of its orders. This is all that needs a model."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import cached_property, partial
from pathlib import Path

import orjson

from pipeline.backends.reader.config import SHIPPED, load_config
from pipeline.backends.reader.turn.reader import TurnReader
from pipeline.conversation.clerk.amending import Amender
from pipeline.conversation.clerk.rulings import Overlay
from pipeline.conversation.judging.judge import judge
from pipeline.conversation.limits import names_charge
from pipeline.conversation.questions import question_for
from pipeline.conversation.state import Judgement
from pipeline.conversation.tagger import Tagger
from pipeline.conversation.tracking.orders import Order
from pipeline.conversation.tracking.tracker import Purchase
from pipeline.conversation.turns import Turn
from pipeline.errors import FordoError
from pipeline.extract import Extractor
from pipeline.extract.completion import Completion
from pipeline.extract.field_subset import FieldSubset
from pipeline.extract.user_rules import load_rule
from pipeline.extract.validation import validate
from pipeline.messages import MAX_TEXT_LENGTH, Message, Original
from pipeline.records import Error, Json, Result, Usage
from pipeline.rules.draft import Draft
from pipeline.rules.money.stored import bill_to_json
from pipeline.rules.shop.profile import Profile, Shops
from pipeline.settings import Settings
from pipeline.task.definition import load_task

# An order, with no judgement if its last one still holds.
Found = tuple[Order | Purchase, Judgement | None]

_NO_PROFILE = Error("bad_input", "input", None, "no shop profile is for this conversation's `meta.shop`")


class ConversationReader:
    """The same turns always give the same judgements, unless a generator on the ladder answers otherwise."""

    def __init__(self, settings: Settings, turn_reader: TurnReader | None = None) -> None:
        self.settings = (
            settings if "task" in settings.model_fields_set else settings.model_copy(update={"task": "parcel"})
        )
        self.task = load_task(self.settings.task)
        if self.task.rules != "parcel":
            raise FordoError(f"conversations need the task parcel or an edited copy of it, not {self.task.id.name}")
        self._subset, self._rules = FieldSubset(self.task), [load_rule(name) for name in settings.rule]
        self._subset.check_readable()
        self._shops = Shops(settings.shop) if settings.shop else None
        own = {name: folder for name in settings.backend if (folder := _turn_reader_in(name))}
        self.turn_reader = turn_reader or TurnReader(next(iter(own.values()), SHIPPED / "turn"))
        self.tagger = Tagger(self.turn_reader)
        self._ladder = [name for name in settings.backend if name not in own]
        generators = [name for name in self._ladder if name.partition(":")[0] not in ("reader", "first")]
        self._generators = self._extractor(generators, shop=None, rule=[]) if generators else None
        threshold = settings.min_confidence
        self._threshold = self.turn_reader.config.min_confidence if threshold is None else threshold
        # All that it has read so far. Each turn is an attempt, and so is each answer of a generator.
        self.usage = Usage(0, 0, 0)

    @cached_property
    def of_messages(self) -> Extractor:
        """For a message that belongs to no conversation."""
        return self._extractor(self._ladder)

    def profile_of(self, meta: Json) -> Profile | None:
        return self._shops.choose(meta) if self._shops else None

    def read(self, turns: tuple[Turn, ...], meta: Json) -> tuple[tuple[Turn, ...], list[Found]]:
        """The turns with their readings, and their orders."""
        unread = {turn.id for turn in turns if not turn.readings and not turn.is_empty}
        turns = self.tagger.read(turns)
        self._spend(Usage(len(unread), sum(turn.tokens for turn in turns if turn.id in unread), 0))
        second_opinion = partial(self._second_opinion, self._generators) if self._generators else None
        orders = judge(turns, self.profile_of(meta), self._threshold, second_opinion, unread)
        return turns, [(o, self._judgement(o, turns, meta) if isinstance(o, Order) else None) for o in orders]

    def overlay(self, turns: Sequence[Turn], meta: Json) -> Overlay:
        def correct(draft: Draft, changes: Sequence[Json], paid: int | None) -> Draft:
            chat = _transcript(turns, meta)
            amended = self._amender.amend(draft, changes, paid, chat, any(map(names_charge, turns)))
            return validate(amended, chat, self.task, self._rules)

        return Overlay(turns, correct)

    @cached_property
    def _amender(self) -> Amender:
        return Amender(self.task, Completion(self.task, self.settings.shop))

    def _judgement(self, order: Order, turns: Sequence[Turn], meta: Json) -> Judgement:
        if order.is_cancelled:
            return Judgement({}, {}, is_cancelled=True)
        message = _transcript([turn for turn in turns if turn.id in order.turns], meta)
        draft = self._subset.apply(order.draft)
        if self._shops and not self._shops.serves(meta):
            draft = replace(draft, errors=(_NO_PROFILE, *draft.errors))
        draft = validate(draft, message, self.task, self._rules)
        return Judgement(
            data=draft.data,
            evidence=orjson.loads(orjson.dumps(draft.evidence)),
            bill=bill_to_json(draft.bill) if draft.bill else None,
            errors=draft.errors,
            confidence=draft.confidence,
            note=order.note,
            question=question_for(order, draft.errors, turns, self.profile_of(meta)),
            is_shipped=order.is_shipped,
        )

    def _extractor(self, backend: list[str], **settings: object) -> Extractor:
        return Extractor.from_settings(self.settings.model_copy(update={"backend": backend, **settings}))

    def _second_opinion(self, generators: Extractor, turns: Sequence[Turn]) -> Json | None:
        message = _transcript(turns, {})
        [record] = generators.process([message]) if len(message.text) <= MAX_TEXT_LENGTH else [None]
        self._spend(record.usage if record else Usage(0, 0, 0))
        return record.data if isinstance(record, Result) else None

    def _spend(self, usage: Usage) -> None:
        self.usage = Usage(*map(sum, zip(astuple(self.usage), astuple(usage), strict=True)))


def _turn_reader_in(backend: str) -> Path | None:
    kind, _, folder = backend.partition(":")
    return Path(folder) if kind == "reader" and folder and load_config(Path(folder)).reads_turns else None


def _transcript(turns: Sequence[Turn], meta: Json) -> Message:
    """The turns as one message, for a generator or a business rule. A customer's line cannot pass for the shop's."""
    text = "\n".join(
        f"{turn.author}: {' '.join(turn.text.split()) or f'[{turn.attachment}]'}" for turn in turns if not turn.is_empty
    )
    return Message(id=turns[0].id, uid=turns[0].id, original=Original(None), source={}, text=text, meta=meta)
