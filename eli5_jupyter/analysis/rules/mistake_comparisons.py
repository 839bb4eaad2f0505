"""Notebook rules: a comparison, mapping or count cannot match the values of a column."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..fact import Fact
from ..messages import DataValue
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import (
    TABLE_TYPES,
    find_column_profile,
    find_result_value,
    get_column_label,
    get_distinct_values,
)
from ..runtime_values import ColumnProfile
from ..syntax import get_root_name

_TEXT_EQUALITY = re.compile(r"""(?:==|isin\(\[) ?['"]""")
_CITIES = "import pandas as pd\ndf = pd.DataFrame({'city': ['Oslo', 'Rome', 'oslo ']})\n# %%\n"


def _is_nan(site: Site) -> bool:
    if get_callee_name(site.node) == "float":
        return str(site.get_literal_argument(0)).lower() == "nan"
    name = getattr(site.node, "attr", "") or getattr(site.node, "id", "")
    return name.lower() in ("nan", "nat", "na") and site.reference.startswith(("numpy.", "math.", "pandas."))


@mistake_rule(
    "comparison-with-missing",
    "A value is compared with NaN, or a column with None, which never matches.",
    "import numpy as np\nimport pandas as pd\ndf = pd.read_csv('members.csv')\n"
    "print((df['age'] == np.nan).sum())",
)
def find_missing_value_comparisons(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Compare):
        match site.node:
            case ast.Compare(
                left=left,
                ops=[ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() as operator],
                comparators=[right],
            ):
                pass
            case _:
                continue
        is_identity, is_negated = (
            isinstance(operator, ast.Is | ast.IsNot),
            isinstance(operator, ast.NotEq | ast.IsNot),
        )
        for operand, missing in (
            (site.with_node(left), site.with_node(right)),
            (site.with_node(right), site.with_node(left)),
        ):
            is_none = isinstance(missing.node, ast.Constant) and missing.node.value is None
            if (
                not (is_none or _is_nan(missing))
                or _is_nan(operand)
                or isinstance(operand.node, ast.Constant)
            ):
                continue
            is_table = operand.type_name in TABLE_TYPES
            is_polars = operand.type_name == "polars.Series" or get_callee_name(operand.node) == "col"
            is_column = (is_table or is_polars) and not isinstance(operand.node, ast.Name)
            if is_polars and not is_none:
                continue  # Polars treats NaN as equal to itself.
            if (
                is_column
                or (not is_identity and (is_table or not is_none))
                or (is_none and (_is_row_item(operand) or _is_column_item(operand)))
            ):
                method = (
                    ("is_not_null" if is_negated else "is_null")
                    if is_polars
                    else "notna"
                    if is_negated
                    else "isna"
                )
                fix = (
                    site.build_fix(f"{operand.source}.{method}()")
                    if (is_table or is_polars) and not isinstance(operand.node, ast.BinOp)
                    else None
                )
                key = (
                    "columns.null_comparison"
                    if is_polars
                    else "columns.missing_always"
                    if is_negated
                    else "columns.missing_never"
                )
                yield site.build_finding(key, fix, missing=missing.node, method=method)


def _is_row_item(site: Site) -> bool:
    """Return whether `site` is an item of a row from `iterrows` whose column has NaN for missing values."""
    definition = site.receiver.find_definition() if site.receiver else None
    iterable = (
        site.with_statement(definition, definition.node.iter)
        if definition and isinstance(definition.node, ast.For)
        else None
    )
    if not (iterable and get_callee_name(iterable.node) in ("iterrows", "itertuples") and iterable.receiver):
        return False
    profile = find_column_profile(iterable.receiver, get_column_label(site))
    return profile is not None and profile.kind == "number" and profile.missing_count > 0


def _is_column_item(site: Site) -> bool:
    """Return whether the variable `site` iterates over a numeric column that has NaN for missing values."""
    if not (site.context.live.values and isinstance(site.node, ast.Name)):
        return False
    definition = site.find_definition()
    loops = [
        (site.statement, loop)
        for node in site.statement.expressions
        for loop in getattr(node, "generators", ())
    ]
    loops += [(definition, definition.node)] if definition and isinstance(definition.node, ast.For) else []
    columns = (
        site.with_statement(statement, loop.iter)
        for statement, loop in loops
        if getattr(loop.target, "id", "") == site.node.id
    )
    profiles = (find_column_profile(column) for column in columns if column.type_name == "pandas.Series")
    return any(
        profile and profile.dtype.startswith("float") and profile.missing_count for profile in profiles
    )


def _normalize_text(value: object) -> str:
    return str(value).strip().casefold()


def _explain_mismatch(profile: ColumnProfile, expected: object) -> tuple[str, object] | None:
    """Return a message key and the stored value that `expected` fails to equal, if the profile shows why."""
    if profile.kind in ("number", "boolean") and isinstance(expected, str):
        return "columns.text_against_numbers", None
    if profile.kind == "text" and isinstance(expected, int | float):
        return "columns.number_against_text", None
    values = get_distinct_values(profile) or []
    variants = [
        value for value in values if value != expected and _normalize_text(value) == _normalize_text(expected)
    ]
    if not (isinstance(expected, str) and variants):
        return None
    return "columns.partial_match" if expected in values else "columns.no_match", variants[0]


@mistake_rule(
    "value-never-matches",
    "A column is compared or mapped with a value of another type, case or spacing. Needs live values.",
    _CITIES + "print((df['city'] == 'rome').sum())",
)
def find_unmatched_values(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Compare, "isin", "map") if context.live.values else ():
        match site.node:
            case ast.Compare(left=node, ops=[ast.Eq() | ast.NotEq()], comparators=[other]):
                expected_values = [site.with_node(other).literal]
            case ast.Call(func=ast.Attribute(value=node), args=[other]) if isinstance(
                items := site.with_node(other).literal, list | tuple | set | dict
            ):
                expected_values = list(items)
            case _:
                continue
        column = site.with_node(node)
        profile = find_column_profile(column) if None not in expected_values else None
        if get_callee_name(site.node) == "map":
            yield from _find_unmapped_values(site, profile, expected_values)
        elif profile and (len(expected_values) == 1 or len(set(map(type, expected_values))) == 1):
            for expected in expected_values:
                mismatch = _explain_mismatch(profile, expected)
                if mismatch and mismatch[1] not in expected_values:
                    yield site.build_finding(
                        mismatch[0], column=node, expected=expected, stored=DataValue(mismatch[1])
                    )
                    break


def _find_unmapped_values(site: Site, profile: ColumnProfile | None, keys: list[object]) -> Iterator[Fact]:
    if isinstance(site.parent, ast.Attribute):
        return  # The result may be filled or filtered.
    if profile:
        unmapped = [value for value in get_distinct_values(profile) or () if value not in keys]
        if unmapped and not any(
            "fillna" in use.summary.labels for use in site.iter_later_uses(get_root_name(site.node))
        ):
            yield site.build_finding("columns.unmapped", count=len(unmapped), values=DataValue(unmapped))
        return
    for mutation in site.statement.summary.mutations:
        result = find_result_value(site, mutation.name, mutation.key) if mutation.key else None
        if (
            result
            and result.profile
            and result.profile.columns[0].missing_count == result.profile.profiled_row_count > 0
        ):
            yield site.build_finding("columns.all_unmapped", subject=mutation.name, label=mutation.key)


@mistake_rule(
    "inconsistent-categories",
    "Groups are formed from text that differs only in case or spacing. Needs live values.",
    _CITIES + "print(df.groupby('city').size())",
)
def find_inconsistent_categories(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, "groupby", "group_by", "nunique") if context.live.values else ():
        label = site.get_literal_argument(0, "by")
        profile = (
            find_column_profile(site.receiver, label if isinstance(label, str) else "")
            if site.receiver
            else None
        )
        if (
            not profile
            or profile.kind != "text"
            or (get_callee_name(site.node) != "nunique" and not isinstance(label, str))
        ):
            continue
        spellings: dict[str, list[object]] = {}
        for item in profile.value_counts:
            spellings.setdefault(_normalize_text(item.literal[1:-1]), []).append(item)
        if variants := next(
            (items for text, items in spellings.items() if len(items) > 1 and len(text) > 1), None
        ):
            yield site.build_finding("columns.variants", label=profile.name, variants=variants[:3])


@mistake_rule(
    "count-of-mask",
    "`count` or `len` of a condition counts all rows, not those that meet it.",
    "import pandas as pd\ndf = pd.read_csv('members.csv')\nprint((df['age'] > 65).count())",
)
def find_counted_masks(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, "count", "len"):
        is_method = get_callee_name(site.node) == "count"
        operand = site.receiver if is_method else site.get_argument(0)
        if operand is None or (is_method and site.get_argument(0)):
            continue
        mask = operand.follow_definitions()
        is_mask = isinstance(mask.node, ast.Compare) or get_callee_name(mask.node) in (
            "isna",
            "isnull",
            "notna",
            "notnull",
            "duplicated",
            "isin",
            "between",
            "contains",
        )
        is_mask = is_mask or (
            isinstance(mask.node, ast.BinOp)
            and isinstance(mask.node.left, ast.Compare)
            and isinstance(mask.node.op, ast.BitAnd | ast.BitOr)
        )
        # As a denominator, or next to the sum, the number of all rows is intended.
        is_total = (
            "sum" in site.statement.summary.labels
            or "sum" in site.statement.uses
            or (isinstance(site.parent, ast.BinOp) and site.parent.right is site.node)
        )
        if (
            is_mask
            and not is_total
            and (is_method or mask == operand)
            and (mask.type_name in (*TABLE_TYPES, "numpy.ndarray"))
        ):
            text = (
                f"({operand.source}).sum()"
                if isinstance(operand.node, ast.Compare | ast.BinOp)
                else f"{operand.source}.sum()"
            )
            yield site.build_finding("columns.counted_mask", site.build_fix(text))


@mistake_rule(
    "empty-selection",
    "A filter on a text value leaves a table with no rows. Needs live values.",
    _CITIES + "df = df[df['city'] == 'Lima']",
)
def find_empty_selections(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Subscript, "query", "filter") if context.live.values else ():
        if not (name := site.assigned_name) or site.type_name not in (*TABLE_TYPES, "polars.DataFrame"):
            continue
        result = find_result_value(site, name)
        if not (result and result.shape and result.shape[0] == 0 and _TEXT_EQUALITY.search(site.source)):
            continue
        # A selection whose size is only inspected is a check that expects no rows.
        is_used = name in site.statement.uses or any(
            not use.summary.labels.isdisjoint(("mean", "sum", "groupby", "max", "min", "plot"))
            for use in site.iter_later_uses(name)
        )
        if is_used:
            yield site.build_finding("columns.empty_selection", subject=name)
