"""Questions about a whole notebook, and the thread that is stored for it."""

import json
from threading import Event

import pytest
from nbformat.v4 import new_output
from playwright.sync_api import expect

from tests.support.lab import code_cell, create_lab_server, markdown_cell
from tests.support.panel import ask_notebook, get_button, read_clipboard, wait_for_frames, wait_for_status

GET_STORAGE_ENTRIES = "path => Object.entries(localStorage).filter(([name]) => name.endsWith(path))"


def read_storage(lab):
    return dict(lab.page.evaluate(GET_STORAGE_ENTRIES, lab.path))


def get_questions(lab):
    return lab.panel.locator(".eli5-question")


def get_context_card(lab):
    return lab.panel.locator(".eli5-context-card")


def open_with_stored_turns(lab, build_entries):
    """Open a new notebook whose stored turns `build_entries` derives from a real record."""
    lab.open_notebook(["x = 1"])
    ask_notebook(lab, "Model question")
    wait_for_status(lab)
    ((name, text),) = read_storage(lab).items()
    key, path = name.split(".", 3)[3].replace("notes.ipynb", "old.ipynb"), lab.path.replace("notes", "old")
    storage_entries = {
        f"eli5.turn.{turn}.{key}": value for turn, value in build_entries(json.loads(text)).items()
    }
    lab.page.evaluate("entries => Object.assign(localStorage, entries)", storage_entries)
    lab.open_notebook(["x = 2"], path=path)
    ask_notebook(lab)


def test_context_card_updates_and_previews_request(lab, provider):
    error = new_output("error", ename="KeyError", evalue="'a'", traceback=["KeyError: 'a'"])
    lab.open_notebook(
        [markdown_cell("# Title"), 'password = "correct-horse-battery"', code_cell("d['a']", error)]
    )
    ask_notebook(lab)
    for line in ("notes.ipynb", "3 cells", "1 error", "nothing left out", "1 secret masked", "scripted"):
        expect(get_context_card(lab)).to_contain_text(line)
    lab.execute_command("notebook:insert-cell-below")
    expect(get_context_card(lab)).to_contain_text("4 cells")
    get_button(lab, "What would be sent").click()
    expect(get_context_card(lab).locator("mark")).to_have_text("[MASKED]")
    assert not provider.requests

    preview = get_context_card(lab).locator("pre").all_text_contents()
    lab.send_follow_up("Why?")
    wait_for_status(lab)
    assert "d['a']" in preview[1]
    assert all(line in provider.get_prompt_text() for part in preview for line in part.splitlines())


def test_distant_cell_is_sent_and_linked(lab, provider):
    lab.open_notebook([*(f"step_{number} = {number}" for number in range(149)), "far_away = 'marmalade'"])
    provider.queue_reply("It is set in cell 150.")
    ask_notebook(lab, "What is far_away?")
    lab.answers.get_by_role("link", name="cell 150").click()
    expect(lab.get_editor(150)).to_be_in_viewport()
    assert "marmalade" in provider.get_prompt_text()


@pytest.mark.parametrize(
    ("cells", "omission"),
    [
        (lambda: [f"value_{number} = '{'text ' * 20}'" for number in range(2000)], "cells left out"),
        (lambda: [create_large_log_cell(number) for number in range(50)], "50 outputs clipped"),
    ],
    ids=["2,000 cells", "50 MB of outputs"],
)
def test_large_notebook_fits_budget(new_lab, provider, cells, omission):
    lab = new_lab().start()
    lab.open_notebook(cells())
    ask_notebook(lab, "What is this?")
    wait_for_status(lab)
    expect(get_context_card(lab)).to_contain_text(omission)
    assert 20_000 < len(provider.get_prompt_text()) < 105_000


def create_large_log_cell(number):
    """Create a cell with 1 MB of output, collapsed so that JupyterLab does not lay it out."""
    cell = code_cell(f"train({number})", "the loss is falling, slowly but surely, at last..\n" * 20_000)
    cell.metadata.jupyter = {"outputs_hidden": True}
    return cell


