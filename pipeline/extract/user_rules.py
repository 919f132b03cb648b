"""Users' business rules: Python functions that get the message and the draft, and return errors."""

import pkgutil
import runpy
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from pipeline.errors import FordoError
from pipeline.messages import Message
from pipeline.records import Error
from pipeline.rules.draft import Draft

Rule: TypeAlias = Callable[[Message, Draft], Iterable[Error | str] | Error | str | None]


def load_rule(name: str) -> Rule:
    """Find `package.module:function` or `path/to/file.py:function`."""
    place, _, function = name.rpartition(":")
    if not place:
        raise FordoError(f"rule {name}: write it as MODULE:FUNCTION or FILE.py:FUNCTION")
    try:
        rule: Rule | None = runpy.run_path(place).get(function) if place.endswith(".py") else pkgutil.resolve_name(name)
    except Exception as error:
        raise FordoError(f"rule {name}: {type(error).__name__}: {' '.join(str(error).split())}") from None
    if not callable(rule):
        raise FordoError(f"rule {name}: {place} has no function {function}")
    return rule


def apply_rules(rules: Sequence[Rule], message: Message, draft: Draft) -> list[Error]:
    errors = []
    for rule in rules:
        returned = rule(message, draft)
        for error in [returned] if isinstance(returned, Error | str) else () if returned is None else returned:
            if not isinstance(error, Error | str):
                raise TypeError("a rule must return errors or strings")
            errors.append(Error("rule", "meaning", None, error) if isinstance(error, str) else error)
    return errors
