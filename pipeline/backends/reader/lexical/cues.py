"""What the lexical network is told about a turn. Trained readers depend on all of it: a change needs a new format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from pipeline.backends.reader.features import describe, sound_runs
from pipeline.backends.reader.order.passages import Passage
from pipeline.text.sounds import sound_key

ECHOES = 8
_LONGEST_COUNTED = 12


@dataclass(frozen=True, slots=True, eq=False)
class Cues:
    """A word's cues: those that any word has, those of the whole word, and those of its parts."""

    form: tuple[str, ...]
    whole: tuple[str, ...]
    parts: tuple[str, ...]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return iter((self.form, self.whole, self.parts))


def cues_of(passage: Passage) -> list[Cues]:
    """The first stand for the passage as a whole."""
    author, words = f"@{passage.by_shop}", passage.words
    found = [_of_opening(author, passage.opening_kind, min(len(words), _LONGEST_COUNTED))]
    for at, word in enumerate(words):
        typed, gap = passage.text[word.start : word.end], passage.text[words[at - 1].end if at else 0 : word.start]
        # An emoji is no word, and yet it parts words as a full stop does.
        shape = typed[:1].isupper(), typed[1:2].isupper(), at > 0 and not gap
        found.append(_of_word(*describe(word), author, shape, bool(gap.strip())))
    return found


def echoes(keys: Sequence[Sequence[str]], sides: Sequence[bool]) -> NDArray[np.intp]:
    """For each word of the last passage, whether each side has said it before, and whether just now."""
    *earlier, own = keys
    if not earlier:
        return np.zeros(len(own), np.intp)
    same, other = (
        {key for each, side in zip(earlier, sides, strict=False) if (side == sides[-1]) == is_same for key in each}
        for is_same in (True, False)
    )
    last = set(earlier[-1] if earlier else ())
    return np.array([bool(key) and (key in same) + 2 * (key in other) + 4 * (key in last) for key in own], np.intp)


def echo_keys(cues: Sequence[Cues]) -> list[str]:
    return [each.whole[-1] if each.whole else "" for each in cues]


@cache
def _of_opening(author: str, kind: int, length: int) -> Cues:
    return Cues((author, f"<{kind}", f"#{length}"), (), ())


@lru_cache(maxsize=30_000)
def _of_word(text: str, kind: int, author: str, shape: tuple[bool, ...], is_parted: bool) -> Cues:
    form = (author, f"={kind}", "^" + "".join(f"{each:d}" for each in shape), *"*" * is_parted)
    return Cues(form, *_spelling(text))


@lru_cache(maxsize=30_000)
def _spelling(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    keys = [sound_key(part) for part in text.split() if not part[0].isdecimal()]
    runs = [run for key in keys if key for run in sound_runs(key)[1:]]
    edges = [f"{text[:3]}~", f"~{text[-2:]}", f"~{text[-1]}"] if runs else []
    is_said = all(keys) and len(keys) == len(text.split())
    return (f"'{text}", f"/{' '.join(keys) if is_said else text}"), (*runs, *edges)
