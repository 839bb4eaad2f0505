import json

import pytest

from tests.hosts.server.conftest import save_server_settings
from tests.support.notebooks import cell, write_notebook
from tests.support.provider import Reply

READ_NOTES_CALL = ("read_file", {"path": "notes.txt"})


@pytest.fixture
def ask(server):
    write_notebook(server.root / "work" / "a.ipynb", cell("x = 1"))
    (server.root / "work" / "notes.txt").write_text("rain is in mm\npassword = 'open sesame'\n")
    (server.root / "work" / "sales.csv").write_text("name,pay\nAnn Lee,52000\n")
    (server.root / "work" / ".env").write_text("A=1")
    return lambda **body: server.ask(**{"text": "rain", "path": "work/a.ipynb", "details": True} | body)


def test_reads_are_traced_masked_and_citable(ask, provider):
    provider.queue_reply(
        "Let me ",
        "look at the notes.",
        calls=[READ_NOTES_CALL, ("read_file", {"path": ".env"}), ("write", {})],
    )
    events = ask()
    assert events[0][1]["tools"] is True
    assert events.text == "A plain answer."
    assert [(trace["ok"], trace.get("reason")) for trace in events.get_payloads("trace")][:2] == [
        (True, None),
        (False, "DENIED"),
    ]
    assert events.get_payloads("trace")[2]["ok"] is False
    assert "rain is in mm" in provider.get_prompt_text()
    assert "sesame" not in provider.get_prompt_text()
    assert [sent["places"]["files"] for sent in events.get_payloads("sent")] == [{}, {"notes.txt": [[1, 2]]}]
    assert events[-1][1]["usage"]["input"] == 200


def test_an_answer_that_read_files_is_not_cached(ask, server, provider):
    save_server_settings(server, cache_entries=80)
    provider.queue_reply(calls=[READ_NOTES_CALL])
    ask(text="read twice")
    assert not ask(text="read twice")[0][1]["cached"]


def test_only_some_actions_get_tools(ask, server, provider):
    for body in [
        {"action": "translate"},
        {"action": "summarize"},
        {"action": "ask", "question": "?"},
        {"path": None},
    ]:
        assert ask(**body)[0][1]["tools"] is False
    save_server_settings(server, enable_tools=False)
    ask()
    assert not any("tools" in request for request in provider.requests)


def test_a_confined_question_reads_nothing(ask, provider):
    assert ask(text="x", confined=True)[0][1]["tools"] is False
    assert "x = 1" not in provider.get_prompt_text()
    ask(action="ask", question="?", context="Only this.", confined=True)
    assert "<snapshot>\nOnly this.\n</snapshot>" in provider.get_prompt_text()


def test_no_call_runs_after_the_last_round(ask, provider):
    provider.default = Reply([], calls=[READ_NOTES_CALL])
    events = ask()
    assert len(events.get_payloads("trace")) == 3
    assert len(provider.requests) == 4
    assert provider.requests[-1]["tool_choice"] == "none"
    assert "Answer now" in provider.get_prompt_text()
    assert events.names[-1] == "error"


def test_calls_over_the_budget_are_rejected(ask, provider):
    provider.queue_reply(calls=[READ_NOTES_CALL] * 8)
    events = ask()
    assert [trace.get("reason") for trace in events.get_payloads("trace")] == [None] * 6 + ["budget"] * 2
    assert events.get_payloads("notice")[-1]["code"] == "budget"


def test_the_models_own_time_does_not_count_towards_max_tool_s(ask, server, provider):
    ask()
    save_server_settings(server, max_tool_s=2)
    provider.queue_reply(2.2, calls=[("glob", {"pattern": "*.txt"})])
    assert ask().get_payloads("trace")[0]["ok"]


def test_data_rows_are_sent_only_with_read_data_rows(ask, provider):
    for allowed in (False, True):
        provider.queue_reply(calls=[("read_file", {"path": "sales.csv"})])
        events = ask(read_data_rows=allowed)
        assert ("Ann Lee" in json.dumps(provider.requests[-1])) is allowed
        assert events.get_payloads("trace")[0].get("reason") == (None if allowed else "DATA_ROWS")


def test_a_slow_tool_does_not_outlive_the_deadline(ask, server, provider):
    (server.root / "work" / "slow.txt").write_text("a" * 60 + "b")
    save_server_settings(server, timeout_s=1)
    provider.queue_reply("Hm.", calls=[("grep", {"pattern": "(a|aa)+$"})])
    provider.default = Reply([5])
    events = ask()
    assert "timeout_s" in events.get_payloads("error")[0]["message"]
