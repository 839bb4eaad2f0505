"""Causes of pandas lookups that confuse rows with columns, or labels with positions."""

import ast
import re

from ..data_columns import find_table_with_columns, get_selected_labels
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import DataValue, Message
from ..similarity import find_closest_match
from .data_empty import describe_row_filter

_AGGREGATIONS = ("agg", "mean", "median", "sum", "count", "size", "min", "max", "std", "nunique")
_TABLE_TYPES = ("DataFrame", "DataFrameGroupBy")


def _get_columns(table: Expression | None) -> list[object]:
    source = table and find_table_with_columns(table)
    return list(source.value.columns or ()) if source and source.value else []


@failure_rule("column-as-row", r"^KeyError", priority=26)
def explain_column_used_as_row(failure: Failure) -> Fact | None:
    for lookup in failure.candidates:
        table, key = lookup.receiver, lookup.get_argument(0, "labels")
        is_drop = (
            lookup.name == "drop"
            and lookup.keywords.keys().isdisjoint({"columns", "index"})
            and not ((axis := lookup.keywords.get("axis")) and axis.literal != 0)
        )
        if not (
            table and key and key.labels and (is_drop or (lookup.name == "loc" and len(lookup.operands) == 1))
        ):
            continue
        labels, columns = key.labels, _get_columns(table)
        if not all(isinstance(label, str) for label in labels) or not any(
            label in failure.diagnostic.quoted for label in labels
        ):
            continue
        if set(labels) <= set(columns):
            source = (
                lookup.format_call({"columns": key.source, "labels": None, "axis": None}, arguments=[])
                if is_drop
                else f"{table.primary_source}[{key.source}]"
            )
            return create_fact(
                create_message("labels.column_as_row", label=labels[0], table=table, lookup=lookup),
                Message("labels.drop_default") if is_drop else None,
                fix=lookup.create_fix(source),
            )
        if is_drop and table.type_name != "Series":
            return create_fact(create_message("labels.drop_rows", lookup=lookup))
    return None


@failure_rule(
    "tuple-key",
    r"^KeyError: \(|^InvalidIndexError: \(|Cannot subset columns with a tuple|unhashable type: 'slice'"
    r"|key of type tuple not found",
    priority=24,
)
def explain_tuple_key(failure: Failure) -> Fact | None:
    lookup = failure.find_unique(lambda item: item.name == "__getitem__" and len(item.operands) > 1)
    if (
        lookup is None
        or (table := lookup.receiver) is None
        or table.type_name not in (*_TABLE_TYPES, "Series", "")
    ):
        return None
    keys = ", ".join(key.source for key in lookup.operands)
    if all(isinstance(key.literal, str) for key in lookup.operands):
        columns = _get_columns(table)
        if not (columns or table.type_name in _TABLE_TYPES) or (table.shape and not columns):
            return None
        is_fixable = not columns or all(key.literal in columns for key in lookup.operands)
        fix = lookup.create_fix(f"{table.primary_source}[[{keys}]]") if is_fixable else None
        return create_fact(create_message("labels.tuple_key", lookup=lookup, source=f"[[{keys}]]"), fix=fix)
    if table.type_name != "DataFrame" and failure.diagnostic.name != "InvalidIndexError":
        return None
    indexer = (
        "loc" if any(isinstance(label, str) for key in lookup.operands for label in key.labels) else "iloc"
    )
    return create_fact(
        create_message("labels.two_axes", table=table, indexer=indexer),
        fix=lookup.create_fix(f"{table.primary_source}.{indexer}[{keys}]"),
    )


@failure_rule(
    "positions-as-columns", r"^KeyError.*None of \[\w*Index\(\[ *\d.* are in the \[columns\]", priority=24
)
def explain_positions_as_columns(failure: Failure) -> Fact | None:
    def takes_positions(item: Expression) -> bool:
        return (
            item.name == "__getitem__"
            and isinstance(item.operands[0].node, ast.Name | ast.List)
            and len(item.operands) == 1
        )

    lookup = next(
        (
            item
            for item in failure.candidates
            if takes_positions(item) and item.receiver and item.receiver.type_name in ("DataFrame", "")
        ),
        None,
    )
    if lookup is None or lookup.receiver is None or lookup.statement is None:
        return None
    key, fix = lookup.operands[0], None
    loop = key.defining_statement
    if loop and isinstance(loop.node, ast.For):
        # The other lookups by the loop's variables have the same fault.
        lookups = [
            Expression(failure.context, node, statement.unit, statement)
            for statement in lookup.graph.get_body(loop)
            for node in statement.expressions
            if isinstance(node, ast.Subscript) and getattr(node.slice, "id", "") in loop.definitions
        ]
        tables = [
            item.receiver
            for item in lookups
            if item.name == "__getitem__"
            and item.receiver
            and (
                item.receiver.type_name in ("DataFrame", "Series")
                or item.receiver.code == lookup.receiver.code
            )
        ]
        edits = [(table, f"{table.primary_source}.iloc") for table in tables]
        fix = edits[0][0].create_fix(edits[0][1], *edits[1:]) if edits else None
    return create_fact(
        create_message("labels.positions", lookup=lookup, table=lookup.receiver, key=key), fix=fix
    )


