"""Map line numbers in the code that IPython compiles to line numbers in the cell."""

import re

# The file names under which `%time` and `%timeit` compile their argument.
TIMED_FILE_NAMES = frozenset({"<timed exec>", "<timed eval>", "<magic-timeit>"})
_ESCAPED_LINE = re.compile(r"\s*+(?:[\w, .]++=\s*+)?[!%]")
_TIMING_MAGIC = re.compile(
    r"^(?:[\w, .]++=\s*+)?%(?:time|timeit|prun)\s++(?:(?:-[nrpv]\s*\w+|-[tcqo]+|--no-raise-error)\s+)*"
)


def map_line_number(source: str, compiled_line_number: int, is_magic_body: bool = False) -> int:
    """Return the 1-based line of `source` that `compiled_line_number` refers to, or 0 if there is none.

    IPython drops leading blank lines and joins `!` and `%` lines that are continued by a backslash.
    With `is_magic_body`, numbering starts below the `%%` line.
    """
    line_numbers: list[int] = []
    is_continuation = False
    for line_number, line in enumerate(source.split("\n"), 1):
        if not line_numbers and (not line.strip() or (is_magic_body and line.lstrip().startswith("%%"))):
            continue
        if not is_continuation:
            line_numbers.append(line_number)
        is_continuation = line.endswith("\\") and (is_continuation or bool(_ESCAPED_LINE.match(line)))
    return line_numbers[compiled_line_number - 1] if 0 < compiled_line_number <= len(line_numbers) else 0


def strip_timing_magic(line: str) -> str:
    """Return `line` without surrounding whitespace and a leading `%time`, `%timeit` or `%prun`."""
    return _TIMING_MAGIC.sub("", line.strip())


def is_magic_call(compiled_line: str) -> bool:
    """Return whether `compiled_line` is IPython's translation of a magic or shell command."""
    return "get_ipython()." in compiled_line
