"""Parse and format the numbers in an output."""

import math
import re

NUMBER_PATTERN = r"[-+]?(?:\d{1,3}(?:,\d{3})++(?:\.\d*+)?|\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
# A number that is not part of an identifier such as `float64` or `x1`.
NUMBER = re.compile(rf"(?<![\w.]){NUMBER_PATTERN}(?!\w|\.\d)")
_DISPLAYED_NUMBER = re.compile(rf"(?:< ?)?({NUMBER_PATTERN})%?")
MISSING_MARKERS = frozenset({"NaN", "nan", "NaT", "<NA>", "NA", "null", "None"})


def parse_number(text: str) -> float | None:
    """Return the finite number that `text` displays, ignoring a leading `<` and a trailing `%`."""
    match = _DISPLAYED_NUMBER.fullmatch(text.strip())
    number = float(match[1].replace(",", "")) if match else math.nan
    return number if math.isfinite(number) else None


def format_number(number: float) -> str:
    """Return `number` with 3 significant digits, or rounded to an integer from 100 upwards."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{number:.3g}"


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage that rounds to 0% or 100% only if it is exact."""
    if 0 < fraction < 1e-5:
        return "<0.001%"
    if 0.9995 <= fraction < 1:
        return f"{math.floor(fraction * 10_000) / 100:g}%"
    return f"{format_number(fraction * 100)}%"
