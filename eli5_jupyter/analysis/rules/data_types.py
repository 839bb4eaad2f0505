"""Causes of errors in which a column has the wrong dtype: text for numbers, or numbers for text."""

import ast
import re
from collections.abc import Sequence

from ..data_columns import (
    Column,
    describe_column_assignment,
    find_columns,
    select_columns,
)
from ..discarded_results import describe_discarded_result
from ..expression import Expression
from ..fact import Fact, Fix
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import DataValue, Message
from .data_preparation import describe_later_change
from .estimator_features import ESTIMATOR_CALLS, describe_training_step, find_column_transformer

_TEXT_AS_NUMBER = (
    r"StrDType|convert string|[Cc]ould not convert|parse string|invalid literal|dtype\W{1,3}(?:str|object|<U"
    r"|O')"
    r"|string dtype"
    r"|'str'|concatenate str|type str|no numeric data|No numeric types|ufunc '\w+' not supported"
    r"|multiply sequence"
    r"|how->\w+,dtype->object|string with numeric|dtypes? `?str|from `str`|non-numeric|type numpy\.object_"
    r"|Expected numeric dtype|'(?:large_)?string'|strings? (?:not|are not) (?:allowed|supported)"
    r"|bytes/strings"
)
_GROUPING_KEYWORDS = frozenset({"index", "columns", "by", "hue"})
_REDUCTIONS = frozenset({"mean", "median", "std", "var", "sum", "corr", "cov", "quantile", "skew", "sem"})
_DECORATED_NUMBER = re.compile(
    r"\s*(?P<prefix>[$€£¥₹]?)\s*-?\d[\d,]*(?:\.\d+)?\s*(?P<suffix>[^\d\s'\"]{0,5})\s*"
)
_REJECTED_TEXT = re.compile(
    r"""(?:to float:|parse string|base 10:|convert string) ['"]([^'"\n]{0,200})['"]"""
)


def get_pandas_alias(expression: Expression) -> str:
    """Return the name under which the notebook imports pandas, or "" if it does not."""
    imports = (
        item.node.names for item in expression.context.graph.statements if isinstance(item.node, ast.Import)
    )
    return next(
        (alias.asname or alias.name for names in imports for alias in names if alias.name == "pandas"), ""
    )


def _list_words(argument: Expression) -> list[str]:
    """Return the string literals in `argument` and the words in them, which a query uses as column names."""
    texts = [item.literal for item in argument.iter_descendants() if isinstance(item.literal, str)]
    return [word for text in texts for word in (text, *re.findall(r"\w+", text))]


def find_data_inputs(failure: Failure) -> list[Expression]:
    """Return the inputs of the failed operation, with columns that an argument names selected by label."""
    inputs = [item for item in failure.inputs if not isinstance(item.node, ast.Constant)]
    fit = failure.find_call(r"fit\w*")
    if fit and fit.operands and not find_columns(fit.operands[0]):
        return []  # text is valid in the target of a classifier, so the features have to be known
    labels = {column.label for item in inputs for column in find_columns(item)}
    scalars = [item for call in failure.candidates for item in call.operands if item.type_name == "str"]
    takes_names = any(
        call.name in ("agg", "aggregate", "transform", "apply", "astype", "resample")
        for call in failure.candidates
    )
    if not takes_names and any(labels.isdisjoint(_list_words(item)) for item in scalars):
        return [item for item in inputs if item.type_name == "Series"]  # the message may refer to that string
    # The sum, minimum or maximum of a text column is a string.
    inputs += [item.receiver for item in inputs if item.name in ("sum", "min", "max") and item.receiver]
    if call := failure.outer.find_call("apply|map"):
        inputs += filter(None, [call.receiver])
    return inputs


def select_used_columns(failure: Failure, columns: Sequence[Column]) -> list[Column]:
    """Return those of `columns` that the failed call names in a string argument, or else all of them."""
    words = {
        word
        for call in (*failure.candidates, *failure.outer.candidates)
        for argument in (
            *call.operands,
            *(item for name, item in call.keywords.items() if name not in _GROUPING_KEYWORDS),
        )
        if call.is_call
        for word in _list_words(argument)
    }
    named = [column for column in columns if column.label in words]
    quoted = [column for column in named if column.label in failure.diagnostic.quoted]
    return quoted or named or list(columns)


