import unicodedata
from fractions import Fraction

import pytest

from pipeline.text import find
from pipeline.text.lexicon import read_rows


def values(text):
    return [number.value for number in find(text).numbers if number.unit != "article"]


SPELLINGS = {
    "৳১,২৫,০০০/-": 125000, "1,800tk": 1800, "১৫৫০.০০": 1550, "1.5k": 1500, "2K": 2000, "Tk.750": 750,
    "৩.৫ হাজার": 3500, "দেড় হাজার": 1500, "আড়াইশো": 250, "আড়াই হাজার": 2500, "আড়াইহাজার টাকা": 2500,
    "সাড়ে তিনশো": 350, "সাড়ে ৩০০": 350, "সাড়ে ১২০০": 1250, "সোয়া লাখ": 125000, "পৌনে দুই হাজার": 1750,
    "সোয়া দুইশ": 225, "baro sho": 1200, "barosho": 1200, "12sho": 1200, "sare tin hajar": 3500, "হাজার টাকা": 1000,
    "দুই হাজার পাঁচশো পঞ্চাশ": 2550, "২ হাজার ৫০০": 2500, "এক লাখ বিশ হাজার": 120000, "নয়শো নিরানব্বই": 999,
    "ছশো": 600, "পাঁচশটাকা": 500, "two thousand five hundred and fifty": 2550, "twenty-five": 25,
    "fifteen hundred": 1500, "one and a half kg": Fraction(3, 2), "দুই হালি": 8, "দেড় ডজন": 18, "half a dozen": 6,
    "a dozen": 12, "একহালি": 4, "duita": 2, "তিনখানা": 3, "একখান": 1, "2pcs": 2, "আধা কেজি": Fraction(1, 2),
    "1/2 kg": Fraction(1, 2), "2½ kg": Fraction(5, 2), "৯৯.৫০": Fraction(199, 2), "৯৯ টাকা ৫০ পয়সা": Fraction(199, 2),
    "2️⃣ ta": 2, "１２００": 1200,
}  # fmt: skip


@pytest.mark.parametrize(("text", "value"), SPELLINGS.items())
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_spelling_has_its_exact_value(text, value, form):
    assert values(unicodedata.normalize(form, text)) == [value]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("পাঁচশো নয়, ছয়শো", [500, 9, 600]),
        ("দুই হাজার দুইটা", [2000, 2]),
        ("baro sho at my door", [1200, 8]),
        ("1200 so send it", [1200]),
        ("২-৩টা", [2, 3]),
        ("2,1200", [2, 1200]),
        ("২ হাজার\n৫০০", [2000, 500]),
    ],
)
def test_neighbours_stay_apart(text, wanted):
    assert values(text) == wanted


@pytest.mark.parametrize("text", ["01700000123", "note", "pasta", "আটা", "sho", "সাড়ে", "9" * 5000])
def test_what_is_not_understood_is_no_value(text):
    assert values(text) == []


def test_every_number_below_a_hundred_has_a_word_in_each_script():
    rows = {row["value"]: row["words"].split() for row in read_rows("numbers.tsv") if row["kind"] == "numeral"}
    for value in range(1, 100):
        words = rows[str(value)]
        for word in (words[0], next(word for word in words if word.isascii())):
            assert values(f"{word} hajar") == [value * 1000], word


def test_units():
    found = find("2 ta, ৩ কেজি, 500gm, 10%, শাড়িটা, kurta").numbers
    assert [number.unit for number in found] == ["piece", "kilo", "measure", "percent", "article"]
