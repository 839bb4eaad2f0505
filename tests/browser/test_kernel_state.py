"""Execution tracking and runtime value queries, which must have no side effects on the kernel."""

from playwright.sync_api import expect

from tests.support.lab import code_cell
from tests.support.panel import ask_notebook, wait_for_status

LOAD_EXTENSION = "%load_ext eli5_jupyter"
BLOCKING_PLOT_CELL = """import time, pathlib, matplotlib.pyplot as plt
plt.plot([1, 2])
print("drawing", flush=True)
while not pathlib.Path("go").exists():
    time.sleep(0.02)
print("lines:", len(plt.gca().lines))"""
# Simulate the `kernel_info_reply` of an ipykernel without a debugger.
HIDE_DEBUGGER = "void ((await panel.sessionContext.session.kernel.info).supported_features = [])"


def get_runs(body):
    return [cell.get("run") for cell in body["cells"]]


def test_only_executions_in_current_kernel_are_reported(lab):
    lab.open_notebook(
        [code_cell("saved = 0", "from an earlier kernel"), "rate = 1", "print('rate', rate)"],
        kernel="python3",
    )
    lab.run_cell(2)
    lab.run_cell(3)
    lab.run_cell(2)
    lab.evaluate_in_panel("panel.model.sharedModel.cells[1].setSource('rate = 2')")
    body = lab.ask("rate", lab.get_output(3))
    assert get_runs(body) == [None, {"order": 3, "source": "rate = 1"}, {"order": 2}]
    assert body["kernel"]["allRunsSeen"]

    # An execution without a cell ID, as from a console, may have defined any name.
    lab.evaluate_in_panel(
        "void await panel.sessionContext.session.kernel.requestExecute({code: 'saved = 1'}).done"
    )
    assert not lab.ask("rate", lab.get_editor(2))["kernel"]["allRunsSeen"]

    lab.evaluate_in_panel("await panel.sessionContext.restartKernel()")
    lab.wait_for_kernel("idle")
    body = lab.ask("rate", lab.get_output(3))
    assert (get_runs(body), body["kernel"]["allRunsSeen"]) == ([None] * 3, True)


def test_runtime_query_does_not_affect_running_cell(lab):
    lab.open_notebook([LOAD_EXTENSION, "sizes = list(range(123))", BLOCKING_PLOT_CELL], kernel="python3")
    lab.run_cell(1)
    lab.run_cell(2)
    lab.run_cell(3, wait=False)
    expect(lab.get_output(3)).to_contain_text("drawing")
    lab.evaluate_in_panel(
        "void panel.sessionContext.statusChanged.connect((_, now) => statuses.push(now), statuses = [])"
    )
    assert "live" in lab.ask("sizes", lab.get_editor(2))
    expect(lab.panel.locator(".eli5-facts")).to_contain_text("123")

    # Without `untracked_message_types`, the server would mark the kernel idle after a debug request.
    config = lab.page.locator("#jupyter-config-data")
    original_config = config.text_content()
    config.evaluate(
        "script => script.textContent = script.textContent.replace('untracked_message_types', 'x')"
    )
    body = lab.ask("range", lab.get_editor(2))
    config.evaluate("(script, text) => script.textContent = text", original_config)
    assert body["noLive"] == "busy"
    assert lab.page.evaluate("statuses") == []
    assert [kernel["execution_state"] for kernel in lab.server.client.get("api/kernels").json()] == ["busy"]
    (lab.file.parent / "go").touch()
    expect(lab.get_output(3)).to_contain_text("lines: 1")


def test_runtime_query_is_silent_without_extension_and_uses_comm_without_debugger(lab):
    lab.open_notebook(["sizes = list(range(123))", LOAD_EXTENSION], kernel="python3")
    lab.run_cell(1)
    log_offset, cells = len(lab.server.log.read_text()), lab.get_cells()
    assert lab.ask("sizes", lab.get_editor(1))["noLive"] == "not-loaded"
    expect(lab.panel).to_contain_text("Turn on live values")
    lab.evaluate_in_panel(HIDE_DEBUGGER)
    assert lab.ask("list", lab.get_editor(1))["noLive"] == "not-loaded"
    lab.wait_for_answer()
    assert (lab.server.log.read_text()[log_offset:], lab.get_cells()) == ("", cells)

    lab.run_cell(2)
    assert "live" in lab.ask("sizes", lab.get_editor(1))
    expect(lab.panel.locator(".eli5-facts")).to_contain_text("123")


