"""A pytest plugin that runs the browser tests in the installed Firefox, over WebDriver BiDi."""

import json
import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import browser as support
from tests.support.browser import new_page

OFFLINE_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}
# Firefox has no clipboard permission to grant.
CLIPBOARD_PREFERENCES = {"dom.events.testing.asyncClipboard": True}
# BiDi does not report request bodies, so the page records them.
RECORD_ASK_REQUEST_SCRIPT = """{
  const originalFetch = fetch;
  window.fetch = (request, init) => {
    if (request.url?.includes("/eli5/ask")) window.askRequestBody = request.clone().text();
    return originalFetch(request, init);
  };
}"""


@contextmanager
def launch_firefox():
    expect.set_options(timeout=support.TIMEOUT_MS)
    with (
        sync_playwright() as playwright,
        playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=shutil.which("firefox"),
            firefox_user_prefs=OFFLINE_PREFERENCES | CLIPBOARD_PREFERENCES,
            env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},  # enables services.settings.server
        ) as browser,
    ):
        yield browser


def create_recording_page(browser, **options):
    page = new_page(browser, permissions=[], **options)
    page.add_init_script(RECORD_ASK_REQUEST_SCRIPT)
    return page


@contextmanager
def capture_ask_request(page_object):
    body = {}
    with page_object.page.expect_response(lambda response: "/eli5/ask" in response.url):
        yield body
    body.update(json.loads(page_object.page.evaluate("askRequestBody")))


def pytest_addoption():
    """Patch the browser helpers. This is the only hook that runs before a conftest imports them."""
    support.launch_chromium, support.new_page, support.PageObject.capture_ask_request = (
        launch_firefox,
        create_recording_page,
        capture_ask_request,
    )
