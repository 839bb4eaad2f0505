"""Causes of a missing column or dictionary key."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..code_region import CodeRegion
from ..context import AnalysisContext
from ..data_columns import find_table_with_columns, get_selected_labels, is_column_preserving
from ..discarded_results import add_discarded_result, find_discarded_result
from ..exception import ExceptionInfo
from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..fixes import get_source, replace_nodes
from ..messages import DataValue, Message, format_code, join_messages
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..syntax import find_string_literals, get_root_name, walk
from .estimator_features import find_features
from .label_history import describe_absence, describe_other_table
from .state_errors import explain_unavailable_column

_MAX_MISSING_LABELS = 3
_MAX_LISTED_KEYS = 8
# pandas prints the dtype and name of an Index after its labels. They are quoted, but are not labels.
_INDEX_METADATA = re.compile(r"\b(?:dtype|name|freq)=\\?'([^'\\]*)")
_COLUMN_LOOKUPS = frozenset({"__getitem__", "sort_values", "groupby", "set_index", "nlargest", "nsmallest"})
_COLUMN_ERRORS = (
    r"^(?:KeyError|ColumnNotFoundError|UndefinedVariableError)|Could not interpret (?:value|input)"
    r"|Error evaluating factor|not the name of a column|not a column of the dataframe"
)


def find_missing_labels(exception: ExceptionInfo) -> list[str]:
    """Return the labels in the error message, preferring those that are written on the failing line."""
    literals = find_string_literals(exception.region.nodes)
    metadata = _INDEX_METADATA.findall(exception.message)
    quoted = [*exception.quoted, *re.findall(r"value `([^`]+)`", exception.message)]
    quoted = [word for word in quoted if "'" not in word and word not in metadata]
    written = [
        text
        for text in literals
        if text not in metadata and (text in quoted or (text and exception.mentions(text)))
    ]
    if exception.name == "KeyError":
        return list(dict.fromkeys(written or quoted))[:_MAX_MISSING_LABELS]
    # A formula or query string contains labels as words. The message lists the valid labels last.
    words = {word for text in literals for word in re.findall(r"\w+", text)}
    return [word for word in quoted if word in written or word in words][:1] or written[:1]


def _mentions_label(argument: Expression, label: str) -> bool:
    texts = [text for item in argument.iter_descendants() for text in item.labels if isinstance(text, str)]
    is_variable = argument.value and argument.value.scalar == repr(label)
    return bool(is_variable) or any(
        text == label or (re.search("[~<>=]", text) and label in re.findall(r"\w+", text)) for text in texts
    )


def _iter_searched_tables(failure: Failure, label: str) -> Iterator[tuple[Expression, Expression]]:
    """Yield each lookup that may have searched a table for the column `label`, and that table."""
    for lookup in reversed(failure.candidates):
        keys = [item for item in lookup.inputs if item is not lookup.receiver]
        if lookup.name in ("get_group", "xs"):
            continue  # these look up a row
        if lookup.name in ("loc", "at"):
            keys = keys[1:]
        is_only_lookup = (
            len(failure.candidates) == 1 and keys and all(key.type_name == "list" for key in keys)
        )
        if is_only_lookup or any(_mentions_label(key, label) for key in keys):
            tables = map(find_table_with_columns, lookup.inputs if lookup.is_call else lookup.inputs[:1])
            yield from ((lookup, table) for table in tables if table)


def _describe_owner(table: Expression) -> ast.AST | Message:
    """Return the file that `table` was read from if only its header is known, else the table's node."""
    reader = table.resolved
    path = reader.get_argument(0) if reader.name == "read_csv" and table.shape is None else None
    is_unchanged = reader.value and table.value and reader.value.columns == table.value.columns
    return Message("labels.file", path=path.literal) if path and path.literal and is_unchanged else table.node


def _explain_unsplit_header(table: Expression, label: str, columns: Sequence[object]) -> Fact | None:
    """Report a file that was read with the wrong separator, so that its header became one column name."""
    for separator in ";\t,|" if len(columns) == 1 else "":
        if label in str(columns[0]).split(separator):
            reader = table.find_step("read_csv", "read_table")
            is_fixable = reader and reader.operation and reader.operation.name.startswith("pandas")
            return create_fact(
                create_message("labels.no_column", owner=table, label=label),
                Message("labels.all_columns", labels=list(columns), count=1),
                Message("labels.separator", separator=separator),
                fix=reader.create_fix(reader.format_call({"sep": repr(separator), "delimiter": None}))
                if reader and is_fixable
                else None,
            )
    return None


