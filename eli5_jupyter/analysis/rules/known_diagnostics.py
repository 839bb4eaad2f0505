"""Causes from `libraries/diagnostics.toml`, for errors and warnings that no value-aware rule explains."""

import ast
import re
from string import Formatter

from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..libraries.diagnostics import KnownDiagnostic, load_known_diagnostics
from ..messages import load_catalogue


def _list_fields(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def _bind_expressions(failure: Failure, row: KnownDiagnostic) -> dict[str, Expression]:
    """Return the expressions that the sentence and the fix of `row` can name."""
    bound = dict(zip(("target", "value"), failure.assignment or (), strict=False))
    if row.operation == "operator":
        operation = failure.find_unique(lambda item: isinstance(item.node, ast.BinOp | ast.Compare))
    elif not row.operation:
        operation = failure.find_call()
    else:
        operation = failure.find_call(row.operation) or failure.find_unique(
            lambda item: re.fullmatch(row.operation, item.name)
        )
    if operation is None:
        return {} if row.operation else bound
    bound |= operation.keywords | dict(zip(("first", "second", "third"), operation.operands, strict=False))
    optional = {"receiver": operation.receiver, "subject": next(iter(operation.inputs), None)}
    return bound | {"call": operation} | {name: item for name, item in optional.items() if item}


def _create_fix(row: KnownDiagnostic, bound: dict[str, Expression], groups: dict[str, str]) -> Fix | None:
    if (call := bound.get("call")) is None:
        return None
    sources = groups | {name: item.source for name, item in bound.items()}
    sources |= {name: bound[name].primary_source for name in bound.keys() & {"receiver", "subject"}}
    if row.keywords:
        return call.create_fix(
            call.format_call({name: text.format(**sources) for name, text in row.keywords.items()})
        )
    if call.is_call:
        sources |= {
            "function": call.function.source,
            "arguments": ", ".join(item.source for item in call.operands),
            "keywords": "".join(f", {name}={item.source}" for name, item in call.keywords.items()),
        }
    return (
        call.create_fix(row.fix.format(**sources))
        if row.fix and _list_fields(row.fix) <= sources.keys()
        else None
    )


def _find_known_cause(failure: Failure, trigger: str) -> Fact | None:
    for key, row in load_known_diagnostics(trigger).items():
        if match := re.search(row.pattern, failure.match.string, re.DOTALL):
            bound = _bind_expressions(failure, row)
            groups = {name: text for name, text in match.groupdict().items() if text}
            fields = _list_fields(load_catalogue("diagnostics")[key]["en"])
            if fields <= bound.keys() | groups.keys() and (bound or not row.operation):
                subject = bound.get("subject") if "subject" in fields else None
                message = create_message(f"diagnostics.{key}", **bound | groups)
                return create_fact(message, describe_definition(subject), fix=_create_fix(row, bound, groups))
    return None


@failure_rule("known-error", "", priority=35)
def explain_known_error(failure: Failure) -> Fact | None:
    return _find_known_cause(failure, "exception")


@failure_rule("known-warning", "", trigger="warning", priority=35)
def explain_known_warning(failure: Failure) -> Fact | None:
    return _find_known_cause(failure, "warning")
