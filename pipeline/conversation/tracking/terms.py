"""The sums that the two sides have stated: totals, discounts and bids."""

from dataclasses import dataclass, field, replace

from pipeline.conversation.facts.facts import Facts, Price
from pipeline.conversation.tracking.cart import Item, Linked
from pipeline.conversation.tracking.conditions import Condition, condition_in
from pipeline.rules.money.bill import Discount
from pipeline.rules.money.figure import Figure

_PRICES = ("unit_price", "group_price", "price")


@dataclass(frozen=True)
class Stated:
    """A sum, and the items and district that it was said of. It is outdated once a price or charge is named anew."""

    amount: Figure
    items: list[Item]
    zone: tuple[str, bool] | None = None
    is_haggled: bool = False
    is_outdated: bool = False


@dataclass
class Terms:
    total: Stated | None = None
    subtotal: Stated | None = None
    rest: Stated | None = None
    discounts: list[Discount] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    # The customer's figure that waits for the shop's answer, with the items that it is for.
    bid: tuple[Facts, list[Item]] | None = None
    _has_haggled: bool = False
    _sum_to_confirm: Facts | None = None

    def hear_customer(self, turn: Facts, linked: Linked, items: list[Item]) -> None:
        if not turn.has(*_PRICES, "total", "subtotal", "discount") and not (turn.act == "bid" and turn.has("delivery")):
            self._has_haggled |= turn.act == "bid"
            if turn.act == "yes":
                self.bid = None
            return
        if turn.act == "bid":
            self.bid, self._has_haggled = (turn, items), True
            return
        self._sum_to_confirm = turn if turn.has("total") else None
        # A customer's figure counts where the shop has named none.
        for mention, offers in linked:
            for offer in offers if mention.prices and len(offers) == 1 and not offers[0].prices else ():
                offer.prices.append(mention.prices)
        if (totals := turn.amounts("total")) and not self.total and turn.act != "plain":
            self.total = Stated(totals[-1], items)

    def hear_shop(self, turn: Facts, items: list[Item], zone: tuple[str, bool] | None) -> bool:
        """Whether the turn turns the customer's bid down, so that it is now for them to answer."""
        is_declined, totals = False, turn.amounts("total")
        if self._sum_to_confirm and turn.act in ("yes", "confirm"):  # "850 + 120 = 970 to?" "ji"
            totals = totals or self._sum_to_confirm.amounts("total") * (not turn.has(*_PRICES, "delivery"))
        self._sum_to_confirm = None
        if self.bid and (turn.act != "plain" or turn.has(*_PRICES, "total", "discount")):
            bid, self.bid = self.bid, None
            figures = {each.value for role in (*_PRICES, "total") for each in turn.amounts(role)}
            bids = {each.value for role in (*_PRICES, "total") for each in bid[0].amounts(role)}
            if turn.act in ("yes", "confirm") and not (turn.has(*_PRICES) and not figures & bids):
                self._accept(*bid, zone, is_restated=turn.has(*_PRICES))
            else:
                is_declined = not figures & bids and turn.act != "confirm"
        if turn.has("condition") or (turn.has("discount") and turn.says("provided")):
            self.conditions.append(condition_in(turn))
        is_repriced = turn.has(*_PRICES, "free_delivery", "delivery") and turn.act != "confirm"
        if self.total and not totals and is_repriced:
            self.total = replace(self.total, is_outdated=True)
        self._hear_discounts(turn)
        if totals:
            is_lowered = bool(totals[1:]) or self._is_lowered(totals[-1], items)
            self.total, self.rest = Stated(totals[-1], items, zone, self._has_haggled or is_lowered), None
        if sums := turn.amounts("subtotal"):
            self.subtotal = Stated(sums[-1], items)
        if rests := turn.amounts("rest"):
            self.rest = Stated(rests[-1], items, zone)
        return is_declined

    def _is_lowered(self, total: Figure, items: list[Item]) -> bool:
        """Whether the shop asks less than before for the same goods, as it may to keep a customer."""
        if not self.total or [(i.offers, i.count) for i in self.total.items] != [(i.offers, i.count) for i in items]:
            return False
        return total.value < self.total.amount.value or (
            self.total.is_haggled and total.value == self.total.amount.value
        )

    def _accept(self, bid: Facts, items: list[Item], zone: tuple[str, bool] | None, is_restated: bool) -> None:
        if totals := bid.amounts("total"):
            self.total = Stated(totals[-1], items, zone, is_haggled=True)
            return
        prices = [price for mention in bid.mentions for price in mention.prices]
        if len(items) == 1 and prices and not is_restated:
            for offer in items[0].offers:
                offer.prices.append((_for(items[0], prices[-1]),))
        elif sums := bid.amounts("subtotal") or (bid.amounts("price") if len(items) > 1 else []):
            self.subtotal = Stated(sums[-1], items, is_haggled=True)
        self._hear_discounts(bid)
        if self.total and (prices or self.subtotal):
            self.total = replace(self.total, is_outdated=True)

    def _hear_discounts(self, turn: Facts) -> None:
        known = {discount.amount.value for discount in self.discounts}
        for amount in (amount for amount in turn.amounts("discount") if amount.value not in known):
            self.discounts.append(Discount(amount, is_share=amount.value < 1))
            if self.total and amount.value >= 1 and not turn.has("total"):
                self.total = replace(self.total, amount=self.total.amount - amount)
            elif self.total:
                self.total = replace(self.total, is_outdated=True)


def _for(item: Item, price: Price) -> Price:
    return replace(price, count=price.count or (item.count if price.is_whole else None))
