"""Real llama.cpp and Ollama servers on free ports. `llama-server` and `ollama` must be on the PATH."""

import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import httpx2
import pytest

from eli5_jupyter.errors import Eli5Error
from eli5_jupyter.models.discovery import find_servers
from eli5_jupyter.models.interface import CapabilityChangedError, Image, Message, Tool
from eli5_jupyter.models.local.download import download_weights
from eli5_jupyter.models.local.weights import Weights
from eli5_jupyter.settings.schema import Eli5
from tests.models.mock_server import KEY, PROMPT
from tests.support.server import Server, build_isolated_environment, find_free_port, wait_until

pytestmark = [pytest.mark.optin, pytest.mark.timeout(600)]

CAPITAL_PROMPT = replace(
    PROMPT, messages=[Message("user", "What is the capital of France?")], max_output_tokens=20
)
IMAGE = Image(
    "image/png",
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
)


@pytest.fixture
def gguf(client):
    weights = Weights("HuggingFaceTB/SmolLM2-135M-Instruct")
    client.collect(download_weights(weights))
    return str(weights.path)


@contextmanager
def run_server(command, environment, health_url):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on the PATH")

    def is_up():
        try:
            return httpx2.get(health_url, trust_env=False).status_code == 200
        except httpx2.TransportError:
            return False

    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_until(is_up, 90)
            yield
        finally:
            process.terminate()


def assert_answers_through_jupyter(directory, settings):
    variables = {
        f"ELI5_{name.upper()}": getattr(settings, name)
        for name in ("provider", "base_url", "model", "api_key")
    }
    with Server(directory, ELI5_MAX_OUTPUT_TOKENS="30", **variables) as server:
        assert server.client.get("eli5/health").json()["listed"]
        cells = [
            {"id": str(n), "cell_type": "markdown", "source": "Plants need light. " * 50} for n in range(99)
        ]
        for events in (
            server.ask(text="photosynthesis"),
            server.ask(action="ask", question="Topic?", cells=cells),
        ):
            assert events.names[-1] == "done" and events.text.strip()
            print(events.text)


def test_llama_cpp(gguf, client, tmp_path):
    port = find_free_port()
    command = [
        "llama-server",
        "-m",
        gguf,
        "-a",
        "m",
        "--port",
        str(port),
        "-c",
        "2048",
        "-t",
        "1",
        "--api-key",
        KEY,
    ]
    with run_server(command, build_isolated_environment(tmp_path), f"http://127.0.0.1:{port}/health"):
        endpoint_values = {
            "base_url": f"http://127.0.0.1:{port}/v1",
            "model": "m",
            "api_key": KEY,
            "temperature": 0,
        }
        settings = Eli5(provider="openai-compatible", **endpoint_values)
        capabilities = client.get_capabilities(settings)
        assert (capabilities.context_window, capabilities.images, capabilities.small) == (2048, False, True)
        assert_answers_through_jupyter(tmp_path, settings)
        for provider in ("openai-compatible", "openai", "anthropic"):  # it implements all three protocols
            text, finish = client.ask(Eli5(provider=provider, **endpoint_values), CAPITAL_PROMPT)
            assert "Paris" in text and finish.usage.output
        with pytest.raises(CapabilityChangedError):
            client.ask(settings, replace(CAPITAL_PROMPT, messages=[Message("user", "word " * 3000)]))
        with pytest.raises(CapabilityChangedError):
            client.ask(settings, replace(CAPITAL_PROMPT, messages=[Message("user", "This?", [IMAGE])]))
        with pytest.raises(Eli5Error, match="did not accept the key"):
            client.ask(
                Eli5(provider="openai-compatible", **endpoint_values | {"api_key": "mistaken"}),
                CAPITAL_PROMPT,
            )


def test_ollama(gguf, client, tmp_path, monkeypatch):
    host = f"127.0.0.1:{find_free_port()}"
    environment = build_isolated_environment(
        tmp_path, OLLAMA_HOST=host, OLLAMA_CONTEXT_LENGTH="2048", OLLAMA_NO_CLOUD="1"
    )
    with run_server(["ollama", "serve"], environment, f"http://{host}"):
        (tmp_path / "Modelfile").write_text(f"FROM {gguf}\nPARAMETER num_thread 1\n")
        subprocess.run(["ollama", "create", "m"], cwd=tmp_path, env=environment, check=True)
        monkeypatch.setenv("ELI5_LOCAL_SERVERS", f"http://{host}/v1")
        (local_server,) = client.run(find_servers(client.registry.http_client))
        assert (local_server.provider, local_server.models.names) == ("ollama", ["m:latest"])

        settings = Eli5(provider="ollama", base_url=local_server.base_url, model="m", temperature=0)
        client.collect(client.registry.open(settings).prepare())
        capabilities = client.get_capabilities(settings)
        assert (capabilities.context_window, capabilities.tools, capabilities.images) == (2048, False, False)
        assert "Paris" in client.ask(settings, CAPITAL_PROMPT)[0]
        assert_answers_through_jupyter(tmp_path, settings)
        with pytest.raises(CapabilityChangedError):
            client.ask(
                settings, replace(CAPITAL_PROMPT, tools=[Tool("grep", "Searches.", {"type": "object"})])
            )
        with pytest.raises(Eli5Error, match="ollama pull absent"):
            client.ask(Eli5(provider="ollama", base_url=local_server.base_url, model="absent"))
