"""What the customer has chosen so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pipeline.conversation.facts.facts import Entry, Facts, Mention, Variant
from pipeline.conversation.facts.likeness import is_same_kind, is_same_variant
from pipeline.conversation.tracking.offers import Choice, Discussion, Offer
from pipeline.rules.money.figure import ONE, Figure

Linked = Sequence[tuple[Mention, list[Offer]]]


@dataclass(eq=False)
class Item:
    """`offers` are all that it may be: none while the product is not known, and several while it is ambiguous."""

    offers: list[Offer]
    count: Figure | None = None
    variants: list[Variant] = field(default_factory=list)
    dropped: list[Variant] = field(default_factory=list)
    # Whether the product was only inferred, so that the shop's summary knows better.
    is_inferred: bool = False

    def choose(self, variants: Sequence[Variant], *, is_change: bool = False) -> None:
        """A variant replaces one of its kind. Colours and unknown words stand side by side, unless this is a change."""
        same_kind = is_same_kind if is_change else lambda old, new: old.kind == new.kind
        self.drop([old for old in self.variants if any(same_kind(old, new) for new in variants)])
        self.variants += variants
        self.dropped = [old for old in self.dropped if not any(is_same_variant(old, new) for new in variants)]

    def drop(self, variants: Sequence[Variant]) -> None:
        self.variants = [old for old in self.variants if not any(is_same_variant(old, other) for other in variants)]
        self.dropped += variants

    def has(self, variant: Variant) -> bool:
        return any(is_same_variant(variant, own) for own in self.variants)


class Cart:
    def __init__(self) -> None:
        self.items: list[Item] = []
        # What makes the items doubtful, by the names of `judging/risks.py`.
        self.risks: set[str] = set()
        self.is_unclear = False
        self.has_other_summary = False
        # Whether the customer has chosen something more, and it is not known what.
        self._has_unknown = False

    @property
    def offers(self) -> list[Offer]:
        return list(dict.fromkeys(offer for item in self.items for offer in item.offers))

    def snapshot(self) -> list[Item]:
        return [Item(item.offers, item.count, [*item.variants], item.dropped) for item in self.items]

    def hear_customer(self, turn: Facts, linked: Linked, discussion: Discussion, before: list[Offer]) -> bool:
        """Whether the turn chose or changed anything. `before` is what was under discussion until this turn."""
        dropped = [offer for mention, offers in linked if mention.role == "dropped_item" for offer in offers]
        removed = self.remove(dropped)
        chosen = [(mention, offers) for mention, offers in linked if mention.role == "item"]
        entries = [entry for mention, _ in linked if mention.role != "item" for entry in mention.entries]
        self.risks |= {"alternatives"} if turn.has_alternatives else set()
        is_other = turn.act == "change" and not turn.has("name", "phone", "address") and self._others(discussion.focus)
        pointed = [mention for mention, _ in linked if mention.pointer]
        if chosen:
            is_first = not self.items and all(before != offers for _, offers in chosen)
            if is_first and not pointed and (entries or turn.opens_with_another):  # "den ekta. Ar ..."
                self._choose_discussed(
                    entries, [o for o in before if all(o not in own for _, own in chosen)], discussion
                )
            self._choose_named(chosen, turn, removed, before, is_fresh=is_first and bool(self.items))
            self.items += self._pointed(pointed, discussion, None)
            is_loose = turn.has("pointer") and not pointed and len(discussion.recent) > 1
            self.risks |= {"pointer_not_understood"} if is_loose else set()
            if turn.says("only") and any(not {*item.offers} & {*discussion.focus} for item in self.items):
                self.items = [item for item in self.items if {*item.offers} & {*discussion.focus} or turn.act == "add"]
        elif turn.pointers and self._choose_pointed(turn, pointed, entries, discussion):
            pass
        elif entries or turn.act in ("buy", "add") or is_other:
            self._choose_unnamed(turn, entries, discussion)
        new = [variant for mention, _ in linked for entry in mention.entries for variant in entry.variants]
        taken_back = [old for old in turn.dropped_variants if not any(is_same_variant(old, each) for each in new)]
        holding = [item for item in self.items if any(map(item.has, taken_back))]
        if not new and any(
            item.offers == other.offers for item in holding for other in self.items if other not in holding
        ):
            self.items = [item for item in self.items if item not in holding]  # "white ta bad", of three colours
        for item in self.items:
            item.drop([old for old in taken_back if item.has(old) or len(self.items) == 1])
        self.is_unclear &= not (chosen or entries or removed)
        self.has_other_summary &= turn.act not in ("change", "no")
        self._has_unknown |= turn.has("pointer") or (turn.act == "add" and not chosen)
        return bool(chosen or entries or dropped or is_other or turn.pointers or turn.has("dropped_variant"))

    def hear_shop(self, turn: Facts, linked: Linked, discussion: Discussion) -> None:
        self.remove([offer for mention, offers in linked if mention.role == "dropped_item" for offer in offers])
        for item in self.items:
            item.offers = [kind for offer in item.offers for kind in offer.varieties or [offer]]
            if not item.offers:
                item.offers = [*discussion.focus]
        listed = [(mention, offers) for mention, offers in linked if mention.role == "item" or not mention.name]
        listed = [(mention, offers) for mention, offers in listed if mention.name or mention.entries]
        if listed and turn.act != "propose" and self.items:
            self._check_summary(listed, turn)

    def take_focus(self, discussion: Discussion) -> None:
        """Agreeing with no word on the product is agreeing to the one under discussion."""
        if not self.items:
            priced = [offer for offer in discussion.recent if offer.prices and offer.is_available]
            if len(priced) == 1 and discussion.focus and not any(o.prices or o.shop_names for o in discussion.focus):
                discussion.focus = priced  # the last question was about a feature, since it got no price
                self.risks.add("past_a_question")
            self.items = [Item([offer for offer in discussion.focus if offer.is_available])]
            if any(offer.prices and offer.is_available for offer in discussion.recent if offer not in discussion.focus):
                self.risks.add("latest_of_several")
            self.items[0].is_inferred = len(discussion.recent) > 1

    def remove(self, offers: Sequence[Offer]) -> list[Item]:
        removed = [item for item in self.items if item.offers and all(offer in offers for offer in item.offers)]
        self.items = [item for item in self.items if item not in removed]
        for item in self.items:
            item.offers = [offer for offer in item.offers if offer not in offers]
        return removed

    def _others(self, offers: Sequence[Offer]) -> list[Offer]:
        return [offer for offer in offers if offer not in self.offers and offer.is_available]

    def _choose_named(
        self, chosen: Linked, turn: Facts, removed: list[Item], before: list[Offer], *, is_fresh: bool
    ) -> None:
        """`is_fresh` says that the items so far were chosen in this same turn."""
        self.risks.discard("latest_of_several")
        old, is_alone = [] if is_fresh else [*self.items], len(chosen) == 1 and not is_fresh
        for mention, offers in chosen:
            entries = [Entry(e.count, _with_colours(e.variants, mention)) for e in mention.entries or [Entry(None, ())]]
            own = [item for item in old if set(item.offers) & set(offers)]
            if not own and turn.act != "add":
                own = [item for item in old if not item.offers or (len(item.offers) > 1 and is_alone)][:1]
            if not own and not old and not removed and is_alone and self._is_other_name(mention, offers, before):
                offers = before
            if own:
                for item in own:
                    item.offers = [offer for offer in item.offers if offer in offers] or [*offers]
                self._update(own, entries, turn)
                continue
            replaced = removed
            if turn.act == "change" and not turn.has("dropped_item") and is_alone and old:
                replaced, self.items = old, []
                self.risks |= {"all_replaced"} if len(old) > 1 and not turn.says("only") else set()
            elif old and turn.act != "add" and not turn.has("dropped_item"):
                self.risks.add("added_or_replaced")
            if any(not entry.count for entry in entries) and any(i.count and i.count.value != 1 for i in replaced):
                self.risks.add("count_after_replacement")
            sizes = [variant for item in replaced[:1] for variant in item.variants if variant.kind == "size"]
            for entry in entries:
                self.items.append(Item([*offers], entry.count, [*sizes], is_inferred=not any(o.prices for o in offers)))
                self.items[-1].choose(entry.variants)

    def _is_other_name(self, mention: Mention, offers: list[Offer], before: list[Offer]) -> bool:
        """A new word, while one product is under discussion, is most likely the customer's name for that one."""
        if len(before) != 1 or not before[0].prices or not before[0].is_available or offers[0].names != [mention]:
            return False
        before[0].add_name(mention, by_shop=False)
        offers[0].words.clear()
        self.risks.add("other_name")
        return True

    def _choose_discussed(self, entries: list[Entry], before: list[Offer], discussion: Discussion) -> None:
        for entry in entries or [Entry(None, ())]:
            offers = [offer for offer in discussion.recent if _lists_any(offer, entry.variants)] if before[1:] else []
            if offers := offers or [offer for offer in before if offer.prices and offer.is_available]:
                self.items.append(Item(offers, entry.count, [*entry.variants], is_inferred=True))
                self.risks |= set() if entries else {"taken_in_passing"}

    def _choose_pointed(
        self, turn: Facts, pointed: list[Mention], entries: list[Entry], discussion: Discussion
    ) -> bool:
        old = self.items[0] if len(self.items) == 1 and turn.act != "add" else None
        if not pointed:
            pointed = [Mention(None, "", (), (), tuple(entries), (), None, (), pointer=each) for each in turn.pointers]
        if not (items := self._pointed(pointed, discussion, old)):
            return False
        self.items = [*self.items, *items] if turn.act == "add" else items
        self.risks.discard("latest_of_several")
        discussion.focus = [offer for item in items for offer in item.offers]
        return True

    def _pointed(self, mentions: list[Mention], discussion: Discussion, old: Item | None) -> list[Item]:
        """`old` is the item that they replace, whose count and variants they keep."""
        items: dict[Choice, Item] = {}
        for mention in mentions:
            choices, entry = discussion.pointed_at(mention.pointer), (*mention.entries, Entry(None, ()))[0]
            if not choices:
                self.risks.add("pointer_not_understood")
            if len(choices) > 1 and entry.count and entry.count.value > 1:
                self.risks.add("count_for_several")
            for choice in choices:
                kept = old.variants if old and choice.offer in old.offers else []
                item = Item([choice.offer], entry.count or (old.count if old else None), [*kept], is_inferred=True)
                items.setdefault(choice, item).choose([*choice.variants, *entry.variants])
        return [*items.values()]

    def _choose_unnamed(self, turn: Facts, entries: list[Entry], discussion: Discussion) -> None:
        others = self._others(discussion.focus)
        is_open = any(len(item.offers) != 1 for item in self.items)
        if self.items and others and not is_open and len(others) == len(discussion.focus):
            # Since their last choice, the customer has asked about something else.
            if turn.act != "add":
                self.risks.add("added_or_replaced")
            new = [Item([*others], entry.count, [*entry.variants]) for entry in entries or [Entry(None, ())]]
            self.items = [*([] if turn.act == "change" else self.items), *new]
            return
        self.take_focus(discussion)
        for item in self.items:
            if len(item.offers) > 1 and len(discussion.focus) == 1:
                item.offers = [*discussion.focus]
        if entries or turn.act == "add":
            self._update(self._meant(turn, entries, discussion), entries or [Entry(None, ())], turn)

    def _meant(self, turn: Facts, entries: list[Entry], discussion: Discussion) -> list[Item]:
        """Of several products, the one that a bare size or count is about."""
        if len(self.offers) < 2 or len(self.items) < 2:
            return self.items
        variants = [variant for entry in entries for variant in entry.variants]
        holding = [item for item in self.items if any(map(item.has, turn.dropped_variants))]
        alike = [
            i for i in self.items if any(is_same_kind(v, own) for v in variants for own in i.variants + _listed(i))
        ]
        attended = [item for item in self.items if set(item.offers) & set(discussion.focus)]
        meant = next((items for items in (holding, alike, attended) if len(items) == 1), None)
        if not meant:
            self.risks.add("which_item")
        return meant or self.items[-1:]

    def _update(self, items: list[Item], entries: list[Entry], turn: Facts) -> None:
        first = items[0]
        for item in items:
            if len(item.offers) > 1:
                variants = [variant for entry in entries for variant in entry.variants]
                item.offers = [offer for offer in item.offers if _lists_any(offer, variants)] or item.offers
        if turn.act == "add":
            for entry in entries:
                self._add_more(items, entry)
        elif len(entries) > 1:
            shared = [v for v in first.variants if not any(is_same_kind(v, w) for e in entries for w in e.variants)]
            at = self.items.index(first)
            self.items = [item for item in self.items if item not in items]
            self.items[at:at] = [Item([*first.offers], entry.count, [*shared, *entry.variants]) for entry in entries]
        else:
            count, variants = entries[0].count, [*entries[0].variants]
            if len(items) > 1 and count and not variants and count.value == sum((i.count or ONE).value for i in items):
                return  # the sum of what they have chosen
            if len(items) > 1:
                meant = [item for item in items if any(map(item.has, [*turn.dropped_variants, *variants]))]
                if len(meant) != 1 and (count or variants):
                    self.risks.add("which_item")
                items = meant if len(meant) == 1 else items
            is_second = count and first.count and variants and turn.act != "change" and _differs(first, variants)
            if is_second:
                self.risks.add("added_or_replaced")
            for item in items:
                item.choose(variants, is_change=turn.act == "change")
                item.count = count or item.count

    def _add_more(self, items: list[Item], entry: Entry) -> None:
        if not entry.count and not entry.variants:
            self.risks.add("nothing_added")
            return
        same = [item for item in items if not _differs(item, entry.variants)]
        if len(same) == 1 and (entry.count or not entry.variants):
            same[0].count = (same[0].count or ONE) + (entry.count or ONE)
            if entry.variants and not all(map(same[0].has, entry.variants)):
                self.risks.add("which_item")
            return
        self.items.append(Item([*items[0].offers], entry.count, [*entry.variants]))
        if len(same) > 1 or len(items[0].variants) > len(entry.variants):
            self.risks.add("which_item")

    def _check_summary(self, listed: Linked, turn: Facts) -> None:
        """The shop's list settles what the customer left open, and must agree with the rest."""
        if turn.is_summary:
            self._take_unmatched([(mention, offers) for mention, offers in listed if mention.name])
        differs = False
        for mention, offers in listed:
            own = [item for item in self.items if set(item.offers) & set(offers)]
            if not own:
                differs |= mention.role == "item"
                continue
            if not mention.name and len(self.offers) > 1 and len(self.items) > 1:
                continue
            for item in own if mention.name else ():
                item.offers = [*offers]
                self.risks -= {"latest_of_several", "pointer_not_understood"}
            is_repeated = sum(other == offers for _, other in listed) > 1
            if len(own) == len(mention.entries) == 1 and not is_repeated and not mention.listed:
                differs |= self._differs_from_summary(own[0], mention.entries[0])
        if turn.act == "confirm" or (differs and (turn.is_summary or turn.act == "yes")):
            self.has_other_summary = differs

    def _take_unmatched(self, listed: Linked) -> None:
        """The products that only the summary names take the places of those that were only inferred."""
        unmatched = [offers for _, offers in listed if not {*offers} & {*self.offers}]
        named = {offer for _, offers in listed for offer in offers}
        inferred = [item for item in self.items if item.is_inferred and not named & {*item.offers}]
        if unmatched and (len(unmatched) == len(inferred) or (self._has_unknown and len(unmatched) > len(inferred))):
            added = [Item([]) for _ in unmatched[len(inferred) :]]
            self.items += added
            for item, offers in zip([*inferred, *added], unmatched, strict=True):
                item.offers, item.is_inferred = [*offers], False
            self.risks = self.risks - {"nothing_added"} | {"items_from_summary"}
            self._has_unknown = False

    def _differs_from_summary(self, item: Item, entry: Entry) -> bool:
        if entry.count and not item.count and entry.count.value != 1:
            asked = [o.asked_count.value for o in item.offers if o.asked_count and o.asked_count is not entry.count]
            self.risks |= set() if entry.count.value in asked else {"count_from_shop"}
            item.count = entry.count
        differing = [v for v in entry.variants if v.kind != "other" and _differs(item, [v], exactly=True)]
        if not differing and not _differs(item, entry.variants):
            item.choose(
                [v for v in entry.variants if not item.has(v) and not any(is_same_variant(v, d) for d in item.dropped)]
            )
        return bool(differing) or bool(entry.count and item.count and entry.count.value != item.count.value)


def _with_colours(variants: tuple[Variant, ...], mention: Mention) -> tuple[Variant, ...]:
    return variants if any(variant.kind == "colour" for variant in variants) else (*mention.colours, *variants)


def _differs(item: Item, variants: Sequence[Variant], *, exactly: bool = False) -> bool:
    """Whether the item has another variant of one of these kinds."""
    return any(
        not item.has(new) and any(old.kind == new.kind if exactly else is_same_kind(old, new) for old in item.variants)
        for new in variants
    )


def _listed(item: Item) -> list[Variant]:
    return [variant for offer in item.offers for variant in offer.listed]


def _lists_any(offer: Offer, variants: Sequence[Variant]) -> bool:
    own = [*offer.listed, *(colour for name in offer.shop_names for colour in name.colours)]
    return any(is_same_variant(variant, other) for variant in variants for other in own)
