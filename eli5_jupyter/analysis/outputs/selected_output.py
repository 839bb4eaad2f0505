"""Locate a selection in an output: its number, its line and its position in a table."""

import re
from functools import cached_property
from weakref import WeakKeyDictionary

from ...notebook.model import Output
from ...notebook.selection import Focus, Selection
from .aligned_tables import parse_aligned_tables
from .html_tables import parse_html_tables
from .numbers import NUMBER
from .report_tables import parse_report_tables
from .table import Line, Table, TablePosition, iter_positions, split_lines
lazy from ..context import AnalysisContext

_MAX_TEXT_CHARS = 300_000
_MAX_LINE_CHARS = 2000
_CACHE: WeakKeyDictionary[AnalysisContext, SelectedOutput] = WeakKeyDictionary()


def get_selected_output(context: AnalysisContext) -> SelectedOutput | None:
    """Return the selected output, parsed once per `context`. Return None for source text and errors."""
    output = context.selection.focus.output
    if output is None or output.is_error:
        return None
    if context not in _CACHE:
        _CACHE[context] = SelectedOutput(context.selection, output)
    return _CACHE[context]


def _normalize_label(label: str) -> str:
    return re.sub(r"[\W_]", "", label)


class SelectedOutput:
    def __init__(self, selection: Selection, output: Output) -> None:
        self.output, self.focus = output, selection.focus
        self.is_python = "python" in selection.language.lower()
        self.text = output.text[:_MAX_TEXT_CHARS]
        self.selected_text = (self.text if self.focus.whole else selection.text).strip()
        # The index of `selected_text` in `text`, or -1.
        self.start = -1
        if self.focus.whole or self.focus.offset is not None:
            self.start = self.text.find(self.selected_text, self.focus.offset or 0)
        self.end = self.start + len(self.selected_text)

    def select_range(self, start: int, end: int) -> SelectedOutput:
        """Return a selection of `text[start:end]` that shares the parsed lines and tables."""
        selected_text = self.text[start:end]
        part = SelectedOutput(
            Selection(selected_text, Focus(self.focus.cell, self.output, offset=start)), self.output
        )
        part.lines, part.text_tables, part.html_tables = (
            self.lines,
            self.text_tables,
            [] if self.text_tables else self.html_tables,
        )
        return part

    @cached_property
    def lines(self) -> list[Line]:
        return split_lines(self.text)

    @cached_property
    def line(self) -> Line | None:
        """The line that contains the entire selection, unless it is too long to parse."""
        if self.start < 0 or "\n" in self.selected_text:
            return None
        line = self.lines[self.text.count("\n", 0, self.start)]
        return line if len(line.text) <= _MAX_LINE_CHARS else None

    @cached_property
    def number(self) -> re.Match[str] | None:
        """The only number that overlaps the selection, as a match in `text`."""
        if self.line is None:
            return None
        matches = NUMBER.finditer(self.text, self.line.start, self.line.start + len(self.line.text))
        selected = [match for match in matches if match.start() < self.end and self.start < match.end()]
        return selected[0] if len(selected) == 1 else None

    @cached_property
    def text_tables(self) -> list[Table]:
        reports = [table for table in parse_report_tables(self.lines) if table.rows]
        tables = reports + list(parse_aligned_tables(self._exclude_tables(reports)))
        return sorted((table for table in tables if table.spans), key=lambda table: table.spans[0].start)

    def _exclude_tables(self, tables: list[Table]) -> list[Line]:
        """Return `lines`, with those that belong to `tables` or are horizontal rules replaced by blanks."""
        ends = {span.end for table in tables for span in table.spans}
        return [
            Line(line.start, "")
            if line.text.startswith(("====", "----", "│", " #  "))
            or not ends.isdisjoint(range(line.start + 1, line.start + len(line.text) + 1) if ends else ())
            else line
            for line in self.lines
        ]

    @cached_property
    def html_tables(self) -> list[Table]:
        return list(parse_html_tables(self.output.data("text/html")))

    @property
    def tables(self) -> list[Table]:
        """The tables that overlap the selection."""
        if not self.text_tables:
            return self.html_tables
        return [
            table
            for table in self.text_tables
            if self.start < 0
            or (table.spans[0].start < self.end and self.start < max(span.end for span in table.spans))
        ]

    @cached_property
    def position(self) -> TablePosition | None:
        """The table value or label that contains the selection."""
        if self.focus.whole:
            return None
        has_hints = bool(self.focus.row or self.focus.column)
        if (has_hints or not self.text_tables or self.start < 0) and self.html_tables:
            return self._find_html_position()
        for table in self.text_tables if self.start >= 0 else ():
            for span in table.spans:
                if span.start <= self.start and self.end <= span.end:
                    return TablePosition(table, span.row, span.column)
        return None

    def _find_html_position(self) -> TablePosition | None:
        positions = [position for table in self.html_tables for position in iter_positions(table)]
        matches = [position for position in positions if self.selected_text in position.value]
        if not (self.focus.row or self.focus.column):
            return self._find_by_occurrence(matches) if matches else self._find_html_label()
        row_hint, column_hint = _normalize_label(self.focus.row), _normalize_label(self.focus.column)
        matches = [match for match in matches if _normalize_label(match.column_name) == column_hint]
        # Where a row has no label, the page sends its first value.
        matches = [
            match
            for match in matches
            if not row_hint
            or row_hint == _normalize_label(match.row_name or match.table.values[match.row or 0][0])
        ]
        return self._merge_positions(matches)

    def _find_by_occurrence(self, matches: list[TablePosition]) -> TablePosition | None:
        """Choose among `matches` by the offset in the text that was converted from the HTML."""
        # The offset of the first occurrence is also the default when the preceding text matched nothing.
        if self.line and self.start != self.text.find(self.selected_text):
            fields = self.line.text.split(" | ")
            remaining_count = self.line.text.count(" | ", self.start - self.line.start)
            matches = [
                match
                for match in matches
                if match.column == len(match.table.columns) - 1 - remaining_count
                and match.table.values[match.row or 0] == fields[-len(match.table.columns) :]
            ]
            matches = [
                match for match in matches if match.table.rows[match.row or 0][-1:] == (fields[0],)
            ] or matches
        return self._merge_positions(matches)

    def _merge_positions(self, matches: list[TablePosition]) -> TablePosition | None:
        """Return the only one of `matches`, or else a position with only the column that they share."""
        matches = [match for match in matches if match.value == self.selected_text] or matches
        if len(matches) == 1:
            return matches[0]
        if len({match.column_name for match in matches}) == 1:
            return TablePosition(
                Table("frame", [(matches[0].column_name,)], [()], [[matches[0].value]]), 0, 0
            )
        return None

    def _find_html_label(self) -> TablePosition | None:
        for table in self.html_tables:
            if self.selected_text in (names := table.get_column_names()):
                return TablePosition(table, None, names.index(self.selected_text))
            if self.selected_text in (names := table.get_row_names()):
                return TablePosition(table, names.index(self.selected_text), None)
        return None
