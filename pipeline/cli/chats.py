"""`fordo chats`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.cli.options import with_settings
from pipeline.settings import Settings
from pipeline.settings.conversation import ConversationSettings
from pipeline.settings.extraction import ExtractionSettings


@with_settings(*ExtractionSettings.model_fields, *ConversationSettings.model_fields, "hash_ids")
def chats(
    settings: Settings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Turns or webhook bodies as JSON lines, or chat exports. Default: standard input."),
    ] = None,
    shop_name: Annotated[
        list[str] | None, typer.Option(help="In an export, the author who is the shop. Repeatable.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="In a WhatsApp export, how dates are written.")
    ] = None,
) -> None:
    """Read conversations. Prints order events, then the dead letters that are still open; needs no Kafka."""
    from pipeline.conversation.reading import ConversationReader
    from pipeline.conversation.whole_file import Summary, records_of
    from pipeline.garbage import collect_seldom
    from pipeline.inputs.chats.files import read_turns

    turns = read_turns(files or [], shop_name or (), date_order, settings.hash_ids)
    summary, reader = Summary(turns), ConversationReader(settings)
    collect_seldom()
    for record in records_of(turns, reader):
        summary.add(record)
        sys.stdout.buffer.write(record.to_json() + b"\n")
    sys.stdout.buffer.flush()
    print(summary, file=sys.stderr)
