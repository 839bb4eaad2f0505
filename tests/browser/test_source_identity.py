"""Requests name their originating notebook, and stored threads are keyed by the server's root."""

import json

from playwright.sync_api import expect

from tests.support.lab import code_cell
from tests.support.page_config import override_page_config
from tests.support.panel import ask_notebook, wait_for_status


def ignore_notebook(lab):
    lab.file.with_name(".eli5ignore").write_text("notes.ipynb\n")


def test_detached_output_view_sends_notebook_path(lab, provider):
    lab.open_notebook([code_cell("print(patient)", "Jane Doe has flu")])
    ignore_notebook(lab)
    lab.execute_command("notebook:create-output-view")
    assert lab.ask("Jane Doe", lab.page.locator(".jp-LinkedOutputView"))["path"] == lab.path
    expect(lab.panel).to_contain_text(".eli5ignore")
    assert not provider.requests


def test_console_on_notebook_kernel_sends_origin(lab, provider):
    lab.open_notebook(["patient = 'Jane Doe'"], run=True)
    ignore_notebook(lab)
    kernel_id = lab.evaluate_in_panel("panel.sessionContext.session.kernel.id")
    lab.execute_command("console:create", kernelPreference={"id": kernel_id}, path="unrelated-console")
    lab.wait_for_kernel("idle")
    lab.type_in_console("print(patient, 'has flu')")
    output = lab.page.locator(".jp-CodeConsole .jp-OutputArea-output").first
    assert lab.ask("Jane Doe", output)["origin"] == lab.path
    expect(lab.panel).to_contain_text(".eli5ignore")
    assert not provider.requests


def reload_notebook(lab):
    lab.reload()
    lab.wait_for_kernel("idle")
    ask_notebook(lab)
    expect(lab.page.locator(".eli5-context-card")).to_be_visible()


def test_notebook7_threads_are_separate_for_each_root(new_lab, provider):
    lab = new_lab()
    override_page_config(lab.page, serverRoot=None)
    lab.open_in_notebook7(["total = 1"])
    ask_notebook(lab, "A private question?")
    wait_for_status(lab)
    reload_notebook(lab)
    expect(lab.answers).to_have_count(1)

    override_page_config(lab.page, eli5RootId="another-root")
    reload_notebook(lab)
    expect(lab.answers).to_have_count(0)
    ask_notebook(lab, "What is this?")
    wait_for_status(lab)
    assert "private" not in provider.get_prompt_text()
    lab.evaluate_in_panel("await panel.sessionContext.shutdown()")


def test_jupyterlab_keeps_version_1_thread_key(lab):
    lab.open_notebook(["total = 1"])
    ask_notebook(lab, "What is this?")
    wait_for_status(lab)
    config = json.loads(lab.page.locator("#jupyter-config-data").text_content())
    key = json.dumps([config["baseUrl"], config["serverRoot"], ""], separators=(",", ":")) + lab.path
    assert any(name.endswith(key) for name in lab.page.evaluate("Object.keys(localStorage)"))


def test_deleted_notebook_thread_does_not_join_renamed_notebook(lab):
    lab.open_notebook(["total = 1"])
    ask_notebook(lab, "A private question?")
    wait_for_status(lab)
    path = lab.path
    lab.reset()
    lab.write_notebook(["other = 2"], path=path.replace("notes", "other"))
    lab.page.evaluate(
        """async ([oldPath, newPath]) => {
          await jupyterapp.serviceManager.contents.delete(newPath);
          await jupyterapp.serviceManager.contents.rename(oldPath, newPath);
        }""",
        [lab.path, path],
    )
    lab.open_notebook(["other = 2"], path=path)
    ask_notebook(lab)
    expect(lab.page.locator(".eli5-context-card")).to_be_visible()
    expect(lab.answers).to_have_count(0)
