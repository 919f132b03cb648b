"""One spelling for each character, and the way back to the text as it came."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pipeline.records import Span

_CLUSTER = re.compile(r".[\u0300-\u036f\u09bc\u09be\u09d7\u200b-\u200d]{0,8}", re.DOTALL)
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"


@dataclass(frozen=True, slots=True)
class Normalised:
    """`text` is lower-case NFC with ASCII digits and nothing invisible. A run of spaces and emoji is one space."""

    original: str
    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def span(self, start: int, end: int) -> Span:
        """The piece of the original that `text[start:end]` came from."""
        first, last = self.starts[start], self.ends[end - 1]
        return Span(self.original[first:last], first, last)


def normalise(original: str) -> Normalised:
    folded = [*_with_single_spaces(map(_fold, original))]
    text = "".join(folded)
    if len(text) == len(original) and all(folded) and unicodedata.is_normalized("NFC", text):
        return Normalised(original, text, range(len(text)), range(1, len(text) + 1))
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    for cluster in _CLUSTER.finditer(original):
        piece = unicodedata.normalize("NFC", "".join(folded[cluster.start() : cluster.end()]))
        pieces.append(piece)
        starts += [cluster.start()] * len(piece)
        ends += [cluster.end()] * len(piece)
    return Normalised(original, "".join(pieces), starts, ends)


def _with_single_spaces(folded: Iterable[str]) -> Iterator[str]:
    last = ""
    for piece in folded:
        yield "" if piece == last == " " else piece
        last = piece or last


@lru_cache(maxsize=8192)
def _fold(character: str) -> str:
    category = unicodedata.category(character)
    if character in _LINE_BREAKS:
        return "\n"
    if category in ("Cf", "Me") or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category in ("So", "Sk", "Cc", "Cs", "Co", "Cn", "Zs"):
        return " "
    if category == "Pd":
        return "-"
    # Compatibility forms would turn 2½ into 21⁄2.
    return character if category == "No" else unicodedata.normalize("NFKC", character).lower()