def test_thread_follows_notebook_switches_and_renames(lab, provider):
    gate = Event()
    provider.queue_reply("Begun, ", gate, "and ended.")
    lab.open_notebook(["first = 1"])
    first = lab.path
    ask_notebook(lab, "About the first")
    lab.wait_for_answer("Begun")
    lab.open_notebook(["second = 2"])
    expect(get_questions(lab)).to_have_count(0)
    get_button(lab, "Close").click()
    gate.set()
    lab.execute_command("docmanager:open", path=first)
    ask_notebook(lab)
    lab.wait_for_answer("Begun, and ended.")

    directory = first.split("/")[0]
    for old, new in [(first, f"{directory}/renamed.ipynb"), (directory, f"{directory}-moved")]:
        lab.evaluate_in_panel(f"void await jupyterapp.serviceManager.contents.rename('{old}', '{new}')")
    lab.path = f"{directory}-moved/renamed.ipynb"
    expect(get_context_card(lab)).to_contain_text("renamed.ipynb")
    lab.send_follow_up("Still there?")
    expect(lab.answers).to_have_text(["Begun, and ended.", "A plain answer."])
    assert len(read_storage(lab)) == 2

    get_button(lab, "Copy the thread as Markdown").click()
    expect(lab.page.locator(".eli5-unseen[role=status]")).to_have_text("Copied")
    assert "> About the first\n\nBegun, and ended.\n\n> Still there?" in read_clipboard(lab)


def test_new_notebook_does_not_inherit_deleted_thread(lab):
    contents = "jupyterapp.serviceManager.contents"
    lab.open_notebook(["old = 1"], path="reused/Untitled.ipynb")
    ask_notebook(lab, "About the old one")
    wait_for_status(lab)
    lab.reset()
    lab.page.evaluate(f"{contents}.delete('{lab.path}')")
    assert len(read_storage(lab)) == 1
    created = lab.page.evaluate(f"{contents}.newUntitled({{path: 'reused', type: 'notebook'}})")
    assert created["path"] == lab.path
    lab.open_notebook(["new = 2"], path=lab.path)
    ask_notebook(lab)
    expect(get_context_card(lab)).to_contain_text("Untitled.ipynb")
    expect(get_questions(lab)).to_have_count(0)
    get_button(lab, "Delete it").click()
    get_button(lab, "Delete it for good?").click()
    assert not read_storage(lab)


def test_clear_requires_confirmation_and_aborts_request(lab, provider):
    provider.queue_reply(Event())
    lab.open_notebook(["import time; time.sleep(120)"], kernel="python3")
    lab.run_cell(1, wait=False)
    ask_notebook(lab, "What is it doing?")
    expect(get_context_card(lab)).to_contain_text("kernel busy")
    get_button(lab, "Clear").dblclick()
    lab.input.focus()
    get_button(lab, "Clear").focus()
    for _ in range(3):
        lab.page.keyboard.down("Enter")
    lab.page.keyboard.up("Enter")
    assert len(read_storage(lab)) == 1
    get_button(lab, "Clear it all?").click()
    expect(get_questions(lab)).to_have_count(0)
    assert provider.client_disconnected.wait(20)
    assert not read_storage(lab)
    lab.send_follow_up("And now?")
    lab.wait_for_answer()
    lab.evaluate_in_panel("await panel.sessionContext.session.kernel.interrupt()")


def test_concurrent_tabs_keep_all_turns(lab, provider):
    lab.open_notebook(["shared = 1"])
    other_tab = type(lab)(lab.page.context.new_page(), lab.server).start()
    other_tab.execute_command("docmanager:open", path=lab.path, kernelPreference={"canStart": False})
    gate = Event()
    provider.queue_reply("Slow ", gate, "answer.")
    ask_notebook(other_tab)
    ask_notebook(lab, "From one")
    other_tab.wait_for_answer("Slow")
    ask_notebook(other_tab, "From two")
    other_tab.wait_for_answer()
    gate.set()
    for tab in (lab, other_tab):
        expect(tab.answers).to_have_text(["Slow answer.", "A plain answer."])
    assert [json.loads(text)["status"] for text in read_storage(lab).values()] == ["done", "done"]

    get_button(other_tab, "Clear").click()
    get_button(other_tab, "Clear it all?").click()
    expect(get_questions(lab)).to_have_count(0)
    other_tab.page.close()


