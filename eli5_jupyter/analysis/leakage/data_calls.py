"""Library functions and methods that operate on arrays and tables."""

import ast
from collections.abc import Callable
from dataclasses import replace

from .columns import Schema
from .indexing import (
    Slice,
    drop_columns,
    get_identity,
    get_index_subset,
    select_columns,
    set_item,
    slice_rows,
    take_subset,
)
from .rows import EXPRESSION_ROWS, Subset, concatenate_rows
from .tables import get_names
from .values import (
    Call,
    Closure,
    Constant,
    Container,
    Data,
    DataKind,
    Fit,
    Reference,
    Value,
    combine_values,
    convert_to_data,
    get_labels,
)

type FunctionCaller = Callable[[Value, Call], Value]

_COLUMN_AXES = (1, -1, "columns")
_APPLY_METHODS = frozenset({"apply", "transform", "map", "applymap", "agg", "aggregate", "pipe"})


def call_data_method(data: Data, call: Call, call_function: FunctionCaller) -> Value:
    """Return the result of the method `call` on `data`. `call_function` evaluates a callback."""
    function = call.get_argument(0, "func")
    if call.name in _APPLY_METHODS and (call.name != "map" or isinstance(function, Closure)):
        return _apply_function(data, function, call, call_function)
    match call.name:
        case "pop":
            column = select_columns(data, call.get_argument(0, "item"))
            data.overwrite(drop_columns(data, call.get_argument(0, "item")))
            return column
        case "assign":
            result = data.copy()
            for label, value in call.keywords.items():
                if isinstance(value, Closure):
                    value = call_function(value, Call("", [result], {}, call.site))
                set_item(result, [Constant(label)], value, has_indexer=False)
            return result
        case "insert":
            set_item(data, [call.get_argument(1, "column")], call.get_argument(2, "value"), has_indexer=False)
            return None
        case "with_columns":
            expressions = convert_to_data(Container(call.arguments)) or Data()
            fits = [*(fit for fit, _ in expressions.taints), *expressions.statistics]
            return data.derive().add_fits(
                replace(fit, rows=data.rows) if fit.rows == EXPRESSION_ROWS else fit for fit in fits
            )
        case "append":
            return _append_rows([data, call.get_argument(0, "other")], call)
        case "join" | "merge":
            return concatenate_data([data, call.get_argument(0, "right", "other")], is_columnwise=True)
    return apply_operation(data, call)


def apply_operation(data: Data, call: Call) -> Data:
    """Return the result of `call` on `data`, which is its receiver or its removed first argument."""
    name = call.name
    if name in get_names("substitutions"):
        return _substitute_values(data, call)
    if not data.has_rows:
        return data.derive()
    if name in get_names("aggregates") or name in ("corr", "corrwith"):
        return _aggregate_rows(data, name, call)
    if name in ("sort_values", "set_index") and is_time_label(call.get_argument(0, "by", "keys")):
        return data.copy().add_fits([Fit("lag", name, data.rows, call.site)])
    if name in get_names("copies"):
        result = data.copy()
        if name == "get_dummies":
            result.schema = replace(data.schema, has_dummies=True)
        return result
    if name in get_names("summaries") or name == "size":
        is_rowwise = call.get_literal(None, "axis") in _COLUMN_AXES or data.kind in ("element", "window")
        return _with_kind(data, "table") if is_rowwise else Data(kind="statistic", prediction=data.prediction)
    if name in get_names("lag_methods") and data.kind != "element" and call.get_literal(None, "axis") != 1:
        result = _with_kind(data, "window" if name in ("rolling", "ewm", "expanding") else "table")
        return result.add_fits([Fit("lag", name, data.rows, call.site)])
    match name:
        case "groupby" | "group_by":
            return _with_kind(data, "groups")
        case "resample" | "asfreq":
            result = _with_kind(data, "window" if name == "resample" else "table")
            return result.add_fits([Fit("lag", name, data.rows, call.site)])
        case "drop":
            return _drop_labels(data, call)
        case "sample":
            return sample_rows(data, call, call.get_literal(None, "replace") is True)
        case "head":
            return slice_rows(data, Slice(Constant(None), call.get_argument(0, "n")), call.site)
        case "tail":
            return take_subset(data, Subset(object(), 1, "ordered", call.site))
        case "query" | "filter" | "take" | "skip" | "get_group":
            key = call.get_argument(0)
            subset = get_index_subset(key) or Subset((name, get_identity(key)), 0, "filter", call.site)
            return take_subset(data.derive(), subset)
        case "isin" | "isna" | "isnull" | "notna" | "notnull" | "between" | "contains" | "startswith":
            result, key = data.derive(), call.get_argument(0)
            identity = (frozenset(column.name for column in data.inputs), key and get_identity(key))
            result.mask = get_index_subset(key) or Subset(
                identity, name.startswith("not"), "filter", call.site
            )
            return result
    return data.derive()


def is_time_label(value: Value) -> bool:
    labels = get_labels(value) or []
    return len(labels) == 1 and labels[0].lower() in ("date", "datetime", "date_time", "timestamp")


