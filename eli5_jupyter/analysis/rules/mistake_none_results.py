"""Notebook rules: None or an uncalled method is used in place of a result."""

import ast
import re
from collections.abc import Iterator

from ..context import AnalysisContext
from ..fact import Fact
from ..libraries import load_tables
from ..mistakes import LOST_EFFECT_KIND, Site, get_callee_name, iter_sites, mistake_rule
from ..mistakes.evidence import TABLE_TYPES, get_output_text, get_pandas_major_version, is_displayed
from ..syntax import get_root_name, is_in_place, iter_statements, walk

# Since pandas 3, these return their receiver when `inplace=True`.
_SELF_RETURNING_METHODS = frozenset(
    ["bfill", "clip", "ffill", "fillna", "interpolate", "mask", "replace", "where"]
)
_NONE_RETURNING_METHODS = [
    "add",
    "append",
    "clear",
    "extend",
    "fill",
    "insert",
    "remove",
    "reverse",
    "shuffle",
    "sort",
    "update",
]
_SIDE_EFFECT_METHODS = frozenset(["backward", "close", "commit", "eval", "flush", "step", "zero_grad"])
_BOUND_METHOD_OUTPUT = re.compile(
    r"<(?:bound method \w+\.|built-in method |function (?:str|list|dict)\.)(\w+)"
)
_ARGUMENTLESS_METHODS = frozenset(
    [
        "all",
        "any",
        "copy",
        "count",
        "describe",
        "drop_duplicates",
        "dropna",
        "head",
        "info",
        "isalpha",
        "isdigit",
        "islower",
        "isna",
        "isnull",
        "isnumeric",
        "isupper",
        "items",
        "keys",
        "lower",
        "max",
        "mean",
        "median",
        "min",
        "nunique",
        "reverse",
        "sort",
        "split",
        "std",
        "strip",
        "sum",
        "tail",
        "title",
        "tolist",
        "unique",
        "upper",
        "value_counts",
    ]
)


def _returns_none(site: Site) -> bool:
    """Return whether the library call `site` modifies an object and returns None."""
    name, operation = get_callee_name(site.node), site.operation
    if operation is None or not isinstance(site.node, ast.Call):
        return False
    if is_in_place(site.node):
        is_pandas = operation.receiver_type in TABLE_TYPES or not operation.receiver_type
        return is_pandas and (
            name not in _SELF_RETURNING_METHODS or (get_pandas_major_version(site.context) or 3) < 3
        )
    is_list_method = name in ("reverse", "sort") and not operation.receiver_type and not site.node.args
    is_list_method = (
        is_list_method
        and bool(operation.receiver)
        and [item.arg for item in site.node.keywords] in (["key"], ["reverse"], ["key", "reverse"])
    )
    return is_list_method or (operation.result_type == "builtins.NoneType" and name != "print")


@mistake_rule(
    "none-from-in-place-call",
    "The result of an in-place call, which is None, is assigned, printed or returned.",
    "scores = [3, 1, 2]\nranked = scores.sort()\nprint(ranked)",
)
def find_used_none_results(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Call):
        call = site.node
        if not isinstance(call, ast.Call) or (
            site.statement.expressions[0] is call and isinstance(site.statement.node, ast.Expr)
        ):
            continue
        if not (get_callee_name(call) in _NONE_RETURNING_METHODS or is_in_place(call)):
            continue
        parent = site.parent
        is_used = (
            isinstance(parent, ast.Assign | ast.Return | ast.FormattedValue)
            or get_callee_name(parent) == "print"
        )
        name = site.assigned_name
        if not is_used or (
            name and not next(site.iter_later_uses(name), None) and name not in site.statement.uses
        ):
            continue
        if _returns_none(site):
            is_self_assignment = isinstance(parent, ast.Assign) and name and name in site.statement.uses
            fix = site.with_node(parent).build_fix(site.source) if is_self_assignment else None
            yield site.build_finding("effects.none_result", fix, name)


