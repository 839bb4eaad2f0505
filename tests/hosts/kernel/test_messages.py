"""Requests over a widget's comm messages, and the permissions of each kind of widget."""

import json
import threading

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.kernel import Kernel
from tests.support.server import wait_until

READ_HELPER_CALLS = [("read_file", {"path": "helper.py"})]


@pytest.fixture
def saved_project(kernel):
    """Create a notebook, a file and a variable, each with a unique marker."""
    nbformat.write(new_notebook(cells=[new_code_cell("margin = in_the_notebook")]), kernel.notebook)
    (kernel.root / "helper.py").write_text("margin = 'in_the_directory'\n")
    kernel.run("margin = 7000 + 331  # in_the_session")


def test_tools_are_rooted_at_the_notebooks_directory(kernel, saved_project, provider):
    kernel.run("%cd -q ..")
    provider.queue_reply(calls=READ_HELPER_CALLS)
    kernel.call_route(kernel.banner, "ask", text="margin", cells=[], path="elsewhere/notes.ipynb")
    assert "in_the_directory" in provider.get_prompt_text()


def test_without_cells_the_saved_file_is_used_with_a_notice(kernel, saved_project, provider):
    kernel.call_route(kernel.banner, "ask", text="margin", details=True)
    assert "in_the_notebook" in provider.get_prompt_text()
    assert "7331" in provider.get_prompt_text().replace(",", "")
    assert "saved-file" in str(kernel.iopub_messages)


def test_without_a_file_the_session_is_the_notebook(kernel, provider):
    kernel.run("only_in_the_session = 1")
    kernel.call_route(kernel.banner, "ask", action="ask", question="What is here?")
    assert "only_in_the_session = 1" in provider.get_prompt_text()


@pytest.mark.parametrize("has_file", [True, False])
@pytest.mark.parametrize("action", ["explain", "ask"])
def test_a_default_widget_sees_only_what_it_wraps(kernel, saved_project, provider, action, has_file):
    if not has_file:
        kernel.notebook.unlink()
    widget = kernel.run("Eli5Widget('The margin is thin.')").widget
    kernel.send_comm_message(widget, "update", state={"_options": {"tools": True, "live": True}})
    body = {"text": "margin", "context": "The margin is thin.", "question": "Why?", "action": action}
    body |= {"cells": None, "confined": False, "read_data_rows": True}
    facts = kernel.call_route(widget, "look", **body)
    kernel.call_route(widget, "ask", **body)
    assert "The margin is thin." in provider.get_prompt_text()
    assert not provider.requests[-1].get("tools")
    for hidden in ("in_the_", "7331", "7,331", "helper.py"):
        assert hidden not in f"{facts} {provider.get_prompt_text()}"


def test_the_author_can_allow_tools_and_values_but_a_visitor_not_rows(kernel, saved_project, provider):
    (kernel.root / "pay.csv").write_text("name,pay\nAda,90125\nBob,81000\n")
    widget = kernel.run("Eli5Widget('The margin is thin.', tools=True, live=True)").widget
    provider.queue_reply(calls=[*READ_HELPER_CALLS, ("read_file", {"path": "pay.csv"})])
    kernel.call_route(widget, "ask", text="margin", context="margin", read_data_rows=True)
    assert "in_the_directory" in provider.get_prompt_text()
    assert "7331" in provider.get_prompt_text().replace(",", "")
    assert "90125" not in provider.get_prompt_text()


def test_a_widget_in_a_notebook_that_eli5ignore_names_sends_nothing(kernel, saved_project, provider):
    (kernel.root / ".eli5ignore").write_text("notes.ipynb\n")
    assert (
        kernel.call_route(kernel.run("Eli5Widget('Private')").widget, "ask", text="Private")["status"] == 403
    )
    assert not provider.requests


@pytest.mark.parametrize("route", ["setup", "models", "test", "choose", "download", "health"])
def test_a_visitor_can_neither_see_nor_change_the_choice_of_model(kernel, provider, route):
    widget = kernel.run("Eli5Widget('x', tools=True, live=True)").widget
    reply = kernel.call_route(
        widget, route, provider="openai-compatible", base_url=provider.url, model="other"
    )
    assert reply["status"] == 403
    assert "author" in reply["body"]["error"]
    assert kernel.call_route(kernel.banner, "setup")["body"]["current"]["model"] == "scripted"


