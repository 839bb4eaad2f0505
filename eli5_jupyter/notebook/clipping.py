"""Remove partial secrets next to the markers where the front end cut the middle out of a long text.

The masker cannot detect a secret whose start or end is missing, so the fragments must not be sent.
"""

import re

from ..masking.masker import Masker

_CUT_MARKER = re.compile(r"(\n?\[… [\d,]+ characters (?:cut|left out) …\]\n?)")
_MAX_FRAGMENT_CHARS = 1000
_TOKEN_CHARACTERS = re.compile(r"[!-~]{0,4096}")


def remove_partial_lines(text: str) -> str:
    """Return `text` without the partial line on each side of every cut marker."""
    parts = _CUT_MARKER.split(text)
    for index in range(1, len(parts), 2):
        parts[index - 1] = parts[index - 1][: _find_safe_end(parts[index - 1])]
        parts[index + 1] = parts[index + 1][_find_safe_start(parts[index + 1]) :]
    return "".join(parts)


def _measure_fragment(text: str) -> int:
    """Return the length of the first line of `text`, or of its first tokens if that line is long."""
    line_end = text.find("\n", 0, _MAX_FRAGMENT_CHARS)
    if line_end >= 0:
        return line_end + 1
    token = _TOKEN_CHARACTERS.match(text, _MAX_FRAGMENT_CHARS)
    return token.end() if token else len(text)


def _find_safe_start(tail: str) -> int:
    """Return an index after the first fragment of `tail` that does not separate a secret from its name."""
    start = _measure_fragment(tail)
    if tail[start - 1 : start] == "\n":
        return start
    for span_start, span_end in Masker().find_spans(tail[: start + 2 * _MAX_FRAGMENT_CHARS]):
        if span_start - 100 <= start < span_end:  # the name precedes the span
            return span_end
    return start


def _find_safe_end(head: str) -> int:
    """Return an index before the last fragment of `head`, at the end of a line or token."""
    return len(head) - _measure_fragment(head[::-1])
