"""Read the signature and docstring of a library's function or class, as loaded in the kernel."""

import inspect
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, ModuleType
from typing import Any

from .describe import format_scalar
from .static_access import (
    as_str,
    get_class_attribute,
    get_instance_dict,
    get_package,
    has_exact_type,
    is_instance,
    is_library_file,
    is_library_module,
    read_slot,
)
lazy from ....masking.names import may_hold_secret

MAX_DOC_CHARS = 900
MAX_WRAPPERS = 8


def describe_api(obj: Any) -> dict[str, Any]:
    """Return `doc` and, if known, `parameters`. User code is excluded: the access policy governs it."""
    if has_exact_type(obj, classmethod, staticmethod):
        obj = obj.__func__
    elif type(obj) is property:
        return {"doc": _describe_function(obj.fget).get("doc", "")}
    if is_instance(obj, type):
        return _describe_class(obj)
    if is_instance(obj, ModuleType):
        attributes = get_instance_dict(obj)
        return (
            _describe_docstring(attributes.get("__doc__"))
            if is_library_module(as_str(attributes.get("__name__")))
            else {}
        )
    if has_exact_type(obj, BuiltinFunctionType, MethodDescriptorType):
        signature = (obj.__text_signature__ or "").strip("()").split(", ")
        parameters = [name for name in signature if not name.startswith("$")]
        if parameters[:1] == ["/"]:  # It followed only `self`.
            del parameters[0]
        return _describe_docstring(obj.__doc__) | ({"parameters": parameters} if any(signature) else {})
    if get_package(type(obj)) == "numpy" and "__doc__" in get_instance_dict(obj):  # ufuncs and dispatchers
        return _describe_function(get_instance_dict(obj).get("__wrapped__")) | _describe_docstring(
            get_instance_dict(obj)["__doc__"]
        )
    return _describe_function(obj)


def _describe_docstring(doc: object) -> dict[str, Any]:
    return {"doc": as_str(doc)[:MAX_DOC_CHARS]}


def _describe_class(cls: type) -> dict[str, Any]:
    if not is_library_module(get_package(cls)):
        return {}
    return _describe_function(get_class_attribute(cls, "__init__")) | _describe_docstring(
        read_slot(type, "__dict__", cls).get("__doc__")
    )


def _describe_function(wrapper: Any) -> dict[str, Any]:
    function = wrapper
    for _ in range(MAX_WRAPPERS):
        if type(function) is not FunctionType or not is_library_file(function.__code__.co_filename):
            return {}
        if "__wrapped__" not in vars(function):
            return _describe_docstring(wrapper.__doc__) | {"parameters": _format_parameters(function)}
        function = vars(function)["__wrapped__"]
    return {}


def _format_parameters(function: FunctionType) -> list[str]:
    parameters: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(item.startswith("*") for item in parameters):
            parameters.append("*")
        if parameter.default is not parameter.empty:
            is_redacted = type(parameter.default) is str and may_hold_secret(name)
            parameters.append(f"{name}={(not is_redacted and format_scalar(parameter.default)) or '…'}")
        elif parameters or name not in {"self", "cls"}:
            parameters.append(str(parameter.replace(annotation=parameter.empty)))
    return parameters
