"""The words by which a text is found, however its digits, phones and letters were typed."""

import re
import sqlite3
from collections.abc import Iterable
from functools import lru_cache

from pipeline.messages import make_uid
from pipeline.text import normalise

_NUKTA = "\u09bc"
_WORD = re.compile(r"(?:[^\W_]|[\u0980-\u09e3])+")
_PART = re.compile(r"[0-9]+|[^0-9]+")
_GROUPED = re.compile(r"(?<![0-9])(?:[0-9]+(?:-[0-9]+)+|[0-9]{1,3}(?:,[0-9]{2})*(?:,[0-9]{3})+(?![0-9]))")
_COUNTRY = r"(?<![0-9])(?:\(?(?:\+ ?|00)?88\)?[ -]{0,2})?"
_MOBILE = _COUNTRY + r"(?:0\)?[ -]{0,2}\(?|(?=1[3-9](?:[ -]?[0-9]){8}))(1(?:[ .)-]{0,3}[0-9]){%s})(?![0-9])"
_WHOLE_MOBILE, _BEGUN_MOBILE = re.compile(_MOBILE % "9"), re.compile(_MOBILE % "1,9")
# As in schema.sql. A shorter word must match whole: too many begin so.
_INDEXED_PREFIXES = (3, 4)
_MOST_TERMS = 16


def words_of(texts: Iterable[str]) -> set[str]:
    """With each mobile number as its 11 digits, and as its last four and six."""
    text = "\n".join(map(_fold, texts))
    words = {word for chunk in set(text.split()) for word in _words_of_chunk(chunk)}
    for phone in map(_digits, _WHOLE_MOBILE.finditer(text)):
        words |= {phone, phone[-4:], phone[-6:]}
    return words


def search_words(search: str) -> list[str]:
    text = _BEGUN_MOBILE.sub(lambda phone: f" {_digits(phone)} ", _fold(search))
    return _WORD.findall(_GROUPED.sub(lambda run: _only_digits(run[0]), text))


def match_expression(db: sqlite3.Connection, table: str, search: str) -> str:
    """For FTS5: every word, in any order, and each as a word's start. A word holds no quotation mark."""
    choices = [" OR ".join(_terms(db, table, word)) for word in dict.fromkeys(search_words(search))]
    return " AND ".join(f"({each})" for each in choices or [tag("no", "word")])


def _terms(db: sqlite3.Connection, table: str, word: str) -> list[str]:
    """FTS5 merges all the rows of an unindexed prefix before it gives the first, but streams those of whole words."""
    if len(word) <= max(_INDEXED_PREFIXES):
        return [f'"{word}"' + "*" * (len(word) in _INDEXED_PREFIXES)]
    terms, query = [word], f"SELECT term FROM {table}_terms WHERE term >= ? LIMIT 1"
    while (row := db.execute(query, [terms[-1] + "\x01"]).fetchone()) and row[0].startswith(word):
        if len(terms) == _MOST_TERMS:
            return [f'"{word}"*']
        terms.append(row[0])
    return [f'"{term}"' for term in terms]


@lru_cache(maxsize=4096)
def tag(column: str, value: str) -> str:
    """A column's value as a word that no text gives. Filtering within the index is far faster than a join."""
    return "§" + make_uid(column, value)


def _fold(text: str) -> str:
    return " ".join(map(_fold_chunk, text.split()))


@lru_cache(maxsize=100_000)
def _fold_chunk(chunk: str) -> str:
    return chunk.lower() if chunk.isascii() else normalise(chunk).text.replace(_NUKTA, "")


@lru_cache(maxsize=100_000)
def _words_of_chunk(chunk: str) -> tuple[str, ...]:
    """ "2ta" is also "2" and "ta", and "12-34" or "1,234" also "1234"."""
    words = _WORD.findall(chunk)
    # An id would fall into a dozen meaningless parts.
    parts = [part for word in words if len(own := _PART.findall(word)) <= 3 for part in own]
    return (*words, *parts, *map(_only_digits, _GROUPED.findall(chunk)))


def _digits(phone: re.Match[str]) -> str:
    return "0" + _only_digits(phone[1])


def _only_digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)
