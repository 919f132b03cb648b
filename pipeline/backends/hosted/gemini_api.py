"""Google's Gemini API."""

import json

from google import genai
from google.genai import types

from pipeline.backends.hosted.call import ANSWER_NAME, Call, Ending, Endpoint, Reply
from pipeline.backends.hosted.http_client import HttpClient
from pipeline.backends.hosted.subset import subset

_KEYWORDS = ("minimum", "maximum", "minItems", "maxItems")
ENDINGS: dict[str | None, Ending] = {
    **dict.fromkeys((None, "STOP"), "done"),
    **dict.fromkeys(("MAX_TOKENS", "CONTINUATION"), "truncated"),
    **dict.fromkeys(("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"), "refused"),
    **dict.fromkeys(("MODEL_ARMOR", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"), "refused"),
    **dict.fromkeys(("MALFORMED_RESPONSE", "MALFORMED_FUNCTION_CALL", "FINISH_REASON_UNSPECIFIED"), "discarded"),
    **dict.fromkeys(("UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"), "discarded"),
    **dict.fromkeys(("OTHER", "ESCALATION", "MISSING_THOUGHT_SIGNATURE", "IMAGE_OTHER", "NO_IMAGE"), "unexplained"),
    "PUP_LIMITED_DISABLED": "outage",  # the account is limited or disabled
}


class GeminiClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self._model = endpoint.model
        options = types.HttpOptions(
            base_url=endpoint.url, timeout=int(endpoint.timeout * 1000), httpx_client=HttpClient(endpoint.timeout)
        )
        self.sdk = genai.Client(api_key=endpoint.key, vertexai=False, http_options=options)

    def send(self, call: Call) -> Reply:
        contents = [
            types.Content(role="user" if role == "user" else "model", parts=[types.Part(text=text)])
            for role, text in call.turns
        ]
        response = self.sdk.models.generate_content(model=self._model, contents=contents, config=_config(call))
        usage = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
        tokens = usage.prompt_token_count or 0, (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
        if response.prompt_feedback and response.prompt_feedback.block_reason:
            return Reply("", *tokens, "refused")
        if not response.candidates:
            raise ConnectionError
        candidate = response.candidates[0]
        parts = (candidate.content and candidate.content.parts) or []
        calls = [json.dumps(part.function_call.args, ensure_ascii=False) for part in parts if part.function_call]
        text = "\n".join(calls) or "".join(part.text or "" for part in parts if not part.thought)
        reason = candidate.finish_reason.value if candidate.finish_reason else None
        return Reply(text, *tokens, ENDINGS.get(reason, "discarded"), reason)


def _config(call: Call) -> types.GenerateContentConfig:
    config = types.GenerateContentConfig(
        system_instruction=call.system,
        max_output_tokens=call.max_tokens,
        temperature=call.temperature,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    schema = subset(call.schema, _KEYWORDS)
    if call.constraint in ("json", "schema"):
        config.response_mime_type = "application/json"
        config.response_json_schema = schema if call.constraint == "schema" else None
    if call.constraint == "tool":
        function = types.FunctionDeclaration(name=ANSWER_NAME, parameters_json_schema=schema)
        config.tools = [types.Tool(function_declarations=[function])]
        calling = types.FunctionCallingConfig(mode=types.FunctionCallingConfigMode.ANY)
        config.tool_config = types.ToolConfig(function_calling_config=calling)
    return config
