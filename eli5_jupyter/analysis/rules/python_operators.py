"""Causes of a TypeError in which an operator is applied to plain Python values of unsuitable types."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..context import AnalysisContext
from ..exception import ExceptionInfo
from ..fact import Fact, Fix
from ..failure import Failure, failure_rule
from ..fixes import get_source, replace_nodes
from ..messages import Message, format_code, join_messages
from ..operands import (
    create_value,
    describe_assignment,
    describe_operand_value,
    describe_sources,
    get_base_type,
    get_operand_value,
)
from ..provenance import get_called_name
from ..python_tables import load_python_tables
from ..syntax import walk
from .python_classes import find_class

_TYPE = r"(?:[\w.]+\.)?"
_TYPE_PAIR = rf"'{_TYPE}(?P<left>\w+)' and '{_TYPE}(?P<right>\w+)'"
_MESSAGE_PATTERNS = (
    rf"operand type\(s\) for (?P<operator>\S+?)=?(?: or pow\(\))?: {_TYPE_PAIR}",
    rf"'(?P<operator>[<>]=?)' not supported between instances of {_TYPE_PAIR}",
    rf'can only concatenate (?P<left>\w+) \(not "{_TYPE}(?P<right>\w+)"\)',
    rf"can't multiply sequence by non-int of type '{_TYPE}(?P<factor>\w+)'",
    rf"'in <string>' requires string as left operand, not {_TYPE}(?P<left>\w+)",
)
_SYMBOLS: frozendict[type, str] = frozendict(
    {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"}
    | {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.MatMult: "@", ast.In: "in", ast.NotIn: "in"}
    | {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
)
_REDUCING_FUNCTIONS = frozenset({"sum", "sorted", "sort", "min", "max"})
_VECTOR_TYPES = frozenset({"ndarray", "Series", "DataFrame", "Tensor"})
_SEQUENCE_TYPES = ("str", "list", "tuple")


class FailedOperator(NamedTuple):
    """The operator that raised. A type is "" if neither the message nor a value gives it."""

    node: ast.AST
    symbol: str
    operands: tuple[ast.expr, ast.expr]
    type_names: tuple[str, str]


def _iter_operators(node: ast.AST) -> Iterator[tuple[str, tuple[ast.expr, ast.expr]]]:
    match node:
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            yield _SYMBOLS.get(type(operator), ""), (left, right)
        case ast.Compare(first, operators, others):
            for comparison, left, right in zip(operators, [first, *others], others, strict=False):
                yield _SYMBOLS.get(type(comparison), ""), (left, right)


def _get_known_type(context: AnalysisContext, exception: ExceptionInfo, node: ast.expr) -> str:
    """Return the type of `node`, "" if it is unknown, or "?" if it is unknown and may be an array."""
    value = get_operand_value(context, exception, node)
    if value and value.type != "property":
        return value.type
    values = (
        get_operand_value(context, exception, item) for item in walk([node]) if isinstance(item, ast.Name)
    )
    may_be_array = any(item and (item.type in _VECTOR_TYPES or item.module == "numpy") for item in values)
    return "?" if may_be_array else ""


def _is_same_type(known: str, reported: str) -> bool:
    return not (known and reported) or get_base_type(known) == get_base_type(reported)


def _assign_factor_type(known_types: list[str], factor_type: str) -> list[str]:
    """Return the types of the operands of `*` that follow from the message, which names only the factor's."""
    left, right = known_types
    if left in _SEQUENCE_TYPES or (right == factor_type and right not in _SEQUENCE_TYPES):
        return ["", factor_type]
    return [factor_type, ""] if right in _SEQUENCE_TYPES or left == factor_type else ["", ""]


