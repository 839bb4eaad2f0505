"""URLs, proxies, certificates and capability probes."""

import logging
import shutil
import ssl
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from eli5_jupyter.errors import Eli5Error
from eli5_jupyter.models.http_client import _find_proxy
from eli5_jupyter.models.interface import Capabilities
from eli5_jupyter.settings.schema import Eli5
from tests.models.mock_server import (
    KEY,
    PROMPT,
    MockServer,
    ModelClient,
    RawResponse,
    build_error_response,
    build_hello_response,
    build_json_response,
)


def test_requests_share_a_connection_and_log_nothing_at_info(mock_server, client, caplog):
    caplog.set_level(logging.INFO)
    for provider in ("openai", "anthropic", "ollama"):
        mock_server.queue_replies(build_hello_response(provider))
        client.ask(mock_server.build_settings(provider))
    assert len({request.port for request in mock_server.requests}) == 1
    assert not caplog.records


def test_prefetch_sends_nothing_to_a_remote_model(mock_server, client):
    async def prefetch():
        client.registry.open(mock_server.build_settings()).prefetch(PROMPT)
        await client.registry.aclose()

    client.run(prefetch())
    assert mock_server.requests == []


def test_proxy_is_used_except_for_loopback(mock_server, other_server, client, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other_server.origin)
    mock_server.queue_replies(build_hello_response("ollama"))
    other_server.queue_replies(build_hello_response("ollama"))
    client.ask(mock_server.build_settings())
    client.ask(mock_server.build_settings(base_url="http://models.invalid/v1"))
    assert [request.path for request in other_server.requests] == [
        "http://models.invalid/v1/chat/completions"
    ]
    assert len(mock_server.requests) == 1


def test_redirect_is_not_followed(mock_server, other_server, client):
    mock_server.queue_replies(RawResponse([], 307, {"location": f"{other_server.url}/chat/completions"}))
    with pytest.raises(Eli5Error, match="Check base_url"):
        client.ask(mock_server.build_settings())
    assert other_server.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_certificate_is_trusted_only_when_the_environment_names_it(tmp_path, monkeypatch, client, variable):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with closing(MockServer(tls)) as mock_server, closing(ModelClient()) as trusting_client:
        mock_server.queue_replies(build_hello_response("ollama"))
        with pytest.raises(Eli5Error, match="certificate"):
            client.ask(mock_server.build_settings())
        monkeypatch.setenv(variable, str(tmp_path / "cert.pem"))
        assert trusting_client.ask(mock_server.build_settings())[0] == "Hello"


@pytest.mark.parametrize(
    ("provider", "variable", "value", "url"),
    [
        ("ollama", "OLLAMA_HOST", "0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("ollama", "OLLAMA_HOST", ":77", "http://127.0.0.1:77/v1"),
        ("ollama", "OLLAMA_HOST", "[::1]", "http://[::1]:11434/v1"),
        ("ollama", "OLLAMA_HOST", "https://gpu.invalid/", "https://gpu.invalid/v1"),
        ("ollama", "OLLAMA_HOST", "::", "http://[::1]:11434/v1"),
        ("ollama", "OLLAMA_HOST", "::1", "http://[::1]:11434/v1"),
        ("ollama", "OLLAMA_HOST", "gpu.invalid/llm", "http://gpu.invalid:11434/llm/v1"),
        ("ollama", "OLLAMA_HOST", "ollama.com", "https://ollama.com/v1"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "https://a.invalid/", "https://a.invalid/openai/v1"),
    ],
)
def test_provider_environment_variable_sets_url(client, monkeypatch, provider, variable, value, url):
    monkeypatch.setenv(variable, value)
    assert client.registry.open(Eli5(provider=provider, model="m", api_key=KEY)).url == url


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "No model is chosen"),
        ({"locked": True}, "No model is chosen. The settings are locked, so ask your administrator"),
        ({"provider": "openai"}, "set OPENAI_API_KEY, or paste .* use openai --key"),
        ({"provider": "openai", "locked": True}, r"set OPENAI_API_KEY\.$"),
        ({"provider": "openai", "api_key": "ké y"}, "Copy it again"),
        ({"provider": "azure", "api_key": KEY}, "requires a URL"),
        ({"provider": "ollama"}, "needs a model's name"),
        ({"provider": "ollama", "base_url": "localhost:1"}, "http or https"),
        ({"provider": "ollama", "base_url": "http://[x:y/"}, "http or https"),
        ({"provider": "local", "model": "gone/model.gguf"}, "was not found"),
    ],
)
def test_incomplete_settings_raise_503(client, values, message):
    with pytest.raises(Eli5Error, match=message) as raised:
        client.registry.open(Eli5(**values))
    assert raised.value.status == 503


