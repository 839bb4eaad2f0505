"""Remove ANSI escape sequences from text."""

import re
from bisect import bisect_right
from collections.abc import Callable

# The last alternative is the literal caret notation that Pygments 3.0.0 writes into tracebacks.
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)|\^\[\[[\d;]*m")


def has_ansi(text: str) -> bool:
    """Return whether `text` may contain an escape sequence."""
    return "\x1b" in text or "^[[" in text


def strip_ansi(text: str) -> str:
    """Return `text` without escape sequences."""
    return _ESCAPE_SEQUENCE.sub("", text) if has_ansi(text) else text


def build_index_mapper(text: str) -> Callable[[int], int]:
    """Return a function that maps a character index in `strip_ansi(text)` to its index in `text`."""
    stripped_indexes, removed_counts = [], [0]
    for match in _ESCAPE_SEQUENCE.finditer(text):
        stripped_indexes.append(match.start() - removed_counts[-1])
        removed_counts.append(removed_counts[-1] + len(match[0]))
    return lambda index: index + removed_counts[bisect_right(stripped_indexes, index)]
