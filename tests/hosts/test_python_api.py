"""`eli5_jupyter.ask`, without a Jupyter server."""

import asyncio
import os
import subprocess
import sys
import threading

import pytest

from eli5_jupyter import Eli5Error, ask
from tests.support.notebooks import cell, write_notebook


@pytest.fixture(autouse=True)
def _use_mock_provider(monkeypatch, provider, tmp_path):
    for name, value in (provider.variables | {"ELI5_CACHE_ENTRIES": "0"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)


def test_it_answers_inside_and_outside_an_event_loop():
    async def ask_in_event_loop():
        return ask("p-value")

    for answer in (ask("p-value"), asyncio.run(ask_in_event_loop())):
        assert (str(answer), answer.model, answer.cached) == ("A plain answer.", "scripted", False)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_it_answers_in_a_forked_worker():
    script = """
import multiprocessing, eli5_jupyter
def explain(text): return str(eli5_jupyter.ask(text))
explain("mean")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(explain, ["median"]).get(60))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "A plain answer.\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_exits_quietly():
    script = "import os, eli5_jupyter; eli5_jupyter.ask('mean'); os.fork() and os.wait()"
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""


def test_a_secret_assigned_in_the_text_is_masked_all_through_it(provider):
    ask("password = 'hunter22'\nconnect('hunter22')")
    assert "connect('[MASKED]')" in str(provider.requests)
    assert "hunter22" not in str(provider.requests)


def test_it_streams_and_stops(provider):
    provider.queue_reply("First", threading.Event())
    answer = ask("x", stream=True)
    assert next(iter(answer)) == "First"
    answer.stop()
    assert provider.client_disconnected.wait(20)
    assert answer.text == "First"
    with pytest.raises(Eli5Error, match="stopped"):
        str(answer)


def test_an_incomplete_answer_raises_or_has_a_notice(provider):
    provider.queue_reply("Half", finish=None)
    with pytest.raises(Eli5Error):
        ask("x")
    provider.queue_reply("Cut", finish="length")
    assert "cut off" in ask("x").notices[0]


def test_it_reads_the_working_directory_and_drops_text_before_a_tool_call(provider, tmp_path):
    (tmp_path / "notes.txt").write_text("rain is in mm")
    provider.queue_reply("One moment.", calls=[("grep", {"pattern": "rain"})])
    answer = ask("rain")
    assert (str(answer), answer.traces[0]["ok"]) == ("A plain answer.", True)
    assert "notes.txt:1:rain is in mm" in provider.get_prompt_text()


def test_it_asks_a_saved_notebook(provider, tmp_path):
    write_notebook(tmp_path / "a.ipynb", cell("rate = 0.07"))
    ask("What is the rate?", action="ask", notebook="a.ipynb")
    assert "rate = 0.07" in provider.get_prompt_text()
    with pytest.raises(Eli5Error, match=r"b\.ipynb does not exist") as raised:
        ask("x", notebook="b.ipynb")
    assert raised.value.status == 404


def test_the_markdown_repr_loads_no_image(provider):
    provider.queue_reply("![a](https://example.org/a.png)")
    assert "![" not in ask("x")._repr_markdown_()


def test_a_locked_setting_overrides_the_request(provider, monkeypatch):
    monkeypatch.setenv("ELI5_LOCKED", "1")
    monkeypatch.setenv("ELI5_LEVEL", "student")
    ask("x", level="expert", language="French")
    assert "knows the basics" in provider.get_prompt_text()
    assert "Write in French" in provider.get_prompt_text()


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a working directory from being deleted")
def test_it_answers_when_the_working_directory_was_deleted(monkeypatch, tmp_path):
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path / "scratch")
    (tmp_path / "scratch").rmdir()
    assert str(ask("p-value", root=tmp_path)) == "A plain answer."


@pytest.mark.parametrize("delay_s", [0, 1.2])
def test_iteration_and_str_agree_after_a_tool_call(provider, delay_s):
    provider.queue_reply("One moment.", delay_s, calls=[("glob", {"pattern": "*"})])
    answer = ask("rain", stream=True)
    expected = "One moment.\n\nA plain answer." if delay_s else "A plain answer."
    assert "".join(answer) == str(answer) == "".join(answer) == expected


def test_iteration_and_str_agree_after_a_reset(provider, monkeypatch):
    monkeypatch.setenv("ELI5_MODEL", "reasoner")
    provider.queue_reply("Hm.", "</think>", "It is 3.")
    answer = ask("rain", stream=True)
    assert "".join(answer) == str(answer) == "It is 3."


def test_a_timeout_during_the_stream_has_status_504(provider, monkeypatch):
    ask("load the modules before the deadline applies")
    monkeypatch.setenv("ELI5_TIMEOUT_S", "1")
    provider.queue_reply("Half", threading.Event())
    with pytest.raises(Eli5Error) as raised:
        ask("x")
    assert raised.value.status == 504
