"""Causes of errors about missing or infinite values."""

import ast
import re

from ..data_columns import (
    Column,
    find_column_assignment,
    find_columns,
    get_selected_labels,
    get_table_column,
    select_columns,
)
from ..discarded_results import describe_discarded_result
from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message, join_messages
from .data_elements import list_iterated_inputs
from .data_empty import describe_row_filter
from .data_preparation import describe_ineffective_cleaning, describe_later_change
from .estimator_features import describe_training_step
from .estimator_state import STATSMODELS_CLASSES

_MAX_DESCRIBED_COLUMNS = 4
# Operations that introduce missing values, and the catalogue key that says how.
_MISSING_VALUE_SOURCES = frozendict(
    shift="shifted",
    diff="shifted",
    pct_change="shifted",
    rolling="windowed",
    map="unmapped",
    cut="unbinned",
    reindex="unmatched",
    unstack="unmatched",
    pivot="unmatched",
    pivot_table="unmatched",
    asfreq="unmatched",
)
_NON_FINITE_ERRORS = (
    r"contains? (?:NaN|inf)|non-finite|convert (?:float NaN|float infinity|NA) to integer|containing NA"
    r"|np\.nan is an invalid|infs? or [Nn]a[Nn]s|SVD did not converge|not finite|must be finite|NaN or Inf"
    r"|value of NA is ambiguous|not 'NAType'|only finite values|missing values encoded as NaN"
    r"|for unary ~: '(?:float|NoneType)'"
)


def describe_missing_values(inputs: list[Expression]) -> Message | None:
    """Return the columns of `inputs` that have missing values, and the step that introduced them."""
    columns = select_columns(inputs, lambda column: column.profile and column.profile.missing_count)
    if not columns:
        return None
    sentences = [
        Message("data.missing", column=item.describe(), count=item.describe_count(item.profile.missing_count))
        for item in columns[:_MAX_DESCRIBED_COLUMNS]
        if item.profile
    ]
    if remaining := [column.label for column in columns[_MAX_DESCRIBED_COLUMNS:]]:
        sentences.append(Message("data.more_missing", labels=remaining))
    origin = _describe_missing_origin(columns[0].owner, columns[0].label)
    return join_messages(*sentences, *filter(None, [origin]))


def _describe_missing_origin(owner: Expression, label: object) -> Message | None:
    assigned = find_column_assignment(owner, label) if label is not None else None
    steps = [*assigned.iter_descendants()] if assigned else []
    for step in [*steps, *owner.lineage]:
        if step.name in ("dropna", "fillna", "drop_nulls"):
            break
        key = _MISSING_VALUE_SOURCES.get(step.name) if step.is_call else None
        if step.name == "map" and not (step.operands and step.operands[0].type_name in ("dict", "Series")):
            key = None
        elif (errors := step.keywords.get("errors")) and errors.literal == "coerce":
            key = "coerced"
        elif step.name == "concat" and (axis := step.keywords.get("axis")) and axis.literal in (1, "columns"):
            key = "aligned" if _has_unequal_inputs(step) else None
        elif (
            assigned and step.node is assigned.node and step.name == "Series" and "index" not in step.keywords
        ):
            key = "aligned"
        elif (
            step.operator is ast.Div
            and step.operands[1].resolved.name == "std"
            and _is_all_missing(owner, label)
        ):
            key = "no_spread"
        elif (
            (how := step.keywords.get("how"))
            and how.literal == "left"
            and (right := step.get_parameter("right"))
        ):
            key = "unmatched" if any(item.label == label for item in find_columns(right)) else None
        if key and (assigned is None or step in steps or key == "no_spread"):
            return create_message(f"data.{key}", step=step, location=step.location)
    return None


def _has_unequal_inputs(concatenation: Expression) -> bool:
    """Return whether the result of `concatenation` has more rows than an input, or rows were filtered."""
    tables = concatenation.operands[0].resolved.operands if concatenation.operands else []
    return len({table.length for table in tables} - {None}) > 1 or any(
        describe_row_filter(table) or any(step.unpacking for step in table.lineage) for table in tables
    )


def _is_all_missing(owner: Expression, label: object) -> bool:
    column = get_table_column(owner, label)
    return bool(column and column.profile and column.profile.distinct_count == 0)


def _describe_function_input(subject: Expression) -> Message | None:
    """Return the missing values in the arguments of the notebook function that computed `subject`."""
    call = subject.lineage[-1]
    function = call.operation.function if call.operation else None
    if function is None:
        return None
    labels = {label for statement in call.graph.get_body(function) for label in statement.summary.labels}
    for column in select_columns(
        call.operands, lambda item: item.label in labels and item.profile and item.profile.missing_count
    ):
        count = column.describe_count(column.profile.missing_count if column.profile else 0)
        return Message("data.missing", column=column.describe(), count=count)
    return None


def describe_infinite_values(inputs: list[Expression]) -> Message | None:
    """Return the first column of `inputs` that has infinite values, and the operation that produced them."""
    for column in select_columns(inputs, lambda column: column.profile and column.profile.infinite_count):
        count = column.describe_count(column.profile.infinite_count if column.profile else 0)
        message = Message("data.infinite", column=column.describe(), count=count)
        return join_messages(message, *filter(None, [_describe_infinite_origin(column.owner, column.label)]))
    return None


def _describe_infinite_origin(owner: Expression, label: object) -> Message | None:
    value = (find_column_assignment(owner, label) if label is not None else None) or owner.resolved
    for step in (*value.iter_descendants(), *owner.lineage):
        is_division = step.operator is ast.Div and step.operands[1].literal is None
        if step.name == "pct_change":
            return create_message("data.change_from_zero", step=step, location=step.location)
        if is_division or (step.name in ("log", "log2", "log10") and step.operands):
            return create_message(
                "data.infinite_at_zero", step=step, location=step.location, operand=step.operands[-1]
            )
    return None


