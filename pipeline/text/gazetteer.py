"""The place table, looked up by any spelling, with a case ending or a typing slip."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

from rapidfuzz.distance import OSA

from pipeline.text.lexicon import WORDS, read_rows
from pipeline.text.normal import normalise
from pipeline.text.sounds import spelling_key
from pipeline.text.tokens import tokenise

DIVISION_OF = {name: row["division"] for row in read_rows("divisions.tsv") for name in row["districts"].split()}
# A locality is a lesser namesake of a well-known place: it is meant only where the message names its district too.
# A main area is what its name means alone, though an upazila shares it: Mirpur. A suburb lies outside its city.
_KINDS = ("district", "upazila", "main_area", "suburb", "area", "locality")
_MAX_NAME_LENGTH = 40
_MIN_FOLDED_LENGTH = 5  # shorter names must be spelt as listed: folded, "bhola" would be "bola"
_MIN_SLIP_LENGTH = 6
_MIN_CONSONANTS = 5
_VOWELS = re.compile("[aeiu]")


@dataclass(frozen=True, slots=True)
class PlaceName:
    """All that one name can mean. `usual` is the district that it means alone; `upazilas` have an upazila of it."""

    districts: tuple[str, ...]
    kind: str
    usual: str | None
    exact: bool = True
    upazilas: tuple[str, ...] = ()

    @property
    def is_upazila_too(self) -> bool:
        return self.kind != "district" and 0 < len(self.upazilas) < len(self.districts)

    def as_upazila(self) -> "PlaceName":
        return PlaceName(self.upazilas, "upazila", None if self.upazilas[1:] else self.upazilas[0])


@dataclass(frozen=True, slots=True)
class _Index:
    spelt: dict[str, PlaceName]
    folded: dict[str, PlaceName]
    first_words: frozenset[str]
    beginnings: frozenset[str]
    # By an initial and a length, the names that may be one slip from such a word.
    by_shape: dict[tuple[str, int], list[str]]
    by_consonants: dict[str, list[str]]


def district_of(spelling: str) -> str | None:
    """The district that a whole name means, if it means one."""
    entry = look_up("".join(_words(spelling)))
    return entry.usual if entry and entry.exact else None


@lru_cache(maxsize=50_000)
def may_begin_name(word: str) -> bool:
    """Whether a longer name could go on after this word, as in "cox bazar" or "narayan ganj"."""
    index = _index()
    return word in index.first_words or spelling_key(word) in index.beginnings


@lru_cache(maxsize=50_000)
def look_up(name: str) -> PlaceName | None:
    """Look up a normalised name that has no spaces."""
    if not name or len(name) > _MAX_NAME_LENGTH:
        return None
    index = _index()
    stems = [name, *sorted((name.removesuffix(e) for e in WORDS["place_ending"] if name.endswith(e)), reverse=True)]
    keys = [spelling_key(stem) for stem in stems]
    for stem, key in zip(stems, keys, strict=True):
        if entry := index.spelt.get(stem) or index.folded.get(key):
            return entry
    slips = {index.folded[near] for key in keys for near in _one_slip_from(key)}
    districts = tuple(sorted({district for entry in slips for district in entry.districts}))
    usual = {entry.usual for entry in slips}
    kind = min((entry.kind for entry in slips), key=_KINDS.index, default="")
    return PlaceName(districts, kind, usual.pop() if len(usual) == 1 else None, exact=False) if slips else None


def _one_slip_from(key: str) -> list[str]:
    if len(key) < _MIN_SLIP_LENGTH - 1:
        return []
    names = _index().by_shape.get((key[0], len(key)), [])
    near = [name for name in names if OSA.distance(key, name) < 2]
    # Fast typists leave vowels out: "nrsngdi".
    return near or [name for name in _index().by_consonants.get(_consonants(key), ()) if _is_shortened(key, name)]


def _consonants(key: str) -> str:
    return key[0] + _VOWELS.sub("", key[1:])


def _is_shortened(key: str, name: str) -> bool:
    letters = iter(name)
    return len(name) - len(key) > 1 and all(letter in letters for letter in key)


@cache
def _index() -> _Index:
    spelt: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    folded: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    first_words: set[str] = set()
    for row in read_rows("places.tsv"):
        for words in map(_words, row["names"].split("|")):
            *leading, name = accumulate(words)
            first_words.update(leading)
            spelt[name].add((row["district"], row["kind"]))
            if len(key := spelling_key(name)) >= _MIN_FOLDED_LENGTH:
                folded[key].add((row["district"], row["kind"]))
    entries = {key: _entry(rows) for key, rows in folded.items()}
    by_shape, by_consonants = defaultdict(list), defaultdict(list)
    for key, entry in entries.items():
        if _is_distinctive(key, entry):
            for length in range(len(key) - 1, len(key) + 2):
                by_shape[key[0], length].append(key)
        if entry.kind == "district" and len(_consonants(key)) >= _MIN_CONSONANTS:
            by_consonants[_consonants(key)].append(key)
    keys = {spelling_key(name) for name in spelt}
    # A shorter beginning would let "to Anwara" pass for Tanore.
    beginnings = frozenset(key[:cut] for key in keys for cut in range(3, len(key)))
    exact = {name: _entry(rows) for name, rows in spelt.items()}
    return _Index(exact, entries, frozenset(first_words), beginnings, by_shape, by_consonants)


def _entry(rows: set[tuple[str, str]]) -> PlaceName:
    districts = tuple(sorted({district for district, _ in rows}))
    kind = min((kind for _, kind in rows), key=_KINDS.index)
    named = [district for district, kind in rows if kind == "district"]
    if not named and (main := [district for district, kind in rows if kind == "main_area"]):
        named, kind = main, "area"
    usual = named or list({district for district, kind in rows if kind != "locality"})
    upazilas = tuple(sorted(district for district, kind in rows if kind == "upazila"))
    return PlaceName(districts, kind, usual[0] if len(usual) == 1 else None, upazilas=upazilas)


def _is_distinctive(key: str, entry: PlaceName) -> bool:
    """Whether a name one letter off is still this one. Many villages are one letter from some -pur."""
    stem = min((key.removesuffix(suffix) for suffix in WORDS["place_suffix"]), key=len)
    return len(key if entry.kind == "district" else stem) >= _MIN_SLIP_LENGTH


def _words(name: str) -> list[str]:
    return [token.text for token in tokenise(normalise(name).text) if token.text[0].isalnum()]
