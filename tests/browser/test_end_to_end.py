"""From selection to answer, in JupyterLab and Notebook 7, in each kernel state."""

import json
import threading

import pytest
from playwright.sync_api import expect

from tests.support.lab import DIVISION_ERROR, code_cell, create_lab_server, markdown_cell

SUMMARY = "Omnibus: 0.412   Durbin-Watson: 2.117"
TITLES = {
    "explain": "Explain",
    "translate": "Translate",
    "critique": "Find mistakes",
    "summarize": "Summarize",
}
KERNEL_STATE = (
    "get_ipython().execution_count, In, list(Out), sorted(globals()),"
    " list(get_ipython().history_manager.get_range())"
)
SAVE_WIDGET_STATE = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
# Each would change, run, cut or delete a cell if the notebook received it.
NOTEBOOK_KEYS = ["x", "d", "d", "a", "m", "Shift+Enter", "Enter", "1", "2", "3", "4"]


def test_each_action_answers_without_kernel(lab, provider):
    lab.open_notebook([markdown_cell("We fit sales to rain."), code_cell("print(model.summary())", SUMMARY)])
    for action, title in TITLES.items():
        provider.queue_reply(f"The answer for {action}.")
        body = lab.ask("Durbin-Watson", lab.get_output(2), action)
        lab.wait_for_answer(f"The answer for {action}.")
        expect(lab.panel.get_by_role("heading").first).to_contain_text(title)
        assert (body["action"], body["text"], body["noLive"]) == (action, "Durbin-Watson", "no-kernel")
        assert "Durbin-Watson" in provider.get_prompt_text()
    assert "We fit sales to rain." in provider.get_prompt_text(0)
    assert 340 <= lab.panel.bounding_box()["width"] <= 380


def test_no_model_request_before_action_is_chosen(lab, provider):
    lab.open_notebook([code_cell("print(summary)", SUMMARY)])
    with lab.page.expect_response("**/eli5/look*"):
        lab.highlight("Omnibus", lab.get_output(1))
    lab.open_wheel()
    assert not provider.requests
    lab.page.keyboard.press("1")
    lab.wait_for_answer()
    assert len(provider.requests) == 1


def test_answer_streams_while_kernel_is_busy(lab, provider):
    lab.open_notebook(
        [code_cell("print(summary)", SUMMARY), "import time; time.sleep(120)"], kernel="python3"
    )
    lab.run_cell(2, wait=False)
    for action in TITLES:
        gate = threading.Event()
        provider.queue_reply(f"First half of {action}. ", gate, "Second half.")
        assert lab.ask("2.117", lab.get_output(1), action)["kernel"]["status"] == "busy"
        assert "Second" not in lab.wait_for_answer(f"First half of {action}.")
        gate.set()
        lab.wait_for_answer("Second half.")
    assert lab.evaluate_in_panel("panel.sessionContext.session.kernel.status") == "busy"


def test_questions_do_not_modify_notebook_kernel_or_files(lab, provider):
    lab.execute_command(SAVE_WIDGET_STATE)
    lab.open_notebook(["%load_ext eli5_jupyter", "rates = [1, 2]\nrates", f"print({SUMMARY!r})"], run=True)
    expect(lab.get_output(3)).to_be_visible()

    def capture_state():
        files = sorted(path.name for path in lab.file.parent.rglob("*"))
        return lab.is_dirty(), lab.save(), lab.evaluate_in_kernel(KERNEL_STATE), files

    lab.save()
    initial_state = capture_state()
    for number, action in enumerate([*TITLES, "explain"]):
        provider.queue_reply(f"Answer {number}.")
        provider.queue_reply(f"Follow-up {number}.")
        assert "live" in lab.ask("rates", lab.get_editor(2), action)
        lab.wait_for_answer(f"Answer {number}.")
        lab.send_follow_up("Why?")
        lab.wait_for_answer(f"Follow-up {number}.")
    assert len(provider.requests) == 10
    assert capture_state() == initial_state
    assert initial_state[0] is False

    # Control: executing a cell changes the dirty flag, the file and the kernel.
    lab.run_cell(2)
    assert [current != initial for current, initial in zip(capture_state(), initial_state, strict=True)][
        :3
    ] == [True] * 3
    lab.execute_command(SAVE_WIDGET_STATE)


