"""Causes of errors about NumPy arrays that hold Python objects or strings instead of numbers."""

import ast

from ..data_columns import find_columns
from ..expression import Expression
from ..fact import Fact
from ..failure import Failure, create_fact, create_message, describe_definition, failure_rule
from ..messages import Message


def _describe_conversion(array: Expression) -> Message | None:
    """Return the conversion of a table with columns of several dtypes that produced `array`."""
    step = array.find_step("values", "to_numpy", "array", "asarray")
    table = step and (step.receiver or step.get_argument(0))
    dtypes = {column.dtype: column.label for column in find_columns(table)} if table else {}
    labels = [label for dtype, label in dtypes.items() if not dtype.startswith(("int", "uint", "float"))]
    if not (step and labels and len(dtypes) > 1):
        return None
    return create_message("data.mixed_conversion", step=step, location=step.location, labels=labels)


@failure_rule(
    "object-array",
    r"loop of ufunc does not support|ufunc '\w+' (?:not supported|did not contain)|dtype\('(?:O|<U\d+)'\)"
    r"|'NoneType'|dtype object|numpy\.object_|Object arrays|object arrays are not"
    r"|data type <class 'numpy.object",
    priority=28,
)
def explain_object_array(failure: Failure) -> Fact | None:
    if failure.diagnostic.name == "AttributeError":
        return None
    for item in failure.inputs:
        steps = item.lineage[: 2 if isinstance(item.node, ast.Subscript) else 1]
        array = next((step for step in steps if step.type_name == "ndarray" and step.shape), None)
        if array is None or array.value is None:
            continue
        has_none = "NoneType" in array.value.item_types
        if array.value.dtype.startswith(("str", "<U")):
            return create_fact(create_message("data.string_array", name=array), describe_definition(array))
        if array.value.dtype == "object" and (has_none or "NoneType" not in failure.message):
            return create_fact(
                create_message("data.none_array" if has_none else "data.object_array", name=array),
                _describe_conversion(array) or describe_definition(array),
                subject=array,
            )
    return None
