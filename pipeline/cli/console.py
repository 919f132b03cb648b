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
    *ConsoleAddressSettings.model_fields,
    *ExtractionSettings.model_fields,
    *KAFKA,
    "max_record_bytes",
    "input_format",
    "conversations",
)
def console(settings: Settings, patience: filters.Patience = 3) -> None:
    """Serve a page on which clerks review dead letters and run orders. Give it the worker's settings."""
    import asyncio

    from pipeline.console import open_console
    from pipeline.stream.monitoring.logs import configure

    async def serve() -> None:
        work = asyncio.current_task()
        assert work
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        async with open_console(settings, patience) as url:
            print(f"The console is ready at {url}", flush=True)
            await asyncio.Event().wait()

    configure(settings.log_level, settings.log_format)
    with contextlib.suppress(asyncio.CancelledError):
        run(serve())
