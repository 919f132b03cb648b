"""A second opinion on a flat reader's labels: each run of sounds and each pair of words has a vote for each value.

The encoder was not pretrained on Banglish, and a few hundred examples teach it less about words than they teach this.
Trained readers depend on every detail of `cues_of`: a change needs a new format.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pipeline.backends.reader.card import Card
from pipeline.backends.reader.weights import Array
from pipeline.errors import FordoError
from pipeline.text import Word
from pipeline.text.sounds import sound_key

CUES_FILE = "cues.npz"
BUCKETS = 2**18

_MAX_WORD_LENGTH = 32
_STEM_LENGTH = 4

# For each label, a row for each bucket and a column for each value.
Votes = dict[str, Array]


def cues_of(words: Sequence[Word]) -> list[int]:
    texts = (word.text[:_MAX_WORD_LENGTH] for word in words)
    keys = ["0" if text[0].isdecimal() else sound_key(text) or text for text in texts]
    stems = ["^", *(key[:_STEM_LENGTH] for key in keys), "$"]
    pairs = (f"{first} {gap} {second}" for gap in (1, 2) for first, second in zip(stems, stems[gap:], strict=False))
    return sorted({_bucket(""), *map(_bucket, pairs), *(cue for key in keys for cue in _of_word(key))})


def count_votes(votes: Votes, words: Sequence[Word]) -> dict[str, Array]:
    """The logits of each label's values."""
    cues = cues_of(words)
    return {label: table[cues].sum(axis=0) / len(cues) ** 0.5 for label, table in votes.items()}


def save_votes(folder: Path, card: Card, votes: Votes) -> None:
    table = np.hstack([np.zeros((BUCKETS, 0)), *(votes[label] for label in card.labels)]).astype(np.float16)
    used = np.flatnonzero(table.any(axis=1))
    np.savez_compressed(folder / CUES_FILE, cues=used.astype(np.int32), votes=table[used])


def load_votes(folder: Path, card: Card) -> Votes:
    ends = np.cumsum([0, *map(len, card.labels.values())])
    table = np.zeros((BUCKETS, ends[-1]), np.float32)
    try:
        with np.load(folder / CUES_FILE) as file:
            table[file["cues"]] = file["votes"]
    except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
        raise FordoError(f"reader {folder}: cannot read {CUES_FILE}: {error}") from None
    return {label: table[:, ends[at] : ends[at + 1]] for at, label in enumerate(card.labels)}


@lru_cache(maxsize=50_000)
def _of_word(key: str) -> tuple[int, ...]:
    marked = f"<{key}>"
    runs = (marked[at : at + length] for length in (3, 4, 5) for at in range(len(marked) - length + 1))
    return tuple(map(_bucket, (marked, "[" + re.sub("[aeiu]", "", key), *runs)))


def _bucket(cue: str) -> int:
    return zlib.crc32(cue.encode()) % BUCKETS
