"""The products that a conversation has spoken of, and which of them is under discussion."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from pipeline.conversation.facts.facts import Facts, Mention, Price, Variant
from pipeline.conversation.facts.likeness import is_same_variant, shared_words, sounds_within
from pipeline.rules.money.figure import Figure
from pipeline.text import Number, Word, normalise
from pipeline.text.lexicon import lists_of

_MAX_KEPT = 40
# As much doubt as each weakness of a name is worth.
_NAME_COST = 0.12
_ORDINALS = ("first", "second", "third")


@dataclass(eq=False)
class Offer:
    """One product, by all the names that either side gave it. It has none while it is only a picture."""

    shop_names: list[Mention] = field(default_factory=list)
    customer_names: list[Mention] = field(default_factory=list)
    # Its names' words, and those of the kind that was asked for: আম, for হিমসাগর.
    words: list[str] = field(default_factory=list)
    kind_words: list[str] = field(default_factory=list)
    # The prices of each turn that gave any.
    prices: list[tuple[Price, ...]] = field(default_factory=list)
    listed: list[Variant] = field(default_factory=list)
    asked: list[Variant] = field(default_factory=list)
    asked_count: Figure | None = None
    is_answered: bool = False
    is_available: bool = True
    risks: set[str] = field(default_factory=set)
    # If it was only a kind, the products that the shop then named.
    varieties: "list[Offer]" = field(default_factory=list)

    @property
    def names(self) -> list[Mention]:
        return [*self.shop_names, *self.customer_names]

    @property
    def all_prices(self) -> list[Price]:
        return [price for each in self.prices for price in each]

    def ranked_names(self) -> list[Mention]:
        """The shop's name with its price is the fullest, unless the reader is surer of another, or one holds it."""

        def cost(name: Mention) -> float:
            others = [other for other in self.names if other is not name]
            is_echoed = any(shared_words(name.words[-1:], other.words) for other in others)
            wholes = [other for other in others if _holds(other, name) and len(other.words) > len(name.words)]
            lacks_head = any(not shared_words(whole.words[-1:], name.words) for whole in wholes)
            is_offered = name in self.shop_names and bool(name.prices or not self.prices)
            is_stray = not is_offered and not is_echoed and name.role != "item"
            weaknesses = (lacks_head, wholes, wholes and len(name.words) == 1, not is_offered, is_stray, is_stray)
            is_bare = not any(word.isalpha() and len(word) > 1 for word in name.words) and "".join(name.words).isascii()
            return name.doubt + is_bare + _NAME_COST * sum(map(bool, weaknesses))

        return sorted(self.names, key=cost)

    def copy(self) -> "Offer":
        names = [*self.shop_names], [*self.customer_names]
        return Offer(*names, [*self.words], self.kind_words, [*self.prices], [*self.listed], is_answered=True)

    def add_name(self, mention: Mention, by_shop: bool) -> None:
        if mention.name:
            (self.shop_names if by_shop else self.customer_names).append(mention)
            self.words += mention.words


class Choice(NamedTuple):
    offer: Offer
    variants: tuple[Variant, ...] = ()
    price: Fraction | None = None


class _Shelf(tuple[Offer, ...]):
    """The offers of earlier orders. They are never changed, so the forks of a tracker share them."""

    __slots__ = ()


