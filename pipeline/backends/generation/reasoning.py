"""Some models think aloud in the same text as their answer. What they draft there is no answer."""

import re

_NAME = "(?:think|thinking|thought|reasoning)"
_MARK = re.compile(
    r'[:,\[{]\s*"(?:[^"\\\n]|\\.)*+"(?=\s*[:,}\]])'  # a JSON string, in which a tag is only text
    rf"|(?P<opens><{_NAME}>|\[think\]|◁think▷|<\|channel\|>analysis)"
    rf"|(?P<closes></{_NAME}>|\[/think\]|◁/think▷|<\|channel\|>final<\|message\|>)",
    re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    """Reasoning that is never closed runs to the end. A lone closing tag was opened by the chat template."""
    kept: list[str] = []
    start: int | None = 0
    for mark in _MARK.finditer(text):
        if mark["opens"] and start is not None:
            kept.append(text[start : mark.start()])
            start = None
        elif mark["closes"]:
            kept, start = kept if start is None else [], mark.end()
    return "".join(kept) + ("" if start is None else text[start:])
