"""A result, a dead letter or a chat, as the page shows it."""

import itertools
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from pipeline.conversation.turns import Turn
from pipeline.records import WAITS, Error, Json

_JOINERS = "\u09cd\u200d"  # the hasanta, which binds Bangla consonants, and the zero-width joiner
_SHOWN_TURNS = 500
# A letter that another program wrote may lack any of these, and is still shown.
_BLANK_ERROR = dict.fromkeys(("code", "layer", "field", "message"))


def record_view(record: Json, text: str) -> Json:
    evidence = record.get("evidence", {})
    return {
        "pieces": pieces(text, evidence),
        "data": record.get("data", record.get("partial", {})),
        "evidence": evidence,
        "errors": error_views(record.get("errors", ())),
        "attempts": record.get("attempts", []),
        **{key: record.get(key) for key in ("task", "meta", "question", "confidence")},
    }


def turn_views(turns: Sequence[Turn], record: Json) -> list[Json]:
    """The latest turns, each cut at the evidence that lies in it."""

    def evidence_in(turn: Turn) -> Json:
        entries = record["evidence"].items()
        return {at: {"spans": [span for span in own["spans"] if span.get("message") == turn.id]} for at, own in entries}

    return [
        {"author": turn.author, "at": turn.sent_at, "attachment": turn.attachment, "is_edited": bool(turn.edited_at)}
        | {"pieces": pieces(turn.text, evidence_in(turn))}
        for turn in turns[-_SHOWN_TURNS:]
    ]


def error_views(errors: Iterable[Json | Error]) -> list[Json]:
    """`waits` marks an amount that is worked out once the other fields are given. With no others, it must be typed."""
    stored = [asdict(error) if isinstance(error, Error) else error for error in errors]
    has_cause = not all(map(is_waiting, stored))
    return [error | {"waits": has_cause and is_waiting(error)} for error in stored]


def is_waiting(error: Json) -> bool:
    return Error.from_dict(_BLANK_ERROR | error).key == WAITS


def pieces(text: str, evidence: Json) -> list[Json]:
    """The whole text, cut where evidence starts or ends. It is cut here since a browser counts in UTF-16 units."""
    spans = [
        (_whole(text, span["start"], -1), _whole(text, span["end"], 1), pointer)
        for pointer, entry in evidence.items()
        for span in entry["spans"]
        if text[span["start"] : span["end"]] == span["text"]
    ]
    # The narrowest span comes first, and gives a piece its colour.
    spans.sort(key=lambda span: span[1] - span[0])
    cuts = sorted({0, len(text), *(cut for start, end, _ in spans for cut in (start, end))})
    return [
        {"text": text[left:right], "fields": [at for start, end, at in spans if start <= left and right <= end]}
        for left, right in itertools.pairwise(cuts)
    ]


def _whole(text: str, cut: int, step: int) -> int:
    """Move a cut to the edge of its grapheme cluster: a browser cannot draw half of a Bangla syllable."""
    while 0 < cut < len(text) and (unicodedata.category(text[cut]) in ("Mn", "Mc", "Cf") or text[cut - 1] in _JOINERS):
        cut += step
    return cut
