"""Evidence about tables from kernel values and stored outputs."""

import ast
import re
from contextlib import suppress

from ..context import AnalysisContext
from ..dataflow.result_types import DATAFRAME, SERIES
from ..runtime_values import ColumnProfile, DataValue, Value
from .site import Site, get_callee_name

TABLE_TYPES = (DATAFRAME, SERIES)
_MAX_DEPTH = 12
# Methods whose result has the same values in each column as their receiver.
_VALUE_PRESERVING_METHODS = frozenset(
    {
        "copy",
        "dropna",
        "groupby",
        "group_by",
        "reset_index",
        "sort_index",
        "sort_values",
        "to_numpy",
        "tolist",
    }
)
_ROW_COUNT_OUTPUT = re.compile(r"\((\d+), \d+\)|(\d+)|(?s:.*)\[(\d+) rows x \d+ columns\]")


def get_pandas_major_version(context: AnalysisContext) -> int | None:
    major = context.live.versions.get("pandas", "").partition(".")[0]
    return int(major) if major.isdecimal() else None


def get_output_text(site: Site) -> str:
    """Return the stored text outputs of the cell of `site`, or "" if the cell was edited since it ran."""
    cell = site.statement.cell
    if site.context.is_edited(cell):
        return ""
    return "\n".join(output.text for output in cell.outputs if not (output.is_error or output.is_image))


def is_displayed(site: Site) -> bool:
    """Return whether the statement of `site` is the expression whose value its cell displays."""
    statement = site.statement
    tree = statement.unit.tree
    is_last = tree is not None and tree.body[-1] is statement.node
    return is_last and isinstance(statement.node, ast.Expr) and not statement.source.rstrip().endswith(";")


