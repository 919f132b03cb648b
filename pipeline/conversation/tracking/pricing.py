"""An order's bill, from the prices and charges that were named, held against the shop's own total."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from pipeline.conversation.facts.facts import Price, Variant
from pipeline.conversation.facts.likeness import is_same_kind, is_same_variant
from pipeline.conversation.tracking.cart import Item
from pipeline.conversation.tracking.offers import Offer
from pipeline.conversation.tracking.terms import Stated, Terms
from pipeline.conversation.tracking.tracker import Purchase
from pipeline.conversation.turns import findings_in
from pipeline.rules.goods import Good
from pipeline.rules.money.bill import MAX_UNSTATED_DELIVERY, Bill, Line, amounts_of
from pipeline.rules.money.figure import ONE, Figure, add_up
from pipeline.rules.reading import UnresolvedError
from pipeline.rules.shop.delivery import Load, Shipment, goods_in
from pipeline.rules.shop.matches import load_of, look_up
from pipeline.rules.shop.profile import Profile
from pipeline.text.numerals import GROUP_SIZES
from pipeline.text.terms import read_terms

_MAX_COMBINATIONS = 48
# A delivery charge above this is seldom one.
_LARGE_CHARGE = 800
# How far the charges for two districts may differ.
_OTHER_CHARGE = 80
# How far below the prices a haggled total may lie.
_HAGGLED_SHARE = Fraction(1, 4)


class Pick(NamedTuple):
    """One way to take an item: as this product, in these variants, at this price."""

    offer: Offer | None
    variants: tuple[Variant, ...]
    line: Line


@dataclass
class Priced:
    """`check` says how the shop's total bears the rest out: `exact`, `near`, `none` or `mismatch`."""

    picks: Sequence[Pick]
    bill: Bill
    check: str = "none"
    is_ambiguous: bool = False
    risks: set[str] = field(default_factory=set)


def price_purchase(purchase: Purchase, profile: Profile | None) -> Priced:
    terms, items = purchase.terms, purchase.cart.items
    options = list(_options(purchase, items, profile))
    total, risks = terms.total, set[str]()
    if total and not is_current(total, purchase):
        # The old total is void. If the named prices never gave it, they will not give the new one either.
        is_explained = _matching(_options(purchase, total.items, profile, loosely=True), total.amount.value)
        if not _matching(options, total.amount.value):
            total, risks = None, set() if is_explained else {"void_total_unexplained"}
    if total and total.is_outdated and _sum(options[0].bill) and not _matching(options, total.amount.value):
        total, risks = None, {"outdated_total"}
    priced = _with_total(options, total, purchase, profile) if total else _without_total(options, purchase)
    priced.risks |= risks
    return priced


def _with_total(options: list[Priced], total: Stated, purchase: Purchase, profile: Profile | None) -> Priced:
    stated = total.amount.value
    matching = _matching(options, stated)
    matching = matching or _matching(_options(purchase, purchase.cart.items, profile, loosely=True), stated)
    if matching:
        bill = replace(matching[0].bill, total=total.amount)
        return Priced(matching[0].picks, bill, "exact", _are_different(matching))
    paid = sum(payment.amount.value for payment in purchase.payments.received if payment.amount)
    if paid and (matching := _matching(options, stated + paid)):  # what the shop called the total is the rest
        return Priced(matching[0].picks, matching[0].bill, "exact", _are_different(matching))
    near = [option for option in options if _is_near(option.bill, total, purchase)]
    best = (near or options)[0]
    unpriced = tuple(Line(line.count, variants=line.variants) for line in best.bill.lines)
    is_priced = _sum(replace(best.bill, delivery=None, subtotal=None)) is not None
    check = "near" if near else "mismatch" if is_priced else "none"
    return Priced(best.picks, Bill(unpriced, total=total.amount), check, _are_different(near or options))


