"""From a generator's text to a draft, through three layers: syntax, shape and meaning."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pipeline.backends.candidates import candidates
from pipeline.extract.defaults import fill_defaults, matching
from pipeline.extract.generated.grounding import Grounding
from pipeline.extract.generated.parsing import AnswerSyntaxError, parse
from pipeline.extract.generated.repair import repair
from pipeline.extract.shape import check_shape
from pipeline.extract.validation import without
from pipeline.records import Error, Evidence, Json, Span
from pipeline.rules.draft import Draft
from pipeline.task import pointers
from pipeline.task.definition import REJECT, Task
from pipeline.task.fields import Field
from pipeline.text import Findings

# Where such a value is grounded and the schema forbids it, the message is at fault and not the answer.
_CLEAR = ("district", "amount", "count", "number")
_GAP = " \t\r\n,"


def read_answer(text: str, findings: Findings, task: Task, repairs: list[str] | None) -> Draft:
    """Each repair made is added to `repairs`. With None, nothing is repaired."""
    try:
        answer = parse(text, repairs)
    except AnswerSyntaxError as error:
        return Draft(errors=(Error("syntax", "syntax", None, str(error)),))
    if not isinstance(answer, dict):
        return Draft(errors=(_invalid(None, "must be one JSON object"),))
    verdicts = _verdicts(answer.pop(REJECT, None), task, repairs) if task.verdicts else []
    if verdicts and verdicts[0].code in task.verdicts.keys() - {"missing_field"}:
        return Draft(errors=tuple(verdicts))
    if repairs is not None:
        answer = repair(answer, task.root, repairs)
    grounding = Grounding(task, findings)
    data = grounding.ground(_stated(answer, task.root), task.root)
    evidence, unstated = grounding.evidence, dict(_unstated(data, task.root, ""))
    if repairs is not None and task.rules == "order" and _spans(evidence, "/product"):
        _trim_product(data, evidence, repairs)
    invalid = [*_left_out(answer, task.root, ""), *_shape_faults(data, evidence, task)]
    meaning = [*grounding.errors, *_swallowed(evidence, task), *_doubts(unstated, evidence, findings, task)]
    faults = invalid + [error for error in meaning if error.field not in {other.field for other in invalid}]
    data = without(data, faults)
    evidence = {pointer: entry for pointer, entry in evidence.items() if pointers.has(data, pointer)}
    return Draft(data, evidence, (*verdicts, *faults))


def _invalid(pointer: str | None, why: str) -> Error:
    return Error("invalid", "shape", pointer, why)


def _verdicts(code: Any, task: Task, repairs: list[str] | None) -> list[Error]:
    if repairs is not None and isinstance(code, str) and code not in task.verdicts:
        code = None if code.strip().lower() in ("", "null", "none") else code.strip().lower()
        repairs.append("enum_case")
    known = [Error(name, "meaning", None, when) for name, when in task.verdicts.items() if name == code]
    if known or code is None or code is False:
        return known
    return [_invalid(None, f'"{REJECT}" must be null or one of {", ".join(task.verdicts)}')]


def _stated(value: Any, field: Field) -> Any:
    """The value without its nulls, since in a draft what is not stated is absent."""
    if isinstance(value, list) and field.items:
        return [_stated(entry, field.items) for entry in value]
    if not isinstance(value, dict):
        return value
    known = field.properties
    kept = {name: part for name, part in value.items() if part is not None or name not in known}
    return {name: _stated(part, known[name]) if name in known else part for name, part in kept.items()}


def _unstated(value: Any, field: Field, pointer: str) -> Iterator[tuple[str, Field]]:
    if isinstance(value, list) and field.items:
        for index, entry in enumerate(value):
            yield from _unstated(entry, field.items, f"{pointer}/{index}")
    for name, child in (matching(field, value) or field).properties.items() if isinstance(value, dict) else ():
        if name in value:
            yield from _unstated(value[name], child, pointers.join(pointer, name))
        else:
            yield pointers.join(pointer, name), child


def _left_out(value: Any, field: Field, pointer: str) -> Iterator[Error]:
    """A null says that the message lacks a field. A key that was forgotten says nothing."""
    if isinstance(value, list) and field.items:
        for index, entry in enumerate(value):
            yield from _left_out(entry, field.items, f"{pointer}/{index}")
    for name, child in field.properties.items() if isinstance(value, dict) else ():
        if name in value:
            yield from _left_out(value[name], child, pointers.join(pointer, name))
        elif child.required:
            yield _invalid(pointers.join(pointer, name), "must be present; write null if it is not stated")


def _shape_faults(data: Json, evidence: dict[str, Evidence], task: Task) -> Iterator[Error]:
    for error in check_shape(fill_defaults(Draft(data), task).data, task):
        field = task.field_at(error.field or "")
        is_clear = field is not None and field.evidence in _CLEAR and error.field in evidence and not field.items
        if error.code == "schema" and not is_clear:
            yield replace(error, code="invalid")


def _trim_product(data: Json, evidence: dict[str, Evidence], repairs: list[str]) -> None:
    """Take the order's own count and price off the ends of its product: "2 ta orna" becomes "orna"."""
    whole = evidence["/product"].spans[0]
    start, end = 0, len(whole.text)
    figures = sorted(
        (span.start - whole.start, span.end - whole.start) for span in _spans(evidence, "/quantity", "/price_taka")
    )
    for first, last in figures + figures[::-1]:
        if first == start and last < end:
            start = end - len(whole.text[last:end].lstrip(_GAP))
        elif last == end and first > start:
            end = start + len(whole.text[start:first].rstrip(_GAP))
    if 0 < end - start < len(whole.text):
        data["product"] = whole.text[start:end]
        evidence["/product"] = Evidence("message", (Span(data["product"], whole.start + start, whole.start + end),))
        repairs.append("trim")


def _swallowed(evidence: dict[str, Evidence], task: Task) -> Iterator[Error]:
    """A product that runs on over the price is a copy of the message, with whatever names it holds."""
    product = _spans(evidence, "/product") if task.rules == "order" else ()
    if any(_overlaps(span, product) for span in _spans(evidence, "/price_taka")):
        yield Error("ungrounded", "meaning", "/product", "must be the item alone, without its price")


def _spans(evidence: dict[str, Evidence], *places: str) -> tuple[Span, ...]:
    return tuple(span for place in places if place in evidence for span in evidence[place].spans)


def _doubts(
    unstated: dict[str, Field], evidence: dict[str, Evidence], findings: Findings, task: Task
) -> Iterator[Error]:
    """A default is for what the message does not mention, and a model's null does not prove that."""
    used = _spans(evidence, *evidence)
    for pointer, field in unstated.items():
        found = (candidates(field, findings) or {}) if field.schema.get("default") is not None else {}
        stated = [entry.spans[0] for entry in found.values() if entry.origin == "message"]
        if any(not _overlaps(span, used) for span in stated):
            yield Error("unsure", "meaning", pointer, "is null, but the message may state it")


def _overlaps(span: Span, others: tuple[Span, ...]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)
