"""End-to-end tests on the web UI of a real DSH server."""

import base64
import io
import threading
from contextlib import ExitStack, closing

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.hosts.dsh.page_object import DshPage
from tests.support.browser import launch_chromium
from tests.support.server import wait_until


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def create_dsh_page(browser):
    with ExitStack() as stack:
        yield lambda chat, **options: stack.enter_context(closing(DshPage(browser, chat, **options)))


def test_requests_do_not_modify_session_log(create_dsh_page, chat, model):
    user = create_dsh_page(chat).open()
    page = user.page
    expect(user.transcript).to_contain_text("idempotent")
    log, files = chat.log_path.read_bytes(), sorted(chat.root.rglob("*"))

    model.queue_reply(calls=[("read_file", {"path": "cart.py"})])
    model.queue_reply("**Twice is the same as once.**\n\nSee cart.py:2.")
    user.ask("idempotent", user.transcript)
    user.wait_for_answer("Twice is the same as once.")
    expect(user.input).to_be_focused()
    expect(page.locator(".eli5-trace")).to_contain_text("cart.py")
    assert "Why does the cart crash?" in model.get_prompt_text(0)
    assert "$x/0$" in model.get_prompt_text(0)
    assert "sum(prices)" in model.get_request_json(1)

    user.composer.fill("My own words.")
    page.locator(".eli5-merge").click()
    expect(user.composer).to_contain_text("Twice is the same")
    assert user.composer.inner_text().startswith("My own words.\n\n> idempotent\n\n**Twice")

    user.answers.last.get_by_role("link", name="cart.py:2").click()
    expect(page.locator("[data-sidebar-right-session]").get_by_text("len(prices)").first).to_be_visible()

    user.header_button.click()
    expect(user.context_card).to_contain_text("2, 1 failed")
    model.queue_reply("An answer on the side.")
    user.send_follow_up("What is going on?")
    user.wait_for_answer("An answer on the side.")

    user.clear_composer()
    model.queue_reply("A throw-away answer.")
    user.send_message("/btw what is a cart?")
    expect(user.overlay).to_contain_text("A throw-away answer.")
    assert model.get_prompt_text().endswith("what is a cart?")
    page.keyboard.press("Space")
    expect(user.overlay).to_be_hidden()
    expect(user.composer).to_have_text("")
    assert "throw-away" not in page.evaluate("JSON.stringify({...localStorage})")

    assert len(model.requests) == 4
    assert not any("dsh_session_log" in request for request in model.requests)
    assert (chat.log_path.read_bytes(), sorted(chat.root.rglob("*"))) == (log, files)

    # Positive control: a real message changes the log and updates the context card.
    user.send_message("A real message.")
    wait_until(lambda: chat.count_completed_turns() == 2)
    assert chat.log_path.read_bytes() != log
    assert "dsh_session_log" in model.requests[-1]
    assert "A real message." in chat.read_log()
    assert not any(text in chat.read_log() for text in ("Twice is", "on the side", "what is a cart"))
    expect(user.context_card).to_contain_text("2 yours")
    assert not user.errors


def test_btw_works_from_menu_case_insensitively_and_during_turn(create_dsh_page, empty_conversation, model):
    user = create_dsh_page(empty_conversation).open()
    page = user.page
    user.composer.click()
    page.keyboard.type("/bt")
    page.get_by_text("Ask a quick side question").click()
    page.keyboard.type("from the menu")
    page.keyboard.press("Enter")
    expect(user.overlay).to_contain_text("A plain answer.")
    assert model.get_prompt_text().endswith("Question: from the menu")
    page.keyboard.press("Escape")

    resume_event = threading.Event()
    model.queue_reply("Still at it. ", resume_event, "Finished.")
    user.send_message("Take your time.")
    expect(user.transcript).to_contain_text("Still at it.")
    model.queue_reply("Meanwhile. ", threading.Event())
    user.composer.click()
    page.keyboard.insert_text("/BTW Is it\tdone?")
    page.keyboard.press("Enter")
    expect(user.overlay).to_contain_text("Meanwhile.")
    assert "still working" in model.get_prompt_text()
    assert model.get_prompt_text().endswith("Question: Is it\tdone?")
    page.keyboard.press("Escape")
    assert model.client_disconnected.wait(20)

    user.send_message("/Btw typed out")
    expect(user.overlay).to_contain_text("A plain answer.")
    assert model.get_prompt_text().endswith("Question: typed out")
    page.keyboard.press("Escape")

    user.composer.click()
    page.keyboard.insert_text("/btw为什么")
    page.keyboard.press("Enter")
    expect(user.overlay).to_contain_text("A plain answer.")
    assert model.get_prompt_text().endswith("Question: 为什么")
    page.keyboard.press("Escape")

    user.send_message("/btw ")
    expect(user.overlay.locator(".eli5-input")).to_be_focused()
    page.keyboard.press("Escape")
    resume_event.set()
    expect(user.transcript).to_contain_text("Finished.")
    wait_until(empty_conversation.count_completed_turns)
    assert "/btw" not in empty_conversation.read_log().lower()
    assert not user.errors


