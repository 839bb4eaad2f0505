"""Causes of errors and warnings about empty data: the step that removed every row."""

import ast
import re
from collections.abc import Iterator

from ..data_columns import Column, find_columns, get_condition, get_table_column
from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import DataValue, Message
from ..similarity import find_closest_match

_EMPTY_ERRORS = (
    r"empty sequence|zero-size|0 sample|n_samples=0|with size 0|greater than 0 unless|[Ee]mpty (?:data|array"
    r"|input|slice)"
    r"|is empty|without columns|at least one array|No objects to concatenate|must not be empty"
)
_ROW_FILTERS = frozenset(
    {"dropna", "drop_duplicates", "drop_nulls", "head", "tail", "sample", "nlargest", "nsmallest"}
)
_POSSIBLY_EMPTY_ERRORS = (
    r"out-of-bounds|KeyError: 0|array of size 1|length at least|no numeric data|division by zero"
)


def _find_filters(expression: Expression) -> list[Expression]:
    """Return the step that emptied `expression` if a profile shows it, else all that can have done so."""
    filters: list[Expression] = []
    for step in expression.lineage:
        if step.length:
            break
        filters += (call for call in step.iter_mutating_calls() if call.name in ("dropna", "drop", "query"))
        is_slice = (
            isinstance(step.node, ast.Subscript)
            and ":" in step.operands[0].source
            and step.operands[0].source != ":"
        )
        is_inner_join = step.name == "merge" and "how" not in step.keywords
        if get_condition(step) or is_slice or is_inner_join or step.name in ("dropna", "drop_nulls"):
            filters.append(step)
    explained = [step for step in filters if step.name != "merge" and _explain_filter(step)[0]]
    return explained[-1:] or filters


def _explain_filter(step: Expression) -> tuple[Message | None, Fix | None]:
    """Return evidence from the profile that the filter `step` keeps no row, and its correction."""
    if step.receiver and step.name in ("dropna", "drop_nulls") and not (step.operands or step.keywords):
        for column in find_columns(step.receiver):
            if (
                column.profile
                and column.table_profile
                and column.profile.missing_count == column.table_profile.row_count > 0
            ):
                return Message("empty.all_missing", column=column.describe()), None
    if step.name == "merge" and (keys := step.keywords.get("on")) and keys.labels:
        return Message("empty.no_common_keys", labels=keys.labels), None
    return explain_condition(get_condition(step), step.receiver)


def explain_condition(
    condition: Expression | None, table: Expression | None = None
) -> tuple[Message | None, Fix | None]:
    """Return evidence that `condition` holds in no row of `table`, and its correction."""
    pending = [condition] if condition else []
    for item in pending:
        if isinstance(getattr(item.node, "op", None), ast.BitAnd):
            pending += item.operands
        elif (
            item.name == "isin"
            and item.receiver
            and item.operands
            and len(columns := find_columns(item.receiver)) == 1
        ):
            members = item.operands[0].resolved.operands if item.operands[0].labels else []
            findings = [_explain_comparison(columns[0], ast.Eq(), member)[0] for member in members]
            if findings and all(findings):
                return findings[0], None
        elif isinstance(item.node, ast.Compare) and len(item.operands) == 2:
            left, right = item.operands
            columns = find_columns(left)
            if left.name == "col" and left.operands and table:
                columns = [*filter(None, [get_table_column(table, left.operands[0].literal)])]
            if len(columns) == 1 and (result := _explain_comparison(columns[0], item.node.ops[0], right))[0]:
                return result
    return None, None