def _without_total(options: list[Priced], purchase: Purchase) -> Priced:
    best, terms = options[0], purchase.terms
    paid = sum(payment.amount.value for payment in purchase.payments.received if payment.amount)
    if (
        terms.rest
        and is_current(terms.rest, purchase)
        and (matching := _matching(options, terms.rest.amount.value + paid))
    ):
        return Priced(matching[0].picks, matching[0].bill, "exact", _are_different(matching))
    best.is_ambiguous = _are_different(options)
    if len({_sum(option.bill) for option in options}) > 1:
        best.risks.add("several_prices")
    if purchase.tariff.is_for_other_district(purchase.recipient.district()):
        best.risks.add("charge_for_other_district")
    if any(not off.is_share and off.amount.value * 3 > (_sum(best.bill) or 0) for off in terms.discounts):
        best.risks.add("large_discount")
    if any(_may_be_by_group(pick) for pick in best.picks):
        best.risks.add("by_piece_or_group")
    if purchase.tariff.is_city_unnamed():
        best.risks.add("city_unnamed")
    count, total = sum(map(_count, purchase.cart.items), Fraction(0)), _sum(best.bill) or 0
    for condition in terms.conditions:
        is_met = condition.is_met(count, _goods(best.bill))
        best.risks.add(
            "condition_not_met" if not is_met else "condition_applied" if condition.is_understood else "condition_met"
        )
    if best.bill.delivery and best.bill.delivery.value > _LARGE_CHARGE:
        best.risks.add("large_charge")
    if purchase.tariff.is_mentioned and not best.bill.delivery:  # a charge comes on top, and is not known
        lines = tuple(Line(line.count, variants=line.variants) for line in best.bill.lines)
        best.bill = Bill(lines)
    if _sum(best.bill) is None and not (total and purchase.tariff.is_said_to_be_unknown()):
        best.risks.add("no_total")
    return best


def _options(
    purchase: Purchase, items: Sequence[Item], profile: Profile | None, *, loosely: bool = False
) -> Iterator[Priced]:
    """Each combination of the products, prices, charges and discounts that the turns leave open, likeliest first.

    `loosely`, also those that only the shop's own total could show to be meant.
    """
    terms, count = purchase.terms, add_up([item.count or ONE for item in items] or [ONE])
    charges: Sequence[Figure | None] = purchase.tariff.charges(purchase.recipient, count if items else None)
    discounts = [tuple(terms.discounts)]
    if loosely:
        charges = [*charges, *purchase.tariff.all_charges()]
        discounts += [(), *((each,) for each in terms.discounts)]  # "10%", and then what that comes to
    subtotal = terms.subtotal if terms.subtotal and is_current(terms.subtotal, purchase) else None
    each_pick = product(*(_picks(item, items, profile, loosely=loosely) for item in items))
    for picks, charge, off in islice(
        product(each_pick, charges or [None], dict.fromkeys(discounts)), _MAX_COMBINATIONS
    ):
        bill = Bill(tuple(pick.line for pick in picks), delivery=charge, discounts=off)
        for each in _bills(bill, terms, subtotal, count, loosely=loosely):
            is_usual = profile and profile.delivery.rates and not purchase.tariff.is_mentioned and not each.delivery
            yield Priced(picks, _with_usual_charge(each, picks, purchase, profile) if profile and is_usual else each)


def _bills(bill: Bill, terms: Terms, subtotal: Stated | None, count: Figure, *, loosely: bool) -> Iterator[Bill]:
    """With the sum that was agreed for the goods, and the offers whose conditions they meet."""
    if subtotal:
        agreed = replace(bill, lines=tuple(Line(line.count) for line in bill.lines), subtotal=subtotal.amount)
        if subtotal.is_haggled or _sum(bill) is None:
            bill = agreed
        elif loosely and 0 < _goods(bill) - subtotal.amount.value <= _goods(bill) * _HAGGLED_SHARE:
            yield agreed  # a price for them together
    offered = bill
    for each in terms.conditions:
        if (each.is_understood or loosely) and each.is_met(count.value, _goods(bill)):
            offered = each.applied(offered, count)
    yield offered
    if loosely and offered is not bill:
        yield bill


def _goods(bill: Bill) -> Fraction:
    return _sum(Bill(bill.lines, bill.subtotal)) or Fraction(0)


def _with_usual_charge(bill: Bill, picks: Sequence[Pick], purchase: Purchase, profile: Profile) -> Bill:
    recipient = purchase.recipient
    hints = [each for each in recipient.destination()[1] if each in recipient.hints]
    address = ", ".join([*(each.span.text for each in recipient.address), *(each.span.text for each in hints)])
    shipment = Shipment(recipient.district(), address, tuple(_load(pick, profile) for pick in picks))
    if (charge := profile.delivery.charge(shipment, bill)) is not None:
        return replace(bill, delivery=Figure(Fraction(charge), origin="default"))
    # A charge comes on top, and is not known. With no district the order waits anyway.
    is_open = shipment.district and goods_in(bill)
    return Bill(tuple(Line(line.count) for line in bill.lines)) if is_open else bill