def _explain_absent_column(failure: Failure, table: Expression, label: str, columns: list[object]) -> Fact:
    if table.value and label == table.value.index_name:
        step = table.find_step("groupby", "set_index", "pivot_table", "pivot")
        origin = create_message("labels.index_origin", step=step, location=step.location) if step else None
        is_selection = any(
            item.receiver and item.receiver.node is table.node and get_selected_labels(item)
            for item in failure.candidates
        )
        # `reset_index` returns a copy with other row labels, which an item assignment cannot use.
        is_fixable = is_selection and not (table.statement and table.statement.summary.mutations)
        fix = table.create_fix(f"{table.primary_source}.reset_index()") if is_fixable else None
        return create_fact(
            create_message("labels.is_index", label=label, table=table), origin, subject=table, fix=fix
        )
    if (
        table.value
        and table.value.index_name
        and _normalize_label(label) == _normalize_label(table.value.index_name)
    ):
        return create_fact(
            create_message("labels.no_column", owner=table, label=label),
            create_message("labels.is_index", label=table.value.index_name, table=table),
            subject=table,
        )
    if {f"{label}_x", f"{label}_y"} <= set(columns):
        return create_fact(
            create_message(
                "labels.suffixed", table=table, label=label, left=f"{label}_x", right=f"{label}_y"
            ),
            subject=table,
        )
    absence = create_fact(create_message("labels.no_column", owner=table, label=label), subject=table)
    if discarded := find_discarded_result(table, ("rename", "assign", "with_columns"), label):
        return add_discarded_result(absence, discarded)
    for call in (call for step in table.lineage for call in (step, *step.iter_mutating_calls())):
        mapping = call.operands[0].literal if call.name == "rename" and call.operands else None
        is_pandas = table.value and table.value.package == "pandas"
        if (
            is_pandas
            and isinstance(mapping, dict)
            and label in mapping.values()
            and "axis" not in call.keywords
        ):
            fix = call.create_fix(call.format_call({"columns": call.operands[0].source}, arguments=[]))
            return create_fact(
                absence.message,
                create_message("labels.renamed_rows", call=call, location=call.location),
                fix=fix,
            )
    assert isinstance(failure.diagnostic, ExceptionInfo)
    has_state_cause = any(explain_unavailable_column(failure.context, failure.diagnostic))
    origin = None if has_state_cause else describe_absence(failure, table, label)
    match = find_closest_match(label, columns)
    is_same_word = match and _normalize_label(match) == _normalize_label(label)
    if (has_state_cause and not is_same_word) or _is_label_written_elsewhere(failure, label, columns):
        return create_fact(absence.message, origin, subject=table)
    if fact := _explain_unsplit_header(table, label, columns):
        return fact
    fact = describe_missing_label("column", _describe_owner(table), label, columns, failure.region)
    merge = failure.find_call("merge")
    if not (origin or match or merge or has_state_cause):
        origin = describe_other_table(table, label)
    if origin:
        # A column that the table once had is not a misspelling of another one, except in letter case.
        message = fact.message if is_same_word or not match else absence.message
        fact = replace(fact, message=join_messages(message, origin), fix=fact.fix if is_same_word else None)
    if merge and match and (keys := merge.keywords.get("on")) and label in keys.labels:
        # The key is misspelled for one of the two tables only, unless both lack it.
        sides = [*map(find_table_with_columns, merge.inputs[:2])]
        names = [
            label if side and side.value and label in (side.value.columns or ()) else match for side in sides
        ]
        if names[0] != names[1]:
            source = merge.format_call({"on": None, "left_on": repr(names[0]), "right_on": repr(names[1])})
            return replace(fact, fix=merge.create_fix(source) if keys.literal == label else None)
        return fact if all(sides) else replace(fact, fix=None)
    return fact


def _normalize_label(label: str) -> str:
    return re.sub(r"[\W_]", "", label).casefold()


def _is_label_written_elsewhere(failure: Failure, label: str, columns: list[object]) -> bool:
    """Return whether another cell creates or removes `label`, so that it is not a misspelling."""
    match = find_closest_match(label, columns) or ""
    if _normalize_label(match) == _normalize_label(label):
        return False
    quoted = rf"""['"]{re.escape(label)}['"]"""
    writer = re.compile(rf"\[{quoted}\] *=(?!=)|(?:drop|pop|get_dummies|rename)\(.*{quoted}")
    cells = failure.context.selection.cells
    return any(
        writer.search(cell.source)
        for cell in cells
        if label in cell.source and cell is not failure.context.cell
    )


