"""Causes of an AttributeError or ImportError on builtin types, user classes and modules."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact, Fix
from ..fixes import get_source, insert_line, replace_nodes
from ..libraries import load_tables
from ..library_docs.environment import find_library_directories
from ..messages import Message, format_code, join_messages
from ..operands import FUNCTION_TYPES, describe_operand, is_callable_without_arguments, select_operand
from ..python_tables import list_standard_members, load_python_tables
from ..rule import exception_rule
from ..similarity import find_closest_match
from ..spelling import suggest_names
from ..syntax import SourceUnit
from .call_arguments import create_library_source
from .missing_files import list_installed_modules
from .python_classes import find_class, get_methods, list_attributes

_BUILTIN_TYPES = frozendict(
    {
        cls.__name__: cls
        for cls in (str, list, dict, set, tuple, int, float, bytes, range, frozendict, frozenset)
    }
)
_SIZED_TYPES = frozenset({"str", "list", "dict", "set", "tuple", "bytes", "range"})
_ARRAY_ATTRIBUTES = frozenset(
    {"shape", "reshape", "mean", "std", "dtype", "astype", "T", "ndim", "flatten", "tolist"}
)
_MISSING_ATTRIBUTE = re.compile(r"'(?:[\w.]+\.)?(\w+)' object has no attribute '(\w+)'")


def _find_accesses(exception: ExceptionInfo) -> tuple[str, list[ast.Attribute]]:
    """Return the type that lacks the attribute, and the accesses to that attribute on the failing line."""
    match = _MISSING_ATTRIBUTE.match(exception.message)
    nodes = exception.region.all_nodes if match else ()
    return match[1] if match else "", [
        node for node in nodes if isinstance(node, ast.Attribute) and match and node.attr == match[2]
    ]


def _find_attribute_advice(type_name: str, name: str) -> str:
    rows = load_python_tables()["attribute_advice"].items()
    return next((key for key, pattern in rows if re.fullmatch(pattern, f"{type_name}.{name}")), "")


@exception_rule("builtin-attribute", "AttributeError", skips_libraries=True, kind="attribute", priority=42)
def explain_builtin_attribute(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    type_name, accesses = _find_accesses(exception)
    if not accesses or not (
        type_name in _BUILTIN_TYPES.keys() | FUNCTION_TYPES
        or _find_attribute_advice(type_name, accesses[0].attr)
    ):
        return
    if (operand := select_operand(context, exception, (node.value for node in accesses), type_name)) is None:
        return
    owner, value = operand
    access = next(node for node in accesses if ast.dump(node.value) == ast.dump(owner))
    unit, name = exception.region.code, access.attr
    call = next(
        (node for node in exception.region.line_nodes if isinstance(node, ast.Call) and node.func is access),
        None,
    )
    tables = load_python_tables()["foreign_attributes"]
    template = tables.get(type_name, {}).get(name) or (
        tables["sized"].get(name) if type_name in _SIZED_TYPES else None
    )
    owner_source, fix = get_source(unit, owner), None
    if type_name in FUNCTION_TYPES and name in list_standard_members(owner_source):
        advice = Message("python.function_for_module", module=owner_source, name=name)
    elif type_name in FUNCTION_TYPES:
        advice = Message("python.not_called", expected=f"{format_code(owner)}()")
        if isinstance(owner, ast.Attribute) and is_callable_without_arguments(owner, value):
            fix = replace_nodes(unit, (owner, f"{owner_source}()"))
    elif template:
        arguments = ", ".join(get_source(unit, argument) for argument in call.args) if call else ""
        expected = template.format(owner_source, arguments)
        advice = Message("python.foreign_attribute", type=type_name, name=name, expected=expected)
        is_complete = "{1}" not in template or bool(call and len(call.args) == 1) or name == "round"
        needs_items = name in ("join", "sum", "min", "max", "sorted")
        has_suitable_items = set(value.item_types) <= ({"str"} if name == "join" else {"int", "float"})
        if is_complete and (has_suitable_items or not needs_items) and not (call and call.keywords):
            fix = replace_nodes(unit, (call or access, expected))
    elif key := _find_attribute_advice(type_name, name):
        advice = Message(f"python.{key}", name=name, type=type_name)
    elif type_name == "dict" and call is None and name not in _ARRAY_ATTRIBUTES:
        advice = Message("python.key_as_attribute", expected=f"{format_code(owner)}[{name!r}]")
    elif other_types := [
        other for other, cls in _BUILTIN_TYPES.items() if name in vars(cls) and cls is not bytes
    ]:
        advice = Message("python.method_of_other_type", name=name, other=other_types[0], type=type_name)
        if type_name in ("list", "tuple") and other_types[0] in (value.item_types or ["str"]):
            advice = join_messages(advice, Message("python.apply_to_items"))
    elif (suggestion := suggest_names(name, dir(_BUILTIN_TYPES[type_name]))) and suggestion.is_certain:
        advice = Message("python.similar_method", type=type_name, name=name, match=suggestion.names[0])
        fix = replace_nodes(unit, (access, f"{owner_source}.{suggestion.names[0]}"))
    elif (
        value.item_types
        and (item_class := find_class(context, value.item_types[0]))
        and name in (*get_methods(item_class[1]), *list_attributes(item_class[1]))
    ):
        advice = Message("python.attribute_of_items", name=name, owner=item_class[1].name, type=type_name)
    elif name in load_tables().dataframe_members and name not in _ARRAY_ATTRIBUTES:
        advice = Message("python.pandas_attribute", name=name, type=type_name)
    elif name in _ARRAY_ATTRIBUTES and type_name in ("list", "tuple"):
        advice = Message("python.array_attribute", name=name, type=type_name)
    else:
        advice = Message("python.no_such_attribute", type=type_name, name=name)
    yield Fact(
        join_messages(describe_operand(context, exception, owner, value), advice),
        subject=format_code(owner),
        fix=fix,
    )


def _list_module_members(context: AnalysisContext, module: str) -> list[str]:
    """Return the public names of a standard module, or those that an installed module's file binds."""
    if members := list_standard_members(module) or create_library_source(context).list_module_members(module):
        return members
    paths = (
        Path(directory, *module.split(".")).joinpath("__init__.py")
        for directory in find_library_directories(context)
        if all(part.isidentifier() for part in module.split("."))
    )
    path = next((path for path in paths if path.is_file()), None)
    names = SourceUnit(path.read_text(encoding="utf-8", errors="replace")).bindings if path else {}
    return [name for name in names if not name.startswith("_")]


