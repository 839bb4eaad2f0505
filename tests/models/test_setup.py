"""Model selection through a real server and the CLI, and the URLs that may receive a key."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from eli5_jupyter.core.model_selection import ModelSelection
from eli5_jupyter.errors import Eli5Error
from eli5_jupyter.settings.loader import SettingsLoader
from eli5_jupyter.settings.storage import get_saved_settings_path, load_saved_settings, save_settings
from tests.models.mock_server import (
    KEY,
    build_delta,
    build_error_response,
    build_hello_response,
    build_json_response,
    build_sse_response,
)
from tests.support.server import Server

PASTED_KEY = "pasted-Hs72kQm05BvX"
MODELS = build_json_response({"data": [{"id": "text-embedding"}, {"id": "chatty", "owned_by": "vllm"}]})


def get_sent_credentials(mock_server):
    return {
        request.headers.get("authorization") or request.headers.get("api-key")
        for request in mock_server.requests
    } - {None}


def test_key_is_sent_only_to_its_url_and_never_returned(tmp_path, mock_server, other_server):
    mock_server.pages["/v1/models"] = other_server.pages["/v1/models"] = MODELS
    variables = {
        "AZURE_OPENAI_ENDPOINT": mock_server.origin,
        "AZURE_OPENAI_API_KEY": KEY,
        "OPENAI_API_KEY": KEY,
    }
    with Server(tmp_path, "--debug", **variables) as server:
        replies = []

        def post(route, **body):
            replies.append(server.post(route, **body))
            return replies[-1]

        assert [offer["via"] for offer in post("setup").json()["found"]] == [
            "OPENAI_API_KEY",
            "AZURE_OPENAI_API_KEY",
        ]
        assert post("ask", text="mean").status_code == 503
        assert mock_server.requests == []

        mock_server.queue_replies(
            build_error_response(401, f"Incorrect API key provided: {KEY}"), build_hello_response("azure")
        )
        assert post("choose", provider="azure", model="m").status_code == 200
        assert "did not accept the key" in post("ask", text="mean").json()["error"]
        assert "Hello" in post("ask", text=f"mean {KEY}", details=True).text
        assert get_sent_credentials(mock_server) == {KEY}
        assert KEY not in json.dumps(mock_server.bodies)

        post("choose", provider="openai-compatible", base_url=mock_server.url, model="m", api_key=PASTED_KEY)
        mock_server.queue_replies(build_hello_response("ollama"))
        post("choose", provider="openai-compatible", base_url=mock_server.url, model="another")
        mock_server.requests.clear()
        assert "Hello" in post("ask", text="mean").text
        assert get_sent_credentials(mock_server) == {f"Bearer {PASTED_KEY}"}
        assert post("setup").json()["savedKey"] == "openai-compatible"

        mock_server.queue_replies(build_sse_response(build_delta("stop")))
        assert "empty" in post("test", provider="openai-compatible", base_url=mock_server.url, model="m").text
        assert post("ask", text="median").status_code == 502

        for provider in ("openai-compatible", "azure", "openai"):
            other_server.queue_replies(build_hello_response(provider))
            for route in ("models", "test", "choose"):
                assert post(route, provider=provider, base_url=other_server.url, model="m").status_code == 200
            assert "Hello" in post("ask", text="mean").text
            replies.append(server.client.get("eli5/health"))
        assert get_sent_credentials(other_server) == set()

    for text in (server.log.read_text(), *(reply.text + str(reply.headers) for reply in replies)):
        assert KEY not in text and PASTED_KEY not in text


@pytest.fixture
def call_route(client):
    def call_route(route, body=None, **files):
        setup = ModelSelection(SettingsLoader(files), client.registry)
        return client.run(setup.get_setup_state() if route == "overview" else getattr(setup, route)(body))

    return call_route


def test_environment_key_is_not_sent_to_another_providers_url(call_route, mock_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mock_server.queue_replies(build_hello_response("openai"))
    call_route(
        "test",
        {"provider": "openai", "base_url": mock_server.url},
        provider="ollama",
        base_url=mock_server.url,
    )
    assert get_sent_credentials(mock_server) == set()


def test_running_servers_are_found_with_their_chat_models(call_route, mock_server, other_server, monkeypatch):
    mock_server.pages["/v1/models"] = MODELS
    monkeypatch.setenv("ELI5_LOCAL_SERVERS", f"{other_server.url},{mock_server.url}")
    (found,) = call_route("overview")["found"]
    assert (found["label"], found["base_url"], found["models"]) == ("vLLM", mock_server.url, ["chatty"])


def test_changing_model_keeps_saved_credentials(call_route, mock_server):
    url = mock_server.url.replace("//", "//ann:hunter22@")
    chosen = call_route("choose", {"provider": "azure", "base_url": url, "model": "a", "api_key": PASTED_KEY})
    assert "hunter22" not in json.dumps([chosen, call_route("overview")])
    call_route("choose", {"provider": "azure", "base_url": chosen["address"], "model": "b"})
    assert load_saved_settings() == {
        "provider": "azure",
        "base_url": url,
        "model": "b",
        "api_key": PASTED_KEY,
    }


def test_model_file_is_saved_by_its_full_path(call_route, tmp_path, monkeypatch):
    pytest.importorskip("xllamacpp")
    monkeypatch.chdir(tmp_path)
    Path("mine.gguf").touch()
    call_route("choose", {"provider": "local", "model": "mine.gguf"})
    assert load_saved_settings()["model"] == str(tmp_path / "mine.gguf")


def test_choosing_keeps_the_other_saved_settings(call_route, mock_server):
    save_settings({"provider": "acme", "level": "expert"})
    call_route("choose", {"provider": "ollama", "base_url": mock_server.url, "model": "m"})
    assert load_saved_settings()["level"] == "expert"


def test_lock_disables_model_selection(call_route, mock_server):
    lock = {"locked": True, "provider": "ollama", "base_url": mock_server.url, "model": "m"}
    assert call_route("overview", **lock) == {
        "locked": True,
        "problem": None,
        "current": {"provider": "ollama", "model": "m", "address": mock_server.url},
    }
    for route in ("list_models", "test", "choose"):
        with pytest.raises(Eli5Error, match="administrator"):
            call_route(route, {"provider": "openai", "base_url": mock_server.url}, **lock)
    assert not get_saved_settings_path().exists()


def test_choice_overridden_by_environment_is_rejected(call_route, mock_server, monkeypatch):
    monkeypatch.setenv("ELI5_PROVIDER", "local")
    with pytest.raises(Eli5Error, match="ELI5_PROVIDER"):
        call_route("choose", {"provider": "ollama", "base_url": mock_server.url, "model": "m"})


def test_corrupt_saved_settings_are_reported_and_backed_up(call_route, mock_server):
    get_saved_settings_path().write_text("{broken")
    assert "damaged" in call_route("overview")["problem"]
    call_route("choose", {"provider": "ollama", "base_url": mock_server.url, "model": "m"})
    assert [path.read_text() for path in get_saved_settings_path().parent.glob("*.kept-*")] == ["{broken"]


@pytest.mark.parametrize(
    "body",
    [[], {}, {"provider": " "}, {"provider": "acme"}, {"provider": "ollama", "model": ["m"]}]
    + [{"provider": "openai", "api_key": key} for key in ("a\nb", "k" * 5000, "\ud800")],
)
def test_invalid_choice_saves_nothing(call_route, body):
    with pytest.raises(Eli5Error) as raised:
        call_route("choose", body)
    assert raised.value.status == 400
    assert not get_saved_settings_path().exists()


def run_cli(*arguments, stdin_text=""):
    command = [Path(sys.executable).with_name("jupyter-eli5"), *arguments]
    result = subprocess.run(command, input=stdin_text, capture_output=True, text=True)
    assert PASTED_KEY not in result.stdout + result.stderr
    return result.returncode, result.stdout + result.stderr


def test_use_and_doctor_in_a_shell(mock_server, monkeypatch):
    mock_server.pages["/v1/models"] = MODELS
    monkeypatch.setenv("ELI5_LOCAL_SERVERS", mock_server.url)
    choice = ["use", "openai-compatible", "--base-url", mock_server.url]
    status, output = run_cli("doctor")
    assert status == 1 and "No model is chosen" in output and " ".join(choice) in output

    mock_server.queue_replies(
        build_error_response(401, f"No such key: {PASTED_KEY}"), build_hello_response("ollama")
    )
    status, output = run_cli(*choice, "--key", "--test", stdin_text=PASTED_KEY)
    assert status == 1 and "did not accept the key" in output
    assert not get_saved_settings_path().exists()

    assert run_cli(*choice, "--key", stdin_text=f"{PASTED_KEY}\r\n")[0] == 0
    assert (load_saved_settings()["model"], load_saved_settings()["api_key"]) == ("chatty", PASTED_KEY)
    assert sys.platform == "win32" or get_saved_settings_path().stat().st_mode & 0o777 == 0o600
    assert "It answered a test question" in run_cli("doctor")[1]


def test_saved_key_is_kept_only_while_the_origin_is_unchanged(call_route, mock_server, other_server):
    choice = {"provider": "openai-compatible", "model": "m"}
    call_route("choose", choice | {"base_url": mock_server.origin, "api_key": PASTED_KEY})
    call_route("choose", choice | {"base_url": mock_server.url})
    assert load_saved_settings() == choice | {"base_url": mock_server.url, "api_key": PASTED_KEY}
    call_route("choose", choice | {"base_url": other_server.url})
    assert "api_key" not in load_saved_settings()


@pytest.mark.parametrize(("locale", "field"), [("en", "Address"), ("zh", "“地址”"), (None, "base_url")])
def test_missing_v1_is_suggested_with_the_field_name(call_route, mock_server, locale, field):
    with pytest.raises(Eli5Error) as raised:
        call_route(
            "list_models", {"provider": "openai-compatible", "base_url": mock_server.origin, "locale": locale}
        )
    assert field in raised.value.message and mock_server.url in raised.value.message


def test_ollama_cloud_models_are_offered_last_and_as_remote(call_route, mock_server, monkeypatch):
    monkeypatch.setenv("ELI5_LOCAL_SERVERS", mock_server.url)
    entries = [{"id": name, "owned_by": "library"} for name in ("glm:cloud", "small:1b")]
    mock_server.pages["/v1/models"] = build_json_response({"data": entries})
    (offer,) = call_route("overview")["found"]
    assert (offer["model"], offer["loopback"]) == ("small:1b", True)
    mock_server.pages["/v1/models"] = build_json_response({"data": entries[:1]})
    (offer,) = call_route("overview")["found"]
    assert (offer["address"], offer["loopback"], offer["base_url"]) == (
        "https://ollama.com",
        False,
        mock_server.url,
    )
    status, output = run_cli("use", "ollama", "--base-url", mock_server.url)
    assert status == 0 and "text goes to https://ollama.com" in output
