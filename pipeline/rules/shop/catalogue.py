"""Which of a shop's products an item is.

A product fits if the customer gave one of its names whole and said nothing that it lacks. So a phone is no
phone cover, and a silk panjabi is no panjabi.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from pipeline.rules.shop.products import Product
from pipeline.text import Word, find
from pipeline.text.product_spelling import frame, is_bangla, sound_alike
from pipeline.text.terms import Term, read_terms

_MAX_CANDIDATES = 5
_PACKS = ("weight", "dozens")


@dataclass(frozen=True, slots=True)
class Match:
    """What a result shows of an item. `candidates` are the first few SKUs that an ambiguous one could be."""

    status: Literal["matched", "ambiguous", "unknown"]
    sku: str | None = None
    candidates: tuple[str, ...] = ()
    sold_out: bool = False


class Offer(NamedTuple):
    """`price` and `grams` are for one of what the customer counts, where all the products that fit agree on them."""

    match: Match
    price: Fraction | None = None
    grams: Fraction | None = None


class _Entry(NamedTuple):
    product: Product
    names: tuple[tuple[Term, ...], ...]
    terms: frozenset[Term]
    kinds: frozenset[str]
    grams: Fraction | None


class _Word(NamedTuple):
    """A customer's word: the catalogue's terms that it may be, and the products that hold one of them."""

    term: Term
    alike: frozenset[Term]
    holders: set[int]


class Catalogue:
    def __init__(self, products: Iterable[Product]) -> None:
        self._entries = [_entry(product) for product in products]
        self._holding: dict[Term, set[int]] = defaultdict(set)
        self._named_by: dict[Term, set[int]] = defaultdict(set)
        self._ending_in: dict[Term, set[int]] = defaultdict(set)
        self._framed: dict[tuple[bool, str], list[Term]] = defaultdict(list)
        for at, entry in enumerate(self._entries):
            for term in entry.terms:
                self._holding[term].add(at)
        for at, entry in enumerate(self._entries):
            for name in entry.names:
                # A name matches only whole, so indexing it by its rarest term is enough, and keeps look-ups short.
                self._named_by[min(name, key=lambda term: len(self._holding[term]))].add(at)
                self._ending_in[name[-1]].add(at)
        for term in self._holding:
            if term.kind == "word":
                self._framed[is_bangla(term.key), frame(term.key)].append(term)
        spelt = (find(name).words for entry in self._entries for name in entry.product.names)
        self._names = {tuple(word.text for word in words if word.text[0].isalnum()) for words in spelt}
        self._name_lengths: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for spelling in (spelling for spelling in self._names if spelling[1:]):
            self._name_lengths[spelling[:2]].add(len(spelling))
        self._word = lru_cache(maxsize=10_000)(self._find_word)

    @property
    def products(self) -> list[Product]:
        return [entry.product for entry in self._entries]

    def look_up(self, product: str, variants: Sequence[str] = (), count: str = "") -> Offer:
        """All three are the customer's words."""
        entries, partly, words = self._fitting(product, variants)
        if entries is None:
            return Offer(_ambiguous(self._entries[at] for at in partly))
        return _offer(_shares(entries, count, any(word.term.kind in _PACKS for word in words)))

    def needs_size(self, product: str, variants: Sequence[str]) -> bool:
        """Whether the product comes in several sizes, and the customer has named none."""
        entries, _, words = self._fitting(product, variants)
        options = {term for entry in entries or () for each in entry.product.variants for term in _first_terms(each)}
        return sum(_option(term) == "size" for term in options) > 1 and not any(
            word.term in options for word in words if _option(word.term) == "size"
        )

    def _fitting(self, product: str, variants: Sequence[str]) -> tuple[list[_Entry] | None, list[int], list[_Word]]:
        """The entries that fit, or else None and a few whose name ends so; and the customer's words."""
        said, beside = self._words(product), [word for variant in variants for word in self._words(variant)]
        words = [*said, *beside]
        # A size or colour that stands apart from the name does not rule out a product that lists none.
        optional = {word.term for word in beside if _option(word.term)} - {word.term for word in said}
        needed = sorted((word.holders for word in words if word.term not in optional), key=len)
        holding = needed[0].intersection(*needed[1:]) if said else set()
        named = [self._entries[at] for at in sorted(_among(holding, self._named_by, words))]
        entries = [entry for entry in named if any(_is_given(name, words) for name in entry.names)]
        if not entries:
            return None, heapq.nsmallest(_MAX_CANDIDATES, _among(holding, self._ending_in, said)), words
        for term in sorted(optional):
            listing = [entry for entry in entries if term in entry.terms]
            entries = listing or [entry for entry in entries if _option(term) not in entry.kinds]
        return entries, [], words

    def names_in(self, words: Sequence[Word]) -> Iterator[tuple[int, int]]:
        """The ranges of a message's words that spell a name of several words, whatever the signs between them."""
        solid = [at for at, word in enumerate(words) if word.text[0].isalnum() or word.text == "\n"]
        texts, at = tuple(words[at].text for at in solid), 0
        while at < len(texts):
            lengths = self._name_lengths.get(texts[at : at + 2], ())
            length = max((each for each in lengths if texts[at : at + each] in self._names), default=0)
            if length and at + length <= len(texts):
                yield solid[at], solid[at + length - 1] + 1
            at += length or 1

    def _words(self, text: str) -> list[_Word]:
        return [self._word(forms) for forms in read_terms(text)]

    def _find_word(self, forms: tuple[Term, ...]) -> _Word:
        alike = {term for term in forms if term in self._holding}
        for kind, key in forms:
            others = self._framed.get((not is_bangla(key), frame(key)), ()) if kind == "word" else ()
            alike.update(other for other in others if sound_alike(key, other.key))
        first, *more = [self._holding[term] for term in alike] or [set[int]()]
        return _Word(forms[0], frozenset(alike), first.union(*more) if more else first)


