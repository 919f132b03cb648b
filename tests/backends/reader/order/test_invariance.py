"""How a message is typed does not change its answer. The shipped reader answers."""

import random
import re
import unicodedata

import pytest

from pipeline.text import normalise

BANGLA_DIGITS, ASCII_DIGITS = "০১২৩৪৫৬৭৮৯", "0123456789"
OTHER_SCRIPT = dict(zip(BANGLA_DIGITS + ASCII_DIGITS, ASCII_DIGITS + BANGLA_DIGITS, strict=True))
GREETINGS = ("Assalamu alaikum vai, ", "হ্যালো আপু। ", "Hello!\n", "Good evening, ", "আসসালামু আলাইকুম\n", "slm, ")
PHONES = (" 01711-000321", "\nমোবাইল: ০১৮১১০০০৬৫৪", ", call +880 1911 000987", "\n01611000246")


def digit_script(text, rng):
    return "".join(OTHER_SCRIPT.get(letter, letter) if rng.random() < 0.7 else letter for letter in text)


def unicode_form(text, rng):
    decomposed = unicodedata.normalize("NFD", text)
    composed = text.replace("য\u09bc", "\u09df").replace("ড\u09bc", "\u09dc")
    return rng.choice((decomposed, composed, decomposed.replace("্", "্\u200c"), "\ufeff" + composed))


def letter_case(text, rng):
    return rng.choice((str.upper, str.lower, str.title, str.swapcase))(text)


def spacing(text, rng):
    spaced = re.sub(" ", lambda _: rng.choice((" ", "  ", "\t", "\u00a0", "     ")), text)
    return rng.choice(("", " ", "\n")) + spaced.replace("\n", rng.choice(("\r\n", "\n\n", " \n "))) + "\n"


def emoji(text, rng):
    return re.sub(" |$", lambda gap: rng.choice((gap[0],) * 4 + (" 😍 ", "🙏🏽 ", " ❤️", " 👨‍👩‍👧 ")), text)


def greeting(text, rng):
    return rng.choice(GREETINGS) + text


def phone(text, rng):
    return text + rng.choice(PHONES)


def plain(value):
    """A quoted piece keeps the customer's own typing, so it is compared in normal form."""
    if isinstance(value, dict):
        return {name: plain(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [plain(inner) for inner in value]
    return "".join(normalise(value).text.split()) if isinstance(value, str) else value


def answers(extractor, texts):
    records = [record.to_dict() for record in extractor.extract(texts)]
    return [plain(record["data"]) if "data" in record else record["errors"][0]["code"] for record in records]


@pytest.fixture(scope="module", params=["order", "parcel"])
def sample(request, labelled):
    extractor = request.getfixturevalue(f"{request.param}s")
    texts = [label["text"] for label in random.Random(0).sample(labelled(f"{request.param}s-dev"), 120)]
    return extractor, texts, answers(extractor, texts)


@pytest.mark.parametrize("retype", [digit_script, unicode_form, letter_case, spacing, emoji, greeting])
def test_typing_never_changes_the_answer(sample, retype):
    extractor, texts, wanted = sample
    rng = random.Random(1)
    retyped = [retype(text, rng) for text in texts]
    assert retyped != texts
    assert answers(extractor, retyped) == wanted


def test_a_phone_number_does_not_change_an_order(orders, labelled):
    """The encoder does see a phone, so an answer near the threshold may cross it. No order becomes another."""
    rng = random.Random(2)
    texts = [label["text"] for label in rng.sample(labelled("orders-dev"), 200)]
    pairs = zip(answers(orders, texts), answers(orders, [phone(text, rng) for text in texts]), strict=True)
    changed = [pair for pair in pairs if pair[0] != pair[1]]
    assert [pair for pair in changed if all(isinstance(answer, dict) for answer in pair)] == []
    assert len(changed) <= 3


def test_the_rest_of_the_batch_changes_neither_answer_nor_confidence(sample):
    extractor, texts, _ = sample

    def seen(records):
        return [{key: record.to_dict().get(key) for key in ("data", "confidence", "errors")} for record in records]

    together = seen(extractor.extract(texts))
    assert seen(extractor.extract(texts[::-1]))[::-1] == together
    assert [seen(extractor.extract([text]))[0] for text in texts[:30]] == together[:30]
