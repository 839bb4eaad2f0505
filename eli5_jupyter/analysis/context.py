"""The state that rules share: the code that a question is about, and the definitions of its names."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import Any

from ..notebook.checksum import compute_checksum
from ..notebook.model import Cell
from ..notebook.selection import Selection
from ..workspace.access_policy import Workspace
from .code_region import CodeRegion, get_end, get_location, get_start
from .dataflow import NotebookGraph
from .exception import ExceptionInfo, WarningInfo, build_exception_info, build_warning_info, find_error_output
from .execution_order import compute_execution_order, get_run_order
from .fact import Fact
from .messages import Message
from .runtime_values import RuntimeValues
from .selected_code import find_output_expression, find_selected_region
from .symbols import Definition, SymbolResolver
from .syntax import Function, SourceUnit, get_header_nodes
from .traceback_parser import find_printed_error
from .value_resolver import ValueResolver

_MAX_DEFINITION_COUNT = 12
_MAX_SLICED_STATEMENTS = 30
_MAX_QUOTED_LINES = 25
_MAX_QUOTED_CHARS = 1200
_FROM_IMPORT = re.compile(r"from [\w.]+ import (\([^()]*\)|.*)")
_SECRET_SOURCE = re.compile(r"getpass|get_password|environ|getenv|dotenv|[Ss]ecret|userdata")


class AnalysisContext:
    """Every property is computed on first use. Code in other languages than Python has no regions."""

    def __init__(
        self,
        selection: Selection,
        workspace: Workspace | None = None,
        library_paths: Sequence[Path] = (),
        level: str = "newcomer",
    ) -> None:
        self.selection, self.workspace, self.library_paths = selection, workspace, library_paths
        self.level = level
        self.cell = selection.focus.cell
        redacted_names = _find_redacted_names(selection.cells) if selection.live else set()
        self.live = RuntimeValues.read(selection.live, redacted_names)
        self.symbols = SymbolResolver(selection.cells, workspace, self.live, lambda: self.graph)
        self.is_python = "python" in selection.language.lower()

    def derive(self, **selection_changes: Any) -> AnalysisContext:
        """Return a new context whose selection has the fields in `selection_changes` replaced."""
        selection = replace(self.selection, **selection_changes)
        return AnalysisContext(selection, self.workspace, self.library_paths, self.level)

    @cached_property
    def graph(self) -> NotebookGraph:
        """The dataflow of the notebook. It is empty if the language is not Python."""
        cells = self.selection.cells if self.is_python else ()
        return NotebookGraph(cells, compute_execution_order(cells, self.live, self.selection.all_runs_seen))

    @cached_property
    def resolver(self) -> ValueResolver:
        return ValueResolver(self.graph, self.live, self.workspace)

    @cached_property
    def static_resolver(self) -> ValueResolver:
        """A resolver that ignores the kernel, and so describes a top-to-bottom run."""
        return ValueResolver(self.graph, RuntimeValues(), self.workspace)

    @cached_property
    def exception(self) -> ExceptionInfo | None:
        """The selected exception, or the one that the selected code raised."""
        focus = self.selection.focus
        if not self.is_python:
            return None
        if self.cell and focus.output is None:
            return self._find_exception_in_selected_lines(self.cell)
        if self.cell and focus.output and focus.output.is_error:
            return build_exception_info(self.cell, focus.output, self.symbols, self.live)
        surrounding_text = focus.text if self.cell else self.selection.context
        output = find_printed_error(self.selection.target_text) or find_printed_error(
            surrounding_text, self.selection.text
        )
        if output:
            return build_exception_info(None, output, self.symbols, self.live)
        # A traceback that is not plain text: one that Rich rendered, or one inside a widget.
        if self.cell and not find_printed_error(focus.text):
            output = find_error_output(self.cell, self.live, focus.output)
        return build_exception_info(self.cell, output, self.symbols, self.live) if output else None

    @cached_property
    def warning(self) -> WarningInfo | None:
        """The warning in the selected output that contains the selected text."""
        focus = self.selection.focus
        if not (self.is_python and self.cell and focus.output) or focus.output.is_error:
            return None
        selected_text = "" if focus.whole else self.selection.text
        return build_warning_info(self.cell, focus.output, selected_text, self.symbols, self.live)

    def _find_exception_in_selected_lines(self, cell: Cell) -> ExceptionInfo | None:
        output = find_error_output(cell, self.live)
        exception = build_exception_info(cell, output, self.symbols, self.live) if output else None
        if exception is None or exception.regions[-1].code.cell is not cell:
            return None
        return exception if exception.regions[-1].line in self._get_selected_lines(cell) else None

    def _get_selected_lines(self, cell: Cell) -> range:
        """Return the numbers of the selected lines of `cell`; for a selection in an output, all of them."""
        focus = self.selection.focus
        if focus.whole or focus.output:
            return range(1, cell.source.count("\n") + 2)
        if focus.offset is None:
            return range(0)
        first_line = cell.source.count("\n", 0, focus.offset) + 1
        return range(first_line, first_line + self.selection.text.rstrip().count("\n") + 1)

    def get_dependency_lines(self) -> list[tuple[int, range]]:
        """Return the cell number and lines of the selection, and of each statement that it depends on."""
        if self.cell is None:
            return []
        selected_lines = self._get_selected_lines(self.cell)
        selected_statements = [
            statement
            for statement in self.graph.get_cell_statements(self.cell)
            if statement.line < selected_lines.stop and get_end(statement.node)[0] >= selected_lines.start
        ]
        dependencies = {
            dependency
            for statement in selected_statements[-_MAX_SLICED_STATEMENTS:]
            for dependency in self.graph.compute_backward_slice(statement)
        }
        return [
            (self.cell.number, selected_lines),
            *((item.cell.number, range(item.line, get_end(item.node)[0] + 1)) for item in dependencies),
        ]

    def is_edited(self, cell: Cell) -> bool:
        """Return whether the source of `cell` is known to differ from what last ran."""
        if not cell.source.strip() and not cell.outputs:
            return False  # the front end never executes an empty cell, so its record cannot be refreshed
        execution = self.live.runs.get(cell.id)
        return execution.checksum != compute_checksum(cell.source) if execution else cell.edited_since_run

    def get_execution_order(self, cell: Cell) -> tuple[int, int] | None:
        return get_run_order(cell, self.live)

    @property
    def is_in_source(self) -> bool:
        return self.cell is not None and self.selection.focus.output is None

    @cached_property
    def regions(self) -> list[CodeRegion]:
        """The selected code or the code that produced the selected output, then the exception's lines."""
        if not self.is_python or (self.exception and not self.is_in_source):
            return list(self.exception.regions) if self.exception else []
        selected = find_selected_region(self.selection, self.symbols, self.live, self.output_expression)
        return [*filter(None, [selected]), *(self.exception.regions if self.exception else ())]

    @cached_property
    def output_expression(self) -> ast.expr | None:
        """The expression whose value is the selected output, if that is unambiguous."""
        output = self.selection.focus.output
        if not (self.cell and output and self.is_python) or self.is_edited(self.cell):
            return None
        return find_output_expression(self.symbols.get_unit(self.cell), output)

    @cached_property
    def definitions(self) -> list[Definition]:
        """The definitions of the names in `regions`, then of the names in those, breadth first."""
        definitions: dict[tuple[str, int], Definition] = {}
        pending_regions = list(self.regions)
        for region in pending_regions:
            for definition in self.find_definitions(region):
                key = (definition.name, id(definition.statement))
                if key not in definitions and len(definitions) < _MAX_DEFINITION_COUNT:
                    definitions[key] = definition
                    pending_regions.append(self.get_definition_region(definition))
        return list(definitions.values())

    def find_definitions(self, region: CodeRegion) -> Iterator[Definition]:
        """Yield the definition of each global name in `region`, following imports of workspace files."""
        if not (region.code.cell or region.code.path) and region.line:
            return  # a line with no known source file may be inside a function
        for name in [name for name in region.names if name not in region.local_names][:_MAX_DEFINITION_COUNT]:
            definition = self.find_definition(name, region)
            if definition and definition.imported:
                yield from self._resolve_imports(definition, region) or [definition]
            elif definition:
                yield definition

    def _resolve_imports(self, definition: Definition, region: CodeRegion) -> list[Definition]:
        paths = dict.fromkeys(
            path for path in region.paths.values() if path.partition(".")[0] == definition.name
        )
        targets = (
            self.symbols.resolve_import(definition, path.split(".")[1:])
            for path in list(paths)[:_MAX_DEFINITION_COUNT]
        )
        return [target for target in targets if target]

    def find_definition(self, name: str, region: CodeRegion) -> Definition | None:
        """Return the definition that reaches the first read of `name`, or else the assignment in `region`."""
        occurrences = [node for node in region.all_nodes if isinstance(node, ast.Name) and node.id == name]
        read_line = min((get_start(node)[0] for node in occurrences if region.is_read(node)), default=None)
        if read_line and region.line:
            return self.symbols.find_definition(name, region.code, region.code.get_statement_line(read_line))
        is_only_assigned = bool(occurrences) and read_line is None
        return self.symbols.find_definition(name, region.code, region.line + is_only_assigned)

    def get_definition_region(self, definition: Definition) -> CodeRegion:
        statement = definition.statement
        nodes = [statement] if isinstance(statement, Function) else get_header_nodes(statement)
        values = self.live.values if definition.code.cell else {}
        return CodeRegion(definition.code, [] if definition.imported else nodes, statement.lineno, values)

    def quote_statement(self, message: Message, unit: SourceUnit, statement: ast.stmt, **fields: Any) -> Fact:
        """Return a fact whose `code` is `statement`: an entire definition, but only the header of a block."""
        first_line, last_line = statement.lineno, get_end(statement)[0]
        if isinstance(statement, Function | ast.ClassDef):
            first_line = min([first_line, *(decorator.lineno for decorator in statement.decorator_list)])
        elif hasattr(statement, "body"):
            last_line = max([first_line, *(get_end(node)[0] for node in get_header_nodes(statement))])
        lines = unit.lines[first_line - 1 : last_line]
        if len(lines) > _MAX_QUOTED_LINES or sum(map(len, lines)) > _MAX_QUOTED_CHARS:
            lines = self._truncate_lines(lines)
        code = dedent("\n".join(lines)) + ("\n…" if 0 < len(lines) <= last_line - first_line else "")
        location = get_location(unit, first_line, first_line + max(len(lines), 1) - 1)
        return Fact(message, code, location, **fields)

    def _truncate_lines(self, lines: list[str]) -> list[str]:
        """Return the leading lines that fit, masked before truncation; without a masker, only the first."""
        kept = lines[:1]
        if self.workspace:
            kept = self.workspace.masker("\n".join(lines)).split("\n")[:_MAX_QUOTED_LINES]
        while sum(map(len, kept)) > _MAX_QUOTED_CHARS:
            kept.pop()
        return kept


def _find_redacted_names(cells: Sequence[Cell]) -> set[str]:
    """Return the names that are imported or read from a secret store, whose string values are withheld."""
    sources = [cell.source for cell in cells]
    targets = [names for source in sources if "from " in source for names in _FROM_IMPORT.findall(source)]
    lines = (line for source in sources if _SECRET_SOURCE.search(source) for line in source.split("\n"))
    targets += [line.partition("=")[0] for line in lines if _SECRET_SOURCE.search(line.partition("=")[2])]
    return {name for names in targets for name in re.findall(r"\w+|\*", names)}
