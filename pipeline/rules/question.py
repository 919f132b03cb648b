"""The question that asks a customer, in their own script, for just what their message lacks."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from pipeline.records import TWO_RECIPIENTS, WAITS, Error, Json
from pipeline.task import pointers
from pipeline.text import normalise
from pipeline.text.tokens import tokenise

Script: TypeAlias = Literal["bangla", "banglish", "english"]

_LACKS = ("missing_field", "ambiguous_field")
# A question about the field on the left makes one about those on the right needless: an address gives the district.
_COVERS = {("address", "missing_field"): {"district"}, ("product", "ambiguous_field"): {"quantity", "price_taka"}}


def ask(text: str, errors: Sequence[Error], usual: Script = "english") -> str | None:
    """None where no answer would help, such as for a greeting or a fault of the model alone."""
    lacks = [error for error in errors if error.code in _LACKS and error.field and error.key != WAITS]
    if not lacks or any(error.code in ("not_an_order", "multiple_items") for error in errors):
        return None
    wording = _wordings()[script_of(text, usual)]
    if any(error.key == TWO_RECIPIENTS for error in lacks):
        return str(wording["recipients"])
    codes = {pointers.split(error.field or "")[-1]: error.code for error in lacks}
    covered = {name for lack in codes.items() for name in _COVERS.get(lack, ())}
    things = [words for name, words in wording["fields"].items() if name in codes and name not in covered]
    if not things:
        return None
    *first, last = things
    return str(wording["ask"]).format(f"{', '.join(first)} {wording['and']} {last}" if first else last)


def script_of(text: str, usual: Script = "english") -> Script:
    return script_of_words((token.text for token in tokenise(normalise(text).text)), usual)


def script_of_words(normalised: Iterable[str], usual: Script) -> Script:
    """Bangla script wins in a mix, since products and places are often in Latin letters. `usual` breaks a tie."""
    words = [word for word in normalised if word[0].isalpha()]
    if sum("\u0980" <= word[0] <= "\u09ff" for word in words) * 4 >= max(len(words), 1):
        return "bangla"
    banglish, english = (sum(word in _signs(script) for word in words) for script in ("banglish", "english"))
    # Banglish borrows English words freely, and English borrows few.
    if banglish * 2 == english or (not banglish and english < 2):
        return usual
    return "banglish" if banglish * 2 > english else "english"


@cache
def _wordings() -> Json:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def _signs(script: str) -> frozenset[str]:
    return frozenset(_wordings()[script]["signs"].split())
