"""The /btw overlay: closing, input and persistence."""

from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import wait_for_status

QUESTION = "what is a marmot?"


def run_btw(lab, text=f"/btw {QUESTION}"):
    """Execute a cell that contains `text`, and leave Shift and Enter pressed."""
    lab.open_notebook([text, "later = 1"])
    lab.get_editor(1).click()
    lab.page.keyboard.down("Shift")
    lab.page.keyboard.down("Enter")
    expect(lab.overlay).to_be_visible()


def release_keys(lab):
    lab.page.keyboard.up("Shift")
    lab.page.keyboard.down("Enter")  # an auto-repeat, without Shift
    lab.page.keyboard.up("Enter")


@pytest.mark.parametrize("close_method", ["Space", "Enter", "Escape", "button", "backdrop"])
def test_closing_aborts_request_and_stores_nothing(lab, provider, close_method):
    provider.queue_reply("A large squirrel", Event())
    run_btw(lab)
    release_keys(lab)
    expect(lab.overlay.locator(".eli5-answer")).to_contain_text("A large squirrel")
    for key in ("1", "a", "x", "d", "d", "Shift+Enter"):
        lab.page.keyboard.press(key)
    expect(lab.overlay).to_be_visible()

    if close_method == "button":
        lab.overlay.get_by_role("button", name="Close").click()
    elif close_method == "backdrop":
        lab.page.mouse.click(5, 5)
    else:
        lab.page.keyboard.press(close_method)
    expect(lab.overlay).to_have_count(0)
    assert provider.client_disconnected.wait(20)
    assert lab.get_sources() == ["", "later = 1"]
    assert lab.evaluate_in_panel("panel.node.contains(document.activeElement)")
    page_state = lab.page.evaluate(
        "JSON.stringify([localStorage, sessionStorage, document.body.textContent])"
    )
    assert "later = 1" in page_state
    assert "marmot" not in page_state
    assert "squirrel" not in page_state


def test_input_accepts_spaces_and_has_no_follow_up(lab, provider):
    run_btw(lab, "/btw")
    release_keys(lab)
    lab.page.keyboard.type(QUESTION)
    lab.page.keyboard.press("Enter")
    expect(lab.overlay.locator(".eli5-answer")).to_have_text("A plain answer.")
    assert QUESTION in provider.get_prompt_text()
    expect(lab.overlay.locator(".eli5-input, .eli5-merge")).to_have_count(0)


def test_failed_question_returns_to_input(lab, provider):
    provider.queue_reply(status=401)
    run_btw(lab)
    release_keys(lab)
    wait_for_status(lab, "failed")
    expect(lab.overlay.locator(".eli5-input")).to_have_value(QUESTION)
    lab.page.keyboard.type(" Briefly.")
    with lab.capture_ask_request() as body:
        lab.page.keyboard.press("Enter")
    assert (body["question"], body["history"]) == (f"{QUESTION} Briefly.", [])
    expect(lab.overlay.locator(".eli5-answer")).to_have_text(["A plain answer."])
