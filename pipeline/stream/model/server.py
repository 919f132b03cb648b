"""The model's process: it loads the Extractor, and answers `ExtractorProcess` over a pipe."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from pipeline.errors import BackendUnavailableError, FordoError, describe_os_error
from pipeline.garbage import collect_seldom
from pipeline.messages import refuse
from pipeline.records import DeadLetter, Result
from pipeline.settings import Settings
from pipeline.stream.model.protocol import Extracted, Failed, Job, Loaded, ModelReply, Unavailable, pickle_reply
from pipeline.stream.monitoring import logs

if TYPE_CHECKING:
    from pipeline.extract import Extractor
    from pipeline.task.definition import Task


def run_jobs(extractor: "Extractor", jobs: Sequence[Job]) -> list[Result | DeadLetter]:
    extracted = iter(extractor.process([job.message for job in jobs if job.values is None]))
    records = [next(extracted) if job.values is None else _correct(extractor, job) for job in jobs]
    for record in records:
        # A record that is not valid JSON must fail here, where it costs one message and not the worker.
        record.to_json()
    return records


def _correct(extractor: "Extractor", job: Job) -> Result | DeadLetter:
    try:
        return extractor.correct(job.message, job.letter or {}, job.values or {})
    except BackendUnavailableError:
        raise
    except FordoError as error:
        return extractor.process([refuse(job.message, "bad_input", f"the correction was refused: {error}")])[0]


def _load(settings: Settings) -> tuple["Task", Callable[[Sequence[Any]], list[Any]]]:
    from pipeline.extract import Extractor

    if not settings.conversations:
        extractor = Extractor.from_settings(settings)
        return extractor.task, partial(run_jobs, extractor)

    from pipeline.conversation.reading import ConversationReader
    from pipeline.stream.model.advance import advance

    reader = ConversationReader(settings)

    def answer(jobs: Sequence[Any]) -> list[Any]:
        if isinstance(jobs[0], Job):
            return run_jobs(reader.of_messages, jobs)
        return advance(reader, jobs)

    return reader.task, answer


def _serve(pipe: "Connection[Any, Any]") -> None:
    settings, answer = pipe.recv(), None
    logs.configure(settings.log_level, settings.log_format)
    while True:
        reply: ModelReply
        try:
            if answer is None:
                task, answer = _load(settings)
                collect_seldom()
                reply = Loaded(task.id, list(task.fields))
            else:
                reply = Extracted(answer(pipe.recv()))
        except BackendUnavailableError as error:
            reply = Unavailable(str(error), error.retry_helps)
        except FordoError as error:
            reply = Failed(str(error))
        except OSError as error:
            if answer:  # the pipe's
                raise
            reply = Failed(describe_os_error(error))
        pipe.send_bytes(pickle_reply(reply))
        if answer is None:
            return


def _end_with_worker() -> None:
    """Standard input is a pipe from the worker, and closes when the worker dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _main() -> None:
    # A signal to the whole process group must not cut short the batch that the worker is finishing.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_worker, daemon=True).start()
    # A thread that has run the encoder would otherwise wait up to 5 ms for the interpreter, with its core idle.
    sys.setswitchinterval(0.0005)
    try:
        _serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        # Without the exception's own text, which may quote a message.
        sys.exit("".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))


if __name__ == "__main__":
    _main()
