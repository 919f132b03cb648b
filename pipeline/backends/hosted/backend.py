"""What all hosted backends share: concurrency, phone masking, and telling an outage from a message's own fault."""

import contextlib
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol

from pipeline.backends.base import Answer, Request
from pipeline.backends.generation.answer_schema import answer_schema
from pipeline.backends.generation.prompt import Prompt, PromptTurn
from pipeline.backends.hosted.call import CONSTRAINTS, Call, Ending, Reply
from pipeline.backends.hosted.failures import NO_STATUS, asked_pause, is_spent_credit
from pipeline.backends.hosted.phones import NOTE, PhoneMask
from pipeline.backoff import Backoff
from pipeline.errors import BackendUnavailableError
from pipeline.records import Error
from pipeline.settings import Settings
from pipeline.settings.extraction import Mode
from pipeline.task.definition import Task
from pipeline.text import find

_MAX_OUTPUT_TOKENS = 4_096
_FIRST_PAUSE = 0.5
# A harmless message that shows whether the vendor rejects every request. It has a place, a count and a price, so that
# its answer's schema is like a real message's.
_PROBE = "Hello, 2 mugs to Dhaka for 1500 taka."
_ERRORS: dict[Ending, Error] = {
    "truncated": Error("truncated", "backend", None, "the answer was cut off"),
    "refused": Error("refused", "backend", None, "the model would not answer this message"),
    "discarded": Error("invalid", "shape", None, "the vendor did not pass the answer as well formed"),
}
_REJECTED = (400, 413, 422)
_TRANSIENT = (408, 409, 425, 429)
_CAUSES = {
    401: "check the key",
    402: "check the account's credit",
    403: "check the key",
    404: "check the model and URL",
}
_ABOUT_THE_MODE = re.compile("format|schema|json|structured|output.?config", re.IGNORECASE)


class Api(Protocol):
    def send(self, call: Call) -> Reply: ...


class _RejectedError(Exception):
    """The vendor found fault with a request, which may be the message's or the settings'."""


class _UnexplainedError(_RejectedError):
    """The vendor did not say whose fault it is. If every request meets it, it is an outage."""


class HostedBackend:
    learns_from_errors = True

    def __init__(self, name: str, model: str, api: Api, task: Task, modes: Sequence[Mode], settings: Settings) -> None:
        """The first of `modes` is used. The others are suggested if the model refuses it."""
        self.name, self.model, self.api = name, model, api
        self._task, self._settings = task, settings
        self._mode, *self._other_modes = modes
        self._prompt = Prompt(task, self._mode, NOTE)
        self._probe = Call(
            system=self._prompt.system,
            turns=[*self._prompt.examples, PromptTurn("user", _PROBE)],
            constraint=CONSTRAINTS.get(self._mode),
            schema=answer_schema(task, find(_PROBE) if self._mode == "evidence" else None),
            max_tokens=settings.max_output_tokens or _MAX_OUTPUT_TOKENS,
            temperature=settings.hosted_temperature,
        )
        # When the pause that the vendor asked for ends, and its cause. It holds for every call and every batch.
        self._pause = (0.0, "")

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        outages: list[BackendUnavailableError] = []

        def answer_unless_down(request: Request) -> Answer:
            if outages:
                raise outages[0]
            try:
                return self._answer(request)
            except BackendUnavailableError as outage:
                outages.append(outage)
                raise

        with ThreadPoolExecutor(self._settings.hosted_concurrency) as pool:
            return list(pool.map(answer_unless_down, requests))

    def _answer(self, request: Request) -> Answer:
        phones = PhoneMask()
        call = replace(self._probe, turns=self._prompt.examples + self._prompt.turns(request, phones.hide))
        if self._mode == "evidence":
            call = replace(call, schema=phones.hide_in_schema(answer_schema(self._task, request.findings)))
        reply = self._reply(call)
        error = _ERRORS.get(reply.ending)
        return Answer(phones.restore(reply.text), reply.input_tokens, reply.output_tokens, self._prompt.digest, error)

    def _reply(self, call: Call) -> Reply:
        """A message is blamed only if it is rejected twice, and the probe is accepted in between."""
        with contextlib.suppress(_RejectedError):
            return self._send(call)
        try:
            self._send(self._probe)
        except _UnexplainedError as failure:
            raise self._unavailable(str(failure), retry_helps=True) from None
        except _RejectedError as rejection:
            raise self._unavailable(self._diagnose(str(rejection)), retry_helps=False) from None
        try:
            return self._send(call)
        except _RejectedError:
            return Reply("", 0, 0, "refused")

    def _diagnose(self, rejection: str) -> str:
        """Many models refuse a forced tool call or a schema, so the probe is tried in the other modes."""
        if self._mode == "tool" or _ABOUT_THE_MODE.search(rejection):
            for mode in self._other_modes:
                with contextlib.suppress(_RejectedError):
                    self._send(replace(self._probe, constraint=CONSTRAINTS.get(mode)))
                    return f"refuses the mode `{self._mode}`; use the mode `{mode}`. It says: {rejection}"
        return f"rejects every request: {rejection}"

    def _send(self, call: Call) -> Reply:
        """The SDKs' own retries are off, so that these pauses are the only ones. Failed calls use up patience too."""
        deadline, backoff = time.monotonic() + self._settings.hosted_patience, Backoff(_FIRST_PAUSE)
        while True:
            self._keep_pause(deadline)
            try:
                reply = self.api.send(call)
            except Exception as error:
                cause = self._passing_cause(error)
            else:
                cause = f"ends its answer with {reply.reason}"
                if reply.ending == "unexplained":
                    raise _UnexplainedError(cause)
                if reply.ending != "outage":
                    return reply
            again = time.monotonic() + backoff.next_pause()
            self._keep_pause(deadline)
            if again > deadline:
                raise self._unavailable(cause, retry_helps=True)
            time.sleep(max(0, again - time.monotonic()))

    def _keep_pause(self, deadline: float) -> None:
        while (seconds := self._pause[0] - time.monotonic()) > 0:
            if self._pause[0] > deadline:
                raise self._unavailable(f"{self._pause[1]}, and asks for a pause of {seconds:.0f} s", retry_helps=True)
            time.sleep(seconds)

    def _passing_cause(self, error: Exception) -> str:
        """The cause of a failure that may pass by itself. Any other is raised."""
        response = getattr(error, "response", None)
        status = getattr(response, "status_code", 0)
        if response is None or status < 400:
            return f"gives no usable answer ({type(error).__name__})"
        if status in _REJECTED:
            raise _RejectedError(" ".join(str(error).split())[:300]) from None
        # Beyond that, the vendor's words are left out: they may quote the key or the message.
        if status == NO_STATUS:
            raise _UnexplainedError("answers an error with no status") from None
        cause, meant = f"answers HTTP {status}", 402 if status < 500 and is_spent_credit(response.text) else status
        if meant < 500 and meant not in _TRANSIENT:
            raise self._unavailable(f"{cause}; {_CAUSES.get(meant, 'check the settings')}", False) from None
        self._pause = max(self._pause, (time.monotonic() + asked_pause(response.headers, response.text), cause))
        return cause

    def _unavailable(self, cause: str, retry_helps: bool) -> BackendUnavailableError:
        return BackendUnavailableError(f"{self.name}:{self.model} {cause}", retry_helps=retry_helps)