def find_failed_operator(context: AnalysisContext, exception: ExceptionInfo) -> FailedOperator | None:
    """Return the only operator on the failing line that fits the types in the message."""
    match = next(filter(None, (re.search(item, exception.message) for item in _MESSAGE_PATTERNS)), None)
    if match is None or exception.is_from_library:
        return None
    region, fields = exception.region, match.groupdict()
    symbol = fields.get("operator") or ("*" if "factor" in fields else "+" if "right" in fields else "in")
    is_narrowed = bool(region.frame and region.frame.expression) and len(region.nodes) == 1
    may_be_reduction = symbol in ("+", "<", ">") and "concatenate str" not in exception.message
    if (
        may_be_reduction
        and not is_narrowed
        and any(get_called_name(call) in _REDUCING_FUNCTIONS for call in region.calls)
    ):
        return None  # the operator may be inside that function
    found = []
    for node in region.nodes if is_narrowed else region.all_nodes:
        for written_symbol, operands in _iter_operators(
            node.value if isinstance(node, ast.Expr) and is_narrowed else node
        ):
            known = [_get_known_type(context, exception, item) for item in operands]
            reported = [fields.get("left", ""), fields.get("right", "str" if symbol == "in" else "")]
            if factor := fields.get("factor"):
                reported = _assign_factor_type(known, factor)
            if written_symbol == symbol and all(map(_is_same_type, known, reported, strict=True)):
                found.append(
                    FailedOperator(node, symbol, operands, (reported[0] or known[0], reported[1] or known[1]))
                )
    return found[0] if len(found) == 1 else None


def _get_category(context: AnalysisContext, type_name: str) -> str:
    categories = load_python_tables()["type_categories"]
    category = next((name for name, members in categories.items() if type_name in members), "")
    return category or ("instance" if find_class(context, type_name) else type_name or "unknown")


def _find_advice(context: AnalysisContext, operator: FailedOperator) -> str:
    left, right = (_get_category(context, name) for name in operator.type_names)
    subjects = (f"{left} {operator.symbol} {right}", f"{right} {operator.symbol} {left}")
    rows = load_python_tables()["operator_advice"].items()
    return next((key for key, pattern in rows if any(re.fullmatch(pattern, text) for text in subjects)), "")


def _flatten_sum(node: ast.expr) -> list[ast.expr]:
    terms = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]


def _fix_concatenation(context: AnalysisContext, exception: ExceptionInfo, operation: ast.AST) -> Fix | None:
    """Convert every term of the chain of `+` around `operation`, if it contains a literal with words."""
    sums = (node for node in exception.region.line_nodes if isinstance(node, ast.BinOp))
    terms = next((_flatten_sum(node) for node in sums if operation in walk([node])), [])
    literals = [
        term.value for term in terms if isinstance(term, ast.Constant) and isinstance(term.value, str)
    ]
    if all(re.fullmatch(r"\s*[\d.]+\s*", text) for text in literals):
        return None
    unit = exception.region.code
    non_strings = (term for term in terms if _get_known_type(context, exception, term) != "str")
    return replace_nodes(unit, *((term, f"str({get_source(unit, term)})") for term in non_strings))


@failure_rule("operand-types", "^TypeError", priority=36)
def explain_operand_types(failure: Failure) -> Fact | None:
    context, exception = failure.context, failure.context.exception
    operator = find_failed_operator(context, exception) if exception else None
    if exception is None or operator is None or "NoneType" in operator.type_names:
        return None
    advice, fix = _find_advice(context, operator), None
    if advice == "text_and_number" and (fix := _fix_concatenation(context, exception, operator.node)):
        advice = "concatenation"
    descriptions, sources = [], list[Message]()
    for node, type_name in zip(operator.operands, operator.type_names, strict=True):
        if type_name:
            value = get_operand_value(context, exception, node)
            value = value if value and value.type == type_name else create_value(type_name)
            descriptions.append((node, describe_operand_value(node, value)))
            is_accumulator = node is getattr(operator.node, "target", None) and type_name in ("int", "float")
            assignment = None if is_accumulator else describe_assignment(context, exception, node)
            sources += filter(None, [assignment, *describe_sources(context, exception, node, value)])
    match descriptions:
        case [(left, left_value), (right, right_value)]:
            key = "python.operands" if len(set(operator.type_names)) == 1 else "mismatches.operands"
            types = Message(key, left=left, left_value=left_value, right=right, right_value=right_value)
        case [(left, left_value)]:
            types = Message("python.operand", operand=left, description=left_value)
        case _:
            return None
    message = Message(f"python.{advice or 'operator_undefined'}", operator=operator.symbol)
    return Fact(join_messages(types, *sources, message), subject=format_code(left), fix=fix)
