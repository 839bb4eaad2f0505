"""Chromium launch helpers, and a page object for any page that loads the front end."""

import os
import shutil
import warnings
from collections import deque
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console_errors import watch_console

OFFLINE_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
ACTION_KEYS = {"explain": "1", "translate": "2", "critique": "3", "summarize": "4"}
TIMEOUT_MS = 30_000
# The request fields that the page replaces with `contextId` after uploading them.
CACHED_FIELDS = ("cells", "live", "context")

# Returns the start and end coordinates of a phrase, which may span elements, after scrolling it into view.
FIND_PHRASE_SCRIPT = """(root, [phrase, nth]) => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), nodes = [];
  let text = "", offset = -1;
  for (let node; (node = walker.nextNode()); text += node.data) nodes.push([node, text.length]);
  do { if ((offset = text.indexOf(phrase, offset + 1)) < 0) return null; } while (nth--);
  const getCharacterRange = (index) => {
    const [node, start] = nodes.findLast(([, start]) => start <= index), range = new Range();
    range.setStart(node, index - start);
    range.setEnd(node, index - start + 1);
    return range;
  };
  const [first, last] = [getCharacterRange(offset), getCharacterRange(offset + phrase.length - 1)];
  const rect = first.getBoundingClientRect(), parent = first.startContainer.parentElement;
  if (!parent.contains(document.elementFromPoint(rect.left + 1, rect.top + 2))) {
    for (let ancestor = parent; ancestor; ancestor = ancestor.parentElement) {
      if (!/auto|scroll/.test(getComputedStyle(ancestor).overflowY)) continue;
      const {top, height} = ancestor.getBoundingClientRect();
      ancestor.scrollTop += first.getBoundingClientRect().top - top - height / 2;
    }
  }
  const [a, b] = [first.getBoundingClientRect(), last.getBoundingClientRect()];
  return [[a.left + 1, a.top + a.height / 2], [b.right - 1, b.top + b.height / 2]];
}"""


@contextmanager
def launch_chromium():
    """Yield Chromium from the PATH, else Playwright's. If both are missing, warn and skip, or fail in CI."""
    with sync_playwright() as playwright:
        candidate_paths = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
        path = next(filter(None, candidate_paths), playwright.chromium.executable_path)
        if not Path(path).exists():
            message = "BROWSER TESTS DID NOT RUN: no Chromium. Try `python -m playwright install chromium`."
            if os.environ.get("CI"):
                pytest.fail(message)
            warnings.warn(message, stacklevel=1)
            pytest.skip(message)
        expect.set_options(timeout=TIMEOUT_MS)
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE_ARGUMENTS)
        try:
            yield browser
        finally:
            browser.close()


def new_page(browser, **options):
    """Return a page in a new browser context. `options` are Playwright context options, such as `locale`."""
    defaults = {
        "viewport": {"width": 1400, "height": 900},
        "permissions": ["clipboard-read", "clipboard-write"],
    }
    context = browser.new_context(**defaults | options)
    context.set_default_timeout(TIMEOUT_MS)
    return context.new_page()


class PageObject:
    """Locators for the front end, and interactions through real mouse and keyboard events."""

    def __init__(self, page):
        self.page = page
        self.trigger_button = page.locator("body > .eli5-dot")
        self.wheel = page.locator(".eli5-wheel")
        self.panel = page.locator(".eli5-panel")
        self.overlay = page.locator(".eli5-overlay")
        self.answers = page.locator(".eli5-panel .eli5-answer")
        self.input = page.locator(".eli5-panel .eli5-input")
        self.errors = []  # the page's uncaught exceptions
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        watch_console(page)
        self._look_responses = deque(maxlen=20)
        page.on("response", self._record_look_response)

    def _record_look_response(self, response):
        if "/eli5/look" in response.url and response.ok:
            self._look_responses.appendleft(response)

    def _find_upload(self, context_id):
        """Return the body of the `look` request that uploaded the context `context_id`."""
        for response in list(self._look_responses):
            body = response.request.post_data_json
            if "contextId" not in body and response.json().get("contextId") == context_id:
                return body
        raise AssertionError(f"No recent `look` response has contextId={context_id!r}.")

    def drag(self, start, end):
        # A drag that begins inside a selection would move its text.
        self.page.evaluate("getSelection().removeAllRanges()")
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def get_phrase_coordinates(self, phrase, within, nth=0):
        """Return the start and end coordinates of `phrase` in the locator `within`, once they are stable."""
        expect(within).to_contain_text(phrase)
        points, previous_points = within.evaluate(FIND_PHRASE_SCRIPT, [phrase, nth]), None
        while points != previous_points:
            self.page.evaluate(
                "new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
            )
            points, previous_points = within.evaluate(FIND_PHRASE_SCRIPT, [phrase, nth]), points
        return points

    def select_phrase(self, phrase, within, nth=0):
        self.drag(*self.get_phrase_coordinates(phrase, within, nth))

    def is_key_intercepted(self, keys):
        """Press `keys` and return whether propagation stopped before a later listener on `window`."""
        self.page.evaluate("""() => {
          window.receivedKey = null;
          window.recordKey ??= event => { window.receivedKey = event.key; };
          addEventListener("keydown", recordKey, true);
        }""")
        self.page.keyboard.press(keys)
        return self.page.evaluate("receivedKey") in (None, "Control", "Shift", "Alt")

    def highlight(self, phrase, within, nth=0):
        """Select `phrase` and wait for the trigger button."""
        self.select_phrase(phrase, within, nth)
        expect(self.trigger_button).to_be_visible()

    def open_wheel(self):
        self.trigger_button.click()
        expect(self.wheel).to_be_visible()

    def choose_action(self, action="explain"):
        self.open_wheel()
        self.page.keyboard.press(ACTION_KEYS[action])
        # The panel may show the previous thread until the next animation frame.
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def wait_for_answer(self, containing="A plain answer."):
        """Wait until the last answer contains the text `containing`, and return its full text."""
        expect(self.answers.last).to_contain_text(containing)
        return self.answers.last.inner_text()

    def send_follow_up(self, question):
        self.input.fill(question)
        self.input.press("Enter")

    @contextmanager
    def capture_ask_request(self):
        """Yield a dictionary that receives, on exit, the body of the `ask` request sent in the block.

        If the body has a `contextId`, the `CACHED_FIELDS` that it refers to are added.
        """
        body = {}
        with self.page.expect_response(lambda response: "/eli5/ask" in response.url) as response_info:
            yield body
        body.update(response_info.value.request.post_data_json)
        if "contextId" in body:
            upload = self._find_upload(body["contextId"])
            body.update({name: upload[name] for name in CACHED_FIELDS if name in upload})

    def ask(self, phrase, within, action="explain", nth=0):
        """Highlight `phrase`, choose `action`, and return the request body."""
        self.highlight(phrase, within, nth)
        with self.capture_ask_request() as body:
            self.choose_action(action)
        return body
