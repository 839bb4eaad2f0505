"""Decide whether `.eli5ignore` forbids sending a request's text to a remote model."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..masking.masker import Masker
from ..workspace.access_policy import Workspace
from .host_context import HostContext

_MAX_SCANNED_ENTRIES = 5000


def find_privacy_reason(host: HostContext, masker: Masker) -> str | None:
    """Return why only the built-in model may receive the text, or None if any model may.

    The decision is based on `host.file`, or else `host.root`, and on each of `host.origins`. As a side
    effect, `masker` learns the secrets in the `.env` files that apply to those paths.
    """
    workspaces: dict[Path, Workspace] = {}

    def find_ignore_reason(path: Path) -> str | None:
        directory = next((parent for parent in (path, *path.parents) if parent.is_dir()), path)
        if directory not in workspaces:
            workspaces[directory] = Workspace(directory, masker)
        return workspaces[directory].find_ignore_reason(path.relative_to(directory).as_posix())

    for path in filter(None, [host.file or host.root, *host.origins]):
        if reason := find_ignore_reason(path):
            return (
                f"{path.name} is private ({reason.rstrip('.')}). Choose the built-in model to ask about it."
            )
    if host.is_file_unknown and host.root:
        for path in _list_candidate_notebooks(host.root, {origin.name for origin in host.origins}):
            if reason := find_ignore_reason(path):
                return (
                    f"The kernel does not know its notebook's path, and it may be {path.name}, which is "
                    f"private ({reason.rstrip('.')}). Restart the kernel if the notebook was renamed or "
                    "moved, or choose the built-in model."
                )
    return None


def _list_candidate_notebooks(root: Path, former_names: set[str]) -> Iterator[Path]:
    """Yield the notebooks in `root`, then nearby files that have one of `former_names`."""
    yield from root.glob("*.ipynb")
    if not former_names:
        return
    rule_directories = [parent for parent in root.parents if (parent / ".eli5ignore").is_file()]
    queue = deque([root, root.parent, *rule_directories])
    start_directories, remaining_entries = set(queue), _MAX_SCANNED_ENTRIES
    while queue and remaining_entries > 0:
        with suppress(OSError), os.scandir(queue.popleft()) as entries:
            for entry in entries:
                remaining_entries -= 1
                if entry.name in former_names:
                    yield Path(entry.path)
                elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    queue.extend({Path(entry.path)} - start_directories)
