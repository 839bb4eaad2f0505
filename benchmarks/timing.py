"""Latency, CPU time and memory measurements for a page and for a process."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page

from tests.support.browser import new_page

_IDLE_CPU_MS = 25  # per 0.5 s polling interval


def create_timed_page(browser: Browser) -> Page:
    page = new_page(browser, viewport={"width": 1500, "height": 950})
    page.add_init_script(path=Path(__file__).with_name("clock.js"))
    return page


def measure_first_token_ms(page: Page, submit: Callable[[], object], selector: str | None = None) -> float:
    """Return the time from the last input event of `submit` to the first paint of a new answer.

    Afterwards, `wait_for_element_ms` returns the time until `selector` matched.
    """
    # Start immediately after a frame, to remove the variance of waiting for the next one.
    page.evaluate("selector => { clock.watchFirstToken(selector); return clock.waitForPaint(); }", selector)
    submit()
    return float(page.evaluate("clock.firstTokenMs"))


def wait_for_element_ms(page: Page) -> float:
    return float(page.evaluate("clock.elementMs"))


def measure_elapsed_ms(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return (time.perf_counter() - start_time) * 1000


def create_cpu_clock(page: Page) -> Callable[[], float]:
    """Return a function that reads the CPU time of the page's main thread, in milliseconds."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def read_cpu_ms() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] * 1000 for metric in metrics if metric["name"] == "ThreadTime")

    return read_cpu_ms


def get_cpu_ms(pid: int) -> float:
    """Return the user and system CPU time of process `pid`, including its terminated children."""
    return sum(psutil.Process(pid).cpu_times()[:4]) * 1000


def get_memory_mb(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6


def wait_until_idle(read_cpu_ms: Callable[[], float]) -> None:
    previous_ms = -math.inf
    while (current_ms := read_cpu_ms()) - previous_ms > _IDLE_CPU_MS:
        previous_ms = current_ms
        time.sleep(0.5)
