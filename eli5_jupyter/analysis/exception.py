"""Exceptions and warnings in outputs, resolved to the user's code."""

import re
from dataclasses import dataclass
from functools import cached_property

from ..notebook.line_mapping import is_magic_call, map_line_number
from ..notebook.model import Cell, Output
from .code_region import CodeRegion
from .frame_location import FrameLocator, get_region_line
from .runtime_values import RuntimeException, RuntimeValues, RuntimeWarningRecord
from .symbols import SymbolResolver
from .traceback_parser import (
    Frame,
    PrintedWarning,
    create_error_output,
    find_cause,
    find_printed_error,
    parse_warnings,
    read_frames,
)

_QUOTED = re.compile(r"""(?=(?<!\w)(?:'([^'\n]{1,200})'|"([^"\n]{1,200})")(?!\w))""")
_SYNTAX_ERRORS = frozenset({"SyntaxError", "IndentationError", "TabError"})
_SYNTAX_LOCATION = re.compile(r" \(([^()]*), line (\d{1,9})\)$")
_ANONYMOUS_FILE = re.compile(r"<(?:string|unknown|tokenize|ipython-input-.*)>|\d+\.py")
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_MAX_MESSAGE_CHARS = 2000


@dataclass(frozen=True)
class _Diagnostic:
    name: str  # the class name
    message: str
    line: str  # the user's innermost line, as it was executed
    regions: list[CodeRegion]  # that line, then the outermost line if there is another frame

    @property
    def region(self) -> CodeRegion:
        return self.regions[0]

    @cached_property
    def quoted(self) -> list[str]:
        """The quoted substrings of `message`, which usually name the offending key, name or attribute."""
        return list(dict.fromkeys(match[1] or match[2] for match in _QUOTED.finditer(self.message)))

    def mentions(self, word: str) -> bool:
        return word in self.quoted or self.message.strip("'\"").endswith(f" {word}")


@dataclass(frozen=True)
class ExceptionInfo(_Diagnostic):
    """An exception, or the first leaf of an exception group."""

    live: RuntimeException | None
    cause: ExceptionInfo | None = None  # the chained exception, if it has a user frame
    is_from_library: bool = False  # it was raised in library code that the user's line called

    @property
    def is_syntax_error(self) -> bool:
        """Whether `name` is a syntax error. If the cell does not parse, `region.nodes` is empty."""
        return self.name in _SYNTAX_ERRORS


@dataclass(frozen=True)
class WarningInfo(_Diagnostic):
    """A warning. If the user's line is unknown, `line` is empty and `region` is the whole cell."""

    live: RuntimeWarningRecord | None

    @property
    def category(self) -> str:
        return self.name


def find_error_output(cell: Cell, live: RuntimeValues, output: Output | None = None) -> Output | None:
    """Return the exception that `output`, or else any output of `cell`, displays, as an error output.

    This includes printed tracebacks, and exceptions inside a widget, which only the kernel knows.
    """
    if output is None and cell.error:
        return cell.error
    for candidate in [output] if output else cell.outputs[::-1]:
        if error := candidate if candidate.is_error else find_printed_error(candidate.text):
            return error
        if _WIDGET_VIEW in (candidate.raw.get("data") or ()):
            for record in reversed(live.errors):
                if _is_from_cell(record, cell):
                    return create_error_output(record.type, record.message)
    return None


def build_exception_info(
    cell: Cell | None, output: Output, sources: SymbolResolver, live: RuntimeValues
) -> ExceptionInfo | None:
    """Resolve the error `output`. `cell` is the cell that raised it, or None for a printed traceback."""
    frames = read_frames(output.text)
    record = next(
        (item for item in reversed(live.errors) if _is_same_error(item, cell, output, frames)), None
    )
    return _resolve_exception(FrameLocator(cell, sources, live), output, frames, record, include_cause=True)


def _resolve_exception(
    locator: FrameLocator,
    output: Output,
    frames: list[Frame],
    record: RuntimeException | None,
    include_cause: bool,
) -> ExceptionInfo | None:
    name = "SyntaxError" if output.error_name.endswith("IncompleteInputError") else output.error_name
    if record and record.frames:
        regions = locator.locate_runtime_frames(record.frames)
    else:
        regions = _locate_syntax_error(locator, output, frames) if name in _SYNTAX_ERRORS else []
        regions = regions or locator.locate_printed_frames(frames)
        if not frames and include_cause:
            regions = regions or locator.locate_only_statement()
    if not regions:
        return None
    cause = None
    cause_record = record.cause if record else None
    cause_output = find_cause(output.text) or (
        cause_record and create_error_output(cause_record.type, cause_record.message)
    )
    if include_cause and cause_output:
        cause = _resolve_exception(
            locator, cause_output, read_frames(cause_output.text), cause_record, include_cause=False
        )
    is_from_library = bool(record.library_function if record else frames and not frames[-1].is_user_code)
    message = output.error_value[:_MAX_MESSAGE_CHARS]
    return ExceptionInfo(name, message, get_region_line(regions[0]), regions, record, cause, is_from_library)


