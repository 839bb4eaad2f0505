"""Parse the text tables that have a fixed header or drawn borders."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise

from .numbers import NUMBER_PATTERN
from .table import ELLIPSES, Line, Table, TableKind

_MAX_LINE_CHARS = 400
_REPORT_HEADER = re.compile(r" +precision +recall(?: +f1-score( +support)?)? *")
_COEFFICIENT_HEADER = re.compile(r".*?\b(?=(?:coef +std err|Coef\. +Std\.Err\.|Estimate +Std\. Error) )")
_ANOVA_HEADER = re.compile(r" +Df +Sum Sq +Mean Sq +F value +Pr\(>F\) *")
_HEADING = re.compile(r"std err|Std\. Error|[tzF] value|(?:Sum|Mean) Sq|\[95\.0% Conf\.|\S+")
_FIELD = re.compile(r"< ?\S+|\S+")
_VALUE = re.compile(rf"(?:< ?)?{NUMBER_PATTERN}|nan|NaN|NA|-?inf")
_SIGNIFICANCE_CODE = re.compile(r" (?:\*{1,3}|\.) *$")
_INFO_ROW = re.compile(r"(?: \d+ +)?(\S.*?) +(\d+) non-null +(\S+) *")


def parse_report_tables(lines: Sequence[Line]) -> Iterator[Table]:
    """Yield classification reports, coefficient and ANOVA tables, `info()` tables and Polars frames."""
    for index, line in enumerate(lines):
        if len(line.text) > _MAX_LINE_CHARS:
            continue
        if match := _REPORT_HEADER.fullmatch(line.text):
            yield _parse_numeric_rows("report" if match[1] else "frame", lines, index, 0)
        elif _ANOVA_HEADER.fullmatch(line.text):
            yield _parse_numeric_rows("anova", lines, index, 0)
        elif "td" in line.text and (match := _COEFFICIENT_HEADER.match(line.text)):
            yield _parse_numeric_rows("coefficients", lines, index, match.end())
    for is_info, group in groupby(lines, key=lambda line: " non-null " in line.text[:_MAX_LINE_CHARS]):
        if is_info:
            yield _parse_info(list(group))
    for is_boxed, group in groupby(lines, key=lambda line: line.text.startswith(("│", "╞"))):
        if is_boxed:
            yield from _parse_polars(list(group))


def _parse_numeric_rows(kind: TableKind, lines: Sequence[Line], header_index: int, start: int) -> Table:
    """Parse the rows after `lines[header_index]`, each of which is a label followed by numbers."""
    header, table = lines[header_index], Table(kind, [])
    for column, heading in enumerate(_HEADING.finditer(header.text, start)):
        table.columns.append((table.add_span(header, *heading.span(), None, column),))
    column_count = len(table.columns)
    for line in map(lines.__getitem__, range(header_index + 1, len(lines))):
        if not line.text.strip(" -") and (kind in ("report", "frame") or not table.rows):
            continue
        fields = list(_FIELD.finditer(_SIGNIFICANCE_CODE.sub("", line.text[:_MAX_LINE_CHARS])))
        columns = range(column_count)
        if fields and (kind, fields[0][0], len(fields)) == ("report", "accuracy", 3):
            columns = range(2, 4)
        elif fields and (kind, fields[0][0]) == ("anova", "Residuals"):
            columns = range(3)
        numbers = fields[-len(columns) :]
        if len(fields) <= len(columns) or not all(_VALUE.fullmatch(number[0]) for number in numbers):
            break
        row, values = len(table.rows), [""] * column_count
        table.rows.append((table.add_span(line, 0, numbers[0].start(), row, None),))
        for column, number in zip(columns, numbers, strict=True):
            values[column] = table.add_span(line, *number.span(), row, column)
        table.values.append(values)
    return table


def _parse_info(lines: list[Line]) -> Table:
    table = Table("info", [("Non-Null Count",), ("Dtype",)])
    for line in lines:
        if match := _INFO_ROW.fullmatch(line.text[:_MAX_LINE_CHARS]):
            row = len(table.rows)
            table.rows.append((table.add_span(line, *match.span(1), row, None),))
            table.add_span(line, match.start(2), match.start(3), row, 0)
            table.values.append([match[2], table.add_span(line, *match.span(3), row, 1)])
    return table


def _parse_polars(lines: list[Line]) -> Iterator[Table]:
    """Yield the frame in `lines`. It has no row labels, because Polars has no index."""
    separator_index = next((index for index, line in enumerate(lines) if line.text.startswith("╞")), 0)
    if not separator_index:
        return
    column_count = lines[separator_index].text.count("╪") + 1
    table = Table("polars", [])
    name_parts: list[list[str]] = [[] for _ in range(column_count)]
    for index, line in enumerate(lines):
        borders = [border.start() for border in islice(re.finditer("[│┆]", line.text), column_count + 2)]
        if index == separator_index:
            continue
        if len(borders) != column_count + 1:
            return
        row = len(table.rows) if index > separator_index else None
        texts = [
            table.add_span(line, start + 1, end, row, column)
            for column, (start, end) in enumerate(pairwise(borders))
        ]
        table.is_truncated |= not ELLIPSES.isdisjoint(texts)
        if row is None:
            for parts, text in zip(name_parts, texts, strict=True):
                parts.append(text)
        else:
            table.rows.append(())
            table.values.append(texts)
    # A long name continues on the following lines, up to the `---` above the dtype.
    names = (parts[: parts.index("---")] if "---" in parts else parts[:1] for parts in name_parts)
    table.columns = [(parts[0] + "…" * (len(parts) > 1),) if parts else () for parts in names]
    yield table
