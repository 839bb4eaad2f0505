"""Validate the arguments of a tool call."""

import json
from typing import Annotated

import msgspec

from ..errors import WorkspaceError

type Count = Annotated[int, msgspec.Meta(ge=0, le=10**18)]  # 0 selects the default


class _Arguments(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    pass


class ReadFileArguments(_Arguments):
    """The arguments of `read_file`."""

    path: str
    start_line: Count = 0
    end_line: Count = 0

    def format_target(self) -> str:
        """Return the `target` of the trace event."""
        if self.end_line:
            return f"{self.path}:{self.start_line or 1}-{self.end_line}"
        return f"{self.path}:{self.start_line}+" if self.start_line else self.path


class GrepArguments(_Arguments):
    """The arguments of `grep`."""

    pattern: str
    glob: str = ""
    max_results: Count = 0

    def format_target(self) -> str:
        """Return the `target` of the trace event."""
        return f"/{self.pattern}/ {self.glob}".rstrip()


class GlobArguments(_Arguments):
    """The arguments of `glob`."""

    pattern: str

    def format_target(self) -> str:
        """Return the `target` of the trace event."""
        return self.pattern


type ToolArguments = ReadFileArguments | GrepArguments | GlobArguments

_ARGUMENT_TYPES: dict[str, type[ToolArguments]] = {
    "read_file": ReadFileArguments,
    "grep": GrepArguments,
    "glob": GlobArguments,
}


def parse_arguments(tool_name: str, arguments_json: str) -> ToolArguments:
    """Parse `arguments_json` leniently: models write null or "" for an omitted value, and "12" for 12."""
    if tool_name not in _ARGUMENT_TYPES:
        raise WorkspaceError("unavailable", f"Unknown tool. The tools are {', '.join(_ARGUMENT_TYPES)}.")
    try:
        values = json.loads(arguments_json)
        if isinstance(values, dict):
            values = {name: value for name, value in values.items() if value not in (None, "")}
        return msgspec.convert(values, _ARGUMENT_TYPES[tool_name], strict=False)
    except (ValueError, RecursionError) as error:
        raise WorkspaceError("BAD_ARGUMENT", f"Invalid arguments for {tool_name}: {error}.") from error
