"""Build the reply to one introspection request."""

import platform
import re
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from ....masking.names import may_hold_secret
from ....notebook.checksum import compute_checksum
from .describe import Description, describe_object
from .exceptions import get_stack
from .execution import Execution
from .execution_history import ExecutionRecorder, get_recorder
from .frames import MAX_FRAMES, get_executed_source, get_frame_scope, is_user_frame
from .profiles import profile_data, redact_literals
from .static_access import (
    READ_ERRORS,
    as_str,
    get_instance_dict,
    get_type_name,
    is_instance,
    is_library_module,
)
from .values import Scope, describe_values, resolve_expressions

FORMAT_VERSION = 1
PROFILE_TIME_LIMIT_S = 0.25  # CPU time per request
MAX_OVERVIEW_VARIABLES = 40
MAX_LISTED_VARIABLES = 1000
MAX_SCANNED_VARIABLES = 5000
MAX_UPSTREAM_VARIABLES = 30
MAX_HISTORY_RECORDS = 300
_TABLE_TYPE_NAMES = frozenset({"DataFrame", "Series", "ndarray"})
MAX_UNRELATED_RECORDS = 5  # errors or warnings of cells other than the requested one


def collect_runtime_values(
    shell: InteractiveShell, code: Sequence[str], overview: bool = False
) -> dict[str, Any]:
    """Return `RuntimeValues` as JSON for the names in `code`, and with `overview` the newest variables."""
    recorder = get_recorder(shell)
    is_busy = recorder.is_busy
    if not is_busy:
        recorder.record_last_error()
    executions = list(recorder.executions)
    scope = Scope(shell.user_ns, executed_source=get_executed_source(shell))
    objects = resolve_expressions(code, scope)
    errors = _select_records(list(recorder.errors), code, executions, include_all=overview)
    warnings = _select_records(list(recorder.warnings), code, executions, include_all=False)
    objects |= resolve_expressions(_find_upstream_names(objects, executions), scope)
    variables = _get_newest_variables(shell)
    if overview:  # The notebook rules need the profiles and history of every table.
        table_names = [name for name, obj in variables if get_type_name(obj) in _TABLE_TYPE_NAMES]
        objects |= resolve_expressions(table_names[:MAX_OVERVIEW_VARIABLES], scope)
    values = describe_values(objects, scope)
    reply = {
        "format": FORMAT_VERSION,
        "values": values,
        "variables": {name: get_type_name(obj) for name, obj in variables[:MAX_LISTED_VARIABLES]},
        "errors": errors,
        "warnings": warnings,
        "history": [_describe_execution(item, values) for item in executions[-MAX_HISTORY_RECORDS:]],
        "runs": recorder.describe_runs(),
        "versions": _get_versions(),
        "is_busy": is_busy,
        "paths": [path for path in sys.path if as_str(path)],
    }
    if not is_busy:
        _attach_profiles(values, objects, [*errors[::-1], *warnings[::-1]], recorder, variables)
    with suppress(OSError):  # The working directory may have been deleted.
        reply["cwd"] = str(Path.cwd())
    if overview:
        data_variables = (
            item for item in variables if not is_instance(item[1], ModuleType) and not callable(item[1])
        )
        reply["overview"] = describe_values(
            dict(list(islice(data_variables, MAX_OVERVIEW_VARIABLES))[::-1]), scope
        )
    return reply


def _get_newest_variables(shell: InteractiveShell) -> list[tuple[str, Any]]:
    items = list(islice(reversed(shell.user_ns.items()), MAX_SCANNED_VARIABLES))
    return [
        item for item in items if as_str(item[0])[:1] not in {"", "_"} and item[0] not in shell.user_ns_hidden
    ]


def _get_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name, module in list(sys.modules.items()):
        if as_str(name).isidentifier() and not name.startswith("_") and name not in sys.stdlib_module_names:
            version = as_str(get_instance_dict(module).get("__version__"))
            if version and is_library_module(name):
                versions[name] = version
    return versions


