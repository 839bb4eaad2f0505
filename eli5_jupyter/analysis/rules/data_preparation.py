"""Statements that were meant to clean a column, but did not reach the data that failed."""

import ast

from ..data_columns import Column, get_selected_labels
from ..expression import Expression, create_expression
from ..failure import create_message
from ..messages import Message
from ..selected_statements import get_statement_location

_MAX_SCANNED_USES = 100


def describe_later_change(column: Column) -> Message | None:
    """Return a statement that assigns `column` in a table after the failing data was taken from it."""
    owner = column.owner
    for step in owner.lineage:
        source, use = step.statement, owner.statement
        if not (
            isinstance(step.node, ast.Name) and source and use and source is not use and source.definitions
        ):
            continue
        end = step.graph.find_next_definition(source, step.code)
        for statement in step.graph.find_later_mutations(source, step.code, _MAX_SCANNED_USES):
            is_same_table = end is None or statement.index < end.index
            keys = {mutation.key for mutation in statement.summary.mutations if mutation.name == step.code}
            if source.index < statement.index < use.index and is_same_table and column.label in keys:
                return create_message(
                    "data.changed_later",
                    location=get_statement_location(statement),
                    label=column.label,
                    table=step,
                    name=owner,
                    definition=get_statement_location(source),
                )
    return None


def describe_ineffective_cleaning(column: Column) -> Message | None:
    """Return a chained in-place `fillna` of `column`, or a `dropna` whose `subset` leaves it out."""
    for step in column.owner.lineage:
        for call in (step, *step.iter_mutating_calls()):
            subset = call.keywords.get("subset") if call.name == "dropna" else None
            if subset and subset.labels and column.label is not None and column.label not in subset.labels:
                return create_message(
                    "data.other_subset", step=call, location=call.location, subset=subset.labels
                )
        if call_expression := _find_chained_fill(step, column.label):
            return create_message(
                "data.chained_fill", step=call_expression, location=call_expression.location, table=step
            )
    return None


def _find_chained_fill(variable: Expression, label: object) -> Expression | None:
    definition, use = variable.defining_statement, variable.statement
    if definition is None or use is None:
        return None
    for statement in variable.graph.get_uses(variable.code)[-_MAX_SCANNED_USES:]:
        if isinstance(statement.node, ast.Expr) and definition.index < statement.index < use.index:
            call = create_expression(variable.context, statement, statement.node.value)
            is_in_place = (
                call.name in ("fillna", "ffill", "interpolate", "dropna") and "inplace" in call.keywords
            )
            if is_in_place and call.receiver and get_selected_labels(call.receiver) == [label]:
                return call
    return None
