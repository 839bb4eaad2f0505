"""Causes of errors in the use of classes that the notebook defines."""

import ast
import re
from collections.abc import Iterator

from ..code_region import get_location
from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact
from ..messages import Message, format_code, join_messages
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..syntax import Function, SourceUnit, get_dotted_path, walk

_MISSING_ATTRIBUTE = re.compile(r"(type object )?'(\w+)' (?:object )?has no attribute '(\w+)'")


def find_class(context: AnalysisContext, name: str) -> tuple[SourceUnit, ast.ClassDef] | None:
    """Return the last class named `name` that the notebook defines."""
    statements = context.graph.get_definitions(name)
    return next(
        ((item.unit, item.node) for item in reversed(statements) if isinstance(item.node, ast.ClassDef)), None
    )


def get_methods(class_node: ast.ClassDef) -> dict[str, Function]:
    return {node.name: node for node in class_node.body if isinstance(node, Function)}


def find_misspelled_initializer(class_node: ast.ClassDef) -> Function | None:
    methods = get_methods(class_node)
    match = None if "__init__" in methods else find_closest_match("__init__", methods)
    return methods[match] if match else None


def list_stored_attributes(node: ast.AST) -> list[str]:
    """Return the names that `node` assigns as `self.name`."""
    stores = (item for item in walk([node]) if isinstance(item, ast.Attribute))
    names = (
        item.attr
        for item in stores
        if isinstance(item.ctx, ast.Store) and get_dotted_path(item.value) == "self"
    )
    return list(dict.fromkeys(names))


def list_attributes(class_node: ast.ClassDef) -> list[str]:
    """Return the public data attributes that `class_node` declares or assigns."""
    fields = [format_code(node.target) for node in class_node.body if isinstance(node, ast.AnnAssign)]
    return [name for name in dict.fromkeys([*fields, *list_stored_attributes(class_node)]) if name[:1] != "_"]


def list_dataclass_fields(class_node: ast.ClassDef) -> list[str]:
    """Return the constructor parameters of a dataclass without a parent or options, else []."""
    decorators = [format_code(node).removeprefix("dataclasses.") for node in class_node.decorator_list]
    is_plain = not class_node.bases and decorators in (["dataclass"], ["dataclass(frozen=True)"])
    fields = (node for node in class_node.body if isinstance(node, ast.AnnAssign))
    return [format_code(node.target) + "=…" * bool(node.value) for node in fields] if is_plain else []


def describe_missing_method(context: AnalysisContext, class_name: str, method: str) -> Message | None:
    """Return that the notebook's class `class_name` lacks the special `method`, and which data it has."""
    if (declaration := find_class(context, class_name)) is None:
        return None
    unit, class_node = declaration
    if method in get_methods(class_node):
        return None
    location, attributes = get_location(unit, class_node.lineno), list_attributes(class_node)
    message = Message("python.no_special_method", owner=class_name, method=method, location=location)
    return join_messages(message, Message("python.attributes", names=attributes)) if attributes else message


@exception_rule("instance-attribute", "AttributeError", kind="attribute", priority=42)
def explain_instance_attribute(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report why a class in the notebook, or an instance, lacks an attribute that the class mentions."""
    match = _MISSING_ATTRIBUTE.match(exception.message)
    if match is None or (declaration := find_class(context, match[2])) is None:
        return
    (unit, class_node), name = declaration, match[3]
    methods = get_methods(class_node)
    initializer = methods.get("__init__")
    setters = [method for method in methods.values() if name in list_stored_attributes(method)]
    parameters = {"owner": match[2], "name": name, "location": get_location(unit, class_node.lineno)}
    initializer_nodes = list(walk([initializer])) if initializer else []
    if match[1]:
        if name in list_attributes(class_node):
            yield Fact(Message("python.instance_attribute_on_class", **parameters))
    elif (misspelled := find_misspelled_initializer(class_node)) and misspelled in setters:
        yield Fact(Message("python.misspelled_initializer", written=misspelled.name, **parameters))
    elif name.startswith("__") and not name.endswith("__") and setters:
        yield Fact(Message("python.private_attribute", **parameters))
    elif name in methods and _is_stale_instance(context, exception, name, class_node):
        yield Fact(Message("python.stale_instance", **parameters))
    elif setters and initializer not in setters:
        yield Fact(Message("python.set_by_method", method=setters[0].name, **parameters))
    elif not setters and any(
        name == getattr(node, "arg", "")
        or (
            name == getattr(node, "id", "")
            and node not in walk(item.func for item in initializer_nodes if isinstance(item, ast.Call))
        )
        for node in initializer_nodes
    ):
        yield Fact(Message("python.not_stored", **parameters))
    elif nested := next(
        (
            item
            for item in walk(methods.values())
            if isinstance(item, Function) and item.name == name and name not in methods
        ),
        None,
    ):
        yield Fact(Message("python.nested_method", line=nested.lineno, **parameters))
    elif (
        initializer
        and class_node.bases
        and not any(getattr(node, "attr", "") == "__init__" for node in initializer_nodes)
    ):
        parent = find_class(context, format_code(class_node.bases[0]))
        if parent and name in list_stored_attributes(parent[1]):
            yield Fact(Message("python.parent_not_initialized", parent=parent[1].name, **parameters))


def _is_stale_instance(
    context: AnalysisContext, exception: ExceptionInfo, name: str, class_node: ast.ClassDef
) -> bool:
    """Return whether the instance lacks `name` although the cell of `class_node` ran as it is now."""
    declaration = find_class(context, class_node.name)
    cell = declaration[0].cell if declaration else None
    is_current = cell is not None and context.get_execution_order(cell) and not context.is_edited(cell)
    return bool(
        is_current
        and exception.live
        and exception.live.attribute == name
        and name not in exception.live.attributes
    )


@exception_rule("undeclared-attribute", "AttributeError", kind="attribute", is_fallback=True, priority=30)
def explain_undeclared_attribute(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    match = _MISSING_ATTRIBUTE.match(exception.message)
    if match is None or (declaration := find_class(context, match[2])) is None:
        return
    unit, class_node = declaration
    names = [*list_attributes(class_node), *(name for name in get_methods(class_node) if name[0] != "_")]
    if not any(
        match[3] in (getattr(node, "id", ""), getattr(node, "name", "")) for node in walk(class_node.body)
    ) and (names and match[3] not in list_stored_attributes(class_node)):
        location = get_location(unit, class_node.lineno)
        yield Fact(
            Message("python.undeclared", owner=match[2], name=match[3], names=names, location=location)
        )


@exception_rule("special-method-result", "TypeError", kind="return", priority=38)
def explain_special_method_result(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    match = re.match(r"(\w+)\.(__(?:str|repr)__)\(\) must return a str, not (\w+)", exception.message)
    declaration = find_class(context, match[1]) if match else None
    if match and declaration and (method := get_methods(declaration[1]).get(match[2])):
        returned = [node.value for node in walk(method.body) if isinstance(node, ast.Return) and node.value]
        key = "python.text_method_value" if returned else "python.text_method_no_return"
        location = get_location(declaration[0], method.lineno)
        yield Fact(Message(key, method=match[2], values=returned, location=location))
