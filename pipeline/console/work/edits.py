"""What a clerk's edit would give, by the worker's own rules. The page shows it as they type, and sends just that."""

from dataclasses import dataclass, replace
from fractions import Fraction

from pydantic import BaseModel, Field, field_validator

from pipeline.console.views import error_views
from pipeline.console.work.bills import LiveBill, TypedBill, amounts_by_name
from pipeline.console.work.cases import Case, NoSuchCaseError
from pipeline.console.work.forms import amount_names, changes
from pipeline.conversation.clerk.amending import Amender
from pipeline.errors import FordoError
from pipeline.extract import Extractor
from pipeline.extract.completion import Completion
from pipeline.extract.correction import stored_draft
from pipeline.extract.user_rules import load_rule
from pipeline.extract.validation import validate
from pipeline.messages import Message, Original, is_too_deep
from pipeline.records import Error, Json
from pipeline.rules.destination import districts_in
from pipeline.rules.draft import Draft
from pipeline.rules.money.bill import Bill
from pipeline.rules.money.own_bill import OWN_BILL, OwnBill, has_amounts
from pipeline.rules.shop.profile import Profile, Shops
from pipeline.settings import Settings
from pipeline.stream.replay.formats import MAX_PARTS
from pipeline.stream.replay.preview import preview_correction
from pipeline.task import pointers
from pipeline.text import Number, find

# A change of these may change the amounts.
_PRICED = ("/items", "/address", "/district")
# The numbers of a chat that may be prices or charges, and how many are offered.
_LEAST_QUOTE, _MOST_QUOTE, _QUOTES = 20, 200_000, 8


class Edit(BaseModel, extra="forbid", strict=True):
    """With a `bill`, the form has no amounts. `further` has the product and quantity of a split's other orders."""

    form: Json = {}
    # The fields in which the clerk typed. Such a value counts even if it equals the old one.
    typed: list[str] = []
    bill: TypedBill | None = None
    further: list[Json] = Field(default=[], max_length=MAX_PARTS - 1)

    @field_validator("form", "further")
    @classmethod
    def _is_shallow(cls, value: object) -> object:
        if is_too_deep(value):
            raise ValueError("nested too deeply")
        return value


@dataclass(frozen=True, slots=True)
class Preview:
    """Of one order. `values` are the correction that gives it."""

    values: Json
    data: Json
    errors: tuple[Error, ...]
    amounts: Json
    bill: OwnBill | None = None
    offers: tuple[float, ...] = ()
    quoted: tuple[float, ...] = ()


