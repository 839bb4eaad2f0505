"""The state that a tool needs for one call."""

from collections.abc import Callable
from dataclasses import dataclass

from ..access_policy import Workspace


@dataclass(frozen=True)
class ToolContext:
    """The workspace, permissions and limits of one tool call."""

    workspace: Workspace
    allow_rows: bool
    max_bytes: int
    check_cancelled: Callable[[], None]  # raises `WorkspaceError` after the deadline or a cancellation
