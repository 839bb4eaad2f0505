"""Detect a repaired cell that compiles but cannot run."""

import ast
import builtins
from collections.abc import Callable, Iterator
from contextlib import suppress
lazy import inspect

from ..code_region import get_end, get_start
from ..syntax import SourceUnit, get_local_names, walk

type NamePredicate = Callable[[str], bool]

_IPYTHON_NAMES = frozenset({"display", "get_ipython", "In", "Out", "_"})
_DISPLAY_TYPES: frozendict[type, type] = frozendict(
    {ast.List: list, ast.Tuple: tuple, ast.Dict: dict, ast.Set: set, ast.JoinedStr: str}
)


def find_failing_lines(source: str, is_defined: NamePredicate) -> Iterator[int]:
    """Yield the numbers of the lines of `source` that read an unbound name, or misuse a literal or builtin.

    `is_defined` tells whether another cell binds a name.
    """
    unit = SourceUnit(source)
    scopes = [(scope, get_local_names(scope)) for scope in unit.scopes]

    def is_bound(name: ast.Name) -> bool:
        return (
            name.id in unit.bindings
            or "*" in unit.bindings
            or is_defined(name.id)
            or any(name.id in names and get_start(name) < get_end(scope) for scope, names in scopes)
        )

    for node in walk(unit.tree.body if unit.tree else ()):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                is_failing = not (name in vars(builtins) or name in _IPYTHON_NAMES or is_bound(node))
            case ast.Attribute(value=owner, attr=attribute) if literal_type := _get_literal_type(owner):
                is_failing = not hasattr(literal_type, attribute)
            case ast.Subscript(value=owner, slice=key) if literal_type := _get_literal_type(owner):
                has_items = hasattr(literal_type, "__getitem__")
                is_failing = not has_items or (
                    literal_type is not dict and _get_literal_type(key) in (str, tuple)
                )
            case ast.Subscript(value=ast.Name(id="len" | "sum" | "max" | "min" | "print") as owner):
                is_failing = not is_bound(owner)
            case ast.Call(func=ast.Name() as function) if not is_bound(function):
                is_failing = _has_wrong_argument_count(function.id, node)
            case ast.Call(func=function):
                is_failing = _get_literal_type(function) is not None
            case _:
                continue
        if is_failing:
            yield node.lineno


def _get_literal_type(node: ast.expr) -> type | None:
    return type(node.value) if isinstance(node, ast.Constant) else _DISPLAY_TYPES.get(type(node))


def _has_wrong_argument_count(builtin_name: str, call: ast.Call) -> bool:
    if builtin_name not in vars(builtins) or any(isinstance(item, ast.Starred) for item in call.args):
        return False
    if builtin_name in ("str", "int", "float") and len(call.args) > 1:
        return not isinstance(getattr(call.args[1], "value", None), int) or builtin_name != "int"
    with suppress(ValueError):  # The builtin has no signature.
        try:
            keywords = {item.arg: None for item in call.keywords if item.arg}
            inspect.signature(vars(builtins)[builtin_name]).bind(*call.args, **keywords)
        except TypeError:
            return True
    return False
