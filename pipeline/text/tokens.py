"""Normalised text cut into runs of digits, runs of letters, line breaks and signs."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    # A transaction id such as 8hg52kl901 is one word and holds no number; 2ta1200tk and 12x18x20 are no ids.
    r"(?<![a-z0-9])(?=[a-z0-9]{8,12}(?![a-z0-9]))(?![a-z0-9]*[0-9](?:t[aik]|pc|kg|x[0-9]))"
    r"(?:[0-9]*[a-z]{1,4}[0-9]+){2,}[a-z]{0,4}(?![a-z0-9])"
    r"|[0-9]{1,3}(?:,[0-9]{2,3}){0,4},[0-9]{3}(?![0-9])(?:\.[0-9]+)?"  # 1,25,000
    r"|[0-9]+(?:\.[0-9]+)?"
    r"|[\u0980\u0981\u0982\u0984-\u09e3\u09f0\u09f1]+"  # without the visarga, which people type for a colon
    r"|[^\W\d_\u0980-\u09ff¼-¾]+"
    r"|\n\s*"
    r"|(\S)\1*"
)


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokenise(text: str) -> list[Token]:
    return [Token(match[1] or match[0].rstrip() or "\n", *match.span()) for match in _TOKEN.finditer(text)]
