"""What a replay or a correction would give, worked out here and sent nowhere."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import orjson

from pipeline.errors import FordoError
from pipeline.extract import Extractor
from pipeline.extract.generated.repair import repair
from pipeline.records import DeadLetter, Json, Result
from pipeline.rules.destination import districts_in
from pipeline.rules.money.figure import plain
from pipeline.settings import Settings
from pipeline.stream.agents.decode import from_letter
from pipeline.task.definition import Task, load_task
from pipeline.task.fields import EvidenceKind, Field
from pipeline.text import Number, district_of, find
from pipeline.text.lexicon import WORDS


def preview_replay(extractor: Extractor, letters: Sequence[Json], settings: Settings) -> list[Result | DeadLetter]:
    return extractor.process([from_letter(letter, settings) for letter in letters])


def preview_correction(extractor: Extractor, letter: Json, values: Json, settings: Settings) -> Result | DeadLetter:
    """It needs no model: `Extractor.from_settings(settings, ladder=[])` will do."""
    if letter["task"]["name"] != extractor.task.id.name:
        raise FordoError(f"this letter is of the task {letter['task']['name']}; give the worker's --task")
    return extractor.correct(from_letter(letter, settings), letter, values)


def read_assignments(assignments: Iterable[str], task: Task) -> Json:
    """`FIELD=VALUE` as a person types it, with each value in its field's own type."""
    values = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not name:
            raise FordoError(f"--set: write FIELD=VALUE, not {assignment}")
        field = task.field_at(name if name.startswith("/") else f"/{name}")
        values[name] = read_value(text, field) if field else text
    return values


def read_order_assignments(assignments: Iterable[str], settings: Settings) -> Json:
    """For a conversation, whose task is `parcel` unless another is named."""
    return read_assignments(assignments, load_task(settings.task if "task" in settings.model_fields_set else "parcel"))


def read_value(text: str, field: Field) -> Any:
    """A value that is not understood stays text, for the schema to refuse."""
    if text == "null" and field.nullable:
        return None
    choices = [choice for choice in field.schema.get("enum", ()) if isinstance(choice, str)]
    if same := [choice for choice in choices if choice.casefold() == text.casefold()]:
        return text if text in same else same[0]
    if field.evidence == "district":
        return district_of(text) or (named.pop() if len(named := districts_in(text[:200])) == 1 else text)
    if "string" in field.types:
        return text
    if "boolean" in field.types and isinstance(truth := repair(text, field, []), bool):
        return truth
    if "number" not in field.types or field.evidence == "amount":
        text = _without_thousands_points(text)
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return _number(text, field.evidence) if field.types & {"integer", "number"} else text


def read_amount(text: str) -> int | float | str:
    return _number(_without_thousands_points(text), "amount")


def read_share(text: str) -> Fraction | None:
    """A tenth for 10%, and None for what is no percentage."""
    number = _only_number(text)
    return number.value / 100 if number and number.unit == "percent" else None


def _without_thousands_points(text: str) -> str:
    """No amount or count has three decimals, so 2.000 is two thousand."""
    return re.sub(r"(?<![\d.,])[1-9১-৯]\d{0,2}(?:\.\d{3})+(?![\d.,])(?! ?k)", lambda run: run[0].replace(".", ""), text)


def _number(text: str, evidence: EvidenceKind) -> int | float | str:
    """Unlike `repair`, it takes a unit, since the person has named the field. But 10% is not 10 taka, nor 500 g 500."""
    number = _only_number(text)
    is_other = number and evidence in ("amount", "count") and number.unit in ("percent", "measure")
    return plain(number.value) if number and not is_other else text


def _only_number(text: str) -> Number | None:
    """Such as ১,২০০, 1.5k, 500 tk or দেড় হাজার."""
    words = [word for word in find(text.rstrip("/=- ")).words if word.text not in WORDS["taka"] | {"৳"}]
    return words[0].found if len(words) == 1 and isinstance(words[0].found, Number) else None
