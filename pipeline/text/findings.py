"""All the evidence in one text, and the words that it is made of."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from pipeline.records import Span
from pipeline.text.lexicon import WORDS
from pipeline.text.normal import Normalised, normalise
from pipeline.text.numbers import Number, find_numbers
from pipeline.text.phones import Phone, find_phones
from pipeline.text.places import Place, find_places
from pipeline.text.tokens import Token, tokenise

_DEFINITE = re.compile(rf"(..+?)(?<!্)({'|'.join(sorted(WORDS['definite_ending']))})")
_FINDERS: tuple[Callable[[Normalised, Sequence[Token]], Iterator[Number | Place | Phone]], ...] = (
    lambda normal, _: find_phones(normal),
    find_places,
    find_numbers,
)


class Word(NamedTuple):
    """A normalised word or sign, or a whole number, place or phone, with its offsets in the original text."""

    text: str
    start: int
    end: int
    found: Number | Place | Phone | None


@dataclass(frozen=True, slots=True)
class Findings:
    text: str
    words: tuple[Word, ...]
    numbers: tuple[Number, ...]
    places: tuple[Place, ...]
    phones: tuple[Phone, ...]

    def span(self, first: Word, last: Word) -> Span:
        return Span(self.text[first.start : last.end], first.start, last.end)


def find(text: str) -> Findings:
    """No two findings overlap: the digits of a phone are no number, nor is the তিন of তিন টিলা if that is a place."""
    normal = normalise(text)
    tokens = tokenise(normal.text)
    owners: dict[int, Number | Place | Phone] = {}
    free = tokens
    for finder in _FINDERS:
        if found := list(finder(normal, free)):
            owners |= {offset: item for item in found for offset in range(item.span.start, item.span.end)}
            free = [Token("|", each.start, each.end) if normal.starts[each.start] in owners else each for each in free]
    words = tuple(_words(normal, tokens, owners))
    return Findings(
        text,
        words,
        tuple(word.found for word in words if isinstance(word.found, Number)),
        tuple(word.found for word in words if isinstance(word.found, Place)),
        tuple(word.found for word in words if isinstance(word.found, Phone)),
    )


def _words(normal: Normalised, tokens: list[Token], owners: dict[int, Number | Place | Phone]) -> Iterator[Word]:
    at = 0
    while at < len(tokens):
        token, start = tokens[at], at
        at += 1
        if owner := owners.get(normal.starts[token.start]):
            while at < len(tokens) and owners.get(normal.starts[tokens[at].start]) is owner:
                at += 1
            yield Word(" ".join(token.text for token in tokens[start:at]), owner.span.start, owner.span.end, owner)
        elif token.text not in WORDS["article"] and (stem := _definite_stem(token.text)):
            yield _plain(normal, Token(stem, token.start, token.start + len(stem)))
            yield _plain(normal, Token(token.text[len(stem) :], token.start + len(stem), token.end))
        elif token.text != "\n" or 0 < start < len(tokens) - 1:
            yield _plain(normal, token)


def _definite_stem(word: str) -> str | None:
    match = _DEFINITE.fullmatch(word)
    return match[1] if match and word not in WORDS["ends_like_definite"] else None


def _plain(normal: Normalised, token: Token) -> Word:
    article = (
        Number(Fraction(1), "article", normal.span(token.start, token.end)) if token.text in WORDS["article"] else None
    )
    return Word(token.text, normal.starts[token.start], normal.ends[token.end - 1], article)
