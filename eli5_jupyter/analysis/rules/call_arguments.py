"""Causes of errors in the number, order and values of a call's arguments."""

import ast
import builtins
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
lazy import inspect

from ..context import AnalysisContext
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, failure_rule
from ..library_docs.environment import find_library_directories
from ..messages import Message
from ..operands import FUNCTION_TYPES, describe_operand, get_operand_value, select_operand
from ..provenance import has_unpacked_arguments
from ..python_tables import load_python_tables
from ..spelling import Suggestion, suggest_names
lazy from ..library_source import LibrarySource

_MAX_SHOWN_PARAMETERS = 6
_CALLBACK_TAKERS = frozenset({"apply", "map", "agg", "transform", "filter", "sorted", "sort", "min", "max"})
_TYPE = r"'?(?:[\w.]+\.)?(\w+)'?"
_REJECTED_TYPE_PATTERNS = (
    rf"{_TYPE} object (?:cannot be interpreted as an (?P<expected>integer)"
    r"|is not (?:subscriptable|iterable))",
    rf"object of type {_TYPE} has no len",
    rf"(?:must be|should be|[Ee]xpected|[Ee]xpecting|is required)\b.*"
    rf"(?:\bnot|\bgot|\bfound) (?:type )?(?:<class )?{_TYPE}",
    rf"(?:a bytes-like object is required, not|type) {_TYPE}",
    rf"{_TYPE} object has no attribute",
)


def create_library_source(context: AnalysisContext) -> LibrarySource:
    return LibrarySource(tuple(find_library_directories(context)))


def find_parameters(call: Expression) -> list[str] | None:
    """Return the parameters of the library or builtin function that `call` calls."""
    value = call.function.value
    if value and value.parameters:
        return value.parameters
    receiver_type = call.receiver.type_name if call.receiver else ""
    is_builtin = isinstance(call.function.node, ast.Name) and not call.context.graph.get_definitions(
        call.name
    )
    owner = builtins if is_builtin else vars(builtins).get(receiver_type)
    if callable(function := getattr(owner, call.name, None)):
        with suppress(ValueError):  # The builtin has no signature.
            text = str(inspect.signature(function))[1:-1]
            return [item for item in text.split(", ") if item not in ("self", "")]
    name = call.operation.spelled_name if call.operation else ""
    if compiled := load_python_tables()["compiled_parameters"].get(name):
        return str(compiled).split()
    return create_library_source(call.context).get_parameters(name) if name else None


def list_positional_names(parameters: list[str]) -> list[str]:
    positional = takewhile(lambda parameter: parameter[0] != "*", parameters)
    return [parameter.partition("=")[0].strip("[]") for parameter in positional if parameter != "/"]


def describe_binding_error(call: ast.Call, parameters: list[str], error_message: str) -> Message | None:
    """Return how the arguments of `call` fail to bind to `parameters`."""
    names = list_positional_names(parameters)
    if has_unpacked_arguments(call):
        return None
    bound = dict(zip(names, call.args, strict=False))
    if (
        len(call.args) > len(names)
        and call.args
        and getattr(call.args[0], "id", "") == "self"
        and "." in error_message
    ):
        return Message("python.explicit_self")
    if repeated := next((item.arg for item in call.keywords if item.arg in bound), None):
        return Message("python.repeated_argument", name=repeated, argument=bound[repeated])
    if len(call.args) > len(names) and not any(re.match(r"\*\w", item) for item in parameters):
        keyword_only = [item.partition("=")[0] for item in parameters if item[0] not in "*/"][len(names) :]
        key = "python.keyword_only" if keyword_only else "python.extra_arguments"
        return Message(key, count=len(names), extra=call.args[len(names) :], names=keyword_only)
    given = {*bound, *(item.arg for item in call.keywords)}
    missing = [item for item in parameters if item.isidentifier() and item not in given]
    if "no keyword arguments" in error_message and call.keywords:
        return Message("python.positional_only", name=call.keywords[0].arg)
    if missing and bound:
        pairs = [Message("python.bound_argument", name=name, argument=node) for name, node in bound.items()]
        return Message("python.missing_after_bound", pairs=pairs, names=missing)
    return Message("python.missing_arguments", names=missing) if missing else None


