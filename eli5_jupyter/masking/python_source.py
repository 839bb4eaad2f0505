"""Parse Python source that may be a fragment, contain IPython magics or be mixed with other text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
lazy import ast
lazy import warnings

_MAX_STATEMENT_CHARS = 4000
_MAX_STATEMENT_LINES = 12
_MAX_MODULE_CHARS = 500_000
# Indentation, prompts, diff markers, line numbers and line magics that can precede a statement.
_LINE_PREFIX = re.compile(
    r"\s*+(?:(?:>>>|\.\.\.:?|In \[\d+\]:|#+|[-+>]|(?:-+> *)?\d+:?|%time(?:it)?) \s*+"
    r"|[^\s:]++:(?:cell )?\d+:\s*+)?"
)
_MAGIC_LINE = re.compile(r"^([ \t]*+)(?:\w+ *= *)?[%!].*", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|#.*""")


class Statement(NamedTuple):
    """A parsed statement and its location in the enclosing text."""

    tree: ast.AST
    source: str  # what `tree` was parsed from
    offset: int  # add to an index in `source` to get the index in the enclosing text


def _parse_source(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def _count_open_brackets(source: str) -> int:
    code = _STRING_OR_COMMENT.sub("", source)
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def _find_line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _parse_statement(text: str, line_start: int, line_end: int) -> Statement | None:
    """Parse the statement that starts on the given line, which must contain a string literal."""
    prefix = _LINE_PREFIX.match(text, line_start, line_end)
    start, end = prefix.end() if prefix else line_start, line_end
    open_count = _count_open_brackets(text[start:end])
    for _ in range(_MAX_STATEMENT_LINES):
        if (open_count <= 0 and not text.endswith("\\", start, end)) or end == len(text):
            break
        next_end = _find_line_end(text, end + 1)
        if next_end - start > _MAX_STATEMENT_CHARS:
            break
        open_count += _count_open_brackets(text[end:next_end])
        end = next_end
    source = text[start:end]
    if "'" not in source and '"' not in source:
        return None
    # The line may also be a block header, or part of a call, a dict or a parameter list.
    for head, tail in (
        ("", ""),
        ("", "\n pass"),
        ("f(", "\n)"),
        ("{", "\n}"),
        ("def f(", "\n):0"),
        ("f(", ""),
    ):
        if tree := _parse_source(head + source + tail):
            return Statement(tree, head + source + tail, start - len(head))
    return None


def parse_statements(text: str, indexes: Iterable[int]) -> Iterator[Statement]:
    """Yield the statements with string literals that start on the lines of the sorted `indexes`."""
    line_end = -1
    for index in indexes:
        if index > line_end:
            line_start, line_end = text.rfind("\n", 0, index) + 1, _find_line_end(text, index)
            is_short = line_end - line_start <= _MAX_STATEMENT_CHARS
            if is_short and (statement := _parse_statement(text, line_start, line_end)):
                yield statement


@lru_cache(maxsize=64)
def _find_identifiers(source: str) -> frozenset[str]:
    """Return the identifiers in `source`. Empty unless it is Python and cannot be a configuration file."""
    tree = _parse_source(_MAGIC_LINE.sub(r"\1pass", source)) if len(source) <= _MAX_MODULE_CHARS else None
    nodes = list(ast.walk(tree)) if tree else []
    if not any(isinstance(node, ast.Call | ast.alias | ast.arguments | ast.ClassDef) for node in nodes):
        return frozenset()
    return frozenset(
        name for node in nodes for field in ("id", "arg", "attr") if (name := getattr(node, field, None))
    )


def has_identifier(source: str, name: str) -> bool:
    """Return whether `source` uses `name` as a Python identifier."""
    if name not in source:
        return False
    # The pattern finds a binding in text that does not parse as a whole.
    binding = (
        rf"^[ \t]*+(?:(?:\w++, *+){{0,8}}{name}(?:, *+\w++){{0,8}} *+=(?!=)"
        rf"|(?:def|class|import|from \S++ import|for|with)\b[^\n'\"#]{{0,200}}?\b{name}\b)"
    )
    return bool(re.search(binding, source, re.MULTILINE)) or name in _find_identifiers(source)


def is_identifier_at(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is outside strings and comments on a line that looks like code."""
    before = text[max(0, start - 200) : start].rpartition("\n")[2]
    after = text[end : end + 200].partition("\n")[0]
    if any(match.end() > len(before) for match in _STRING_OR_COMMENT.finditer(before + " ")):
        return False
    return bool(
        re.search(r"(?:[(\[{.,]|\s=|\b(?:import|from|def|class|return|in|as|if|not|for))\s*$", before)
        or re.match(r"\s*[=(\[]|\.\w|[,)]", after)
    )
