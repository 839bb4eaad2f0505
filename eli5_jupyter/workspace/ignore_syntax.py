"""Convert a line of `.gitignore` or `.eli5ignore` to glob patterns."""

import os
import re
import unicodedata
from pathlib import PureWindowsPath

lazy import bracex

_MAX_BRACE_EXPANSIONS = 32
_BRACKET_EXPRESSION = re.compile(
    r"\\.|\[[!^]?\]?(?:\[:(?:alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]"
    r"|\\.|(?!\[:)[^\]])*+\]"
)
_CHARACTER_RANGE = re.compile(r"([^\[!^])-([^\]])")
# A backslash before any other character is a Windows separator, because that character needs no escape.
_ESCAPE_OR_SEPARATOR = re.compile(r"(\\[ #!*?\[\]])|\\+")
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]+")


def normalize_path(path: str) -> str:
    """Normalize the letter case, separators and Unicode form of `path` for matching."""
    return unicodedata.normalize("NFC", path.lower().replace(os.sep, "/"))


def expand_braces(pattern: str) -> list[str]:
    """Expand `*.{py,r}` to `*.py` and `*.r`. Raise `ValueError` if there are too many expansions."""
    try:
        return bracex.expand(pattern, keep_escapes=True, limit=_MAX_BRACE_EXPANSIONS)
    except bracex.ExpansionLimitException as error:
        raise ValueError(f"its braces expand to more than {_MAX_BRACE_EXPANSIONS} patterns") from error


def convert_git_pattern(pattern: str) -> str:
    """Return the glob for a gitignore `pattern`. It starts with "/" if it is anchored to the directory."""
    if "/" not in pattern.rstrip("/"):
        return pattern
    return "/" + re.sub(r"/\*\*(/?)$", r"/**/*\1", pattern).lstrip("/")


def expand_eli5_pattern(
    pattern: str, directory: str, is_negated: bool, is_encoding_guessed: bool
) -> list[str]:
    """Return the globs for a `pattern` of the `.eli5ignore` in the normalized `directory`.

    An ambiguous pattern that excludes files gives one glob per interpretation, so that it excludes them all.
    Raise `ValueError` if `pattern` is malformed.
    """
    if not pattern:
        raise ValueError("the pattern is empty")
    uncommented = re.sub(r"\s+#.*", "", pattern)
    variants = [_ESCAPE_OR_SEPARATOR.sub(lambda match: match[1] or "/", uncommented)]
    _validate_brackets(variants[0])
    if not is_negated:
        variants += expand_braces(variants[0]) if "{" in pattern else []
        variants += [pattern, uncommented.replace("\\", "/")]
        variants += [variant.strip("\"'") for variant in variants]
        variants += [re.sub(r"(?<!\\)\[", r"\\[", variant) for variant in variants]
        if is_encoding_guessed:  # the guess can be wrong for any non-ASCII character
            variants += [_NON_ASCII_RUN.sub("[! -~]*", variant) for variant in variants]
    paths = [path for variant in filter(None, variants) for path in _resolve_pattern(variant, directory)]
    return list(dict.fromkeys(map(convert_git_pattern, paths)))


def _validate_brackets(pattern: str) -> None:
    if "[" in _BRACKET_EXPRESSION.sub("", pattern):
        raise ValueError("it has an unclosed `[` or an unknown character class")
    for expression in _BRACKET_EXPRESSION.findall(pattern):
        if any(first > last for first, last in _CHARACTER_RANGE.findall(expression)):
            raise ValueError("it has a reversed character range")


def _resolve_pattern(pattern: str, directory: str) -> list[str]:
    """Return `pattern` without `.` segments and, if it is an absolute path, also relative to `directory`."""
    if pattern.startswith("~/"):
        pattern = normalize_path(os.path.expanduser(pattern))  # noqa: PTH111 (keeps a trailing slash)
    is_outside = PureWindowsPath(pattern).drive.endswith(":") and pattern[2:3] == "/"
    if ".." in pattern.split("/") or (is_outside and not pattern.startswith(directory)):
        raise ValueError("the path must be inside the directory of the file, and relative to it")
    paths = [pattern]
    if f"{pattern}/".startswith(directory):
        paths.append("/" + pattern[len(directory) :])
    paths = [re.sub(r"(?:^|/)(?:\.?/|\.$)+", "/", path) for path in paths]
    return ["*" if path == "/" else path for path in paths]
