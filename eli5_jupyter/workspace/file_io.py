"""Open and decode files. This module applies neither the access policy nor masking."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
lazy import tokenize

lazy import chardet

from .errors import WorkspaceError
lazy from ..notebook.model import Notebook, parse_notebook

MAX_NOTEBOOK_BYTES = 100_000_000
_SAMPLE_BYTES = 1_000_000
# Without O_NONBLOCK, opening a named pipe blocks until it has a writer.
OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def _detect_encoding(file: BinaryIO, name: str) -> str:
    sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
    file.seek(0)
    # An ASCII sample must be read as UTF-8: the rest of the file may not be ASCII.
    encoding = chardet.detect(
        sample,
        max_bytes=2 * _SAMPLE_BYTES,
        compat_names=False,
        exclude_encodings=("hz", "utf-7"),
    )["encoding"]
    if encoding is None:
        raise WorkspaceError("BINARY", f"{name} is not text.")
    return "utf-8" if encoding == "ascii" else encoding


def decode_text(data: bytes) -> str:
    """Decode `data` with `\\n` line endings. Raise `WorkspaceError` if it is binary."""
    file = io.BytesIO(data)
    return io.TextIOWrapper(file, _detect_encoding(file, "The input"), "replace").read()


@contextmanager
def _open_regular_file(path: str | Path, name: str, max_bytes: int | None) -> Iterator[BinaryIO]:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            file_type = "a directory" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
            raise WorkspaceError("NOT_A_FILE", f"{name} is {file_type}, not a file.")
        if max_bytes is not None and status.st_size > max_bytes:
            message = f"{name} has {status.st_size:,} bytes; the limit is {max_bytes:,}."
            raise WorkspaceError("FILE_TOO_LARGE", message)
        with os.fdopen(os.open(path, OPEN_FLAGS), "rb") as file:
            yield file
    except OSError as error:
        raise WorkspaceError.from_os_error(name, error) from error


@contextmanager
def open_text(
    path: str | Path, name: str, max_bytes: int | None = None, encoding: str | None = None
) -> Iterator[io.TextIOWrapper]:
    """Open `path` as text, detecting `encoding` if it is None. Raise `WorkspaceError`, mentioning `name`."""
    with _open_regular_file(path, name, max_bytes) as file:
        try:
            stream = io.TextIOWrapper(file, encoding or _detect_encoding(file, name), "replace")
            with stream:
                yield stream
        except (UnicodeError, LookupError) as error:
            if encoding is None:
                raise
            raise WorkspaceError("READ_FAILED", f"{name} cannot be decoded as {encoding!r}.") from error


def read_bytes(path: str | Path, name: str, max_bytes: int) -> bytes:
    """Return the content of `path`. Raise `WorkspaceError`, mentioning `name`."""
    with _open_regular_file(path, name, max_bytes) as file:
        return file.read()


def read_python_source(path: str | Path, name: str, max_bytes: int) -> str:
    """Decode `path` as the interpreter does. Raise `WorkspaceError`, mentioning `name`."""
    try:
        with _open_regular_file(path, name, max_bytes), tokenize.open(path) as stream:
            return stream.read()
    except (SyntaxError, UnicodeError) as error:
        raise WorkspaceError("READ_FAILED", f"{name} is not UTF-8 or in its declared encoding.") from error


def read_notebook(path: str | Path, name: str | None = None) -> Notebook:
    """Read the notebook at `path`, in any format version. Raise `WorkspaceError`, mentioning `name`."""
    name = name or Path(path).name
    with _open_regular_file(path, name, MAX_NOTEBOOK_BYTES) as file:
        try:
            return parse_notebook(file.read())
        except UnicodeDecodeError as error:
            message = f"{name} is not valid UTF-8 at byte {error.start:,}. Save it with the UTF-8 encoding."
            raise WorkspaceError("READ_FAILED", message) from error
        except ValueError as error:
            raise WorkspaceError("READ_FAILED", f"{name} is not a valid notebook: {error}.") from error
