"""Causes of a TypeError in which an operation is applied to a builtin type that does not support it."""

import ast
import builtins
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..code_region import CodeRegion, get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..fixes import get_source, replace_nodes
from ..messages import Message, format_code, join_messages
from ..operands import (
    FUNCTION_TYPES,
    describe_operand,
    get_operand_value,
    is_callable_without_arguments,
    select_operand,
)
from ..provenance import find_assignment, find_iteration, get_called_name
from ..python_tables import list_standard_members
from ..rule import exception_rule
from ..runtime_values import Value
from ..syntax import get_dotted_path
from .python_classes import describe_missing_method, get_methods, list_stored_attributes

_ITERATOR_TYPES = frozenset(
    {"dict_keys", "dict_values", "dict_items", "zip", "map", "filter", "generator", "enumerate"}
    | {"reader", "DictReader", "reversed", "list_reverseiterator", "TextIOWrapper"}
)
_NUMBER_TYPES = frozenset({"int", "float", "int64", "float64"})
_SPECIAL_METHODS = frozendict(
    not_subscriptable="__getitem__", not_iterable="__iter__", no_length="__len__", immutable="__setitem__"
)
_ITEM_ERROR = re.compile(r"(\+|'[<>]')(?::| not supported between instances of) '([\w.]+)' and '([\w.]+)'")
_TYPE = r"'(?:[\w.]+\.)?(?P<type>\w+)'"


class _Operand(NamedTuple):
    region: CodeRegion
    node: ast.expr
    value: Value
    parent: ast.AST
    advise: Callable[[_Operand], _Advice]

    @property
    def source(self) -> str:
        return get_source(self.region.code, self.node)


# The key of a sentence in the catalogue, and optionally a node with the source that replaces it.
type _Advice = tuple[str] | tuple[str, ast.AST, str]
type _OperandFinder = Callable[[ast.AST], Iterable[ast.expr]]


def _get_called(node: ast.AST) -> list[ast.expr]:
    return [node.func] if isinstance(node, ast.Call) else []


def _get_subscripted(node: ast.AST) -> list[ast.expr]:
    return [node.value] if isinstance(node, ast.Subscript) else []


def _get_keyed(node: ast.AST) -> list[ast.expr]:
    is_position = isinstance(getattr(getattr(node, "slice", None), "value", None), int)
    return [] if is_position else _get_subscripted(node)


def _get_index(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Slice):
        return [bound for bound in (node.lower, node.upper, node.step) if bound]
    return [node.slice] if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice) else []


def _get_arguments(node: ast.AST) -> list[ast.expr]:
    return node.args if isinstance(node, ast.Call) and get_dotted_path(node.func) != "print" else []


def _get_iterated(node: ast.AST) -> list[ast.expr]:
    match node:
        case (
            ast.comprehension(iter=iterated)
            | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[iterated])
        ):
            return [iterated]
        case ast.Assign(targets=[ast.Tuple() | ast.List()], value=unpacked) | ast.AugAssign(value=unpacked):
            return [unpacked]
    return _get_arguments(node)


def _get_signed(node: ast.AST) -> list[ast.expr]:
    return (
        [node.operand]
        if isinstance(node, ast.UnaryOp)
        else _get_arguments(node)
        if get_called_name(node) == "abs"
        else []
    )


def _get_entered(node: ast.AST) -> list[ast.expr]:
    return [node.context_expr] if isinstance(node, ast.withitem) else []


def _get_hashed(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Dict(keys=keys):
            return [key for key in keys if key]
        case (
            ast.Set(elts=items) | ast.Call(func=ast.Attribute(attr="add" | "get" | "setdefault"), args=items)
        ):
            return items
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()]):
            return [left]
    return _get_index(node)


def _advise_on_call(operand: _Operand) -> _Advice:
    call, type_name = operand.parent, operand.value.type
    assert isinstance(call, ast.Call)
    if type_name == "module":
        return ("module_called",)
    if isinstance(operand.node, ast.Attribute) and not (call.args or call.keywords):
        return "attribute_called", call, operand.source
    if isinstance(operand.node, ast.Tuple):
        return ("adjacent_tuples",)
    if len(call.args) != 1 or call.keywords or operand.source in vars(builtins):
        return ("not_callable",)
    argument = get_source(operand.region.code, call.args[0])
    if type_name in _NUMBER_TYPES and not isinstance(operand.node, ast.Name | ast.Attribute):
        return (
            "implicit_product",
            call,
            f"{get_source(operand.region.code, call)[: -len(argument) - 2]} * ({argument})",
        )
    if type_name in _NUMBER_TYPES and isinstance(call.args[0], ast.BinOp):
        return ("implicit_product",)
    if type_name in ("list", "dict", "tuple", "DataFrame", "Series", "ndarray"):
        return "call_for_subscript", call, f"{operand.source}[{argument}]"
    return ("not_callable",)


