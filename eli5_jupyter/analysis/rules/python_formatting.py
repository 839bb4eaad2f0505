"""Causes of errors in f-strings, `str.format` and `%` formatting."""

import ast
import re
from string import Formatter

from ..fact import Fact
from ..failure import Failure, failure_rule
from ..messages import Message, format_code, join_messages
from ..operands import FUNCTION_TYPES, describe_operand, select_operand
from ..provenance import get_called_name, has_unpacked_arguments

_PERCENT_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?([a-zA-Z%])")


def _list_format_calls(failure: Failure) -> list[tuple[ast.Call, str]]:
    """Return each call of `str.format` on the failing line with a known template, and that template."""
    return [
        (item.node, item.receiver.literal)
        for item in failure.expressions
        if isinstance(item.node, ast.Call)
        and item.name == "format"
        and item.receiver
        and isinstance(item.receiver.literal, str)
    ]


def _list_percent_operations(failure: Failure) -> list[tuple[list[str], list[ast.expr]]]:
    """Return the conversion types and values of each `%` with a known template."""
    return [
        (
            [code for code in _PERCENT_FIELD.findall(template) if code != "%"],
            getattr(item.operands[1].node, "elts", None) or [item.operands[1].node],
        )
        for item in failure.expressions
        if item.operator is ast.Mod and isinstance(template := item.operands[0].literal, str)
    ]


@failure_rule(
    "format-code",
    r"Unknown format code '(?P<code>.)' for object of type '(?:[\w.]+\.)?(?P<type>\w+)'"
    r"|unsupported format string passed to (?P<container>\w+)\.__format__"
    r"|%(?P<percent>\w)(?: format:| requires) .*not (?P<argument>\w+)"
    r"|Cannot specify '(?P<option>.)' with 's'",
    priority=36,
)
def explain_format_code(failure: Failure) -> Fact | None:
    context, exception, fields = failure.context, failure.context.exception, failure.match.groupdict()
    type_name = fields["type"] or fields["container"] or fields["argument"] or "str"
    code = fields["code"] or fields["percent"] or fields["option"] or ""
    candidates = [
        node.value
        for node in failure.region.line_nodes
        if isinstance(node, ast.FormattedValue) and node.format_spec and code in ast.unparse(node.format_spec)
    ]
    for call in failure.region.calls:
        if get_called_name(call) == "format":
            candidates += [*call.args, *(item.value for item in call.keywords)][
                : 1 if isinstance(call.func, ast.Name) else None
            ]
    for codes, values in _list_percent_operations(failure):
        candidates += [value for written, value in zip(codes, values, strict=False) if written == code]
    if exception is None or exception.is_from_library:
        return None
    operand = select_operand(context, exception, candidates, type_name)
    key = {"str": "text", "float": "float", "list": "container", "tuple": "container"}.get(type_name, "other")
    if (key == "float" and code != "d") or (type_name in ("int", "float") and code == "s"):
        key = "code"
    advice = Message(
        "python.function_for_result" if type_name in FUNCTION_TYPES else f"python.format_{key}", code=code
    )
    if operand is None:
        return Fact(advice) if candidates and key == "text" else None
    message = join_messages(describe_operand(context, exception, *operand), advice)
    return Fact(message, subject=format_code(operand[0]))


@failure_rule("format-fields", r"^IndexError: Replacement index|^KeyError: '(.*)'$", priority=20)
def explain_format_fields(failure: Failure) -> Fact | None:
    for call, template in _list_format_calls(failure):
        try:
            names = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
        except ValueError:
            continue
        key = failure.match[1]
        if has_unpacked_arguments(call):
            continue
        if key in names and key not in (item.arg for item in call.keywords):
            return Fact(Message("python.format_name", name=key))
        indexes = [int(name) + 1 for name in names if name.isdecimal()]
        field_count = max(indexes, default=names.count(""))
        if key is None and field_count > len(call.args):
            return Fact(Message("python.format_count", fields=field_count, count=len(call.args)))
    return None


@failure_rule("percent-fields", r"not enough arguments for format|not all arguments converted", priority=36)
def explain_percent_fields(failure: Failure) -> Fact | None:
    context, exception = failure.context, failure.context.exception
    operations = [item for item in failure.expressions if item.operator is ast.Mod]
    if exception is None or exception.is_from_library or len(operations) != 1:
        return None
    (left, right), templates = operations[0].operands, _list_percent_operations(failure)
    if templates and (templates[0][0] or isinstance(left.node, ast.Constant)):
        count = right.length if right.type_name == "tuple" else 1 if right.type_name else None
        key = "python.format_count" if count else "python.percent_tuple"
        return Fact(Message(key, fields=len(templates[0][0]), count=count))
    operand = select_operand(context, exception, [left.node], "str")
    if operand and isinstance(getattr(right.node, "value", None), int):
        return Fact(
            join_messages(describe_operand(context, exception, *operand), Message("python.text_remainder"))
        )
    return None
