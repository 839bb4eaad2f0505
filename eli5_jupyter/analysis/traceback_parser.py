"""Parse tracebacks and warnings as printed by every IPython version, Python, Rich and pytest."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..notebook.line_mapping import TIMED_FILE_NAMES
from ..notebook.model import Output

_MAX_CHARS = 200_000
_MAX_HEADER_CHARS = 1000
_START = "Traceback (most recent call last)"
_CELL = r"(?:Cell|Input) In ?\[(?P<count>\d+)\](?:, line (?P<cell_line>\d+))?"
_FILE = (
    r'File (?:"(?P<quoted>[^"]+)", line (?P<quoted_line>\d+)|(?P<file>\S.*?):(?P<file_line>\d+)(?=,| in |$))'
)
_LEGACY_FILE = r"(?P<legacy><[^<>]+>|\S.*?\.(?:py[cx]?|pxi)) in \S"
_HEADER = re.compile(rf" *(?:{_CELL}|{_FILE})|{_LEGACY_FILE}")
_SUMMARY_LINE = re.compile(r"^([A-Za-z_][\w.]*+)(?:: (.*))?$", re.M)
_ANONYMOUS = re.compile(r" in \S*<(?:\w+comp|genexpr|lambda)>")
_ARROW = re.compile(r"-*> *(\d+) (.*)")
_CELL_FILE = re.compile(r"<ipython-input-(\d+)-|ipykernel_\d+[/\\]\d+\.py$|ipython-input-\d+\.py$")
_LIBRARY = re.compile(r"(?:site|dist)-packages|[/\\]lib[/\\]python\d|\\Lib\\|^<|\.(?:pyx|pxi)$")
_CHAIN_SEPARATOR = re.compile(
    r"^(?:The above exception was the direct cause|During handling of the above exception).*:$", re.M
)
_GROUP_MARGIN = re.compile(r"^ *+[|+] ?", re.M)
_GROUP_MEMBER = re.compile(r"^ *+\+(?:-\+)?-++ \d+ -++$", re.M)
_RICH_HEADER = re.compile(r"(?:(?P<file>.+):(?P<file_line>\d+) ?in \S+|in \S+:(?P<cell_line>\d+))$")
_RICH_ARROW = re.compile(r"[❱>] +\d+ (.*)")
_PYTEST_LOCATION = re.compile(r"(\S+\.py):(\d+):(?: (in \S+)| ([\w.]+))? *")
_PYTEST_SUMMARY = re.compile(r"E +(?:([\w.]+)(?:: (.*))?|(assert .*))")
_WARNING_HEADER = re.compile(r"^(.{1,500}?):(\d+): ([A-Z]\w*Warning|Warning|ChainedAssignmentError): ?", re.M)


@dataclass(frozen=True)
class Frame:
    file: str  # empty for a cell
    execution_count: int | None  # of the cell, if the traceback gives it
    number: int  # the line number in the compiled code
    line: str  # empty for a frame that `%time` or `%timeit` compiled
    is_anonymous: bool = False  # a comprehension or lambda

    @property
    def is_user_code(self) -> bool:
        return not _LIBRARY.search(self.file)


@dataclass(frozen=True)
class PrintedWarning:
    category: str
    message: str
    frame: Frame  # where Python attributes the warning, which may be in a library
    text: str


def read_frames(traceback: str) -> list[Frame]:
    """Return the frames of the last exception in `traceback`, outermost first."""
    frames = []
    header = None
    for line, next_line in pairwise([*traceback.rpartition(_START)[2][:_MAX_CHARS].split("\n"), ""]):
        if header and (arrow := _ARROW.match(line)):
            frames.append(_parse_frame(header, int(arrow[1]), arrow[2]))
            header = None
        elif header and line.startswith("->  ") and (number := _get_line_number(header)):  # `%xmode Docs`
            frames.append(_parse_frame(header, number, line[2:]))
            header = None
        elif len(line) < _MAX_HEADER_CHARS and (match := _HEADER.match(line)):
            header, number = match, _get_line_number(match)
            if (match["file"] or match["quoted"]) in TIMED_FILE_NAMES:
                frames.append(_parse_frame(match, number, ""))
                header = None
            # Syntax errors and `%xmode Plain` indent the header, and print the line without an arrow.
            elif number and line.startswith(" ") and next_line.startswith("    "):
                frames.append(_parse_frame(match, number, next_line))
                header = None
    return frames


def _get_line_number(header: re.Match[str]) -> int:
    return int((header["cell_line"] or header["quoted_line"] or header["file_line"] or "0")[:9])


def _parse_frame(header: re.Match[str], number: int, line: str) -> Frame:
    file = header["quoted"] or header["file"] or header["legacy"] or ""
    return _create_frame(file, header["count"], number, line, bool(_ANONYMOUS.search(header.string)))


def _create_frame(file: str, count: str | None, number: int, line: str, is_anonymous: bool = False) -> Frame:
    if cell_file := _CELL_FILE.search(file):
        file, count = "", cell_file[1]
    return Frame(file, int(count[:9]) if count else None, number, line.strip(), is_anonymous)


def create_error_output(name: str, message: str, traceback: str = "") -> Output:
    name = name.rpartition(".")[2]
    return Output({"output_type": "error", "ename": name, "evalue": message, "traceback": [traceback]})


def find_cause(traceback: str) -> Output | None:
    """Return the exception that precedes the last one in a chained `traceback`."""
    *earlier, _ = _CHAIN_SEPARATOR.split(traceback[-_MAX_CHARS:])
    return find_printed_error(earlier[-1]) if earlier else None


def find_printed_error(text: str, selected_text: str = "") -> Output | None:
    """Return the last exception printed in `text`, if its traceback contains `selected_text`.

    The result's traceback has Python's own layout. For an exception group, it is that of the first leaf.
    """
    text, selected_text = text[-_MAX_CHARS:], selected_text.strip()
    if selected_text not in text:
        return None
    if f"Exception Group {_START}" in text:
        return _parse_python_error(_flatten_group(text))
    if "╭─" in text and "╰─" in text:
        return _parse_rich_error(text)
    if "\nE   " in text and (error := _parse_pytest_error(text, selected_text)):
        return error
    return _parse_python_error(text, selected_text)


def _parse_python_error(text: str, selected_text: str = "") -> Output | None:
    earlier, start, rest = text.rpartition(_START)
    summary = _SUMMARY_LINE.search(rest, 1) if start else None
    if summary is None:
        return None
    traceback = start + rest[: summary.end()]
    if selected_text not in earlier.rpartition("\n")[2] + traceback:
        return None
    is_chained = _CHAIN_SEPARATOR.search(earlier[-300:])
    return create_error_output(summary[1], summary[2] or "", earlier + traceback if is_chained else traceback)


def _flatten_group(text: str) -> str:
    """Join the frames of the nested groups in `text` to those of their first leaf."""
    lines = [_START + ":"]
    for section in _GROUP_MEMBER.split(text[text.index(f"Exception Group {_START}") :]):
        section = _GROUP_MARGIN.sub("", section)
        body = section.rpartition(_START + ":")[2]
        if f"Exception Group {_START}" not in section and "sub-exception" not in section:
            return "\n".join([*lines, body])
        lines += [line for line in body.split("\n") if line.startswith("  ")]
    return ""


def _format_frame(file: str, number: str, line: str) -> str:
    return f'  File "{file}", line {number}\n    {line.strip()}'


def _parse_rich_error(text: str) -> Output | None:
    boxes, _, rest = text.rpartition("╯\n")
    if not (summary := _SUMMARY_LINE.match(rest)):
        return None
    lines, header, pending_text = [_START + ":"], None, ""
    for box_line in boxes.rpartition(_START)[2].split("\n"):
        content = box_line.strip().removeprefix("│").removesuffix("│").strip()
        if header and (arrow := _RICH_ARROW.match(content)):
            # Rich prints no file name for a cell.
            file, number = header["file"] or "ipython-input-0.py", header["file_line"] or header["cell_line"]
            lines.append(_format_frame(file, number, arrow[1].lstrip("│ ")))
        # Rich wraps a long path over several lines.
        pending_text = (pending_text + content)[-_MAX_HEADER_CHARS:] if content and "─" not in content else ""
        header = _RICH_HEADER.match(pending_text) or header
    return create_error_output(summary[1], summary[2] or "", "\n".join([*lines, summary[0]]))


def _parse_pytest_error(text: str, selected_text: str) -> Output | None:
    reports = [report for report in re.split(r"(?m)^_{3,}+ \S.*_$", text) if "\nE   " in report]
    if not reports:
        return None
    report = next((report for report in reports if selected_text in report), reports[0])
    lines, marked_line, summary = [_START + ":"], "", None
    for line, next_line in pairwise([*_CHAIN_SEPARATOR.split(report)[-1].split("\n"), ""]):
        if line.startswith("> "):
            marked_line = line[1:]
        elif location := _PYTEST_LOCATION.fullmatch(line):
            lines.append(_format_frame(location[1], location[2], next_line if location[3] else marked_line))
        summary = summary or _PYTEST_SUMMARY.fullmatch(line)
    if summary is None or len(lines) == 1:
        return None
    return create_error_output(
        summary[1] or "AssertionError", summary[2] or summary[3] or "", "\n".join(lines)
    )


def parse_warnings(text: str) -> list[PrintedWarning]:
    """Return the warnings in the stderr `text`, in order."""
    text = text[:_MAX_CHARS]
    printed_warnings = []
    for header, next_header in pairwise([*_WARNING_HEADER.finditer(text), None]):
        assert header is not None
        body = text[header.end() : next_header.start() if next_header else None]
        lines = body.rstrip().split("\n")
        # Python prints the source line after the message, indented by exactly two spaces.
        source_indexes = [index for index, line in enumerate(lines) if index and re.match(r"  \S", line)]
        end = source_indexes[-1] if source_indexes else len(lines)
        frame = _create_frame(header[1], None, int(header[2][:9]), "".join(lines[end : end + 1]))
        printed_warnings.append(
            PrintedWarning(header[3], "\n".join(lines[:end]).strip(), frame, header[0] + body)
        )
    return printed_warnings
