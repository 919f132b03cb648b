"""Errors, however a vendor words them, and the pauses after them."""

import gzip
import json
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from pipeline.backends.hosted import backend
from pipeline.errors import BackendUnavailableError
from tests.support.scripted import ORDER, TEXT, order
from tests.support.vendors import REPLIES, Server, extract, hosted, openai_reply

every_vendor = pytest.mark.parametrize("vendor", REPLIES)


def failure(**error):
    return json.dumps({"error": {"message": "the vendor's words"} | error})


def outage(vendor, server, **settings):
    with pytest.raises(BackendUnavailableError) as raised:
        extract(vendor, server, **settings)
    return raised.value


@pytest.fixture
def clock(monkeypatch):
    """The backend's time, which passes only as it sleeps or as a test says."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(backend, "time", clock)
    return clock


@every_vendor
@pytest.mark.parametrize(
    "error",
    [
        failure(code=400),
        failure(type="invalid_request_error", code="context_length_exceeded"),
        failure(status="INVALID_ARGUMENT"),
        failure(),
        '{"error": "no status at all"}',
        '{"object": "error", "message": "too long", "code": 400}',
        '{"choices": [{"error": {"code": "413"}}]}',
    ],
    ids=range(7),
)
def test_an_error_under_200_for_one_message_costs_only_that_message(vendor, error):
    with Server(lambda body: error if "7777" in body else REPLIES[vendor](order())) as server:
        letter, result = extract(vendor, server, ["7777 tk", TEXT])
    assert (letter.reason, result.data) == ("refused", ORDER)


@every_vendor
@pytest.mark.parametrize(
    ("error", "retry_helps", "cause"),
    [
        (failure(code=401), False, "check the key"),
        (failure(type="invalid_request_error", code="invalid_api_key"), False, "check the key"),
        (failure(type="insufficient_quota"), False, "credit"),
        (failure(type="rate_limit_error"), True, "HTTP 429"),
        (failure(type="overloaded_error"), True, "HTTP 503"),
        (failure(), True, "an error with no status"),
    ],
    ids=range(6),
)
def test_an_error_under_200_counts_as_its_real_status(vendor, error, retry_helps, cause):
    with Server(lambda body: error) as server:
        raised = outage(vendor, server)
    assert (raised.retry_helps, cause in str(raised)) == (retry_helps, True)


@every_vendor
def test_a_packed_reply_with_a_null_error_is_an_answer(vendor):
    content = gzip.compress(json.dumps(json.loads(REPLIES[vendor](order())) | {"error": None}).encode())
    with Server(lambda body: (200, content, {"Content-Encoding": "gzip"})) as server:
        assert extract(vendor, server)[0].data == ORDER


@pytest.mark.parametrize(
    ("vendor", "error"),
    [
        ("openai", failure(type="insufficient_quota", code="insufficient_quota")),
        ("openai", failure(code="credit_balance_exhausted")),
        ("openai", failure(code="project_spend_limit_exceeded")),
        ("kimi", failure(type="exceeded_current_quota_error")),
        ("xai", '{"error": "Your team has used all available credits or reached its monthly spending limit."}'),
        ("anthropic", failure(type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})),
        ("gemini", failure(code=429, status="RESOURCE_EXHAUSTED", message="Your prepayment credits are depleted.")),
    ],
    ids=range(7),
)
def test_spent_credit_stops_at_once(clock, vendor, error):
    with Server(lambda body: (429, error, {})) as server:
        raised = outage(vendor, server, hosted_patience=15)
    assert (raised.retry_helps, "credit" in str(raised), len(server.bodies)) == (False, True, 1)


def test_a_rate_limit_that_mentions_billing_is_no_spent_credit():
    error = failure(code=429, message="You exceeded your current quota, please check your plan and billing details.")
    with Server(lambda body: (429, error, {})) as server:
        assert outage("gemini", server).retry_helps


def test_a_hanging_api_is_an_outage_after_one_timeout(clock):
    done = threading.Event()

    def hang(body):
        clock.sleep(60)
        return done.wait() and 500

    with Server(hang) as server:
        raised = outage("openai", server, texts=[TEXT] * 6, hosted_timeout=1, hosted_patience=15, hosted_concurrency=2)
        done.set()
    assert raised.retry_helps
    assert len(server.bodies) <= 2, "neither a retry nor a message that was waiting may hang as well"


@every_vendor
def test_a_reply_that_only_trickles_times_out(vendor):
    def trickle(body):
        for _ in range(100):
            yield "\n"
            time.sleep(0.02)
        yield REPLIES[vendor](order())

    with Server(trickle) as server:
        assert "Timeout" in str(outage(vendor, server, hosted_timeout=0.3))


@pytest.mark.parametrize(
    ("vendor", "headers", "details"),
    [
        *[(vendor, lambda: {"Retry-After": "60"}, []) for vendor in REPLIES],
        ("openai", lambda: {"Retry-After": "59.5"}, []),
        ("openai", lambda: {"Retry-After-Ms": "60000"}, []),
        ("openai", lambda: {"Retry-After": formatdate(time.time() + 60, usegmt=True)}, []),
        ("gemini", dict, [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "60s"}]),
    ],
)
def test_the_vendors_pause_is_kept_when_the_batch_comes_again(clock, vendor, headers, details):
    sent_at = []

    def reply(body):
        sent_at.append(clock.now)
        return REPLIES[vendor](order()) if sent_at[1:] else (429, failure(code=429, details=details), headers())

    with Server(reply) as server:
        loop = hosted(vendor, server, hosted_patience=15)
        for _ in range(2):
            with pytest.raises(BackendUnavailableError, match=r"HTTP 429.*pause"):
                loop.extract([TEXT])
            clock.sleep(1)
        clock.now = 50
        assert loop.extract([TEXT])[0].data == ORDER
    assert sent_at == [0, pytest.approx(60, abs=5)]


@pytest.mark.parametrize("pause", ["nan", "-5", "soon", ""])
def test_a_pause_that_makes_no_sense_is_passed_over(clock, pause):
    replies = iter([(429, failure(), {"Retry-After": pause}), openai_reply(order())])
    with Server(lambda body: next(replies)) as server:
        assert extract("openai", server, hosted_patience=5)[0].data == ORDER


@pytest.mark.parametrize(
    ("vendor", "mode", "refused", "instead"),
    [
        ("anthropic", "tool", "tool_choice", "schema"),
        ("deepseek", "tool", "tool_choice", "json"),
        ("gemini", "tool", "functionCallingConfig", "schema"),
        ("openai", "schema", "json_schema", "json"),
        ("anthropic", "schema", "output_config", "tool"),
        ("kimi", "json", "response_format", "few-shot"),
    ],
)
def test_a_model_that_refuses_the_mode_is_told_one_that_works(vendor, mode, refused, instead):
    rejection = 400, failure(code=400, message=f"this model does not support {refused}"), {}
    with Server(lambda body: rejection if refused in body else REPLIES.get(vendor, openai_reply)(order())) as server:
        raised = outage(vendor, server, mode=mode)
    assert not raised.retry_helps
    assert all(part in str(raised) for part in (f"mode `{mode}`", f"support {refused}", f"use the mode `{instead}`"))
