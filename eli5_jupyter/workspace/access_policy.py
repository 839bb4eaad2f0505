"""The access policy: which files in the workspace may be read."""

import os
import stat
import sys
from functools import cached_property, lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

lazy from jupyter_core import paths as jupyter_paths

from ..masking.masker import Masker
from .errors import WorkspaceError
lazy from ..notebook.model import normalize_output
lazy from .env_files import find_env_secrets
lazy from .file_io import open_text, read_python_source
lazy from .file_types import ENVIRONMENT_MARKERS, find_denial_reason, get_table_format, is_notebook
lazy from .ignore import ELI5IGNORE, IgnoreRules
lazy from .record_detection import SAMPLE_CHARS, detect_record_format
lazy from .table_headers import extract_column_names

_MAX_PATH_CHARS = 1000
_MAX_FILE_BYTES = 500_000
_JUPYTER_DIRECTORY_REASON = "in one of Jupyter's own directories"
# A file name that only a wildcard matches.
_PROBE_NAME = "\x01"


class WorkspaceFile(NamedTuple):
    """A path that the access policy allows."""

    name: str  # relative to the root, with forward slashes
    real_path: str  # absolute, with symlinks resolved
    table_format: str | None  # from the extension of `name` or `real_path`


def format_directory(path: Path) -> str:
    """Return `path` with one trailing separator."""
    return str(path).rstrip(os.sep) + os.sep


def _has_hidden_attribute(directory: str) -> bool:
    """Return whether Windows or macOS marks `directory` as hidden, like `AppData` and `Library`."""
    if sys.platform not in ("win32", "darwin"):
        return False
    status = Path(directory).stat()
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN or flags & stat.UF_HIDDEN)


@lru_cache(maxsize=16)
def _read_column_names(
    file: WorkspaceFile,
    version: tuple[int, ...],
    table_format: str,
    encoding: str | None,
    separator: str | None,
) -> tuple[str, ...]:
    """Return the unmasked column names of `file`. `version` is only part of the cache key."""
    with open_text(file.real_path, file.name, encoding=encoding) as stream:
        sample = stream.read(SAMPLE_CHARS).removeprefix("\ufeff")
    return tuple(extract_column_names(sample, table_format, separator))


