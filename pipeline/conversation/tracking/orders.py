"""From a purchase to the draft of its parcel, with what keeps it from standing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from pipeline.conversation.facts.facts import TurnSpan, Variant
from pipeline.conversation.facts.likeness import is_same_kind, is_same_variant
from pipeline.conversation.tracking.cart import Item
from pipeline.conversation.tracking.pricing import Pick, Priced, is_current, price_purchase
from pipeline.conversation.tracking.recipient import Recipient
from pipeline.conversation.tracking.terms import Stated
from pipeline.conversation.tracking.tracker import Purchase
from pipeline.records import Error, Evidence, Json
from pipeline.rules.draft import Draft
from pipeline.rules.money.amounts import COLLECT, with_amounts
from pipeline.rules.money.bill import Bill, Payment, amounts_of
from pipeline.rules.money.figure import ONE, plain
from pipeline.rules.reading import UnresolvedError
from pipeline.rules.shop.profile import Profile

UNCONFIRMED_PAYMENT = "unconfirmed_payment"


@dataclass(frozen=True, slots=True)
class Order:
    """What a purchase has come to. With no errors in its draft it stands, unless it is cancelled."""

    opening: str
    turns: tuple[str, ...]
    draft: Draft
    is_cancelled: bool = False
    is_shipped: bool = False
    note: str | None = None
    lacks_size: bool = False
    check: str = "none"
    risks: frozenset[str] = frozenset()
    # For each item, all that the turns call it.
    names: tuple[frozenset[str], ...] = ()

    @property
    def stands(self) -> bool:
        return not self.is_cancelled and not self.draft.errors

    @property
    def is_incomplete(self) -> bool:
        return any(error.code == "missing_field" for error in self.draft.errors)


def orders_of(purchases: Sequence[Purchase], profile: Profile | None) -> list[Order]:
    return [_order(each, each.opening, profile) for each in purchases if each.opening and each.is_order]


@lru_cache(maxsize=500)
def _order(purchase: Purchase, opening: str, profile: Profile | None) -> Order:
    cart, recipient = purchase.cart, purchase.recipient
    is_put_off = purchase.status == "put_off"
    if purchase.status == "cancelled" or (is_put_off and not recipient.is_complete):
        return Order(opening, tuple(purchase.turns), Draft(), is_cancelled=True)
    priced, data, evidence = price_purchase(purchase, profile), dict[str, object](), dict[str, Evidence]()
    errors = [*_put_items(cart.items, priced, profile, data, evidence), *_put_recipient(recipient, data, evidence)]
    bill = _with_payments(priced, purchase, has_counts=all("quantity" in item for item in _items(data)))
    draft = with_amounts(Draft(data, evidence, tuple(errors), bill=bill), "parcel")
    if priced.check == "mismatch":
        draft = draft.without([_error("conflict", "/total_taka", "the shop's total is not what its prices come to")])
    if purchase.payments.is_due or (profile and profile.defaults.cod is False and not purchase.payments.received):
        cause = "a payment is asked for, promised or claimed, and the shop has not acknowledged it"
        draft = draft.without([_error(UNCONFIRMED_PAYMENT, COLLECT, cause)])
    draft = replace(draft, errors=(*draft.errors, *_open_questions(purchase, is_put_off)))
    risks = purchase.risks | cart.risks | recipient.risks | priced.risks | {*_item_risks(cart.items, priced.picks)}
    if purchase.payments.received and "total_taka" in draft.data and draft.data.get("collect_taka") is None:
        risks.add("payment_of_unknown_size")
    if not _fits_rest(purchase, draft):
        risks.add("other_rest")
    note = "; ".join(dict.fromkeys(span.text for span in purchase.notes)) or None
    lacks_size = any(map(_lacks_size, priced.picks))
    names = tuple(frozenset(n.name.text for n in p.offer.names if n.name) for p in priced.picks if p.offer)
    turns, is_shipped = tuple(purchase.turns), purchase.is_shipped
    return Order(opening, turns, draft, False, is_shipped, note, lacks_size, priced.check, frozenset(risks), names)


def _open_questions(purchase: Purchase, is_put_off: bool) -> Iterator[Error]:
    if purchase.cart.has_other_summary:
        yield _error("conflict", "/items", "the shop's summary names other goods or counts than were asked for")
    if purchase.cart.is_unclear:
        yield _error("ambiguous_field", "/items", "it is not clear what the customer wants changed")
    if purchase.proposal or purchase.terms.bid:
        yield _error("ambiguous_field", None, "an offer of another price or product is not answered")
    if is_put_off:
        yield _error("ambiguous_field", None, "the customer has put the order off")


def _put_items(
    items: Sequence[Item], priced: Priced, profile: Profile | None, data: Json, evidence: dict[str, Evidence]
) -> list[Error]:
    names = [_name(pick, item) for pick, item in zip(priced.picks, items, strict=True)]
    if priced.is_ambiguous:
        return [_error("ambiguous_field", "/items", "the customer may mean one of several products or packs")]
    if not names or not all(names):
        return [_error("missing_field", "/items", "no turn names the product")]
    data["items"] = []
    for at, (name, pick) in enumerate(zip(filter(None, names), priced.picks, strict=True)):
        spans = tuple(
            variant.span for variant in pick.variants if variant.span.text.lower() not in name.text.lower().split()
        )
        data["items"].append({"product": name.text, "variant": [span.text for span in spans]})
        evidence[f"/items/{at}/product"] = Evidence("message", (name,))
        evidence[f"/items/{at}/variant"] = Evidence("message", spans)
        if (count := pick.line.count) and count is not ONE:
            data["items"][at]["quantity"], evidence[f"/items/{at}/quantity"] = plain(count.value), count.evidence
        elif profile and profile.defaults.quantity == 1:
            data["items"][at]["quantity"], evidence[f"/items/{at}/quantity"] = 1, Evidence("default")
    return []


def _name(pick: Pick, item: Item) -> TurnSpan | None:
    """One that holds a colour that was not chosen will not do."""
    names = pick.offer.ranked_names() if pick.offer else []

    def is_other(colour: Variant) -> bool:
        is_dropped = any(is_same_variant(colour, other) for other in item.dropped)
        rivals = [variant for variant in pick.variants if variant.kind == colour.kind]
        return is_dropped or (bool(rivals) and not any(is_same_variant(colour, other) for other in rivals))

    fitting = [name.name for name in names if name.name and not any(map(is_other, name.colours))]
    return fitting[0] if fitting else next((_without_colour(n.name, n.colours) for n in names if n.name), None)


def _without_colour(name: TurnSpan, colours: Sequence[Variant]) -> TurnSpan:
    """The longer side of the name, before or after its colours."""
    first, last = colours[0].span.start - name.start, colours[-1].span.end - name.start
    text = max(name.text[:first].strip(" ,-("), name.text[last:].strip(" ,-)"), key=len)
    start = name.start + name.text.index(text)
    return TurnSpan(text, start, start + len(text), name.message)


def _put_recipient(recipient: Recipient, data: Json, evidence: dict[str, Evidence]) -> Iterator[Error]:
    if recipient.name:
        data["name"], evidence["/name"] = recipient.name.text, Evidence("message", (recipient.name,))
    if phone := recipient.phone:
        data["phone"], evidence["/phone"] = phone.digits, Evidence("message", (phone.span,) if phone.span else ())
    else:
        yield _error("missing_field", "/phone", "no turn gives the recipient's mobile number")
    if spans := recipient.address_spans():
        lines = [line.strip(" ,") for span in spans for line in span.text.splitlines()]
        data["address"], evidence["/address"] = ", ".join(filter(None, lines)), Evidence("message", spans)
    else:
        yield _error("missing_field", "/address", "no turn gives the address")
    districts, located = recipient.destination()
    if len(districts) == 1:
        data["district"] = districts.pop()
        evidence["/district"] = Evidence(
            "message", tuple(e.span for e in located if data["district"] in e.place.districts)
        )
    elif districts:
        yield _error("ambiguous_field", "/district", f"the destination could be {' or '.join(sorted(districts))}")
    else:
        yield _error("missing_field", "/district", "no turn names a known district, upazila or area")


def _with_payments(priced: Priced, purchase: Purchase, has_counts: bool) -> Bill:
    """Where the shop assumes no count, a unit price gives no total."""
    bill, payments = priced.bill, tuple(purchase.payments.received)
    if not has_counts and priced.check != "exact":
        bill = replace(bill, lines=tuple(replace(line, unit_price=None, count=None) for line in bill.lines))
    if any(payment.covers == "delivery" for payment in payments) and not bill.delivery and bill.total:
        charges = purchase.tariff.charges(purchase.recipient, None)
        payments = tuple(Payment("delivery", charges[0]) if p.covers == "delivery" and charges else p for p in payments)
    rest = _current_rest(purchase)
    is_all_paid = any(payment.covers == "all" for payment in payments)
    bill = replace(bill, payments=payments, cod=not is_all_paid)
    try:
        is_open = rest and payments and not is_all_paid and amounts_of(bill).collect is None
    except UnresolvedError:
        return bill
    return replace(bill, rest=rest.amount) if rest and is_open else bill


def _current_rest(purchase: Purchase) -> Stated | None:
    """What the shop said is left to pay, unless the items have changed since."""
    rest = purchase.terms.rest
    return rest if rest and is_current(rest, purchase) else None


def _fits_rest(purchase: Purchase, draft: Draft) -> bool:
    rest = _current_rest(purchase)
    return not rest or rest.amount.value == draft.data.get("collect_taka", rest.amount.value)


def _item_risks(items: Sequence[Item], picks: Sequence[Pick]) -> Iterator[str]:
    for item, pick in zip(items, picks, strict=True):
        kinds = [variant.kind for variant in pick.variants if variant.kind != "other"]
        if len(set(kinds)) < len(kinds):
            yield "two_of_a_kind"
        if not item.count and pick.offer and pick.offer.asked_count and pick.offer.asked_count.value != 1:
            yield "count_only_asked"
        if any(not any(is_same_kind(old, new) for new in pick.variants) for old in item.dropped):
            yield "variant_only_dropped"
        prices = pick.offer.all_prices if pick.offer else []
        if any(old.kind == "weight" for old in item.dropped) and not any(price.variants for price in prices):
            yield "other_pack"
        yield from pick.offer.risks if pick.offer else ()
        if pick.offer and len({variant.key for variant in pick.offer.listed}) > 1 and not pick.variants:
            yield "variant_unchosen"
        if pick.offer and len(pick.offer.names) == 1 and not pick.offer.is_answered and items[1:]:
            yield "item_unanswered"


def _lacks_size(pick: Pick) -> bool:
    sizes = {variant.key for variant in pick.offer.listed if variant.kind == "size"} if pick.offer else set()
    return len(sizes) > 1 and not any(variant.kind == "size" for variant in pick.variants)


def _items(data: Json) -> list[Json]:
    return list(data.get("items", ()))


def _error(code: str, pointer: str | None, cause: str) -> Error:
    return Error(code, "meaning", pointer, cause)
