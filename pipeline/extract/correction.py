"""A person's values, laid over what a dead letter had settled."""

import copy
from collections.abc import Collection
from typing import Any

from pipeline.errors import FordoError
from pipeline.extract.generated.repair import repair
from pipeline.extract.shape import missing
from pipeline.extract.validation import without
from pipeline.records import Error, Evidence, Json, Span
from pipeline.rules.destination import districts_in
from pipeline.rules.draft import Draft
from pipeline.rules.money.stored import bill_from_json, spans_from_json
from pipeline.task import pointers
from pipeline.task.definition import Task
from pipeline.task.fields import Field


def stored_draft(letter: Json, span: type[Span] = Span) -> Draft:
    data = letter.get("partial", {})
    evidence = {
        pointer: Evidence(entry["origin"], spans_from_json(entry["spans"], span))
        for pointer, entry in letter.get("evidence", {}).items()
        if pointers.has(data, pointer)
    }
    errors = tuple(Error.from_dict(error) for error in letter.get("errors", ()))
    return Draft(data, evidence, errors, bill=bill_from_json(letter["bill"], span) if letter.get("bill") else None)


def as_pointers(values: Json) -> Json:
    return {name if name.startswith("/") else f"/{name}": value for name, value in values.items()}


def corrected_draft(letter: Draft, values: Json, task: Task) -> Draft:
    data, evidence, errors = copy.deepcopy(letter.data), letter.evidence, list(letter.errors)
    cleared: list[Error] = []
    for name, (pointer, value) in zip(values, as_pointers(values).items(), strict=False):
        field = task.field_at(pointer)
        if field is None:
            raise FordoError(f"the task {task.id.name} has no field {name}; it has {', '.join(task.root.properties)}")
        value = None if isinstance(value, str) and not value.strip() else repair(copy.deepcopy(value), field, [])
        _put(data, pointer, value, task)
        if value is None and not field.nullable:
            data = without(data, [missing(pointer)])
            cleared += [missing(pointer)] * field.required
            errors = [error for error in errors if error.field != pointer]
        evidence = {place: entry for place, entry in evidence.items() if not pointers.is_within(place, pointer)}
        evidence |= dict.fromkeys(_leaves(value, field, pointer), Evidence("person"))
    return Draft(data, evidence, _still_open(errors, cleared, data, task))


def with_new_district(old: Draft, new: Draft, typed: Collection[str]) -> Draft:
    """The district follows a new address, unless the person gave it too. If the address names none, it is asked for."""
    address, was = new.data.get("address"), old.data.get("address") or ""
    if "/address" not in typed or "/district" in typed or not isinstance(address, str):
        return new
    districts = districts_in(address)
    if old.data.get("district") in districts or (not districts and (not was or not districts_in(was))):
        return new
    if len(districts) != 1:
        return new.without([Error("missing_field", "meaning", "/district", "the address does not settle it")])
    errors = tuple(error for error in new.errors if error.field != "/district")
    return Draft(new.data | {"district": districts.pop()}, new.evidence | {"/district": Evidence("person")}, errors)


def _still_open(errors: list[Error], cleared: list[Error], data: Json, task: Task) -> tuple[Error, ...]:
    """What was in doubt stays so until the person gives it: no default may slip in."""
    if any(error.field is None for error in errors):
        needed = (name for name, field in task.root.properties.items() if field.required and not field.nullable)
        errors = [missing(pointers.join("", name)) for name in needed] + errors
    first: dict[str, Error] = {}
    for error in errors + cleared:
        if error.field and task.field_at(error.field) and not pointers.has(data, error.field):
            outer = error.field.rpartition("/")[0]
            if pointers.has(data, outer):
                first.setdefault(error.field, error)
    return tuple(first.values())


def _put(data: Any, pointer: str, value: Any, task: Task) -> None:
    outer, name = pointer.rpartition("/")[0], pointers.split(pointer)[-1]
    if not pointers.has(data, outer) or pointers.get(data, outer) is None:
        field = task.field_at(outer)
        _put(data, outer, [] if field and field.items else {}, task)
    parent = pointers.get(data, outer)
    if isinstance(parent, dict):
        parent[name] = value
    elif isinstance(parent, list) and int(name) <= len(parent):
        parent[int(name) : int(name) + 1] = [value]
    else:
        raise FordoError(f"{pointer} cannot be set: give the entries of {outer} in order, from 0")


def _leaves(value: Any, field: Field, pointer: str) -> list[str]:
    if isinstance(value, dict) and field.properties:
        parts = [(name, value[name], child) for name, child in field.properties.items() if name in value]
    elif isinstance(value, list) and field.items and field.items.properties:
        parts = [(str(index), item, field.items) for index, item in enumerate(value)]
    else:
        return [] if value is None else [pointer]
    return [leaf for name, part, child in parts for leaf in _leaves(part, child, pointers.join(pointer, name))]
