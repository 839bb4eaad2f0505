"""A table as it is displayed, independent of its text or HTML format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .numbers import parse_number

type Label = tuple[str, ...]  # one item per index level; empty if there is no label
type TableKind = Literal["frame", "series", "polars", "info", "report", "coefficients", "anova"]

ELLIPSES = frozenset({"..", "...", "…", "⋮", "⋯"})


class Line(NamedTuple):
    start: int  # the index of its first character in the output
    text: str


class Span(NamedTuple):
    """The character range of a value, or of a label if `row` or `column` is None."""

    start: int
    end: int
    row: int | None
    column: int | None


@dataclass
class Table:
    kind: TableKind
    columns: list[Label]
    rows: list[Label] = field(default_factory=list)
    values: list[list[str]] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # empty for an HTML table
    index_name: str = ""
    columns_name: str = ""
    name: str = ""  # of a Series
    is_truncated: bool = False

    def add_span(self, line: Line, start: int, end: int, row: int | None, column: int | None) -> str:
        """Record the span of the non-blank text in `line.text[start:end]`, and return that text."""
        segment = line.text[start:end]
        text = segment.strip()
        if text:
            offset = line.start + start + len(segment) - len(segment.lstrip())
            self.spans.append(Span(offset, offset + len(text), row, column))
        return text

    def get_row_names(self) -> list[str]:
        return [format_label(label) for label in self.rows]

    def get_column_names(self) -> list[str]:
        return [format_label(label) for label in self.columns]

    def get_numbers(self, column: int) -> list[float | None]:
        return [parse_number(values[column]) for values in self.values]

    def transpose(self) -> Table:
        """Return a table without spans whose rows are the columns of this one."""
        values = [list(column) for column in zip(*self.values, strict=True)]
        return Table(self.kind, self.rows, self.columns, values, name=self.name)


class TablePosition(NamedTuple):
    """A value of `table`, or a label if `row` or `column` is None."""

    table: Table
    row: int | None
    column: int | None

    @property
    def row_name(self) -> str:
        return "" if self.row is None else format_label(self.table.rows[self.row])

    @property
    def column_name(self) -> str:
        return "" if self.column is None else format_label(self.table.columns[self.column])

    @property
    def value(self) -> str:
        return "" if self.row is None or self.column is None else self.table.values[self.row][self.column]


def format_label(label: Label) -> str:
    return ", ".join(level for level in label if level)


def split_lines(text: str) -> list[Line]:
    return [Line(match.start(), match[0]) for match in re.finditer(r"^.*", text, re.MULTILINE)]


def iter_positions(table: Table) -> Iterator[TablePosition]:
    """Yield the position of every value of `table`, row by row."""
    for row in range(len(table.rows)):
        for column in range(len(table.columns)):
            yield TablePosition(table, row, column)
