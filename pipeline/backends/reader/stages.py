"""A batch passes a reader's stages in groups, so that Python works on one while the graphs run on others."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import TypeVar

_Item = TypeVar("_Item")


def in_groups(items: Iterable[_Item], sizes: Iterable[int]) -> Iterator[list[_Item]]:
    waiting = iter(items)
    return takewhile(len, (list(islice(waiting, size)) for size in sizes))


def ahead(started: Iterable[_Item], count: int = 1) -> Iterator[_Item]:
    """Each comes only when so many later ones have been started."""
    waiting: deque[_Item] = deque()
    for each in started:
        waiting.append(each)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting
