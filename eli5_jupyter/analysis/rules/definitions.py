"""Context rules: the failing line, where names are defined, and what they hold."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...workspace.errors import WorkspaceError
from ..code_region import CodeRegion
from ..context import AnalysisContext
from ..descriptions import describe_value
from ..exception import ExceptionInfo
from ..fact import Fact
from ..messages import Message
from ..rule import exception_rule, rule
from ..runtime_values import Value
from ..symbols import Definition
from ..syntax import Function, find_bindings, get_dotted_path, get_parameter_names, iter_statements, walk

# With one of these keywords, or with `**options` (None), the first line of a file may not be its header.
_HEADER_KEYWORDS = frozenset({"header", "names", "skiprows", "comment", "has_header", "skip_rows", None})
_MAX_VALUE_COUNT = 6
_MAX_DEFINITION_COUNT = 5
_MAX_LINE_CHARS = 400
_NON_DATA_TYPES = frozenset(
    {"function", "builtin_function_or_method", "method_descriptor", "method", "type", "module", "property"}
)


@exception_rule("failing-line", role="context", kind="line", priority=10)
def describe_failing_line(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    region = exception.region
    key = (
        "failing_cell_line"
        if region.code.cell
        else "failing_file_line"
        if region.code.path
        else "failing_line"
    )
    message = Message(f"definitions.{key}", error=exception.name, line=region.line, location=region.location)
    yield Fact(message, exception.line if len(exception.line) <= _MAX_LINE_CHARS else "…", region.location)


def describe_definition(context: AnalysisContext, definition: Definition) -> Fact:
    is_declaration = isinstance(definition.statement, Function | ast.ClassDef)
    key = "declared" if is_declaration else "imported" if definition.imported else "assigned"
    message = Message(f"definitions.{key}", name=definition.name, location=definition.location)
    return context.quote_statement(message, definition.code, definition.statement, subject=definition.name)


@rule("definition", "selection", "context", kind="definition", priority=60)
def list_definitions(context: AnalysisContext) -> Iterator[Fact]:
    """Omit the statements inside the selection, and imports that the question is not about."""
    selected_nodes = {id(node) for region in context.regions for node in region.all_nodes}
    requested_names = [context.selection.text.strip()]
    if exception := context.exception:
        requested_names += exception.quoted
        requested_names += [
            get_dotted_path(node.value)
            for node in exception.region.all_nodes
            if isinstance(node, ast.Attribute) and node.attr in exception.quoted
        ]
    relevant = (
        definition
        for definition in context.definitions
        if id(definition.statement) not in selected_nodes
        and (not definition.imported or definition.name in requested_names)
    )
    for definition in islice(relevant, _MAX_DEFINITION_COUNT):
        yield describe_definition(context, definition)


@rule("local-variable", "selection", "context", kind="definition", priority=40)
def describe_local_variable(context: AnalysisContext) -> Iterator[Fact]:
    name = context.selection.text.strip()
    for region in context.regions[:1]:
        function = region.function
        if function is None or region.names != [name]:
            continue
        if name in [parameter.lstrip("*") for parameter in get_parameter_names(function)]:
            yield Fact(Message("definitions.parameter", function=function.name, name=name), subject=name)
        elif name in region.local_names and (bindings := find_bindings(function.body, name)):
            latest = next((item for item in reversed(bindings) if item.lineno <= region.line), bindings[0])
            message = Message("definitions.local", function=function.name, name=name)
            yield context.quote_statement(message, region.code, latest, subject=name)


@rule("builtin-reassigned", "selection", "cause", kind="variable", priority=38)
def find_shadowed_builtin(context: AnalysisContext) -> Iterator[Fact]:
    called_names = {get_dotted_path(call.func) for region in context.regions for call in region.calls}
    for definition in context.definitions:
        name = definition.name
        if name in called_names and name in vars(builtins) and isinstance(definition.statement, ast.Assign):
            yield Fact(
                Message("definitions.shadowed_builtin", name=name, location=definition.location), subject=name
            )


@rule("missing-return", "selection", "cause", kind="return", priority=71)
def find_missing_return(context: AnalysisContext) -> Iterator[Fact]:
    """Report a function that has no `return` statement although its result is used."""
    regions = [*context.regions, *map(context.get_definition_region, context.definitions)]
    discarded_values = {
        id(node.value)
        for region in regions
        for node in (*region.all_nodes, *region.line_nodes)
        if isinstance(node, ast.Expr)
    }
    used_functions = {
        get_dotted_path(call.func).rpartition(".")[2]
        for region in regions
        for call in region.calls
        if id(call) not in discarded_values
    }
    for definition in context.definitions:
        function = definition.statement
        if (
            not isinstance(function, ast.FunctionDef)
            or function.decorator_list
            or function.name not in used_functions
        ):
            continue
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in walk(function.body))
        has_exit = any(isinstance(node, ast.Return | ast.Raise) for node in iter_statements(function.body))
        if not (is_generator or has_exit):
            message = Message("definitions.no_return", name=function.name, location=definition.location)
            yield Fact(message, subject=function.name)


def describe_variable(name: str, value: Value, function_name: str = "") -> Fact:
    key = "definitions.local_value" if function_name else "definitions.value"
    message = Message(key, name=name, function=function_name, description=describe_value(value))
    return Fact(message, subject=name, kind="value")


@rule("live-value", "selection", "context", priority=50)
def list_runtime_values(context: AnalysisContext) -> Iterator[Fact]:
    facts = {
        repr(fact.message): fact for region in context.regions for fact in _describe_region_values(region)
    }
    yield from islice(facts.values(), _MAX_VALUE_COUNT)


def _describe_region_values(region: CodeRegion) -> Iterator[Fact]:
    for node, path in region.paths.items():
        value = region.get_value(node)
        is_target = isinstance(getattr(node, "ctx", None), ast.Store) and path not in region.names
        if value and not (is_target or value.doc or value.type in _NON_DATA_TYPES):
            is_local = path.partition(".")[0].partition("[")[0] in region.local_names
            yield describe_variable(path, value, region.function.name if region.function and is_local else "")


def read_source_header(context: AnalysisContext, definition: Definition) -> tuple[str, list[str]]:
    """Return the path and column names of the table file that `definition` loads, or ("", [])."""
    match definition.statement:
        case ast.Assign(value=ast.Call(args=[ast.Constant(value=str(path))], keywords=keywords)) if (
            context.workspace
            and not {keyword.arg for keyword in keywords} & _HEADER_KEYWORDS
            and (not context.live.cwd or context.symbols.to_relative_path(context.live.cwd) == ".")
        ):
            options = {keyword.arg: getattr(keyword.value, "value", None) for keyword in keywords}
            encoding = options.get("encoding")
            with suppress(WorkspaceError):
                if header := context.workspace.read_table_header(
                    path, encoding if isinstance(encoding, str) else None
                ):
                    return path, header
    return "", []


@rule("file-columns", "selection", "context", kind="value", priority=70)
def list_file_columns(context: AnalysisContext) -> Iterator[Fact]:
    """Report the header of a loaded file when the kernel supplied no values."""
    for definition in () if context.live.values else context.definitions[:_MAX_DEFINITION_COUNT]:
        path, header = read_source_header(context, definition)
        if header:
            yield Fact(
                Message("definitions.file_columns", path=path, columns=header), subject=definition.name
            )
