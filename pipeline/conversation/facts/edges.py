"""Mends the edges of a turn's marks by how it was typed."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline.rules.reading import Mark, Reading
from pipeline.text import Number, Word
from pipeline.text.lexicon import WORDS
from pipeline.text.terms import read_terms

PRODUCTS = ("item", "mentioned_item", "dropped_item")
_LEAST_SIZE, _REACH = 20, 3


def with_whole_edges(reading: Reading, by_shop: bool) -> Reading:
    words, marks = reading.findings.words, list[Mark]()
    free = {*range(len(words))} - {at for mark in reading.marks for at in range(mark.start, mark.end)}
    for role, start, end in reading.marks:
        if role in (*PRODUCTS, "address"):
            while start - 1 in free and _belongs_before(words[start - 1], words[start], role):
                start -= 1
            while end in free and _is_glued(words[end - 1], words[end]) and _is_part_of_a_name(words[end]):
                end += 1
            free -= {*range(start, end)}
            start, end = start + (words[start].text == "-"), end - (words[end - 1].text == "-")
        is_bare = not any(word.text.isalpha() and len(word.text) > 1 for word in words[start:end])
        if role in PRODUCTS and is_bare and marks and marks[-1].role in PRODUCTS and marks[-1].end == start:
            start = marks.pop().start  # "rice cooker" and "2.8L" are one name
        if role in PRODUCTS:
            # An emoji parts a greeting from the name that follows it.
            gaps = (
                at
                for at in range(end - 1, start, -1)
                if reading.findings.text[words[at - 1].end : words[at].start].strip()
            )
            start = next(gaps, start)
        marks.append(Mark(role, start, end))
        if role in PRODUCTS[:2] and end in free and _is_pack(words[end]):
            marks.append(Mark("mentioned_variant", end, end + 1))
            free.remove(end)
        if role in PRODUCTS[:2] and not by_shop:
            after = [at for at in range(end, end + _REACH) if at in free and _is_variant(*words[at : at + 2])]
            marks += [Mark("mentioned_variant", at, at + 1) for at in after]
            free -= {*after}
    if by_shop and not any("delivery" in mark.role for mark in marks):
        marks += [Mark("unknown_delivery", at, at + 1) for at in sorted(free) if _is_charge_on_top(words, at)]
    return replace(reading, marks=sorted(marks, key=lambda mark: mark.start))


def _is_charge_on_top(words: Sequence[Word], at: int) -> bool:
    """As in "1350 + delivery charge", with no figure after it."""
    has_figure = any(word.text[0].isdecimal() for word in words[at + 1 : at + 3])
    return at > 0 and words[at - 1].text == "+" and words[at].text in WORDS["delivery"] and not has_figure


def _belongs_before(word: Word, first: Word, role: str) -> bool:
    """As in "Sub-Divisional Office", "vai vai store" and "code 14"."""
    if role == "address" and word.text == first.text and word.text.isalpha():
        return True
    is_code = role != "address" and word.text in WORDS["code"] and first.text.isdecimal()
    return is_code or (_is_glued(word, first) and _is_part_of_a_name(word))


def _is_glued(first: Word, second: Word) -> bool:
    return first.end == second.start


def _is_part_of_a_name(word: Word) -> bool:
    return word.text == "-" or (word.text[0].isalnum() and word.text not in WORDS["article"])


def _is_pack(word: Word) -> bool:
    """As in "dumbbell 5kg". One kilo is what a price is for."""
    number = word.found
    return isinstance(number, Number) and (number.unit == "measure" or (number.unit == "kilo" and number.value != 1))


def _is_variant(word: Word, *after: Word) -> bool:
    if isinstance(number := word.found, Number):
        return number.unit == "measure" or (number.unit is None and _LEAST_SIZE <= number.value < 3 * _LEAST_SIZE)
    is_size = any(each.text in WORDS["variant_label"] for each in after)
    return any(forms[-1].kind == "colour" or (forms[-1].kind == "size" and is_size) for forms in read_terms(word.text))
