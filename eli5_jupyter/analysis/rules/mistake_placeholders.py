"""Notebook rule: a numeric code for an unknown value enters a statistic."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..fact import Fact
from ..messages import DataValue
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import (
    decode_value,
    find_column_profile,
    get_column_label,
    get_output_text,
)
from ..runtime_values import ColumnProfile
from ..syntax import find_string_literals, get_root_name

_STATISTICS = ("mean", "sum", "std", "var", "corr", "average", "nanmean", "agg", "cumsum", "pivot_table")
_PLACEHOLDER_MINIMUM = re.compile(r"^min\s+(-9{3,5})(?:\.0+)?\s*$", re.M)
_MAX_DEPTH = 10


def _find_placeholder(profile: ColumnProfile | None) -> tuple[DataValue, int] | None:
    """Return a numeric code for "unknown" that the column contains, with its row count."""
    if profile is None or profile.kind != "number":
        return None
    if profile.placeholders:
        return profile.placeholders[0], profile.placeholders[0].count
    # -1 is a code if it is the only negative value, and the other values are positive and varied.
    code = next((item for item in profile.value_counts if decode_value(item) == -1), None)
    maximum = decode_value(profile.maximum) if profile.maximum else None
    is_isolated = code and code.count == profile.negative_count > 1 and not profile.zero_count
    is_varied = (profile.distinct_count or 0) > 5 and isinstance(maximum, int | float) and maximum > 10
    return (code, code.count) if code and is_isolated and is_varied else None


def _find_described_placeholder(column: Site) -> Site | None:
    """Return an earlier `column.describe()` whose stored output shows a minimum such as -999."""
    graph, name = column.context.graph, get_root_name(column.node)
    for site in iter_sites(column.context, "describe"):
        if (
            site.receiver
            and site.statement.index < column.statement.index
            and _PLACEHOLDER_MINIMUM.search(get_output_text(site))
            and ast.dump(site.receiver.node) == ast.dump(column.node)
        ):
            writers = graph.find_dependencies(column.statement, [name])
            if all(item.index < site.statement.index for _, item in writers):
                return site
    return None


@mistake_rule(
    "placeholder-in-statistic",
    "A code for an unknown value, such as -999, is included in a statistic. Needs live values or a "
    "displayed `describe()`.",
    "import pandas as pd\ndf = pd.DataFrame({'age': [34, 51, -999, 28]})\n# %%\nprint(df['age'].mean())",
)
def find_placeholders_in_statistics(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, *_STATISTICS):
        operand = site.receiver if site.receiver and not site.receiver.reference else site.get_argument(0)
        if operand is None:
            continue
        if not context.live.values:
            if get_column_label(operand) and (description := _find_described_placeholder(operand)):
                yield site.build_finding(
                    "columns.described_placeholder",
                    is_heuristic=True,
                    column=operand.node,
                    location=description.location,
                )
            continue
        profiles = (find_column_profile(*column) for column in _iter_input_columns(site, operand))
        for profile in profiles:
            if profile and (placeholder := _find_placeholder(profile)):
                column = ast.Name(profile.name) if isinstance(profile.name, str) else operand.node
                yield site.build_finding(
                    "columns.placeholder",
                    subject=get_root_name(operand.node),
                    is_heuristic=True,
                    column=column,
                    value=placeholder[0],
                    count=placeholder[1],
                )
                break


def _iter_input_columns(statistic: Site, operand: Site) -> Iterator[tuple[Site, str]]:
    """Yield the (expression, column label) pairs whose values enter `statistic`, a call on `operand`."""
    yield from ((term, "") for term in _iter_terms(operand))
    name, other = get_callee_name(statistic.node), statistic.get_argument(0)
    if name == "corr" and other:
        yield other, ""
    if name == "pivot_table":
        labels = statistic.get_literal_argument(None, "values")
        labels = labels if isinstance(labels, list) else [labels]
    elif name == "agg":
        labels = list(find_string_literals([statistic.node]))[len(find_string_literals([operand.node])) :]
    elif isinstance(operand.node, ast.Subscript) and isinstance(
        labels := operand.with_node(operand.node.slice).literal, list
    ):
        operand = operand.with_node(operand.node.value)
    else:
        value = operand.value
        labels = (value.columns or []) if value and value.profile else []
    yield from ((operand, label) for label in labels if isinstance(label, str))


def _iter_terms(site: Site, depth: int = 0) -> Iterator[Site]:
    """Yield `site` and the operands of the arithmetic that computed it or its column."""
    yield site
    if depth > _MAX_DEPTH:
        return
    origin, label, name = site.follow_definitions(), get_column_label(site), get_root_name(site.node)
    if label and site.receiver and isinstance(site.receiver.node, ast.Name):
        for mutator in site.context.graph.find_reaching_mutations(site.statement, name):
            if any(item.key in ("", label) for item in mutator.summary.mutations):
                origin = site.with_statement(mutator, getattr(mutator.node, "value", None))
                break
    if isinstance(origin.node, ast.BinOp):
        for node in (origin.node.left, origin.node.right):
            yield from _iter_terms(origin.with_node(node), depth + 1)