class Discussion:
    def __init__(self) -> None:
        self.offers: list[Offer] = []
        self._earlier = _Shelf()
        # What "this one" would mean, and all that has come up since the last order.
        self.focus: list[Offer] = []
        self.recent: list[Offer] = []
        self._menu: list[Choice] = []
        self._focus_of: dict[str, list[Offer]] = {}
        self._has_new_picture = False

    def start_over(self, focus: Sequence[Offer]) -> None:
        """The next order gets copies of the offers, so that a new price does not reach the orders before it."""
        left = (offer.copy() for offer in self.offers if offer not in focus)
        self._earlier = _Shelf([*self._earlier, *left][-_MAX_KEPT:])
        self.focus = [offer.copy() for offer in focus]
        self.offers = [*self.focus]
        self.recent, self._menu, self._focus_of = [], [], {}

    def hear_customer(self, turn: Facts) -> list[tuple[Mention, list[Offer]]]:
        """Each mention with the offers that it may mean."""
        self._has_new_picture |= turn.attachment in ("image", "media")
        self.focus = self._focus_of.get(turn.reply_to or "") or self.focus
        # What never came up cannot be dropped, so it is asked about.
        mentions = [
            replace(each, role="mentioned_item")
            if each.role == "dropped_item" and not turn.has("item") and not self.named(each, loosely=True)
            else each
            for each in turn.mentions
        ]
        linked = [(mention, self._customers_offers(mention, turn)) for mention in mentions]
        for mention, offers in linked:
            for offer in offers if mention.role != "dropped_item" else ():
                asked = [*mention.colours, *mention.listed]
                offer.asked = [old for old in offer.asked if all(old.kind != new.kind for new in asked)] + asked
                offer.asked_count = mention.asked_count or offer.asked_count
        chosen = [offer for mention, offers in linked if mention.role == "item" for offer in offers]
        asked_about = [offer for mention, offers in linked if mention.role == "mentioned_item" for offer in offers]
        unanswered = [offer for offer in self.focus if not offer.is_answered and not chosen]
        dropped = [offer for mention, offers in linked if mention.role == "dropped_item" for offer in offers]
        self._attend(chosen or (asked_about and unanswered + asked_about) or self.focus, turn, dropped)
        return linked

    def hear_shop(self, turn: Facts, ordered: Sequence[Offer]) -> list[tuple[Mention, list[Offer]]]:
        """`ordered` are those in the customer's order, which a summary speaks of."""
        named = [mention for mention in turn.mentions if mention.name and mention.role != "dropped_item"]
        asked = [offer for offer in self.focus if not offer.is_answered]
        offers = self._shops_offers(named, turn, ordered)
        linked = [(mention, [offer]) for mention, offer in zip(named, offers, strict=True)]
        for mention in turn.mentions:
            if mention.role == "dropped_item":
                linked.append((mention, self.named(mention) or self.focus[:1] * (len(self.focus) == 1)))
            elif not mention.name:
                linked.append((mention, self._unnamed_offers(mention, turn, ordered)))
        for mention, own in linked:
            known = [{price.amount.value for price in offer.all_prices} for offer in own]
            _learn(mention, own, is_summary=turn.act == "confirm" or (turn.act == "plain" and bool(ordered)))
            for offer, amounts in zip(own, known, strict=True):
                if "?" in turn.reading.findings.text:  # "2 box dibo?"
                    offer.asked_count = mention.asked_count or offer.asked_count
                if turn.is_summary and amounts and not amounts >= {price.amount.value for price in offer.prices[-1]}:
                    offer.risks.add("repriced_in_summary")
        dropped = [offer for mention, own in linked if mention.role == "dropped_item" for offer in own]
        offered = [offer for mention, own in linked if mention.role != "dropped_item" for offer in own]
        priced = [offer for mention, own in linked if mention.prices for offer in own]
        choices = [
            choice
            for mention, own in sorted(linked, key=lambda pair: bool(pair[0].name))
            for offer in own
            for choice in _choices(offer, mention)
        ]
        is_another = any(offer not in self.recent for offer in priced)
        self._menu = choices if len(choices) > 1 else [] if is_another else self._menu
        self.recent += [offer for offer in dict.fromkeys(priced) if offer not in self.recent]
        answered = [offer for offer in asked if offer in priced and offer.customer_names]
        self._attend(answered or (priced if len(offered) > 1 and priced else offered) or self.focus, turn, dropped)
        self._has_new_picture &= not priced and not named
        return linked

    def named(self, mention: Mention, among: Sequence[Offer] | None = None, *, loosely: bool = False) -> list[Offer]:
        """The offers that have all of its words, or whose whole name it holds. `loosely`, those that have most."""
        scores = {}
        for offer in [*self._earlier, *self.offers] if among is None else among:
            own = shared_words(mention.words, offer.words)
            shared = shared_words(mention.words, offer.words + offer.kind_words) if offer.kind_words else own
            is_held = own > 0 and _holds_a_name(mention, offer)
            if shared and (shared == len(mention.words) or loosely or (is_held and not offer.prices)):
                has_head = any(shared_words(mention.words[-1:], name.words[-1:]) for name in offer.shop_names)
                scores[offer] = (shared, own, has_head and own == 1, is_held, offer.is_available, offer in self.recent)
        return [self._taken_up(offer) for offer, score in scores.items() if score == max(scores.values())]

    def pointed_at(self, words: Sequence[Word]) -> list[Choice]:
        """What "the first one", "the 850 one" or "both" picks. Empty if that is not clear."""
        recent = [Choice(offer, (), _only_price(offer)) for offer in self.recent if offer.is_answered]
        menu = self._menu or recent
        lists = {name for word in words for part in word.text.split() for name in lists_of(part)}
        lists |= lists_of("".join(word.text for word in words).replace(" ", ""))
        numbers = [
            word.found.value for word in words if isinstance(word.found, Number) and word.found.unit != "article"
        ]
        priced = sorted((choice for choice in menu if choice.price), key=lambda choice: choice.price or 0)
        ordinal = next((at for at, name in enumerate(_ORDINALS) if name in lists), None)
        if by_price := [choice for choice in menu if choice.price in numbers] or _with_pack(menu, words):
            return by_price if len(by_price) == 1 else []
        if len(numbers) == 1 and numbers[0] in range(2, len(menu) + 1) and (ordinal == 0 or "last" in lists):
            return menu[: int(numbers[0])] if ordinal == 0 else menu[-int(numbers[0]) :]  # "prothom duita"
        is_count = any(isinstance(word.found, Number) and word.found.unit == "piece" for word in words)
        is_all = "both" in lists or (is_count and ordinal is None and len(words) < 3 and numbers[0] > 1)
        if is_all and not lists & {"cheapest", "dearest"}:
            return next((each for each in (menu, recent) if len(each) in numbers or not numbers), [])
        texts = [word.text for word in words]
        worded = [c for c in menu if shared_words(texts, [*c.offer.words, *(v.span.text.lower() for v in c.variants)])]
        if len(worded) == 1 and not numbers:
            return worded
        if ordinal is None and len(numbers) == 1 and numbers[0] in range(1, len(menu) + 1) and not is_count:
            ordinal = int(numbers[0]) - 1
        if ordinal is not None or "last" in lists:
            return menu[-1:] if ordinal is None else menu[ordinal : ordinal + 1]
        return priced[:1] if "cheapest" in lists else priced[-1:] if "dearest" in lists else []

    def _attend(self, offers: Sequence[Offer], turn: Facts, without: Sequence[Offer]) -> None:
        self.focus = self._focus_of[turn.id] = [offer for offer in dict.fromkeys(offers) if offer not in without]
        self.recent += [offer for offer in self.focus if offer not in self.recent]

    def _taken_up(self, offer: Offer) -> Offer:
        if offer not in self._earlier:
            return offer
        self._earlier = _Shelf(other for other in self._earlier if other is not offer)
        self.offers.append(offer.copy())
        return self.offers[-1]

    def _new(self) -> Offer:
        self.offers.append(Offer())
        return self.offers[-1]

    def _customers_offers(self, mention: Mention, turn: Facts) -> list[Offer]:
        if not mention.name:
            return self.focus
        offers = self.named(mention)
        if not offers and mention.role != "mentioned_item":
            offers = self.named(mention, loosely=True)
            if (
                turn.act == "add"
                or sum(other.role == "item" for other in turn.mentions) > 1
                or turn.has("dropped_item")
            ):
                # Here the words that differ are the point: "cotton saree" beside a "silk saree".
                offers = [
                    o for o in offers if mention.role != "item" or (turn.act != "add" and _holds_a_name(mention, o))
                ]
        if not offers and mention.role == "item" and not self.named(mention, loosely=True):
            alike = [offer for offer in self.recent if offer.prices and sounds_within(mention.words, offer.words)]
            offers = alike if len(alike) == 1 else []
        if not offers and mention.role != "dropped_item":
            is_picture = len(self.focus) == 1 and not self.focus[0].names and not self._has_new_picture
            offers = self.focus if is_picture else [self._new()]
        if len(offers) == 1:
            offers[0].add_name(mention, by_shop=False)
        return offers

    def _shops_offers(self, named: list[Mention], turn: Facts, ordered: Sequence[Offer]) -> list[Offer]:
        """A name that is new answers the customer's open question, or stands for what they ordered."""
        is_answered_apart = any(mention.prices and not mention.name for mention in turn.mentions)
        open_questions = [offer for offer in self.focus if not offer.is_answered and not is_answered_apart]
        found: list[Offer | None] = []
        for mention in named:
            offers = self.named(mention)
            if not offers and (mention.role == "item" or not mention.prices):
                offers = self.named(mention, ordered, loosely=True) if mention.role == "item" else []
            offers = offers or self.named(mention, open_questions, loosely=True)
            found.append(offers[0] if len(offers) == 1 else None)
        is_summary = any(mention.role == "item" for mention in named)
        # Several products for one question are its varieties.
        kinds = [
            offer
            for offer in open_questions
            if len({m.words for m, o in zip(named, found, strict=True) if o is offer}) > 1
        ]
        if (
            len(open_questions) == 1
            and len({mention.words for mention in named}) > 1
            and open_questions[0] not in found
            and not (is_summary and open_questions[0] in ordered)
        ):
            kinds = open_questions
        found = [None if offer in kinds else offer for offer in found]
        unnamed = [
            offer for offer in self.focus if not offer.names and not self._has_new_picture and not is_answered_apart
        ]
        waiting = [
            o for o in (ordered if is_summary and ordered else open_questions or unnamed) if o not in found + kinds
        ]
        is_substitute = turn.act == "propose" or turn.has("dropped_item")
        if len(waiting) == found.count(None) and not is_substitute:
            for each in waiting:
                each.risks |= {"renamed_in_summary"} if is_summary and each in ordered and each.names else set()
            found = [offer or waiting.pop(0) for offer in found]
        for kind in kinds:
            self.offers.remove(kind)
            self.recent.remove(kind)
        offers = []
        for mention, offer in zip(named, found, strict=True):
            again = [o for m, o in zip(named, offers, strict=False) if m.words == mention.words]
            taken = offer in offers and not again and mention.prices and offer and offer.shop_names[-1].prices
            offers.append(again[0] if again else offer if offer and not taken else self._new())
            offers[-1].add_name(mention, by_shop=True)
            offers[-1].kind_words += [word for kind in kinds for word in kind.words]
        for kind in kinds:
            kind.varieties = list(dict.fromkeys(offers))
        return offers

    def _unnamed_offers(self, mention: Mention, turn: Facts, ordered: Sequence[Offer]) -> list[Offer]:
        if ordered and (turn.act == "confirm" or not self.focus):
            return list(ordered)
        is_open = any(not offer.is_answered for offer in self.focus)
        if mention.prices and (not self.focus or (self._has_new_picture and not is_open and not ordered)):
            count = 1 if any(price.variants or price.count or price.is_whole for price in mention.prices) else 0
            return [self._new() for _ in range(count or len(mention.prices))]
        return self.focus


