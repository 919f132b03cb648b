"""Where a request for a dead letter goes when the worker reads conversations."""

import time
from dataclasses import replace

from pipeline.conversation.commands import Command, CommandAction
from pipeline.conversation.records import OrderEvent
from pipeline.conversation.single import with_events
from pipeline.messages import Message, Original, decode, refuse
from pipeline.records import Json, Result
from pipeline.stream.agents.routing import Output, Router
from pipeline.stream.conversations.formats import TurnRecord
from pipeline.stream.conversations.keys import Keys
from pipeline.stream.conversations.routing import route, to_conversation
from pipeline.stream.model.protocol import Job
from pipeline.stream.replay.formats import Action, ReplayRequest

_ACTIONS: dict[Action, CommandAction] = {
    "replay": "reread",
    "correct": "change",
    "dismiss": "dismiss",
    "reopen": "reopen",
}
_NO_ORDER = "a turn is no order of its own: replay it, or change its conversation's order"


class Forwarder:
    def __init__(self, router: Router, keys: Keys) -> None:
        self._router, self._keys = router, keys

    def command(self, request: ReplayRequest) -> Output | None:
        """For the letter of a conversation, which alone knows whether the request is stale."""
        letter = request.letter or {}
        try:
            if letter["source"]["topic"] != self._router.topics.turns:
                return None
            meta: Json = letter.get("meta") or decode(Original.from_dict(letter["original"]), "", {}).meta
            command = Command(
                action=_ACTIONS[request.action],
                shop=meta.get("shop"),
                conversation=meta["conversation"],
                who=request.who,
                request=request.request,
                order=letter["id"],
                letter=request.uid,
                was_dismissed=request.status == "dismissed",
                values=request.values,
                amounts=request.amounts,
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            return None
        return to_conversation(self._router, self._keys, command)

    def turn(self, job: Job) -> Output | None:
        """For a turn that was refused, and can now be read."""
        if job.values is not None or job.message.error or "conversation" not in job.message.meta:
            return None
        return to_conversation(self._router, self._keys, TurnRecord.of(job.message, time.time()))

    def checked(self, job: Job) -> Job:
        is_corrected_turn = job.values is not None and "conversation" in job.message.meta
        return Job(refuse(job.message, "bad_input", _NO_ORDER)) if is_corrected_turn else job

    def order(self, message: Message, result: Result, who: str) -> list[Output]:
        """A message with no conversation is placed and released at once, as on its first reading."""
        given = with_events(message, time.time(), result)
        given = [replace(each, by=who or None) if isinstance(each, OrderEvent) else each for each in given]
        return [output for each in given for output in route(self._router, each, message.source)]
