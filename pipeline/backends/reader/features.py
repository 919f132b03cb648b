"""What the encoder is told about a word. Trained readers depend on every detail here: a change needs a new format.

A word takes one position, however many pieces the tokenizer cuts it into, which halves the encoder's work. Its vector
sums its pieces, the hashed runs of its sound key (shared by পাঞ্জাবি and panjabi) and the kind of evidence that it is.
"""

import zlib
from bisect import bisect
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sentencepiece import SentencePieceProcessor

from pipeline.text import Number, Phone, Place, Word
from pipeline.text.sounds import sound_key

TOKENIZER_FILE = "sentencepiece.bpe.model"
START = 0  # the encoder's <s>, which opens every window
KINDS = 128

_UNKNOWN = 3
_MAX_WORD_LENGTH = 32
_UNITS = (None, "piece", "kilo", "hali", "dozen", "measure", "percent", "article")
_SIZES = (1, 2, 6, 20, 51, 200, 600, 3000, 20_000, 300_000)
_PLACES = {"district": 3, "upazila": 4}


class Features(NamedTuple):
    pieces: tuple[int, ...]
    sounds: tuple[int, ...]
    kind: int


@lru_cache(maxsize=2)
def _load_tokenizer(file: Path) -> SentencePieceProcessor:
    """It is slow to load, and all of a process's encoders can share it."""
    return SentencePieceProcessor(model_file=str(file))


class Featuriser:
    def __init__(self, tokenizer: Path, sound_buckets: int) -> None:
        self._tokenizer = _load_tokenizer(tokenizer)
        self._buckets = sound_buckets
        self.of = lru_cache(maxsize=50_000)(self._of)

    def _of(self, text: str, kind: int) -> Features:
        # The encoder's ids are the tokenizer's plus one.
        pieces = tuple(piece + 1 if piece else _UNKNOWN for piece in self._tokenizer.encode(text)) or (_UNKNOWN,)
        runs = [run for part in text.split() if not part[0].isdecimal() for run in sound_runs(sound_key(part))]
        return Features(pieces, tuple(zlib.crc32(run.encode()) % self._buckets for run in runs), kind)


def describe(word: Word) -> tuple[str, int]:
    """The text and the kind that stand for a word. A phone's digits say nothing about its role."""
    text = "¶" if word.text == "\n" else word.text[:_MAX_WORD_LENGTH]
    match word.found:
        case Phone(digits=digits):
            return "☎", 1 + (digits is None)
        case Place(kind=kind, exact=exact):
            return text, _PLACES.get(kind, 5) if exact else 6
        case Number(value=value, unit=unit):
            return text, 8 + _UNITS.index(unit) * (len(_SIZES) + 1) + bisect(_SIZES, float(value))
    return text, 0


def sound_runs(key: str) -> list[str]:
    marked = f"<{key}>"
    consonants = "".join(letter for letter in key if letter not in "aeiu")
    runs = [marked[at : at + length] for length in (3, 4) for at in range(len(marked) - length + 1)]
    return [marked, f"[{consonants}]", *runs]
