from contextlib import closing

import pytest

from eli5_jupyter.models import retries
from tests.models.mock_server import MockServer, ModelClient


@pytest.fixture(autouse=True)
def _isolate_model_discovery(_isolate_settings, monkeypatch):
    monkeypatch.setenv("ELI5_LOCAL_SERVERS", "none")
    monkeypatch.setenv("ELI5_LOCAL_THREADS", "1")
    monkeypatch.setenv("ELI5_LOCAL_NICE", "0")
    for name in ("OLLAMA_HOST", "AZURE_OPENAI_ENDPOINT", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(retries, "_INITIAL_DELAY_S", 0.01)


@pytest.fixture
def mock_server():
    with closing(MockServer()) as mock_server:
        yield mock_server


@pytest.fixture
def other_server():
    with closing(MockServer()) as mock_server:
        yield mock_server


@pytest.fixture
def client():
    with closing(ModelClient()) as client:
        yield client
