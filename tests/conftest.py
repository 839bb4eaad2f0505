import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.provider import Provider
from tests.support.server import TEST_VARIABLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

CORPUS_DIRECTORY = os.environ.get("ELI5_CORPUS")
IS_OPTIN_ENABLED = bool(os.environ.get("ELI5_OPTIN"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("optin") and not IS_OPTIN_ENABLED:
        pytest.skip("opt-in: set ELI5_OPTIN=1")


@pytest.fixture(autouse=True)
def _isolate_settings(monkeypatch, tmp_path_factory):
    for name in os.environ:
        if name.startswith("ELI5_") or name.upper().endswith(("_API_KEY", "_PROXY")):
            monkeypatch.delenv(name)
    for name, value in TEST_VARIABLES.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(scope="session")
def corpus():
    """Return the directory of public notebooks, flowcharts and recorded streams."""
    if not CORPUS_DIRECTORY:
        pytest.skip("ELI5_CORPUS is not set to a test data directory")
    return Path(CORPUS_DIRECTORY)


@pytest.fixture(scope="session")
def shared_provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider
