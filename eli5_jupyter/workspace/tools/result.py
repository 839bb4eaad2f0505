"""Tool results and their size limits."""

from dataclasses import dataclass, field

type LineRanges = dict[str, list[tuple[int, int]]]

_ELLIPSIS_BYTES = 3


@dataclass(frozen=True)
class ToolResult:
    """The outcome of one tool call."""

    text: str  # sent to the model
    target: str = ""
    ok: bool = True
    reason: str | None = None  # a code; set for every failure, and when rows were withheld
    detail: str = ""  # shown to the user: the cause of a failure, or what was skipped
    ms: int = 0
    # By path, the line ranges (cell ranges for a notebook) that `text` contains.
    line_ranges: LineRanges = field(default_factory=dict)

    @classmethod
    def from_error(cls, reason: str, message: str) -> ToolResult:
        """Return a failed result."""
        return cls(f"Failed: {message}", ok=False, reason=reason, detail=message)


def count_bytes(text: str) -> int:
    """Return the UTF-8 length of `text`."""
    return len(text.encode(errors="replace"))


def truncate_bytes(text: str, max_bytes: int) -> str:
    """Return at most `max_bytes` of `text` as valid UTF-8, ending in an ellipsis if it was truncated."""
    data = text.encode(errors="replace")
    if len(data) <= max_bytes:
        return data.decode()
    if max_bytes < _ELLIPSIS_BYTES:
        return ""
    return data[: max_bytes - _ELLIPSIS_BYTES].decode(errors="ignore") + "…"


class LineBuffer:
    """Collect lines up to `max_bytes` and `max_lines`."""

    def __init__(self, max_bytes: int, max_lines: int) -> None:
        self.lines: list[str] = []
        self._remaining_bytes, self._max_lines = max_bytes, max_lines

    def append_line(self, line: str) -> bool:
        """Append `line` and return whether it fit. The first line is truncated to fit."""
        if not self.lines:
            line = truncate_bytes(line, self._remaining_bytes - 1)
        self._remaining_bytes -= count_bytes(line) + 1
        if self._remaining_bytes < 0 or len(self.lines) == self._max_lines:
            return False
        self.lines.append(line)
        return True
