"""Notebook rules: an assignment changes a temporary copy."""

import ast
from collections.abc import Iterator

from ..context import AnalysisContext
from ..dataflow.result_types import ARRAY, DATAFRAME, SERIES
from ..fact import Fact, Fix
from ..mistakes import LOST_EFFECT_KIND, Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import TABLE_TYPES, get_column_label, get_output_text, get_pandas_major_version
from ..syntax import get_root_name, is_in_place, iter_statements, walk

_INDEXERS = ("loc", "iloc", "at", "iat")


def _strip_indexer(site: Site) -> Site:
    is_indexer = isinstance(site.node, ast.Attribute) and site.node.attr in _INDEXERS
    return (site.receiver or site) if is_indexer else site


def _is_temporary_copy(site: Site) -> bool:
    """Return whether the selection `site` is a copy in every version of pandas or NumPy."""
    if get_callee_name(site.node) in ("query", "dropna", "sample", "sort_values", "copy"):
        return site.type_name in TABLE_TYPES
    if not (site.receiver and isinstance(site.node, ast.Subscript | ast.Attribute)):
        return False
    owner = _strip_indexer(site.receiver)
    if isinstance(site.node, ast.Subscript):
        key = site.node.slice
        rows = site.with_node(key.elts[0] if isinstance(key, ast.Tuple) and key.elts else key)
        is_mask = isinstance(rows.follow_definitions().node, ast.Compare) or rows.type_name in (SERIES, ARRAY)
        if is_mask and not owner.type_name.startswith("builtins."):
            return owner.type_name != "" or get_root_name(owner.node) in rows.source
        if rows.type_name == "builtins.list" and owner.type_name in (*TABLE_TYPES, ARRAY):
            return True
    return _is_temporary_copy(owner)


def _is_copy_on_write(site: Site) -> bool:
    """Return whether `site` selects from a DataFrame under pandas 3, where every selection is a copy."""
    operation = site.operation if isinstance(site.node, ast.Subscript | ast.Attribute) else None
    if not operation or operation.receiver_type != DATAFRAME or "key" not in operation.arguments:
        return False
    if (version := get_pandas_major_version(site.context)) is not None:
        return version >= 3 and operation.short_name not in ("at", "iat")
    output = get_output_text(site)
    return "ChainedAssignmentError" in output and "FutureWarning" not in output


def _build_loc_fix(target: Site) -> Fix | None:
    match target.node:
        case ast.Subscript(
            value=ast.Subscript(
                value=ast.Name(id=name) | ast.Attribute(value=ast.Name(id=name), attr="loc"), slice=first
            ),
            slice=second,
        ):
            for rows, column in ((first, second), (second, first)):
                rows_site, column_site = target.with_node(rows), target.with_node(column)
                if isinstance(column_site.literal, str) and rows_site.type_name == SERIES:
                    return target.build_fix(f"{name}.loc[{rows_site.source}, {column_site.source}]")
    return None


@mistake_rule(
    "chained-assignment",
    "An assignment or `inplace=True` call changes a temporary copy of a selection.",
    "import pandas as pd\ndf = pd.read_csv('orders.csv')\ndf[df['amount'] < 0]['amount'] = 0",
    LOST_EFFECT_KIND,
)
def find_chained_assignments(context: AnalysisContext) -> Iterator[Fact]:
    for statement_site in iter_sites(context, ast.Assign, ast.AugAssign, ast.Expr):
        match statement_site.node:
            case ast.Assign(targets=[target]) | ast.AugAssign(target=target):
                site = statement_site.with_node(target)
            case ast.Expr(value=ast.Call() as call) if is_in_place(call):
                site = statement_site.with_node(call)
            case _:
                continue
        if not site.receiver or getattr(site.node, "attr", "") in ("name", "index", "columns"):
            continue
        selection = _strip_indexer(site.receiver)
        if isinstance(selection.node, ast.Name) or not (
            _is_temporary_copy(selection) or _is_copy_on_write(selection)
        ):
            continue
        if isinstance(site.node, ast.Call):
            key, fix = "effects.chained_inplace", _build_inplace_fix(site, site.node, selection)
        else:
            key = "effects.chained_array" if selection.type_name == ARRAY else "effects.chained_assignment"
            fix = _build_loc_fix(site)
        yield site.build_finding(key, fix, get_root_name(site.node), selection=selection.node)


def _build_inplace_fix(site: Site, call: ast.Call, selection: Site) -> Fix | None:
    match selection.node:
        case ast.Subscript(value=ast.Name(), slice=ast.Constant() | ast.List()) if get_callee_name(call) in (
            "fillna",
            "replace",
            "clip",
            "ffill",
            "bfill",
            "interpolate",
        ):
            copying_call = ast.Call(
                call.func, call.args, [item for item in call.keywords if item.arg != "inplace"]
            )
            return site.build_fix(f"{selection.source} = {ast.unparse(copying_call)}")
    return None


