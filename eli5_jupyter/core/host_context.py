"""The information that a host supplies in addition to a request's body."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..models.interface import Model
from ..prompts.snapshot import SnapshotBuilder, build_notebook_snapshot


def get_own_library_paths(kernel_name: str = "") -> Sequence[Path]:
    """Return the import path of this interpreter."""
    return [Path(entry) for entry in sys.path if entry]


@dataclass(frozen=True)
class HostContext:
    """Values that only a host may set. The core never takes a root from a request body."""

    user: str = ""  # the owner of retained answers and cache entries
    root: Path | None = None  # None disables tools, and facts from files
    file: Path | None = None  # the open file; a notebook is read from disk if the body has no cells
    library_paths: Callable[[str], Sequence[Path]] = lambda kernel_name: ()
    secrets: Sequence[str] = ()  # values to mask, such as the server's token
    model: Model | None = None  # overrides the configured model
    # Further absolute paths that the text originates from, for `.eli5ignore`. They need not exist.
    origins: Sequence[Path] = ()
    is_file_unknown: bool = False  # the text is from a notebook whose current path is unknown
    is_visitor: bool = False  # the client is a dashboard visitor, who may not see data values
    truncates_long_text: bool = False  # a selection over `max_selected_chars` is truncated, not rejected
    subject: str = "notebook"  # the prompt's word for the document
    build_snapshot: SnapshotBuilder = build_notebook_snapshot