@failure_rule("missing-column", _COLUMN_ERRORS, priority=30)
def explain_missing_column(failure: Failure) -> Fact | None:
    assert isinstance(failure.diagnostic, ExceptionInfo)
    for label in find_missing_labels(failure.diagnostic):
        for lookup, table in _iter_searched_tables(failure, label):
            columns: list[object] = list(table.value.columns or ()) if table.value else []
            if label not in columns and not (
                lookup.name == "merge" and _is_key_of_other_side(lookup, table, label)
            ):
                fact = _explain_absent_column(failure, table, label, columns)
                return (
                    replace(fact, fix=_fix_label_variable(lookup, label, columns) or fact.fix)
                    if fact.fix
                    else fact
                )
    return None


@failure_rule(
    "missing-column-attribute", r"'DataFrame(?:GroupBy)?' object has no attribute '(\w+)'", priority=30
)
def explain_missing_column_attribute(failure: Failure) -> Fact | None:
    """Explain `table.label` like `table['label']`, if there is evidence that `label` was a column."""
    label, access = failure.match[1], failure.find_attribute(failure.match[1])
    is_column = access and access.receiver and not failure.find_enclosing_call(access)
    table = find_table_with_columns(access.receiver) if access and access.receiver and is_column else None
    if table is None or table.value is None:
        return None
    columns: list[object] = list(table.value.columns or ())
    if label == table.value.index_name or f"{label}_x" in columns or describe_absence(failure, table, label):
        return replace(_explain_absent_column(failure, table, label, columns), fix=None)
    return None


@failure_rule("missing-column-of-result", r"^KeyError", priority=36, is_fallback=True)
def explain_missing_column_of_result(failure: Failure) -> Fact | None:
    """Name the table that lacks a column, when the columns of that table are unknown."""
    assert isinstance(failure.diagnostic, ExceptionInfo)
    for label in find_missing_labels(failure.diagnostic)[:1]:
        lookups = [item for item in failure.candidates if any(label in key.labels for key in item.inputs)]
        table = lookups[0].receiver if len(lookups) == 1 and lookups[0].name in _COLUMN_LOOKUPS else None
        if table is None or not table.type_name.startswith("DataFrame"):
            return None
        step = next((step for step in table.lineage if not is_column_preserving(step)), table)
        origin = describe_absence(failure, table, label)
        if step.name in ("agg", "aggregate", "pivot", "pivot_table", "melt", "describe"):
            origin = create_message("labels.computed_columns", method=step.name, location=step.location)
        owner = table if table.code else Message("labels.result_of", method=table.name)
        return create_fact(
            create_message("labels.no_column", owner=owner, label=label), origin or describe_definition(table)
        )
    return None


@failure_rule("transformer-column", r"not (?:a column|columns) of the dataframe", priority=29)
def explain_transformer_column(failure: Failure) -> Fact | None:
    """Report a column that a `ColumnTransformer` names but that the data given to `fit` lacks."""
    call = failure.find_call(r"fit\w*|cross_val\w+")
    data = find_features(call) if call else None
    if data is None or not failure.diagnostic.quoted:
        return None
    table, label = find_table_with_columns(data), failure.diagnostic.quoted[0]
    match = find_closest_match(label, table.value.columns or ()) if table and table.value else None
    return create_fact(
        create_message("labels.transformer_column", data=data, label=label),
        Message("labels.similar_column", label=match) if match else describe_definition(data),
    )


def _fix_label_variable(lookup: Expression, label: str, columns: list[object]) -> Fix | None:
    """Return the cell that assigns `label` to a variable in `lookup`, with the closest column instead."""
    definitions = (item.definition for item in lookup.inputs if item.definition and label in item.labels)
    literals = [
        item for definition in definitions for item in definition.iter_descendants() if item.literal == label
    ]
    match = find_closest_match(label, columns)
    return literals[0].create_fix(repr(match)) if match and len(literals) == 1 else None


def _is_key_of_other_side(merge: Expression, table: Expression, label: str) -> bool:
    is_left = table.node is merge.inputs[0].node
    keys = merge.keywords.get("right_on" if is_left else "left_on")
    own_keys = merge.keywords.get("left_on" if is_left else "right_on")
    return bool(keys and label in keys.labels and not (own_keys and label in own_keys.labels))


