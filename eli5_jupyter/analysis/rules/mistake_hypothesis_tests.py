"""Notebook rule: many hypothesis tests are judged at one uncorrected threshold."""

import ast
import re
from collections.abc import Iterator
from math import comb

from ..context import AnalysisContext
from ..fact import Fact
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule

_TESTS = [
    "chi2_contingency",
    "f_oneway",
    "fisher_exact",
    "kendalltau",
    "kruskal",
    "ks_2samp",
    "linregress",
    "mannwhitneyu",
    "pearsonr",
    "proportions_ztest",
    "ranksums",
    "spearmanr",
    "ttest_1samp",
    "ttest_ind",
    "ttest_rel",
    "wilcoxon",
    "ztest",
]
_CORRECTION = re.compile(r"bonferroni|multipletests|false_discovery|fdr|\bholm\b|sidak|tukey|benjamini", re.I)
# Repeated tests on generated data estimate a power or an error rate.
_SIMULATION_FUNCTIONS = ("binomial", "choice", "normal", "permutation", "randn", "rvs", "sample", "shuffle")
_MIN_TEST_COUNT = 5


def _count_items(site: Site) -> int | None:
    """Return the length of the iterable `site`, if it is known."""
    site_value, origin = site.value, site.follow_definitions()
    if site_value and site_value.length is not None:
        return site_value.length
    name, first = get_callee_name(origin.node), origin.get_argument(0)
    if name == "range":
        bounds = [origin.with_node(node).literal for node in getattr(origin.node, "args", ())]
        integers = [bound for bound in bounds if isinstance(bound, int) and abs(bound) < 10**9]
        return len(range(*integers)) if 0 < len(integers) == len(bounds) < 3 else None
    if name in ("enumerate", "combinations") and first and (count := _count_items(first)) is not None:
        return count if name == "enumerate" else comb(count, 2)
    if isinstance(origin.node, ast.Attribute) and origin.node.attr == "columns" and origin.receiver:
        columns = site.context.resolver.get_columns(origin.statement, origin.receiver.node)
        return len(columns) if columns else None
    return None


def _find_iterables(site: Site) -> list[Site]:
    """Return the iterables of the loops and comprehensions that enclose `site`."""
    iterables = [
        site.with_node(generator.iter)
        for node in site.statement.expressions
        if isinstance(node, ast.ListComp | ast.DictComp | ast.GeneratorExp)
        and site.with_node(node).contains_call(get_callee_name(site.node))
        for generator in node.generators
    ]
    while loop := site.loop:
        site = site.with_statement(loop)
        iterables += [site.with_node(loop.node.iter)] if isinstance(loop.node, ast.For) else []
    return iterables


def _find_threshold(site: Site) -> float | None:
    """Return the significance level with which a result of the test `site` is compared."""
    graph = site.context.graph
    for statement in (
        site.statement,
        *graph.compute_forward_slice(site.statement)[:30],
        *(graph.get_body(site.loop) if site.loop else ()),
    ):
        for node in statement.expressions:
            if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                level = site.with_statement(statement, node.comparators[0]).literal
                is_scaled = isinstance(node.left, ast.BinOp) or get_callee_name(node.left) == "abs"
                if isinstance(level, float) and level in (0.01, 0.05, 0.1) and not is_scaled:
                    return level
    return None


@mistake_rule(
    "uncorrected-multiple-tests",
    "Many hypothesis tests are each judged at the same significance level.",
    "import pandas as pd\nfrom scipy import stats\ndf = pd.read_csv('survey.csv')\nfor number in range(20):\n"
    "    r, p = stats.pearsonr(df[f'q{number}'], df['income'])\n    if p < 0.05:\n        print(number)",
)
def find_uncorrected_tests(context: AnalysisContext) -> Iterator[Fact]:
    sites = list(iter_sites(context, *_TESTS))
    if not sites or any(_CORRECTION.search(cell.source) for cell in context.graph.cells):
        return
    reported_cells = set()
    for test in sites:
        site = test if _find_iterables(test) else test.find_only_caller() or test
        iterables, statement = _find_iterables(site), site.statement
        if not iterables or statement.cell.number in reported_cells:
            continue
        is_repetition = get_callee_name(iterables[-1].node) == "range" and site.with_statement(
            site.loop or statement
        ).contains_call(*_SIMULATION_FUNCTIONS)
        if is_repetition and re.search("power|sim|trial|false.pos|type.?(?:1|i)", statement.unit.text, re.I):
            continue
        total: int | None = 1
        for count in map(_count_items, iterables):
            total = total * count if total and count else None
        if (total is None or total >= _MIN_TEST_COUNT) and (
            level := _find_threshold(site) or _find_threshold(test)
        ):
            reported_cells.add(statement.cell.number)
            count = total or 20
            key = "metrics.counted_tests" if total else "metrics.uncounted_tests"
            yield site.build_finding(key, count=count, level=level, risk=1 - (1 - level) ** count)
