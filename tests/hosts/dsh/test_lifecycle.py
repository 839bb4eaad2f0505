"""The Python process's lifecycle, DSH restarts and process installation method."""

import json
import sys
import threading
from pathlib import Path

import psutil

import eli5_jupyter.hosts.dsh
from tests.support.dsh.harness import KEY, Dsh
from tests.support.server import Events, wait_until

PLUGIN = Path(eli5_jupyter.hosts.dsh.__file__).with_name("plugin")


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_child_environment_has_no_key_and_child_restarts_after_crash(empty_conversation, model):
    model.queue_reply("The start. ", threading.Event())
    with empty_conversation.stream(text="crash") as response:
        [child] = empty_conversation.dsh.list_plugin_processes()
        assert KEY not in str(child.environ())
        assert "NODE_OPTIONS" not in child.environ()
        child.kill()
        events = Events(response.read().decode())
    assert events.names[-1] == "error"
    assert "Python process" in events.get_payloads("error")[0]["message"]
    assert model.client_disconnected.wait(20)
    assert empty_conversation.ask(text="after the crash").text == "A plain answer."
    assert [process.pid != child.pid for process in empty_conversation.dsh.list_plugin_processes()] == [True]


def test_no_child_outlives_dsh_and_stored_conversations_are_read_after_a_restart(tmp_path, model):
    patch = tmp_path / "eli5.yml"
    options = ["--patch-file", str(patch), "--provider", "deepseek-official", "--model", "deepseek-v4-pro"]
    with Dsh(tmp_path, model).set_up(*options, "--Eli5.max_output_tokens=77").start(patch) as dsh:
        stored, damaged = (
            dsh.create_conversation(tmp_path / "stored"),
            dsh.create_conversation(tmp_path / "damaged"),
        )
        stored.run_turn("Remember the marmalade.")
        damaged.run_turn("Hello.")
        assert not dsh.list_plugin_processes()
        stored.ask(text="the row's model")
        assert (model.requests[-1]["model"], model.requests[-1]["max_tokens"]) == ("deepseek-v4-pro", 77)
        [child] = dsh.list_plugin_processes()
        dsh.stop()
        wait_until(lambda: has_exited(child))

        before = stored.log_path.read_bytes()
        dsh.start(patch)
        damaged.log_path.write_bytes(b"not a log")
        stored.ask(action="ask", question="What was I to remember?")
        assert "Remember the marmalade." in model.get_prompt_text()
        assert "storage" in stored.get_snapshot_details()["Agent"]
        assert stored.log_path.read_bytes() == before
        unreadable = damaged.post("ask", action="ask", question="And here?")
        assert unreadable.status_code == 422
        assert f"could not read conversation '{damaged.id}'" in unreadable.json()["error"]

        model.queue_reply("The start. ", threading.Event())
        with stored.stream(text="in mid-answer"):
            [child] = dsh.list_plugin_processes()
            dsh.process.kill()
        wait_until(lambda: has_exited(child))


def test_plugin_loads_as_bundle_and_reports_missing_python(tmp_path, model):
    """Reproduce the profile that `dsh plugin add link:…` creates, since that command requires pnpm."""
    python = tmp_path / "python"
    dsh = Dsh(tmp_path, model, {"id": "eli5", "config": {"python": str(python)}})
    profile, name = dsh.home / "profiles" / "web", "eli5-jupyter-dsh"
    (profile / "node_modules").mkdir(parents=True)
    (profile / "node_modules" / name).symlink_to(PLUGIN)
    bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app", name]
    manifest = {"dependencies": {name: f"link:{PLUGIN}"}, "dsh": {"profile": {"bundles": bundles}}}
    (profile / "package.json").write_text(
        json.dumps({"name": "dsh-profile-web", "private": True, **manifest})
    )
    with dsh.start():
        conversation = dsh.create_conversation(tmp_path / "shop")
        missing = conversation.post("ask", text="no python")
        assert missing.status_code == 500
        assert str(python) in missing.json()["error"]
        assert "jupyter eli5 dsh" in missing.json()["error"]

        python.write_text(f'#!/bin/sh\necho "a stray greeting"\nexec "{sys.executable}" "$@"\n')
        python.chmod(0o755)
        assert conversation.ask(text="now there is one").text == "A plain answer."
        assert dsh.client.get("eli5/static/dsh.js").status_code == 200
