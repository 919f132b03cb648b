"""`fordo console`."""

import contextlib
import signal

from pipeline.cli import filters
from pipeline.cli.options import with_settings
from pipeline.cli.stream import KAFKA, run
from pipeline.settings import Settings
from pipeline.settings.console import ConsoleAddressSettings
from pipeline.settings.extraction import ExtractionSettings


@with_settings(
    *ConsoleAddressSettings.model_fields, *ExtractionSettings.model_fields, *KAFKA, "max_record_bytes", "input_format"
)
def console(settings: Settings, patience: filters.Patience = 15) -> None:
    """Serve a page on which clerks review dead letters. Give it the worker's settings."""
    import asyncio

    from pipeline.console import open_console
    from pipeline.stream.logs import configure

    async def serve() -> None:
        async with open_console(settings, patience) as url:
            print(f"The console is ready at {url}", flush=True)
            await asyncio.Event().wait()

    configure(settings.log_level, settings.log_format)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with contextlib.suppress(KeyboardInterrupt):
        run(serve())
