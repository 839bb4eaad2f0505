"""Parse tables whose lines have equal length and whose values are right-aligned, as pandas and R print."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby, pairwise

from .numbers import MISSING_MARKERS, parse_number
from .table import ELLIPSES, Label, Line, Table

_MAX_HEADER_LINES = 5
_MAX_HEADING_PADDING = 2
_MAX_LINE_CHARS = 2000
_SERIES_FOOTER = re.compile(r"(?:Freq: \S+, )?(?:Name: (.*?), )?(?:Length: \d+, )?dtype: \S.*")
_TIME_OF_DAY = re.compile(r" \d\d:\d\d")


def parse_aligned_tables(lines: Sequence[Line]) -> Iterator[Table]:
    """Yield the frames and series in `lines`. The blocks of a wrapped frame are merged."""
    end_index, wrapped = 0, None
    for width, group in groupby(lines, key=lambda line: len(line.text)):
        block = list(group)
        start_index, end_index = end_index, end_index + len(block)
        if not 0 < width <= _MAX_LINE_CHARS:
            continue
        following = lines[end_index : end_index + 1]
        if _SERIES_FOOTER.fullmatch(block[-1].text):  # the footer happens to be as long as the rows
            following = [block.pop()]
        if block and following and (footer := _SERIES_FOOTER.fullmatch(following[0].text)):
            heading = lines[start_index - 1].text if start_index else ""
            yield from _parse_series(block, heading, footer[1] or "")
            continue
        for part in _split_at_headers(block):
            table = _parse_frame([Line(line.start, line.text.removesuffix("\\").rstrip()) for line in part])
            if table and wrapped and wrapped.rows == table.rows:
                _append_columns(wrapped, table)
                table = wrapped
            elif table:
                yield table
            wrapped = table if part[0].text.endswith("\\") else None


def _append_columns(table: Table, continuation: Table) -> None:
    count = len(table.columns)
    table.spans += (
        span if span.column is None else span._replace(column=span.column + count)
        for span in continuation.spans
    )
    previous = table.columns[-1]
    for label in continuation.columns:
        # An outer label that continues from the previous block is left blank.
        levels = tuple(dropwhile(lambda level: not level, label))
        if ELLIPSES.isdisjoint(levels):
            previous = levels = (*previous[: max(len(previous) - len(levels), 0)], *levels)
        table.columns.append(levels)
    table.is_truncated |= continuation.is_truncated
    for values, more_values in zip(table.values, continuation.values, strict=True):
        values += more_values


def _measure_indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _is_ellipsis_row(line: Line) -> bool:
    return bool(line.text.strip()) and ELLIPSES.issuperset(line.text.split())


def _split_at_headers(block: list[Line]) -> Iterator[list[Line]]:
    """Separate consecutive tables of equal width."""
    start = 0
    for index in range(2, len(block)):
        header, text = block[start].text, block[index].text
        indent = _measure_indent(header)
        is_header = text == header or (
            2 < indent <= _measure_indent(text) and not block[start + 1].text.startswith(" ")
        )
        if is_header and index > start + 1 and not _is_ellipsis_row(block[index]):
            yield block[start:index]
            start = index
    if len(block) - start > 1:
        yield block[start:]


def _find_gutters(texts: Sequence[str], end: int) -> list[tuple[int, int]]:
    """Return the interior character ranges before `end` that are blank in all of `texts`."""
    characters = zip(*(text[:end].ljust(end) for text in texts), strict=True)
    mask = "".join(" " if column.count(" ") == len(texts) else "x" for column in characters)
    return [match.span() for match in re.finditer(r"(?<=x) +(?=x)", mask)]


def _find_right_edges(header: str, body: Sequence[Line]) -> list[int]:
    """Return the indexes at which a word of `header` ends together with the values of `body`."""
    edges = []
    for word in re.finditer(r"\S+", header):
        # A heading can end in spaces, as `LOR ` in a CSV file does.
        for edge in range(word.end(), word.end() + _MAX_HEADING_PADDING + 1):
            if header[word.end() : edge + 1].strip():
                break
            if _is_right_edge(body, edge):
                if not (_TIME_OF_DAY.match(body[0].text, edge) and header[edge : edge + 2].strip()):
                    edges.append(edge)
                break
    return edges


def _is_right_edge(body: Sequence[Line], edge: int) -> bool:
    """Return whether no value of `body` crosses `edge`, and most of them end there."""
    if any(line.text[edge : edge + 1].strip() for line in body):
        return False
    return 2 * sum(bool(line.text[edge - 1 : edge].strip()) for line in body) > len(body)


def _is_numeric(text: str) -> bool:
    return text in MISSING_MARKERS or parse_number(text) is not None


def _read_row_labels(table: Table, body: Sequence[Line], index_end: int, names: str) -> None:
    """Set `table.rows`. The blank outer levels of a MultiIndex repeat those of the previous row."""
    texts = [line.text[:index_end] for line in body]
    # An indent of 1 is the column of the minus sign in a numeric index.
    texts = [text[1:] if _measure_indent(text) == 1 else text for text in texts]
    level_starts = {0, *(_measure_indent(text) for text in texts if text.strip())}
    gutters = _find_gutters([*texts, names], index_end)
    level_starts |= {end for _, end in gutters if re.fullmatch(r"  \S", names[end - 2 : end + 1])}
    boundaries, previous = [*sorted(level_starts), index_end], ""
    for row, (line, text) in enumerate(zip(body, texts, strict=True)):
        table.add_span(line, 0, index_end, row, None)
        indent = _measure_indent(text)
        previous = previous[:indent].ljust(indent) + text[indent:]
        levels = (" ".join(previous[start:end].split()) for start, end in pairwise(boundaries))
        table.rows.append(tuple(level for level in levels if level))


def _parse_series(block: list[Line], heading: str, name: str) -> Iterator[Table]:
    if "   " not in block[0].text.rstrip():
        heading, block = block[0].text, block[1:]
    body = [line for line in block if not _is_ellipsis_row(line)]
    if not body or body[0].text.startswith(" "):
        return
    gutters = _find_gutters([line.text for line in body], len(body[0].text))
    if index_end := max((start for start, end in gutters if end - start >= 3), default=0):
        table = Table("series", [()], name=name, is_truncated=len(body) < len(block))
        _read_row_labels(table, body, index_end, heading if len(heading.rstrip()) <= index_end else "")
        table.values = [
            [table.add_span(line, index_end, len(line.text), row, 0)] for row, line in enumerate(body)
        ]
        yield table


def _parse_frame(block: list[Line]) -> Table | None:
    """Parse `block`, whose lines have no trailing whitespace."""
    block = list(dropwhile(lambda line: not line.text, block))
    lines = [line for line in block if not _is_ellipsis_row(line)]
    if len(lines) < 2 or not all(line.text for line in lines):
        return None
    width = max(len(line.text) for line in lines)
    # The line of index names has the `...` of hidden columns too.
    lines = [
        line._replace(text=line.text.removesuffix(" ...").rstrip()) if len(line.text) < width else line
        for line in lines
    ]
    leading = list(enumerate(lines[: _MAX_HEADER_LINES + 1]))[1:]
    unindented = [(index, line.text) for index, line in leading if line.text[:1].strip()]
    # The line of index names ends before the columns do. So does a row whose last values are empty.
    names_indexes = [
        index
        for index, text in unindented
        if len(text) < width - _MAX_HEADING_PADDING and not any(map(_is_numeric, text.split()[1:]))
    ]
    if names_index := max(names_indexes, default=0):
        table = _parse_indexed_frame(lines[:names_index], lines[names_index].text, lines[names_index + 1 :])
    else:
        header_count = unindented[0][0] if unindented else 1
        table = _parse_indexed_frame(lines[:header_count], "", lines[header_count:])
        table = table or _parse_unindexed_frame(lines[0], lines[1:])
    if table:
        table.is_truncated = len(lines) < len(block) or not ELLIPSES.isdisjoint(table.get_column_names())
    return table


def _parse_indexed_frame(headers: list[Line], names: str, body: list[Line]) -> Table | None:
    if not body or body[0].text.startswith(" "):
        return None
    header = headers[-1].text
    header += headers[0].text[len(header) :]  # the margin of a crosstab has only an outer label
    corner_end = 0 if header.startswith(" ") else len(header.partition("  ")[0])
    if corner_end and not names and (len(headers) > 1 or any(map(_is_numeric, header.split()))):
        return None
    edges = _find_right_edges(header, body)
    if corner_end and not names and corner_end in edges:
        return None  # the first column is right-aligned, so it holds values
    min_index_end = max(corner_end, len(names), 1)
    edges = [edge for edge in edges if edge > min_index_end]
    if not edges or edges[-1] != max(len(line.text) for line in body) or edges[-1] < len(header):
        return None
    max_index_end = corner_end + _measure_indent(header[corner_end:])
    gutters = [
        (start, end)
        for start, end in _find_gutters([names, *(line.text for line in (*headers, *body))], edges[0])
        if min_index_end <= start <= max_index_end
    ]
    if not gutters:
        return None
    # pandas leaves only one space before a negative number, a date or a heading that is wider than its text.
    has_numbers = all(_is_numeric(line.text[gutters[-1][0] : edges[0]].strip()) for line in body)
    narrow_gutter = gutters[-1] if has_numbers else gutters[0]
    index_end = next((start for start, end in gutters if end - start > 1), narrow_gutter[0])
    if not all(line.text[:index_end].strip() for line in body):
        return None
    table = Table("frame", [], index_name=" ".join(names.split()), columns_name=header[:index_end].strip())
    _read_row_labels(table, body, index_end, names)
    return table if _read_columns(table, headers, body, [index_end, *edges]) else None


def _parse_unindexed_frame(header: Line, body: list[Line]) -> Table | None:
    edges = _find_right_edges(header.text, body)
    if len(edges) < 2 or any(len(line.text) != edges[-1] for line in (header, *body)):
        return None
    table = Table("frame", [], [() for _ in body])
    if not _read_columns(table, [header], body, [0, *edges]):
        return None
    names = table.get_column_names()
    has_numbers = any(all(_is_numeric(row[index]) for row in table.values) for index in range(len(names)))
    has_header = not any(_is_numeric(name) or name.endswith((":", ",", "]")) for name in names)
    return table if has_numbers and has_header else None


def _read_columns(table: Table, headers: list[Line], body: list[Line], boundaries: list[int]) -> bool:
    """Set `table.columns` and `table.values`. Return False if a heading does not fit `boundaries`."""
    previous: Label = ("",) * len(headers)
    for column, (start, end) in enumerate(pairwise(boundaries)):
        levels = [table.add_span(line, start, end, None, column) for line in headers]
        if any("  " in level for level in levels) or any(
            line.text[end : end + 1].strip() for line in headers
        ):
            return False
        blank_count = next((index for index, level in enumerate(levels) if level), 0)
        if levels[-1] in ELLIPSES:
            table.columns.append((levels[-1],))
        else:
            previous = (*previous[:blank_count], *levels[blank_count:])
            table.columns.append(previous)
    table.values = [
        [table.add_span(line, *bounds, row, column) for column, bounds in enumerate(pairwise(boundaries))]
        for row, line in enumerate(body)
    ]
    return True
