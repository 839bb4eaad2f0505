"""Shapes and columns that follow exactly from an operation and its receiver."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from ..runtime_values import Label, Value
from .operation import Operation
from .result_types import ARRAY, DATAFRAME
from .statement import Statement
lazy from .graph import NotebookGraph

_SHAPE_PRESERVING = frozenset(
    {"astype", "fillna", "ffill", "bfill", "replace", "round", "sort_values", "sort_index"}
)
_SHAPE_CONSTRUCTORS = frozenset({"numpy.zeros", "numpy.ones", "numpy.empty", "numpy.full"})


def build_value(type_name: str) -> Value:
    """Return a value of which only the qualified `type_name` is known."""
    return Value(type_name.rpartition(".")[2], type_name.partition(".")[0])


def derive_value(operation: Operation, receiver: Value | None) -> Value | None:
    """Return the result of `operation` on `receiver`, if more than its type is known."""
    if receiver is None:
        shape = _get_constructed_shape(operation)
        return None if shape is None else replace(build_value(ARRAY), shape=shape)
    method = operation.short_name
    if method == "copy" and operation.receiver_type in (DATAFRAME, "pandas.Series", ARRAY):
        return receiver
    if method in ("values", "to_numpy") and operation.result_type == ARRAY:
        return replace(build_value(ARRAY), shape=receiver.shape, profile=receiver.profile)
    if method == "T" and operation.result_type == ARRAY and receiver.shape:
        return replace(build_value(ARRAY), shape=receiver.shape[::-1], dtype=receiver.dtype)
    if operation.receiver_type != DATAFRAME:
        return None
    key = operation.get_literal("key") if method == "__getitem__" else None
    if isinstance(key, str):
        return receiver.column(key)
    if operation.result_type != DATAFRAME:
        return None
    columns = _derive_columns(operation, get_all_columns(receiver))
    if columns is None:
        return None
    if isinstance(key, list) or (method == "drop" and "index" not in operation.arguments):
        return _select_columns(receiver, columns)
    shape = receiver.shape if method in _SHAPE_PRESERVING or method == "rename" else None
    return replace(build_value(DATAFRAME), columns=columns, shape=shape)


def update_columns(
    value: Value, graph: NotebookGraph, name: str, mutators: Sequence[Statement]
) -> Value | None:
    """Return the DataFrame `value` of `name` after `mutators` have run, if its columns remain known."""
    columns = get_all_columns(value) if value.type == "DataFrame" else None
    for statement in mutators:
        for mutation in graph.get_mutations(statement):
            if columns is None or statement.is_conditional:
                return None
            if mutation.name != name:
                continue
            if (
                mutation.kind == "item"
                and mutation.key
                and isinstance(statement.node, ast.Assign | ast.AugAssign)
            ):
                columns = list(dict.fromkeys([*columns, mutation.key]))
            elif mutation.kind == "inplace" and (
                operation := graph.resolve_operation(statement, mutation.node)
            ):
                columns = (
                    _derive_columns(operation, columns) if operation.receiver_type == DATAFRAME else None
                )
            else:
                return None
    return None if columns is None else replace(build_value(DATAFRAME), columns=columns)


def get_all_columns(value: Value) -> list[Label] | None:
    """Return the columns of `value` if all are known. Inferred columns, which have no shape, always are."""
    return value.all_columns if value.shape else value.columns


def _derive_columns(operation: Operation, columns: list[Label] | None) -> list[Label] | None:
    method, key = operation.short_name, operation.get_literal("key")
    if method == "__getitem__" and isinstance(key, list) and all(isinstance(label, str) for label in key):
        return key
    if columns is None or "**" in operation.arguments or "labels" in operation.arguments:
        return None
    if method in _SHAPE_PRESERVING or ("filters" in operation.tags and not operation.get_literal("axis")):
        return columns
    if method == "__getitem__":
        return columns if isinstance(operation.arguments["key"], ast.Compare | ast.Slice) else None
    if method in ("drop", "rename") and "columns" not in operation.arguments:
        return None if "mapper" in operation.arguments else columns
    if method == "drop" and (labels := operation.get_labels("columns")) is not None:
        return [column for column in columns if column not in labels]
    if method == "rename" and isinstance(mapping := operation.get_literal("columns"), dict):
        return [mapping.get(column, column) for column in columns]
    return None


def _select_columns(table: Value, columns: list[Label]) -> Value:
    """Return `table` restricted to `columns`, with their dtypes and profiles."""
    dtypes = dict(zip(table.columns or (), table.dtypes, strict=False))
    if not table.shape or not all(column in dtypes for column in columns):
        return replace(build_value(DATAFRAME), columns=columns)
    profile = table.profile
    if profile:
        profiles = [item for item in map(profile.get_column, columns) if item]
        profile = replace(profile, columns=profiles, has_all_columns=len(profiles) == len(columns))
    shape = [table.shape[0], len(columns)]
    return replace(
        table, shape=shape, columns=columns, dtypes=[dtypes[column] for column in columns], profile=profile
    )


def _get_constructed_shape(operation: Operation) -> list[int] | None:
    if operation.name in _SHAPE_CONSTRUCTORS:
        sizes = operation.get_labels("shape") or []
        shape = [size for size in sizes if isinstance(size, int)]
        return shape if shape and len(shape) == len(sizes) else None
    if operation.name != "numpy.array" or "ndmin" in operation.arguments:
        return None
    shape, items = [], [operation.get_literal("object")]
    while rows := [item for item in items if isinstance(item, list | tuple)]:
        if len(rows) < len(items) or len(set(map(len, rows))) > 1:
            return None
        shape.append(len(rows[0]))
        items = [item for row in rows for item in row]
    return shape or None
