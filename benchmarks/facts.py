"""The core's CPU time by the number of cells, and the latency of facts in JupyterLab."""

import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from eli5_jupyter.core.host_context import HostContext
from eli5_jupyter.hosts.background import BackgroundCore
from eli5_jupyter.settings.loader import SettingsLoader
from tests.support.browser import launch_chromium
from tests.support.lab import Lab, create_lab_server
from tests.support.project import PROJECT_ROOT

from .inputs import NOTEBOOK_NAME, Scenario, build_demo_cells
from .mock_model import MockModel
from .products import PlainJupyterLab, SubmitAction, press_button
from .table import print_table
from .timing import (
    create_cpu_clock,
    create_timed_page,
    measure_first_token_ms,
    wait_for_element_ms,
    wait_until_idle,
)

_CELL_COUNTS, _PAGE_CELL_COUNT = (20, 200, 2000), 200
_ROUND_COUNT = 5
_PAUSE_S = 0.25  # between the last step that prepares an action and the action, for an experienced user
_FAILING_SOURCE, _VARIABLE = 'df["Revenue"].sum()', "df"
_edit_numbers = count()


def _build_cells(cell_count: int) -> tuple[list[dict], int]:
    """Return cells with distinct sources, and the number of the last one that has `_FAILING_SOURCE`."""
    cells = [
        cell | {"source": f"{''.join(cell['source'])}\n# {index}"}
        for index, cell in enumerate(build_demo_cells(cell_count))
    ]
    return cells, max(
        number for number, cell in enumerate(cells, 1) if cell["source"].startswith(_FAILING_SOURCE)
    )


def _measure_cpu_rows(core: BackgroundCore) -> Iterator[list[object]]:
    root = PROJECT_ROOT / "notebooks"
    host = HostContext(root=root, file=root / "tour.ipynb")

    def measure_cpu_ms(body: dict, edited_cell: dict | None) -> float:
        if edited_cell:
            edited_cell["source"] += f"\nedit = {next(_edit_numbers)}"
        body = deepcopy(body) | {"quick": True, "retry": True}
        start_time = time.process_time()
        if "question" not in body:
            body["contextId"] = core.call("look", body, host)["contextId"]
        list(core.stream_events("ask", body, host))
        return (time.process_time() - start_time) * 1000

    for cell_count in _CELL_COUNTS:
        cells, number = _build_cells(cell_count)
        questions = {
            "An error": {"focus": {"cell": number, "output": 0, "whole": True}},
            "A variable": {"focus": {"cell": number}, "text": _VARIABLE},
            "The whole notebook": {"focus": {"cell": number}, "action": "ask", "question": "Why?"},
        }
        for name, fields in questions.items():
            medians = (
                median(measure_cpu_ms(fields | {"cells": cells}, edited_cell) for _ in range(_ROUND_COUNT))
                for edited_cell in (None, cells[1])
            )
            yield [cell_count, name, *medians]


def _measure_latency_row(lab: Lab, cell_count: int, model: MockModel) -> list[object]:
    cells, number = _build_cells(cell_count)
    number += 1  # a scenario has one more cell at its start
    Scenario(cells).write_workspace(lab.server.root / str(cell_count))
    preference = {"shouldStart": False, "canStart": False}
    lab.execute_command("docmanager:open", path=f"{cell_count}/{NOTEBOOK_NAME}", kernelPreference=preference)
    lab.get_output(1).wait_for()
    lab.page.evaluate("eli5.ask()")  # opens the side bar, which moves the cells
    lab.get_output(number).wait_for(timeout=120_000)
    wait_until_idle(create_cpu_clock(lab.page))  # a large notebook keeps rendering after it is visible
    lab.get_cell(number).scroll_into_view_if_needed()

    def prepare_baseline() -> SubmitAction:
        submit = PlainJupyterLab().prepare_question(lab, "KeyError", lab.get_output(number))
        lab.page.evaluate("marker => { baseline.dataset.marker = marker; }", model.create_marker())
        return submit

    def prepare_error() -> SubmitAction:
        return press_button(lab, lab.get_cell(number).locator(".eli5-corner .eli5-dot"))

    def prepare_variable() -> SubmitAction:
        lab.highlight(_VARIABLE, lab.get_editor(number))
        lab.open_wheel()
        return lambda: lab.page.keyboard.press("1")

    def measure_ms(prepare: Callable[[], SubmitAction]) -> float:
        edit = f"panel.model.cells.get(2).sharedModel.updateSource(0, 0, 'edit = {next(_edit_numbers)}\\n')"
        lab.evaluate_in_panel(edit)
        submit = prepare()
        time.sleep(_PAUSE_S)
        if prepare is prepare_baseline:
            return measure_first_token_ms(lab.page, submit)
        measure_first_token_ms(lab.page, submit, ".eli5-facts")
        return wait_for_element_ms(lab.page)

    preparers = (prepare_baseline, prepare_error, prepare_variable)
    _, *rounds = [[measure_ms(prepare) for prepare in preparers] for _ in range(_ROUND_COUNT + 1)]
    return [cell_count, *map(median, zip(*rounds, strict=True))]


def main() -> None:
    with MockModel() as model:
        settings = {"provider": "openai-compatible", "base_url": model.url, "model": "scripted"}
        core = BackgroundCore(SettingsLoader({}, settings))
        print_table(["Cells", "CPU time of", "Unchanged, ms", "One cell edited, ms"], _measure_cpu_rows(core))
        core.close()
        with (
            TemporaryDirectory() as directory,
            launch_chromium() as browser,
            create_lab_server(Path(directory), **model.variables, ELI5_CACHE_ENTRIES="0") as server,
        ):
            lab = Lab(create_timed_page(browser), server).start()
            print_table(
                [
                    "Cells, one edited",
                    "Baseline, ms",
                    "An error's facts, ms",
                    "A variable's facts, ms",
                ],
                [_measure_latency_row(lab, _PAGE_CELL_COUNT, model)],
            )
