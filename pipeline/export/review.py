"""Which of an export's parcels a person must look at first."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pipeline.errors import FordoError
from pipeline.export.bookings import Parcel
from pipeline.export.couriers import courier_faults
from pipeline.export.ledger import Trace
from pipeline.messages import make_uid
from pipeline.records import Json
from pipeline.rules.shop.holds import is_of_conversation, reasons_to_hold, repeat_key
from pipeline.rules.shop.profile import Profile, Profiles
from pipeline.rules.shop.sending import CourierName


class Review:
    """Conversations are always checked. Single messages are if `checks_all`, or if their profile has `[hold]`."""

    def __init__(
        self, profiles: Profiles | None, courier: CourierName | None, checks_all: bool, allowed: Iterable[str]
    ) -> None:
        self._profiles, self._courier, self._checks_all = profiles, courier, checks_all
        self._allowed, self._now = {invoice.strip().upper() for invoice in allowed}, time.time()

    def trace(self, parcel: Parcel) -> Trace:
        """A profile's pages are one shop. A parcel with no time counts as ordered now."""
        record = parcel.record
        profile = self._profile(record)
        key = make_uid(profile.name if profile else str(record["meta"].get("shop")).casefold(), repeat_key(record))
        return Trace(parcel.booking.invoice, key, self._now if parcel.sent is None else parcel.sent)

    def hold(self, parcels: Sequence[Parcel], earlier: Iterable[Trace]) -> dict[str, str]:
        """The reasons, by invoice. Of two parcels that repeat each other, the later is held."""
        held, times = {}, defaultdict[str, list[float]](list)
        known = {parcel.booking.invoice for parcel in parcels}
        for trace in earlier:
            times[trace.key].append(trace.sent)
            known.add(trace.invoice)
        if unknown := self._allowed - known:
            raise FordoError(f"--allow: no parcel has the invoice {min(unknown)}")
        for trace, parcel in sorted(((self.trace(each), each) for each in parcels), key=lambda pair: pair[0].sent):
            reasons = self._reasons(parcel, (trace.sent - other for other in times[trace.key]))
            if reasons and trace.invoice not in self._allowed:
                held[trace.invoice] = "; ".join(reasons)
            times[trace.key].append(trace.sent)
        return held

    def _reasons(self, parcel: Parcel, gaps: Iterable[float]) -> list[str]:
        record = parcel.record
        profile = self._profile(record)
        errors = courier_faults(parcel.booking, self._courier) if self._courier else []
        if self._checks_all or is_of_conversation(record) or (profile and profile.hold):
            holds = reasons_to_hold(record, profile.hold if profile else None, gaps)
            errors += [hold for hold in holds if hold.code not in (record.get("accepted") or ())]
        reasons = [error.message for error in errors]
        if self._profiles and self._profiles.faults and not self._profiles.serves(record["meta"]):
            reasons.append("the shop has no profile that can be read, so its block list is not known")
        if profile and profile.courier and is_of_conversation(record):
            reasons.append("the shop's orders are booked by the gateway, so this one could be booked twice")
        return reasons

    def _profile(self, record: Json) -> Profile | None:
        return self._profiles.choose(record["meta"]) if self._profiles else None
