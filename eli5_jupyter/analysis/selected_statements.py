"""Map a selection to statements of the notebook graph."""

import ast
from typing import NamedTuple

from .dataflow import NotebookGraph, Statement
from .location import Location
from .syntax import walk
lazy from .context import AnalysisContext

_MAX_TARGET_COUNT = 40


class Target(NamedTuple):
    """A selected statement, with the names that the selected part of it reads."""

    statement: Statement
    names: tuple[str, ...]


def get_statement_location(statement: Statement) -> Location:
    return Location(statement.cell.number, line=statement.line, end_line=statement.end_line)


def find_counterpart(graph: NotebookGraph, statement: Statement) -> Statement | None:
    """Return the statement of `graph` with the same cell and source as `statement`, from its last run."""
    counterpart = graph.find_statement(statement.cell, statement.node)
    if counterpart and counterpart.unit.text == statement.unit.text:
        return counterpart
    source = statement.source
    return next((item for item in graph.get_cell_statements(statement.cell) if item.source == source), None)


def find_targets(context: AnalysisContext) -> list[Target]:
    """Return the statements of `context.graph` that are selected, raised, or produced the selected output."""
    graph, names = context.graph, dict[Statement, dict[str, None]]()
    for region in context.regions:
        cell = region.code.cell
        for root in region.nodes[-_MAX_TARGET_COUNT:] if cell else ():
            for node in walk([root]):
                if cell and isinstance(node, ast.Name) and (statement := graph.find_statement(cell, node)):
                    is_body = (
                        statement.scope is not None
                        and isinstance(root, ast.stmt)
                        and root.lineno <= statement.scope.line
                    )
                    if not is_body and len(names) < _MAX_TARGET_COUNT:
                        read_names = names.setdefault(statement, {})
                        if node.id in statement.uses and region.is_read(node):
                            read_names[node.id] = None
    return [
        Target(statement, (*read_names, *(statement.indirect_uses if read_names else ())))
        for statement, read_names in names.items()
    ]


def find_executed_targets(context: AnalysisContext) -> tuple[NotebookGraph, list[Target]]:
    """Return the executed graph and its targets, or the document graph if the selected code has not run."""
    targets, executed = find_targets(context), context.graph.executed
    counterparts = [
        Target(item, names) for statement, names in targets if (item := find_counterpart(executed, statement))
    ]
    return (executed, counterparts) if len(counterparts) == len(targets) else (context.graph, targets)
