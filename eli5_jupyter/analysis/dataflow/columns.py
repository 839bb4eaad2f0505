"""The statements that create or remove a column of a table, and the lineage of a variable."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..syntax import find_string_literals, get_root_name
from .graph import NotebookGraph
from .operation import Operation, evaluate_literal
from .statement import Statement

type ColumnEffect = Literal["created", "dropped", "renamed", "indexed", "unselected"]

_MAX_LINEAGE_LENGTH = 1000
_KEYWORD_CREATORS = frozenset({"assign", "with_columns", "agg", "aggregate", "select"})


class ColumnEvent(NamedTuple):
    effect: ColumnEffect
    method: str = ""
    labels: tuple[object, ...] = ()  # the new label if renamed; the selected labels if unselected


def iter_lineage(graph: NotebookGraph, statement: Statement, name: str) -> Iterator[tuple[Statement, str]]:
    """Yield (writer, variable) for `name`, nearest first, through `a = b.method()` and `a = b[key]`."""
    for _ in range(_MAX_LINEAGE_LENGTH):
        for mutator in graph.find_reaching_mutations(statement, name, _MAX_LINEAGE_LENGTH):
            yield mutator, name
        definition = graph.find_definition(statement, name)
        if definition is None or definition.index >= statement.index or definition.is_import:
            return
        yield definition, name
        if not isinstance(definition.node, ast.AugAssign):
            value = definition.get_assigned_value(name)
            name = _get_input_name(graph, definition, value) if value else ""
        statement = definition


def _get_input_name(graph: NotebookGraph, statement: Statement, value: ast.expr) -> str:
    """Return the receiver of `value` or, for a function such as `pd.concat([df, row])`, its first input."""
    name = get_root_name(value)
    definition = graph.find_definition(statement, name)
    if isinstance(value, ast.Call) and value.args and (definition is None or definition.is_import):
        first = value.args[0]
        return get_root_name(first.elts[0] if isinstance(first, ast.List) and first.elts else first)
    return get_root_name(value.left) if isinstance(value, ast.BinOp) else name


def find_column_event(
    graph: NotebookGraph, statement: Statement, name: str, label: str
) -> ColumnEvent | None:
    """Return what `statement` does to the column `label` of the variable `name`, which it writes."""
    nodes: list[ast.expr] = []
    for mutation in graph.get_mutations(statement):
        if mutation.name != name:
            continue
        match mutation.node, statement.node:
            case ast.Call(), _:
                nodes.append(mutation.node)
            case _, ast.Delete() if mutation.key == label:
                return ColumnEvent("dropped", "del")
            case ast.Subscript(slice=key), ast.Assign() if mutation.key == label or (
                isinstance(key, ast.List) and label in find_string_literals([key])
            ):
                return ColumnEvent("created")
            case ast.Attribute(attr="columns"), ast.Assign(value=ast.List() as labels) if (
                label in find_string_literals([labels])
            ):
                return ColumnEvent("created")
    value = statement.get_assigned_value(name)
    while isinstance(value, ast.Call | ast.Attribute | ast.Subscript):
        nodes.append(value)
        value = value.func if isinstance(value, ast.Call) else value.value
    operations = filter(None, (graph.resolve_operation(statement, node) for node in nodes))
    return next(filter(None, (_classify_operation(operation, label) for operation in operations)), None)


def _classify_operation(operation: Operation, label: str) -> ColumnEvent | None:
    method, arguments = operation.short_name, operation.arguments
    first = next(iter(arguments.values()), None)
    literals = find_string_literals(arguments.values())
    if method == "rename":
        node = arguments.get("columns") or (None if _is_row_operation(operation) else first)
        mapping = evaluate_literal(node) if node else None
        if isinstance(mapping, dict) and label in mapping.values():
            return ColumnEvent("created", method)
        return (
            ColumnEvent("renamed", method, (mapping[label],))
            if isinstance(mapping, dict) and label in mapping
            else None
        )
    if (method in _KEYWORD_CREATORS and label in arguments) or label in _find_aliases(operation):
        return ColumnEvent("created", method)
    if label in literals and (
        method == "insert" or (method in ("reset_index", "to_frame") and "name" in arguments)
    ):
        return ColumnEvent("created", method)
    if label in literals and (method == "pop" or (method == "drop" and not _is_row_operation(operation))):
        return ColumnEvent("dropped", method)
    if method == "get_dummies" and label in (operation.get_labels("columns") or ()):
        return ColumnEvent("dropped", method)
    if method == "reset_index" and not operation.get_literal("drop"):
        return ColumnEvent("created", method) if _may_restore_index(operation, label) else None
    if (
        method == "set_index"
        and first
        and label in find_string_literals([first])
        and operation.get_literal("drop", True)
    ):
        return ColumnEvent("indexed", method)
    if method == "read_csv" and label in (operation.get_labels("index_col") or ()):
        return ColumnEvent("indexed", "index_col")
    return _classify_selection(operation, label)


def _is_row_operation(operation: Operation) -> bool:
    """Return whether a `drop` or `rename` applies to row labels. In Polars, neither does."""
    is_pandas = operation.receiver_type.startswith("pandas.") or not operation.receiver_type
    has_columns = "columns" in operation.arguments or operation.get_literal("axis") in (1, "columns")
    return is_pandas and not has_columns


def _may_restore_index(operation: Operation, label: str) -> bool:
    """Return whether `reset_index` may bring `label` back, so that an earlier `set_index` is irrelevant."""
    return operation.receiver is not None and label in find_string_literals([operation.receiver])


def _find_aliases(operation: Operation) -> list[object]:
    """Return the column names that Polars `alias` calls give in the arguments of `operation`."""
    nodes = (node for argument in operation.arguments.values() for node in ast.walk(argument))
    calls = (
        node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "alias"
    )
    return [evaluate_literal(call.args[0]) for call in calls if call.args]


def _classify_selection(operation: Operation, label: str) -> ColumnEvent | None:
    selected: object = None
    if operation.receiver is not None and label in find_string_literals([operation.receiver]):
        return None  # a grouping key or an index is kept, although it is not selected
    if operation.short_name == "__getitem__":
        selected = operation.get_literal("key")
    elif operation.short_name == "read_csv":
        selected = operation.get_literal("usecols")
    elif (
        operation.short_name == "select"
        and isinstance(operation.node, ast.Call)
        and not operation.node.keywords
    ):
        items = [evaluate_literal(argument) for argument in operation.node.args]
        selected = items[0] if len(items) == 1 and isinstance(items[0], list) else items
    is_literal = isinstance(selected, list) and all(
        isinstance(item, str) and item[:1] not in "*^" for item in selected
    )
    if isinstance(selected, list) and selected and is_literal and label not in selected:
        method = {"__getitem__": "[[…]]", "read_csv": "usecols"}.get(
            operation.short_name, operation.short_name
        )
        return ColumnEvent("unselected", method, tuple(selected))
    return None
