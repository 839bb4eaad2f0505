"""Traverse the files that the access policy allows."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from .access_policy import Workspace, WorkspaceFile, format_directory
from .errors import WorkspaceError
lazy from .file_types import find_denial_reason, get_table_format
lazy from .ignore import GITIGNORE, IgnoreRules

type PathFilter = Callable[[str], bool]

# Entries are sorted one batch at a time, so that a huge directory is never loaded entirely.
_BATCH_SIZE = 2000
_DENIED = "hidden, secret, environment or named in .eli5ignore"


class _Directory(NamedTuple):
    name: str  # relative to the root; empty or ending in a slash
    real_path: str
    eli5ignore: IgnoreRules
    gitignore: IgnoreRules


class FileWalker:
    """Iterate over the files of `workspace` breadth-first, and count the skipped entries by cause.

    `check_cancelled` is called for each entry and raises to stop. `file_filter` and `directory_filter`
    receive relative paths; that of a directory ends in a slash.
    """

    def __init__(
        self,
        workspace: Workspace,
        check_cancelled: Callable[[], None] = lambda: None,
        file_filter: PathFilter | None = None,
        directory_filter: PathFilter | None = None,
        use_gitignore: bool = True,
    ) -> None:
        self._workspace, self._check_cancelled, self._use_gitignore = (
            workspace,
            check_cancelled,
            use_gitignore,
        )
        self._file_filter, self._directory_filter = file_filter, directory_filter
        self.file_count = 0
        self.skip_counts: Counter[str] = Counter()
        self.skip_examples: dict[str, str] = {}  # never contains a denied path

    def record_skip(self, cause: str, name: str | None = None) -> None:
        """Count a skipped entry, and keep the first `name` for each `cause` as an example."""
        self.skip_counts[cause] += 1
        if name:
            self.skip_examples.setdefault(cause, name)

    def __iter__(self) -> Iterator[WorkspaceFile]:
        root = Path(self._workspace.resolve_file(".").real_path)
        try:
            eli5ignore = self._workspace.load_ignore_rules(root)
        except WorkspaceError as error:  # its message quotes a private rule
            raise WorkspaceError("DENIED", "The workspace has an invalid .eli5ignore file.") from error
        gitignore = _load_ancestor_gitignores(root) if self._use_gitignore else IgnoreRules(GITIGNORE)
        queue = deque([_Directory("", format_directory(root), eli5ignore, gitignore)])
        while queue:
            self._check_cancelled()
            directory = queue.popleft()
            try:
                for file in self._scan_directory(directory, queue):
                    self.file_count += 1
                    yield file
            except OSError as error:
                if not directory.name:
                    raise WorkspaceError.from_os_error("The workspace root", error) from error
                self.record_skip("unreadable", directory.name)

    def _scan_directory(self, directory: _Directory, queue: deque[_Directory]) -> Iterator[WorkspaceFile]:
        if self._use_gitignore:
            with suppress(WorkspaceError):  # an unreadable .gitignore only widens the search
                directory = directory._replace(
                    gitignore=directory.gitignore.enter_directory(directory.real_path)
                )
        with os.scandir(directory.real_path) as entries:
            while batch := sorted(islice(entries, _BATCH_SIZE), key=attrgetter("name")):
                for entry in batch:
                    self._check_cancelled()
                    name = directory.name + entry.name
                    if entry.is_dir(follow_symlinks=False):
                        queue.extend(self._visit_subdirectory(directory, entry, name + "/"))
                    elif entry.is_symlink():
                        yield from self._visit_symlink(directory, entry, name)
                    elif self._is_included(directory, entry.name, name, entry.path, self._file_filter):
                        if entry.is_file():
                            yield WorkspaceFile(name, entry.path, get_table_format(entry.name))
                        else:
                            self.record_skip("not a regular file", name)

    def _is_included(
        self, parent: _Directory, base_name: str, name: str, real_path: str, path_filter: PathFilter | None
    ) -> bool:
        if path_filter and not path_filter(name):
            return False
        if find_denial_reason(base_name) or parent.eli5ignore.is_excluded(real_path):
            self.record_skip(_DENIED)
            return False
        if self._use_gitignore and (
            parent.gitignore.is_excluded(real_path) or (base_name, name[-1]) == ("dist", "/")
        ):
            self.record_skip("dist or named in .gitignore", name)
            return False
        return True

    def _visit_subdirectory(
        self, parent: _Directory, entry: os.DirEntry[str], name: str
    ) -> Iterator[_Directory]:
        real_path = entry.path + os.sep
        if not self._is_included(parent, entry.name, name, real_path, self._directory_filter):
            return
        with suppress(WorkspaceError):  # an invalid .eli5ignore excludes its whole directory
            if not entry.is_junction() and not self._workspace.find_directory_denial(real_path):
                yield _Directory(
                    name, real_path, parent.eli5ignore.enter_directory(real_path), parent.gitignore
                )
                return
        self.record_skip(_DENIED)

    def _visit_symlink(
        self, parent: _Directory, entry: os.DirEntry[str], name: str
    ) -> Iterator[WorkspaceFile]:
        try:
            if entry.is_dir():
                if self._is_included(
                    parent, entry.name, name + "/", entry.path + os.sep, self._directory_filter
                ):
                    self.record_skip("links to directories", name)
            elif self._is_included(parent, entry.name, name, entry.path, self._file_filter):
                file = self._workspace.resolve_file(name)
                if entry.is_file():
                    yield file
                else:
                    self.record_skip("not a regular file", name)
        except WorkspaceError, OSError:
            self.record_skip("refused links", name)


def _load_ancestor_gitignores(root: Path) -> IgnoreRules:
    """Return the rules of the ancestors of `root` that are inside its git repository."""
    rules, directories = IgnoreRules(GITIGNORE), [root, *root.parents]
    top_index = next((index for index, path in enumerate(directories) if (path / ".git").exists()), 0)
    for directory in directories[top_index:0:-1]:
        with suppress(WorkspaceError):
            rules = rules.enter_directory(format_directory(directory))
    return rules


def list_nearby_files(workspace: Workspace, limit: int = 5000) -> Iterator[str]:
    """Yield relative paths breadth-first, and stop without an error after about `limit` entries.

    Files matched by `.gitignore` are included, because data files usually are.
    """
    counter = iter(range(limit))

    def check_limit() -> None:
        if next(counter, None) is None:
            raise WorkspaceError("budget", f"The traversal exceeded `limit={limit}`.")

    with suppress(WorkspaceError):
        for file in FileWalker(workspace, check_limit, use_gitignore=False):
            yield file.name
