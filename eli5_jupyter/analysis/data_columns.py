"""The table columns that an expression reads, with their dtypes, profiles and assignments."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

from .descriptions import is_text_dtype
from .expression import Expression, create_expression
from .failure import create_message
from .messages import Message
from .runtime_values import ColumnProfile, DataProfile, Value

_MAX_SLICE_LENGTH = 200
_GROUPING_METHODS = frozenset({"groupby", "group_by", "rolling", "resample", "expanding", "ewm"})
MASK_METHODS = frozenset(
    {"isin", "is_in", "contains", "between", "startswith", "endswith", "isna", "notna", "isnull", "notnull"}
    | {"duplicated", "eq", "ne", "gt", "ge", "lt", "le"}
)
_ROW_METHODS = _GROUPING_METHODS | {
    "sort_values",
    "sort_index",
    "sort",
    "copy",
    "lazy",
    "head",
    "tail",
    "sample",
    "dropna",
    "fillna",
    "drop_duplicates",
}
_COLUMN_PRESERVING_STEPS = frozenset(
    {
        "values",
        "to_numpy",
        "copy",
        "array",
        "asarray",
        "head",
        "tail",
        "sample",
        "reshape",
        "ravel",
        "str",
        "dt",
    }
    | {"sort_values", "sort_index", "to_frame", "tolist", "add_constant", "tensor"}
)


@dataclass(frozen=True)
class Column:
    """One column of `owner`. Counts in `profile` refer to the rows of `owner`."""

    owner: Expression
    label: object  # None for an unnamed series or a 1-D array
    dtype: str = ""
    profile: ColumnProfile | None = None
    table_profile: DataProfile | None = None

    @property
    def is_text(self) -> bool:
        if self.profile and self.profile.kind != "other":
            return self.profile.kind in ("text", "mixed")
        return is_text_dtype(self.dtype)

    @property
    def is_datetime(self) -> bool:
        return self.dtype.lower().startswith("date")

    @property
    def is_numeric(self) -> bool:
        return self.dtype.lower().startswith(("int", "uint", "float"))

    @property
    def is_sample(self) -> bool:
        return bool(self.table_profile and self.table_profile.is_sample)

    def describe(self) -> Message:
        """Return the noun phrase for this column."""
        owner = self.owner
        if self.label is None or (len(owner.shape or ()) < 2 and str(self.label) in owner.code):
            return create_message("common.text", text=owner)
        key = "data.table_column"
        if len(owner.shape or ()) == 1:
            key = "data.derived_column" if _is_computed(owner) else "data.series_column"
        return create_message(key, owner=owner, label=self.label)

    def describe_count(self, count: int) -> Message:
        """Return "`count` of its N rows", and whether those rows are a sample."""
        total = self.table_profile.profiled_row_count if self.table_profile else 0
        return Message("data.sampled_count" if self.is_sample else "data.count", count=count, total=total)


def _is_computed(series: Expression) -> bool:
    """Return whether an operator or a function lies between `series` and the column that gave it its name."""
    steps = takewhile(lambda step: not get_selected_labels(step), series.lineage)
    return any(
        isinstance(step.node, ast.BinOp | ast.Compare)
        or (step.is_call and not step.receiver and step.name not in _COLUMN_PRESERVING_STEPS)
        for step in steps
    )


def find_columns(expression: Expression) -> list[Column]:
    """Return the columns that make up `expression`, through selections and operations that keep values."""
    labels: list[object] | None = None
    excluded: list[object] = []
    for step in expression.lineage:
        if step.value and (step.value.dtypes or step.value.dtype or step.value.profile):
            columns = [item for item in _list_columns(step, step.value) if item.label not in excluded]
            return columns if labels is None else [item for item in columns if item.label in labels]
        if step.mutations:
            break
        if step.name in _GROUPING_METHODS:
            excluded += keys.labels if (keys := step.get_argument(0, "by")) else []
        elif step.name == "drop" and (dropped := step.get_argument(0, "columns")) and dropped.labels:
            excluded += dropped.labels
        elif positions := _get_column_positions(step):
            columns = find_columns(step.receiver)[positions] if step.receiver else []
            return [
                item
                for item in columns
                if item.label in (labels or [item.label]) and item.label not in excluded
            ]
        elif selected := get_selected_labels(step):
            labels = labels or selected
        elif not (
            isinstance(step.node, ast.Name) or step.name in _COLUMN_PRESERVING_STEPS or is_row_filter(step)
        ):
            break
    return []


def _get_column_positions(step: Expression) -> slice | None:
    """Return the literal column positions of `table.iloc[:, positions]` or `array[:, positions]`."""
    if step.name not in ("iloc", "__getitem__") or len(step.operands) != 2 or step.operands[0].source != ":":
        return None
    key, shape = step.operands[1], step.receiver.shape if step.receiver else None
    if not (step.receiver and shape and len(shape) == 2 and len(find_columns(step.receiver)) == shape[1]):
        return None
    if isinstance(position := key.literal, int):
        return slice(position, position + 1 or None)
    nodes = (key.node.lower, key.node.upper, key.node.step) if isinstance(key.node, ast.Slice) else ()
    bounds = [key.wrap_node(node).literal if node else None for node in nodes]
    is_literal = all(
        node is None or isinstance(bound, int) for node, bound in zip(nodes, bounds, strict=True)
    )
    return slice(*bounds) if nodes and is_literal else None


def get_selected_labels(step: Expression) -> list[object]:
    """Return the column labels that the subscript or attribute `step` selects by name."""
    if step.name in ("__getitem__", "loc") and len(step.operands) == 1 + (step.name == "loc"):
        key = step.operands[-1]
        labels = key.labels
        if (
            not labels
            and isinstance(key.node, ast.Name)
            and key.value
            and step.receiver
            and step.receiver.value
        ):
            # A loop variable is a label only if it names a column. Any other string may be data.
            labels = [item for item in step.receiver.value.columns or () if repr(item) == key.value.scalar]
        return labels if all(isinstance(label, str) for label in labels) else []
    is_column = isinstance(step.node, ast.Attribute) and step.operation and step.operation.result_type
    is_selection = step.operation and step.operation.name.endswith("__getitem__")
    return [step.name] if is_column and (is_selection or step.type_name == "SeriesGroupBy") else []


def is_row_filter(step: Expression) -> bool:
    """Return whether `step` selects rows by a condition and keeps all columns."""
    return get_condition(step) is not None and len(step.operands) == 1


def get_condition(step: Expression) -> Expression | None:
    """Return the boolean mask or query string by which `step` selects rows."""
    if not step.operands or step.name not in ("__getitem__", "loc", "query", "filter"):
        return None
    key = step.operands[0].resolved
    is_mask = (
        isinstance(key.node, ast.Compare)
        or isinstance(getattr(key.node, "op", None), ast.BitAnd | ast.BitOr | ast.Invert)
        or key.name in MASK_METHODS
    )
    return key if is_mask or step.name == "query" else None


def _list_columns(owner: Expression, value: Value) -> list[Column]:
    profile = value.profile
    if value.columns is not None and value.dtypes:
        return [
            Column(owner, label, dtype, profile.get_column(label) if profile else None, profile)
            for label, dtype in zip(value.columns, value.dtypes, strict=False)
        ]
    if profile is None:
        return [Column(owner, value.name, value.dtype)]
    columns = [Column(owner, item.name, item.dtype, item, profile) for item in profile.columns]
    names = _find_array_column_names(owner) if len(value.shape or ()) == 2 else []
    if len(names) == len(columns):
        return [replace(column, label=name) for column, name in zip(columns, names, strict=True)]
    return columns


def _find_array_column_names(array: Expression) -> list[object]:
    """Return the columns of the table that `array` was converted or scaled from."""
    for step in array.lineage[1:]:
        if step.value and step.value.columns:
            return list(step.value.columns)
        if _get_column_positions(step) or get_selected_labels(step):
            return [column.label for column in find_columns(step)]
        is_scaling = (
            step.name.endswith("transform") and step.receiver and step.receiver.type_name.endswith("Scaler")
        )
        if not (
            is_scaling
            or isinstance(step.node, ast.Name)
            or step.name in _COLUMN_PRESERVING_STEPS - {"reshape"}
        ):
            break
    return []


def select_columns(inputs: Iterable[Expression], predicate: Callable[[Column], object]) -> list[Column]:
    """Return the columns that satisfy `predicate` in the first of `inputs` that has any."""
    for expression in inputs:
        if columns := [column for column in find_columns(expression) if predicate(column)]:
            return columns
    return []


def find_column_assignment(expression: Expression, label: object) -> Expression | None:
    """Return the value last assigned to the column `label` in the statements that `expression` depends on."""
    if expression.statement is None:
        return None
    names = [item.code for item in expression.iter_descendants() if isinstance(item.node, ast.Name)]
    for statement in reversed(
        expression.graph.compute_backward_slice(expression.statement, names, _MAX_SLICE_LENGTH)
    ):
        match statement.node:
            case ast.Assign(
                targets=[ast.Subscript(slice=ast.Constant(value=target)) | ast.Attribute(attr=target)],
                value=value,
            ) if target == label:
                return create_expression(expression.context, statement, value)
            case ast.Assign(
                value=ast.Call(func=ast.Attribute(attr="assign" | "with_columns"), keywords=keywords)
            ):
                for keyword in keywords:
                    if keyword.arg == label:
                        return create_expression(expression.context, statement, keyword.value)
    return None


def describe_column_assignment(column: Column) -> Message | None:
    """Return where `column` was computed, or None if no statement assigns it."""
    value = find_column_assignment(column.owner, column.label) if column.label is not None else None
    if value is None or not value.code:
        return None
    return create_message("data.column_assignment", label=column.label, location=value.location, value=value)


def get_table_column(table: Expression, label: object) -> Column | None:
    """Return the column `label` of `table`."""
    return next((column for column in find_columns(table) if column.label == label), None)


def find_table_with_columns(expression: Expression) -> Expression | None:
    """Return the nearest table in the lineage of `expression` that is known to have the same columns."""
    for step in expression.lineage:
        value = step.value
        if value and value.columns is not None:
            return step if value.shape is None or value.all_columns is not None else None
        if step.mutations or not is_column_preserving(step):
            break
    return None


def is_column_preserving(step: Expression) -> bool:
    """Return whether `step` is a variable, or an operation whose result has the columns of its receiver."""
    is_row_operation = step.name in _ROW_METHODS and "axis" not in step.keywords
    if step.name == "reset_index":
        return "drop" in step.keywords and step.keywords["drop"].literal is True
    return isinstance(step.node, ast.Name) or is_row_filter(step) or is_row_operation
