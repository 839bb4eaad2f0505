"""`/btw` is intercepted before it reaches the kernel, and is never persisted."""

import json
import sys
import threading

import pytest
from playwright.sync_api import expect

from tests.support.lab import create_lab_server
from tests.support.server import wait_until

ECHO_KERNEL = """
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel

class Echo(Kernel):
    implementation, implementation_version, banner = "echo", "1", ""
    language_info = {"name": "echo", "mimetype": "text/plain", "file_extension": ".txt"}

    async def do_execute(self, code, *args, **options):
        self.send_response(self.iopub_socket, "stream", {"name": "stdout", "text": f"heard {code}"})
        return {"status": "ok", "execution_count": self.execution_count}

IPKernelApp.launch_instance(kernel_class=Echo)
"""


def type_in_cell(lab, number, text):
    lab.get_editor(number).click()
    lab.page.keyboard.insert_text(text)


def close_overlay(lab, answer="A plain answer."):
    expect(lab.overlay).to_contain_text(answer)
    lab.page.keyboard.press("Escape")
    expect(lab.overlay).to_have_count(0)


def test_btw_is_intercepted_for_every_run_command(lab, provider):
    lab.open_notebook(["total = 6 * 7", ""], kernel="python3")

    def run_from_menu():
        lab.page.get_by_role("menuitem", name="Run", exact=True).click()
        lab.page.locator(".lm-Menu [data-command='runmenu:run']").click()

    run_commands = [
        *(
            lambda key=key: lab.page.keyboard.press(key)
            for key in ["Shift+Enter", "Control+Enter", "Alt+Enter"]
        ),
        lab.page.locator(".jp-Toolbar [data-command='notebook:run-cell-and-select-next']").click,
        run_from_menu,
    ]
    for number, run_cell in enumerate(run_commands):
        type_in_cell(lab, 2, f"/BtW what is {{total}} number {number}?")
        run_cell()
        close_overlay(lab)
        assert provider.get_prompt_text().endswith(f"what is {{total}} number {number}?")
        assert lab.get_sources() == ["total = 6 * 7", ""]
    assert lab.evaluate_in_kernel("In") == "['']"

    first, *others = [json.dumps(request["messages"][:-1]) for request in provider.requests]
    assert "total = 6 * 7" in first
    assert set(others) == {first}


def test_run_all_skips_btw_and_runs_similar_code(lab, provider):
    sources = [
        "/btw is this skipped?",
        "btww = print",
        "/btww 1",
        "'/btw in a string'",
        "x = 1\n# /btw below",
    ]
    lab.open_notebook(sources, run=True)
    assert [cell["execution_count"] for cell in lab.get_cells()] == [None, 1, 2, 3, 4]
    for number in (3, 4, 5):
        lab.run_cell(number)
    assert lab.get_sources() == sources
    assert (lab.overlay.count(), provider.requests) == (0, [])


def test_btw_works_while_kernel_is_busy_and_close_aborts_request(lab, provider):
    lab.open_notebook(["import time; time.sleep(120)", ""], kernel="python3")
    lab.run_cell(1, wait=False)
    provider.queue_reply("It sleeps", threading.Event())
    type_in_cell(lab, 2, "/btw what is it doing?")
    lab.page.keyboard.down("Shift")
    for _ in range(3):
        lab.page.keyboard.down("Enter")
    expect(lab.overlay).to_contain_text("It sleeps")
    lab.page.keyboard.up("Shift")
    lab.page.keyboard.down("Enter")
    lab.page.keyboard.up("Enter")
    expect(lab.overlay).to_be_visible()
    lab.page.keyboard.press("Space")
    expect(lab.overlay).to_have_count(0)
    wait_until(provider.client_disconnected.is_set)
    assert lab.get_sources() == ["import time; time.sleep(120)", ""]
    assert lab.evaluate_in_panel("panel.sessionContext.session.kernel.status") == "busy"


def test_shortcut_does_not_modify_notebook(lab, provider):
    lab.open_notebook(["total = 6 * 7"])
    lab.save()
    lab.get_editor(1).click()
    lab.page.keyboard.press("Alt+Shift+B")
    expect(lab.overlay.locator(".eli5-input")).to_be_focused()
    lab.page.keyboard.type("what is it?")
    lab.page.keyboard.press("Enter")
    close_overlay(lab)
    assert provider.get_prompt_text().endswith("what is it?")
    assert not lab.is_dirty()


def test_failed_request_keeps_question_in_input(lab, provider):
    lab.open_notebook([""])
    provider.queue_reply(status=401)
    type_in_cell(lab, 1, "/btw a long and careful question")
    lab.page.keyboard.press("Shift+Enter")
    expect(lab.overlay.locator(".eli5-input")).to_have_value("a long and careful question")


def test_btw_is_intercepted_in_console(lab, provider):
    console = lab.open_console()
    lab.type_in_console("print(6 * 7)")
    expect(console).to_contain_text("42")
    lab.type_in_console("/btw why 42?")
    close_overlay(lab)
    assert "print(6 * 7)" in provider.get_prompt_text()
    expect(console).not_to_contain_text("why 42")
    assert lab.evaluate_in_kernel("In") == "['', 'print(6 * 7)']"