def _find_callback_taker(failure: Failure, function_name: str) -> Iterator[tuple[Expression, Expression]]:
    """Yield each call that takes a callback, with its argument that is or calls `function_name`."""
    for call in failure.outer.expressions:
        if call.is_call and call.name in _CALLBACK_TAKERS:
            is_builtin_with_key = call.name in ("sorted", "sort", "min", "max")
            argument = call.get_argument(None if is_builtin_with_key else 0, "key", "func")
            name = (
                "<lambda>"
                if argument and isinstance(argument.node, ast.Lambda)
                else argument and (argument.name or argument.code)
            )
            if argument and function_name in (name, ""):
                yield call, argument


@failure_rule(
    "call-signature",
    r"TypeError: (?:missing a required argument|too many positional|multiple values for argument)"
    r"|TypeError: (?:([\w.<>]+)\.)?([\w<>]+)(?:\(\))? "
    r"(?:takes |missing |got multiple values|expected (?:at \w+ )?\d+ arg)",
    priority=36,
)
def explain_call_signature(failure: Failure) -> Fact | None:
    """Report the arguments of a library or builtin function against its signature."""
    name = failure.match[1] if failure.match[2] == "__init__" else failure.match[2]
    if name is None:  # `inspect.Signature.bind` in a decorator does not name the function.
        if (decorated_call := failure.find_call()) is None:
            return None
        name = decorated_call.name
    for taker, argument in _find_callback_taker(failure, name):
        if argument.is_call and not argument.operands:
            return create_fact(
                create_message(
                    "python.callback_called", call=argument, function=taker.name, expected=argument.function
                )
            )
        if (
            not argument.is_call
            and taker.name != "agg"
            and len(taker.operands) <= 1 + (taker.receiver is None)
        ):
            return create_fact(
                create_message("python.callback_arity", callback=argument, function=taker.name)
            )
    call = failure.find_unique(lambda item: item.is_call and item.name == name)
    if call is None or not isinstance(call.node, ast.Call) or (call.operation and call.operation.function):
        return None
    parameters = find_parameters(call)
    if (
        parameters is None
        and (missing := re.findall(r"'(\w+)'", failure.message))
        and "missing" in failure.message
    ):
        definitions = failure.context.graph.get_definitions((failure.match[1] or name).rpartition(".")[2])
        is_own = any(not definition.is_import for definition in definitions)
        if is_own or "self" in missing or has_unpacked_arguments(call.node):
            return None
        count = len(call.operands) + len(call.keywords)
        return create_fact(
            create_message("python.missing_without_signature", call=call, count=count, names=missing)
        )
    problem = (
        describe_binding_error(call.node, parameters, failure.message) if parameters is not None else None
    )
    if parameters is None or problem is None:
        return None
    shown = [*parameters[:_MAX_SHOWN_PARAMETERS], *["…"][: len(parameters) > _MAX_SHOWN_PARAMETERS]]
    signature = ", ".join(item for item in shown if item != "/")
    advice = (
        load_python_tables()["extra_argument_advice"].get(name) if problem.parameters.get("extra") else None
    )
    return create_fact(
        Message("python.signature", function=name, signature=signature),
        problem,
        Message(f"python.{advice}") if advice else None,
    )


def _bind_arguments(call: Expression) -> dict[str, Expression]:
    """Return the arguments of `call` by parameter name, as far as its signature is known."""
    is_bindable = call.operands and isinstance(call.node, ast.Call) and not has_unpacked_arguments(call.node)
    names = list_positional_names(find_parameters(call) or []) if is_bindable else []
    return dict(zip(names, call.operands, strict=False)) | call.keywords


def _describe_parameter(call: Expression, argument: Expression) -> Message:
    """Return the sentence that says which parameter of `call` receives `argument`."""
    name = next((name for name, item in _bind_arguments(call).items() if item.node is argument.node), None)
    key = "python.named_parameter" if name else "python.unnamed_parameter"
    return create_message(key, argument=argument, function=call.name, name=name)


def _iter_arguments(failure: Failure) -> Iterator[tuple[Expression, Expression]]:
    for call in failure.candidates:
        if call.is_call and not (call.operation and call.operation.function):
            yield from ((call, argument) for argument in (*call.operands, *call.keywords.values()))