def _describe_without_profile(subject: Expression, is_infinite: bool) -> list[Message | None]:
    labels = [column.label for column in find_columns(subject) if column.label is not None]
    labels = labels or next(filter(None, map(get_selected_labels, subject.lineage)), [])
    describe_origin = _describe_infinite_origin if is_infinite else _describe_missing_origin
    origins = (describe_origin(subject, label) for label in labels[:20] or [None])
    return [
        create_message("data.has_infinite" if is_infinite else "data.has_missing", name=subject),
        Message("data.candidate_columns", labels=labels) if len(labels) > 1 else describe_definition(subject),
        next(filter(None, origins), None) or (None if is_infinite else _describe_function_input(subject)),
    ]


def _find_subject(failure: Failure) -> Expression | None:
    """Return the argument that the message names as `X`, `y`, `exog` or `endog`, or the converted object."""
    if call := failure.find_call("astype"):
        return call.receiver
    model = next(filter(None, (item.find_step(*STATSMODELS_CLASSES) for item in failure.candidates)), None)
    if model and "exog contains" in failure.message:
        return model.get_argument(1, "exog")
    call = failure.find_call(r"(fit|predict|transform|score|cross_val)\w*")
    if call and (role := re.search(r"Input (X|y) contains", failure.message)):
        return call.get_argument("Xy".index(role[1]) + call.name.startswith("cross_val"), role[1])
    return None


@failure_rule("non-finite-values", _NON_FINITE_ERRORS)
def explain_non_finite_values(failure: Failure) -> Fact | None:
    subject, call = _find_subject(failure), failure.find_call()
    inputs = [subject] if subject else [*failure.inputs, *failure.outer.inputs]
    if "containing NA" in failure.message or "NA is ambiguous" in failure.message:
        inputs = [*(item for item in failure.outer.expressions if item.type_name == "Series"), *inputs]
    is_infinite = "infinity" in failure.message and "NaN," not in failure.message
    if subject and subject.type_name == "Series" and not find_columns(subject) and " inf" in failure.message:
        steps = (step.name for step in subject.lineage if step.name not in ("round", "copy"))
        is_infinite = is_infinite or next(steps, "") == "dropna"
    finding = (None if is_infinite else describe_missing_values(inputs)) or describe_infinite_values(inputs)
    if finding is None and subject is None:
        # Without a profile, the only pandas input must be the one with such values.
        tables = [item for item in (call.inputs if call else ()) if item.type_name in ("Series", "DataFrame")]
        is_only_input = (
            call and len([item for item in call.inputs if item.literal is None and not item.reference]) == 1
        )
        if not (tables and is_only_input) or any(column.profile for column in find_columns(tables[0])):
            return None
        subject = tables[0]
    sentences = [finding] if finding or not subject else _describe_without_profile(subject, is_infinite)
    if "to integer" in failure.message and not is_infinite:
        # Not every function accepts the type `Int64`.
        is_outermost = call and call.node is getattr(
            failure.statement and failure.statement.node, "value", None
        )
        fix = _fix_integer_cast(call, inputs) if is_outermost else None
        return create_fact(*sentences, Message("data.integer_needs_value"), fix=fix)
    if mask := next(
        (item for item in inputs if item.name in ("contains", "startswith", "endswith", "match")), None
    ):
        fix = mask.create_fix(mask.format_call({"na": "False"}))
        return create_fact(*sentences, create_message("data.mask_has_missing", mask=mask), fix=fix)
    discarded = (
        None
        if is_infinite or not inputs
        else describe_discarded_result(
            subject or next((item for item in inputs if find_columns(item)), inputs[0]),
            ("dropna", "fillna", "ffill", "interpolate"),
        )
    )

    incomplete = select_columns(inputs, lambda item: item.profile and item.profile.missing_count)
    skipped = describe_training_step(failure, incomplete[0].label) if incomplete else None
    if incomplete and not skipped:
        skipped = describe_later_change(incomplete[0]) or describe_ineffective_cleaning(incomplete[0])
    return create_fact(*sentences, discarded or skipped, subject=subject)


def _fix_integer_cast(call: Expression | None, inputs: list[Expression]) -> Fix | None:
    columns = find_columns(inputs[0]) if inputs else []
    if not (call and call.name == "astype" and call.operands and columns and all(map(_is_integral, columns))):
        return None
    is_pandas = call.receiver and call.receiver.type_name in ("Series", "DataFrame")
    return (
        call.operands[0].create_fix("'Int64'") if is_pandas and call.operands[0].type_name != "dict" else None
    )


def _is_integral(column: Column) -> bool:
    profile = column.profile
    is_complete = profile and profile.kind == "number" and not column.is_sample
    return bool(profile and is_complete and not (profile.fractional_count or profile.infinite_count))


@failure_rule("missing-value-as-float", r"'float'|got float|not float|float found")
def explain_missing_value_in_text(failure: Failure) -> Fact | None:
    """Report NaN in a text column that is processed element by element."""
    inputs = list_iterated_inputs(failure) + [
        item.operands[0]
        for item in failure.outer.expressions
        if item.name in ("join", "sorted", "unique") and item.operands
    ]
    text_inputs = [item for item in inputs if [column.is_text for column in find_columns(item)] == [True]]
    finding = describe_missing_values(text_inputs)
    return create_fact(finding, Message("data.missing_is_float")) if finding else None
