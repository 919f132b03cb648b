"""Values for the fields that a message does not mention."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pipeline.records import Evidence, Json
from pipeline.rules.draft import Draft
from pipeline.task import pointers
from pipeline.task.definition import Task
from pipeline.task.fields import Branch, Field


def fill_defaults(draft: Draft, task: Task) -> Draft:
    """Give each unmentioned field its `default`, or null where it is required and may be null.

    The draft's data is rebuilt, in the schema's order. An error on the whole message puts every field in doubt.
    """
    evidence = dict(draft.evidence)
    data = _fill(draft.data, task.root, "", [error.field or "" for error in draft.errors], evidence)
    return replace(draft, data=data, evidence=evidence)


def matching(field: Field, value: Json) -> Field | None:
    """The field with only the `anyOf` or `oneOf` branches that the object belongs to. None if that is not settled."""
    while branches := field.alternatives().branches:
        if branches[1:]:
            fits = [_fit(branch, value) for branch in branches]
            if fits.count(max(fits)) > 1:
                return None
            field = branches[fits.index(max(fits))].field
        else:
            field = branches[0].field
    return field


def _fit(branch: Branch, value: Json) -> tuple[int, int]:
    """Best is to be valid as it is, then with the defaults, then to lack only keys. Ties go by the keys named."""
    named = len(value.keys() & branch.field.properties.keys())
    if branch.validator.is_valid(value):
        return 3, named
    faults = list(branch.validator.iter_errors(_fill(value, branch.field, "", (), {})))
    return (int(all(fault.validator == "required" for fault in faults)), 0) if faults else (2, named)


def _fill(value: Any, field: Field, pointer: str, doubted: Sequence[str], evidence: dict[str, Evidence]) -> Any:
    if isinstance(value, list) and field.items:
        return [_fill(item, field.items, f"{pointer}/{index}", doubted, evidence) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if not field.alternatives().branches:
        return _fill_object(value, field, pointer, doubted, evidence)
    added: dict[str, Evidence] = {}
    filled = _fill_object(
        value, matching(field, value) or field.alternatives().common or field, pointer, doubted, added
    )
    # A default can make an object fit a second branch of a `oneOf`.
    if added and not field.admits(filled) and field.admits(value):
        return value
    evidence |= added
    return filled


def _fill_object(
    value: Json, field: Field, pointer: str, doubted: Sequence[str], evidence: dict[str, Evidence]
) -> Json:
    filled = {}
    for name, child in field.properties.items():
        if name in value and not (child.properties or child.items):
            filled[name] = value[name]
            continue
        place = pointers.join(pointer, name)
        if name in value:
            filled[name] = _fill(value[name], child, place, doubted, evidence)
        elif any(pointers.is_within(place, other) or pointers.is_within(other, place) for other in doubted):
            continue
        elif child.schema.get("default") is not None:
            filled[name] = copy.deepcopy(child.schema["default"])
            evidence[place] = Evidence("default")
        elif child.nullable and (child.required or "default" in child.schema):
            filled[name] = None
    return filled | {name: extra for name, extra in value.items() if name not in filled}