def _select_rejected_columns(failure: Failure, columns: list[Column]) -> list[Column]:
    """Return the `columns` that can hold the rejected text, if a `ColumnTransformer` may encode others."""
    rejected = _REJECTED_TEXT.search(failure.message)
    if not (rejected and find_column_transformer(failure)):
        return columns
    profiles = [(column, column.profile) for column in columns if column.profile]
    certain = [
        column
        for column, profile in profiles
        if any(item.literal[1:-1] == rejected[1] for item in profile.value_counts)
    ]
    possible = [column for column, profile in profiles if profile.distinct_count != len(profile.value_counts)]
    return certain or possible or columns


def describe_text_column(column: Column) -> Message:
    """Return why `column` is text instead of numbers."""
    profile, name = column.profile, column.describe()
    if profile is None or profile.non_numeric_count is None:
        return Message("data.text", column=name)
    if not profile.non_numeric_count:
        return Message("data.digits_as_text", column=name, example=profile.value_counts[:1])
    examples = profile.non_numeric_examples[:3]
    parameters = {
        "column": name,
        "count": column.describe_count(profile.non_numeric_count),
        "examples": examples,
    }
    if symbols := _find_number_symbols([item.literal[1:-1] for item in profile.non_numeric_examples]):
        return Message("data.decorated_numbers", symbols=DataValue(symbols), **parameters)
    is_mostly_numeric = (profile.numeric_count or 0) >= profile.non_numeric_count or profile.kind == "mixed"
    return Message("data.some_not_numeric" if is_mostly_numeric else "data.words", **parameters)


def _find_number_symbols(texts: Sequence[str]) -> list[str]:
    """Return the currency signs, units and commas that keep all of `texts` from being numbers."""
    matches = [match for text in texts if (match := _DECORATED_NUMBER.fullmatch(text))]
    symbols = (
        item for match in matches for item in (match["prefix"], "," * ("," in match[0]), match["suffix"])
    )
    return list(dict.fromkeys(filter(None, symbols))) if len(matches) == len(texts) else []


def _format_conversion(operand: Expression, column: Column) -> str:
    """Return source that converts the pandas Series `operand` to numbers, or "" if that is ambiguous."""
    profile, pandas = column.profile, get_pandas_alias(operand)
    if not (profile and pandas and operand.type_name == "Series") or column.is_sample:
        return ""
    texts = [item.literal[1:-1] for item in profile.non_numeric_examples]
    if not texts:
        return f"{pandas}.to_numeric({operand.source})"
    if symbols := _find_number_symbols(texts):
        is_unambiguous = not any(re.search(r",(?!\d{3}(?!\d))", text) for text in texts)
        # A comma may occur in values other than the examples.
        pattern = f"[{''.join(dict.fromkeys([*symbols, ',']))}]"
        stripped = f"{operand.primary_source}.str.replace({pattern!r}, '', regex=True)"
        return f"{pandas}.to_numeric({stripped})" if is_unambiguous and set(symbols) <= set("$€£¥₹%,") else ""
    is_mostly_numeric = (profile.numeric_count or 0) > (profile.non_numeric_count or 0)
    return f"{pandas}.to_numeric({operand.source}, errors='coerce')" if is_mostly_numeric else ""


def _fix_text_operand(failure: Failure, columns: list[Column]) -> Fix | None:
    if len(failure.candidates) != 1:
        return None
    operation = failure.candidates[0]
    receiver = operation.receiver
    if operation.name in _REDUCTIONS and receiver and receiver.type_name in ("DataFrame", "DataFrameGroupBy"):
        has_numbers = any(column.is_numeric for column in find_columns(receiver))
        is_pandas = receiver.value and receiver.value.package == "pandas"
        return (
            operation.create_keyword_fix("numeric_only", "True", _REDUCTIONS)
            if has_numbers and is_pandas
            else None
        )
    operands = [item for item in operation.inputs if any(column.is_text for column in find_columns(item))]
    conversion = _format_conversion(operands[0], columns[0]) if len(operands) == len(columns) == 1 else ""
    if (
        not conversion
        or "fit" in operation.name
        or any(item.type_name == "str" for item in operation.operands)
    ):
        return None
    if operation.name in ("astype", "to_numeric"):
        return operation.create_fix(conversion)
    is_arithmetic = isinstance(operation.node, ast.BinOp | ast.Compare) or operation.name in _REDUCTIONS
    return operands[0].create_fix(conversion) if is_arithmetic and not operands[0].is_read_again else None