@mistake_rule(
    "none-from-function",
    "The result of a function that has no `return` is used.",
    "def average(values):\n    result = sum(values) / len(values)\n\nmean = average([1, 2])\nprint(mean)",
)
def find_missing_returns(context: AnalysisContext) -> Iterator[Fact]:
    for definition in iter_sites(context, ast.FunctionDef):
        function = definition.node
        if not isinstance(function, ast.FunctionDef) or function.decorator_list or definition.statement.scope:
            continue
        body = list(iter_statements(function.body))
        is_stub = isinstance(body[-1], ast.Pass | ast.Raise) or isinstance(
            getattr(body[-1], "value", None), ast.Constant
        )
        if is_stub or any(isinstance(node, ast.Return) and node.value for node in body):
            continue
        if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in walk([function])):
            continue
        if re.search("return|none", function.name, re.I):
            continue  # The function demonstrates that it returns None.
        prints = definition.contains_call("print", "show", "display")
        for site in iter_sites(context, function.name, "apply", "map"):
            callee = (
                site.get_argument(0)
                if get_callee_name(site.node) != function.name
                else site.with_node(getattr(site.node, "func", site.node))
            )
            if not callee or callee.find_definition() is not definition.statement:
                continue
            parent, name = site.parent, site.assigned_name
            is_stored = isinstance(parent, ast.Assign) and (
                isinstance(parent.targets[0], ast.Subscript)
                or bool(name and next(site.iter_later_uses(name), None))
            )
            is_printed = not prints and (
                get_callee_name(parent) in ("print", "append")
                or isinstance(parent, ast.FormattedValue | ast.ListComp)
            )
            if is_stored or is_printed:
                yield site.build_finding(
                    "effects.missing_return",
                    subject=name,
                    function=function.name,
                    location=definition.location,
                )
                break


def _is_method(site: Site, attribute: str) -> bool:
    owner = site.receiver.type_name if site.receiver else ""
    if owner == "builtins.str":
        return callable(getattr(str, attribute, None))
    if f"{owner}.{attribute}" in load_tables().operations:
        return True
    if owner:
        return owner in TABLE_TYPES and attribute in ("info", "nunique", "any", "all")
    is_string_method = attribute in ("isalpha", "isdigit", "islower", "isnumeric", "isupper", "strip")
    return is_string_method and not site.reference


@mistake_rule(
    "method-not-called",
    "A method is named without parentheses, so it does not run.",
    "import pandas as pd\ndf = pd.read_csv('members.csv')\nprint('Mean fee:', df['fee'].mean)",
    LOST_EFFECT_KIND,
)
def find_uncalled_methods(context: AnalysisContext) -> Iterator[Fact]:
    for site in iter_sites(context, ast.Attribute):
        attribute = getattr(site.node, "attr", "")
        if attribute not in _ARGUMENTLESS_METHODS and attribute not in _SIDE_EFFECT_METHODS:
            continue
        parent, name = site.parent, site.assigned_name
        if isinstance(parent, ast.Call) and (parent.func is site.node or get_callee_name(parent) != "print"):
            continue
        if not isinstance(getattr(site.node, "ctx", None), ast.Load):
            continue
        if isinstance(
            parent,
            ast.Attribute
            | ast.List
            | ast.Tuple
            | ast.Dict
            | ast.IfExp
            | ast.Return
            | ast.FunctionDef
            | ast.Subscript,
        ):
            continue
        if name and not any(
            use.summary.calls or use.definitions or isinstance(use.node, ast.Expr)
            for use in site.iter_later_uses(name)
        ):
            continue
        if name and any(
            get_callee_name(node) in (name, "map", "apply", "filter", "sorted")
            for use in site.iter_later_uses(name)
            for node in use.expressions
        ):
            continue
        if attribute in _SIDE_EFFECT_METHODS:
            is_uncalled = isinstance(parent, ast.Expr) and not is_displayed(site)
        else:
            is_comparison = (
                attribute in ("lower", "upper")
                and isinstance(parent, ast.Compare)
                and isinstance(getattr(parent.comparators[0], "value", None), str)
            )
            is_uncalled = (
                is_comparison
                or _is_method(site, attribute)
                or attribute in _BOUND_METHOD_OUTPUT.findall(get_output_text(site))
            )
        if is_uncalled:
            subject = (
                get_root_name(site.node)
                if isinstance(parent, ast.Expr) and attribute in ("sort", "reverse")
                else ""
            )
            yield site.build_finding(
                "effects.not_called", site.build_fix(f"{site.source}()"), subject, method=attribute
            )
