"""Find data records in JSON and JSON Lines text."""

import json
import re
from contextlib import suppress
from typing import Any

_PREAMBLE = re.compile(r"(?:\s|(?:#|//|```).*+)*+")
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"?|[\[\]{},]')
_MIN_RECORD_SHARE = 0.6  # of the document's size; a configuration file may contain a short list of objects
_MAX_DEPTH = 4
_LOG_KEYS = frozenset({"level", "levelname", "severity"})


def _close_truncated_json(text: str) -> str:
    """Return `text` up to its last comma, with the open brackets closed."""
    closers, end, final_closers = "", 0, ""
    for token in _TOKEN.finditer(text):
        if token[0] in "[{":
            closers = ("]" if token[0] == "[" else "}") + closers[:100]
        elif token[0] in "]}":
            closers = closers[1:]
        elif token[0] == ",":
            end, final_closers = token.start(), closers
    return text[:end] + final_closers


def parse_json_sample(sample: str) -> Any:
    """Parse the start of a JSON file, or of a JSON Lines file as a list. Return None if it is neither."""
    documents: list[Any] = []
    decoder, index = json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):
        while len(documents) < 30 and (preamble := _PREAMBLE.match(sample, index)):
            index = preamble.end()
            if not sample.startswith(("[", "{"), index):
                break
            try:
                document, index = decoder.raw_decode(sample, index)
            except ValueError:
                return documents or json.loads(_close_truncated_json(sample[index:]))
            documents.append(document)
            if len(documents) == 1 and sample[index:].lstrip(" ")[:1] not in ("", "\n", "{", "["):
                return None  # a log line such as `[1] started`
    return documents[0] if len(documents) == 1 else documents or None


def find_json_fields(document: Any, depth: int = 0) -> list[str] | None:
    """Return the field names of the records that make up most of `document`, or None if there are none."""
    if not isinstance(document, list | dict) or not document or depth > _MAX_DEPTH:
        return None
    if isinstance(document, list):
        if all(isinstance(item, list) for item in document) and len(document) > 1:
            return []
        if not all(isinstance(item, dict) for item in document) or (depth and len(document) < 2):
            return None
        is_log = _LOG_KEYS & document[0].keys() and {"msg", "message", "event"} & document[0].keys()
        return list(document[0]) if _have_common_keys(document) and not is_log else None
    values = list(document.values())
    if {"columns", "data"} <= document.keys() and isinstance(document["columns"], list):
        return [str(name) for name in document["columns"]]  # pandas `orient="split"`
    if len(values) > 1 and all(isinstance(value, dict) for value in values) and _have_common_keys(values):
        if all(map(_contains_digit, values[0])):
            return list(document)  # pandas `orient="columns"`
        if all(map(_contains_digit, document)) or all(map(str.istitle, document)):
            return list(values[0])  # records keyed by an ID or a name
        if all(map(str.istitle, values[0])):
            return list(document)
    if _is_column_mapping(values):
        return list(document)
    min_size = _MIN_RECORD_SHARE * len(str(document))
    for value in values:
        fields = find_json_fields(value, depth + 1)
        if fields is not None and (len(str(value)) >= min_size or _contains_proper_names(value)):
            return fields
    return None


def _contains_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _contains_proper_names(value: Any) -> bool:
    """Return whether `value` has several strings of two capitalized words, such as personal names."""
    return len(re.findall(r"'[A-Z][a-z]+ [A-Z][a-z]+'", str(value))) > 1


def _have_common_keys(records: list[dict[str, Any]]) -> bool:
    keys = records[0].keys()
    return bool(keys) and all(
        2 * len(keys & record.keys()) >= len(keys) for record in records[1:-1] or records
    )


def _is_column_mapping(values: list[Any]) -> bool:
    """Return whether `values` are table columns, as opposed to short lists of options."""
    if not all(isinstance(value, list) for value in values):
        return False
    has_equal_lengths = len(values) > 1 and len({len(value) for value in values}) == 1
    has_text = any(isinstance(item, str) and item[:1].isupper() for value in values for item in value)
    return len(values[0]) >= 100 or (has_equal_lengths and len(values[0]) >= (2 if has_text else 10))