@pytest.fixture(scope="module")
def echo_server(browser, shared_provider, tmp_path_factory):
    """Start a server with the answer cache enabled and a non-Python kernel."""
    server = create_lab_server(tmp_path_factory.mktemp("btw"), **shared_provider.variables)
    spec = server.home / "data" / "kernels" / "echo" / "kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [sys.executable, "-c", ECHO_KERNEL, "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "Echo", "language": "echo"}))
    server.environment["JUPYTER_DATA_DIR"] = str(server.home / "data")
    with server:
        yield server


def test_btw_is_not_persisted(new_lab, echo_server, provider):
    lab = new_lab(echo_server).start()
    lab.open_notebook(["kept_in_history = 1", ""], run=True)
    provider.queue_reply("kept_in_storage")
    lab.page.evaluate("eli5.ask('A question for the stored thread')")
    lab.wait_for_answer("kept_in_storage")
    echo_server.client.get("kept_in_log")

    for _ in range(2):
        provider.queue_reply("ephemeral_answer")
        type_in_cell(lab, 2, "/btw ephemeral_question")
        lab.page.keyboard.press("Control+Enter")
        close_overlay(lab, "ephemeral_answer")
    assert len(provider.requests) == 3, "a /btw answer was served from the cache"

    type_in_cell(lab, 1, " # kept_in_undo")
    lab.evaluate_in_panel("panel.model.sharedModel.cells[0].undo()")
    history = lab.evaluate_in_panel("""panel.model.sharedModel.cells.flatMap(cell =>
      ["undo", "undo", "redo", "redo", "redo"].map(step => (cell[step](), cell.source))).join()""")
    lab.execute_command("docmanager:save")
    lab.evaluate_in_kernel("get_ipython().history_manager.writeout_cache()")
    contents_by_location = {
        "undo": history,
        "storage": lab.page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])"),
        **{
            path.name: path.read_bytes().decode("latin-1")
            for path in echo_server.root.parent.rglob("*")
            if path.is_file()
        },
    }

    def find_locations(text):
        return {name for name, content in contents_by_location.items() if text in content}

    assert find_locations("ephemeral_") == set()
    assert lab.page.evaluate("indexedDB.databases()") == []
    # Positive controls: the search finds persisted text.
    assert find_locations("kept_in_history") >= {"notes.ipynb", "notes-checkpoint.ipynb", "history.sqlite"}
    assert find_locations("kept_in_storage") == {"storage"}
    assert find_locations("kept_in_log") == {"server.log"}
    assert "undo" in find_locations("kept_in_undo")


def test_btw_works_with_non_python_kernel(new_lab, echo_server, provider):
    lab = new_lab(echo_server).start()
    lab.open_notebook(["an echo", ""], kernel="echo", run=True)
    log_offset = len(echo_server.log.read_text())
    type_in_cell(lab, 2, "/btw what does it do?")
    lab.page.keyboard.press("Shift+Enter")
    close_overlay(lab)
    assert "heard an echo" in provider.get_prompt_text()
    assert lab.get_cells()[1]["outputs"] == []

    body = lab.ask("heard", lab.get_output(1))
    assert (body["kernel"]["language"], "noLive" in body) == ("echo", False)
    lab.wait_for_answer()
    provider.queue_reply("It echoes.")
    lab.page.evaluate("eli5.ask('What is this?')")
    lab.wait_for_answer("It echoes.")
    assert "IPKernelApp" not in echo_server.log.read_text()[log_offset:]


@pytest.mark.parametrize(
    ("position_key", "text", "question"),
    [
        ("Control+Home", "/btw why ephemeral?\n", "why ephemeral?"),
        ("Control+End", "\n/btw为什么ephemeral", "为什么ephemeral"),
    ],
)
def test_btw_removes_only_its_line_and_keeps_undo_history(lab, provider, position_key, text, question):
    lab.open_notebook(["total = 6"], kernel="python3")
    end_undo_step = "panel.model.sharedModel.cells[0].undoManager.stopCapturing()"
    lab.get_editor(1).click()
    lab.page.keyboard.press("Control+End")
    lab.page.keyboard.insert_text(" * 7")
    lab.evaluate_in_panel(end_undo_step)
    lab.page.keyboard.press(position_key)
    lab.page.keyboard.insert_text(text)
    if text.endswith("\n"):
        lab.page.keyboard.press("ArrowLeft")
    lab.page.keyboard.insert_text("Z")
    lab.evaluate_in_panel(end_undo_step)
    lab.page.keyboard.press("Backspace")
    lab.page.keyboard.press("Shift+Enter")
    close_overlay(lab)
    assert provider.get_prompt_text().endswith(question)
    assert "total = 6 * 7" in provider.get_prompt_text()
    assert (lab.get_sources(), lab.evaluate_in_kernel("In")) == (["total = 6 * 7"], "['']")
    history = lab.evaluate_in_panel("""["undo", "undo", "redo", "redo"].map(step => {
      const [cell] = panel.model.sharedModel.cells;
      cell[step]();
      return cell.source;
    })""")
    assert history == ["total = 6", "total = 6", "total = 6 * 7", "total = 6 * 7"]


def test_btw_inserted_together_with_code_is_not_restored_by_undo(lab):
    lab.open_notebook([""])
    type_in_cell(lab, 1, "total = 6\n/btw why?")
    lab.page.keyboard.press("Shift+Enter")
    close_overlay(lab)
    assert lab.get_sources() == ["total = 6"]
    for step, expected in [("undo", ""), ("redo", "total = 6")]:
        lab.evaluate_in_panel(f"panel.model.sharedModel.cells[0].{step}()")
        assert lab.get_sources() == [expected]
