"""Tool calls that a model writes as JSON in `content`, because its server did not parse them."""

import json
import re
from collections.abc import Collection

from ..interface import ToolCall

_OPENING_WRAPPERS = ("", "```", "```json", "<tool_call>", "<|tool_call|>", "<|python_tag|>", "[TOOL_CALLS]")
_FIRST_KEYS = ("name", "arguments", "parameters", "type", "function")
# Every way that a call can start, without whitespace.
_CALL_PREFIXES = tuple(
    f'{wrapper}{bracket}{{"{key}"'
    for wrapper in _OPENING_WRAPPERS
    for bracket in ("", "[")
    for key in _FIRST_KEYS
)
_SEPARATOR = re.compile(r"(?:\s|</tool_call>|```json|```|<tool_call>|<\|\w+\|>|\[TOOL_CALLS\])*")


class InlineToolCallParser:
    """Buffers a response only while it could consist of calls to the tools in `tool_names`."""

    def __init__(self, tool_names: Collection[str]) -> None:
        self._tool_names = tool_names
        self._chunks: list[str] = []
        self._prefix = ""
        self._is_buffering = bool(tool_names)

    def feed(self, text: str) -> str:
        """Add `text` and return the text that is known to be part of the answer."""
        if not self._is_buffering:
            return text
        self._chunks.append(text)
        if not self._prefix.startswith(_CALL_PREFIXES):
            self._prefix += "".join(text.split())
            self._is_buffering = self._prefix.startswith(_CALL_PREFIXES) or any(
                prefix.startswith(self._prefix) for prefix in _CALL_PREFIXES
            )
        return "" if self._is_buffering else self._drain_buffer()

    def close(self) -> tuple[str, list[ToolCall]]:
        """Return the buffered response as calls if it consists only of calls, and as text otherwise."""
        text = self._drain_buffer()
        try:
            calls = [self._parse_call(value, index) for index, value in enumerate(_decode_values(text))]
        except ValueError, RecursionError:
            calls = []
        return "" if calls else text, calls

    def _drain_buffer(self) -> str:
        text, self._chunks = "".join(self._chunks), []
        return text

    def _parse_call(self, value: object, index: int) -> ToolCall:
        match value:
            case {"function": dict(function)}:
                return self._parse_call(function, index)
            case {"name": str(name), "arguments": arguments} | {"name": str(name), "parameters": arguments}:
                if name in self._tool_names:
                    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
                    return ToolCall(f"call_{index}", name, encoded)
        raise ValueError("value is not a call to an offered tool")


def _decode_values(text: str) -> list[object]:
    """Return the consecutive JSON values in `text`, with top-level lists flattened."""
    values: list[object] = []
    offset = 0
    while (separator := _SEPARATOR.match(text, offset)) and separator.end() < len(text):
        value, offset = json.JSONDecoder().raw_decode(text, separator.end())
        values += value if isinstance(value, list) else [value]
    return values
