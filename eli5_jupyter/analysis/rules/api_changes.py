"""Causes of errors in code that was written for an older version of a library."""

import ast
import re

from ..expression import Expression, create_statement_fix
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, failure_rule
from ..libraries import ApiChange, find_api_change, load_api_changes
from ..messages import Message
from .data_types import get_pandas_alias

_FREQUENCY_ALIASES = frozendict(
    M="ME", Q="QE", Y="YE", A="YE", H="h", T="min", S="s", L="ms", U="us", N="ns", BM="BME", AS="YS"
)
_DISPLAY_NAMES = frozendict(numpy="NumPy", scipy="SciPy", polars="Polars", python="Python")


def describe_api_change(change: ApiChange, written: str = "") -> Message:
    """Return the removal `change`. `written` is the old name as the code spells it."""
    replacement = change.replacement.removeprefix("builtins.")
    old_owner, new_owner = (name.rpartition(".")[0] for name in (change.name, replacement))
    if written and old_owner == new_owner:
        replacement = written.rpartition(".")[0] + replacement.removeprefix(new_owner)
    parameters = {"package": _DISPLAY_NAMES.get(change.package, change.package), "version": change.version}
    if change.parameter:
        removal = Message(
            "api.removed_parameter",
            name=change.name.rpartition(".")[2],
            parameter=change.parameter,
            **parameters,
        )
    else:
        removal = Message("api.removed", name=written or change.name, **parameters)
    return Message("api.replaced", removal=removal, replacement=replacement) if replacement else removal


def _find_change(owner: str, name: str) -> ApiChange | None:
    """Return the removal of the member `name` of the module or unqualified class `owner`."""
    suffix = f"{owner}.{name}"
    changes = (item for item in load_api_changes().values() if not item.parameter)
    return next((item for item in changes if item.name == suffix or item.name.endswith(f".{suffix}")), None)


def _fix_append(call: Expression | None) -> Fix | None:
    if not (call and call.receiver and len(call.operands) == 1 and (pandas := get_pandas_alias(call))):
        return None
    other = call.operands[0]
    forms = {"dict": f"{pandas}.DataFrame([{other.source}])", call.receiver.type_name: other.source}
    if other.type_name not in forms or not other.type_name:
        return None
    keywords = "".join(f", {name}={value.source}" for name, value in call.keywords.items())
    return call.create_fix(f"{pandas}.concat([{call.receiver.source}, {forms[other.type_name]}]{keywords})")


@failure_rule(
    "removed-attribute",
    r"AttributeError: (?:module '([\w.]+)' has|'(\w+)' object has) no attribute '(\w+)'"
    r"|AttributeError: `np\.(\w+)` was removed",
    priority=23,
)
def explain_removed_attribute(failure: Failure) -> Fact | None:
    name = failure.match[3] or failure.match[4]
    access = failure.find_attribute(name)
    change = _find_change(failure.match[1] or failure.match[2] or "numpy", name)
    package = access and access.receiver and access.receiver.value and access.receiver.value.package
    if access is None or change is None or (package and not change.name.startswith(package)):
        return None
    if not package and name == "groupby":
        return None
    fix = _fix_append(failure.find_enclosing_call(access)) if name == "append" else None
    owner, _, member = change.replacement.rpartition(".")
    if change.is_rename and owner == "builtins":
        fix = access.create_fix(member)
    elif change.is_rename and owner == change.name.rpartition(".")[0]:
        accesses = [
            item
            for item in failure.expressions
            if item.source == access.source and item.node is not access.node
        ]
        source = access.source.removesuffix(name) + member
        fix = access.create_fix(source, *((item, source) for item in accesses))
    written = f"{failure.match[2]}.{name}" if failure.match[2] else access.code
    return create_fact(describe_api_change(change, written), fix=fix)


@failure_rule("removed-import", r"^(?:ImportError|ModuleNotFoundError)", priority=23)
def explain_removed_import(failure: Failure) -> Fact | None:
    statement = failure.statement
    if statement is None or not isinstance(node := statement.node, ast.Import | ast.ImportFrom):
        return None
    module = getattr(node, "module", None)
    for alias in node.names:
        for name in filter(None, [module, f"{module}.{alias.name}" if module else alias.name]):
            if (change := find_api_change(name)) and name.rpartition(".")[2] in failure.message:
                owner, _, member = change.replacement.rpartition(".")
                source = ""
                if change.is_rename and name == module:
                    source = f"from {change.replacement} import {', '.join(map(ast.unparse, node.names))}"
                elif change.is_rename and len(node.names) == 1 and member == alias.name:
                    source = f"{f'from {owner} ' if owner else ''}import {ast.unparse(alias)}"
                fix = create_statement_fix(failure.context, statement, node, source) if source else None
                return create_fact(describe_api_change(change), fix=fix)
    return None


def find_keyword_change(call: Expression, keyword: str) -> ApiChange | None:
    """Return the removal of the parameter `keyword` of the function that `call` calls."""
    if call.operation and not call.operation.spelled_name.startswith("?"):
        return find_api_change(call.operation.spelled_name, keyword)
    changes = (item for item in load_api_changes().values() if item.parameter == keyword)
    return next((item for item in changes if item.name.endswith(f".{call.name}")), None)


@failure_rule("removed-keyword", r"unexpected keyword argument '(\w+)'", priority=23)
def explain_removed_keyword(failure: Failure) -> Fact | None:
    keyword = failure.match[1]
    call = failure.find_unique(lambda item: keyword in item.keywords)
    if call is None or (change := find_keyword_change(call, keyword)) is None:
        return None
    argument, source = call.keywords[keyword], ""
    if change.is_rename:
        source = call.format_call({keyword: None, change.replacement: argument.source})
    elif keyword == "method" and (
        method := {"pad": "ffill", "backfill": "bfill"}.get(str(argument.literal), argument.literal)
    ) in ("ffill", "bfill"):
        source = call.format_call({"method": None}, name=str(method))
    elif keyword == "squared" and argument.literal is False:
        source = f"{call.format_call({'squared': None})} ** 0.5"
        is_operand = any(
            item.node is not call.node and not item.is_call
            for item in failure.expressions
            if call.node in [other.node for other in item.inputs]
        )
        source = f"({source})" if is_operand else source
    elif (keyword, argument.literal) in (("error_bad_lines", False), ("delim_whitespace", True)):
        name, _, value = change.replacement.partition("=")
        source = call.format_call({keyword: None, name: value})
    elif not change.replacement:
        source = call.format_call({keyword: None})
    return create_fact(describe_api_change(change), fix=call.create_fix(source) if source else None)


def describe_frequency_alias(failure: Failure) -> Fact | None:
    """Report a string literal in the statement that is a former pandas frequency alias."""
    for item in failure.expressions:
        match = re.fullmatch(r"(\d*)([A-Z]{1,2})", item.literal) if isinstance(item.literal, str) else None
        if match and match[2] in _FREQUENCY_ALIASES and re.search(rf"\b\d*{match[2]}\b", failure.message):
            replacement = match[1] + _FREQUENCY_ALIASES[match[2]]
            return create_fact(
                create_message("api.frequency", old=match[0], new=replacement),
                fix=item.resolved.create_fix(repr(replacement)),
            )
    return None


failure_rule("frequency-alias", r"Invalid frequency|no longer supported for offsets")(
    describe_frequency_alias
)
