"""Errors of a cell that starts from what an earlier execution left in its variables."""

import copy
from collections.abc import Iterator
from dataclasses import replace

from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..failure import Failure, failure_rule
from ..location import Location
from ..messages import Message, join_messages
from ..rule import exception_rule, get_rules
from ..selected_statements import find_executed_targets
from .reused_names import explain_reused_name
from .state_errors import explain_unavailable_column

_MAX_SLICE_LENGTH = 200
_SECOND_RUN_RULE_ID = "second-run-effect"


@exception_rule("second-run", kind="stale", priority=20)
def explain_second_run(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report that the failed statement reads a value that a successful run of the same cell changed."""
    if not context.cell or (context.graph.execution_order or []).count(context.cell.number) < 2:
        return
    graph, targets = find_executed_targets(context)
    targets = [target for target in targets if target.statement.scope is None]
    if not targets or graph is context.graph:
        return
    statement = targets[-1].statement
    upstream = graph.compute_joint_slice(targets, _MAX_SLICE_LENGTH)
    current = [statement, *(item for item in upstream if item.unit is statement.unit)]
    labels = frozenset[str]().union(*(item.summary.labels for item in current))
    for writer in reversed([item for item in upstream if item.unit is not statement.unit]):
        if writer.cell.number != statement.cell.number:
            return  # another cell changed an input after that run
        names = {name for item in current for name, other in graph.find_dependencies(item) if other is writer}
        paths = [name for name in writer.definitions if name in names] + [
            f"{item.name}[{item.key!r}]" if item.key else item.name
            for item in graph.get_mutations(writer)
            if item.name in statement.uses and (not item.key or item.key in labels)
        ]
        if paths and not writer.is_import and not any(explain_unavailable_column(context, exception)):
            cell = Location(statement.cell.number)
            message = join_messages(
                Message("state.second_run", cell=cell, name=paths[0]), Message("state.restart", cell=cell)
            )
            yield context.quote_statement(message, writer.unit, writer.node, subject=paths[0])
            return


def find_library_cause(context: AnalysisContext, exception: ExceptionInfo) -> Fact | None:
    """Return the first cause that the rules without a `kind` give for `exception` in a copy of `context`."""
    context = copy.copy(context)
    context.exception = exception
    rules = (rule for rule in get_rules("exception") if rule.role == "cause" and not rule.kind)
    return next(
        (fact for rule in rules if rule.id != _SECOND_RUN_RULE_ID for fact in rule.run(context)), None
    )


@failure_rule(_SECOND_RUN_RULE_ID, "", priority=21)
def explain_effect_of_second_run(failure: Failure) -> Fact | None:
    """Give the usual cause without its fix, which would break the code for a first run."""
    context, exception = failure.context, failure.context.exception
    fact = (
        find_library_cause(context, exception)
        if exception and any(explain_second_run(context, exception))
        else None
    )
    return fact and replace(fact, fix=None)


@exception_rule("name-reused-for-table", "AttributeError", priority=23)
def explain_name_reused_for_table(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Apply `name-reused` to objects whose `__getattr__` raises the error in library code."""
    if exception.is_from_library:
        yield from explain_reused_name(context, exception)
