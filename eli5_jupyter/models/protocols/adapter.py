"""The base class of the protocol adapters."""

import json
from abc import ABC, abstractmethod
from dataclasses import astuple
from typing import ClassVar

from ..errors import ProviderError
from ..interface import Finish, Image, Prompt, ToolCall, Usage
from ..providers import Json, Provider


class ProtocolAdapter(ABC):
    """Builds one request body and parses its response, event by event. Performs no I/O."""

    path: ClassVar[str]

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.has_ended = False  # the protocol's terminal event was received
        self.has_reasoning = False
        self.stop_reason = ""  # the protocol's own value
        self.refusal = ""
        self.usage = Usage()

    @abstractmethod
    def build_body(self, prompt: Prompt, cache_control: Json) -> Json:
        """Return the request body without the model name and options.

        Top-level cache control covers the entire request, which only a follow-up repeats. A non-empty
        `cache_control` is therefore also set on the shared prefixes: the system text and the first message.
        """

    @abstractmethod
    def _handle_event(self, event: Json) -> str:
        """Record `event` and return its visible text."""

    @abstractmethod
    def _collect_calls(self) -> tuple[list[ToolCall], object]:
        """Return the tool calls and the opaque data to replay with their results."""

    def flush_text(self) -> str:
        """Return the visible text that is still buffered at the end of the response."""
        return ""

    def parse_event(self, data: str) -> str:
        if data.strip() == "[DONE]":
            self.has_ended = True
            return ""
        try:
            event = json.loads(data)
            if event.get("error") or event.get("type") == "error":
                raise ProviderError.from_body(event)
            return "" + self._handle_event(event)  # raises TypeError for a non-string
        except ValueError:
            raise ProviderError("truncated" if data.startswith("{") else "invalid_response") from None
        except AttributeError, LookupError, TypeError, OverflowError, RecursionError:
            raise ProviderError("invalid_response") from None

    def build_finish(self) -> Finish:
        reason = self.stop_reason
        if self.refusal or reason in ("content_filter", "refusal"):
            raise ProviderError("content_refusal", self.refusal)
        if reason == "insufficient_system_resource":  # DeepSeek's overload
            raise ProviderError("rejected", status=503)
        if reason == "error" or not (reason or self.has_ended):
            raise ProviderError("truncated")
        try:
            calls, opaque = self._collect_calls()
        except AttributeError, LookupError, TypeError:
            raise ProviderError("invalid_response") from None
        if not all(isinstance(part, str) for call in calls for part in astuple(call)):
            raise ProviderError("invalid_response")
        if reason in ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"):
            # Omit `opaque`: a truncated turn may end in an incomplete call.
            return Finish("length", [call for call in calls if parse_arguments(call) is not None], self.usage)
        calls = [ToolCall(call.id, call.name, call.arguments or "{}") for call in calls]
        return Finish("stop", calls, self.usage, opaque)


def parse_arguments(call: ToolCall) -> Json | None:
    try:
        arguments = json.loads(call.arguments)
    except ValueError, RecursionError:
        return None
    return arguments if isinstance(arguments, dict) else None


def to_data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def get_token_count(usage: Json | None, name: str) -> int:
    return int((usage or {}).get(name) or 0)
