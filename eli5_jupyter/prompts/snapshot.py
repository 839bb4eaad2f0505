"""Serialize an entire notebook within a character budget."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from ..masking.masker import Masker
from ..notebook.model import Cell, Output
from ..notebook.selection import Selection
from ..notebook.truncation import truncate_log, truncate_middle
from .excerpt import format_heading

# Outputs are truncated to each of these lengths in turn before any cell is omitted.
_OUTPUT_CHAR_LIMITS = (4000, 1000, 250)
_MAX_ERROR_CHARS = 2000
_MAX_OUTPUTS_PER_CELL = 6  # not counting errors
_HEADING_CHARS = 40  # reserved for one heading or omission marker
_STATE_FRACTION, _REFERENCED_CELL_FRACTION, _ERROR_FRACTION = 0.05, 0.15, 0.4
_CELL_REFERENCE = re.compile(r"(?:cell|单元格)\s*#?(\d{1,6})", re.IGNORECASE)
_SEARCH_TERM = re.compile(r"[A-Za-z_][\w.]{2,}\w|\d{3,}|[\u4e00-\u9fff]{2}", re.ASCII)
_MAX_SEARCH_TERMS, _MAX_CELLS_PER_TERM = 12, 5


@dataclass(frozen=True)
class Snapshot:
    text: str  # identical for every question, so that a provider can cache it
    state: str = ""  # the part that changes between questions; it follows `text`
    cells: Sequence[Cell] = ()  # the cells that are included
    omitted_count: int = 0  # of cells or messages
    truncated_count: int = 0  # of sources, outputs or messages
    details: Sequence[tuple[str, str]] = ()  # (label, value) rows that replace the card's cell counts


# The arguments are the selection, the question, the character budget and the masker.
type SnapshotBuilder = Callable[[Selection, str, int, Masker], Snapshot]


@dataclass(frozen=True)
class _CharLimits:
    source: int
    output: int
    error: int

    def get_output_limit(self, output: Output) -> int:
        return self.error if output.is_error else self.output

    def estimate_chars(self, cell: Cell) -> int:
        """Return the length of `cell` when formatted with these limits."""
        lengths = [min(len(output.text), self.get_output_limit(output)) for output in _select_outputs(cell)]
        return min(len(cell.source), self.source) + sum(lengths) + _HEADING_CHARS * (len(lengths) + 1)


def build_notebook_snapshot(selection: Selection, question: str, budget: int, masker: Masker) -> Snapshot:
    """Return the cells of `selection` in `budget` characters, preferring those near the active cell."""
    cells = [cell for cell in selection.cells if cell.source.strip() or cell.outputs]
    active_cell = selection.focus.cell
    max_chars = int(budget * (1 - _STATE_FRACTION))
    for output_limit in _OUTPUT_CHAR_LIMITS:
        limits = _CharLimits(budget // 4, min(output_limit, budget // 8), min(_MAX_ERROR_CHARS, budget // 5))
        if len(_select_cells_in_budget(cells, limits, max_chars)) == len(cells):
            included, referenced = cells, []
            break
    else:
        referenced_chars = int(budget * _REFERENCED_CELL_FRACTION)
        active_number = active_cell.number if active_cell else len(selection.cells)
        included = _select_cells(cells, active_number, limits, max_chars - referenced_chars)
        included_numbers = {cell.number for cell in included}
        omitted = [cell for cell in cells if cell.number not in included_numbers]
        referenced = _select_cells_in_budget(
            _find_referenced_cells(omitted, question), limits, referenced_chars, skip_oversize=True
        )

    lines, truncated_count, next_index = [], 0, 0
    index_by_number = {cell.number: index for index, cell in enumerate(cells)}
    for cell in included:
        text, cell_truncated_count = _format_cell(cell, limits, masker)
        lines += [*_format_omitted_cells(cells[next_index : index_by_number[cell.number]]), text]
        truncated_count += cell_truncated_count
        next_index = index_by_number[cell.number] + 1
    lines += _format_omitted_cells(cells[next_index:])
    if not cells and selection.context:  # an `Eli5Widget` with text content
        lines = [truncate_middle(selection.context, max_chars, masker)]
        truncated_count = int(len(selection.context) > max_chars)

    state = [_format_cell(cell, limits, masker)[0] for cell in referenced]
    if active_cell and active_cell.source.strip():
        state.append(f"The reader is at {active_cell.label}.")
    return Snapshot(
        text="\n".join(lines) or "(There are no cells.)",
        state="\n".join(state),
        cells=[*included, *referenced],
        omitted_count=len(cells) - len(included) - len(referenced),
        truncated_count=truncated_count,
    )


def _select_outputs(cell: Cell) -> Sequence[Output]:
    """Return the first and last outputs of `cell`, and its first errors."""
    count, half = len(cell.outputs), _MAX_OUTPUTS_PER_CELL // 2
    if count <= _MAX_OUTPUTS_PER_CELL:
        return cell.outputs
    error_indexes = islice((index for index, output in enumerate(cell.outputs) if output.is_error), half)
    indexes = {*range(half), *error_indexes, *range(count - half, count)}
    return [cell.outputs[index] for index in sorted(indexes)]


def _select_cells_in_budget(
    cells: Iterable[Cell], limits: _CharLimits, remaining_chars: int, skip_oversize: bool = False
) -> list[Cell]:
    """Return the leading `cells` that fit; with `skip_oversize`, continue past one that does not."""
    fitting = []
    for cell in cells:
        if (char_count := limits.estimate_chars(cell)) <= remaining_chars:
            fitting.append(cell)
            remaining_chars -= char_count
        elif not skip_oversize:
            break
    return fitting


def _select_cells(cells: list[Cell], active_number: int, limits: _CharLimits, max_chars: int) -> list[Cell]:
    """Select the active cell, the nearest errors, the first cell, then the others by distance."""
    by_distance = sorted(cells, key=lambda cell: abs(cell.number - active_number))
    failed_cells = _select_cells_in_budget(
        (cell for cell in by_distance if cell.error), limits, int(max_chars * _ERROR_FRACTION)
    )
    priority_cells = {cell.number: cell for cell in (by_distance[0], *failed_cells, cells[0])}
    max_chars -= (len(failed_cells) + 3) * _HEADING_CHARS  # each isolated cell adds an omission marker
    selected = _select_cells_in_budget(priority_cells.values(), limits, max_chars, skip_oversize=True)
    other_cells = (cell for cell in by_distance if cell.number not in priority_cells)
    remaining_chars = max_chars - sum(map(limits.estimate_chars, selected))
    selected += _select_cells_in_budget(other_cells, limits, remaining_chars)
    return sorted(selected, key=lambda cell: cell.number)


def _find_referenced_cells(cells: list[Cell], question: str) -> list[Cell]:
    """Return the `cells` that `question` refers to, by number or by a term that few cells contain."""
    numbers = {int(number) for number in _CELL_REFERENCE.findall(question)}
    referenced = {cell.number: cell for cell in cells if cell.number in numbers}
    terms = sorted(set(_SEARCH_TERM.findall(question.lower())), key=lambda term: (-len(term), term))
    sources = [(cell, cell.source.lower()) for cell in cells] if terms else []
    for term in terms[:_MAX_SEARCH_TERMS]:
        matches = list(islice((cell for cell, source in sources if term in source), _MAX_CELLS_PER_TERM + 1))
        if len(matches) <= _MAX_CELLS_PER_TERM:
            referenced |= {cell.number: cell for cell in matches}
    return list(referenced.values())


def _format_omitted_cells(cells: list[Cell]) -> list[str]:
    return [f"[… cells {cells[0].number}-{cells[-1].number} left out …]"] if cells else []


def _format_cell(cell: Cell, limits: _CharLimits, masker: Masker) -> tuple[str, int]:
    """Return the text of `cell`, and how many of its parts were truncated or omitted."""
    lines = [format_heading(cell), truncate_middle(cell.source, limits.source, masker)]
    outputs = _select_outputs(cell)
    omitted_count = len(cell.outputs) - len(outputs)
    truncated_count = omitted_count + (len(cell.source) > limits.source)
    for output in outputs:
        max_chars = limits.get_output_limit(output)
        truncate = truncate_log if output.is_error else truncate_middle
        lines += [format_heading(cell, output), truncate(output.text, max_chars, masker).strip("\n")]
        truncated_count += len(output.text) > max_chars or output.clipped_chars > 0
    if omitted_count:
        lines.append(f"[… {omitted_count} more outputs left out …]")
    return "\n".join(lines), truncated_count
