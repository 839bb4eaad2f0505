"""Find an earlier statement that computed the value a failing operation needs, but did not assign it."""

import ast
from collections.abc import Container

from .data_columns import get_selected_labels
from .expression import Expression, create_expression
from .fact import Fact
from .failure import create_fact, create_message
from .messages import Message
from .syntax import get_root_name

_MAX_SCANNED_USES = 100
_SERIES_CONVERSIONS = frozenset({"to_datetime", "to_numeric"})


def find_discarded_result(expression: Expression, names: Container[str], label: object = None) -> Fact | None:
    """Report an expression statement that calls one of `names` on a variable that `expression` derives from.

    With `label`, the call must mention that column.
    """
    for variable in expression.lineage:
        if not (isinstance(variable.node, ast.Name) and variable.statement and variable.defining_statement):
            continue
        indexes = range(variable.defining_statement.index + 1, variable.statement.index)
        for statement in variable.graph.get_uses(variable.code)[::-1][:_MAX_SCANNED_USES]:
            if statement.index not in indexes or not isinstance(statement.node, ast.Expr):
                continue
            call = create_expression(expression.context, statement, statement.node.value)
            if not call.is_call or call.name not in names or "inplace" in call.keywords:
                continue
            subject = call.get_argument(0) if call.name in _SERIES_CONVERSIONS else call.receiver
            is_relevant = label is None or label in (*statement.summary.labels, *call.keywords)
            if subject and is_relevant and get_root_name(subject.node) == variable.code:
                is_assignable = subject.code == variable.code or get_selected_labels(subject)
                return create_fact(
                    create_message("data.discarded", call=call, location=call.location, name=variable),
                    fix=call.create_fix(f"{subject.source} = {call.source}") if is_assignable else None,
                )
    return None


def add_discarded_result(fact: Fact, discarded: Fact | None) -> Fact:
    """Return `fact` followed by `discarded`, whose fix takes precedence."""
    return create_fact(fact.message, discarded.message, fix=discarded.fix or fact.fix) if discarded else fact


def describe_discarded_result(
    expression: Expression, names: Container[str], label: object = None
) -> Message | None:
    """Return the message of `find_discarded_result`, for causes where its fix may not be sufficient."""
    fact = find_discarded_result(expression, names, label)
    return fact.message if fact else None
