"""Finding all that belongs to one customer, and erasing it."""

import contextlib
from dataclasses import dataclass, field

from pipeline.conversation.commands import Command
from pipeline.conversation.records import Subject, subject_of
from pipeline.conversation.single import order_id
from pipeline.errors import FordoError
from pipeline.records import Json
from pipeline.settings import Settings
from pipeline.stream.agents.decode import from_letter
from pipeline.stream.orders.summaries import is_of_shop
from pipeline.stream.orders.view import Orders
from pipeline.stream.replay import DeadLetters, Filter, LetterSummary
from pipeline.stream.replay.summaries import text_of
from pipeline.text import Phone, find


@dataclass
class Traces:
    """What the views hold of one subject."""

    orders: int = 0
    letters: list[LetterSummary] = field(default_factory=list)
    phones: set[str] = field(default_factory=set)


async def find_traces(
    orders: Orders,
    letters: DeadLetters,
    settings: Settings,
    phone: str | None,
    conversation: str | None,
    shop: str | None,
) -> dict[Subject, Traces]:
    """By the conversation's name, or by a phone that is a recipient's or names the chat, as on WhatsApp."""
    found: dict[Subject, Traces] = {}
    shops: dict[Subject, object] = {}
    for order in orders.all:
        subject = subject_of({"order": order.order, "meta": {"shop": order.shop, "conversation": order.conversation}})
        traces, shops[subject] = found.setdefault(subject, Traces()), order.shop
        traces.orders += 1
        traces.phones |= order.phones
    async for entry, letter in letters.load_all(letters.find(Filter(status=None))):
        subject = subject_of(letter)
        traces, shops[subject] = found.setdefault(subject, Traces()), letter.get("meta", {}).get("shop")
        traces.letters.append(entry)
        traces.phones |= _phones(letter, settings) if phone else set()
        # A person may have typed the phone, or mended it, so that only one of the two has it.
        if entry.status == "replayed" and (sent := _order_of(letter, settings)) in found:
            traces.phones = found[sent].phones = traces.phones | found[sent].phones

    def matches(subject: Subject, traces: Traces) -> bool:
        if phone:
            return phone in traces.phones or subject.conversation.lstrip("+") in (phone, f"88{phone}")
        return subject.conversation == conversation

    picked = {key: traces for key, traces in found.items() if is_of_shop(shops[key], shop) and matches(key, traces)}
    # A chat that never held an order has a state, and shows in no view.
    return picked or ({Subject(shop, conversation): Traces()} if conversation and shop is not None else {})


async def erase(orders: Orders, letters: DeadLetters, found: dict[Subject, Traces], who: str, patience: float) -> None:
    # A conversation closes its orders' letters itself.
    others = [e for traces in found.values() for e in traces.letters if e.status == "open" and not e.is_of_order]
    receipts = await letters.dismiss(others, who) if others else []
    commands = [Command(action="forget", shop=shop, conversation=name, who=who) for shop, name in found]
    outcomes = await orders.send(commands, patience)
    if None in outcomes or any(each.kind == "pending" for each in await letters.wait(receipts, patience)):
        raise FordoError("no worker has answered yet; the request waits in Kafka for one")


def _order_of(letter: Json, settings: Settings) -> Subject:
    """The order that a single message's letter gave. Of any other letter, its own subject."""
    with contextlib.suppress(TypeError, ValueError):
        if "turns" not in letter:
            return subject_of({"order": order_id(from_letter(letter, settings), 0), "meta": letter.get("meta")})
    return subject_of(letter)


def _phones(letter: Json, settings: Settings) -> set[str]:
    """A shop writes its own number in many chats, so of a conversation only the recipient's counts."""
    words = () if "turns" in letter else find(text_of(letter, settings)).words
    written = [word.found.digits for word in words if isinstance(word.found, Phone)]
    return {
        *filter(None, [letter.get("partial", {}).get("phone"), letter.get("meta", {}).get("sender_phone"), *written])
    }
