"""Install size, startup cost and answer latency of each product, with the products' runs interleaved."""

import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from tests.support.browser import launch_chromium
from tests.support.lab import Lab
from tests.support.server import TOKEN

from .mock_model import MockModel
from .products import Eli5Product, PlainJupyterLab, install_products
from .table import print_table
from .timing import (
    create_timed_page,
    get_cpu_ms,
    get_memory_mb,
    measure_first_token_ms,
    wait_for_element_ms,
    wait_until_idle,
)

START_COUNT, WARM_QUESTION_COUNT = 3, 50
_SUMMARY_CELL, _PHRASE = 4, "Durbin-Watson"
_PAGE_LOAD_WAIT_S = 4
# The delay between the highlight and the action, for a first-time and for an experienced user.
_FIRST_PAUSE_S, _WARM_PAUSE_S = 1, 0.25
_AFTER_ANSWER_S = 0.15

Samples = dict[str, list[float]]


class ProductSession:
    """One run of a product's server, with the demo notebook open."""

    def __init__(
        self, product: PlainJupyterLab, samples: Samples, model: MockModel, browser: Browser, stack: ExitStack
    ):
        self._product, self._samples, self._is_eli5 = product, samples, isinstance(product, Eli5Product)
        server = stack.enter_context(
            product.create_server(Path(stack.enter_context(TemporaryDirectory())), model)
        )
        self._pid = server.process.pid
        wait_until_idle(lambda: get_cpu_ms(self._pid))
        samples["Server start, CPU ms"].append(get_cpu_ms(self._pid))
        samples["Server memory when idle, MB"].append(get_memory_mb(self._pid))

        self._lab = lab = Lab(stack.enter_context(create_timed_page(browser)), server)
        lab.page.goto(f"{server.url}lab/tree/tour.ipynb?token={TOKEN}")
        lab.page.locator(".jp-OutputArea-output").first.wait_for()
        time.sleep(_PAGE_LOAD_WAIT_S)
        self._record_script_size("at page load")
        lab.wait_for_kernel("idle")
        lab.evaluate_in_panel(f"await panel.content.scrollToItem({_SUMMARY_CELL - 1}, 'start')")
        lab.get_output(_SUMMARY_CELL).click()

    def measure_first_question(self) -> None:
        self._samples["First question: action to first token, ms"].append(
            self._measure_question(_FIRST_PAUSE_S)
        )
        self._record_script_size("by the first answer")

    def measure_warm_question(self) -> None:
        initial_cpu_ms = get_cpu_ms(self._pid)
        self._samples["Warm: action to first token, ms"].append(self._measure_question(_WARM_PAUSE_S))
        self._samples["Warm: server CPU per answer, ms"].append(get_cpu_ms(self._pid) - initial_cpu_ms)
        if self._is_eli5:
            self._samples["Warm: action to first facts, ms"].append(wait_for_element_ms(self._lab.page))

    def _measure_question(self, pause_s: float) -> float:
        lab = self._lab
        submit = self._product.prepare_question(lab, _PHRASE, lab.get_output(_SUMMARY_CELL))
        time.sleep(pause_s)
        elapsed_ms = measure_first_token_ms(lab.page, submit, ".eli5-facts" if self._is_eli5 else None)
        time.sleep(_AFTER_ANSWER_S)
        return elapsed_ms

    def _record_script_size(self, phase: str) -> None:
        self._samples[f"JavaScript {phase}, KB"].append(
            self._lab.page.evaluate("clock.getScriptKilobytes('')")
        )
        if self._is_eli5:
            eli5_kb = self._lab.page.evaluate("clock.getScriptKilobytes('/eli5-jupyter/')")
            self._samples[f"eli5 JavaScript {phase}, KB"].append(eli5_kb)


def main(with_peers: bool) -> None:
    samples_by_product = {
        product: defaultdict[str, list[float]](list) for product in install_products(with_peers)
    }
    for product, samples in samples_by_product.items():
        samples["Packages"].append(product.count_packages())
        samples["Disk, MB"].append(product.measure_disk_mb())
    with MockModel() as model, launch_chromium() as browser:
        for remaining_starts in reversed(range(START_COUNT)):
            with ExitStack() as stack:
                sessions = []
                for product, samples in samples_by_product.items():
                    sessions.append(ProductSession(product, samples, model, browser, stack))
                    sessions[-1].measure_first_question()
                for session in sessions * (0 if remaining_starts else WARM_QUESTION_COUNT):
                    session.measure_warm_question()
    metric_names = max(samples_by_product.values(), key=len)
    rows = (
        [name, *(_aggregate_samples(name, samples.get(name)) for samples in samples_by_product.values())]
        for name in metric_names
    )
    print_table(["Measure", *(product.name for product in samples_by_product)], rows)


def _aggregate_samples(name: str, values: list[float] | None) -> float | None:
    # CPU time has a resolution of 10 ms, so the per-answer value needs a mean instead of a median.
    return None if not values else (mean if "CPU per answer" in name else median)(values)
