"""A failed model request, as DSH reports it."""

from collections.abc import Callable, Mapping
from typing import Any

from ...models.errors import MAX_QUOTED_CHARS, ProviderError

_KEY_MESSAGE = "has no key that works. Check it in DSH's settings, under Models"
_CREDIT_MESSAGE = "says that the credit or quota is used up. Add credit, or choose another model in DSH"
_ROUTE_MESSAGE = "is not a route that DSH knows. Check the plugin row's `provider` and `model`"
_MESSAGE_BY_CODE = frozendict(
    **dict.fromkeys(["AUTH", "MISSING_CREDENTIAL", "INVALID_CREDENTIAL"], _KEY_MESSAGE),
    **dict.fromkeys(["QUOTA", "ACCOUNT_QUOTA"], _CREDIT_MESSAGE),
    **dict.fromkeys(["NO_ADAPTER", "UNKNOWN_MODEL"], _ROUTE_MESSAGE),
    RATE_LIMIT="is rate limiting: too many requests. Wait a moment and try again",
    CONTEXT_WINDOW_EXCEEDED="found the question too long. Ask less, or choose a larger model in DSH",
    STREAM_CLOSED="broke off before the answer was finished. Try again",
    TRANSPORT="could not be reached, or broke off. Check your network, and try again",
    UNSUPPORTED_REASONING_EFFORT="does not offer that `reasoning_effort`. Leave it unset",
)


def parse_dsh_failure(failure: Mapping[str, Any]) -> ProviderError:
    """Convert DSH's `failure` object to a `ProviderError` whose `details` is DSH's error code."""
    code, delay_ms = failure["code"], failure.get("providerRetryAfterMs")
    headers = {"retry-after-ms": str(delay_ms)} if delay_ms else {}
    if "QUOTA" in code:
        headers = {"x-should-retry": "false"}
    is_truncated = code in ("TRANSPORT", "STREAM_CLOSED")
    return ProviderError(
        "truncated" if is_truncated else "rejected",
        failure["message"],
        failure.get("status", 0),
        code,
        headers,
    )


def format_dsh_error(error: ProviderError, model_label: str, mask: Callable[[str], str]) -> str:
    """Return the cause, the remedy and DSH's masked error text."""
    message = _MESSAGE_BY_CODE.get(error.details, "failed. Try again, or choose another model in DSH")
    detail = " ".join(mask(error.message).split())[:MAX_QUOTED_CHARS]
    return f"{model_label} {message}. ({': '.join(filter(None, [error.details, detail]))})"