def _explain_comparison(
    column: Column, operator: ast.cmpop, operand: Expression
) -> tuple[Message | None, Fix | None]:
    profile, literal, name = column.profile, operand.literal, column.describe()
    if profile is None or literal is None or column.is_sample:
        return None, None
    if isinstance(operator, ast.Eq) and {profile.kind, type(literal).__name__} in (
        {"text", "int"},
        {"number", "str"},
    ):
        key = "empty.text_against_number" if profile.kind == "text" else "empty.number_against_text"
        return create_message(key, column=name, value=operand), None
    if (
        isinstance(operator, ast.Eq)
        and isinstance(literal, str)
        and profile.distinct_count == len(profile.value_counts)
    ):
        texts = [item.literal[1:-1] for item in profile.value_counts]
        if literal in texts or "" in texts:
            return None, None
        if match := find_closest_match(literal, texts):
            is_same_word = match.strip().casefold() == literal.strip().casefold()
            message = create_message(
                "empty.similar_value", column=name, value=literal, match=DataValue(match)
            )
            return message, operand.resolved.create_fix(repr(match)) if is_same_word else None
        return create_message(
            "empty.absent_value", column=name, value=literal, values=profile.value_counts[:6]
        ), None
    if (
        profile.kind == "datetime"
        and profile.minimum
        and profile.maximum
        and re.fullmatch(r"\d{4}-\d\d-\d\d", str(literal))
    ):
        first, last = (item.literal[:10] for item in (profile.minimum, profile.maximum))
        is_after = str(literal) > last and isinstance(operator, ast.Gt | ast.GtE | ast.Eq)
        is_before = str(literal) < first and isinstance(operator, ast.Lt | ast.LtE | ast.Eq)
        if (is_after or is_before) and first[:4].isdecimal() and last[:4].isdecimal():
            return Message(
                "empty.out_of_range",
                column=name,
                value=literal,
                minimum=profile.minimum,
                maximum=profile.maximum,
            ), None
    if isinstance(literal, int | float) and profile.kind == "number" and profile.minimum and profile.maximum:
        try:
            is_above, is_below = (
                literal > float(profile.maximum.literal),
                literal < float(profile.minimum.literal),
            )
        except ValueError:  # a redacted literal
            return None, None
        if (is_above and isinstance(operator, ast.Gt | ast.GtE | ast.Eq)) or (
            is_below and isinstance(operator, ast.Lt | ast.LtE | ast.Eq)
        ):
            return Message(
                "empty.out_of_range",
                column=name,
                value=literal,
                minimum=profile.minimum,
                maximum=profile.maximum,
            ), None
    return None, None


def describe_empty_input(inputs: list[Expression], is_certain: bool) -> Fact | None:
    """Return why one of `inputs` is empty. With `is_certain`, the diagnostic says that one of them is."""
    for expression in inputs:
        sized = next((step for step in expression.lineage if step.length is not None), None)
        is_empty = bool(sized and sized.length == 0)
        if expression.length or expression.reference or expression.literal:
            continue
        filters = _find_filters(expression)
        if len(filters) > 1 and (is_empty or is_certain):
            steps = [
                create_message("empty.step", step=get_condition(item) or item, location=item.location)
                for item in filters[::-1]
            ]
            return create_fact(
                create_message("empty.no_rows", name=expression), Message("empty.filters", steps=steps)
            )
        step = filters[0] if len(filters) == 1 else None
        evidence, fix = _explain_filter(step) if step else (None, None)
        if step and (is_empty or is_certain or (evidence and step.name != "merge")):
            message = create_message("empty.filter", step=get_condition(step) or step, location=step.location)
            subject = sized if sized and is_empty else expression
            name = None if subject is step else create_message("empty.no_rows", name=subject)
            return create_fact(name, message, evidence, subject=subject, fix=fix)
        if sized and is_empty and (is_certain or sized.shape):
            return create_fact(
                create_message("empty.no_rows", name=sized), describe_definition(sized), subject=sized
            )
    return None


@failure_rule("empty-data", f"(?P<certain>{_EMPTY_ERRORS})|{_POSSIBLY_EMPTY_ERRORS}", priority=23)
def explain_empty_data(failure: Failure) -> Fact | None:
    is_builtin = all(item.value and item.value.package == "builtins" for item in failure.inputs)
    if is_builtin and "concatenate" not in failure.message:
        return None
    lookup = failure.find_unique(lambda item: item.name == "iloc")
    lacks_first_row = lookup and [key.literal for key in lookup.operands] in ([0], [-1])
    return describe_empty_input(failure.inputs, bool(failure.match["certain"] or lacks_first_row))


def iter_row_filters(expression: Expression) -> Iterator[Expression]:
    """Yield the steps in the lineage of `expression` that can drop rows, nearest first."""
    for step in (item for source in expression.lineage for item in (*source.iter_mutating_calls(), source)):
        is_row_drop = step.name == "drop" and step.operation and "index" in step.operation.arguments
        axis = step.keywords.get("axis")
        if get_condition(step) or is_row_drop or (step.name in _ROW_FILTERS and not (axis and axis.literal)):
            yield step


def describe_row_filter(expression: Expression) -> Message | None:
    """Return the nearest step in the lineage of `expression` that can drop rows."""
    for step in iter_row_filters(expression):
        key = "empty.is_filter" if step is expression else "empty.filtered"
        return create_message(key, name=expression, step=step, location=step.location)
    return None
