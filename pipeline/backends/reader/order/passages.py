"""What the encoder reads: a message alone, or a turn after a few earlier ones. Trained readers depend on all of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.backends.reader.arrays import Array
from pipeline.text import Word

# A turn is read after at most so many earlier turns and words, so its cost does not grow with its conversation.
CONTEXT_TURNS, _CONTEXT_WORDS = 5, 32
# Rows of the table of kinds that no word takes.
_SHOP, _PICTURE, _OTHER_ATTACHMENT = 120, 121, 122
_HIDDEN = -1e4
# For each attention head, what a word's score loses for each turn that it lies back. Some heads keep to their own turn.
_SLOPES = np.array([-_HIDDEN, 2, 0.5, -_HIDDEN, 1, 0, -_HIDDEN, 2, 0.5, -_HIDDEN, 1, 0], np.float32)


class Passage(NamedTuple):
    """A message or a turn. A start sign opens it."""

    words: Sequence[Word]
    by_shop: bool = False
    attachment: str | None = None
    # A turn as it was typed, for its capitals.
    text: str = ""

    @property
    def author_kind(self) -> int:
        """The kind that is added to each of its words."""
        return _SHOP if self.by_shop else 0

    @property
    def opening_kind(self) -> int:
        return 0 if not self.attachment else _PICTURE if self.attachment in ("image", "media") else _OTHER_ATTACHMENT


def attention_bias(lengths: Sequence[int]) -> Array:
    """For passages of these lengths in one window, each head's bias from word to word.

    No word sees a later passage. So training can learn from all the turns of a window at once, and yet each is read
    as it will be when it is the last.
    """
    turns = np.repeat(np.arange(len(lengths), dtype=np.float32), lengths)
    back = turns[:, None] - turns
    bias: Array = np.where(back < 0, np.float32(_HIDDEN), -_SLOPES[:, None, None] * back)
    return bias


def within_reach(excerpt: Sequence[Passage]) -> list[Passage]:
    kept, room = [excerpt[-1]], _CONTEXT_WORDS
    for passage in reversed(excerpt[-1 - CONTEXT_TURNS : -1]):
        if room < min(len(passage.words), _CONTEXT_WORDS // 2):
            break
        kept.insert(0, passage._replace(words=passage.words[-room:] if room > 0 else ()))
        room -= len(kept[0].words) + 1
    return kept
