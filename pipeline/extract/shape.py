"""The schema's objections, in words that never quote a value: a result's attempts must not leak the message."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson
from jsonschema import ValidationError

from pipeline.records import Error, Json
from pipeline.task import pointers
from pipeline.task.definition import Task

_MAX_RULE_LENGTH = 200
_WORDS = {
    "type": "must be of type {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} entries",
    "maxItems": "must have at most {} entries",
    "pattern": "must match {}",
    "uniqueItems": "must hold no entry twice",
    "additionalProperties": "must hold no key that the schema does not name",
}


def check_shape(data: Json, task: Task) -> list[Error]:
    """`missing_field` for each required field that is absent, and `schema` for each value that is forbidden."""
    return list(dict.fromkeys(_errors(task.validator.iter_errors(data))))


def missing(pointer: str) -> Error:
    return Error("missing_field", "meaning", pointer, "the message does not state it")


def _errors(faults: Iterable[ValidationError]) -> Iterator[Error]:
    for fault in faults:
        pointer = pointers.join("", *fault.absolute_path)
        instance: Any = fault.instance
        rule: Any = fault.validator_value
        if fault.validator == "required":
            yield from (missing(pointers.join(pointer, name)) for name in rule if name not in instance)
        elif fault.validator == "minItems" and not instance:
            yield missing(pointer)
        elif branch := _only_branch(fault):
            yield from _errors(branch)
        else:
            words = _WORDS.get(str(fault.validator), f"must satisfy `{fault.validator}`: {{}}")
            shown = orjson.dumps(rule).decode()
            shown = shown if len(shown) <= _MAX_RULE_LENGTH else "those that the schema lists"
            yield Error("schema", "shape", pointer or None, words.format(shown))


def _only_branch(fault: ValidationError) -> list[ValidationError]:
    """Of alternatives such as "an object or null", the faults of the only one with the value's type and tag."""
    inner = fault.context or []
    other_types = {each.relative_schema_path[0] for each in inner if each.validator == "type" and not each.path}
    other_tags = {each.relative_schema_path[0] for each in inner if _is_wrong_tag(each)}
    for others in (other_types, other_types | other_tags):
        rest = [each for each in inner if each.relative_schema_path and each.relative_schema_path[0] not in others]
        if len({each.relative_schema_path[0] for each in rest}) == 1:
            return rest
    return []


def _is_wrong_tag(fault: ValidationError) -> bool:
    """A tag is a key with a single value, such as `"kind": "card"`."""
    rule: Any = fault.validator_value
    return len(fault.path) == 1 and (fault.validator == "const" or (fault.validator == "enum" and len(rule) == 1))
