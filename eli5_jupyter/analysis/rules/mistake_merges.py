"""Notebook rules: a merge repeats, drops or fails to match rows."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from ..context import AnalysisContext
from ..fact import Fact
from ..messages import DataValue, Message
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import (
    decode_value,
    find_column_profile,
    find_result_value,
    find_row_count,
    find_stored_row_count,
    get_column_label,
)
from ..runtime_values import ColumnProfile
from ..syntax import find_string_literals, walk

# A table whose key repeats in at most this share of its rows is taken for a lookup table with duplicates.
_MAX_LOOKUP_DUPLICATE_SHARE = 0.25
_EXAMPLE = (
    "import pandas as pd\n"
    "orders = pd.DataFrame({{'store': ['A', 'A', 'B'], 'amount': [5, 7, 9]}})\n"
    "stores = pd.DataFrame({{'store': {}, 'area': [80, 95, 60]}})\n# %%\n"
    "sales = orders.merge(stores, on='store'{})"
)


@dataclass(frozen=True)
class _Side:
    table: Site
    keys: list[str]
    row_count: int | None

    @property
    def key_profile(self) -> ColumnProfile | None:
        return find_column_profile(self.table, self.keys[0]) if len(self.keys) == 1 else None

    @property
    def duplicate_count(self) -> int | None:
        """The number of rows that repeat an earlier key, if `key_profile` covers exactly these rows."""
        value, profile = self.table.value, self.key_profile
        return profile.duplicate_count if profile and value and value.profile else None


@dataclass(frozen=True)
class _Merge:
    site: Site
    left: _Side
    right: _Side
    how: str  # empty for the default inner join
    row_count: int | None  # of the result


def _read_side(site: Site, table: Site, other: Site, key_parameter: str) -> _Side:
    operation = site.operation
    node = operation and (operation.arguments.get(key_parameter) or operation.arguments.get("on"))
    keys = site.with_node(node).literal if node else None
    if node is None and (value := table.value) and (other_value := other.value):
        keys = [label for label in value.columns or () if label in (other_value.columns or ())]
    labels = [label for label in (keys if isinstance(keys, list) else [keys]) if isinstance(label, str)]
    return _Side(table, labels, find_row_count(table))


def _find_result_row_count(site: Site) -> int | None:
    """Return the row count of the variable that gets the result of `site`, possibly after `reset_index`."""
    parent = site.parent
    if isinstance(parent, ast.Attribute) and parent.attr in (
        "assign",
        "copy",
        "fillna",
        "rename",
        "reset_index",
        "sort_values",
    ):
        return _find_result_row_count(site.with_node(site.with_node(parent).parent))
    if isinstance(parent, ast.Return) and (caller := site.find_only_caller()) and not caller.statement.scope:
        return _find_result_row_count(caller)
    if not (name := site.assigned_name):
        return None
    value = find_result_value(site, name)
    return value.shape[0] if value and value.shape else find_stored_row_count(site, name)


def _iter_merges(context: AnalysisContext) -> Iterator[_Merge]:
    for site in iter_sites(context, "merge", "join"):
        operation = site.operation
        if operation is None or ("joins" not in operation.tags and operation.name != "pandas.merge"):
            continue
        arguments = operation.arguments
        left_node = arguments.get("left") or operation.receiver
        right_node = arguments.get("right") or arguments.get("other")
        if (
            not (left_node and right_node)
            or "validate" in arguments
            or ast.dump(left_node) == ast.dump(right_node)
        ):
            continue
        how = operation.get_literal("how", "unknown" if "how" in arguments else "")
        if operation.name == "pandas.DataFrame.join":
            how = how or "left"
        if how in ("", "inner", "left", "right", "outer"):
            left, right = (site.with_node(node).follow_parameter() for node in (left_node, right_node))
            sides = _read_side(site, left, right, "left_on"), _read_side(site, right, left, "right_on")
            yield _Merge(site, *sides, str(how), _find_result_row_count(site))


def _find_repeated_side(merge: _Merge) -> _Side | None:
    """Return the side whose repeated keys multiply the rows of the other, unless the merge is one-to-many."""
    left, right = merge.left, merge.right
    if merge.row_count is not None and left.row_count is not None and merge.row_count <= left.row_count:
        return None
    left_duplicates, right_duplicates = left.duplicate_count, right.duplicate_count
    if left_duplicates and right_duplicates:
        is_left_lookup = left_duplicates * (right.row_count or 0) < right_duplicates * (left.row_count or 0)
        return left if is_left_lookup and merge.how != "left" else right
    if left.row_count is None or right.row_count is None:
        return None
    if merge.row_count is None:
        is_lookup = 0 < (right_duplicates or 0) <= _MAX_LOOKUP_DUPLICATE_SHARE * right.row_count
        return right if is_lookup and right.row_count < left.row_count else None
    if (
        right_duplicates
        and right_duplicates <= _MAX_LOOKUP_DUPLICATE_SHARE * right.row_count
        and merge.how in ("", "inner", "left")
    ):
        return right
    if left_duplicates == 0 or right_duplicates == 0 or merge.how not in ("", "inner", "left"):
        return None
    # With unique left keys, an inner join has at most as many rows as the right table.
    is_lookup = merge.how != "left" or right.row_count < left.row_count
    return right if merge.row_count > right.row_count and is_lookup else None


def _describe_keys(side: _Side) -> Message:
    return Message("merges.named_keys", keys=side.keys) if side.keys else Message("merges.unnamed_keys")


@mistake_rule(
    "merge-multiplies-rows",
    "Repeated keys make a merge duplicate rows. Needs live values or displayed row counts.",
    _EXAMPLE.format(["A", "A", "B"], ""),
)
def find_multiplying_merges(context: AnalysisContext) -> Iterator[Fact]:
    for merge in _iter_merges(context):
        if repeated := _find_repeated_side(merge):
            other = merge.left if repeated is merge.right else merge.right
            has_counts = merge.row_count is not None and other.row_count is not None
            yield merge.site.build_finding(
                "merges.multiplied_counted" if has_counts else "merges.multiplied",
                subject=merge.site.assigned_name,
                table=repeated.table.node,
                other=other.table.node,
                keys=_describe_keys(repeated),
                before=other.row_count,
                after=merge.row_count,
            )
        else:
            yield from _find_repeated_totals(merge)


def _find_repeated_totals(merge: _Merge) -> Iterator[Fact]:
    """Yield a finding if a column of the "one" side of a one-to-many merge is summed in the result."""
    name = merge.site.assigned_name
    for unique, repeated in ((merge.left, merge.right), (merge.right, merge.left)):
        value, other = unique.table.value, repeated.table.value
        if not (name and value and other and unique.duplicate_count == 0 and repeated.duplicate_count):
            continue
        for statement in merge.site.iter_later_uses(name):
            for node in statement.expressions:
                site = merge.site.with_statement(statement, node)
                column = site.receiver if get_callee_name(node) == "sum" else None
                label = get_column_label(column) if column and column.source.startswith(name) else ""
                is_own = label in (value.columns or ()) and label not in (other.columns or ())
                profile = find_column_profile(unique.table, label) if is_own else None
                # The sum of a 0/1 column counts result rows, which is correct.
                if (
                    profile
                    and (profile.distinct_count or 0) > 2
                    and not site.contains_call("drop_duplicates")
                ):
                    yield site.build_finding(
                        "merges.repeated_total",
                        subject=name,
                        label=label,
                        table=unique.table.node,
                        location=merge.site.location,
                    )
                    return


def _is_named_after_subset(name: str, lookup: Site) -> bool:
    """Return whether the variable `name` contains a value by which the table `lookup` was filtered."""
    selection = lookup.follow_definitions().node
    comparisons = [node for node in walk([selection]) if isinstance(node, ast.Compare)]
    values = [text for node in comparisons for text in find_string_literals(node.comparators)]
    words = {text.lower() for text in values} | (
        {lookup.source.partition("_")[0].lower()} if comparisons else set()
    )
    return not words.isdisjoint(name.lower().split("_"))


def _find_key_variants(merge: _Merge) -> list[object]:
    """Return a left and a right key that differ only in case, padding or leading zeros, or []."""
    left, right = merge.left.key_profile, merge.right.key_profile
    if not (left and right):
        return []
    left_keys, right_keys = (
        [decode_value(item) for item in profile.value_counts] for profile in (left, right)
    )
    normalized = {str(key).strip().casefold().lstrip("0"): key for key in right_keys if key is not None}
    is_right_complete = len(right_keys) == right.distinct_count
    for key in left_keys:
        match = normalized.get(str(key).strip().casefold().lstrip("0"))
        if (
            isinstance(key, str)
            and match is not None
            and key not in right_keys
            and (is_right_complete or left.padded_count)
        ):
            return [key, match]
    return []


@mistake_rule(
    "merge-drops-rows",
    "A merge drops rows whose key has no match, or keys differ in case or spaces. Needs live values or "
    "displayed row counts.",
    _EXAMPLE.format(["A", "C", "D"], ""),
)
def find_dropping_merges(context: AnalysisContext) -> Iterator[Fact]:
    for merge in _iter_merges(context):
        left, right, subject = merge.left, merge.right, merge.site.assigned_name
        if variants := _find_key_variants(merge):
            yield merge.site.build_finding(
                "merges.key_variants",
                subject=subject,
                keys=_describe_keys(left),
                variants=DataValue(variants),
            )
            continue
        if merge.row_count is None or merge.how not in ("", "inner"):
            continue
        main, lookup = (right, left) if left.duplicate_count == 0 and right.duplicate_count else (left, right)
        # An explicit inner join may be a deliberate filter, and so may a join with a table of keys only.
        lookup_value = lookup.table.value
        is_filter = merge.how == "inner" or (lookup_value and lookup_value.columns == lookup.keys)
        is_filter = is_filter or _is_named_after_subset(subject, lookup.table)
        if main.row_count and merge.row_count < main.row_count and not (is_filter and merge.row_count):
            yield merge.site.build_finding(
                "merges.dropped",
                subject=subject,
                table=main.table.node,
                other=lookup.table.node,
                keys=_describe_keys(main),
                before=main.row_count,
                after=merge.row_count,
                how="left" if main is left else "right",
            )
