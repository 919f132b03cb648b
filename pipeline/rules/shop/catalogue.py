"""Which of a shop's products an item is.

A product fits if the customer gave one of its names whole and said nothing that it lacks. So a phone is no
phone cover, and a silk panjabi is no panjabi.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from pipeline.rules.shop.products import Product
from pipeline.rules.shop.terms import Term, read_terms

_MAX_CANDIDATES = 5
_PACKS = ("weight", "dozens")


@dataclass(frozen=True, slots=True)
class Match:
    """What a result shows of an item. `candidates` are the first few SKUs that an ambiguous one could be."""

    status: Literal["matched", "ambiguous", "unknown"]
    sku: str | None = None
    candidates: tuple[str, ...] = ()


class Offer(NamedTuple):
    """`price` is for one of what the customer counts, where all the products that fit agree on it."""

    match: Match
    price: Fraction | None = None


class _Entry(NamedTuple):
    product: Product
    names: tuple[tuple[Term, ...], ...]
    terms: frozenset[Term]
    kinds: frozenset[str]


class Catalogue:
    def __init__(self, products: Iterable[Product]) -> None:
        self._entries = [_entry(product) for product in products]
        self._holding: dict[Term, set[int]] = defaultdict(set)
        self._named_by: dict[Term, set[int]] = defaultdict(set)
        self._ending_in: dict[Term, set[int]] = defaultdict(set)
        for at, entry in enumerate(self._entries):
            for term in entry.terms:
                self._holding[term].add(at)
        for at, entry in enumerate(self._entries):
            for name in entry.names:
                # Whoever gives a name whole gives its rarest term, so a common word alone looks at few products.
                self._named_by[min(name, key=lambda term: len(self._holding[term]))].add(at)
                self._ending_in[name[-1]].add(at)

    def look_up(self, product: str, variants: Sequence[str] = (), count: str = "") -> Offer:
        """All three are the customer's words."""
        said, beside = self._terms(product), [term for variant in variants for term in self._terms(variant)]
        # A size or colour that stands apart from the name does not rule out a product that lists none.
        optional = {term for term in beside if _option(term) and term not in said}
        needed = sorted((self._holding.get(term, set()) for term in {*said, *beside} - optional), key=len)
        holding = needed[0].intersection(*needed[1:]) if said else set()
        terms = [*said, *beside]
        named = {at for term in terms for at in holding & self._named_by.get(term, set())}
        named = {at for at in named if any(_is_given(name, terms) for name in self._entries[at].names)}
        if not named:
            partly = {at for term in said for at in holding & self._ending_in.get(term, set())}
            return Offer(_ambiguous(self._entries[at] for at in heapq.nsmallest(_MAX_CANDIDATES, partly)))
        entries = [self._entries[at] for at in sorted(named)]
        for term in sorted(optional):
            listing = [entry for entry in entries if term in entry.terms]
            entries = listing or [entry for entry in entries if _option(term) not in entry.kinds]
        return _offer(_priced_by_count(entries, count, any(term.kind in _PACKS for term in terms)))

    def _terms(self, text: str) -> list[Term]:
        return [next((term for term in forms if term in self._holding), forms[0]) for forms in read_terms(text)]


def _entry(product: Product) -> _Entry:
    names = [_first_terms(name) for name in product.names]
    options = [term for variant in product.variants for term in _first_terms(variant)]
    # A SKU of digits alone could be taken for a size.
    if {term.kind == "number" for term in _first_terms(product.sku)} == {True, False}:
        names.append(_first_terms(product.sku))
    terms = frozenset(options).union(*names)
    kinds = {_option(term) for term in options} | {term.kind for term in terms}
    names = [tuple(term for term in name if term.kind not in _PACKS) for name in names]
    return _Entry(product, tuple(filter(None, names)), terms, frozenset(kinds))


def _first_terms(text: str) -> tuple[Term, ...]:
    return tuple(forms[0] for forms in read_terms(text))


def _option(term: Term) -> str:
    """Whether the term is a colour or a size, such as L or 42."""
    return (
        term.kind
        if term.kind in ("colour", "size")
        else "size"
        if term.key.isdecimal() and term.kind == "number"
        else ""
    )


def _is_given(name: Sequence[Term], terms: Sequence[Term]) -> bool:
    """Colours and sizes may stand anywhere, but milk chocolate is no chocolate milk."""
    ahead = iter(terms)
    return all(term in (terms if term.kind in ("colour", "size") else ahead) for term in name)


def _priced_by_count(entries: Sequence[_Entry], count: str, names_pack: bool) -> list[tuple[_Entry, Fraction | None]]:
    """Each entry with the price of one counted unit. "5 kg" is a sack of five, or else five of one, never 5 x 500 g."""
    counted = next((term for term in _first_terms(count) if term.kind in _PACKS), None)
    if counted is None:
        # Whether "12 ta" of what is sold by the dozen is 12 pieces or 12 dozen is open.
        is_open = bool(count) and not names_pack
        return [(entry, None if is_open and "dozens" in entry.kinds else entry.product.price) for entry in entries]
    unit = 1000 if counted.kind == "weight" else 1
    for pack in (counted, Term(counted.kind, "1000" if counted.kind == "weight" else "12")):
        units = Fraction(pack.key) / unit
        if (
            units
            and Fraction(counted.key) % Fraction(pack.key) == 0
            and (packed := [e for e in entries if pack in e.terms])
        ):
            return [(entry, entry.product.price and entry.product.price / units) for entry in packed]
    return [(entry, entry.product.price) for entry in entries if counted.kind not in entry.kinds]


def _offer(priced: Sequence[tuple[_Entry, Fraction | None]]) -> Offer:
    skus, prices = {entry.product.sku for entry, _ in priced}, {price for _, price in priced}
    match = Match("matched", skus.pop()) if len(skus) == 1 else _ambiguous(entry for entry, _ in priced)
    return Offer(match, prices.pop() if len(prices) == 1 else None)


def _ambiguous(entries: Iterable[_Entry]) -> Match:
    skus = tuple(dict.fromkeys(entry.product.sku for entry in entries))
    return Match("ambiguous", candidates=skus[:_MAX_CANDIDATES]) if skus else Match("unknown")
