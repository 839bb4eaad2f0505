"""The names that the leakage analysis recognizes, from `libraries/leakage.toml`."""

import tomllib
from functools import cache
from importlib.resources import files

from .. import libraries

_TABLE = tomllib.loads(files(libraries).joinpath("leakage.toml").read_text(encoding="utf-8"))

TRANSFORMER_KINDS: frozendict[str, str] = frozendict(
    {name: kind for kind, names in _TABLE["transformers"].items() for name in names.split()}
)


@cache
def get_names(group: str) -> frozenset[str]:
    """Return the entry `group` of the `[names]` table."""
    return frozenset(_TABLE["names"][group].split())
