"""A web page on which a shop's clerks run their orders. `static/` is the page, and `api.py` what it calls."""

from pipeline.console.server import open_console

__all__ = ["open_console"]
