"""Goes through a conversation's turns in order, and keeps what each order has come to."""

from dataclasses import dataclass, field, replace
from typing import Literal

from pipeline.conversation.facts.facts import Facts, TurnSpan
from pipeline.conversation.facts.loose_ends import LATE, loose_ends
from pipeline.conversation.tracking.cart import Cart, Item, Linked
from pipeline.conversation.tracking.offers import Discussion, Offer
from pipeline.conversation.tracking.payments import Payments
from pipeline.conversation.tracking.recipient import Recipient
from pipeline.conversation.tracking.tariff import Tariff
from pipeline.conversation.tracking.terms import Terms

_DAY = 86_400
_ORDERING = ("buy", "add", "new")


@dataclass(eq=False)
class Purchase:
    """One order, or the talk that may lead to one. `opening` is the turn in which the customer agreed to buy."""

    turns: list[str] = field(default_factory=list)
    opening: str | None = None
    status: Literal["open", "put_off", "cancelled"] = "open"
    # Whether the customer has said that they buy, and not only given details.
    has_chosen: bool = False
    is_shipped: bool = False
    last_choice_at: float = 0
    cart: Cart = field(default_factory=Cart)
    recipient: Recipient = field(default_factory=Recipient)
    terms: Terms = field(default_factory=Terms)
    payments: Payments = field(default_factory=Payments)
    tariff: Tariff = field(default_factory=Tariff)
    notes: list[TurnSpan] = field(default_factory=list)
    # The shop's turn that waits for the customer's answer, with its products.
    proposal: tuple[Facts, Linked] | None = None
    # The details in the shop's last summary, which count only once the customer says yes to them.
    summarised: Recipient | None = None
    risks: set[str] = field(default_factory=set)

    @property
    def is_order(self) -> bool:
        """An advertiser or a job seeker leaves a phone number too, with nothing chosen or offered."""
        is_meant = self.has_chosen or self.recipient.is_complete or any(offer.prices for offer in self.cart.offers)
        return self.opening is not None and is_meant

    def is_over(self, now: float) -> bool:
        """Whether a further item starts a new order."""
        is_old = now - self.last_choice_at > _DAY and (self.recipient.is_complete or self.status != "open")
        return self.opening is not None and (self.is_shipped or is_old)


