import pytest

from pipeline.text import find
from pipeline.text.greetings import without_greeting


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Assalamualaikum vai, mug den", "mug"),
        ("Hi! আসসালামু আলাইকুম\nমগ দেন", "মগ"),
        ("Hello Kitty bag", "hello"),
        ("Hello, Apu Biswas here", "apu"),
        ("Salam\n01700000123", "salam"),
        ("hello!", "hello"),
    ],
)
def test_a_greeting_goes_and_a_name_stays(text, first):
    assert without_greeting(find(text)).words[0].text == first
