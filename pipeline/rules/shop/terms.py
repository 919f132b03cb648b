"""A product's words as terms: keys under which the spellings of one word meet, and different words do not."""

import csv
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, cast

from pipeline.text import normalise
from pipeline.text.numbers import find_numbers
from pipeline.text.sounds import romanise, sound_key
from pipeline.text.tokens import Token, tokenise

Kind: TypeAlias = Literal["word", "number", "colour", "size", "weight", "dozens", "filler"]

_FOLDS = {"chh": "c", "ch": "c", "sh": "s", "ph": "f", "bh": "b", "v": "b", "z": "j", "q": "k", "x": "ks", "ck": "k"}
_FOLDS |= {"c": "k", "ee": "i", "oo": "u", "y": "i"}
_FOLDABLE = re.compile("|".join(sorted(_FOLDS, key=len, reverse=True)))
_VOWELS = re.compile("[aeiou]+")
_GRAMS = re.compile("(?:g|gm|gms|grm|grams?|ml|গ্রাম|গ্রামের|মিলি|এমএল)$")
_BANGLA_ENDINGS = ("ের", "র", "টা", "টি", "গুলো", "গুলা")


class Term(NamedTuple):
    """The key of a weight is its grams or millilitres, and that of dozens its pieces."""

    kind: Kind
    key: str


@lru_cache(maxsize=50_000)
def read_terms(text: str) -> tuple[tuple[Term, ...], ...]:
    """For each word, its term, and then those that it would have with another ending."""
    normal = normalise(text)
    tokens = [token for token in tokenise(normal.text) if token.text[0].isalnum() or token.text == "+"]
    read: list[tuple[Term, ...]] = []
    plain: list[Token] = []
    for token, listed in _with_listed(tokens):
        if listed is None:
            plain.append(token)
            continue
        read += [*_unlisted(text, plain), (listed,)]
        plain = []
    return tuple(terms for terms in (*read, *_unlisted(text, plain)) if terms[0].kind != "filler")


def word_term(word: str) -> Term:
    spelt, sounded = _table()
    return spelt.get((word,)) or sounded.get(key := _key(word)) or Term("word", key)


def _with_listed(tokens: Sequence[Token]) -> Iterator[tuple[Token, Term | None]]:
    """Each token, or pair of tokens that the table lists as one: "t shirt" is no shirt."""
    at = 0
    while at < len(tokens):
        pair = tuple(token.text for token in tokens[at : at + 2])
        listed = _table()[0].get(pair) if len(pair) == 2 else None
        yield tokens[at], listed
        at += 2 if listed else 1


def _unlisted(text: str, tokens: list[Token]) -> Iterator[tuple[Term, ...]]:
    normal = normalise(text)
    numbers = [number for number in find_numbers(normal, tokens) if number.unit]
    for token in tokens:
        start = normal.starts[token.start]
        number = next((number for number in numbers if number.span.start <= start < number.span.end), None)
        if number is None:
            yield _forms(token.text)
        elif start == number.span.start:
            yield (_amount(number.value, number.unit, normalise(number.span.text).text),)


def _amount(value: Fraction, unit: str | None, words: str) -> Term:
    if unit == "kilo" or (unit == "measure" and _GRAMS.search(words)):
        return Term("weight", str(value * 1000 if unit == "kilo" else value))
    if unit in ("hali", "dozen"):
        return Term("dozens", str(value))
    return Term("number", f"{value} {sound_key(tokenise(words)[-1].text) if unit == 'measure' else unit}")


@lru_cache(maxsize=50_000)
def _forms(word: str) -> tuple[Term, ...]:
    if word[0].isdecimal():
        return (Term("number", word),)
    if (word,) in _table()[0] or len(word) < 3:
        return (word_term(word),)
    if word.isascii():
        others = [word[:-1], word.removesuffix("es")] if word.endswith("s") else [f"{word}s"]
    else:
        others = [word.removesuffix(ending) for ending in _BANGLA_ENDINGS if len(word) > len(ending) + 1]
    return tuple(dict.fromkeys(map(word_term, (word, *others))))


def _key(word: str) -> str:
    """The shorter a word, the more of it counts: ঘড়ি is no গাড়ি, but punjabi is panjabi."""
    loose = sound_key(word)
    consonants, syllables = _VOWELS.sub("", loose), len(_VOWELS.findall(loose))
    if not syllables and word.isascii():
        return word
    if len(consonants) < 3:
        return re.sub(r"(.)\1+", r"\1", _FOLDABLE.sub(lambda match: _FOLDS[match[0]], romanise(word)))
    if len(consonants) == 3 or syllables == 1:
        return loose
    return _VOWELS.sub(lambda run: run[0] if run.start() == 0 or run.end() == len(loose) else "", loose) + "~"


@cache
def _table() -> tuple[dict[tuple[str, ...], Term], dict[str, Term]]:
    """The listed spellings, and the keys that point to one listed word only."""
    lines = Path(__file__).with_name("terms.tsv").read_text("utf-8").splitlines()
    spelt: dict[tuple[str, ...], Term] = {}
    sounded: dict[str, set[Term]] = {}
    for row in csv.DictReader(lines, delimiter="\t"):
        spellings = normalise(row["spellings"]).text.split()
        term = Term(cast(Kind, row["kind"]), f"={spellings[0]}")
        for spelling in spellings:
            spelt[tuple(spelling.split("+"))] = term
            if "+" not in spelling and term.kind in ("word", "colour"):
                sounded.setdefault(_key(spelling), set()).add(term)
    return spelt, {key: terms.pop() for key, terms in sounded.items() if len(terms) == 1}
