"""The `read_file` tool."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...notebook.model import Cell
from ...notebook.truncation import truncate_middle
from ..access_policy import WorkspaceFile
from ..errors import WorkspaceError
from ..file_io import open_text, read_notebook
from ..file_types import is_binary, is_notebook
from .chunks import read_chunks
from .context import ToolContext
from .result import LineBuffer, ToolResult, count_bytes, truncate_bytes

_RESERVED_BYTES = 170  # for the heading and the note, excluding the path
_MIN_CONTENT_BYTES = 20
_MAX_OUTPUT_CHARS = 1500  # per cell, when several cells are read


@dataclass
class _RangeBuilder:
    """Collect the requested range of lines or cells, as far as it fits in `buffer`."""

    unit: str
    start: int
    end: int | None
    buffer: LineBuffer
    total_count: int | None = None  # None until the end of the file is reached
    is_truncated: bool = False  # an item in `buffer` is incomplete

    def append_item(self, text: str) -> bool:
        is_appended = self.buffer.append_line(text)
        self.is_truncated |= is_appended and count_bytes(self.buffer.lines[-1]) < count_bytes(text)
        return is_appended

    def build_result(self, name: str, heading_suffix: str = "") -> ToolResult:
        unit, last_number = self.unit, self.start + len(self.buffer.lines) - 1
        if self.total_count == 0:
            return ToolResult(f"{name} is empty.")
        if not self.buffer.lines:
            raise WorkspaceError(
                "BAD_ARGUMENT", f"{name} ends at {unit} {self.total_count}, before {unit} {self.start}."
            )
        notes = [f"A long {unit} was shortened."] if self.is_truncated else []
        if last_number not in (self.end, self.total_count):
            notes.append(f"Cut after {unit} {last_number}; the rest starts at {last_number + 1}.")
        total = "" if self.total_count is None else f" of {self.total_count}"
        heading, note = f"{name}, {unit}s {self.start}-{last_number}{total}{heading_suffix}", " ".join(notes)
        text = "\n".join([heading, *self.buffer.lines, *([f"[{note}]"] if note else [])])
        return ToolResult(text, detail=note, line_ranges={name: [(self.start, last_number)]})


def read_file(context: ToolContext, path: str, start: int, end: int | None, max_lines: int) -> ToolResult:
    """Return lines `start` to `end` of `path`, or those cells if it is a notebook."""
    file = context.workspace.resolve_file(path)
    if end is not None and end < start:
        raise WorkspaceError("BAD_ARGUMENT", f"endLine {end} is less than startLine {start}.")
    if context.allow_rows or not file.table_format:
        reject_binary(file)
    if not context.allow_rows and context.workspace.detect_table_format(file):
        return _read_header(context, file)
    remaining_bytes = context.max_bytes - _RESERVED_BYTES - count_bytes(file.name)
    if remaining_bytes < _MIN_CONTENT_BYTES:
        raise WorkspaceError(
            "BUDGET_BYTES", f"Tool output budget exhausted: {context.max_bytes} bytes remain."
        )
    buffer = LineBuffer(remaining_bytes, max_lines)
    if is_notebook(file.real_path):
        return _read_cells(context, file, _RangeBuilder("cell", start, end, buffer))
    return _read_lines(context, file, _RangeBuilder("line", start, end, buffer))


def reject_binary(file: WorkspaceFile) -> None:
    """Raise `WorkspaceError` for a binary extension. Detection by content accepts mostly textual data."""
    if is_binary(file.real_path):
        raise WorkspaceError("BINARY", f"{file.name} is not text.")


def _read_header(context: ToolContext, file: WorkspaceFile) -> ToolResult:
    header = context.workspace.read_table_header(file.name)
    # Quote unusual names: whitespace in a column name is a common cause of errors.
    names = ", ".join(name if name.isidentifier() else repr(name) for name in header)
    columns = f"Columns: {names}" if names else "No header was found in it."
    note = "Its rows stay on this machine unless the user allows them."
    text = f"{file.name} is a table file of {Path(file.real_path).stat().st_size:,} bytes. {note}\n{columns}"
    detail = "Only the column names and the size were read: rows of data stay on this machine."
    ranges = {file.name: [(1, 1)]} if names else {}
    return ToolResult(
        truncate_bytes(text, context.max_bytes), reason="DATA_ROWS", detail=detail, line_ranges=ranges
    )


def _read_lines(context: ToolContext, file: WorkspaceFile, builder: _RangeBuilder) -> ToolResult:
    masker = context.workspace.masker
    with open_text(file.real_path, file.name) as stream:
        builder.total_count = 0
        for chunk in read_chunks(stream, context.check_cancelled):
            first, last = chunk.first_line_number, chunk.first_line_number + chunk.line_count - 1
            builder.total_count = None if chunk.following_text else last
            if last < builder.start:
                continue
            masker.learn(chunk.text)
            lines = chunk.mask_lines(masker)
            numbers = range(max(builder.start, first), min(builder.end or last, last) + 1)
            is_complete = all(builder.append_item(f"{number}: {lines[number - first]}") for number in numbers)
            if not is_complete or numbers.stop - 1 == builder.end:
                break
    is_utf8 = stream.encoding in ("utf-8", "utf-8-sig")
    return builder.build_result(file.name, "" if is_utf8 else f" (encoding guessed: {stream.encoding})")


def load_cells(context: ToolContext, file: WorkspaceFile) -> Sequence[Cell]:
    """Return the cells of the notebook `file`, after passing their source to `Masker.learn`."""
    cells = read_notebook(file.real_path, file.name).cells
    for cell in cells:
        context.workspace.masker.learn(cell.source)
    return cells


def _read_cells(context: ToolContext, file: WorkspaceFile, builder: _RangeBuilder) -> ToolResult:
    cells, masker = load_cells(context, file), context.workspace.masker
    builder.total_count, requested_cells = len(cells), cells[builder.start - 1 : builder.end]
    max_output_chars = context.max_bytes // 2 if len(requested_cells) == 1 else _MAX_OUTPUT_CHARS
    for cell in requested_cells:
        context.check_cancelled()
        text = f"--- {cell.label} ({cell.kind})\n{truncate_middle(cell.source, context.max_bytes, masker)}"
        if output_text := join_outputs(cell):
            text += f"\n--- output\n{truncate_middle(output_text, max_output_chars, masker)}"
        if not builder.append_item(text):
            break
        builder.is_truncated |= len(output_text) > max_output_chars
    return builder.build_result(file.name)


def join_outputs(cell: Cell) -> str:
    """Return the text of all outputs of `cell`."""
    return "\n".join(output.text.rstrip("\n") for output in cell.outputs if output.text)
