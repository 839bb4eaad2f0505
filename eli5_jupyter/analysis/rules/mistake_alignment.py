"""Notebook rules: values are paired by index label, not by position."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..context import AnalysisContext
from ..dataflow.result_types import ARRAY, DATAFRAME, SERIES
from ..fact import Fact
from ..mistakes import Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import TABLE_TYPES, get_column_label
from ..syntax import get_root_name

_MAX_DEPTH = 40
_MAX_OPERAND_COUNT = 20
_REORDERING_METHODS = frozenset(
    ["nlargest", "nsmallest", "query", "sample", "set_index", "sort_values", "tail"]
)
_INDEX_PRESERVING_METHODS = frozenset(
    [
        "abs",
        "apply",
        "assign",
        "astype",
        "clip",
        "copy",
        "drop",
        "fillna",
        "map",
        "rename",
        "replace",
        "round",
        "select_dtypes",
        "to_frame",
    ]
)
_REDUCTIONS = frozenset(["count", "max", "mean", "median", "min", "nunique", "size", "std", "sum"])
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)


class _Index(NamedTuple):
    """`kind` is "new" for labels 0 to n-1 that `origin` creates, and "kept" for labels that survive it."""

    kind: Literal["new", "kept"]
    origin: Site
    base: ast.AST | None = None  # the origin of the "new" index that the kept labels come from


def _trace_index(site: Site | None, depth: int = 0) -> _Index | None:
    """Return how the row labels of the table `site` came about, if that is known."""
    if site is None or depth > _MAX_DEPTH:
        return None
    if isinstance(site.node, ast.Name):
        return _trace_variable_index(site, site.node.id, depth + 1)
    name = get_callee_name(site.node)
    if name in ("Series", "DataFrame"):
        data = site.get_argument(0, "data")
        if not data or site.get_argument(1, "index"):
            return None
        items = (
            [data.with_node(item) for item in data.node.values] if isinstance(data.node, ast.Dict) else [data]
        )
        return _Index("new", site) if all(map(_is_unlabelled, items)) else None
    if name == "reset_index":
        return _Index("new", site)
    if (
        name.startswith("read_")
        and site.get_argument(None, "index_col")
        and _has_default_index(site) is False
    ):
        return _Index("kept", site)
    if name == "get_dummies":
        return _trace_index(site.get_argument(0), depth + 1)
    receiver = site.receiver
    if isinstance(site.node, ast.Subscript):
        is_filter = site.with_node(site.node.slice).type_name == SERIES or isinstance(
            site.node.slice, ast.Compare
        )
        if receiver and isinstance(receiver.node, ast.Attribute) and receiver.node.attr in ("loc", "iloc"):
            receiver = receiver.receiver if is_filter else None
        is_filter = is_filter or (
            isinstance(site.node.slice, ast.Slice) and site.node.slice.lower is not None
        )
    else:
        is_removal = name in ("dropna", "drop_duplicates") and not site.get_argument(None, "axis")
        is_filter = (
            name in _REORDERING_METHODS or (is_removal and bool(site.context.live.values))
        ) and not site.get_argument(None, "ignore_index")
        if not (is_filter or name in _INDEX_PRESERVING_METHODS or get_column_label(site)):
            return None
    inner = _trace_index(receiver, depth + 1)
    return (
        _build_kept_index(site, inner)
        if is_filter and site.type_name in TABLE_TYPES
        else None
        if is_filter
        else inner
    )


def _build_kept_index(origin: Site, inner: _Index | None) -> _Index:
    return _Index("kept", origin, inner and (inner.origin.node if inner.kind == "new" else inner.base))


def _trace_variable_index(site: Site, name: str, depth: int) -> _Index | None:
    graph = site.context.graph
    for mutator in graph.find_reaching_mutations(site.statement, name, limit=50):
        if not mutator.summary.labels.isdisjoint(("index", "reset_index", "set_index", "sort_index")) or any(
            item.kind == "function" for item in graph.get_mutations(mutator)
        ):
            return None
    if not (definition := site.find_definition()):
        return None
    traced: _Index | None
    match definition.node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Call(args=arrays) as call) if (
            get_callee_name(call) == "train_test_split" and len(targets) == 2 * len(arrays)
        ):
            index = [getattr(target, "id", "") for target in targets].index(name) // 2
            split = site.with_statement(definition, call)
            traced = _build_kept_index(split, _trace_index(split.with_node(arrays[index]), depth))
            if site.type_name not in TABLE_TYPES or (split.get_literal_argument(None, "shuffle") is False):
                traced = None
        case _:
            traced = _trace_index(site.find_assigned_value(), depth)
    is_default = _has_default_index(site)
    if is_default is False and not traced:
        return _Index("kept", site.with_statement(definition))
    return None if is_default and traced and traced.kind == "kept" else traced


def _has_default_index(site: Site) -> bool | None:
    """Return whether the kernel shows the row labels 0 to n-1, or None if it shows none."""
    value = site.value if site.context.live.values else None
    if not (value and value.shape and value.package == "pandas"):
        return None
    if value.profile and (index := value.profile.index) and index.labels:
        is_prefix = [item.literal for item in index.labels] == [
            str(number) for number in range(len(index.labels))
        ]
        return is_prefix and (index.maximum is None or index.maximum.literal == str(value.shape[0] - 1))
    return not value.index


def _is_unlabelled(site: Site) -> bool:
    """Return whether `site` is an array, list or range, which has no row labels."""
    if site.type_name:
        return site.type_name in (ARRAY, "builtins.list", "builtins.range")
    return get_callee_name(site.follow_definitions().node) in ("predict", "fit_predict", "toarray")


def _iter_aligned_operands(context: AnalysisContext) -> Iterator[tuple[Site, list[Site]]]:
    """Yield each operation that pandas aligns on the index, with its operands."""
    for site in iter_sites(
        context, ast.Assign, "concat", "join", "assign", "DataFrame", "crosstab", "corr", ast.BinOp
    ):
        name = get_callee_name(site.node)
        match site.node:
            case ast.Assign(
                targets=[ast.Subscript(value=ast.Name() as table, slice=ast.Constant() | ast.List())],
                value=value,
            ):
                nodes: list[ast.expr] = [table, value]
            case ast.Call(args=[ast.List(elts=items), *_]) if name == "concat" and site.get_literal_argument(
                1, "axis"
            ) in (1, "columns"):
                nodes = items
            case ast.Call(args=[ast.Dict(values=items)]) if name == "DataFrame":
                nodes = items
            case ast.Call(args=items) if name == "crosstab":
                nodes = items
            case ast.Call(func=ast.Attribute(value=table), args=[other]) if name in (
                "join",
                "corr",
            ) and not site.get_argument(None, "on"):
                nodes = [table, other]
            case ast.Call(func=ast.Attribute(value=table), keywords=keywords) if name == "assign":
                nodes = [table, *(item.value for item in keywords)]
            case ast.BinOp(left=left, op=operator, right=right) if isinstance(operator, _ARITHMETIC):
                nodes = [left, right]
            case _:
                continue
        operands = [site.with_node(node) for node in nodes if not isinstance(node, ast.Constant)]
        if len(operands) < 2:
            continue
        tables = [
            item
            for item in operands[:_MAX_OPERAND_COUNT]
            if item.type_name in TABLE_TYPES or _find_grouping(item)
        ]
        if len(tables) > 1:
            yield site, tables


def _find_grouping(site: Site) -> Site | None:
    """Return the `groupby` call if `site` is one aggregate per group."""
    site = site.follow_definitions()
    column = site.receiver if get_callee_name(site.node) in _REDUCTIONS else None
    grouped = column and (column if get_callee_name(column.node) else column.receiver)
    is_grouped = (
        grouped
        and get_callee_name(grouped.node) == "groupby"
        and not grouped.get_argument(None, "as_index", "level")
    )
    return grouped if is_grouped else None


@mistake_rule(
    "index-misalignment",
    "pandas pairs rows by index label, and the labels of the two sides differ.",
    "import pandas as pd\ndf = pd.read_csv('members.csv')\nadults = df[df['age'] >= 18].copy()\n"
    "adults['score'] = pd.Series([0.3, 0.9, 0.4])",
)
def find_misaligned_indexes(context: AnalysisContext) -> Iterator[Fact]:
    for site, operands in _iter_aligned_operands(context):
        subject = get_root_name(operands[0].node)
        if isinstance(site.node, ast.Assign):
            table, source = operands
            grouped = _find_grouping(source)
            is_own = (
                grouped
                and get_root_name(grouped.node) == subject
                and isinstance(grouped.get_literal_argument(0, "by"), str)
            )
            if grouped and is_own and not ((value := table.value) and value.index_name):
                yield site.build_finding("merges.grouped_assignment", subject=subject, source=source.node)
                continue
            if (
                get_callee_name(source.node) == "sort_values"
                and source.receiver
                and source.receiver.source == table.with_node(site.node.targets[0]).source
            ):
                yield site.build_finding("merges.sorted_assignment", subject=subject, source=source.node)
                continue
        indexes = [(operand, index) for operand in operands if (index := _trace_index(operand))]
        if _are_disjoint_subsets([index for _, index in indexes]) and isinstance(site.node, ast.BinOp):
            yield site.build_finding(
                "merges.disjoint", subject=subject, first=operands[0].node, second=operands[1].node
            )
            continue
        if len(operands) == 2 and (selection := _find_renumbered_selection(*operands)):
            yield site.build_finding(
                "merges.misaligned",
                subject=subject,
                new=operands[0].node,
                kept=operands[1].node,
                location=selection.location,
            )
            continue
        new = next((item for item in indexes if item[1].kind == "new"), None)
        kept = next((item for item in indexes if item[1].kind == "kept"), None)
        if new and kept and kept[1].base is not new[1].origin.node and _has_equal_length(new[0], kept[0]):
            yield site.build_finding(
                "merges.misaligned",
                subject=subject,
                new=new[0].node,
                kept=kept[0].node,
                location=kept[1].origin.location,
            )


def _are_disjoint_subsets(indexes: list[_Index]) -> bool:
    """Return whether `indexes` come from two filters that require one column to equal different constants."""
    match [index.origin.node for index in indexes]:
        case [
            ast.Subscript(
                slice=ast.Compare(left=first, ops=[ast.Eq()], comparators=[ast.Constant(value=first_value)])
            ),
            ast.Subscript(
                slice=ast.Compare(left=second, ops=[ast.Eq()], comparators=[ast.Constant(value=second_value)])
            ),
        ]:
            return ast.dump(first) == ast.dump(second) and first_value != second_value
    return False


def _find_renumbered_selection(table: Site, source: Site) -> Site | None:
    """Return the filter that made `table` from the table of `source`, if `table` was renumbered since."""
    index = _trace_index(table)
    inner = _trace_index(index.origin.receiver) if index and index.kind == "new" else None
    if not (
        inner
        and inner.kind == "kept"
        and get_column_label(source)
        and source.receiver
        and inner.origin.receiver
    ):
        return None
    definition = source.receiver.find_definition()
    is_same = (
        definition
        and definition is inner.origin.receiver.find_definition()
        and source.receiver.source == inner.origin.receiver.source
    )
    return inner.origin if is_same and get_callee_name(inner.origin.node) != "sort_values" else None


def _has_equal_length(first: Site, second: Site) -> bool:
    """Return False if the kernel shows that the two tables have different row counts."""
    shapes = [value.shape for value in (first.value, second.value) if value and value.shape]
    return len(shapes) < 2 or shapes[0][0] == shapes[1][0]


@mistake_rule(
    "label-as-position",
    "A row label is used as a position, or `in` searches the labels of a column instead of its values.",
    "import pandas as pd\ndf = pd.read_csv('members.csv')\nprint('Oslo' in df['city'])",
)
def find_label_confusions(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Compare, ast.Subscript):
        match site.node:
            case ast.Compare(
                left=item,
                ops=[ast.In() | ast.NotIn()],
                comparators=[ast.Subscript() | ast.Attribute() as node],
            ):
                column = site.with_node(node)
                table = column.receiver if column.type_name == SERIES and get_column_label(column) else None
                if (
                    table
                    and table.type_name == DATAFRAME
                    and not site.with_node(item).source.startswith(("i", "row"))
                ):
                    origin = table.follow_definitions()
                    is_read = (
                        get_callee_name(origin.node).startswith("read_")
                        and not origin.get_argument(None, "index_col")
                        and not any(
                            "set_index" in mutator.summary.labels
                            for mutator in context.graph.find_reaching_mutations(
                                site.statement, get_root_name(node)
                            )
                        )
                    )
                    value = table.value
                    if value.index in ("", "int64") if value and value.shape else is_read:
                        yield site.build_finding(
                            "merges.membership", column.build_fix(f"{column.source}.values"), column=node
                        )
            case ast.Subscript(value=ast.Attribute(value=node, attr="loc" | "iloc" as indexer), slice=key):
                position = site.with_node(
                    key.elts[0] if isinstance(key, ast.Tuple) and key.elts else key
                ).follow_definitions()
                expected = ("idxmax", "idxmin") if indexer == "iloc" else ("argmax", "argmin")
                if (
                    get_callee_name(position.node) in expected
                    and get_root_name(node) in position.statement.uses
                ):
                    index = _trace_index(site.with_node(node))
                    if index and index.kind == "kept":
                        key_name = "merges.label_in_iloc" if indexer == "iloc" else "merges.position_in_loc"
                        yield site.build_finding(key_name, table=node, method=get_callee_name(position.node))