def _advise_on_subscript(operand: _Operand) -> _Advice:
    subscript, type_name = operand.parent, operand.value.type
    assert isinstance(subscript, ast.Subscript)
    if type_name == "method" and isinstance(operand.node, ast.Name):
        return ("function_for_result",)  # the call is missing from the assignment, not from the subscript
    if type_name in FUNCTION_TYPES:
        if isinstance(subscript.slice, ast.Tuple) and getattr(operand.node, "attr", "") != "reshape":
            return ("subscripted_function",)
        if isinstance(subscript.slice, ast.Slice) or isinstance(getattr(subscript.slice, "value", None), int):
            return ("subscripted_function",)
        return (
            "subscripted_function",
            subscript,
            f"{operand.source}({get_source(operand.region.code, subscript.slice)})",
        )
    if type_name in _ITERATOR_TYPES:
        if isinstance(getattr(subscript.slice, "value", None), str) or not isinstance(operand.node, ast.Call):
            return ("subscripted_iterator",)  # a variable may hold an exhausted iterator
        return "subscripted_iterator", operand.node, f"list({operand.source})"
    return ("subscripted_set",) if type_name == "set" else ("not_subscriptable",)


def _advise_on_function(operand: _Operand) -> _Advice:
    if is_callable_without_arguments(operand.node, operand.value):
        return "function_for_result", operand.node, f"{operand.source}()"
    return ("function_for_result",)


def _advise_on_key(operand: _Operand) -> _Advice:
    index = getattr(operand.parent, "slice", operand.node)
    iteration = find_iteration(operand.region, index)
    if iteration and ast.unparse(iteration.iterable) == ast.unparse(operand.node):
        return ("item_as_index",)
    row_loop = find_iteration(operand.region, operand.node)
    if row_loop and get_called_name(row_loop.iterable) == "itertuples":
        return ("named_tuple_key",)
    return ("list_of_dicts",) if operand.value.item_types == ["dict"] else ("list_index",)


def _advise_on_assignment(operand: _Operand) -> _Advice:
    if operand.value.type in ("frozendict", "mappingproxy"):
        return ("immutable_mapping",)
    if operand.value.type in FUNCTION_TYPES:
        return ("subscripted_function",)
    return (
        ("not_subscriptable",)
        if operand.value.type in _NUMBER_TYPES
        else ("subscripted_set",)
        if operand.value.type == "set"
        else ("immutable",)
    )


def _advise_on_iteration(operand: _Operand) -> _Advice:
    if operand.value.type in FUNCTION_TYPES:
        return _advise_on_function(operand)
    if operand.value.type == "int" and isinstance(operand.parent, ast.comprehension | ast.For):
        return "iterated_number", operand.node, f"range({operand.source})"
    is_extension = isinstance(operand.parent, ast.AugAssign) or get_called_name(operand.parent) == "extend"
    return ("extended_by_value",) if is_extension else ("not_iterable",)


def _advise_on_integer(operand: _Operand) -> _Advice:
    match operand.node:
        case ast.Tuple() if isinstance(operand.parent, ast.Subscript):
            return ("adjacent_lists",) if isinstance(operand.parent.value, ast.List) else ("tuple_as_index",)
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            unit = operand.region.code
            is_simple = not any(isinstance(side, ast.BinOp) for side in (left, right))
            expected = (
                f"{get_source(unit, left)} // {get_source(unit, right)}"
                if is_simple
                else f"int({operand.source})"
            )
            return "true_division", operand.node, expected
    if (
        operand.value.type in ("list", "tuple")
        and get_dotted_path(getattr(operand.parent, "func", operand.node)) == "range"
    ):
        return "range_of_sequence", operand.node, f"len({operand.source})"
    return ("integer_required",)


def _advise_on_length(operand: _Operand) -> _Advice:
    if operand.value.type in _ITERATOR_TYPES:
        return "subscripted_iterator", operand.node, f"list({operand.source})"
    return _advise_on_function(operand) if operand.value.type in FUNCTION_TYPES else ("no_length",)


