"""Causes of errors in indexing an array, tensor or table by position."""

import ast

from ..expression import Expression
from ..fact import Fact
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import DataValue, Message
from .mismatches import describe_length_origin, describe_size

_POSITIONAL_INDEXERS = ("__getitem__", "iloc", "iat")


def _list_subscripts(failure: Failure) -> list[Expression]:
    return [item for item in failure.candidates if item.name in _POSITIONAL_INDEXERS and item.receiver]


def _find_subscript(failure: Failure) -> Expression | None:
    """Return the only subscript that can be positional, or the only one with a tuple key."""
    subscripts = {
        item.source: item
        for item in _list_subscripts(failure)
        if (item.receiver and item.receiver.type_name not in ("DataFrame", "dict"))
        or item.name != "__getitem__"
    }
    matches = [item for item in subscripts.values() if len(subscripts) == 1 or len(item.operands) > 1]
    return matches[0] if len(matches) == 1 else None


def _get_indexes(key: Expression) -> list[int]:
    scalar = key.value.scalar if key.value else ""
    indexes = [int(scalar)] if scalar.removeprefix("-").isdecimal() else key.labels
    return [index for index in indexes if type(index) is int]


def _describe_index(key: Expression, index: int) -> object:
    return DataValue(index) if key.value and key.value.is_data else index


@failure_rule(
    "index-out-of-range",
    r"IndexError: (?:index (-?\d+) is out of bounds for (?:axis|dimension) (\d+) with size (\d+)"
    r"|.*(?:out.of.bounds|index out of range))",
)
def explain_index_out_of_range(failure: Failure) -> Fact | None:
    for lookup in _list_subscripts(failure):
        sequence = lookup.receiver
        assert sequence
        sizes = sequence.shape or (sequence.length or 0,)
        if (
            sequence.type_name == "DataFrame" and lookup.name == "__getitem__"
        ) or sequence.type_name == "dict":
            continue
        for axis, (key, size) in enumerate(zip(lookup.operands, sizes, strict=False)):
            if isinstance(key.node, ast.Constant) and not isinstance(key.node.value, int):
                break  # `None` and `...` shift the axes
            index = next((index for index in _get_indexes(key) if not -size <= index < size), None)
            if index is not None and size:
                size_text = (
                    describe_size(sequence, size) if axis == 0 else _describe_axis(size, axis, len(sizes))
                )
                message = create_message(
                    "mismatches.index",
                    sequence=sequence,
                    size=size_text,
                    last_index=size - 1,
                    index=_describe_index(key, index),
                )
                is_builtin = sequence.type_name in ("list", "tuple")
                return create_fact(
                    message,
                    None if is_builtin else _describe_loop(key) or describe_definition(sequence),
                    subject=sequence,
                )
    subscript = _find_subscript(failure)
    if subscript is None or subscript.receiver is None:
        return None
    if failure.match[1] is None:
        return (
            create_fact(
                create_message("shapes.position_past_end", lookup=subscript, name=subscript.receiver),
                describe_definition(subscript.receiver),
            )
            if subscript.name == "iloc"
            else None
        )
    index, axis, size = map(int, failure.match.groups())
    message = create_message(
        "mismatches.index",
        sequence=subscript.receiver,
        size=_describe_axis(size, axis, 0),
        last_index=size - 1,
        index=DataValue(index),
    )
    return (
        create_fact(message, _describe_loop(subscript) or describe_definition(subscript.receiver))
        if size
        else None
    )


def _describe_axis(size: int, axis: int, rank: int) -> Message:
    return Message(
        "shapes.column_count" if (axis, rank) == (1, 2) else "shapes.axis_size", count=size, axis=axis
    )


def _describe_loop(key: Expression) -> Message | None:
    for item in key.iter_descendants():
        if (statement := item.defining_statement) and isinstance(statement.node, ast.For):
            return create_message("shapes.loop", name=item, iterable=statement.node.iter)
    return None