def test_answer_survives_reload_and_thread_survives_restart(new_lab, provider, tmp_path):
    with create_lab_server(tmp_path, **provider.variables) as server:
        lab = new_lab(server)
        lab.open_in_notebook7(["x = 1"])
        gate = Event()
        provider.queue_reply("Before, ", gate, "and after.")
        ask_notebook(lab, "First?")
        lab.wait_for_answer("Before")
        lab.reload()
        ask_notebook(lab)
        lab.wait_for_answer("Before")
        gate.set()
        wait_for_status(lab)
        expect(lab.answers).to_have_text(["Before, and after."])
        assert len(provider.requests) == 1

        provider.queue_reply("Cut short", Event())
        lab.send_follow_up("Second?")
        lab.wait_for_answer("Cut short")
        server.process.kill()
        server.process.wait()
        server.start()
        lab.reload()
        ask_notebook(lab)
        expect(wait_for_status(lab, "interrupted")).to_contain_text("Cut short")
        get_button(lab, "Retry").click()
        expect(lab.answers).to_have_text(["Before, and after.", "A plain answer."])


@pytest.mark.parametrize(
    ("error", "expected_notice"), [("QuotaExceededError", "full"), ("SecurityError", "switched off")]
)
def test_storage_error_is_reported_and_answer_is_displayed(lab, error, expected_notice):
    lab.open_notebook(["x = 1"])
    lab.page.evaluate(
        """name => {
          const {setItem} = Storage.prototype;
          window.restoreStorage = () => { Storage.prototype.setItem = setItem; };
          Storage.prototype.setItem = () => { throw new DOMException("", name); };
        }""",
        error,
    )
    try:
        ask_notebook(lab, "Why?")
        lab.wait_for_answer()
        expect(lab.panel.locator(".eli5-notice")).to_contain_text(expected_notice)
    finally:
        lab.page.evaluate("restoreStorage()")


def test_damaged_and_newer_entries_are_preserved(lab):
    invalid_entries = ['{"version": 1, "quest', '{"version": 1, "text": 7}', '{"version": 2}']
    open_with_stored_turns(
        lab, lambda turn: {turn["id"]: json.dumps(turn)} | dict(zip("abc", invalid_entries, strict=True))
    )
    expect(get_questions(lab)).to_have_text(["Model question"])
    expect(lab.panel.locator(".eli5-notice")).to_contain_text(["kept aside", "newer version"])
    get_button(lab, "Clear").click()
    get_button(lab, "Clear it all?").click()
    assert sorted(read_storage(lab).values()) == sorted(invalid_entries)


def test_long_thread_opens_at_end_and_is_not_rerendered(lab, provider):
    def build_entries(turn):
        return {
            f"t{index}": json.dumps(turn | {"id": f"t{index}", "at": index, "question": f"Q{index}"})
            for index in range(100)
        }

    open_with_stored_turns(lab, build_entries)
    expect(get_questions(lab)).to_have_text([f"Q{index}" for index in range(100)])
    wait_for_frames(lab)
    expect(lab.answers.last).to_be_in_viewport()
    lab.answers.first.evaluate("""answer => {
      window.mutationCount = 0;
      const options = {subtree: true, childList: true, characterData: true};
      new MutationObserver(() => mutationCount++).observe(answer, options);
    }""")
    gate = Event()
    provider.queue_reply(*["word "] * 2000, gate, "end.")
    lab.send_follow_up("Go on and on")
    lab.page.keyboard.type("typed meanwhile")
    gate.set()
    wait_for_status(lab)
    assert lab.wait_for_answer("end.").count("word") == 2000
    expect(lab.input).to_have_value("typed meanwhile")
    assert lab.page.evaluate("mutationCount") == 0
