"""Declare the three read-only tools, and execute calls within the budgets of one answer."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import WorkspaceError
from .result import ToolResult, count_bytes, truncate_bytes
lazy from ...settings.schema import Eli5
lazy from ..access_policy import Workspace
lazy from .arguments import GlobArguments, ReadFileArguments, ToolArguments, parse_arguments
lazy from .context import ToolContext
lazy from .grep import run_glob, run_grep
lazy from .read_file import read_file

MAX_RESULT_BYTES = 12_000
_MIN_RESULT_BYTES = 200  # a smaller result would contain only its heading
_MAX_TARGET_BYTES = 300


class ToolSpec(NamedTuple):
    """A tool as it is declared to a model."""

    name: str
    description: str
    parameters: dict[str, Any]


def _build_schema(required_name: str, **optional_types: str) -> dict[str, Any]:
    types = {required_name: "string", **optional_types}
    properties = {name: {"type": json_type} for name, json_type in types.items()}
    return {"type": "object", "properties": properties, "required": [required_name]}


TOOLS = (
    ToolSpec(
        "read_file",
        "Read numbered lines of a file, by its path from the notebook's directory. "
        "In a notebook, startLine and endLine count cells.",
        _build_schema("path", startLine="integer", endLine="integer"),
    ),
    ToolSpec(
        "grep",
        "Find lines in files and notebooks by regular expression, in any case. Gives path:line:text.",
        _build_schema("pattern", glob="string", maxResults="integer"),
    ),
    ToolSpec("glob", "List the files that match a glob, such as *.py or data/**.", _build_schema("pattern")),
)


class ToolExecutor:
    """Execute the tool calls of one answer. `run` blocks: call it from a worker thread, sequentially."""

    def __init__(self, workspace: Workspace, settings: Eli5, allow_rows: bool) -> None:
        self._workspace, self._settings, self._allow_rows = workspace, settings, allow_rows
        self._remaining_calls: int = settings.max_tool_calls
        self._remaining_bytes: int = settings.max_tool_bytes
        self._remaining_s: float = settings.max_tool_s  # excludes the time spent in the model
        self._deadline = 0.0
        self._is_cancelled = False

    @property
    def is_exhausted(self) -> bool:
        """Whether the call, byte or time budget is exhausted."""
        return (
            self._remaining_calls <= 0 or self._remaining_bytes < _MIN_RESULT_BYTES or self._remaining_s <= 0
        )

    def cancel(self) -> None:
        """Stop the running call and reject later ones. Thread-safe."""
        self._is_cancelled = True

    def run(self, name: str, arguments: str, max_bytes: int = MAX_RESULT_BYTES) -> ToolResult:
        """Run tool `name` with JSON `arguments`. Return at most `max_bytes` of text, and never raise."""
        start_time, target = time.monotonic(), ""
        self._deadline = start_time + self._remaining_s
        try:
            parsed_arguments = parse_arguments(name, arguments)
            target = parsed_arguments.format_target()
            result = self._dispatch_call(
                parsed_arguments, min(max_bytes, MAX_RESULT_BYTES, self._remaining_bytes)
            )
        except WorkspaceError as error:
            result = ToolResult.from_error(error.reason, error.message)
        except Exception as error:  # noqa: BLE001 (a bug in one tool must not abort the answer)
            result = ToolResult.from_error("error", f"The tool failed with {type(error).__name__}.")
        elapsed_s, text = time.monotonic() - start_time, truncate_bytes(result.text, max_bytes)
        self._remaining_calls -= 1
        self._remaining_bytes -= count_bytes(text)
        self._remaining_s -= elapsed_s
        return replace(
            result,
            text=text,
            target=truncate_bytes(target, _MAX_TARGET_BYTES),
            detail=truncate_bytes(result.detail, MAX_RESULT_BYTES),
            ms=round(elapsed_s * 1000),
        )

    def _dispatch_call(self, arguments: ToolArguments, max_bytes: int) -> ToolResult:
        settings = self._settings
        if self._remaining_calls <= 0:
            raise WorkspaceError(
                "budget", f"Tool call budget exhausted: `max_tool_calls={settings.max_tool_calls}`."
            )
        if max_bytes < _MIN_RESULT_BYTES:
            raise WorkspaceError(
                "BUDGET_BYTES", f"Tool output budget exhausted: {max(max_bytes, 0)} bytes remain."
            )
        self._check_cancelled()
        context = ToolContext(self._workspace, self._allow_rows, max_bytes, self._check_cancelled)
        if isinstance(arguments, ReadFileArguments):
            start, end = arguments.start_line or 1, arguments.end_line or None
            return read_file(context, arguments.path, start, end, settings.max_file_lines)
        if isinstance(arguments, GlobArguments):
            return run_glob(context, arguments.pattern, settings.max_glob_results)
        max_results = min(arguments.max_results or settings.max_grep_results, 2 * settings.max_grep_results)
        return run_grep(context, arguments.pattern, arguments.glob or None, max_results)

    def _check_cancelled(self) -> None:
        if self._is_cancelled:
            raise WorkspaceError("budget", "The request was stopped.")
        if time.monotonic() >= self._deadline:
            raise WorkspaceError(
                "budget", f"Tool time budget exhausted: `max_tool_s={self._settings.max_tool_s}`."
            )
