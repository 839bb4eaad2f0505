"""A request survives the restart or death of the kernel."""

from threading import Event

import psutil
from playwright.sync_api import expect

from tests.support.panel import wait_for_status

CELLS = ["%load_ext eli5_jupyter", "sizes = list(range(123))"]


def test_answer_continues_through_kernel_restart(lab, provider):
    lab.open_notebook(CELLS, run=True)
    provider.queue_reply("Begun, ", resume_event := Event(), "and ended.")
    assert "live" in lab.ask("sizes", lab.get_editor(2))
    lab.wait_for_answer("Begun")
    lab.evaluate_in_panel("await panel.sessionContext.restartKernel()")
    resume_event.set()
    expect(wait_for_status(lab)).to_contain_text("Begun, and ended.")

    lab.wait_for_kernel("idle")
    assert lab.ask("list", lab.get_editor(2))["noLive"] == "not-loaded"
    wait_for_status(lab)


def test_request_proceeds_when_kernel_is_unresponsive(lab):
    lab.open_notebook(CELLS, run=True)
    kernel = psutil.Process(int(lab.evaluate_in_kernel("__import__('os').getpid()")))
    kernel.suspend()
    try:
        lab.highlight("sizes", lab.get_editor(2))
        lab.choose_action()
        expect(wait_for_status(lab)).to_contain_text("A plain answer.")
        lab.send_follow_up("And now?")
    finally:
        kernel.kill()
    expect(lab.answers).to_have_text(["A plain answer."] * 2)
    lab.page.locator(".jp-Dialog", has_text="Kernel Restarting").get_by_role("button").click()
