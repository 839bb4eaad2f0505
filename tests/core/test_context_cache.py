"""What a question reuses from the preceding `look`, and when it waits for library docs."""

import pytest

from eli5_jupyter import Eli5Error
from eli5_jupyter.core.host_context import HostContext
from eli5_jupyter.hosts.background import BackgroundCore
from eli5_jupyter.settings.loader import SettingsLoader
from tests.support.builders import build_question


@pytest.fixture
def client(provider, tmp_path, monkeypatch):
    for name, value in provider.variables.items():
        monkeypatch.setenv(name, value)
    site_packages, root = tmp_path / "site-packages", tmp_path / "root"
    for directory in (site_packages, root):
        directory.mkdir()
    (site_packages / "shapes.py").write_text('def load(path):\n    """Loads a table."""\n')
    (root / "notes.ipynb").touch()
    background = BackgroundCore(SettingsLoader({"cache_entries": 0}))

    def build_host(user):
        return HostContext(user, root, root / "notes.ipynb", lambda _: [site_packages])

    class Client:
        directory = root

        def look(self, body, **fields):
            return background.call("look", body | fields, build_host(""))

        def ask(self, body, user="", **fields):
            list(background.stream_events("ask", body | fields, build_host(user)))
            return provider.get_prompt_text()

    yield Client()
    background.close()


def test_a_quick_question_has_library_docs_only_once_they_are_loaded(client):
    body = build_question(["import shapes", "shapes.load"], "load", quick=True)
    assert client.look(body)["pending"]
    assert "Loads a table" not in client.ask(body)
    client.look(body, quick=False)
    assert "Loads a table" in client.ask(body)
    result = client.look(body)
    assert not result["pending"]
    assert "Loads a table" in str(result["facts"])


def test_any_other_question_waits_for_library_docs(client, monkeypatch):
    monkeypatch.setattr("eli5_jupyter.core.pipeline._LIBRARY_FACTS_TIMEOUT_S", 60)
    assert "Loads a table" in client.ask(build_question(["import shapes", "shapes.load"], "load"))


@pytest.mark.parametrize("change", [{"quick": False}, {"text": "rat"}, {"context": "other"}])
def test_analysis_cache_requires_identical_request(client, change):
    body = build_question(["from helper import rate", "rate"], "rate", quick=True)
    (client.directory / "helper.py").write_text("rate = 'earlier'\n")
    client.look(body)
    (client.directory / "helper.py").write_text("rate = 'later'\n")
    assert "'later'" in client.ask(body, **change)
    assert "'earlier'" in client.ask(body)
    assert "'later'" in client.ask(body)


def test_context_id_replaces_the_upload_until_it_is_evicted(client):
    body = build_question(["rate = 0.07", "rate"], "rate")
    short_body = body | {"cells": None, "contextId": client.look(body)["contextId"]}
    assert client.look(short_body)["facts"] == client.look(body)["facts"]
    assert client.ask(short_body) == client.ask(body)
    assert "rate = 0.07" in client.ask(short_body, action="ask", question="Why?")
    with pytest.raises(Eli5Error, match="expired"):
        client.ask(short_body, user="another user")
    client.look(build_question(["other = 1"]))
    with pytest.raises(Eli5Error) as raised:
        client.ask(short_body)
    assert raised.value.status == 410


@pytest.mark.parametrize("uses_context_id", [False, True])
def test_a_notebook_that_became_private_after_look_is_not_sent(client, provider, uses_context_id):
    body = build_question(["rate = 1", "rate"], "rate", quick=True)
    context_id = client.look(body)["contextId"]
    (client.directory / ".eli5ignore").write_text("notes.ipynb\n")
    with pytest.raises(Eli5Error, match="never sent"):
        client.ask(body, contextId=context_id if uses_context_id else None)
    assert not provider.requests


def test_a_notebook_question_reports_a_mistake_until_its_cell_changes(client):
    def ask_notebook(source):
        sources = ["import pandas as pd\ndf = pd.read_csv('a.csv')", source, "df.sum()"]
        cells = [{"cell_type": "code", "source": source} for source in sources]
        return client.ask({"action": "ask", "question": "Is it right?", "cells": cells})

    with_mistake = ask_notebook("df.dropna()\nprint(1)")
    assert ask_notebook("df.dropna()\nprint(1)") == with_mistake
    without_mistake = ask_notebook("df = df.dropna()\nprint(1)")
    assert without_mistake.count("dropna") == 1
    assert with_mistake.count("dropna") > 1


def test_a_selection_uses_the_current_source_of_an_edited_cell(client):
    for value in ("'first'", "'first'", "'second'"):
        facts = client.look(build_question([f"rate = {value}", "print(rate)"], "rate"))["facts"]
        assert f"rate = {value}" in [fact.get("code") for fact in facts]


@pytest.mark.parametrize(("text", "has_facts"), [("p-value", False), ("a rate", False), ("`rate()`", True)])
def test_a_name_outside_a_notebook_is_still_analysed(tmp_path, text, has_facts):
    (tmp_path / "helper.py").write_text("def rate():\n    return 1\n")
    background = BackgroundCore(SettingsLoader({}))
    result = background.call("look", {"action": "explain", "text": text}, HostContext(root=tmp_path))
    background.close()
    assert bool(result["facts"]) == has_facts
