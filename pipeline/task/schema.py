"""JSON Schema as tasks use it: one file, with nothing fetched."""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from jsonschema import (
    Draft4Validator,
    Draft6Validator,
    Draft7Validator,
    Draft201909Validator,
    Draft202012Validator,
    ValidationError,
)
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator

from pipeline.errors import FordoError
from pipeline.records import Json
from pipeline.task import pointers
from pipeline.task.validator import format_checker, make_validator

_NAMED = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_LISTED = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_SINGLE = (
    *("items", "contains", "unevaluatedItems", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("not", "if", "then", "else", "additionalItems"),
)
_LATEST = Draft202012Validator
_DRAFTS: dict[str, Any] = {
    "draft-04": Draft4Validator,
    "draft-06": Draft6Validator,
    "draft-07": Draft7Validator,
    "2019-09": Draft201909Validator,
}
# The first is draft 4's `$id`. The second came later, so these drafts' validators would not find it.
_UNSUPPORTED_IN_OLDER: dict[Any, tuple[str, ...]] = {
    Draft4Validator: ("id", "$anchor"),
    Draft6Validator: ("$anchor",),
    Draft7Validator: ("$anchor",),
}
# Where the vendors' APIs keep a schema, in a response format or a tool.
_WRAPPERS = ("response_format", "format", "json_schema", "function", "schema", "parameters", "input_schema")


def unwrap(schema: Any, name: str) -> tuple[Any, str]:
    """The schema inside a wrapper such as OpenAI's `{name, schema}`, with the wrapper's name and description."""
    if not isinstance(schema, dict) or schema.keys() & {"properties", "$ref", "allOf", "anyOf", "oneOf"}:
        return schema, name
    inner = next((schema[key] for key in _WRAPPERS if isinstance(schema.get(key), dict)), None)
    if inner is None:
        return schema, name
    kept = {key: schema[key] for key in ("description", "x-fordo") if key in schema}
    return unwrap(kept | inner, str(schema.get("name") or name))


def check_schema(schema: Any) -> Validator:
    """The schema's validator. What would otherwise fail on some later message is refused, with the place named."""
    if not isinstance(schema, dict):
        raise FordoError("the schema must be a JSON object")
    draft = _draft_of(schema)
    unsupported = ["$id", *_UNSUPPORTED_IN_OLDER.get(draft, ())]
    parts = list(subschemas(schema))
    for place, part in parts:
        for keyword in ("$dynamicRef", *unsupported) if place else ("$dynamicRef",):
            if keyword in part:
                raise FordoError(f"at {place}/{keyword}: not supported; use `$ref` with `#/$defs/...`")
        if "$ref" in part and not isinstance(resolve(schema, part["$ref"]), dict | bool):
            raise FordoError(f"at {place}/$ref: {part['$ref']} is no schema in this file, and nothing is fetched")
    if any("unevaluatedProperties" in part for _, part in parts):
        _check_key_patterns(parts)
    return make_validator(schema, draft, _check_defaults(parts, make_validator(schema, draft)))


def _draft_of(schema: Json) -> Any:
    """Where an older file is also valid as 2020-12 it means the same, and its newer keywords hold as well."""
    declared = next((draft for name, draft in _DRAFTS.items() if name in str(schema.get("$schema"))), _LATEST)
    if _fault(schema, _LATEST) is None:
        return _LATEST
    if (fault := _fault(schema, declared)) is None:
        return declared
    is_tuple = declared is _LATEST and list(fault.absolute_path)[-1:] == ["items"]
    hint = "; a tuple takes `prefixItems`, unless `$schema` names draft-07" * is_tuple
    raise FordoError(f"at {pointers.join('', *fault.absolute_path) or '/'}: {fault.message[:200]}{hint}")


def _fault(schema: Json, draft: Any) -> ValidationError | None:
    # Older files use `$defs` too, which their own drafts would leave unchecked.
    known = draft.META_SCHEMA["properties"]
    rules = draft.META_SCHEMA | {"properties": known | {"$defs": known["definitions"]}}
    meta = draft(rules, format_checker=format_checker(["regex"]))
    fault: ValidationError | None = best_match(meta.iter_errors(schema))
    return fault


def _check_key_patterns(parts: list[tuple[str, Json]]) -> None:
    """For `unevaluatedProperties`, jsonschema matches the keys with Python's `re`."""
    for place, part in parts:
        for pattern in part.get("patternProperties", ()):
            try:
                re.compile(pattern)
            except re.error as error:
                raise FordoError(f"at {place}/patternProperties: with `unevaluatedProperties`, {error}") from None


def _check_defaults(parts: list[tuple[str, Json]], validator: Validator) -> set[tuple[str, str]]:
    """Return each format with the defaults that break it. They stand, since "" for "no link" is common."""
    allowed: set[tuple[str, str]] = set()
    for place, part in parts:
        if (default := part.get("default")) is not None:
            if not validator.evolve(schema=part, format_checker=None).is_valid(default):
                raise FordoError(f"at {place}/default: the default breaks its own field's schema")
            faults = list(validator.evolve(schema=part).iter_errors(default))
            for fault in faults:
                faults += fault.context or ()
                if fault.validator == "format":
                    allowed.add((str(fault.validator_value), str(fault.instance)))
    return allowed


def in_latest_draft(part: Json) -> Json:
    """One schema with its tuple and its bounds as 2020-12 writes them, which masks and vendors expect."""
    part = dict(part)
    rest = part.pop("additionalItems", True)
    if isinstance(part.get("items"), list):
        part |= {"prefixItems": part["items"], "items": rest}
    for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(part.get(flag), bool) and part.pop(flag):
            part[flag] = part.pop(bound)
    return part


def resolve(root: Any, reference: str) -> Any:
    """What a `$ref` points to within the file, or None."""
    if not reference.startswith("#"):
        return None
    target = unquote(reference[1:])
    if target and not target.startswith("/"):
        return next((part for _, part in subschemas(root) if part.get("$anchor") == target), None)
    return pointers.get(root, target) if pointers.has(root, target) else None


def subschemas(schema: Any, place: str = "") -> Iterator[tuple[str, Json]]:
    """The schema and each schema inside it, with its place in the file."""
    if isinstance(schema, dict):
        yield place, schema
        children = [((key,), schema[key]) for key in _SINGLE if key in schema]
        named = [((key, name), child) for key in _NAMED for name, child in schema.get(key, {}).items()]
        lists = [key for key in _LISTED if isinstance(schema.get(key), list)]
        listed = [((key, index), child) for key in lists for index, child in enumerate(schema[key])]
        for path, child in (*children, *named, *listed):
            yield from subschemas(child, pointers.join(place, *path))


def rewrite(schema: Any, change: Callable[[Json], Json]) -> Any:
    """A copy with `change` applied to each schema inside it, innermost first."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for key, value in schema.items():
        if key in _LISTED and isinstance(value, list):
            copy[key] = [rewrite(child, change) for child in value]
        elif key in _SINGLE:
            copy[key] = rewrite(value, change)
        elif key in _NAMED:
            copy[key] = {name: rewrite(child, change) for name, child in value.items()}
    return change(copy)
