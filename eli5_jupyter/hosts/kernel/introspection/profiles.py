"""Profile pandas, Polars and NumPy objects of exact known types, sampling the rows of large ones."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

lazy import numpy as np

from .column_statistics import format_data_literal, profile_array, profile_objects
from .describe import (
    Description,
    get_dtype_name,
    has_library_internals,
    is_library_array,
    is_multi_index,
    to_label,
)
from .static_access import get_package, get_type_name
lazy from ....masking.names import may_hold_secret

MAX_PROFILED_ROWS = 100_000
MAX_PROFILED_COLUMNS = 200
MAX_INDEX_LABELS = 50
# Contiguous blocks are cheaper to read than a stride, and do not alias with periodic data.
_SAMPLE_BLOCK_COUNT = 100

type _Columns = Iterator[tuple[Any, Description]]


def profile_data(obj: Any, should_stop: Callable[[], bool]) -> Description | None:
    """Return the `DataProfile` of `obj`, or None for other types. `should_stop` is polled between columns."""
    package, type_name = get_package(type(obj)), get_type_name(obj)
    is_table = type_name in {"DataFrame", "Series"}
    if package == "pandas" and is_table and has_library_internals(obj):
        columns = _iter_pandas_columns(obj)
    elif package == "polars" and is_table:
        columns = _iter_polars_columns(obj)
    elif (package, type_name) == ("numpy", "ndarray") and obj.ndim:
        columns = _iter_numpy_columns(obj)
    else:
        return None
    row_count = obj.size if obj.shape[2:] else obj.shape[0]
    column_count = obj.shape[1] if len(obj.shape) == 2 else 1
    profiles: list[Description] = []
    with np.errstate(all="ignore"):
        while len(profiles) < min(column_count, MAX_PROFILED_COLUMNS) and not should_stop():
            name, statistics = next(columns)
            label = to_label(name)
            is_secret = isinstance(label, str) and may_hold_secret(label)
            profiles.append(
                {"name": label} | (redact_literals(statistics, lambda _: True) if is_secret else statistics)
            )
        return {
            "row_count": row_count,
            "profiled_row_count": min(row_count, MAX_PROFILED_ROWS),
            "columns": profiles,
            "has_all_columns": len(profiles) == column_count,
            "index": _profile_index(obj.index) if package == "pandas" else None,
        }


def redact_literals(node: Any, is_secret: Callable[[str], bool]) -> Any:
    """Return a copy of a profile in which each data literal that satisfies `is_secret` is `…`."""
    if isinstance(node, list):
        return [redact_literals(item, is_secret) for item in node]
    if not isinstance(node, dict):
        return node
    if "literal" in node:
        return node | {"literal": "…"} if is_secret(node["literal"]) else node
    return {key: redact_literals(value, is_secret) for key, value in node.items()}


def _sample_rows(rows: Any, concatenate: Callable[[list[Any]], Any]) -> Any:
    """Return `MAX_PROFILED_ROWS` of `rows` in evenly spaced blocks, including the first and last row."""
    if len(rows) <= MAX_PROFILED_ROWS:
        return rows[:]
    block_size = MAX_PROFILED_ROWS // _SAMPLE_BLOCK_COUNT
    starts = (
        index * (len(rows) - block_size) // (_SAMPLE_BLOCK_COUNT - 1) for index in range(_SAMPLE_BLOCK_COUNT)
    )
    return concatenate([rows[start : start + block_size] for start in starts])


def _iter_numpy_columns(array: Any) -> _Columns:
    for name, column in enumerate(array.T) if array.ndim == 2 else [(None, array.flat)]:
        yield (
            name,
            {"dtype": get_dtype_name(array.dtype)} | profile_array(_sample_rows(column, np.concatenate)),
        )


def _iter_pandas_columns(table: Any) -> _Columns:
    # `_mgr` gives the arrays without creating a Series, which would copy `attrs` and so run user code.
    if table.ndim == 1:
        yield table.name, _profile_pandas_array(table._values)
        return
    names = (
        [None] * MAX_PROFILED_COLUMNS
        if is_multi_index(table.columns)
        else table.columns[:MAX_PROFILED_COLUMNS].tolist()
    )
    for position, name in enumerate(names):
        yield name, _profile_pandas_array(table._mgr.iget_values(position))


def _profile_pandas_array(array: Any) -> Description:
    profile = {"dtype": get_dtype_name(array.dtype)}
    if type(array) is np.ndarray:
        return profile | profile_array(_sample_rows(array, np.concatenate))
    if get_type_name(array) == "Categorical":
        codes = _sample_rows(array.codes, np.concatenate)
        categories = array.categories
        is_readable = not is_multi_index(categories) and is_library_array(categories)
        statistics = (
            profile_array(np.asarray(categories._values.take(codes[codes >= 0]))) if is_readable else {}
        )
        return profile | statistics | {"missing_count": int((codes < 0).sum())}
    if get_type_name(array) == "SparseArray" and array.dtype.kind == "O":
        return profile
    sample = _sample_rows(array, type(array)._concat_same_type)
    present = sample[~np.asarray(sample.isna())]
    if array.dtype.kind == "M":
        statistics = profile_array(np.asarray(present, "datetime64[us]"))
    elif array.dtype.kind in "iufb" or "str" in profile["dtype"]:
        statistics = profile_array(np.asarray(present))
    else:
        statistics = {}
    return (
        profile
        | statistics
        | {"missing_count": len(sample) - len(present) + statistics.get("missing_count", 0)}
    )


def _iter_polars_columns(table: Any) -> _Columns:
    polars = sys.modules["polars"]
    for column in table.iter_columns() if get_type_name(table) == "DataFrame" else [table]:
        dtype = get_type_name(column.dtype)
        if dtype == "Object":
            yield column.name, {"dtype": dtype}
            continue
        sample = _sample_rows(column, polars.concat)
        statistics: Description = {}
        if dtype in {"String", "Categorical", "Enum"}:
            statistics = profile_objects(sample.drop_nulls().to_list())
        elif dtype.startswith(("Int", "UInt", "Float", "Boolean", "Date")) and not dtype.endswith("128"):
            statistics = profile_array(sample.drop_nulls().to_numpy())
        missing_count = sample.null_count() + statistics.get("missing_count", 0)
        yield column.name, statistics | {"dtype": dtype, "missing_count": missing_count}


def _profile_index(index: Any) -> Description:
    profile: Description = {"kind": get_type_name(index)}
    if is_multi_index(index):
        return profile
    profile["dtype"] = get_dtype_name(index.dtype)
    if profile["kind"] == "RangeIndex":
        labels = range(index.start, index.stop, index.step)
        profile |= {
            "is_unique": True,
            "labels": [{"literal": str(label)} for label in labels[:MAX_INDEX_LABELS]],
        }
        if labels:
            minimum, maximum = sorted((labels[0], labels[-1]))
            profile |= {"minimum": {"literal": str(minimum)}, "maximum": {"literal": str(maximum)}}
        return profile
    statistics = _profile_pandas_array(index._values)
    if statistics.get("distinct_count") is None:
        return profile
    first_labels = np.asarray(index._values[:MAX_INDEX_LABELS])
    profile["labels"] = [{"literal": format_data_literal(label)} for label in first_labels]
    has_duplicates = statistics["duplicate_count"] > 0 or statistics["missing_count"] > 1
    if len(index) > MAX_PROFILED_ROWS:
        return profile | {"is_unique": False if has_duplicates else None}
    return profile | {
        "is_unique": not has_duplicates,
        "minimum": statistics.get("minimum"),
        "maximum": statistics.get("maximum"),
    }
