"""`Eli5Widget` in JupyterLab, with and without the server's routes, and in Voilà."""

import subprocess
import sys
import threading

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from tests.support.browser import PageObject, new_page
from tests.support.server import build_isolated_environment, find_free_port, is_responding, wait_until
from tests.support.widgets import BLOCKING_CELL_SOURCE, release_cell, restart_kernel, set_widget_state_saving

DASHBOARD = """\
import ipywidgets as widgets
from eli5_jupyter import Eli5Widget

margin = 7000 + 331  # the author's own remark
status = widgets.Label()
report = widgets.HTML("<p>The <b>margin</b> is thin this quarter.</p>")
first, second = Eli5Widget(report), Eli5Widget("Churn <i>rose</i> in May.")
def show_answer(answer):
    status.value = f"{answer.action}:{answer.text}:{len(answer.markdown)}"
first.on_answer(show_answer)
widgets.VBox([first, second, status])"""


def get_widgets(user):
    widgets = user.page.locator(".eli5-widget")
    expect(widgets.locator(".eli5-panel")).to_have_count(2)
    return widgets.nth(0), widgets.nth(1)


def run_two_thread_scenario(user, provider):
    """Exercise two widgets with separate threads: a highlight, a callback and a stopped follow-up."""
    first, second = get_widgets(user)
    provider.queue_reply("Thin means small.")
    user.highlight("margin", first.locator(".eli5-widget-content"))
    user.choose_action()
    expect(first.locator(".eli5-answer")).to_contain_text("Thin means small.")
    expect(user.page.locator(".widget-label").last).to_have_text("explain:margin:17")
    assert "is thin this quarter" in provider.get_prompt_text()
    assert not provider.requests[-1].get("tools")
    for hidden in ("own remark", "7331", "7,331", "Churn"):
        assert hidden not in provider.get_prompt_text() + first.inner_text()

    provider.queue_reply("It began ", threading.Event())
    first.locator(".eli5-input").fill("A private doubt?")
    first.locator(".eli5-input").press("Enter")
    expect(first.locator(".eli5-answer").last).to_contain_text("It began")
    assert "Thin means small." in provider.get_prompt_text()
    user.page.keyboard.press("Escape")
    wait_until(provider.client_disconnected.is_set)

    user.highlight("<i>rose</i>", second.locator(".eli5-widget-content"))
    user.choose_action("translate")
    expect(second.locator(".eli5-answer")).to_contain_text("A plain answer.")
    expect(first.locator(".eli5-answer").first).to_contain_text("Thin means small.")
    expect(user.panel.filter(visible=True)).to_have_count(2)


def test_kernel_transport_saves_no_question_or_answer(bare_lab, provider):
    with set_widget_state_saving(bare_lab, True):
        bare_lab.open_notebook([DASHBOARD], run=True)
        run_two_thread_scenario(bare_lab, provider)
        saved = bare_lab.save().decode()
    assert "explain:margin:17" in saved  # positive control: trait values are saved
    for text in ("Thin means", "private doubt", "It began", "plain answer"):
        assert text not in saved
    assert len(bare_lab.get_cells()[0]["outputs"]) == 1


def test_server_transport_answers_while_kernel_is_busy(lab, provider):
    lab.open_notebook([DASHBOARD, BLOCKING_CELL_SOURCE], kernel="python3")
    lab.run_cell(1)
    run_two_thread_scenario(lab, provider)
    lab.run_cell(2, wait=False)
    provider.queue_reply("Meanwhile.")
    first, _ = get_widgets(lab)
    lab.highlight("quarter", first.locator(".eli5-widget-content"))
    lab.choose_action()
    expect(first.locator(".eli5-answer")).to_contain_text("Meanwhile.")
    release_cell(lab)


def test_python_methods_control_panel(bare_lab, provider):
    lab = bare_lab
    later_cells = [
        "second.content = report",
        "second.ask('Is it bad?')",
        "second.explain('thin')",
        "second.stop()",
    ]
    lab.open_notebook(
        [DASHBOARD.replace("widgets.VBox", "first.explain(action='summarize')\nwidgets.VBox"), *later_cells],
        kernel="python3",
    )
    lab.run_cell(1)
    first, second = get_widgets(lab)
    expect(first.locator(".eli5-answer")).to_contain_text("A plain answer.")
    assert "Summarize" in provider.get_prompt_text()
    assert "The margin is thin this quarter." in provider.get_prompt_text()

    lab.run_cell(2)
    expect(second.locator(".eli5-widget-content b")).to_have_text("margin")
    lab.run_cell(3)
    expect(second.locator(".eli5-answer")).to_contain_text("A plain answer.")
    assert "Is it bad?" in provider.get_prompt_text()
    assert "thin this quarter" in provider.get_prompt_text()

    provider.queue_reply("It began ", threading.Event())
    lab.run_cell(4)
    expect(second.locator(".eli5-answer")).to_contain_text("It began")
    lab.run_cell(5)
    wait_until(provider.client_disconnected.is_set)


def test_wrapped_image_has_corner_button(lab, provider):
    svg = "<svg xmlns=%22http://www.w3.org/2000/svg%22 width=%2299%22 height=%2299%22/>"
    image = f"""widgets.HTML('Sales by day <img alt="A chart" src="data:image/svg+xml,{svg}">')"""
    lab.open_notebook(
        [f"import ipywidgets as widgets, eli5_jupyter\neli5_jupyter.Eli5Widget({image})"], run=True
    )
    with lab.capture_ask_request() as body:
        lab.page.locator(".eli5-widget .eli5-dot").click()
    expect(lab.page.locator(".eli5-widget .eli5-answer")).to_contain_text("A plain answer.")
    assert body["image"].startswith("data:image/png")
    assert "Sales by day" in provider.get_prompt_text()
    assert "ipywidgets" not in provider.get_prompt_text()


