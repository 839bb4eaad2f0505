"""Build the `cells` of a request in the kernel, from the saved notebook and the executed cells."""

from collections.abc import Mapping
from typing import Any

from ...core.host_context import HostContext
from ...workspace.errors import WorkspaceError
from ...workspace.file_io import read_notebook
from .session import RawCell, merge_executed_cells

_SAVED_FILE_NOTE = "This goes by the saved file and the code run since; other unsaved edits were not seen."
_MAX_ERROR_VALUE_CHARS = 400


def load_cells(host: HostContext, executed_cells: list[RawCell]) -> tuple[list[RawCell], list[str]]:
    """Return the notebook's cells, and notes for the user about their source."""
    if host.file is None:
        return list(executed_cells), []
    try:
        return merge_executed_cells(read_notebook(host.file).cells, executed_cells), [_SAVED_FILE_NOTE]
    except WorkspaceError as error:
        return list(executed_cells), [f"This goes only by the code that has been run. {error.message}"]


def find_or_append_cell(executed: RawCell, cells: list[RawCell]) -> int:
    """Return the number of the last cell with the source of `executed`, appending it if there is none."""
    source = executed["source"].strip()
    numbers = [number for number, cell in enumerate(cells, 1) if cell["source"].strip() == source]
    if not numbers:
        cells.append(executed)
    return max(numbers, default=len(cells))


def insert_executed_cell(executed: RawCell, cells: list[RawCell]) -> int:
    """Like `find_or_append_cell`, but also replace the outputs of any later execution of that source."""
    number = find_or_append_cell(executed, cells)
    cells[number - 1] = cells[number - 1] | executed
    return number


def format_error_line(error: Mapping[str, Any]) -> str:
    """Return the name and the truncated value of the `error` output."""
    return ": ".join(filter(None, [error["ename"], error.get("evalue", "")[:_MAX_ERROR_VALUE_CHARS]]))