_ERROR_FORMS: tuple[tuple[str, _OperandFinder, Callable[[_Operand], _Advice]], ...] = (
    (rf"{_TYPE} object is not callable", _get_called, _advise_on_call),
    (rf"{_TYPE} object is not subscriptable", _get_subscripted, _advise_on_subscript),
    (rf"{_TYPE} object does(?:n't| not) support item", _get_subscripted, _advise_on_assignment),
    (r"(?P<type>str)ing indices must be integers", _get_keyed, lambda _: ("string_index",)),
    (r"(?P<type>list|tuple) indices must be .*, not str", _get_keyed, _advise_on_key),
    (r"indices must be integers or slices, not (?P<type>\w+)", _get_index, _advise_on_integer),
    (r"slice indices must be integers(?P<type>)", _get_index, _advise_on_integer),
    (rf"{_TYPE} object cannot be interpreted as an integer", _get_arguments, _advise_on_integer),
    (rf"{_TYPE} (?:object )?is not (?:a container or )?iterable", _get_iterated, _advise_on_iteration),
    (r"cannot unpack non-iterable (?:[\w.]+\.)?(?P<type>\w+)", _get_iterated, _advise_on_iteration),
    (rf"object of type {_TYPE} has no len", _get_arguments, _advise_on_length),
    (rf"unhashable type: {_TYPE}", _get_hashed, lambda _: ("unhashable",)),
    (rf"argument must be [\w ,-]+, not {_TYPE}", _get_arguments, lambda _: ("single_value_required",)),
    (r"must be (?:a )?real number, not (?P<type>\w+)", _get_arguments, lambda _: ("number_required",)),
    (r"type (?P<type>\w+) doesn't define __round__", _get_arguments, lambda _: ("number_required",)),
    (rf"bad operand type for (?:abs\(\)|unary [-+]): {_TYPE}", _get_signed, lambda _: ("sign_needs_number",)),
    (rf"{_TYPE} object does not support the context manager", _get_entered, lambda _: ("context_manager",)),
    (r"write\(\) argument must be str, not (?P<type>\w+)", _get_arguments, lambda _: ("text_required",)),
)


def find_rejected_operand(context: AnalysisContext, exception: ExceptionInfo) -> _Operand | None:
    """Return the expression whose type the message of a TypeError rejects."""
    region = exception.region
    for pattern, find_operands, advise in _ERROR_FORMS:
        if (match := re.search(pattern, exception.message)) is None:
            continue
        # With the kernel's position, only the operands of that operation can be at fault.
        is_narrowed = region.frame and len(region.nodes) == 1 and any(find_operands(region.nodes[0]))
        is_narrowed = is_narrowed and find_operands in (_get_called, _get_subscripted, _get_keyed)
        nodes = (
            region.nodes
            if is_narrowed
            else region.line_nodes
            if find_operands is _get_entered
            else region.all_nodes
        )
        parents = {operand: node for node in nodes for operand in find_operands(node)}
        if find_operands is _get_iterated and "unpack" in pattern:
            parents = {item: node for item, node in parents.items() if isinstance(node, ast.Assign)} or {
                node.value: node
                for node in region.line_nodes
                if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple)
            }
        elif find_operands is _get_iterated and (loop := _find_loop(region)):
            parents = {loop.iter: loop} | parents
            if (value := get_operand_value(context, exception, loop.iter)) and value.type == match["type"]:
                parents = {loop.iter: loop}
        if selected := select_operand(context, exception, parents, match["type"] or "float"):
            return _Operand(region, *selected, parents[selected[0]], advise)
        break
    return None


