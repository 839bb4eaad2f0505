"""Causes of errors in which a target has a single class."""

import ast

from ..data_columns import (
    describe_column_assignment,
    find_column_assignment,
    find_columns,
    get_selected_labels,
)
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message
from .data_empty import describe_row_filter, explain_condition, iter_row_filters
from .estimator_state import find_fit_call
from .estimator_targets import describe_target, find_metric_arguments, find_target


def _describe_single_class_origin(target: Expression) -> list[Message | None]:
    """Return the comparison, filter or slice that left `target` with one class."""
    columns = find_columns(target)
    labels = next(filter(None, map(get_selected_labels, target.lineage)), [])
    assignment = describe_column_assignment(columns[0]) if len(columns) == 1 else None
    for step in iter_row_filters(target):
        if any(label in step.statement.summary.labels for label in labels if step.statement):
            return [create_message("empty.filtered", name=target, step=step, location=step.location)]
    assigned = find_column_assignment(target, labels[0]) if labels else None
    for step in (*target.lineage, *(assigned.iter_descendants() if assigned else ())):
        if isinstance(step.node, ast.Compare) and (evidence := explain_condition(step)[0]):
            return [
                create_message("estimators.constant_condition", step=step, location=step.location),
                evidence,
            ]
    ordering = target.find_step("sort_values")
    if ordering and (keys := ordering.get_argument(0, "by")) and keys.labels[:1] == labels[:1] != []:
        return [
            create_message("estimators.sorted_by_target", step=ordering, location=ordering.location),
            describe_definition(target),
        ]
    return [describe_row_filter(target) or assignment or describe_definition(target)]


@failure_rule(
    "single-class",
    r"only one class|number of classes has to be greater than one|Only one class present|contains 1 class"
    r"|only one label|needs to have more than 1 class",
)
def explain_single_class(failure: Failure) -> Fact | None:
    arguments = find_target(failure) or find_metric_arguments(failure)
    if arguments is None:
        return None
    target = arguments[1]
    columns = find_columns(target)
    if len(columns) == 1 and (profile := columns[0].profile) and (profile.distinct_count or 0) > 1:
        # The whole target has several classes, so a cross-validation fold has only one.
        return create_fact(Message("estimators.single_class_fold", target=describe_target(target)))
    return create_fact(
        Message("estimators.single_class", target=describe_target(target)),
        *_describe_single_class_origin(target),
    )


@failure_rule("single-class-probabilities", r"index 1 is out of bounds for axis 1 with size 1", priority=24)
def explain_single_probability_column(failure: Failure) -> Fact | None:
    arrays = (
        item.receiver.resolved for item in failure.candidates if item.name == "__getitem__" and item.receiver
    )
    call = next((array for array in arrays if array.name == "predict_proba"), None)
    if call is None or call.receiver is None:
        return None
    fit = find_fit_call(call.receiver)
    target = fit and fit.get_argument(1, "y")
    return create_fact(
        create_message("estimators.single_probability_column", name=call.receiver),
        Message("estimators.single_class", target=describe_target(target)) if target else None,
        *(_describe_single_class_origin(target) if target else ()),
    )
