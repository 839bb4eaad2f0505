"""`Eli5Widget` in marimo, which renders each widget in a shadow root and has no IPython."""

import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.deployment.environments import VirtualEnvironment
from tests.support.browser import PageObject
from tests.support.server import build_isolated_environment, find_free_port, is_responding, wait_until

pytestmark = [pytest.mark.optin, pytest.mark.timeout(900)]

APP_SOURCE = """\
import marimo

app = marimo.App()


@app.cell
def _():
    import marimo as mo
    from eli5_jupyter import Eli5Widget

    margin = 7331  # the author's own remark
    return Eli5Widget, mo


@app.cell
def _(Eli5Widget, mo):
    mo.ui.anywidget(Eli5Widget("The margin is thin this quarter."))


@app.cell
def _(Eli5Widget):
    Eli5Widget("Churn rose in May.")
"""
CONFIG = '[display]\ntheme = "dark"\n[runtime]\nauto_instantiate = true\n'
RICH_ANSWER = "Thin means small: $x^2$.\n\n```mermaid\nflowchart TD\n  a[Six] --> b[Total]\n```\n"


@pytest.fixture(scope="module")
def environment(distribution_directory, tmp_path_factory):
    wheel = next(distribution_directory.glob("*.whl"))
    return VirtualEnvironment(tmp_path_factory.mktemp("marimo"), wheel, "marimo")


@contextmanager
def run_marimo(environment, subcommand, provider):
    """Yield the URL of `marimo run` or `marimo edit`."""
    directory, port = environment.directory, find_free_port()
    (directory / "app.py").write_text(APP_SOURCE)
    (directory / ".marimo.toml").write_text(CONFIG)
    options = ["--headless", "--no-token", "--host=127.0.0.1", f"--port={port}"]
    variables = build_isolated_environment(
        directory, MARIMO_SERVER_SKIP_UPDATE_CHECK="1", **provider.variables
    )
    command = [environment.python, "-m", "marimo", subcommand, "app.py", *options]
    with subprocess.Popen(command, cwd=directory, env=variables) as process:
        try:
            wait_until(lambda: is_responding(f"http://127.0.0.1:{port}/health"), 90)
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.terminate()


@pytest.mark.parametrize("subcommand", ["run", "edit"])
def test_selection_gets_trigger_and_answer(environment, page, provider, subcommand):
    user = PageObject(page)
    with run_marimo(environment, subcommand, provider) as url:
        page.goto(url)
        widgets = page.locator(".eli5-widget")
        expect(widgets.locator(".eli5-panel")).to_have_count(2)
        for widget, phrase in zip(widgets.all(), ("margin", "rose"), strict=True):
            assert widget.evaluate("widget => widget.getRootNode() instanceof ShadowRoot")
            provider.queue_reply(RICH_ANSWER)
            widget.scroll_into_view_if_needed()
            user.highlight(phrase, widget.locator(".eli5-widget-content"))
            user.choose_action()
            expect(widget.locator(".eli5-answer math")).to_be_visible()
            expect(widget.locator(".eli5-diagram [data-node]")).to_have_count(2)
            assert f"<highlight>\n{phrase}" in provider.get_prompt_text()
            assert "own remark" not in provider.get_prompt_text()
        expect(widget.locator(".eli5-panel")).to_have_css("background-color", "rgb(30, 30, 30)")

        widget.locator(".eli5-input").click()
        page.keyboard.type("Why so?")
        page.keyboard.press("Enter")
        expect(widget.locator(".eli5-answer").last).to_contain_text("A plain answer.")
        assert "Why so?" in provider.get_prompt_text()
        expect(widget.locator(".eli5-turn").last).to_have_attribute("data-status", "done")
        # The editor limits the height of an output.
        widget.locator(".eli5-answer").last.evaluate("answer => answer.scrollIntoView({block: 'center'})")
        user.highlight("plain", widget.locator(".eli5-answer").last)