@pytest.mark.parametrize("app", ["lab", "notebook7"])
def test_wheel_and_panel_keys_do_not_reach_notebook(app, lab, new_lab):
    cells = [
        markdown_cell("Some plain prose."),
        code_cell("print(summary)", SUMMARY),
        code_cell("1 / 0", DIVISION_ERROR),
    ]
    if app == "lab":
        lab.open_notebook(cells, kernel="python3")
    else:
        lab = new_lab()
        lab.open_in_notebook7(cells)
    keyboard, initial_state = lab.page.keyboard, lab.get_cells()

    def press_keys(keys):
        for key in keys:
            keyboard.press(key)

    for phrase, container in [
        ("plain", lab.get_rendered_markdown(1)),
        ("Omnibus", lab.get_output(2)),
        ("summary", lab.get_editor(2)),
    ]:
        for closing_key in ("1", "Enter", "Shift+Enter"):
            lab.highlight(phrase, container)
            lab.open_wheel()
            press_keys(["x", "d", "d", "a", "m", "5"])
            expect(lab.wheel).to_be_visible()
            press_keys([closing_key, closing_key, *NOTEBOOK_KEYS])
            expect(lab.input).to_be_focused()
            lab.input.fill("")
    lab.panel.get_by_role("button", name="Copy", exact=True).last.focus()
    press_keys(NOTEBOOK_KEYS)
    lab.get_cell(3).locator(".eli5-dot").focus()
    press_keys(["x", "d", "d", "1"])
    assert lab.get_cells() == initial_state
    assert lab.evaluate_in_kernel("In") == "['']"

    # Control: the notebook handles these keys.
    lab.get_cell(2).locator(".jp-InputPrompt").click()
    press_keys(["x"])
    assert len(lab.get_cells()) == 2


def test_key_repeats_are_suppressed_after_wheel_closes(lab):
    lab.open_notebook([markdown_cell("Some plain prose.")])
    lab.highlight("plain", lab.get_rendered_markdown(1))
    lab.open_wheel()
    lab.page.evaluate(
        "window.leaked = []; document.addEventListener('keydown', e => leaked.push(e.key), true)"
    )
    for _ in range(5):
        lab.page.keyboard.down("Escape")
    lab.page.keyboard.up("Escape")
    lab.page.keyboard.press("Shift")
    assert lab.page.evaluate("leaked") == ["Shift"]


def test_missing_server_extension_suggests_restart(new_lab, tmp_path):
    server = create_lab_server(tmp_path)
    config = server.home / ".jupyter" / "jupyter_server_config.json"
    config.write_text(json.dumps({"ServerApp": {"jpserver_extensions": {"eli5_jupyter": False}}}))
    with server:
        lab = new_lab(server).start()
        lab.open_notebook([code_cell("print(summary)", SUMMARY)])
        lab.ask("Omnibus", lab.get_output(1))
        expect(lab.panel).to_contain_text("Restart the Jupyter server")
    lab.panel.get_by_role("button", name="Retry").click()
    expect(lab.panel).to_contain_text("could not be reached")


def test_initial_javascript_size_is_limited(new_lab):
    lab, sizes = new_lab(), {}
    lab.page.on(
        "requestfinished",
        lambda request: (
            "/eli5-jupyter/static/" in request.url
            and sizes.update({request.url: len(request.response().body())})
        ),
    )
    lab.start().open_notebook([code_cell("print(summary)", SUMMARY)])
    assert 0 < sum(sizes.values()) <= 50_000, sizes
    lab.ask("Omnibus", lab.get_output(1))
    lab.wait_for_answer()
    assert 50_000 < sum(sizes.values()) <= 300_000, sizes
