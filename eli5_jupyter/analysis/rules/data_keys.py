"""Causes of errors in merges, pivots and alignments: key dtypes, duplicate keys and unequal labels."""

import re

from ..data_columns import describe_column_assignment, find_columns, get_table_column
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message
from ..similarity import find_closest_match

type _Side = tuple[Expression, list[object]]


def find_merge_sides(call: Expression | None) -> tuple[_Side, _Side] | None:
    """Return the left and the right table of a merge or join, each with its key labels."""
    if call is None:
        return None
    tables = [*filter(None, [call.receiver]), *call.operands]
    left = call.keywords.get("left") or (tables.pop(0) if tables else None)
    right = call.get_argument(None, "right", "other") or (tables[0] if tables else None)
    left_keys, right_keys = (call.get_argument(None, f"{side}_on", "on") for side in ("left", "right"))
    if left is None or right is None:
        return None
    return (left, left_keys.labels if left_keys else []), (right, right_keys.labels if right_keys else [])


def _describe_dtype(dtype: str) -> Message:
    is_text = dtype.lower() in ("str", "string", "object")
    return Message("keys.text") if is_text else Message("keys.dtype", dtype=dtype)


@failure_rule(
    "merge-key-dtypes",
    r"merge on (\S+(?: \S+\])?) and (\S+(?: \S+\])?) columns(?: for key '([^']*)')?"
    r"|join keys don't match - `(?P<key>[^`]*)`: (?P<left>\w+).*?`: (?P<right>\w+)",
    priority=23,
)
def explain_merge_key_dtypes(failure: Failure) -> Fact | None:
    call, match = failure.find_call("merge|join|merge_asof"), failure.match
    if call is None or (sides := find_merge_sides(call)) is None:
        return None
    (left, left_keys), (right, right_keys) = sides
    key = match[3] or match["key"] or next(iter(left_keys), None)
    if call.name == "join" and not match["key"]:
        can_merge = get_table_column(right, key) and call.keywords.keys() <= {"on", "how"}
        fix = call.create_fix(
            call.format_call({} if "how" in call.keywords else {"how": "'left'"}, name="merge")
        )
        return create_fact(
            create_message("keys.join_uses_index", left=left, right=right, key=key),
            fix=fix if can_merge else None,
        )
    right_key = dict(zip(left_keys, right_keys, strict=False)).get(key, key)
    message = create_message(
        "keys.dtypes",
        left=left,
        right=right,
        left_key=key,
        right_key=right_key,
        left_dtype=_describe_dtype(match[1] or match["left"]),
        right_dtype=_describe_dtype(match[2] or match["right"]),
    )
    columns = [*filter(None, (get_table_column(left, key), get_table_column(right, right_key)))]
    fix = None
    for column, other in zip(columns, columns[::-1], strict=True):
        profile = column.profile
        is_digits = (
            profile and profile.non_numeric_count == 0 and not (profile.missing_count or column.is_sample)
        )
        has_decimals = profile and any("." in item.literal for item in profile.value_counts)
        if is_digits and not has_decimals and other.dtype.startswith("int"):
            table = left if column is columns[0] else right
            fix = table.create_fix(f"{table.primary_source}.astype({{{column.label!r}: {other.dtype!r}}})")
    return create_fact(message, *map(describe_column_assignment, columns), fix=fix)


@failure_rule("merge-columns", r"No common columns|columns overlap but no suffix")
def explain_merge_columns(failure: Failure) -> Fact | None:
    if (sides := find_merge_sides(failure.find_call("merge|join"))) is None:
        return None
    (left, _), (right, _) = sides
    if "overlap" in failure.message:
        labels = re.findall(r"'([^']+)'", failure.message.partition("]")[0])
        return create_fact(create_message("keys.overlap", left=left, right=right, labels=labels))
    right_labels = [column.label for column in find_columns(right)]
    pairs = ((item.label, find_closest_match(str(item.label), right_labels)) for item in find_columns(left))
    similar = [Message("keys.similar_columns", left=label, right=match) for label, match in pairs if match]
    return create_fact(create_message("keys.no_common_columns", left=left, right=right), *similar[:1])