@failure_rule("position-as-label", r"^KeyError: (?:np\.int\d+\()?(-?\d+)\)?$", priority=26)
def explain_position_as_label(failure: Failure) -> Fact | None:
    position = int(failure.match[1])

    def is_pandas_lookup(item: Expression) -> bool:
        receiver = item.receiver
        if not (receiver and item.operands and item.name in ("__getitem__", "loc", "at")):
            return False
        key = item.operands[0]
        is_position = (
            key.literal == position
            or (key.literal is None and key.type_name.startswith("int"))
            or not key.type_name
        )
        is_pandas = (
            receiver.type_name in ("Series", "DataFrame")
            or item.name != "__getitem__"
            or receiver.find_step("groupby", "value_counts")
        )
        return bool(is_position and is_pandas)

    lookup = failure.find_unique(is_pandas_lookup)
    if lookup is None or (table := lookup.receiver) is None:
        return None
    key = lookup.operands[0]
    if table.type_name == "DataFrame" and lookup.name == "__getitem__":
        return create_fact(
            create_message("labels.number_as_column", lookup=lookup, table=table), subject=table
        )
    is_in_range = table.length is None or -table.length <= position < table.length
    is_fixable = (
        is_in_range and len(lookup.operands) == 1 and key.literal == position and position in (0, -1, 1, 2)
    )
    is_fixable = (
        is_fixable and len(re.findall(rf"{re.escape(table.source)}(?:\.loc)?\[-?\d", table.unit.text)) == 1
    )
    index_name = next(
        (step.value.index_name for step in table.lineage if step.value and step.value.index_name), ""
    )
    split = next(
        (step for step in table.lineage if step.unpacking and step.unpacking[0].name == "train_test_split"),
        None,
    )
    origin = (
        Message("labels.index_name", name=index_name)
        if index_name
        else Message("labels.kept_by_split")
        if split
        else describe_row_filter(table)
    )
    return create_fact(
        create_message("labels.row_labels", table=table, lookup=lookup),
        origin if is_in_range else create_message("labels.row_count", table=table, count=table.length),
        subject=table,
        fix=lookup.create_fix(f"{table.primary_source}.iloc[{key.source}]") if is_fixable else None,
    )


@failure_rule("apply-axis", r"^KeyError: '(.*)'$", priority=24)
def explain_apply_axis(failure: Failure) -> Fact | None:
    calls = [item for item in failure.outer.expressions if item.is_call and item.name == "apply"]
    call = calls[0] if len(calls) == 1 else None
    if not (call and call.receiver and call.receiver.type_name == "DataFrame") or call.get_argument(
        1, "axis"
    ):
        return None
    columns = _get_columns(call.receiver)
    if not columns and isinstance(function := call.operands and call.operands[0].node, ast.Lambda):
        parameters = [argument.arg for argument in function.args.args]
        reads = (
            item for item in call.iter_descendants() if item.receiver and item.receiver.code in parameters
        )
        columns = [label for item in reads for label in get_selected_labels(item)]
    if failure.match[1] not in columns:
        return None
    recurs = any(
        item.is_call
        and item.name == "apply"
        and "axis" not in item.keywords
        and item.receiver
        and item.receiver.code == call.receiver.code
        for item in call.iter_following_expressions()
    )
    return create_fact(
        create_message("labels.apply_axis", table=call.receiver, label=failure.match[1]),
        fix=None if recurs else call.create_fix(call.format_call({"axis": "1"})),
    )


@failure_rule("missing-row-label", r"^KeyError: '(.*)'$", priority=31)
def explain_missing_row_label(failure: Failure) -> Fact | None:
    label = failure.match[1]
    lookup = failure.find_unique(
        lambda item: (
            item.receiver
            and item.operands
            and item.operands[0].literal == label
            and (
                item.name in ("loc", "at")
                or (item.name == "__getitem__" and item.receiver.type_name == "Series")
            )
        )
    )
    if lookup is None or (table := lookup.receiver) is None:
        return None
    index = table.value and table.value.profile and table.value.profile.index
    labels = [item.literal[1:-1] for item in index.labels if item.literal[0] in "'\""] if index else []
    is_date = re.match(r"\d{4}(?:-\d|$)", label)
    match = None if is_date else find_closest_match(label, labels)
    if is_date and index and any(item.startswith(label) for item in labels):
        return create_fact(
            create_message("labels.partial_date", table=table, label=label), describe_definition(table)
        )
    is_series = lookup.name == "__getitem__"
    has_default_index = index and index.kind == "RangeIndex"
    return create_fact(
        create_message("labels.series_lookup" if is_series else "labels.no_row", table=table, label=label),
        Message("labels.similar_row", label=DataValue(match))
        if match
        else Message("labels.default_index")
        if has_default_index
        else Message("labels.first_level")
        if index and index.kind == "MultiIndex"
        else describe_definition(table),
        subject=table,
        fix=lookup.operands[0].create_fix(repr(match)) if match else None,
    )


