"""A thread about a highlight: streaming, follow-ups, stopping, and provider errors."""

from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import (
    explain_statistic,
    get_button,
    read_clipboard,
    wait_for_frames,
    wait_for_status,
)

GET_DISTANCE_FROM_END = "element => element.scrollHeight - element.scrollTop - element.clientHeight"


def generate_paragraphs(first, last):
    return "".join(f"Paragraph {number} of many.\n\n" for number in range(first, last))


def test_follow_up_keeps_history_and_action(lab, provider):
    provider.queue_reply("**First** answer.")
    first_body = explain_statistic(lab, "summarize")
    expect(wait_for_status(lab)).to_contain_text("scripted")
    expect(wait_for_status(lab)).to_contain_text("100 tokens in, 20 out")
    assert (first_body["details"], first_body["locale"][:2]) == (True, "en")
    get_button(lab, "Copy").click()
    expect(get_button(lab, "Copied")).to_be_visible()
    assert read_clipboard(lab) == "**First** answer."

    with lab.capture_ask_request() as body:
        get_button(lab, "Plainer").click()
    expect(lab.answers).to_have_text(["First answer.", "A plain answer."])
    assert (body["action"], body["question"]) == ("summarize", "Say that more plainly.")
    assert body["history"] == [{"role": "assistant", "content": "**First** answer."}]
    expect(lab.input).to_be_focused()


def test_escape_stops_answer_then_closes_panel(lab, provider):
    provider.queue_reply("Half an", Event())
    explain_statistic(lab)
    lab.wait_for_answer("Half an")
    expect(lab.panel.locator(".eli5-merge:enabled")).to_have_count(0)
    lab.page.keyboard.press("Escape")
    expect(wait_for_status(lab, "stopped").locator(".eli5-notice")).to_contain_text("Stopped")
    assert provider.client_disconnected.wait(20)

    with lab.capture_ask_request() as body:
        lab.send_follow_up("Go on")
    assert body["history"] == [{"role": "assistant", "content": "Half an"}]
    wait_for_status(lab)
    lab.page.keyboard.press("Escape")
    expect(lab.panel).to_be_hidden()
    assert lab.evaluate_in_panel("panel.node.contains(document.activeElement)")


def test_closing_panel_aborts_request(lab, provider):
    provider.queue_reply("Half an", Event())
    explain_statistic(lab)
    lab.wait_for_answer("Half an")
    get_button(lab, "Close").click()
    assert provider.client_disconnected.wait(20)


@pytest.mark.parametrize(
    ("steps", "options", "status", "expected_text", "expected_notice"),
    [
        ([], {"status": 401}, "failed", "", "key"),
        (["It was going"], {"finish": None}, "failed", "It was going", "."),
        (["It was going"], {"finish": "length"}, "done", "It was going", "cut"),
    ],
    ids=["wrong key", "disconnect", "token limit"],
)
def test_incomplete_follow_up_shows_notice_and_can_be_retried(
    lab, provider, steps, options, status, expected_text, expected_notice
):
    explain_statistic(lab)
    wait_for_status(lab)
    provider.queue_reply(*steps, **options)
    lab.send_follow_up("Why two?")
    expect(wait_for_status(lab, status).locator(".eli5-notice")).to_contain_text(expected_notice)
    expect(lab.answers).to_have_text(["A plain answer.", expected_text])

    with lab.capture_ask_request() as body:
        get_button(lab, "Retry").click()
    assert (body["question"], body["retry"], len(body["history"])) == ("Why two?", True, 1)
    expect(lab.answers).to_have_text(["A plain answer.", "A plain answer."])
    expect(lab.panel.locator(".eli5-notice")).to_have_count(0)


def test_stream_without_done_event_is_interrupted(lab):
    truncated_stream = 'event: text\ndata: {"text": "Half an"}\n\n'
    lab.page.route("**/eli5/ask*", lambda route: route.fulfill(body=truncated_stream), times=1)
    explain_statistic(lab)
    expect(wait_for_status(lab, "interrupted").locator(".eli5-notice")).to_contain_text("Interrupted")
    lab.wait_for_answer("Half an")


def test_reasoning_is_not_displayed_or_resent(lab, provider):
    provider.queue_reply("<th", "ink>musing</thi", "nk>It is $5 now and $10 later.")
    explain_statistic(lab)
    wait_for_status(lab)
    expect(lab.answers).to_have_text(["It is $5 now and $10 later."])
    lab.send_follow_up("And then?")
    lab.wait_for_answer()
    assert "$10 later" in provider.get_prompt_text()
    assert "musing" not in provider.get_prompt_text()


