"""The abstract values of the leakage analysis. `None` is a value about which nothing is known."""

import ast
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from ..syntax import SourceUnit
from .columns import Column, Schema
from .rows import Rows, Site, Subset, concatenate_rows, create_source

type Value = Data | Constant | Scalar | Container | Reference | Closure | Instance | Estimator | None
# A fit, and the column that it influenced; None stands for any column.
type Taint = tuple[Fit, str | None]
# "element" is one row, "labels" a list of column names, "window" the result of `rolling` or `resample`.
type DataKind = Literal["table", "element", "statistic", "labels", "groups", "window"]

MAX_ITEM_COUNT = 64
_MAX_TAINT_COUNT = 48


@dataclass(eq=False, slots=True)
class Fit:
    """A computation that combines information from all of `rows`."""

    kind: str  # a key of `[transformers]` in `leakage.toml`, "statistic" or "lag"
    name: str
    rows: Rows
    site: Site
    previous_rows: Rows = ()  # the rows of the same transformer's previous fit


@dataclass(eq=False, slots=True)
class Training:
    """One call that fits a model."""

    model_name: str
    features: Data
    site: Site
    is_supervised: bool


@dataclass(eq=False, slots=True)
class Data:
    """An array, table or column. In-place operations mutate it, so aliases see them."""

    rows: Rows = field(default_factory=create_source)
    taints: tuple[Taint, ...] = ()
    kind: DataKind = "table"
    schema: Schema = field(default_factory=Schema)
    inputs: frozenset[Column] = frozenset()  # for a single column: itself or its source columns
    statistics: tuple[Fit, ...] = ()  # they become taints once this value is applied to a table
    mask: Subset | None = None  # the rows that this value selects as a boolean index
    prediction: tuple[Training | None, Data] | None = None  # the model and the features that produced it

    def copy(self) -> Data:
        return Data(
            self.rows,
            self.taints,
            self.kind,
            self.schema,
            self.inputs,
            self.statistics,
            self.mask,
            self.prediction,
        )

    def derive(self) -> Data:
        """Return a value with the same rows and taints, whose columns are unknown."""
        return Data(self.rows, self.taints, self.kind, statistics=self.statistics, prediction=self.prediction)

    def add_taints(self, taints: Iterable[Taint]) -> Data:
        self.taints = tuple(dict.fromkeys((*self.taints, *taints)))[-_MAX_TAINT_COUNT:]
        return self

    def add_fits(self, fits: Iterable[Fit]) -> Data:
        return self.add_taints((fit, None) for fit in fits)

    def add_statistics(self, fits: Iterable[Fit]) -> Data:
        self.statistics = tuple(dict.fromkeys((*self.statistics, *fits)))[-_MAX_TAINT_COUNT:]
        return self

    def overwrite(self, other: Data) -> None:
        self.rows, self.taints, self.schema, self.inputs = (
            other.rows,
            other.taints,
            other.schema,
            other.inputs,
        )

    @property
    def has_rows(self) -> bool:
        return bool(self.rows) and self.kind not in ("statistic", "labels")


@dataclass(frozen=True, slots=True)
class Constant:
    value: Hashable


@dataclass(eq=False, slots=True)
class Scalar:
    """An unknown number: the length of `length_of`, or a function of the counter of the loop `loop`."""

    length_of: Rows = ()
    loop: Subset | None = None
    is_sliding: bool = False  # whether the loop counter advances by one


@dataclass(eq=False, slots=True)
class Container:
    """A list, tuple, set or, with `keys`, dict. Unless `is_exact`, `items` are only representative."""

    items: list[Value]
    is_exact: bool = True
    keys: list[Value] | None = None
    data: Data | None = None  # see `require_data`


@dataclass(frozen=True, slots=True)
class Reference:
    """An imported or built-in module, class or function."""

    name: str


@dataclass(eq=False, slots=True)
class Scope:
    variables: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    global_names: set[str] = field(default_factory=set)


@dataclass(eq=False, slots=True)
class Closure:
    """A function or class that the notebook defines."""

    node: ast.FunctionDef | ast.Lambda | ast.ClassDef
    unit: SourceUnit
    scope: Scope


@dataclass(eq=False, slots=True)
class Instance:
    """An instance of a class that the notebook defines."""

    attributes: dict[str, Value]


@dataclass(eq=False, slots=True)
class Estimator:
    """An instance of a library class."""

    name: str
    kind: str = "model"  # or "stateless", "search", "splitter", or the `kind` of its fits
    is_pipeline: bool = False
    shuffles: bool = False  # a splitter, or the splitter of a search
    fit: Fit | None = None
    training: Training | None = None


@dataclass(slots=True)
class Call:
    """A call of the function or method with the unqualified `name`."""

    name: str
    positional: list[Value]
    keywords: dict[str, Value]
    site: Site

    def get_argument(self, index: int | None, *names: str) -> Value:
        """Return the keyword argument with one of `names`, or else the positional one at `index`."""
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        return self.positional[index] if index is not None and index < len(self.positional) else None

    def get_literal(self, index: int | None, name: str, default: object = None) -> object:
        """Return the constant argument `name`: `default` if it is absent, and `...` if it is not constant."""
        if name not in self.keywords and (index is None or index >= len(self.positional)):
            return default
        argument = self.get_argument(index, name)
        return argument.value if isinstance(argument, Constant) else ...

    @property
    def arguments(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]


def convert_to_data(value: Value, depth: int = 3) -> Data | None:
    """Return `value` as data. A container becomes the concatenation of its items, down to `depth` levels."""
    if isinstance(value, Data):
        return value
    if not (isinstance(value, Container) and depth):
        return None
    items = [data for item in value.items[:12] if (data := convert_to_data(item, depth - 1))]
    if not items:
        return None
    tables = [item for item in items if item.has_rows]
    result = (tables or items)[0].derive()
    if tables:
        result.kind = "table"
        result.rows = tables[0].rows if value.keys else concatenate_rows(item.rows for item in tables)
        return result.add_taints(taint for item in tables[1:] for taint in item.taints)
    return result.add_statistics(fit for item in items for fit in item.statistics)


def require_data(value: Value) -> Data:
    """Return `value` as data. A container of unknown items is a data source of its own."""
    if data := convert_to_data(value):
        return data
    if not isinstance(value, Container):
        return Data()
    value.data = value.data or Data()
    return value.data


def get_labels(value: Value) -> list[str] | None:
    """Return the strings in `value`, a string or an exact list of strings; otherwise None."""
    items = value.items if isinstance(value, Container) and value.is_exact and not value.keys else [value]
    labels = [item.value for item in items if isinstance(item, Constant) and isinstance(item.value, str)]
    return labels if len(labels) == len(items) else None


def combine_values(values: Iterable[Value]) -> Data | None:
    """Return the result of an elementwise operation on `values`, or None if none of them is data."""
    operands = [value for value in values if isinstance(value, Data)]
    if not operands:
        return None
    # An operand that was never subset may be a scalar of unknown origin.
    first = max(
        operands, key=lambda operand: (operand.has_rows, operand.has_rows and len(operand.rows[0]) > 1)
    )
    result = first.copy()
    result.mask = None
    for operand in operands:
        if operand is first:
            continue
        if not result.has_rows:
            result.add_statistics(operand.statistics)
        elif operand.has_rows:
            result.add_taints(operand.taints)
            result.inputs = frozenset([*result.inputs, *operand.inputs][:MAX_ITEM_COUNT])
            result.schema = Schema()
        else:
            result.add_fits(operand.statistics)
    return result
