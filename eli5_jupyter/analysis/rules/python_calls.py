"""Causes of errors in calls to the notebook's own functions, and of an unexpected None."""

import ast
import re
from collections.abc import Iterator

from ..code_region import get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact, Fix
from ..fixes import get_source, replace_nodes
from ..messages import Message, format_code, join_messages
from ..operands import create_value, describe_operand, get_operand_value, select_operand
from ..provenance import find_assignment
from ..rule import exception_rule
from ..syntax import (
    Function,
    SourceUnit,
    get_dotted_path,
    get_parameter_names,
    is_in_place,
    iter_statements,
    walk,
)
from .call_arguments import describe_binding_error
from .python_classes import find_class, find_misspelled_initializer, get_methods, list_dataclass_fields
from .python_operators import find_failed_operator
from .python_types import find_rejected_operand
lazy from ..library_source import format_parameters

_ARITY_ERROR = re.compile(r"(?:(\w+)\.)?(\w+)\(\) (?:takes|missing|got multiple values)")
_IN_PLACE_METHODS = frozenset(
    {"append", "extend", "insert", "remove", "sort", "reverse", "clear", "update", "add", "shuffle"}
)
_SEARCH_FUNCTIONS = frozenset({"match", "search", "fullmatch", "get", "find", "getenv"})


def _find_function(
    context: AnalysisContext, class_name: str | None, name: str
) -> tuple[SourceUnit, Function] | None:
    if class_name:
        unit, class_node = find_class(context, class_name) or (None, None)
        method = get_methods(class_node).get(name) if class_node else None
        return (unit, method) if unit and method else None
    statements = context.graph.get_definitions(name)
    return next(
        ((item.unit, item.node) for item in reversed(statements) if isinstance(item.node, Function)), None
    )


def _find_method(context: AnalysisContext, name: str) -> Function | None:
    """Return the only undecorated method named `name` among the notebook's classes."""
    classes = (item.node for item in context.graph.statements if isinstance(item.node, ast.ClassDef))
    methods = [method for node in classes if (method := get_methods(node).get(name))]
    return methods[0] if len(methods) == 1 and not methods[0].decorator_list else None


