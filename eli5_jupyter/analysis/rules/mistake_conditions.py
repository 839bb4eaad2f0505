"""Notebook rules: a condition does not test what it appears to test."""

import ast
from collections.abc import Iterator
from itertools import combinations

from ..context import AnalysisContext
from ..dataflow.result_types import SERIES
from ..fact import Fact
from ..mistakes import get_callee_name, is_constant, iter_sites, mistake_rule
from ..syntax import walk


@mistake_rule(
    "constant-in-condition",
    "`or` or `and` joins a bare value instead of a second comparison.",
    "day = 'Mon'\nif day == 'Sat' or 'Sun':\n    print('weekend')",
)
def find_constants_in_conditions(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BoolOp):
        if not isinstance(node := site.node, ast.BoolOp):
            continue
        first, *rest = node.values
        constants = [item for item in node.values if is_constant(item)]
        if len(constants) == len(node.values):
            if not isinstance(site.parent, ast.Expr) and get_callee_name(site.parent) != "print":
                is_first = isinstance(node.op, ast.Or) == bool(getattr(first, "value", None))
                if len(rest) == 1 or all(getattr(item, "value", None) for item in constants):
                    yield site.build_finding(
                        "expressions.constant_choice", value=first if is_first else rest[-1]
                    )
            continue
        comparisons = [item for item in node.values if isinstance(item, ast.Compare)]
        constant = next((item for item in constants if getattr(item, "value", None)), None)
        # `test and "a" or "b"` is an old spelling of a conditional expression.
        if not (constant and comparisons) or (
            isinstance(node.op, ast.And) and isinstance(site.parent, ast.BoolOp) and constant is rest[-1]
        ):
            continue
        fix = None
        match first, node.op:
            case (ast.Compare(ops=[ast.Eq()]), ast.Or()) | (ast.Compare(ops=[ast.NotEq()]), _) if (
                rest == constants
            ):
                options = ", ".join(site.with_node(item).source for item in (first.comparators[0], *rest))
                operator = "in" if isinstance(first.ops[0], ast.Eq) else "not in"
                fix = site.build_fix(f"{site.with_node(first.left).source} {operator} ({options})")
        key = (
            "expressions.always_true_operand"
            if isinstance(node.op, ast.Or)
            else "expressions.ignored_operand"
        )
        yield site.build_finding(key, fix, constant=constant)


def _get_bound(node: ast.AST) -> tuple[str, type, object] | None:
    """Return the operand, operator type and constant of a comparison such as `x > 5`."""
    match node:
        case ast.Compare(left=left, ops=[operator], comparators=[ast.Constant(value=value)]) if not any(
            isinstance(item, ast.Call) and item.args for item in walk([left])
        ):
            return ast.dump(left), type(operator), value
    return None


def _is_exhaustive(first: tuple[str, type, object], second: tuple[str, type, object], is_or: bool) -> bool:
    """Return whether the two bounds always hold (if `is_or`) or never hold together."""
    if first[0] != second[0] or first[2] == second[2] or type(first[2]) is not type(second[2]):
        return False
    if first[1] is second[1]:
        return first[1] is (ast.NotEq if is_or else ast.Eq)
    lower, upper = (first, second) if first[1] in (ast.Gt, ast.GtE) else (second, first)
    match lower, upper:
        case (_, ast.Gt | ast.GtE, int() | float() as minimum), (
            _,
            ast.Lt | ast.LtE,
            int() | float() as maximum,
        ):
            return minimum < maximum if is_or else minimum > maximum
    return False


@mistake_rule(
    "constant-condition",
    "A condition is always true or always false, or an earlier branch makes it unreachable.",
    "day = 'Sat'\nif day != 'Sat' or day != 'Sun':\n    print('weekday')",
)
def find_constant_conditions(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BoolOp, ast.BinOp, ast.Assert, ast.If):
        match site.node:
            case ast.BoolOp(op=operator, values=operands):
                is_or = isinstance(operator, ast.Or)
            case ast.BinOp(op=ast.BitOr() | ast.BitAnd() as bitwise_operator, left=left, right=right):
                is_or, operands = isinstance(bitwise_operator, ast.BitOr), [left, right]
            case ast.Assert(test=ast.Tuple(elts=[_, _, *_])):
                yield site.build_finding("expressions.asserted_tuple")
                continue
            case ast.If(test=test, orelse=[ast.If(test=next_test)]):
                match _get_bound(test), _get_bound(next_test):
                    case (name, first_type, int() | float() as first), (
                        other_name,
                        second_type,
                        int() | float() as second,
                    ) if name == other_name:
                        types = {first_type, second_type}
                        if (types <= {ast.Gt, ast.GtE} and second > first) or (
                            types <= {ast.Lt, ast.LtE} and second < first
                        ):
                            yield site.build_finding(
                                "expressions.unreachable_branch", first=test, second=next_test
                            )
                continue
            case _:
                continue
        bounds = filter(None, map(_get_bound, operands[:10]))
        if any(
            _is_exhaustive(first_bound, second_bound, is_or)
            for first_bound, second_bound in combinations(bounds, 2)
        ):
            yield site.build_finding("expressions.always_true" if is_or else "expressions.always_false")


@mistake_rule(
    "identity-comparison",
    "`is` compares a value with a number, string or list.",
    "total = int('1000')\nprint(total is 1000)",
)
def find_identity_comparisons(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Compare):
        match site.node:
            case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot() as operator], comparators=[right]):
                value = getattr(right, "value", None)
                is_cached = type(value) is int and value <= 256  # CPython shares small integers.
                is_literal = (is_constant(right) and not is_cached) or isinstance(right, ast.List | ast.Dict)
                if is_literal or (isinstance(value, bool) and site.with_node(left).type_name == SERIES):
                    symbol = "==" if isinstance(operator, ast.Is) else "!="
                    fix = site.build_fix(
                        f"{site.with_node(left).source} {symbol} {site.with_node(right).source}"
                    )
                    yield site.build_finding("expressions.identity", fix, operator=symbol)
