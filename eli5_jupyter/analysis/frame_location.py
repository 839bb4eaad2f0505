"""Resolve a stack frame to a region of the notebook or of a workspace file, as that code is now."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from ..notebook.line_mapping import TIMED_FILE_NAMES, is_magic_call, map_line_number, strip_timing_magic
from ..notebook.model import Cell
from .code_region import CodeRegion, find_nodes_on_line, get_end, get_start
from .runtime_values import RuntimeFrame, RuntimeValues
from .symbols import SymbolResolver
from .syntax import SourceUnit, walk
from .traceback_parser import Frame


@dataclass(frozen=True)
class FrameLocator:
    cell: Cell | None  # the cell whose output shows the frames
    symbols: SymbolResolver
    live: RuntimeValues

    def locate_runtime_frames(self, frames: Sequence[RuntimeFrame]) -> list[CodeRegion]:
        """Return the regions of the innermost and the outermost of the kernel's `frames`."""
        regions = []
        for index in (len(frames) - 1, 0)[: len(frames)]:
            frame = frames[index]
            own_cell = [cell for cell in self.symbols.cells if frame.cell_id and cell.id == frame.cell_id]
            units = [*map(self.symbols.get_unit, own_cell)] or self._find_units(
                frame.file,
                frame.line,
                frame.execution_count,
                is_outermost=index == 0 and frame.function in {"<module>", ""},
            )
            unit, line_number = _find_line(units, frame.line, frame.line_number)
            # The access policy denies this file, so its variables are withheld too.
            is_denied = frame.file and not unit.path
            regions.append(self.create_region(unit, line_number, None if is_denied else frame))
        return regions

    def locate_printed_frames(self, frames: Sequence[Frame]) -> list[CodeRegion]:
        """Return the regions of the innermost and the outermost user frame in a parsed traceback."""
        # IPython can print the wrong line for a comprehension or lambda.
        indexes = [
            index
            for index, frame in enumerate(frames)
            if frame.is_user_code and frame.line and not frame.is_anonymous
        ]
        regions = []
        for index in (*indexes[-1:], *indexes[:1])[: len(indexes)]:
            frame = frames[index]
            units = self._find_units(frame.file, frame.line, frame.execution_count, index == indexes[0])
            line, line_number = frame.line, frame.number
            if len(units) == 1 and units[0].cell:
                timed_frame = next(
                    (item for item in frames[index + 1 :] if item.file in TIMED_FILE_NAMES), None
                )
                line, line_number = _map_to_cell(units[0], frame, timed_frame)
            regions.append(self.create_region(*_find_line(units, line, line_number)))
        return regions

    def locate_only_statement(self) -> list[CodeRegion]:
        """Return the region of the cell's only statement, which must be the one that was executing."""
        if self.cell is None or self.cell.edited_since_run:
            return []
        unit = self.symbols.get_unit(self.cell)
        statements = [
            item for item in (unit.tree.body if unit.tree else ()) if not isinstance(item, ast.Pass)
        ]
        if len(statements) != 1 or hasattr(statements[0], "body"):
            return []
        return [self.create_region(unit, statements[0].lineno)]

    def create_region(
        self, unit: SourceUnit, line_number: int, frame: RuntimeFrame | None = None
    ) -> CodeRegion:
        """Return the statement at `line_number`, narrowed to the expression that `frame` was evaluating."""
        nodes = find_nodes_on_line(unit.tree, line_number) if unit.tree else []
        # A bare name or an assignment target is not informative without the rest of its statement.
        if frame and frame.expression and not frame.expression.isidentifier():
            expected_lines = frame.expression.split("\n")
            matches = (
                node
                for node in walk(nodes)
                if isinstance(node, ast.expr)
                and not isinstance(getattr(node, "ctx", None), ast.Store)
                and _has_source(node, unit, expected_lines)
            )
            nodes = next(([node] for node in matches), nodes)
        return CodeRegion(unit, nodes, line_number, self.live.values if unit.cell else {}, frame)

    def _find_units(
        self, file: str, line: str, execution_count: int | None, is_outermost: bool
    ) -> list[SourceUnit]:
        if file:
            return [unit] if (unit := self.symbols.read_traceback_file(file)) else []
        cell = self.cell
        if cell and (is_outermost or (execution_count and execution_count == cell.execution_count)):
            return [self.symbols.get_unit(cell)]
        candidates = [other for other in self.symbols.cells if line in other.source]
        same_count = [other for other in candidates if other.execution_count == execution_count]
        return [*map(self.symbols.get_unit, same_count or candidates)]


def _map_to_cell(unit: SourceUnit, frame: Frame, timed_frame: Frame | None) -> tuple[str, int]:
    """Return the line and line number in the cell `unit` for a frame of its compiled code."""
    is_cell_magic = unit.text.lstrip().startswith("%%")
    if not is_magic_call(frame.line):
        return frame.line, map_line_number(unit.text, frame.number, is_cell_magic)
    if is_cell_magic and timed_frame:
        line_number = map_line_number(unit.text, timed_frame.number, is_magic_body=True)
    else:
        line_number = map_line_number(unit.text, frame.number)
    line = unit.lines[line_number - 1].strip() if line_number else ""
    # The call quotes the magic's argument, which shows whether the cell has been edited since.
    argument = line.partition(" ")[2] if line.startswith("%") else strip_timing_magic(line).lstrip("!")
    is_unchanged = line and argument.replace("\\", "").strip()[:40] in frame.line.replace("\\", "")
    return (line, line_number) if is_unchanged else (frame.line, 0)


def _find_line(units: Sequence[SourceUnit], line: str, expected_number: int) -> tuple[SourceUnit, int]:
    """Find `line` in the only one of `units`. Otherwise return a unit that contains just that line."""
    if len(units) == 1:
        numbers = [number for number, text in enumerate(units[0].lines, 1) if text.strip() == line]
        if expected_number in numbers:
            return units[0], expected_number
        if len(numbers) == 1:
            return units[0], numbers[0]
    return SourceUnit(f"{line} pass" if line.endswith(":") else line), 1


def get_region_line(region: CodeRegion) -> str:
    """Return the stripped source line of a region from `FrameLocator`."""
    line = region.code.lines[region.line - 1].strip()
    is_detached = not (region.code.cell or region.code.path)
    return line.removesuffix(" pass") if is_detached and line.endswith(": pass") else line


def _has_source(node: ast.expr, unit: SourceUnit, expected_lines: list[str]) -> bool:
    (first_line, start_column), (last_line, end_column) = get_start(node), get_end(node)
    if last_line - first_line + 1 != len(expected_lines):
        return False
    lines = [line.encode(errors="replace") for line in unit.lines[first_line - 1 : last_line]]
    lines[-1] = lines[-1][:end_column]
    lines[0] = lines[0][start_column:]
    return lines == [line.encode(errors="replace") for line in expected_lines]
