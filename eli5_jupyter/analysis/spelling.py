"""Decide whether a similar name is certain enough to be suggested, or to be offered as a fix."""

import re
from collections.abc import Iterable
from typing import NamedTuple
lazy import difflib

from .similarity import find_closest_match

_MIN_ABBREVIATION_CHARS = 3
_MIN_TYPO_CHARS = 4
_MIN_TWO_TYPO_CHARS = 6
_MAX_COMPLETION_COUNT = 4


class Suggestion(NamedTuple):
    names: list[str]
    is_certain: bool  # `names` has one item, and the misspelled name is a typo of it


def suggest_names(name: str, candidates: Iterable[object]) -> Suggestion | None:
    """Return those `candidates` that `name` may have been meant to be."""
    names = [item for item in candidates if isinstance(item, str) and (item[:1] != "_" or name[:1] == "_")]
    match = find_closest_match(name, names)
    completions = sorted(
        {item for item in names if item.startswith(f"{name}_")}, key=lambda item: (len(item), item)
    )
    if len(completions) > 1 and not (match and _normalize_name(match) == _normalize_name(name)):
        return Suggestion(completions[:_MAX_COMPLETION_COUNT], False)
    if match is None:
        abbreviations = [
            item for item in names if len(item) >= _MIN_ABBREVIATION_CHARS and name.startswith(item)
        ]
        return Suggestion([max(abbreviations, key=len)], False) if abbreviations and name.isalpha() else None
    if is_typo(name, match):
        return Suggestion([match], True)
    # A very short name is similar to many unrelated ones, and a shared prefix such as `read_` proves nothing.
    if name.rpartition("_")[0] == match.rpartition("_")[0] != "" and not find_closest_match(
        name.rpartition("_")[2], [match.rpartition("_")[2]]
    ):
        return None
    if len(name) < _MIN_TYPO_CHARS and not match.startswith(f"{name}_") and match != f"{name}s":
        return None
    is_only_completion = len({item for item in names if item.startswith(name)}) == 1 and match.startswith(
        name
    )
    return Suggestion([match], is_only_completion or match == f"set_{name}")


def is_typo(name: str, match: str) -> bool:
    """Return whether `name` differs from `match` only in case, underscores or one or two keystrokes."""
    written, expected = _normalize_name(name), _normalize_name(match)
    if sorted(written) == sorted(expected):
        return True
    # `df2` and `df`, or `X_test` and `y_test`, are different variables.
    markers = [re.findall(r"\d+|(?<![a-z])[a-z](?![a-z])", text.lower()) for text in (name, match)]
    is_short = max(len(written), len(expected)) < _MIN_TYPO_CHARS
    if is_short or markers[0] != markers[1] or written[:1] != expected[:1]:
        return False
    edits = [
        max(written_end - written_start, expected_end - expected_start)
        for tag, written_start, written_end, expected_start, expected_end in difflib.SequenceMatcher(
            None, written, expected
        ).get_opcodes()
        if tag != "equal"
    ]
    is_extension = len(written) < _MIN_TYPO_CHARS and expected.startswith(written)
    has_same_ends = written[:1] + written[-1:] == expected[:1] + expected[-1:]
    max_edit_count = 2 if len(written) >= _MIN_TWO_TYPO_CHARS and has_same_ends else 1
    return sum(edits) <= max_edit_count and not is_extension


def _normalize_name(name: str) -> str:
    return name.replace("_", "").casefold()
