"""Classify provider errors and format their user-facing messages."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal

from .endpoint import Endpoint
from .interface import ModelError

type ErrorKind = Literal["rejected", "unreachable", "truncated", "invalid_response", "content_refusal"]

_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit|funds)|credit balance|API usage limits", re.I)
_QUOTA_EXCEEDED = re.compile(
    r"billing|(budget|quota).{0,20}(exceeded|spent|used up)|exceeded.{0,20}(budget|quota)", re.I
)
_INVALID_KEY = re.compile(
    r"(invalid|incorrect|valid).(x-)?api.key|api.key.(is )?(not valid|invalid|expired)", re.I
)
_UNKNOWN_MODEL = re.compile(
    r"(model|deployment)\b.{0,80}not.(found|exist|a valid)|(model|deployment)_?not_?found"
    r"|(unknown|invalid|not a valid) model|^model: ",
    re.I,
)
_CONTEXT_OVERFLOW = re.compile(
    r"context.(length|size|window)|prompt is too long|maximum number of tokens|too many (input )?tokens"
    r"|maximum model length",
    re.I,
)
# Error events in a stream have a type instead of an HTTP status.
_STATUS_BY_ERROR_TYPE = frozendict(
    overloaded_error=529, rate_limit=429, server_error=500, api_error=500, timeout_error=504
)
_MAX_STORED_CHARS = 4000
MAX_QUOTED_CHARS = 300

# By reason: the cause, the remedy, and whether the remedy requires permission to change settings.
_MESSAGES = frozendict(
    unreachable=("{provider} could not be reached at {url}", "Check your network, proxy and base_url.", True),
    server_down=("{provider} could not be reached at {url}", "Check that it is running, and base_url.", True),
    truncated=("{provider} broke off before the answer was finished", "Try again.", False),
    invalid_response=("The response from {url} is not a model's answer", "Check base_url.", True),
    missing_v1=("No model API was found at {url}", "Check base_url: try {url}/v1.", True),
    content_refusal=(
        "{provider} refused to answer this",
        "Highlight something else, or reword the question.",
        False,
    ),
    no_credit=(
        "{provider} says that the credit or quota is used up",
        "Add credit, or choose another model.",
        True,
    ),
    missing_workspace=(
        "{provider} requires a workspace for this key",
        "Use a key of one workspace, or set ANTHROPIC_CUSTOM_HEADERS='anthropic-workspace-id: ID'.",
        True,
    ),
    invalid_key=(
        "{provider} did not accept the key",
        "Check {key_setting}, or choose the model again.",
        True,
    ),
    missing_key=("{provider} requires a key", "Check {key_setting}, or choose the model again.", True),
    rate_limited=("{provider} is rate limiting: too many requests", "Wait a moment and try again.", False),
    context_overflow=(
        "The question is too long for {model}",
        "Highlight less, or start a new thread.",
        False,
    ),
    unknown_model=("{provider} has no model called {model}", "Check its name, or choose another.", True),
    not_pulled=(
        "{provider} has no model called {model}",
        "Run `ollama pull {model}`, or choose another.",
        True,
    ),
    forbidden=("{provider} does not allow this request", "Check that the key may use {model}.", True),
    not_found=("No API for {model} was found at {url}", "Check base_url and the model's name.", True),
    overloaded=("{provider} is overloaded", "Try again in a moment.", False),
    failed=("{provider} failed{status}", "Try again, or choose another model.", True),
)


class ProviderError(Exception):
    """A failed request. `message` and `full_text` come from the provider and may contain the API key."""

    def __init__(
        self,
        kind: ErrorKind,
        message: str = "",
        status: int = 0,
        details: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(kind)
        self.kind, self.message, self.status = kind, message, status
        self.details = details
        self.full_text = f"{message} {details}"
        self.headers = headers or {}

    @classmethod
    def from_body(cls, body: Any, status: int = 0, headers: Mapping[str, str] | None = None) -> ProviderError:
        """Parse the body of an error response, or an error event."""
        error = body[0] if isinstance(body, list) and body else body  # Gemini wraps it in a list
        if isinstance(error, dict):
            error = error.get("error") or error.get("detail") or error
        if not isinstance(error, dict):
            return cls("rejected", str(error)[:_MAX_STORED_CHARS], status, headers=headers)
        other_fields = {name: value for name, value in error.items() if name != "message"}
        details, code = json.dumps(other_fields)[:_MAX_STORED_CHARS], error.get("code")
        implied_statuses = (number for name, number in _STATUS_BY_ERROR_TYPE.items() if name in details)
        status = status or (code if isinstance(code, int) else next(implied_statuses, 0))
        return cls("rejected", str(error.get("message") or "")[:_MAX_STORED_CHARS], status, details, headers)

    @property
    def is_out_of_credit(self) -> bool:
        # Transient rate limit errors also mention billing, but add a retry delay.
        is_transient = re.search(r"rate.limit|retry in|retryDelay", self.full_text, re.I)
        is_quota_exceeded = _QUOTA_EXCEEDED.search(self.full_text) and not is_transient
        return bool(self.status == 402 or _NO_CREDIT.search(self.full_text) or is_quota_exceeded)

    @property
    def is_context_overflow(self) -> bool:
        if self.kind != "rejected" or self.status == 429:
            return False
        return self.status == 413 or bool(_CONTEXT_OVERFLOW.search(self.full_text))

    def to_model_error(self, endpoint: Endpoint) -> ModelError:
        """Return a 502 whose message has the cause, the remedy and the provider's redacted text."""
        detail = " ".join(endpoint.redact_credentials(self.message).split())
        if len(detail) > MAX_QUOTED_CHARS:
            detail = detail[:MAX_QUOTED_CHARS] + "…"
        reason = self._classify_error(endpoint)
        cause, remedy, requires_settings = _MESSAGES[reason]
        if requires_settings and endpoint.is_locked:
            remedy = "Ask your administrator."
        message = f"{cause}. {remedy}".format(
            provider=endpoint.provider.label,
            url=endpoint.display_url,
            model=endpoint.model,
            key_setting=endpoint.provider.key_variable or "api_key",
            status=f" with status {self.status}" if self.status else "",
        )
        return ModelError(502, message + (f" ({detail})" if detail else ""), reason, detail)

    def _classify_error(self, endpoint: Endpoint) -> str:
        """Return the key of this error in `_MESSAGES`."""
        provider, status, text = endpoint.provider, self.status, self.full_text
        url = endpoint.display_url
        lacks_version = url != provider.default_url and not re.search(r"[^/]/v\d\w*(/|$)", url)
        if self.kind == "unreachable":
            return "server_down" if provider.is_self_hosted else "unreachable"
        if self.kind == "invalid_response" and lacks_version:
            return "missing_v1"
        if self.kind != "rejected":
            return self.kind
        if "content_filter" in text or "moderation" in text:
            return "content_refusal"
        if self.is_out_of_credit:
            return "no_credit"
        if "anthropic-workspace-id" in text:
            return "missing_workspace"
        if status == 401 or _INVALID_KEY.search(text):
            return "invalid_key" if endpoint.api_key else "missing_key"
        if status == 429:
            return "rate_limited"
        if self.is_context_overflow:
            return "context_overflow"
        if _UNKNOWN_MODEL.search(text):
            return "not_pulled" if provider.name == "ollama" else "unknown_model"
        if status == 403:
            return "forbidden"
        if status in (404, 405) or 300 <= status < 400:
            return "missing_v1" if lacks_version else "not_found"
        return "overloaded" if status in (503, 529) else "failed"