def test_thread_is_per_conversation_and_survives_reload(create_dsh_page, chat, model):
    other = chat.dsh.create_conversation(chat.root)
    other.run_turn("A second topic.")
    user, resume_event = create_dsh_page(chat).open(), threading.Event()
    model.queue_reply("Before the reload, ", resume_event, "and after it.")
    user.header_button.click()
    user.send_follow_up("Will this last?")
    user.wait_for_answer("Before the reload,")
    user.page.reload()
    user.wait_for_answer("Before the reload,")
    resume_event.set()
    assert user.wait_for_answer("and after it.").strip() == "Before the reload, and after it."

    user.open_conversation("A second topic")
    user.header_button.click()
    expect(user.context_card).to_contain_text("A second topic")
    expect(user.answers).to_have_count(0)
    user.page.get_by_role("treeitem", name="Why does the cart").locator("visible=true").first.click()
    user.wait_for_answer("Before the reload, and after it.")

    for close in (lambda: user.input.press("Escape"), user.close_tab):
        user.highlight("idempotent", user.transcript)
        model.client_disconnected.clear()
        model.queue_reply("Under way. ", threading.Event())
        user.choose_action("critique")
        user.wait_for_answer("Under way.")
        close()
        assert model.client_disconnected.wait(20)
    expect(user.panel).to_be_hidden()
    assert not user.errors


def test_highlight_excludes_reasoning_and_is_scoped_to_conversation(create_dsh_page, chat, model):
    chat.dsh.create_conversation(chat.root).run_turn("A second topic.")
    user = create_dsh_page(chat).open()
    page = user.page
    user.open_conversation("A second topic")
    user.header_button.click()
    expect(user.context_card).to_contain_text("A second topic")
    page.get_by_role("treeitem", name="Why does the cart").locator("visible=true").first.click()

    page.locator("[data-turn-process]").click()
    page.locator("[data-process-activity]").first.click()
    expect(page.get_by_text("private musings").first).to_be_visible()
    user.ask("idempotent", user.transcript)
    user.wait_for_answer()
    assert "Let me look." in model.get_prompt_text()
    assert "private musings" not in model.get_prompt_text()

    user.open_conversation("A second topic")
    expect(user.context_card).to_contain_text("A second topic")
    expect(user.answers).to_have_count(0)
    assert not user.errors


def test_corner_buttons_use_dsh_theme_and_locale(create_dsh_page, empty_conversation, model):
    image = io.BytesIO()
    Image.new("RGB", (200, 120), "teal").save(image, "png")
    encoded = base64.b64encode(image.getvalue()).decode()
    model.queue_reply(calls=[("read", {"file_path": "gone.py"})])
    empty_conversation.run_turn(
        "Look at this.", {"type": "image", "mediaType": "image/png", "data": encoded, "name": "plot.png"}
    )
    stored = sorted(empty_conversation.dsh.home.glob("attachments/**/*"))
    user = create_dsh_page(empty_conversation, color_scheme="dark", locale="zh-CN").open()
    page = user.page

    button = page.get_by_role("button", name="解释这张图", exact=True)
    expect(button).to_be_in_viewport(ratio=1)
    button.click()
    user.wait_for_answer()
    assert model.requests[-1]["messages"][0]["content"][-1]["text"].count("The attached picture.") == 1
    assert "image" in [block["type"] for block in model.requests[-1]["messages"][0]["content"]]
    assert stored
    assert sorted(empty_conversation.dsh.home.glob("attachments/**/*")) == stored

    page.locator("[data-turn-process]").click()
    page.locator("[data-process-activity]").click()
    model.queue_reply("That file is not there.")
    page.get_by_role("button", name="解释这个错误", exact=True).click()
    user.wait_for_answer("That file is not there.")
    assert "gone.py" in model.get_prompt_text().partition("<highlight>")[2]
    assert "Chinese" in str(model.requests[-1]["system"])

    background = "(node) => getComputedStyle(node).backgroundColor"
    assert user.panel.evaluate(background) == page.locator("body").evaluate(background)
    assert page.locator("body[data-ds-dark-theme]").count() == 1
    button_color = user.header_button.evaluate("button => getComputedStyle(button).color")
    expect(user.header_button.locator("path")).to_have_css("fill", button_color)
    assert not user.errors


FAILING_BUNDLES = {
    "throws": {"body": "export function start() { throw new Error('broken') }"},
    "a component throws": {
        "body": """export function start(ctx) {
            for (const name of ["conversation.input.dock", "conversation.session.header.utilities"])
              ctx.inject(["slots"], ({slots}) => slots.inject(name, () =>
                slots.register({name, id: "eli5"}, () => { throw new Error("broken") })));
            ctx.inject(["slots"], () => { throw new Error("broken") });
            ctx.inject(["neverProvided"], () => {});
        }"""
    },
}


@pytest.mark.parametrize("failure_name", FAILING_BUNDLES)
def test_plugin_error_does_not_break_page(create_dsh_page, chat, model, failure_name, allow_console_error):
    allow_console_error("ELI5 did not start|dsh.js")
    user = create_dsh_page(chat)
    user.page.route(
        "**/eli5/static/dsh.js",
        lambda route: route.fulfill(content_type="text/javascript", **FAILING_BUNDLES[failure_name]),
    )
    with user.page.expect_response("**/eli5/static/dsh.js"):
        user.open()
    model.queue_reply("DSH goes on.")
    user.send_message("Are you there?")
    expect(user.transcript).to_contain_text("DSH goes on.")
    expect(user.header_button).to_have_count(0)
