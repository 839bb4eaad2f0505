"""Query library files through a short-lived subprocess.

Type inference holds the GIL for long periods and retains tens of megabytes, so it never runs in the server
or kernel process.
"""

import importlib.util
import json
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
lazy import subprocess

from cachetools import LRUCache

_WORKER_TIMEOUT_S = 15
_QUEUE_TIMEOUT_S = 4
_MAX_SCRIPT_CHARS = 8000
# One worker runs at a time, so a request that duplicates the running one finds its result in the cache.
_worker_lock = threading.Lock()
_cache_lock = threading.Lock()
_cache = LRUCache[object, list["Entry"]](64)  # a key and its value take at most about 20 KB


class Query(NamedTuple):
    directories: tuple[str, ...]
    script: str  # its last line is the expression to describe
    term: str  # the possible names of a statistic, one per line
    lists_members: bool  # whether to list the members of the last attribute's owner


class Entry(NamedTuple):
    """The result of a `Query`. A field is empty if the library files do not determine it."""

    name: str = ""
    parameters: list[str] | None = None
    doc: str = ""
    term_source: str = ""  # the function whose docstring describes the statistic
    term_doc: str = ""
    members: Sequence[str] = ()


def get_cached_entries(queries: Sequence[Query]) -> list[Entry] | None:
    """Return the cached entries for `queries`, or None on a cache miss. Never starts the worker."""
    if not queries or any(len(query.script) > _MAX_SCRIPT_CHARS for query in queries):
        return [Entry()] * len(queries)
    with _cache_lock:
        return _cache.get(_build_cache_key(queries))


def fetch_entries(queries: Sequence[Query]) -> list[Entry]:
    empty_entries = [Entry()] * len(queries)
    if (entries := get_cached_entries(queries)) is not None:
        return entries
    if not _worker_lock.acquire(timeout=_QUEUE_TIMEOUT_S):
        return empty_entries
    try:
        # Every number in a table has the same script, and a failed inference can take seconds to repeat.
        queries_without_term = [query._replace(term="") for query in queries]
        runs_inference = get_cached_entries(queries_without_term) != empty_entries
        entries = get_cached_entries(queries) or _run_worker(queries, runs_inference) or empty_entries
        with _cache_lock:
            _cache[_build_cache_key(queries)] = entries
            if entries == empty_entries:
                _cache[_build_cache_key(queries_without_term)] = entries
        return entries
    finally:
        _worker_lock.release()


def _build_cache_key(queries: Sequence[Query]) -> object:
    """Include each directory's modification time, which changes when a package is installed or upgraded."""
    directories = map(Path, queries[0].directories)
    return tuple(queries), tuple(path.stat().st_mtime_ns for path in directories if path.exists())


def _run_worker(queries: Sequence[Query], runs_inference: bool) -> list[Entry]:
    specs = filter(None, map(importlib.util.find_spec, ("jedi", "parso") if runs_inference else ()))
    request = {
        "jedi_paths": [str(Path(spec.origin or "").parent.parent) for spec in specs],
        "queries": [query._asdict() for query in queries],
    }
    # With -I and -S, the worker cannot import an inspected library even by accident.
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("worker.py"))]
    try:
        process = subprocess.run(
            command,
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=_WORKER_TIMEOUT_S,
            check=True,
        )
    except subprocess.SubprocessError, OSError:
        return []
    return [Entry(**entry) for entry in json.loads(process.stdout)]
