import pytest

from pipeline.text import find


@pytest.mark.parametrize(
    "text",
    [
        "01700000123", "০১৭০০-০০০১২৩", "+8801700000123", "+880 1700 000 123", "(+88) 017-0000-0123", "88017000001 23",
        "01700.000.123", "0 1 7 0 0 0 0 0 1 2 3", "ph:01700000123 2 ta", "শূন্য এক সাত শূন্য শূন্য শূন্য শূন্য শূন্য এক দুই তিন",
    ],
)  # fmt: skip
def test_a_mobile_has_eleven_digits(text):
    assert [phone.digits for phone in find(text).phones] == ["01700000123"]


@pytest.mark.parametrize("text", ["0170000012", "017000001234", "01700-00012", "+966 50 000 0123", "1700000123"])
def test_another_length_is_no_mobile_and_no_amount(text):
    findings = find(text)
    assert [phone.digits for phone in findings.phones] == [None]
    assert findings.numbers == ()


@pytest.mark.parametrize("text", ["0170000012 2 ta", "01700-00012 2 ta", "017000001 12 ta"])
def test_a_count_does_not_complete_a_short_number(text):
    findings = find(text)
    assert [phone.digits for phone in findings.phones] == [None]
    assert [number.unit for number in findings.numbers] == ["piece"]
