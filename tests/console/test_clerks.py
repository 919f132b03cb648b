"""The file of clerks."""

import pytest

from pipeline.console.clerks import ANYONE, Clerk, Clerks
from pipeline.errors import FordoError
from pipeline.rules.shop.profile import Shops
from pipeline.settings import load_settings

SHARED, OWN = "the-shared-token-of-tests", "the-own-token-of-tests"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "clerks.toml"


def test_a_clerk_has_all_pages_of_a_profile_and_is_shut_out_once_the_file_says_so(file, tmp_path):
    (shops := tmp_path / "shops").mkdir()
    (shops / "rumi.toml").write_text('ids = ["1048"]')
    file.write_bytes(f'\ufeff["মিতু"]\r\ntoken = "{OWN}"\r\nshops = ["Rumi", "Page-2"]\r\n'.encode())
    clerks = Clerks(load_settings(console_clerks=file, console_token=SHARED), Shops(shops))
    assert clerks.with_token(OWN) == Clerk("মিতু", frozenset({"rumi", "1048", "page-2"}))
    assert [clerks.with_token(token) for token in (SHARED, "", OWN + "x")] == [ANYONE, None, None]
    file.write_text("[broken")
    assert [clerks.with_token(token) for token in (OWN, SHARED)] == [None, ANYONE]


def test_with_clerks_and_no_shared_token_nobody_gets_in_without_one(file):
    file.write_text("")
    assert Clerks(load_settings(console_clerks=file)).with_token("") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ('[a]\ntoken = "short"', "16 or more"),
        (f'[a]\ntoken = "{SHARED}"', "also another's"),
        (f'[a]\ntoken = "{OWN}"\nshop = ["x"]', "a.shop"),
        (f'[a]\ntoken = "{OWN}"\nshops = []', "a.shops"),
        (f'[console]\ntoken = "{OWN}"', "is not console"),
    ],
)
def test_a_faulty_file_is_refused_without_a_token_in_the_message(file, text, cause):
    if text:
        file.write_text(text)
    with pytest.raises(FordoError, match=cause) as refusal:
        Clerks(load_settings(console_clerks=file, console_token=SHARED))
    assert "token-of-tests" not in str(refusal.value)
