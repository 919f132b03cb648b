"""What a vendor's error means, whatever HTTP status it came with."""

import contextlib
import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

# Stands for an error that has no status of its own. No vendor sends it.
NO_STATUS = 599

_LONGEST_PAUSE = 86_400
# Most vendors report spent credit as a rate limit. Gemini's true rate limit also speaks of "quota" and "billing".
_SPENT_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance)|credit_balance|billing_(error|not_active|hard_limit)|exceeded_current_quota"
    r"|spend(ing)?[_ ](limit|cap)|usage_limit_exceeded|credits are depleted",
    re.IGNORECASE,
)
# By the name of an error's type or code. The first that fits counts, since OpenAI calls a wrong key a bad request.
_STATUSES = {
    401: "authentication|unauthenticated|api_key",
    403: "permission",
    404: "not_found",
    429: "rate_limit|resource_exhausted",
    503: "overloaded|unavailable|timeout|deadline|server_error|api_error|internal",
    400: "invalid|bad_?request|too_large|context_length|content_(filter|policy)|failed_precondition",
}


def is_spent_credit(body: str) -> bool:
    return _SPENT_CREDIT.search(body) is not None


def hidden_status(content: bytes) -> int | None:
    """The real status of an error that came under HTTP 200, as gateways send it. None if the body holds no error."""
    try:
        error = _error_in(json.loads(content))
    except (ValueError, RecursionError):
        return None
    if not error:
        return None
    names = (
        [str(error.get(key)) for key in ("code", "status", "status_code", "type")] if isinstance(error, dict) else []
    )
    if stated := [int(name) for name in names if re.fullmatch("[45][0-9][0-9]", name)]:
        return stated[0]
    named = " ".join(names).lower()
    if is_spent_credit(named):
        return 402
    return next((status for status, pattern in _STATUSES.items() if re.search(pattern, named)), NO_STATUS)


def _error_in(body: Any) -> Any:
    match body:
        case {"error": error} if error:
            return error
        case {"object": "error"}:
            return body
        case {"choices": [first, *_]} | [first]:
            return _error_in(first)
    return None


def asked_pause(headers: Mapping[str, str], body: str) -> float:
    """The seconds that the vendor asks for: in a header, or in the body as Gemini does."""
    after, milliseconds = headers.get("retry-after", ""), headers.get("retry-after-ms", "")
    stated = [(after, 1), (milliseconds, 1000), *((s, 1) for s in re.findall(r'"retryDelay":\s*"([^"]*)s"', body))]
    pauses = [float(number) / parts for number, parts in stated if re.fullmatch(r"[0-9]+(\.[0-9]+)?", number)]
    with contextlib.suppress(ValueError, OverflowError):
        pauses.append(parsedate_to_datetime(after).timestamp() - time.time())
    return min(max([0, *pauses]), _LONGEST_PAUSE)
