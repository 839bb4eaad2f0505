"""Errors that the state of the notebook causes: a missing name, a missing column, a changed type."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import replace

from ..context import AnalysisContext
from ..dataflow import NotebookGraph, Statement
from ..dataflow.columns import find_column_event, iter_lineage
from ..dataflow.operation import evaluate_literal
from ..exception import ExceptionInfo
from ..fact import Fact, Fix
from ..fixes import insert_line, replace_nodes
from ..libraries import load_tables
from ..messages import Message, join_messages
from ..rule import exception_rule
from ..selected_statements import (
    find_counterpart,
    find_executed_targets,
    find_targets,
    get_statement_location,
)
from ..syntax import get_root_name, walk
from .state_issues import describe_writer, explain_missing_effect

_MISSING_COLUMN_ERRORS = (
    "KeyError",
    "ColumnNotFoundError",
    "AttributeError",
    "UndefinedVariableError",
    "PatsyError",
)
_MISSING_COLUMN_MESSAGE = re.compile(r"Could not interpret|is not the name of a column")
_UNQUOTED_LABEL = re.compile(r"`([^`]+)`|Column not found: ([^'\"]+)")
_MAX_LABEL_COUNT = 3


@exception_rule("name-not-yet-defined", "NameError", kind="stale", priority=20)
def explain_unavailable_name(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Explain a NameError for a name that some cell defines."""
    graph = context.graph
    statements = [target.statement for target in find_targets(context) if target.statement.scope is None]
    for name in exception.quoted[:1] if statements else ():
        statement, definitions = statements[-1], graph.get_definitions(name)
        executed = find_counterpart(graph.executed, statement)
        deletion = graph.executed.find_deletion(executed, name) if executed else None
        if deletion:
            message = Message("state.deleted", name=name, location=get_statement_location(deletion))
            yield context.quote_statement(message, deletion.unit, deletion.node, subject=name)
        elif definitions and name not in exception.region.local_names:
            definition = graph.find_definition(statement, name) or definitions[0]
            if fact := _explain_definition(context, statement, name, definition):
                is_fixable = (
                    definition.is_import
                    and definition.line == definition.end_line
                    and not definition.is_conditional
                    and not _reads_unexecuted_name(context, statement, name)
                )
                fix = insert_line(statement.unit, 1, ast.unparse(definition.node)) if is_fixable else None
                yield replace(fact, subject=name, fix=fix)


def _reads_unexecuted_name(context: AnalysisContext, use: Statement, excluded_name: str) -> bool:
    """Return whether the cell of `use` needs another name whose definition has not run either."""
    graph = context.graph
    return any(
        definition.cell is not use.cell and context.get_execution_order(definition.cell) is None
        for statement in graph.get_cell_statements(use.cell)
        for name in statement.uses
        if name != excluded_name and (definition := graph.find_definition(statement, name))
    )


def _explain_definition(
    context: AnalysisContext, use: Statement, name: str, definition: Statement
) -> Fact | None:
    location, subject = get_statement_location(definition), describe_writer(context, definition, name)
    order, use_order = (context.get_execution_order(item.cell) for item in (definition, use))
    if definition is use:
        key = "self_reference"
    elif definition.index > use.index:
        key = "defined_on_later_line" if definition.cell is use.cell else "defined_below"
    elif definition.cell is not use.cell and (fact := explain_missing_effect(context, definition, subject)):
        return fact
    elif definition.unit.text.lstrip().startswith("%%timeit"):
        key = "defined_in_timeit"
    elif order and use_order and order > use_order:
        key = "defined_since"
    elif definition.is_conditional or isinstance(definition.node, ast.For):
        key = "defined_conditionally"
    elif order is None and not isinstance(definition.node, ast.Try):  # `except … as name` unbinds `name`.
        key = "had_not_run"
    else:
        return None
    message = Message(f"state.{key}", name=name, location=location, line=definition.line, subject=subject)
    return context.quote_statement(message, definition.unit, definition.node)


