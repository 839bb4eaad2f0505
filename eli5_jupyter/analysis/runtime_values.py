"""Typed view of the reply from `hosts.kernel.introspection`.

Content of the user's data has the type `DataValue`, or is a `Value.scalar` with `is_data` set, or is in
`Value.keys`. Counts, shapes, dtypes and column names are metadata.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec

from . import messages

FORMAT_VERSION = 1

# A column name or dict key. None represents a label of any other type.
type Label = str | int | None


@dataclass(frozen=True)
class DataValue(messages.DataValue):
    """One item of the user's data. As a `Message` parameter, it renders as `literal` or is withheld."""

    value: object = field(default=None, repr=False, kw_only=True)
    literal: str = field(repr=False)  # such as `'?'`, `-999` or `2024-01-31`; `…` if too long or secret
    count: int = 0  # occurrences among the profiled rows; 0 for a minimum, maximum or class label

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", self.literal)


@dataclass(frozen=True)
class ColumnProfile:
    """Statistics of one column. All counts refer to `DataProfile.profiled_row_count` rows."""

    name: Label = None  # the column's position for a 2-D array
    dtype: str = ""
    kind: str = "other"  # of the non-missing values: number, text, boolean, datetime, mixed or other
    item_types: list[str] = field(default_factory=list)  # of the non-missing values of an object column
    missing_count: int = 0  # None, NaN, NaT, NA and null
    distinct_count: int | None = None  # excludes missing values; None if counting could run user code
    duplicate_count: int | None = None  # non-missing rows that repeat an earlier value
    value_counts: list[DataValue] = field(default_factory=list)  # the 20 most frequent, descending
    placeholders: list[DataValue] = field(default_factory=list)  # such as '?', 'N/A', '' and -999
    minimum: DataValue | None = None  # finite numbers and datetimes only
    maximum: DataValue | None = None
    # Numbers only.
    infinite_count: int = 0
    negative_count: int = 0
    zero_count: int = 0
    fractional_count: int = 0  # finite values that are not whole numbers
    # Strings only. None means not computed.
    numeric_count: int | None = None  # strings that `float` accepts
    non_numeric_count: int | None = None
    non_numeric_examples: list[DataValue] = field(default_factory=list)  # up to 5, most frequent first
    non_date_count: int | None = None  # None unless most strings are dates
    non_date_examples: list[DataValue] = field(default_factory=list)
    date_formats: list[DataValue] = field(default_factory=list)  # one example per layout, with its row count
    padded_count: int = 0  # strings with leading or trailing whitespace


@dataclass(frozen=True)
class IndexProfile:
    """The row labels of a pandas object."""

    kind: str = ""  # the class name, such as RangeIndex, Index, DatetimeIndex or MultiIndex
    dtype: str = ""
    is_unique: bool | None = None  # None if unknown
    minimum: DataValue | None = None  # None if only a sample was read, except for a RangeIndex
    maximum: DataValue | None = None
    labels: list[DataValue] = field(default_factory=list)  # the first 50


@dataclass(frozen=True)
class DataProfile:
    """Statistics of a pandas or Polars table or series, or a NumPy array, at the time of the request.

    A series, a 1-D array and a flattened array of 3 or more dimensions have one column.
    """

    row_count: int = 0
    profiled_row_count: int = 0
    columns: list[ColumnProfile] = field(default_factory=list)
    has_all_columns: bool = True  # False if the time or column limit was reached
    index: IndexProfile | None = None

    @property
    def is_sample(self) -> bool:
        """Whether counts cover a sample only. A fact must then say so, and a count of 0 proves nothing."""
        return self.profiled_row_count < self.row_count

    def get_column(self, label: object) -> ColumnProfile | None:
        """Return the profile of the only column named `label`."""
        matches = [column for column in self.columns if column.name == label]
        return matches[0] if len(matches) == 1 else None


@dataclass(frozen=True)
class EstimatorInfo:
    """The state of a scikit-learn estimator or of a subclass from another library."""

    kind: str = ""  # classifier, regressor, clusterer, transformer, or empty if unknown
    is_fitted: bool | None = None  # None if only the estimator's own code could tell, or it is stateless
    feature_count: int | None = None
    feature_names: list[str] | None = None  # the first 500
    class_count: int | None = None
    classes: list[DataValue] = field(default_factory=list)  # the first 50
    parameters: dict[str, str] = field(default_factory=dict)  # scalar hyperparameters, as literals
    steps: list[str] = field(default_factory=list)  # the class names of a Pipeline's steps


