"""The exception type that is reported to users."""

import logging
import traceback
from typing import Any


class Eli5Error(Exception):
    """An error whose `message` states the cause and the remedy.

    `status` is the corresponding HTTP status code; every host uses the same codes.
    """

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message

    def as_json(self) -> dict[str, Any]:
        """Return the body of the error response."""
        return {"ok": False, "error": self.message}


def log_unexpected_error(error: Exception) -> Eli5Error:
    """Log the type and traceback of `error`, but not its message, which may contain user data."""
    type_name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__package__).error("%s in eli5-jupyter\n%s", type_name, frames)
    return Eli5Error(500, f"eli5-jupyter failed ({type_name}). Retry; if it fails again, please report it.")


def to_eli5_error(error: Exception) -> Eli5Error:
    """Return `error` if it is an `Eli5Error`; otherwise log it and return an error with status 500."""
    return error if isinstance(error, Eli5Error) else log_unexpected_error(error)
