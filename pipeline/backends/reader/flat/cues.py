"""Cues: the runs of sounds and the neighbouring words that a flat reader has votes for.

The encoder was not pretrained on Banglish, so these carry most of what is learnt about it.
Trained readers depend on every detail here: a change needs a new format.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

from pipeline.backends.reader.features import describe
from pipeline.text import Word
from pipeline.text.sounds import sound_key

_STEM_LENGTH = 4
_REACH = 4


def message_cues(words: Sequence[Word]) -> list[int]:
    keys = [_key(word) for word in words]
    stems = ["^", *(key[:_STEM_LENGTH] for key in keys), "$"]
    pairs = (f"{first} {gap} {second}" for gap in (1, 2) for first, second in zip(stems, stems[gap:], strict=False))
    return sorted({_hash(""), *map(_hash, pairs), *(cue for key in keys for cue in _runs(key, 0))})


def word_cues(words: Sequence[Word]) -> list[list[int]]:
    """For each word: how it and its neighbours sound, what kinds of evidence they are, and what stands near."""
    keys = [*"^" * _REACH, *map(_key, words), *"$" * _REACH]
    stems = [key[:_STEM_LENGTH] for key in keys]
    shapes = [*"^" * _REACH, *map(_shape, words), *"$" * _REACH]
    each = []
    for at in range(_REACH, _REACH + len(words)):
        cues = ["", *(f"{gap} shape {shapes[at + gap]}" for gap in range(-2, 3))]
        cues += [f"{gap} stem {stems[at + gap]}" for gap in range(-3, 4)]
        cues += [f"{gap} pair {stems[at + gap]} {stems[at + gap + 1]}" for gap in range(-2, 2)]
        cues += [f"{gap > 0} near {stems[at + gap]}" for gap in range(-_REACH, _REACH + 1) if gap]
        each.append([*map(_hash, cues), *(cue for gap in (-1, 0, 1) for cue in _runs(keys[at + gap], gap))])
    return each


def _key(word: Word) -> str:
    """All figures sound alike, but the unit after one is kept."""
    text = describe(word)[0]
    return re.sub("[0-9][0-9,.]*", "0", sound_key(text)) or text


def _shape(word: Word) -> str:
    return f"{type(word.found).__name__} {sum(map(str.isdecimal, word.text))} {word.text[0].isalnum()}"


@lru_cache(maxsize=100_000)
def _runs(key: str, gap: int) -> tuple[int, ...]:
    marked = f"<{key}>"
    lengths = (3,) if gap else (3, 4, 5)
    runs = (marked[at : at + length] for length in lengths for at in range(len(marked) - length + 1))
    return tuple(_hash(f"{gap} {run}") for run in (marked, "[" + re.sub("[aeiu]", "", key), *runs))


def _hash(cue: str) -> int:
    return zlib.crc32(cue.encode())