def _load(pick: Pick, profile: Profile) -> Load:
    names = [name.name.text for name in pick.offer.names if name.name] if pick.offer else []
    goods = (Good("", name, [each.span.text for each in pick.variants], pick.line.count) for name in names or [""])
    loads = [load_of(good, look_up(good, profile.catalogue)) for good in goods]
    return next((load for load in loads if load.grams), loads[0])


def _picks(item: Item, items: Sequence[Item], profile: Profile | None, *, loosely: bool) -> Iterator[Pick]:
    if not item.offers:
        yield Pick(None, tuple(item.variants), Line(item.count or ONE))
    for offer in item.offers:
        variants = _with_asked(item, offer)
        others = [other.count or ONE for other in items if offer in other.offers and other is not item]
        # Who asks "3 ta koto?" and then says "den" most likely takes three.
        asked = [offer.asked_count] if offer.asked_count and offer.asked_count.value != 1 and not others else []
        for count in [item.count] if item.count else [*asked, ONE]:
            whole = add_up([count, *others])
            prices = _prices(offer, variants, whole)
            for price in [*prices, *_other_prices(offer, prices, whole)] if loosely else prices:
                implied = price.variants if len(price.variants) == 1 else ()
                new = [v for v in implied if not any(is_same_kind(v, other) for other in (*variants, *item.dropped))]
                yield Pick(offer, (*variants, *new), _line(price, count, whole))
            if not prices:
                yield Pick(offer, variants, Line(count, _listed_price(offer, variants, count, profile)))


def _with_asked(item: Item, offer: Offer) -> tuple[Variant, ...]:
    """Who asks "XL hobe?" and then says "nibo" takes the XL."""
    kinds = [variant.kind for variant in offer.asked]
    asked = [variant for variant in offer.asked if kinds.count(variant.kind) == 1]
    return (*item.variants, *(v for v in asked if not any(is_same_kind(v, o) for o in (*item.variants, *item.dropped))))


def _prices(offer: Offer, variants: Sequence[Variant], count: Figure) -> list[Price]:
    """The prices of the last turn that has any for these variants and this count."""
    for at, prices in reversed([*enumerate(offer.prices)]):
        sums = {p.amount.value * count.value for earlier in offer.prices[:at] for p in earlier if count.value > 1}
        fitting = [p for p in prices if _fits(p, variants, count) and (p.is_whole or p.amount.value not in sums)]
        for_count = [price for price in fitting if price.count and price.count.value == count.value > 1]
        for_pack = [price for price in fitting if _is_pack_of(price, count)]
        for_variant = [p for p in fitting if any(is_same_variant(v, own) for v in variants for own in p.variants)]
        each = [price for price in fitting if not price.is_whole]
        if fitting:
            return list({p.amount.value: p for p in for_pack or for_count or for_variant or each or fitting}.values())
    only = {price.amount.value: price for price in offer.all_prices}
    is_by_weight = any(variant.kind == "weight" for variant in variants)
    return [p for p in only.values() if len(only) == 1 and not p.is_whole and not is_by_weight]


def _other_prices(offer: Offer, prices: Sequence[Price], count: Figure) -> Iterator[Price]:
    """A bundle's for a multiple of its count, and a bare one for each dozen where dozens are counted."""
    bundles = (price for price in offer.all_prices if price.is_whole and price.count)
    yield from (price for price in bundles if price not in prices and _fits(price, (), count))
    if size := _group_counted(count):
        yield from (replace(price, per=size) for price in prices if price.per == 1 and not price.is_whole)


def _may_be_by_group(pick: Pick) -> bool:
    prices = pick.offer.all_prices if pick.offer else []
    return bool(pick.line.count and _group_counted(pick.line.count) and all(price.per == 1 for price in prices))


def _group_counted(count: Figure) -> int | None:
    """12 for a count in dozens."""
    units = (number.unit for span in count.spans[:1] for number in findings_in(span.text).numbers)
    return next((GROUP_SIZES[unit] for unit in units if unit in GROUP_SIZES), None)


