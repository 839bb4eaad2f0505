"""The `grep` and `glob` tools. Each result reports the files that were skipped."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import WorkspaceError
from ..walk import FileWalker
from .context import ToolContext
from .matcher import ROWS_WITHHELD, FileMatcher
from .patterns import GlobFilter
from .result import LineBuffer, LineRanges, ToolResult, count_bytes, truncate_bytes

_MAX_NOTE_BYTES = 800
_MAX_EXAMPLE_BYTES = 60
_MAX_TIMEOUT_COUNT = 3
_TIMED_OUT = "too slow for this pattern"
_SKIP_CAUSES = frozendict(BINARY="not text", FILE_TOO_LARGE="too large", BAD_PATTERN=_TIMED_OUT)


class _ResultLine(NamedTuple):
    text: str
    path: str
    line_number: int | None = None


def run_grep(context: ToolContext, pattern: str, glob: str | None, max_results: int) -> ToolResult:
    """Return the lines that match the regular expression `pattern`, in the files that match `glob`."""
    walker = _create_walker(context, glob)
    result_lines = _search_files(context, walker, FileMatcher(context, pattern, walker))
    return _build_result(context, walker, result_lines, max_results)


def run_glob(context: ToolContext, pattern: str, max_results: int) -> ToolResult:
    """Return the paths that match the glob `pattern`."""
    walker = _create_walker(context, pattern)
    result_lines = (_ResultLine(context.workspace.masker(file.name), file.name) for file in walker)
    return _build_result(context, walker, result_lines, max_results)


def _create_walker(context: ToolContext, glob: str | None) -> FileWalker:
    if glob is None:
        return FileWalker(context.workspace, context.check_cancelled)
    glob_filter = GlobFilter(glob)
    return FileWalker(
        context.workspace, context.check_cancelled, glob_filter.match_file, glob_filter.may_contain_matches
    )


def _search_files(context: ToolContext, walker: FileWalker, matcher: FileMatcher) -> Iterator[_ResultLine]:
    for file in walker:
        try:
            for match in matcher.find_matches(file):
                text = f"{context.workspace.masker(file.name)}:{match.location}:{match.text}"
                yield _ResultLine(text, file.name, match.number)
        except WorkspaceError as error:
            if error.reason == "budget":
                raise
            walker.record_skip(_SKIP_CAUSES.get(error.reason, "unreadable"), file.name)
            if walker.skip_counts[_TIMED_OUT] == _MAX_TIMEOUT_COUNT:
                raise


def _build_result(
    context: ToolContext, walker: FileWalker, result_lines: Iterator[_ResultLine], max_results: int
) -> ToolResult:
    buffer = LineBuffer(context.max_bytes - min(_MAX_NOTE_BYTES, context.max_bytes // 2), max_results)
    ranges: LineRanges = {}
    notes, error_reason = [], None
    try:
        for text, path, number in result_lines:
            if not buffer.append_line(text):
                notes.append(f"Stopped after {len(buffer.lines)} results; there are more.")
                break
            if number and (number, number) not in ranges.setdefault(path, []):
                ranges[path].append((number, number))
    except WorkspaceError as error:
        error_reason = error.reason
        notes.append(f"The search did not finish. {error.message}")
    if walker.skip_counts[_TIMED_OUT]:
        error_reason = error_reason or "BAD_PATTERN"
    if walker.skip_counts:
        notes.append(f"Left out: {'; '.join(_describe_skips(context, walker))}.")
    note, file_count = " ".join(notes), walker.file_count
    empty_message = (
        f"No match. Files reached: {file_count:,}." if file_count else "No match: no file was found."
    )
    text = "\n".join(buffer.lines) or empty_message
    if note:
        text += "\n" + truncate_bytes(f"[{note}]", context.max_bytes - count_bytes(text) - 1)
    reason = error_reason or ("DATA_ROWS" if walker.skip_counts[ROWS_WITHHELD] else None)
    return ToolResult(text, ok=error_reason is None, reason=reason, detail=note, line_ranges=ranges)


def _describe_skips(context: ToolContext, walker: FileWalker) -> Iterator[str]:
    for cause, count in walker.skip_counts.items():
        example = truncate_bytes(
            context.workspace.masker(walker.skip_examples.get(cause, "")), _MAX_EXAMPLE_BYTES
        )
        suffix = example and (f": {example}" if count == 1 else f", such as {example}")
        yield f"{cause} ({count:,}{suffix})"
