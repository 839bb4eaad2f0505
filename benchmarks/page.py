"""Every scenario in JupyterLab, and the plugin's CPU overhead on common interactions in a large notebook."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from tests.support.browser import launch_chromium
from tests.support.lab import Lab, create_lab_server
from tests.support.panel import wait_for_status
from tests.support.provider import Provider
from tests.support.server import Server
from tests.support.widgets import disable_plugin

from .inputs import END_MARKER, HIGHLIGHT_TEXT, NOTEBOOK_NAME, SCALES, SCENARIOS, Scenario, build_demo_cells
from .interfaces import build_monitored_server_options, get_max_loop_lag_ms
from .table import print_table
from .timing import create_cpu_clock, create_timed_page, wait_for_element_ms, wait_until_idle

_PAUSE_S = 0.5
_ROUND_COUNT = 3


def _open_scenario(lab: Lab, scenario: Scenario, directory: str) -> None:
    lab.reset()
    scenario.write_workspace(lab.server.root / directory)
    preference = dict.fromkeys(("shouldStart", "canStart"), bool(scenario.setup_code)) | {"name": "python3"}
    lab.execute_command("docmanager:open", path=f"{directory}/{NOTEBOOK_NAME}", kernelPreference=preference)
    lab.get_output(1).wait_for(timeout=300_000)
    if scenario.setup_code:
        lab.wait_for_kernel("idle")
        setup_code = f"{scenario.setup_code}\n%load_ext eli5_jupyter"
        lab.evaluate_in_kernel(f"get_ipython().run_cell({setup_code!r}, silent=True)")


def _measure_question(lab: Lab, model: Provider, scenario: Scenario) -> list[float]:
    """Return the total latency, the longest main-thread task and the maximum event-loop lag, in ms."""
    wait_until_idle(create_cpu_clock(lab.page))  # a large notebook keeps rendering after it is visible
    lab.page.evaluate("clock.takeLongestTaskMs()")
    get_max_loop_lag_ms(lab.server)
    key = "Enter" if scenario.question or scenario.history_turn_count else "1"
    if scenario.question:
        lab.page.evaluate("eli5.ask()")
    else:
        lab.highlight(HIGHLIGHT_TEXT, lab.get_output(1))
        lab.open_wheel()
    for turn in range(scenario.history_turn_count):
        model.queue_reply(scenario.body["history"][1]["content"], f"Turn {turn}.")
        lab.send_follow_up("And then?") if turn else lab.page.keyboard.press("1")
        lab.wait_for_answer(f"Turn {turn}.")
        wait_for_status(lab)
    if key == "Enter":
        lab.input.fill(scenario.question or "And then?")
    model.queue.extend(scenario.replies)
    time.sleep(_PAUSE_S)
    lab.page.evaluate("end => { clock.watchAnswerEnd(end); return clock.waitForPaint(); }", END_MARKER)
    lab.page.keyboard.press(key)
    elapsed_ms = wait_for_element_ms(lab.page)
    time.sleep(_PAUSE_S)
    return [elapsed_ms, lab.page.evaluate("clock.takeLongestTaskMs()"), get_max_loop_lag_ms(lab.server)]


def _measure_scenario_rows(lab: Lab, model: Provider) -> Iterator[list[str]]:
    """Run the scenarios in reverse order, so that the notebook with the most cells stays open."""
    measurements: dict[str, list[list[float]]] = {name: [] for name in SCENARIOS}
    _open_scenario(lab, Scenario(), "first")
    _measure_question(lab, model, Scenario())
    for scale in SCALES:
        open_cells: object = None
        for index, (name, build_scenario) in enumerate(reversed(SCENARIOS.items())):
            scenario = build_scenario(scale)
            if not scenario.cells or scenario.cells != open_cells:
                _open_scenario(lab, scenario, f"scenario{index}x{scale}")
            open_cells = scenario.cells
            measurements[name].append(_measure_question(lab, model, scenario))
    for name, (typical, large) in measurements.items():
        yield [
            name,
            *(
                f"{typical_ms:,.0f} / {large_ms:,.0f}"
                for typical_ms, large_ms in zip(typical, large, strict=True)
            ),
        ]


def _type_comment(lab: Lab) -> None:
    lab.get_editor(1).click()
    lab.page.keyboard.type("# a remark, key by key", delay=20)


def _scroll_notebook(lab: Lab) -> None:
    for step in [300] * 10 + [-300] * 10:
        lab.page.mouse.wheel(0, step)
        lab.page.evaluate("clock.waitForPaint()")


def _select_phrases(lab: Lab) -> None:
    for phrase in ["accuracy", HIGHLIGHT_TEXT] * 2:
        lab.select_phrase(phrase, lab.get_output(1))
        time.sleep(0.3)


def _toggle_side_bar(lab: Lab) -> None:
    for action in ("activateById('jp-property-inspector')", "collapseRight()"):
        lab.page.evaluate(f"jupyterapp.shell.{action}")
        time.sleep(_PAUSE_S)


def _measure_interaction_rows(browser: Browser, server: Server, plugin_lab: Lab) -> Iterator[list[object]]:
    plugin_lab.page.evaluate("eli5.close()")
    with disable_plugin(server):
        baseline_lab = Lab(create_timed_page(browser), server).start()
    _open_scenario(baseline_lab, Scenario(build_demo_cells(2000)), "plain")
    wait_until_idle(create_cpu_clock(baseline_lab.page))
    interactions = {
        "Typing 22 keys": _type_comment,
        "Scrolling 20 steps": _scroll_notebook,
        "Selecting 4 phrases": _select_phrases,
        "Opening and closing JupyterLab's own side bar": _toggle_side_bar,
    }
    for name, interaction in interactions.items():
        rounds = [
            [_measure_cpu_ms(lab, interaction) for lab in (baseline_lab, plugin_lab)]
            for _ in range(_ROUND_COUNT)
        ]
        yield [name, *map(median, zip(*rounds, strict=True))]


def _measure_cpu_ms(lab: Lab, interaction: Callable[[Lab], None]) -> float:
    read_cpu_ms = create_cpu_clock(lab.page)
    initial_ms = read_cpu_ms()
    interaction(lab)
    return read_cpu_ms() - initial_ms


def main() -> None:
    model = Provider()
    argument, variables = build_monitored_server_options(model)
    with (
        TemporaryDirectory() as directory,
        launch_chromium() as browser,
        create_lab_server(Path(directory), argument, **variables) as server,
    ):
        lab = Lab(create_timed_page(browser), server).start()
        header = [
            "Scenario: ms at 10% / 100% of this size",
            "Total latency",
            "Longest main-thread task",
            "Max event-loop lag",
        ]
        print_table(header, _measure_scenario_rows(lab, model))
        header = ["In 2,000 cells: the page's CPU, ms", "Without the plugin", "With it"]
        print_table(header, _measure_interaction_rows(browser, server, lab))
    model.close()
