"""Where a missing column was lost, or why a table has no column names."""

import ast

from ..data_columns import is_column_preserving
from ..expression import Expression
from ..failure import Failure, create_message
from ..location import Location
from ..messages import Message
from ..runtime_values import Value


def _has_column(value: Value | None, label: str) -> bool:
    return bool(value and label in (value.columns or ()))


def describe_absence(failure: Failure, table: Expression, label: str) -> Message | None:
    """Return why `table` lacks the column `label`, if its lineage or the execution history shows that."""
    return (
        _describe_excluded_group_key(failure, table, label)
        or _describe_missing_header(table)
        or _describe_recorded_loss(table, label)
        or _describe_losing_step(table, label)
    )


def _describe_excluded_group_key(failure: Failure, table: Expression, label: str) -> Message | None:
    is_parameter = table.definition is None and isinstance(table.node, ast.Name)
    for call in failure.outer.expressions if is_parameter else ():
        grouping = call.receiver.find_step("groupby") if call.name == "apply" and call.receiver else None
        if grouping and (keys := grouping.get_argument(0, "by")) and label in keys.labels:
            return create_message("labels.group_key_excluded", label=label, table=table)
    return None


def _describe_missing_header(table: Expression) -> Message | None:
    columns = (table.value and table.value.columns) or []
    step = table.find_step("DataFrame", "read_csv", "read_table", "read_excel")
    if not (step and columns):
        return None
    if all(isinstance(column, int) for column in columns):
        if step.name == "DataFrame" and not step.get_argument(2, "columns"):
            return create_message("labels.unnamed_array", step=step, location=step.location)
        if "header" in step.keywords:
            return Message("labels.header_none", location=step.location)
    unnamed_count = sum(str(column).startswith("Unnamed: ") for column in columns)
    is_misread = step.name != "DataFrame" and unnamed_count > 1 and 2 * unnamed_count >= len(columns)
    return Message("labels.misread_header", location=step.location) if is_misread else None


def _describe_recorded_loss(table: Expression, label: str) -> Message | None:
    """Return the last execution after which a variable in the lineage of `table` no longer had `label`."""
    context = table.context
    numbers = {cell.id: cell.number for cell in context.selection.cells if cell.id}
    for name in dict.fromkeys(step.code for step in table.lineage if isinstance(step.node, ast.Name)):
        for record, change in reversed(context.live.get_changes(name)):
            if _has_column(change.after, label):
                break
            if _has_column(change.before, label) and record.cell_id in numbers:
                location = Location(numbers[record.cell_id])
                return Message("labels.lost_in_cell", name=name, label=label, location=location)
    return None


def _describe_losing_step(table: Expression, label: str) -> Message | None:
    """Return the only statement's operations between `table` and a table that has `label`."""
    steps: list[Expression] = []
    for step in table.lineage:
        if _has_column(step.value, label):
            if len({item.statement for item in steps}) != 1:
                return None
            return create_message(
                "labels.lost_by_step", table=step, label=label, step=steps[0], location=steps[0].location
            )
        if step.mutations:
            break
        if step.value and step.value.columns is not None:
            steps.clear()  # the column was lost at or before this step
        if not is_column_preserving(step):
            steps.append(step)
    return None


def describe_other_table(table: Expression, label: str) -> Message | None:
    """Return the variables other than `table` that have the column `label` in the kernel."""
    values = table.context.live.values.items()
    names = [name for name, value in values if name.isidentifier() and _has_column(value, label)]
    names = [name for name in names if name != table.code]
    return Message("labels.in_other_table", names=names[:2], column=label) if names else None
