"""Inspect objects without calling anything that their classes define.

`getattr`, `isinstance`, `dir` and even `==` between classes can run user code, and
`inspect.getattr_static` still consults metaclasses. Only the interpreter's own descriptors are used here.
"""

import sys
from functools import lru_cache
from pathlib import PurePath
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

MISSING: Any = object()
# Raised by a library object that a running cell is mutating, or whose internals have changed.
READ_ERRORS = (
    ArithmeticError,
    AttributeError,
    ImportError,
    LookupError,
    NameError,
    RuntimeError,
    TypeError,
    ValueError,
)


def has_exact_type(obj: object, *classes: object) -> bool:
    return id(type(obj)) in map(id, classes)


def read_slot(owner: type, name: str, obj: object) -> Any:
    """Return the field `name` of `obj` as the built-in class `owner` stores it, ignoring overrides."""
    return vars(owner)[name].__get__(obj)


def get_mro(cls: type) -> tuple[type, ...]:
    mro: tuple[type, ...] = read_slot(type, "__mro__", cls)
    return mro


def is_instance(obj: object, base: type) -> bool:
    return id(base) in map(id, get_mro(type(obj)))


def as_str(obj: Any) -> str:
    """Return `obj` if its type is exactly `str`, else an empty string."""
    return obj if type(obj) is str else ""


def get_class_name(cls: type) -> str:
    return as_str(read_slot(type, "__name__", cls))


def get_type_name(obj: object) -> str:
    return get_class_name(type(obj))


def get_package(cls: type) -> str:
    """Return the name of the top-level module that defines `cls`."""
    try:
        return as_str(read_slot(type, "__module__", cls)).partition(".")[0]
    except AttributeError:
        return ""


def get_class_attribute(cls: type, name: str) -> Any:
    for base in get_mro(cls):
        attributes = read_slot(type, "__dict__", base)
        if name in attributes:
            return attributes[name]
    return MISSING


def get_instance_dict(obj: object) -> dict[str, Any]:
    descriptor = get_class_attribute(type(obj), "__dict__")
    if not has_exact_type(descriptor, GetSetDescriptorType, MemberDescriptorType):
        return {}
    attributes = descriptor.__get__(obj)
    return attributes if type(attributes) is dict else {}


def get_static_attribute(obj: Any, name: str) -> Any:
    """Return the attribute `name` of `obj` without invoking descriptors, or `MISSING`."""
    if is_instance(obj, type):
        return get_class_attribute(obj, name)
    class_attribute = get_class_attribute(type(obj), name)
    if get_class_attribute(type(class_attribute), "__set__") is not MISSING:
        return class_attribute
    return get_instance_dict(obj).get(name, class_attribute)


def get_module_file(module: object) -> str:
    return as_str(get_instance_dict(module).get("__file__"))


@lru_cache(maxsize=1024)
def is_library_file(file: str) -> bool:
    path = PurePath(file)
    stdlib_directory = PurePath(get_module_file(sys.modules["os"])).parent
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_installed or path.is_relative_to(stdlib_directory) or file.startswith("<frozen ")


def is_library_module(name: str) -> bool:
    """Return whether the imported module `name` is an installed package or in the standard library."""
    module = sys.modules.get(name)
    if name == "__main__" or not is_instance(module, ModuleType):
        return False
    return name in sys.builtin_module_names or is_library_file(get_module_file(module))
