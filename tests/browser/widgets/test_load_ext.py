"""`%load_ext eli5_jupyter` in JupyterLab: alone, with the server's routes, and beside the plugin."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import ACTION_KEYS
from tests.support.server import wait_until
from tests.support.widgets import (
    BLOCKING_CELL_SOURCE,
    disable_plugin,
    release_cell,
    restart_kernel,
    set_widget_state_saving,
)

LOAD_EXTENSION = "%load_ext eli5_jupyter"
CELLS = [LOAD_EXTENSION, "total = 6 * 7\nprint('the total is', total)"]
DIAGRAM = "Drawn.\n\n```mermaid\nflowchart TD\n  a[Six] --> b[Total]\n```\n"
KERNEL_STATE = (
    "(get_ipython().execution_count, list(In), dict(Out), sorted(globals()),"
    " list(get_ipython().history_manager.get_range()))"
)


def open_with_extension(lab, *extra_cells):
    lab.open_notebook([*CELLS, *extra_cells], kernel="python3")
    lab.run_cell(1)
    lab.run_cell(2)
    expect(lab.get_output(1)).to_contain_text("ELI5 is on")


def explain_output(lab, provider, answer, action="explain"):
    """Ask about cell 2's output, and assert that there is one ✦ button, one panel and one request."""
    request_count = len(provider.requests)
    provider.queue_reply(answer)
    lab.highlight("total is", lab.get_output(2))
    expect(lab.page.locator(".eli5-dot")).to_have_count(1)
    lab.choose_action(action)
    lab.wait_for_answer(answer)
    expect(lab.page.locator(".eli5-turn").last).to_have_attribute("data-status", "done")
    expect(lab.panel).to_have_count(1)
    assert len(provider.requests) == request_count + 1


def test_end_to_end_with_kernel_transport(bare_lab, provider):
    lab, request_urls = bare_lab, []
    lab.page.on("request", lambda request: request_urls.append(request.url))
    open_with_extension(lab)
    lab.file.with_name("helper.py").write_text("SIX = 'half a dozen'\n")
    provider.queue_reply(calls=[("read_file", {"path": "helper.py"})])
    provider.queue_reply(DIAGRAM)
    lab.highlight("total", lab.get_editor(2))
    lab.choose_action()
    expect(lab.page.locator(".eli5-floating .eli5-diagram [data-node]")).to_have_count(2)
    expect(lab.page.locator(".eli5-facts")).to_contain_text("42")
    expect(lab.page.locator(".eli5-trace")).to_contain_text("helper.py")
    assert "half a dozen" in provider.get_prompt_text()

    provider.queue_reply("It began ", threading.Event())
    lab.send_follow_up("Why seven?")
    lab.wait_for_answer("It began")
    assert "Drawn." in provider.get_prompt_text()
    lab.page.keyboard.press("Escape")
    wait_until(provider.client_disconnected.is_set)

    lab.page.locator(".eli5-merge").first.click()
    wait_until(lambda: "Drawn." in lab.get_sources()[-1])

    lab.page.evaluate("eli5.ask('What is in here?')")
    lab.wait_for_answer()
    assert "6 * 7" in provider.get_prompt_text()
    assert not [url for url in request_urls if "eli5" in url]


def test_request_waits_for_busy_kernel_and_reports_it(bare_lab, provider):
    lab = bare_lab
    open_with_extension(lab, BLOCKING_CELL_SOURCE)
    lab.run_cell(3, wait=False)
    for action in ("summarize", "explain"):  # the second request cancels the unsent first
        lab.highlight("total is", lab.get_output(2))
        lab.choose_action(action)
        expect(lab.panel).to_contain_text("once the running cell has finished")
    release_cell(lab)
    lab.wait_for_answer()
    assert len(provider.requests) == 1
    assert not lab.get_cells()[2]["outputs"]


@pytest.mark.parametrize("saves_state", [False, True])
def test_requests_do_not_modify_notebook_or_kernel(bare_lab, provider, saves_state):
    lab = bare_lab
    with set_widget_state_saving(lab, saves_state):
        open_with_extension(lab)
        before, state = lab.save(), lab.evaluate_in_kernel(KERNEL_STATE)
        assert (b"_esm" in before) == saves_state
        assert len(before) < 10_000
        for number, action in enumerate(ACTION_KEYS):
            explain_output(lab, provider, f"Answer {number}.", action)
        for number in range(6):
            provider.queue_reply(f"More {number}.")
            lab.send_follow_up(f"Question {number}?")
            lab.wait_for_answer(f"More {number}.")
            expect(lab.page.locator(".eli5-turn").last).to_have_attribute("data-status", "done")
        assert not lab.is_dirty()
        assert (lab.save(), lab.evaluate_in_kernel(KERNEL_STATE)) == (before, state)

        lab.run_cell(2)  # positive control
        assert lab.is_dirty()
        assert lab.save() != before
        assert lab.evaluate_in_kernel(KERNEL_STATE) != state


