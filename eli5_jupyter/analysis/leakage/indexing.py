"""Subscripts: selection and assignment of rows and columns."""

import ast
import re
from collections.abc import Hashable
from dataclasses import dataclass

from .columns import Schema
from .rows import Site, Subset, create_source, select_subset
from .values import Constant, Container, Data, Fit, Scalar, Value, convert_to_data, get_labels

INDEXERS = frozenset({"loc", "iloc", "ix", "at", "iat"})
# A key such as "x_train" names a data set in an archive or dict, not a column.
_DATASET_KEY = re.compile(r"(?:^|_)(?:train|training|test|testing|val|valid|validation)(?:_|$)", re.I)
_BATCH_NAME = re.compile(r"batch|\b(?:bs|mb)(?:\b|_)", re.I)
_ROW_KEY_NAME = re.compile(r"(?!.*(?:col|feat)).*(?:idx|_ix|_ind|index|indices|mask|rows|_ids)", re.I)


@dataclass(frozen=True, slots=True)
class Slice:
    """The bounds of a slice. An omitted bound is `Constant(None)`."""

    lower: Value
    upper: Value

    @property
    def is_full(self) -> bool:
        return self.lower in (Constant(None), Constant(0)) and self.upper == Constant(None)


type Key = Value | Slice


def get_item(data: Data, keys: list[Key], site: Site, has_indexer: bool) -> Data:
    """Return `data[keys]`, or with `has_indexer`, `data.loc[keys]`."""
    if data.kind in ("statistic", "labels"):
        selectors = [key for key in keys if isinstance(key, Data)]
        return data.derive().add_statistics(fit for key in selectors for fit in key.statistics)
    if len(keys) > 1:
        return select_columns(_select_rows(data, keys[0], site), keys[1])
    if has_indexer or _is_row_key(keys[0]) or _has_row_key_name(site.node):
        return _select_rows(data, keys[0], site)
    labels = get_labels(keys[0]) if isinstance(keys[0], Constant) else None
    if labels and _DATASET_KEY.search(labels[0]):
        return Data(select_subset(data.rows, Subset(labels[0], 0, "filter", site)), data.taints)
    return select_columns(data, keys[0])


def set_item(data: Data, keys: list[Key], value: Value, has_indexer: bool) -> None:
    """Apply `data[keys] = value`, or with `has_indexer`, `data.loc[keys] = value`."""
    is_partial = has_indexer or len(keys) > 1 or _is_row_key(keys[0])
    column_key = keys[1] if len(keys) > 1 else None if is_partial else keys[0]
    labels = None if isinstance(column_key, Slice) else get_labels(column_key)
    source = convert_to_data(value) or Data(())
    if not data.has_rows:
        data.add_statistics(source.statistics)
        if data.rows or source.statistics:
            return
        data.rows = source.rows or create_source()
    fits = [fit for fit, _ in source.taints] if source.has_rows else list(source.statistics)
    if labels is None:
        data.add_taints(source.taints if source.has_rows else [(fit, None) for fit in fits])
        return
    if not is_partial:
        data.taints = tuple(taint for taint in data.taints if taint[1] not in labels)
        for label in labels:
            data.schema = data.schema.assign_column(label, source.inputs if len(labels) == 1 else frozenset())
    # A fit that already influences every column must not be narrowed to `labels`.
    data.add_taints((fit, label) for fit in fits if (fit, None) not in data.taints for label in labels[:12])


def select_columns(data: Data, key: Key) -> Data:
    if isinstance(key, Slice):
        return data.copy() if key.is_full else data.derive()
    labels = get_labels(key)
    if labels is None:
        return data.derive().add_fits(_get_selection_fits(key))
    result = data.derive()
    result.taints = tuple(taint for taint in data.taints if taint[1] is None or taint[1] in labels)
    result.schema = data.schema.select_columns(labels)
    if len(labels) == 1:
        result.inputs = frozenset([data.schema.get_column(labels[0])])
    return result


def drop_columns(data: Data, key: Value) -> Data:
    labels = get_labels(key)
    if labels is None:
        return data.derive().add_fits(_get_selection_fits(key))
    result = data.copy()
    result.taints = tuple(taint for taint in data.taints if taint[1] not in labels)
    result.schema = data.schema.drop_columns(labels)
    return result


def take_subset(data: Data, subset: Subset) -> Data:
    result = data.copy()
    result.rows = select_subset(data.rows, subset)
    return result


def get_index_subset(index: Value) -> Subset | None:
    """Return the subset that `index`, a boolean mask or an array of row indexes, selects."""
    data = convert_to_data(index)
    if data is None or not data.has_rows:
        return None
    return data.mask or (data.rows[0][-1] if len(data.rows[0]) > 1 else None)


