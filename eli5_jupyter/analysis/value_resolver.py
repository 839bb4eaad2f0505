"""The type, shape, columns and profile of an expression at the time that its statement ran."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from ..notebook.checksum import compute_checksum
from ..workspace.errors import WorkspaceError
from .dataflow import NotebookGraph, Operation, Statement
from .dataflow.derived_values import build_value, derive_value, get_all_columns, update_columns
from .dataflow.inference import TypeInference
from .dataflow.name_index import resolve_variable
from .execution_order import get_run_order
from .libraries import load_tables
from .runtime_values import ExecutionRecord, Label, RuntimeValues, Value
from .syntax import get_dotted_path, get_root_name
lazy from ..workspace.access_policy import Workspace

type ValueSource = Literal["kernel", "history", "file", "inference"]

_MAX_DEPTH = 60
_MAX_MUTATION_COUNT = 200
# Arguments of `read_csv` that do not affect the column names, or that `_read_header` applies.
_HEADER_PRESERVING_ARGUMENTS = frozenset(
    {
        "filepath_or_buffer",
        "sep",
        "delimiter",
        "encoding",
        "dtype",
        "na_values",
        "nrows",
        "low_memory",
        "thousands",
        "decimal",
    }
)


class ResolvedValue(NamedTuple):
    """`source` is "history" for a kernel snapshot from before or after the cell, which has no profile."""

    value: Value
    source: ValueSource


class ValueResolver:
    """Combines kernel values, file headers and inference for `graph` and `graph.executed`."""

    def __init__(
        self, graph: NotebookGraph, runtime_values: RuntimeValues, workspace: Workspace | None
    ) -> None:
        self._graph = graph
        self._runtime = runtime_values
        self._workspace = workspace
        self._inferences: dict[NotebookGraph, TypeInference] = {}
        self._resolved: dict[tuple[Statement, ast.AST], ResolvedValue | None] = {}

    def resolve(self, statement: Statement, node: ast.AST) -> ResolvedValue | None:
        """Return what the expression `node` evaluated to in `statement`, and how that is known."""
        return self._resolve(statement, node, 0)

    def get_value(self, statement: Statement, node: ast.AST | None) -> Value | None:
        """Return the value of `resolve` without its source."""
        resolved = self.resolve(statement, node) if node else None
        return resolved.value if resolved else None

    def get_columns(self, statement: Statement, node: ast.AST) -> list[Label] | None:
        """Return the column names of `node` if all of them are known."""
        value = self.get_value(statement, node)
        return get_all_columns(value) if value else None

    def get_operations(self, statement: Statement) -> list[Operation]:
        """Return `NotebookGraph.get_operations`, using kernel types where they are known."""
        return self._get_inference(statement).get_operations(statement)

    def resolve_operation(self, statement: Statement, node: ast.AST) -> Operation | None:
        """Return `NotebookGraph.resolve_operation`, using kernel types where they are known."""
        return self._get_inference(statement).resolve_operation(statement, node)

    def infer_type(self, statement: Statement, node: ast.AST) -> str:
        """Return `NotebookGraph.infer_type`, using kernel types where they are known."""
        return self._get_inference(statement).infer_type(statement, node)

    def _get_graph(self, statement: Statement) -> NotebookGraph:
        is_own = self._graph.all_statements[statement.index : statement.index + 1] == [statement]
        return self._graph if is_own else self._graph.executed

    def _get_inference(self, statement: Statement) -> TypeInference:
        graph = self._get_graph(statement)
        if not self._runtime.values:
            return graph.inference
        if graph not in self._inferences:
            self._inferences[graph] = TypeInference(graph, self._get_runtime_type)
        return self._inferences[graph]

    def _get_runtime_type(self, statement: Statement, name: str) -> str:
        if name not in self._runtime.values:
            return ""
        if self._is_bound_now(statement, name):
            value: Value | None = self._runtime.values[name]
        else:
            value = self._find_snapshot(statement, name)
        return load_tables().qualify_type(value.package, value.type) if value else ""

    def _resolve(self, statement: Statement, node: ast.AST, depth: int) -> ResolvedValue | None:
        if (statement, node) not in self._resolved:
            resolved = self._read_kernel_value(statement, node)
            if resolved is None and depth < _MAX_DEPTH:
                resolved = self._derive(statement, node, depth + 1)
            type_name = self.infer_type(statement, node)
            if resolved is None and type_name:
                resolved = ResolvedValue(build_value(type_name), "inference")
            self._resolved[statement, node] = resolved
        return self._resolved[statement, node]

    def _read_kernel_value(self, statement: Statement, node: ast.AST) -> ResolvedValue | None:
        name = get_root_name(node)
        if not self._runtime.values or not name or resolve_variable(statement, name)[0] is not None:
            return None
        if any(getattr(shadowed, "id", "") == name for shadowed in statement.summary.shadowed):
            return None
        value = self._runtime.values.get(get_dotted_path(node))
        key: object = None
        if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.value, ast.Name):
            operation = self.resolve_operation(statement, node)
            if (
                operation
                and operation.name.endswith("DataFrame.__getitem__")
                and name in self._runtime.values
            ):
                key = operation.get_literal("key")
                value = self._runtime.values[name].column(key) or value
        if value and self.is_current(statement, name, key if isinstance(key, str) else ""):
            return ResolvedValue(value, "kernel")
        snapshot = self._find_snapshot(statement, name) if isinstance(node, ast.Name) else None
        return ResolvedValue(snapshot, "history") if snapshot else None

    def is_current(self, statement: Statement, name: str, column: str = "") -> bool:
        """Return whether the kernel still holds `name` (or its `column`) as `statement` read it.

        For a cell that has not run in its current form, this is the value that it would read.
        """
        if not self._is_bound_now(statement, name):
            return False
        mutators: Iterable[Statement]
        if executed := self._find_executed(statement):
            graph = self._graph.executed
            mutators = self._iter_later_writers(executed, graph.get_last_writers(name)[1])
        else:
            graph = self._graph
            mutators = [
                item for item in graph.find_reaching_mutations(statement, name) if item.unit is statement.unit
            ]
        mutations = (
            item for mutator in mutators for item in graph.get_mutations(mutator) if item.name == name
        )
        return all(column and mutation.key not in ("", column) for mutation in mutations)

    def _is_bound_now(self, statement: Statement, name: str) -> bool:
        if resolve_variable(statement, name)[0] is not None:
            return False
        if (executed := self._find_executed(statement)) is None:
            definition = self._graph.find_definition(statement, name)
            return definition is None or definition.unit is not statement.unit
        record = self._records.get(statement.cell.id)
        # The history also covers cells that have been deleted since.
        is_rebound = record and self._last_rebinding_serials.get(name, -1) > record.serial
        bindings = self._graph.executed.get_last_writers(name)[0]
        return not is_rebound and not any(self._iter_later_writers(executed, bindings))

    def _iter_later_writers(self, statement: Statement, writers: list[Statement]) -> Iterator[Statement]:
        """Yield `writers` that ran at or after `statement`. Unobserved runs precede all observed ones."""
        is_observed = get_run_order(statement.cell, self._runtime) is not None
        for writer in reversed(writers):
            is_writer_observed = get_run_order(writer.cell, self._runtime) is not None
            if (is_writer_observed, writer.index) >= (is_observed, statement.index):
                yield writer
            elif is_observed and is_writer_observed:
                return

    def _find_executed(self, statement: Statement) -> Statement | None:
        """Return the counterpart of `statement` in `graph.executed`, if its cell ran with this source."""
        if self._get_graph(statement) is not self._graph:
            return statement
        executed = self._graph.executed.find_statement(statement.cell, statement.node)
        return executed if executed and executed.unit.text == statement.unit.text else None

    @cached_property
    def _records(self) -> dict[str, ExecutionRecord]:
        return {record.cell_id: record for record in self._runtime.history if record.cell_id}

    @cached_property
    def _last_rebinding_serials(self) -> dict[str, int]:
        history = self._runtime.history
        return {
            name: record.serial
            for record in history
            for name, change in record.variables.items()
            if change.is_rebound
        }

    def _find_snapshot(self, statement: Statement, name: str) -> Value | None:
        """Return the snapshot of `name` from before or after the cell, if `statement` read that value."""
        record, graph = self._records.get(statement.cell.id), self._get_graph(statement)
        if not record or name not in record.variables or statement.scope:
            return None
        statements = graph.get_cell_statements(statement.cell)
        if (
            record.checksum != compute_checksum(statement.unit.text)
            or statements[0].unit is not statement.unit
        ):
            return None
        writers = [
            item.index
            for item in statements
            if item.scope is None
            and (
                name in item.definitions
                or any(mutation.name == name for mutation in graph.get_mutations(item))
            )
        ]
        if not writers or (writers[0] >= statement.index and not statement.is_conditional):
            return record.variables[name].before
        return record.variables[name].after if writers[-1] < statement.index else None

    def _derive(self, statement: Statement, node: ast.AST, depth: int) -> ResolvedValue | None:
        if isinstance(node, ast.Constant) and node.value is not ...:
            return ResolvedValue(
                Value(type(node.value).__name__, "builtins", scalar=ast.unparse(node)), "inference"
            )
        if isinstance(node, ast.List | ast.Tuple) and not any(
            isinstance(item, ast.Starred) for item in node.elts
        ):
            return ResolvedValue(
                Value(type(node).__name__.lower(), "builtins", length=len(node.elts)), "inference"
            )
        if isinstance(node, ast.Name):
            return (
                None
                if node in statement.summary.shadowed
                else self._derive_variable(statement, node.id, depth)
            )
        operation = self.resolve_operation(statement, node)
        if operation is None:
            return None
        if operation.name == "pandas.read_csv":
            return self._read_header(operation, depth)
        receiver = self._resolve(statement, operation.receiver, depth) if operation.receiver else None
        value = derive_value(operation, receiver.value if receiver else None)
        return ResolvedValue(value, receiver.source if receiver else "inference") if value else None

    def _derive_variable(self, statement: Statement, name: str, depth: int) -> ResolvedValue | None:
        graph = self._get_graph(statement)
        definitions = graph.find_reaching_definitions(statement, name)
        node = definitions[0].get_assigned_value(name) if len(definitions) == 1 else None
        if node is None or graph.has_loop_carried_write(statement, name):
            return None
        resolved = self._resolve(definitions[0], node, depth)
        mutators = graph.find_reaching_mutations(statement, name, _MAX_MUTATION_COUNT)
        if resolved is None or not mutators:
            return resolved
        if len(mutators) == _MAX_MUTATION_COUNT:
            return None
        value = update_columns(resolved.value, graph, name, mutators[::-1])
        return ResolvedValue(value, resolved.source) if value else None

    def _read_header(self, operation: Operation, depth: int) -> ResolvedValue | None:
        if self._workspace is None or not operation.arguments.keys() <= _HEADER_PRESERVING_ARGUMENTS:
            return None
        options: dict[str, str] = {}
        for parameter in operation.arguments.keys() & {"filepath_or_buffer", "sep", "delimiter", "encoding"}:
            argument = self._resolve(operation.statement, operation.arguments[parameter], depth)
            literal = operation.get_literal(parameter)
            if literal is None and argument and argument.value.type == "str":
                literal = argument.value.scalar[1:-1]
            if not isinstance(literal, str) or not literal:
                return None
            options[parameter] = literal
        separator = options.get("sep") or options.get("delimiter") or ","
        try:
            path = options.get("filepath_or_buffer", "")
            columns = (
                self._workspace.read_table_header(path, options.get("encoding"), separator)
                if len(separator) == 1
                else []
            )
        except WorkspaceError:
            return None
        if not columns or "" in columns or len(set(columns)) < len(columns):
            return None  # pandas renames empty and repeated headers.
        return ResolvedValue(replace(build_value("pandas.DataFrame"), columns=list(columns)), "file")