def _find_upstream_names(names: Iterable[str], executions: list[Execution]) -> list[str]:
    """Return the variables of the cells that may have assigned or mutated `names`, transitively."""
    requested = [name for name in names if name.isidentifier()]
    pending, limit = list(requested), len(requested) + MAX_UPSTREAM_VARIABLES
    for name in pending:
        # An in-place edit leaves the snapshots equal, but its statement starts with the name.
        mutation = re.compile(rf"^[ \t]*+{name}\b", re.M)
        for execution in reversed(executions):
            change = execution.variables.get(name)
            if not change or len(pending) >= limit:
                continue
            if (
                change["is_rebound"]
                or change["before"] != change["after"]
                or mutation.search(execution.source)
            ):
                pending += [other for other in list(execution.variables) if other not in pending]
    return pending[len(requested) : limit]


def _describe_execution(execution: Execution, values: dict[str, Description]) -> Description:
    return {
        "serial": execution.serial,
        "cell_id": execution.cell_id,
        "execution_count": execution.execution_count,
        "checksum": execution.checksum,
        "error_type": execution.error_type,
        "error_line_number": execution.error_line_number,
        "variables": {
            name: change
            for name, change in list(execution.variables.items())
            if name in values or not change["after"]
        },
    }


def _select_records(
    records: list[Description], code: Sequence[str], executions: list[Execution], include_all: bool
) -> list[Description]:
    """Return copies of the newest error or warning `records`, and of those of the cell in `code`."""
    checksums = {compute_checksum(text) for text in code}
    run_labels = {item.run_label for item in executions if item.checksum in checksums}
    lines = {line.strip() for text in code for line in text.split("\n")}
    return [
        record | {"frames": [frame | {"values": dict(frame.get("values", {}))} for frame in record["frames"]]}
        for index, record in enumerate(records)
        if include_all
        or len(records) - index <= MAX_UNRELATED_RECORDS
        or record["run"] in run_labels
        or any(frame["line"] in lines for frame in record["frames"])
    ]


def _attach_profiles(
    values: dict[str, Description],
    objects: dict[str, Any],
    records: list[Description],
    recorder: ExecutionRecorder,
    variables: list[tuple[str, Any]],
) -> None:
    """Add a profile to `values`, and to each frame value whose object still exists with the same layout."""
    deadline = time.thread_time() + PROFILE_TIME_LIMIT_S
    secrets = [obj for name, obj in variables if len(as_str(obj)) >= 4 and may_hold_secret(name)]
    profiles: dict[int, Description | None] = {}

    def should_stop() -> bool:
        return recorder.is_busy or time.thread_time() > deadline

    def add_profile(path: str, description: Description, obj: object) -> Description:
        if "shape" not in description or may_hold_secret(path):
            return description
        with suppress(*READ_ERRORS):
            if id(obj) not in profiles and not should_stop():
                profile = profile_data(obj, should_stop)
                profiles[id(obj)] = redact_literals(
                    profile, lambda text: any(item in text for item in secrets)
                )
            if profiles.get(id(obj)) and describe_object(obj).items() <= description.items():
                return description | {"profile": profiles[id(obj)]}
        return description

    for path in values:
        values[path] = add_profile(path, values[path], objects[path])
    frames = [frame for record in records for frame in record["frames"]]
    identities = {identity for frame in frames for identity in frame.get("identities", {}).values()}
    candidates = (*objects.values(), *(obj for _, obj in variables), *_get_last_error_locals())
    reachable = {id(obj): obj for obj in candidates if id(obj) in identities}
    for frame in frames:
        for path, description in frame["values"].items():
            if (identity := frame["identities"][path]) in reachable:
                frame["values"][path] = add_profile(path, description, reachable[identity])


def _get_last_error_locals() -> list[Any]:
    error = vars(sys).get("last_exc")
    stack = get_stack(error) if is_instance(error, BaseException) else []
    frames = [entry.frame for entry in stack if is_user_frame(entry.frame)][-MAX_FRAMES:]
    return [obj for frame in frames for obj in get_frame_scope(frame).local_variables.values()]
