import json
import threading

import pytest

from pipeline import Extractor, FordoError
from pipeline.backends.hosted.vendors import load_hosted
from pipeline.errors import BackendUnavailableError
from pipeline.settings import load_settings
from pipeline.task.definition import load_task
from tests.support.scripted import ORDER, TEXT, faults, order
from tests.support.vendors import REPLIES, Server, extract, openai_reply

every_vendor = pytest.mark.parametrize("vendor", REPLIES)


@pytest.mark.parametrize(
    ("vendor", "mode", "sent"),
    [
        ("openai", "few-shot", '"max_completion_tokens": 4096'),
        ("openai", "json", '"response_format": {"type": "json_object"}'),
        ("openai", None, '"json_schema": {"name": "record_answer", "strict": true, "schema": {'),
        ("openai", "tool", '"strict": true, "parameters": {'),
        ("openai", "evidence", '"enum": ["ময়মনসিংহ"]'),
        ("deepseek", None, '"max_tokens": 4096'),
        ("anthropic", None, '"output_config": {"format": {"type": "json_schema"'),
        ("anthropic", "tool", '"strict": true, "input_schema": {'),
        ("gemini", "json", '"responseMimeType": "application/json"'),
        ("gemini", None, '"responseJsonSchema": {'),
        ("gemini", "tool", '"mode": "ANY"'),
    ],
)
def test_each_mode_is_asked_for_in_the_vendors_own_way(vendor, mode, sent):
    with Server(lambda body: REPLIES.get(vendor, openai_reply)(order(), tool=mode == "tool")) as server:
        [result] = extract(vendor, server, mode=mode)
    assert result.data == ORDER
    assert (result.usage.input_tokens, result.usage.output_tokens) == (120, 30)
    assert sent in server.bodies[0]
    assert '"x-' not in server.bodies[0]


@pytest.mark.parametrize(("vendor", "has_bounds"), [("openai", True), ("anthropic", False), ("gemini", True)])
def test_a_vendor_gets_its_subset_and_the_whole_schema_is_checked_here(vendor, has_bounds):
    with Server(lambda body: REPLIES[vendor](order(quantity=60))) as server:
        [letter] = extract(vendor, server, [TEXT.replace("2 ta", "60 ta")])
    assert faults(letter) == [("schema", "/quantity")]
    assert ('"maximum": 50' in server.bodies[0]) == has_bounds
    assert '"maxLength"' not in server.bodies[0]


@every_vendor
@pytest.mark.parametrize("ending", ["truncated", "refused"])
def test_an_answer_that_was_cut_off_or_refused_is_not_used_though_it_parses(vendor, ending):
    with Server(lambda body: REPLIES[vendor](order(), ending)) as server:
        assert faults(*extract(vendor, server)) == [(ending, None)]
    assert len(server.bodies) == 1


@every_vendor
@pytest.mark.parametrize(
    ("reply", "retry_helps"),
    [(401, False), (404, False), (400, False), (429, True), (503, True), ("<html>", True), ("{}", True)],
)
def test_an_outage_or_a_wrong_setting_blames_no_message(vendor, reply, retry_helps):
    with Server(lambda body: reply) as server, pytest.raises(BackendUnavailableError) as raised:
        extract(vendor, server)
    assert raised.value.retry_helps == retry_helps
    assert len(server.bodies) == (2 if reply == 400 else 1), "the SDK must not retry by itself"


@every_vendor
def test_a_server_that_hangs_is_an_outage(vendor):
    done = threading.Event()
    with Server(lambda body: done.wait() and 500) as server:
        with pytest.raises(BackendUnavailableError, match="Timeout"):
            extract(vendor, server, hosted_timeout=0.05)
        done.set()


def test_a_short_outage_is_waited_out_and_is_no_attempt():
    replies = iter([429, openai_reply(order())])
    with Server(lambda body: next(replies)) as server:
        [result] = extract("openai", server, hosted_patience=5)
    assert (result.data, result.usage.attempts) == (ORDER, 1)


@pytest.mark.parametrize("mode", ["schema", "evidence"])
def test_a_request_that_alone_is_rejected_costs_only_its_message(mode):
    with Server(lambda body: 400 if "7777" in body else openai_reply(order())) as server:
        letter, result = extract("openai", server, ["7777 tk", TEXT], mode=mode)
    assert (letter.reason, result.data) == ("refused", ORDER)


def test_calls_run_together_up_to_the_limit():
    together, slots, crowded = threading.Barrier(3), threading.Semaphore(3), []

    def reply(body):
        crowded.append(not slots.acquire(blocking=False))
        together.wait(60)
        slots.release()
        return openai_reply(order())

    with Server(reply) as server:
        assert [result.data for result in extract("openai", server, [TEXT] * 9, hosted_concurrency=3)] == [ORDER] * 9
    assert not any(crowded)


@pytest.mark.parametrize("mode", ["schema", "evidence"])
@pytest.mark.parametrize("phone", ["01700-000123", "+880 1700 000123", "০১৭০০০০০১২৩"])
def test_no_phone_leaves_the_machine_even_on_a_retry(mode, phone):
    parcel = {"items": [{"product": "orna", "variant": [], "quantity": 2}], "name": None, "phone": "[PHONE_1]"}
    parcel |= {"address": "Feni", "district": "ফেনী", "total_taka": None, "collect_taka": None}
    replies = iter([parcel | {"name": "call [PHONE_2] now"}, parcel])
    with Server(lambda body: openai_reply(json.dumps(next(replies)))) as server:
        text = f"orna 2 ta, Feni, {phone}, or 01800000456"
        [result] = extract("openai", server, [text], task="parcel", allow_personal_data=True, mode=mode)
    assert (result.data["phone"], result.usage.attempts) == ("01700000123", 2)
    assert not [digits for digits in ("000123", "০০০১২৩", "000456") if digits in "".join(server.bodies)]


@pytest.mark.parametrize(
    ("backend", "settings", "cause"),
    [
        ("openai:m@http://127.0.0.1:1", {"task": "parcel"}, "set allow_personal_data"),
        ("openai:m", {}, "needs a key in OPENAI_API_KEY"),
        ("gemini", {}, "write the backend as gemini:MODEL"),
        ("openai:m@localhost:8080", {}, "write the backend as"),
        ("anthropic:m", {"mode": "json"}, "anthropic has no mode `json`"),
        ("kimi:m", {"mode": "schema"}, "kimi has no mode `schema`"),
    ],
)
def test_a_wrong_set_up_is_refused_at_the_start(backend, settings, cause):
    with pytest.raises(FordoError, match=cause):
        Extractor(backend=backend, **settings)


@pytest.mark.parametrize(
    ("name", "variable", "mode", "url"),
    [
        ("xai", "XAI_API_KEY", None, "https://api.x.ai/v1"),
        ("deepseek", "DEEPSEEK_API_KEY", None, "https://api.deepseek.com"),
        ("deepseek", "DEEPSEEK_API_KEY", "tool", "https://api.deepseek.com/beta"),
        ("kimi", "MOONSHOT_API_KEY", None, "https://api.moonshot.ai/v1"),
    ],
)
def test_a_preset_has_its_own_address_and_key(monkeypatch, name, variable, mode, url):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-others")
    monkeypatch.setenv(variable, "own")
    sdk = load_hosted(name, "m", load_task("order"), load_settings(mode=mode)).api.sdk  # built, and never called
    assert (str(sdk.base_url).rstrip("/"), sdk.api_key) == (url, "own")
