"""Extract the column names of a table file without ever returning a data row."""

import re
from itertools import pairwise
from statistics import median_high

from .json_records import find_json_fields, parse_json_sample
from .record_detection import (
    DELIMITERS,
    SPACE_DELIMITERS,
    SQL_ROWS,
    Record,
    count_filled_fields,
    parse_records,
)

_EXCEL_SEPARATOR_HINT = re.compile(r"\Asep=.\n")
_NUMBER_DATE_OR_EMAIL = re.compile(r"[-+(.$€£¥]*+\d[-+\d.,:/%() eETZ$€£¥]*+|[^@\s]++@[^@\s]++")
_RECORD_ID = re.compile(r"[A-Z]{1,4}[-_]?\d{3,}")
_COLUMN_WORD = re.compile(
    r"(?i)_|(?<![a-z])(?:id|name|date|time|year|age|sex|gender|city|country|state|region|address|email|phone|type"
    r"|label|text|title|category|class|status|value|description|comment|code|question|answer|source|target"
    r"|diagnosis|patient|customer|product|item|price|nombre|nom|ciudad|ville|stadt)s?(?![a-z])|名称|姓名|编号|类别"
)


def extract_column_names(sample: str, table_format: str, separator: str | None = None) -> list[str]:
    """Return the column names in `sample`, or an empty list if its first record may be a data row."""
    if "json" in table_format:
        return _extract_json_keys(sample)
    if table_format == "sql":
        match = SQL_ROWS.search(sample)
        column_list = match and (match["columns"] or match["copy_columns"])
        return [name.strip(' \n\t`"[]') for name in column_list.split(",")] if column_list else []
    if separator in (r"\s+", " +"):
        separator = " "
    delimiters: tuple[str, ...] = SPACE_DELIMITERS if table_format == "aligned" else DELIMITERS
    if separator and len(separator) == 1 and separator not in '"\r\n':
        delimiters = (separator,)
    candidates = [parse_records(_EXCEL_SEPARATOR_HINT.sub("", sample), delimiter) for delimiter in delimiters]
    # The actual delimiter splits the most records: a decimal comma does not split the header.
    records = max(candidates, key=lambda candidate: sum(len(record) > 1 for record in candidate))
    if not records or (not all(candidates) and max(map(len, records)) < 2):
        return []  # empty, or a quote is never closed
    # With the wrong `separator`, a data row is one field, in which its values cannot be recognized.
    if separator and len(records[0]) == 1 and not extract_column_names(sample, table_format):
        return []
    return [name.replace("\n", " ") for name in _find_header(records)]


def _extract_json_keys(sample: str) -> list[str]:
    document = parse_json_sample(sample)
    keys = find_json_fields(document)
    if keys is None:
        record = document[0] if isinstance(document, list) and document else document
        keys = list(record) if isinstance(record, dict) else []
    return [] if _contains_values(keys) or any(map(_RECORD_ID.fullmatch, keys)) else keys


def _find_header(records: list[Record]) -> Record:
    first_record, width = records[0], median_high(map(len, records))
    # pandas leaves its index column unnamed, so the header of a Series also has one filled field.
    is_title = width > 1 and count_filled_fields(first_record) == 1 and bool(first_record[0].strip())
    if is_title or len(first_record) < width:
        for index, record in enumerate(records):
            if len(record) >= width and count_filled_fields(record) > 1:
                rows = records[index + 1 :]
                # Below a title, require values in the next row as additional evidence.
                if _is_header(record, rows) and rows and _contains_values(rows[0]):
                    return record
                break
    return first_record if not is_title and _is_header(first_record, records[1:]) else []


def _get_shape(field: str) -> str:
    """Return `field` with each run of digits, uppercase or lowercase letters reduced to one character."""
    classes = (
        "0" if char.isdigit() else "A" if char.isupper() else "a" if char.isalpha() else char
        for char in field
    )
    return re.sub(r"(.)\1+", r"\1", "".join(classes).strip())


def _is_header(record: Record, rows: list[Record]) -> bool:
    """Return whether there is evidence that `record` names the columns of `rows`."""
    rows = [row for row in rows if row != record]  # concatenated files repeat their header
    if _contains_values(record):
        return False
    has_contrast = False
    for index, name in enumerate(record):
        fields = [row[index] for row in rows if index < len(row) and row[index].strip()]
        shape, field_shapes = _get_shape(name[:100]), {_get_shape(field[:100]) for field in fields}
        if (name and name in fields) or ("0" in shape and shape in field_shapes and not name.isdecimal()):
            return False
        if not fields and _RECORD_ID.fullmatch(name.strip()):
            return False
        if fields and shape not in field_shapes:
            is_value_column = 2 * sum(bool(re.search(r"[\d@]", field)) for field in fields) > len(fields)
            is_lowercase_name = name.islower() and not any(field[0].islower() for field in fields)
            has_contrast |= is_value_column or is_lowercase_name or not name
    has_column_word = any(_COLUMN_WORD.search(name) and len(name.split()) <= 3 for name in record)
    return has_contrast or has_column_word or (not rows and all(map(str.islower, record)))


def _contains_values(record: Record) -> bool:
    values = [field.strip() for field in record if _NUMBER_DATE_OR_EMAIL.fullmatch(field.strip())]
    if len(values) < 2 or not all(value.isdecimal() and len(value) <= 4 for value in values):
        return bool(values)
    # Increasing years and the indexes 0, 1, 2 are valid column names.
    numbers = [int(value) for value in values]
    are_years = all(1800 <= earlier < later <= 2200 for earlier, later in pairwise(numbers))
    return not are_years and numbers != list(range(len(numbers)))
