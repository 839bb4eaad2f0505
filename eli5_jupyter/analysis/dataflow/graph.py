"""Reaching definitions and slices over the statements of a notebook."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from weakref import WeakValueDictionary

from ...notebook.model import Cell
from .inference import TypeInference
from .name_index import NameIndex, resolve_variable
from .operation import Operation
from .statement import Statement
from .summary import Mutation

_MAX_CANDIDATE_COUNT = 8
_MAX_WRITER_COUNT = 200
_CELL_FRAME = re.compile(
    r"^ *(?:Cell In ?\[\d*\], line |Input In \[\d*\], in <cell line: )(\d+)|^-*> ?(\d+) ", re.M
)
_TIMED_FRAME = re.compile(r"<timed (?:exec|eval)>:(\d+)")
_get_index = attrgetter("index")
_get_name = attrgetter("name")
# Keyed by `is_executed` and the `id` of each cell. An index references its cells, so no `id` is reused.
_name_indexes: WeakValueDictionary[tuple[int, ...], NameIndex] = WeakValueDictionary()


def find_failed_line(cell: Cell) -> int | None:
    """Return the top-level line at which the last run of `cell` raised, if its traceback shows it."""
    error = cell.error
    if error is None:
        return None
    # A chained traceback ends with the exception that stopped the cell.
    text = re.split(r"\n(?:During handling of|The above exception was)", error.text)[-1]
    if error.error_name in ("SyntaxError", "IndentationError", "TabError") and "Traceback" not in text:
        return 1
    if cell.source.lstrip().startswith("%%"):
        match = _TIMED_FRAME.search(text)
        return int(match[1]) + 1 if match else None
    match = _CELL_FRAME.search(text)
    return int(match[1] or match[2]) if match else None


def _get_name_index(cells: Sequence[Cell], is_executed: bool) -> NameIndex:
    """Return the read-only index of `cells`. Graphs of the same `Cell` objects share it."""
    key = (is_executed, *map(id, cells))
    if name_index := _name_indexes.get(key):
        return name_index
    name_index = NameIndex()
    last_runs = {cell.number: index for index, cell in enumerate(cells)}
    for index, cell in enumerate(cells):
        failed_line = find_failed_line(cell) if is_executed and last_runs[cell.number] == index else None
        name_index.add_cell(cell, failed_line)
    _name_indexes[key] = name_index
    return name_index


class NotebookGraph:
    """The dataflow of the code cells in `cells`, as if they ran in that order.

    `execution_order` lists the numbers of the cells that ran in this kernel, oldest first. A number
    may repeat. It determines `executed` only.
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        execution_order: Sequence[int] | None = None,
        *,
        is_executed: bool = False,
    ) -> None:
        self.cells = [cell for cell in cells if cell.kind == "code"]
        self.execution_order = execution_order
        self._index = _get_name_index(self.cells, is_executed)
        self.all_statements = self._index.statements  # includes the bodies of functions and classes
        self.statements = [statement for statement in self.all_statements if statement.scope is None]
        self.unknown_definitions = self._index.unknown_definitions  # `%run`, `%pylab`, `import *`, `exec`
        self.inference = TypeInference(self)  # static types only
        self._mutations: dict[Statement, list[Mutation]] = {}

    @cached_property
    def executed(self) -> NotebookGraph:
        """The graph of what ran: cells in execution order, each with the source that it had then.

        Unless it is this graph, it has its own `Statement` objects.
        A failed cell has no effects from its failing line on. Without
        an `execution_order`, the cells are in document order.
        """
        cells = {
            cell.number: replace(cell, source=cell.run.source)
            if cell.run and cell.run.source is not None
            else cell
            for cell in self.cells
        }
        order = cells if self.execution_order is None else self.execution_order
        executed_cells = [cells[number] for number in order if number in cells]
        if len(executed_cells) == len(self.cells) and all(
            executed is cell and not cell.error
            for executed, cell in zip(executed_cells, self.cells, strict=True)
        ):
            return self
        return NotebookGraph(executed_cells, is_executed=True)

    def get_cell_statements(self, cell: Cell) -> list[Statement]:
        """Return the statements of `cell`, nested ones included; of its last run if it repeats."""
        return self._index.statements_by_cell.get(cell.number, [])

    def find_statement(self, cell: Cell, location: ast.AST | int) -> Statement | None:
        """Return the innermost statement of `cell` that contains `location`, a node or a line number."""
        line = location if isinstance(location, int) else getattr(location, "lineno", 0)
        position = (line, getattr(location, "col_offset", 1 << 30))
        statements = self.get_cell_statements(cell)
        index = bisect_right(statements, position, key=lambda item: (item.line, item.node.col_offset))
        statement = statements[index - 1] if index else None
        while statement and (statement.node.end_lineno or 0) < line:
            statement = statement.parent
        return statement

    def get_body(self, statement: Statement) -> list[Statement]:
        """Return all statements nested in the compound `statement`."""
        end = statement.index + 1
        while end < len(self.all_statements) and (parent := self.all_statements[end].parent):
            if parent.index < statement.index:
                break
            end += 1
        return self.all_statements[statement.index + 1 : end]

    def get_definitions(self, name: str) -> list[Statement]:
        """Return every statement that binds the global `name`."""
        return [item for item in self._index.bindings.get((None, name), ()) if name in item.definitions]

    def get_uses(self, name: str) -> list[Statement]:
        """Return every statement that reads the global `name`, function bodies included."""
        return self._index.readers.get((None, name), [])

    def get_mutations(self, statement: Statement) -> list[Mutation]:
        """Return the in-place changes of `statement`, also through aliases and notebook functions."""
        if statement not in self._mutations:
            candidates = self._index.mutations.get(statement, ())
            self._mutations[statement] = [item for item in candidates if self._is_mutation(statement, item)]
        return self._mutations[statement]

    def _is_mutation(self, statement: Statement, mutation: Mutation) -> bool:
        if mutation.kind not in ("method", "argument"):
            return True
        operation = self.resolve_operation(statement, mutation.node)
        tag = "mutates" if mutation.kind == "method" else "mutates-argument"
        return operation is not None and tag in operation.tags

    def find_reaching_definitions(self, statement: Statement, name: str) -> list[Statement]:
        """Return the earlier statements whose binding of `name` can reach `statement`, nearest first.

        For a parameter the result is the `def` statement. In a function body, a global is looked up at the
        `def`, or else at its first definition below. The result is empty for an undefined or deleted name.
        """
        scope, _ = variable = resolve_variable(statement, name)
        bindings = self._index.bindings.get(variable, [])
        origin = statement
        while origin.scope is not scope and origin.scope is not None:
            origin = origin.scope
        end = bisect_left(bindings, origin.index, key=_get_index)
        if origin is not statement and end == 0:
            return bindings[:1]
        if end and not (nearest := bindings[end - 1]).summary.blocks:  # the common case: it always runs
            return [nearest] if name in nearest.definitions else []
        definitions = []
        for binding in reversed(bindings[max(0, end - _MAX_CANDIDATE_COUNT) : end]):
            if _are_exclusive(binding, origin):
                continue
            if name in binding.definitions:
                definitions.append(binding)
            if _is_dominator(binding, origin):
                return definitions
        arguments = ast.walk(scope.node.args) if scope and hasattr(scope.node, "args") else ()
        is_parameter = any(isinstance(node, ast.arg) and node.arg == name for node in arguments)
        return [*definitions, scope] if scope and is_parameter else definitions

    def find_definition(self, statement: Statement, name: str) -> Statement | None:
        """Return the nearest reaching definition of `name`."""
        definitions = self.find_reaching_definitions(statement, name)
        return definitions[0] if definitions else None

    def find_reaching_mutations(self, statement: Statement, name: str, limit: int = 200) -> list[Statement]:
        """Return up to `limit` earlier statements that mutate the current `name`, nearest first."""
        mutators = self._index.mutators.get(resolve_variable(statement, name))
        if not mutators:
            return []
        definitions = self.find_reaching_definitions(statement, name)
        start = bisect_right(mutators, definitions[-1].index, key=_get_index) if definitions else 0
        mutations: list[Statement] = []
        for index in reversed(range(start, bisect_left(mutators, statement.index, key=_get_index))):
            if self._mutates_name(mutators[index], name) and not _are_exclusive(mutators[index], statement):
                mutations.append(mutators[index])
                if len(mutations) == limit:
                    break
        return mutations

    def _mutates_name(self, statement: Statement, name: str) -> bool:
        return name in map(_get_name, self.get_mutations(statement))

    def find_deletion(self, statement: Statement, name: str) -> Statement | None:
        """Return the last binding of `name` before `statement`, if it is a `del` statement."""
        bindings = self._index.bindings.get(resolve_variable(statement, name), [])
        index = bisect_left(bindings, statement.index, key=_get_index)
        return bindings[index - 1] if index and name in bindings[index - 1].deletions else None

    def find_next_definition(self, statement: Statement, name: str) -> Statement | None:
        """Return the first statement that rebinds or deletes `name`, from `statement` itself onwards."""
        bindings = self._index.bindings.get(resolve_variable(statement, name), [])
        index = bisect_left(bindings, statement.index, key=_get_index)
        return bindings[index] if index < len(bindings) else None

    def find_later_mutations(self, statement: Statement, name: str, limit: int = 200) -> list[Statement]:
        """Return up to `limit` statements that mutate `name`, from `statement` itself onwards."""
        mutators = self._index.mutators.get(resolve_variable(statement, name), [])
        start = bisect_left(mutators, statement.index, key=_get_index)
        return [mutator for mutator in mutators[start : start + limit] if self._mutates_name(mutator, name)]

    def get_last_writers(self, name: str) -> tuple[list[Statement], list[Statement]]:
        """Return the last statements that bind or delete the global `name`, and those that may mutate it."""
        bindings, mutators = (
            index.get((None, name), []) for index in (self._index.bindings, self._index.mutators)
        )
        return bindings[-_MAX_WRITER_COUNT:], mutators[-_MAX_WRITER_COUNT:]

    def find_dependencies(
        self, statement: Statement, names: Iterable[str] | None = None
    ) -> list[tuple[str, Statement]]:
        """Return (name, statement) for the reaching definitions and the last mutation of each name.

        `names` defaults to all that `statement` reads.
        """
        if names is None:
            aliased = (item.name for item in self._index.mutations.get(statement, ()) if item.alias)
            names = (*statement.uses, *statement.indirect_uses, *aliased)
        return [
            (name, dependency)
            for name in names
            for dependency in (
                *self.find_reaching_mutations(statement, name, limit=1),
                *self.find_reaching_definitions(statement, name),
                *self._find_loop_carried_writes(statement, name),
            )
        ]

    def has_loop_carried_write(self, statement: Statement, name: str) -> bool:
        """Return whether an earlier iteration of an enclosing loop may have changed `name`."""
        is_writer = name in statement.definitions or self._mutates_name(statement, name)
        is_in_loop = any(label == "loop" for _, label in statement.summary.blocks)
        return is_in_loop and (is_writer or bool(self._find_loop_carried_writes(statement, name)))

    def _find_loop_carried_writes(self, statement: Statement, name: str) -> list[Statement]:
        """Return the later statements of an enclosing loop that write `name` for the next iteration."""
        loop = next((block for block in statement.summary.blocks if block[1] == "loop"), None)
        if loop is None:
            return []
        definition = self.find_definition(statement, name)
        if definition and definition.unit is statement.unit and loop in definition.summary.blocks:
            return []
        variable, writes = resolve_variable(statement, name), []
        for candidates in (self._index.bindings.get(variable, []), self._index.mutators.get(variable, [])):
            start = bisect_right(candidates, statement.index, key=_get_index)
            writes += candidates[start : start + _MAX_CANDIDATE_COUNT]
        return [
            write
            for write in writes
            if write.unit is statement.unit
            and loop in write.summary.blocks
            and (name in write.definitions or self._mutates_name(write, name))
        ]

    def compute_backward_slice(
        self, statement: Statement, names: Iterable[str] | None = None, limit: int | None = None
    ) -> list[Statement]:
        """Return the statements that `names` depend on at `statement`, in graph order, without `statement`.

        Data and control dependencies are followed. With `limit`, the search stops after that many statements.
        """
        return [
            item for item in self.compute_joint_slice([(statement, names)], limit) if item is not statement
        ]

    def compute_joint_slice(
        self, criteria: Iterable[tuple[Statement, Iterable[str] | None]], limit: int | None = None
    ) -> list[Statement]:
        """Return the union of the backward slices of the (statement, names) pairs in `criteria`."""
        visited: set[Statement] = set()
        pending = deque(item for criterion in criteria for _, item in self.find_dependencies(*criterion))
        while pending and (limit is None or len(visited) < limit):
            if (current := pending.popleft()) not in visited:
                visited.add(current)
                pending += (dependency for _, dependency in self.find_dependencies(current))
                if current.parent and current.parent is not current.scope:
                    pending.append(current.parent)
        return sorted(visited, key=_get_index)

    def compute_forward_slice(self, statement: Statement) -> list[Statement]:
        """Return the statements that depend on `statement`, in graph order, without `statement`."""
        visited, pending = {statement}, [statement]
        while pending:
            dependents = set(self._dependents.get(pending.pop(), ())) - visited
            visited |= dependents
            pending += dependents
        return sorted(visited - {statement}, key=_get_index)

    @cached_property
    def _dependents(self) -> dict[Statement, list[Statement]]:
        dependents: dict[Statement, list[Statement]] = {}
        for statement in self.all_statements:
            for _, dependency in self.find_dependencies(statement):
                dependents.setdefault(dependency, []).append(statement)
            if statement.parent and statement.parent is not statement.scope:
                dependents.setdefault(statement.parent, []).append(statement)
        return dependents

    def get_operations(self, statement: Statement) -> list[Operation]:
        """Return the operations of `statement`, operands before the operations that use them."""
        return self.inference.get_operations(statement)

    def resolve_operation(self, statement: Statement, node: ast.AST) -> Operation | None:
        """Return the operation of `node`, a call, operator, attribute or subscript in `statement`."""
        return self.inference.resolve_operation(statement, node)

    def infer_type(self, statement: Statement, node: ast.AST) -> str:
        """Return the qualified type name of the expression `node`, or "" if it is unknown."""
        return self.inference.infer_type(statement, node)

    def resolve_reference(self, statement: Statement, node: ast.AST) -> str:
        """Return the qualified name of the module, class or function that `node` refers to, or ""."""
        return self.inference.resolve_reference(statement, node)


def _is_dominator(earlier: Statement, later: Statement) -> bool:
    """Return whether `earlier` has always run by the time that `later` runs."""
    blocks = earlier.summary.blocks
    return not blocks or (earlier.unit is later.unit and later.summary.blocks[: len(blocks)] == blocks)


def _are_exclusive(earlier: Statement, later: Statement) -> bool:
    """Return whether the effects of `earlier` cannot reach `later`, as between two branches of an `if`."""
    if earlier.unit is not later.unit:
        return earlier.summary.blocks[:1] == ((-1, "timeit"),)
    for first, second in zip(earlier.summary.blocks, later.summary.blocks, strict=False):
        if first != second or first[1] == "loop":
            return first[0] == second[0] and first[1].startswith("branch")
    return False
