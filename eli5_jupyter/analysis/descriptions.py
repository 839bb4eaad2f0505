"""Describe a runtime value as a noun phrase."""

import math
import re

from .messages import DataValue, Message
from .runtime_values import Value

_LIBRARY_NAMES = frozendict(numpy="NumPy ", polars="Polars ", torch="PyTorch ")
_SAMPLED_ITEM_COUNT = 50  # the kernel reads the types of this many items


def is_text_dtype(dtype: str) -> bool:
    return re.fullmatch(r"str\d*|[sS]tring", dtype) is not None


def describe_value(value: Value) -> Message:
    """Return the phrase that completes the sentence "`x` is …"."""
    type_name = _LIBRARY_NAMES.get(value.package, "") + ("array" if value.type == "ndarray" else value.type)
    if value.scalar and value.is_data and value.type != "NoneType":
        return Message("values.data_scalar", literal=DataValue(value.scalar), type=type_name)
    if value.type == "NoneType":
        return Message("common.text", text="None")
    if value.type == "str":
        return (
            Message("values.string", literal=value.scalar) if value.scalar else Message("values.any_string")
        )
    if value.scalar:
        return Message("values.scalar", literal=value.scalar, type=type_name)
    if (
        value.package == "builtins"
        and value.type in {"int", "float", "bool", "list", "tuple", "set", "dict"}
        and value.length is None
    ):
        return Message("values.number", type=type_name)
    if value.length is not None:
        return _describe_container(value, type_name, value.length)
    if value.shape is not None:
        describe = _describe_table if value.type == "DataFrame" else _describe_array
        return describe(value, type_name, value.shape)
    if value.type in {"function", "builtin_function_or_method", "method", "method_descriptor"}:
        return Message("values.function")
    return Message("values.class") if value.type == "type" else Message("values.object", type=type_name)


def _describe_dtype(dtype: str) -> Message | str:
    return Message("values.text_dtype") if is_text_dtype(dtype) else dtype


def _describe_container(value: Value, type_name: str, length: int) -> Message:
    if not length:
        return Message("values.empty", type=type_name)
    item_types = ["None" if name == "NoneType" else name for name in value.item_types]
    prefix = "mixed" if length > _SAMPLED_ITEM_COUNT or len(item_types) > 1 else "uniform"
    noun = "items" if value.type in {"list", "tuple", "set", "frozenset"} else "keys"
    return Message(f"values.{prefix}_{noun}", type=type_name, count=length, item_types=item_types)


def _describe_array(value: Value, type_name: str, shape: list[int]) -> Message:
    dtype = _describe_dtype(value.dtype)
    if value.type == "Series" and shape:
        key = "values.column" if value.is_column else "values.series"
        return Message(key, type=type_name, count=shape[0], dtype=dtype)
    parameters = {"type": type_name, "rank": len(shape), "shape": tuple(shape)}
    if value.item_types:
        return Message(
            "values.object_array", count=math.prod(shape), item_types=value.item_types, **parameters
        )
    return Message("values.array", details=[dtype, *filter(None, [value.device])], **parameters)


def _describe_table(value: Value, type_name: str, shape: list[int]) -> Message:
    row_count, column_count = [*shape, 0, 0][:2]
    size = Message("values.table", type=type_name, row_count=row_count, column_count=column_count)
    columns = [
        "…" if label is None else Message("values.typed_column", label=label, dtype=_describe_dtype(dtype))
        for label, dtype in zip(value.columns or (), value.dtypes, strict=False)
    ]
    return Message("values.table_with_columns", size=size, columns=columns) if columns else size
