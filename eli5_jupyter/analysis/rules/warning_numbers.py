"""Causes of NumPy and SciPy warnings about undefined or overflowing results."""

import ast
from collections.abc import Callable

from ..data_columns import describe_column_assignment, find_columns, select_columns
from ..expression import Expression, create_expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message, join_messages
from ..runtime_values import ColumnProfile
from ..syntax import get_root_name
from .data_empty import describe_empty_input
from .data_missing import describe_infinite_values, describe_missing_values


def _count_values(operand: Expression, get_count: Callable[[ColumnProfile], int], key: str) -> Message | None:
    """Return how many values of `operand` have the property that `get_count` counts."""
    columns = select_columns([operand], lambda column: column.profile and get_count(column.profile))
    if not columns or not (column := columns[0]).profile:
        return None
    message = Message(key, column=column.describe(), count=column.describe_count(get_count(column.profile)))
    return join_messages(message, *filter(None, [describe_column_assignment(column)]))


def _select_operation(
    operations: list[Expression], describe: Callable[[Expression], Message | None]
) -> tuple[Expression, Message | None] | None:
    """Return the one of `operations` for which `describe` has evidence, or the only one."""
    findings = [(operation, describe(operation.operands[-1])) for operation in operations]
    return next((item for item in findings if item[1]), findings[0] if len(findings) == 1 else None)


@failure_rule(
    "function-domain",
    r"(divide by zero|invalid value) encountered in (log\w*|sqrt|arc\w+)",
    trigger="warning",
)
def explain_function_domain(failure: Failure) -> Fact | None:
    function, is_zero = failure.match[2], failure.match[1] == "divide by zero"
    calls = [item for item in failure.candidates if item.name == function and item.operands]
    if function.startswith("arc") or function == "log1p":
        return (
            create_fact(
                create_message("warnings.outside_domain", operand=calls[0].operands[0], function=function)
            )
            if len(calls) == 1
            else None
        )
    selected = _select_operation(
        calls,
        lambda operand: _count_values(
            operand,
            lambda item: item.zero_count if is_zero else item.negative_count,
            "warnings.zero" if is_zero else "data.negative",
        ),
    )
    if selected is None:
        return None
    call, evidence = selected
    operand = call.operands[0]
    return create_fact(
        evidence or create_message("warnings.has_zero" if is_zero else "warnings.has_negative", name=operand),
        None if evidence else describe_definition(operand),
        create_message("warnings.log_of_zero" if is_zero else "warnings.undefined_for_negative", call=call),
        subject=operand,
    )


@failure_rule(
    "empty-statistic",
    r"Mean of empty slice|invalid value encountered in (?:scalar )?divide|Degrees of freedom|SmallSample"
    r"|All-NaN",
    trigger="warning",
    priority=24,
)
def explain_empty_statistic(failure: Failure) -> Fact | None:
    if fact := describe_empty_input(
        failure.inputs, is_certain="empty" in failure.message and not failure.find_call("nan.*")
    ):
        return create_fact(fact.message, Message("warnings.result_is_nan"), fix=fact.fix)
    is_all_missing = select_columns(
        failure.inputs,
        lambda item: item.profile and item.profile.missing_count and item.profile.distinct_count == 0,
    )
    finding = (
        describe_missing_values(failure.inputs)
        if is_all_missing and "divide" not in failure.message
        else None
    )
    return create_fact(finding, Message("warnings.result_is_nan")) if finding else None


@failure_rule(
    "zero-division",
    r"(divide by zero|invalid value) encountered in (?:scalar )?(?:true_|floor_)?(?:divide|remainder)",
    trigger="warning",
)
def explain_zero_division(failure: Failure) -> Fact | None:
    divisions = [
        item
        for item in failure.candidates
        if isinstance(getattr(item.node, "op", None), ast.Div | ast.FloorDiv | ast.Mod)
        or item.name == "divide"
    ]
    divisions = [item for item in divisions if len(item.operands) == 2 and not item.operands[1].literal]
    selected = _select_operation(
        divisions, lambda divisor: _count_values(divisor, lambda item: item.zero_count, "warnings.zero")
    )
    if selected is None:
        return None
    (division, evidence), is_undefined = selected, failure.match[1] == "invalid value"
    divisor = division.operands[1]
    if is_undefined and not evidence and (infinite := describe_infinite_values(division.operands)):
        return create_fact(infinite, create_message("warnings.infinite_operands", operation=division))
    spread = divisor.resolved.find_step("std", "var", "ptp")
    return create_fact(
        evidence or create_message("warnings.zero_divisor", name=divisor),
        Message("warnings.no_spread") if spread else None if evidence else describe_definition(divisor),
        create_message(
            "warnings.zero_by_zero" if is_undefined else "warnings.division_by_zero", operation=division
        ),
        subject=divisor,
    )


