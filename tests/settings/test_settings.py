import json
import os
from pathlib import Path

import pytest

from eli5_jupyter import Eli5Error
from eli5_jupyter.settings.loader import SettingsLoader, load_config_files
from eli5_jupyter.settings.storage import get_saved_settings_path, save_settings

GATEWAY = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:1/v1", "api_key": "gateway-key"}


def test_source_precedence(monkeypatch):
    Path(os.environ["JUPYTER_CONFIG_DIR"], "jupyter_server_config.py").write_text("c.Eli5.max_tool_calls = 1")
    loader = SettingsLoader(load_config_files())
    assert loader.get_current().max_tool_calls == 1
    save_settings({"max_tool_calls": 2})
    assert loader.get_current().max_tool_calls == 2
    monkeypatch.setenv("ELI5_MAX_TOOL_CALLS", "3")
    assert loader.get_current().max_tool_calls == 3
    assert SettingsLoader({}, {"max_tool_calls": "4"}).get_current().max_tool_calls == 4
    assert (
        SettingsLoader({"max_tool_calls": 5, "locked": True}, {"max_tool_calls": "4"})
        .get_current()
        .max_tool_calls
        == 5
    )


def test_lock_cannot_be_redirected(monkeypatch):
    save_settings(GATEWAY)
    monkeypatch.setenv("ELI5_BASE_URL", "http://127.0.0.1:2/v1")
    monkeypatch.setenv("ELI5_LOCKED", "false")
    settings = SettingsLoader({"provider": "openai", "api_key": "class-key", "locked": True}).get_current()
    assert (settings.provider, settings.base_url, settings.locked) == ("openai", "", True)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("ELI5_PROVIDER", "opnai", "ELI5_PROVIDER must be one of openai, "),
        ("ELI5_MAX_CONCURRENT", "0", "ELI5_MAX_CONCURRENT must be an int from 1"),
        ("ELI5_TIMEOUT_S", "soon", "ELI5_TIMEOUT_S must be a float"),
        ("ELI5_TIMEOUT_S", "nan", "ELI5_TIMEOUT_S must be a float"),
        ("ELI5_ENABLE_TOOLS", "maybe", "ELI5_ENABLE_TOOLS must be a boolean"),
    ],
)
def test_invalid_value_error_names_the_setting(monkeypatch, name, value, expected):
    monkeypatch.setenv(name, value)
    with pytest.raises(Eli5Error, match=expected):
        SettingsLoader({}).get_current()


def test_misspelt_setting_is_named():
    with pytest.raises(Eli5Error, match=r"c\.Eli5\.modle is not a setting"):
        SettingsLoader({"modle": "x"}).get_current()


def test_key_is_not_shared_between_saved_and_configured_urls(monkeypatch):
    other_url = "http://127.0.0.1:2/v1"
    save_settings({"provider": "openai-compatible", "base_url": other_url})
    assert SettingsLoader(GATEWAY).get_current().api_key == ""
    monkeypatch.setenv("ELI5_API_KEY", "variable-key")
    assert SettingsLoader({}).get_current().api_key == ""

    monkeypatch.delenv("ELI5_API_KEY")
    save_settings(GATEWAY)
    assert SettingsLoader({}).get_current().api_key == "gateway-key"
    assert SettingsLoader({}, {"base_url": other_url}).get_current().api_key == ""
    assert SettingsLoader({}, {"provider": "openai"}).get_current().api_key == ""

    save_settings({"provider": "openai-compatible", "model": "other"})
    assert SettingsLoader(GATEWAY).get_current().api_key == "gateway-key"


def test_format_version_1_opens():
    get_saved_settings_path().write_text(
        '{"version": 1, "settings": {"provider": "ollama", "model": "qwen3:4b"}}'
    )
    settings = SettingsLoader({}).get_current()
    assert (settings.provider, settings.model) == ("ollama", "qwen3:4b")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_only_the_owner_can_read_the_saved_file():
    save_settings(GATEWAY)
    assert get_saved_settings_path().stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("stored", ['{"version": 1, "sett', "[]", '{"version": 2, "settings": {}}'])
def test_unreadable_file_is_reported_and_backed_up(stored):
    get_saved_settings_path().write_text(stored)
    with pytest.raises(Eli5Error, match=r"eli5\.json"):
        SettingsLoader({}).get_current()
    save_settings({"provider": "local"})
    assert SettingsLoader({}).get_current().provider == "local"
    assert [backup.read_text() for backup in get_saved_settings_path().parent.glob("eli5.json.kept-*")] == [
        stored
    ]


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_failed_save_preserves_previous_file(monkeypatch, error):
    def raise_error(descriptor):
        raise error

    save_settings(GATEWAY)
    monkeypatch.setattr(os, "fsync", raise_error)
    with pytest.raises((Eli5Error, KeyboardInterrupt)):
        save_settings({"provider": "local"})
    assert json.loads(get_saved_settings_path().read_text())["settings"] == GATEWAY
    assert list(get_saved_settings_path().parent.iterdir()) == [get_saved_settings_path()]


def test_settings_file_saved_by_release_0_1_loads_completely():
    fixture = Path(__file__).with_name("eli5-0.1.0.json")
    get_saved_settings_path().write_bytes(fixture.read_bytes())
    expected, settings = json.loads(fixture.read_bytes())["settings"], SettingsLoader({}).get_current()
    assert {name: getattr(settings, name) for name in expected} == expected
    assert len(expected) == 6
