"""Causes of errors whose operands differ in type or length."""

import ast
import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import combinations

from ..code_region import CodeRegion
from ..context import AnalysisContext
from ..data_columns import find_columns
from ..descriptions import describe_value
from ..exception import ExceptionInfo
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule, is_explained
from ..messages import Message, format_code, join_messages
from ..rule import exception_rule
from ..runtime_values import Value
from ..syntax import get_dotted_path
from .data_empty import describe_row_filter
from .estimator_state import find_fit_call

_MAX_COMPARED_INPUTS = 8
_LENGTH_ERRORS = (
    r"inconsistent numbers of samples|same first dimension|must be the same size|same length"
    r"|must be broadcastable"
    r"|broadcast to a single shape|Length of values|Lengths must match|wrong length|[Ll]ength.* (?:not match"
    r"|mismatch)"
    r"|different sizes|inconsistent with 'x'|does not match number of samples|unequal length|equal length"
    r"|incompatible for broadcasting|ShapeError|does not match index length"
)
_PAIRING_CALLS = (
    r"fit\w*|score|plot|barh?|scatter|Series|DataFrame|pearsonr|spearmanr|\w+_(?:score|error|split|report"
    r"|matrix)"
)
# Steps whose result has another length than their input, and the catalogue key that says how.
_RESIZING_STEPS = frozendict(
    resample="resampled", groupby="grouped", unique="distinct", value_counts="distinct", convolve="convolved"
)
# Attributes of a fitted estimator, and the catalogue key that says what their length follows.
_FITTED_ATTRIBUTES = frozendict(
    labels_="per_training_row", coef_="per_feature", feature_importances_="per_feature"
)


