"""Parse the tables of an HTML output."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import takewhile
from typing import override

from .table import ELLIPSES, Label, Table

_MAX_HTML_CHARS = 300_000
_MAX_SPAN = 200
_MAX_GRID_SIZE = 50_000


@dataclass(eq=False)
class _Cell:
    is_header: bool
    row_span: int = 1
    column_span: int = 1
    is_styled: bool = False  # has a class, as every cell of a Styler does
    parts: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join("".join(self.parts).split())


@dataclass
class _Row:
    is_in_head: bool
    cells: list[_Cell] = field(default_factory=list)


class _TableParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[list[_Row]] = []
        self._cell: _Cell | None = None
        self._is_in_head = False

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.tables.append([])
        elif tag in ("thead", "tbody"):
            self._is_in_head = tag == "thead"
        elif tag == "tr" and self.tables:
            self.tables[-1].append(_Row(self._is_in_head))
        elif tag in ("td", "th") and self.tables and self.tables[-1]:
            spans = {name: int(value[:4]) for name, value in attrs if value and value.isdecimal()}
            row_span, column_span = (min(spans.get(name) or 1, _MAX_SPAN) for name in ("rowspan", "colspan"))
            self._cell = _Cell(tag == "th", row_span, column_span, "class" in dict(attrs))
            self.tables[-1][-1].cells.append(self._cell)

    @override
    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "table"):
            self._cell = None
        elif tag == "thead":
            self._is_in_head = False

    @override
    def handle_data(self, data: str) -> None:
        if self._cell:
            self._cell.parts.append(data)


def parse_html_tables(html: str) -> Iterator[Table]:
    """Yield the tables of `html` that have a header row."""
    if "<table" in html and len(html) <= _MAX_HTML_CHARS:
        parser = _TableParser()
        parser.feed(html)
        yield from filter(None, map(_build_table, parser.tables))


def _expand_spans(rows: list[_Row]) -> list[list[_Cell]]:
    """Return a grid in which a cell fills every position that it spans; empty if the grid is too large."""
    if sum(cell.row_span * cell.column_span for row in rows for cell in row.cells) > _MAX_GRID_SIZE:
        return []
    grid: list[dict[int, _Cell]] = [{} for _ in rows]
    for row_index, row in enumerate(rows):
        column = 0
        for cell in row.cells:
            while column in grid[row_index]:
                column += 1
            for grid_row in grid[row_index : row_index + cell.row_span]:
                grid_row.update(dict.fromkeys(range(column, column + cell.column_span), cell))
    return [[grid_row[column] for column in sorted(grid_row)] for grid_row in grid]


def _build_label(cells: list[_Cell]) -> Label:
    return tuple(cell.text for cell in dict.fromkeys(cells) if cell.text)


def _build_table(rows: list[_Row]) -> Table | None:
    grid = _expand_spans(rows)
    header_count = sum(row.is_in_head for row in rows) or len(
        list(takewhile(lambda cells: all(cell.is_header or not cell.text for cell in cells), grid))
    )
    body = [cells for cells in grid[header_count:] if len(cells) == len(grid[0])]
    if not header_count or not body or any(len(cells) != len(grid[0]) for cells in grid[:header_count]):
        return None
    level_count = len(list(takewhile(lambda cell: cell.is_header, body[0])))
    # pandas 0.25 wrote index labels as `<td>`, below a blank heading.
    has_plain_header = all(
        cell.is_header and not cell.is_styled for cells in grid[:header_count] for cell in cells
    )
    if not level_count and has_plain_header and not grid[0][0].text:
        level_count = 1
    # The `<td>` row in the header of a Polars frame holds dtypes; IRkernel writes them as `<dbl>`.
    headers = [
        cells
        for cells in grid[:header_count]
        if any(cell.is_header for cell in cells) and not cells[-1].text.startswith("<")
    ] or grid[:1]
    table = Table("frame", [])
    if len(headers) > 1 and not any(cell.text for cell in headers[-1][level_count:]):
        table.index_name = " ".join(_build_label(headers.pop()[:level_count]))
    table.columns_name = " ".join(_build_label(headers[-1][:level_count]))
    table.columns = [
        _build_label([cells[column] for cells in headers]) for column in range(level_count, len(grid[0]))
    ]
    table.rows = [_build_label(cells[:level_count]) for cells in body]
    table.values = [[cell.text for cell in cells[level_count:]] for cells in body]
    table.is_truncated = any(not ELLIPSES.isdisjoint(values) for values in table.values)
    if table.columns[:2] == [("coef",), ("std err",)]:
        table.kind = "coefficients"
    return table if table.columns else None
