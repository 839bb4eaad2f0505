"""Build request bodies for situations with Markdown cells, deleted cells, warnings or no error."""

import re
from dataclasses import replace
from typing import Any

from tests.support.kernel_runner import KernelRunner
from tests.support.situation import ERROR_CATEGORIES, Situation

# Entering `catch_warnings` invalidates the registries that suppress a repeated warning.
_RESET_WARNINGS = "with __import__('warnings').catch_warnings(): pass"
# pandas' ChainedAssignmentError is a warning, and IPython prints an ExceptionGroup to stderr.
_STDERR_DIAGNOSTIC_PATTERN = re.compile(r"\b(\w*Warning|ChainedAssignmentError|ExceptionGroup): .*")


def run_situation(runner: KernelRunner, situation: Situation) -> dict[str, Any]:
    """Execute `situation` and return the request body for its target cell.

    The selection is the exception, the warning, or the whole source for a mistake or a control.
    Raise ValueError if the target cell's outcome differs from `situation.raises`.
    """
    runner.run(_RESET_WARNINGS, silent=True)
    source = situation.edits.get(str(situation.cell), situation.cells[situation.cell - 1])
    body = runner.execute_situation(replace(situation, in_source=True, highlight=source))
    cells = body["cells"]
    outputs = cells[situation.cell - 1]["outputs"]
    diagnostics = find_diagnostics(outputs)
    if situation.raises:
        if situation.raises not in diagnostics:
            raise ValueError(f"expected {situation.raises}, got {list(diagnostics.values())}")
        body["focus"]["output"], body["text"] = diagnostics[situation.raises]
    if situation.category not in ERROR_CATEGORIES and any("ename" in output for output in outputs):
        raise ValueError(f"expected no exception, got {list(diagnostics.values())}")
    for number in situation.markdown_cells:
        cells[number - 1]["cell_type"] = "markdown"
    body["cells"] = [cell for number, cell in enumerate(cells, 1) if number not in situation.deleted_cells]
    body["focus"]["cell"] -= sum(number < situation.cell for number in situation.deleted_cells)
    return body | {"action": situation.action}


def find_diagnostics(outputs: list[dict[str, Any]]) -> dict[str, tuple[int, str]]:
    """Map each exception or warning class name in `outputs` to its output index and first message line."""
    diagnostics: dict[str, tuple[int, str]] = {}
    for index, output in enumerate(outputs):
        if "ename" in output:
            message = f"{output['ename']}: {output['evalue']}".strip().partition("\n")[0]
            diagnostics[output["ename"]] = (index, message)
        elif output.get("name") == "stderr":
            for match in _STDERR_DIAGNOSTIC_PATTERN.finditer(output["text"]):
                diagnostics.setdefault(match[1], (index, match[0]))
    return diagnostics
