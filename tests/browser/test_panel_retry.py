"""Retries, follow-ups and context uploads."""

import json
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import STATISTICS, ask_notebook, explain_statistic, get_button, wait_for_status


@pytest.mark.parametrize("is_stored", [False, True], ids=["highlight", "stored"])
def test_incomplete_retry_keeps_finished_answer(lab, provider, is_stored):
    if is_stored:
        lab.open_notebook([STATISTICS])
        ask_notebook(lab, "Why?")
    else:
        explain_statistic(lab)
    wait_for_status(lab)
    notice = lab.panel.locator(".eli5-notice")

    provider.queue_reply(status=401)
    get_button(lab, "Retry").click()
    expect(notice).to_contain_text("The retry failed")
    expect(lab.answers).to_have_text(["A plain answer."])

    provider.queue_reply("Half an", Event())
    get_button(lab, "Retry").click()
    expect(lab.answers).to_have_text(["A plain answer.", "Half an"])
    get_button(lab, "Stop").click()
    expect(notice).to_have_text("Stopped. The earlier answer was kept.")
    expect(lab.answers).to_have_text(["A plain answer."])
    assert provider.client_disconnected.wait(20)
    if is_stored:
        entries = lab.page.evaluate("Object.entries(localStorage)")
        (record,) = [json.loads(value) for name, value in entries if name.endswith(lab.path)]
        assert (record["status"], record["text"]) == ("done", "A plain answer.")

    provider.queue_reply("A better answer.")
    get_button(lab, "Retry").click()
    expect(lab.answers).to_have_text(["A better answer."])
    expect(notice).to_have_count(0)


def test_reload_during_retry_keeps_finished_answer(new_lab, provider):
    lab = new_lab()
    lab.open_in_notebook7(["x = 1"])
    ask_notebook(lab, "Why?")
    wait_for_status(lab)
    gate = Event()
    provider.queue_reply("Half an", gate, finish=None)
    get_button(lab, "Retry").click()
    lab.wait_for_answer("Half an")
    lab.reload()
    ask_notebook(lab)
    expect(lab.answers).to_have_text(["A plain answer.", "Half an"])
    gate.set()
    expect(lab.answers).to_have_text(["A plain answer."])


def test_double_click_on_send_does_not_stop_answer(lab, provider):
    explain_statistic(lab)
    wait_for_status(lab)
    gate = Event()
    provider.queue_reply(gate, "Second answer.")
    lab.input.fill("Why?")
    get_button(lab, "Ask").dblclick()
    gate.set()
    lab.wait_for_answer("Second answer.")


def test_follow_up_sends_edited_cell(lab, provider):
    lab.open_notebook(["total = price * 1.19"])
    lab.ask("price", lab.get_editor(1))
    wait_for_status(lab)
    lab.evaluate_in_panel("panel.model.cells.get(0).sharedModel.setSource('total = price * 1.07')")
    provider.queue_reply("```python\ntotal = price * 1.08\n```")
    lab.send_follow_up("Is it right now?")
    expect(lab.panel.locator(".eli5-changes del")).to_have_text("total = price * 1.07")
    assert "1.07" in provider.get_prompt_text()
    assert "1.19" not in provider.get_prompt_text()


@pytest.mark.parametrize("is_expired", [False, True], ids=["cached", "expired"])
def test_context_is_uploaded_again_only_after_expiry(lab, provider, is_expired):
    lab.open_notebook([STATISTICS, "later = 1"])
    with lab.page.expect_response("**/eli5/look*") as look:
        lab.highlight("Durbin-Watson", lab.get_output(1))
    bodies = []

    def handle_ask(route):
        bodies.append(route.request.post_data_json)
        if is_expired and "contextId" in bodies[-1]:
            route.continue_(post_data=bodies[-1] | {"contextId": "expired"})
        else:
            route.continue_()

    lab.page.route("**/eli5/ask*", handle_ask, times=1 + is_expired)
    lab.choose_action()
    lab.wait_for_answer()
    assert bodies[0]["contextId"] == look.value.json()["contextId"]
    assert ["cells" in body for body in bodies] == ([False, True] if is_expired else [False])
    assert "print(summary)" in provider.get_prompt_text()


def test_reset_event_withdraws_text(lab):
    events = [("text", {"text": "Reasoning.\n\nMore."}), ("reset", {}), ("text", {"text": "The answer."})]
    body = "".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in events)
    lab.page.route("**/eli5/ask*", lambda route: route.fulfill(body=body), times=1)
    explain_statistic(lab)
    expect(lab.answers).to_have_text(["The answer."])
