"""Resolve names to their definitions in notebook cells and workspace files."""

import ast
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath

from ..notebook.model import Cell
from ..workspace.access_policy import Workspace
from ..workspace.errors import WorkspaceError
from .cell_parser import MAX_PARSED_CHARS
from .code_region import get_location
from .dataflow import NotebookGraph
from .location import Location
from .runtime_values import RuntimeValues
from .syntax import Function, SourceUnit, get_imported_name, may_bind
lazy from ..workspace.walk import list_nearby_files

_MAX_LISTED_FILES, _MAX_READ_FILES = 300, 20
_MAX_REEXPORTS = 4
_STAR_IMPORT = re.compile(r"^from ([\w.]+) import \*", re.M)


@dataclass(frozen=True)
class Definition:
    name: str
    code: SourceUnit
    statement: ast.stmt

    @property
    def location(self) -> Location | None:
        return get_location(self.code, self.statement.lineno)

    @property
    def imported(self) -> tuple[str, str] | None:
        """For an import statement: the module, and the imported member or ""."""
        if not isinstance(self.statement, ast.Import | ast.ImportFrom):
            return None
        aliases = reversed(self.statement.names)
        alias = next(alias for alias in aliases if get_imported_name(alias) == self.name)
        if isinstance(self.statement, ast.Import):
            return alias.name if alias.asname else self.name, ""
        return "." * self.statement.level + (self.statement.module or ""), alias.name


