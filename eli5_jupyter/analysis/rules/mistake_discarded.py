"""Notebook rules: a result is computed and discarded."""

import ast
from collections import Counter
from collections.abc import Iterator

from ..context import AnalysisContext
from ..dataflow import Statement
from ..fact import Fact, Fix
from ..mistakes import LOST_EFFECT_KIND, Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import TABLE_TYPES, is_displayed
from ..syntax import get_root_name

_CLEANING_METHODS = frozenset(["drop", "drop_duplicates", "drop_nulls", "dropna", "fill_null", "fillna"])
# Methods that look as if they modified their receiver, but return a new object.
_COPYING_METHODS = _CLEANING_METHODS | frozenset(
    [
        "assign",
        "astype",
        "bfill",
        "capitalize",
        "cast",
        "clip",
        "ffill",
        "fill_nan",
        "filter",
        "flatten",
        "interpolate",
        "lower",
        "lstrip",
        "map",
        "mask",
        "query",
        "reindex",
        "removeprefix",
        "removesuffix",
        "rename",
        "replace",
        "reset_index",
        "reshape",
        "round",
        "rstrip",
        "set_index",
        "sort",
        "sort_index",
        "sort_values",
        "squeeze",
        "strip",
        "title",
        "to",
        "unsqueeze",
        "upper",
        "where",
        "with_columns",
        "zfill",
        "merge",
        "join",
        "abs",
        "cuda",
    ]
)
_COPYING_FUNCTIONS = frozenset(
    [
        *(
            f"numpy.{name}"
            for name in [
                "append",
                "clip",
                "concatenate",
                "delete",
                "insert",
                "nan_to_num",
                "reshape",
                "round",
                "sort",
            ]
        ),
        *(f"pandas.{name}" for name in ["concat", "get_dummies", "to_datetime", "to_numeric"]),
        *(f"builtins.{name}" for name in ["abs", "float", "int", "reversed", "round", "sorted"]),
        "sklearn.utils.shuffle",
    ]
)
# Methods that are often called only to look at their result. "" stands for a row filter.
_VIEWING_METHODS = ("", "filter", "query", "sort_index", "sort_values")
_MAX_PREVIEW_COUNT = 2
_MIN_TRANSCRIPT_EXPRESSIONS = 4


def _find_copied_operand(site: Site) -> Site | None:
    """Return the operand of which the call or row filter `site` returns a modified copy."""
    name = get_callee_name(site.node)
    if isinstance(site.node, ast.Subscript):
        is_mask = isinstance(site.node.slice, ast.Compare | ast.BinOp | ast.UnaryOp | ast.Call)
        operation = site.operation if is_mask else None
        is_filter = (
            operation and operation.receiver_type in TABLE_TYPES and operation.result_type in TABLE_TYPES
        )
        return site.with_node(operation.receiver) if is_filter and operation and operation.receiver else None
    if not isinstance(site.node, ast.Call) or any(
        item.arg in ("inplace", "out", None) for item in site.node.keywords
    ):
        return None
    if (operation := site.operation) is None:
        return None
    if operation.spelled_name in _COPYING_FUNCTIONS:
        argument = site.get_argument(0)
        if argument and isinstance(argument.node, ast.List | ast.Tuple) and argument.node.elts:
            return site.with_node(argument.node.elts[0])
        return argument
    if operation.function:
        return site.get_argument(0) if _is_pure_function(site, operation.function) else None
    if name == "transform" and operation.receiver_type.startswith("sklearn."):
        return site.get_argument(0)
    is_table_method = name in ("apply", "append") and operation.receiver_type in TABLE_TYPES
    if is_table_method and name == "apply":
        function = site.get_argument(0)
        is_table_method = bool(
            function
            and isinstance(function.node, ast.Lambda)
            and not function.contains_call("print", "append", "add", "update", "write")
        )
    is_shuffle = name == "sample" and site.get_argument(None, "frac") is not None
    is_table_method = is_table_method or operation.name == "polars.DataFrame.unique"
    is_pure = "pure" in operation.tags and not (name == "join" and operation.receiver_type == "builtins.str")
    if not (is_table_method or (is_pure and (name in _COPYING_METHODS or is_shuffle))):
        return None
    receiver = site.receiver if operation.receiver else site.get_argument(0)
    if receiver and isinstance(receiver.node, ast.Attribute) and receiver.node.attr == "str":
        receiver = receiver.receiver
    if receiver and isinstance(receiver.node, ast.Call):
        return _find_copied_operand(receiver)
    return receiver