class Tracker:
    def __init__(self) -> None:
        self.purchases = [Purchase()]
        self._discussion = Discussion()
        self._last_recipient = Recipient()
        self._was_asked_address = False

    @property
    def closed(self) -> list[Purchase]:
        """Those that no turn can change any more."""
        return self.purchases[: -1 if self._current.opening else -2]

    def hear(self, turn: Facts) -> None:
        if turn.is_past:
            self._remember(turn)
            return
        if self._starts_another(turn):
            self._start_another(turn)
        purchase = self._concerned(turn)
        purchase.turns.append(turn.id)
        is_voice = turn.attachment == "audio" and purchase.recipient.is_complete and not purchase.is_shipped
        if turn.by_shop:
            purchase.risks.discard("voice_unanswered")
        elif is_voice:
            purchase.risks.add("voice_unanswered")
        is_late = purchase.recipient.is_complete and not purchase.is_shipped
        purchase.risks |= loose_ends(turn) if is_late else loose_ends(turn) - LATE
        if turn.is_not_understood:
            purchase.risks.add("figure_not_understood")
        (self._hear_shop if turn.by_shop else self._hear_customer)(purchase, turn)
        self._was_asked_address = turn.by_shop and turn.says("address")

    @property
    def _current(self) -> Purchase:
        return self.purchases[-1]

    def _remember(self, turn: Facts) -> None:
        """A turn of an order that is long past still tells the products, the charges and the "same address"."""
        if turn.by_shop:
            self._discussion.hear_shop(turn, ())
            self._current.tariff.hear(turn, Recipient())
        else:
            self._discussion.hear_customer(turn)
            self._last_recipient.hear(turn)
        self._discussion.start_over(())

    def _starts_another(self, turn: Facts) -> bool:
        current = self._current
        if turn.act == "new" and not turn.by_shop and current.opening and current.recipient.is_complete:
            return True
        if not current.is_over(turn.at) or turn.act in ("change", "cancel", "shipped", "confirm", "propose"):
            return False
        if current.proposal:
            return False
        is_taken_back = current.status != "open" and turn.act == "buy" and not turn.has("item")
        is_about_goods = turn.has("item", "mentioned_item") or turn.has("unit_price") or turn.act in _ORDERING
        return is_about_goods and not is_taken_back

    def _start_another(self, turn: Facts) -> None:
        last = self._current
        self._last_recipient = last.recipient if last.recipient.is_complete else self._last_recipient
        if turn.act == "add" and not last.is_shipped:
            last.risks.add("added_after_a_day")
        self.purchases.append(Purchase(tariff=last.tariff.carried_over()))
        self._discussion.start_over(last.cart.offers if turn.act in _ORDERING else [])

    def _concerned(self, turn: Facts) -> Purchase:
        """A word on a parcel is about the last order, though a mere question has come since."""
        current = self._current
        is_about_parcel = turn.act in ("shipped", "change") or (turn.act == "cancel" and not self._discussion.focus)
        if current.opening is None and self.purchases[1:] and is_about_parcel:
            return self.purchases[-2]
        if self.purchases[1:] and turn.act in ("change", "cancel") and not self.purchases[-2].is_over(turn.at):
            current.risks.add("which_order")
        return current

    def _hear_customer(self, purchase: Purchase, turn: Facts) -> None:
        discussion, before = self._discussion, self._discussion.focus
        linked = discussion.hear_customer(turn)
        gives_details = bool(turn.phones) or any(len(span.text.split()) > 2 for span in turn.address)
        gives_details |= turn.labels["recipient"] != "plain" or bool(turn.address and purchase.recipient.name)
        gives_details |= self._is_for_same_recipient(purchase, turn)
        gives_details |= turn.act == "yes" and bool(purchase.summarised and purchase.summarised.is_complete)
        is_listed = turn.has("item") and (turn.has("count") or gives_details or "?" not in turn.reading.findings.text)
        is_choice = turn.act in _ORDERING or (turn.act == "plain" and is_listed)
        if turn.act == "shipped":
            purchase.is_shipped = True
        elif turn.act in ("cancel", "later"):
            self._withdraw(purchase, turn, before)
            return
        agrees = (
            is_choice
            or turn.act in ("yes", "change")
            or gives_details
            or (turn.act == "bid" and not purchase.cart.items)
        )
        self._answer_proposal(purchase, turn, agrees)
        if (is_choice or gives_details) and turn.act != "shipped":
            purchase.opening, purchase.has_chosen = purchase.opening or turn.id, purchase.has_chosen or is_choice
            if purchase.status == "cancelled" and not is_choice:
                purchase.risks.add("details_after_cancelling")
            elif purchase.status == "cancelled" and not {*discussion.focus} & {*purchase.cart.offers}:
                purchase.cart.items = []  # they buy another product, and do not take the cancellation back
            purchase.status = "open"
        if purchase.status == "cancelled" and not purchase.cart.items and turn.act == "change":
            purchase.status = "open"
        changed = purchase.cart.hear_customer(turn, linked, discussion, before if purchase.turns[1:] else [])
        if purchase.opening and (is_choice or gives_details):
            purchase.cart.take_focus(discussion)
        if changed and any(payment.covers == "all" for payment in purchase.payments.received):
            purchase.risks.add("changed_after_paying")
        if changed:
            purchase.risks.discard("shop_asked_which")
        if changed or is_choice or gives_details:
            purchase.last_choice_at = turn.at
        self._hear_details(purchase, turn)
        purchase.terms.hear_customer(turn, linked, purchase.cart.snapshot() or _asked_about(discussion))
        purchase.payments.hear(turn)
        has_details = (
            turn.has("name", "phone", "address", "dropped_address", "note") or turn.labels["payment"] != "plain"
        )
        if turn.act == "change" and not changed and not has_details and purchase.opening:
            purchase.cart.is_unclear = True
        elif has_details:
            purchase.cart.is_unclear = False

    def _withdraw(self, purchase: Purchase, turn: Facts, before: list[Offer]) -> None:
        is_about_others = purchase.cart.items and before and not set(before) & set(purchase.cart.offers)
        if is_about_others and not purchase.proposal and purchase.recipient.is_complete:
            purchase.risks.add("which_is_declined")
        elif turn.act == "cancel":
            purchase.status, purchase.proposal = "cancelled", None
        elif purchase.status == "open":
            purchase.status = "put_off"

    def _answer_proposal(self, purchase: Purchase, turn: Facts, agrees: bool) -> None:
        if not purchase.proposal or not (agrees or turn.act == "no"):
            return
        (_, linked), purchase.proposal, cart = purchase.proposal, None, purchase.cart
        offered = [offer for mention, offers in linked if mention.role != "dropped_item" for offer in offers]
        if turn.act == "no":
            self._discussion.focus = cart.offers
            purchase.status = purchase.status if cart.items else "cancelled"
            return
        purchase.status = "open"
        if turn.has("item", "pointer") and not cart.items:
            return
        if others := [offer for offer in offered if offer not in cart.offers]:
            if len(cart.items) == 1 and turn.act != "add" and not _has_made_room(linked, cart):
                cart.items = []
                cart.risks.add("added_or_replaced")
            if not turn.has("item", "pointer"):
                cart.items.append(Item(others))
        variants = [
            v for mention, _ in linked for v in (*mention.listed, *(v for e in mention.entries for v in e.variants))
        ]
        variants = [variant for variant in variants if not any(item.has(variant) for item in cart.items)]
        if (
            len(cart.items) == 1
            and len({variant.kind for variant in variants}) == len(variants)
            and not turn.has("variant")
        ):
            cart.items[0].choose(variants, is_change=True)
        counts = [mention.asked_count for mention, _ in linked if mention.asked_count]
        if len(cart.items) == len(counts) == 1:
            cart.items[0].count = counts[0]

    def _is_for_same_recipient(self, purchase: Purchase, turn: Facts) -> bool:
        """A bare "ager tai" says so too, once the shop has asked for the address."""
        is_open = self._was_asked_address and self._last_recipient.is_complete and not purchase.recipient.address
        return turn.is_for_same_recipient or (is_open and turn.says("same") and not turn.reading.marks)

    def _hear_details(self, purchase: Purchase, turn: Facts) -> None:
        purchase.recipient.hear(turn, is_announced=purchase.cart.is_unclear)
        purchase.notes += turn.spans("note")
        if self._is_for_same_recipient(purchase, turn):
            is_copy = not purchase.recipient.phone and not purchase.recipient.address
            purchase.recipient = replace(purchase.recipient.filled_from(self._last_recipient), is_copy=is_copy)
            purchase.recipient.address = [*purchase.recipient.address]
        if purchase.summarised and turn.act in ("yes", "buy"):
            purchase.recipient, purchase.summarised = purchase.recipient.filled_from(purchase.summarised), None

    def _hear_shop(self, purchase: Purchase, turn: Facts) -> None:
        discussion, cart, before = self._discussion, purchase.cart, self._discussion.focus
        had_items = bool(cart.items)
        linked = discussion.hear_shop(turn, cart.offers)
        cart.hear_shop(turn, linked, discussion)
        if purchase.terms.bid and turn.act == "yes":
            purchase.tariff.hear(purchase.terms.bid[0], purchase.recipient)
        purchase.tariff.hear(turn, purchase.recipient)
        purchase.payments.hear(turn)
        if purchase.terms.hear_shop(turn, cart.snapshot() or _asked_about(discussion), purchase.recipient.zone()):
            purchase.proposal = (turn, []) if purchase.opening else None
        # A showroom's address, or a form's example, is no summary.
        if turn.has("name", "phone", "address") and turn.is_summary:
            purchase.summarised = Recipient()
            purchase.summarised.hear(turn)
        if turn.says("which") and purchase.opening and len(discussion.recent) > 1:
            purchase.risks.add("shop_asked_which")
        if turn.act == "confirm" and purchase.status == "cancelled" and purchase.recipient.is_complete and cart.items:
            purchase.status = "open"
            purchase.risks.add("confirmed_after_cancelling")
        if turn.act == "shipped":
            purchase.is_shipped |= purchase.opening is not None
            if self._current.opening and self.purchases[1:]:  # a closed one is shared between forks
                self.purchases[-2] = replace(self.purchases[-2], is_shipped=True)
        elif turn.act == "propose" and purchase.opening:
            purchase.proposal = (turn, linked)
        elif turn.act == "cancel" and not turn.has("dropped_item"):
            self._rule_out(purchase, turn, before)
        elif had_items and not cart.items:
            purchase.status = "cancelled"
        if turn.act != "propose" and any(item.has(v) for item in cart.items for v in turn.dropped_variants):
            purchase.proposal = (turn, linked) if purchase.status == "open" else None

    def _rule_out(self, purchase: Purchase, turn: Facts, before: list[Offer]) -> None:
        """The shop says that it cannot: of the order, or of something else that the customer has asked about."""
        is_about_others = before and purchase.cart.items and not set(before) & set(purchase.cart.offers)
        if not is_about_others and not (turn.has("dropped_variant") and not _holds(purchase.cart, turn)):
            purchase.status, purchase.proposal = "cancelled", None
        elif is_about_others:
            self._discussion.focus = purchase.cart.offers


def _asked_about(discussion: Discussion) -> list[Item]:
    return [Item([offer], offer.asked_count) for offer in discussion.focus]


def _has_made_room(linked: Linked, cart: Cart) -> bool:
    """Whether the shop has already taken out the item that its substitute stands for."""
    dropped = {offer for mention, offers in linked if mention.role == "dropped_item" for offer in offers}
    return bool(dropped) and dropped.isdisjoint(cart.offers)


def _holds(cart: Cart, turn: Facts) -> bool:
    return any(item.has(variant) for item in cart.items for variant in turn.dropped_variants)
