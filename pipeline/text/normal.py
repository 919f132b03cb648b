"""One spelling for each character, and the way back to the text as it came."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pipeline.records import Span

_CLUSTER = re.compile(r".[\u0300-\u036f\u09bc\u09be\u09d7\u200b-\u200d]{0,8}", re.DOTALL)
# Most messages are printable ASCII with single spaces, and need only their case folded.
_PLAIN = re.compile(r"(?:[\n!-\]_a-~]| (?! ))*+")
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
# Assamese and Cyrillic letters that look like Bangla and Latin ones, and the one keycap that has no digit in it.
_LOOK_ALIKES = dict(zip("ৰৱаеорсухіАЕОРСХ", "রবaeopcyxiaeopcx", strict=True)) | {"🔟": " 10 "}
_KEYCAPS = re.compile("(?:[0-9]\ufe0f?\u20e3)+")
_KEYCAP_BULLET = re.compile("^ *([0-9])\ufe0f?\u20e3(?![0-9]\ufe0f?\u20e3)", re.MULTILINE)
# Pairs that look right on the screen: অ and া for আ, the halves of ো in the wrong order, a sign before its letter.
_MISTYPED = re.compile("অা|\u09be\u09c7|(?<![\u0980-\u09ff\u200c\u200d])[িেৈ][ক-হ]|([া-ৌ])\\1")
_RETYPED = {"অা": "আ", "\u09be\u09c7": "\u09cb"}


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
    if _PLAIN.fullmatch(original):
        return Normalised(original, original.lower(), range(len(original)), range(1, len(original) + 1))
    folded = [*map(_fold, original)]
    _retype(original, folded)
    if "\u20e3" in original:
        _part_keycaps(original, folded)
    folded = [*_with_single_spaces(folded)]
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


def _retype(original: str, folded: list[str]) -> None:
    for pair in _MISTYPED.finditer(original):
        typed = pair[0]
        folded[pair.start() : pair.end()] = typed[1] + typed[0] if typed[0] != typed[1] else (typed[0], "")
        if typed in _RETYPED:
            folded[pair.start() : pair.end()] = _RETYPED[typed], ""


def _part_keycaps(original: str, folded: list[str]) -> None:
    """Keycaps in a row are one number, which no plain digit joins. Those that number the lines are none."""
    for run in _KEYCAPS.finditer(original):
        folded[run.start()], folded[run.end() - 1] = " " + folded[run.start()], " "
    bullets = list(_KEYCAP_BULLET.finditer(original))
    if bullets[1:] and "123456789".startswith("".join(bullet[1] for bullet in bullets)):
        for bullet in bullets:
            folded[bullet.start(1)] = " "


def _with_single_spaces(folded: Iterable[str]) -> Iterator[str]:
    last = ""
    for piece in folded:
        yield piece.removeprefix(" ") if last.endswith(" ") else piece
        last = piece or last


@lru_cache(maxsize=8192)
def _fold(character: str) -> str:
    category = unicodedata.category(character)
    if character in _LINE_BREAKS:
        return "\n"
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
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
