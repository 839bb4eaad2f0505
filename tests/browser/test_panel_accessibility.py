"""The panel with a keyboard, a screen reader, each theme, a narrow width and a Chinese locale."""

from pathlib import Path
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import (
    STATISTICS,
    ask_notebook,
    explain_statistic,
    get_button,
    wait_for_frames,
    wait_for_status,
)

AXE_PATH = Path(__file__).parents[2] / "js/node_modules/axe-core/axe.min.js"
RICH_ANSWER = """**A test of the errors** (cell 1), with `code` and
a_name_that_is_far_too_long_for_one_line_here.

```python
print(summary, "a line of code that is much too long to fit in a narrow panel")  # a comment
```

| value | meaning |
|---|---|
| 2 | none |

```mermaid
flowchart TD
  A[Fit] -->|then| B{Near 2?}
```
"""
FIND_SERIOUS_VIOLATIONS = """async selector => {
  // With no height, axe treats all of JupyterLab's text as hidden and skips it.
  document.body.style.height = "100vh";
  await Promise.allSettled(document.querySelector(selector).getAnimations({subtree: true})
    .filter(animation => animation.effect.getTiming().iterations === 1).map(animation => animation.finished));
  const {violations} = await axe.run(selector);
  return violations.filter(({impact}) => ["serious", "critical"].includes(impact))
    .flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html} ${node.failureSummary}`));
}"""
FIND_OVERFLOWING_ELEMENTS = """panel => {
  const edge = panel.getBoundingClientRect().right;
  return [...panel.querySelectorAll("button, p, textarea, h2, summary, .eli5-answer > *")]
    .filter(element => element.getBoundingClientRect().right > edge).map(element => element.outerHTML);
}"""


def create_rich_thread(lab, provider, ask_question):
    """Call `ask_question` and produce a thread with traces, rich Markdown, a notice and an error."""
    provider.queue_reply(calls=[("glob", {"pattern": "*"}), ("read_file", {"path": ".env"})])
    provider.queue_reply(RICH_ANSWER, finish="length")
    ask_question()
    wait_for_status(lab)
    expect(lab.panel.locator(".eli5-diagram svg").first).to_be_visible()
    provider.queue_reply(status=401)
    lab.send_follow_up("Why?")
    wait_for_status(lab, "failed")


def switch_theme(lab, name):
    lab.execute_command("apputils:change-theme", theme=name)
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


@pytest.mark.skipif(not AXE_PATH.exists(), reason="axe-core is not installed: run `npm ci` in js/")
def test_axe_reports_no_serious_violation_in_any_theme(lab, provider):
    def find_violations(selector):
        return lab.page.evaluate(FIND_SERIOUS_VIOLATIONS, selector)

    lab.open_notebook([STATISTICS, "def summary():\n    pass", "summary()"])
    lab.page.evaluate(AXE_PATH.read_text())
    lab.page.set_viewport_size({"width": 1400, "height": 1800})
    try:
        create_rich_thread(lab, provider, lambda: lab.ask("summary", lab.get_editor(3)))
        get_button(lab, "What was sent").click()
        for theme in ("JupyterLab Dark", "JupyterLab Dark High Contrast", "JupyterLab Light"):
            switch_theme(lab, theme)
            assert find_violations(".eli5-panel") == []
            get_button(lab, "Ask the notebook").click()
            expect(lab.panel.locator(".eli5-context-card")).to_contain_text("budget")
            assert find_violations(".eli5-panel") == []
            get_button(lab, "Recent threads").click()
            assert find_violations(".eli5-panel") == []
            lab.panel.locator(".eli5-recent button").first.click()
            lab.highlight("Durbin-Watson", lab.get_output(1))
            lab.open_wheel()
            assert find_violations(".eli5-wheel") == []
            lab.page.keyboard.press("Escape")

        lab.panel.locator("blockquote").evaluate("quote => quote.style.color = '#ddd'")
        assert any("color-contrast" in violation for violation in find_violations(".eli5-panel"))
    finally:
        lab.page.set_viewport_size({"width": 1400, "height": 900})
        lab.page.evaluate("document.body.style.height = ''")
        switch_theme(lab, "JupyterLab Light")


