"""The schema of a generator's answer. It is the task's, but every key is present and null means "not stated"."""

from typing import Any

from pipeline.backends.candidates import offered
from pipeline.records import Json
from pipeline.task.definition import REJECT, Task
from pipeline.task.fields import MAX_RECURSION, Field
from pipeline.task.schema import in_latest_draft, resolve, rewrite, subschemas
from pipeline.text import Findings

# Marks a field with its kind of evidence, for a mask or a vendor's subset to act on.
EVIDENCE = "x-evidence"
NULL: Json = {"type": "null"}

_ANNOTATIONS = {"x-fordo", "$schema", "$id", "$anchor", "$comment", "title", "default", "examples"}


def answer_schema(task: Task, findings: Findings | None = None) -> Json:
    """With findings, a field that needs evidence can only be one of that message's candidates."""
    schema = _object(task.root, task, findings)
    if task.verdicts:
        schema["properties"][REJECT] = {"anyOf": [{"type": "string", "enum": list(task.verdicts)}, NULL]}
        schema["required"].append(REJECT)
    return schema


def map_field(task: Task) -> str | None:
    """A field that holds keys which the schema does not name, if there is one."""
    for pointer, field in {"/": task.root, **task.fields}.items():
        if field.properties or field.items:
            is_map = bool(_entries(field.schema))
        else:
            is_map = any(_is_map(part) for form in _forms(field, task, None) for _, part in subschemas(form))
        if is_map:
            return pointer
    return None


def _is_map(part: Json) -> bool:
    is_object = "object" in part.get("type", ())
    is_free = is_object and not part.get("properties") and part.get("additionalProperties") is not False
    return is_free or bool(_entries(part))


def _entries(part: Json) -> list[Any]:
    """The schemas of the values under keys that are not named."""
    others = [part.get(key) for key in ("additionalProperties", "unevaluatedProperties")]
    patterned = [entry for entry in part.get("patternProperties", {}).values() if entry is not False]
    return patterned + [entry for entry in others if entry and isinstance(entry, dict)]


def without_annotations(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if key not in _ANNOTATIONS}


def _object(field: Field, task: Task, findings: Findings | None) -> Json:
    properties = {}
    for name, child in field.properties.items():
        forms = _forms(child, task, findings)
        described = {"description": child.schema["description"]} if "description" in child.schema else {}
        properties[name] = described | ({"anyOf": [*forms, NULL]} if forms else NULL)
    entries = _entries(field.schema)
    others = _inlined({"anyOf": entries}, task, MAX_RECURSION) if entries else False
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": others}


def _forms(field: Field, task: Task, findings: Findings | None) -> list[Json]:
    """The forms other than null that a field's value may take."""
    if field.properties or field.items:
        forms = [_object(field, task, findings)] if field.properties else []
        forms += [_array(field, field.items, task, findings)] if field.items else []
        return forms + [{"type": name} for name in sorted(field.types - {"object", "array", "null"})]
    if findings and (values := offered(task, field, findings)) is not None:
        kind = "string" if isinstance(values[0] if values else "", str) else "number"
        return [{"type": kind, "enum": values}] if values else []
    if field.declared is False or field.types == {"null"}:
        return []
    leaf = {} if field.declared is True else _inlined(field.declared, task, MAX_RECURSION)
    leaf.pop("description", None)
    marked = {} if field.evidence == "model" else {EVIDENCE: field.evidence}
    return [_not_null(form, field) | marked for form in _alternatives(leaf) if form.get("type") != "null"]


def _alternatives(leaf: Any) -> list[Json]:
    if not isinstance(leaf, dict):
        return [{}] if leaf else []
    if "anyOf" not in leaf:
        return [leaf]
    shared = {key: value for key, value in leaf.items() if key != "anyOf"}
    return [shared | form for branch in leaf["anyOf"] for form in _alternatives(branch)]


def _array(field: Field, items: Field, task: Task, findings: Findings | None) -> Json:
    forms = _forms(items, task, findings) + ([NULL] if items.nullable else [])
    bounds: Json = {key: field.schema[key] for key in ("minItems", "maxItems") if key in field.schema}
    if not forms:
        return {"type": "array", "items": NULL, "maxItems": 0}
    if field.schema.get("uniqueItems") and "enum" in items.schema:
        bounds.setdefault("maxItems", len(items.schema["enum"]))
    return {"type": "array", "items": {"anyOf": forms} if forms[1:] else forms[0], **bounds}


def _not_null(form: Json, field: Field) -> Json:
    named = form.get("type", sorted(field.types) if form.keys() & {"enum", "const"} else [])
    types = [name for name in ([named] if isinstance(named, str) else named) if name != "null"]
    labels = {"enum": [label for label in form["enum"] if label is not None]} if "enum" in form else {}
    return form | labels | ({"type": types if types[1:] else types[0]} if types else {})


def _inlined(schema: Any, task: Task, depth: int) -> Any:
    def inline(part: Json) -> Json:
        own = in_latest_draft(without_annotations(part))
        target = _inlined(resolve(task.schema, part["$ref"]), task, depth - 1) if "$ref" in part and depth else {}
        # Merged, since no strict mode takes `allOf`. Where two parts set one keyword, the validator holds the other.
        joined = [each for each in (target, *own.get("allOf", ()), own) if isinstance(each, dict)]
        merged = {key: value for each in joined for key, value in each.items() if key not in ("$ref", "$defs", "allOf")}
        named = {name: child for each in joined for name, child in each.get("properties", {}).items()}
        return merged | ({"properties": named} if named else {})

    return rewrite(schema, inline)
