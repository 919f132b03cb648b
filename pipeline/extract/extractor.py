"""The one attempt loop, which the command, the worker and Python callers share."""

import itertools
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import orjson

from pipeline.backends.base import Answer, Backend, Request
from pipeline.backends.ladder import load_ladder
from pipeline.errors import BackendUnavailableError
from pipeline.extract.attempt_log import AttemptLog
from pipeline.extract.completion import Completion
from pipeline.extract.correction import corrected_draft, stored_draft
from pipeline.extract.generated.answer import read_answer
from pipeline.extract.user_rules import load_rule
from pipeline.extract.validation import validate
from pipeline.inputs.batches import BATCH_SIZE
from pipeline.inputs.unpack import unpack_lines
from pipeline.messages import Message, Original, decode, make_uid
from pipeline.records import Attempt, DeadLetter, Error, Json, Result
from pipeline.rules.draft import Draft
from pipeline.rules.money.own_bill import take_own_bill, with_own_bill
from pipeline.rules.question import ask
from pipeline.settings import Settings, load_settings
from pipeline.task.definition import load_task


class Extractor:
    """Turns messages into results or dead letters. Keyword arguments are the settings, named as in a TOML file."""

    def __init__(
        self, task: str | Path | None = None, backend: str | Sequence[str] | None = None, **settings: Any
    ) -> None:
        self._load(load_settings(task=task and str(task), backend=backend, **settings))

    @classmethod
    def from_settings(cls, settings: Settings, ladder: Sequence[Backend] | None = None) -> Self:
        """`ladder` stands in for the backends that the settings name; an empty one serves for corrections alone."""
        extractor = cls.__new__(cls)
        extractor._load(settings, ladder)
        return extractor

    def _load(self, settings: Settings, ladder: Sequence[Backend] | None = None) -> None:
        self.task = load_task(settings.task)
        self._settings = settings
        self._user_rules = [load_rule(name) for name in settings.rule]
        self._completion = Completion(self.task, settings.shop)
        self._ladder = load_ladder(self.task, settings) if ladder is None else ladder
        if any(backend.name == "reader" for backend in self._ladder):
            self._completion.subset.check_readable()

    def extract(self, texts: Iterable[str | Json] | str) -> list[Result | DeadLetter]:
        """One record for each text, or for each object with `text`, `id` and `meta`, in order."""
        messages = itertools.starmap(_as_message, enumerate([texts] if isinstance(texts, str | dict) else texts))
        records = []
        while batch := list(itertools.islice(messages, BATCH_SIZE)):
            unpacked = unpack_lines(batch, self._settings.input_format, hash_ids=self._settings.hash_ids)
            records += self.process(unpacked.messages)
        return records

    def process(self, messages: Sequence[Message]) -> list[Result | DeadLetter]:
        """One record for each message, in order. Only `BackendUnavailableError` is raised."""
        self._completion.refresh()
        logs = [AttemptLog(message, errors=(message.error,) if message.error else ()) for message in messages]
        for backend in self._ladder:
            waiting = logs
            for retry in range(1 + self._settings.retries if backend.learns_from_errors else 1):
                waiting = [log for log in waiting if log.is_open and self._can_afford(log)]
                if waiting:
                    self._attempt(backend, waiting, retry > 0)
                # A model that gave the same answer twice would give it a third time.
                waiting = [log for log in waiting if log.is_open and not _is_stuck(log, retry)]
        return [self._record(log) for log in logs]

    def correct(self, message: Message, letter: Json, values: Json) -> Result | DeadLetter:
        """Lay a person's values, by name or pointer, over a letter's `partial`. The schema and the rules still hold.

        Values as people type them ("২", "Feni", "yes") are repaired. An unknown field raises `FordoError`.
        """
        self._completion.refresh()
        old, (values, own_bill) = stored_draft(letter), take_own_bill(values)
        draft = corrected_draft(old, values, self.task)
        log = AttemptLog(message, answers=[draft])
        try:
            completed = self._completion.of_person(Request(message), old, draft, values)
            log.draft = validate(with_own_bill(completed, own_bill, self.task), message, self.task, self._user_rules)
            log.errors = log.draft.errors
        except BackendUnavailableError:
            raise
        except Exception as exception:
            log.draft = draft
            log.crash(exception)
        log.attempts.append(Attempt("person", "person", None, (), log.errors, 0, 0, 0.0))
        return self._record(log)

    def _record(self, log: AttemptLog) -> Result | DeadLetter:
        question = ask(log.message.text, log.errors) if self.task.rules else None
        profile = self._completion.profile_of(log.message)
        return log.record(self.task.id, question, profile.digest if profile else None)

    def _can_afford(self, log: AttemptLog) -> bool:
        if not log.attempts:
            return True
        spent, budget = log.usage.input_tokens + log.usage.output_tokens, self._settings.token_budget
        if spent >= budget:
            log.errors = (Error("budget", "backend", None, f"spent {spent} tokens of {budget}"), *log.errors)
        return spent < budget

    def _attempt(self, backend: Backend, logs: Sequence[AttemptLog], retry: bool) -> None:
        started = time.perf_counter()
        try:
            requests = [self._request(log, retry) for log in logs]
            answered = list(zip(logs, requests, backend.answer(requests), strict=True))
        except BackendUnavailableError:
            raise
        except Exception as exception:
            if len(logs) == 1:
                return logs[0].crash(exception)
            for log in logs:
                self._attempt(backend, [log], retry)
            return None
        seconds = (time.perf_counter() - started) / len(logs)
        for log, request, answer in answered:
            try:
                log.note(backend, *self._check_answer(request, answer), seconds)
            except BackendUnavailableError:
                raise
            except Exception as exception:
                log.crash(exception)
                log.note(backend, answer, Draft(errors=log.errors), (), seconds)
        return None

    def _request(self, log: AttemptLog, retry: bool) -> Request:
        profile = self._completion.profile_of(log.message)
        catalogue = profile.catalogue if profile else None
        request = Request(log.message, preview=self._completion.preview, catalogue=catalogue)
        return replace(request, last_answer=log.last_answer, errors=log.errors) if retry else request

    def _check_answer(self, request: Request, answer: Answer) -> tuple[Answer, Draft, tuple[str, ...]]:
        """The answer as a dead letter will show it, its validated draft, and the repairs that it needed."""
        if answer.error:
            return answer, Draft(errors=(answer.error,)), ()
        repairs: list[str] | None = [] if self._settings.repair else None
        if isinstance(answer.content, str):
            read = read_answer(answer.content, request.findings, self.task, repairs)
            draft = self._completion.of_generator(request, read)
        else:
            draft = self._completion.of_reader(request, answer.content, answer.confidence)
            answer = replace(answer, content=draft)
        return (
            answer,
            validate(draft, request.message, self.task, self._user_rules),
            tuple(dict.fromkeys(repairs or ())),
        )


def _is_stuck(log: AttemptLog, retry: int) -> bool:
    """Whether the backend refused, ran out of room, or repeated one of its own earlier answers."""
    return log.errors[0].code in ("refused", "truncated") or log.answers[-1] in log.answers[-1 - retry : -1]


def _as_message(index: int, text: str | Json) -> Message:
    value = (
        text.encode(errors="surrogatepass") if isinstance(text, str) else None if text is None else orjson.dumps(text)
    )
    return decode(Original(value), make_uid(value, index), {"index": index, "part": 0})