def get_context_card(lab):
    ask_notebook(lab)
    return lab.page.locator(".eli5-context-card")


def test_blank_cell_has_no_execution_after_run_all(lab):
    lab.open_notebook(["first = 1", "second = 2", "third = 3"], run=True)
    lab.evaluate_in_panel("panel.model.sharedModel.cells[1].setSource('')")
    lab.execute_command("notebook:run-all-cells")
    lab.evaluate_in_panel("panel.model.sharedModel.cells[1].setSource('unexecuted = 2')")
    body = lab.ask("first", lab.get_editor(1))
    assert get_runs(body) == [{"order": 4}, None, {"order": 5}]
    assert body["kernel"]["allRunsSeen"]


def test_blank_cell_is_not_reported_from_kernel_history(lab):
    lab.open_notebook([LOAD_EXTENSION, "first = 1", "second = 2"], run=True)
    lab.evaluate_in_panel("panel.model.sharedModel.cells[1].setSource('')")
    lab.execute_command("notebook:run-all-cells")
    # An execution without a cell ID makes the context card query the kernel's history.
    lab.evaluate_in_panel(
        "void await panel.sessionContext.session.kernel.requestExecute({code: 'pass'}).done"
    )
    with lab.page.expect_response("**/eli5/snapshot*") as response:
        ask_notebook(lab)
    assert "live" in response.value.request.post_data_json
    assert (response.value.json()["edited"], response.value.json()["outOfOrder"]) == (0, 0)


def test_context_card_uses_kernel_history_after_reload(new_lab):
    lab = new_lab().start()
    lab.open_notebook([LOAD_EXTENSION, "first = 1", "second = 2"], run=True)
    lab.run_cell(2)
    lab.evaluate_in_panel("panel.model.sharedModel.cells[2].setSource('second = 20')")
    lab.save()
    lab.reload()
    lab.execute_command("docmanager:open", path=lab.path)
    lab.wait_for_kernel("idle")
    card = get_context_card(lab)
    expect(card).to_contain_text("1 edited since it ran")
    expect(card).to_contain_text("1 run out of order")
    assert not lab.ask("first", lab.get_editor(2))["kernel"]["allRunsSeen"]
    lab.reset()


KERNEL_STATE = (
    "(get_ipython().execution_count, list(In), dict(Out), sorted(globals()),"
    " list(get_ipython().history_manager.get_range()), hasattr(__import__('sys'), 'last_exc'))"
)


def click_enable_button(lab):
    lab.panel.get_by_role("button", name="Turn on live values").click()


def test_enable_runtime_values_sends_one_silent_request(lab):
    lab.open_notebook(["sizes = list(range(123))"], run=True)
    initial_state, saved = lab.evaluate_in_kernel(KERNEL_STATE), lab.save()
    lab.evaluate_in_panel("""void panel.sessionContext.session.kernel.anyMessage.connect((_, {msg}) => {
      if (msg.header.msg_type === "execute_request") executeRequests.push(msg.content);
    }, executeRequests = [])""")
    lab.ask("sizes", lab.get_editor(1))
    wait_for_status(lab)
    assert lab.page.evaluate("executeRequests") == []
    click_enable_button(lab)
    expect(lab.panel.locator(".eli5-facts")).to_contain_text("123 ")
    [request] = lab.page.evaluate("executeRequests")
    assert (request["silent"], request["store_history"]) == (True, False)
    assert (lab.evaluate_in_kernel(KERNEL_STATE), lab.is_dirty(), lab.save()) == (initial_state, False, saved)
    assert "live" in lab.ask("range", lab.get_editor(1))


def test_enable_runtime_values_reports_missing_package_and_busy_kernel(lab):
    lab.open_notebook(
        ["import sys\nsys.modules['eli5_jupyter'] = None\nsizes = [1]", "import time; time.sleep(120)"],
        kernel="python3",
    )
    lab.run_cell(1)
    initial_state = lab.evaluate_in_kernel(KERNEL_STATE)
    lab.ask("sizes", lab.get_editor(1))
    wait_for_status(lab)
    click_enable_button(lab)
    expect(lab.panel).to_contain_text("not installed in this kernel")
    assert lab.evaluate_in_kernel(KERNEL_STATE) == initial_state
    lab.run_cell(2, wait=False)
    click_enable_button(lab)
    expect(lab.panel).to_contain_text("The kernel is busy")