class Workspace:
    """One request's view of the directory `root`. A denied path raises `WorkspaceError`.

    Construction passes the secrets of the `.env` files in and above `root` to `mask`.
    """

    def __init__(self, root: Path, masker: Masker) -> None:
        self.root = root
        self.real_root = Path(os.path.realpath(root))
        self.masker = masker
        self._rules_by_directory: dict[Path, IgnoreRules] = {}
        for directory in {root.absolute(), self.real_root}:
            if secrets := set(find_env_secrets(directory)):
                masker.register_secrets(secrets)

    def find_ignore_reason(self, relative_path: str | Path = ".") -> str | None:
        """Return a message naming the `.eli5ignore` line that excludes `relative_path`, or None.

        An invalid `.eli5ignore` excludes its whole directory. A directory also counts as excluded if a
        wildcard such as `*` excludes its content.
        """
        reason = self._find_rule_match(relative_path)
        if reason is None and (self.real_root / relative_path).is_dir():
            return self._find_rule_match(Path(relative_path, _PROBE_NAME))
        return reason

    def is_ignored(self, relative_path: str | Path) -> bool:
        """Return whether an `.eli5ignore` excludes `relative_path`."""
        return self.find_ignore_reason(relative_path) is not None

    def resolve_file(self, relative_path: str) -> WorkspaceFile:
        """Apply the policy to every component of `relative_path`, both as given and as resolved."""
        parsed_path = PureWindowsPath(relative_path)  # accepts both separators, and drives
        if parsed_path.anchor or parsed_path.parts[:1] == ("~",):
            raise WorkspaceError("OUTSIDE_WORKSPACE", "`path` must be relative to the workspace root.")
        if len(relative_path) > _MAX_PATH_CHARS:
            raise WorkspaceError("BAD_ARGUMENT", f"`path` exceeds {_MAX_PATH_CHARS:,} characters.")
        name = Path(os.path.normpath(parsed_path.as_posix())).as_posix()
        try:
            given_path = self.real_root / name
            real_path = Path(os.path.realpath(given_path))
            if name.partition("/")[0] == ".." or not real_path.is_relative_to(self.real_root):
                raise WorkspaceError("OUTSIDE_WORKSPACE", f"{name} resolves outside the workspace root.")
            reason = self._find_path_denial(given_path) or self._find_path_denial(real_path)
            # `realpath` stops at a symlink loop and leaves the rest of the path unresolved.
            if not reason and any(path.is_symlink() for path in (real_path, *real_path.parents)):
                raise WorkspaceError("ELOOP", f"{name} contains a symlink loop.")
        except OSError as error:
            raise WorkspaceError.from_os_error(name, error) from error
        except ValueError as error:
            raise WorkspaceError("BAD_ARGUMENT", "`path` contains an invalid character.") from error
        if reason:
            raise WorkspaceError("DENIED", f"{name} is never read: it is {reason}.")
        if self._find_rule_match(name):  # the rule's text is private, and this message goes to the model
            raise WorkspaceError("DENIED", f"{name} is never read: it is excluded by .eli5ignore.")
        table_format = get_table_format(Path(name).name) or get_table_format(real_path.name)
        return WorkspaceFile(name, str(real_path), table_format)

    def detect_table_format(self, file: WorkspaceFile, encoding: str | None = None) -> str | None:
        """Return the format of the data records in `file`, from its extension or content, or None."""
        if file.table_format or is_notebook(file.real_path):
            return file.table_format
        with open_text(file.real_path, file.name, encoding=encoding) as stream:
            return detect_record_format(stream.read(SAMPLE_CHARS), file.real_path)

    def read_text(self, relative_path: str, max_bytes: int = _MAX_FILE_BYTES) -> str:
        """Return the masked content of a file. Raise `WorkspaceError` if it contains data records."""
        file = self.resolve_file(relative_path)
        if self.detect_table_format(file):
            raise WorkspaceError("DATA_ROWS", f"{file.name} is a table file; its rows are not read.")
        with open_text(file.real_path, file.name, max_bytes) as stream:
            text = normalize_output(stream.read())
        self.masker.learn(text)
        return self.masker(text)

    def read_source(self, relative_path: str, max_bytes: int = _MAX_FILE_BYTES) -> str:
        """Return unmasked Python source for analysis, after passing it to `Masker.learn`."""
        file = self.resolve_file(relative_path)
        if file.table_format:
            raise WorkspaceError("DATA_ROWS", f"{file.name} is a table file; its rows are not read.")
        source = read_python_source(file.real_path, file.name, max_bytes)
        self.masker.learn(source)
        return source

    def read_table_header(
        self, path: str, encoding: str | None = None, separator: str | None = None
    ) -> list[str]:
        """Return the masked column names of a table file, or an empty list if it has no header.

        `encoding` and `separator` are detected if they are None.
        """
        file = self.resolve_file(path)
        table_format = self.detect_table_format(file, encoding)
        if table_format is None:
            return []
        try:
            status = Path(file.real_path).stat()
        except OSError as error:
            raise WorkspaceError.from_os_error(file.name, error) from error
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        names = _read_column_names(file, version, table_format, encoding, separator)
        return [self.masker(name) for name in names]

    def load_ignore_rules(self, directory: Path) -> IgnoreRules:
        """Return the `.eli5ignore` rules of the absolute `directory` and its ancestors."""
        if directory not in self._rules_by_directory:
            is_top = directory.parent == directory
            rules = IgnoreRules(ELI5IGNORE) if is_top else self.load_ignore_rules(directory.parent)
            try:
                self._rules_by_directory[directory] = rules.enter_directory(format_directory(directory))
            except WorkspaceError as error:
                detail = error.message.removeprefix(f"{ELI5IGNORE} ")
                raise WorkspaceError("DENIED", f"{self._format_ignore_path(directory)} {detail}") from error
        return self._rules_by_directory[directory]

    def find_directory_denial(self, directory: str) -> str | None:
        """Return why `directory`, which ends in a separator, is denied regardless of its name, or None."""
        if self._is_jupyter_directory(directory):
            return _JUPYTER_DIRECTORY_REASON
        if any(os.access(directory + marker, os.F_OK) for marker in ENVIRONMENT_MARKERS):
            return "part of an environment"
        return "hidden" if _has_hidden_attribute(directory) else None

    def _find_rule_match(self, relative_path: str | Path) -> str | None:
        # Through a symlink, a path is subject to the rules of more than one directory tree.
        paths = dict.fromkeys(
            (
                os.path.normpath(self.root.absolute() / relative_path),
                os.path.normpath(self.real_root / relative_path),
                os.path.realpath(self.real_root / relative_path),
            )
        )
        try:
            return next(filter(None, (self._describe_rule_match(Path(path)) for path in paths)), None)
        except WorkspaceError as error:
            return error.message

    def _describe_rule_match(self, path: Path) -> str | None:
        if not self.load_ignore_rules(path.parent).groups:
            return None
        for entry in (*reversed(path.parents[:-1]), path):
            entry_text = format_directory(entry) if entry != path or path.is_dir() else str(entry)
            if match := self.load_ignore_rules(entry.parent).find_excluding_rule(entry_text):
                depth, rule = match
                ignore_path = self._format_ignore_path(Path(*entry.parts[:depth]))
                return f"{ignore_path} line {rule.line_number} (`{rule.text}`) excludes it."
        return None

    def _format_ignore_path(self, directory: Path) -> str:
        root = self.real_root if directory == directory.resolve() else self.root.absolute()
        return Path(os.path.relpath(directory / ELI5IGNORE, root)).as_posix()

    def _find_path_denial(self, path: Path) -> str | None:
        current_path = self.real_root
        if self._is_jupyter_directory(format_directory(current_path)):
            return _JUPYTER_DIRECTORY_REASON
        for component in path.relative_to(current_path).parts:
            current_path /= component
            if reason := find_denial_reason(component):
                return reason
            if current_path.is_dir() and (
                reason := self.find_directory_denial(format_directory(current_path))
            ):
                return reason
        return None

    def _is_jupyter_directory(self, directory: str) -> bool:
        return directory.lower().startswith(self._jupyter_directories)

    @cached_property
    def _jupyter_directories(self) -> tuple[str, ...]:
        directories = {
            jupyter_paths.jupyter_config_dir(),
            jupyter_paths.jupyter_data_dir(),
            jupyter_paths.jupyter_runtime_dir(),
            *jupyter_paths.SYSTEM_CONFIG_PATH,
            *jupyter_paths.ENV_CONFIG_PATH,
        }
        return tuple(format_directory(Path(os.path.realpath(path))).lower() for path in directories)
