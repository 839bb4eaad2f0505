"""Extract secret values from the `.env` files of a directory and its ancestors."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
lazy from urllib.parse import quote, quote_plus, unquote

lazy from dotenv.parser import parse_stream

from .errors import WorkspaceError
from .file_io import open_text
lazy from ..masking.masker import Masker
lazy from ..masking.names import is_password_name, is_random_string, is_secret_name, may_hold_secret

_ENVIRONMENTS = ("local", "dev", "development", "test", "staging", "prod", "production", "secret", "secrets")
_FILE_NAMES = (".env", ".envrc", "secrets.env", *(f".env.{name}" for name in _ENVIRONMENTS))
_MAX_FILE_BYTES = 1_000_000
_MIN_PASSWORD_CHARS = 4
_MIN_TOKEN_CHARS = 6
_CONSTANT = re.compile(r"(?i)true|false|none|null|\$\{?\w+\}?")
# A number, path, URL, host name or email address.
_ORDINARY_VALUE = re.compile(
    r"[\d.]{1,11}|(?:[~.]{0,2}/|[A-Za-z]:\\|\w+://).*|[\w@.-]+\.[a-z]{2,12}(?::\d+)?"
)
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_ ][a-z]+)*")
_PUBLIC_NAME = re.compile(r"(?i)(?:host|path|dir|file|model|name|bucket|region|version|commit|sha|user)$")


def find_env_secrets(directory: Path) -> Iterator[str]:
    """Yield the secrets in the `.env` files of the absolute `directory` and its ancestors."""
    for ancestor in (directory, *directory.parents):
        for file_name in _FILE_NAMES:
            path = f"{ancestor}{os.sep}{file_name}"
            if os.access(path, os.R_OK):
                with suppress(OSError, WorkspaceError):
                    status = Path(path).stat()
                    if stat.S_ISREG(status.st_mode):
                        yield from _read_secrets(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=64)
def _read_secrets(path: str, version: tuple[int, int]) -> frozenset[str]:
    """Return the secrets in `path` and their escaped forms. `version` is only part of the cache key."""
    # Unlike `dotenv_values`, `parse_stream` logs nothing about malformed lines.
    with open_text(path, Path(path).name, _MAX_FILE_BYTES) as stream:
        bindings = [(item.key, item.value) for item in parse_stream(stream) if item.key and item.value]
    return frozenset(
        form
        for name, value in bindings
        for secret in _extract_secrets(name, value)
        for form in (secret, repr(secret)[1:-1], quote(secret, safe=""), quote_plus(secret), unquote(secret))
    )


def _extract_secrets(name: str, value: str) -> Iterator[str]:
    if _is_secret_value(name, value):
        yield value
    # A URL or connection string can contain a password.
    for start, end in Masker().find_spans(value):
        if end - start >= _MIN_PASSWORD_CHARS:
            yield value[start:end]


def _is_secret_value(name: str, value: str) -> bool:
    if _CONSTANT.fullmatch(value) or name == "PWD":
        return False
    if is_password_name(name) or name.lower().endswith("pass"):
        return len(value) >= _MIN_PASSWORD_CHARS
    if len(value) < _MIN_TOKEN_CHARS or _PUBLIC_NAME.search(name):
        return False
    if is_random_string(value) or "webhook" in name.lower():
        return True
    if _ORDINARY_VALUE.fullmatch(value):
        return False
    is_key_name = is_secret_name(name) or (name.upper().endswith("_KEY") and len(value) >= 16)
    return is_key_name or (may_hold_secret(name) and not _WORDS.fullmatch(value))
