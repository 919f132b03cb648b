"""A clerk's decision becomes a request to the worker, and the worker's answer what the clerk is told."""

import asyncio
import secrets
import sqlite3
import time
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from pipeline.console.clerks import Clerk
from pipeline.console.refresher import Refresher
from pipeline.console.view.lists import MOST, letter_entry
from pipeline.console.view.requests import COMMANDS, deeds_on, longest_wait, queued_for, request_named
from pipeline.console.views import error_views
from pipeline.console.work.cases import Case, NoSuchCaseError
from pipeline.console.work.edits import Edit, Editor, Preview
from pipeline.console.work.sender import Sender
from pipeline.conversation.commands import Command
from pipeline.records import Error, Json
from pipeline.rules.money.own_bill import OTHER_AMOUNTS, OWN_BILL
from pipeline.stream.replay.formats import Amounts, Part, ReplayRequest, request_for

# How long an outcome is held back for the records that were committed with it.
_STRAGGLER_SECONDS = 5
_OF_LETTER = ("correct", "replay", "dismiss", "reopen")
_KINDS = {"dismiss": "dismissed", "reopen": "reopened"}


class Decision(Edit):
    """It repeats what the clerk saw: `Case.seen`, and each order's `amounts`. If any differs now, nothing is done.

    A second decision with the same `request` is only told what came of the first.
    """

    action: Literal["correct", "replay", "dismiss", "reopen", "hold", "release", "cancel", "paid", "book", "booked"]
    request: str = Field(default_factory=lambda: secrets.token_hex(8), pattern=r"^[a-z0-9-]{8,64}$")
    letter: str | None = None
    replays: int = 0
    status: Literal["open", "dismissed"] | None = None
    revision: int | None = None
    amounts: list[Amounts] | None = None
    tracking: str = Field(default="", max_length=100)


class Bulk(BaseModel, extra="forbid", strict=True):
    """Decisions by the uid of their letter or order."""

    decisions: dict[str, Decision] = Field(min_length=1, max_length=MOST)


class RefusedError(Exception):
    def __init__(self, *errors: Error) -> None:
        self.errors = errors


