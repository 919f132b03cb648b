"""The Faust agent of the replay topic: requests to replay, correct, split, dismiss or reopen a dead letter."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from faust.types import StreamT

from pipeline.backoff import Backoff
from pipeline.conversation.records import CommandOutcome
from pipeline.messages import make_uid
from pipeline.records import DeadLetter, Json, Result
from pipeline.rules.money.own_bill import OTHER_AMOUNTS, has_amounts
from pipeline.settings import Settings
from pipeline.stream.agents.decode import from_letter
from pipeline.stream.agents.processor import Processor, RoutedRecord
from pipeline.stream.agents.routing import Output
from pipeline.stream.kafka.connection import UnreachableError, kafka_errors
from pipeline.stream.model.protocol import Job
from pipeline.stream.monitoring.metrics import Metrics
from pipeline.stream.replay.formats import Correction, ReplayRequest, State
from pipeline.stream.replay.owner import check_owner
from pipeline.stream.replay.status_table import LetterStatusTable, outcome_key
from pipeline.stream.runtime.faust_app import Delivery, batches
from pipeline.stream.runtime.partition import ProcessedRecord

if TYPE_CHECKING:
    from pipeline.stream.conversations.forwarding import Forwarder

log = logging.getLogger(__name__)

_CLOSINGS = {"dismiss": "dismissed", "reopen": "reopened"}


class ReplayAgent:
    def __init__(
        self,
        settings: Settings,
        processor: Processor,
        statuses: LetterStatusTable,
        metrics: Metrics,
        forwarder: "Forwarder | None" = None,
    ) -> None:
        """With a `forwarder`, the worker reads conversations."""
        self._settings, self._processor, self._statuses, self._metrics = settings, processor, statuses, metrics
        self._router, self._forwarder = processor.router, forwarder

    async def run(self, stream: StreamT[Any]) -> None:
        """Each batch is committed, and the statuses are read again, before the next: so no request acts twice."""
        async for batch in batches(stream, self._processor.batch_size):
            await self._refresh_statuses()
            check_owner(self._statuses, self._settings.group)
            await self._handle([delivery for delivery in batch if delivery.epoch.active])
            for delivery in batch:
                await delivery.epoch.wait_for_commit(delivery.record.offset)

    async def _refresh_statuses(self) -> None:
        backoff = Backoff(1, longest=1)
        while True:
            try:
                with kafka_errors():
                    return await self._statuses.refresh(await_open=True)
            except UnreachableError as error:
                log.warning("replays wait for their state: %s", error)
                await backoff.sleep()

    async def _handle(self, batch: Sequence[Delivery]) -> None:
        requests = [ReplayRequest.parse(delivery.record.value) for delivery in batch]
        forwarder, effective = self._forwarder, dict[str, ReplayRequest]()
        commands = [forwarder.command(request) if forwarder and request else None for request in requests]
        for request, command in zip(requests, commands, strict=True):
            if request and not command and self._is_current(request):
                effective.setdefault(request.uid, request)
        jobs = {uid: self._jobs(request) for uid, request in effective.items()}
        turns = {uid: turn for uid, own in jobs.items() if forwarder and own and (turn := forwarder.turn(own[0]))}
        jobs = {
            uid: [*map(forwarder.checked, own)] if forwarder else own for uid, own in jobs.items() if uid not in turns
        }
        processed = iter(await self._processor.process([job for own in jobs.values() for job in own]))
        routed = {uid: [(job, next(processed)) for job in own] for uid, own in jobs.items()}
        for delivery, request, command in zip(batch, requests, commands, strict=True):
            record, outputs = None, []
            if request is None:
                log.warning("%s-%d at offset %d is no replay request", *delivery.tp, delivery.offset)
                outcome = "invalid"
            elif command:
                outcome, outputs = "forwarded", [command]
            elif effective.get(request.uid) is not request:
                outcome = "stale"
            elif not request.reads_letter:
                outcome, outputs = _CLOSINGS[request.action], [self._state(request, None)]
            elif request.uid in turns:
                outcome, outputs = "forwarded", [turns[request.uid], self._state(request, None)]
            elif cause := _refusal(request, [each.record for _, each in routed[request.uid]]):
                refusal = CommandOutcome(request=request.request, outcome="refused", cause=cause).to_json()
                outcome, outputs = (
                    "refused",
                    [Output(self._router.topics.state, 0, outcome_key(request.request), refusal)],
                )
            else:
                record = routed[request.uid][0][1].record
                outcome = "result" if isinstance(record, Result) else "dead_letter"
                outputs = [output for each in routed[request.uid] for output in self._outputs(request, *each)]
                outputs.append(self._state(request, record))
            count = partial(self._metrics.count_replay, request.action if request else "", outcome, record)
            await delivery.epoch.add(ProcessedRecord(delivery.record, outputs, count))

    def _jobs(self, request: ReplayRequest) -> list[Job]:
        """One for each record that the letter is to give. A split's further parts are messages of their own."""
        if not (request.letter and request.reads_letter):
            return []
        message = from_letter(request.letter, self._settings)
        further = range(2, len(request.corrections) + 1)
        messages = [message, *(replace(message, id=f"{message.id}#{n}", uid=make_uid(message.uid, n)) for n in further)]
        values: list[Json | None] = [part.values for part in request.corrections] or [None]
        return [Job(each, request.letter, own) for each, own in zip(messages, values, strict=True)]

    def _outputs(self, request: ReplayRequest, job: Job, routed: RoutedRecord) -> list[Output]:
        record, output = routed
        # A part is no example of what its whole message says.
        example = [] if request.parts else self._correction(job, record)
        if self._forwarder and isinstance(record, Result):
            return [*self._forwarder.order(job.message, record, request.who), *example]
        return [output, *example]

    def _is_current(self, request: ReplayRequest) -> bool:
        """Whether the letter is still as its sender saw it."""
        now = self._statuses.of(request.uid)
        return (now.replays, now.status) == (request.replays, request.status)

    def _state(self, request: ReplayRequest, record: Result | DeadLetter | None) -> Output:
        """The letter's new status, for the state topic. A dismissal has no record, nor has a forwarded turn."""
        is_open = request.action == "reopen" or isinstance(record, DeadLetter)
        state = State(
            uid=request.uid,
            replays=record.replays if record else request.replays,
            status="dismissed" if request.action == "dismiss" else "open" if is_open else "replayed",
            reason=record.reason if isinstance(record, DeadLetter) else None,
            # A reader that does not know the action would take the letter for open.
            action="correct" if request.action == "split" else request.action,
            request=request.request,
            who=request.who,
        )
        return Output(self._router.topics.state, 0, request.uid.encode(), state.to_json())

    def _correction(self, job: Job, record: Result | DeadLetter) -> list[Output]:
        """An accepted correction as a training example, for the corrections topic. Otherwise nothing."""
        if job.values is None or isinstance(record, DeadLetter) or not job.message.text:
            return []
        correction = Correction(
            id=record.id,
            uid=record.uid,
            task=asdict(record.task),
            text=job.message.text,
            expect=record.data,
            origins={pointer: evidence.origin for pointer, evidence in record.evidence.items()},
        )
        output = Output(self._router.topics.corrections, 0, job.message.uid.encode(), correction.to_json())
        return [output] if self._router.fits(output) else []


def _refusal(request: ReplayRequest, records: Sequence[Result | DeadLetter]) -> str | None:
    """A split gives all its results or none, and no result has amounts that its sender did not see."""
    for part, record in zip(request.corrections, records, strict=False):
        if isinstance(record, DeadLetter) and request.parts:
            return f"a part is no valid result: {record.reason}"
        if isinstance(record, Result) and not has_amounts(record.data, part.amounts):
            return OTHER_AMOUNTS
    return None
