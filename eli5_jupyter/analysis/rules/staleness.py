"""Rules about cells whose source or order differs from what ran.

Saved execution counts are never used, since they may come from another kernel.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise

from ...notebook.model import Cell
from ..context import AnalysisContext
from ..dataflow import NotebookGraph, Statement
from ..exception import ExceptionInfo
from ..fact import Fact
from ..location import Location
from ..messages import Message, join_messages
from ..rule import exception_rule, rule
from ..selected_statements import Target, find_executed_targets, find_targets
from .state_errors import explain_unavailable_column
from .state_issues import describe_reruns, find_repeated_updates, find_stale_inputs

_MAX_ISSUE_COUNT = 2
_MAX_PLANNED_ISSUE_COUNT = 50
_MAX_REVERSED_PAIRS = 6


@exception_rule("stale-input", kind="stale", priority=80)
def check_failed_cell(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    yield from _check_edited(context)
    is_unrelated = exception.name in ("NameError", "ImportError", "ModuleNotFoundError", "KeyboardInterrupt")
    if not is_unrelated and not any(explain_unavailable_column(context, exception)):
        yield from _check_inputs(context)


@rule("stale-output", "selection", "origin", kind="stale", priority=10)
def check_selected_cell(context: AnalysisContext) -> Iterator[Fact]:
    if not context.exception:
        yield from _check_edited(context)
        yield from _check_inputs(context)


def _check_edited(context: AnalysisContext) -> Iterator[Fact]:
    if context.cell and context.cell.kind == "code" and context.is_edited(context.cell):
        yield Fact(Message("state.edited", cell=Location(context.cell.number)))


def _check_inputs(context: AnalysisContext) -> Iterator[Fact]:
    """Yield the nearest issues in the backward slice. The first fact also says which cells to run."""
    if not context.regions or _is_in_document_order(context):
        return
    targets = find_targets(context)
    statements = _compute_slice(context.graph, targets)
    upstream = context.graph.compute_joint_slice(targets)
    graph, executed_targets = find_executed_targets(context)
    executed = [] if graph is context.graph else _compute_slice(graph, executed_targets)
    issues = chain(find_repeated_updates(context, executed), find_stale_inputs(context, targets, upstream))
    all_issues = list(islice(issues, _MAX_PLANNED_ISSUE_COUNT))
    for index, issue in enumerate(all_issues[:_MAX_ISSUE_COUNT]):
        fact = issue.fact
        if index == 0:
            fact = replace(
                fact, message=join_messages(fact.message, describe_reruns(context, all_issues, statements))
            )
        yield fact


def _is_in_document_order(context: AnalysisContext) -> bool:
    """Return whether the cells down to the selected one ran once each, in order, unedited and error-free."""
    last_number = context.cell.number if context.cell else 0
    cells = [cell for cell in _get_nonempty_cells(context) if cell.number <= last_number]
    numbers = [cell.number for cell in cells]
    order = [
        number
        for number in context.graph.execution_order or ()
        if context.selection.cells[number - 1].kind == "code"
    ]
    is_ordered = order[: len(numbers)] == numbers and all(
        number > last_number for number in order[len(numbers) :]
    )
    return is_ordered and not any(
        context.is_edited(cell) or (cell.error and cell is not context.cell) for cell in cells
    )


def _compute_slice(graph: NotebookGraph, targets: list[Target]) -> list[Statement]:
    """Return the statements of `targets` and of their backward slices, in graph order."""
    statements = {target.statement for target in targets}
    statements.update(graph.compute_joint_slice(targets))
    return sorted(statements, key=lambda statement: statement.index)


def _get_nonempty_cells(context: AnalysisContext) -> list[Cell]:
    """Return the code cells that have source. An empty cell is never executed, so it cannot be stale."""
    return [cell for cell in context.symbols.cells if cell.source.strip()]


def find_edited_cells(context: AnalysisContext) -> list[Cell]:
    return [cell for cell in _get_nonempty_cells(context) if context.is_edited(cell)]


def find_reversed_pairs(context: AnalysisContext) -> list[tuple[Cell, Cell]]:
    """Return each executed cell that ran after the next executed cell below it, paired with that cell."""
    executed = [
        (order, cell) for cell in _get_nonempty_cells(context) if (order := context.get_execution_order(cell))
    ]
    return [(upper, lower) for (first, upper), (second, lower) in pairwise(executed) if first > second]


def describe_notebook_state(context: AnalysisContext) -> Iterator[Fact]:
    if edited := [Location(cell.number) for cell in find_edited_cells(context)]:
        yield Fact(Message("state.edited_cells", cells=edited), kind="stale")
    for upper, lower in find_reversed_pairs(context)[:_MAX_REVERSED_PAIRS]:
        yield Fact(
            Message("state.reversed", upper=Location(upper.number), lower=Location(lower.number)),
            kind="stale",
        )
    unexecuted = [
        Location(cell.number)
        for cell in _get_nonempty_cells(context)
        if not context.get_execution_order(cell)
    ]
    if context.selection.all_runs_seen and unexecuted:
        yield Fact(Message("state.unexecuted_cells", cells=unexecuted), kind="stale")