def _is_pure_function(site: Site, function: Statement) -> bool:
    """Return whether `function` only computes its return value, which it derives by rebinding a parameter."""
    body = site.context.graph.get_body(function)
    if not isinstance(function.node, ast.FunctionDef) or not function.node.args.args:
        return False
    parameter = function.node.args.args[0].arg
    has_effects = function.summary.body_mutations or any(
        isinstance(item.node, ast.Global | ast.Raise | ast.Assert | ast.AugAssign | ast.With)
        or (isinstance(item.node, ast.Expr) and not isinstance(item.node.value, ast.Constant))
        for item in body
    )
    match function.node.body[-1]:
        case ast.Return(value=ast.expr() as value) if not has_effects:
            return get_root_name(value) == parameter or any(parameter in item.definitions for item in body)
    return False


def _is_string_method(site: Site) -> bool:
    """Return whether `site` calls a method that only strings have, on a receiver of unknown type."""
    names = ("capitalize", "lower", "lstrip", "rstrip", "strip", "upper")
    is_replace = get_callee_name(site.node) == "replace" and len(getattr(site.node, "args", ())) == 2
    is_match = get_callee_name(site.node) in names or (is_replace and not getattr(site.node, "keywords", ()))
    return is_match and site.receiver is not None and not site.receiver.reference


def _build_assignment_fix(site: Site, operand: Site) -> Fix | None:
    is_target = isinstance(operand.node, ast.Name) or (
        isinstance(operand.node, ast.Subscript)
        and isinstance(operand.node.value, ast.Name)
        and isinstance(operand.node.slice, ast.Constant | ast.List)
    )
    definition = operand.find_definition()
    is_loop_variable = definition is not None and isinstance(definition.node, ast.For)
    is_row_removal = not isinstance(operand.node, ast.Name) and site.contains_call(
        "dropna", "drop_duplicates", "sort_values"
    )
    if not is_target or is_loop_variable or is_row_removal or site.contains_call("reversed"):
        return None
    return site.build_fix(f"{operand.source} = {site.source}")


def _is_repeated_with_effect(site: Site, name: str) -> bool:
    """Return whether a later statement keeps the result of the same call, or applies its method to `name`."""
    method = get_callee_name(site.node)
    return bool(method) and any(
        get_callee_name(node) == method
        and (
            name in statement.definitions
            or any(item.name == name for item in statement.summary.mutations)
            or (bool(statement.definitions) and ast.dump(node) == ast.dump(site.node))
        )
        for statement in site.iter_later_uses(name)
        for node in statement.expressions
    )


def _is_consumed_later(site: Site, name: str) -> bool:
    """Return whether a later statement passes the table `name` on to a computation or a file."""
    return any(
        statement.definitions or not statement.summary.labels.isdisjoint(("to_csv", "fit", "mean", "sum"))
        for statement in site.iter_later_uses(name)
    )