def test_panel_key_events_do_not_reach_notebook(lab, provider):
    lab.open_notebook([DASHBOARD], run=True)
    first, _ = get_widgets(lab)
    before = lab.get_cells()
    lab.highlight("margin", first.locator(".eli5-widget-content"))
    lab.choose_action()
    for target in (first.get_by_role("button", name="Copy"), first.locator(".eli5-input")):
        target.focus()
        for key in ("x", "d", "d", "1", "Shift+Enter"):
            lab.page.keyboard.press(key)
    expect(first.locator(".eli5-input")).to_have_value("xdd1\n")
    assert lab.get_cells() == before


@pytest.fixture
def voila(browser, provider, tmp_path, allow_console_error):
    """Yield a visitor's page of a Voilà dashboard that contains `%load_ext`."""
    allow_console_error("remoteEntry")  # Voilà does not serve the symbolic link of an editable install
    cells = [new_code_cell("%load_ext eli5_jupyter"), new_code_cell(DASHBOARD)]
    nbformat.write(new_notebook(cells=cells), tmp_path / "board.ipynb")
    port = find_free_port()
    command = [
        sys.executable,
        "-m",
        "voila",
        "board.ipynb",
        "--no-browser",
        "--Voila.ip=127.0.0.1",
        f"--port={port}",
    ]
    environment = build_isolated_environment(tmp_path / "home", **provider.variables)

    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        page = new_page(browser)
        try:
            wait_until(lambda: is_responding(f"http://127.0.0.1:{port}/api/kernels/none"), 90)
            page.goto(f"http://127.0.0.1:{port}/")
            yield PageObject(page)
        finally:
            page.context.close()
            process.terminate()


def test_end_to_end_in_voila(voila, provider):
    run_two_thread_scenario(voila, provider)
    expect(voila.page.locator("body")).not_to_contain_text("ELI5 is on")
    first, _ = get_widgets(voila)
    expect(first).to_contain_text("scripted")
    expect(first.get_by_role("button", name="scripted")).to_have_count(0)
    expect(first.get_by_role("button", name="Choose a model")).to_have_count(0)


FORM = """import ipywidgets as widgets, eli5_jupyter
form = eli5_jupyter.Eli5Widget(widgets.VBox([
    widgets.HTML("Loan settings"),
    widgets.Dropdown(options=[("North", 1), ("South", 2)], value=2, description="Region"),
    widgets.FloatText(4.25, description="Rate"),
    widgets.Checkbox(True, description="Insured"),
    widgets.Password("opensesame", description="PIN"),
    widgets.HTML("<div style='height: 2000px'></div>Footnote"),
]))
form"""


def test_form_values_are_sent_and_answer_is_in_viewport(lab, provider):
    lab.open_notebook([FORM], run=True)
    content = lab.page.locator(".eli5-widget-content")
    expect(content).to_contain_text("Footnote")
    for phrase in ("Loan", "Footnote"):
        provider.queue_reply(f"About {phrase}.")
        lab.ask(phrase, content)
        expect(lab.page.locator(".eli5-widget .eli5-answer", has_text=f"About {phrase}.")).to_be_in_viewport()
        assert "Region: South\nRate: 4.25\nInsured: checked" in provider.get_prompt_text()
        assert "opensesame" not in provider.get_prompt_text()


def test_selection_in_shadow_root_gets_trigger(lab, provider):
    lab.open_notebook(["import eli5_jupyter\neli5_jupyter.Eli5Widget('Owls hunt at night.')"], run=True)
    widget = lab.page.locator(".eli5-widget")
    expect(widget).to_contain_text("Owls")
    widget.evaluate("""widget => {
      const addRoot = node => node.appendChild(document.createElement("div")).attachShadow({mode: "open"});
      addRoot(addRoot(widget.parentElement)).append(widget);
    }""")
    body = lab.ask("hunt", lab.page.locator(".eli5-widget-content"))
    assert (body["text"], body["context"]) == ("hunt", "Owls hunt at night.")


def test_saved_widget_without_model_shows_no_error(new_lab):
    lab = new_lab().start()
    cells = ["%load_ext eli5_jupyter", "import eli5_jupyter\neli5_jupyter.Eli5Widget('Owls')"]
    lab.open_notebook([*cells, "import ipywidgets\nipywidgets.Label('other')"], run=True)
    lab.save()
    restart_kernel(lab)
    lab.reload()
    lab.execute_command("docmanager:open", path=lab.path)
    for number in (1, 2):
        expect(lab.get_output(number)).to_contain_text("run this cell again")
    expect(lab.get_output(3)).to_contain_text("model not found")

    lab.reset()
    lab.execute_command(
        "docmanager:open", path=lab.path, kernelPreference={"shouldStart": False, "canStart": False}
    )
    for number in (1, 2):
        expect(lab.get_output(number)).to_contain_text("run this cell again")
    expect(lab.get_output(3)).to_contain_text("Loading widget")
    lab.reset()


def test_widget_without_comm_shows_remedy_while_kernel_is_idle(lab):
    lab.open_notebook(
        ["import eli5_jupyter\n(widget := eli5_jupyter.Eli5Widget('Owls hunt.', live=True))"], run=True
    )
    content = lab.page.locator(".eli5-widget-content")
    expect(content).to_contain_text("Owls")
    # As for a widget that was restored from saved state, no message gets a reply.
    lab.evaluate_in_kernel("widget.comm.on_msg(None)")
    lab.highlight("hunt", content)
    lab.choose_action()
    expect(lab.page.locator(".eli5-widget .eli5-turn")).to_contain_text("Run its cell again")