def decode_value(item: DataValue) -> object:
    """Return the Python value of `item`, or None if it is redacted or not a literal."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(item.literal)
    return None


def get_distinct_values(profile: ColumnProfile) -> list[object] | None:
    """Return the distinct non-missing values of a column, if `profile` lists all of them."""
    values = [decode_value(item) for item in profile.value_counts]
    return values if len(values) == profile.distinct_count and None not in values else None


def get_column_label(site: Site) -> str:
    """Return the label that `table["label"]`, `table.label` or `table.loc[rows, "label"]` selects, or ""."""
    match site.node:
        case ast.Subscript(slice=ast.Tuple(elts=[_, key]), value=ast.Attribute(attr="loc")):
            label = site.with_node(key).literal
        case ast.Subscript(slice=key):
            label = site.with_node(key).literal
        case ast.Attribute(attr=attribute) if attribute not in ("values", "str", "T"):
            label = attribute
        case _:
            return ""
    return label if isinstance(label, str) else ""


def find_column_profile(site: Site, label: str = "", depth: int = 0) -> ColumnProfile | None:
    """Return the kernel's profile of the column that `site` selects, or of its column `label`.

    Row filters on other columns and `groupby` are skipped, so counts may refer to more rows than `site` has.
    """
    if not site.context.live.values or depth > _MAX_DEPTH:
        return None
    value = site.value
    if value and value.profile:
        columns = value.profile.columns
        is_single = value.shape is not None and len(value.shape) == 1 and bool(columns)
        return value.profile.get_column(label) if label else columns[0] if is_single else None
    node, receiver = site.node, site.receiver
    if isinstance(node, ast.Name):
        is_mutated = site.context.graph.find_reaching_mutations(site.statement, node.id, limit=1)
        assigned = None if is_mutated else site.find_assigned_value()
        if label and _is_column_current(site, node.id, label):
            current = site.context.live.values.get(node.id)
            if current and current.profile:
                return current.profile.get_column(label)
        receiver = assigned
    elif isinstance(node, ast.Call):
        receiver = receiver if get_callee_name(node) in _VALUE_PRESERVING_METHODS else None
    elif isinstance(node, ast.Subscript):
        label = label or get_column_label(site)
        rows = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
        rows_site = site.with_node(rows).follow_definitions()
        is_filter = not isinstance(rows_site.node, ast.Constant | ast.List)
        if not label or (
            is_filter and label in rows_site.statement.summary.labels and label in rows_site.source
        ):
            return None
        if is_filter and isinstance(rows_site.node, ast.Name):
            return None
    elif isinstance(node, ast.Attribute) and node.attr not in ("loc", "values"):
        receiver, label = (None if label else receiver), node.attr
    return find_column_profile(receiver, label, depth + 1) if receiver else None


def _is_column_current(site: Site, name: str, label: str) -> bool:
    """Return whether the column `label` of `name` still has the values that `site` read, in any row order."""
    if site.context.resolver.is_current(site.statement, name, label):
        return True
    executed = site.context.graph.executed
    run = executed.find_statement(site.statement.cell, site.statement.node)
    if run is None or run.scope or run.unit.text != site.statement.unit.text:
        return False
    values = [
        item.get_assigned_value(name) for item in executed.get_definitions(name) if item.index >= run.index
    ]
    mutations = [
        item
        for mutator in executed.find_later_mutations(run, name)
        for item in executed.get_mutations(mutator)
        if item.name == name
    ]
    changes = [*values, *(item.node for item in mutations if item.key in ("", label))]
    return bool(changes) and all(_is_reordering(node, name) for node in changes)


def _is_reordering(node: ast.AST | None, name: str) -> bool:
    """Return whether `node` is a chain of value-preserving method calls on the variable `name`."""
    while (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in _VALUE_PRESERVING_METHODS
    ):
        node = node.func.value
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id == name


def find_result_value(site: Site, name: str, column: str = "") -> Value | None:
    """Return the value of the variable `name` (or its `column`) just after the statement of `site` ran."""
    context, statement = site.context, site.statement
    if name not in context.live.values or statement.scope or context.is_edited(statement.cell):
        return None
    executed = context.graph.executed
    run = executed.find_statement(statement.cell, statement.node)
    if run is None or not run.is_completed or not context.get_execution_order(statement.cell):
        return None
    writers = [item for item in executed.get_definitions(name) if item.index > run.index]
    for mutator in executed.find_later_mutations(run, name):
        mutations = [item for item in executed.get_mutations(mutator) if item.name == name]
        if mutator is not run and any(item.key in ("", column) for item in mutations):
            writers.append(mutator)
    if not writers:
        value = context.live.values[name]
        return value.column(column) if column else value
    if column or any(writer.unit is run.unit for writer in writers):
        return None
    changes = [
        change for record, change in context.live.get_changes(name) if record.cell_id == statement.cell.id
    ]
    return changes[-1].after if changes else None


def find_row_count(site: Site) -> int | None:
    """Return the row count of the table `site`, from the kernel or from a stored output."""
    if (value := site.value) and value.shape:
        return value.shape[0]
    match site.node:
        case ast.Subscript(value=table, slice=ast.List()):
            return find_row_count(site.with_node(table))
        case ast.Call(
            func=ast.Attribute(
                value=table, attr="assign" | "copy" | "rename" | "reset_index" | "set_index" | "sort_values"
            )
        ):
            return find_row_count(site.with_node(table))
        case ast.Name(id=name) if definition := site.find_definition():
            return find_stored_row_count(site.with_statement(definition), name)
    return None


def find_stored_row_count(definition: Site, name: str) -> int | None:
    """Return the row count that a stored output shows for the table that `definition` binds to `name`."""
    graph, row_count = definition.context.graph, None
    for statement in definition.iter_later_uses(name):
        if any(item.name == name and not item.key for item in graph.get_mutations(statement)):
            return None
        expression = statement.source.strip()
        if expression.startswith("print(") and expression.endswith(")"):
            expression = expression[6:-1]
        if row_count is None and expression in (name, f"{name}.shape", f"len({name})", f"{name}.shape[0]"):
            site = definition.with_statement(statement)
            is_last = is_displayed(site) and len(statement.cell.outputs) == 1
            if is_last and (match := _ROW_COUNT_OUTPUT.fullmatch(get_output_text(site).strip())):
                row_count = int(match[match.lastindex or 0])
    return row_count


def find_fit_call(model: Site) -> Site | None:
    """Return the `fit` call that last changed or created the variable `model`."""
    if not isinstance(model.node, ast.Name):
        return None
    writers = [
        *model.context.graph.find_reaching_mutations(model.statement, model.node.id, limit=1),
        model.find_definition(),
    ]
    calls = (
        model.with_statement(item, node)
        for item in writers
        if item
        for node in item.expressions
        if get_callee_name(node) == "fit"
    )
    return next(calls, None)