@mistake_rule(
    "row-copy-edited",
    "A row from `iterrows` is edited, which does not change the table.",
    "import pandas as pd\ndf = pd.read_csv('orders.csv')\nfor _, row in df.iterrows():\n"
    "    row['amount'] = row['amount'] * 1.2",
    LOST_EFFECT_KIND,
)
def find_edited_row_copies(context: AnalysisContext) -> Iterator[Fact]:
    for loop in iter_sites(context, "iterrows"):
        match loop.statement.node:
            case ast.For(target=ast.Tuple(elts=[_, ast.Name(id=row)]), iter=iterable) if (
                iterable is loop.node
            ):
                body = context.graph.get_body(loop.statement)
            case _:
                continue
        edits = [
            (item, mutation) for item in body for mutation in item.summary.mutations if mutation.name == row
        ]
        if not edits or any(row in item.definitions for item in body):
            continue
        statement, mutation = edits[0]
        editors = {item for item, _ in edits}
        # A later statement that reads the edited item or the whole row may store it elsewhere.
        is_read = any(
            isinstance(node, ast.Name)
            and node.id == row
            and (
                not isinstance(Site(context, item, node).parent, ast.Subscript | ast.Attribute)
                or not item.summary.labels.isdisjoint((mutation.key, "to_dict", "copy", "values", "tolist"))
            )
            for item in body
            if item.index > statement.index and item not in editors and not isinstance(item.node, ast.If)
            for node in item.expressions
        )
        if not is_read:
            site = Site(context, statement, mutation.node)
            yield site.build_finding("effects.row_copy", subject=get_root_name(loop.node), row=row)


@mistake_rule(
    "rebinding-without-effect",
    "A loop variable or parameter gets a new value that nothing reads.",
    "prices = [10, 20]\nfor price in prices:\n    price = price * 1.2\nprint(prices)",
    LOST_EFFECT_KIND,
)
def find_lost_rebindings(context: AnalysisContext) -> Iterator[Fact]:
    graph = context.graph
    for header in iter_sites(context, ast.For, ast.FunctionDef):
        match header.node:
            case ast.For(iter=iterable) if get_callee_name(iterable) != "range":
                names, key = header.statement.definitions, "effects.loop_variable_rebound"
                is_literal = isinstance(iterable, ast.List | ast.Tuple)
                variables = [item for item in header.statement.uses if item not in ("enumerate", "zip")]
                subject = variables[0] if variables else ""
            case ast.FunctionDef(args=arguments) if not any(
                isinstance(node, ast.Return) for node in iter_statements(header.node.body)
            ):
                names, key = tuple(item.arg for item in arguments.args), "effects.parameter_rebound"
                is_literal, subject = False, ""
            case _:
                continue
        body = graph.get_body(header.statement)
        for name in names:
            writers = [item for item in body if name in item.definitions]
            if not writers or not isinstance(writers[-1].node, ast.Assign | ast.AugAssign):
                continue
            last = header.with_statement(writers[-1])
            if last.statement.definitions != (name,) or last.loop not in (None, header.statement):
                continue
            if any(
                name in (*item.uses, *item.summary.free_names)
                for item in body
                if item.index > last.statement.index
            ):
                continue
            if isinstance(last.node, ast.AugAssign):  # It mutates a list, array or table in place.
                value = header.with_node(header.node.iter).value if isinstance(header.node, ast.For) else None
                literal = (
                    header.with_node(header.node.iter).literal
                    if isinstance(header.node, ast.For) and not is_literal
                    else None
                )
                has_numbers = (
                    isinstance(literal, list)
                    and bool(literal)
                    and all(isinstance(item, int | float | str) for item in literal)
                )
                if not (
                    has_numbers
                    or (value and value.item_types and set(value.item_types) <= {"int", "float", "str"})
                ):
                    continue
            elif any(get_callee_name(node) in ("fit", "to", "cuda") for node in walk([last.node])) or (
                name not in last.statement.uses
                and not (last.statement.parent and name in last.statement.parent.uses)
            ):
                continue
            if subject and any(
                name in use.uses for use in header.with_statement(body[-1]).iter_later_uses(name)
            ):
                continue
            yield last.build_finding(key, subject=subject, name=name)


@mistake_rule(
    "subset-edited-instead-of-table",
    "A selection is stored and edited, but only the unchanged table is used afterwards.",
    "import pandas as pd\ndf = pd.read_csv('orders.csv')\nrefunds = df[df['amount'] < 0]\n"
    "refunds['amount'] = 0\nprint(df['amount'].sum())",
    LOST_EFFECT_KIND,
)
def find_edited_subsets(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Assign):
        match site.node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Subscript() as node) if (
                not site.statement.scope
            ):
                selection, table = site.with_node(node), get_root_name(node)
            case _:
                continue
        uses = list(site.iter_later_uses(name)) if name != table else []
        mutations = [
            item
            for use in uses
            for item in use.summary.mutations
            if item.name == name and item.kind in ("item", "inplace")
        ]
        if not uses or len(mutations) != len(uses) or len(context.graph.get_uses(name)) != len(uses):
            continue
        edit = site.with_statement(uses[-1])
        reader = next(edit.iter_later_uses(table), None)
        label = mutations[-1].key or get_column_label(selection)
        if (
            reader
            and label in reader.summary.labels
            and (_is_temporary_copy(selection) or _is_copy_on_write(selection))
        ):
            yield edit.build_finding(
                "effects.subset_edited", subject=table, name=name, location=site.location
            )