@exception_rule("unsupported-operation", "TypeError", skips_libraries=True, kind="clash", priority=66)
def explain_unsupported_operation(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    operand = find_rejected_operand(context, exception)
    if operand is None or operand.value.type == "NoneType":
        return
    is_uncalled = operand.value.type in FUNCTION_TYPES and not isinstance(operand.parent, ast.Subscript)
    key, *replacement = (_advise_on_function if is_uncalled else operand.advise)(operand)
    fix = replace_nodes(operand.region.code, (replacement[0], replacement[1])) if replacement else None  # type: ignore[arg-type]
    advice = (
        describe_missing_method(context, operand.value.type, _SPECIAL_METHODS[key])
        if key in _SPECIAL_METHODS
        else None
    )
    if operand.value.type == "coroutine":
        advice = Message("python.not_awaited")
    elif key == "module_called" and operand.source in list_standard_members(operand.source):
        advice = Message("python.module_for_function", module=operand.source)
    elif key == "integer_required" and operand.value.type == "float":
        assignment = find_assignment(context, exception, operand.node)
        if assignment and isinstance(getattr(assignment[1], "op", None), ast.Div):
            advice = Message("python.true_division")
    elif key == "attribute_called" and (shadowed := _describe_shadowed_method(context, operand.node)):
        advice, fix = shadowed, None
    message = join_messages(
        describe_operand(context, exception, operand.node, operand.value), advice or Message(f"python.{key}")
    )
    yield Fact(message, subject=format_code(operand.node), fix=fix)


def _describe_shadowed_method(context: AnalysisContext, node: ast.expr) -> Message | None:
    """Return the assignment that replaced the method or module function `node`."""
    name = getattr(node, "attr", "")
    for statement in context.graph.statements:
        location = get_location(statement.unit, statement.line)
        match statement.node:
            case ast.ClassDef() as class_node if name in list_stored_attributes(class_node):
                if (method := get_methods(class_node).get(name)) and not method.decorator_list:
                    return Message(
                        "python.shadowed_method", name=name, owner=class_node.name, location=location
                    )
            case ast.Assign(targets=[target]) if ast.unparse(target) == ast.unparse(node):
                if context.graph.resolve_reference(statement, getattr(target, "value", target)):
                    return Message("python.shadowed_function", function=node, location=location)
    return None


def _find_loop(region: CodeRegion) -> ast.For | None:
    """Return the `for` statement whose header is the failing line."""
    nodes = ast.walk(region.code.tree) if region.code.tree else ()
    return next((node for node in nodes if isinstance(node, ast.For) and node.lineno == region.line), None)


@exception_rule("item-types", "TypeError", skips_libraries=True, kind="clash", is_fallback=True, priority=45)
def explain_item_types(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report the items of a container that `join`, `sum`, `sorted`, `min` or `max` cannot combine."""
    for call in exception.region.calls:
        name = getattr(call.func, "attr", None) or get_dotted_path(call.func)
        container = (
            call.func.value
            if name == "sort" and isinstance(call.func, ast.Attribute)
            else next(iter(call.args), None)
        )
        if name not in ("join", "sum", "sorted", "sort", "min", "max") or container is None or call.keywords:
            continue
        value = get_operand_value(context, exception, container)
        if name == "join" and (found := re.match(r"sequence item .*, (\S+) found", exception.message)):
            unit, is_none = exception.region.code, found[1] == "NoneType"
            fix = replace_nodes(unit, (container, f"map(str, {get_source(unit, container)})"))
            items = (
                describe_operand(context, exception, container, value)
                if value and value.item_types
                else Message(
                    "python.item_types", container=container, types=["None" if is_none else found[1]]
                )
            )
            yield Fact(
                join_messages(items, Message("python.join_items")),
                fix=None if is_none or isinstance(container, ast.GeneratorExp) else fix,
            )
        elif (operands := _ITEM_ERROR.search(exception.message)) and not (value and value.item_types):
            is_only_operation = exception.live or not any(
                isinstance(node, ast.BinOp | ast.Compare) for node in exception.region.all_nodes
            )
            if (
                is_only_operation
                and (name == "sum") == (operands[1] == "+")
                and call is exception.region.calls[0]
                and len(call.args) <= 1
            ):
                yield from _describe_unknown_items(container, name, operands[2], operands[3])
        elif value and set(value.item_types) & set(exception.quoted) - _NUMBER_TYPES:
            has_one_type = len(value.item_types) == 1
            key = "sum_items" if name == "sum" else "compare_without_key" if has_one_type else "compare_items"
            advice = Message(f"python.{key}", function=name)
            if value.type == "dict":
                advice = join_messages(advice, Message("python.dict_gives_keys"))
            yield Fact(join_messages(describe_operand(context, exception, container, value), advice))


def _describe_unknown_items(container: ast.expr, function: str, *type_names: str) -> Iterator[Fact]:
    """Report the item types that the message gives, when `container` has no known value."""
    if function == "sum":
        type_names, key = type_names[1:], "sum_items"
    else:
        key = "compare_without_key" if len(set(type_names)) == 1 else "compare_items"
    names = ["None" if name == "NoneType" else name for name in dict.fromkeys(type_names)]
    items = Message("python.item_types", container=container, types=names)
    yield Fact(join_messages(items, Message(f"python.{key}", function=function)))
