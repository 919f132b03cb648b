"""OpenAI's chat completions, which xAI, DeepSeek, Kimi and most model servers also speak."""

import json
from typing import Any

import openai

from pipeline.backends.hosted.call import ANSWER_NAME, Call, Ending, Endpoint, Reply
from pipeline.backends.hosted.http_client import HttpClient
from pipeline.backends.hosted.subset import subset
from pipeline.records import Json

_KEYWORDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems", "pattern")
# OpenAI's own reasons, and those of other servers that speak its API.
ENDINGS: dict[str | None, Ending] = {
    **dict.fromkeys((None, "stop", "tool_calls", "function_call"), "done"),
    **dict.fromkeys(("eos", "eos_token", "end_turn", "stop_sequence", "tool_use"), "done"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "truncated"),
    **dict.fromkeys(("content_filter", "refusal", "sensitive"), "refused"),
    "error": "unexplained",
    **dict.fromkeys(("insufficient_system_resource", "abort"), "outage"),
}


class OpenAIClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.sdk = openai.OpenAI(
            api_key=endpoint.key,
            base_url=endpoint.url,
            timeout=endpoint.timeout,
            max_retries=0,
            http_client=HttpClient(endpoint.timeout),
        )

    def send(self, call: Call) -> Reply:
        turns = [{"role": role, "content": text} for role, text in call.turns]
        request: Json = {"messages": [{"role": "system", "content": call.system}, *turns], **_constraint(call)}
        request[self._endpoint.limit_name] = call.max_tokens
        if call.temperature is not None:
            request["temperature"] = call.temperature
        completion = self.sdk.chat.completions.create(model=self._endpoint.model, **request)
        choice, usage = completion.choices[0], completion.usage
        reason = str(choice.finish_reason).lower() if choice.finish_reason else None
        # Two calls come out as two objects, which the parser refuses: neither may be dropped.
        arguments = [tool.function.arguments for tool in choice.message.tool_calls or () if tool.type == "function"]
        return Reply(
            "\n".join(map(_arguments, arguments)) or _text(choice.message.content),
            (usage and usage.prompt_tokens) or 0,
            (usage and usage.completion_tokens) or 0,
            "refused" if choice.message.refusal else ENDINGS.get(reason, "discarded"),
            reason,
        )


def _arguments(arguments: Any) -> str:
    """Some servers send an object where OpenAI sends its text."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _text(content: Any) -> str:
    """Some servers send a list of chunks, with the reasoning among them."""
    match content:
        case list():
            return "".join(map(_text, content))
        case str(text) | {"type": "text" | "output_text", "text": str(text)}:
            return text
    return ""


def _constraint(call: Call) -> Json:
    schema = subset(call.schema, _KEYWORDS)
    if call.constraint == "json":
        return {"response_format": {"type": "json_object"}}
    if call.constraint == "schema":
        bound = {"name": ANSWER_NAME, "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": bound}}
    if call.constraint == "tool":
        tool = {"type": "function", "function": {"name": ANSWER_NAME, "strict": True, "parameters": schema}}
        return {"tools": [tool], "tool_choice": "required"}
    return {}