def _learn(mention: Mention, offers: list[Offer], is_summary: bool) -> None:
    """Several bare prices for as many products are theirs in order."""
    in_order = len(offers) == len(mention.prices) > 1
    for at, offer in enumerate(offers):
        if mention.role == "dropped_item":
            offer.is_available = False
        prices = mention.prices[at : at + 1] if in_order else mention.prices
        if is_summary and offer.prices:
            # A summary's sums are checked against the prices that are known, and do not replace them.
            prices = tuple(
                price for price in prices if len(offers) == 1 and not (price.is_whole and _is_a_sum(price, mention))
            )
        # "2 ta nile?" "700"
        prices = tuple(replace(p, count=offer.asked_count) if p.is_whole and not p.count else p for p in prices)
        if prices and (len(offers) == 1 or in_order or not offer.prices):
            offer.prices.append(prices)
        if len(mention.listed) == 1 and not prices and any(is_same_variant(mention.listed[0], v) for v in offer.listed):
            offer.asked = [*mention.listed]  # of several, the shop recommends this one
        if mention.role == "item" and len(mention.entries) == 1:
            offer.asked_count = offer.asked_count or mention.entries[0].count
        offer.listed += mention.listed
        offer.is_answered |= bool(mention.prices or mention.name)


def _is_a_sum(price: Price, mention: Mention) -> bool:
    """Whether it is what the customer's count comes to, and no bundle that is offered."""
    return not price.count or not mention.asked_count


def _choices(offer: Offer, mention: Mention) -> list[Choice]:
    if mention.role == "dropped_item":
        return []
    packs = [Choice(offer, price.variants, price.amount.value) for price in mention.prices if len(price.variants) == 1]
    if len(packs) > 1:
        return packs
    if not mention.prices and not mention.name and len({variant.kind for variant in mention.listed}) == 1:
        return [Choice(offer, (variant,)) for variant in mention.listed]
    return [Choice(offer, (), _only_price(offer))]


def _with_pack(menu: Sequence[Choice], words: Sequence[Word]) -> list[Choice]:
    """Those whose pack has this figure, as in "800 tai den". A small one would be a place in the list."""
    figures = [word.text for word in words if word.text[:2].isdecimal() and len(word.text) > 1]
    return [c for c in menu if shared_words(figures, [normalise(variant.span.text).text for variant in c.variants])]


def _only_price(offer: Offer) -> Fraction | None:
    return offer.prices[-1][0].amount.value if offer.prices else None


def _holds_a_name(mention: Mention, offer: Offer) -> bool:
    return any(_holds(mention, name) for name in offer.names)


def _holds(whole: Mention, part: Mention) -> bool:
    return shared_words(part.words, whole.words) == len(part.words)