@failure_rule("text-as-number", _TEXT_AS_NUMBER, priority=27)
def explain_text_as_number(failure: Failure) -> Fact | None:
    if failure.diagnostic.name in ("AttributeError", "KeyError") or re.search(
        "indices|indexing|not callable|merge|'c' argument", failure.message
    ):
        return None
    is_scalar_error = all(item.value and item.value.package == "builtins" for item in failure.inputs)
    if is_scalar_error or any(item.name in ("len", "upper", "lower") for item in failure.candidates):
        return None
    columns = select_used_columns(
        failure, select_columns(find_data_inputs(failure), lambda item: item.is_text)
    )
    if not columns:
        return _explain_without_profile(failure)
    if failure.find_call(ESTIMATOR_CALLS + r"|cross_val\w+"):
        columns = _select_rejected_columns(failure, columns)
    fix = _fix_text_operand(failure, columns)
    if len(columns) > 1:
        table = create_message(
            "data.text_columns", table=columns[0].owner, labels=[item.label for item in columns]
        )
        numeric = [item for item in columns if item.profile and item.profile.numeric_count]
        return create_fact(table, *map(describe_text_column, numeric[:2]), subject=columns[0].owner, fix=fix)
    column = columns[0]
    if "invalid literal" in failure.message and column.profile and not column.profile.non_numeric_count:
        return create_fact(Message("data.decimal_text", column=column.describe()), fix=fix)
    is_fit = any(item.name.startswith("fit") for item in failure.candidates)
    description = describe_text_column(column)
    is_categorical = description.key == "data.words" and column.profile and not column.profile.numeric_count
    return create_fact(
        description,
        describe_column_assignment(column),
        describe_training_step(failure, column.label) or describe_later_change(column),
        Message("data.encode_categories") if is_fit and is_categorical else None,
        describe_discarded_result(column.owner, ("astype", "to_numeric", "replace", "map"), column.label),
        subject=column.owner,
        fix=fix,
    )


def _explain_without_profile(failure: Failure) -> Fact | None:
    """Name the only column that the failed operation reads, or the table that it is given."""
    operation = failure.find_unique(lambda item: isinstance(item.node, ast.BinOp | ast.Compare))
    if operation and re.search("'str' and '(?:int|float)'", failure.message):
        left, right = operation.operands[:2]
        if left.type_name == "Series" and isinstance(right.literal, int | float):
            return create_fact(create_message("data.text", column=left), subject=left)
    rejected = _REJECTED_TEXT.search(failure.message)
    if not (rejected or re.search(r"string dtype|dtype 'str'|dtype=str|no numeric data", failure.message)):
        return None
    call = failure.find_call()
    inputs = [
        item
        for item in (call.inputs if call else failure.inputs)
        if item.literal is None and not item.reference
    ]
    inputs = [
        item
        for item in inputs
        if item.type_name in ("Series", "DataFrame") or item.type_name.endswith("GroupBy")
    ]
    if call and call.name.startswith("fit") and inputs:
        return create_fact(
            create_message("data.text_in_arguments", call=call),
            describe_definition(inputs[0]) if len(inputs) == 1 else None,
        )
    if len(inputs) != 1 or find_columns(inputs[0]):
        return None
    is_column = inputs[0].type_name.startswith("Series")
    if rejected and "invalid literal" in failure.message and re.fullmatch(r"-?\d+\.\d*", rejected[1]):
        return create_fact(create_message("data.decimal_text", column=inputs[0]))
    symbols = _find_number_symbols([rejected[1]]) if rejected else []
    return create_fact(
        create_message("data.text" if is_column else "data.has_text", column=inputs[0]),
        Message("data.symbols_in_value", symbols=DataValue(symbols)) if symbols else None,
        Message("data.blank_value") if rejected and not rejected[1].strip() else None,
    )