def _fits(price: Price, variants: Sequence[Variant], count: Figure) -> bool:
    if (
        price.count
        and price.count.value > 1
        and (count.value % price.count.value if price.is_whole else count.value < price.count.value)
    ):
        return False
    rivals = [(own, [other for other in price.variants if other.kind == own.kind != "other"]) for own in variants]
    return all(not others or any(is_same_variant(own, other) for other in others) for own, others in rivals)


def _is_pack_of(price: Price, count: Figure) -> bool:
    """Whether "5 kg" as a count is the pack that this price is for."""
    counted = {forms[0] for span in count.spans for forms in read_terms(span.text)}
    return any(variant.kind == "weight" and variant.key == counted for variant in price.variants)


def _line(price: Price, count: Figure, whole: Figure) -> Line:
    """`whole` counts the product in all its variants."""
    per = price.per or (12 if whole.value % 12 == 0 else 4)
    if price.is_whole or _is_pack_of(price, whole):
        covered = price.count.value if price.count and price.is_whole else whole.value
        return Line(count, price=Figure(price.amount.value * count.value / (covered or 1), price.amount.spans))
    return Line(count, Figure(price.amount.value / per, price.amount.spans))


def _listed_price(offer: Offer, variants: Sequence[Variant], count: Figure, profile: Profile | None) -> Figure | None:
    if not profile or not profile.catalogue:
        return None
    words, counted = [variant.span.text for variant in variants], " ".join(span.text for span in count.spans)
    found = (profile.catalogue.look_up(name.name.text, words, counted).price for name in offer.names if name.name)
    return next((Figure(price, origin="catalogue") for price in found if price), None)


def is_current(stated: Stated, purchase: Purchase) -> bool:
    """Whether the order still has the items and the district that the sum was stated for."""
    items = purchase.cart.items
    if stated.zone not in (None, purchase.recipient.zone()):
        return False
    if not stated.items or not all(item.offers for item in stated.items):
        return len(items) == 1 and all(_count(item) == _count(items[0]) for item in stated.items)

    def counts(side: Sequence[Item]) -> list[Fraction]:
        own = [[other for other in side if set(other.offers) & set(item.offers)] for item in (*items, *stated.items)]
        return [sum(map(_count, each), Fraction(0)) for each in own]

    packs = [[v for item in side for v in item.variants if _is_priced_apart(item, v)] for side in (stated.items, items)]
    return counts(items) == counts(stated.items) and all(any(is_same_variant(v, w) for w in packs[1]) for v in packs[0])


def _count(item: Item) -> Fraction:
    return (item.count or next((offer.asked_count for offer in item.offers), None) or ONE).value


def _is_priced_apart(item: Item, variant: Variant) -> bool:
    prices = [price for offer in item.offers for price in offer.all_prices]
    amounts = {price.amount.value for price in prices if any(own.kind == variant.kind for own in price.variants)}
    return len(amounts) > 1 or variant.kind == "weight"


def _sum(bill: Bill) -> Fraction | None:
    try:
        total = amounts_of(bill).total
    except UnresolvedError:
        return None
    return total.value if total else None


def _matching(options: Iterable[Priced], total: Fraction) -> list[Priced]:
    return [option for option in options if _sum(option.bill) == total]


def _is_near(bill: Bill, total: Stated, purchase: Purchase) -> bool:
    """Whether a charge that nobody named for this place, haggling, an offer or rounding accounts for the gap."""
    if (computed := _sum(bill)) is None:
        return False
    gap = total.amount.value - computed
    if abs(gap) < 1 or (
        purchase.tariff.is_for_other_district(purchase.recipient.district()) and abs(gap) <= _OTHER_CHARGE
    ):
        return True
    if gap > 0:
        is_unnamed = not bill.delivery or not bill.delivery.value or bill.delivery.origin == "default"
        return is_unnamed and gap <= MAX_UNSTATED_DELIVERY
    is_round = total.amount.value % 50 == 0 and -gap < 50
    is_lowered = total.is_haggled or any(not each.is_understood for each in purchase.terms.conditions)
    return -gap <= computed * _HAGGLED_SHARE if is_lowered else is_round


def _are_different(options: Sequence[Priced]) -> bool:
    return len({tuple((pick.offer, pick.variants) for pick in option.picks) for option in options}) > 1
