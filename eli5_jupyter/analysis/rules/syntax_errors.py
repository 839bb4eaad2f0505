"""Causes of syntax errors."""

import re
from collections.abc import Iterable, Iterator

from ..cell_parser import MAX_PARSED_CHARS
from ..code_region import get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact, Fix
from ..messages import Message, join_messages
from ..rule import exception_rule
lazy from ..syntax_repair import SyntaxErrorInfo, find_syntax_error, repair_source
lazy from ..syntax_repair.patterns import DESCRIPTION_PATTERNS, LINE_PATTERNS, UNREPAIRED_PATTERNS

_MAX_MATCHED_CHARS = 300
_LATE_ARGUMENT = re.compile(r"""[(,] *(\w+)=[\w.'"]+, *([\w.'"]+) *[,)]""")


@exception_rule("syntax", "SyntaxError", "IndentationError", "TabError", "_IncompleteInputError", priority=10)
def explain_syntax_error(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    unit = exception.region.code
    if not (unit.cell or unit.path) or len(unit.text) > MAX_PARSED_CHARS:
        return
    # A cell that compiles got this error from `eval` or a query string, or has been corrected since.
    if (error_info := find_syntax_error(unit.text)) is None:
        return
    location = get_location(unit, error_info.line_number)
    if message := _explain_structure(error_info):
        yield Fact(message, location=location)
    elif repair := repair_source(error_info, lambda name: _is_defined(context, name)):
        edit, source = repair
        yield Fact(
            edit.message,
            location=location,
            fix=Fix(unit.cell.number, source) if unit.cell and source else None,
        )
    elif message := _explain_line(error_info):
        yield Fact(message, location=location)


def _is_defined(context: AnalysisContext, name: str) -> bool:
    graph = context.graph
    return bool(graph.get_definitions(name) or graph.unknown_definitions or name in context.live.variables)


def _explain_line(error_info: SyntaxErrorInfo) -> Message | None:
    """Return the cause that a pattern identifies, or else the token at which the parser stopped."""
    masked_line = error_info.masked_line
    if len(masked_line) > _MAX_MATCHED_CHARS:
        return None
    for pattern, key in LINE_PATTERNS:
        if re.search(pattern, masked_line):
            return Message(f"syntax.{key}", line=error_info.line_number)
    if message := _match_description(error_info, UNREPAIRED_PATTERNS):
        return message
    token = re.match(r"\w+|[^\w\s`'\"]+", masked_line[error_info.column :])
    if token and error_info.description == "invalid syntax":
        return Message("syntax.unexpected_token", token=token[0], line=error_info.line_number)
    return None


def _match_description(error_info: SyntaxErrorInfo, patterns: Iterable[tuple[str, str]]) -> Message | None:
    for pattern, key in patterns:
        if match := re.search(pattern, error_info.description):
            return Message(f"syntax.{key}", name=match[match.lastindex or 0], line=error_info.line_number)
    return None


def _explain_structure(error_info: SyntaxErrorInfo) -> Message | None:
    if message := _match_description(error_info, DESCRIPTION_PATTERNS):
        is_positional = message.key == "syntax.positional_after_keyword"
        if is_positional and (match := _LATE_ARGUMENT.search(error_info.masked_line[:_MAX_MATCHED_CHARS])):
            argument = error_info.line[slice(*match.span(2))].replace("`", "")
            return join_messages(Message("syntax.late_argument", argument=argument, name=match[1]), message)
        return message
    if clause := re.match(r"\s*(else|elif|except|finally)\b.*:$", error_info.masked_line):
        keywords = "try|except" if clause[1] in ("except", "finally") else "if|elif|for|while|except"
        if "indent" not in error_info.description and not _follows_header(error_info, keywords):
            return Message(
                "syntax.orphan_clause",
                keyword=clause[1],
                line=error_info.line_number,
                expected=keywords.partition("|")[0],
            )
    return None


def _follows_header(error_info: SyntaxErrorInfo, keywords: str) -> bool:
    """Return whether the nearest earlier line at the same or a lower indentation starts with a keyword."""
    width = len(error_info.line) - len(error_info.line.lstrip())
    for line in reversed(error_info.lines[: error_info.line_number - 1]):
        if line.strip() and not line.lstrip().startswith("#") and len(line) - len(line.lstrip()) <= width:
            return re.match(rf"\s{{{width}}}(?:{keywords})\b", line) is not None
    return False
