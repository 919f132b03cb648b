"""`fordo train` and `fordo examples`."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from pipeline.cli.options import with_settings
from pipeline.cli.stream import KAFKA, run
from pipeline.errors import FordoError
from pipeline.records import Json
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.learn.train.export import Export


@with_settings("task")
def train(
    settings: Settings,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="EXAMPLES...", help="JSON lines with `text` and `expect`, or marked conversations."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder to write. Default: TASK-reader, or turn-reader.")
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", help="Continue from this reader: a shipped one's name, or a folder.")
    ] = None,
    from_scratch: Annotated[
        bool,
        typer.Option(
            "--from-scratch",
            help="Start an order reader from the base encoder, or a reader of turns from the order reader.",
        ),
    ] = False,
    precision: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="How often an emitted answer must be right. Default: 0.9, or as before; 0.97 for turns."
        ),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: by the number of examples.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Of the training's random choices.")] = 0,
    rehearse: Annotated[
        bool, typer.Option(help="When continuing, also practise what the task's shipped reader was taught.")
    ] = True,
    off_topic: Annotated[
        bool, typer.Option(help="Teach a reader of your own task to be unsure of everyday text on other matters.")
    ] = True,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a reader that is in the folder.")] = False,
) -> None:
    """Train a reader on examples. It is tested on some that are held back, and serves --backend reader:FOLDER."""
    from pipeline.learn.examples import holds_dialogues
    from pipeline.learn.train.driver import Options, train_reader
    from pipeline.task.definition import load_task

    task = load_task(settings.task)
    name, use = (
        ("turn", "fordo chats") if holds_dialogues(files) else (Path(task.id.name).name, f"--task {settings.task}")
    )
    folder = output or Path(f"{name}-reader")
    options = Options(start, precision, steps, seed, rehearse, overwrite, from_scratch, off_topic)
    print(train_reader(task, files, folder, options))
    print(f"\nWrote {folder}. Use it with {use} --backend reader:{folder}")


@with_settings("task", *KAFKA, "max_record_bytes", "input_format")
def examples(
    settings: Settings,
    messages: Annotated[Path | None, typer.Argument(help="A file of messages. Default: read Kafka.")] = None,
    results: Annotated[Path | None, typer.Argument(help="What `fordo extract` printed for that file.")] = None,
    answers: Annotated[bool, typer.Option(help="From Kafka, also take the validated answers of larger models.")] = True,
    conversations: Annotated[
        bool, typer.Option("--conversations", help="Instead, the orders that people have changed, with their turns.")
    ] = False,
) -> None:
    """Print examples for `fordo train`. They are people's corrections and larger models' validated answers."""
    from pipeline.learn.train.export import Export
    from pipeline.task.definition import load_task

    if conversations and messages:
        raise FordoError("--conversations reads Kafka, and takes no file")
    task = "parcel" if conversations and "task" not in settings.model_fields_set else settings.task
    export, origins = Export(load_task(task).id.name), Counter[str]()

    def write(example: Json) -> None:
        origins[example["origin"]] += 1
        sys.stdout.buffer.write(orjson.dumps(example, option=orjson.OPT_APPEND_NEWLINE))

    if messages and results:
        for example in export.from_files(messages, results, settings):
            write(example)
    elif messages:
        raise FordoError("a result does not hold its message, so give both files: MESSAGES RESULTS")
    else:
        run(_from_kafka(export, settings, answers and not conversations, conversations, write))
    for title, counts in (("Examples by origin", origins), ("Left out", export.left_out)):
        listed = ", ".join(f"{name} {count}" for name, count in counts.items())
        print(f"{title}: {listed or 'none'}.", file=sys.stderr)


async def _from_kafka(
    export: "Export", settings: Settings, answers: bool, conversations: bool, write: Callable[[Json], None]
) -> None:
    from pipeline.learn.train.export import as_example
    from pipeline.stream.clients.tail import tail
    from pipeline.stream.clients.texts import with_texts
    from pipeline.stream.replay import DeadLetters

    async with DeadLetters(settings) as letters:
        if not letters.exists:
            raise FordoError(f"the topic {settings.dead_topic} does not exist; a worker creates it")
        async for correction in letters.corrections():
            # A transcript would teach the reader of single messages nothing true.
            if ("turns" in correction) != conversations:
                export.left_out["single messages" if conversations else "conversations (see --conversations)"] += 1
            elif export.is_of_task(correction):
                write(correction)
    if answers:
        results = [result async for value in tail(settings, follow=False) if (result := export.answer_in(value))]
        async for result, text in with_texts(results, settings):
            if text:
                write(as_example(result, text))
            else:
                export.left_out["answers whose message Kafka no longer keeps"] += 1
