"""Parse printed one- and two-dimensional arrays of numbers."""

import re
from typing import NamedTuple

from .numbers import NUMBER

_ROW = r"\[[-+\d.e\s,]++\]"
_ARRAY = re.compile(rf"(?<!\[)(?:\[\s*+(?:{_ROW},?\s*+)++\]|{_ROW})")


class Array(NamedTuple):
    rows: list[list[re.Match[str]]]  # matches in the output's text
    dimension_count: int

    def get_values(self) -> list[list[float]]:
        return [[float(number[0]) for number in row] for row in self.rows]

    def find_indexes(self, offset: int) -> tuple[int, int] | None:
        """Return the row and column of the number that contains `offset`."""
        for row, numbers in enumerate(self.rows):
            for column, number in enumerate(numbers):
                if number.start() <= offset < number.end():
                    return row, column
        return None


def find_array(text: str, start: int, end: int) -> Array | None:
    """Return the only complete array that overlaps the range from `start` to `end`."""
    matches = [match for match in _ARRAY.finditer(text) if match.start() < end and start < match.end()]
    if len(matches) != 1 or "..." in matches[0][0]:
        return None
    rows = [
        [
            number
            for item in re.compile(r"[^\s,\[\]]+").finditer(text, *row.span())
            if (number := NUMBER.match(text, *item.span()))
        ]
        for row in re.compile(_ROW).finditer(text, *matches[0].span())
    ]
    return Array(rows, min(matches[0][0].count("["), 2)) if all(rows) else None
