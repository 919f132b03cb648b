"""A task is one JSON Schema file. Its `x-fordo` annotations say what serves it and what evidence each field needs."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import orjson
from jsonschema.protocols import Validator
from pydantic import BaseModel, PositiveInt, ValidationError

from pipeline.errors import FordoError
from pipeline.records import Json, TaskId
from pipeline.task.fields import EvidenceKind, Field, FieldBuilder
from pipeline.task.pointers import join, split
from pipeline.task.schema import check_schema, subschemas, unwrap

OrderKind: TypeAlias = Literal["order", "parcel"]
Verdict: TypeAlias = Literal["not_an_order", "multiple_items", "conflict", "ambiguous_field", "missing_field"]

# The key under which a generator gives its verdict, as labelled files do.
REJECT = "reject"

# A wheel holds the schemas inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parents[1]
SCHEMAS = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"
_RECORD_FORMATS = {"result", "dead-letter", "order-event"}


class PromptExample(BaseModel, extra="forbid", frozen=True):
    """A message and its answer, for a generator's prompt."""

    text: str
    expect: Json = {}
    reject: Verdict | None = None


class _TaskNotes(BaseModel, extra="forbid"):
    format: Literal[1] = 1
    name: str | None = None
    version: PositiveInt = 1
    reader: str | None = None
    rules: OrderKind | None = None
    personal_data: bool = False
    verdicts: dict[Verdict, str] = {}
    examples: list[PromptExample] = []


class _FieldNotes(BaseModel, extra="forbid"):
    evidence: EvidenceKind = "model"
    reader: Literal["gist", "confidence"] | None = None


_Notes = TypeVar("_Notes", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Task:
    id: TaskId
    schema: Json
    validator: Validator
    root: Field
    fields: dict[str, Field]
    reader: str | None
    rules: OrderKind | None
    personal_data: bool
    verdicts: dict[Verdict, str]
    examples: tuple[PromptExample, ...]

    def admits(self, field: Field, value: Any) -> bool:
        return field.admits(value)

    def field_at(self, pointer: str) -> Field | None:
        field: Field | None = self.root
        for name in split(pointer):
            field = field and field.properties.get(name, field.items if name.isdecimal() else None)
        return field


def built_in_tasks() -> dict[str, Path]:
    """`order.v1` always names that version, and so does the bare name: a newer version must be asked for."""
    paths = {path.stem: path for path in sorted(SCHEMAS.glob("*.v*.json"))}
    paths = {name: path for name, path in paths.items() if name.split(".")[0] not in _RECORD_FORMATS}
    return {name.removesuffix(".v1"): path for name, path in paths.items()} | paths


def load_task(name_or_path: str | Path) -> Task:
    built_in = built_in_tasks()
    path = built_in.get(str(name_or_path), Path(name_or_path))
    try:
        return make_task(orjson.loads(path.read_text("utf-8-sig")), path.name.split(".")[0])
    except FileNotFoundError:
        names = ", ".join(name for name in built_in if "." not in name)
        raise FordoError(f"task {name_or_path}: no such file, and no built-in task ({names})") from None
    except RecursionError:
        raise FordoError(f"task {path}: the schema is nested too deeply, or is defined only by itself") from None
    except (OSError, ValueError, FordoError) as error:
        raise FordoError(f"task {path}: {error}") from None


def make_task(schema: Any, name: str) -> Task:
    schema, name = unwrap(schema, name)
    validator = check_schema(schema)
    notes = _read_notes(_TaskNotes, schema, "")
    kinds = {place: _read_notes(_FieldNotes, part, place).evidence for place, part in subschemas(schema) if place}
    builder = FieldBuilder(validator)
    root = builder.build(schema)
    if not root.properties:
        raise FordoError("the schema must describe an object, with `properties`")
    for place, part in subschemas(schema):
        is_unused_definition = place.count("/") == 2 and place.startswith(("/$defs/", "/definitions/"))
        if kinds.get(place, "model") != "model" and id(part) not in builder.reached and not is_unused_definition:
            raise FordoError(f"at {place}/x-fordo: evidence can be checked only under `properties` and `items`")
    if notes.verdicts and REJECT in root.properties:
        raise FordoError(f"at /properties/{REJECT}: a task with `verdicts` needs this name for them")
    fields = dict(root.walk())
    digest = hashlib.sha256(orjson.dumps(schema, option=orjson.OPT_SORT_KEYS)).hexdigest()[:8]
    return Task(
        id=TaskId(notes.name or name, notes.version, digest),
        schema=schema,
        validator=validator,
        root=root,
        fields=fields,
        reader=notes.reader,
        rules=notes.rules,
        personal_data=notes.personal_data or any(field.evidence == "phone" for field in fields.values()),
        verdicts=notes.verdicts,
        examples=tuple(notes.examples),
    )


def _read_notes(model: type[_Notes], schema: Json, place: str) -> _Notes:
    try:
        return model.model_validate(schema.get("x-fordo", {}))
    except ValidationError as error:
        fault = error.errors()[0]
        raise FordoError(f"at {join(place, 'x-fordo', *fault['loc'])}: {fault['msg']}") from None
