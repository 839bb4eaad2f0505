"""Compute the fields of a `ColumnProfile` from a NumPy array or a list."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any

lazy import numpy as np

from .describe import Description, format_scalar
from .static_access import get_class_name, get_package, get_type_name

MAX_VALUE_COUNTS = 20
MAX_EXAMPLES = 5
_NUMBER = re.compile(
    r"\s*+[-+]?(?:(?:\d++(?:_\d++)*+\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf|infinity|nan)\s*+", re.I
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    r"\s*+(?P<date>(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
    r"|(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<last_year>\d{4}|\d\d)"
    rf"|\d\d?[- ]{_MONTH},?[- ]\d{{2,4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
    r"(?P<time>[T ]\d\d?:\d\d[\d:.]*+ ?(?:[ap]m|z|utc|[-+][\d:]++)?)?\s*+",
    re.I,
)
_PLACEHOLDER_STRINGS = frozenset(
    variant
    for word in (
        "",
        " ",
        "?",
        "??",
        "-",
        "--",
        ".",
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "nan",
        "null",
        "none",
        "missing",
        "unknown",
        "-999",
        "-9999",
    )
    for variant in (word, word.upper(), word.title())
) | {"NaN"}
_PLACEHOLDER_NUMBERS = (-99999, -9999, -999, -99, 999, 9999, 99999)
# Hashing and comparing these exact types runs no user code.
_KIND_BY_TYPE_ID = frozendict(
    {id(str): "text", id(int): "number", id(float): "number", id(bool): "boolean", id(date): "datetime"}
)


def profile_array(array: Any) -> Description:
    """Profile a 1-D NumPy array."""
    kind = array.dtype.kind
    if kind in "OUT":
        return profile_objects(array.tolist())
    if kind not in "iufbM":
        return {"missing_count": int(np.count_nonzero(array != array))} if kind in "cm" else {}
    present = array[array == array] if kind in "fM" else array  # NaN and NaT differ from themselves.
    values, counts = np.unique(present, return_counts=True)
    frequent = np.argsort(-counts, kind="stable")[:MAX_VALUE_COUNTS]
    profile: Description = {
        "kind": {"b": "boolean", "M": "datetime"}.get(kind, "number"),
        "missing_count": len(array) - len(present),
        "distinct_count": len(values),
        "duplicate_count": len(present) - len(values),
        "value_counts": [_to_data_value(values[index], int(counts[index])) for index in frequent],
    }
    if kind == "f":
        is_finite = np.isfinite(values)
        profile["infinite_count"] = int(counts[~is_finite].sum())
        values, counts = values[is_finite], counts[is_finite]
        profile["fractional_count"] = int(counts[values != np.floor(values)].sum())
    if kind != "b" and len(values):
        profile |= {"minimum": _to_data_value(values[0]), "maximum": _to_data_value(values[-1])}
    if kind in "iuf":
        profile |= {
            "negative_count": int(counts[values < 0].sum()),
            "zero_count": int(counts[values == 0].sum()),
        }
        profile["placeholders"] = _find_numeric_placeholders(values, counts)
    return profile


def profile_objects(items: list[Any]) -> Description:
    """Profile a list of arbitrary objects, hashing only those of built-in scalar types."""
    present = [item for item in items if type(item) is str or not _is_missing(item)]
    # Keyed by `id`, since hashing a class calls its metaclass.
    types = dict(zip(map(id, map(type, present)), map(type, present), strict=True))
    profile: Description = {
        "missing_count": len(items) - len(present),
        "item_types": [*map(get_class_name, types.values())][:MAX_EXAMPLES],
    }
    if not present or not types.keys() <= _KIND_BY_TYPE_ID.keys():
        return profile
    kinds = {_KIND_BY_TYPE_ID[type_id] for type_id in types}
    if kinds == {"number"} and (numbers := np.array(present)).dtype.kind != "O":
        return profile_array(numbers) | profile
    counts = Counter(present)
    profile |= {
        "kind": kinds.pop() if len(kinds) == 1 else "mixed",
        "distinct_count": len(counts),
        "duplicate_count": len(present) - len(counts),
        "value_counts": _to_data_values(counts.most_common(MAX_VALUE_COUNTS)),
    }
    if id(str) in types:
        profile |= _profile_strings(
            Counter({item: count for item, count in counts.items() if type(item) is str})
        )
    return profile


def _is_missing(item: Any) -> bool:
    if item is None or type(item) is float:
        return item is None or item != item
    if id(type(item)) in _KIND_BY_TYPE_ID:
        return False
    if get_package(type(item)) == "numpy" and get_type_name(item).startswith("float"):
        return bool(item != item)
    return get_package(type(item)) == "pandas" and get_type_name(item) in {"NAType", "NaTType"}


def _find_numeric_placeholders(values: Any, counts: Any) -> list[Description]:
    """Return the extremes of the sorted `values` that are conventional codes far from all other values."""
    if len(values) < 2:
        return []
    return [
        _to_data_value(values[index], int(counts[index]))
        for index, neighbor in ((0, 1), (-1, -2))
        if (number := float(values[index])) in _PLACEHOLDER_NUMBERS and float(values[neighbor]) / number < 0.5
    ]


def _profile_strings(counts: Counter[str]) -> Description:
    non_numeric = Counter({text: count for text, count in counts.items() if not _NUMBER.fullmatch(text)})
    placeholders = Counter({text: counts[text] for text in sorted(_PLACEHOLDER_STRINGS) if text in counts})
    profile = {
        "numeric_count": counts.total() - non_numeric.total(),
        "non_numeric_count": non_numeric.total(),
        "non_numeric_examples": _to_data_values(non_numeric.most_common(MAX_EXAMPLES)),
        "placeholders": _to_data_values(placeholders.most_common(MAX_EXAMPLES)),
        "padded_count": sum(count for text, count in counts.items() if text != text.strip()),
    }
    has_dates = any(_DATE.fullmatch(text) for text, _ in counts.most_common(MAX_VALUE_COUNTS))
    return profile | (_profile_dates(counts) if has_dates else {})


def _profile_dates(counts: Counter[str]) -> Description:
    non_dates: Counter[str] = Counter()
    layout_counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for text, count in counts.items():
        if layout := _get_date_layout(text):
            layout_counts[layout] += count
            examples.setdefault(layout, text)
        else:
            non_dates[text] = count
    if non_dates.total() * 2 > counts.total():
        return {}
    return {
        "non_date_count": non_dates.total(),
        "non_date_examples": _to_data_values(non_dates.most_common(MAX_EXAMPLES)),
        "date_formats": _to_data_values(
            (examples[layout], count) for layout, count in layout_counts.most_common(MAX_EXAMPLES)
        ),
    }


def _get_date_layout(text: str) -> str:
    """Return a key shared by dates of the same layout, or "" if `text` is not a valid date."""
    if not (match := _DATE.fullmatch(text)):
        return ""
    try:
        if match["year"]:
            date(int(match["year"]), int(match["month"]), int(match["day"]))
        elif match["first"]:  # The order of day and month is unknown.
            date(int(match["last_year"]) or 2000, *sorted((int(match["first"]), int(match["second"]))))
    except ValueError:
        return ""
    separators = "".join(character for character in match["date"] if character in "-/., ")
    return f"{bool(match['year'])} {bool(match['first'])} {separators} {bool(match['time'])}"


def format_data_literal(item: Any) -> str:
    if type(item) is date or (get_package(type(item)), get_type_name(item)) in {
        ("numpy", "bool"),
        ("numpy", "datetime64"),
    }:
        return re.sub(r"T00:00:00(?:\.0+)?$", "", str(item))
    return format_scalar(item) or "…"


def _to_data_value(item: Any, count: int = 0) -> Description:
    return {"literal": format_data_literal(item), "count": count}


def _to_data_values(counted_items: Iterable[tuple[Any, int]]) -> list[Description]:
    return [_to_data_value(item, count) for item, count in counted_items]
