"""The result types of literals, operators and subscripts. "" stands for an unknown type."""

import ast
from collections.abc import Sequence

DATAFRAME, SERIES, ARRAY = "pandas.DataFrame", "pandas.Series", "numpy.ndarray"
_STR, _INT, _FLOAT, _BOOL = "builtins.str", "builtins.int", "builtins.float", "builtins.bool"
_LIST, _SLICE = "builtins.list", "builtins.slice"
_SEQUENCES = (_STR, _LIST, "builtins.tuple")

LITERAL_TYPES: frozendict[type[ast.AST], str] = frozendict(
    {
        ast.List: _LIST,
        ast.ListComp: _LIST,
        ast.Tuple: "builtins.tuple",
        ast.Dict: "builtins.dict",
        ast.DictComp: "builtins.dict",
        ast.Set: "builtins.set",
        ast.SetComp: "builtins.set",
        ast.JoinedStr: _STR,
        ast.Slice: _SLICE,
        ast.Lambda: "builtins.function",
        ast.GeneratorExp: "builtins.generator",
    }
)
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_PREDICATES = {ast.Is: "is_", ast.IsNot: "is_not", ast.In: "in", ast.NotIn: "not_in", ast.Not: "not_"}
_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}
OPERATOR_NAMES: frozendict[type[ast.AST], str] = frozendict(
    {
        node_type: f"operator.{name}"
        for group in (_COMPARISONS, _PREDICATES, _ARITHMETIC)
        for node_type, name in group.items()
    }
)


def infer_operator_type(name: str, operand_types: Sequence[str]) -> str:
    """Return the result type of the operator `name`, such as "operator.add"."""
    operator = name.removeprefix("operator.")
    if operator in _PREDICATES.values():
        return _BOOL
    if operator == "matmul":
        return ""  # depends on the number of dimensions
    for container in (DATAFRAME, SERIES, "polars.Series", "torch.Tensor", ARRAY):
        if container in operand_types:
            return "" if container == ARRAY and "" in operand_types else container
    if not all(operand_type.startswith("builtins.") for operand_type in operand_types):
        return ""
    if operator in _COMPARISONS.values():
        return _BOOL
    if set(operand_types) <= {_INT, _FLOAT} and operator != "pow":
        return _FLOAT if _FLOAT in operand_types or operator == "truediv" else _INT
    return operand_types[0] if operand_types[0] in _SEQUENCES and operator in ("add", "mul", "mod") else ""


def infer_subscript_type(owner: str, accessor: str, key_types: Sequence[str]) -> str:
    """Return the result type of indexing `owner` through `accessor` with one key of each of `key_types`."""
    is_scalar = [key_type in (_STR, _INT) for key_type in key_types]
    is_multiple = [key_type in (_LIST, _SLICE, SERIES, ARRAY, "pandas.Index") for key_type in key_types]
    if owner == DATAFRAME and accessor in ("loc", "iloc"):
        if not all(scalar or multiple for scalar, multiple in zip(is_scalar, is_multiple, strict=True)):
            return ""
        return {0: DATAFRAME, 1: SERIES}.get(sum(is_scalar), "")
    if owner in (DATAFRAME, "polars.DataFrame", "pandas.DataFrameGroupBy") and accessor == "__getitem__":
        if list(key_types) == [_STR]:
            return owner.replace("DataFrame", "Series")
        return owner if is_multiple == [True] else ""
    if owner in (SERIES, ARRAY, "pandas.Index"):
        return owner if any(is_multiple) else ""
    if owner in (_STR, "torch.Tensor") or (owner in _SEQUENCES and list(key_types) == [_SLICE]):
        return owner
    return ""
