"""Exclude files from a search by scanning their bytes, which is much cheaper than decoding them."""

import os
import re
from collections.abc import Callable

lazy import regex

from ..file_io import OPEN_FLAGS

type ByteSearch = Callable[[bytes], object]

_CHUNK_BYTES = 120_000
_MAX_CHUNK_COUNT = 400  # a larger file goes to the text search, which can be cancelled
_NUL, _ESCAPE = 0, 0x1B
_JSON_ESCAPE_CHARACTER = r"\u001b"
_SINGLE_GROUP = re.compile(r"(?:\\b|\^)?\((?:\?:)?([^()]*)\)(?:\\b|\$)?")
_CHARACTER_CLASS = r"\[\^?(?:\\.|[^\[\]\\])+\]"
# Only syntax that cannot change the meaning of adjacent tokens. Any other syntax disables literal extraction.
_REGEX_TOKEN = re.compile(
    rf"""
    (?P<alternation>\|)
    | (?: (?P<literal>[^\\.^$*+?{{}}\[\]|()]|\\\W) | \\[bdswBDSW] | [.^$] | {_CHARACTER_CLASS}
        | \((?:\?:|(?![?*]))(?:\\.|{_CHARACTER_CLASS}|[^()\[\\])*\) )
      (?P<quantifier>(?:[*+?]|\{{\d+,?\d*\}})[?+]?)?
    """,
    re.VERBOSE,
)


def _extract_literals(pattern: str) -> list[str]:
    """Return literals such that every match of `pattern` contains one, or an empty list if none are known."""
    branches, index = [[""]], 0
    while index < len(pattern):
        token = _REGEX_TOKEN.match(pattern, index)
        if token is None:
            return []
        literal = token["literal"]
        if token["alternation"]:
            branches.append([""])
        # Printable ASCII has the same bytes in every encoding except UTF-16 and UTF-32.
        elif literal and not token["quantifier"] and literal.isascii() and literal.isprintable():
            branches[-1][-1] += literal[-1]
        else:
            branches[-1].append("")
        index = token.end()
    longest_literals = [max(literals, key=len) for literals in branches]
    return longest_literals if all(longest_literals) else []


def _unwrap_group(pattern: str) -> str:
    """Return `a|b` for `(a|b)` or `^(a|b)$`."""
    match = _SINGLE_GROUP.fullmatch(pattern)
    return match[1] if match else pattern


def _compile_searches(literals: list[str]) -> list[ByteSearch]:
    """Return one search per literal, because `regex` uses its fast scan only for a plain literal."""
    return [regex.compile(regex.escape(literal.encode()), regex.IGNORECASE).search for literal in literals]


class Prefilter:
    """Reject a file only if no line of it can match `pattern`. The methods may raise `OSError`."""

    def __init__(self, pattern: str, may_match: Callable[[str], bool]) -> None:
        self._may_match = may_match
        pattern = pattern.removeprefix("(?i)")
        literals = _extract_literals(pattern) or _extract_literals(_unwrap_group(pattern))
        self._overlap_bytes = max(map(len, [*literals, _JSON_ESCAPE_CHARACTER]))
        self._text_searches = _compile_searches(literals)
        # JSON escapes punctuation and HTML outputs lose their tags, so only alphanumeric runs are reliable.
        words = [max(re.split(r"\W", literal), key=len) for literal in literals]
        self._json_searches = _compile_searches([*words, _JSON_ESCAPE_CHARACTER]) if words else []

    def scan_file(self, path: str) -> tuple[bool, bytes]:
        """Return whether the text file `path` may match, and its first chunk."""
        if self._text_searches:
            return self._scan_chunks(path, self._text_searches)
        with os.fdopen(os.open(path, OPEN_FLAGS), "rb", buffering=0) as file:
            head = file.read(_CHUNK_BYTES)
        is_plain = head.isascii() and not (_NUL in head or _ESCAPE in head or b"\r" in head)
        return len(head) == _CHUNK_BYTES or not is_plain or self._may_match(head.decode()), head

    def scan_notebook(self, path: str) -> bool:
        """Return whether the notebook `path` may match."""
        return not self._json_searches or self._scan_chunks(path, self._json_searches)[0]

    def _scan_chunks(self, path: str, searches: list[ByteSearch]) -> tuple[bool, bytes]:
        descriptor, head, overlap = os.open(path, OPEN_FLAGS), b"", b""
        try:
            for _ in range(_MAX_CHUNK_COUNT):
                chunk = os.read(descriptor, _CHUNK_BYTES)
                if not chunk:
                    return False, head
                head, chunk = head or chunk, overlap + chunk
                # UTF-16 and ANSI escape sequences both put bytes between the characters of a literal.
                if _NUL in chunk or _ESCAPE in chunk:
                    return True, head
                for search in searches:
                    if search(chunk):
                        return True, head
                overlap = chunk[-self._overlap_bytes :]
            return True, head
        finally:
            os.close(descriptor)
