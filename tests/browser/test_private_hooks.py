"""Contract tests for the JupyterLab internals in `execution-hooks.ts` and `lab-internals.ts`."""

import pytest
from playwright.sync_api import expect

WIDGET_PROBE = """import anywidget
class Probe(anywidget.AnyWidget):
    _esm = '''export default {render({model, el}) {
      const {localPath, model: notebook, sessionContext} = model.widget_manager.context;
      el.textContent = [localPath, notebook.cells.length, sessionContext.session.kernel.name].join();
    }}'''
Probe()"""


@pytest.mark.parametrize(
    "command",
    ["notebook:run-cell", "notebook:run-cell-and-select-next", "notebook:run-cell-and-insert-below"],
)
def test_run_commands_call_patched_notebook_actions(lab, command):
    lab.open_notebook(["/btw why?"])
    lab.execute_command(command)
    expect(lab.overlay).to_contain_text("A plain answer.")
    assert lab.get_sources() == [""]


def test_run_all_calls_patched_code_cell_execute(lab):
    lab.open_notebook(["first = 1\n/btw why?", "second = 2"], run=True)
    assert lab.evaluate_in_kernel("In") == "['', 'second = 2']"


def test_tab_tooltip_has_path_on_second_line(lab):
    lab.open_notebook(["total = 1"])
    tab_id = lab.evaluate_in_panel("panel.node.getAttribute('aria-labelledby')")
    tab = lab.page.locator(f"[id='{tab_id}']")
    expect(tab).to_contain_class("jp-mod-current")
    assert tab.get_attribute("title").splitlines()[1] == f"Path: {lab.path}"


def test_editor_content_exposes_view(lab):
    lab.open_notebook(["total = 1"])
    assert lab.get_editor(1).evaluate("content => content.cmTile.view.state.doc.toString()") == "total = 1"


def test_widget_manager_exposes_notebook_context(lab):
    lab.open_notebook([WIDGET_PROBE], run=True)
    expect(lab.get_output(1)).to_have_text(f"{lab.path},1,python3")
