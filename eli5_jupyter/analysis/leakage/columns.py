"""Symbolic column sets: which columns a table holds, and which columns each was computed from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

_MAX_TRACKED_COLUMNS = 200


@dataclass(frozen=True, slots=True)
class Column:
    """One version of the column `name`. `inputs` are the columns that it was computed from, row by row."""

    name: str
    version: object
    inputs: frozenset[Column] = field(default=frozenset(), compare=False)


@dataclass(frozen=True, slots=True)
class Schema:
    """All columns of `source` except `names`, or with `is_selection`, only `names`."""

    source: object = field(default_factory=object)
    names: frozenset[str] = frozenset()
    is_selection: bool = False
    assigned: frozendict[str, Column] = frozendict()
    has_dummies: bool = False  # whether a column may have been replaced by columns named `<name>_<value>`

    def __contains__(self, column: Column) -> bool:
        return (column.name in self.names) == self.is_selection and self.get_column(column.name) == column

    def get_column(self, name: str) -> Column:
        return self.assigned.get(name) or Column(name, self.source)

    def iter_assigned_columns(self) -> Iterator[Column]:
        return (column for column in self.assigned.values() if column in self)

    def select_columns(self, names: Iterable[str]) -> Schema:
        return replace(self, names=frozenset(names), is_selection=True)

    def drop_columns(self, names: list[str]) -> Schema:
        if self.has_dummies:
            names = [
                *names,
                *(name[:index] for name in names for index, char in enumerate(name) if char == "_"),
            ]
        remaining = self.names.difference(names) if self.is_selection else self.names.union(names)
        return replace(self, names=remaining) if len(remaining) < _MAX_TRACKED_COLUMNS else Schema()

    def assign_column(self, name: str, inputs: frozenset[Column]) -> Schema:
        if len(self.assigned) >= _MAX_TRACKED_COLUMNS:
            return Schema()
        names = self.names | {name} if self.is_selection else self.names - {name}
        return replace(self, names=names, assigned=self.assigned | {name: Column(name, object(), inputs)})
