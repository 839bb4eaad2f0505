"""Tables about Python itself: `libraries/python.toml` and the members of standard modules."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
lazy import tomllib

# Importing one of these has a side effect, or loads a GUI toolkit.
_UNSAFE_MODULES = frozenset(
    {"this", "antigravity", "idlelib", "tkinter", "turtle", "turtledemo", "readline", "rlcompleter", "site"}
)


@cache
def load_python_tables() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("libraries") / "python.toml").read_text(encoding="utf-8"))


def list_standard_members(module_name: str) -> list[str]:
    """Return the public names of a top-level standard library module, or [] for any other module."""
    if (
        module_name not in sys.stdlib_module_names
        or module_name in _UNSAFE_MODULES
        or module_name.startswith("_")
    ):
        return []
    # A user's file on `sys.path` can shadow a standard module, and must not be executed.
    if module_name not in sys.modules and not _is_standard_location(module_name):
        return []
    try:
        module = import_module(module_name)
    except ImportError:
        return []
    return list(
        getattr(module, "__all__", None) or (name for name in vars(module) if not name.startswith("_"))
    )


def list_standard_attributes(module_name: str) -> list[str]:
    """Return every attribute of a standard module that has the same ones on all platforms, else []."""
    is_portable = module_name in load_python_tables()["imports"]["portable_modules"]
    return dir(sys.modules[module_name]) if is_portable and list_standard_members(module_name) else []


def _is_standard_location(module_name: str) -> bool:
    spec = find_spec(module_name)
    origin = spec.origin or "" if spec else ""
    return origin in ("built-in", "frozen") or Path(origin).is_relative_to(sys.base_prefix)
