"""What library operations do, read from the TOML files in this directory on first use."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any


@dataclass(frozen=True, slots=True)
class OperationEntry:
    """A row of `operations.toml`, which documents the values of `returns` and `tags`."""

    returns: str = ""
    tags: frozenset[str] = frozenset()
    parameters: tuple[str, ...] = ()  # the positional ones, without `self`


@dataclass(frozen=True, slots=True)
class Equivalent:
    """The canonical spelling of an operation. `parameters` maps parameter names to the canonical ones."""

    name: str
    parameters: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class ApiChange:
    """A removed or renamed API. With `parameter`, only that keyword argument of `name` is affected."""

    name: str
    package: str
    version: str  # the first release without it
    replacement: str = ""  # a qualified name, a parameter name or example code; empty if there is none
    is_rename: bool = False  # whether substituting `replacement` is a complete fix
    parameter: str = ""


_UNKNOWN_ENTRY = OperationEntry()


def _read_table(filename: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(filename).read_text(encoding="utf-8"))


class LibraryTables:
    """Lookups over `operations.toml`, `parameters.toml` and `names.toml`."""

    def __init__(self) -> None:
        table, names = _read_table("operations.toml"), _read_table("names.toml")
        parameters = {
            f"{owner}.{name}": tuple(signature.split())
            for owner, signatures in _read_table("parameters.toml").items()
            for name, signature in signatures.items()
        }
        self.operations: dict[str, OperationEntry] = {}
        for group in table["operations"]:
            for name in (
                f"{owner}.{member}" for owner in group["owners"] for member in group["names"].split()
            ):
                previous = self.operations.get(name, _UNKNOWN_ENTRY)
                returns = (
                    name if group.get("returns") == "instance" else group.get("returns", previous.returns)
                )
                tags = previous.tags.union(group.get("tags", ()))
                self.operations[name] = OperationEntry(returns, tags, parameters.get(name, ()))
        self.attribute_types: Mapping[str, str] = table["attribute_types"]
        self.equivalents = {
            name: Equivalent(row["name"], row.get("parameters", {}))
            for row in table["equivalents"]
            for name in row["spellings"]
        }
        self.import_aliases: Mapping[str, str] = names["import_aliases"]  # "pd" -> "pandas"
        self.dataframe_members = frozenset(names["dataframe_members"].split())
        self._moved_names: Mapping[str, str] = names["moved"]
        self._moved_prefixes = tuple(self._moved_names)
        self._closed_types = frozenset(table["closed_types"])
        self._class_names = {
            (name.partition(".")[0], name.rpartition(".")[2]): name
            for name, entry in self.operations.items()
            if entry.returns == name
        }
        self.mutating_methods = self._collect_short_names("mutates")
        self.argument_mutators = self._collect_short_names("mutates-argument")

    def _collect_short_names(self, tag: str) -> frozenset[str]:
        return frozenset(
            name.rpartition(".")[2] for name, entry in self.operations.items() if tag in entry.tags
        )

    def normalize_name(self, name: str) -> str:
        """Return the current public path of the qualified `name`."""
        if not name.startswith(self._moved_prefixes):
            return name
        normalized = ""
        for component in name.split("."):
            normalized = f"{normalized}.{component}" if normalized else component
            normalized = self._moved_names.get(normalized, normalized)
        return normalized

    def qualify_type(self, package: str, class_name: str) -> str:
        """Return the qualified name of a class that the kernel reports, or "" if it is not listed."""
        name = f"{package}.{class_name}"
        return name if name in self._closed_types else self._class_names.get((package, class_name), "")

    def get_tags(self, name: str) -> frozenset[str]:
        """Return the tags of the function, method or class with the qualified `name`."""
        return self.operations.get(name, _UNKNOWN_ENTRY).tags

    def find_function(self, name: str) -> OperationEntry:
        """Return the entry of a function or class. An unlisted capitalized name counts as a class."""
        if entry := self.operations.get(name):
            return entry
        return OperationEntry(name) if name.rpartition(".")[2][:1].isupper() else _UNKNOWN_ENTRY

    def find_method(self, owner: str, method: str) -> OperationEntry:
        """Return the entry of `method` on the type `owner`, falling back to the entries for any type."""
        if entry := self.operations.get(f"{owner}.{method}"):
            return entry
        if owner in self._closed_types:
            return _UNKNOWN_ENTRY
        entry = self.operations.get(f"?.{method}", _UNKNOWN_ENTRY)
        if "transform" in entry.tags and "array-output" in self.get_tags(owner):
            return OperationEntry("numpy.ndarray", entry.tags, entry.parameters)
        if method.startswith("predict") and owner.startswith("sklearn."):
            return OperationEntry("numpy.ndarray", entry.tags, entry.parameters)
        return entry


@cache
def load_tables() -> LibraryTables:
    """Return the shared tables."""
    return LibraryTables()


@cache
def load_api_changes() -> Mapping[tuple[str, str], ApiChange]:
    """Return the rows of `api_changes.toml` by (name, parameter)."""
    changes = (
        ApiChange(package=package, **row)
        for package, rows in _read_table("api_changes.toml").items()
        for row in rows
    )
    return {(change.name, change.parameter): change for change in changes}


def find_api_change(name: str, parameter: str = "") -> ApiChange | None:
    """Return the removal of the qualified `name`, as it is spelled in old code, or of its `parameter`."""
    return load_api_changes().get((name, parameter))
