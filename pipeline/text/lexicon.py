"""The word lists under `data/`."""

import csv
import unicodedata
from pathlib import Path

_DATA = Path(__file__).parent / "data"


def read_rows(name: str) -> list[dict[str, str]]:
    text = unicodedata.normalize("NFC", (_DATA / name).read_text("utf-8"))
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


WORDS = {row["list"]: frozenset(row["words"].split()) for row in read_rows("words.tsv")}