def test_keyboard_only_workflow(lab):
    def press_until_focused(key, target):
        for _ in range(12):
            if target.evaluate("element => element === document.activeElement"):
                break
            keyboard.press(key)
        expect(target).to_be_focused()
        assert target.evaluate("element => getComputedStyle(element).outlineStyle") == "solid"

    keyboard = lab.page.keyboard
    lab.open_notebook(["autocorrelation"])
    lab.page.wait_for_function("document.activeElement.closest('.jp-Notebook')")
    for key in ("Enter", "Home", "Shift+End"):
        keyboard.press(key)
    expect(lab.trigger_button).to_be_visible()
    keyboard.press("ControlOrMeta+Shift+E")
    wait_for_status(lab)
    keyboard.type("Why?")
    keyboard.press("Enter")
    expect(lab.answers).to_have_text(["A plain answer."] * 2)
    wait_for_status(lab)
    press_until_focused("Shift+Tab", lab.panel.locator(".eli5-merge").last)
    keyboard.press("Enter")
    expect(get_button(lab, "Merged")).to_be_visible()
    assert [cell["cell_type"] for cell in lab.get_cells()] == ["code", "markdown"]
    lab.page.wait_for_function("document.activeElement.closest('.jp-Notebook')")
    keyboard.press("z")
    assert lab.get_sources() == ["autocorrelation"]


def test_answer_is_announced_once_when_complete(lab, provider):
    gate = Event()
    provider.queue_reply("**One** ", gate, "two ", 0.05, "three.")
    explain_statistic(lab)
    lab.wait_for_answer("One")
    lab.page.evaluate("""() => {
      const region = document.querySelector("body > .eli5-unseen[aria-live]");
      window.announced = [];
      new MutationObserver(() => announced.push(region.textContent)).observe(region, {childList: true});
    }""")
    gate.set()
    wait_for_status(lab)
    assert lab.page.evaluate("announced.filter(Boolean)") == ["One two three."]
    expect(lab.panel.locator("[aria-live]")).to_have_count(0)


def test_no_overflow_at_250_pixels(lab, provider):
    create_rich_thread(lab, provider, lambda: explain_statistic(lab))
    lab.panel.evaluate("panel => panel.style.width = '250px'")
    try:
        wait_for_frames(lab)
        assert lab.panel.evaluate(FIND_OVERFLOWING_ELEMENTS) == []
        assert lab.panel.locator("h2").evaluate("title => title.scrollWidth <= title.clientWidth")
        ask_notebook(lab, "Why?")
        wait_for_status(lab)
        get_button(lab, "Clear").click()
        assert lab.panel.evaluate(FIND_OVERFLOWING_ELEMENTS) == []
    finally:
        lab.panel.evaluate("panel => panel.style.width = ''")


def test_chinese_touch_screen_with_reduced_motion(new_lab, provider):
    gate = Event()
    provider.queue_reply(gate, "这是一个检验。")
    lab = new_lab(locale="zh-CN", has_touch=True, is_mobile=True, reduced_motion="reduce").start()
    lab.page.evaluate("eli5.open('Durbin-Watson')")
    expect(lab.panel).to_contain_text("正在等待模型")
    assert lab.panel.evaluate("panel => panel.getAnimations({subtree: true}).length") == 0
    expect(lab.input).not_to_be_focused()
    gate.set()
    wait_for_status(lab)
    expect(lab.panel.get_by_role("heading", name="解释")).to_be_visible()
    assert get_button(lab, "再通俗些").bounding_box()["height"] >= 36
    with lab.capture_ask_request() as body:
        get_button(lab, "再通俗些").tap()
    assert (body["locale"], body["question"]) == ("zh-CN", "请说得再通俗一些。")
    wait_for_status(lab)
    provider.queue_reply(status=401)
    get_button(lab, "举个例子").tap()
    expect(lab.panel.locator(".eli5-failure")).to_contain_text("模型出错了")
