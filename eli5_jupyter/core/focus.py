"""Locate a request's selected text in its cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq

from ..errors import Eli5Error
from ..notebook.model import Cell
from ..notebook.selection import Focus
from . import protocol
from .host_context import HostContext
from .request import Request

_MAX_OCCURRENCES = 2000
_MAX_HINT_CHARS = 200  # of `before`, `row` and `column`
_IDENTIFIER_CHAR = re.compile(r"\w", re.ASCII)  # Chinese text has no spaces around an identifier


def find_focus(request: Request, text: str, cells: Sequence[Cell], host: HostContext) -> Focus:
    """Locate `text`. If it exceeds `max_selected_chars`, focus the entire source or output that has it."""
    max_chars = request.settings.max_selected_chars
    is_oversize = len(text) > max_chars
    if request.body.focus and cells:
        focus = _resolve_focus(request.body.focus, cells, text, is_oversize)
    else:
        focus = _search_cells(cells, text, is_oversize) if text else Focus()
    if is_oversize and focus.cell is None and not host.truncates_long_text:
        raise Eli5Error(
            413,
            f"The highlight has {len(text):,} characters, and the limit is {max_chars:,}. "
            f'Highlight less, or use "Ask the {host.subject}".',
        )
    if not (request.action.is_notebook_wide or text or request.image or focus.text.strip()):
        raise Eli5Error(400, "There is nothing to explain there. Highlight some text.")
    return focus


def _resolve_focus(hint: protocol.Focus, cells: Sequence[Cell], text: str, is_oversize: bool) -> Focus:
    if not 1 <= hint.cell <= len(cells):
        raise Eli5Error(400, f"There is no cell {hint.cell}. If it is new, save the notebook and ask again.")
    cell = cells[hint.cell - 1]
    if hint.output is not None and not 0 <= hint.output < len(cell.outputs):
        raise Eli5Error(400, f"Cell {cell.number} has no such output. If it is new, save and ask again.")
    output = None if hint.output is None else cell.outputs[hint.output]
    if hint.across and is_oversize:
        return Focus()
    if hint.whole or is_oversize:
        return Focus(cell, output, whole=True)
    prefix = (hint.before or "")[-_MAX_HINT_CHARS:]
    return Focus(
        cell,
        output,
        offset=_find_offset(cell.source if output is None else output.text, text, prefix),
        row=(hint.row or "")[:_MAX_HINT_CHARS],
        column=(hint.column or "")[:_MAX_HINT_CHARS],
    )


def _search_cells(cells: Sequence[Cell], text: str, is_oversize: bool) -> Focus:
    """Return the last error that contains `text`, or else the first source or output that does."""
    # A traceback quotes code, which is better explained in its own cell.
    errors = [
        Focus(cell, output)
        for cell in reversed(cells)
        for output in cell.outputs
        if output.is_error and text not in cell.source
    ]
    for candidate in (*errors, *(Focus(cell, output) for cell in cells for output in (None, *cell.outputs))):
        occurrences = _find_occurrences(candidate.text, text)
        if offsets := [offset for offset in occurrences if _is_whole_word(candidate.text, offset, text)]:
            offset = offsets[-1] if candidate.output and candidate.output.is_error else offsets[0]
            return Focus(candidate.cell, candidate.output, is_oversize, None if is_oversize else offset)
    return Focus()


def _is_whole_word(document: str, offset: int, text: str) -> bool:
    """Return False if `text` is an identifier inside a longer one, as `df` is in `pdf`."""
    end = offset + len(text)
    adjacent_chars = document[max(0, offset - 1) : offset] + document[end : end + 1]
    return not (text.isascii() and text.isidentifier() and _IDENTIFIER_CHAR.search(adjacent_chars))


def _find_occurrences(document: str, text: str) -> Iterator[int]:
    offset = -1
    for _ in range(_MAX_OCCURRENCES if text else 0):
        if (offset := document.find(text, offset + 1)) < 0:
            return
        yield offset


def _remove_separators(text: str) -> str:
    """Remove whitespace and the bars that separate the cells of a table that was converted from HTML."""
    return "".join(text.replace("|", "").split())


def _find_offset(document: str, text: str, prefix: str) -> int | None:
    """Return the occurrence of `text` whose preceding text best matches `prefix`, ignoring separators."""
    if prefix and (exact_offset := document.find(prefix + text)) >= 0:
        return exact_offset + len(prefix)
    expected = _remove_separators(prefix)[::-1]

    def count_matching_chars(offset: int) -> int:
        actual = _remove_separators(document[max(0, offset - 2 * len(prefix)) : offset])[::-1]
        return sum(takewhile(bool, map(eq, actual, expected, strict=False)))

    return max(_find_occurrences(document, text), key=count_matching_chars, default=None)
