"""Why a model stopped, by each SDK's own list of reasons."""

import json
from typing import get_args

import pytest
from anthropic.types import StopReason
from anthropic.types.beta import BetaStopReason
from google.genai.types import FinishReason
from openai.types.chat.chat_completion import Choice

from pipeline.backends.hosted import anthropic_api, gemini_api, openai_api
from pipeline.errors import BackendUnavailableError
from tests.support.scripted import ORDER, TEXT, faults, order
from tests.support.vendors import REPLIES, Server, extract

USUAL = {"openai": '"stop"', "anthropic": '"end_turn"', "gemini": '"STOP"'}


def ending(vendor, reason):
    return REPLIES[vendor](order()).replace(USUAL[vendor], json.dumps(reason))


@pytest.mark.parametrize(
    ("api", "reasons"),
    [
        (openai_api, get_args(Choice.model_fields["finish_reason"].annotation)),
        (anthropic_api, (*get_args(StopReason), *get_args(BetaStopReason))),
        (gemini_api, [reason.value for reason in FinishReason]),
    ],
)
def test_each_reason_that_an_sdk_names_is_classified(api, reasons):
    assert reasons
    assert set(reasons) - api.ENDINGS.keys() == set()


@pytest.mark.filterwarnings("ignore:.*is not a valid FinishReason")
@pytest.mark.parametrize(
    ("vendor", "reason", "code"),
    [
        ("anthropic", "schema_enforcement_failed", "invalid"),
        ("anthropic", "pause_turn", "truncated"),
        ("gemini", "CONTINUATION", "truncated"),
        ("gemini", "MODEL_ARMOR", "refused"),
        ("gemini", "MALFORMED_FUNCTION_CALL", "invalid"),
        *[(vendor, "SOMETHING_NEW", "invalid") for vendor in REPLIES],
    ],
)
def test_an_answer_that_did_not_end_well_is_discarded(vendor, reason, code):
    with Server(lambda body: ending(vendor, reason)) as server:
        [letter] = extract(vendor, server)
    assert (faults(letter), getattr(letter, "partial", None)) == ([(code, None)], {})


def test_a_discarded_answer_is_asked_for_again():
    reasons = iter(["schema_enforcement_failed", "end_turn"])
    with Server(lambda body: ending("anthropic", next(reasons))) as server:
        [result] = extract("anthropic", server)
    assert (result.data, result.usage.attempts, result.usage.output_tokens) == (ORDER, 2, 60)


@pytest.mark.parametrize(
    ("vendor", "reason"),
    [
        ("gemini", "PUP_LIMITED_DISABLED"),
        ("gemini", "ESCALATION"),
        ("gemini", "MISSING_THOUGHT_SIGNATURE"),
        ("anthropic", "server_timeout"),
        ("openai", "insufficient_system_resource"),
    ],
)
def test_a_reason_that_holds_for_the_whole_account_is_an_outage(vendor, reason):
    with Server(lambda body: ending(vendor, reason)) as server, pytest.raises(BackendUnavailableError) as raised:
        extract(vendor, server)
    assert raised.value.retry_helps
    assert reason in str(raised.value)


def test_an_unexplained_ending_of_one_message_costs_only_that_message():
    with Server(lambda body: ending("gemini", "ESCALATION" if "7777" in body else "STOP")) as server:
        letter, result = extract("gemini", server, ["7777 tk", TEXT])
    assert (letter.reason, result.data) == ("refused", ORDER)
