"""Check a code block of a model's answer for columns, keyword arguments and APIs that do not exist."""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterable, Iterator

from ..context import AnalysisContext
from ..data_columns import find_table_with_columns, get_selected_labels
from ..dataflow import Statement
from ..expression import Expression, create_expression
from ..fact import Fact
from ..failure import create_fact, create_message
from ..libraries import ApiChange, find_api_change, load_tables
from ..messages import Message
from ..python_tables import list_standard_attributes
from ..rule import rule
from ..similarity import find_closest_match
from ..spelling import suggest_names
from .api_changes import describe_api_change
from .call_arguments import create_library_source, find_parameters

# The parameters of DataFrame methods that name existing columns. None is the first positional argument.
_COLUMN_PARAMETERS = frozendict(
    groupby=(None, "by"),
    sort_values=(None, "by"),
    set_index=(None, "keys"),
    drop_duplicates=(None, "subset"),
    dropna=("subset",),
    drop=("columns",),
    pivot=("index", "columns", "values"),
    pivot_table=("index", "columns", "values"),
    plot=("x", "y"),
)
_PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
_BUILTIN_TYPES = frozenset({"str", "list", "dict", "set", "tuple", "frozenset", "frozendict"})
# Classes whose instances have no methods besides those in their source, except these, which plug-ins and
# scikit-learn's metadata routing add.
_CLOSED_CLASS = re.compile(r"pandas\.(?:DataFrame|Series)|numpy\.ndarray|sklearn\.(?!utils)[\w.]+\.[A-Z]\w+")
_ADDED_METHOD = re.compile(r"_.*|(?:progress|parallel)_\w+|iplot|hvplot|profile_report|set_\w+_request|\w+_")


def _iter_expressions(context: AnalysisContext) -> Iterator[Expression]:
    for statement in context.graph.get_cell_statements(context.cell) if context.cell else ():
        yield from (create_expression(context, statement, node) for node in statement.expressions)


def _is_guarded(statement: Statement) -> bool:
    return isinstance(getattr(statement.parent, "node", None), ast.If | ast.Try)


def _iter_column_reads(item: Expression) -> Iterator[tuple[Expression, object]]:
    """Yield each table and label that `item` reads."""
    if item.receiver and not isinstance(getattr(item.node, "ctx", None), ast.Store):
        yield from ((item.receiver, label) for label in get_selected_labels(item))
    parameters = (
        _COLUMN_PARAMETERS.get(item.name, ())
        if item.receiver and item.keywords.keys().isdisjoint({"errors", "axis"})
        else ()
    )
    table = item.receiver
    if item.operation and item.operation.name.startswith("seaborn."):
        table, parameters = item.get_argument(0, "data"), ("x", "y", "hue")
    for parameter in parameters if item.is_call else ():
        argument = item.keywords.get(parameter) if parameter else item.get_argument(0)
        if table and argument:
            yield from ((table, label) for label in argument.labels if isinstance(label, str))


@rule("answer-column", "code", "mistake")
def find_unknown_columns(context: AnalysisContext) -> Iterator[Fact]:
    for item in _iter_expressions(context):
        for receiver, label in _iter_column_reads(item):
            table = find_table_with_columns(receiver)
            value = table and table.value
            if not (table and value and value.columns) or label in (*value.columns, value.index_name):
                continue
            is_guarded = item.statement and (item.statement.scope or _is_guarded(item.statement))
            # An answer can correct an earlier cell, where the table had other columns.
            is_used_earlier = any(
                label in statement.summary.labels and not statement.cell.error
                for statement in context.graph.statements
                if statement.cell is not context.cell
            )
            if not (is_guarded or is_used_earlier or value.index == "multi-level"):
                match = find_closest_match(str(label), value.columns)
                yield create_fact(
                    create_message("labels.no_column", owner=table, label=label),
                    Message("labels.similar_column", label=match) if match else None,
                    subject=table,
                )


def _is_removed(context: AnalysisContext, change: ApiChange) -> bool:
    """Return whether the installed version lacks the API. If that version is unknown, assume the latest."""
    installed = context.live.versions.get(
        "python" if change.package == "python" else change.name.partition(".")[0]
    )
    versions = [
        [int(part) for part in text.split(".")[:2] if part.isdecimal()]
        for text in (installed or change.version, change.version)
    ]
    return versions[0] >= versions[1]


def _iter_api_names(context: AnalysisContext) -> Iterator[tuple[str, str]]:
    """Yield the qualified name of each API that the block uses, with "" or one of its keywords."""
    for statement in context.graph.get_cell_statements(context.cell) if context.cell else ():
        if isinstance(node := statement.node, ast.ImportFrom):
            yield from (
                (name, "")
                for name in (node.module or "", *(f"{node.module}.{alias.name}" for alias in node.names))
            )
    for item in _iter_expressions(context):
        if name := item.operation.spelled_name if item.operation else item.reference:
            yield from ((name, keyword) for keyword in ("", *item.keywords))


@rule("answer-removed-api", "code", "mistake")
def find_removed_apis(context: AnalysisContext) -> Iterator[Fact]:
    for name, keyword in dict.fromkeys(_iter_api_names(context)):
        if (change := find_api_change(name, keyword)) and _is_removed(context, change):
            yield Fact(describe_api_change(change))