def _is_from_cell(record: RuntimeException, cell: Cell) -> bool:
    if not record.frames:
        return False
    outermost = record.frames[0]
    if not record.run:  # a widget callback
        return bool(cell.id) and (outermost.cell_id, outermost.execution_count) == (
            cell.id,
            cell.execution_count,
        )
    # A saved execution count may be from an earlier kernel, so the cell's id or source must match too.
    is_same_cell = (cell.id and record.cell_id == cell.id) or outermost.line in cell.source
    return record.run == f"In[{cell.execution_count}]" and bool(is_same_cell)


def _is_same_error(record: RuntimeException, cell: Cell | None, output: Output, frames: list[Frame]) -> bool:
    if record.type != output.error_name or not record.frames:
        return False
    if cell and cell.id and record.cell_id == cell.id:
        return _is_from_cell(record, cell)
    user_frames = [frame for frame in frames if frame.is_user_code and frame.line]
    if not user_frames or user_frames[-1].is_anonymous or is_magic_call(user_frames[-1].line):
        return cell is not None and _is_from_cell(record, cell)
    if not record.frames[-1].line.startswith(user_frames[-1].line):  # Rich truncates long lines.
        return False
    if cell:
        return _is_from_cell(record, cell)
    is_same_message = record.message.startswith(output.error_value.strip()) or not record.message
    return is_same_message and record.frames[0].line.startswith(user_frames[0].line)


def _locate_syntax_error(locator: FrameLocator, output: Output, frames: list[Frame]) -> list[CodeRegion]:
    """Return the line of a cell that failed to compile, or nothing if the error arose at run time."""
    location = _SYNTAX_LOCATION.search(output.error_value[-500:])
    callers = [frame for frame in frames[:-1] if frame.is_user_code]
    if locator.cell is None or not all(is_magic_call(frame.line) for frame in callers):
        return []
    if not (_ANONYMOUS_FILE.fullmatch(location[1]) if location else frames and frames[-1].file[:1] in "<"):
        return []
    unit = locator.symbols.get_unit(locator.cell)
    if callers and not unit.text.lstrip().startswith("%%"):
        return []
    line_number = map_line_number(
        unit.text, int(location[2]) if location else frames[-1].number, bool(callers)
    )
    printed_line = frames[-1].line if frames else ""
    if not line_number or printed_line not in unit.lines[line_number - 1]:
        return []
    return [locator.create_region(unit, line_number)]


def build_warning_info(
    cell: Cell | None, output: Output, selected_text: str, sources: SymbolResolver, live: RuntimeValues
) -> WarningInfo | None:
    """Resolve the first warning in the stderr `output` that contains `selected_text`."""
    selected_line = selected_text.strip().partition("\n")[0]
    warning = next((item for item in parse_warnings(output.text) if selected_line in item.text), None)
    if warning is None:
        return None
    locator = FrameLocator(cell, sources, live)
    record = _find_warning_record(warning, cell, live) if cell else None
    if record:
        regions = locator.locate_runtime_frames(record.frames)
    else:
        # The line may be in a function that another cell defines.
        is_in_cell = cell and warning.frame.line in cell.source
        line_locator = locator if is_in_cell else FrameLocator(None, sources, live)
        regions = line_locator.locate_printed_frames([warning.frame]) or locator.locate_only_statement()
    line = get_region_line(regions[0]) if regions else ""
    if not regions and cell:
        unit = sources.get_unit(cell)
        regions = [CodeRegion(unit, unit.tree.body if unit.tree else [], 1, live.values)]
    return (
        WarningInfo(warning.category, warning.message[:_MAX_MESSAGE_CHARS], line, regions, record)
        if regions
        else None
    )


def _find_warning_record(
    warning: PrintedWarning, cell: Cell, live: RuntimeValues
) -> RuntimeWarningRecord | None:
    records = [
        record
        for record in live.warnings
        if record.frames
        and (record.run, record.category) == (f"In[{cell.execution_count}]", warning.category)
        and (record.cell_id == cell.id or record.frames[0].line in cell.source)
        and warning.message.startswith(record.message.strip().partition("\n")[0])
        and (
            not warning.frame.is_user_code or any(warning.frame.line in frame.line for frame in record.frames)
        )
    ]
    return records[0] if records else None