@failure_rule(
    "invalid-operand",
    r"invalid value encountered in (cast|subtract|add|multiply|reduce|matmul|dot)",
    trigger="warning",
)
def explain_invalid_operand(failure: Failure) -> Fact | None:
    if failure.match[1] != "cast":
        finding = describe_infinite_values(failure.inputs)
        return create_fact(finding, Message("warnings.infinite_arithmetic")) if finding else None
    call = failure.find_call("astype|array|asarray")
    array = call and (call.receiver or call.get_argument(0))
    if not array:
        return None
    finding = describe_missing_values([array]) or describe_infinite_values([array])
    return create_fact(
        finding or create_message("data.has_missing", name=array), Message("warnings.invalid_cast")
    )


@failure_rule("numeric-overflow", r"overflow encountered in (?:scalar )?(\w+)", trigger="warning")
def explain_overflow(failure: Failure) -> Fact | None:
    fact = _describe_overflow(failure)
    update = _describe_repeated_update(failure) or _describe_repeated_update(failure.outer)
    return create_fact(fact.message if fact else None, update) if update else fact


def _describe_repeated_update(failure: Failure) -> Message | None:
    """Return the statement of the enclosing loop that subtracts a multiple of a step size from a variable."""
    loop = failure.statement and failure.statement.parent
    if not (loop and isinstance(loop.node, ast.For | ast.While) and failure.expressions):
        return None
    for statement in failure.expressions[0].graph.get_body(loop):
        match statement.node:
            case (
                ast.AugAssign(target=target, op=ast.Sub(), value=step)
                | ast.Assign(targets=[target], value=ast.BinOp(op=ast.Sub(), right=step))
            ) if get_root_name(target) in statement.uses and isinstance(step, ast.BinOp):
                while isinstance(step, ast.BinOp):
                    step = step.left
                rate = create_expression(failure.context, statement, step)
                if isinstance(rate.literal, float) or rate.type_name == "float":
                    message = create_message(
                        "warnings.diverging_update", name=target, rate=rate, line=statement.line
                    )
                    return join_messages(message, *filter(None, [describe_definition(rate)]))
    return None


def _describe_overflow(failure: Failure) -> Fact | None:
    if (call := failure.find_call("exp")) and failure.match[1] == "exp" and call.operands:
        return create_fact(
            create_message("warnings.exp_overflow", operand=call.operands[0]),
            describe_definition(call.operands[0]),
        )
    arrays = [item.receiver for item in failure.inputs if item.name == "__getitem__" and item.receiver]
    for item in (*failure.inputs, *arrays):
        dtype = item.value.dtype or item.type_name if item.value and item.value.package == "numpy" else ""
        if dtype.startswith(("int", "uint", "float")):
            return create_fact(
                create_message(
                    "warnings.float_overflow" if dtype.startswith("float") else "warnings.integer_overflow",
                    name=item,
                    dtype=dtype,
                )
            )
    return None


@failure_rule(
    "constant-input",
    r"ConstantInput|has 0 variance|nearly identical|range zero|are constant",
    trigger="warning",
)
def explain_constant_input(failure: Failure) -> Fact | None:
    for item in failure.inputs:
        columns = find_columns(item)
        if "are constant" in failure.message:
            columns = [column for column in columns if column.profile and column.profile.distinct_count == 1][
                :1
            ]
        if len(columns) == 1 and columns[0].profile and columns[0].profile.distinct_count == 1:
            return create_fact(
                Message("warnings.constant", column=columns[0].describe()),
                describe_column_assignment(columns[0]) or describe_definition(item),
                Message("warnings.needs_variation"),
            )
    return None


@failure_rule("curve-fit-missing-values", r"Covariance of the parameters could not", trigger="warning")
def explain_missing_values_in_curve_fit(failure: Failure) -> Fact | None:
    finding = describe_missing_values(failure.inputs)
    return create_fact(finding, Message("warnings.not_estimated")) if finding else None