class Editor:
    def __init__(self, settings: Settings, shops: Shops | None) -> None:
        self._settings, self._shops = settings, shops
        self._checker = Extractor.from_settings(settings, ladder=[])
        self.task = self._checker.task
        self._amender = Amender(self.task, Completion(self.task, settings.shop))
        self._rules = [load_rule(name) for name in settings.rule]
        self._amounts = amount_names(self.task)

    def profile_of(self, case: Case) -> Profile | None:
        return self._shops.choose(case.record.get("meta") or {}) if self._shops else None

    def preview(self, case: Case, edit: Edit) -> list[Preview]:
        """One for each order that the edit gives."""
        if not case.is_of_conversation and "original" not in case.record:  # a preview may arrive just after the send
            raise NoSuchCaseError("the message has its result, and no letter to edit")
        if not (edit.further and edit.bill and self.task.rules == "order"):
            if edit.further:
                raise FordoError("only a message of the task order can be split")
            return [self._preview(case, edit)]
        # The first order bears the delivery charge and the discount.
        bills = [edit.bill.model_copy(update={"total": "", "lines": edit.bill.lines[:1]})]
        bills += [TypedBill(lines=edit.bill.lines[at : at + 1], delivery="0") for at in range(1, len(edit.further) + 1)]
        shared = {name: value for name, value in edit.form.items() if name not in ("product", "quantity")}
        forms = [edit.form, *(shared | own for own in edit.further)]
        return [
            self._preview(case, Edit(form=form, typed=edit.typed, bill=bill), is_further=at > 0)
            for at, (form, bill) in enumerate(zip(forms, bills, strict=True))
        ]

    def view(self, previews: list[Preview], edit: Edit) -> Json:
        """`districts` are those that an ambiguous place may mean."""
        first = previews[0]
        places = (edit.form.get(name) for name in ("district", "address") if "district" not in first.data)
        districts = next((found for each in places if isinstance(each, str) and (found := districts_in(each))), set())
        return {
            "data": first.data,
            "errors": [error | {"part": at} for at, each in enumerate(previews) for error in error_views(each.errors)],
            "amounts": [each.amounts for each in previews],
            "bills": [each.bill.model_dump() for each in previews if each.bill],
            "offers": first.offers,
            "quoted": first.quoted,
            "districts": sorted(districts),
        }

    def _preview(self, case: Case, edit: Edit, *, is_further: bool = False) -> Preview:
        old = stored_draft(case.record)
        has_bill = edit.bill is not None and bool(self._amounts)
        own = {name: value for name, value in old.data.items() if not (has_bill and name in self._amounts)}
        # A later turn has overruled these. The clerk has seen that, and so sets them again.
        contested = [pointers.top(error.field) for error in old.errors if error.field and error.code == "conflict"]
        values = changes(own, edit.form, self.task, [*edit.typed, *(at[1:] for at in contested)])
        new = self._corrected(case, values)
        if not (has_bill and edit.bill and self.task.rules):
            amounts = {name: new.data.get(name) for name in self._amounts}
            return Preview(values, new.data, new.errors, amounts)
        quoted = _quoted(case, old)
        priced = _without_prices(new, self._amounts, None if is_further else old.bill) if is_further or quoted else new
        live = LiveBill(
            self.task.rules, Draft() if is_further else old, priced, edit.bill, self.profile_of(case), quoted
        )
        bill = live.work_out()
        amounts = amounts_by_name(bill, self._amounts)
        is_at_stake = any(
            pointers.top(at) in (*_PRICED, *(f"/{name}" for name in amounts)) for at in [*values, *contested]
        )
        # A conversation knows more than its events tell, so it is given the bill and not left to work it out.
        if not edit.bill.is_blank or not has_amounts(new.data, amounts) or (case.is_of_conversation and is_at_stake):
            values |= {OWN_BILL: bill.model_dump()}
            new = self._corrected(case, values)
        others = (error for error in new.errors if not (live.errors and (error.field or "")[1:] in self._amounts))
        return Preview(
            values, new.data, (*others, *live.errors), amounts, bill, tuple(live.offers), tuple(map(float, quoted))
        )

    def _corrected(self, case: Case, values: Json) -> Draft:
        if not case.is_of_conversation:
            record = preview_correction(self._checker, case.record, values, self._settings).to_dict()
            return stored_draft({"partial": record.get("data")} | record)
        text = "\n".join(f"{turn.author}: {' '.join(turn.text.split())}" for turn in case.turns)
        chat = Message(id="", uid="", original=Original(None), source={}, text=text, meta=case.record["meta"])
        amended = self._amender.amend(
            stored_draft(case.record), [values], None, chat, has_charges=_has_own_charge(case)
        )
        return validate(amended, chat, self.task, self._rules)


def _has_own_charge(case: Case) -> bool:
    """Whether the bill has a delivery charge from the chat or a person, which the profile's must not just replace."""
    return bool((case.record.get("bill") or {}).get("delivery", {"origin": "default"})["origin"] != "default")


def _quoted(case: Case, order: Draft) -> list[Fraction]:
    """A conversation leaves its prices out of the bill while a count or the delivery charge is open."""
    bill = order.bill or Bill()
    if not case.is_of_conversation or order.data.get("total_taka") or bill.total or bill.subtotal:
        return []
    if not bill.lines or any(line.unit_price or line.price for line in bill.lines):
        return []
    words = (word for turn in case.turns if turn.author == "shop" for word in find(turn.text).words)
    amounts = (word.found.value for word in words if isinstance(word.found, Number))
    return [*dict.fromkeys(amount for amount in amounts if _LEAST_QUOTE <= amount <= _MOST_QUOTE)][-_QUOTES:]


def _without_prices(draft: Draft, amounts: list[str], bill: Bill | None) -> Draft:
    data = {name: value for name, value in draft.data.items() if name not in amounts}
    return replace(draft, data=data, bill=bill and replace(bill, lines=()))
