"""The plugin's menus, commands, settings, cell insertion and citation links."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.lab import CURRENT_WIDGET_JS, DIVISION_ERROR, code_cell, markdown_cell
from tests.support.page_config import override_page_config
from tests.support.provider import Reply

CELLS = [
    markdown_cell("# Sales"),
    code_cell("total = add(2, 3)\nprint(total)", "Durbin-Watson: 2.117"),
    "later = 1",
]


@pytest.fixture
def isolated_settings_lab(new_lab, jupyter):
    lab = new_lab().start()
    yield lab
    lab.page.close()
    for saved in jupyter.home.rglob("user-settings/eli5-jupyter/*"):
        saved.unlink()


def test_context_menu_targets_whole_cell_or_output(lab, provider):
    lab.open_notebook(CELLS)
    for element, label, action, focus in [
        (lab.get_output(2), "Summarize this output", "summarize", {"cell": 2, "output": 0, "whole": True}),
        (lab.get_editor(2), "Find mistakes in this cell", "critique", {"cell": 2, "whole": True}),
        (lab.get_rendered_markdown(1), "Translate this cell", "translate", {"cell": 1, "whole": True}),
    ]:
        provider.queue_reply(label)
        element.click(button="right")
        with lab.capture_ask_request() as body:
            lab.page.get_by_role("menuitem", name=label).click()
        assert (body["action"], body["focus"]) == (action, focus)
        lab.wait_for_answer(label)
        expect(lab.input).to_be_focused()


def test_palette_targets_highlight_or_active_cell(lab):
    def run_from_palette(label):
        lab.execute_command("apputils:activate-command-palette")
        lab.page.locator(".lm-CommandPalette-input").fill(label)
        with lab.capture_ask_request() as body:
            lab.page.locator(".lm-CommandPalette-item[data-command^='eli5:']").first.click()
        return body

    lab.open_notebook(CELLS)
    lab.highlight("Watson", lab.get_output(2))
    assert run_from_palette("Find mistakes")["text"] == "Watson"
    lab.get_cell(3).locator(".jp-InputPrompt").click()
    assert run_from_palette("Summarize")["focus"] == {"cell": 3, "whole": True}


def test_shortcut_explains_highlight_or_opens_debugger(lab):
    lab.open_notebook(CELLS)
    debugger = lab.page.locator(".jp-DebuggerSidebar")
    lab.select_phrase("Watson", lab.get_output(2))
    with lab.capture_ask_request() as body:
        lab.page.keyboard.press("Control+Shift+E")
    assert (body["action"], body["text"]) == ("explain", "Watson")
    lab.wait_for_answer()
    expect(debugger).to_be_hidden()

    lab.get_editor(3).click()
    lab.page.keyboard.press("Control+Shift+E")
    expect(debugger).to_be_visible()


def test_settings_apply_without_reload(isolated_settings_lab):
    lab = isolated_settings_lab
    lab.open_notebook([code_cell("1 / 0", "Durbin-Watson: 2.117", DIVISION_ERROR)])
    expect(lab.page.locator(".eli5-dot")).to_have_count(1)
    lab.execute_command("settingeditor:open", query="ELI5")
    lab.page.locator(".jp-PluginList-entry", has_text="ELI5").click()
    form = lab.page.locator(".jp-SettingsPanel")
    form.locator("input[id$='_shortcut']").fill("Alt E")
    form.locator("input[id$='_language']").fill("Deutsch")
    form.locator("select").select_option(label="Expert")
    form.get_by_role("checkbox").uncheck()
    expect(lab.page.locator(".eli5-dot")).to_have_count(0)

    lab.execute_command("docmanager:open", path=lab.path)
    lab.select_phrase("Watson", lab.get_output(1))
    with lab.capture_ask_request() as body:
        lab.page.keyboard.press("Alt+e")
    assert (body["language"], body["level"]) == ("Deutsch", "expert")
    lab.select_phrase("Durbin", lab.get_output(1))
    assert not lab.is_key_intercepted("Control+Shift+E")
    assert lab.page.locator(".eli5-dot").count() == 0


def test_merge_and_insert_are_one_undo_step_each(lab, provider):
    lab.open_notebook(CELLS)
    original, saved = lab.get_sources(), lab.file.read_bytes()
    provider.queue_reply("It adds two numbers.\n\n```python\ntotal = add(2, 4)\nprint(total)\n```")
    lab.ask("add(2, 3)", lab.get_editor(2))
    lab.activate_cell(3)
    lab.panel.get_by_role("button", name="Merge back").click()
    expect(lab.get_rendered_markdown(3)).to_contain_text("It adds two numbers.")
    lab.panel.get_by_role("button", name="Insert as cell").click()
    expect(lab.get_editor(3)).to_contain_text("add(2, 4)")
    assert [cell["cell_type"] for cell in lab.get_cells()] == ["markdown", "code", "code", "markdown", "code"]
    assert (lab.file.read_bytes(), len(provider.requests)) == (saved, 1)

    expect(lab.get_cell(3)).to_be_focused()
    lab.page.keyboard.press("z")
    assert len(lab.get_sources()) == 4
    lab.execute_command("notebook:undo-cell-action")
    assert lab.get_sources() == original


def test_merge_copies_to_clipboard_for_read_only_notebook(lab):
    lab.open_notebook(CELLS)
    lab.evaluate_in_panel("panel.model.readOnly = true")
    lab.ask("Watson", lab.get_output(2))
    lab.panel.get_by_role("button", name="Merge back").click()
    expect(lab.panel).to_contain_text("on the clipboard")
    assert "A plain answer." in lab.page.evaluate("navigator.clipboard.readText()")
    assert len(lab.get_cells()) == len(CELLS)


def test_citations_open_cell_and_line(lab, provider):
    lab.open_notebook(CELLS)
    (lab.file.parent / "sums.py").write_text("\n" * 300 + "def add(a, b):\n    return a + b\n")
    provider.queue_reply(calls=[("read_file", {"path": "sums.py", "startLine": 301})])
    provider.queue_reply("See cell 3 and sums.py:302.")
    lab.ask("add", lab.get_editor(2))
    lab.wait_for_answer("sums.py:302")

    # The link has the cell's ID, so it is independent of the cell's index.
    lab.activate_cell(1)
    lab.execute_command("notebook:insert-cell-above")
    lab.answers.last.get_by_text("cell 3").click()
    assert lab.evaluate_in_panel("panel.content.activeCell.model.sharedModel.source") == "later = 1"

    lab.answers.last.get_by_text("sums.py:302").click()
    expect(lab.page.locator(".jp-FileEditor").get_by_text("return")).to_be_in_viewport()
    assert lab.page.evaluate(f"{CURRENT_WIDGET_JS}.content.editor.getCursorPosition().line") == 301


def test_toolbar_opens_thread_that_survives_directory_rename(lab):
    lab.open_notebook(CELLS)
    lab.page.locator(".jp-NotebookPanel-toolbar [data-command='eli5:ask']").click()
    lab.send_follow_up("What is this?")
    lab.wait_for_answer()
    expect(lab.panel.get_by_role("button", name="Retry")).to_be_visible()
    directory = lab.path.partition("/")[0]
    lab.reset()

    # Rename the directory while the notebook is closed.
    lab.page.evaluate("name => jupyterapp.serviceManager.contents.rename(name, name + '-2')", directory)
    lab.open_notebook(CELLS, path=f"{directory}-2/notes.ipynb")
    lab.execute_command("eli5:ask")
    expect(lab.panel).to_contain_text("What is this?")


def test_launcher_asks_about_closed_notebook(lab, provider):
    lab.write_notebook(["only_on_disk = 1"], path="closed.ipynb")
    lab.page.locator(".jp-LauncherCard", has_text="Ask the notebook").first.click()
    lab.page.locator(".jp-Dialog").get_by_text("closed.ipynb").click()
    lab.page.locator(".jp-Dialog .jp-mod-accept").click()
    lab.send_follow_up("What is in it?")
    lab.wait_for_answer()
    assert "only_on_disk" in provider.get_prompt_text()


def test_window_api_opens_asks_and_closes(lab, provider):
    lab.open_notebook(CELLS)
    lab.page.evaluate("eli5.open('p-value', 'The p-value was small.')")
    lab.wait_for_answer()
    assert "The p-value was small." in provider.get_prompt_text()
    provider.queue_reply("All of it.")
    lab.page.evaluate("eli5.ask('What next?')")
    lab.wait_for_answer("All of it.")
    lab.page.evaluate("eli5.close()")
    expect(lab.panel).to_be_hidden()


def test_concurrent_streams_are_limited_to_four(lab, provider):
    provider.default = Reply(["Begun.", release := threading.Event()])
    for number in range(5):
        lab.open_notebook([f"notebook_{number} = 1"])
        lab.page.evaluate("eli5.ask('What is this?')")
        if number < 4:
            lab.wait_for_answer("Begun.")
    lab.save()
    assert len(provider.requests) == 4
    release.set()
    lab.wait_for_answer("Begun.")
    assert "notebook_4" in provider.get_prompt_text()


@pytest.mark.parametrize("entry_point", ["window", "palette", "toolbar"])
def test_check_sends_notebook_to_check_route(lab, provider, entry_point):
    lab.open_notebook(CELLS)
    with lab.page.expect_request("**/eli5/check*") as request:
        if entry_point == "window":
            lab.page.evaluate("eli5.check()")
        elif entry_point == "palette":
            lab.execute_command("apputils:activate-command-palette")
            lab.page.locator(".lm-CommandPalette-input").fill("Check the notebook")
            lab.page.locator(".lm-CommandPalette-item[data-command='eli5:check']").click()
        else:
            lab.page.locator(".jp-NotebookPanel-toolbar [data-command='eli5:ask']").click(button="right")
            lab.page.get_by_role("menuitem", name="Check the notebook").click()
    assert request.value.post_data_json["cells"][2]["source"] == "later = 1"
    assert not provider.requests


def test_notebook7_panel_has_one_close_button(new_lab):
    lab = new_lab()
    lab.open_in_notebook7(CELLS)
    lab.page.evaluate("eli5.ask()")
    expect(lab.panel).to_be_visible()
    expect(lab.page.locator("#jp-right-stack .jp-SidePanel-collapse")).to_be_hidden()
    lab.panel.get_by_role("button", name="Close").click()
    expect(lab.panel).to_be_hidden()
    lab.evaluate_in_panel("await panel.sessionContext.shutdown()")


def test_notebook7_restores_panel_visibility_after_reload(new_lab):
    lab = new_lab()
    lab.open_in_notebook7(CELLS)
    lab.page.evaluate("eli5.ask('What is this?')")
    lab.wait_for_answer()
    lab.reload()
    expect(lab.panel).to_be_visible()
    lab.wait_for_answer()
    lab.panel.get_by_role("button", name="Close").click()
    lab.reload()
    lab.wait_for_kernel("idle")
    expect(lab.panel).to_be_hidden()
    lab.evaluate_in_panel("await panel.sessionContext.shutdown()")


def test_plugin_is_disabled_in_older_jupyterlab(new_lab):
    lab = new_lab()
    override_page_config(lab.page, appVersion="4.6.3")
    lab.start()
    expect(lab.page.locator(".jp-toast-message")).to_contain_text("requires JupyterLab 4.7")
    assert lab.page.evaluate("[typeof eli5, jupyterapp.commands.hasCommand('eli5:ask')]") == [
        "undefined",
        False,
    ]
