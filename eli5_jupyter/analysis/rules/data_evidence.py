"""Fallback causes: the inputs whose size, dtype or argument an unrecognized library message refers to."""

import ast
import re

from ..data_columns import describe_column_assignment, select_columns
from ..fact import Fact
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import Message, join_messages
from .data_missing import describe_infinite_values, describe_missing_values
from .estimator_state import iter_configuring_calls
from .mismatches import describe_size_origin

_MAX_MESSAGE_CHARS = 400
# The rules for names and signatures, some of which run after a library lookup, explain these.
_API_MESSAGE = re.compile(
    r"has no attribute|keyword argument|positional argument|required .*argument|not defined|No module"
    r"|cannot import|not callable|No such file|Interrupt|[Dd]eprecat"
)
_SIZE_MESSAGE = re.compile(
    r"(?i)shape|size|length|dimension|\bdim\b|\d-?d\b|sample|observation|rows|columns|elements|points|bounds"
)
_UNSIZED_MESSAGE = re.compile(
    r"(?i)too (?:short|small|few)|at least|not enough|insufficient|same size|length of|\d-?d\b|dimension"
)
# A word of a message, and the prefix of the dtypes that it stands for.
_DTYPE_WORDS = frozendict(
    {
        r"datetime|Timestamp|M8\[": "datetime",
        r"[Tt]imedelta|m8\[": "timedelta",
        r"[Cc]ategor(?:y|ical)\b": "category",
        r"\bbool(?:ean)?\b": "bool",
        r"[Dd]type\W{1,3}(?:object|O')|object dtype": "object",
        r"\bstr\b": "str",
        r"Interval": "category",
        r"Period": "period",
        r"\bcomplex": "complex",
    }
)


def _describe_named_argument(failure: Failure, message: str) -> Message | None:
    """Return the keyword argument, or the entry of a literal, that `message` names."""
    words = set(re.findall(r"\w+", message)) - {"X", "x", "y", "data", "axis", "columns", "index", "on", "a"}
    for call in iter_configuring_calls(failure):
        is_failed = call.statement is failure.statement
        for name, argument in call.keywords.items():
            is_exact = "_" in name or re.search(
                rf"['`\"]{re.escape(name)}\b|\b{re.escape(name)} ?=|^{re.escape(name)}\b", message
            )
            if name in words and (is_exact or is_failed) and argument.resolved.code:
                return create_message(
                    "data.argument",
                    function=call.name,
                    name=name,
                    value=argument.resolved,
                    location=argument.resolved.location,
                )
        for argument in call.inputs:
            value = argument.definition
            is_literal = value and isinstance(value.node, ast.Dict | ast.List | ast.Constant) and value.code
            if value and is_literal and any(repr(word) in value.code for word in failure.diagnostic.quoted):
                return create_message("data.definition", name=argument, location=value.location, value=value)
    return None


def _describe_reported_size(failure: Failure, message: str) -> Message | None:
    """Return the inputs whose shape or length `message` reports."""
    sized = {item.source: item for item in failure.inputs if item.shape or (item.length and item.definition)}
    inputs = [
        item
        for item in sized.values()
        if _SIZE_MESSAGE.search(message) and not set(failure.numbers).isdisjoint(item.shape or [item.length])
    ]
    if not inputs and _UNSIZED_MESSAGE.search(message):
        inputs = list(sized.values())
    sentences = [*filter(None, map(describe_expression, inputs[:3]))]
    origins = filter(None, map(describe_size_origin, inputs[:3]))
    return join_messages(*sentences, *filter(None, [next(origins, None)])) if sentences else None


def _describe_reported_dtype(failure: Failure, message: str) -> Message | None:
    """Return the input columns that have the dtype or the non-finite values that `message` reports."""
    if re.search(r"(?i)\b(?:nans?|missing value|finite|null|infs?)\b", message) and (
        finding := describe_missing_values(failure.inputs) or describe_infinite_values(failure.inputs)
    ):
        return finding
    prefixes = tuple(prefix for word, prefix in _DTYPE_WORDS.items() if re.search(word, message))
    columns = select_columns(failure.inputs, lambda column: column.dtype.lower().startswith(prefixes))
    sentences = [Message("data.dtype", column=item.describe(), dtype=item.dtype) for item in columns[:2]]
    assignment = describe_column_assignment(columns[0]) if columns else None
    return join_messages(*sentences, *filter(None, [assignment])) if columns else None


def _describe_reported_type(failure: Failure, message: str) -> Message | None:
    """Return the only variable among the arguments whose class `message` names."""
    words = set(re.findall(r"\w+", message)) - {"DataFrame", "Series", "ndarray", "Tensor"}
    arguments = {
        item.source: item
        for call in failure.candidates
        for item in (*call.operands, *call.keywords.values())
        if call.is_call and item.definition and item.type_name in words and item.type_name[:1].isupper()
    }
    if len(arguments) != 1:
        return None
    [argument] = arguments.values()
    is_fitted = argument.resolved.name == "fit" and argument.value and argument.value.estimator
    sentences = [describe_expression(argument), describe_definition(argument)]
    return join_messages(
        *filter(None, [*sentences, Message("estimators.fit_returns_self") if is_fitted else None])
    )


def _describe_evidence(failure: Failure) -> Fact | None:
    message = failure.message.strip()[:_MAX_MESSAGE_CHARS]
    if _API_MESSAGE.search(f"{failure.diagnostic.name} {message}") or not failure.diagnostic.line:
        return None
    sentences = [
        _describe_named_argument(failure, message),
        _describe_reported_type(failure, message)
        or _describe_reported_dtype(failure, message)
        or _describe_reported_size(failure, message),
    ]
    return create_fact(*sentences) if any(sentences) else None


@failure_rule("reported-inputs", "", priority=95, is_fallback=True)
def explain_error_by_inputs(failure: Failure) -> Fact | None:
    return _describe_evidence(failure)


@failure_rule("reported-inputs-warning", "", trigger="warning", priority=95, is_fallback=True)
def explain_warning_by_inputs(failure: Failure) -> Fact | None:
    return _describe_evidence(failure)