def slice_rows(data: Data, bounds: Slice, site: Site) -> Data:
    if bounds.is_full:
        return data.copy()
    counters = [bound for bound in (bounds.lower, bounds.upper) if isinstance(bound, Scalar) and bound.loop]
    if counters and counters[0].loop:
        key = (counters[0].loop, bounds.lower in counters, bounds.upper in counters)
        window = take_subset(data.derive(), Subset(key, 0, "filter", site))
        window.kind = "element"
        is_sliding = len(counters) == 2 and counters[0].is_sliding
        return window.add_fits([Fit("lag", "window", data.rows, site)] if is_sliding else [])
    if _is_batch(site.node):
        batch = take_subset(data.derive(), Subset(object(), 0, "filter", site))
        batch.kind = "element"
        return batch
    is_head = bounds.lower in (Constant(None), Constant(0))
    bound = bounds.upper if is_head else bounds.lower
    if bound in (Constant(1), Constant(-1)):
        return data.derive()  # an offset between features and target, not a partition
    if isinstance(bound, Scalar) and bound.length_of:
        path_count = len(bound.length_of)
        if len(data.rows) > path_count and data.rows[:path_count] == bound.length_of:
            result = data.copy()
            result.rows = data.rows[:path_count] if is_head else data.rows[path_count:]
            return result
    return take_subset(data, Subset(get_identity(bound), int(not is_head), "ordered", site))


def _is_batch(node: ast.expr) -> bool:
    """Return whether `node` slices one row or one mini-batch from a computed offset, as in `X[i : i + 1]`."""
    match node:
        case ast.Subscript(
            slice=ast.Slice(lower=ast.expr() as lower, upper=ast.expr() as upper)
            | ast.Tuple(elts=[ast.Slice(lower=ast.expr() as lower, upper=ast.expr() as upper), *_])
        ) if not isinstance(lower, ast.Constant):
            end = ast.unparse(upper)
            return end == f"{ast.unparse(lower)} + 1" or _BATCH_NAME.search(end) is not None
    return False


def build_mask(operands: list[Value], operator: ast.cmpop, result: Data, site: Site) -> Data:
    """Set the `mask` of `result`, the comparison of `operands`. Opposite operators give complements."""
    names = frozenset(column.name for column in result.inputs)
    bounds = tuple(get_identity(item) for item in operands if not (isinstance(item, Data) and item.inputs))
    is_equality = isinstance(operator, ast.Eq | ast.NotEq)
    is_negated = isinstance(operator, ast.Gt | ast.GtE | ast.NotEq | ast.NotIn)
    result.mask = Subset((names, bounds, is_equality), int(is_negated), "filter", site)
    return result


def get_identity(value: Value) -> Hashable:
    """Return a key that is equal for two values only if they are known to be equal."""
    if isinstance(value, Scalar) and value.length_of:
        return "length", hash(value.length_of)  # nesting the rows would make hashing exponential
    return object() if value is None else value


def _is_row_key(key: Key) -> bool:
    match key:
        case Slice() | Scalar(loop=Subset()) | Constant(value=int()):
            return True
        case Data(kind="table"):
            return get_index_subset(key) is not None
        case Data(kind="element"):
            return (subset := get_index_subset(key)) is not None and subset.kind != "filter"
        case Container(items=[Data(kind="element") as item, *_]):
            return get_index_subset(item) is not None
    return False


def _has_row_key_name(node: ast.expr) -> bool:
    key = node.slice if isinstance(node, ast.Subscript) else None
    return isinstance(key, ast.Name) and _ROW_KEY_NAME.match(key.id) is not None


def _select_rows(data: Data, key: Key, site: Site) -> Data:
    match key:
        case Slice():
            return slice_rows(data, key, site)
        case Scalar() | Constant():
            loop = key.loop if isinstance(key, Scalar) else None
            result = take_subset(data, loop or Subset(key, 0, "filter", site))
            result.kind, result.schema, result.inputs = "element", Schema(), frozenset()
            return result
    result = take_subset(data, get_index_subset(key) or Subset(get_identity(key), 0, "filter", site))
    # Indexes that were drawn with replacement duplicate rows.
    fits = [fit for fit, _ in key.taints if fit.name == "choice"] if isinstance(key, Data) else []
    return result.add_fits(fits)


def _get_selection_fits(key: Value) -> list[Fit]:
    data = convert_to_data(key)
    return [fit for fit in data.statistics if fit.kind == "selector"] if data else []
