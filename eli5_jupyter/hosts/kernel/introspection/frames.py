"""Describe the user's stack frames, with line numbers mapped back to the cells."""

import inspect
import linecache
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from IPython.core.interactiveshell import InteractiveShell

from ....notebook.line_mapping import TIMED_FILE_NAMES, is_magic_call, map_line_number, strip_timing_magic
from .describe import Description
from .execution import Execution
from .static_access import MISSING, is_library_file
from .values import Scope, describe_values, resolve_expressions

MAX_FRAMES = 3
_MAX_LINES = 30
_MAX_SOURCE_CELLS, _MAX_SOURCE_CHARS = 300, 200_000


class StackEntry(NamedTuple):
    frame: FrameType
    instruction_offset: int
    line_number: int


class _Location(NamedTuple):
    execution: Execution | None
    line_number: int


def is_user_frame(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    if file.startswith("<"):
        return file in TIMED_FILE_NAMES or file.startswith("<ipython-input-")
    # Cython reports its frames with relative paths.
    is_own = file.startswith(__file__.rpartition("hosts")[0])
    return not (is_own or is_library_file(file) or file.endswith((".pyx", ".pxi", ".pxd")))


def get_executed_source(shell: InteractiveShell) -> str:
    """Return the end of the input history as one string."""
    inputs = shell.history_manager.input_hist_raw[-_MAX_SOURCE_CELLS:] if shell.history_manager else []
    return "\n".join(inputs)[-_MAX_SOURCE_CHARS:]


@dataclass(frozen=True)
class FrameReader:
    shell: InteractiveShell
    executions: Sequence[Execution]
    current: Execution | None

    def describe_stack(self, stack: Sequence[StackEntry], include_keys: bool = False) -> list[Description]:
        """Describe the outermost and the innermost user frames of `stack`, which is outermost first."""
        located: list[tuple[StackEntry, _Location]] = []
        entries = [entry for entry in stack if is_user_frame(entry.frame)]
        for entry in entries if len(entries) <= 2 * MAX_FRAMES else [*entries[:2], *entries[-MAX_FRAMES:]]:
            code = entry.frame.f_code
            if code.co_filename not in TIMED_FILE_NAMES:
                located.append((entry, self._locate_frame(entry)))
            elif location := self._locate_timed_frame(entry, located[-1][1] if located else None):
                if located and _is_timed_body(code):
                    located.pop()  # the call of the magic, which this frame replaces
                located.append((entry, location))
        if len(located) > MAX_FRAMES:
            located = [located[0], *located[1 - MAX_FRAMES :]]
        return [self._describe_frame(entry, location, include_keys) for entry, location in located]

    def get_run_label(self, frame: FrameType) -> str:
        """Return a label such as `In[3]` if `frame` is in a cell, else an empty string."""
        return (self.shell.compile.format_code_name(frame.f_code.co_filename) or ("", ""))[1]

    def _locate_frame(self, entry: StackEntry) -> _Location:
        line = linecache.getline(entry.frame.f_code.co_filename, entry.line_number).strip()
        for execution, is_magic_body in self._iter_candidates(self.get_run_label(entry.frame)):
            line_number = map_line_number(execution.source, entry.line_number, is_magic_body)
            source_line = execution.get_line(line_number)
            if source_line == line or (is_magic_call(line) and ("%" in source_line or "!" in source_line)):
                return _Location(execution, line_number)
        return _Location(None, entry.line_number)

    def _iter_candidates(self, run_label: str) -> Iterator[tuple[Execution, bool]]:
        if not run_label:
            return
        # `%%capture` runs its body as a nested cell, under the next cell's execution count.
        if self.current and self.current.source.lstrip().startswith("%%capture"):
            yield self.current, True
        yield from ((item, False) for item in reversed(self.executions) if item.run_label == run_label)

    def _locate_timed_frame(self, entry: StackEntry, caller: _Location | None) -> _Location | None:
        """Locate a frame that `%time` or `%timeit` compiled, for which `linecache` has no source."""
        code = entry.frame.f_code
        if _is_timed_body(code) or code.co_name.startswith("<"):
            if caller is None or caller.execution is None:
                return None
            if not caller.execution.source.lstrip().startswith("%%time"):
                return caller if "%time" in caller.execution.get_line(caller.line_number) else None
            return _Location(
                caller.execution, map_line_number(caller.execution.source, entry.line_number, True)
            )
        for execution in reversed(self.executions):
            source = execution.source
            if source.lstrip().startswith("%%time") and f"def {code.co_name}(" in source:
                first_line = execution.get_line(map_line_number(source, code.co_firstlineno, True))
                if first_line.startswith("@") or f"def {code.co_name}(" in first_line:
                    return _Location(execution, map_line_number(source, entry.line_number, True))
        return None

    def _describe_frame(self, entry: StackEntry, location: _Location, include_keys: bool) -> Description:
        frame, code, execution = entry.frame, entry.frame.f_code, location.execution
        positions = islice(code.co_positions(), max(entry.instruction_offset, 0) // 2, None)
        first, last, start, end = next(positions, (None,) * 4)
        line_count = (last or 0) - (first or 0) + 1
        all_lines = execution.source.split("\n") if execution else linecache.getlines(code.co_filename)
        lines = [
            line.rstrip("\n") for line in all_lines[location.line_number - 1 :][: min(line_count, _MAX_LINES)]
        ]
        line = lines[0].strip() if lines else ""
        is_magic_line = line.startswith(("%", "!")) or strip_timing_magic(line) != line
        if is_magic_line and code.co_filename in TIMED_FILE_NAMES:
            lines, is_magic_line = [strip_timing_magic(line)], False
        expression = ""
        if len(lines) == line_count and start is not None and end is not None and not is_magic_line:
            encoded_lines = [text.encode(errors="replace") for text in lines]
            expression = b"\n".join([*encoded_lines[:-1], encoded_lines[-1][:end]])[start:].decode(
                errors="replace"
            )
        scope = get_frame_scope(frame, get_executed_source(self.shell))
        objects = resolve_expressions(lines, scope)
        is_cell = execution or self.get_run_label(frame)
        return {
            "line": line,
            "line_number": location.line_number,
            "function": "<module>" if _is_timed_body(code) else code.co_name,
            "expression": expression,
            "file": "" if is_cell else code.co_filename,
            "cell_id": execution.cell_id if execution else "",
            "execution_count": execution.execution_count if execution else None,
            "values": describe_values(objects, scope, include_keys),
            "identities": {path: id(obj) for path, obj in objects.items()},
        }


def get_frame_scope(frame: FrameType, executed_source: str = "") -> Scope:
    code = frame.f_code
    # The locals of a class body can be a user-defined mapping.
    assigned: dict[str, Any] = dict(frame.f_locals) if code.co_flags & inspect.CO_OPTIMIZED else {}
    # An unassigned local still shadows the global of that name. So does the variable of an inlined
    # comprehension, which the interpreter discards while it unwinds.
    shadowing = dict.fromkeys((*code.co_varnames, *code.co_cellvars, *code.co_freevars), MISSING)
    return Scope(
        frame.f_globals if type(frame.f_globals) is dict else {}, shadowing | assigned, executed_source
    )


def _is_timed_body(code: CodeType) -> bool:
    is_timeit_wrapper = code.co_filename == "<magic-timeit>" and code.co_qualname == "inner"
    return is_timeit_wrapper or (code.co_filename in TIMED_FILE_NAMES and code.co_name == "<module>")
