"""The error raised when a file cannot or must not be read."""

import errno
from typing import Self


class WorkspaceError(Exception):
    """A failed read. `reason` is a machine-readable code; `message` is shown to the user and the model."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message

    @classmethod
    def from_os_error(cls, name: str, error: OSError) -> Self:
        """Convert `error`, reporting the file as `name` so that no absolute path is disclosed."""
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return cls("ENOENT", f"{name} does not exist.")
        code = errno.errorcode.get(error.errno or 0, "READ_FAILED")
        return cls(code, f"{name} could not be read: {error.strerror}.")
