"""Rank the statements of a backward slice by how much they decide the selected value."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache

from ...notebook.checksum import compute_checksum
from ..context import AnalysisContext
from ..data_columns import MASK_METHODS
from ..dataflow import NotebookGraph, Statement
from ..libraries import load_tables
from ..selected_statements import Target
from ..syntax import Function, find_string_literals, get_root_name
from .origin_focus import OriginFocus
from .origin_slice import ALL_COLUMNS, Step

_MAX_MEASURED_COUNT = 12
_MAX_SCANNED_USES = 100
_MIN_SCORE = 0.3
_MAX_SCORE_THRESHOLD = 0.6
_MIN_SCORE_RATIO = 0.1  # of the deciding step's score
# A step's score is its weight times 1 plus those of these terms that apply.
_ROW_CHANGE_SCORE = 1.2  # it filters or joins rows
_READ_COLUMN_SCORE = 1.2  # it writes a column that is read by name
_RESTRUCTURING_SCORE = 0.6  # it has one of `_RESTRUCTURING_LABELS`
_DIRECT_SCORE = 0.6  # the selected statement reads its result
_SOURCE_SCORE = 0.4  # it loads or creates the value
_MENTIONED_LABEL_SCORE = 2  # it mentions a label of the selected table cell, the message or the cause
_FAILED_FUNCTION_SCORE = 1  # it defines the function or class that raised
_EMPTIED_SCORE, _TYPE_CHANGE_SCORE = 3, 1  # recorded by the kernel
_ROW_LOSS_SCORE = 2  # multiplied by the fraction of rows that it removed
_CAUSE_SCORE = 2  # the cause names it; not multiplied by the weight
_SELECTED_CELL_FACTOR = 0.35  # the user and the model already see the selected cell
_RESTRUCTURING_LABELS = frozenset(
    {"columns", "rename", "drop", "get_dummies", "set_index", "reset_index", "values", "to_numpy"}
    | {"groupby", "pivot", "pivot_table", "melt", "resample", "concat", "merge", "join", "iloc"}
    | {"reshape", "ravel", "flatten", "T", "transpose", "squeeze", "fit_transform"}
)
_COLUMN_METHODS = frozenset({"drop", "rename", "get_dummies", "assign", "pop", "insert", "astype"})
# Calls that are written to change a table, but return a new one.
_CONVERSIONS = frozenset(
    {"astype", "to_datetime", "to_numeric", "replace", "map", "fillna", "dropna", "drop", "drop_duplicates"}
    | {"rename", "assign", "set_index", "reset_index", "reshape", "get_dummies", "interpolate", "ffill"}
)


def rank_steps(
    context: AnalysisContext,
    graph: NotebookGraph,
    targets: list[Target],
    steps: Iterable[Step],
    focus: OriginFocus,
) -> list[Step]:
    """Return the relevant module-level `steps`, the most decisive first; the leading ones are measured."""
    target_statements = {target.statement for target in targets}
    failed_scopes = {scope for statement in target_statements if (scope := statement.scope)}
    failed_scopes |= {scope.scope for scope in failed_scopes if scope.scope}
    mentioned_labels = {*map(_normalize_label, focus.mentioned_labels)}
    ranked = [step for step in steps if step.statement.scope is None and step.weight]
    for step in ranked:
        statement, labels = step.statement, _list_labels(graph, step.statement)
        is_mentioned = bool(mentioned_labels) and not mentioned_labels.isdisjoint(
            map(_normalize_label, labels)
        )
        changes_rows, is_restructuring = (
            _may_change_rows(statement),
            not _RESTRUCTURING_LABELS.isdisjoint(labels),
        )
        is_direct = not target_statements.isdisjoint(step.consumers)
        is_unrelated = (
            focus.labels and not (focus.is_about_rows or is_restructuring)
            if changes_rows
            else _changes_other_columns(step, labels)
        )
        is_definition = is_direct and step.name in statement.definitions
        if is_mentioned or not is_unrelated or (is_definition and focus.is_failure):
            step.score = step.weight * (
                1
                + _ROW_CHANGE_SCORE * (changes_rows and focus.is_about_rows)
                + _READ_COLUMN_SCORE * bool(step.column and step.column in step.weights)
                + _RESTRUCTURING_SCORE * is_restructuring
                + _SOURCE_SCORE
                * (step.is_source and any(isinstance(node, ast.Call) for node in statement.expressions))
                + _DIRECT_SCORE * is_direct
                + _MENTIONED_LABEL_SCORE * is_mentioned
                + _FAILED_FUNCTION_SCORE * (statement in failed_scopes)
            )
        step.score += _CAUSE_SCORE * focus.is_cited(statement)
        if context.cell and statement.cell.number == context.cell.number:
            step.score *= _SELECTED_CELL_FACTOR
    ranked.sort(key=lambda step: (-step.score, -step.statement.index))
    leading = ranked[:_MAX_MEASURED_COUNT]
    for step in leading:
        _measure_step(context, graph, step)
        step.score += step.weight * _score_change(step, focus)
    if focus.is_failure:
        ranked += (item for step in leading for item in _find_discarded_calls(graph, step, focus))
    ranked.sort(key=lambda step: -step.score)
    return [
        step
        for step in ranked
        if step.score >= max(_MIN_SCORE, min(_MAX_SCORE_THRESHOLD, _MIN_SCORE_RATIO * ranked[0].score))
    ]


def _normalize_label(label: str) -> str:
    return "".join(filter(str.isalnum, label)).casefold() or label


def _list_labels(graph: NotebookGraph, statement: Statement) -> frozenset[str]:
    """Return the labels of `statement`, with those of its body if it defines a function."""
    body = graph.get_body(statement) if isinstance(statement.node, Function) else ()
    return statement.summary.labels.union(*(item.summary.labels for item in body))


def _changes_other_columns(step: Step, labels: frozenset[str]) -> bool:
    """Return whether `step` updates a table by the names of columns that are not relevant."""
    statement = step.statement
    if ALL_COLUMNS in step.weights or step.column or step.name not in statement.uses:
        return False
    strings = set(find_string_literals([statement.node]))
    return bool(strings) and not _COLUMN_METHODS.isdisjoint(labels) and strings.isdisjoint(step.weights)


def _find_discarded_calls(graph: NotebookGraph, step: Step, focus: OriginFocus) -> Iterator[Step]:
    """Yield the last expression statement that converts the column in `focus` of the value from `step`."""
    if step.name not in step.statement.definitions:
        return
    indexes = range(step.statement.index + 1, max(consumer.index for consumer in step.consumers))
    labels = focus.mentioned_labels | {
        label for label, weight in step.weights.items() if weight == step.weight
    }
    for statement in graph.get_uses(step.name)[::-1][:_MAX_SCANNED_USES]:
        if statement.index not in indexes or statement.scope or not isinstance(statement.node, ast.Expr):
            continue
        calls = (node for node in statement.expressions if isinstance(node, ast.Call))
        call = next((call for call in calls if _is_conversion(call, step.name, labels)), None)
        if call and not graph.get_mutations(statement) and "inplace" not in statement.summary.labels:
            score = step.weight * (1 + _MENTIONED_LABEL_SCORE)
            yield Step(statement, step.name, step.weights, score=score, discarded_call=call)
            return


def _is_conversion(call: ast.Call, name: str, labels: set[str]) -> bool:
    """Return whether `call` converts one of the columns `labels` of the variable `name`."""
    method = getattr(call.func, "attr", "")
    subject = call.args[0] if call.args and method.startswith(("to_", "get_")) else call.func
    is_relevant = method in _CONVERSIONS and get_root_name(subject) == name
    return is_relevant and not labels.isdisjoint(find_string_literals([call]))


@cache
def _get_row_changing_methods() -> frozenset[str]:
    entries = load_tables().operations.items()
    return frozenset(name.rpartition(".")[2] for name, entry in entries if entry.tags & {"filters", "joins"})


def is_mask_selection(node: ast.AST) -> bool:
    """Return whether `node` is a subscript with a boolean expression, such as `df[df.a > 1]`."""
    match node:
        case ast.Subscript(slice=ast.Tuple(elts=[key, *_]) | key, ctx=ast.Load()):
            is_logical = isinstance(getattr(key, "op", None), ast.BitAnd | ast.BitOr | ast.Invert)
            is_predicate = isinstance(key, ast.Call) and getattr(key.func, "attr", "") in MASK_METHODS
            return is_logical or is_predicate or isinstance(key, ast.Compare)
    return False


def _may_change_rows(statement: Statement) -> bool:
    labels = statement.summary.labels
    is_column_operation = not labels.isdisjoint({"axis", "columns"}) and labels.isdisjoint(
        {"merge", "dropna"}
    )
    has_method = not (is_column_operation or _get_row_changing_methods().isdisjoint(labels))
    return has_method or any(
        isinstance(node, ast.Subscript) and is_mask_selection(node) for node in statement.expressions
    )


def _measure_step(context: AnalysisContext, graph: NotebookGraph, step: Step) -> None:
    """Set `before` and `after` from the kernel's history."""
    statement, name = step.statement, step.name
    changes = [pair for pair in context.live.get_changes(name) if pair[0].cell_id == statement.cell.id != ""]
    writers = [
        item
        for item in graph.get_cell_statements(statement.cell)
        if item.scope is None
        and (name in item.definitions or any(mutation.name == name for mutation in graph.get_mutations(item)))
    ]
    if (
        not changes
        or changes[-1][0].checksum != compute_checksum(statement.unit.text)
        or writers[-1:] != [statement]
    ):
        return
    change = changes[-1][1]
    step.after = change.after
    if name in statement.uses and name not in writers[0].uses:
        return  # The cell created the variable, so no snapshot precedes this statement.
    if name in statement.uses:
        step.before, step.is_cell_change = change.before, len(writers) > 1
    elif value := statement.get_assigned_value(name):
        input_name = get_root_name(value)
        node = next((node for node in statement.expressions if getattr(node, "id", "") == input_name), None)
        before = context.resolver.get_value(statement, node)
        step.before = (
            before
            if before and step.after and before.type == step.after.type and _may_change_rows(statement)
            else None
        )


def _score_change(step: Step, focus: OriginFocus) -> float:
    """Return the score for the change that the kernel recorded."""
    before, after = step.before, step.after
    if before is None or after is None:
        return 0
    if after.shape and before.shape and after.shape[0] == 0 != before.shape[0]:
        return _EMPTIED_SCORE
    if after.shape and before.shape and after.shape[0] < before.shape[0] and focus.is_about_rows:
        return _ROW_LOSS_SCORE * (1 - after.shape[0] / before.shape[0])
    old_column, new_column = before.column(step.column), after.column(step.column)
    has_new_dtype = old_column and new_column and old_column.dtype != new_column.dtype
    return _TYPE_CHANGE_SCORE * bool(before.type != after.type or has_new_dtype)
