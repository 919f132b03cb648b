"""A schema as a tree of fields, for the code that walks data and schema together."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from jsonschema.protocols import Validator

from pipeline.records import Json
from pipeline.task.pointers import join
from pipeline.task.schema import resolve

EvidenceKind: TypeAlias = Literal["district", "amount", "count", "number", "id", "phone", "verbatim", "model"]
Schema: TypeAlias = Json | bool
# For some `anyOf` or `oneOf` lists, by their id, the only branches that count.
_Picked: TypeAlias = dict[int, list[Schema]]

MAX_RECURSION = 3
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True, slots=True)
class Field:
    """One place in the data. `schema` is the `declared` one with its `$ref` and alternatives merged in.

    A recursive schema is unrolled `MAX_RECURSION` times. The field at which that stops is declared `False`.
    """

    declared: Schema
    schema: Json
    evidence: EvidenceKind
    types: frozenset[str]
    nullable: bool
    required: bool
    properties: "dict[str, Field]"
    items: "Field | None"
    validator: Validator = dataclasses.field(compare=False, repr=False)
    # Built when first needed, since nested alternatives multiply.
    alternatives: "Callable[[], Alternatives]" = dataclasses.field(compare=False, repr=False)

    def admits(self, value: Any) -> bool:
        return self.validator.is_valid(value)

    def walk(self, pointer: str = "") -> "Iterator[tuple[str, Field]]":
        """Each field below this one, by a pointer with `*` for an index."""
        for name, child in (self.properties | ({"*": self.items} if self.items else {})).items():
            yield join(pointer, name), child
            yield from child.walk(join(pointer, name))


class Branch(NamedTuple):
    """An alternative's own validator, and the whole field as it is when that alternative holds."""

    validator: Validator
    field: Field


class Alternatives(NamedTuple):
    """The branches of a field's first `anyOf` or `oneOf` that allow an object, and the field without any branch."""

    branches: tuple[Branch, ...] = ()
    common: Field | None = None


class FieldBuilder:
    def __init__(self, validator: Validator) -> None:
        self._validator = validator
        self.reached: set[int] = set()

    def build(
        self,
        schema: Schema,
        required: bool = True,
        evidence: EvidenceKind = "model",
        outer: tuple[int, ...] = (),
        picked: _Picked | None = None,
    ) -> Field:
        picked = picked or {}
        parts = list(self._parts(schema, picked))
        if any(outer.count(id(part)) >= MAX_RECURSION for part in parts):
            schema, parts = False, []
        path = (*outer, *map(id, parts))
        self.reached.update(path)
        merged = {key: value for part in reversed(parts) for key, value in part.items()}
        evidence = merged.get("x-fordo", {}).get("evidence", evidence)
        labels = [label for part in parts for label in part.get("enum", [part["const"]] if "const" in part else [])]
        named = [part.get("type", []) for part in parts]
        types = {name for names in named for name in ([names] if isinstance(names, str) else names)}
        needed = self._required(schema, picked)
        names = dict.fromkeys(name for part in parts for name in part.get("properties", ()))
        children = {name: self._inner(schema, picked, name) for name in names}
        entry = self._inner(schema, picked, None)
        validator = self._validator.evolve(schema=schema)

        def alternatives() -> Alternatives:
            lists = [part[key] for part in parts for key in ("anyOf", "oneOf") if key in part]
            undecided = [branches for branches in lists if id(branches) not in picked]
            if not undecided or not names:
                return Alternatives()
            rebuild = functools.partial(self.build, schema, required, evidence, outer)
            branches = [
                Branch(self._validator.evolve(schema=branch), rebuild(picked | {id(undecided[0]): [branch]}))
                for branch in undecided[0]
                if self._allows(branch, "object")
            ]
            return Alternatives(tuple(branches), rebuild(picked | {id(each): [] for each in undecided}))

        return Field(
            declared=schema,
            schema=merged | ({"enum": labels} if labels else {}),
            evidence=evidence,
            types=frozenset(types | {_TYPE_NAMES.get(type(label), "null") for label in labels}),
            nullable=validator.is_valid(None),
            required=required,
            properties={
                name: self.build(each, name in needed, "model", path)
                for name, each in children.items()
                if each is not None
            },
            items=None if entry is None else self.build(entry, True, evidence, path),
            validator=validator,
            alternatives=functools.cache(alternatives),
        )

    def _parts(self, schema: Schema, picked: _Picked) -> Iterator[Json]:
        if isinstance(schema, dict):
            yield schema
            for part in (*self._joined(schema), *(branch for each in _lists(schema, picked) for branch in each)):
                yield from self._parts(part, picked)

    def _joined(self, schema: Json) -> list[Schema]:
        referred = [resolve(self._validator.schema, schema["$ref"])] if "$ref" in schema else []
        return [*referred, *schema.get("allOf", ())]

    def _allows(self, schema: Schema, kind: str) -> bool:
        """Whether the `type` lets a value of this kind pass."""
        if not isinstance(schema, dict):
            return schema
        return kind in schema.get("type", kind) and all(self._allows(part, kind) for part in self._joined(schema))

    def _inner(self, schema: Schema, picked: _Picked, name: str | None) -> Schema | None:
        """The schema of the property `name`, or with None of an array's entries. None if there is no such schema."""
        if not isinstance(schema, dict):
            return None
        if name is None:
            is_tuple = "prefixItems" in schema or isinstance(schema.get("items"), list)
            own = None if is_tuple else schema.get("items")
        else:
            own = schema.get("properties", {}).get(name)
        found = [own, *(self._inner(part, picked, name) for part in self._joined(schema))]
        for branches in _lists(schema, picked):
            kind = "array" if name is None else "object"
            inner = [self._inner(branch, picked, name) for branch in branches]
            # A branch that is silent leaves the key as the rest of the schema describes it.
            is_silent = any(each is None and self._allows(at, kind) for each, at in zip(inner, branches, strict=True))
            silent = [True] * (is_silent and any(inner) and any(found))
            found.append(_combined("anyOf", [*inner, *silent]))
        return _combined("allOf", found)

    def _required(self, schema: Schema, picked: _Picked) -> set[str]:
        """The names that are required whichever alternative holds."""
        if not isinstance(schema, dict):
            return set()
        names = set(schema.get("required", ())).union(*(self._required(part, picked) for part in self._joined(schema)))
        for each in _lists(schema, picked):
            branches = [self._required(branch, picked) for branch in each if branch != {"type": "null"}]
            names |= set.intersection(*branches) if branches else set()
        return names


def _lists(schema: Json, picked: _Picked) -> list[list[Schema]]:
    lists: list[list[Schema]] = [schema[key] for key in ("anyOf", "oneOf") if key in schema]
    return [picked.get(id(each), each) for each in lists]


def _combined(keyword: str, schemas: list[Schema | None]) -> Schema | None:
    given = [schema for schema in schemas if schema is not None]
    return {keyword: given} if given[1:] else given[0] if given else None
