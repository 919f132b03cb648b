"""Anthropic's messages."""

import json

import anthropic

from pipeline.backends.hosted.call import ANSWER_NAME, Call, Ending, Endpoint, Reply
from pipeline.backends.hosted.http_client import HttpClient
from pipeline.backends.hosted.subset import subset
from pipeline.records import Json

ENDINGS: dict[str | None, Ending] = {
    **dict.fromkeys((None, "end_turn", "stop_sequence", "tool_use"), "done"),
    **dict.fromkeys(("max_tokens", "model_context_window_exceeded", "pause_turn", "compaction"), "truncated"),
    "refusal": "refused",
    "schema_enforcement_failed": "discarded",
    "server_timeout": "outage",
}


class AnthropicClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._model = endpoint.model
        self.sdk = anthropic.Anthropic(
            api_key=endpoint.key,
            base_url=endpoint.url,
            timeout=endpoint.timeout,
            max_retries=0,
            http_client=HttpClient(endpoint.timeout),
        )

    def send(self, call: Call) -> Reply:
        request: Json = {"messages": [{"role": role, "content": text} for role, text in call.turns]}
        schema = subset(call.schema, ())
        if call.constraint == "schema":
            request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if call.constraint == "tool":
            request["tools"] = [{"name": ANSWER_NAME, "strict": True, "input_schema": schema}]
            request["tool_choice"] = {"type": "tool", "name": ANSWER_NAME}
        if call.temperature is not None:
            request["extra_body"] = {"temperature": call.temperature}
        message = self.sdk.messages.create(model=self._model, system=call.system, max_tokens=call.max_tokens, **request)
        inputs = [json.dumps(block.input, ensure_ascii=False) for block in message.content if block.type == "tool_use"]
        usage = message.usage
        return Reply(
            "\n".join(inputs) or "".join(block.text for block in message.content if block.type == "text"),
            usage.input_tokens + (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0),
            usage.output_tokens,
            ENDINGS.get(message.stop_reason, "discarded"),
            message.stop_reason,
        )
