"""Turn a magic's arguments into a request, and display the answer."""

import re
import sys
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

from ...core.host_context import HostContext
from ...errors import Eli5Error
from ...prompts.actions import ACTIONS
from ..background import get_shared_core
from ..python import Answer
from .display import display_answer
from .introspection.collector import collect_runtime_values
from .notebook_cells import find_or_append_cell, format_error_line, insert_executed_cell, load_cells
from .session import (
    ELI5_LINE_MAGIC,
    RawCell,
    build_host_context,
    has_error,
    list_executed_cells,
)

_FIELD_BY_OPTION = frozendict(
    {"-a": "action", "--action": "action", "-l": "language", "--language": "language", "--level": "level"}
)
# Anything else, such as `--no-cache-dir` or `-1.5`, is text to explain.
_OPTION = re.compile(rf"""({"|".join(_FIELD_BY_OPTION)})(?:=|\s+|$)("[^"]*"|'[^']*'|\S*)\s*""")


def run_eli5_magic(shell: InteractiveShell, line: str, cell: str | None) -> None:
    """Run `%eli5`, or `%%eli5` if `cell` is not None."""
    options, text = _parse_line(line)
    action_names = [name for name, action in ACTIONS.items() if not action.is_notebook_wide]
    if options.setdefault("action", "explain") not in action_names:
        raise UsageError(f"The action must be one of {', '.join(action_names)}.")
    if options["action"] == "translate" and "language" in options:
        options["translate_to"] = options.pop("language")
    host, executed_cells = build_host_context(shell), list_executed_cells(shell)
    cells, notes = load_cells(host, executed_cells)
    body: dict[str, Any]
    if cell is not None:
        body = {"question": text, "focus": {"cell": _insert_magic_body(cell, cells), "whole": True}}
    elif text:
        body = {"text": text} | _select_last_occurrence(text, executed_cells, cells, shell.execution_count)
    else:
        body = _select_last_error(executed_cells, cells)
    source = cells[body["focus"]["cell"] - 1]["source"] if "focus" in body else ""
    live = collect_runtime_values(shell, [body.get("text", ""), source])
    _ask_and_display(shell, options | body | {"cells": cells, "live": live}, host, notes)


def run_btw_magic(shell: InteractiveShell, line: str) -> None:
    """Run `%btw`."""
    options, question = _parse_line(line)
    if not question or "action" in options:
        raise UsageError("%btw takes a question and no action, as in: %btw why did the last cell fail?")
    host, executed_cells = build_host_context(shell), list_executed_cells(shell)
    cells, notes = load_cells(host, executed_cells)
    live = collect_runtime_values(shell, [question], overview=True)
    body = {"action": "btw", "question": question, "live": live}
    if cells:
        active_number = find_or_append_cell(executed_cells[-1], cells) if executed_cells else len(cells)
        body["focus"] = {"cell": active_number}
    _ask_and_display(shell, options | body | {"cells": cells}, host, notes)


def _parse_line(line: str) -> tuple[dict[str, Any], str]:
    """Return the leading options as request fields, and the rest of `line` verbatim."""
    options, rest = {}, line.strip()
    while match := _OPTION.match(rest):
        if not (value := match[2].strip("\"'")):
            raise UsageError(f"{match[1]} needs a value. To ask about it as text, put -- before it.")
        options[_FIELD_BY_OPTION[match[1]]], rest = value, rest[match.end() :]
    return options, re.sub(r"^--(\s+|$)", "", rest)


def _insert_magic_body(code: str, cells: list[RawCell]) -> int:
    """Replace the `%%eli5` cell with its body `code`, or append `code`. Return the cell's number."""
    for number, cell in enumerate(cells, 1):
        first_line, _, rest = cell["source"].strip().partition("\n")
        if first_line.startswith("%%eli5") and rest.strip() == code.strip():
            cells[number - 1] = {"source": code}
            return number
    cells.append({"source": code})
    return len(cells)


def _select_last_occurrence(
    text: str, executed_cells: list[RawCell], cells: list[RawCell], next_execution_count: int
) -> dict[str, Any]:
    """If `text` is an identifier, return the `focus` field for its most recently executed occurrence."""
    if not text.isidentifier():
        return {}
    identifier = re.compile(rf"(?<![\w.'\"]){re.escape(text)}(?![\w'\"])")
    for executed in reversed(executed_cells):
        source = executed["source"]
        magics = [match for match in ELI5_LINE_MAGIC.finditer(source) if identifier.search(match[0])]
        # The code after the magic in the running cell has not been executed yet.
        if magics and executed["execution_count"] >= next_execution_count - 1:
            source = source[: magics[0].start()]
        code = ELI5_LINE_MAGIC.sub(lambda match: " " * len(match[0]), source)
        if offsets := [match.start() for match in identifier.finditer(code)]:
            return {"focus": {"cell": find_or_append_cell(executed, cells), "before": source[: offsets[-1]]}}
    return {}


def _select_last_error(executed_cells: list[RawCell], cells: list[RawCell]) -> dict[str, Any]:
    """Return the `text` and `focus` fields for the most recent error."""
    failed = next(filter(has_error, reversed(executed_cells)), None)
    if failed is None:
        raise UsageError("Nothing has failed yet. Say what to explain, as in: %eli5 p-value")
    number, text = insert_executed_cell(failed, cells), format_error_line(failed["outputs"][-1])
    return {"text": text, "focus": {"cell": number, "output": len(failed["outputs"]) - 1, "whole": True}}


def _ask_and_display(
    shell: InteractiveShell, body: dict[str, Any], host: HostContext, notes: list[str]
) -> None:
    """Print errors instead of raising them, which would replace the exception that `%debug` opens."""
    core = get_shared_core()
    try:
        facts = [] if body["action"] == "btw" else core.call("look", body, host)["facts"]
        # `quick` reuses the analysis of `look`, which has already loaded the library docs.
        answer = Answer(core.stream_events("ask", body | {"details": True, "quick": True}, host))
        display_answer(shell, facts, answer, notes)
    except Eli5Error as error:
        print(error.message, file=sys.stderr)  # noqa: T201
    except KeyboardInterrupt:
        print("The answer was stopped.", file=sys.stderr)  # noqa: T201
