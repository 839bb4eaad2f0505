"""Notebook rules: values have a type that makes a calculation wrong."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..dataflow.result_types import ARRAY
from ..fact import Fact
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import (
    TABLE_TYPES,
    decode_value,
    find_column_profile,
)
from ..runtime_values import ColumnProfile
from ..syntax import get_root_name

_FORMATTED_NUMBER = re.compile(r"\s*[-+]?[$€£¥]?\s*[-+]?\d[\d,]*(?:\.\d+)?\s*[%€]?\s*")
_YEAR_FIRST_DATE = re.compile(r"\s*\d{4}\D")
_QUANTITY_NAME = re.compile(
    r"score|mark|price|amount|grade|age\b|ages|num|count|total|temp|qty|quantit|point|value|reading", re.I
)
_ORDERING_FUNCTIONS = (
    "max",
    "min",
    "sorted",
    "sort",
    "sort_values",
    "idxmax",
    "idxmin",
    "rank",
    "argmax",
    "argsort",
)
_MAX_DEPTH = 10


def _classify_text(profile: ColumnProfile | None, is_ordering: bool) -> str:
    """Return "numbers" or "dates" if the text column holds those and treating them as text is wrong."""
    if profile is None or profile.kind != "text":
        return ""
    texts = [text for text in map(decode_value, profile.value_counts) if isinstance(text, str)]
    if profile.date_formats:
        is_misordered = any(
            not _YEAR_FIRST_DATE.match(str(decode_value(item))) for item in profile.date_formats
        )
        return "dates" if is_ordering and is_misordered else ""
    numbers = [text for text in texts if _FORMATTED_NUMBER.fullmatch(text)]
    if len(numbers) < max(2, 0.7 * len(texts)):
        return ""
    # Text order equals numeric order if all integer parts are equally long, as in postal codes.
    has_equal_width = (
        len({len(text.partition(".")[0]) for text in numbers}) == 1 and len(texts) == profile.distinct_count
    )
    is_code = all(text.isdecimal() for text in numbers) and len(set(map(len, numbers))) == 1
    return "" if is_ordering and (has_equal_width or is_code) else "numbers"


def _has_numeric_strings(site: Site | None, depth: int = 0) -> bool:
    """Return whether the source shows that `site` is a number as text, or a list of those."""
    if site is None or depth > _MAX_DEPTH:
        return False
    if isinstance(site.node, ast.Name):
        if site.context.graph.find_reaching_mutations(site.statement, site.node.id, limit=1):
            return _has_string_quantities(site)
        return _has_numeric_strings(site.find_assigned_value(), depth + 1) or _has_string_quantities(site)
    if isinstance(site.node, ast.List | ast.Tuple):
        items = site.literal
        is_numeric = isinstance(items, list | tuple) and all(
            isinstance(item, str) and _FORMATTED_NUMBER.fullmatch(item) for item in items
        )
        return is_numeric and len({len(str(getattr(item, "value", ""))) for item in site.node.elts}) > 1
    if (
        get_callee_name(site.node) == "split"
        and site.receiver
        and isinstance(text := site.receiver.literal, str)
    ):
        return bool(re.fullmatch(r"[\d.]+(?:[,; ]+[\d.]+)+", text))
    if get_callee_name(site.node) in ("array", "Series"):
        return _has_numeric_strings(site.get_argument(0), depth + 1)
    return False


def _has_string_quantities(site: Site) -> bool:
    """Return whether the variable `site` is named like a quantity and holds fields split from a line."""
    name, graph = getattr(site.node, "id", ""), site.context.graph
    definition = site.find_definition()
    if (
        not definition
        or not _QUANTITY_NAME.search(name)
        or re.search("name|word|label|key|col|subject", name, re.I)
    ):
        return False
    value = site.value
    if value and value.type in ("list", "tuple") and value.item_types:
        statements = [definition, *graph.compute_backward_slice(site.statement, [name], limit=10)]
        return value.item_types == ["str"] and any(
            not item.summary.labels.isdisjoint(("split", "reader", "DictReader")) for item in statements
        )
    source = definition.node.value if isinstance(definition.node, ast.Assign) else None
    source = (
        source.value if isinstance(source, ast.Subscript) and isinstance(source.slice, ast.Slice) else source
    )
    is_list = definition.get_assigned_value(name) is not None or f"*{name}" in definition.source
    return (
        is_list
        and get_callee_name(source) == "split"
        and not graph.find_reaching_mutations(site.statement, name, limit=1)
    )


def _find_text_column(operand: Site, label: object) -> tuple[Site, object]:
    """Return the column behind `operand`, skipping `.str` clean-up calls and resolving a Polars `col`."""
    if get_callee_name(operand.node) == "col":
        tables = (
            operand.with_node(node) for node in operand.statement.expressions if isinstance(node, ast.Name)
        )
        table = next((item for item in tables if item.type_name == "polars.DataFrame"), operand)
        return table, operand.get_literal_argument(0)
    while (
        get_callee_name(operand.node) in ("strip", "lstrip", "rstrip", "replace")
        and (accessor := operand.receiver)
        and getattr(accessor.node, "attr", "") == "str"
    ):
        operand = accessor.receiver or accessor
    return operand, label


def _iter_text_operands(context: AnalysisContext) -> Iterator[tuple[Site, Site, str, bool]]:
    """Yield each ordering or sum, with its operand, a column label or "", and whether it is an ordering."""
    for site in iter_sites(context, *_ORDERING_FUNCTIONS, "sum", "cumsum", "agg", ast.Compare, ast.BinOp):
        match site.node:
            case ast.Call(func=ast.Attribute(attr="agg", value=table)):
                functions = site.get_literal_argument(0)
                pairs = functions.items() if isinstance(functions, dict) else [("", functions)]
                yield from (
                    (site, site.with_node(table), str(column), function != "sum")
                    for column, function in pairs
                    if function in ("max", "min", "sum")
                )
            case ast.Call() if not site.get_argument(None, "key"):
                name, argument = get_callee_name(site.node), site.get_argument(0, "by")
                labels = argument.literal if argument and name in ("sort", "sort_values") else None
                label = labels[0] if isinstance(labels, list) and labels else labels
                operand = site.receiver if site.receiver and not site.receiver.reference else argument
                if operand:
                    operand, label = _find_text_column(operand, label)
                    yield site, operand, label if isinstance(label, str) else "", "sum" not in name
            case ast.Compare(left=left, ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
                yield site, site.with_node(left), "", True
            case ast.BinOp(left=left, op=ast.Mult() | ast.Add(), right=right) if context.live.values:
                operands = [site.with_node(left), site.with_node(right)]
                if isinstance(site.node.op, ast.Mult):
                    yield from ((site, operand, "", False) for operand in operands)
                elif _classify_text(find_column_profile(operands[1]), False):
                    yield site, operands[0], "", False


@mistake_rule(
    "numbers-as-text",
    "Numbers or dates that are stored as text are sorted, compared, added or multiplied.",
    "prices = ['9', '100', '25']\nprint(max(prices))",
)
def find_numbers_as_text(context: AnalysisContext) -> Iterator[Fact]:
    for site, operand, label, is_ordering in _iter_text_operands(context):
        profile = find_column_profile(operand, label)
        content = _classify_text(profile, is_ordering)
        if not profile and is_ordering and not label:
            bound = site.node.comparators[0] if isinstance(site.node, ast.Compare) else None
            text = getattr(bound, "value", None)
            is_text_bound = (
                isinstance(text, str)
                and re.fullmatch(r"[1-9]\d{1,2}(?:\.\d+)?", text)
                and _QUANTITY_NAME.search(operand.source)
            )
            content = "numbers" if is_text_bound or (bound is None and _has_numeric_strings(operand)) else ""
        if content and not site.statement.cell.error:
            key = f"columns.ordered_{content}" if is_ordering else "columns.concatenated"
            column = (
                ast.Subscript(ast.Name(get_root_name(operand.node)), ast.Constant(label))
                if label
                else operand.node
            )
            yield site.build_finding(key, subject=get_root_name(operand.node), column=column)


@mistake_rule(
    "integer-dtype-loss",
    "Arithmetic overflows a small integer type, or fractions are stored in an integer array. Needs live "
    "values.",
    "import numpy as np\npixels = np.array([100, 200], dtype='uint8')\n# %%\nbrighter = pixels + 100",
)
def find_integer_losses(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BinOp, ast.Assign) if context.live.values else ():
        match site.node:
            case ast.BinOp(left=left, op=ast.Add() | ast.Mult() | ast.Sub() as operator, right=right):
                dtype, left_range = _get_integer_range(site.with_node(left))
                other_dtype, right_range = _get_integer_range(site.with_node(right))
                match = re.fullmatch(r"(u?)int(8|16)", dtype)
                if not (match and left_range and right_range and other_dtype in (dtype, "constant")):
                    continue
                limit = 2 ** (int(match[2]) - (not match[1])) - 1
                if isinstance(operator, ast.Sub):
                    overflows = (
                        bool(match[1])
                        and left_range[0] < right_range[1]
                        and (
                            other_dtype == "constant"
                            or left_range[0] < right_range[0]
                            or not site.contains_call("min")
                        )
                    )
                else:
                    overflows = (
                        left_range[1] + right_range[1]
                        if isinstance(operator, ast.Add)
                        else left_range[1] * right_range[1]
                    ) > limit
                if overflows:
                    yield site.build_finding(
                        "columns.overflow", dtype=dtype, minimum=0 if match[1] else -limit - 1, maximum=limit
                    )
            case ast.Assign(
                targets=[ast.Subscript(value=ast.Name(id=name) as array)], value=ast.BinOp() as value
            ):
                current = context.live.values.get(name)
                is_integer = (
                    current and re.match("u?int", current.dtype) and site.with_node(array).type_name == ARRAY
                )
                is_fraction = isinstance(value.op, ast.Div) or any(
                    isinstance(number := getattr(item, "value", None), float) and not number.is_integer()
                    for item in (value.left, value.right)
                )
                if (
                    current
                    and is_integer
                    and is_fraction
                    and not context.graph.find_next_definition(site.statement, name)
                ):
                    yield site.build_finding("columns.truncated", subject=name, dtype=current.dtype)


def _get_integer_range(site: Site) -> tuple[str, tuple[int, int] | None]:
    """Return the dtype ("constant" for a literal) and range of the array `site`, or of its base array."""
    if isinstance(number := site.literal, int):
        return "constant", (number, number)
    value = site.value
    if (
        not (value and value.profile)
        and isinstance(site.node, ast.Subscript)
        and site.receiver
        and site.receiver.type_name == ARRAY
    ):
        value = site.receiver.value
    if not (value and value.profile and f"{value.package}.{value.type}" in (ARRAY, *TABLE_TYPES)):
        return "", None
    bounds = [
        decode_value(item)
        for column in value.profile.columns
        for item in (column.minimum, column.maximum)
        if item
    ]
    integers = [bound for bound in bounds if isinstance(bound, int)]
    return value.dtype, (min(integers), max(integers)) if integers else None
