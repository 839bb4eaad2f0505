"""Errors that occur because a later statement bound an existing name to an unrelated value."""

import ast
import builtins
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..messages import Message
from ..operands import select_operand
from ..python_tables import list_standard_members
from ..rule import exception_rule
from ..selected_statements import find_executed_targets, get_statement_location

_OPERAND_ERROR = re.compile(
    r"'(?:[\w.]+\.)?(?P<type>\w+)' object (?:has no attribute '(?P<attribute>\w+)'|is not (?P<operation>\w+))"
)
_CLASS_ATTRIBUTE_ERROR = re.compile(r"type object '[\w.]+' has no attribute '(\w+)'")
_OPERAND_FIELDS = frozendict(subscriptable=(ast.Subscript, "value"), callable=(ast.Call, "func"))


def _get_failing_operand(node: ast.expr, match: re.Match[str]) -> ast.expr | None:
    """Return the operand of `node` if `node` is the kind of operation that the message `match` reports."""
    if match["attribute"]:
        return node.value if isinstance(node, ast.Attribute) and node.attr == match["attribute"] else None
    node_type, field_name = _OPERAND_FIELDS.get(match["operation"], (None, ""))
    return getattr(node, field_name) if type(node) is node_type else None


@exception_rule("name-reused", "AttributeError", "TypeError", skips_libraries=True, priority=23)
def explain_reused_name(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report an assignment that replaced an import or function, or a loop variable that replaced a value."""
    if (match := _OPERAND_ERROR.match(exception.message)) is None:
        return
    graph, targets = find_executed_targets(context)
    for statement, _ in targets:
        operands = filter(None, (_get_failing_operand(node, match) for node in statement.expressions))
        selected = select_operand(context, exception, operands, match["type"])
        if selected is None or not isinstance(selected[0], ast.Name):
            continue
        name = selected[0].id
        definition = graph.find_definition(statement, name)
        previous = definition and graph.find_definition(definition, name)
        if definition is None or previous is None:
            continue
        is_loop_variable = isinstance(definition.node, ast.For)
        if isinstance(previous.node, ast.Import | ast.ImportFrom):
            key = "state.import_replaced" if isinstance(definition.node, ast.Assign | ast.For) else ""
        elif isinstance(previous.node, ast.FunctionDef | ast.ClassDef):
            key = "names.function_replaced" if isinstance(definition.node, ast.Assign | ast.For) else ""
        else:
            # Inside the loop, the user means the loop variable.
            is_after_loop = is_loop_variable and statement not in graph.get_body(definition)
            key = (
                "state.loop_variable_replaced"
                if is_after_loop and isinstance(previous.node, ast.Assign)
                else ""
            )
        if key:
            location, previous_location = map(get_statement_location, (definition, previous))
            message = Message(key, name=name, location=location, previous=previous_location)
            yield context.quote_statement(message, definition.unit, definition.node, subject=name)
            return


@exception_rule("loop-variable-argument", "TypeError", "ValueError", "IndexError", priority=24)
def explain_replaced_argument(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """For an error in a library, report an argument whose value an earlier loop replaced."""
    graph, targets = find_executed_targets(context)
    for statement, _ in targets if exception.is_from_library else ():
        calls = (node for node in statement.expressions if isinstance(node, ast.Call))
        for name in {node.id: None for call in calls for node in call.args if isinstance(node, ast.Name)}:
            loop = graph.find_definition(statement, name)
            if loop and isinstance(loop.node, ast.For) and statement not in graph.get_body(loop):
                previous = graph.find_definition(loop, name)
                if previous and isinstance(previous.node, ast.Assign):
                    location, previous_location = map(get_statement_location, (loop, previous))
                    message = Message(
                        "state.loop_variable_replaced",
                        name=name,
                        location=location,
                        previous=previous_location,
                    )
                    yield context.quote_statement(message, loop.unit, loop.node, subject=name)


@exception_rule("builtin-replaced-earlier", "TypeError", skips_libraries=True, priority=24)
def explain_replaced_builtin(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report a called builtin that has another value in the kernel, although no cell assigns it."""
    match = _OPERAND_ERROR.match(exception.message)
    for call in exception.region.calls if match and match["operation"] == "callable" else ():
        name, value = getattr(call.func, "id", ""), exception.region.get_value(call.func)
        is_replaced = match and value and value.type == match["type"] and hasattr(builtins, name)
        if (
            is_replaced
            and name not in exception.region.local_names
            and not context.graph.get_definitions(name)
        ):
            yield Fact(Message("names.builtin_replaced_earlier", name=name), subject=name, is_heuristic=True)
            return


@exception_rule("member-for-module", "AttributeError", skips_libraries=True, priority=24)
def explain_member_used_as_module(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report `name.attribute` on a class from `from name import name`, if the module has it."""
    match = _CLASS_ATTRIBUTE_ERROR.match(exception.message)
    graph, targets = find_executed_targets(context)
    for statement, _ in targets if match else ():
        for node in statement.expressions:
            if not (match and isinstance(node, ast.Attribute) and node.attr == match[1]):
                continue
            name = getattr(node.value, "id", "")
            definition = graph.find_definition(statement, name)
            is_member = (
                definition and isinstance(definition.node, ast.ImportFrom) and definition.node.module == name
            )
            if definition and is_member and node.attr in list_standard_members(name):
                location = get_statement_location(definition)
                message = Message(
                    "names.member_for_module", name=name, attribute=node.attr, location=location
                )
                yield context.quote_statement(message, definition.unit, definition.node, subject=name)
                return