def sample_rows(data: Data, call: Call, has_replacement: bool) -> Data:
    if has_replacement:
        return data.copy().add_fits([Fit("resampler", call.name, data.rows, call.site)])
    if call.get_literal(None, "frac") == 1:
        return data.copy()
    return take_subset(data, Subset(object(), 0, "shuffled", call.site))


def concatenate_data(values: list[Value], is_columnwise: bool) -> Data:
    """Return `values` side by side if `is_columnwise`, and otherwise one below the other."""
    parts = [data for value in values if (data := convert_to_data(value))]
    tables = [part for part in parts if part.has_rows]
    if not tables:
        return combine_values(parts) or Data()
    result = tables[0].derive().add_taints(taint for table in tables[1:] for taint in table.taints)
    result.kind = "table"
    if is_columnwise:
        return result.add_fits(fit for part in parts if not part.has_rows for fit in part.statistics)
    result.rows = concatenate_rows(table.rows for table in tables)
    return result


def call_concatenation(call: Call) -> Data:
    operands = call.get_argument(0, "objs")
    values = (
        operands.items if isinstance(operands, Container) and call.name != "append" else call.arguments[:2]
    )
    is_columnwise = call.name in get_names("column_concatenations") or (
        call.get_literal(2 if call.name == "append" else 1, "axis") in _COLUMN_AXES
    )
    if call.name == "concat" and not is_columnwise:
        return _append_rows(values, call)
    return concatenate_data(values, is_columnwise)


def _append_rows(values: list[Value], call: Call) -> Data:
    """Concatenate the tables `values`. Appending a filtered part of a table to that table oversamples it."""
    result = concatenate_data(values, is_columnwise=False)
    if any(path[-1].kind == "filter" and path[:-1] in result.rows for path in result.rows):
        result.add_fits([Fit("resampler", call.name, result.rows, call.site)])
    return result


def _with_kind(data: Data, kind: DataKind) -> Data:
    result = data.derive()
    result.kind = "element" if data.kind == "element" else kind
    return result


def _aggregate_rows(data: Data, name: str, call: Call) -> Data:
    axis = call.get_literal(None if name in ("quantile", "percentile") else 0, "axis")
    if data.kind in ("element", "window") or axis in (*_COLUMN_AXES, 2, 3):
        return _with_kind(data, "table")
    fit = Fit("selector" if name.startswith("corr") else "statistic", name, data.rows, call.site)
    return Data(kind="statistic", statistics=(fit,))


def _substitute_values(data: Data, call: Call) -> Data:
    if call.name == "where" and len(call.positional) == 2:  # `numpy.where`, whose `data` is the condition
        return combine_values([*call.positional, _without_taints(data)]) or data.derive()
    replacements = call.arguments[1:] if call.name in ("where", "mask") else call.arguments
    result = data.copy()
    for replacement in replacements:
        if isinstance(replacement, Container) and replacement.keys and call.name == "fillna":
            for key, item in zip(replacement.keys, replacement.items, strict=False):
                set_item(result, [None, key], item, has_indexer=True)
        else:
            result = combine_values([result, convert_to_data(replacement)]) or result
    return result


def _without_taints(data: Data) -> Data:
    result = data.derive()
    result.taints = ()
    return result


def _drop_labels(data: Data, call: Call) -> Data:
    if "columns" in call.keywords or call.get_literal(1, "axis") in _COLUMN_AXES:
        return drop_columns(data, call.get_argument(0, "columns", "labels"))
    index = call.get_argument(0, "index", "labels")
    if subset := get_index_subset(index):
        return take_subset(data, subset.get_complement())
    return data.derive()  # Polars drops columns without an `axis`


def _apply_function(data: Data, function: Value, call: Call, call_function: FunctionCaller) -> Value:
    if call.name == "pipe":
        return call_function(function, Call("", [data, *call.positional[1:]], call.keywords, call.site))
    is_rowwise = (
        call.name in ("map", "applymap")
        or call.get_literal(1, "axis") in _COLUMN_AXES
        or (call.name == "apply" and data.kind == "table" and bool(data.inputs))
    )
    argument = data.copy()
    argument.kind = "element" if is_rowwise else "table" if data.kind == "groups" else data.kind
    result: Value = None
    match function:
        case Constant(value=str(name)):
            result = apply_operation(argument, Call(name, [], {}, call.site))
        case Closure() | Reference():
            result = call_function(function, Call("", [argument], {}, call.site))
        case _ if call.name in ("agg", "aggregate") and data.kind == "groups":
            names = {node.value for node in ast.walk(call.site.node) if isinstance(node, ast.Constant)}
            name = min(get_names("aggregates") & names, default="count")
            result = apply_operation(argument, Call(name, [], {}, call.site))
    output = convert_to_data(result)
    if output and not output.has_rows and not is_rowwise and call.name != "transform":
        return output
    combined = combine_values([data, output]) or data.derive()
    combined.kind = "table" if data.kind in ("groups", "window") else data.kind
    combined.schema, combined.inputs = Schema(), data.inputs if is_rowwise else frozenset()
    return combined
