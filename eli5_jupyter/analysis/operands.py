"""Identify the expression on a failing line that an error message refers to."""

import ast
import re
from collections.abc import Iterable
from dataclasses import replace

from .context import AnalysisContext
from .descriptions import describe_value
from .exception import ExceptionInfo
from .messages import Message, format_code, join_messages
from .provenance import (
    describe_attribute_assignment,
    describe_parameter,
    describe_text_source,
    find_assignment,
    find_iteration,
)
from .python_tables import load_python_tables
from .runtime_values import Value
from .syntax import get_dotted_path

FUNCTION_TYPES = frozenset(
    {
        "function",
        "method",
        "builtin_function_or_method",
        "method_descriptor",
        "ufunc",
        "_ArrayFunctionDispatcher",
    }
)
_LITERAL_TYPES = frozendict(
    {
        ast.List: "list",
        ast.ListComp: "list",
        ast.Tuple: "tuple",
        ast.Set: "set",
        ast.SetComp: "set",
        ast.Dict: "dict",
        ast.DictComp: "dict",
        ast.JoinedStr: "str",
        ast.GeneratorExp: "generator",
        ast.Lambda: "function",
    }
)
_ITERATED_PARTS = frozendict(
    dict="key", defaultdict="key", Counter="key", frozendict="key", str="character", DataFrame="column"
)
_RESULT_TYPES = frozendict(
    len="int",
    input="str",
    **{
        name: name
        for name in ("int", "float", "str", "list", "tuple", "set", "dict", "range", "zip", "map", "filter")
    },
)


def create_value(type_name: str) -> Value:
    """Return a value of which only the type is known, from an error message."""
    return Value(type_name, "builtins")


def find_type_name(error_message: str) -> str:
    """Return the first quoted type name in `error_message`, without its module."""
    match = re.search(r"""['"]([\w.]+)['"]""", error_message)
    return match[1].rpartition(".")[2] if match else ""


def get_operand_value(context: AnalysisContext, exception: ExceptionInfo, node: ast.AST) -> Value | None:
    """Return the value of `node` on the failing line, from its frame, its literal form or the resolver."""
    region = exception.region
    if value := region.get_value(node):
        return value
    statement = context.graph.find_statement(region.code.cell, node) if region.code.cell else None
    if statement and (value := context.resolver.get_value(statement, node)):
        return value
    is_builtin_call = isinstance(node, ast.Call) and not context.find_definition(
        get_dotted_path(node.func), region
    )
    type_name = (
        _RESULT_TYPES.get(get_dotted_path(node.func))
        if is_builtin_call and isinstance(node, ast.Call)
        else _LITERAL_TYPES.get(type(node))
    )
    return create_value(type_name) if type_name else None


def select_operand(
    context: AnalysisContext,
    exception: ExceptionInfo,
    candidates: Iterable[ast.expr],
    type_name: str,
    *,
    requires_known_type: bool = False,
) -> tuple[ast.expr, Value] | None:
    """Return the only one of `candidates` that has, or else that can have, the type `type_name`."""
    values = {
        ast.dump(node): (node, get_operand_value(context, exception, node))
        for node in candidates
        if format_code(node)
    }
    known = [
        (node, value)
        for node, value in values.values()
        if value and get_base_type(value.type) == get_base_type(type_name)
    ]
    unknown = [
        (node, create_value(type_name))
        for node, value in values.values()
        if not value or value.type == "property"
    ]
    matches = known if known or requires_known_type else unknown
    return matches[0] if len(matches) == 1 else None


def get_base_type(type_name: str) -> str:
    """Merge the callable types and the path types, whose names depend on the source of the value."""
    if type_name == "Pandas":  # a row of `itertuples`
        return "tuple"
    return (
        "function" if type_name in FUNCTION_TYPES else type_name.removeprefix("Posix").removeprefix("Windows")
    )


def describe_operand_value(node: ast.expr, value: Value) -> Message:
    """Return the noun phrase for `value`, without the scalar that a literal `node` already shows."""
    has_item_types = value.item_types or value.length == 0  # the phrase for a length needs them
    scalar = "" if isinstance(node, ast.Constant) else value.scalar
    return describe_value(
        replace(value, scalar=scalar, columns=None, length=value.length if has_item_types else None)
    )


def describe_operand(
    context: AnalysisContext, exception: ExceptionInfo, node: ast.expr, value: Value
) -> Message:
    """Return "`x` is …", with the assignment, loop or call that gave `node` its value, if it is known."""
    description = describe_operand_value(node, value)
    assignment = find_assignment(context, exception, node)
    message = Message("python.operand", operand=node, description=description)
    if assignment and assignment[0].location and format_code(assignment[1]):
        is_repeated = isinstance(assignment[1], ast.Constant) and (value.scalar or value.type == "NoneType")
        message = Message(
            "python.operand_set_in" if is_repeated else "python.assigned_operand",
            operand=node,
            description=description,
            location=assignment[0].location,
            expression=assignment[1],
        )
    return join_messages(message, *describe_sources(context, exception, node, value))


def describe_assignment(context: AnalysisContext, exception: ExceptionInfo, node: ast.expr) -> Message | None:
    """Return "In cell 1, `x` is set to …" for the variable `node`."""
    assignment = find_assignment(context, exception, node)
    if not (assignment and assignment[0].location and format_code(assignment[1])):
        return None
    return Message("data.definition", name=node, location=assignment[0].location, value=assignment[1])


def describe_sources(
    context: AnalysisContext, exception: ExceptionInfo, node: ast.expr, value: Value
) -> list[Message]:
    """Return the loop or call that binds `node` and, for a string, the function that made it one."""
    sources = (
        _describe_iteration(context, exception, node) or describe_parameter(exception, node),
        describe_attribute_assignment(exception.region, node),
        describe_text_source(context, exception, node) if value.type == "str" else None,
    )
    return [*filter(None, sources)]


def _describe_iteration(context: AnalysisContext, exception: ExceptionInfo, node: ast.expr) -> Message | None:
    """If `node` is a loop variable or an item of one, return what the loop iterates over."""
    variable = node.value if isinstance(node, ast.Subscript) else node
    iteration = find_iteration(exception.region, variable)
    if iteration is None or not isinstance(iteration.target, ast.Name) or not format_code(iteration.iterable):
        return None
    iterable = get_operand_value(context, exception, iteration.iterable)
    kind = _ITERATED_PARTS.get(iterable.type if iterable else "", "item")
    return Message(f"python.loop_{kind}", name=variable, iterable=iteration.iterable)


def is_callable_without_arguments(node: ast.expr, value: Value) -> bool:
    """Return whether the function `node` is known to have no required parameter."""
    if value.parameters is not None:
        return not any(map(str.isidentifier, value.parameters)) and getattr(node, "attr", "") != "groupby"
    return getattr(node, "attr", "") in load_python_tables()["methods_without_arguments"]["names"]
