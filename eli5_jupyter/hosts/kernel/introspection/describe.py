"""Describe the type and layout of an object, in time independent of its row or item count."""

import sys
from collections import Counter, OrderedDict, defaultdict
from functools import lru_cache
from itertools import islice
from types import LazyImportType, ModuleType
from typing import Any

from .static_access import (
    as_str,
    get_instance_dict,
    get_module_file,
    get_package,
    get_type_name,
    has_exact_type,
    is_instance,
    is_library_file,
)

MAX_LABELS = 500
MAX_SCALAR_CHARS = 60
SAMPLED_ITEM_COUNT = 50
DICT_TYPES = (dict, OrderedDict, defaultdict, Counter, frozendict)

type Description = dict[str, Any]


def format_scalar(obj: Any) -> str:
    """Return the literal of a short scalar, else "". It is never truncated, since masking needs all of it."""
    if get_package(type(obj)) == "numpy" and is_instance(obj, sys.modules["numpy"].number):
        return str(obj)
    is_short = (
        has_exact_type(obj, type(None), bool, float, complex)
        or (type(obj) is int and obj.bit_length() < 128)
        or (type(obj) is str and len(obj) <= MAX_SCALAR_CHARS)
    )
    return repr(obj) if is_short else ""


def describe_object(obj: Any, include_keys: bool = False) -> Description:
    """Return the type of `obj` and, for a known type, its size and layout."""
    description: Description = {"type": get_type_name(obj), "package": get_package(type(obj))}
    if has_exact_type(obj, list, tuple, set, frozenset, *DICT_TYPES):
        description |= {"length": len(obj)} | _describe_items(obj)
        if include_keys and has_exact_type(obj, *DICT_TYPES):
            description["keys"] = [to_label(key) for key, _ in get_dict_items(obj)]
    elif type(obj) is LazyImportType:  # Any attribute access could resolve it; the C `repr` does not.
        description["module"] = repr(obj).partition("'")[2].rpartition("'")[0]
    elif is_instance(obj, ModuleType):
        file = get_module_file(obj)
        description["module"] = as_str(get_instance_dict(obj).get("__name__"))
        description["file"] = "" if is_library_file(file) else file
    elif describe_layout := _LAYOUT_DESCRIBERS.get((description["package"], description["type"])):
        description |= describe_layout(obj)
    return description


def get_dict_items(mapping: Any, limit: int = MAX_LABELS) -> list[tuple[Any, Any]]:
    """Return the first `limit` items of one of `DICT_TYPES`, without hashing its keys."""
    return list(islice(mapping.items() if type(mapping) is frozendict else dict.items(mapping), limit))


def to_label(label: Any) -> str | int | None:
    """Return a column name or key if JSON can represent it exactly, else None."""
    is_plain = (type(label) is str and len(label) <= 200) or (type(label) is int and label.bit_length() < 53)
    return label if is_plain else None


def has_library_internals(table: Any) -> bool:
    """Return whether pandas or NumPy defines every index, array and dtype in the pandas object `table`."""
    # No public API reaches the arrays without first calling their `dtype` property.
    parts = [*table._mgr.axes, *(block.values for block in table._mgr.blocks)]
    return all(is_library_array(part) for part in parts if not is_multi_index(part))


def is_library_array(array: Any) -> bool:
    packages = ("pandas", "numpy")
    return get_package(type(array)) in packages and get_package(type(array.dtype)) in packages


def is_multi_index(index: object) -> bool:
    return get_package(type(index)) == "pandas" and get_type_name(index) == "MultiIndex"


def get_dtype_name(dtype: Any) -> str:
    is_cacheable = get_package(type(dtype)) == "numpy" and dtype.isbuiltin == 1
    name: str = _get_numpy_dtype_name(dtype) if is_cacheable else dtype.name
    return name


@lru_cache(maxsize=64)
def _get_numpy_dtype_name(dtype: Any) -> Any:
    return dtype.name  # NumPy recomputes this in Python on every access.


def _describe_items(items: Any) -> Description:
    if has_exact_type(items, *DICT_TYPES):
        sample = [key for key, _ in get_dict_items(items, SAMPLED_ITEM_COUNT)]
    else:
        sample = list(islice(items, SAMPLED_ITEM_COUNT))
    representatives = {id(type(item)): item for item in sample}.values()
    description: Description = {"item_types": list(dict.fromkeys(map(get_type_name, representatives)))}
    if sample and all(has_exact_type(item, list, tuple) for item in representatives):
        description["item_lengths"] = list(dict.fromkeys(map(len, sample)))
    return description


def _describe_array(array: Any) -> Description:
    return {"shape": list(array.shape), "dtype": get_dtype_name(array.dtype)}


def _describe_numpy_array(array: Any) -> Description:
    has_few_objects = array.dtype.kind == "O" and array.size <= SAMPLED_ITEM_COUNT
    return _describe_array(array) | (_describe_items(array.flat) if has_few_objects else {})


def _describe_tensor(tensor: Any) -> Description:
    # An active `TorchFunctionMode` is user code that would intercept these attribute reads.
    with sys.modules["torch"]._C.DisableTorchFunction():
        return {
            "shape": list(tensor.shape),
            "dtype": str(tensor.dtype),
            "device": str(tensor.device),
            "requires_grad": tensor.requires_grad,
        }


def _get_index_dtype(index: Any) -> str:
    if get_type_name(index) == "RangeIndex" and index.start == 0 and index.step == 1:
        return ""
    return "multi-level" if is_multi_index(index) else get_dtype_name(index.dtype)


def _describe_pandas_frame(frame: Any) -> Description:
    if not has_library_internals(frame):
        return {}
    description = {"shape": list(frame.shape), "index": _get_index_dtype(frame.index)}
    if is_multi_index(frame.columns):
        return description
    block_dtypes = [get_dtype_name(block.dtype) for block in frame._mgr.blocks]
    return description | {
        "columns": [to_label(label) for label in frame.columns[:MAX_LABELS].tolist()],
        "dtypes": [block_dtypes[number] for number in frame._mgr.blknos[:MAX_LABELS].tolist()],
        "index_name": as_str(frame.index.name),
    }


def _describe_pandas_series(series: Any) -> Description:
    if not has_library_internals(series):
        return {}
    return _describe_array(series) | {"index": _get_index_dtype(series.index), "name": to_label(series.name)}


def _describe_polars_frame(frame: Any) -> Description:
    # The string form of a Polars dtype can list the data's categories.
    dtypes = [get_type_name(dtype) for dtype in frame.dtypes[:MAX_LABELS]]
    return {"shape": list(frame.shape), "columns": frame.columns[:MAX_LABELS], "dtypes": dtypes}


def _describe_polars_series(series: Any) -> Description:
    return {"shape": list(series.shape), "dtype": get_type_name(series.dtype), "name": series.name}


# A subclass has another package or name, so only its type is reported.
_LAYOUT_DESCRIBERS = {
    ("numpy", "ndarray"): _describe_numpy_array,
    ("pandas", "DataFrame"): _describe_pandas_frame,
    ("pandas", "Series"): _describe_pandas_series,
    ("polars", "DataFrame"): _describe_polars_frame,
    ("polars", "Series"): _describe_polars_series,
    ("torch", "Tensor"): _describe_tensor,
    ("torch", "Parameter"): _describe_tensor,
}
