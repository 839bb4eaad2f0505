"""Stream a file as chunks of whole lines, each with enough context to be masked correctly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TextIO

from ...masking.masker import Masker
from ...masking.patterns import SECRET_MARGIN_CHARS
from ...notebook.model import normalize_output

MAX_LINE_CHARS = 250_000
_CHUNK_CHARS = 64_000


@dataclass(frozen=True)
class Chunk:
    """Consecutive lines of a file."""

    first_line_number: int
    text: str  # unmasked; ends in a newline
    line_count: int
    preceding_text: str
    following_text: str
    is_truncated: bool  # the last line exceeds `MAX_LINE_CHARS`, and `text` has only its start

    def mask_lines(self, masker: Masker) -> list[str]:
        """Return the masked lines of `text`."""
        start = self.preceding_text.count("\n")
        masked_text = masker(self.preceding_text + self.text + self.following_text)
        lines = masked_text.split("\n")[start : start + self.line_count]
        if self.is_truncated:
            # The line may end in part of a secret, which the masker cannot detect.
            lines[-1] = lines[-1][:-SECRET_MARGIN_CHARS] + "…"
        return lines


def _read_blocks(stream: TextIO, check_cancelled: Callable[[], None]) -> Iterator[tuple[str, bool]]:
    while block := stream.read(_CHUNK_CHARS):
        check_cancelled()
        remainder = "" if block.endswith("\n") else stream.readline(MAX_LINE_CHARS)
        is_truncated = len(remainder) == MAX_LINE_CHARS and not remainder.endswith("\n")
        block += remainder
        yield normalize_output(block if block.endswith("\n") else block + "\n"), is_truncated
        while (
            is_truncated and (remainder := stream.readline(MAX_LINE_CHARS)) and not remainder.endswith("\n")
        ):
            check_cancelled()


def read_chunks(stream: TextIO, check_cancelled: Callable[[], None]) -> Iterator[Chunk]:
    """Yield the chunks of `stream`. `check_cancelled` is called for each block and raises to stop."""
    blocks = _read_blocks(stream, check_cancelled)
    text, is_truncated = next(blocks, ("", False))
    line_number, preceding_text = 1, ""
    for next_text, is_next_truncated in chain(blocks, [("", False)]) if text else ():
        line_count = text.count("\n")
        yield Chunk(
            line_number, text, line_count, preceding_text, next_text[:SECRET_MARGIN_CHARS], is_truncated
        )
        line_number, preceding_text = line_number + line_count, (preceding_text + text)[-SECRET_MARGIN_CHARS:]
        text, is_truncated = next_text, is_next_truncated