@failure_rule("mixed-column", r"not supported between instances|uniformly strings or numbers", priority=24)
def explain_mixed_column(failure: Failure) -> Fact | None:
    for column in select_columns(failure.inputs, lambda item: item.profile and item.profile.kind == "mixed"):
        item_types = column.profile.item_types if column.profile else []
        message = Message("data.mixed", column=column.describe(), item_types=item_types)
        return create_fact(message, describe_column_assignment(column))
    return None


@failure_rule("unhashable-column", r"unhashable type: '(?:numpy\.)?(list|dict|set|ndarray)'")
def explain_unhashable_column(failure: Failure) -> Fact | None:
    type_name = failure.match[1]
    tables = [step for item in failure.inputs for step in item.lineage[:2]]
    for column in select_columns(tables, lambda item: item.profile and type_name in item.profile.item_types):
        return create_fact(Message("data.unhashable", column=column.describe(), type=type_name))
    return None


@failure_rule("string-accessor", r"Can only use \.str accessor")
def explain_string_accessor(failure: Failure) -> Fact | None:
    access = failure.find_attribute("str")
    if access is None or (series := access.receiver) is None:
        return None
    columns = find_columns(series)
    if not columns:
        return create_fact(create_message("data.not_text", column=series), describe_definition(series))
    column = columns[0]
    assignment = describe_column_assignment(column)
    is_reassigned = failure.assignment and failure.assignment[0].code == series.code
    can_convert = column.dtype.startswith("int") and not (assignment or is_reassigned or series.is_read_again)
    return create_fact(
        Message("data.dtype_not_text", column=column.describe(), dtype=column.dtype),
        assignment,
        fix=series.create_fix(f"{series.primary_source}.astype(str)") if can_convert else None,
    )


@failure_rule("value-for-dtype", r"Invalid value .* for dtype '(\w+)'|Cannot setitem on a Categorical")
def explain_value_for_dtype(failure: Failure) -> Fact | None:
    call = failure.find_call("fillna|replace|where|mask")
    target, value = (
        (call.receiver, call.get_argument(0, "value")) if call else failure.assignment or (None, None)
    )
    if target is None or value is None:
        return None
    if target.type_name == "DataFrame":
        dtype = failure.match[1] or "category"
        columns = [column for column in find_columns(target) if column.dtype == dtype]
        columns = [item for item in columns if not item.profile or item.profile.missing_count] or columns
        if len(columns) != 1:
            return create_fact(
                create_message("data.some_column_dtype", table=target, value=value, dtype=dtype)
            )
        key = "data.value_for_column" if failure.match[1] else "data.new_category"
        message = create_message(key, column=columns[0].describe(), value=value, dtype=dtype)
        return create_fact(message, describe_column_assignment(columns[0]))
    if failure.match[1] is None:
        return create_fact(create_message("data.new_category", column=target, value=value))
    return create_fact(
        create_message("data.value_for_dtype", target=target, value=value, dtype=failure.match[1])
    )


@failure_rule(
    "negative-values",
    r"Negative values in data|must be (?:strictly )?(?:positive|non-negative)|strictly positive"
    r"|negative values|unit interval|less than or equal to -1",
)
def explain_values_out_of_range(failure: Failure) -> Fact | None:
    call = failure.find_call()
    if call and "unit interval" in failure.message and (target := call.get_argument(0, "endog")):
        return create_fact(create_message("data.not_binary", target=target, model=call.name))
    allows_zero = "positive" not in failure.message
    for column in select_columns(
        failure.inputs,
        lambda item: (
            item.profile and (item.profile.negative_count or (item.profile.zero_count and not allows_zero))
        ),
    ):
        assert column.profile
        count = column.profile.negative_count + (0 if allows_zero else column.profile.zero_count)
        key = "data.negative" if allows_zero else "data.not_positive"
        message = Message(key, column=column.describe(), count=column.describe_count(count))
        return create_fact(message, describe_column_assignment(column) or describe_definition(column.owner))
    for item in failure.inputs:
        step = item.find_step("fit_transform", "transform")
        if step and step.receiver and step.receiver.type_name in ("StandardScaler", "PCA"):
            return create_fact(create_message("data.centered", step=step, location=step.location))
    return None
