"""Stream an answer to a terminal."""

import re
import shutil
from collections.abc import Sequence
from textwrap import indent
from typing import TextIO

lazy from ..core.protocol import Fact
lazy from .python import Answer

# A model's text must not move the cursor, set the window title or write to the clipboard.
_CONTROL_CHARS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BAR_WIDTH = 24
_RESET_MESSAGE = "The text above was the model's reasoning. Its answer follows."


def print_facts(facts: Sequence[Fact], stream: TextIO) -> None:
    """Write each fact with its code and its fix, then a blank line."""
    lines = []
    for fact in facts:
        lines.append(f"• {fact['text']}")
        if "code" in fact:
            lines.append(indent(fact["code"], "    "))
        if fix := fact.get("fix"):
            lines += [f"  Cell {fix['cell']}, corrected:", indent(fix["source"], "    ")]
    if lines:
        print(sanitize_text("\n".join(lines), stream), end="\n\n", file=stream, flush=True)


def print_answer(answer: Answer, stdout: TextIO, stderr: TextIO) -> None:
    """Write the answer's text to `stdout`, and its progress, tool calls and notices to `stderr`."""
    progress_bar, is_mid_line = ProgressBar(stderr), False
    try:
        for name, data in answer.events():
            if name == "progress":
                progress_bar.show(data["text"], data["fraction"])
                continue
            progress_bar.clear()
            if name == "text":
                print(sanitize_text(data["text"], stdout), end="", file=stdout, flush=True)
                is_mid_line = not data["text"].endswith("\n")
            elif name in ("trace", "notice", "reset"):
                print(end="\n" * is_mid_line, file=stdout, flush=True)
                is_mid_line = False
                if name == "trace":
                    message = f"{data['tool']} {data['target']} {data.get('detail', '')}".strip()
                else:
                    message = data.get("text", _RESET_MESSAGE)
                print(sanitize_text(f"[{message}]", stderr), file=stderr, flush=True)
    finally:
        answer.stop()
        progress_bar.clear()
        print(end="\n" * is_mid_line, file=stdout, flush=True)


def sanitize_text(text: str, stream: TextIO) -> str:
    """Remove control characters from `text`, and replace those that `stream` cannot encode."""
    encoding = stream.encoding or "utf-8"
    return _CONTROL_CHARS.sub("", text).encode(encoding, "replace").decode(encoding)


class ProgressBar:
    """A single updating line on a terminal; on any other stream, one line per 10%."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_displayed = False
        self._last_logged_step: object = None

    def show(self, text: str, fraction: float | None) -> None:
        """Display `text`, with a bar unless `fraction` is None."""
        line = sanitize_text(text, self._stream)
        if fraction is not None:
            line = f"[{'#' * round(fraction * _BAR_WIDTH):{_BAR_WIDTH}}] {fraction:4.0%} {line}"
        if self._stream.isatty():
            self.clear()
            self._is_displayed = True
            print(line[: shutil.get_terminal_size().columns - 1], end="", file=self._stream, flush=True)
        elif (step := text if fraction is None else int(fraction * 10)) != self._last_logged_step:
            self._last_logged_step = step
            print(line, file=self._stream, flush=True)

    def clear(self) -> None:
        if self._is_displayed:
            print("\r\x1b[K", end="", file=self._stream, flush=True)
            self._is_displayed = False
