"""The token, foreign Host headers and cross-site requests. test_page.py tries them from a browser too."""

import pytest

from pipeline.console.auth import Auth
from pipeline.errors import FordoError
from pipeline.settings import load_settings
from tests.console.clerk import eventually, thread_console
from tests.support.shop import ORDER, Shop

TOKEN = "a-token-for-tests-only"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SAMPLE = {"text": ORDER}


@pytest.fixture(scope="module")
def idle_shop(broker, tmp_path_factory):
    with Shop(broker.address, tmp_path_factory.mktemp("idle")) as shop:
        yield shop


@pytest.fixture(scope="module")
def local(idle_shop):
    with thread_console(idle_shop) as console:
        yield console


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"console_host": "0.0.0.0"}, "set FORDO_CONSOLE_TOKEN"),
        ({"console_host": "::"}, "set FORDO_CONSOLE_TOKEN"),
        ({"console_host": "192.0.2.7", "console_token": ""}, "set FORDO_CONSOLE_TOKEN"),
        ({"console_host": "localhost.example"}, "set FORDO_CONSOLE_TOKEN"),
        ({"console_name": "shop.example"}, "set FORDO_CONSOLE_TOKEN"),
        ({"console_token": "short"}, "16 or more"),
        ({"console_token": "ষোলোটির-বেশি-বাংলা-অক্ষর"}, "ASCII"),
        ({"console_token": TOKEN, "console_name": "https://shop.example/"}, "bare name"),
    ],
)
def test_a_console_that_others_could_reach_needs_a_good_token(settings, cause):
    with pytest.raises(FordoError, match=cause):
        Auth(load_settings(**settings))


def test_the_command_refuses_in_one_line(idle_shop, local):
    refusal = idle_shop.fordo("console", "--console-host", "0.0.0.0", "--console-port", 0, status=1)
    assert refusal == "fordo: a console at 0.0.0.0 can be reached from other machines: set FORDO_CONSOLE_TOKEN\n"
    [line] = idle_shop.fordo("console", "--console-port", local.port, status=1).splitlines()
    assert "--console-port" in line


def test_off_loopback_no_data_is_given_or_taken_without_the_token(idle_shop):
    settings = {"console_host": "0.0.0.0", "console_token": TOKEN, "console_name": "Shop.Example"}
    with thread_console(idle_shop, **settings) as console:
        paths = [
            "task",
            "letters",
            "letters/x",
            "orders",
            "sums",
            "requests/x",
            "overview?period=day",
            f"letters?token={TOKEN}",
        ]
        for headers in ({}, {"Authorization": TOKEN}, {"Authorization": f"Bearer {TOKEN}x"}, {"Authorization": "\xff"}):
            assert {console.request(f"/api/{path}", headers=headers).status for path in paths} == {401}
            assert {console.request(path, SAMPLE, headers).status for path in ("/api/try", "/api/letters/x")} == {401}
        disguised = ["/%61pi/task", "//api/task", "/x/../api/task", "/API/task"]
        assert {console.request(path).status for path in disguised} <= {401, 404}
        assert console.request("/").status == console.request("/api/try", SAMPLE, BEARER).status == 200

        proxied = BEARER | {"Host": "shop.example", "Origin": "https://shop.example"}
        assert console.request("/api/try", SAMPLE, proxied).status == 200
        assert console.request("/api/task", headers=BEARER | {"Host": "other.example"}).status == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((own, 200) for own in ("localhost:9", "LOCALHOST", "127.0.0.1", "[::1]:8067")),
        *((other, 403) for other in ("other.example", "localhost.example", "127.0.0.1.example", "192.0.2.7", "")),
        *((other, 403) for other in ("other.example@localhost", "localhost:80@other.example", "localhost/x")),
    ],
)
def test_only_its_own_host_names_are_answered(local, host, status):
    assert [local.request(path, headers={"Host": host}).status for path in ("/", "/api/letters")] == [status] * 2


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_site_can_neither_read_nor_act(local, headers):
    assert local.request("/api/letters", headers=headers).status == 403
    assert local.request("/api/try", SAMPLE, headers).status == 403


def test_a_link_may_open_the_page_and_nothing_may_frame_it(local):
    assert local.request("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status == 200
    assert local.request("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}).status == 403
    for path in ("/", "/api/letters", "/nothing"):
        policy = local.request(path).getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/api/try", SAMPLE, {"Content-Type": "text/plain"}, 415),
        ("/api/try", b"{", {}, 400),
        ("/api/try", {"text": 5}, {}, 400),
        ("/api/try", {"text": "a" * 2**20}, {}, 413),
        ("/api/letters/x", {"action": "burn", "replays": 0, "status": "open"}, {}, 400),
        ("/api/letters/x", {"action": "dismiss", "replays": 0, "status": "open"}, {}, 404),
        ("/api/letters", {"decisions": {}}, {}, 400),
        ("/api/orders?since=nan", None, {}, 400),
        ("/api/orders?stage=lost", None, {}, 400),
        ("/api/sheet", {"suffix": "exe"}, {}, 400),
        ("/api/letters?limit=1001", None, {}, 400),
        ("/api/overview?period=year", None, {}, 400),
        ("/../server.py", None, {}, 404),
    ],
)
def test_a_bad_request_is_refused(local, path, body, headers, status):
    assert local.request(path, body, headers).status == status


def test_a_missing_topic_is_not_shown_as_an_empty_list(local):
    assert "does not exist" in eventually(lambda: local.api("letters")["trouble"])
