"""Find the lines of one file that match a pattern. Only masked text can match."""

import io
import re
import time
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TextIO

from ..access_policy import WorkspaceFile
from ..errors import WorkspaceError
from ..file_io import open_text
from ..file_types import is_notebook
from ..record_detection import SAMPLE_CHARS, detect_record_format, may_contain_records
from ..walk import FileWalker
from .chunks import MAX_LINE_CHARS, read_chunks
from .context import ToolContext
from .patterns import compile_regex
from .prefilter import Prefilter
from .read_file import join_outputs, load_cells, reject_binary

ROWS_WITHHELD = "rows of table files"
_CHUNK_TIMEOUT_S = 0.5  # also bounds the latency of a cancellation
_MAX_EXCERPT_CHARS = 240
_MAX_REPORTED_ROW_FILES = 500  # bounds the cost of classifying files that cannot match
# A pattern with these constructs can fail on a multi-line text and still match one of its lines.
_LINE_SENSITIVE_SYNTAX = re.compile(r"\\[AZz]|\(\?(?:<?!|>|-?m)|[*+?}]\+")


class LineMatch(NamedTuple):
    """A matching line."""

    number: int  # the line number, or the cell number in a notebook
    location: str
    text: str


def _compute_deadline() -> float:
    return time.monotonic() + _CHUNK_TIMEOUT_S


class FileMatcher:
    """Match the regular expression `pattern` against files, and record skipped content in `walker`."""

    def __init__(self, context: ToolContext, pattern: str, walker: FileWalker) -> None:
        self._context, self._walker = context, walker
        pattern = unicodedata.normalize("NFC", pattern)
        self._pattern = compile_regex(pattern)
        self._prefilter = Prefilter(pattern, self._may_match)
        self._classified_count = 0
        self._is_line_sensitive = bool(_LINE_SENSITIVE_SYNTAX.search(pattern))

    def find_matches(self, file: WorkspaceFile) -> Iterable[LineMatch]:
        """Return the matches in `file`. Raise `WorkspaceError` if it is unreadable or matching times out."""
        withholds_rows = not self._context.allow_rows
        if withholds_rows and file.table_format:
            self._walker.record_skip(ROWS_WITHHELD, file.name)
            return self._search_header(file)
        reject_binary(file)
        try:
            if is_notebook(file.real_path):
                return self._search_cells(file) if self._prefilter.scan_notebook(file.real_path) else ()
            may_match, head = self._prefilter.scan_file(file.real_path)
        except OSError as error:
            raise WorkspaceError.from_os_error(file.name, error) from error
        # The skip note must not depend on `may_match`, or it would confirm a guessed value in a withheld row.
        reports_rows = (
            withholds_rows
            and self._classified_count < _MAX_REPORTED_ROW_FILES
            and may_contain_records(head, file.real_path)
        )
        self._classified_count += reports_rows
        return self._search_file(file, may_match, reports_rows) if may_match or reports_rows else ()

    def _search_file(self, file: WorkspaceFile, may_match: bool, reports_rows: bool) -> Iterator[LineMatch]:
        # Without a possible match only the structure matters, so encoding detection is unnecessary.
        with open_text(file.real_path, file.name, encoding=None if may_match else "utf-8") as stream:
            if not self._context.allow_rows and detect_record_format(
                stream.read(SAMPLE_CHARS), file.real_path
            ):
                if reports_rows:
                    self._walker.record_skip(ROWS_WITHHELD, file.name)
                if may_match:
                    yield from self._search_header(file)
            elif may_match:
                stream.seek(0)
                yield from self._search_stream(file, stream)

    def _search_header(self, file: WorkspaceFile) -> Iterator[LineMatch]:
        names = self._context.workspace.read_table_header(file.name)
        deadline = _compute_deadline()
        for line in (", ".join(names), ",".join(names), *names):
            if names and (excerpt := self._find_excerpt(line, deadline)) is not None:
                yield LineMatch(1, "columns", excerpt)
                break

    def _search_cells(self, file: WorkspaceFile) -> Iterator[LineMatch]:
        for cell in load_cells(self._context, file):
            self._context.check_cancelled()
            for text, suffix in ((cell.source, ""), (join_outputs(cell), " output")):
                if len(text) > MAX_LINE_CHARS or self._may_match(text):
                    for match in self._search_stream(file, io.StringIO(text)):
                        yield LineMatch(cell.number, f"cell {cell.number}{suffix}", match.text)

    def _search_stream(self, file: WorkspaceFile, stream: TextIO) -> Iterator[LineMatch]:
        for chunk in read_chunks(stream, self._context.check_cancelled):
            if chunk.is_truncated:
                self._walker.record_skip("the ends of very long lines", file.name)
            if self._may_match(chunk.text):
                self._context.check_cancelled()
                lines = chunk.mask_lines(self._context.workspace.masker)
                deadline = _compute_deadline()
                for number, line in enumerate(lines, chunk.first_line_number):
                    if (excerpt := self._find_excerpt(line, deadline)) is not None:
                        yield LineMatch(number, str(number), excerpt)

    def _may_match(self, unmasked_text: str) -> bool:
        """Return whether `unmasked_text` is worth masking and searching. This never reaches the result."""
        self._context.check_cancelled()
        texts = unmasked_text.split("\n") if self._is_line_sensitive else [unmasked_text]
        deadline = _compute_deadline()
        try:
            return any(self._find_excerpt(text, deadline) is not None for text in texts)
        except WorkspaceError:
            return True

    def _find_excerpt(self, line: str, deadline: float) -> str | None:
        """Return the part of `line` around its first match, or None."""
        line = unicodedata.normalize("NFC", line)
        try:
            match = self._pattern.search(line, concurrent=True, timeout=max(deadline - time.monotonic(), 0))
        except TimeoutError, MemoryError:
            raise WorkspaceError("BAD_PATTERN", "Matching timed out; simplify `pattern`.") from None
        if match is None:
            return None
        start = max(0, min(match.start() - _MAX_EXCERPT_CHARS // 4, len(line) - _MAX_EXCERPT_CHARS))
        end = start + _MAX_EXCERPT_CHARS
        return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
