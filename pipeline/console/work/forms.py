"""From a task to the form that a clerk fills, and from the filled form to a correction."""

import string
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from pipeline.records import Json
from pipeline.rules.money.amounts import AMOUNTS
from pipeline.stream.replay.preview import read_value
from pipeline.task import pointers
from pipeline.task.definition import Task, built_in_tasks
from pipeline.task.fields import Field
from pipeline.text.lexicon import read_rows

_ABSENT = object()


def describe_task(task: Task) -> Json:
    """`built_in` says whether the page's own words for fields and labels are meant for this task."""
    built_in = bool(task.rules) or task.id.name in built_in_tasks()
    return {"name": task.id.name, "built_in": built_in, "form": _describe(task.root)} | _bill(task)


def amount_names(task: Task) -> list[str]:
    """The total, and then the amount to collect, if the task has a bill and kept the fields that it needs."""
    needed = {"order": ("/product", "/quantity"), "parcel": ("/items/*/product", "/items/*/quantity")}
    if not task.rules or not task.fields.keys() >= {*needed[task.rules], *AMOUNTS[task.rules]}:
        return []
    return [at[1:] for at in AMOUNTS[task.rules]]


def changes(partial: Json, form: Json, task: Task, typed: Collection[str] = ()) -> Json:
    """What the clerk changed, by pointer, and the fields named in `typed` in any case. The rest keeps its evidence.

    A form leaves out what is blank, and holds null only where the clerk said that there is no value.
    """
    untyped = {name: value for name, value in partial.items() if name not in typed or name not in form}
    return dict(_changes(untyped, form, task.root, ""))


def _bill(task: Task) -> Json:
    return {"amounts": amount_names(task), "has_sheet": task.rules == "parcel"}


def _describe(field: Field) -> Json:
    described = {
        "kind": _kind(field),
        "nullable": field.nullable,
        "required": field.required,
        "evidence": field.evidence,
        **{key: field.schema.get(key) for key in ("title", "description", "maxLength")},
        "choices": _choices(field),
        # Pairs, since JavaScript reorders keys that look like numbers.
        "fields": [(name, _describe(child)) for name, child in _shown(field).items()],
        "items": field.items and _describe(field.items),
    }
    if described["kind"] == "district":
        described["latin"] = [_latin_names().get(choice) for choice in _choices(field)]
    return described


def _kind(field: Field) -> str:
    types = field.types - {"null"}
    if choices := _choices(field):
        return "district" if field.evidence == "district" and types == {"string"} and choices[1:] else "choice"
    if field.properties:
        return "object"
    if field.items:
        return "set" if field.schema.get("uniqueItems") and _choices(field.items) else "list"
    if types and types <= {"integer", "number"}:
        return "number"
    return "text" if "string" in types else "json"


def _choices(field: Field) -> list[Any]:
    """Empty where other values are allowed too, as by "one of these, or any string"."""
    alternatives = [*field.schema.get("anyOf", ()), *field.schema.get("oneOf", ())]
    if any(map(_is_open, alternatives)):
        return []
    listed = field.schema.get("enum", [True, False] if field.types - {"null"} == {"boolean"} else [])
    return [choice for choice in listed if choice is not None]


def _is_open(schema: Json | bool) -> bool:
    return (
        isinstance(schema, dict)
        and schema.get("type") in ("string", "integer", "number")
        and not schema.keys() & {"enum", "const"}
    )


def _shown(field: Field) -> dict[str, Field]:
    return {name: child for name, child in field.properties.items() if child.declared is not False}


@cache
def _latin_names() -> dict[str, str]:
    districts = (row for row in read_rows("places.tsv") if row["kind"] == "district")
    return {row["district"]: string.capwords(next(filter(str.isascii, row["names"].split("|")))) for row in districts}


def _changes(old: Any, new: Any, field: Field, pointer: str) -> Iterator[tuple[str, Any]]:
    if new is _ABSENT:
        if old not in (_ABSENT, None):
            yield pointer, None
    elif field.properties and isinstance(old, dict) and isinstance(new, dict):
        for name, child in _shown(field).items():
            yield from _changes(old.get(name, _ABSENT), new.get(name, _ABSENT), child, pointers.join(pointer, name))
    elif field.items and field.items.properties and _keeps_its_entries(old, new):
        for index, entry in enumerate(new):
            before = old[index] if index < len(old) else _ABSENT
            yield from _changes(before, entry, field.items, pointers.join(pointer, index))
    elif not _same(old, new) and not _same(old, value := _typed(new, field)):
        yield pointer, value


def _keeps_its_entries(old: Any, new: Any) -> bool:
    """Taking an entry out renumbers the others, so such a list is replaced as a whole."""
    return isinstance(old, list) and isinstance(new, list) and len(new) >= len(old)


def _same(old: Any, new: Any) -> bool:
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def _typed(value: Any, field: Field | None) -> Any:
    """What was typed as text, read as `fordo replay --set` reads it."""
    if field and isinstance(value, dict):
        return {name: _typed(part, field.properties.get(name)) for name, part in value.items()}
    if field and isinstance(value, list):
        return [_typed(entry, field.items) for entry in value]
    return read_value(value, field) if field and isinstance(value, str) else value
