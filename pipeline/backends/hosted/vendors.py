"""Hosted models, and servers that speak their APIs. Each vendor's SDK is an optional extra."""

import pkgutil
import re
from typing import NamedTuple

from pipeline.backends.generation.answer_schema import map_field
from pipeline.backends.hosted.backend import Api, HostedBackend
from pipeline.backends.hosted.call import CONSTRAINTS, Endpoint
from pipeline.errors import FordoError
from pipeline.settings import Settings
from pipeline.settings.extraction import Mode
from pipeline.settings.secrets import read_secret
from pipeline.task.definition import Task


class Vendor(NamedTuple):
    """`api` names the extra and the client. Of `modes`, the first is the default; the prompt's modes always work."""

    api: str
    key_variable: str
    modes: tuple[Mode, ...]
    url: str | None = None
    tool_url: str | None = None
    limit_name: str = "max_completion_tokens"


_ALL: tuple[Mode, ...] = ("schema", "json", "tool", "evidence")
_PROMPTED = ("prompt", "schema-prompt", "few-shot")
# Imported only when used, since each needs its vendor's SDK.
_CLIENTS = {
    "openai": "openai_api:OpenAIClient",
    "anthropic": "anthropic_api:AnthropicClient",
    "gemini": "gemini_api:GeminiClient",
}

VENDORS = {
    "openai": Vendor("openai", "OPENAI_API_KEY", _ALL),
    "anthropic": Vendor("anthropic", "ANTHROPIC_API_KEY", ("schema", "tool", "evidence")),
    "gemini": Vendor("gemini", "GEMINI_API_KEY", _ALL),
    "xai": Vendor("openai", "XAI_API_KEY", _ALL, "https://api.x.ai/v1"),
    "deepseek": Vendor(
        "openai",
        "DEEPSEEK_API_KEY",
        ("json", "tool"),
        url="https://api.deepseek.com",
        tool_url="https://api.deepseek.com/beta",
        limit_name="max_tokens",
    ),
    "kimi": Vendor("openai", "MOONSHOT_API_KEY", ("json",), "https://api.moonshot.ai/v1", limit_name="max_tokens"),
}


def load_hosted(name: str, address: str, task: Task, settings: Settings) -> HostedBackend:
    """`address` is MODEL, or MODEL@URL for a server of one's own."""
    vendor = VENDORS[name]
    model, *urls = re.split(r"@(?=https?://)", address, maxsplit=1)
    if not model or "://" in model or re.search(r"@.*:[0-9]+", model):
        raise FordoError(f"write the backend as {name}:MODEL or {name}:MODEL@http://HOST:PORT/PATH")
    if task.personal_data and not settings.allow_personal_data:
        raise FordoError(
            f"the task {task.id.name} extracts personal data; to send it to {name}, set allow_personal_data"
        )
    modes = _modes(name, task, settings.mode)
    secret = read_secret(vendor.key_variable)
    key = secret.get_secret_value().strip() if secret else ""
    if not key and not urls:
        raise FordoError(f"the backend {name} needs a key in {vendor.key_variable}")
    try:
        client = pkgutil.resolve_name(f"{__package__}.{_CLIENTS[vendor.api]}")
    except ImportError:
        raise FordoError(f"the backend {name} needs its SDK: pip install 'fordo[{vendor.api}]'") from None
    url = urls[0] if urls else (modes[0] == "tool" and vendor.tool_url) or vendor.url
    # The SDKs insist on a key, though a server of one's own may need none.
    api: Api = client(Endpoint(model, url, key or "none", settings.hosted_timeout, vendor.limit_name))
    return HostedBackend(name, model, api, task, modes, settings)


def _modes(name: str, task: Task, asked: Mode | None) -> list[Mode]:
    """The mode to use, then a mode for each other way of holding the model to this task."""
    known = VENDORS[name].modes
    if asked and asked not in (*known, *_PROMPTED):
        raise FordoError(f"{name} has no mode `{asked}`; it has {', '.join((*_PROMPTED, *known))}")
    # A strict mode closes every object, so that a map could only be empty.
    place = map_field(task)
    barred = ("schema", "tool", "evidence") if place else ()
    usable: list[Mode] = [*(mode for mode in known if mode not in (*barred, "evidence")), "few-shot"]
    if asked in barred:
        raise FordoError(
            f"task {task.id.name}: {place} is a map, which {name} cannot fill in the mode `{asked}`; "
            f"use the mode `{usable[0]}`, or a list of objects in its place"
        )
    mode = asked or usable[0]
    return [mode, *(other for other in usable if CONSTRAINTS.get(other) != CONSTRAINTS.get(mode))]
