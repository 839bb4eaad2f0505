"""Extract the part of a notebook that surrounds a selection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from ..masking.masker import Masker
from ..notebook.model import Cell, Output
from ..notebook.selection import Selection
from ..notebook.truncation import (
    find_head_end,
    find_tail_start,
    mask_slice,
    truncate_log,
    truncate_middle,
)

# Fractions of the budget. The remainder is for the code that produced a selected output.
_BEFORE_FRACTION, _AFTER_FRACTION = 0.6, 0.15
_MIN_PART_CHARS = 80
_MAX_OTHER_OUTPUT_CHARS = 600  # prevents one long log from displacing the code above it
_SELECTION_PLACEHOLDER = "(the highlight)"

type _CellPart = tuple[Cell, Output | None]  # None stands for the cell's source
type _Section = tuple[Cell, str]  # a formatted cell part


@dataclass(frozen=True)
class Excerpt:
    text: str = ""
    cells: Sequence[Cell] = ()  # the cells that `text` includes, wholly or in part


def format_heading(cell: Cell, output: Output | None = None) -> str:
    part = cell.kind if output is None else "error" if output.is_error else "output"
    return f"## {cell.label}, {part}"


def format_selection(selection: Selection, max_chars: int, masker: Masker) -> str:
    """Return the selected text, masked in context because in isolation it may not look like a secret."""
    focus = selection.focus
    if focus.whole:
        return truncate_log(focus.text, max_chars, masker)
    text, offset = (focus.text, focus.offset) if focus.cell else _find_enclosing_text(selection)
    if offset is None:
        return truncate_log(selection.text, max_chars, masker)
    return truncate_middle(mask_slice(text, offset, offset + len(selection.text), masker), max_chars, masker)


def build_excerpt(selection: Selection, max_chars: int, masker: Masker) -> Excerpt:
    """Return about `max_chars` of the text around `selection`."""
    if max_chars <= 0:
        return Excerpt()
    focus = selection.focus
    max_before, max_after = int(max_chars * _BEFORE_FRACTION), int(max_chars * _AFTER_FRACTION)
    if focus.cell is None:
        return Excerpt(_truncate_context(selection, max_chars, max_after, masker))

    if focus.whole:
        focus_text, used_before, used_after = _SELECTION_PLACEHOLDER, 0, 0
    elif focus.offset is None:
        focus_text = truncate_log(focus.text, max_before, masker)
        used_before, used_after = len(focus_text), 0
    else:
        focus_text, used_before, used_after = _slice_context(
            focus.text, focus.offset, len(selection.text), max_before, max_after, masker
        )

    parts = _list_parts(focus.cell)
    focus_index = next(index for index, (_, output) in enumerate(parts) if output is focus.output)
    cells_above, cells_below = selection.cells[: focus.cell.number - 1], selection.cells[focus.cell.number :]
    parts_above = (part for cell in reversed(cells_above) for part in reversed(_list_parts(cell)))
    parts_below = chain(parts[focus_index + 1 :], chain.from_iterable(map(_list_parts, cells_below)))

    remaining_chars = max_chars - max_after - used_before
    source = _format_parts(parts[:1], remaining_chars, masker) if focus_index else []
    remaining_chars -= max(max_chars - max_before - max_after, _count_chars(source))
    earlier_outputs = _format_parts(reversed(parts[1:focus_index]), remaining_chars, masker)
    sections = [
        *reversed(_format_parts(parts_above, remaining_chars - _count_chars(earlier_outputs), masker)),
        *source,
        *reversed(earlier_outputs),
        (focus.cell, f"{format_heading(focus.cell, focus.output)}\n{focus_text}"),
        *_format_parts(parts_below, max_after - used_after, masker),
    ]
    return Excerpt("\n".join(text for _, text in sections), [cell for cell, _ in sections])


def _find_enclosing_text(selection: Selection) -> tuple[str, int | None]:
    """Return the first text that contains the selection, even inside a word, and the offset there."""
    parts = chain.from_iterable(map(_list_parts, selection.cells))
    texts = chain([selection.context], (output.text if output else cell.source for cell, output in parts))
    return next(((text, text.find(selection.text)) for text in texts if selection.text in text), ("", None))


def _truncate_context(selection: Selection, max_chars: int, max_after: int, masker: Masker) -> str:
    context = selection.context
    if len(context) <= max_chars or (offset := context.find(selection.text)) < 0:
        return truncate_middle(context, max_chars, masker)
    return _slice_context(context, offset, len(selection.text), max_chars - max_after, max_after, masker)[0]


def _slice_context(
    text: str, offset: int, length: int, max_before: int, max_after: int, masker: Masker
) -> tuple[str, int, int]:
    """Return the text around `text[offset : offset + length]`, and its length before and after that range."""
    start, end = find_tail_start(text, offset, max_before), find_head_end(text, offset + length, max_after)
    # A long selection is sent separately and need not be repeated.
    if length > max_after:
        prefix = mask_slice(text, start, offset, masker)
        masked = f"{prefix}{_SELECTION_PLACEHOLDER}{mask_slice(text, offset + length, end, masker)}"
    else:
        masked = mask_slice(text, start, end, masker)
    return "…" * (start > 0) + masked + "…" * (end < len(text)), offset - start, end - offset - length


def _list_parts(cell: Cell) -> list[_CellPart]:
    return [(cell, None), *((cell, output) for output in cell.outputs)]


def _count_chars(sections: list[_Section]) -> int:
    return sum(len(text) + 1 for _, text in sections)


def _format_parts(parts: Iterable[_CellPart], remaining_chars: int, masker: Masker) -> list[_Section]:
    """Format the leading `parts` that fit in `remaining_chars`."""
    sections = []
    for cell, output in parts:
        heading = format_heading(cell, output)
        text = (cell.source if output is None else output.text).strip("\n")
        max_chars = remaining_chars - len(heading) - 2
        if max_chars < min(len(text), _MIN_PART_CHARS):
            break
        if output is not None:
            max_chars = min(max_chars, _MAX_OTHER_OUTPUT_CHARS)
        if text:
            section = f"{heading}\n{truncate_middle(text, max_chars, masker)}"
            sections.append((cell, section))
            remaining_chars -= len(section) + 1
    return sections
