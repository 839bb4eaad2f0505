"""Causes of errors in code that handles one value of a column at a time, and of floats used as counts."""

import ast

from ..data_columns import describe_column_assignment, find_columns, get_selected_labels, get_table_column
from ..expression import Expression
from ..fact import Fact
from ..failure import (
    Failure,
    create_fact,
    create_message,
    describe_definition,
    describe_expression,
    failure_rule,
)
from ..messages import Message

# The class of a value in a message, and the prefixes of the dtypes whose values have that class.
_ELEMENT_DTYPES = frozendict(
    Timestamp=("datetime",),
    Timedelta=("timedelta",),
    Period=("period",),
    Interval=("category",),
    int=("int", "uint"),
    float=("float",),
    bool=("bool",),
    str=("str",),
)


def list_iterated_inputs(failure: Failure) -> list[Expression]:
    """Return the values whose elements the failed statement processes one at a time."""
    outer = failure.outer
    inputs = [item.receiver for item in outer.expressions if item.name in ("apply", "map") and item.receiver]
    inputs += [
        item.wrap_node(generator.iter)
        for item in outer.expressions
        for generator in getattr(item.node, "generators", ())
    ]
    for statement in dict.fromkeys(filter(None, (failure.statement, outer.statement))):
        loop = statement.parent
        while loop and isinstance(loop.node, ast.If | ast.With | ast.Try):
            loop = loop.parent
        if loop and isinstance(loop.node, ast.For):
            inputs.append(Expression(failure.context, loop.node.iter, loop.unit, loop))
    return inputs


@failure_rule(
    "element-dtype",
    rf"(?:Attribute|Type)Error: .*?(?:'|not |got )({'|'.join(_ELEMENT_DTYPES)})\b",
    priority=29,
)
def explain_element_dtype(failure: Failure) -> Fact | None:
    type_name = failure.match[1]
    if type_name == "str" and failure.diagnostic.name == "TypeError":
        return None  # `text-as-number` decides whether the column is at fault
    # The failed operation has to read an element: a parameter, or a variable of a loop or comprehension.
    operands = [item for item in failure.inputs if isinstance(item.node, ast.Name)]
    if not any(item.definition is None and item.type_name in (type_name, "") for item in operands):
        return None
    for item in list_iterated_inputs(failure):
        columns = find_columns(item) if item.type_name == "Series" else []
        if len(columns) == 1 and columns[0].dtype.lower().startswith(_ELEMENT_DTYPES[type_name]):
            message = Message(
                "data.element_type", column=columns[0].describe(), dtype=columns[0].dtype, type=type_name
            )
            return create_fact(message, describe_column_assignment(columns[0]), subject=item)
    return None


@failure_rule("element-value", r"^KeyError: ('.*')$|^ZeroDivisionError", priority=33)
def explain_element_value(failure: Failure) -> Fact | None:
    """Report how many rows of the iterated column hold the missing key or the zero divisor."""
    divisors = [item.operands[1] for item in failure.candidates if item.operator in (ast.Div, ast.FloorDiv)]
    labels = [label for divisor in divisors for label in get_selected_labels(divisor)]
    for item in list_iterated_inputs(failure):
        table = item.receiver if item.name in ("iterrows", "itertuples") and item.receiver else item
        if failure.match[1]:
            columns = find_columns(item) if item.type_name == "Series" else []
            values = columns[0].profile.value_counts if columns and columns[0].profile else []
            for value in (value for value in values if value.literal == failure.match[1]):
                count = columns[0].describe_count(value.count)
                return create_fact(Message("data.key_in_column", column=columns[0].describe(), count=count))
        elif (
            len(labels) == 1
            and (column := get_table_column(table, labels[0]))
            and column.profile
            and column.profile.zero_count
        ):
            count = column.describe_count(column.profile.zero_count)
            return create_fact(Message("warnings.zero", column=column.describe(), count=count))
    return None


@failure_rule(
    "float-as-count",
    r"TypeError: .*(?:integer|of type float|slice indices|must be tuple of ints)|must be integer",
    priority=94,
    is_fallback=True,
)
def explain_float_as_count(failure: Failure) -> Fact | None:
    arguments = [
        item
        for operation in failure.candidates
        for item in operation.inputs
        if item is not operation.receiver
    ]
    floats = {
        item.source: item
        for argument in arguments
        for item in argument.iter_descendants()
        if isinstance(item.node, ast.Name) and item.type_name.startswith("float")
    }
    if len(floats) != 1:
        return None
    [number] = floats.values()
    return create_fact(
        describe_expression(number),
        describe_definition(number),
        Message("data.count_needs_integer"),
        subject=number,
    )


@failure_rule("unnamed-series", r"Cannot merge a Series without a name|Other Series must have a name")
def explain_unnamed_series(failure: Failure) -> Fact | None:
    call = failure.find_call("merge|join")
    series = [item for item in (call.inputs[:2] if call else ()) if item.type_name != "DataFrame"]
    if len(series) != 1:
        return None
    return create_fact(create_message("keys.unnamed_series", name=series[0]), describe_definition(series[0]))


@failure_rule("zero-frequencies", r"expected frequencies has a zero element")
def explain_zero_frequencies(failure: Failure) -> Fact | None:
    call = failure.find_call("chi2_contingency")
    table = call and call.get_argument(0, "observed")
    return (
        create_fact(create_message("data.zero_total", table=table), describe_definition(table))
        if table
        else None
    )
