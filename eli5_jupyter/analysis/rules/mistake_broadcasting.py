"""Notebook rule: broadcasting pairs the wrong values."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..dataflow.result_types import ARRAY, DATAFRAME, SERIES
from ..fact import Fact
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import find_fit_call, get_column_label
from ..syntax import get_root_name, walk

_REDUCTIONS = frozenset(["count", "max", "mean", "median", "min", "nunique", "size", "std", "sum"])


def _infer_layout(site: Site) -> tuple[str, int | None]:
    """Return "column" for the shape (n, 1), "flat" for (n,) or "" for any other, and n if it is known."""
    value = site.value
    if value and value.shape:
        if value.type not in ("ndarray", "Tensor") or value.shape[0] < 2:
            return "", None
        return {(): "flat", (1,): "column"}.get(tuple(value.shape[1:]), ""), value.shape[0]
    site = site.follow_definitions()
    name, receiver = get_callee_name(site.node), site.receiver
    if isinstance(site.node, ast.Subscript) and receiver and receiver.type_name == ARRAY:
        shape = value.shape if (value := receiver.value) else None
        if re.search(r"\[:, ?(?:None|np.newaxis)\]$", site.source):
            return (
                ("column", shape[0] if shape else None)
                if _infer_layout(receiver)[0] == "flat"
                else ("", None)
            )
        if (
            shape
            and len(shape) == 2
            and (match := re.search(r"\[:, ?(?:(-?\d+)|0?:1|-1:|\[-?\d+\])\]$", site.source))
        ):
            return "flat" if match[1] else "column", shape[0]
    if name == "predict" and receiver and receiver.type_name.endswith("LinearRegression"):
        fit = find_fit_call(receiver)
        targets = fit.get_argument(1, "y") if fit else None
        if targets and targets.type_name == DATAFRAME:
            return "column" if len(
                targets.context.resolver.get_columns(targets.statement, targets.node) or ()
            ) == 1 else "", None
        return "flat" if targets and targets.type_name == SERIES else "", None
    if name == "reshape" and re.search(r"reshape\(+(?:-1|len\(.*\)), ?1\)+$", site.source):
        return "column", None
    if receiver and (name == "to_numpy" or getattr(site.node, "attr", "") == "values"):
        is_single = (
            isinstance(key := getattr(receiver.follow_definitions().node, "slice", None), ast.List)
            and len(key.elts) == 1
        )
        return "flat" if receiver.type_name == SERIES else "column" if is_single else "", None
    return ("flat" if name in ("ravel", "flatten") else ""), None


def _is_reduced_to_scalar(site: Site) -> bool:
    """Return whether the statement of `site`, or a later reader of its result, reduces over all axes."""
    statements = [
        site.statement,
        *(use for name in site.statement.definitions for use in site.iter_later_uses(name)),
    ]
    return any(
        not item.summary.labels.isdisjoint(("mean", "sum", "std")) and "axis" not in item.summary.labels
        for item in statements[:4]
    )


@mistake_rule(
    "accidental-broadcasting",
    "A column of shape (n, 1) is combined with a vector of shape (n,), or row totals are applied along "
    "columns.",
    "import numpy as np\nactual = np.array([[1], [2], [3]])\npredicted = np.array([1, 2, 4])\n"
    "print(np.mean((actual - predicted) ** 2))",
)
def find_accidental_broadcasts(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.BinOp, ast.Compare):
        match site.node:
            case (
                ast.BinOp(left=left, op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), right=right)
                | ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq()], comparators=[right])
            ):
                if isinstance(left, ast.Constant) or isinstance(right, ast.Constant):
                    continue
            case _:
                continue
        first, second = site.with_node(left), site.with_node(right)
        total = second.follow_definitions()
        if get_callee_name(total.node) in _REDUCTIONS and total.get_literal_argument(None, "axis") == 1:
            reduced = total.get_argument(0) or total.receiver
            if (
                reduced
                and reduced.source == first.source
                and not total.get_argument(None, "keepdims", "keepdim")
                and first.type_name in (ARRAY, DATAFRAME)
                and not site.statement.cell.error
            ):
                is_array = first.type_name == ARRAY
                fix = total.build_fix(f"{total.source[:-1]}, keepdims=True)") if is_array else None
                yield site.build_finding(
                    "merges.row_totals_array" if is_array else "merges.row_totals_table",
                    fix,
                    totals=right,
                    table=left,
                )
            continue
        first_layout, first_count = _infer_layout(first)
        second_layout, second_count = _infer_layout(second) if first_layout else ("", None)
        if {first_layout, second_layout} != {"column", "flat"} or (
            first_count and second_count and first_count != second_count
        ):
            continue
        column, flat = (first, second) if first_layout == "column" else (second, first)
        is_pairwise = (
            get_root_name(left) == get_root_name(right)
            and get_column_label(column) == get_column_label(flat)
            and "[[" not in column.source
        )
        has_new_axis = any(
            getattr(node, "attr", "") == "newaxis" or (isinstance(node, ast.Constant) and node.value is None)
            for node in walk([column.node])
        )
        is_product = isinstance(site.node, ast.BinOp) and isinstance(site.node.op, ast.Mult | ast.Add)
        is_measured = (
            bool(first_count and second_count) and not is_product and not column.contains_call("reshape")
        )
        is_reduced = _is_reduced_to_scalar(site)
        is_deliberate = is_pairwise or (has_new_axis and (is_product or not is_reduced))
        if not is_deliberate and (is_measured or is_reduced):
            fix = (
                column.build_fix(f"{column.source}.ravel()")
                if not isinstance(column.node, ast.BinOp)
                else None
            )
            yield site.build_finding(
                "merges.broadcast",
                fix,
                column=column.node,
                flat=flat.node,
                size=first_count or second_count or "n",
            )
