"""Statements whose second run changes the result again."""

import ast

from ..syntax import get_dotted_path, walk
from .columns import iter_lineage
from .graph import NotebookGraph
from .operation import evaluate_literal
from .statement import Statement

_ACCUMULATING_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult)
_ACCUMULATING_FUNCTIONS = frozenset(
    {"add", "div", "divide", "mul", "multiply", "pow", "power", "sub", "subtract"}
    | {"exp", "expm1", "log", "log10", "log1p", "log2", "sqrt", "square"}
    | {"cumprod", "cumsum", "diff", "pct_change", "shift"}
    | {"append", "concat", "concatenate", "expand_dims", "hstack", "transpose", "unsqueeze", "vstack"}
    | {"column_stack", "merge", "to_categorical"}
)
# Rescaling by a statistic of the same data, as in `x / x.max()`, has no further effect.
_STATISTICS = frozenset({"max", "mean", "median", "min", "norm", "std", "sum"})


def find_accumulating_names(graph: NotebookGraph, statement: Statement) -> list[str]:
    """Return the variables that `statement` is known to change again each time that it runs."""
    node = statement.node
    mutations = graph.get_mutations(statement)
    if isinstance(node, ast.AugAssign):
        is_accumulating = _is_accumulating_operator(node.op, node.value) and not _has_statistic(
            node.value, node.target
        )
    elif isinstance(node, ast.Assign) and len(node.targets) == 1:
        is_accumulating = _is_accumulating_value(node.value, node.targets[0]) and not _has_statistic(
            node.value, node.targets[0]
        )
    else:
        calls = ((item.name, graph.resolve_operation(statement, item.node)) for item in mutations)
        return [name for name, operation in calls if operation and "accumulates" in operation.tags]
    return [*statement.definitions, *(mutation.name for mutation in mutations)] if is_accumulating else []


def count_applications(graph: NotebookGraph, statement: Statement, name: str) -> int:
    """Return how many runs of `statement`, up to this one, accumulated in `name` in an executed `graph`."""
    keys = {mutation.key for mutation in graph.get_mutations(statement) if mutation.name == name} - {""}
    count = 1
    for writer, variable in iter_lineage(graph, statement, name):
        if variable != name:
            break
        if writer.cell.number == statement.cell.number and writer.node is statement.node:
            count += 1
        elif keys and _overwrites_column(graph, writer, name, keys):
            break
    return count


def _overwrites_column(graph: NotebookGraph, statement: Statement, name: str, keys: set[str]) -> bool:
    if not isinstance(statement.node, ast.Assign):
        return False
    is_written = any(item.name == name and item.key in keys for item in graph.get_mutations(statement))
    return is_written and not _reads(statement.node.value, statement.node.targets[0])


def _get_path(node: ast.AST) -> str:
    """Return a path that is equal for `df.a` and `df["a"]`."""
    if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return ""
    path = get_dotted_path(node) or (ast.unparse(node) if isinstance(node, ast.Subscript) else "")
    return path.replace("['", ".").replace("']", "")


def _reads(value: ast.AST, target: ast.expr) -> bool:
    """Return whether `value` reads the whole of `target`. `df.a` does not read the whole of `df`."""
    path, pending = _get_path(target), [value]
    while pending and path:
        node = pending.pop()
        if (node_path := _get_path(node)) == path:
            return True
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            pending += [node.func.value, *node.args]
        elif not node_path:
            pending += ast.iter_child_nodes(node)
    return False


def _is_accumulating_operator(operator: ast.operator, operand: ast.expr) -> bool:
    identity = 0 if isinstance(operator, ast.Add | ast.Sub) else 1
    return isinstance(operator, _ACCUMULATING_OPERATORS) and evaluate_literal(operand) != identity


def _has_statistic(value: ast.expr, target: ast.expr) -> bool:
    calls = (node for node in walk([value]) if isinstance(node, ast.Call))
    return any(_get_function_name(call) in _STATISTICS and _reads(call, target) for call in calls)


def _get_function_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", "") or getattr(call.func, "id", ""))


def _is_accumulating_value(value: ast.expr, target: ast.expr) -> bool:
    """Return whether assigning `value` to `target` applies a non-idempotent function to `target`."""
    match value:
        case ast.BinOp(left=left, op=operator, right=right):
            is_rounding = any(isinstance(node, ast.FloorDiv | ast.Compare) for node in walk([left, right]))
            return _is_accumulating_operator(operator, right) and not is_rounding and _reads(value, target)
        case (
            ast.UnaryOp(op=ast.USub() | ast.Invert(), operand=operand)
            | ast.Attribute(value=operand, attr="T")
        ):
            return _get_path(operand) == _get_path(target) != ""
        case (
            ast.Subscript(value=ast.Attribute(value=owner, attr="iloc") | owner, slice=ast.Slice() as key)
            | ast.Subscript(
                value=ast.Attribute(value=owner, attr="iloc") | owner,
                slice=ast.Tuple(elts=[_, ast.Slice() as key]),
            )
        ):
            lower, upper = (evaluate_literal(bound) if bound else 0 for bound in (key.lower, key.upper))
            is_shrinking = (isinstance(lower, int) and lower > 0) or (isinstance(upper, int) and upper < 0)
            return is_shrinking and _get_path(owner) == _get_path(target) != ""
        case ast.Subscript(value=ast.Attribute(attr="c_" | "r_"), slice=parts):
            return _reads(parts, target)
        case ast.Call(func=ast.Attribute(value=owner, attr="round" | "astype" | "copy")) if not _get_path(
            owner
        ):
            return _is_accumulating_value(owner, target)
        case ast.Call(func=ast.Attribute(value=owner, attr="map" | "apply"), args=[function]):
            return _get_path(owner) == _get_path(target) != "" and _is_accumulating_function(function)
        case ast.Call():
            return _get_function_name(value) in _ACCUMULATING_FUNCTIONS and _reads(value, target)
    return False


def _is_accumulating_function(function: ast.expr) -> bool:
    match function:
        case ast.Lambda(args=ast.arguments(args=[parameter]), body=body):
            return _is_accumulating_value(body, ast.Name(parameter.arg))
        case ast.Attribute(attr=name):
            return name in _ACCUMULATING_FUNCTIONS
    mapping = evaluate_literal(function)
    # A second `map` finds none of the keys, and gives missing values.
    return isinstance(mapping, dict) and not any(item in list(mapping) for item in mapping.values())
