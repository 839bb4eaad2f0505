"""Record each cell execution: its order, variables, exception and warnings. Memory only, and bounded."""

import re
import sys
import threading
import warnings
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from itertools import count, islice
from traceback import walk_stack
from types import FunctionType
from typing import Any, NamedTuple

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from .execution import Execution
from .static_access import MISSING, READ_ERRORS, as_str, get_type_name, is_instance, is_library_file
lazy from ....notebook.checksum import compute_checksum
lazy from .describe import Description, describe_object
lazy from .estimators import describe_model
lazy from .exceptions import describe_exception, get_message
lazy from .frames import FrameReader, StackEntry

MAX_CELLS = 2000
MAX_EXECUTIONS = 500
MAX_ERRORS = MAX_WARNINGS = 100
MAX_VARIABLES_PER_CELL = 40
MAX_WARNINGS_PER_CELL = 10
_MAX_SCANNED_CHARS = 20_000
_RECORDER_KEY = "eli5_jupyter_recorder"  # in `shell.meta`
_NAME = re.compile(r"(?<![\w.])[^\W\d_]\w*")


class _LatestRun(NamedTuple):
    checksum: int | None = None
    repeat_count: int = 0
    serial: int = 0
    previous_serial: int = 0  # of the same cell's previous execution


class _Snapshot(NamedTuple):
    identity: int = 0
    description: Description | None = None


class ExecutionRecorder:
    """Callbacks that run on the shell thread. The control thread reads copies of the public collections."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.executions: deque[Execution] = deque(maxlen=MAX_EXECUTIONS)
        self.errors: deque[Description] = deque(maxlen=MAX_ERRORS)
        self.warnings: deque[Description] = deque(maxlen=MAX_WARNINGS)
        self._shell = shell
        self._serials = count(1)
        self._latest_runs: dict[str, _LatestRun] = {}
        self._current: Execution | None = None
        self._info_identity = self._thread_id = self._recorded_error_identity = 0
        self._names: list[str] = []
        self._snapshots: dict[str, _Snapshot] = {}
        self._warning_locations: set[tuple[int, str, int]] = set()

    @property
    def is_busy(self) -> bool:
        """Whether a cell is running on another thread, and may be mutating its variables."""
        return self._current is not None and self._thread_id != threading.get_ident()

    def on_pre_run_cell(self, info: ExecutionInfo) -> None:
        cell_id = as_str(info.cell_id)
        if self._current and not (cell_id or info.store_history):
            return  # A magic such as `%%capture` runs its body as a nested cell.
        self.record_last_error()
        source = (info.raw_cell or "").replace("\r\n", "\n")
        # IPython has already incremented the count.
        execution_count = self._shell.execution_count - 1 if info.store_history else None
        execution = Execution(next(self._serials), cell_id, execution_count, source, compute_checksum(source))
        self._current, self._info_identity, self._thread_id = execution, id(info), threading.get_ident()
        self.executions.append(execution)
        self._update_latest_run(execution)
        self._warning_locations.clear()
        self._names = self._find_names(source)
        self._snapshots = self._take_snapshots()

    def on_post_run_cell(self, result: ExecutionResult | None) -> None:
        execution = self._current
        if execution is None or (result is not None and id(result.info) != self._info_identity):
            return
        before, after = self._snapshots, self._take_snapshots()
        for name in before | after:
            old, new = before.get(name, _Snapshot()), after.get(name, _Snapshot())
            execution.variables[name] = {
                "before": old.description,
                "after": old.description if old.description == new.description else new.description,
                "is_rebound": old.identity != new.identity,
                "identity": new.identity,
            }
        errors = () if result is None else (result.error_before_exec, result.error_in_exec)
        error = next((item for item in errors if item is not None), None)
        if error is not None:
            execution.error_type = get_type_name(error)
            self._record_error(error)
        else:
            self.record_last_error()  # An Output widget or `%%capture` may have handled one.
        self._current, self._snapshots = None, {}

    def record_last_error(self) -> None:
        """Record `sys.last_exc` if it is new. A widget callback sets it without any cell event."""
        error = vars(sys).get("last_exc")
        if is_instance(error, BaseException) and id(error) != self._recorded_error_identity:
            self._record_error(error)

    def record_warning(self, warning: object, file: str, line_number: int) -> None:
        execution, location = self._current, (id(type(warning)), as_str(file), line_number)
        if execution is None or self.is_busy or not is_instance(warning, Warning):
            return
        if location in self._warning_locations or len(self._warning_locations) >= MAX_WARNINGS_PER_CELL:
            return
        self._warning_locations.add(location)
        stack = [StackEntry(frame, frame.f_lasti, number) for frame, number in walk_stack(sys._getframe())]
        self.warnings.append(
            {
                "category": get_type_name(warning),
                "message": get_message(warning),
                "run": execution.run_label,
                "cell_id": execution.cell_id,
                "frames": self._create_frame_reader().describe_stack(stack[::-1]),
            }
        )

    def describe_runs(self) -> dict[str, Description]:
        """Return the `RuntimeExecution` of each cell, by cell id."""
        runs = list(self._latest_runs.items())
        serials = [run.serial for _, run in runs]
        return {
            cell_id: {
                "order": order,
                "checksum": run.checksum,
                "times": run.repeat_count,
                "earlier": bisect(serials, run.previous_serial) if run.repeat_count > 1 else order,
            }
            for order, (cell_id, run) in enumerate(runs)
        }

    def _update_latest_run(self, execution: Execution) -> None:
        if not execution.cell_id:
            return
        previous = self._latest_runs.pop(execution.cell_id, _LatestRun())
        repeat_count = previous.repeat_count + 1 if execution.checksum == previous.checksum else 1
        self._latest_runs[execution.cell_id] = _LatestRun(
            execution.checksum, repeat_count, execution.serial, previous.serial
        )
        if len(self._latest_runs) > MAX_CELLS:
            del self._latest_runs[next(iter(self._latest_runs))]

    def _create_frame_reader(self) -> FrameReader:
        return FrameReader(self._shell, list(self.executions), self._current)

    def _record_error(self, error: object) -> None:
        self._recorded_error_identity = id(vars(sys).get("last_exc"))
        with suppress(*READ_ERRORS):
            if description := describe_exception(error, self._create_frame_reader()):
                self.errors.append(description)
                frame = description["frames"][0]
                if self._current and frame["execution_count"] == self._current.execution_count:
                    self._current.error_type = self._current.error_type or description["type"]
                    self._current.error_line_number = frame["line_number"]

    def _find_names(self, source: str) -> list[str]:
        """Return the identifiers in `source`, and the globals of the user's functions among them."""
        names = dict.fromkeys(_NAME.findall(source[:_MAX_SCANNED_CHARS]))
        for obj in [*map(self._shell.user_ns.get, names)]:
            if type(obj) is FunctionType and not is_library_file(obj.__code__.co_filename):
                names |= dict.fromkeys(obj.__code__.co_names)
        return list(names)

    def _take_snapshots(self) -> dict[str, _Snapshot]:
        snapshots = {}
        for name, obj in islice(self._iter_variables(), MAX_VARIABLES_PER_CELL):
            with suppress(*READ_ERRORS):
                snapshots[name] = _Snapshot(id(obj), describe_object(obj) | describe_model(obj))
        return snapshots

    def _iter_variables(self) -> Iterable[tuple[str, Any]]:
        namespace, hidden = self._shell.user_ns, self._shell.user_ns_hidden
        # Names with an earlier snapshot come first, so that the limit never makes one look deleted.
        for name in dict.fromkeys([*self._snapshots, *self._names]):
            obj = namespace.get(name, MISSING)
            if obj is not MISSING and hidden.get(name, MISSING) is not obj:
                yield name, obj


