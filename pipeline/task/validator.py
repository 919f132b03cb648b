"""jsonschema's validator for a draft, with exact multiples, the standard's patterns, and its formats asserted."""

import functools
import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import Any
from urllib.parse import quote

from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from pipeline.records import Json
from pipeline.task.patterns import compile_pattern

Faults = Iterator[ValidationError]

_STANDARD = Draft202012Validator.FORMAT_CHECKER
# Their checkers let a last line break pass, and some a Bangla digit.
_WITHOUT_SPACE = {"email", "idn-email", "idn-hostname", "iri", "iri-reference"}
_ASCII = {"date-time", "time", "date", "duration", "uri", "uri-reference", "hostname", "uuid"}


def _has_format(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return True
    if name == "regex":
        return bool(compile_pattern(value))
    if name in _ASCII | _WITHOUT_SPACE and (re.search(r"\s", value) or (name in _ASCII and not value.isascii())):
        return False
    if name.startswith("iri"):  # jsonschema's own checker takes seconds to import
        name, value = f"u{name[1:]}", re.sub(r"[^\x00-\x7f]+", lambda letters: quote(letters[0]), value)
    return bool(_STANDARD.conforms(value, name))


def format_checker(names: Collection[str], allowed: Collection[tuple[str, str]] = ()) -> FormatChecker:
    """`allowed` holds pairs of a format and a text that passes for it all the same."""

    def check(name: str, value: Any) -> bool:
        return (isinstance(value, str) and (name, value) in allowed) or _has_format(name, value)

    checker = FormatChecker(())
    for name in names:
        checker.checks(name, raises=Exception)(functools.partial(check, name))
    return checker


def _pattern(validator: Validator, pattern: str, instance: Any, schema: Json) -> Faults:
    if isinstance(instance, str) and not compile_pattern(pattern).search(instance):
        yield ValidationError("does not match the pattern")


def _by_name(patterns: Json, instance: Any) -> Iterator[Json]:
    """For each pattern, the `properties` that it comes to in this instance."""
    for pattern, schema in patterns.items() if isinstance(instance, dict) else ():
        yield {name: schema for name in instance if compile_pattern(pattern).search(name)}


def _pattern_properties(validator: Validator, patterns: Json, instance: Any, schema: Json) -> Faults:
    for properties in _by_name(patterns, instance):
        yield from Draft202012Validator.VALIDATORS["properties"](validator, properties, instance, schema)


def _additional_properties(validator: Validator, rule: Any, instance: Any, schema: Json) -> Faults:
    if "patternProperties" in schema:
        matched = [name for properties in _by_name(schema["patternProperties"], instance) for name in properties]
        schema = {"properties": dict.fromkeys([*schema.get("properties", ()), *matched])}
    faults: Faults = Draft202012Validator.VALIDATORS["additionalProperties"](validator, rule, instance, schema)
    return faults


def _additional_items(validator: Validator, rule: Any, instance: Any, schema: Json) -> Faults:
    if isinstance(schema.get("items"), list):  # jsonschema fails on `"items": true`
        yield from Draft7Validator.VALIDATORS["additionalItems"](validator, rule, instance, schema)


def _multiple_of(validator: Validator, step: float, instance: Any, schema: Json) -> Faults:
    # By the decimals as they are written, since in binary 19.99 is no multiple of 0.01.
    if validator.is_type(instance, "number") and Fraction(str(instance)) % Fraction(str(step)):
        yield ValidationError("is no multiple")


@functools.cache
def _validator_class(draft: Any) -> Any:
    keywords = {
        "dependencies": Draft7Validator.VALIDATORS["dependencies"],
        "$recursiveRef": Draft202012Validator.VALIDATORS["$ref"],  # the same, with no nested `$id`
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "additionalItems": _additional_items,
        "multipleOf": _multiple_of,
    }
    # Not `extend`, with which the older drafts would pass over a limit that stands beside a `$ref`.
    return validators.create(
        draft.META_SCHEMA, draft.VALIDATORS | keywords, type_checker=draft.TYPE_CHECKER, id_of=draft.ID_OF
    )


def make_validator(schema: Json, draft: Any, allowed: Collection[tuple[str, str]] = ()) -> Validator:
    # With `$schema`, jsonschema would switch back to its own class.
    own = {key: value for key, value in schema.items() if key != "$schema"}
    formats = format_checker({*_STANDARD.checkers, *_WITHOUT_SPACE}, allowed)
    validator: Validator = _validator_class(draft)(own, registry=Registry(), format_checker=formats)
    return validator
