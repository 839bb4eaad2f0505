"""Opt-in checks: Firefox, a kernel without this package, and jupyter-collaboration."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.deployment.end_to_end import run_end_to_end
from tests.deployment.environments import VirtualEnvironment
from tests.support.lab import Lab
from tests.support.panel import get_button, wait_for_status
from tests.support.server import wait_until

pytestmark = [pytest.mark.optin, pytest.mark.timeout(1800)]

TEST_REQUIREMENTS = ["hypothesis", "matplotlib", "pandas", "playwright", "psutil", "pytest", "pytest-timeout"]
# The most browser-dependent tests: keyboard input, selections, formulas, side effects and cell insertion.
BROWSER_TEST_SELECTION = [
    *(f"tests/browser/test_{name}.py" for name in ("end_to_end", "highlights", "btw", "plugin")),
    "-k",
    "keys or key_repeats or formula or table or editor or console"
    " or intercepted_for or do_not_modify or not_persisted or merge or citations",
]


@pytest.mark.skipif(not shutil.which("firefox"), reason="Firefox is not installed")
def test_browser_tests_pass_in_firefox(wheel, tmp_path):
    # Later Playwright releases send a command that Firefox ESR 153 does not support.
    environment = VirtualEnvironment(
        tmp_path, wheel, "jupyterlab", "notebook", "playwright==1.61.*", *TEST_REQUIREMENTS
    )
    environment.run_pytest("-p", "tests.deployment.firefox", *BROWSER_TEST_SELECTION)


def test_library_docs_come_from_kernel_environment_without_package(wheel, tmp_path, page, provider):
    server_environment = VirtualEnvironment(tmp_path, wheel, "jupyterlab")
    kernel_environment = VirtualEnvironment(tmp_path / "other", "ipykernel", "humanize")
    kernel_environment.run_python(
        "-m", "ipykernel", "install", "--name=other", f"--prefix={server_environment.prefix}"
    )
    with server_environment.create_lab_server(provider) as server:
        lab = Lab(page, server).start()
        cells = ["import humanize", "humanize.intcomma(12345)", "import eli5_jupyter"]
        lab.open_notebook(cells, run=True, kernel="other")
        expect(lab.get_output(3)).to_contain_text("ModuleNotFoundError")
        lab.ask("intcomma", lab.get_editor(2))
        lab.wait_for_answer()
        expect(lab.panel.locator(".eli5-facts")).to_contain_text("commas every three digits")

        # Negative control: humanize is not installed in the server's environment.
        lab.reset()
        lab.open_notebook(cells, kernel="python3")
        lab.ask("intcomma", lab.get_editor(2))
        wait_for_status(lab)
        assert "commas every three digits" not in provider.get_prompt_text()


def test_collaborator_sees_only_merged_answers(wheel, tmp_path, browser, page, provider):
    environment = VirtualEnvironment(tmp_path, wheel, "jupyterlab", "jupyter-collaboration")
    with environment.create_lab_server(provider) as server, browser.new_context() as peer_context:
        lab, peer = Lab(page, server).start(), Lab(peer_context.new_page(), server).start()
        run_end_to_end(lab, provider)
        lab.reset()
        lab.open_notebook(["total = 6 * 7", ""], kernel="python3")
        peer.execute_command("docmanager:open", path=lab.path)
        expect(peer.get_editor(1)).to_contain_text("total")
        peer.evaluate_in_panel(
            "void panel.model.sharedModel.ydoc.on('update', () => updates++, window.updates = 0)"
        )
        initial_bytes = lab.file.read_bytes()

        lab.ask("total", lab.get_editor(1))
        wait_for_status(lab)
        assert (peer.page.evaluate("updates"), lab.file.read_bytes()) == (0, initial_bytes)

        provider.queue_reply("A transient answer.")
        lab.get_editor(2).click()
        lab.page.keyboard.insert_text("/btw a transient question")
        expect(peer.get_editor(2)).to_contain_text("transient")
        lab.page.keyboard.press("Shift+Enter")
        expect(lab.overlay).to_contain_text("A transient answer.")
        lab.page.keyboard.press("Escape")
        expect(peer.get_editor(2)).not_to_contain_text("transient")
        assert lab.evaluate_in_kernel("In") == "['']"

        get_button(lab, "Merge back").click()
        expect(peer.get_cell(2)).to_contain_text("A plain answer.")
        wait_until(lambda: b"A plain answer." in lab.save())
        assert b"transient" not in lab.file.read_bytes()
        lab.execute_command("notebook:undo-cell-action")
        expect(peer.get_cell(3)).to_have_count(0)
