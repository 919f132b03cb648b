"""A schema's regular expressions. The standard's are ECMAScript's, and Python's own syntax is taken as well."""

import functools

import regex

_TOKEN = regex.compile(r"\\u\{\w+\}|\\k<|\\.|\[\^?\]?|[\]$]", regex.DOTALL)
# These know only ASCII, so `\d` is no Bangla digit. The ASCII flag would narrow `\p{L}` too.
_RANGES = {
    r"\d": "0-9",
    r"\D": r"\x00-\x2f\x3a-\U0010ffff",
    r"\w": "_0-9A-Za-z",
    r"\W": r"\x60\x00-\x2f\x3a-\x40\x5b-\x5e\x7b-\U0010ffff",
}
# Python's `$` would let a last line break pass.
_OUTSIDE_A_CLASS = {"$": r"$(?!\n\Z)", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", r"\k<": r"\g<"} | {
    escape: f"[{ranges}]" for escape, ranges in _RANGES.items()
}


@functools.lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    is_in_class = False

    def translate(match: regex.Match[str]) -> str:
        nonlocal is_in_class
        token = match[0]
        if token.startswith(r"\u{"):
            return rf"\U{token[3:-1]:0>8}"
        is_in_class = token not in ("]", "[]", "[^]") if is_in_class else token.startswith("[")
        return (_RANGES if is_in_class else _OUTSIDE_A_CLASS).get(token, token)

    return regex.compile(_TOKEN.sub(translate, pattern))
