"""Compute the flowchart of Python source from its syntax tree."""

import ast
import textwrap
import warnings
from collections.abc import Sequence

from .flowchart import Flowchart

type _Exits = list[tuple[int, str]]  # the (source index, label) of each edge that still needs a target

# The labels of a true condition, a false one, a loop's next item, and the end of the program.
_LABELS = frozendict(en=("yes", "no", "next", "end"), zh=("是", "否", "下一个", "结束"))
_UNSUPPORTED_STATEMENTS = (ast.Try, ast.TryStar, ast.Match, ast.ClassDef)


def build_control_flow_chart(source: str, catalogue_language: str) -> Flowchart:
    """Return the flowchart of `source`; an empty one for invalid source or an unsupported statement."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(textwrap.dedent(source)).body
        if any(isinstance(node, _UNSUPPORTED_STATEMENTS) for root in statements for node in ast.walk(root)):
            return Flowchart()
        return _ControlFlowBuilder(catalogue_language).build_chart(statements)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return Flowchart()


class _ControlFlowBuilder:
    def __init__(self, catalogue_language: str) -> None:
        self._chart = Flowchart()
        self._true_label, self._false_label, self._next_label, self._end_label = _LABELS[catalogue_language]
        self._loops: list[tuple[int, _Exits]] = []  # each enclosing loop's header and `break` exits

    def build_chart(self, statements: Sequence[ast.stmt]) -> Flowchart:
        exits = self._add_block(statements, [])
        if any(label for _, label in exits):
            self._add_node(self._end_label, exits)
        return self._chart

    def _add_node(self, label: str, entries: _Exits, is_decision: bool = False) -> int:
        index = self._chart.add_node(label, is_decision)
        self._connect_exits(entries, index)
        return index

    def _connect_exits(self, exits: _Exits, target: int) -> None:
        self._chart.edges += [(source, target, label) for source, label in exits]

    def _add_block(self, statements: Sequence[ast.stmt], exits: _Exits) -> _Exits:
        for statement in statements:
            exits = self._add_statement(statement, exits)
        return exits

    def _add_statement(self, statement: ast.stmt, entries: _Exits) -> _Exits:
        match statement:
            case ast.Expr(value=ast.Constant(value=str())):  # a docstring
                return entries
            case ast.If(test=test, body=body, orelse=orelse):
                index = self._add_node(f"{ast.unparse(test)}?", entries, is_decision=True)
                true_exits = self._add_block(body, [(index, self._true_label)])
                return true_exits + self._add_block(orelse, [(index, self._false_label)])
            case ast.While() | ast.For() | ast.AsyncFor():
                return self._add_loop(statement, entries)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                # A definition does not execute its body, so the body is a separate component.
                index = self._add_node(f"{statement.name}({ast.unparse(statement.args)})", [])
                exits = self._add_block(statement.body, [(index, "")])
                if any(label for _, label in exits):
                    self._add_node(self._end_label, exits)
                return entries
            case ast.With(items=items, body=body) | ast.AsyncWith(items=items, body=body):
                index = self._add_node(f"with {', '.join(map(ast.unparse, items))}", entries)
                return self._add_block(body, [(index, "")])
        index = self._add_node(ast.unparse(statement), entries)
        match statement:
            case ast.Break() if self._loops:
                self._loops[-1][1].append((index, "break"))
            case ast.Continue() if self._loops:
                self._connect_exits([(index, "")], self._loops[-1][0])
            case ast.Return() | ast.Raise() | ast.Break() | ast.Continue():
                pass
            case _:
                return [(index, "")]
        return []

    def _add_loop(self, loop: ast.While | ast.For | ast.AsyncFor, entries: _Exits) -> _Exits:
        if isinstance(loop, ast.While):
            header, body_label, exit_label = f"{ast.unparse(loop.test)}?", self._true_label, self._false_label
        else:
            header = f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
            body_label, exit_label = self._next_label, self._end_label
        index = self._add_node(header, entries, is_decision=True)
        self._loops.append((index, []))
        self._connect_exits(self._add_block(loop.body, [(index, body_label)]), index)
        _, break_exits = self._loops.pop()
        return self._add_block(loop.orelse, [(index, exit_label)]) + break_exits
