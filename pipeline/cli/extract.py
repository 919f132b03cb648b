"""`fordo extract`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import with_settings
from pipeline.settings import Settings
from pipeline.settings.extraction import ExtractionSettings


@with_settings(*ExtractionSettings.model_fields)
def extract(
    settings: Settings,
    file: Annotated[
        Path | None, typer.Argument(help=".jsonl, .csv, or text with a message a line. Default: standard input.")
    ] = None,
) -> None:
    """Print a result or a dead letter for each message, one JSON line each, in input order. Needs no Kafka."""
    from pipeline.extract import Extractor
    from pipeline.extract.batches import read_batches

    extractor = Extractor.from_settings(settings)
    for batch in read_batches(file):
        sys.stdout.buffer.writelines(record.to_json() + b"\n" for record in extractor.process(batch))
        sys.stdout.buffer.flush()
