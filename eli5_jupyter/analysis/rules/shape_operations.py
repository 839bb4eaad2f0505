"""Causes of shape errors in arithmetic, matrix products, reshapes and concatenation."""

import ast
import math
import re
from itertools import zip_longest

from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import Message
from .estimator_features import ESTIMATOR_CALLS
from .estimator_state import STATSMODELS_CLASSES
from .mismatches import describe_length_origin

type Shape = tuple[int, ...]

# By whether the left and the right operand are one-dimensional, and so have neither rows nor columns.
_PRODUCT_MESSAGE_KEYS = frozendict(
    {
        (False, False): "shapes.product",
        (False, True): "shapes.matrix_vector_product",
        (True, False): "shapes.vector_matrix_product",
        (True, True): "shapes.vector_product",
    }
)
_REDUCTIONS = frozenset({"sum", "mean", "std", "max", "min", "var", "median", "norm", "nanmean", "ptp"})
_ELEMENTWISE_CALLS = frozenset(
    {"add", "subtract", "multiply", "divide", "maximum", "minimum", "allclose", "isclose", "power"}
)
_JOINING_CALLS = "concatenate|concat|cat|[hvd]?stack|column_stack|append"


def _find_operands(
    failure: Failure, shapes: list[Shape], is_product: bool
) -> tuple[Expression | None, Expression, Expression] | None:
    """Return the only operation whose operands can have `shapes`, and those operands."""
    matches: list[tuple[Expression | None, Expression, Expression]] = []
    for item in failure.candidates:
        is_matmul = item.operator is ast.MatMult or item.name in (
            "dot",
            "matmul",
            "mm",
        )
        is_elementwise = isinstance(item.node, ast.BinOp | ast.Compare) or item.name in _ELEMENTWISE_CALLS
        if len(item.inputs) == 2 and (is_matmul if is_product else is_elementwise and not is_matmul):
            matches.append((item, item.inputs[0], item.inputs[1]))
    if (
        not is_product
        and failure.statement
        and isinstance(failure.statement.node, ast.AugAssign)
        and failure.assignment
    ):
        matches.append((None, *failure.assignment))
    matches = [
        match
        for match in matches
        if all(item.shape in (None, shape) for item, shape in zip(match[1:], shapes, strict=False))
        and not any(item.type_name in ("int", "float") for item in match[1:])
        and not (
            match[1].shape and match[2].shape and _are_compatible(match[1].shape, match[2].shape, is_product)
        )
    ]
    known = [match for match in matches if match[1].shape and match[2].shape]
    return (known or matches)[0] if len(known or matches) == 1 else None


def _find_broadcast_column(
    left: Expression, right: Expression, shapes: tuple[Shape, Shape]
) -> Expression | None:
    """Return the (n, 1) operand of an inner sum or difference whose n became the last axis of a result."""
    sizes = {shape[-1] for shape in shapes if len(shape) == 2}
    for operation in (item for side in (left, right) for item in side.resolved.iter_descendants()):
        if operation.operator in (ast.Add, ast.Sub):
            columns = [
                item for item in operation.operands if item.shape in {(size, 1) for size in sizes - {1}}
            ]
            if len(columns) == 1 and all(
                item in columns or len(item.shape or ()) < 2 for item in operation.operands
            ):
                return columns[0]
    return None


def _is_in_function(operand: Expression) -> bool:
    """Return whether `operand` is in a function, whose other statements and callers assume its shape."""
    return operand.statement is not None and operand.statement.scope is not None


def _are_compatible(left: Shape, right: Shape, is_product: bool) -> bool:
    if is_product:
        return left[-1] == right[-2:][0]
    return all(1 in pair or pair[0] == pair[1] for pair in zip_longest(left[::-1], right[::-1], fillvalue=1))