def test_logging_from_the_core_appears_in_no_cell(kernel, provider):
    kernel.run("import logging, os, time; logging.basicConfig(level=logging.DEBUG)")
    release = threading.Event()
    provider.queue_reply("Slow ", release, "answer.")
    request = kernel.send_request(kernel.banner, "ask", text="margin", cells=[])
    run = kernel.start_execution(
        "while not os.path.exists(get_ipython().starting_dir + '/end'): time.sleep(0.02)"
    )
    kernel.wait_for_message(lambda message: message["msg_type"] == "execute_input")
    release.set()
    kernel.wait_for_reply(request)  # it streams while the cell runs
    (kernel.root / "end").touch()
    kernel.wait_for_execution(run)
    kernel.run("logging.disable()")
    logs = [
        message
        for message in kernel.iopub_messages
        if message["msg_type"] == "stream" and "DEBUG" in message["content"]["text"]
    ]
    assert {message["parent_header"]["msg_type"] for message in logs} == {"comm_msg"}


@pytest.mark.parametrize("stop_method", ["cancel", "close"])
def test_the_model_is_stopped(kernel, provider, stop_method):
    widget = kernel.run("(widget := Eli5Widget('x'))").widget
    provider.queue_reply("Begun ", threading.Event())
    request = kernel.send_request(widget, "ask", text="x", keep=True)
    wait_until(lambda: provider.requests)
    if stop_method == "cancel":
        kernel.send_comm_message(widget, content={"id": request, "cancel": True})
    else:
        kernel.run("widget.close()")
    wait_until(provider.client_disconnected.is_set)


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("ask", "{", 400),
        ("ask", None, 400),
        ("ask", '{"text": 1}', 400),
        ("bundle", "../x", 400),
        ("no", "{}", 404),
    ],
)
def test_a_bad_message_is_rejected(kernel, route, body, status):
    kernel.send_comm_message(kernel.banner, content="not a message")
    kernel.send_comm_message(kernel.banner, content={"id": "bad", "route": route, "body": body})
    assert kernel.wait_for_reply("bad")["status"] == status


def test_an_oversize_body_is_rejected(kernel):
    assert kernel.call_route(kernel.banner, "ask", text="x", context="x" * 8_000_000)["status"] == 413


@pytest.mark.parametrize(
    "code",
    [
        "Eli5Widget(42)",
        "Eli5Widget(level='guru')",
        "Eli5Widget().explain(action='sing')",
        "Eli5Widget().ask(1)",
    ],
)
def test_a_wrong_argument_raises_immediately(kernel, code):
    assert set(kernel.run(code).errors) & {"TraitError", "ValueError", "TypeError"}


@pytest.mark.parametrize("is_mid_stream", [False, True])
def test_a_visitor_sees_neither_the_url_nor_the_providers_error(kernel, provider, is_mid_stream):
    error = {"error": {"message": "quota of acme-corp"}}
    if is_mid_stream:
        provider.queue_reply("Half", f"data: {json.dumps(error)}\n\n".encode(), finish=None)
    else:
        provider.queue_reply(status=400, error=error)
    reply = str(kernel.call_route(kernel.run("Eli5Widget('x')").widget, "ask", text="x"))
    assert "The model failed" in reply
    assert "acme" not in reply
    assert "127.0.0.1" not in reply


def test_a_visitor_sees_only_the_variables_that_they_name(kernel):
    widget = kernel.run("margin, payroll = 7331, 90125\nEli5Widget('x', live=True)").widget
    reply = str(
        kernel.call_route(widget, "snapshot", context="payroll", question="What is margin?", details=True)
    )
    assert "7331" in reply.replace(",", "")
    assert "90125" not in reply.replace(",", "")


def test_a_kernel_without_a_session_name_may_belong_to_an_ignored_notebook(tmp_path, provider):
    with Kernel(tmp_path, JPY_SESSION_NAME="", **provider.variables) as kernel:
        nbformat.write(new_notebook(), kernel.root / "dashboard.ipynb")
        (kernel.root / ".eli5ignore").write_text("dashboard.ipynb\n")
        widget = kernel.run("import eli5_jupyter; eli5_jupyter.Eli5Widget('x')").widget
        assert kernel.call_route(widget, "ask", text="x")["status"] == 403
    assert not provider.requests