class SymbolResolver:
    """Parses each cell and reads each file at most once."""

    def __init__(
        self,
        cells: Sequence[Cell],
        workspace: Workspace | None,
        live: RuntimeValues,
        get_graph: Callable[[], NotebookGraph] | None = None,
    ) -> None:
        """`get_graph` returns the shared graph of `cells`. By default, a new one is built on first use."""
        self.cells = [cell for cell in cells if cell.kind == "code"]
        self._workspace = workspace
        self._live = live
        self._get_graph = get_graph or cache(partial(NotebookGraph, cells))
        self._cell_units: dict[int, SourceUnit] = {}
        self._file_units: dict[str, SourceUnit | None] = {}
        self._definitions: dict[tuple[str, int], Definition | None] = {}

    def get_unit(self, cell: Cell) -> SourceUnit:
        unit = self._cell_units.get(cell.number)
        return unit or self._cell_units.setdefault(cell.number, SourceUnit(cell.source, cell))

    @cached_property
    def _unparsed_cells(self) -> list[Cell]:
        """The cells that do not parse but may have run, such as those for another Python version."""
        graph = self._get_graph()
        return [
            cell
            for cell in self.cells
            if not (graph.get_cell_statements(cell) or cell.error or cell.source.lstrip().startswith("%%"))
            and len(cell.source) <= MAX_PARSED_CHARS
            and self.get_unit(cell).tree is None
        ]

    def _find_nearest_definition(self, name: str, numbers: range) -> Definition | None:
        """Return the last binding of `name` in the first cell of `numbers` that has one."""
        cells = [statement.cell for statement in self._get_graph().get_definitions(name)]
        cells += (cell for cell in self._unparsed_cells if may_bind(cell.source, name))
        for cell in sorted(cells, key=lambda cell: cell.number * numbers.step):
            if cell.number in numbers:
                definition = find_last_definition(name, unit := self.get_unit(cell))
                # An unparsed cell may rebind `name`, so more distant bindings are unreliable.
                if definition or unit.tree is None:
                    return definition
        return None

    def find_definition(self, name: str, unit: SourceUnit, line: int) -> Definition | None:
        """Return the last binding of `name` above `line`, or else the next; without cells, one in a file."""
        if definition := find_last_definition(name, unit, before_line=line):
            return definition
        if unit.path:
            return find_last_definition(name, unit)
        if not self.cells:
            declarations = [
                definition
                for definition in self.find_file_definitions(name)
                if isinstance(definition.statement, Function | ast.ClassDef)
            ]
            return declarations[0] if len(declarations) == 1 else None
        cell_number = unit.cell.number if unit.cell else sys.maxsize
        if (name, cell_number) not in self._definitions:
            self._definitions[name, cell_number] = (
                self._find_nearest_definition(name, range(cell_number - 1, 0, -1))
                or self._find_star_imported(name)
                or self._find_nearest_definition(name, range(cell_number, sys.maxsize))
            )
        return self._definitions[name, cell_number]

    def resolve_import(self, definition: Definition, attributes: Sequence[str] = ()) -> Definition | None:
        """Return the workspace definition of an imported name, followed by the chain `attributes`."""
        current, steps = definition, list(attributes)
        for _ in range(_MAX_REEXPORTS):
            if current.imported is None:
                return current
            module, member = current.imported
            steps[:0] = [member] if member else []
            importer, target = current.code, None
            while steps and target in (None, current):
                step, module_unit = steps.pop(0), self.read_module(module, importer)
                target = find_last_definition(step, module_unit) if module_unit else None
                module += step if module.endswith(".") else f".{step}"
            if target is None:
                return None
            current = target
        return None

    def find_file_definitions(self, name: str) -> Iterator[Definition]:
        """Yield the definitions of `name` in the nearest `_MAX_READ_FILES` Python files, imported or not."""
        paths = list_nearby_files(self._workspace, limit=_MAX_LISTED_FILES) if self._workspace else ()
        for unit in map(
            self.read_file, islice((path for path in paths if path.endswith(".py")), _MAX_READ_FILES)
        ):
            definition = find_last_definition(name, unit) if unit and may_bind(unit.text, name) else None
            if definition and not definition.imported:
                yield definition

    def _find_star_imported(self, name: str) -> Definition | None:
        """Return the definition of `name` in a workspace module that a cell imports with `*`."""
        modules = (
            module
            for cell in self.cells
            if "*" in cell.source
            for module in _STAR_IMPORT.findall(cell.source)
        )
        units = filter(None, map(self.read_module, islice(modules, _MAX_REEXPORTS)))
        definitions = (find_last_definition(name, unit) for unit in units if "__all__" not in unit.text)
        return None if name.startswith("_") else next(filter(None, definitions), None)

    def read_module(self, module: str, importer: SourceUnit | None = None) -> SourceUnit | None:
        """Return the workspace file that importing `module` from `importer` would load."""
        name = module.lstrip(".")
        if level := len(module) - len(name):
            directories = list(PurePosixPath(importer.path).parents)[level - 1 : level] if importer else []
        else:
            # In a kernel, the standard library precedes the working directory on `sys.path`.
            directories = (
                [] if name.partition(".")[0] in sys.stdlib_module_names else self._import_directories
            )
        stem = name.replace(".", "/")
        paths = (
            f"{directory / stem}{suffix}" for directory in directories for suffix in ("/__init__.py", ".py")
        )
        return next(filter(None, map(self.read_file, paths)), None)

    @cached_property
    def _import_directories(self) -> list[PurePosixPath]:
        if not self._live.cwd:
            return [PurePosixPath()]
        paths = (self.to_relative_path(str(Path(self._live.cwd, path))) for path in [*self._live.paths, ""])
        return [PurePosixPath(path) for path in dict.fromkeys(paths) if path]

    def to_relative_path(self, absolute_path: str) -> str:
        """Return `absolute_path` relative to the workspace root, or "" if it is outside the root."""
        if self._workspace is None or "\0" in absolute_path:
            return ""
        path = Path(os.path.expanduser(absolute_path))  # noqa: PTH111 (pathlib raises for an unknown user)
        roots = (self._workspace.real_root, self._workspace.root)
        return next((path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root)), "")

    def read_traceback_file(self, path: str) -> SourceUnit | None:
        """Return the workspace file that a traceback frame names as `path`."""
        return self.read_file(self.to_relative_path(path) or path)

    def read_file(self, relative_path: str) -> SourceUnit | None:
        """Return the Python file at `relative_path`, or None if it is missing or access is denied."""
        if relative_path not in self._file_units:
            self._file_units[relative_path] = self._load_file(relative_path)
        return self._file_units[relative_path]

    def _load_file(self, relative_path: str) -> SourceUnit | None:
        # Most imports name a library, and `lexists` is much cheaper than the access policy's checks.
        if not (
            self._workspace
            and relative_path.endswith(".py")
            and os.path.lexists(self._workspace.root / relative_path.replace("\\", "/"))
        ):
            return None
        try:
            return SourceUnit(
                self._workspace.read_source(relative_path, MAX_PARSED_CHARS), path=relative_path
            )
        except WorkspaceError:
            return None


def find_last_definition(name: str, unit: SourceUnit, before_line: int = sys.maxsize) -> Definition | None:
    statements = [statement for statement in unit.bindings.get(name, ()) if statement.lineno < before_line]
    return Definition(name, unit, statements[-1]) if statements else None