def test_enter_submits_only_outside_ime_composition(lab, provider):
    explain_statistic(lab)
    wait_for_status(lab)
    devtools = lab.page.context.new_cdp_session(lab.page)
    devtools.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "code": "Enter"})
    devtools.send("Input.insertText", {"text": "日本"})
    safari_event = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    devtools.send("Input.dispatchKeyEvent", safari_event)
    lab.page.keyboard.press("Shift+Enter")
    lab.page.keyboard.type("two")
    with lab.capture_ask_request() as body:
        lab.page.keyboard.press("Enter")
    assert body["question"] == "日本\ntwo"
    expect(lab.input).to_have_value("")


def test_panel_keys_do_not_reach_notebook(lab):
    explain_statistic(lab)
    wait_for_status(lab)
    lab.save()
    initial_cells = lab.get_cells()
    for target in (lab.input, lab.panel, lab.panel.locator(".eli5-scroll"), get_button(lab, "Copy")):
        target.focus()
        for key in ("1", "4", "a", "x", "d", "d", "Shift+Enter"):
            lab.page.keyboard.press(key)
    # A held Enter closes the panel; its auto-repeats must not open a cell's editor.
    get_button(lab, "Close").focus()
    for _ in range(3):
        lab.page.keyboard.down("Enter")
    lab.page.keyboard.up("Enter")
    expect(lab.panel).to_be_hidden()
    assert (lab.get_cells(), lab.is_dirty(), lab.evaluate_in_panel("panel.content.mode")) == (
        initial_cells,
        False,
        "command",
    )


def test_auto_scroll_pauses_when_user_scrolls_up(lab, provider):
    gates = [Event(), Event()]
    provider.queue_reply(
        generate_paragraphs(0, 60),
        gates[0],
        generate_paragraphs(60, 90),
        gates[1],
        generate_paragraphs(90, 120),
    )
    explain_statistic(lab)
    scroller = lab.panel.locator(".eli5-scroll")
    lab.wait_for_answer("Paragraph 59")
    wait_for_frames(lab)
    assert scroller.evaluate("box => box.scrollTop") > 0
    assert scroller.evaluate(GET_DISTANCE_FROM_END) < 2

    scroller.evaluate("box => box.scrollTop = 100")
    lab.select_phrase("Paragraph 7", lab.answers.last)
    gates[0].set()
    lab.wait_for_answer("Paragraph 89")
    wait_for_frames(lab)
    assert scroller.evaluate("box => box.scrollTop") == 100
    assert lab.page.evaluate("getSelection().toString()") == "Paragraph 7"

    scroller.evaluate("box => { getSelection().removeAllRanges(); box.scrollTop = box.scrollHeight; }")
    wait_for_frames(lab)
    gates[1].set()
    wait_for_status(lab)
    wait_for_frames(lab)
    assert scroller.evaluate(GET_DISTANCE_FROM_END) < 2


def test_nested_and_recent_threads_can_be_reopened(lab, provider):
    provider.queue_reply("It tests for autocorrelation in the errors.")
    explain_statistic(lab)
    wait_for_status(lab)
    lab.input.fill("half a thought")
    lab.ask("autocorrelation", lab.answers.last)
    lab.wait_for_answer()
    expect(lab.panel.locator("blockquote")).to_have_text("autocorrelation")
    assert all(
        text in provider.get_prompt_text() for text in ("in the errors", "print(summary)", "Durbin-Watson")
    )

    get_button(lab, "Back to the earlier answer").click()
    lab.wait_for_answer("It tests for")
    expect(lab.input).to_have_value("half a thought")
    get_button(lab, "Recent threads").click()
    lab.panel.get_by_role("button", name="autocorrelation").click()
    lab.wait_for_answer()
    assert len(provider.requests) == 2


def test_translate_has_language_picker(lab, provider):
    explain_statistic(lab, "translate")
    wait_for_status(lab)
    provider.queue_reply("Une réponse.")
    picker = lab.panel.get_by_label("Translate into")
    picker.select_option(label="French")
    expect(lab.answers).to_have_text(["A plain answer.", "Une réponse."])
    expect(picker).to_have_value("French")
    assert "French" in provider.get_prompt_text()
    assert "A plain answer." not in provider.get_prompt_text()
