"""Adapters for the three provider protocols."""

from .adapter import ProtocolAdapter
from .anthropic import AnthropicAdapter
from .chat import ChatAdapter
from .responses import ResponsesAdapter

__all__ = ["PROTOCOL_ADAPTERS", "ProtocolAdapter"]

PROTOCOL_ADAPTERS: frozendict[str, type[ProtocolAdapter]] = frozendict(
    {
        "chat": ChatAdapter,
        "responses": ResponsesAdapter,
        "anthropic": AnthropicAdapter,
    }
)
