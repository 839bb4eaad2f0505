"""Calls, operators, attributes and subscripts in a form that is independent of their spelling."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .statement import Statement

_AXIS_DEPENDENT_PARAMETERS = {"pandas.DataFrame.drop": "labels", "pandas.DataFrame.rename": "mapper"}


@dataclass(eq=False, slots=True)  # read-only, but `frozen=True` makes construction several times slower
class Operation:
    """An expression resolved to a qualified name, with its arguments bound to parameters."""

    statement: Statement
    node: ast.expr
    kind: Literal["call", "operator", "attribute", "subscript"]
    name: str  # canonical; "?.method" if the type of the receiver is unknown
    spelled_name: str  # before equivalent spellings are merged, such as "pandas.DataFrame.merge"
    arguments: Mapping[str, ast.expr]  # a positional argument of unknown name is under "0", "1", ...
    receiver: ast.expr | None = None
    receiver_type: str = ""
    result_type: str = ""
    tags: frozenset[str] = frozenset()  # see `libraries/operations.toml`
    function: Statement | None = None  # the `def` or `class`, if the callee is defined in the notebook

    @property
    def short_name(self) -> str:
        """The last component of `name`, such as "merge"."""
        return self.name.rpartition(".")[2]

    def get_literal(self, parameter: str, default: object = None) -> object:
        """Return the value of the argument for `parameter`, or `default` if it is absent or not a literal."""
        node = self.arguments.get(parameter)
        return default if node is None else evaluate_literal(node, default)

    def get_labels(self, parameter: str) -> list[object] | None:
        """Return the literal argument for `parameter` as a list, so that `'a'` equals `['a']`; else None."""
        value = self.get_literal(parameter)
        if value is None:
            return None
        return list(value) if isinstance(value, list | tuple | set | dict) else [value]


def evaluate_literal(node: ast.expr, default: object = None) -> object:
    """Return the value of the literal `node`, or `default` if it is not a literal."""
    try:
        return ast.literal_eval(node)
    except ValueError, TypeError, RecursionError, OverflowError:
        return default


def bind_arguments(call: ast.Call, parameters: Sequence[str]) -> dict[str, ast.expr]:
    """Bind the arguments of `call` to the positional `parameters`. Unpacked ones are under "*" and "**"."""
    arguments: dict[str, ast.expr] = {}
    for index, argument in enumerate(call.args):
        if isinstance(argument, ast.Starred):
            arguments["*"] = argument.value
            break
        arguments[parameters[index] if index < len(parameters) else str(index)] = argument
    for keyword in call.keywords:
        arguments[keyword.arg or "**"] = keyword.value
    return arguments


def normalize_axis_arguments(name: str, arguments: dict[str, ast.expr]) -> None:
    """Rewrite the `labels` or `mapper` argument of pandas `drop` and `rename` as `index` or `columns`."""
    parameter = _AXIS_DEPENDENT_PARAMETERS.get(name, "")
    if parameter in arguments:
        axis_node = arguments.get("axis") or arguments.get("1")
        axis = evaluate_literal(axis_node) if axis_node else 0
        if axis in (0, 1, "index", "columns"):
            arguments["columns" if axis in (1, "columns") else "index"] = arguments.pop(parameter)
