"""Two JupyterHub users, through the full chain: browser, nginx, proxy, user server, gateway and provider."""

import json
from threading import Event
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.deployment.end_to_end import run_end_to_end
from tests.deployment.gateway import PROVIDER_KEY, QUOTA_MESSAGE, Gateway
from tests.deployment.hub import STUDENT_KEYS, Hub
from tests.support.lab import Lab
from tests.support.panel import ask_notebook, explain_statistic, get_button, wait_for_status
from tests.support.server import Events

pytestmark = [pytest.mark.timeout(400), pytest.mark.usefixtures("reset_quotas")]

# If either file took effect, bob's requests would bypass the gateway.
USER_MODEL_SETTINGS = {"provider": "openai-compatible", "model": "own-model", "api_key": "own-key"}
USER_CONFIG_FILES = {
    "eli5.json": {"version": 1, "settings": USER_MODEL_SETTINGS},
    "jupyter_server_config.json": {"Eli5": USER_MODEL_SETTINGS | {"locked": True}},
}


@pytest.fixture(scope="module")
def gateway(shared_provider):
    with Gateway(shared_provider) as gateway:
        yield gateway


@pytest.fixture
def reset_quotas(gateway, provider):
    gateway.remaining_requests = dict.fromkeys(STUDENT_KEYS.values(), 50)