@exception_rule("column-state", kind="stale", priority=21)
def explain_unavailable_column(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Name the statement that removed a missing column, or the one that would have created it."""
    if exception.name not in _MISSING_COLUMN_ERRORS and not _MISSING_COLUMN_MESSAGE.search(exception.message):
        return
    graph, targets = find_executed_targets(context)
    labels = [*exception.quoted, *("".join(match) for match in _UNQUOTED_LABEL.findall(exception.message))]
    for statement, _ in targets:
        for name, label in _find_column_reads(context, statement, labels):
            fact = _find_removal(context, graph, statement, name, label) or _find_creation(
                context, statement, name, label
            )
            if fact:
                yield replace(fact, subject=name)
                return


def _find_column_reads(
    context: AnalysisContext, statement: Statement, labels: list[str]
) -> list[tuple[str, str]]:
    """Return (variable, label) for each of `labels` that `statement` may fail to find in a variable."""
    reads: dict[tuple[str, str], None] = {}
    for node in statement.expressions:
        match node:
            case ast.Attribute(value=receiver, attr=attribute):
                words, tables = [attribute], [receiver]
            case ast.Subscript(value=receiver, slice=key):
                words, tables = _get_words([key]), [receiver]
            case ast.Call(func=ast.Attribute(value=receiver), args=arguments, keywords=keywords):
                words = _get_words([*arguments, *keywords])
                tables = [receiver, *arguments, *(keyword.value for keyword in keywords)]
            case _:
                continue
        for label in [word for word in words if word in labels]:
            for table in tables:
                if (name := get_root_name(table)) and label not in (
                    context.resolver.get_columns(statement, table) or ()
                ):
                    reads[name, label] = None
    return [(name, label) for name, label in reads if not _is_module(context, name)][:_MAX_LABEL_COUNT]


def _is_module(context: AnalysisContext, name: str) -> bool:
    return any(definition.is_import for definition in context.graph.get_definitions(name)[:1])


def _get_words(nodes: list[ast.AST]) -> list[str]:
    """Return the strings in `nodes` and the words in them, which a formula or query uses as labels."""
    strings = [
        node.value for node in walk(nodes) if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    return [
        *strings,
        *(word for text in strings if re.search("[~<>=]", text) for word in re.findall(r"\w+", text)),
    ]


def _find_removal(
    context: AnalysisContext, graph: NotebookGraph, statement: Statement, name: str, label: str
) -> Fact | None:
    for writer, variable in iter_lineage(graph, statement, name):
        event = find_column_event(graph, writer, variable, label) if writer.summary.labels else None
        if event is None:
            continue
        if event.effect == "created" or (
            event.effect == "unselected" and not _had_column(context, graph, writer, label)
        ):
            return None
        message = Message(
            f"state.column_{event.effect}",
            location=get_statement_location(writer),
            label=label,
            name=variable,
            method=event.method,
            labels=list(event.labels),
        )
        if writer.cell.number == statement.cell.number and writer.unit is not statement.unit:
            message = join_messages(Message("state.ran_before", cell=get_statement_location(writer)), message)
        fact = context.quote_statement(message, writer.unit, writer.node)
        if (
            event.effect == "renamed"
            and writer.cell.number != statement.cell.number
            and statement.unit.text == context.selection.cells[statement.cell.number - 1].source
        ):
            fact = replace(fact, fix=_fix_renamed_labels(graph, statement, writer, label))
        return fact
    return _infer_rerun(context, graph, statement, name, label)


def _fix_renamed_labels(
    graph: NotebookGraph, statement: Statement, writer: Statement, label: str
) -> Fix | None:
    """Return the cell of `statement` with the labels that `writer` renamed, if no other use needs an edit."""
    mappings = (evaluate_literal(node) for node in writer.expressions if isinstance(node, ast.Dict))
    mapping = next((item for item in mappings if isinstance(item, dict) and label in item), {})
    later = [item for item in graph.get_cell_statements(statement.cell) if item.index > statement.index]
    is_join = not statement.summary.labels.isdisjoint(
        {"merge", "join"}
    )  # the other table keeps the old label
    if is_join or any(not item.summary.labels.isdisjoint(mapping) for item in later):
        return None
    nodes = [
        node for node in statement.expressions if isinstance(node, ast.Constant) and node.value in mapping
    ]
    return replace_nodes(statement.unit, *((node, repr(mapping[node.value])) for node in nodes))


def _had_column(context: AnalysisContext, graph: NotebookGraph, writer: Statement, label: str) -> bool:
    """Return whether `label` existed before the selection `writer`, and so is not a misspelling."""
    for node in writer.expressions:
        if (
            isinstance(node, ast.Name)
            and node.id in writer.uses
            and (columns := context.resolver.get_columns(writer, node))
        ):
            return label in columns
    return any(label in item.summary.labels for item in graph.compute_backward_slice(writer, limit=200))


def _infer_rerun(
    context: AnalysisContext, graph: NotebookGraph, statement: Statement, name: str, label: str
) -> Fact | None:
    """Without a kernel history, infer a second run from a file header that has the column being removed."""
    event = find_column_event(graph, statement, name, label)
    if context.live.history or event is None or event.effect in ("created", "unselected"):
        return None
    nodes = (node for node in statement.expressions if isinstance(node, ast.Name) and node.id == name)
    if not any(label in (context.static_resolver.get_columns(statement, node) or ()) for node in nodes):
        return None
    message = Message(
        "state.probably_ran_before", cell=get_statement_location(statement), label=label, name=name
    )
    return Fact(message, is_heuristic=True)


def _find_creation(context: AnalysisContext, executed: Statement, name: str, label: str) -> Fact | None:
    graph = context.graph
    statement = find_counterpart(graph, executed)
    if statement is None:
        return None
    lineage = list(iter_lineage(graph, statement, name))
    for writer, variable in lineage:
        event = find_column_event(graph, writer, variable, label) if label in writer.summary.labels else None
        if event:
            subject = Message("state.creating_cell", cell=get_statement_location(writer), label=label)
            is_missing = event.effect == "created" and writer.cell is not statement.cell
            return explain_missing_effect(context, writer, subject) if is_missing else None
    variables = {name, *(variable for _, variable in lineage)}
    for writer in graph.statements:
        for variable in (
            sorted(variables) if label in writer.summary.labels and writer is not statement else ()
        ):
            event = find_column_event(graph, writer, variable, label)
            if event and event.effect == "created":
                return _describe_unreached_creation(context, statement, name, label, writer, variable)
    return None


def _describe_unreached_creation(
    context: AnalysisContext, statement: Statement, name: str, label: str, writer: Statement, variable: str
) -> Fact | None:
    if variable != name:
        key = "column_added_to_source"
    elif writer.index > statement.index:
        key = "column_on_later_line" if writer.cell is statement.cell else "column_below"
    else:
        key = "column_before_reassignment"
    definition = context.graph.find_definition(statement, name)
    if definition is None or (variable != name and writer.index < definition.index):
        return None
    message = Message(
        f"state.{key}",
        location=get_statement_location(writer),
        line=writer.line,
        label=label,
        name=name,
        source=variable,
        definition=get_statement_location(definition),
    )
    return context.quote_statement(message, writer.unit, writer.node)


@exception_rule("type-changed", "AttributeError", "IndexError", "TypeError", kind="variable", priority=22)
def explain_changed_type(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report a reassignment that gave a variable the type that the failing expression cannot handle."""
    graph, targets = find_executed_targets(context)
    for statement, names in targets:
        for node in statement.expressions:
            operand = (
                node.value if isinstance(node, ast.Attribute | ast.Subscript) else getattr(node, "func", None)
            )
            if not isinstance(operand, ast.Name) or operand.id not in names:
                continue
            definitions = graph.find_reaching_definitions(statement, operand.id)
            if len(definitions) != 1 or not isinstance(definitions[0].node, ast.Assign):
                continue
            definition, new_type = definitions[0], context.resolver.infer_type(statement, operand)
            old_type = _get_previous_type(context, graph, definition, operand.id)
            if (
                old_type
                and new_type
                and old_type != new_type
                and _fails_for_type(exception, node, old_type, new_type)
            ):
                yield _describe_type_change(context, graph, definition, operand.id, old_type, new_type)
                return


def _get_previous_type(
    context: AnalysisContext, graph: NotebookGraph, definition: Statement, name: str
) -> str:
    for node in definition.expressions:
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
            return context.resolver.infer_type(definition, node)
    previous = graph.find_definition(definition, name)
    if previous and isinstance(previous.node, ast.FunctionDef):
        return "builtins.function"
    return context.resolver.infer_type(previous, ast.Name(name, ast.Store())) if previous else ""


def _fails_for_type(exception: ExceptionInfo, node: ast.expr, old_type: str, new_type: str) -> bool:
    """Return whether the exception is about `new_type` at `node`, where `old_type` would have worked."""
    is_named = any(word.rpartition(".")[2] == new_type.rpartition(".")[2] for word in exception.quoted)
    match node:
        case ast.Attribute(attr=attribute) if is_named and attribute in exception.quoted:
            if old_type.startswith("builtins."):
                return hasattr(getattr(builtins, old_type.removeprefix("builtins."), None), attribute)
            tables = load_tables()
            is_member = any(
                f"{old_type}.{attribute}" in table for table in (tables.operations, tables.attribute_types)
            )
            return is_member or old_type == "pandas.DataFrame" or new_type == "builtins.NoneType"
        case ast.Subscript(slice=key):
            has_label = any(isinstance(getattr(item, "value", None), str) for item in walk([key]))
            is_label_error = (
                new_type == "numpy.ndarray" and has_label and "valid indices" in exception.message
            )
            return (is_label_error and old_type.startswith("pandas.")) or (
                is_named and "subscriptable" in exception.message
            )
    return is_named and old_type == "builtins.function" and "not callable" in exception.message


def _describe_type_change(
    context: AnalysisContext,
    graph: NotebookGraph,
    definition: Statement,
    name: str,
    old_type: str,
    new_type: str,
) -> Fact:
    value = definition.get_assigned_value(name)
    operation = graph.resolve_operation(definition, value) if value else None
    old, new = (_describe_type(type_name) for type_name in (old_type, new_type))
    method = operation.short_name if operation and operation.kind in ("call", "attribute") else ""
    if operation and operation.get_literal("inplace") is True:
        method = f"{method}(inplace=True)"
    key = "state.type_changed_by" if method else "state.type_changed"
    message = Message(
        key, name=name, location=get_statement_location(definition), old=old, new=new, method=method
    )
    if new_type == "numpy.ndarray" and old_type == "pandas.DataFrame":
        message = join_messages(message, Message("state.array_has_no_columns"))
    return context.quote_statement(message, definition.unit, definition.node, subject=name)


def _describe_type(type_name: str) -> Message:
    if type_name == "builtins.NoneType":
        return Message("common.text", text="None")
    return (
        Message("state.array")
        if type_name == "numpy.ndarray"
        else Message("state.type", name=type_name.rpartition(".")[2])
    )