@failure_rule(
    "broadcast-shapes",
    r"could not be broadcast together|size of tensor a \((\d+)\) must match the size of tensor b \((\d+)\)"
    r"|Unable to coerce to Series",
)
def explain_broadcast(failure: Failure) -> Fact | None:
    if (operands := _find_operands(failure, failure.shapes[:2], is_product=False)) is None:
        return None
    _, left, right = operands
    left_shape, right_shape = failure.shapes[:2] or (left.shape, right.shape)
    if not (left_shape and right_shape):
        sizes = [int(size) for size in failure.match.groups() if size]
        return (
            create_fact(create_message("shapes.axis_sizes", left=left, right=right, sizes=sizes))
            if sizes
            else None
        )
    shapes = create_message(
        "shapes.operands", left=left, right=right, left_shape=left_shape, right_shape=right_shape
    )
    if len(left_shape) == len(right_shape) and left_shape[1:] == right_shape[1:]:
        return create_fact(shapes, Message("shapes.equal_lengths"), describe_length_origin(left, right))
    if column := _find_broadcast_column(left, right, (left_shape, right_shape)):
        return create_fact(
            shapes,
            create_message("shapes.column_broadcast", name=column, shape=column.shape),
            describe_definition(column),
        )
    for vector, shape, other in ((right, right_shape, left_shape), (left, left_shape, right_shape)):
        if len(other) == 2 and shape == other[:1]:
            reduction, fix = vector.resolved, None
            is_reduction = reduction.name in _REDUCTIONS and reduction.is_call
            if vector.type_name in ("ndarray", "Tensor") or (
                is_reduction and {left.type_name, right.type_name} & {"ndarray", "Tensor"}
            ):
                fix = vector.create_fix(f"{vector.primary_source}[:, None]")
            is_target = operands[0] is None and vector is left  # of `+=`
            recurs = vector.is_read_again or any(
                item.name in _REDUCTIONS and "axis" in item.keywords and "keepdims" not in item.keywords
                for item in vector.iter_following_expressions()
            )
            fix = None if is_target or recurs or _is_in_function(vector) else fix
            return create_fact(
                shapes,
                create_message(
                    "shapes.one_per_row", vector=vector, row_count=other[0], column_count=other[1]
                ),
                create_message("shapes.row_reduction", step=reduction) if is_reduction else None,
                fix=fix,
            )
    pair = next(
        pair
        for pair in zip_longest(left_shape[::-1], right_shape[::-1], fillvalue=1)
        if 1 not in pair and pair[0] != pair[1]
    )
    is_product = isinstance(
        getattr(operands[0] and operands[0].node, "op", None), ast.Mult
    ) and _are_compatible(left_shape, right_shape, True)
    return create_fact(
        shapes,
        Message("shapes.broadcast", sizes=list(pair)),
        Message("shapes.elementwise") if is_product else describe_definition(right),
    )


@failure_rule("assigned-shape", r"could not broadcast input array from shape|value array of shape")
def explain_assigned_shape(failure: Failure) -> Fact | None:
    if failure.assignment is None or len(failure.shapes) != 2 or failure.assignment[0].name != "__getitem__":
        return None
    (target, value), (value_shape, target_shape) = failure.assignment, failure.shapes
    message = create_message(
        "shapes.assignment", target=target, value=value, target_shape=target_shape, value_shape=value_shape
    )
    return create_fact(message, describe_definition(value), describe_definition(target.receiver))


