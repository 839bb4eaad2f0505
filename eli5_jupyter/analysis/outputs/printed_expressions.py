"""Find the expression that a `print` call wrote at an offset of a stream output."""

import ast
import re
from collections.abc import Iterator
from string import Formatter
from typing import NamedTuple

from ..dataflow import NotebookGraph, Statement
from .table import Line
lazy from ...notebook.model import Cell

_MAX_PRINT_COUNT = 60
_MAX_PART_COUNT = 30
_PERCENT_FIELD = re.compile(r"(%[-+ #0]*\d*(?:\.\d+)?[sdfgeri%])")


class Expression(NamedTuple):
    statement: Statement
    node: ast.expr


type Part = str | ast.expr


class LineTemplate(NamedTuple):
    """One line of a `print` call: literal text and expressions."""

    statement: Statement
    parts: list[Part]

    @property
    def literal_length(self) -> int:
        return sum(len(part.strip()) for part in self.parts if isinstance(part, str))

    @property
    def expressions(self) -> list[Expression]:
        return [Expression(self.statement, part) for part in self.parts if not isinstance(part, str)]

    def match_line(self, line: Line) -> list[tuple[range, Expression]] | None:
        """Return the range that each expression occupies in the output, or None if `line` differs."""
        pattern = ""
        for index, part in enumerate(self.parts):
            following = self.parts[index + 1] if index + 1 < len(self.parts) else None
            if isinstance(part, str):
                pattern += "" if index else r"\s*+" + _escape_literal(part)
            elif following is None or (not str(following).strip() and index + 2 == len(self.parts)):
                pattern += r"\s*+(.*)"
            elif isinstance(following, str) and following.strip():
                pattern += rf"\s*+(?>(.*?){_escape_literal(following)})"
            else:
                pattern += r"\s*+(\S++)"
        match = re.fullmatch(pattern + r"\s*+", line.text)
        if not match:
            return None
        spans = (match.span(group) for group in range(1, len(self.expressions) + 1))
        ranges = [range(line.start + start, line.start + end) for start, end in spans]
        return list(zip(ranges, self.expressions, strict=True))


def _escape_literal(text: str) -> str:
    return r"\s*+".join(map(re.escape, text.split()))


def _split_expression(node: ast.expr, depth: int = 0) -> list[Part]:
    """Return the literal text and the expressions of a formatted or concatenated string."""
    parts: list[Part] = []
    match node:
        case ast.Constant(value=str() as text):
            return [text]
        case ast.JoinedStr(values=values):
            return [part for value in values for part in _split_expression(value)]
        case ast.FormattedValue(value=value) | ast.Call(func=ast.Name(id="str"), args=[value]):
            return [value]
        case ast.BinOp(
            left=ast.Constant(value=str() as text), op=ast.Mult(), right=ast.Constant(value=int() as count)
        ):
            return [text[:200] * min(count, 200)]
        case ast.BinOp(left=left, op=ast.Add(), right=right) if depth < _MAX_PART_COUNT:
            parts = _split_expression(left, depth + 1) + _split_expression(right, depth + 1)
            return parts if any(isinstance(part, str) for part in parts) else [node]
        case ast.BinOp(left=ast.Constant(value=str() as text), op=ast.Mod(), right=right):
            arguments = iter(right.elts if isinstance(right, ast.Tuple) else [right])
            for index, substring in enumerate(_PERCENT_FIELD.split(text)):
                parts.append("%" if substring == "%%" else next(arguments, node) if index % 2 else substring)
            return parts
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str() as text), attr="format")):
            return _split_format_call(text, node)
    return [node]


def _split_format_call(template: str, call: ast.Call) -> list[Part]:
    arguments = {str(index): argument for index, argument in enumerate(call.args)}
    arguments |= {keyword.arg or "": keyword.value for keyword in call.keywords}
    parts: list[Part] = []
    field_indexes = map(str, range(len(template)))
    try:
        for literal, name, _, _ in Formatter().parse(template):
            parts += (
                [literal] if name is None else [literal, arguments.get(name or next(field_indexes), call)]
            )
    except ValueError:
        return [call]
    return parts


def _build_templates(statement: Statement, call: ast.Call) -> Iterator[LineTemplate]:
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    separator = _split_expression(options["sep"]) if "sep" in options else [" "]
    parts = [part for argument in call.args for part in (*separator, *_split_expression(argument))]
    lines: list[list[Part]] = [[]]
    for part in parts[len(separator) :]:
        substrings: list[Part] = [*part.split("\n")] if isinstance(part, str) else [part]
        for index, substring in enumerate(substrings):
            if index:
                lines.append([])
            if isinstance(substring, str) and lines[-1] and isinstance(lines[-1][-1], str):
                lines[-1][-1] += substring
            else:
                lines[-1].append(substring)
    for line_parts in lines:
        if len(line_parts) <= _MAX_PART_COUNT:
            yield LineTemplate(statement, line_parts)


def find_line_templates(graph: NotebookGraph, cell: Cell) -> list[LineTemplate]:
    """Return the lines that `cell`, and the notebook functions that it calls, can print."""
    statements = dict.fromkeys(graph.get_cell_statements(cell))
    for statement in list(statements):
        for name in statement.uses:
            definition = graph.find_definition(statement, name)
            if definition and isinstance(definition.node, ast.FunctionDef) and definition not in statements:
                statements |= dict.fromkeys([definition, *graph.get_body(definition)])
    templates: list[LineTemplate] = []
    for statement in statements:
        match statement.node:
            case ast.Expr(value=ast.Call(func=ast.Name(id="print" | "pprint")) as call):
                templates += _build_templates(statement, call)
    return templates if len(templates) <= 4 * _MAX_PRINT_COUNT else []