def _among(holding: set[int], index: dict[Term, set[int]], words: Sequence[_Word]) -> set[int]:
    return {at for word in words for term in word.alike for at in holding & index.get(term, set())}


def _entry(product: Product) -> _Entry:
    # Each name twice: as written, and with plural and possessive endings removed.
    names = [tuple(forms[at] for forms in read_terms(name)) for name in product.names for at in (0, -1)]
    options = [term for variant in product.variants for term in _first_terms(variant)]
    # A SKU of digits alone could be taken for a size.
    if {term.kind == "number" for term in _first_terms(product.sku)} == {True, False}:
        names.append(_first_terms(product.sku))
    terms = frozenset(options).union(*names)
    kinds = {_option(term) for term in options} | {term.kind for term in terms}
    names = [tuple(term for term in name if term.kind not in _PACKS) for name in names]
    grams = product.grams or grams_in([*product.names, *product.variants])
    return _Entry(product, tuple(dict.fromkeys(filter(None, names))), terms, frozenset(kinds), grams)


def _first_terms(text: str) -> tuple[Term, ...]:
    return tuple(forms[0] for forms in read_terms(text))


def _option(term: Term) -> str:
    """Whether the term is a colour or a size, such as L or 42."""
    if term.kind == "number" and term.key.isdecimal():
        return "size"
    return term.kind if term.kind in ("colour", "size") else ""


def _is_given(name: Sequence[Term], words: Sequence[_Word]) -> bool:
    """Whether the words hold the name in order ("milk chocolate" is no "chocolate milk"); colours and sizes aside."""
    ahead = iter(words)
    return all(
        any(term in word.alike for word in (words if term.kind in ("colour", "size") else ahead)) for term in name
    )


def _shares(entries: Sequence[_Entry], count: str, names_pack: bool) -> list[tuple[_Entry, Fraction | None]]:
    """Each entry with how much of it one counted unit is. "5 kg" is a sack of five, or five of one, never 5 x 500 g."""
    counted = next((term for term in _first_terms(count) if term.kind in _PACKS), None)
    if counted is None:
        # Whether "12 ta" of what is sold by the dozen is 12 pieces or 12 dozen is open.
        is_open = bool(count) and not names_pack
        return [(entry, None if is_open and "dozens" in entry.kinds else Fraction(1)) for entry in entries]
    unit = 1000 if counted.kind == "weight" else 1
    for pack in (counted, Term(counted.kind, "1000" if counted.kind == "weight" else "12")):
        units = Fraction(pack.key) / unit
        if (
            units
            and Fraction(counted.key) % Fraction(pack.key) == 0
            and (packed := [e for e in entries if pack in e.terms])
        ):
            return [(entry, 1 / units) for entry in packed]
    return [(entry, Fraction(1)) for entry in entries if counted.kind not in entry.kinds]


def _offer(shares: Sequence[tuple[_Entry, Fraction | None]]) -> Offer:
    entries = [entry for entry, _ in shares]
    skus = {entry.product.sku for entry in entries}
    match = Match("matched", skus.pop()) if len(skus) == 1 else _ambiguous(entries)
    if entries and all(entry.product.sold_out for entry in entries):
        match = replace(match, sold_out=True)
    prices = {share and entry.product.price and entry.product.price * share for entry, share in shares}
    weights = {share and entry.grams and entry.grams * share for entry, share in shares}
    return Offer(match, prices.pop() if len(prices) == 1 else None, weights.pop() if len(weights) == 1 else None)


def grams_in(texts: Iterable[str]) -> Fraction | None:
    """The weight that these words name, if they name one. A litre counts as a kilogram."""
    keys = {term.key for text in texts for term in _first_terms(text) if term.kind == "weight"}
    return Fraction(keys.pop()) if len(keys) == 1 else None


def _ambiguous(entries: Iterable[_Entry]) -> Match:
    skus = tuple(dict.fromkeys(entry.product.sku for entry in entries))
    return Match("ambiguous", candidates=skus[:_MAX_CANDIDATES]) if skus else Match("unknown")
