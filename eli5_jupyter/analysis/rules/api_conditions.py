"""Causes of errors in conditions on whole columns: `and`, `if`, and the precedence of `&` and `|`."""

import ast

from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, failure_rule
from ..messages import Message

_BITWISE_OPERATORS: frozendict[object, str] = frozendict({ast.BitAnd: "&", ast.BitOr: "|"})
_COMPARISON_OPERATORS = frozendict(
    {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
)
_VECTOR_TYPES = frozenset({"Series", "DataFrame", "ndarray", "Tensor", "Index", "Expr"})


def _is_unparenthesized_bitwise(operand: Expression) -> bool:
    line = operand.unit.lines[operand.node.lineno - 1].encode()
    end_line = operand.unit.lines[(operand.node.end_lineno or 1) - 1].encode()
    is_parenthesized = line[: operand.node.col_offset].rstrip().endswith(b"(") and end_line[
        operand.node.end_col_offset :
    ].lstrip().startswith(b")")
    return operand.operator in _BITWISE_OPERATORS and not is_parenthesized


def _tokenize_condition(operand: Expression) -> list[str]:
    """Return the operands and operators of a comparison that contains unparenthesized `&` or `|`."""
    if isinstance(operand.node, ast.BinOp) and type(operand.node.op) in _BITWISE_OPERATORS:
        left, right = operand.operands
        return [
            *_tokenize_condition(left),
            _BITWISE_OPERATORS[type(operand.node.op)],
            *_tokenize_condition(right),
        ]
    return [f"({operand.source})" if isinstance(operand.node, ast.Compare) else operand.source]


@failure_rule(
    "operator-precedence",
    r"truth value|[&|]: |'r?(?:and|or)_'|bitwise_(?:and|or)|bit(?:and|or)|with a dtyped",
    priority=22,
)
def explain_operator_precedence(failure: Failure) -> Fact | None:
    for comparison in failure.expressions:
        node = comparison.node
        if not (
            isinstance(node, ast.Compare) and all(type(item) in _COMPARISON_OPERATORS for item in node.ops)
        ):
            continue
        grouped = next(filter(_is_unparenthesized_bitwise, comparison.operands), None)
        if grouped is None:
            continue
        tokens = _tokenize_condition(comparison.operands[0])
        for operator, operand in zip(node.ops, comparison.operands[1:], strict=True):
            tokens += [_COMPARISON_OPERATORS[type(operator)], *_tokenize_condition(operand)]
        groups: list[list[str]] = [[]]
        for token in tokens:
            if token in ("&", "|"):
                groups += [[token], []]
            else:
                groups[-1].append(token)
        source = " ".join(group[0] if len(group) == 1 else f"({' '.join(group)})" for group in groups)
        has_bare_literal = any(len(group) == 1 and group[0][0] in "'\"0123456789" for group in groups)
        message = create_message(
            "api.precedence", operator=_BITWISE_OPERATORS[grouped.operator], grouped=grouped
        )
        return create_fact(message, fix=None if has_bare_literal else comparison.create_fix(source))
    return None


def _find_vector(condition: Expression) -> Expression | None:
    """Return the outermost subexpression of `condition` that is known to have many elements."""
    leaves = (item for item in condition.iter_descendants() if item.name or isinstance(item.node, ast.Name))
    return next((item for item in leaves if item.type_name in _VECTOR_TYPES), None)


def _convert_to_mask(condition: Expression) -> str:
    """Return the elementwise form of `condition`, or "" if it has none."""
    operands = condition.operands
    match condition.node:
        case ast.BoolOp(op=operator):
            parts = [*map(_convert_to_mask, operands)]
            return (
                (" & " if isinstance(operator, ast.And) else " | ").join(f"({part})" for part in parts)
                if all(parts)
                else ""
            )
        case ast.UnaryOp(op=ast.Not()):
            return f"~({part})" if (part := _convert_to_mask(operands[0])) else ""
        case ast.Compare(ops=[ast.In() | ast.NotIn() as operator]):
            is_convertible = operands[0].type_name == "Series" and operands[1].type_name in (
                "list",
                "tuple",
                "set",
            )
            negation = "~" * isinstance(operator, ast.NotIn)
            return (
                f"{negation}{operands[0].primary_source}.isin({operands[1].source})" if is_convertible else ""
            )
        case ast.Compare(ops=[first, second]) if {type(first), type(second)} <= _COMPARISON_OPERATORS.keys():
            left, middle, right = (item.source for item in operands)
            symbols = [_COMPARISON_OPERATORS[type(item)] for item in (first, second)]
            return f"({left} {symbols[0]} {middle}) & ({middle} {symbols[1]} {right})"
        case ast.Constant():
            return ""
    return condition.source


@failure_rule(
    "ambiguous-truth-value",
    r"truth value of an? (?:Series|DataFrame|array|Expr|\w*Index|empty array)|Boolean value of Tensor",
    priority=23,
)
def explain_ambiguous_truth_value(failure: Failure) -> Fact | None:
    node = failure.statement.node if failure.statement else None
    tests = [failure.wrap_node(node.test)] if isinstance(node, ast.If | ast.While | ast.Assert) else []
    tests += [
        item.wrap_node(item.node.test) for item in failure.expressions if isinstance(item.node, ast.IfExp)
    ]
    if tests:
        vector = _find_vector(tests[0])
        is_parameter = (
            vector and isinstance(vector.node, ast.Name) and vector.code in failure.region.local_names
        )
        caller = failure.outer.find_call(failure.region.function.name) if failure.region.function else None
        return create_fact(
            create_message("api.condition_per_row", condition=tests[0]),
            create_message("api.vector_length", name=vector, count=vector.length)
            if vector and vector.length
            else None,
            create_message("api.called_with_column", call=caller)
            if caller and (is_parameter or not vector)
            else Message("api.condition_advice"),
        )
    for item in failure.expressions:
        match item.node:
            case ast.BoolOp(op=operator):
                key, symbols = (
                    "boolean_operator",
                    ("and", "&") if isinstance(operator, ast.And) else ("or", "|"),
                )
            case ast.UnaryOp(op=ast.Not()):
                key, symbols = "boolean_operator", ("not", "~")
            case ast.Compare(ops=[ast.In() | ast.NotIn()]):
                key, symbols = "membership", ("in", "isin")
            case ast.Compare(ops=[_, _]):
                key, symbols = "chained_comparison", ("and", "&")
            case ast.Call(func=ast.Name(id="max" | "min" as name), args=[_, _, *_]):
                return create_fact(
                    create_message("api.builtin_extremum", call=item, name=name, replacement=f"np.{name}imum")
                )
            case _:
                continue
        source = _convert_to_mask(item)
        return create_fact(
            create_message(f"api.{key}", condition=item, keyword=symbols[0], operator=symbols[1]),
            fix=item.create_fix(source) if source else None,
        )
    return None
