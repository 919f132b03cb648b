"""A finished set of turns, run on their own time."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.progress import track

from pipeline.conversation.inbox import Inbox
from pipeline.conversation.reading import ConversationReader
from pipeline.conversation.records import ConversationOutput, LetterClosed, OrderEvent
from pipeline.inputs.chats.turns import time_of
from pipeline.messages import Message
from pipeline.records import DeadLetter

_BATCH = 256


def records_of(turns: Sequence[Message], reader: ConversationReader) -> Iterator[OrderEvent | DeadLetter]:
    """Each order event as it happens, and at the end the dead letters that are still open."""
    letters: dict[str, DeadLetter] = {}
    for output in outputs_of(turns, Inbox._from_reader(reader)):
        if isinstance(output, OrderEvent):
            yield output
        elif isinstance(output, DeadLetter):
            letters[output.uid] = output
        elif isinstance(output, LetterClosed):
            del letters[output.closed]
    yield from letters.values()


class Summary:
    def __init__(self, turns: Sequence[Message]) -> None:
        conversations = {(str(turn.meta.get("shop")), str(turn.meta.get("conversation", turn.uid))) for turn in turns}
        self._read = f"Turns: {len(turns)}. Conversations: {len(conversations)}."
        self._statuses: dict[str, str] = {}
        self._reasons: Counter[str] = Counter()

    def add(self, record: OrderEvent | DeadLetter) -> None:
        if isinstance(record, OrderEvent):
            self._statuses[record.order] = (
                "shipped" if record.shipped and record.status == "standing" else record.status
            )
        else:
            self._reasons[record.reason] += 1

    def __str__(self) -> str:
        orders, letters = (_listed(counts) for counts in (Counter(self._statuses.values()), self._reasons))
        return f"{self._read} Orders: {orders}. For a person: {letters}."


def outputs_of(turns: Sequence[Message], inbox: Inbox) -> Iterator[ConversationOutput | DeadLetter]:
    console, now = Console(stderr=True), 0.0
    progress = track(turns, "Reading", console=console, transient=True, disable=not console.is_terminal)
    for at, turn in enumerate(progress):
        if at % _BATCH == 0:
            inbox._read_ahead(turns[at : at + _BATCH])
        now = max(now, time_of(turn) or now)
        yield from inbox.advance(now)
        yield from inbox._add(turn, now)
    yield from inbox.advance()


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"