@failure_rule(
    "too-many-indices",
    r"too many indices for (?:array: array is |tensor of dimension )(\d+)|Too many indexers"
    r"|invalid index to scalar|invalid index of a 0-dim|tuple index out of range",
    priority=26,
)
def explain_too_many_indices(failure: Failure) -> Fact | None:
    if "tuple index" in failure.message:
        lookup = failure.find_unique(
            lambda item: item.receiver and item.receiver.name == "shape" and item.name == "__getitem__"
        )
        array = lookup and lookup.receiver and lookup.receiver.receiver
        if not array:
            return None
        return create_fact(
            describe_expression(array), create_message("shapes.short_shape", name=array, lookup=lookup)
        )
    subscript = (
        _find_subscript(failure) or next(iter(_list_subscripts(failure)), None)
        if len(failure.candidates) <= 2
        else _find_subscript(failure)
    )
    if subscript is None or (array := subscript.receiver) is None:
        return None
    if "invalid index" in failure.message:
        return create_fact(
            create_message("shapes.scalar_indexed", name=array),
            describe_definition(array) or describe_expression(array.receiver),
        )
    rank = int(failure.match[1] or len(array.shape or (0,)))
    message = create_message("shapes.too_many_indices", name=array, rank=rank, count=len(subscript.operands))
    return (
        create_fact(describe_expression(array), message, describe_definition(array))
        if len(subscript.operands) > rank
        else None
    )


@failure_rule(
    "index-type",
    r"only integers, slices|arrays used as indices must be|Location based indexing can only"
    r"|\.iloc requires numeric|Cannot index by location index|cannot do positional indexing",
)
def explain_index_type(failure: Failure) -> Fact | None:
    subscript = _find_subscript(failure)
    if subscript is None or (array := subscript.receiver) is None:
        return None
    for key in subscript.operands:
        if key.type_name == "str" or (key.labels and all(isinstance(label, str) for label in key.labels)):
            if subscript.name == "__getitem__":
                return create_fact(
                    create_message("shapes.array_by_name", name=array, key=key), describe_definition(array)
                )
            is_all_rows = [item.source for item in subscript.operands[:-1]] == [":"]
            has_columns = array.value and set(key.labels) <= set(array.value.columns or ())
            fix = (
                subscript.create_fix(f"{array.primary_source}.loc[:, {key.source}]")
                if is_all_rows and has_columns
                else None
            )
            return create_fact(create_message("shapes.iloc_by_name", key=key), fix=fix)
        division = key.resolved
        if isinstance(getattr(division.node, "op", None), ast.Div) and not key.shape:
            return create_fact(
                create_message("shapes.division_index", key=key, division=division),
                fix=None if key.is_read_again else key.create_fix(f"int({key.source})"),
            )
        if key.type_name.startswith("float") or (
            key.value and key.value.dtype.startswith(("float", "str", "object"))
        ):
            return create_fact(
                describe_expression(key),
                create_message("shapes.index_not_integer", name=array),
                describe_definition(key) or _describe_loop(key),
            )
    return None


@failure_rule(
    "mask-length",
    r"boolean index did not match.*? (\d+) but .* (\d+)|Item wrong length (\d+) instead of (\d+)"
    r"|Boolean index has wrong length: (\d+) instead of (\d+)",
)
def explain_mask_length(failure: Failure) -> Fact | None:
    subscript = failure.find_unique(
        lambda item: (
            item.name in ("__getitem__", "loc")
            and any(key.literal is None and not isinstance(key.node, ast.Slice) for key in item.operands)
        )
    )
    if subscript is None or (array := subscript.receiver) is None:
        return None
    mask = next(
        key for key in subscript.operands if key.literal is None and not isinstance(key.node, ast.Slice)
    )
    sizes = [int(size) for size in failure.match.groups() if size]
    size, mask_size = sizes if failure.match[1] else sizes[::-1]
    return create_fact(
        create_message("shapes.mask", mask=mask, name=array, size=size, mask_size=mask_size),
        create_message("mismatches.other_axis", name=array, shape=array.shape, other=mask)
        if array.shape == (size, mask_size)
        else describe_length_origin(array, mask),
    )


@failure_rule("list-as-array", r"list indices must be integers or slices, not tuple", priority=24)
def explain_list_indexed_as_array(failure: Failure) -> Fact | None:
    lookup = failure.find_unique(
        lambda item: (
            item.name == "__getitem__"
            and len(item.operands) > 1
            and any(isinstance(key.node, ast.Slice) for key in item.operands)
        )
    )
    if lookup is None or lookup.receiver is None:
        return None
    message = create_message("shapes.list_as_array", name=lookup.receiver)
    return create_fact(message, describe_definition(lookup.receiver), subject=lookup.receiver)