@failure_rule(
    "rejected-option",
    r"^(?:ValueError|TypeError|OSError|InvalidParameterError)",
    is_fallback=True,
    priority=60,
)
def explain_rejected_option(failure: Failure) -> Fact | None:
    """Report a string literal in a call that the message quotes as not being a valid option."""
    quoted = failure.diagnostic.quoted
    is_rejection = re.search(
        r"not (?:a )?(?:valid|understood|supported|recogni)"
        r"|No axis named|[Ii]nvalid|[Uu]n(?:known|recogni|supported)|must be (?:one of|in|a str among)",
        failure.message,
    )
    rejected = [
        (call, argument)
        for call, argument in _iter_arguments(failure)
        if isinstance(argument.node, ast.Constant)
        and isinstance(argument.literal, str)
        and re.search(rf"(?<!\w){re.escape(argument.literal)}(?!\w)", failure.message)
        and argument.literal.strip()
    ]
    if not is_rejection or len(rejected) != 1:
        return None
    call, argument = rejected[0]
    is_subject = re.search(
        rf"""(?:^|[Gg]ot |: |type |passed |named )['"`]?{re.escape(str(argument.literal))}\b""",
        failure.message,
    )
    if not is_subject:
        return None
    options = [item for item in quoted if item != argument.literal]
    suggestion = suggest_names(str(argument.literal), options)
    if "Did you mean" in failure.message:
        suggestion = Suggestion(options, False) if options else None
    return create_fact(
        _describe_parameter(call, argument),
        Message("python.unknown_option"),
        Message("python.similar_option", names=suggestion.names) if suggestion else None,
    )


@failure_rule("rejected-argument-type", r"^(?:TypeError|AttributeError)", is_fallback=True, priority=70)
def explain_rejected_argument_type(failure: Failure) -> Fact | None:
    """Report the only argument of the failed call whose known type is the one that the message rejects."""
    context, exception = failure.context, failure.context.exception
    match = next(filter(None, (re.search(item, failure.message) for item in _REJECTED_TYPE_PATTERNS)), None)
    if (
        exception is None
        or match is None
        or (exception.name == "AttributeError" and not exception.is_from_library)
    ):
        return None
    arguments = {argument.node: (call, argument) for call, argument in _iter_arguments(failure)}
    is_about_argument = not exception.is_from_library and re.search(
        r"\(\) argument \S+ must", failure.message
    )
    operand = select_operand(
        context, exception, arguments, match[1], requires_known_type=not is_about_argument
    )
    if operand is None:
        return None
    call, argument = arguments[operand[0]]
    # The rejected value may as well be an item of a table or container among the inputs.
    has_container = any(
        item.node is not argument.node
        and (
            item.value is None
            or match[1] in item.value.item_types
            or (match[1] in ("str", "float", "NoneType") and item.type_name in ("Series", "DataFrame"))
        )
        for item in call.inputs
    )
    if has_container and not (is_about_argument or match.groupdict().get("expected")):
        return None
    advice = "integer_required" if match.groupdict().get("expected") else "type_rejected"
    advice = "function_for_result" if operand[1].type in FUNCTION_TYPES else advice
    fact = create_fact(
        describe_operand(context, exception, *operand),
        _describe_parameter(call, argument),
        Message(f"python.{advice}"),
    )
    return replace(fact, subject=argument.code)


def _describe_named_argument(failure: Failure, name: str) -> Fact | None:
    """Report the argument that the failed call passes for the parameter `name`."""
    exception = failure.context.exception
    call = failure.find_unique(lambda item: item.is_call and name in _bind_arguments(item))
    if exception is None or call is None or (call.operation and call.operation.function):
        return None
    argument = _bind_arguments(call)[name]
    value = get_operand_value(failure.context, exception, argument.node)
    return create_fact(
        _describe_parameter(call, argument),
        describe_operand(failure.context, exception, argument.node, value) if value else None,
        subject=argument,
    )


@failure_rule("argument-type", r'For argument "(\w+)" expected type', priority=20)
def explain_argument_type(failure: Failure) -> Fact | None:
    return _describe_named_argument(failure, failure.match[1])


@failure_rule(
    "constrained-argument",
    r"""^\w+: (?:The |Argument |Parameter )?['"`]?(\w+)['"`]? (?:parameter .*)?(?:argument |keyword )?"""
    r"(?:must|should|has to|needs to|cannot)\b",
    is_fallback=True,
    priority=65,
)
def explain_constrained_argument(failure: Failure) -> Fact | None:
    return _describe_named_argument(failure, failure.match[1])