@failure_rule(
    "matrix-product-shapes",
    r"not aligned: |mismatch in its core dimension.*size (\d+) is different from (\d+)"
    r"|shapes cannot be multiplied \((\d+)x(\d+) and (\d+)x(\d+)\)|Dot product shape mismatch"
    r"|size mismatch, got",
)
def explain_matrix_product(failure: Failure) -> Fact | None:
    sizes = [int(size) for size in failure.match.groups() if size]
    shapes = (
        failure.shapes[:2]
        if len(failure.shapes) >= 2
        else [tuple(sizes[:2]), tuple(sizes[2:])]
        if len(sizes) == 4
        else []
    )
    if (operands := _find_operands(failure, shapes, is_product=True)) is None:
        return _explain_missing_constant(failure, shapes) or _explain_statsmodels_shapes(failure, shapes)
    _, left, right = operands
    left_shape, right_shape = shapes or (left.shape, right.shape)
    if not (left_shape and right_shape):
        return (
            create_fact(
                create_message(
                    "shapes.product", left=left, right=right, column_count=sizes[1], row_count=sizes[0]
                )
            )
            if sizes
            else None
        )
    alternatives = [
        (key, fix_source)
        for key, first, second, fix_source in (
            ("swap", right_shape, left_shape, (right.source, left.source)),
            ("transpose_right", left_shape, right_shape[::-1], (left.source, f"{right.primary_source}.T")),
            ("transpose_left", left_shape[::-1], right_shape, (f"{left.primary_source}.T", right.source)),
        )
        if first[-1] == second[-2:][0] and len(first) <= 2 >= len(second)
    ]
    fix: Fix | None = None
    if (
        len(alternatives) == 1
        and "list" not in (left.type_name, right.type_name)
        and left.primary_source == left.source
        and not _is_in_function(left)
    ):
        fix = left.create_fix(alternatives[0][1][0], (right, alternatives[0][1][1]))
    return create_fact(
        create_message(
            "shapes.operands", left=left, right=right, left_shape=left_shape, right_shape=right_shape
        ),
        create_message(
            _PRODUCT_MESSAGE_KEYS[len(left_shape) == 1, len(right_shape) == 1],
            left=left,
            right=right,
            column_count=left_shape[-1],
            row_count=right_shape[-2:][0],
        ),
        *(create_message(f"shapes.{key}", left=left, right=right) for key, _ in alternatives[:2]),
        fix=fix,
    )


def _explain_statsmodels_shapes(failure: Failure, shapes: list[Shape]) -> Fact | None:
    """Report a model whose outcome has several columns, or new data with another number of columns."""
    steps = (item.find_step(*STATSMODELS_CLASSES) for item in failure.candidates)
    model = next(filter(None, steps), None)
    outcome, design = (
        (model.get_argument(0, "endog"), model.get_argument(1, "exog")) if model else (None, None)
    )
    if not (model and outcome and design):
        return None
    if outcome.shape and outcome.shape[1:] > (1,):
        return create_fact(
            create_message(
                "shapes.outcome_first",
                model=model.name,
                name=outcome,
                count=outcome.shape[1],
                location=model.location,
            )
        )
    call = failure.find_call("predict")
    if not (call and call.receiver and call.operands and len(shapes) == 2):
        return None
    return create_fact(
        create_message("estimators.fitted_on", name=call.receiver, data=design, location=model.location),
        create_message(
            "estimators.feature_count", name=call.operands[0], count=shapes[0][-1], expected=shapes[1][0]
        ),
        Message("shapes.constant_skipped")
        if call.operands[0].find_step("add_constant") and shapes[0][-1] + 1 == shapes[1][0]
        else None,
    )


def _explain_missing_constant(failure: Failure, shapes: list[Shape]) -> Fact | None:
    call = failure.find_call("predict")
    if not (call and call.receiver and call.operands and len(shapes) == 2):
        return None
    data, model = call.operands[0], call.receiver.find_step(*STATSMODELS_CLASSES)
    design = model and model.get_argument(1, "exog")
    constant = design and design.find_step("add_constant")
    if not constant or data.find_step("add_constant") or shapes[0][-1] + 1 != shapes[1][0]:
        return None
    fix = data.create_fix(constant.format_call({"has_constant": "'add'"}, arguments=[data.source]))
    return create_fact(
        create_message("shapes.missing_constant", name=call.receiver, data=data, location=constant.location),
        fix=fix,
    )


@failure_rule(
    "reshape-size",
    r"cannot reshape array of size (?P<size>\d+) into shape (?P<shape>.*)"
    r"|shape '(?P<tensor_shape>.*)' is invalid for input of size (?P<tensor_size>\d+)",
)
def explain_reshape(failure: Failure) -> Fact | None:
    call, match = failure.find_call("reshape|view"), failure.match
    array = call and (call.receiver or call.get_argument(0))
    if call is None or array is None:
        return None
    size = int(match["size"] or match["tensor_size"])
    sizes = [int(digits) for digits in re.findall(r"(?<![-\d])\d+", match["shape"] or match["tensor_shape"])]
    product = math.prod(sizes)
    arguments = [item for argument in call.operands for item in argument.iter_descendants()]
    has_free_axis = re.search("newaxis|-1", failure.message) or any(item.literal == -1 for item in arguments)
    key = "shapes.not_divisible" if has_free_axis and product else "shapes.size_differs"
    message = create_message(
        key, name=array, size=size, product=product, remainder=product and size % product
    )
    return create_fact(
        message,
        create_message("shapes.shape", name=array, shape=array.shape)
        if array.shape and array.shape[1:]
        else describe_definition(array),
    )