@exception_rule("operand-mismatch", kind="clash", priority=61)
def find_operand_mismatch(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    region = exception.region
    for node in (
        region.all_nodes if exception.name.endswith("TypeError") and not is_explained(context) else ()
    ):
        match node:
            case (
                ast.BinOp(left=left, right=right)
                | ast.AugAssign(target=left, value=right)
                | ast.Compare(left=left, comparators=[right])
            ) if (left_value := region.get_value(left)) and (right_value := region.get_value(right)):
                are_named = {left_value.type, right_value.type} <= set(
                    re.findall(r"[\w-]+", exception.message)
                )
                if _are_incompatible(left_value, right_value) and (
                    are_named or _is_only_candidate(node, region)
                ):
                    yield Fact(
                        Message(
                            "mismatches.operands",
                            left=left,
                            left_value=_describe_operand(left, left_value),
                            right=right,
                            right_value=_describe_operand(right, right_value),
                        ),
                        subject=format_code(left),
                    )


def _is_only_candidate(operation: ast.AST, region: CodeRegion) -> bool:
    """Return whether no other operation in `region` can have raised. Mixed operands alone are legal."""
    operation_types = ast.BinOp | ast.AugAssign | ast.Compare | ast.Call | ast.Subscript
    return all(
        isinstance(node, ast.Call) and get_dotted_path(node.func) == "print"
        for node in region.all_nodes
        if isinstance(node, operation_types) and node is not operation and not region.get_value(node)
    )


def _are_incompatible(left: Value, right: Value) -> bool:
    # A property is never evaluated. For None, other rules report which call returned it.
    is_known = {left.type, right.type}.isdisjoint({"property", "NoneType"})
    return is_known and (left.type, left.dtype) != (right.type, right.dtype)


def _describe_operand(node: ast.AST, value: Value) -> Message:
    return describe_value(replace(value, scalar="") if isinstance(node, ast.Constant) else value)


def describe_size(expression: Expression, length: int) -> Message:
    """Return `length` with the noun that suits the first axis of `expression`."""
    shape = expression.shape
    noun = (
        "row"
        if (shape and shape[1:])
        or expression.type_name == "DataFrame"
        or expression.find_step("fit_transform")
        else "item"
        if expression.type_name in ("list", "tuple")
        else "value"
    )
    return Message(f"values.{noun}_count", count=length)


def _find_split_name(expression: Expression) -> tuple[Expression, int] | None:
    """Return the `train_test_split` result that `expression` derives from, and 0 for train or 1 for test."""
    for step in expression.lineage:
        if step.unpacking and step.unpacking[0].name == "train_test_split" and step.code in step.unpacking[1]:
            return step, step.unpacking[1].index(step.code) % 2
    return None


def _describe_resizing(expression: Expression, ignored: Container[ast.AST] = ()) -> Message | None:
    """Return the step of `expression`, other than the `ignored` nodes, that gives it a length of its own."""
    for step in (step for step in expression.lineage if step.node not in ignored):
        key = _RESIZING_STEPS.get(step.name) or (
            "shortened" if step.name == "diff" and not step.receiver else ""
        )
        if (
            step.name.endswith("transform")
            and step.receiver
            and step.receiver.type_name.endswith("Vectorizer")
        ):
            key = "vectorized_table" if step.operands and step.operands[0].type_name == "DataFrame" else ""
        elif expression.find_step("transform", "cumsum", "shift", "rank"):
            key = ""
        if key:
            return create_message(f"mismatches.{key}", name=expression, step=step, location=step.location)
    return None


def describe_size_origin(expression: Expression) -> Message | None:
    """Return the step that determines the length of `expression`."""
    return (
        _describe_resizing(expression) or describe_row_filter(expression) or describe_definition(expression)
    )


def _find_fitted_attribute(expression: Expression) -> tuple[Expression, Expression, Expression] | None:
    """Return the fitted attribute that `expression` comes from, the fit call and the training data."""
    step = expression.find_step(*_FITTED_ATTRIBUTES)
    fit = step and step.receiver and find_fit_call(step.receiver)
    data = fit and fit.get_argument(0, "X")
    return (step, fit, data) if step and fit and data else None


def _describe_fitted_attribute(expression: Expression) -> Message | None:
    if (found := _find_fitted_attribute(expression)) is None:
        return None
    step, fit, data = found
    key = _FITTED_ATTRIBUTES[step.name]
    if step is expression and step.name == "coef_" and len(step.shape or ()) != 1:
        return create_message("mismatches.coefficient_rows", name=step) if step.shape else None
    origin = describe_row_filter(data) if key == "per_training_row" else describe_definition(data)
    message = create_message(f"mismatches.{key}", name=step, data=data, location=fit.location)
    return join_messages(message, *filter(None, [origin]))


def _get_length(expression: Expression) -> int | None:
    """Return the length of `expression`, also for a fitted attribute that is a property."""
    found = _find_fitted_attribute(expression) if expression.length is None else None
    if found and found[0] is expression and expression.name == "feature_importances_":
        return found[2].shape[-1] if found[2].shape else None
    return expression.length


def describe_length_origin(left: Expression, right: Expression) -> Message | None:
    """Return the step that gave `left` and `right` different lengths."""
    shared = {step.node for step in left.lineage} & {step.node for step in right.lineage}
    for expression, other in ((right, left), (left, right)):
        if message := _describe_fitted_attribute(expression) or _describe_resizing(expression, shared):
            return message
        if expression.shape and other.length and expression.shape[1:] == (other.length,) and other.length > 1:
            return create_message(
                "mismatches.other_axis", name=expression, shape=expression.shape, other=other
            )
        if (
            expression.unpacking
            and expression.unpacking[0].name in ("histogram", "hist")
            and other.defining_statement is expression.defining_statement
        ):
            return Message("mismatches.bin_edges", location=expression.unpacking[0].location)
    splits = [*map(_find_split_name, (left, right))]
    ends = (item.lineage[-1] for item in (left, right))
    if any(isinstance(end.node, ast.Name) and end.defining_statement is None for end in ends):
        splits = []  # a parameter, or a variable of unknown origin, may come from the same part
    calls = {split[0].unpacking[0].node for split in splits if split and split[0].unpacking}
    if len(calls) == 2:
        return create_message("mismatches.separate_splits", left=left, right=right)
    if any(splits) and len({split and split[1] for split in splits}) == 2:
        for expression in (right, left):
            if (prediction := expression.find_step("predict", "predict_proba")) and prediction.operands:
                return create_message(
                    "mismatches.predicted_from",
                    name=expression,
                    data=prediction.operands[0],
                    location=prediction.location,
                    other=left if expression is right else right,
                )
        if all(splits):
            return create_message("mismatches.different_splits", left=left, right=right)
        return create_message(
            "mismatches.one_split", name=left if splits[0] else right, other=right if splits[0] else left
        )
    for expression, other in ((right, left), (left, right)):
        message = describe_row_filter(expression)
        if message and message.parameters["step"] not in {step.node for step in other.lineage}:
            return message
    for expression in (right, left):
        for call in expression.iter_mutating_calls():
            branch = call.statement and call.statement.parent
            if (
                call.name == "append"
                and branch
                and isinstance(branch.node, ast.If)
                and not _has_else(branch.node)
            ):
                return create_message(
                    "mismatches.conditional_append", name=expression, location=call.location
                )
    is_loaded = left.resolved.name.startswith("read_")
    return describe_definition(right) or (None if is_loaded else describe_definition(left))


def _has_else(branch: ast.If) -> bool:
    """Return whether the `if` statement `branch`, after any `elif`, ends with `else`."""
    match branch.orelse:
        case [ast.If() as following]:
            return _has_else(following)
    return bool(branch.orelse)


def _list_sized_inputs(failure: Failure) -> list[Expression]:
    """Return the inputs that can be sequences, the table of an assigned column first."""
    if (
        failure.assignment
        and (table := failure.assignment[0].receiver)
        and re.search("Length of values|Must have equal len", failure.message)
        and not failure.find_call("DataFrame|Series|assign")
    ):
        return [table, failure.assignment[1]]
    call = failure.find_call(_PAIRING_CALLS) or failure.find_call()
    if call is None:
        # Without a call, the message cannot be matched to the inputs by position.
        return [item for item in failure.inputs if item.length is not None]
    starts_with_object = call.name.startswith("cross_val") or (call.receiver and not call.receiver.shape)
    inputs = call.inputs[bool(starts_with_object) :]
    inputs = [
        item.wrap_node(node)
        for item in inputs
        for node in getattr(item.resolved.node if item.resolved is item else None, "values", [item.node])
    ]
    return [
        item
        for item in inputs
        if not isinstance(item.node, ast.Constant)
        and not item.reference
        and not (item.value and item.value.estimator)
    ]


@failure_rule("length-mismatch", _LENGTH_ERRORS, priority=28)
def explain_length_mismatch(failure: Failure) -> Fact | None:
    inputs, numbers = _list_sized_inputs(failure)[:_MAX_COMPARED_INPUTS], failure.numbers
    lengths = {item: _get_length(item) for item in inputs}
    reported = [shape[0] for shape in failure.shapes] or numbers
    if "Length of values" in failure.message and failure.assignment and inputs[1:] == [failure.assignment[1]]:
        reported = reported[::-1]
    if failure.find_call("score"):
        reported = reported[::-1]  # the metric receives the target before the predictions
    is_ordered = re.search(
        "inconsistent numbers|first dimension|single shape|Length of values", failure.message
    )
    if (
        is_ordered
        and len(reported) == 2 <= len(inputs)
        and (len(inputs) == 2 or "Length" not in failure.message)
    ):
        pairs = list(zip(inputs, reported, strict=False))
        if all(item.length in (None, length) for item, length in pairs):
            lengths |= pairs
    for (left, left_length), (right, right_length) in combinations(lengths.items(), 2):
        if left_length is None or right_length is None or left_length == right_length:
            continue
        if not numbers or {left_length, right_length} <= set(numbers):
            sizes = {
                "left_size": describe_size(left, left_length),
                "right_size": describe_size(right, right_length),
            }
            return create_fact(
                create_message("mismatches.lengths", left=left, right=right, **sizes),
                describe_length_origin(left, right),
                subject=left,
            )
    for item in inputs[:2] if "same size" in failure.message else ():
        if item.shape and item.shape[1:] > (1,):
            return create_fact(create_message("mismatches.several_columns", name=item, count=item.shape[1]))
    if (
        len(inputs) == 2
        and None in lengths.values()
        and re.search("same (?:size|length)|broadcastable", failure.message)
    ):
        return create_fact(
            create_message("mismatches.unequal_sizes", left=inputs[0], right=inputs[1]),
            describe_length_origin(*inputs),
        )
    return None


def _describe_skipped_columns(data: Expression) -> Message | None:
    """Return the column without any value that an imputer left out of `data`."""
    step = data.find_step("fit_transform")
    if not (step and step.receiver and step.receiver.type_name.endswith("Imputer") and step.operands):
        return None
    for column in find_columns(step.operands[0]):
        if (
            column.profile
            and column.table_profile
            and column.profile.missing_count == column.table_profile.row_count
        ):
            return Message("mismatches.skipped_column", column=column.describe())
    return None


@failure_rule(
    "column-count",
    r"Expected axis has (\d+) elements, new values have (\d+)|Columns must be same length as key"
    r"|multiple columns to the single column|Shape of passed values is"
    r"|(\d+) columns passed, passed data had (\d+)",
)
def explain_column_count(failure: Failure) -> Fact | None:
    if (
        (call := failure.find_call("DataFrame"))
        and (data := call.get_argument(0, "data"))
        and "passed" in failure.message
    ):
        actual, expected = (
            failure.shapes if failure.shapes else ((0, int(failure.match[4])), (0, int(failure.match[3])))
        )
        if data.type_name.startswith(("csr_", "csc_")):
            fix = data.create_fix(f"{data.primary_source}.toarray()")
            return create_fact(create_message("mismatches.sparse", data=data), fix=fix)
        if actual[1] == 1 and not data.shape and data.find_step("transform", "fit_transform"):
            return None  # pandas reports a sparse matrix as one column
        axis = int(actual[1] != expected[1])
        if labels := call.get_argument(1 + axis, ("index", "columns")[axis]):
            key = f"mismatches.{('row', 'column')[axis]}_labels"
            return create_fact(
                create_message(key, data=data, labels=labels, count=actual[axis], label_count=expected[axis]),
                describe_definition(data),
                _describe_skipped_columns(data) if axis else None,
            )
    if failure.assignment is None:
        return None
    target, value = failure.assignment
    if failure.match[1] and target.receiver and target.name in ("columns", "index"):
        key = "mismatches.column_labels" if target.name == "columns" else "mismatches.row_labels"
        return create_fact(
            create_message(
                key,
                data=target.receiver,
                labels=value,
                count=int(failure.match[1]),
                label_count=int(failure.match[2]),
            )
        )
    if target.name != "__getitem__" or not (labels_written := target.operands[0].labels):
        return None
    step = value.find_step("split", "get_dummies")
    return create_fact(
        create_message("mismatches.assigned_columns", target=target, value=value, count=len(labels_written)),
        Message(f"mismatches.{step.name}_columns") if step else None,
    )
