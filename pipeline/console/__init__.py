"""A web page on which a shop's clerks review dead letters. `static/` is the page, and `server.py` its API."""

from pipeline.console.server import open_console

__all__ = ["open_console"]
