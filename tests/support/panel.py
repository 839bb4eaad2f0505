"""Helpers for common interactions with the panel."""

from playwright.sync_api import expect

from tests.support.lab import code_cell

STATISTICS = code_cell("print(summary)", "Omnibus: 0.412   Durbin-Watson: 2.117\n")


def get_button(page_object, name):
    """Return the panel's last button whose accessible name is `name`."""
    return page_object.panel.get_by_role("button", name=name, exact=True).last


def wait_for_status(page_object, status="done"):
    """Wait until the last turn has `status`, and return its locator."""
    turn = page_object.page.locator(".eli5-turn").last
    expect(turn).to_have_attribute("data-status", status)
    return turn


def explain_statistic(lab, action="explain"):
    """Open a two-cell notebook, run `action` on a phrase in its output, and return the request body."""
    lab.open_notebook([STATISTICS, "later = 1"])
    return lab.ask("Durbin-Watson", lab.get_output(1), action)


def ask_notebook(page_object, question=None):
    page_object.page.evaluate("question => eli5.ask(question ?? undefined)", question)


def read_clipboard(page_object):
    return page_object.page.evaluate("navigator.clipboard.readText()")


def wait_for_frames(page_object):
    """Wait for two animation frames, so that pending layout and paint are complete."""
    page_object.page.evaluate(
        "new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
    )
