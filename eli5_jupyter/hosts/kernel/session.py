"""The notebook as its kernel sees it: its path, and the cells that were executed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from ...core.host_context import HostContext, get_own_library_paths
from ...errors import Eli5Error
from ...notebook.model import Cell
from ...workspace.file_types import is_notebook

type RawCell = dict[str, Any]

_MAX_EXECUTED_CELLS = 1000
ELI5_LINE_MAGIC = re.compile(r"^[ \t]*%(?:eli5|btw)\b.*", re.MULTILINE)


def build_host_context(
    shell: InteractiveShell, current_name: str = "", is_name_trusted: bool = True
) -> HostContext:
    """Return a context rooted at the notebook's directory or, without a notebook, the working directory.

    `current_name` is the notebook's file name according to the page, which knows about a rename. Unless
    `is_name_trusted`, it cannot rule out that the notebook is a private one.
    """
    # A terminal that was started from a notebook inherits JPY_SESSION_NAME.
    if not hasattr(shell, "kernel"):
        return HostContext(root=Path.cwd(), library_paths=get_own_library_paths)
    session_name = shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    session_path = Path(session_name) if type(session_name) is str and session_name else None
    if not (session_path and session_path.is_absolute() and is_notebook(session_path.name)):
        # A kernel starts in its notebook's directory, wherever its code changes to afterwards.
        root = Path(shell.starting_dir)
        is_console = bool(session_path and not is_notebook(session_path.name))
        is_named = is_name_trusted and is_notebook(current_name) and (root / current_name).is_file()
        return HostContext(
            root=root,
            origins=[root / current_name] if is_named else [],
            is_file_unknown=not (is_console or is_named),
            library_paths=get_own_library_paths,
        )
    file = session_path.with_name(current_name) if is_notebook(current_name) else session_path
    if current_name and not file.is_file():
        raise Eli5Error(
            404, f"{current_name} is not in its kernel's directory. If it has moved, restart the kernel."
        )
    is_identified = file.is_file() and (is_name_trusted or file == session_path)
    return HostContext(
        root=file.parent if file.parent.is_dir() else Path(shell.starting_dir),
        file=file if file.is_file() else None,
        origins=[] if is_identified else [session_path],
        is_file_unknown=not is_identified,
        library_paths=get_own_library_paths,
    )


def list_executed_cells(shell: InteractiveShell) -> list[RawCell]:
    """Return the executed cells, oldest first, with their outputs, except those with only our magics."""
    history = shell.history_manager
    assert history
    return [
        {"source": source, "execution_count": count, "outputs": get_history_outputs(history, count)}
        for count, source in list(enumerate(history.input_hist_raw))[-_MAX_EXECUTED_CELLS:]
        if ELI5_LINE_MAGIC.sub("", source).strip() and not source.lstrip().startswith("%%eli5")
    ]


def get_history_outputs(history: Any, execution_count: int) -> list[dict[str, Any]]:
    """Return the streams, the plain-text result and the error of an execution, as nbformat outputs."""
    streams = (output.bundle.get("stream") for output in history.outputs.get(execution_count, ()))
    outputs: list[dict[str, Any]] = [
        {"output_type": "stream", "text": list(text)} for text in streams if text
    ]
    if result := history.output_hist_reprs.get(execution_count):
        outputs.append({"output_type": "execute_result", "data": {"text/plain": result}})
    if error := history.exceptions.get(execution_count):
        outputs.append({"output_type": "error", **error})
    return outputs


def merge_executed_cells(saved_cells: Sequence[Cell], executed_cells: list[RawCell]) -> list[RawCell]:
    """Return `saved_cells` with their latest outputs, followed by other code executed since the save."""
    cells: list[RawCell] = [
        {
            "id": cell.id,
            "cell_type": cell.kind,
            "source": cell.source,
            "execution_count": cell.execution_count,
            "outputs": [output.raw for output in cell.outputs],
        }
        for cell in saved_cells
    ]
    cells_by_source = {cell["source"].strip(): cell for cell in cells if cell["cell_type"] == "code"}
    saved_successes = {(cell.execution_count, cell.source.strip()) for cell in saved_cells if not cell.error}
    unsaved_cells: dict[str, RawCell] = {}
    for executed in executed_cells:
        source = executed["source"].strip()
        if (executed["execution_count"], source) in saved_successes and not has_error(executed):
            unsaved_cells.clear()  # code that ran before the save and is not in it was edited or deleted
        elif source in cells_by_source:
            cells_by_source[source].update(executed)
        else:
            unsaved_cells.pop(source, None)
            unsaved_cells[source] = executed
    return cells + list(unsaved_cells.values())


def has_error(cell: RawCell) -> bool:
    return any(output.get("output_type") == "error" for output in cell["outputs"])