@failure_rule(
    "concatenation-shapes",
    r"all the input array|all input arrays must have|Sizes of tensors must match|stack expects each tensor"
    r"|Tensors must have same number of dimensions|axis 1 is out of bounds for array of dimension 1",
    priority=24,
)
def explain_concatenation(failure: Failure) -> Fact | None:
    call = failure.find_call(_JOINING_CALLS)
    if call is None or not call.operands:
        return None
    arrays = (
        call.operands[:2]
        if call.name == "append"
        else call.operands[0].resolved.operands
        if isinstance(call.operands[0].resolved.node, ast.List | ast.Tuple)
        else []
    )
    shapes = [
        create_message("shapes.shape", name=item, shape=item.shape) for item in arrays[:4] if item.shape
    ]
    if "out of bounds" in failure.message:
        return create_fact(*shapes, Message("shapes.no_second_axis"))
    reported = re.findall(r"at index (\d+) has (?:size )?(\d+)", failure.message)
    is_rank_error = "number of dimensions" in failure.message
    if len(shapes) < 2:
        key = "shapes.rank" if is_rank_error else "shapes.size_on_axis"
        shapes = [
            create_message(key, name=arrays[int(index)], count=int(count))
            for index, count in reported
            if int(index) < len(arrays)
        ]
    if not shapes:
        return create_fact(create_message("shapes.items_differ", name=call.operands[0], function=call.name))
    fix, axis = None, call.get_argument(None, "axis", "dim")
    by_rank = sorted(arrays, key=lambda item: len(item.shape or ()))
    if len(arrays) == 2 and (call.name == "hstack" or (axis and axis.literal == 1)):
        vector, matrix = by_rank
        if (
            matrix.shape
            and len(matrix.shape) == 2
            and vector.shape == matrix.shape[:1]
            and vector.type_name in ("ndarray", "Tensor")
        ):
            fix = vector.create_fix(f"{vector.primary_source}[:, None]")
    key = "same_rank" if is_rank_error else "same_shape" if call.name == "stack" else "same_other_axes"
    return create_fact(*shapes, Message(f"shapes.{key}", function=call.name), fix=fix)


@failure_rule("ragged-rows", r"inhomogeneous shape|expected sequence of length")
def explain_ragged_rows(failure: Failure) -> Fact | None:
    call = failure.find_call()
    rows = call and call.get_argument(0)
    if not rows:
        return None
    items = rows.resolved.operands if isinstance(rows.resolved.node, ast.List | ast.Tuple) else []
    lengths = (rows.value and rows.value.item_lengths) or list(
        dict.fromkeys(item.length for item in items if item.length)
    )
    if len(lengths) > 1:
        return create_fact(create_message("shapes.ragged_lengths", name=rows, lengths=lengths))
    return (
        create_fact(create_message("shapes.ragged", name=rows)) if call and len(call.operands) == 1 else None
    )


@failure_rule(
    "missing-axis",
    r"axis -?\d+ is out of bounds for array of dimension (\d+)|No axis named \w+ for object type (Series)"
    r"|Dimension out of range",
)
def explain_missing_axis(failure: Failure) -> Fact | None:
    call = failure.find_unique(lambda item: item.keywords.keys() & {"axis", "dim"}) or failure.find_call()
    array = call and (call.receiver or call.get_argument(0))
    if call is None or array is None or re.fullmatch(ESTIMATOR_CALLS, call.name):
        return None  # an estimator fails on an array of its own
    rank = len(array.shape) if array.shape else int(failure.match[1] or bool(failure.match[2]))
    if not rank:
        return None
    message = create_message(
        "shapes.only_axis" if rank == 1 else "shapes.axes", name=array, rank=rank, last=rank - 1
    )
    return create_fact(describe_expression(array), message, describe_definition(array))