def build_model_list(**entry):
    return build_json_response({"data": [{"id": "m", **entry}]})


@pytest.mark.parametrize("provider", ["ollama", "openai-compatible"])
def test_ollama_has_its_small_default_window_until_the_model_is_loaded(mock_server, client, provider):
    details = {"capabilities": ["completion", "tools"], "model_info": {"llama.context_length": 131072}}
    mock_server.pages = {
        "/v1/models": build_model_list(owned_by="library"),
        "/api/show": build_json_response(details),
        "/api/ps": build_json_response({}),
    }
    assert client.get_capabilities(mock_server.build_settings(provider)) == Capabilities(
        4096, images=False, supports_json_schema=True
    )
    assert "/api/generate" not in [request.path for request in mock_server.requests]
    client.collect(client.registry.open(mock_server.build_settings(provider)).prepare())
    assert (mock_server.requests[-1].path, mock_server.requests[-1].body) == (
        "/api/generate",
        {"model": "m", "stream": False},
    )
    mock_server.pages["/api/ps"] = build_json_response(
        {"models": [{"name": "m:latest", "context_length": 32768}]}
    )
    assert client.get_capabilities(mock_server.build_settings(provider)).context_window == 32768


LLAMA_CPP = {"default_generation_settings": {"n_ctx": 2048}, "modalities": {"vision": False}}
LM_STUDIO = {"models": [{"key": "m", "loaded_instances": [{"config": {"context_length": 8000}}]}]}


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ({"/v1/models": build_model_list(max_model_len=9000)}, Capabilities(9000)),
        (
            {"/v1/models": build_model_list(owned_by="llamacpp"), "/props": build_json_response(LLAMA_CPP)},
            Capabilities(2048, images=False, supports_grammar=True, supports_json_schema=True),
        ),
        (
            {
                "/v1/models": build_model_list(owned_by="organization_owner"),
                "/api/v1/models": build_json_response(LM_STUDIO),
            },
            Capabilities(8000),
        ),
        ({"/v1/models": build_model_list(max_model_len=0, context_length=9000)}, Capabilities(9000)),
        ({"/v1/models": build_json_response([1])}, Capabilities()),
        ({}, Capabilities()),
    ],
)
def test_self_hosted_capabilities_are_probed_once(mock_server, client, pages, expected):
    mock_server.pages = pages
    assert client.get_capabilities(mock_server.build_settings()) == expected
    mock_server.requests.clear()
    assert client.get_capabilities(mock_server.build_settings()) == expected
    assert mock_server.requests == []


@pytest.mark.parametrize("status", [401, 503])
def test_probe_is_repeated_after_transient_status(mock_server, client, monkeypatch, status):
    monkeypatch.setattr("eli5_jupyter.models.capability_probe._FAILURE_TTL_FACTOR", 0)
    mock_server.pages["/v1/models"] = build_json_response({}, status)
    assert client.get_capabilities(mock_server.build_settings()) == Capabilities()
    mock_server.pages["/v1/models"] = build_model_list(max_model_len=9000)
    assert client.get_capabilities(mock_server.build_settings()) == Capabilities(9000)