def _get_parameters(context: AnalysisContext, call: Expression) -> list[str] | None:
    """Return the parameters of the function of `call`, from its definition, the kernel or its library."""
    definition = call.operation and call.operation.function
    if definition and isinstance(node := definition.node, ast.FunctionDef):
        names = [argument.arg for argument in (*node.args.args, *node.args.kwonlyargs)]
        return None if node.decorator_list or node.args.kwarg else names
    parameters = find_parameters(call)
    if not parameters or any(item.startswith("**") for item in parameters):
        return None
    # A decorator can accept further keywords, so a function with readable source must be undecorated there.
    name = call.operation.spelled_name if call.operation else ""
    if name.startswith(("scipy.", "statsmodels.")) and not create_library_source(context).get_parameters(
        name
    ):
        return None
    return [item.partition("=")[0] for item in parameters if not item.startswith(("*", "/"))]


@rule("answer-keyword", "code", "mistake")
def find_unknown_keywords(context: AnalysisContext) -> Iterator[Fact]:
    for call in (item for item in _iter_expressions(context) if item.keywords):
        parameters = _get_parameters(context, call)
        for keyword in call.keywords if parameters is not None else ():
            if keyword not in (*(parameters or ()), "**") and not (
                call.operation and find_api_change(call.operation.spelled_name, keyword)
            ):
                match = find_closest_match(keyword, parameters or ())
                yield create_fact(
                    Message("api.unknown_keyword", function=call.name, name=keyword),
                    Message("estimators.similar_option", match=match) if match else None,
                )


def _list_assigned_attributes(context: AnalysisContext) -> set[str]:
    """Return the attribute names that the notebook assigns, and so may have added to a library's object."""
    sources = (cell.source for cell in context.selection.cells)
    return {name for source in sources for name in re.findall(r"\.(\w+) *=(?!=)", source)}


def _describe_missing_member(message: Message, name: str, members: Iterable[str]) -> Fact:
    suggestion = suggest_names(name, (member for member in members if not member.startswith("_")))
    return create_fact(
        message, Message("api.similar_method", match=suggestion.names[0]) if suggestion else None
    )


def _list_methods(context: AnalysisContext, class_name: str) -> Collection[str] | None:
    """Return all members of the class with the qualified `class_name`, or None if they are unknown."""
    if class_name == "pandas.DataFrame":
        return load_tables().dataframe_members
    if (type_name := class_name.removeprefix("builtins.")) in _BUILTIN_TYPES:
        return dir(vars(builtins)[type_name])
    is_closed = _CLOSED_CLASS.fullmatch(class_name)
    return create_library_source(context).list_class_members(class_name) if is_closed else None


@rule("answer-method", "code", "mistake")
def find_unknown_methods(context: AnalysisContext) -> Iterator[Fact]:
    for call in _iter_expressions(context):
        if not (call.is_call and call.receiver and call.statement) or _is_guarded(call.statement):
            continue
        value = call.receiver.value
        class_name = call.operation.receiver_type if call.operation else ""
        if not class_name and value and value.package == "builtins":
            class_name = f"builtins.{value.type}"
        members = _list_methods(context, class_name)
        if members is None or call.name in members or _ADDED_METHOD.fullmatch(call.name):
            continue
        if not (
            find_api_change(f"{class_name}.{call.name}") or call.name in _list_assigned_attributes(context)
        ):
            type_name = class_name.rpartition(".")[2]
            message = create_message(
                "api.unknown_method", owner=call.receiver, type=type_name, name=call.name
            )
            yield _describe_missing_member(message, call.name, members)


def _iter_module_members(context: AnalysisContext) -> Iterator[tuple[str, str]]:
    """Yield the qualified name of the owner, and the name, of each imported object that the block reads."""
    for statement in context.graph.get_cell_statements(context.cell) if context.cell else ():
        if _is_guarded(statement):
            continue
        if isinstance(node := statement.node, ast.ImportFrom) and node.module and not node.level:
            yield from ((node.module, alias.name) for alias in node.names)
        for access in statement.expressions:
            if isinstance(access, ast.Attribute):
                yield context.graph.resolve_reference(statement, access.value), access.attr


@rule("answer-module-member", "code", "mistake")
def find_unknown_module_members(context: AnalysisContext) -> Iterator[Fact]:
    source = create_library_source(context)
    for module, name in dict.fromkeys(_iter_module_members(context)):
        if not module or not name.isidentifier() or find_api_change(f"{module}.{name}"):
            continue
        if members := list_standard_attributes(module):
            is_same_python = context.live.versions.get("python", _PYTHON_VERSION).startswith(_PYTHON_VERSION)
            is_missing = is_same_python and name not in members
        elif is_missing := source.lacks_module_member(module, name):
            members = source.list_module_members(module)
        is_own = is_missing and (
            context.symbols.read_module(module) or name in _list_assigned_attributes(context)
        )
        if is_missing and not is_own:
            yield _describe_missing_member(
                Message("api.unknown_member", module=module, name=name), name, members
            )