@dataclass(frozen=True)
class LayerInfo:
    """One PyTorch or Keras layer without sublayers. The order is that of definition, not of execution."""

    name: str = ""  # such as `encoder.0`; empty if the variable is the layer itself
    type: str = ""  # such as Linear, Conv2d or Dense
    input_size: int | None = None  # features or channels
    output_size: int | None = None
    dtype: str = ""  # of the weights
    device: str = ""


@dataclass(frozen=True)
class Value:
    """The description of one object. Fields other than `type` and `package` are set for known types only."""

    type: str
    package: str = ""
    scalar: str = ""  # as a literal
    is_data: bool = False  # `scalar` is not written in the notebook's code, so it may come from the data
    length: int | None = None
    item_types: list[str] = field(default_factory=list)  # of the first items, or of a dict's first keys
    item_lengths: list[int] = field(default_factory=list)  # distinct lengths of the first nested sequences
    keys: list[Label] | None = None  # the first 500 of a dict; only in the frames of a KeyError
    shape: list[int] | None = None
    dtype: str = ""
    device: str = ""
    requires_grad: bool = False
    name: Label = None  # of a Series
    columns: list[Label] | None = None  # the first 500
    dtypes: list[str] = field(default_factory=list)
    index: str = ""  # the dtype of the row labels; empty for the default RangeIndex
    index_name: str = ""
    is_column: bool = False  # any other Series may also be a row, or one aggregate per column
    module: str = ""  # a module's name, or the dotted target of an unresolved `lazy import`
    file: str = ""  # of a module that is not a library
    doc: str = ""
    parameters: list[str] | None = None
    profile: DataProfile | None = None  # None while the kernel is busy, or past the time limit
    estimator: EstimatorInfo | None = None
    layers: list[LayerInfo] = field(default_factory=list)

    @property
    def all_columns(self) -> list[Label] | None:
        """The column names, if all of them are known."""
        is_complete = self.columns is not None and self.shape and self.shape[-1] == len(self.columns)
        return self.columns if is_complete and None not in (self.columns or ()) else None

    def column(self, label: object) -> Value | None:
        """Return the Series for the only column named `label`, with that column's profile."""
        matches = [pair for pair in zip(self.columns or (), self.dtypes, strict=False) if pair[0] == label]
        if len(matches) != 1 or not self.shape:
            return None
        profile = None
        if self.profile and (column_profile := self.profile.get_column(label)):
            profile = replace(self.profile, columns=[column_profile], has_all_columns=True)
        name, dtype = matches[0]
        return Value(
            "Series",
            self.package,
            shape=self.shape[:1],
            dtype=dtype,
            name=name,
            index=self.index,
            is_column=True,
            profile=profile,
        )


@dataclass(frozen=True)
class RuntimeFrame:
    """A stack frame in the user's code, with its values at the time of the exception or warning."""

    line: str = ""  # stripped
    function: str = ""
    expression: str = ""  # the subexpression that was being evaluated
    values: Mapping[str, Value] = field(default_factory=dict)
    line_number: int = 0  # in the cell or file as it was executed
    file: str = ""  # empty for a cell
    cell_id: str = ""  # of the cell that contains `line`, if known
    execution_count: int | None = None  # of that cell


@dataclass(frozen=True)
class RuntimeException:
    """The summary of an exception. `type` is empty if there is none."""

    type: str = ""
    run: str = ""  # the execution that raised it, such as In[3]; empty for a widget callback
    cell_id: str = ""
    message: str = ""  # only if the exception's single argument is a string; may quote data
    frames: list[RuntimeFrame] = field(default_factory=list)  # outermost first
    bases: list[str] = field(default_factory=list)  # the names of the exception's base classes
    library_function: str = ""  # the qualified name of the library function that the user's frame called
    group_type: str = ""  # set if this is the first leaf of an exception group
    cause: RuntimeException | None = None  # `__cause__` or `__context__`, if it has a user frame
    # AttributeError only: the missing name, the object that lacks it, and that object's attribute names.
    attribute: str = ""
    owner: Value = Value("")
    attributes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RuntimeWarningRecord:
    """A displayed warning, with the user's frames on the stack when it was issued."""

    category: str = ""
    message: str = ""  # may quote data
    run: str = ""
    cell_id: str = ""
    frames: list[RuntimeFrame] = field(default_factory=list)  # outermost first