def test_restart_shows_remedy_and_unload_unmounts_host(bare_lab, provider):
    lab = bare_lab
    open_with_extension(lab, "%unload_ext eli5_jupyter")
    restart_kernel(lab)
    lab.highlight("total is", lab.get_output(2))
    lab.choose_action()
    expect(lab.panel).to_contain_text("Run its cell again")
    lab.run_cell(1)
    expect(lab.get_output(1)).to_contain_text("ELI5 is on")
    explain_output(lab, provider, "Back again.")

    lab.run_cell(3)
    expect(lab.panel).to_have_count(0)
    lab.select_phrase("total is", lab.get_output(2))
    expect(lab.page.locator(".eli5-dot")).to_have_count(0)


@pytest.mark.parametrize("has_plugin", [True, False])
def test_page_has_one_trigger_and_panel_across_reloads_and_restarts(new_lab, jupyter, provider, has_plugin):
    with disable_plugin(jupyter, not has_plugin):
        lab = new_lab().start()
        open_with_extension(lab)
        first_path = lab.path
        explain_output(lab, provider, "In the first.")
        expect(lab.page.locator(".eli5-floating")).to_have_count(0 if has_plugin else 1)

        open_with_extension(lab, "marker = 'of the second'", BLOCKING_CELL_SOURCE)
        lab.run_cell(4, wait=False)
        explain_output(lab, provider, "In the second, while a cell runs.")
        assert "of the second" in provider.get_prompt_text()
        release_cell(lab)

        lab.run_cell(1)
        expect(lab.get_output(1)).to_contain_text("already loaded")
        explain_output(lab, provider, "After a re-run.")

        lab.save()
        lab.reload()
        lab.wait_for_kernel("idle")
        lab.page.wait_for_function("window.eli5")
        lab.select_phrase("total is", lab.get_output(2))
        expect(lab.trigger_button).to_be_visible()
        explain_output(lab, provider, "After a reload.")

        restart_kernel(lab)
        explain_output(lab, provider, "After a restart.")
        lab.run_cell(1)
        expect(lab.get_output(1)).to_contain_text("ELI5 is on")
        explain_output(lab, provider, "After loading again.")

        lab.execute_command("docmanager:open", path=first_path)
        lab.run_cell(2)
        explain_output(lab, provider, "In the first again.")
        assert "of the second" not in provider.get_prompt_text()
        provider.queue_reply("About the first.")
        lab.page.evaluate("eli5.ask('What is in here?')")
        lab.wait_for_answer("About the first.")
        assert "of the second" not in provider.get_prompt_text()
        assert not [error for error in lab.errors if "eli5" in error]
        lab.reset()


def test_saved_file_is_used_without_cell_models(bare_lab, provider):
    lab = bare_lab
    lab.open_notebook([*CELLS, "marker = 'as saved'"], kernel="python3")
    lab.run_cell(2)
    lab.save()
    lab.evaluate_in_panel("panel.model.cells.get(2).sharedModel.setSource('marker = \"unsaved\"')")
    lab.evaluate_in_panel("Object.defineProperty(panel.context, 'localPath', {value: undefined}) && 0")
    lab.run_cell(1)
    expect(lab.get_output(1)).to_contain_text("ELI5 is on")
    explain_output(lab, provider, "From the file.")
    expect(lab.panel).to_contain_text("saved file")
    assert "as saved" in provider.get_prompt_text()
    lab.page.locator(".eli5-merge").click()
    expect(lab.panel).to_contain_text("clipboard")
    lab.evaluate_in_kernel("get_ipython().run_line_magic('unload_ext', 'eli5_jupyter')")
    expect(lab.panel).to_have_count(0)


def test_notebook7_without_plugin(new_lab, jupyter, provider):
    with disable_plugin(jupyter):
        lab = new_lab()
        lab.open_in_notebook7(CELLS, run=True)
        expect(lab.get_output(1)).to_contain_text("ELI5 is on")
        explain_output(lab, provider, "In Notebook 7.")
        expect(lab.page.locator(".eli5-floating .eli5-facts")).to_contain_text("42")
        lab.evaluate_in_panel("await panel.sessionContext.shutdown()")


def test_plugin_falls_back_to_kernel_when_routes_are_missing(lab, provider):
    lab.page.route("**/eli5/*", lambda route: route.fulfill(status=404))
    try:
        open_with_extension(lab)
        explain_output(lab, provider, "From the kernel.")
        expect(lab.page.locator(".eli5-floating")).to_have_count(0)
    finally:
        lab.page.unroute("**/eli5/*")


def test_magic_output_is_sanitized_markdown(lab, provider):
    provider.queue_reply(
        '**Bold.** ![x](x.png) <button data-commandlinker-command="console:create">Go</button>'
    )
    lab.open_notebook([LOAD_EXTENSION, "%btw what is this?"], run=True)
    expect(lab.get_output(2).locator("strong")).to_have_text("Bold.")
    expect(lab.get_output(2)).to_contain_text("scripted")
    expect(lab.get_output(2).locator("img, button")).to_have_count(0)