@mistake_rule(
    "discarded-result",
    "A call returns a modified copy, and the copy is not assigned.",
    "import pandas as pd\ndf = pd.read_csv('members.csv')\ndf.dropna()\nprint(len(df), 'complete rows')",
    LOST_EFFECT_KIND,
)
def find_discarded_results(context: AnalysisContext) -> Iterator[Fact]:
    candidates: list[tuple[Site, Site]] = []
    for statement_site in iter_sites(context, ast.Expr):
        site = statement_site.with_node(statement_site.statement.expressions[0])
        operand = _find_copied_operand(site) or (site.receiver if _is_string_method(site) else None)
        if operand and get_root_name(operand.node) and not isinstance(operand.node, ast.Call):
            candidates.append((site, operand))
    displays_all = bool(candidates) and _displays_every_expression(context)
    preview_count = sum(
        is_displayed(site) and get_callee_name(site.node) in _COPYING_METHODS for site, _ in candidates
    )
    cell_counts = Counter(
        (site.statement.cell.number, site.source.partition("(")[0]) for site, _ in candidates
    )
    for site, operand in candidates:
        statement, name, method = site.statement, get_root_name(operand.node), get_callee_name(site.node)
        if statement.parent:
            is_mistake = not isinstance(
                statement.parent.node, ast.Try
            )  # It may test whether the call raises.
        elif displays_all or _is_repeated_with_effect(site, name):
            is_mistake = False
        elif is_displayed(site):
            # A notebook with several previews, or with a hand-typed table, demonstrates the methods.
            is_demonstration = preview_count > _MAX_PREVIEW_COUNT or _is_literal_table(site, name)
            is_mistake = (
                method in _CLEANING_METHODS and not is_demonstration and _is_consumed_later(site, name)
            )
        elif next_use := next(site.iter_later_uses(name), None):
            is_single = cell_counts[statement.cell.number, site.source.partition("(")[0]] == 1
            # A series of bare selections is exploration.
            is_single &= not (
                isinstance(next_use.node, ast.Expr) and isinstance(next_use.node.value, ast.Subscript)
            )
            is_mistake = (next_use.cell is statement.cell and is_single) or method not in _VIEWING_METHODS
            # A series of conversions of one value demonstrates them.
            is_mistake &= not (
                isinstance(next_use.node, ast.Expr)
                and get_callee_name(next_use.node.value) in ("bool", "float", "int", "str")
            )
        else:
            is_mistake = False
        if is_mistake:
            key = "effects.displayed_only" if is_displayed(site) else "effects.discarded_result"
            fix = _build_assignment_fix(site, operand)
            yield site.build_finding(key, fix, name, is_displayed(site), operand=operand.node)


def _displays_every_expression(context: AnalysisContext) -> bool:
    """Return whether the notebook enables that IPython option, or is written like a console transcript."""
    bare_names = [
        site
        for site in iter_sites(context, ast.Expr)
        if isinstance(site.statement.expressions[0], ast.Name) and not is_displayed(site)
    ]
    has_option = any("ast_node_interactivity" in cell.source for cell in context.graph.cells)
    return has_option or len(bare_names) >= _MIN_TRANSCRIPT_EXPRESSIONS


def _is_literal_table(site: Site, name: str) -> bool:
    definition = site.context.graph.find_definition(site.statement, name)
    return definition is not None and get_callee_name(definition.get_assigned_value(name)) in (
        "DataFrame",
        "Series",
    )


@mistake_rule(
    "statement-without-effect",
    "A comparison or calculation stands where an assignment was meant.",
    "count = 0\nfor word in ['a', 'b']:\n    count + 1\nprint(count)",
    LOST_EFFECT_KIND,
)
def find_statements_without_effect(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Expr):
        statement = site.statement
        match node := statement.expressions[0]:
            case ast.Compare(left=target, ops=[ast.Eq()], comparators=[value]):
                operator = "="
            case ast.BinOp(left=target, op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), right=value):
                operator = {ast.Add: "+=", ast.Sub: "-=", ast.Mult: "*=", ast.Div: "/="}[type(node.op)]
            case _:
                continue
        name = get_root_name(target)
        if not name or not isinstance(target, ast.Name | ast.Subscript | ast.Attribute) or is_displayed(site):
            continue
        if statement.parent:
            is_mistake = isinstance(statement.parent.node, ast.For | ast.While | ast.If | ast.FunctionDef)
        else:
            is_mistake = isinstance(target, ast.Subscript) and any(
                use.cell is statement.cell and (use.definitions or "print" in use.uses)
                for use in site.iter_later_uses(name)
            )
        if is_mistake:
            text = f"{site.with_node(target).source} {operator} {site.with_node(value).source}"
            site = site.with_node(node)
            yield site.build_finding(
                "effects.no_effect", site.build_fix(text), name, target=target, operator=operator
            )
