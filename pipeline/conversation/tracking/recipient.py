"""Whom a parcel goes to, gathered over as many turns as it takes."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from pipeline.conversation.facts.facts import Facts, TurnSpan
from pipeline.rules.destination import districts_of, places_of
from pipeline.text import Place, normalise
from pipeline.text.gazetteer import look_up


class Located(NamedTuple):
    place: Place
    span: TurnSpan


class Fragment(NamedTuple):
    """A piece of an address, and the places in it."""

    span: TurnSpan
    places: tuple[Located, ...]

    @property
    def key(self) -> str:
        return _key(self.span.text)


class Mobile(NamedTuple):
    """It has no span if the platform gave it."""

    digits: str
    span: TurnSpan | None


@dataclass
class Recipient:
    name: TurnSpan | None = None
    phone: Mobile | None = None
    address: list[Fragment] = field(default_factory=list)
    # Places that the customer named outside the address.
    hints: list[Located] = field(default_factory=list)
    risks: set[str] = field(default_factory=set)
    # Whether the details are the last order's, which any new ones replace.
    is_copy: bool = False

    @property
    def is_complete(self) -> bool:
        return bool(self.phone and self.address)

    def hear(self, turn: Facts, is_announced: bool = False) -> None:
        """`is_announced` says that the customer has spoken of a change, and not yet given it."""
        is_change = is_announced or self.is_copy or turn.act in ("change", "no") or turn.has("dropped_address")
        was_complete = self.is_complete
        hinted = turn.places("mentioned_place") or (turn.loose_places if not self.hints and turn.says("living") else [])
        self.hints = [Located(place, turn.in_turn(place.span)) for place in hinted] or self.hints
        if turn.name:
            if self.name and not is_change and _key(self.name.text) not in _key(turn.name.text):
                self._hear_second_name(self.name, turn)
            self.name = turn.name
        mobiles = [Mobile(digits, span) for digits, span in turn.phones if digits]
        if not mobiles and turn.labels["recipient"] == "this-number" and turn.sender_phone:
            mobiles = [Mobile(turn.sender_phone, None)]
        if is_change and turn.phones and not turn.address:
            self.phone = None
        if mobiles and self.phone and not is_change and mobiles[0].digits != self.phone.digits:
            self.risks.add("second_phone")
        elif mobiles:
            self.phone = mobiles[0]
            self.risks.discard("second_phone")
        if turn.address or turn.has("dropped_address"):
            self._hear_address(turn, is_change, was_complete)

    def filled_from(self, other: "Recipient") -> "Recipient":
        """With the other's details where this one has none."""
        return replace(
            self, name=self.name or other.name, phone=self.phone or other.phone, address=self.address or other.address
        )

    def address_spans(self) -> tuple[TurnSpan, ...]:
        """A courier needs the area too, though the customer may have named it only in passing."""
        has_place = not self.address or any(each.place.exact for piece in self.address for each in piece.places)
        return tuple(each.span for each in (*self.address, *(() if has_place else self.hints)))

    def destination(self) -> tuple[set[str], list[Located]]:
        """The districts that the address may mean, and the places that say so."""
        located = [each for fragment in self.address for each in fragment.places]
        located = [each for each in located if each.place.exact] or located
        districts = districts_of([each.place for each in located]) if located else set()
        hinted = districts_of([each.place for each in self.hints]) if self.hints else set()
        # Many towns have an area of the same name as one in a city.
        is_weak = all(each.place.kind not in ("district", "upazila") for each in located)
        if is_weak and located and hinted and not hinted & districts:
            return hinted | districts, [*located, *self.hints]
        if len(districts) != 1 and (narrowed := hinted & districts if districts else hinted):
            return narrowed, [*located, *self.hints]
        return districts, located

    def district(self) -> str | None:
        districts, _ = self.destination()
        return districts.pop() if len(districts) == 1 else None

    def zone(self) -> tuple[str, bool] | None:
        """What a delivery charge may depend on."""
        return (district, district == "ঢাকা" and self.is_outside_the_city()) if (district := self.district()) else None

    def is_outside_the_city(self) -> bool:
        """Savar is in Dhaka's district, and no part of the city."""
        places = [each.place for each in self.destination()[1] if self.district() in each.place.districts]
        names = (look_up(_key(place.span.text)) for place in places)
        return any(name and (name.kind == "suburb" or self.district() in name.upazilas) for name in names)

    def _hear_second_name(self, first: TurnSpan, turn: Facts) -> None:
        """Before the phone has come, the first was most likely a shop or a house, and so belongs to the address."""
        if self.phone and turn.phones:
            self.risks.add("second_name")
        else:
            self.risks.add("name_in_address")
            self.address = [Fragment(first, ()), *self.address]

    def _hear_address(self, turn: Facts, is_change: bool, was_complete: bool) -> None:
        places = [Located(place, turn.in_turn(place.span)) for group in places_of(turn.reading) for place in group]
        new = [
            Fragment(span, tuple(p for p in places if span.start <= p.span.start < span.end)) for span in turn.address
        ]
        if len(places_of(turn.reading)) > 1 or (
            any(p.kind == "district" for p in turn.loose_places) and turn.says("or")
        ):
            self.risks.add("several_places")
        dropped = [_key(span.text) for span in turn.spans("dropped_address")]
        is_whole = bool(places) and sum(len(fragment.span.text.split()) for fragment in new) > 2
        is_elsewhere = bool(places) and districts_of([each.place for each in places]).isdisjoint(self.destination()[0])
        is_whole |= is_change and is_elsewhere
        has_whole = any(old.places and len(old.span.text.split()) + is_elsewhere > 2 for old in self.address)
        # While the details are still coming, more places of the same district are more of the same address.
        is_second = is_whole and has_whole and (is_elsewhere or was_complete)
        if (
            is_change
            and not new
            and dropped
            and all(_key(p.span.text) in dropped[0] for f in self.address for p in f.places)
        ):
            self.address = []
            return
        if is_change and self.address and not is_whole and self._replace_part(dropped, new):
            return
        if is_change and self.address:
            self.risks = self.risks - {"second_address", "part_of_address"} | (
                set() if is_whole else {"part_of_address"}
            )
            self.address = [] if places or not new else self.address
            self.hints = []
        elif is_second and not any(old.key in each.key for old in self.address for each in new):
            self.risks.add("second_address")
            self.address = []
        for fragment in new:
            if not any(fragment.key in old.key for old in self.address):
                self.address = [*(old for old in self.address if old.key not in fragment.key), fragment]

    def _replace_part(self, dropped: list[str], new: list[Fragment]) -> bool:
        """Put the new pieces where the one that is taken back stood: "road 5 na, road 7"."""
        for at, old in enumerate(self.address) if len(dropped) == 1 else ():
            normal = normalise(old.span.text)
            solid = [offset for offset, letter in enumerate(normal.text) if _key(letter)]
            if dropped[0] and old.key.count(dropped[0]) == 1:
                first = old.key.index(dropped[0])
                cut = normal.span(solid[first], solid[first + len(dropped[0]) - 1] + 1)
                before, after = _piece(old, 0, cut.start), _piece(old, cut.end, len(old.span.text))
                self.address[at : at + 1] = [each for each in (before, *new, after) if each.key]
                return True
        return False


def _piece(fragment: Fragment, start: int, end: int) -> Fragment:
    whole = fragment.span
    span = TurnSpan(whole.text[start:end], whole.start + start, whole.start + end, whole.message)
    return Fragment(span, tuple(each for each in fragment.places if span.start <= each.span.start < span.end))


@lru_cache(maxsize=10_000)
def _key(text: str) -> str:
    return "".join(letter for letter in normalise(text).text if letter not in " \n,.;:-।/()")