@failure_rule(
    "table-iteration",
    r"string indices must be integers|tuple indices must be integers or slices, not str|'(?:str"
    r"|tuple)' object has no attribute",
    priority=24,
)
def explain_table_iteration(failure: Failure) -> Fact | None:
    for item in (candidate.receiver for candidate in failure.candidates if candidate.receiver):
        loop = item.defining_statement
        if not (loop and isinstance(loop.node, ast.For) and isinstance(loop.node.target, ast.Name)):
            continue
        iterable = Expression(failure.context, loop.node.iter, loop.unit, loop)
        target = iterable.wrap_node(loop.node.target)
        if iterable.name == "iterrows":
            return create_fact(
                create_message("labels.iterrows", name=item), fix=target.create_fix(f"_, {item.code}")
            )
        if iterable.type_name == "DataFrame" and iterable.value and iterable.value.package == "pandas":
            fix = target.create_fix(f"_, {item.code}", (iterable, f"{iterable.primary_source}.iterrows()"))
            return create_fact(create_message("labels.iterates_columns", name=item, table=iterable), fix=fix)
    return None


@failure_rule("query-name", r"^UndefinedVariableError: name '(\w+)'", priority=26)
def explain_query_name(failure: Failure) -> Fact | None:
    name, call = failure.match[1], failure.find_call("query|eval")
    if not (call and call.operands and isinstance(text := call.operands[0].literal, str)):
        return None
    if failure.context.graph.get_definitions(name):
        return create_fact(
            Message("labels.query_variable", name=name),
            fix=call.operands[0].create_fix(repr(text.replace(name, f"@{name}")))
            if text.count(name) == 1
            else None,
        )
    quoted, count = re.subn(rf"(?<=[=!]=) *{name}\b", f" {name!r}", text)
    if count and not find_closest_match(name, _get_columns(call.receiver)):
        is_complete = not re.search(r"[=!]= *[^\W\d]", quoted)
        return create_fact(
            Message("labels.query_text", name=name),
            fix=call.operands[0].create_fix(repr(quoted)) if is_complete else None,
        )
    return None


@failure_rule("positional-axis", r"drop\(\) takes from 1 to 2 positional")
def explain_positional_axis(failure: Failure) -> Fact | None:
    call = failure.find_call("drop")
    if call is None or len(call.operands) != 2 or call.operands[1].literal not in (0, 1):
        return None
    labels, axis = (item.source for item in call.operands)
    fix = call.create_fix(call.format_call({"axis": axis}, arguments=[labels]))
    return create_fact(Message("labels.positional_axis", axis=axis), fix=fix)


@failure_rule("values-as-columns", r"^KeyError.*None of \[.* are in the \[columns\]", priority=25)
def explain_values_as_columns(failure: Failure) -> Fact | None:
    lookup = failure.find_unique(
        lambda item: item.name == "__getitem__" and item.operands[0].type_name == "Series"
    )
    if lookup is None or lookup.receiver is None:
        return None
    return create_fact(
        create_message("labels.values_as_columns", key=lookup.operands[0], table=lookup.receiver)
    )


@failure_rule("two-level-columns", r"^KeyError: '", priority=31)
def explain_two_level_columns(failure: Failure) -> Fact | None:
    lookup = failure.find_unique(lambda item: item.receiver and item.receiver.type_name == "DataFrame")
    table = lookup.receiver if lookup else None
    # The kernel reports a shape but no column names only for a MultiIndex.
    if (
        not (table and table.value and table.value.package == "pandas" and table.shape)
        or table.value.columns is not None
    ):
        return None
    step = table.find_step("agg", "aggregate", "pivot_table", "unstack")
    if step is None or (table.value.profile is None):
        return None
    return create_fact(create_message("labels.two_levels", table=table, step=step, location=step.location))


@failure_rule("group-key-in-index", r"^KeyError: '(.*)'$", priority=30)
def explain_group_key_in_index(failure: Failure) -> Fact | None:
    """Report a lookup of a grouping key in an aggregate whose columns are unknown."""
    label = failure.match[1]
    lookup = failure.find_unique(lambda item: label in get_selected_labels(item))
    table = lookup.receiver if lookup else None
    grouping = table.find_step("groupby", "reset_index") if table and not _get_columns(table) else None
    if not (table and grouping and grouping.name == "groupby") or "as_index" in grouping.keywords:
        return None
    keys = grouping.get_argument(0, "by")
    if not (keys and label in keys.labels and table.find_step(*_AGGREGATIONS)):
        return None
    return create_fact(
        create_message("labels.is_index", label=label, table=table),
        create_message("labels.index_origin", step=grouping, location=grouping.location),
        subject=table,
    )
