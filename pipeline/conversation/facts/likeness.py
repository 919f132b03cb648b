"""Whether two turns mean the same word or variant, across spellings and scripts."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import product

from rapidfuzz import fuzz

from pipeline.conversation.facts.facts import Variant
from pipeline.text.sounds import sound_key
from pipeline.text.terms import read_terms

_LEAST_LIKENESS = 80


def shared_words(words: Collection[str], others: Collection[str]) -> int:
    """How many of `words` are among `others`. None are if their numbers differ, as in "code 14" and "code 22"."""
    return _shared_words(tuple(words), tuple(others))


@lru_cache(maxsize=30_000)
def _shared_words(words: tuple[str, ...], others: tuple[str, ...]) -> int:
    numbers, other_numbers = ({n for word in side for n in re.findall("[0-9]+", word)} for side in (words, others))
    if numbers and other_numbers and numbers.isdisjoint(other_numbers):
        return 0
    return sum(any(is_same_word(word, other) for other in others) for word in words)


@lru_cache(maxsize=100_000)
def is_same_word(first: str, second: str) -> bool:
    if first[0].isdecimal() or second[0].isdecimal():
        return re.findall("[0-9]+", first) == re.findall("[0-9]+", second)
    if {term for forms in read_terms(first) for term in forms} & {t for forms in read_terms(second) for t in forms}:
        return True
    short, long = sorted((sound_key(first), sound_key(second)), key=len)
    consonants = {_consonants(short), _consonants(long)}
    if short == long or (len(consonants) == 1 and len(consonants.pop()) > 2):
        return True
    return len(short) > 3 and (long.startswith(short) or fuzz.ratio(short, long) > _LEAST_LIKENESS)


def sounds_within(words: Collection[str], others: Collection[str]) -> bool:
    """More loosely: whether a word is the start or the end of another, as পাখা is of হাতপাখা, or has its consonants."""
    keys = ([key for key in map(sound_key, side) if len(key) > 2 and key.isalpha()] for side in (words, others))
    pairs = (sorted(pair, key=len) for pair in product(*keys))
    return any(b.startswith(a) or b.endswith(a) or _consonants(a) == _consonants(b) for a, b in pairs)


def _consonants(key: str) -> str:
    return re.sub("[aeiu]", "", key)


def is_same_variant(first: Variant, second: Variant) -> bool:
    if first.key <= second.key or second.key <= first.key:
        return True
    if {first.kind, second.kind} & {"size", "weight"}:
        digits = [re.findall("[0-9]+", " ".join(sorted(term.key for term in side.key))) for side in (first, second)]
        return bool(digits[0]) and digits[0] == digits[1]
    words = ([part for term in side.key for part in term.key.split("+") if part] for side in (first, second))
    few, many = sorted(words, key=len)
    # "Sky blue" is a blue, and no navy blue.
    return shared_words(few, many) >= (len(few) if first.kind == second.kind == "colour" else 1)


def is_same_kind(first: Variant, second: Variant) -> bool:
    """A word that the lists do not know is most often a colour."""
    return first.kind == second.kind or {first.kind, second.kind} == {"colour", "other"}
