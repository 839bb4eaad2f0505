"""Detect from its content whether a file contains data records, as opposed to prose, code or logs."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from .file_types import is_source_file
from .json_records import find_json_fields, parse_json_sample

type Record = list[str]

SAMPLE_CHARS = 200_000
DELIMITERS = ("\t", ",", ";", "|")
# Pseudo-delimiters for columns that are aligned with spaces.
SPACE_DELIMITERS = ("  ", " ")
_MAX_RECORDS = 30
_MAX_TITLE_LINES = 4
SQL_ROWS = re.compile(
    r"""^[ \t]*+(?:(?:insert|replace)(?:[ ]or[ ]\w+|[ ]ignore)?\s+into\s+(?P<table>[^\s(]++)\s*+
                (?:\((?P<columns>[^()]{0,5000}+)\))?\s*+values\s*+\(\s*+(?:n?['"]|-?\d|null|default)
              | copy\s+\S++\s*+(?:\((?P<copy_columns>[^()]{0,5000}+)\))?\s*+from\s+stdin)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_COMMENT_OR_RULE = re.compile(r"\s*+(?:#|//|--|%|@|[-=+|: ]*$)")
_LOG_LINE = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL)\b|\[(?:debug|info|warn|error)|HTTP/\d"
    r"|^\[[^\]]+\] |\d\d:\d\d:\d\d(?:,\d{3})? +[-A-Za-z\[]\S* \S|^(?i:epoch|step|iter\w*) \d|\d%\|"
)
_CODE_LINE = re.compile(
    r"""^\s*+(?:[\w.\[\]"'$-]++\s*+(?:[-+*<>~!:]?=|<-|:\s)|[-*>]\s|\d+[.)]\s|[<{}(\["'].*[,>{(]$"""
    r"|[\w., ]+ = "
    r"|(?:import|from|def|class|return|export|const|let|var|for|if|SELECT|FROM)\s|[\w.]++\()|(?:[{(:]|\);)\s*$"
)
# A number, date, time, email address or ID such as `P001`.
_VALUE = re.compile(r"[-+(.$€£¥]*+\d[-+\d.,:/%() eETZ$€£¥]*+|[^@\s]++@[^@\s]++|[A-Za-z]{1,8}[-_]?\d[\w-]*+")
_RECORD_HINT = re.compile(
    rb"\A\s*+[\[{]|\A(?:[^\n]*+\n){0,4}?[^\n,;|\t]*+([,;|\t])[^\n]*+\n[^\n,;|\t]*+\1"
    rb"|\A[^\n]*+\n *+\w{0,8}\d[\w.-]*+ +[A-Z]"
)


def may_contain_records(head: bytes, path: str) -> bool:
    """Return whether a file that starts with `head` is worth passing to `detect_record_format`."""
    if path.endswith((".sql", ".dat")):
        return True
    if head[:1] not in b"[{" and head.find(b"\n") == len(head) - 1:
        return False  # a single line
    return not is_source_file(path) and bool(_RECORD_HINT.match(head, 0, 4000))


def detect_record_format(sample: str, path: str) -> str | None:
    """Return "json", "sql", "delimited" or "aligned" if `sample`, the start of `path`, contains records."""
    document = parse_json_sample(sample)
    if document is not None:
        return None if find_json_fields(document) is None else "json"
    is_source = is_source_file(path)
    if not is_source and SQL_ROWS.search(sample):
        return "sql"
    content_lines = (line for line in sample.split("\n") if not _COMMENT_OR_RULE.match(line))
    lines = list(islice(content_lines, 2 * _MAX_RECORDS))
    if 2 * sum(bool(_LOG_LINE.search(line[:300]) or _CODE_LINE.search(line[:300])) for line in lines) >= len(
        lines
    ):
        return None
    text = "\n".join(lines)
    if any(
        _is_table(parse_records(text, delimiter), delimiter) for delimiter in DELIMITERS if delimiter in text
    ):
        return "delimited"
    if not is_source and any(_is_table(parse_records(text, space), space) for space in SPACE_DELIMITERS):
        return "aligned"
    return None


def count_filled_fields(record: Record) -> int:
    """Return the number of non-blank fields in `record`."""
    return sum(bool(field.strip()) for field in record)


def parse_records(sample: str, delimiter: str) -> list[Record]:
    """Return the first non-blank records of `sample`, up to a malformed or truncated one."""
    lines = sample.split("\n")
    if delimiter in SPACE_DELIMITERS:
        rows = (re.split(rf"\s{{{len(delimiter)},}}", line.strip()) for line in lines)
        return list(islice(filter(count_filled_fields, rows), _MAX_RECORDS))
    records: list[Record] = []
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, strict=True)
    with suppress(csv.Error):
        records.extend(islice(filter(count_filled_fields, reader), _MAX_RECORDS))
    return records


def _is_table(records: list[Record], delimiter: str) -> bool:
    widths = Counter(len(record) for record in records if count_filled_fields(record) > 1)
    if not widths:
        return False
    [(width, row_count)] = widths.most_common(1)
    # Allow for title lines above the table, and for a few ragged rows.
    first_index = next(index for index, record in enumerate(records) if len(record) == width)
    if first_index > min(_MAX_TITLE_LINES, row_count - 1) or row_count < 0.6 * (len(records) - first_index):
        return False
    rows = [record for record in records if len(record) == width]
    columns = list(zip(*(rows[1:] or rows), strict=True))
    is_value_column = [
        sum(bool(_VALUE.fullmatch(field.strip())) for field in column) >= 0.8 * len(column)
        for column in columns
    ]
    if delimiter == " ":
        # A word that is the same on every line belongs to a message template.
        has_template = any(
            len(set(column)) == 1 and len(column[0]) > 1 and column[0].isalpha() for column in columns
        )
        return row_count > 2 and not has_template and any(is_value_column[: 1 if width == 2 else None])
    if row_count == 1:
        return width > 2 and any(is_value_column) and not rows[0][1].startswith(" ") and delimiter != "  "
    if any(is_value_column):
        return True
    is_short_column = [all(0 < len(field.split()) <= 3 for field in column) for column in columns]
    # In prose, a space follows each comma and the clauses are long.
    if delimiter == "  " or any(field.startswith(" ") for field in columns[1]):
        return row_count > 2 and sum(is_short_column) > 2 and (delimiter == "|" or all(is_short_column))
    return any(is_short_column)
