"""Truncate text and mark the omitted ranges.

Truncating inside a secret would hide it from the masker, so each function masks first, with a margin.
"""

import re
from itertools import islice

from ..masking.masker import Masker
lazy from ..masking.patterns import SECRET_MARGIN_CHARS

_MARKER_CHARS = 40  # reserved for one omission marker
_DIAGNOSTIC = re.compile(
    r"rror|ERROR|arning|WARN|xception|Traceback|[Ff]ailed|FAIL|FATAL|--> \d|\b(?:nan|NaN)\b"
)
_MAX_DIAGNOSTIC_LINE_CHARS = 200
_MAX_DIAGNOSTIC_MATCHES = 2000


def mask_slice(text: str, start: int, end: int, masker: Masker) -> str:
    """Return `text[start:end]` masked, including the parts of secrets that cross its boundaries."""
    start = max(0, start)
    before, after = text[max(0, start - SECRET_MARGIN_CHARS) : start], text[end : end + SECRET_MARGIN_CHARS]
    return masker.mask_parts(before, text[start:end], after)[1]


def format_omission(chars: int) -> str:
    """Return the marker for `chars` omitted characters."""
    return f"[… {chars:,} characters left out …]"


def find_head_end(text: str, start: int, limit: int) -> int:
    """Return the index at most `limit` characters after `start`, preferring a nearby line end."""
    end = start + limit
    if end >= len(text):
        return len(text)
    line_end = text.rfind("\n", start + limit * 2 // 3, end)
    return end if line_end < 0 else line_end


def find_tail_start(text: str, end: int, limit: int) -> int:
    """Return the index at most `limit` characters before `end`, preferring a nearby line start."""
    start = end - limit
    if start <= 0:
        return 0
    line_end = text.find("\n", start, start + limit // 3)
    return start if line_end < 0 else line_end + 1


def _join_ranges(text: str, ranges: list[tuple[int, int]], masker: Masker) -> str:
    fragments, index = [], 0
    for start, end in ranges:
        if text[index : min(start, index + 2)].strip() or start - index > 2:
            fragments.append(format_omission(start - index))
        fragments.append(mask_slice(text, start, end, masker))
        index = end
    return "\n".join(filter(None, fragments))


def truncate_middle(text: str, limit: int, masker: Masker) -> str:
    """Return the masked head and tail of `text` in about `limit` characters."""
    if len(text) <= limit:
        return masker(text)
    half_limit = max(0, limit - _MARKER_CHARS) // 2
    head_end, tail_start = find_head_end(text, 0, half_limit), find_tail_start(text, len(text), half_limit)
    return _join_ranges(text, [(0, head_end), (tail_start, len(text))], masker)


def truncate_log(text: str, limit: int, masker: Masker) -> str:
    """Truncate like `truncate_middle`, but also keep each distinct error or warning line in the middle."""
    if len(text) <= limit or limit < 10 * _MARKER_CHARS:
        return truncate_middle(text, limit, masker)
    head_end, tail_start = find_head_end(text, 0, limit // 4), find_tail_start(text, len(text), limit // 3)
    remaining_chars = limit - limit // 4 - limit // 3 - _MARKER_CHARS
    ranges: list[tuple[int, int]] = []
    seen_templates = set()
    for match in islice(_DIAGNOSTIC.finditer(text, head_end, tail_start), _MAX_DIAGNOSTIC_MATCHES):
        min_start = max(
            ranges[-1][1] if ranges else head_end, match.start() - _MAX_DIAGNOSTIC_LINE_CHARS // 2
        )
        if match.start() < min_start:
            continue
        start = max(min_start, text.rfind("\n", min_start, match.start()) + 1)
        line = text[start : min(tail_start, start + _MAX_DIAGNOSTIC_LINE_CHARS)].partition("\n")[0]
        template = re.sub(r"\d+", "", line)
        if template not in seen_templates and len(line) + _MARKER_CHARS <= remaining_chars:
            seen_templates.add(template)
            remaining_chars -= len(line) + _MARKER_CHARS
            ranges.append((start, start + len(line)))
    if not ranges:
        return truncate_middle(text, limit, masker)
    return _join_ranges(text, [(0, head_end), *ranges, (tail_start, len(text))], masker)