def test_is_listed_matches_name_variants(mock_server, client):
    mock_server.pages["/v1/models"] = build_json_response({"data": [{"id": "models/a"}, {"id": "b:latest"}]})
    listed = [
        client.run(client.registry.open(mock_server.build_settings(model=name)).is_listed()) for name in "abc"
    ]
    assert listed == [True, True, False]


@pytest.mark.parametrize(
    ("provider", "base_path", "request_path", "model"),
    [
        ("azure", "/openai/deployments/mine/chat/completions?api-version=1", "/openai/v1/responses", "mine"),
        ("azure", "/openai/responses?api-version=1", "/openai/v1/responses", "m"),
        ("anthropic", "", "/v1/messages", "m"),
    ],
)
def test_documented_provider_urls_are_normalized(
    mock_server, client, provider, base_path, request_path, model
):
    mock_server.queue_replies(build_hello_response(provider))
    client.ask(mock_server.build_settings(provider, base_url=mock_server.origin + base_path))
    assert (mock_server.requests[0].path, mock_server.requests[0].body["model"]) == (request_path, model)


@pytest.mark.parametrize(
    ("no_proxy", "uses_proxy"), [("a.invalid, 10.0.0.0/8", False), ("10.2.0.0/16", True)]
)
def test_no_proxy_accepts_cidr_entries(client, monkeypatch, no_proxy, uses_proxy):
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert bool(client.run(_find_proxy("http://10.1.2.3:8000/v1"))) == uses_proxy


@pytest.mark.parametrize(("is_saved", "expected"), [(False, "w1"), (True, None)])
def test_anthropic_custom_headers_are_not_sent_to_a_saved_url(
    mock_server, client, monkeypatch, is_saved, expected
):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "Anthropic-Workspace-Id: w1")
    mock_server.queue_replies(build_hello_response("anthropic"))
    client.ask(mock_server.build_settings("anthropic", is_base_url_saved=is_saved))
    assert mock_server.requests[0].headers.get("anthropic-workspace-id") == expected


def test_llama_cpp_router_is_probed_per_model(mock_server, client):
    mock_server.pages["/v1/models"] = build_model_list(owned_by="llamacpp")
    router_props = {"default_generation_settings": {"n_ctx": 0}}
    mock_server.pages["/props"] = lambda _: build_json_response(
        LLAMA_CPP if "model=m" in mock_server.requests[-1].path else router_props
    )
    assert client.get_capabilities(mock_server.build_settings()).context_window == 2048


@pytest.mark.parametrize("model", ["glm:cloud", "oss:120b-cloud", "alias"])
def test_ollama_cloud_model_is_remote_and_is_not_loaded(mock_server, client, model):
    mock_server.pages["/api/show"] = build_json_response({"model_info": {"glm.context_length": 1_000_000}})
    mock_server.pages["/api/tags"] = build_json_response(
        {"models": [{"name": "alias:latest", "remote_host": "https://ollama.com:443"}]}
    )
    settings = mock_server.build_settings("ollama", model=model)
    assert client.collect(client.registry.open(settings).prepare()) == []
    assert client.get_capabilities(settings).context_window == 1_000_000
    assert client.registry.open(settings).url == "https://ollama.com"


@pytest.mark.parametrize(
    ("field", "constraint", "capability"),
    [
        ("grammar", {"grammar": 'root ::= "a"'}, "supports_grammar"),
        ("response_format", {"json_schema": {"type": "object"}}, "supports_json_schema"),
    ],
)
def test_rejected_constraint_is_retried_without_and_disabled(
    mock_server, client, field, constraint, capability
):
    mock_server.pages = {
        "/v1/models": build_model_list(owned_by="llamacpp"),
        "/props": build_json_response(LLAMA_CPP),
    }
    mock_server.queue_replies(
        build_error_response(400, f"{field} is not supported"), build_hello_response("ollama")
    )
    for _ in range(2):
        assert client.ask(mock_server.build_settings(), replace(PROMPT, **constraint))[0] == "Hello"
    assert [field in body for body in mock_server.bodies] == [True, False, False]
    assert not getattr(client.get_capabilities(mock_server.build_settings()), capability)