def _describe_duplicates(table: Expression, labels: list[object]) -> Message:
    column = get_table_column(table, labels[0]) if len(labels) == 1 else None
    if column and column.profile and column.profile.duplicate_count:
        count = column.describe_count(column.profile.duplicate_count)
        return Message("keys.duplicate_count", column=column.describe(), count=count)
    return create_message("keys.duplicates", table=table, labels=labels)


@failure_rule("merge-duplicate-keys", r"keys are not unique in (left|right)")
def explain_duplicate_merge_keys(failure: Failure) -> Fact | None:
    if (sides := find_merge_sides(failure.find_call("merge|join"))) is None:
        return None
    table, labels = sides[failure.match[1] == "right"]
    return create_fact(_describe_duplicates(table, labels), Message("keys.validation")) if labels else None


@failure_rule("pivot-duplicates", r"Index contains duplicate entries")
def explain_pivot_duplicates(failure: Failure) -> Fact | None:
    call = failure.find_call("pivot|unstack")
    table = call and (call.receiver or call.get_argument(0, "data"))
    if call is None or table is None:
        return None
    step = call if call.name == "pivot" else table.find_step("set_index")
    arguments = (
        [step.get_argument(0 if step is not call else None, "index", "keys"), step.keywords.get("columns")]
        if step
        else []
    )
    labels = [label for argument in arguments if argument for label in argument.labels]
    finding = (
        create_message("keys.duplicates", table=table, labels=labels)
        if labels
        else create_message("keys.duplicate_index", table=table)
    )
    return create_fact(finding, Message("keys.pivot", method=call.name))


@failure_rule(
    "duplicate-index",
    r"duplicate labels|duplicate axis|uniquely valued Index|non-unique multi-index|index must be unique",
)
def explain_duplicate_index(failure: Failure) -> Fact | None:
    mapping = failure.find_call("map")
    inputs = [*mapping.operands] if mapping else [*failure.inputs, *reversed(failure.expressions)]
    inputs += (
        [failure.assignment[0].receiver] if failure.assignment and failure.assignment[0].receiver else []
    )
    for item in inputs:
        labels = (item.value and item.value.columns) or []
        if repeated := [
            label for label in dict.fromkeys(labels) if label is not None and labels.count(label) > 1
        ]:
            message = create_message("keys.duplicate_columns", table=item, labels=repeated)
            return create_fact(message, describe_definition(item), subject=item)
        index = item.value and item.value.profile and item.value.profile.index
        step = item.find_step("set_index", "concat", "explode")
        is_inferred = (
            step and step.name == "concat" and not (index or step.keywords or item.find_step("reset_index"))
        )
        if not ((index and index.is_unique is False) or mapping or is_inferred):
            continue
        origin = None
        if step and step.name == "set_index" and step.receiver and step.operands and step.operands[0].labels:
            origin = _describe_duplicates(step.receiver, step.operands[0].labels)
        elif step and step.name != "set_index" and "ignore_index" not in step.keywords:
            origin = create_message("keys.keeps_labels", step=step, location=step.location)
        return create_fact(create_message("keys.duplicate_index", table=item), origin, subject=item)
    return None


@failure_rule(
    "unequal-labels",
    r"identically-labeled|Unalignable boolean Series|indices for endog and exog|matrices are not aligned",
)
def explain_unequal_labels(failure: Failure) -> Fact | None:
    operation = failure.find_unique(lambda item: len(item.inputs) == 2 and item.inputs[1].literal is None)
    if operation is None:
        return None
    left, right = operation.inputs
    key = "keys.product_labels" if "matrices" in failure.message else "keys.unequal_labels"
    has_unequal_lengths = (
        key == "keys.unequal_labels" and left.length and right.length and left.length != right.length
    )
    lengths = create_message(
        "keys.lengths", left=left, right=right, left_count=left.length, right_count=right.length
    )
    return create_fact(
        create_message(key, left=left, right=right),
        lengths if has_unequal_lengths else None,
        describe_definition(right) or describe_definition(left),
    )
