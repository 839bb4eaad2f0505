"""Calls of built-in and imported functions and classes, and methods of containers."""

import re

from .data_calls import apply_operation, call_concatenation, is_time_label, sample_rows
from .estimators import EstimatorCalls, create_estimator, create_folds
from .indexing import get_identity, get_index_subset, take_subset
from .rows import EXPRESSION_ROWS, Site, Subset
from .tables import get_names
from .values import (
    MAX_ITEM_COUNT,
    Call,
    Constant,
    Container,
    Data,
    Estimator,
    Fit,
    Scalar,
    Value,
    combine_values,
    convert_to_data,
)

_DISPLAY_PACKAGES = frozenset({"matplotlib", "seaborn", "plotly", "warnings", "logging", "os", "time"})
_MODEL_CLASS = re.compile(r"Classifier|Regress|Model$|^SV[CR]$|NB$")


def call_library_function(qualified_name: str, call: Call, estimators: EstimatorCalls) -> Value:
    package, name = qualified_name.partition(".")[0], call.name
    if estimator := create_estimator(call):
        return estimator
    if name == "train_test_split":
        return estimators.split_arrays(call)
    if name in get_names("cross_validators") or (name == "cv" and package in ("xgboost", "lightgbm")):
        return estimators.cross_validate(call)
    if name == "train" and package in ("xgboost", "lightgbm"):
        return estimators.train_booster(call)
    if name in ("print", "display") or estimators.check_metric(call) or package in _DISPLAY_PACKAGES:
        return None
    first = call.keywords.get("data") or next(iter(call.arguments), None)
    if package == "builtins" or name in ("tqdm", "trange"):
        return _call_builtin(call, first)
    if name in ("clone", "deepcopy", "copy") and isinstance(first, Estimator):
        return Estimator(first.name, first.kind, first.is_pipeline)
    if name in get_names("row_concatenations") | get_names("column_concatenations") or name == "append":
        return call_concatenation(call)
    if qualified_name in ("polars.col", "polars.all"):
        return Data(EXPRESSION_ROWS)
    if qualified_name.endswith(("random.choice", "random.sample")) and not convert_to_data(first):
        return take_subset(Data(), Subset(object(), 0, "shuffled", call.site))
    has_time_index = name == "read_csv" and is_time_label(call.get_argument(None, "index_col"))
    if has_time_index or not get_names("time_series_readers").isdisjoint((name, qualified_name)):
        series = Data()
        return series.add_fits([Fit("lag", name, series.rows, call.site)])
    data = convert_to_data(first)
    is_class = name[:1].isupper() and name not in ("DataFrame", "Series")
    if is_class and (_MODEL_CLASS.search(name) or not (data and data.has_rows)):
        return Estimator(name, is_pipeline=any(isinstance(item, Container) for item in call.positional))
    if name in ("DataFrame", "Series") and not (call.positional or "data" in call.keywords):
        return Data(())
    if name in get_names("allocators"):
        return Data(())
    if data is None:
        tables = (item for item in call.arguments if isinstance(item, Data) and item.has_rows)
        return next(tables, Data()).derive()
    if name in get_names("feature_scores") and data.has_rows:
        return Data(kind="statistic", statistics=(Fit("selector", name, data.rows, call.site),))
    if name in get_names("model_inputs"):
        estimators.predict_rows(None, data, call.site)
    return _call_with_data(package, data, call)


