"""Detect strings that must be redacted because they contain a secret."""

from collections.abc import Mapping

lazy from ....masking.names import may_hold_secret

_MIN_SECRET_CHARS = 4


def contains_secret(text: str, namespace: Mapping[str, object]) -> bool:
    """Return whether `text` contains the value of a variable in `namespace` that may hold a secret."""
    return any(
        type(value) is str and len(value) >= _MIN_SECRET_CHARS and value in text and may_hold_secret(name)
        for name, value in list(namespace.items())
        if type(name) is str
    )
