"""The page object for DSH's web UI."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import PageObject, new_page

# With only a loopback interface `navigator.onLine` is false, and DSH does not connect.
FORCE_ONLINE_SCRIPT = "Object.defineProperty(navigator, 'onLine', {get: () => true})"


class DshPage(PageObject):
    def __init__(self, browser, conversation, **options):
        super().__init__(new_page(browser, **options))
        page, self.conversation = self.page, conversation
        self.transcript = page.locator("[data-chat-flow]").first
        self.composer = page.locator("[data-composer-input][contenteditable=true]")
        self.header_button = page.locator(".eli5-dsh-button")
        self.context_card = page.locator(".eli5-context-card")
        current_session = json.dumps(json.dumps({"sessionId": conversation.id}))
        page.add_init_script(
            f"{FORCE_ONLINE_SCRIPT}; localStorage['dsh.sessions.current'] ??= {current_session}"
        )

    def open(self):
        self.page.goto(self.conversation.dsh.sign_in_url)
        expect(self.page.locator(f"[data-conversation-session='{self.conversation.id}']")).to_be_visible()
        expect(self.composer).to_be_visible()
        return self

    def send_message(self, text):
        self.composer.click()
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def clear_composer(self):
        self.composer.press("ControlOrMeta+A")
        self.composer.press("Backspace")
        expect(self.composer).to_have_text("")

    def close_tab(self):
        """Close the panel's tab with DSH's close button."""
        self.page.get_by_role("tab", name="ELI5").get_by_role("button").click()

    def open_conversation(self, title):
        self.page.get_by_role("treeitem", name=re.compile(re.escape(title))).click()

    def close(self):
        self.page.context.close()