@exception_rule("argument-count", "TypeError", kind="keyword", priority=45)
def explain_argument_count(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    if (match := _ARITY_ERROR.match(exception.message)) is None:
        return
    class_name, name = match.groups()
    calls = [
        call
        for call in exception.region.calls
        if get_dotted_path(call.func).rpartition(".")[2] == name
        or (name == "__init__" and _is_subclass(context, get_dotted_path(call.func), class_name))
        or getattr(call.func, "attr", "") == name
    ]
    if "takes no arguments" in exception.message and (declaration := find_class(context, name)):
        misspelled = find_misspelled_initializer(declaration[1])
        key = "python.misspelled_initializer" if misspelled else "python.no_initializer"
        yield Fact(
            Message(
                key,
                owner=name,
                written=misspelled and misspelled.name,
                location=get_location(declaration[0], declaration[1].lineno),
            )
        )
    if len(calls) != 1:
        return
    if (found := _find_function(context, class_name, name)) is None:
        if name == "__init__" and (declaration := find_class(context, class_name)):
            yield from _describe_dataclass_call(*declaration, calls[0])
        return
    (unit, function), call = found, calls[0]
    parameters, location = get_parameter_names(function), get_location(unit, function.lineno)
    is_method = bool(class_name) and not function.decorator_list
    if is_method and parameters[:1] != ["self"] and "missing" not in exception.message:
        lines = list(unit.lines)
        lines[function.lineno - 1] = lines[function.lineno - 1].replace(
            "(", "(self, " if parameters else "(self", 1
        )
        # An instance from another cell would keep the old class.
        is_same_cell = unit.cell and unit.cell is exception.regions[-1].code.cell
        is_new_instance = isinstance(getattr(call.func, "value", None), ast.Call) or name == "__init__"
        fix = (
            Fix(unit.cell.number, "\n".join(lines))
            if unit.cell and (is_same_cell or is_new_instance)
            else None
        )
        yield Fact(Message("python.missing_self_parameter", function=name, location=location), fix=fix)
    elif (
        is_method
        and isinstance(call.func, ast.Attribute)
        and _is_class(context, exception, call.func.value, class_name)
    ):
        yield Fact(Message("python.not_instantiated", operand=call.func.value, owner=class_name))
    else:
        message = Message(
            "python.argument_count",
            function=class_name if name == "__init__" else name,
            location=location,
            signature=", ".join(parameters[is_method:]),
            count=len(call.args) + len(call.keywords),
        )
        formatted = format_parameters(function)[is_method:]
        problem = (
            None if function.decorator_list else describe_binding_error(call, formatted, exception.message)
        )
        yield Fact(join_messages(message, *filter(None, [problem])), subject=name)


def _is_subclass(context: AnalysisContext, name: str, base_name: str | None) -> bool:
    declaration = find_class(context, name)
    base_names = [*map(get_dotted_path, declaration[1].bases)] if declaration else []
    return base_name in (name, *base_names)


def _describe_dataclass_call(unit: SourceUnit, class_node: ast.ClassDef, call: ast.Call) -> Iterator[Fact]:
    fields = list_dataclass_fields(class_node)
    if fields and (problem := describe_binding_error(call, fields, "")):
        message = Message(
            "python.argument_count",
            function=class_node.name,
            location=get_location(unit, class_node.lineno),
            signature=", ".join(fields),
            count=len(call.args) + len(call.keywords),
        )
        yield Fact(join_messages(message, problem))


def _is_class(context: AnalysisContext, exception: ExceptionInfo, node: ast.expr, class_name: str) -> bool:
    assignment = find_assignment(context, exception, node)
    return get_dotted_path(assignment[1] if assignment else node) == class_name


@exception_rule("none-result", kind="return", priority=39)
def explain_none_result(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report the call whose None result the failing line uses, directly or through a variable."""
    if "NoneType" not in exception.message:
        return
    region = exception.region
    for node in region.all_nodes:
        value = get_operand_value(context, exception, node) if isinstance(node, ast.Name) else None
        assignment = find_assignment(context, exception, node)
        call = assignment[1] if assignment else node
        if not isinstance(call, ast.Call) or not format_code(call) or (value and value.type != "NoneType"):
            continue
        reason = _explain_none(context, call, is_certain=value is not None or _is_only_owner(exception, node))
        if assignment and (value or reason):
            definition = assignment[0]
            message = Message(
                "mismatches.none_result", name=definition.name, location=definition.location, call=call
            )
            is_self_assignment = get_dotted_path(getattr(call.func, "value", call)) == definition.name
            changes_in_place = is_in_place(call) or getattr(call.func, "attr", "") in _IN_PLACE_METHODS
            fix = None
            if is_self_assignment and changes_in_place:
                fix = replace_nodes(
                    definition.code, (definition.statement, get_source(definition.code, call))
                )
            yield Fact(join_messages(message, *filter(None, [reason])), subject=definition.name, fix=fix)
            return
        if reason and _is_only_owner(exception, node):
            yield Fact(join_messages(Message("names.gave_none", expression=call), reason))
            return


@exception_rule(
    "none-operand",
    "TypeError",
    "AttributeError",
    skips_libraries=True,
    kind="return",
    is_fallback=True,
    priority=0,
)
def explain_none_operand(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report the operand that is None, and where it comes from."""
    if "NoneType" not in exception.message:
        return
    if operator := find_failed_operator(context, exception):
        pairs = zip(operator.operands, operator.type_names, strict=True)
        node = next((operand for operand, type_name in pairs if type_name == "NoneType"), None)
    elif exception.name == "AttributeError":
        accesses = (item for item in exception.region.all_nodes if isinstance(item, ast.Attribute))
        owners = [access.value for access in accesses if access.attr in exception.quoted[-1:]]
        node = (select_operand(context, exception, owners, "NoneType") or (None,))[0]
    else:
        node = operand.node if (operand := find_rejected_operand(context, exception)) else None
    if isinstance(node, ast.Call) and format_code(node):
        reason = _explain_none(context, node, is_certain=True)
        yield Fact(join_messages(Message("names.gave_none", expression=node), *filter(None, [reason])))
    elif node and format_code(node) and not isinstance(node, ast.Constant):
        yield Fact(
            describe_operand(context, exception, node, create_value("NoneType")), subject=format_code(node)
        )


def _is_only_owner(exception: ExceptionInfo, node: ast.AST) -> bool:
    """Return whether `node` is the only expression on which the failed access can have been made."""
    owners = [
        access.value
        for access in exception.region.all_nodes
        if (isinstance(access, ast.Attribute) and access.attr in exception.quoted)
        or (isinstance(access, ast.Subscript) and "subscriptable" in exception.message)
    ]
    return owners == [node]


def _explain_none(context: AnalysisContext, call: ast.Call, is_certain: bool) -> Message | None:
    """Return why `call` gives None. Calls that only may do so are explained if `is_certain` is true."""
    name = getattr(call.func, "attr", None) or get_dotted_path(call.func)
    if is_in_place(call):
        return Message("mismatches.in_place")
    if isinstance(call.func, ast.Name) and (found := _find_function(context, None, name)):
        returns = [node for node in iter_statements(found[1].body) if isinstance(node, ast.Return)]
        if not any(node.value for node in returns) and is_certain and not found[1].decorator_list:
            return None if returns == [] else Message("python.bare_return", function=name)
        ends_in_return = isinstance(found[1].body[-1], ast.Return | ast.Raise)
        return (
            Message("python.partial_return", function=name)
            if returns and is_certain and not ends_in_return
            else None
        )
    if name in ("info", "show") and is_certain and not _find_method(context, name):
        return Message("python.shows_only", function=name)
    if name in ("print", "display"):
        return Message("python.prints_only", function=name)
    if name in _IN_PLACE_METHODS and (is_certain or name in ("sort", "reverse", "extend")):
        return Message("python.changes_in_place", function=name)
    if is_certain and name == "get" and len(call.args) == 1:
        return Message("python.get_without_default", key=call.args[0])
    method = _find_method(context, name) if is_certain and isinstance(call.func, ast.Attribute) else None
    if method and not any(isinstance(node, ast.Return | ast.Yield) for node in walk(method.body)):
        return Message("python.method_without_return", function=name)
    is_search = is_certain and name in _SEARCH_FUNCTIONS and not method
    return Message("python.found_nothing", function=name) if is_search else None


@exception_rule("unbounded-recursion", "RecursionError", kind="return")
def explain_recursion(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    region, function = exception.region, exception.region.function
    calls = [
        node
        for node in (walk(function.body) if function else ())
        if isinstance(node, ast.Call)
        and function
        and get_dotted_path(node.func).rpartition(".")[2] == function.name
    ]
    reads = [
        node for node in region.all_nodes if function and get_dotted_path(node) == f"self.{function.name}"
    ]
    if function and function.decorator_list and reads and not calls:
        yield Fact(Message("python.recursive_property", name=function.name))
    elif function and calls:
        conditions = [node.test for node in walk(function.body) if isinstance(node, ast.If | ast.IfExp)]
        key = "python.base_case_not_reached" if conditions else "python.no_base_case"
        location = get_location(region.code, function.lineno)
        yield Fact(
            Message(key, function=function.name, call=calls[0], conditions=conditions, location=location)
        )
