"""Causes of errors about row labels and group keys that do not exist, or that are not dates."""

from ..data_columns import get_table_column
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import DataValue, Message
from ..similarity import find_closest_match
from .data_empty import describe_row_filter

_MAX_LISTED_VALUES = 6


@failure_rule("missing-group", r"^KeyError", priority=24)
def explain_missing_group(failure: Failure) -> Fact | None:
    call = failure.find_call("get_group")
    grouping = call.find_step("groupby") if call and call.operands else None
    keys = grouping and grouping.get_argument(0, "by")
    if not (call and grouping and grouping.receiver and keys and len(keys.labels) == 1):
        return None
    name, column = call.operands[0], get_table_column(grouping.receiver, keys.labels[0])
    if str(name.literal) not in failure.message or (
        column is None and keys.labels[0] in failure.diagnostic.quoted
    ):
        return None
    values = column.profile.value_counts[:_MAX_LISTED_VALUES] if column and column.profile else []
    return create_fact(
        create_message("labels.no_group", table=grouping.receiver, label=keys.labels[0], name=name),
        Message("labels.known_values", values=values) if values else None,
        describe_row_filter(grouping.receiver),
    )


@failure_rule(
    "missing-row-labels", r"^KeyError.*(?:not in index|are in the \[index\]|not found in axis)", priority=32
)
def explain_missing_row_labels(failure: Failure) -> Fact | None:
    lookup = failure.find_unique(
        lambda item: (
            item.receiver
            and (
                (
                    item.name in ("loc", "__getitem__")
                    and len(item.operands) == 1
                    and (item.name == "loc" or item.receiver.type_name == "Series")
                )
                or (item.name == "drop" and item.operation and "index" in item.operation.arguments)
            )
        )
    )
    key = lookup and lookup.get_argument(0, "index", "labels")
    if not (lookup and lookup.receiver and key):
        return None
    table = lookup.receiver
    index = table.value and table.value.profile and table.value.profile.index
    absent = [label for label in key.labels if label in failure.diagnostic.quoted]
    labels = [item.literal[1:-1] for item in index.labels] if index else []
    match = find_closest_match(str(absent[0]), labels) if absent else None
    return create_fact(
        create_message("labels.no_rows", table=table, key=key),
        Message("labels.similar_row", label=DataValue(match)) if match else None,
        describe_row_filter(table) or describe_definition(table),
        describe_row_filter(key) or describe_definition(key),
        subject=table,
    )


@failure_rule(
    "index-date-attribute",
    r"'(?:Range)?Index' object has no attribute '(year|month|day|hour|date|dayofweek|weekday|quarter|day_name"
    r"|month_name|strftime|to_period|tz_localize|normalize|isocalendar|dayofyear)'",
    priority=24,
)
def explain_index_date_attribute(failure: Failure) -> Fact | None:
    access = failure.find_attribute(failure.match[1])
    index = access.receiver.resolved if access and access.receiver else None
    table = index.receiver if index and index.name == "index" else None
    if table is None:
        return None
    is_text = table.value and table.value.index in ("str", "object")
    message = create_message(
        "dates.text_index" if is_text else "dates.index", table=table, method=failure.match[1]
    )
    return create_fact(message, describe_definition(table), subject=table)