class Actions:
    def __init__(
        self, db: sqlite3.Connection, sender: Sender, refresher: Refresher, editor: Editor, patience: float
    ) -> None:
        self._db, self._sender, self._refresher, self._editor, self._patience = db, sender, refresher, editor, patience

    def allowed(self, case: Case) -> list[str]:
        profile = self._editor.profile_of(case)
        actions = case.actions(self._editor.task, has_courier=bool(profile and profile.courier))
        # A turn that was refused is no order of its own, so the worker would take no correction of it.
        is_turn = not case.is_of_conversation and "conversation" in (case.record.get("meta") or {})
        return [each for each in actions if not (each == "correct" and is_turn and self._sender.has_conversations)]

    async def decide(self, decisions: Sequence[tuple[Case, Decision]], clerk: Clerk) -> list[Json]:
        """Each `outcome` is result, dead_letter, dismissed, reopened, stale, refused, pending, or queued.

        `queued` means that an earlier request for the case still waits, and this one was not sent.
        """
        is_worker_away = longest_wait(self._db) > self._patience
        answers: dict[str, Json] = {}
        async with self._sender.lock:
            outgoing = []
            repeats = {each.request for _, each in decisions if request_named(self._db, each.request)}
            for case, decision in (pair for pair in decisions if pair[1].request not in repeats):
                try:
                    if hindrance := self._hindrance(case, decision):
                        answers[decision.request] = self._answer(case, hindrance)
                    else:
                        outgoing.append(self._request(case, decision, clerk))
                except RefusedError as refusal:
                    answers[decision.request] = {"outcome": "refused", "errors": error_views(refusal.errors)}
            if outgoing:
                await self._sender.send(outgoing)
        sent = [decision.request for _, decision in decisions if decision.request not in answers]
        await self._wait(sent, 0 if is_worker_away else self._patience)
        answers |= {request: self.outcome_of(request, clerk) for request in sent}
        return [
            answers[each.request] | {"request": each.request, "is_repeat": each.request in repeats}
            for _, each in decisions
        ]

    def outcome_of(self, id: str, clerk: Clerk) -> Json:
        request = request_named(self._db, id)
        case = Case.of_target(self._db, request["target"] if request else "")
        if not request or not (row := case.order or case.letter) or not clerk.may_see(row["shop"]):
            raise NoSuchCaseError("there is no such request")
        if not self._is_answered(request):
            return self._answer(case, "pending")
        if request["outcome"] == "refused":
            return {"outcome": "refused", "errors": error_views([_cause(request["cause"] or "")])}
        if request["outcome"] != "done":
            return self._answer(case, "stale")
        has_failed = request["problem"] and request["action"] in ("correct", "replay")
        return self._answer(case, _KINDS.get(request["action"], "dead_letter" if has_failed else "result"))

    def _hindrance(self, case: Case, decision: Decision) -> str | None:
        # A list's entry knows only its own half of a case.
        given = decision.model_fields_set & case.seen.keys()
        if not given or any(getattr(decision, name) != case.seen[name] for name in given):
            return "stale"
        if queued_for(self._db, case.target):
            return "queued"
        if decision.action not in self.allowed(case):
            raise RefusedError(_cause("this cannot be done as things stand"))
        return None

    def _request(self, case: Case, decision: Decision, clerk: Clerk) -> Command | ReplayRequest:
        action, seen = decision.action, case.seen
        own: Json = {"request": decision.request, "who": clerk.name}
        parts = [Part(values=each.values, amounts=each.amounts) for each in self._checked(case, decision)]
        if not case.is_of_conversation:
            own |= {"parts": parts} if parts[1:] else dict(parts[0]) if parts else {}
            return request_for(case.record, "split" if parts[1:] else action, status=seen["status"], **own)  # type: ignore[arg-type]
        meta = case.record["meta"]
        own |= {"action": COMMANDS.get(action, action), "shop": meta.get("shop"), "conversation": meta["conversation"]}
        own |= {"order": case.target, "revision": seen["revision"]}
        # To name the letter is to answer it, which accepts its holds.
        if action in _OF_LETTER or seen["revision"] is None:
            own |= {"letter": seen["letter"], "was_dismissed": seen["status"] == "dismissed"}
        if action == "paid":
            own |= {"taka": int(parts[0].values[OWN_BILL]["advance"]), "amounts": parts[0].amounts}
        elif action == "booked":
            own |= {"tracking": decision.tracking.strip()}
        elif parts:
            own |= dict(parts[0])
        if decision.amounts and action in ("release", "book", "booked"):
            own |= {"amounts": decision.amounts[0]}
        return Command.model_validate(own)

    def _checked(self, case: Case, decision: Decision) -> list[Preview]:
        if decision.action not in ("correct", "paid"):
            return []
        previews = self._editor.preview(case, decision)
        errors = [error for each in previews for error in each.errors]
        if decision.action == "paid":  # it may be noted while other fields are still open
            advance = previews[0].values.get(OWN_BILL, {}).get("advance")
            errors = [error for error in errors if error.code in ("schema", "conflict")]
            errors += [_cause("must be of type integer")] * (not errors and (advance is None or advance % 1 != 0))
        if errors:
            raise RefusedError(*errors)
        if decision.amounts is not None and decision.amounts != [each.amounts for each in previews]:
            raise RefusedError(_cause(OTHER_AMOUNTS))
        return previews

    async def _wait(self, requests: list[str], patience: float) -> None:
        deadline = time.monotonic() + patience
        while requests and (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(0.05)
            await self._refresher.catch_up(left)
            requests = [id for id in requests if not self._is_answered(request_named(self._db, id))]

    def _is_answered(self, request: sqlite3.Row | None) -> bool:
        """Whether its outcome is in the view, and with it what the worker emitted."""
        if not request or request["outcome"] != "done":
            return bool(request and request["outcome"])
        if request["action"] == "dismiss" or time.time() - request["answered"] > _STRAGGLER_SECONDS:
            return True
        case = Case.of_target(self._db, request["target"])
        if not case.is_of_conversation:
            state = self._db.execute("SELECT * FROM statuses WHERE uid = ?", [case.target]).fetchone()
            if not (state and case.letter):
                return True
            return bool(case.sent) if state["status"] == "replayed" else case.seen["replays"] >= state["replays"]
        has_event = (case.seen["revision"] or 0) >= (request["revision"] or 0)
        return has_event and (not request["problem"] or case.seen["status"] == "open")

    def _answer(self, case: Case, outcome: str) -> Json:
        """`sent` is what the worker emitted, and `data` the first of it."""
        sent = case.sent if outcome == "result" else []
        entry = case.letter and letter_entry(self._db, case.letter)
        own = {"sent": sent, "data": sent[0] if sent else None, "queued": queued_for(self._db, case.target)}
        # Who was first, unless it was the customer.
        deeds = deeds_on(self._db, case.target)
        is_by_person = not (case.is_of_conversation and case.event) or case.event.get("by")
        own |= {"last_deed": deeds[-1] if deeds and is_by_person else None}
        return {"outcome": outcome, "entry": entry, "stage": case.order and case.order["stage"]} | own


def _cause(message: str) -> Error:
    return Error("declined", "meaning", None, message)
