"""For the commands and processes that are Fordo's own. A caller's interpreter is left as it is."""

import gc


def collect_seldom() -> None:
    """Once a reader is loaded. Its tables and caches hold few cycles, and walking them took a tenth of the time."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)
