"""A greeting says nothing about the order, so it is left out and cannot sway the answer."""

import re
from dataclasses import replace

from pipeline.text.findings import Findings
from pipeline.text.lexicon import WORDS

_REACH = 16
_SIGNS = r"(?:[,.!।\n-] )"
_KIN = rf"(?:(?:{'|'.join(WORDS['kin'])}) )"
_SALUTE = (
    r"(?:as+ ?(?:- )?s?alamu? ?(?:- )?o?alai?y?kum|slm|nomoshkar|আস্?সালামু? ?আলাইকুম|নমস্কার|আদাব"
    r"|good (?:morning|afternoon|evening)|শুভ (?:সকাল|সন্ধ্যা)) "
)
# These may also begin a product's name, as in Hello Kitty.
_HELLO = r"(?:hi+|hello+|hey|hlw|হাই|হ্যালো) "
_OPENING = re.compile(rf"(?:(?:{_SALUTE}|{_HELLO}){_KIN}*{_SIGNS}+|{_SALUTE}|{_HELLO}(?={_KIN}))+")


def without_greeting(findings: Findings) -> Findings:
    opening = _OPENING.match("".join(f"{word.text} " for word in findings.words[:_REACH]))
    return replace(findings, words=findings.words[opening[0].count(" ") :] or findings.words) if opening else findings
