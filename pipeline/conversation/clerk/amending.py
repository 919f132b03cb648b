"""A person's values and payments, put into an order's draft as those of a dead letter's correction are."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from pipeline.backends.base import Request
from pipeline.conversation.tracking.orders import UNCONFIRMED_PAYMENT
from pipeline.extract.completion import Completion
from pipeline.extract.correction import corrected_draft
from pipeline.messages import Message
from pipeline.records import STALE_TOTAL, Error, Json
from pipeline.rules.draft import Draft
from pipeline.rules.money.amounts import COLLECT, waits
from pipeline.rules.money.bill import Bill, Payment
from pipeline.rules.money.figure import Figure
from pipeline.rules.money.own_bill import take_own_bill, with_own_bill
from pipeline.task.definition import Task

_TOTAL = "/total_taka"
_OTHER_CHARGE = Error("missing_field", "meaning", _TOTAL, "the delivery charge depends on the district", STALE_TOTAL)


class Amender:
    def __init__(self, task: Task, with_profile: Completion) -> None:
        self._task, self._plain, self._with_profile = task, Completion(task, None), with_profile

    def amend(self, draft: Draft, changes: Sequence[Json], paid: int | None, chat: Message, has_charges: bool) -> Draft:
        """`has_charges`: the chat names delivery charges, of which the bill keeps only the old district's."""
        # The reader has explained the chat's numbers already, so the checks of a single message's text are left out.
        request = Request(replace(chat, text=""))
        self._with_profile.refresh()
        draft = draft if paid is None else _with_paid(draft, paid)
        for values, own_bill in map(take_own_bill, changes or [{}]):
            draft = with_own_bill(self._changed(request, draft, values, has_charges), own_bill, self._task)
        return draft

    def _changed(self, request: Request, old: Draft, values: Json, has_charges: bool) -> Draft:
        typed = corrected_draft(old, values, self._task)
        new = self._plain.of_person(request, old, typed, values)
        is_moved = new.data.get("district") != old.data.get("district")
        is_unpriced = new.data.get("items") != old.data.get("items") and new.data.get("total_taka") is None
        # The shop's word in the chat outranks its profile, which only fills what the change has left open.
        if is_moved or is_unpriced or self._has_other_charge(request, old, new):
            new = self._with_profile.of_person(request, old, typed, values)
        is_open = has_charges or (new.data.get("total_taka") and not _follows_district(new))
        if is_moved and is_open and _TOTAL not in values:
            return new.without([_OTHER_CHARGE, *[waits(COLLECT)] * (COLLECT not in values)])
        return new

    def _has_other_charge(self, request: Request, old: Draft, new: Draft) -> bool:
        """Whether the bill has the profile's charge, and that may be another for the new address or items."""
        profile, charge = self._with_profile.profile_of(request.message), new.bill.delivery if new.bill else None
        is_changed = any(new.data.get(name) != old.data.get(name) for name in ("address", "items"))
        return bool(
            is_changed and charge and charge.origin == "default" and profile and not profile.delivery.is_by_district
        )


def _with_paid(draft: Draft, taka: int) -> Draft:
    payments = (Payment("part", Figure(Fraction(taka), origin="person")),) if taka else ()
    bill = replace(draft.bill or Bill(), payments=payments, rest=None, cod=True, payment_unsettled=False)
    errors = tuple(waits(COLLECT) if error.code == UNCONFIRMED_PAYMENT else error for error in draft.errors)
    return replace(draft, bill=bill, errors=errors)


def _follows_district(draft: Draft) -> bool:
    """Whether the total is a person's, or holds the profile's charge for the district that the order now has."""
    bill = draft.bill or Bill()
    figure = bill.total or bill.delivery
    return figure is not None and figure.origin in ("person", "default")
