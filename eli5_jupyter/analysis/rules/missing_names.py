"""Causes of a missing attribute or keyword argument."""

import ast
import re
from collections.abc import Iterator, Sequence

from ..code_region import CodeRegion
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..expression import create_expression
from ..fact import Fact
from ..fixes import get_source, replace_nodes
from ..messages import Message, format_code, join_messages
from ..operands import describe_operand
from ..python_tables import load_python_tables
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..spelling import suggest_names
from ..syntax import Function, get_parameter_names
from .call_arguments import find_parameters
from .missing_labels import describe_missing_label
from .python_classes import get_methods, list_dataclass_fields


@exception_rule("missing-attribute", kind="attribute", is_fallback=True, priority=1)
def explain_missing_attribute(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    error, region = exception.live, exception.region
    if not (error and error.attribute):
        return
    node = next(
        (
            node
            for node in region.all_nodes
            if isinstance(node, ast.Attribute) and node.attr == error.attribute
        ),
        None,
    )
    if node is None or not format_code(node.value):
        return
    columns = error.owner.all_columns or []
    public_names = [name for name in error.attributes if not name.startswith("_")]
    match = find_closest_match(node.attr, [*columns, *public_names])
    if match in columns and node.attr not in columns:
        yield describe_missing_label("column", node.value, node.attr, columns, region)
    elif node.attr not in error.attributes and (suggestion := suggest_names(node.attr, public_names)):
        source = get_source(region.code, node).removesuffix(node.attr) + suggestion.names[0]
        fix = replace_nodes(region.code, (node, source)) if suggestion.is_certain else None
        message = Message("names.similar_attribute", owner=node.value, name=node.attr, match=suggestion.names)
        yield Fact(message, subject=format_code(node.value), fix=fix)


@exception_rule("unknown-keyword", "TypeError", kind="keyword", priority=44)
def explain_unknown_keyword(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    for call, argument in find_rejected_keywords(exception):
        value = exception.region.get_value(call.func)
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
        function = next((item.statement for item in context.definitions if item.name == name), None)
        parameters = value.parameters if value else None
        if not parameters and name and re.search(rf"\b{name}(?:\.__init__)?\(", exception.message):
            cell = exception.region.code.cell
            statement = context.graph.find_statement(cell, call) if cell else None
            parameters = find_parameters(create_expression(context, statement, call)) if statement else None
        if not parameters and isinstance(function, Function) and not function.decorator_list:
            parameters = get_parameter_names(function) if f"{name}(" in exception.message else None
        if not parameters and isinstance(function, ast.ClassDef) and f"{name}.__init__(" in exception.message:
            initializer = get_methods(function).get("__init__")
            parameters = (
                get_parameter_names(initializer)[1:] if initializer else list_dataclass_fields(function)
            )
        yield from describe_unknown_keyword(
            format_code(call.func), argument, parameters or (), exception.region
        )


def find_rejected_keywords(exception: ExceptionInfo) -> list[tuple[ast.Call, ast.keyword]]:
    """Return the keyword arguments on the failing line that a TypeError's message quotes."""
    calls = exception.region.calls if exception.name == "TypeError" else ()
    return [
        (call, argument) for call in calls for argument in call.keywords if argument.arg in exception.quoted
    ]


def describe_unknown_keyword(
    function_name: str, argument: ast.keyword, parameters: Sequence[str], region: CodeRegion
) -> Iterator[Fact]:
    names = [parameter.partition("=")[0] for parameter in parameters if not parameter.startswith(("*", "/"))]
    if not (function_name and argument.arg) or argument.arg in names:
        return
    suggestion = suggest_names(argument.arg, names)
    is_typo = suggestion and suggestion.is_certain
    synonyms = () if is_typo else load_python_tables()["parameter_synonyms"].get(argument.arg, ())
    match = next((name for name in synonyms if name in names), None) or (suggestion and suggestion.names[0])
    if match:
        source = match + get_source(region.code, argument).removeprefix(argument.arg)
        call = next((item for item in region.calls if argument in item.keywords), None)
        others = {item.arg for item in (call.keywords if call else ()) if item is not argument}
        is_only_error = match not in others and (
            len(names) == 1 or others <= set(names) or parameters[-1][:2] == "**"
        )
        fix = replace_nodes(region.code, (argument, source)) if is_typo and is_only_error else None
        yield Fact(
            Message("names.similar_parameter", function=function_name, name=argument.arg, match=match),
            fix=fix,
        )
    elif names and not any(parameter.startswith("**") for parameter in parameters):
        yield Fact(
            Message("names.all_parameters", function=function_name, name=argument.arg, parameters=names)
        )


@exception_rule("attribute-owner", "AttributeError", kind="attribute", is_fallback=True, priority=80)
def explain_attribute_owner(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report which expression lacks the attribute, and where its value comes from."""
    error = exception.live
    if (
        not (error and error.attribute)
        or error.attribute in error.attributes
        or error.owner.type in ("module", "type")
    ):
        return
    accesses = (node for node in exception.region.all_nodes if isinstance(node, ast.Attribute))
    owners = [access.value for access in accesses if access.attr == error.attribute]
    if owners and format_code(owner := owners[0]) and (len(owners) == 1 or len(exception.region.nodes) == 1):
        message = Message("python.no_attribute_on_owner", name=error.attribute)
        description = describe_operand(context, exception, owner, error.owner)
        yield Fact(join_messages(description, message), subject=format_code(owner))
