"""Locate the library directories of the kernel's environment."""

from pathlib import Path

from ..context import AnalysisContext

_MAX_DIRECTORY_COUNT = 50


def find_library_directories(context: AnalysisContext) -> list[str]:
    """Return the site-packages and standard library directories. Other import paths are user files."""
    paths = [Path(path) for path in (context.live.paths or context.library_paths)[:_MAX_DIRECTORY_COUNT]]
    return [
        str(path)
        for path in paths
        if path.is_absolute()
        and path.is_dir()
        and (path.name in {"site-packages", "dist-packages"} or (path / "_collections_abc.py").is_file())
    ]
