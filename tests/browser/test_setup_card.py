"""The set-up card: choosing a model resumes the pending question."""

import subprocess
import sys
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect

from eli5_jupyter.models.local.weights import DEFAULT_WEIGHTS
from tests.models.hub import WEIGHTS_PAGE, serve_default_checkpoint
from tests.models.mock_server import (
    KEY,
    MockServer,
    RawResponse,
    build_error_response,
    build_hello_response,
    build_json_response,
)
from tests.support.browser import new_page
from tests.support.lab import Lab, code_cell, create_lab_server


@pytest.fixture(scope="module")
def mock_server():
    """Mock a hosted provider and the model hub."""
    with closing(MockServer()) as mock_server:
        mock_server.pages["/v1/models"] = build_json_response({"data": [{"id": "first"}, {"id": "other"}]})
        yield mock_server


@pytest.fixture(scope="module")
def unconfigured_lab(browser, shared_provider, mock_server, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unchosen")
    variables = serve_default_checkpoint(mock_server, directory / "cache") | {
        "ELI5_LOCAL_SERVERS": shared_provider.url,
        "ELI5_CACHE_ENTRIES": "0",
        "ELI5_MAX_OUTPUT_TOKENS": "5",
        "ELI5_LOCAL_NICE": "0",
        "ELI5_LOCAL_THREADS": "1",
        "AZURE_OPENAI_ENDPOINT": mock_server.origin,
        "AZURE_OPENAI_API_KEY": "azure-made-up-7Hq2",
    }
    with create_lab_server(directory, **variables) as server:
        lab = Lab(new_page(browser), server).start()
        lab.open_notebook([code_cell("print(mean)", "the mean is 4")])
        yield lab
        lab.page.context.close()


def ask_without_model(lab, allow_console_error):
    """Remove the model that an earlier test chose, ask a question, and return the card."""
    (lab.server.home / ".jupyter" / "eli5.json").unlink(missing_ok=True)
    allow_console_error("503.*eli5/ask")  # the page cannot know that the model was removed
    lab.page.evaluate("window.eli5.close()")
    lab.highlight("mean", lab.get_output(1))
    lab.choose_action()
    return lab.panel.get_by_role("region", name="Choose a model")


@pytest.fixture
def card(unconfigured_lab, provider, allow_console_error):
    """Return the card shown for a question asked without a model."""
    return ask_without_model(unconfigured_lab, allow_console_error)


def test_question_is_not_sent_until_a_model_is_chosen_in_a_shell(unconfigured_lab, provider):
    lab, request_urls = unconfigured_lab, []
    lab.page.on("request", lambda request: request_urls.append(request.url))
    lab.page.evaluate("eli5.ask('Why four?')")
    expect(lab.panel).to_contain_text("No model is chosen.")
    expect(lab.panel.get_by_role("region", name="Choose a model")).to_be_visible()
    assert not [url for url in request_urls if "/eli5/ask" in url]

    command = [sys.executable, "-m", "eli5_jupyter.hosts.cli", "use", "openai-compatible", "scripted"]
    subprocess.run([*command, "--base-url", provider.url], env=lab.server.environment, check=True)
    lab.ask("mean", lab.get_output(1))
    lab.wait_for_answer()
    assert '"eli5NeedsModel": false' in lab.server.client.get("lab").text


def test_one_click_selects_discovered_server(unconfigured_lab, card, provider, mock_server):
    expect(card.get_by_role("button", name="Azure OpenAI")).to_contain_text(
        "key found in AZURE_OPENAI_API_KEY"
    )
    server_option = card.get_by_role("button", name="running now")
    expect(server_option).to_contain_text(f"Your text goes to {provider.url.split('/')[2]}")
    assert provider.requests == mock_server.bodies == []
    server_option.click()
    unconfigured_lab.wait_for_answer("A plain answer.")
    assert "the mean is 4" in provider.get_prompt_text()
    expect(card).to_have_count(0)
    expect(unconfigured_lab.panel).to_be_focused()


def test_card_opened_by_command_resumes_pending_question(unconfigured_lab, card, provider):
    expect(card).to_be_visible()
    unconfigured_lab.execute_command("eli5:choose-model")
    expect(card.get_by_role("button", name="Cancel")).to_be_visible()
    card.get_by_role("button", name="running now").click()
    unconfigured_lab.wait_for_answer("A plain answer.")
    assert len([request for request in provider.requests if "the mean is 4" in str(request)]) == 1


def test_card_in_overlay_resumes_pending_question(unconfigured_lab, card, provider):
    expect(card).to_be_visible()
    unconfigured_lab.execute_command("eli5:btw")
    unconfigured_lab.overlay.get_by_role("textbox").fill("Why four?")
    unconfigured_lab.page.keyboard.press("Enter")
    unconfigured_lab.overlay.get_by_role("button", name="running now").click()
    expect(unconfigured_lab.overlay).to_contain_text("A plain answer.")
    assert "Why four?" in provider.get_prompt_text()


def test_card_can_be_reloaded_after_its_bundle_fails(unconfigured_lab, new_lab, allow_console_error):
    allow_console_error("setup.js")
    (unconfigured_lab.server.home / ".jupyter" / "eli5.json").unlink(missing_ok=True)
    lab = new_lab(unconfigured_lab.server).start()
    lab.page.route("**/static/setup.js*", lambda route: route.abort(), times=1)
    lab.execute_command("eli5:choose-model")
    expect(lab.panel).to_contain_text("could not be loaded")
    lab.panel.get_by_role("button", name="Retry").click()
    expect(lab.panel.get_by_role("button", name="Built-in model")).to_contain_text(
        "Your text stays on this computer"
    )


def test_pasted_key_is_tested_saved_and_not_shown_again(unconfigured_lab, card, mock_server):
    initial_sources = unconfigured_lab.get_sources()
    card.get_by_text("Paste a key or an address").click()
    card.get_by_label("Provider").select_option("openai-compatible")
    card.get_by_label("Address").fill(mock_server.url)
    card.get_by_label("Key", exact=True).press_sequentially(KEY)
    card.get_by_role("button", name="List models").click()
    expect(card.get_by_label("Model", exact=True)).to_have_value("first")

    mock_server.queue_replies(build_error_response(401, f"Wrong key {KEY}"), build_hello_response("ollama"))
    card.get_by_role("button", name="Use this model").click()
    expect(card).to_contain_text("did not accept the key. Copy it again into Key.")
    assert not (unconfigured_lab.server.home / ".jupyter" / "eli5.json").exists()
    card.get_by_role("button", name="Test").click()
    expect(card).to_contain_text("first answered in")
    card.get_by_label("Model", exact=True).press("Enter")
    unconfigured_lab.wait_for_answer("Hello")
    assert mock_server.requests[-1].headers["authorization"] == f"Bearer {KEY}"

    unconfigured_lab.panel.get_by_role("button", name="first").click()
    expect(card).to_contain_text("In use: first")
    card.get_by_text("Paste a key or an address").click()
    expect(card.get_by_label("Key", exact=True)).to_have_value("")
    card.get_by_label("Model", exact=True).fill("other")
    card.get_by_role("button", name="Use this model").click()
    expect(card).to_have_count(0)
    unconfigured_lab.send_follow_up("Why?")
    expect(unconfigured_lab.answers).to_have_text(["Hello", "Hello"])
    assert (mock_server.requests[-1].body["model"], mock_server.requests[-1].headers["authorization"]) == (
        "other",
        f"Bearer {KEY}",
    )
    assert KEY not in unconfigured_lab.page.content() + unconfigured_lab.server.log.read_text()
    assert unconfigured_lab.get_sources() == initial_sources


def test_builtin_download_can_be_cancelled_and_restarted(unconfigured_lab, card, mock_server):
    pytest.importorskip("xllamacpp")
    complete_response, stall = mock_server.pages[WEIGHTS_PAGE], threading.Event()
    mock_server.pages[WEIGHTS_PAGE] = RawResponse([stall, None], headers=complete_response.headers)
    builtin = card.get_by_role("button", name="Built-in model")
    expect(builtin).to_contain_text(f"{DEFAULT_WEIGHTS.download_gigabytes} GB download")
    expect(builtin).to_contain_text(f"{DEFAULT_WEIGHTS.checkpoint_gigabytes} GB if the hub has no")
    builtin.click()
    expect(card).to_contain_text(f"Downloading {DEFAULT_WEIGHTS.name}")
    expect(card.get_by_role("button", name="Cancel")).to_be_focused()
    expect(card.get_by_role("progressbar")).to_be_visible()
    card.get_by_role("button", name="Cancel").click()

    release = threading.Event()
    mock_server.pages[WEIGHTS_PAGE] = RawResponse(
        [release, *complete_response.chunks], headers=complete_response.headers
    )
    builtin.click()
    expect(card).to_contain_text(f"Downloading {DEFAULT_WEIGHTS.name}")
    unconfigured_lab.get_editor(1).click()
    release.set()
    unconfigured_lab.wait_for_answer("aaaaa")
    expect(unconfigured_lab.get_editor(1)).to_be_focused()
    stall.set()


def test_locked_card_offers_no_choice(unconfigured_lab, allow_console_error):
    locked = {"locked": True, "current": None, "problem": None}
    unconfigured_lab.page.route("**/eli5/setup*", lambda route: route.fulfill(json=locked), times=1)
    card = ask_without_model(unconfigured_lab, allow_console_error)
    expect(card).to_contain_text("Only an administrator can choose the model.")
    expect(card).not_to_contain_text("until you choose")
