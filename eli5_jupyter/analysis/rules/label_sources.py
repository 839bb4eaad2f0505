"""Evidence in the source for a missing label, when the columns or keys of the value are unknown."""

import ast
from collections.abc import Iterator
from itertools import islice

from ..code_region import CodeRegion, get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..messages import Message, format_code
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..symbols import Definition
from ..syntax import Function, SourceUnit, find_string_literals, get_root_name, iter_statements
from .definitions import read_source_header
from .missing_labels import describe_missing_label, find_missing_labels, replace_label

_MAX_COMPARED_LITERALS = 500
_MAX_EARLIER_CELLS = 20
_LABEL_ERRORS = ("KeyError", "ColumnNotFoundError")


@exception_rule("columns-recased", *_LABEL_ERRORS, kind="column", priority=35)
def find_recased_columns(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report an upstream statement that changes the letter case of the missing label."""
    for label in find_missing_labels(exception):
        for unit, statement in _iter_upstream_statements(context, exception.region):
            match statement:
                case ast.Assign(
                    targets=[ast.Attribute(attr="columns")],
                    value=ast.Call(func=ast.Attribute(attr="lower" | "upper" as method)),
                ) if (result := getattr(label, method)()) != label:
                    location = get_location(unit, statement.lineno)
                    message = Message(f"labels.{method}_case", location=location, label=label, result=result)
                    is_known = any(
                        label in read_source_header(context, item)[1] for item in context.definitions
                    )
                    fix = replace_label(exception.region, label, result) if is_known else None
                    yield context.quote_statement(message, unit, statement, fix=fix)
                    return


def _iter_upstream_statements(
    context: AnalysisContext, region: CodeRegion
) -> Iterator[tuple[SourceUnit, ast.stmt]]:
    """Yield the bodies of the functions that `region` depends on, then earlier assignments to its columns."""
    for definition in context.definitions:
        if isinstance(definition.statement, Function):
            yield from (
                (definition.code, statement) for statement in iter_statements(definition.statement.body)
            )
    for unit, statement in _iter_earlier_statements(context, region, ".columns"):
        if isinstance(statement, ast.Assign) and get_root_name(statement.targets[0]) in region.names:
            yield unit, statement


def _iter_earlier_statements(
    context: AnalysisContext, region: CodeRegion, text: str
) -> Iterator[tuple[SourceUnit, ast.stmt]]:
    """Yield the statements before `region`, nearest first, from the cells that contain `text`."""
    cell_number = region.code.cell.number if region.code.cell else 0
    cells = (
        cell for cell in reversed(context.symbols.cells) if cell.number <= cell_number and text in cell.source
    )
    for unit in map(context.symbols.get_unit, islice(cells, _MAX_EARLIER_CELLS)):
        for statement in reversed(list(iter_statements(unit.tree.body if unit.tree else ()))):
            if unit is not region.code or (statement.end_lineno or 0) < region.line:
                yield unit, statement


@exception_rule("missing-label-in-source", kind="column", priority=34, is_fallback=True)
def find_label_in_table_source(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Without runtime values, find a similar label in the file or literal that the table was built from."""
    is_label_error = exception.name in _LABEL_ERRORS
    for label in find_missing_labels(exception):
        values = (exception.region.get_value(ast.Name(name)) for name in exception.region.names)
        if any(value and (value.columns or value.keys) for value in values) or _is_attribute_lookup(
            exception, label
        ):
            continue
        for definition in context.definitions:
            path, header = read_source_header(context, definition)
            if (
                header
                and not context.live.values
                and label not in header
                and (
                    find_closest_match(label, header)
                    or (is_label_error and _is_direct_lookup(context, exception, definition, label))
                )
            ):
                yield describe_missing_label(
                    "column", Message("labels.file", path=path), label, header, exception.region
                )
            statement = definition.statement
            literals = find_string_literals([statement]) if isinstance(statement, ast.Assign) else []
            if path or label in literals or not is_label_error:
                continue
            if actual := find_closest_match(label, literals[:_MAX_COMPARED_LITERALS]):
                message = Message(
                    "labels.in_definition",
                    location=definition.location,
                    name=definition.name,
                    actual=actual,
                    label=label,
                )
                is_key = isinstance(statement, ast.Assign) and actual in _list_dictionary_keys(
                    statement.value
                )
                fix = replace_label(exception.region, label, actual) if is_key else None
                yield Fact(
                    message,
                    subject=definition.name,
                    kind="key",
                    fix=fix if _is_direct_lookup(context, exception, definition, label) else None,
                )


def _is_attribute_lookup(exception: ExceptionInfo, label: str) -> bool:
    """Return whether `label` is looked up in an attribute, such as `model.params`, not in a table."""
    return any(
        isinstance(node, ast.Subscript)
        and getattr(node.slice, "value", None) == label
        and isinstance(node.value, ast.Attribute)
        for node in exception.region.all_nodes
    )


def _list_dictionary_keys(value: ast.expr) -> list[object]:
    """Return the literal keys of the dict `value`, or of the dict given to `DataFrame` or `Series`."""
    match value:
        case (
            ast.Call(func=ast.Attribute(attr="DataFrame" | "Series"), args=[ast.Dict(keys=keys)], keywords=[])
            | ast.Dict(keys=keys)
        ):
            return [key.value for key in keys if isinstance(key, ast.Constant)]
    return []


def _is_direct_lookup(
    context: AnalysisContext, exception: ExceptionInfo, definition: Definition, label: str
) -> bool:
    """Return whether the failing line reads `label` from the unmutated variable of `definition`."""
    region = exception.region
    statement = context.graph.find_statement(region.code.cell, region.line) if region.code.cell else None
    if statement is None or context.graph.find_reaching_mutations(statement, definition.name, 1):
        return False
    source = context.graph.find_definition(statement, definition.name)
    lookup = f"{definition.name}[{label!r}]"
    return bool(source and source.node is definition.statement) and any(
        format_code(node) == lookup for node in statement.expressions if isinstance(node, ast.Subscript)
    )