@dataclass(frozen=True)
class VariableChange:
    """A variable that a cell mentions, before and after one execution. None means undefined.

    Snapshots hold the type, length, shape, columns, dtypes and estimator state, but no scalar or profile.
    An in-place edit of the items therefore leaves them equal.
    """

    before: Value | None = None
    after: Value | None = None
    is_rebound: bool = False  # the name refers to another object afterwards
    identity: int = 0  # `id` afterwards; equal for aliases within one execution


@dataclass(frozen=True)
class ExecutionRecord:
    """One execution of a cell. A cell that ran twice has two records."""

    serial: int = 0  # larger is later
    cell_id: str = ""  # empty if the client sent none
    execution_count: int | None = None
    checksum: int = 0  # `compute_checksum` of the executed source
    error_type: str = ""  # empty if the cell succeeded
    error_line_number: int = 0  # the cell's line that failed; 0 if unknown
    variables: Mapping[str, VariableChange] = field(default_factory=dict)  # those in `RuntimeValues.values`


@dataclass(frozen=True)
class RuntimeExecution:
    """The latest execution of a cell."""

    order: int
    checksum: int
    times: int  # consecutive executions of the same source
    earlier: int  # executions with at least this `order` came after this cell's previous execution


@dataclass(frozen=True)
class RuntimeValues:
    """One reply. Every field is empty if the kernel sent none."""

    # By expression, such as `df` or `a.b['c']`: the requested names and those they were derived from.
    values: Mapping[str, Value] = field(default_factory=dict)
    overview: Mapping[str, Value] = field(default_factory=dict)  # the newest variables, on request
    variables: Mapping[str, str] = field(
        default_factory=dict
    )  # type names of the newest 1,000 user variables
    errors: list[RuntimeException] = field(default_factory=list)  # oldest first
    warnings: list[RuntimeWarningRecord] = field(default_factory=list)  # oldest first
    history: list[ExecutionRecord] = field(default_factory=list)  # the last 300, oldest first
    runs: Mapping[str, RuntimeExecution] = field(default_factory=dict)  # by cell id
    versions: Mapping[str, str] = field(default_factory=dict)  # by imported top-level module, and `python`
    is_busy: bool = False  # a cell was running, so there are no profiles
    paths: list[str] = field(default_factory=list)
    cwd: str = ""

    @classmethod
    def read(cls, reply: object, private_names: Set[str]) -> Self:
        """Parse `reply`, treating one of another format or shape as empty.

        String scalars of `private_names` are removed. The name `*` matches every variable.
        """
        if not isinstance(reply, dict) or reply.get("format") != FORMAT_VERSION:
            return cls()
        try:
            parsed = msgspec.convert(reply, cls)
        except msgspec.ValidationError, RecursionError, UnicodeError:
            return cls()
        return _redact_scalars(parsed, private_names) if private_names else parsed

    def get_changes(self, name: str) -> list[tuple[ExecutionRecord, VariableChange]]:
        """Return the recorded executions that mention the variable `name`, oldest first."""
        return [(record, record.variables[name]) for record in self.history if name in record.variables]


def _redact_scalars[Values: RuntimeValues](parsed: Values, private_names: Set[str]) -> Values:
    def redact_values(values: Mapping[str, Value]) -> dict[str, Value]:
        return {
            path: replace(value, scalar="")
            if value.type == "str" and not private_names.isdisjoint((path, "*"))
            else value
            for path, value in values.items()
        }

    def redact_frames(record: Any) -> Any:
        frames = [replace(frame, values=redact_values(frame.values)) for frame in record.frames]
        cause = getattr(record, "cause", None)
        return replace(record, frames=frames, **({"cause": redact_frames(cause)} if cause else {}))

    return replace(
        parsed,
        values=redact_values(parsed.values),
        overview=redact_values(parsed.overview),
        errors=[*map(redact_frames, parsed.errors)],
        warnings=[*map(redact_frames, parsed.warnings)],
    )
