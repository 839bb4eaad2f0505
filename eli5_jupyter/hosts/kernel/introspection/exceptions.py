"""Summarize an exception without keeping a reference to it or to its frames."""

from itertools import islice
from typing import Any

from ....notebook.line_mapping import map_line_number
from .describe import Description, describe_object, format_scalar
from .execution import Execution
from .frames import FrameReader, StackEntry, is_user_frame
from .static_access import (
    as_str,
    get_class_name,
    get_instance_dict,
    get_mro,
    get_type_name,
    is_instance,
    read_slot,
)

MAX_ATTRIBUTES = 1500
MAX_MESSAGE_CHARS = 2000
_MAX_GROUP_DEPTH = 10


def get_stack(error: object) -> list[StackEntry]:
    """Return the traceback of `error`, outermost first."""
    stack = []
    traceback = read_slot(BaseException, "__traceback__", error)
    while traceback is not None:
        stack.append(StackEntry(traceback.tb_frame, traceback.tb_lasti, traceback.tb_lineno or 0))
        traceback = traceback.tb_next
    return stack


def get_message(error: object) -> str:
    """Return `str(error)` for an exception with one short argument, without calling its `__str__`."""
    arguments = read_slot(BaseException, "args", error)
    if len(arguments) != 1:
        return ""
    message = format_scalar(arguments[0]) if is_instance(error, KeyError) else as_str(arguments[0])
    return message if len(message) <= MAX_MESSAGE_CHARS else ""


def describe_exception(error: Any, reader: FrameReader, include_cause: bool = True) -> Description | None:
    """Describe `error`, or the first leaf of an exception group. Return None if it has no user frame."""
    stack, group_type = get_stack(error), ""
    for _ in range(_MAX_GROUP_DEPTH):
        if not is_instance(error, BaseExceptionGroup):
            break
        group_type = group_type or get_type_name(error)
        error = read_slot(BaseExceptionGroup, "exceptions", error)[0]
        stack += get_stack(error)
    frames = reader.describe_stack(stack, include_keys=is_instance(error, KeyError))
    is_compile_error = is_instance(error, SyntaxError) and all(
        frame["line"].startswith("%%") for frame in frames
    )
    if is_compile_error and reader.current:
        frames = _describe_syntax_error(error, reader.current, is_magic_body=bool(frames))
    if not frames:
        return None
    user_indexes = [index for index, entry in enumerate(stack) if is_user_frame(entry.frame)]
    callees = stack[user_indexes[-1] + 1 :] if user_indexes and not is_compile_error else []
    description: Description = {
        "type": get_type_name(error),
        "bases": [get_class_name(base) for base in get_mro(type(error))[1:-1]],
        "message": get_message(error),
        "run": reader.current.run_label if reader.current else _find_run_label(stack, reader),
        "cell_id": reader.current.cell_id if reader.current else "",
        "frames": frames,
        "group_type": group_type,
        "library_function": callees[0].frame.f_code.co_qualname if callees else "",
    }
    cause = read_slot(BaseException, "__cause__", error)
    if cause is None and not read_slot(BaseException, "__suppress_context__", error):
        cause = read_slot(BaseException, "__context__", error)
    if include_cause and cause is not None and not is_instance(cause, SyntaxError):
        description["cause"] = describe_exception(cause, reader, include_cause=False)
    return description | _describe_attribute_owner(error)


def _find_run_label(stack: list[StackEntry], reader: FrameReader) -> str:
    """Return the label of the cell that `stack` starts in, or "" if it starts in a callback."""
    frames = (entry.frame for entry in stack if entry.frame.f_code.co_name == "<module>")
    return next(filter(None, map(reader.get_run_label, frames)), "")


def _describe_syntax_error(error: object, execution: Execution, is_magic_body: bool) -> list[Description]:
    compiled_line_number = read_slot(SyntaxError, "lineno", error)
    if type(compiled_line_number) is not int:
        return []
    line_number = map_line_number(execution.source, compiled_line_number, is_magic_body)
    frame = {
        "line": execution.get_line(line_number),
        "line_number": line_number,
        "cell_id": execution.cell_id,
        "execution_count": execution.execution_count,
    }
    return [frame] if line_number else []


def _describe_attribute_owner(error: object) -> Description:
    """For an `AttributeError`, describe the object that lacks the attribute and list those that it has."""
    if not is_instance(error, AttributeError) or not (
        missing_name := as_str(read_slot(AttributeError, "name", error))
    ):
        return {}
    owner = read_slot(AttributeError, "obj", error)
    names = list(islice(get_instance_dict(owner), MAX_ATTRIBUTES))
    for cls in get_mro(owner if is_instance(owner, type) else type(owner)):
        names += islice(read_slot(type, "__dict__", cls), MAX_ATTRIBUTES)
    public_names = dict.fromkeys(name for name in names if as_str(name) and not name.startswith("__"))
    return {
        "attribute": missing_name,
        "owner": describe_object(owner),
        "attributes": list(public_names)[:MAX_ATTRIBUTES],
    }
