"""Where in a message its answer stands."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pipeline.backends.reader.generic.slots import MAX_QUOTED_WORDS, Found, Gist, Slot, SpanSlot, words_of
from pipeline.extract.generated.grounding import Grounding
from pipeline.learn.train.training_set import UnalignedError
from pipeline.records import Json, Span
from pipeline.text import Findings, find


class AlignedExample(NamedTuple):
    """`spans` holds each mention of each stated piece, by its field's name. An off-topic message has no answer."""

    findings: Findings
    answer: Json
    spans: dict[str, list[Span]]

    @property
    def is_in_field(self) -> bool:
        return bool(self.answer)


def align_example(slots: Sequence[Slot], text: str, answer: Json) -> AlignedExample:
    findings = find(text)
    if not findings.words:
        raise UnalignedError("the message holds no word")
    spans = {}
    for slot in slots if answer else ():
        if answer[slot.name] is None and isinstance(slot, Gist):
            raise UnalignedError(f"`expect` lacks `{slot.name}`")
        if answer[slot.name] is not None and isinstance(slot, SpanSlot):
            spans[slot.name] = locate(slot, answer[slot.name], findings)
            if not spans[slot.name]:
                raise UnalignedError(f"`{slot.name}` does not stand in the message")
            start, stop = words_of(spans[slot.name][0], findings)
            if not 0 < stop - start <= MAX_QUOTED_WORDS:
                raise UnalignedError(f"`{slot.name}` must have from 1 to {MAX_QUOTED_WORDS} words and signs")
    return AlignedExample(findings, answer, spans)


def locate(slot: SpanSlot, value: Any, findings: Findings) -> list[Span]:
    if isinstance(slot, Found):
        return [span for option, span in slot.options(findings) if option == value]
    grounding = Grounding(slot.task, findings)
    grounding.ground(value, replace(slot.field, evidence="verbatim"))
    return [span for evidence in grounding.evidence.values() for span in evidence.spans]
