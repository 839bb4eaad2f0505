"""Notebook rules: an operator, or its precedence, changes a formula."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..fact import Fact
from ..mistakes import Site, get_callee_name, is_constant, iter_sites, mistake_rule
from ..syntax import walk

_MEAN_NAME = re.compile(r"mean|avg|average|mid|median|cent(?:er|re)", re.I)
_CENTER_NAME = re.compile(r"mean|avg|\bmu\b|min\b|median", re.I)
_SCALE_NAME = re.compile(r"std|\bsd\b|sigma|max\b", re.I)
_BITWISE_SYNTAX = re.compile(r"<<|>>|0x|0b|xor|\bbin\(|bit", re.I)


def _is_parenthesized(site: Site, outer: ast.AST) -> bool:
    """Return whether `site`, the first or last operand of `outer`, is enclosed in parentheses."""
    source = site.with_node(outer).source
    return not (source.startswith(site.source) or source.endswith(site.source))


@mistake_rule(
    "xor-for-power",
    "`^`, which is exclusive or, is used to raise to a power.",
    "side = 5\narea = side ^ 2",
)
def find_xor_powers(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BinOp):
        match site.node:
            case ast.BinOp(op=ast.BitXor(), left=left, right=right):
                exponent = right
                while isinstance(exponent, ast.BinOp):  # `a^2 + b` parses as `a ^ (2 + b)`.
                    exponent = exponent.left
                is_power = getattr(exponent, "value", 0) in (2, 3, 4) or getattr(left, "value", 0) in (2, 10)
                is_demonstration = (
                    is_constant(left)
                    and isinstance(site.statement.node, ast.Expr)
                    and re.search("[&|]", site.statement.unit.text)
                )
                if is_power and not is_demonstration and not _BITWISE_SYNTAX.search(site.statement.unit.text):
                    is_simple = not isinstance(left, ast.BinOp) and not isinstance(right, ast.BinOp)
                    text = f"{site.with_node(left).source} ** {site.with_node(right).source}"
                    yield site.build_finding("expressions.xor", site.build_fix(text) if is_simple else None)


def _count_terms(node: ast.AST) -> int:
    count = 1
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        node, count = node.left, count + 1
    return count


def _is_numerator_split(site: Site, node: ast.BinOp, quotient: ast.BinOp) -> bool:
    """Return whether `node`, `a + b / c` or `a - b / c`, has the form of a mean, a change or a z-score."""
    numerator, divisor = quotient.left, quotient.right
    if isinstance(node.op, ast.Sub):
        if ast.dump(numerator) == ast.dump(divisor):
            return True
        sources = [site.with_node(item).source for item in (node.left, numerator, divisor)]
        is_relative_change = sources[0] == sources[2] and not is_constant(numerator)
        return is_relative_change or bool(
            _CENTER_NAME.search(sources[1])
            and _SCALE_NAME.search(sources[2])
            and not is_constant(node.left)
            and not _CENTER_NAME.search(sources[0])
        )
    if (
        getattr(divisor, "value", None) != _count_terms(node)
        or is_constant(numerator)
        or is_constant(node.left)
    ):
        return False
    if re.search(
        r"width|height|size|len|step|\b[wh]\b", site.with_node(numerator).source, re.I
    ) and not _MEAN_NAME.search(site.assigned_name):
        return False  # `x + width / 2` is a midpoint.
    if isinstance(numerator, ast.BinOp):
        return False  # So is `low + (high - low) / 2`.
    scope = site.statement.scope
    label = site.statement.source.replace(site.source, "") + (
        getattr(scope.node, "name", "") if scope and isinstance(site.parent, ast.Return) else ""
    )
    return _count_terms(node) > 2 or bool(re.search("mean|avg|average|mid|median", label, re.I))


@mistake_rule(
    "missing-parentheses",
    "Missing parentheses change a mean, a relative change, a root or a combined condition.",
    "low, high = 10, 20\naverage = low + high / 2",
)
def find_missing_parentheses(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BinOp, ast.Compare):
        match node := site.node:
            case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.BinOp() as product):
                quotient = product.left if isinstance(product.op, ast.Mult) else product
                if not (isinstance(quotient, ast.BinOp) and isinstance(quotient.op, ast.Div | ast.FloorDiv)):
                    continue
                if site.source.endswith(site.with_node(product).source) and _is_numerator_split(
                    site, node, quotient
                ):
                    numerator = ast.BinOp(node.left, node.op, quotient.left)
                    corrected = ast.BinOp(numerator, quotient.op, quotient.right)
                    if product is not quotient:
                        corrected = ast.BinOp(corrected, product.op, product.right)
                    fix = site.build_fix(ast.unparse(corrected))
                    yield site.build_finding(
                        "expressions.division_first", fix, term=quotient.left, corrected=corrected
                    )
            case ast.BinOp(
                left=ast.BinOp(op=ast.Pow(), left=base, right=ast.Constant(value=1)),
                op=ast.Div(),
                right=divisor,
            ):
                corrected = ast.BinOp(base, ast.Pow(), ast.BinOp(ast.Constant(1), ast.Div(), divisor))
                yield site.build_finding(
                    "expressions.power_first", site.build_fix(ast.unparse(corrected)), corrected=corrected
                )
            case ast.Compare():
                for operand in (node.left, *node.comparators):
                    if not (
                        isinstance(operand, ast.BinOp) and isinstance(operand.op, ast.BitAnd | ast.BitOr)
                    ):
                        continue
                    is_mixed = isinstance(operand.left, ast.Compare) != isinstance(operand.right, ast.Compare)
                    is_middle = (
                        len(node.ops) == 2 and operand is node.comparators[0] and is_constant(operand.left)
                    )
                    if (is_mixed and not _is_parenthesized(site.with_node(operand), node)) or is_middle:
                        yield site.build_finding("expressions.bitwise_first", operand=operand)


@mistake_rule(
    "floor-division-in-mean",
    "A mean or share is computed with `//`, which drops the fraction.",
    "marks = [70, 75]\naverage = sum(marks) // len(marks)",
)
def find_floored_means(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BinOp):
        match site.node:
            case ast.BinOp(op=ast.FloorDiv(), left=left, right=right):
                dividend, divisor = (site.with_node(item).follow_definitions() for item in (left, right))
                is_mean = get_callee_name(divisor.node) in ("len", "count") and (
                    get_callee_name(dividend.node) == "sum"
                    or re.search("mean|avg|average|rate|share", site.assigned_name)
                )
                parent = site.parent
                is_percentage = (
                    isinstance(parent, ast.BinOp)
                    and isinstance(parent.op, ast.Mult)
                    and getattr(parent.right, "value", 0) == 100
                    and not is_constant(right)
                )
                if is_mean or is_percentage:
                    yield site.build_finding(
                        "expressions.floor_division",
                        site.build_fix(site.source.replace("//", "/"))
                        if site.source.count("//") == 1
                        else None,
                    )


@mistake_rule(
    "float-equality",
    "The result of arithmetic on decimal fractions is compared with `==`.",
    "total = 0.1 + 0.2\nif total == 0.3:\n    print('balanced')",
)
def find_float_equalities(context: AnalysisContext) -> Iterator[Fact]:
    def is_inexact(node: ast.AST) -> bool:
        return (
            isinstance(node, ast.Constant)
            and isinstance(node.value, float)
            and not (node.value * 1024).is_integer()
        )

    for site in iter_sites(context, ast.Compare):
        match site.node:
            case ast.Compare(
                left=left,
                ops=[ast.Eq() | ast.NotEq()],
                comparators=[ast.Constant(value=int() | float() as expected) as right],
            ):
                operand = site.with_node(left).follow_definitions()
                value = site.with_node(left).value if context.live.values else None
                actual = (
                    float(value.scalar)
                    if value and value.type.startswith("float") and re.fullmatch(r"-?[\d.]+", value.scalar)
                    else expected
                )
                is_near_miss = 0 < abs(actual - expected) < 1e-9
                is_computed = (
                    isinstance(operand.node, ast.BinOp)
                    and is_inexact(right)
                    and any(map(is_inexact, walk([operand.node])))
                )
                # `0.1 + 0.2 == 0.3` on its own demonstrates rounding.
                is_demonstration = isinstance(site.statement.node, ast.Expr) and not set(
                    site.statement.uses
                ) - {"print"}
                if (is_near_miss or is_computed) and not is_demonstration:
                    yield site.build_finding("expressions.float_equality")
