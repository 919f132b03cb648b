"""What one turn says, from its marks and labels. Nothing here looks at another turn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from pipeline.conversation.facts.edges import PRODUCTS
from pipeline.records import Span
from pipeline.rules.destination import addresses
from pipeline.rules.items import without_small_words
from pipeline.rules.money.figure import Figure
from pipeline.rules.names import name_in
from pipeline.rules.reading import Mark, Reading
from pipeline.text import Number, Phone, Place, Word
from pipeline.text.lexicon import WORDS, lists_of
from pipeline.text.numerals import GROUP_SIZES
from pipeline.text.terms import Term, read_terms
from pipeline.text.whole_numbers import is_cut_short

_PRICES = ("unit_price", "group_price", "price")
_VARIANTS, _COUNTS = ("variant", "mentioned_variant"), ("count", "mentioned_count")
_AMOUNTS = (*_PRICES, "subtotal", "total", "discount", "advance", "rest", "prepaid_delivery", "delivery")
_MAX_PRODUCTS = 60


@dataclass(frozen=True, slots=True)
class TurnSpan(Span):
    """A piece of the turn whose id is `message`."""

    message: str


class Variant(NamedTuple):
    """`kind` is size, weight, colour or other. `key` is the same for its spellings."""

    span: TurnSpan
    kind: str
    key: frozenset[Term]


@dataclass(frozen=True, slots=True)
class Price:
    """For one piece, or if `is_whole` for `count` of them. With variants or a count, it holds only for those."""

    amount: Figure
    is_whole: bool
    per: int | None
    variants: tuple[Variant, ...]
    count: Figure | None


@dataclass(frozen=True, slots=True)
class Entry:
    """A count, and the variants that are counted by it."""

    count: Figure | None
    variants: tuple[Variant, ...]


@dataclass(frozen=True, slots=True)
class Mention:
    """A product, or with no `name` whatever is under discussion, and what the turn says of it."""

    name: TurnSpan | None
    role: str
    words: tuple[str, ...]
    colours: tuple[Variant, ...]
    entries: tuple[Entry, ...]
    listed: tuple[Variant, ...]
    asked_count: Figure | None
    prices: tuple[Price, ...]
    doubt: float = 0
    # With no name, the words that pick among the offers.
    pointer: Sequence[Word] = ()


@dataclass(frozen=True, eq=False)
class Facts:
    id: str
    by_shop: bool
    at: float
    reading: Reading
    attachment: str | None = None
    reply_to: str | None = None
    sender_phone: str | None = None
    doubts: Mapping[int, float] = field(default_factory=dict)
    is_past: bool = False
    _amounts: dict[str, list[Figure]] = field(default_factory=dict, init=False)

    @property
    def labels(self) -> Mapping[str, str]:
        return self.reading.labels

    @cached_property
    def act(self) -> str:
        """To buy one thing "instead" is a change."""
        act = self.labels["act"]
        return "change" if act == "buy" and self.has("item") and self.says("instead") else act

    @property
    def is_summary(self) -> bool:
        return self.by_shop and (self.act == "confirm" or self.has("total") or (self.has("phone") and self.has("item")))

    @property
    def is_for_same_recipient(self) -> bool:
        is_said = not self.by_shop and not self.has("address") and self.says("same") and self.says("address")
        return self.labels["recipient"] == "same" or (is_said and self.act in ("buy", "yes", "plain"))

    def spans(self, role: str) -> list[TurnSpan]:
        return [self._span(mark) for mark in self._marks.get(role, ())]

    def words(self, role: str) -> list[Word]:
        return [word for mark in self._marks.get(role, ()) for word in self.reading.words(mark)]

    def amounts(self, role: str) -> list[Figure]:
        """A share, such as 10%, is below 1."""
        if role not in self._amounts:
            self._amounts[role] = [*filter(None, map(self._amount, self._marks.get(role, ())))]
        return self._amounts[role]

    def has(self, *roles: str) -> bool:
        return not self._marks.keys().isdisjoint(roles)

    @cached_property
    def is_not_understood(self) -> bool:
        """Whether an amount or a count is marked and cannot be read whole."""
        words, marked = self.reading.findings.words, {at for m in self.reading.marks for at in range(m.start, m.end)}
        loose, amounts = [at not in marked for at in range(len(words))], self.reading.marked(*_AMOUNTS)
        is_cut = any(
            is_cut_short(words, m.start, loose) for m in amounts if m.end - m.start == 1 and words[m.start].found
        )
        counts = [] if self.by_shop else self._counts(self._marks.get("count", []))
        return is_cut or not all(map(self._amount, amounts)) or not all(map(self._count, counts))

    @cached_property
    def name(self) -> TurnSpan | None:
        return self._span(name) if (name := name_in(self.reading)) else None

    @cached_property
    def phones(self) -> list[tuple[str | None, TurnSpan]]:
        """Each with its digits, if it is a mobile number."""
        phones = [word.found for word in self.words("phone") if isinstance(word.found, Phone)]
        return [(phone.digits, self.in_turn(phone.span)) for phone in phones]

    @cached_property
    def loose_words(self) -> list[Word]:
        marked = {at for mark in self.reading.marks for at in range(mark.start, mark.end)}
        return [word for at, word in enumerate(self.reading.findings.words) if at not in marked]

    @cached_property
    def loose_places(self) -> list[Place]:
        return [word.found for word in self.loose_words if isinstance(word.found, Place) and word.found.exact]

    def says(self, name: str) -> bool:
        """Whether a word of this list stands outside the marks."""
        return name in self._lists

    @cached_property
    def _lists(self) -> set[str]:
        return {name for word in self.loose_words for name in lists_of(word.text)}

    @cached_property
    def address(self) -> list[TurnSpan]:
        return [self._span(mark) for mark in addresses(self.reading)] if self.has("address") else []

    def places(self, role: str) -> list[Place]:
        return [word.found for word in self.words(role) if isinstance(word.found, Place)]

    @cached_property
    def dropped_variants(self) -> list[Variant]:
        return self._variants(self._marks.get("dropped_variant", []))

    @cached_property
    def mentions(self) -> list[Mention]:
        reading = self.reading
        marked = reading.marked(*PRODUCTS)[:_MAX_PRODUCTS]
        products = [product for mark in marked if (product := without_small_words(reading, mark))]
        kept = [product for product in products if product.role != "dropped_item"]
        # "The first saree" is one mention, and "the first, and a saree" two.
        pointers = [p for p in self._marks.get("pointer", ()) if all(self._is_parted(p, other) for other in products)]
        own: dict[Mark | None, list[Mark]] = {
            mark: [] for mark in sorted([*products, *pointers], key=lambda m: m.start)
        }
        chosen = [mark for mark in own if mark and mark.role in ("item", "pointer")]
        for mark in reading.marked(*_VARIANTS, *_COUNTS, *_PRICES):
            is_chosen = mark.role in ("variant", "count") and not self.by_shop
            own.setdefault(self._owner(mark, (is_chosen and chosen) or kept), []).append(mark)
        return [self._mention(product, marks) for product, marks in own.items()]

    @cached_property
    def opens_with_another(self) -> bool:
        """Whether something is taken before the first product is named: "den, sathe ekta orna"."""
        words, items = self.reading.findings.words, self._marks.get("item", [])
        return self.act == "buy" and any(_is_and(word) for mark in items[:1] for word in words[1 : mark.start][-3:])

    @cached_property
    def pointers(self) -> list[Sequence[Word]]:
        """The words of each. "Both" is one even where the reader has left it unmarked."""
        is_bare = self.act == "buy" and not self.has("item", "variant", "pointer")
        both: list[Sequence[Word]] = [
            [word] for word in self.loose_words if is_bare and word.text.replace(" ", "") in WORDS["the_two"]
        ]
        return [self.reading.words(mark) for mark in self._marks.get("pointer", ())] or both[:1]

    @cached_property
    def has_alternatives(self) -> bool:
        """Whether products are named with an "or" between them."""
        return any(WORDS["or"] & {*self.reading.between(*pair)} for pair in pairwise(self._marks.get("item", ())))

    def in_turn(self, span: Span) -> TurnSpan:
        return TurnSpan(span.text, span.start, span.end, self.id)

    @cached_property
    def _marks(self) -> dict[str, list[Mark]]:
        by_role: dict[str, list[Mark]] = {}
        for mark in self.reading.marks:
            by_role.setdefault(mark.role, []).append(mark)
        return by_role

    def _span(self, mark: Mark) -> TurnSpan:
        return self.in_turn(self.reading.span(mark))

    def _owner(self, mark: Mark, owners: Sequence[Mark]) -> Mark | None:
        """The owner before it, unless it stands in one clause with the next: "shirt 1 ta, 2 ta pant"."""
        before = [owner for owner in owners if owner.start < mark.start]
        following = owners[len(before)] if len(before) < len(owners) else None
        is_figure = mark.role in _PRICES or (mark.role == "count" and owners[:1] and owners[0].role in PRODUCTS)
        if not before and following and not self.by_shop and mark.role in ("variant", "count"):
            between = self.reading.findings.words[mark.end : following.start]
            counted = [count for count in self._marks.get("count", ()) if count.start >= mark.start]
            is_counted = counted[1:] and counted[0].start < following.start and len(counted) > len(owners)
            if any(map(_is_and, between)) or (is_counted and self._is_parted(counted[0], following)):
                return None  # "L ekta, sathe orna" first takes what is under discussion
        if not before and following and is_figure and self._is_parted(mark, following):
            # "950. Chhuri shutki 1300" answers the question first, and then offers something else.
            alike = self.reading.marked(*(_PRICES if mark.role in _PRICES else [mark.role]))
            is_for_another = any(other.start > following.start for other in alike) and len(alike) > len(owners)
            return None if is_for_another else following
        if not before or not following:
            return before[-1] if before else following
        if self._is_parted(mark, following):
            return before[-1]
        leads = self._marks[mark.role][0].start < owners[0].start
        return following if leads or self._is_parted(before[-1], mark) else before[-1]

    def _is_parted(self, first: Mark, second: Mark) -> bool:
        return any(word in ("\n", ".", "|") or word in WORDS["and"] for word in self.reading.between(first, second))

    def _mention(self, product: Mark | None, marks: list[Mark]) -> Mention:
        def having(*roles: str) -> list[Mark]:
            return [mark for mark in marks if mark.role in roles]

        pointer = self.reading.words(product) if product and product.role == "pointer" else ()
        product = None if pointer else product
        words = [word for word in self.reading.words(product) if word.text[0].isalnum()] if product else []
        colours = [word for word in words if _kind_and_key(self._typed(word))[0] == "colour"]
        asked = [*filter(None, map(self._count, self._counts(having("mentioned_count"))))]
        return Mention(
            name=product and self._span(product),
            role=product.role if product else "",
            words=tuple(word.text for word in words if word not in colours or len(colours) == len(words)),
            colours=tuple(map(self._word_variant, colours)) if len(colours) < len(words) else (),
            entries=tuple(self._entries(self._counts(having("count")), having("variant"))),
            listed=tuple(self._variants(having("mentioned_variant"))),
            asked_count=asked[-1] if asked else None,
            prices=tuple(self._prices(having(*_PRICES), having(*_VARIANTS, *_COUNTS))),
            doubt=max((self.doubts.get(word.start, 0) for word in words), default=0),
            pointer=pointer,
        )

    def _entries(self, counts: list[Mark], variants: list[Mark]) -> Iterator[Entry]:
        """ "lal 2 ta, nil 1 ta" is two entries, and so is "3 ta: lal 2 ta, nil 1 ta"."""
        figures = {mark: figure for mark in counts if (figure := self._count(mark))}
        if len(figures) == 1 and len(variants) > 1 and self._is_for_each(counts[-1], alike := self._variants(variants)):
            yield from (Entry(next(iter(figures.values())), (variant,)) for variant in alike)
            return
        if len(figures) < 2 or len(variants) < 2:
            if figures or variants:
                yield Entry([*figures.values()][-1] if figures else None, tuple(self._variants(variants)))
            return
        counts, whole = [*figures], sum(figure.value for figure in figures.values())
        for end in (0, -1):
            if len(counts) > max(2, len(variants)) and figures[counts[end]].value * 2 == whole:
                del counts[end]
                break
        own: dict[Mark | None, list[Mark]] = {count: [] for count in counts}
        for variant in variants:
            own[self._owner(variant, counts)].append(variant)
        first, *middle, last = (self._variants(own[count]) for count in counts)
        # "L size: lal 2 ta, nil 1 ta" says the size once for all.
        kinds = [variant.kind for each in (first, *middle, last) for variant in each]
        shared = [
            v for each in (first, last) for v in each if len(each) > 1 and kinds.count(v.kind) == 1 < len(kinds) - 1
        ]
        for count, each in zip(counts, (first, *middle, last), strict=True):
            yield Entry(figures[count], (*each, *(v for v in shared if v not in each and v.kind != "other")))

    def _is_for_each(self, count: Mark, variants: list[Variant]) -> bool:
        """As in "navy ar maroon ekta kore"."""
        kinds = {"colour" if variant.kind == "other" else variant.kind for variant in variants}
        return len(kinds) == 1 and any(word.text in WORDS["each"] for word in self.reading.around(count, 1))

    def _prices(self, prices: list[Mark], qualifiers: list[Mark]) -> Iterator[Price]:
        """Each with the variants and the count on its side: "500g 450, 1kg 850" or "450 (500g), 850 (1kg)"."""
        lead = bool(prices and qualifiers) and qualifiers[0].start < prices[0].start
        owners = {
            other: next((mark for mark in prices if mark.start > other.start), prices[-1])
            if lead
            else self._owner(other, prices)
            for other in (qualifiers if prices else ())
        }
        for mark in prices:
            own = [other for other, owner in owners.items() if owner == mark]
            counts = [*filter(None, (self._count(other) for other in own if other.role in _COUNTS))]
            variants = self._variants([other for other in own if other.role in _VARIANTS])
            if amount := self._amount(mark):
                after = (word.found for word in self.reading.findings.words[mark.end : mark.end + 2])
                is_for_group = any(isinstance(n, Number) and n.unit in GROUP_SIZES for n in after)
                per = self._group_size(mark) if mark.role == "group_price" or (is_for_group and not counts) else 1
                yield Price(amount, mark.role == "price", per, tuple(variants), counts[-1] if counts else None)

    def _group_size(self, price: Mark) -> int | None:
        """None if the turn does not say whether the price is for a হালি or a ডজন."""
        numbers = [(at, word.found) for at, word in enumerate(self.reading.findings.words)]
        groups = [
            (abs(at - price.start), n.unit) for at, n in numbers if isinstance(n, Number) and n.unit in GROUP_SIZES
        ]
        return GROUP_SIZES[str(min(groups)[1])] if groups else None

    def _amount(self, mark: Mark) -> Figure | None:
        if all(word.text in WORDS["half"] for word in self.reading.words(mark)):
            return Figure(Fraction(1, 2), (self._span(mark),))
        numbers = [number for number in self.reading.numbers(mark) if number.unit != "article"]
        if len(numbers) != 1 or numbers[0].unit == "measure":
            return None
        divisor = 100 if numbers[0].unit == "percent" else GROUP_SIZES.get(numbers[0].unit or "", 1)
        return Figure(numbers[0].value / divisor, (self.in_turn(numbers[0].span),))

    def _counts(self, marks: list[Mark]) -> list[Mark]:
        """Without the "ta" of "eta" or "shirt ta", which says nothing of the count in a conversation."""
        numbered = [mark for mark in marks if any(n.unit != "article" for n in self.reading.numbers(mark))]
        beside = {edge for mark in numbered for edge in (mark.start, mark.end)}
        unknown = [mark for mark in marks if not self.reading.words(mark)[0].found and not {*mark[1:]} & beside]
        return sorted({*numbered, *unknown}, key=lambda mark: mark.start)

    def _count(self, mark: Mark) -> Figure | None:
        numbers = [number for number in self.reading.numbers(mark) if number.unit not in ("article", "measure")]
        if not numbers and any("another" in lists_of(word.text) for word in self.reading.words(mark)):
            return Figure(Fraction(1), (self._span(mark),))
        is_one = len(numbers) == 1 or (len(numbers) == 2 and numbers[1].span.text.isalpha())  # "2 tin"
        return Figure(numbers[0].value, (self.in_turn(numbers[0].span),)) if is_one else None

    def _variants(self, marks: list[Mark]) -> list[Variant]:
        return [variant for mark in marks if (variant := _variant(self._span(mark))).key]

    def _typed(self, word: Word) -> str:
        return self.reading.findings.text[word.start : word.end]

    def _word_variant(self, word: Word) -> Variant:
        return _variant(self.in_turn(self.reading.findings.span(word, word)))


def _is_and(word: Word) -> bool:
    return word.text in WORDS["spoken_and"] or word.text in ("and", "r", "loge")


def _variant(span: TurnSpan) -> Variant:
    return Variant(span, *_kind_and_key(span.text))


@lru_cache(maxsize=30_000)
def _kind_and_key(text: str) -> tuple[str, frozenset[Term]]:
    terms = frozenset(forms[-1] for forms in read_terms(text))
    kinds = {"size" if term.kind == "number" else term.kind for term in terms}
    return next((kind for kind in ("weight", "size", "colour") if kind in kinds), "other"), terms
