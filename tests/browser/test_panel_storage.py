"""Stored threads of the first release, and threads of deleted notebooks."""

import json
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.panel import ask_notebook, get_button, wait_for_status

# The `localStorage` values that commit 24b1dbf wrote, one per line.
VERSION_1_ENTRIES = (Path(__file__).parent / "fixtures/thread-v1.jsonl").read_text("utf-8").splitlines()
VERSION_1_QUESTIONS = ["What is total?", "为什么？", "Go on", "And then?"]
CONTENTS = "jupyterapp.serviceManager.contents"
STORE_VERSION_1_ENTRIES = """async ([entries, path, isRootKnown]) => {
  const {baseUrl, serverRoot, hubUser} = JSON.parse(document.getElementById("jupyter-config-data").text);
  const key = JSON.stringify([baseUrl, isRootKnown ? serverRoot : null, hubUser ?? ""]) + path;
  for (const entry of entries) localStorage.setItem(`eli5.turn.${JSON.parse(entry).id}.${key}`, entry);
}"""


def assert_version_1_thread_is_complete(lab):
    turns = lab.panel.locator(".eli5-turn")
    expect(turns.locator(".eli5-question")).to_have_text(VERSION_1_QUESTIONS)
    expect(lab.answers).to_contain_text(["It is 42, set in cell 1.print(total)", "六乘七", "Half an", ""])
    expect(turns.first.get_by_role("link")).to_have_text("cell 1")
    expect(turns.first).to_contain_text("100 tokens in, 20 out")
    _, truncated, _, failed = map(json.loads, VERSION_1_ENTRIES)
    notices = [truncated["notices"][0], "Stopped", failed["error"]]
    expect(turns.locator(".eli5-notice")).to_contain_text([text.replace("`", "") for text in notices])


def test_version_1_thread_opens_in_jupyterlab(lab):
    lab.open_notebook(["total = 6 * 7"])
    lab.page.evaluate(STORE_VERSION_1_ENTRIES, [VERSION_1_ENTRIES, lab.path, True])
    ask_notebook(lab)
    assert_version_1_thread_is_complete(lab)


def test_version_1_thread_of_unknown_project_is_offered_and_not_sent(new_lab, provider):
    lab = new_lab()
    lab.open_in_notebook7(["total = 6 * 7"])
    lab.page.evaluate(STORE_VERSION_1_ENTRIES, [VERSION_1_ENTRIES, lab.path, False])
    ask_notebook(lab, "A new question")
    wait_for_status(lab)
    expect(lab.panel.locator(".eli5-orphan")).to_contain_text("4 questions")
    assert "What is total?" not in lab.panel.text_content() + provider.get_prompt_text()
    get_button(lab, "Clear").click()
    get_button(lab, "Clear it all?").click()

    get_button(lab, "Use it here").click()
    assert_version_1_thread_is_complete(lab)
    lab.reload()
    ask_notebook(lab)
    assert_version_1_thread_is_complete(lab)
    expect(lab.panel.locator(".eli5-orphan")).to_have_count(0)


@pytest.mark.parametrize("deleted_by", ["jupyterlab", "shell"])
@pytest.mark.parametrize("renamed", ["file", "directory"])
def test_deleted_thread_does_not_join_renamed_notebook(lab, provider, deleted_by, renamed):
    directory = uuid4().hex[:8]
    deleted_path = f"{directory}/notes.ipynb"
    other_path = f"{directory}/other.ipynb" if renamed == "file" else f"{directory}-other/notes.ipynb"
    for path, question in [(deleted_path, "About the deleted one"), (other_path, "About the other one")]:
        lab.open_notebook(["x = 1"], path=path)
        ask_notebook(lab, question)
        expect(wait_for_status(lab)).to_contain_text(question)
        lab.reset()
    if deleted_by == "shell":
        (lab.server.root / deleted_path).unlink()
    else:
        lab.page.evaluate(f"path => {CONTENTS}.delete(path)", deleted_path)
    if renamed == "directory":
        (lab.server.root / directory).rename(lab.server.root / f"{directory}-removed")
    paths = [other_path, deleted_path] if renamed == "file" else [f"{directory}-other", directory]
    lab.page.evaluate(f"paths => {CONTENTS}.rename(...paths)", paths)

    lab.open_notebook(["x = 1"], path=deleted_path)
    ask_notebook(lab, "After the rename")
    questions = lab.panel.locator(".eli5-question")
    expect(questions).to_have_text(["About the other one", "After the rename"])
    wait_for_status(lab)
    assert "deleted one" not in provider.get_prompt_text()
    lab.panel.locator(".eli5-orphan summary").click()
    expect(lab.panel.locator(".eli5-orphan li")).to_have_text(["About the deleted one"])
    get_button(lab, "Use it here").click()
    expect(questions).to_have_count(3)
