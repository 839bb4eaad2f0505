"""`jupyter eli5 demo`, with a model already configured."""

import sys

import pytest
from playwright.sync_api import expect

from tests.support.project import PROJECT_ROOT
from tests.support.server import TOKEN, Server, wait_until

OPTIONS_SET_BY_DEMO = ("--allow-root", "--ServerApp.root_dir")
# By cell number in errors.ipynb, the phrases that the cause must contain.
EXPECTED_CAUSES = {5: ["'Sundae'", "'sundae'"], 6: ["acending", "ascending"], 8: ["weather", "weights"]}


class DemoServer(Server):
    def __init__(self, directory, **variables):
        super().__init__(directory, "--LabApp.expose_app_in_browser=True", TMPDIR=str(directory), **variables)
        options = [option for option in self._command[3:] if not option.startswith(OPTIONS_SET_BY_DEMO)]
        self._command = [sys.executable, "-m", "jupyter", "eli5", "demo", *options]


@pytest.fixture(scope="module")
def demo(tmp_path_factory, shared_provider):
    with DemoServer(tmp_path_factory.mktemp("demo"), **shared_provider.variables) as server:
        yield server


def test_demo_opens_tour_and_answers_without_notifications(demo, new_lab, provider):
    lab = new_lab(demo)
    lab.page.goto(f"{demo.url}?token={TOKEN}")
    lab.page.locator(".jp-Notebook .jp-OutputArea-output").first.wait_for(timeout=90_000)
    lab.ask("Durbin-Watson", lab.get_output(4))
    lab.wait_for_answer()
    assert "Jarque-Bera" in provider.get_prompt_text()
    assert lab.page.locator(".jp-toast-message").all_inner_texts() == []


@pytest.mark.parametrize("has_kernel", [False, True], ids=["saved", "executed"])
def test_each_demo_error_shows_its_cause(demo, new_lab, has_kernel):
    lab = new_lab(demo).start()
    preference = {"shouldStart": has_kernel, "canStart": has_kernel}
    lab.execute_command("docmanager:open", path="errors.ipynb", kernelPreference=preference)
    expect(lab.page.locator(".jp-Notebook")).to_contain_text("Debugging errors")
    if has_kernel:
        lab.wait_for_kernel("idle")
        lab.execute_command("notebook:clear-all-cell-outputs")
        lab.execute_command("notebook:run-all-cells")
        # The command returns at the first error, while the later cells are still executing.
        wait_until(lambda: lab.get_cells()[max(EXPECTED_CAUSES) - 1]["outputs"], timeout_s=90)
        lab.wait_for_kernel("idle")
    error_cell_numbers = [
        number
        for number, cell in enumerate(lab.get_cells(), 1)
        if any(output["output_type"] == "error" for output in cell.get("outputs", []))
    ]
    assert error_cell_numbers == list(EXPECTED_CAUSES)
    for number, phrases in EXPECTED_CAUSES.items():
        with lab.capture_ask_request() as body:
            lab.get_cell(number).get_by_role("button", name="Explain this error").click()
        assert bool(body.get("live")) == has_kernel
        for phrase in phrases:
            expect(lab.panel.locator(".eli5-fact-group[data-role=cause]").first).to_contain_text(phrase)
    lab.reset()


def test_demo_saves_files_in_temporary_copy(demo):
    demo.client.put("api/contents/mine.txt", json={"type": "file", "format": "text", "content": "kept"})
    (saved,) = demo.root.parent.glob("eli5-demo-*/notebooks/mine.txt")
    assert saved.read_text() == "kept"
    assert not (PROJECT_ROOT / "notebooks" / "mine.txt").exists()
