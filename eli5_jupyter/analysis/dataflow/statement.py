"""A node of the notebook graph."""

import ast
from dataclasses import dataclass
from textwrap import dedent

from ...notebook.model import Cell
from ..syntax import SourceUnit
from .summary import StatementSummary


@dataclass(eq=False, slots=True, repr=False)
class Statement:
    """One statement of one cell. A compound statement stands for its header only."""

    cell: Cell
    unit: SourceUnit
    summary: StatementSummary
    index: int  # in `NotebookGraph.all_statements`
    parent: Statement | None  # the enclosing compound statement
    scope: Statement | None  # the enclosing `def` or `class`
    definitions: tuple[str, ...]  # includes the `global` assignments of notebook functions that it calls
    indirect_uses: tuple[str, ...] = ()  # the global names used by notebook functions that it refers to
    is_completed: bool = True  # false in an execution-order graph from the statement that raised onwards

    def __repr__(self) -> str:
        return f"<Statement cell {self.cell.number} line {self.line}>"

    @property
    def node(self) -> ast.stmt:
        return self.summary.node

    @property
    def line(self) -> int:
        return self.summary.node.lineno

    @property
    def end_line(self) -> int:
        """The last line of the statement, or of its header if it is compound."""
        if hasattr(self.node, "body") or isinstance(self.node, ast.Match):
            return max([self.line, *(node.end_lineno or 0 for node in self.summary.expressions)])
        return self.node.end_lineno or self.line

    @property
    def source(self) -> str:
        """The dedented source lines from `line` to `end_line`."""
        return dedent("\n".join(self.unit.lines[self.line - 1 : self.end_line]))

    @property
    def uses(self) -> tuple[str, ...]:
        return self.summary.uses

    @property
    def deletions(self) -> tuple[str, ...]:
        return self.summary.deletions

    @property
    def expressions(self) -> list[ast.expr]:
        """All expression nodes, in pre-order."""
        return self.summary.expressions

    @property
    def is_conditional(self) -> bool:
        """Whether the statement is inside a branch, loop or exception handler of its scope."""
        return bool(self.summary.blocks)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    def get_assigned_value(self, name: str) -> ast.expr | None:
        """Return the expression whose whole value this statement binds to `name`."""
        pairs: list[tuple[ast.expr | None, ast.expr]] = []
        match self.node:
            case ast.Assign(targets=targets, value=value):
                pairs += ((target, value) for target in targets)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                pairs.append((target, value))
        for pair in pairs:
            match pair:
                case ast.Name(id=target_name), value if target_name == name:
                    return value
                case ast.Tuple(elts=targets) | ast.List(elts=targets), ast.Tuple(elts=values):
                    if not any(isinstance(node, ast.Starred) for node in (*targets, *values)):
                        pairs += zip(targets, values, strict=False)
        return None
