"""Build and validate the corrected source of a cell."""

import ast
from collections.abc import Sequence

from ..notebook.model import Cell
from .cell_parser import find_compile_error
from .code_region import get_end, get_start
from .fact import Fix
from .syntax import SourceUnit


def replace_nodes(unit: SourceUnit, *replacements: tuple[ast.AST, str]) -> Fix | None:
    """Return `unit` with each node replaced by its text, or None if `unit` is not a cell."""
    if unit.cell is None:
        return None
    source = unit.text
    for node, text in sorted(replacements, key=lambda replacement: get_start(replacement[0]), reverse=True):
        source = (
            source[: _get_offset(unit, *get_start(node))] + text + source[_get_offset(unit, *get_end(node)) :]
        )
    return Fix(unit.cell.number, source)


def insert_line(unit: SourceUnit, line_number: int, text: str) -> Fix | None:
    """Return `unit` with `text` inserted above the line `line_number`, at the indentation of that line."""
    if unit.cell is None:
        return None
    lines = list(unit.lines)
    if line_number == 1 and unit.text.startswith("%%"):
        line_number = 2  # a cell magic must stay on the first line
    following = lines[line_number - 1] if line_number <= len(lines) else ""
    lines.insert(line_number - 1, following[: len(following) - len(following.lstrip())] + text)
    return Fix(unit.cell.number, "\n".join(lines))


def get_source(unit: SourceUnit, node: ast.AST) -> str:
    """Return the text of `node` exactly as `unit` has it."""
    return unit.text[_get_offset(unit, *get_start(node)) : _get_offset(unit, *get_end(node))]


def is_valid_fix(fix: Fix, cells: Sequence[Cell]) -> bool:
    """Return whether `fix.source` compiles and differs from the cell that it corrects."""
    return fix.source != cells[fix.cell - 1].source and find_compile_error(fix.source) is None


def _get_offset(unit: SourceUnit, line_number: int, byte_column: int) -> int:
    """Convert an `ast` position, whose column counts UTF-8 bytes, to an index into `unit.text`."""
    line_start = sum(len(line) + 1 for line in unit.lines[: line_number - 1])
    prefix = unit.lines[line_number - 1].encode(errors="replace")[:byte_column]
    return line_start + len(prefix.decode(errors="ignore"))
