"""The question that asks a customer for just what their whole conversation lacks."""

from collections.abc import Mapping, Sequence

from pipeline.conversation.tracking.orders import Order
from pipeline.conversation.turns import Turn, findings_in
from pipeline.extract.shape import missing
from pipeline.records import TWO_RECIPIENTS, Error
from pipeline.rules.question import Script, ask, script_of_words
from pipeline.rules.shop.profile import Profile
from pipeline.task import pointers

# Names, addresses and products read alike in Banglish and in English.
_ALIKE_ROLES = ("name", "phone", "address", "item", "mentioned_item", "variant")


def question_for(order: Order, errors: Sequence[Error], turns: Sequence[Turn], profile: Profile | None) -> str | None:
    if order.is_shipped:
        return None
    items, catalogue = order.draft.data.get("items", ()), profile.catalogue if profile else None
    lacks_size = order.lacks_size or any(catalogue and catalogue.needs_size(i["product"], i["variant"]) for i in items)
    return question_about([*errors, *[missing("/items/0/variant")] * (lacks_size and bool(items))], turns, profile)


def question_about(lacks: Sequence[Error], turns: Sequence[Turn], profile: Profile | None) -> str | None:
    """The shop's own sentences come first, and Fordo's asks for the rest."""
    if not lacks:
        return None
    script = customers_script(turns)
    whole = ask("", lacks, script)
    wording: Mapping[str, str] = {str(key): own for key, own in profile.questions.wording.items()} if profile else {}
    if not whole or not wording or any(each.key == TWO_RECIPIENTS for each in lacks):
        return whole
    # One that makes no difference to the question is covered by another, as the district is by the address.
    names = dict.fromkeys(map(_name, lacks))
    asked = [name for name in names if ask("", [each for each in lacks if _name(each) != name], script) != whole]
    rest = ask("", [each for each in lacks if _name(each) in asked and _name(each) not in wording], script)
    return " ".join(filter(None, [*map(wording.get, asked), rest])) or whole


def customers_script(turns: Sequence[Turn]) -> Script:
    words = (word for turn in turns if turn.author == "customer" for word in _own_words(turn))
    return script_of_words(words, "banglish")


def _name(error: Error) -> str:
    return str(pointers.split(error.field)[-1]) if error.field else ""


def _own_words(turn: Turn) -> list[str]:
    marks = turn.readings[0].marks if turn.readings else ()
    alike = [range(start, end) for role, start, end in marks if role in _ALIKE_ROLES and turn.text[start:end].isascii()]
    words = (word for word in findings_in(turn.text).words if not any(word.start in each for each in alike))
    return [part for word in words for part in word.text.split()]