def _call_with_data(package: str, data: Data, call: Call) -> Value:
    """Return the result of the function `call`, whose first argument is `data`."""
    name = call.name

    if name == "choice" or name == "sample":
        return sample_rows(data, call, call.get_literal(2, "replace") is True)
    if name == "shuffle" or name == "resample":
        has_replacement = name == "resample" and call.get_literal(None, "replace", True) is True
        arrays = [convert_to_data(argument) or Data() for argument in call.positional] or [data]
        results = [
            array.copy() if name == "shuffle" else sample_rows(array, call, has_replacement)
            for array in arrays
        ]
        return results[0] if len(results) == 1 else Container([*results])
    if data.has_rows and data.kind != "element" and call.get_literal(None, "axis") != 1:
        if name in get_names("scaling_functions"):
            return data.copy().add_fits([Fit("scaler", name, data.rows, call.site)])
        if name == "qcut":
            return data.copy().add_fits([Fit("statistic", name, data.rows, call.site)])
    if name in ("split", "array_split", "random_split"):
        key = object()
        return Container(
            [take_subset(data, Subset(key, part, "ordered", call.site)) for part in range(3)], False
        )
    if name in ("setdiff1d", "delete") and (subset := get_index_subset(call.get_argument(1))):
        return take_subset(data.derive(), subset.get_complement())
    if name == "where" and len(call.positional) == 1:
        return data.copy()
    if package not in get_names("row_preserving_packages"):
        key = (name, *(get_identity(item) for item in call.arguments[1:] if not isinstance(item, Data)))
        return take_subset(data.derive(), Subset(key, 0, "filter", call.site))
    return apply_operation(data, Call(name, call.positional[1:], call.keywords, call.site))


def _call_builtin(call: Call, first: Value) -> Value:
    match call.name:
        case "len":
            return Scalar(first.rows if isinstance(first, Data) else ())
        case "range" | "xrange" | "trange":
            loop = Subset(object(), 0, "filter", call.site)
            return Container([Scalar(loop=loop, is_sliding=len(call.positional) < 3)], is_exact=False)
        case "enumerate":
            pairs: list[Value] = [Container([Scalar(), item]) for item in get_items(first, call.site)]
            return Container(pairs, isinstance(first, Container) and first.is_exact)
        case "zip":
            columns = [get_items(argument, call.site) for argument in call.positional]
            return Container([Container(list(items)) for items in zip(*columns, strict=False)], False)
        case "list" | "tuple" | "sorted" | "set" | "reversed" | "tqdm" | "iter":
            if isinstance(first, Container):
                return Container(list(first.keys or first.items), first.is_exact)
            return first if call.positional else Container([])
        case "dict":
            if call.positional:
                return convert_to_data(first)
            return Container(list(call.keywords.values()), keys=[Constant(key) for key in call.keywords])
        case "next":
            return next(iter(get_items(first, call.site)), None)
        case "min" | "max" if isinstance(first, Data) and len(call.positional) == 1:
            return apply_operation(first, Call(call.name, [], {}, call.site))
        case "int" | "float" | "round" | "abs" | "str" | "min" | "max":
            return combine_values(call.positional) or (first if call.name == "int" else Scalar())
    return None


def get_items(iterable: Value, site: Site) -> list[Value]:
    """Return the values that iteration over `iterable` yields, or one that represents them."""
    match iterable:
        case Container():
            return list(iterable.keys or iterable.items) or [None]
        case Estimator(kind="splitter"):  # iterable before scikit-learn 0.20
            return create_folds(iterable, site).items
        case Data():
            element = iterable.derive()
            element.kind = "element" if iterable.has_rows else iterable.kind
            return [element]
    return [None]


def call_container_method(container: Container, call: Call) -> Value:
    argument = call.get_argument(0)
    match call.name:
        case "append" | "add" | "extend" | "insert" | "update":
            items = argument.items if call.name == "extend" and isinstance(argument, Container) else None
            container.items = [*container.items, *(items or call.positional[-1:])][-MAX_ITEM_COUNT:]
            container.is_exact, container.keys = False, None
        case "remove" if container.is_exact and not container.keys and isinstance(argument, Constant):
            container.items = [item for item in container.items if item != argument]
        case "remove" | "pop" | "clear":
            container.is_exact = False
        case "copy" | "values":
            keys = container.keys if call.name == "copy" else None
            return Container(list(container.items), container.is_exact, keys and list(keys))
        case "keys":
            return Container(list(container.keys or ()), container.is_exact)
        case "items":
            keys = container.keys or [None] * len(container.items)
            pairs = zip(keys, container.items, strict=False)
            return Container([Container(list(pair)) for pair in pairs], container.is_exact)
    return None
