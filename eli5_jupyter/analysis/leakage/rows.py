"""Symbolic row sets: which rows of which data source a value holds."""

import ast
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from ..location import Location
from ..syntax import SourceUnit

# "shuffled" and "ordered" partition the rows. A "filter" selects rows by a condition or in an unknown way.
type SubsetKind = Literal["source", "shuffled", "ordered", "filter"]

_MAX_PATH_LENGTH = 16
_MAX_PATH_COUNT = 8


@dataclass(frozen=True, slots=True)
class Site:
    """An expression in a cell."""

    unit: SourceUnit
    node: ast.expr

    @property
    def location(self) -> Location:
        cell_number = self.unit.cell.number if self.unit.cell else None
        return Location(cell_number, line=self.node.lineno, end_line=self.node.end_lineno)


@dataclass(frozen=True, slots=True)
class Subset:
    """One part of the partition `key`. Part 0 is conventionally the training set."""

    key: Hashable
    part: int = 0
    kind: SubsetKind = field(default="source", compare=False)
    site: Site | None = field(default=None, compare=False)
    is_fold: bool = field(default=False, compare=False)

    def get_complement(self) -> Subset:
        return replace(self, part=int(not self.part))


# A data source, followed by the subsets that were taken of it.
type Path = tuple[Subset, ...]
# The union of its paths, in order of concatenation.
type Rows = tuple[Path, ...]


# The rows of a Polars expression, which are those of the table that it is later applied to.
EXPRESSION_ROWS: Rows = ((Subset("expression"),),)


def create_source() -> Rows:
    """Return a row set that is unrelated to every other."""
    return ((Subset(object()),),)


def select_subset(rows: Rows, subset: Subset) -> Rows:
    """Return the part `subset` of `rows`."""
    return tuple(path if subset in path else _extend_path(path, subset) for path in rows)


def concatenate_rows(row_sets: Iterable[Rows]) -> Rows:
    return tuple(dict.fromkeys(path for rows in row_sets for path in rows))[:_MAX_PATH_COUNT]


def has_overlap(first: Rows, second: Rows) -> bool:
    """Return whether `first` and `second` are known to share rows."""
    return any(_has_path_overlap(left, right) for left in first for right in second)


def exclude_training_paths(test_rows: Rows, training_rows: Rows) -> Rows:
    """Return `test_rows` without the training rows that were prepended to it, unless none would remain."""
    sources = tuple(path[:-1] if path[-1].kind == "filter" else path for path in training_rows)
    return tuple(path for path in test_rows if not has_overlap((path,), sources)) or test_rows


def find_split(training_rows: Rows, test_rows: Rows) -> Subset | None:
    """Return the subset at which `test_rows` diverges from `training_rows`; None if their sources differ."""
    for training_path in training_rows:
        for test_path in test_rows:
            index = _count_common_subsets(training_path, test_path)
            if 0 < index < len(test_path):
                return test_path[index]
    return None


def find_test_subset(rows: Rows) -> Subset | None:
    """Return the last partition in which `rows` is not the training part."""
    subsets = reversed(rows[0]) if rows else ()
    return next((subset for subset in subsets if subset.part and subset.kind != "filter"), None)


def infer_training_rows(test_rows: Rows) -> Rows:
    """Return the complement of `test_rows` in the partition that `find_test_subset` returns."""
    subset = find_test_subset(test_rows)
    if subset is None:
        return ()
    return tuple(
        (*path[: path.index(subset)], subset.get_complement()) for path in test_rows if subset in path
    )


def _extend_path(path: Path, subset: Subset) -> Path:
    """Append `subset` to `path`. A long path first loses its last filter, or else becomes a new source."""
    if len(path) < _MAX_PATH_LENGTH:
        return (*path, subset)
    index = next((index for index in reversed(range(len(path))) if path[index].kind == "filter"), None)
    return create_source()[0] if index is None else (*path[:index], *path[index + 1 :], subset)


def _count_common_subsets(left: Path, right: Path) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))


def _has_path_overlap(left: Path, right: Path) -> bool:
    index = _count_common_subsets(left, right)
    left, right = left[index:], right[index:]
    if not (left and right):
        return True
    # A filter is independent of a random partition, so it has rows in each part.
    return left[0].key != right[0].key and any(
        partitioned[0].kind == "shuffled" and all(subset.kind == "filter" for subset in filtered)
        for filtered, partitioned in ((left, right), (right, left))
    )
