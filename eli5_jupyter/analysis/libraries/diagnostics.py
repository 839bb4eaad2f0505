"""The tables of known exceptions and warnings, and of attributes that are accessed on the wrong class."""

from collections.abc import Mapping
from functools import cache

import msgspec

from . import _read_table


class KnownDiagnostic(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A row of `diagnostics.toml`, which documents the fields."""

    pattern: str
    operation: str = ""
    fix: str = ""
    keywords: Mapping[str, str] = {}


class AttributeTable(msgspec.Struct, frozen=True):
    """The content of `attributes.toml`."""

    described_types: frozenset[str]
    accessors: Mapping[str, frozenset[str]]
    equivalents: Mapping[str, Mapping[str, str]]


@cache
def load_known_diagnostics(trigger: str) -> Mapping[str, KnownDiagnostic]:
    """Return the rows for `trigger`, "exception" or "warning", by their catalogue key."""
    return msgspec.convert(_read_table("diagnostics.toml")[trigger], dict[str, KnownDiagnostic])


@cache
def load_attribute_table() -> AttributeTable:
    table = _read_table("attributes.toml")
    table["accessors"] = {name: members.split() for name, members in table["accessors"].items()}
    return msgspec.convert(table, AttributeTable)
