"""Validate and compile the regular expressions and globs that a model supplies."""

import re
from pathlib import PureWindowsPath

lazy import regex

from ..errors import WorkspaceError
from ..ignore import MATCH_TIMEOUT_S, translate_glob
from ..ignore_syntax import expand_braces, normalize_path

_MAX_PATTERN_CHARS = 500
_MAX_COMPILED_SIZE = 50_000
_MAX_WILDCARD_COUNT = 8
_ESCAPE_SEQUENCE = re.compile(r"\\.", re.DOTALL)
_MIN_REPEAT_COUNT = re.compile(r"([)\s]?)\{([\d\s]+)[,}]")
_RECURSION = re.compile(r"\(\?(?:[R&]|[-+]?\d|P[>&])")


def _estimate_compiled_size(source: str) -> int:
    """Return an upper bound. Compilation unrolls counted repeats, and the timeout does not apply to it."""
    size, factor = len(source), 1
    for group_end, digits in _MIN_REPEAT_COUNT.findall(_ESCAPE_SEQUENCE.sub("x", source)):
        count = int("0" + "".join(digits.split()))
        if group_end:
            factor *= count or 1
        else:
            size += count
    return size * factor


def compile_regex(source: str) -> regex.Pattern[str]:
    """Compile `source`, case-insensitively unless it contains `(?-i)`. Raise `WorkspaceError` if unsafe."""
    if len(source) > _MAX_PATTERN_CHARS:
        raise WorkspaceError("BAD_PATTERN", f"`pattern` exceeds {_MAX_PATTERN_CHARS} characters.")
    if "\n" in source:
        raise WorkspaceError("BAD_PATTERN", "`pattern` contains a newline, but is matched per line.")
    if _RECURSION.search(_ESCAPE_SEQUENCE.sub("x", source)):  # can allocate a gigabyte before the timeout
        raise WorkspaceError("BAD_PATTERN", "`pattern` must not be recursive.")
    if _estimate_compiled_size(source) > _MAX_COMPILED_SIZE:
        raise WorkspaceError("BAD_PATTERN", "The repeat counts in `pattern` are too large; use + or *.")
    try:
        return regex.compile(source, regex.IGNORECASE | regex.MULTILINE, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        message = f"Invalid regular expression: {error}. Escape a literal ( [ * + or ? with a backslash."
        raise WorkspaceError("BAD_PATTERN", message) from error


def _anchor_glob(pattern: str) -> str:
    """Return `pattern` relative to the root. Without a slash before its end, it matches at any depth."""
    if pattern in (".", "./"):
        return "**"
    return pattern.removeprefix("./") if "/" in pattern.rstrip("/") else f"**/{pattern}"


class GlobFilter:
    """Match relative paths like a line of `.gitignore`, but case-insensitively and with brace expansion."""

    def __init__(self, source: str) -> None:
        path = PureWindowsPath(source)
        if path.anchor or ".." in path.parts or path.parts[:1] == ("~",):
            raise WorkspaceError("OUTSIDE_WORKSPACE", "A glob must not leave the workspace root.")
        if len(source) > _MAX_PATTERN_CHARS:
            raise WorkspaceError("BAD_PATTERN", f"The glob exceeds {_MAX_PATTERN_CHARS} characters.")
        try:
            patterns = expand_braces(normalize_path(source.replace("\\", "/")))
            if any(pattern.replace("**", "*").count("*") > _MAX_WILDCARD_COUNT for pattern in patterns):
                raise ValueError(f"it has more than {_MAX_WILDCARD_COUNT} wildcards")
            patterns = [_anchor_glob(pattern) for pattern in patterns]
            self._literal_prefixes = [re.split(r"[*?\[]", pattern)[0] for pattern in patterns]
            # Brackets are more often part of a name than a character class, so accept both interpretations.
            patterns += [pattern.replace("[", r"\[") for pattern in patterns if "[" in pattern]
            patterns += [f"{pattern.rstrip('/')}/**/*" for pattern in patterns if not pattern.endswith("**")]
            self._pattern = regex.compile(
                "|".join(map(translate_glob, patterns)) or "(?!)", cache_pattern=False
            )
        except (ValueError, regex.error) as error:
            raise WorkspaceError("BAD_PATTERN", f"Invalid glob: {error}.") from error

    def match_file(self, path: str) -> bool:
        """Return whether the glob matches `path` or one of its directories."""
        try:
            return bool(self._pattern.match(normalize_path(path), timeout=MATCH_TIMEOUT_S))
        except TimeoutError:
            raise WorkspaceError("BAD_PATTERN", "Matching the glob timed out; use fewer wildcards.") from None

    def may_contain_matches(self, directory: str) -> bool:
        """Return whether a path below `directory`, which ends in a slash, can match."""
        directory = normalize_path(directory)
        return any(
            directory.startswith(prefix) or prefix.startswith(directory) for prefix in self._literal_prefixes
        )