def get_recorder(shell: InteractiveShell) -> ExecutionRecorder:
    """Return the installed recorder, or an empty one."""
    recorder: ExecutionRecorder = shell.meta.get(_RECORDER_KEY) or ExecutionRecorder(shell)
    return recorder


def start_recording(shell: InteractiveShell) -> Callable[[], None]:
    """Install a recorder in `shell`, and return the function that removes it."""
    cleanup = ExitStack()
    shell.meta[_RECORDER_KEY] = recorder = ExecutionRecorder(shell)
    cleanup.callback(shell.meta.pop, _RECORDER_KEY, None)
    callbacks: dict[str, Callable[..., None]] = {
        "pre_run_cell": recorder.on_pre_run_cell,
        "post_run_cell": recorder.on_post_run_cell,
    }
    for event, callback in callbacks.items():
        shell.events.register(event, callback)
        cleanup.callback(shell.events.unregister, event, callback)
    original_hook = warnings.showwarning

    def show_warning(
        message: Any, category: Any, filename: str, lineno: int, file: Any = None, line: Any = None
    ) -> None:
        with suppress(*READ_ERRORS):
            recorder.record_warning(message, filename, lineno)
        original_hook(message, category, filename, lineno, file, line)

    @cleanup.callback
    def restore_warning_hook() -> None:
        if warnings.showwarning is show_warning:
            warnings.showwarning = original_hook

    warnings.showwarning = show_warning
    return cleanup.close
