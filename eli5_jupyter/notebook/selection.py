"""The text that a question is about, and the notebook around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .model import Cell, Output


@dataclass(frozen=True)
class Focus:
    """The location of a selection. The default is outside any cell."""

    cell: Cell | None = None
    output: Output | None = None  # None: in the cell's source
    whole: bool = False  # the entire source or output is selected
    offset: int | None = None  # the selection's start index in `text`, if it occurs there verbatim
    row: str = ""  # a table cell's labels, as the page displays them
    column: str = ""

    @property
    def text(self) -> str:
        """The source or output text that contains the selection."""
        if self.output is not None:
            return self.output.text
        return self.cell.source if self.cell else ""


@dataclass(frozen=True)
class Selection:
    text: str  # empty for a question about the entire notebook
    focus: Focus = field(default_factory=Focus)
    cells: Sequence[Cell] = ()
    context: str = ""  # surrounding text, for a selection outside a notebook
    language: str = "python"  # the programming language
    # Whether every execution in the current kernel was observed, so that a cell without `run` never ran.
    all_runs_seen: bool = False
    # The result of `collect_runtime_values`. It comes from the client, so its structure is unvalidated.
    live: Mapping[str, Any] | None = None
    file: str = ""  # the notebook or file, relative to the workspace root

    @property
    def target_text(self) -> str:
        """The selected text, or the entire source or output if `focus.whole` is set."""
        return self.focus.text if self.focus.whole else self.text