@exception_rule("missing-key", "KeyError", kind="key", priority=32)
def find_missing_key(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    def protect_key(key: object) -> object:
        """Return `key` as a `DataValue` unless a cell contains it as a literal or keyword argument."""
        pattern = re.compile(
            rf"""['"]{re.escape(key)}['"]|[(,]\s*{re.escape(key)}="""
            if isinstance(key, str)
            else rf"(?<![\w.]){key} *:"
        )
        return key if any(pattern.search(cell.source) for cell in context.selection.cells) else DataValue(key)

    region = exception.region
    for node in region.all_nodes:
        if not isinstance(node, ast.Subscript) or not (mapping := region.get_value(node.value)):
            continue
        key_value = region.get_value(node.slice)
        if key_value is None or (key_value.scalar and key_value.scalar != exception.message):
            continue
        requested, keys = _parse_key(exception.message), mapping.keys or []
        if requested is None or len(keys) != mapping.length or None in keys or requested in keys:
            continue
        actual = next((key for key in keys if str(key) == str(requested)), None)
        if actual is None:
            yield describe_missing_label("key", node.value, requested, keys, region, protect_key)
            continue
        message = Message(
            "labels.key_type",
            owner=node.value,
            actual=protect_key(actual),
            requested=requested if isinstance(node.slice, ast.Constant) else protect_key(requested),
            actual_type=type(actual).__name__,
            requested_type=type(requested).__name__,
        )
        fix = (
            replace_nodes(region.code, (node.slice, repr(actual)))
            if isinstance(node.slice, ast.Constant)
            else None
        )
        yield Fact(message, subject=format_code(node.value), fix=fix)


def _parse_key(error_message: str) -> str | int | None:
    if error_message.isdecimal() and error_message.isascii():
        return int(error_message)
    return error_message[1:-1] if repr(error_message[1:-1]) == error_message else None


def describe_missing_label(
    noun: str,
    owner: ast.AST | Message,
    label: str | int,
    available: Sequence[object],
    region: CodeRegion,
    protect: Callable[[object], object] = lambda label: label,
) -> Fact:
    """Return the fact that `owner` lacks `label`. `noun` is "column" or "key". `protect` wraps data."""
    sentences, fix = [Message(f"labels.no_{noun}", owner=owner, label=protect(label))], None
    if closest_match := find_closest_match(str(label), available):
        sentences.append(Message(f"labels.similar_{noun}", label=protect(closest_match)))
        if str(label).casefold() == closest_match.casefold():
            sentences.append(Message("labels.letter_case"))
        elif label == closest_match.strip():
            sentences.append(Message("labels.extra_space"))
        fix = replace_label(region, str(label), closest_match, available)
    elif available and (noun == "column" or _are_field_names(available)):
        labels = [*map(protect, available)]
        sentences.append(Message(f"labels.all_{noun}s", labels=labels, count=len(available)))
    return Fact(
        join_messages(*sentences), subject=format_code(owner) if isinstance(owner, ast.AST) else "", fix=fix
    )


def replace_label(
    region: CodeRegion, label: str, replacement: str, available: Sequence[object] = ()
) -> Fix | None:
    """Return the cell with `label` replaced in literals, attributes and formulas from the failing line on.

    Other keys and arguments that differ from one of `available` only in case or spacing are corrected too.
    """
    if any(isinstance(node, ast.keyword) and node.arg == "on" for node in region.line_nodes):
        return None  # the other table of a join may have only `label`
    unit = region.code
    replacements: list[tuple[ast.AST, str]] = []
    spellings = {_normalize_label(item): item for item in available if isinstance(item, str)}
    nodes = list(walk(unit.tree.body if unit.tree else ()))
    keys = {
        key
        for node in nodes
        if isinstance(node, ast.Subscript) and get_root_name(node) in region.names
        for key in walk([node.slice])
    }
    for node in nodes:
        match node:
            case ast.Constant(value=str(text)) if text == label and (
                node.lineno >= region.line or node in region.all_nodes
            ):
                replacements.append((node, repr(replacement)))
            case ast.Constant(value=str(text)) if (
                text not in available
                and _normalize_label(text) in spellings.keys() - {""}
                and (node in region.all_nodes or (node in keys and node.lineno >= region.line))
            ):
                replacements.append((node, repr(spellings[_normalize_label(text)])))
            case ast.Constant(value=str(text)) if (
                node in region.all_nodes and re.search("[~<>=]", text) and replacement.isidentifier()
            ):
                replacements.append(
                    (node, re.sub(rf"\b{re.escape(label)}\b", replacement, get_source(unit, node)))
                )
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if (
                attribute == label and name in region.names
            ):
                replacements.append(
                    (
                        node,
                        f"{name}.{replacement}" if replacement.isidentifier() else f"{name}[{replacement!r}]",
                    )
                )
    return replace_nodes(unit, *replacements)


def _are_field_names(keys: Sequence[object]) -> bool:
    """Return whether `keys` is at most `_MAX_LISTED_KEYS` lowercase identifiers. Other keys may be data."""
    return len(keys) <= _MAX_LISTED_KEYS and all(
        isinstance(key, str) and key.isidentifier() and key.islower() for key in keys
    )