@exception_rule(
    "module-member", "ImportError", "AttributeError", kind="module", is_fallback=True, priority=40
)
def explain_module_member(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    """Report a misspelled member of a library module, or a class that is confused with its module."""
    match = re.match(
        r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'", exception.message
    ) or re.match(
        r"(?P<kind>module|type object) '(?P<module>[\w.]+)' has no attribute '(?P<name>\w+)'",
        exception.message,
    )
    if match is None or context.symbols.read_module(match["module"]):
        return
    unit, name, module = exception.region.code, match["name"], match["module"]
    nodes = [
        node
        for node in exception.region.all_nodes
        if name in (getattr(node, "attr", ""), getattr(node, "name", ""))
    ]
    is_class = match.groupdict().get("kind") == "type object"
    short_name = module.rpartition(".")[2]
    members = _list_module_members(context, short_name if is_class else module)
    if is_class and name in members and short_name in members:
        yield Fact(Message("python.class_for_module", module=short_name, name=name))
    elif is_class:
        return
    elif module == "datetime" and name in (
        "now",
        "today",
        "strptime",
        "fromtimestamp",
        "fromisoformat",
        "combine",
    ):
        fix = replace_nodes(
            unit, *((node, f"{module}.{module}.{name}") for node in nodes if isinstance(node, ast.Attribute))
        )
        yield Fact(Message("python.module_for_class", module=module, name=name), fix=fix)
    elif other_module := _find_other_module(context, module, name):
        statement = f"from {other_module} import {name}"
        imports = [node for node in exception.region.all_nodes if isinstance(node, ast.ImportFrom)]
        fix = (
            replace_nodes(unit, (imports[0], statement))
            if imports and ast.unparse(imports[0]).endswith(f"import {name}")
            else None
        )
        yield Fact(Message("python.other_module", module=module, name=name, statement=statement), fix=fix)
    elif name not in members and (suggestion := suggest_names(name, members)):
        # After a `lazy import`, the name to correct is in another statement, perhaps in another cell.
        is_fixable = suggestion.is_certain and (
            exception.name != "ImportError" or re.search(rf"import .*\b{name}\b", unit.text)
        )
        pattern = rf"(?<=\.){name}\b" if exception.name == "AttributeError" else rf"(?<![\w.'\"]){name}\b"
        fix = (
            Fix(unit.cell.number, re.sub(pattern, suggestion.names[0], unit.text))
            if unit.cell and is_fixable
            else None
        )
        yield Fact(
            Message("python.similar_module_member", module=module, name=name, match=suggestion.names), fix=fix
        )
    elif module in ("math", "statistics") and name in ("sum", "min", "max", "abs", "round", "len"):
        yield Fact(Message("python.builtin_for_member", name=name, module=module))
    elif module == "pandas" and name in load_tables().dataframe_members:
        yield Fact(Message("python.method_for_function", name=name))
    elif exception.name == "AttributeError" and _has_submodule(context, module, name):
        statement = f"import {module}.{name}"
        yield Fact(
            Message("python.submodule", module=module, name=name, statement=statement),
            fix=insert_line(unit, 1, statement),
        )


def _find_other_module(context: AnalysisContext, module: str, name: str) -> str | None:
    """Return the sibling of the library `module`, or the common standard module, that has `name`."""
    if not list_standard_members(module):
        return create_library_source(context).find_sibling_module(module, name) if "." in module else None
    modules = load_python_tables()["imports"]["standard_modules"]
    return next(
        (other for other in modules if other != module and name in list_standard_members(other)), None
    )


def _has_submodule(context: AnalysisContext, package: str, name: str) -> bool:
    paths = (Path(directory, *package.split("."), name) for directory in find_library_directories(context))
    return any(path.is_dir() or path.with_suffix(".py").is_file() for path in paths)


@exception_rule("module-not-installed", "ModuleNotFoundError", kind="module", is_fallback=True)
def explain_uninstalled_module(context: AnalysisContext, exception: ExceptionInfo) -> Iterator[Fact]:
    package, _, submodule = next(iter(exception.quoted), "").partition(".")
    installed = list_installed_modules(context)
    if submodule and package in installed:
        directories = (
            Path(directory, package, *submodule.split(".")[:-1])
            for directory in find_library_directories(context)
        )
        siblings = [path.stem for directory in directories for path in directory.glob("[!_]*")]
        if match := find_closest_match(submodule.rpartition(".")[2], siblings):
            yield Fact(Message("python.similar_module_member", module=package, name=submodule, match=[match]))
    elif package.isidentifier() and installed and package not in installed and not submodule:
        distribution = load_python_tables()["distributions"].get(package)
        message = Message("python.not_installed", name=package)
        yield Fact(
            join_messages(message, Message("python.distribution", name=distribution))
            if distribution
            else message
        )
