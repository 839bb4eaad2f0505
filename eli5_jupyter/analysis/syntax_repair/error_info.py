"""The first syntax error in a source text, and the operations that build candidate edits."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..cell_parser import find_compile_error
from ..messages import Message

_STRING_OR_COMMENT = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\])*+\1|#.*""")


class Edit(NamedTuple):
    message: Message  # why the original does not compile
    source: str
    is_unambiguous: bool = True  # False if another edit is as likely, so that no fix is offered
    is_generic: bool = False  # it makes many lines compile, so it counts only if the result can run


@dataclass(frozen=True)
class SyntaxErrorInfo:
    source: str
    description: str  # the compiler's message
    line_number: int
    column: int  # an index into `line`

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @property
    def line(self) -> str:
        return self.lines[self.line_number - 1]

    @property
    def masked_line(self) -> str:
        return mask_literals(self.line)

    def replace_line(self, text: str, line_number: int = 0) -> str:
        """Return the source with the line `line_number`, by default the failing one, replaced by `text`."""
        index = (line_number or self.line_number) - 1
        return "\n".join([*self.lines[:index], text, *self.lines[index + 1 :]])

    def replace_span(self, start: int, end: int, text: str) -> str:
        """Return the source with the columns `start` to `end` of the failing line replaced by `text`."""
        return self.replace_line(self.line[:start] + text + self.line[end:])


def find_syntax_error(source: str) -> SyntaxErrorInfo | None:
    """Return the first syntax error of the cell `source`, or None if it compiles."""
    if (error := find_compile_error(source)) is None:
        return None
    line_number = min(error.lineno or 1, source.count("\n") + 1)
    return SyntaxErrorInfo(source, error.msg, line_number, max((error.offset or 1) - 1, 0))


def mask_literals(line: str) -> str:
    """Return `line` without its comment, and with the contents of strings replaced by underscores."""

    def mask_match(match: re.Match[str]) -> str:
        return f"{match[1]}{'_' * (len(match[0]) - 2)}{match[1]}" if match[1] else ""

    return _STRING_OR_COMMENT.sub(mask_match, line).rstrip()


def get_indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