@pytest.fixture(scope="module")
def hub(gateway, tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub"), gateway.url) as hub:
        yield hub


@pytest.fixture(scope="module")
def ann(hub):
    return hub.start_server("ann")


@pytest.fixture(scope="module")
def bob(hub):
    config_directory = hub.directory / "bob" / ".jupyter"
    config_directory.mkdir(parents=True)
    for name, content in USER_CONFIG_FILES.items():
        (config_directory / name).write_text(json.dumps(content))
    return hub.start_server("bob")


@pytest.fixture
def open_lab_as(hub, page):
    """Return a function that signs a user in on the shared page and opens their JupyterLab."""

    def open_lab_as(student):
        hub.sign_in(page, student.name)
        return Lab(page, student).start()

    return open_lab_as


def test_users_sharing_a_browser_have_separate_threads(ann, bob, open_lab_as, provider):
    for student in (ann, bob):
        lab = open_lab_as(student)
        run_end_to_end(lab, provider)
        lab.open_notebook(["x = 1"], path="homework.ipynb")
        provider.queue_reply(f"An answer for {student.name}.")
        ask_notebook(lab, f"A question from {student.name}")
        lab.wait_for_answer(f"An answer for {student.name}.")
        wait_for_status(lab)
        expect(lab.answers).to_have_count(1)
        lab.reset()
    assert "from ann" not in provider.get_prompt_text()

    # The open page has bob's cookies and token.
    fetch_status_script = """url => fetch(url, {
      headers: {authorization: `token ${jupyterapp.serviceManager.serverSettings.token}`},
    }).then(response => response.status)"""
    assert [
        lab.page.evaluate(fetch_status_script, f"{student.url}eli5/health") for student in (ann, bob)
    ] == [403, 200]

    lab = open_lab_as(ann)
    lab.open_notebook(["x = 1"], path="homework.ipynb")
    ask_notebook(lab)
    expect(lab.answers).to_have_text(["An answer for ann."])


def test_gateway_errors_are_displayed(ann, bob, open_lab_as, gateway):
    gateway.remaining_requests[STUDENT_KEYS["ann"]] = 0
    lab = open_lab_as(ann)
    explain_statistic(lab)
    for expected_text in ("quota is used up", "administrator", QUOTA_MESSAGE):
        expect(wait_for_status(lab, "failed")).to_contain_text(expected_text)
    assert bob.post("ask", text="a quota is one student's").status_code == 200

    del gateway.remaining_requests[STUDENT_KEYS["ann"]]
    get_button(lab, "Retry").click()
    for expected_text in ("did not accept the key", "administrator"):
        expect(lab.panel).to_contain_text(expected_text)
    assert STUDENT_KEYS["ann"] not in lab.panel.inner_text()

    gateway.remaining_requests[STUDENT_KEYS["ann"]] = 1
    get_button(lab, "Retry").click()
    lab.wait_for_answer()


def test_locked_settings_are_enforced_and_keys_are_not_exposed(bob, gateway, provider):
    assert bob.post("choose", **USER_MODEL_SETTINGS, base_url=provider.url).status_code == 403
    setup_response = bob.post("setup")
    assert setup_response.json()["locked"]
    assert STUDENT_KEYS["bob"] not in setup_response.text

    bob.post("ask", text=f"I printed {STUDENT_KEYS['bob']}").raise_for_status()
    assert gateway.remaining_requests == {STUDENT_KEYS["ann"]: 50, STUDENT_KEYS["bob"]: 49}
    assert provider.requests[0]["model"] == "class-model"
    assert provider.request_headers[0]["authorization"] == f"Bearer {PROVIDER_KEY}"
    assert "I printed [MASKED]" in provider.get_prompt_text()


def test_request_cannot_override_locked_read_data_rows(ann, provider):
    (ann.root / "grades.csv").write_text("name,grade\nMarmaduke,71\n")
    provider.queue_reply(calls=[("read_file", {"path": "grades.csv"})])
    ann.post("ask", text="grades", path="", read_data_rows=True).raise_for_status()
    assert provider.requests[-1]["messages"][-1]["role"] == "tool"
    assert "Marmaduke" not in provider.get_prompt_text()


@pytest.mark.parametrize(
    "route", ["ask", "look", "snapshot", "merge", "setup", "models", "test", "choose", "download", "health"]
)
def test_routes_reject_other_users(ann, bob, provider, route):
    method = "GET" if route == "health" else "POST"
    for owner, other in [(ann, bob), (bob, ann)]:
        assert other.client.request(method, f"{owner.url}eli5/{route}", json={"text": "x"}).status_code == 403
    assert not provider.requests


def test_running_and_retained_answers_reject_other_users(ann, bob, provider):
    resume_stream, answer_id = Event(), uuid4().hex
    provider.queue_reply("For ann ", resume_stream, "alone.")
    route = f"eli5/answers/{answer_id}"

    def get_statuses_as_bob():
        urls = (ann.url + route, bob.url + route)
        return [bob.client.request(method, url).status_code for url in urls for method in ("GET", "DELETE")]

    body = {"action": "ask", "question": "Why?", "keep": True, "keep_id": answer_id, "cells": []}
    with ann.client.stream("POST", "eli5/ask", json=body) as response:
        assert response.status_code == 200
    assert get_statuses_as_bob() == [403, 403, 404, 404]
    resume_stream.set()
    assert Events(ann.client.get(route).text).text == "For ann alone."
    assert get_statuses_as_bob() == [403, 403, 404, 404]


def test_tools_cannot_read_other_users_files(ann, bob, provider):
    (ann.root / "diary.txt").write_text("marmalade for ann")
    (bob.root / "diary.txt").write_text("marmalade for bob")
    (bob.root / "link.txt").symlink_to(ann.root / "diary.txt")
    paths = ["../ann/diary.txt", str(ann.root / "diary.txt")]
    assert [bob.post("ask", text="x", path=path).status_code for path in paths] == [404, 404]

    read_calls = [("read_file", {"path": path}) for path in [*paths, "link.txt"]]
    provider.queue_reply(calls=[*read_calls, ("grep", {"pattern": "marmalade"})])
    events = Events(bob.post("ask", text="diaries", path="diary.txt").text)
    assert [trace["ok"] for trace in events.get_payloads("trace")].count(False) == 3
    assert "marmalade for bob" in provider.get_prompt_text()
    assert "for ann" not in provider.get_prompt_text()


def test_client_disconnect_aborts_model_request_through_proxies(ann, provider):
    provider.queue_reply(*["word ", 0.05] * 1000)
    with ann.client.stream("POST", "eli5/ask", json={"text": "a long story"}) as response:
        assert next(response.iter_lines()) == "event: meta"
    assert provider.client_disconnected.wait(20)


def test_proxies_accept_two_megabyte_body(ann):
    response = ann.post("ask", text="needle", context="hay " * 500_000 + "needle")
    assert Events(response.text).text == "A plain answer."
