"""The routes under `/eli5/` in real DSH."""

import threading
from uuid import uuid4

import httpx2 as httpx
import pytest

from tests.support.dsh.harness import KEY
from tests.support.dsh.messages import Thinking
from tests.support.provider import Reply
from tests.support.server import Events, wait_until

ROUTES = [
    *(("POST", route) for route in ("ask", "look", "snapshot", "merge")),
    *(("GET", route) for route in ("health", "answers/abc", "static/dsh.js")),
    ("DELETE", "answers/abc"),
]


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_every_route_needs_the_cookie_and_the_same_origin(dsh, model, method, route):
    with httpx.Client(base_url=dsh.url, trust_env=False) as anonymous_client:
        assert anonymous_client.request(method, f"eli5/{route}", json={"text": "x"}).status_code == 401
    foreign = {"origin": "http://other.example"}
    assert dsh.client.request(method, f"eli5/{route}", json={"text": "x"}, headers=foreign).status_code == 403
    assert not model.requests


@pytest.mark.parametrize("route", ["setup", "models", "test", "choose", "download"])
def test_model_setup_routes_are_absent(empty_conversation, route):
    assert empty_conversation.post(route, provider="local").status_code == 404


def test_only_the_bundles_are_served_and_they_revalidate(dsh):
    first = dsh.client.get("eli5/static/dsh.js")
    again = dsh.client.get("eli5/static/dsh.js", headers={"if-none-match": first.headers["etag"]})
    assert (first.status_code, again.status_code) == (200, 304)
    assert dsh.client.get("eli5/static/..%2Fpackage.json").status_code == 404


def test_the_model_is_dshs_and_never_the_one_chosen_in_jupyter(empty_conversation, model, provider):
    model.queue_reply(Thinking("private musings"), "A plain answer.")
    response = empty_conversation.post("ask", text="whose model")
    events = Events(response.text)
    assert response.headers["x-eli5-model"] == "deepseek-official/deepseek-flash"
    assert events.names == ["meta", "text", "done"]
    assert "musings" not in response.text
    assert events.get_payloads("done")[0]["usage"] == {"input": 130, "output": 20, "cached": 30}
    request = model.requests[0]
    assert (request["max_tokens"], request["thinking"]) == (1200, {"type": "disabled"})
    assert "dsh_session_log" not in request
    assert KEY in str(model.request_headers[0])
    assert not provider.requests
    assert empty_conversation.dsh.client.get("eli5/health").json()["model"] == "deepseek-flash"


def test_the_model_follows_the_conversation(empty_conversation, model):
    route = {"provider": "deepseek-official", "model": "deepseek-v4-pro"}
    empty_conversation.dsh.call("session/selectModel", sessionId=empty_conversation.id, **route)
    try:
        empty_conversation.ask(text="which route")
    finally:  # DSH also makes a choice its default
        empty_conversation.dsh.call(
            "session/selectModel", sessionId=empty_conversation.id, **route | {"model": "deepseek-flash"}
        )
    assert model.requests[0]["model"] == "deepseek-v4-pro"


def test_look_and_snapshot_call_no_model(chat, model):
    assert "cart.py:1" in chat.post("look", text="total").json()["facts"][0]["text"]
    assert chat.get_snapshot_details()["Agent"] == "idle"
    assert not model.requests


def test_tools_are_rooted_at_the_conversation_whatever_the_body_says(empty_conversation, model, tmp_path):
    (tmp_path / "outside.txt").write_text("outside the root")
    (empty_conversation.root / "notes.txt").write_text(f"it opens with {KEY}")
    paths = ["cart.py", "../outside.txt", "outside.txt", "notes.txt"]
    model.queue_reply(Thinking("signed musings"), calls=[("read_file", {"path": path}) for path in paths])
    events = empty_conversation.ask(text="total", **dict.fromkeys(["path", "root", "cwd"], str(tmp_path)))
    assert [trace["ok"] for trace in events.get_payloads("trace")] == [True, False, False, True]
    assert "sum(prices)" in model.get_request_json()
    assert "it opens with [MASKED]" in model.get_request_json()
    assert "outside the root" not in model.get_request_json()
    assert '"signature": "signed"' in model.get_request_json()


def test_the_snapshot_holds_the_conversation_but_no_reasoning(chat, model):
    chat.ask(action="ask", question="What went wrong?")
    sent = model.get_prompt_text()
    parts = [
        "DeepSeek Harness",
        "Why does the cart crash?",
        "sum(prices)",
        "gone.py",
        "idempotent",
        "went wrong?",
    ]
    assert sorted(parts, key=sent.index) == parts
    assert "private musings" not in model.get_request_json()
    assert not model.requests[0].get("tools")
    details = chat.get_snapshot_details()
    assert details["Messages"] == "1 yours, 2 the agent's, 1 added by DSH"
    assert details["Tool results"] == "2, 1 failed"
    assert details["Tokens"] == "260 in (60 cached), 40 out"
    assert chat.get_snapshot_details(locale="zh-CN")["工具结果"] == "2 个，1 个失败"


def test_an_unfinished_tool_step_is_omitted(empty_conversation, model):
    question = {"id": "size", "question": "Which basket?"}
    model.queue_reply("Half a thought.", calls=[("ask_user_question", {"questions": [question]})])
    empty_conversation.send("Fix the cart.")
    wait_until(lambda: "1 unfinished" in empty_conversation.get_snapshot_details().get("Left out", ""))
    assert empty_conversation.get_snapshot_details()["Agent"] == "working"
    empty_conversation.ask(action="btw", question="What now?")
    assert "Fix the cart." in model.get_prompt_text()
    assert "still working" in model.get_prompt_text()
    assert "Which basket?" not in model.get_request_json()
    assert "Half a thought." not in model.get_request_json()


def test_the_card_shows_todos_goal_and_compactions(empty_conversation, model):
    todos = [{"content": "find it", "status": "completed"}, {"content": "fix it", "status": "pending"}]
    model.queue_reply("word " * 3000, calls=[("todo_write", {"todos": todos})])
    empty_conversation.run_turn("Plan the work.")
    assert empty_conversation.get_snapshot_details()["To-dos"] == "1 of 2 done"

    empty_conversation.run_turn("Go on.")
    model.queue_reply("All that came before, in short.")
    empty_conversation.execute_command("/compact")
    wait_until(lambda: empty_conversation.get_snapshot_details()["Compactions"] == "1")
    empty_conversation.ask(action="btw", question="So far?")
    assert (
        "All that came before, in short."
        in model.get_prompt_text().partition("## Summary of earlier messages")[2]
    )

    model.default = Reply([threading.Event()])
    empty_conversation.execute_command("/goal Mend the cart")
    wait_until(lambda: empty_conversation.get_snapshot_details().get("Goal") == "(active) Mend the cart")
    empty_conversation.execute_command("/goal clear")
    empty_conversation.dsh.call("session/cancel", sessionId=empty_conversation.id)


def test_a_long_selection_is_truncated_within_one_message_and_rejected_across_several(
    empty_conversation, model
):
    text = "a line of the log\n" * 300 + "ValueError: the needle\n" + "a line of the log\n" * 300
    error_response = empty_conversation.post("ask", text=text)
    assert error_response.status_code == 413
    assert "Ask the conversation" in error_response.json()["error"]
    assert "trimmed" in [
        notice["code"] for notice in empty_conversation.ask(text=text, inMessage=True).get_payloads("notice")
    ]
    assert "the needle" in model.get_prompt_text()


@pytest.mark.parametrize(
    ("content", "status", "expected_message"),
    [
        ("{", 400, "not a JSON object"),
        ('{"text": "x", "session": 7}', 400, "`session`"),
        ('{"action": "btw", "question": "x"}', 400, "`session`"),
        ('{"text": "x", "session": "session-unknown"}', 404, "no conversation 'session-unknown'"),
        (" " * 8_000_001, 413, "max_body_bytes"),
    ],
    ids=range(5),
)
def test_bad_requests_are_named(dsh, model, content, status, expected_message):
    response = dsh.client.post("eli5/ask", content=content)
    assert response.status_code == status
    assert expected_message in response.json()["error"]
    assert not model.requests


def test_a_wrong_key_is_named_and_not_repeated(empty_conversation, model):
    model.queue_reply(status=401, error={"error": {"message": f"no such key: {KEY}"}})
    response = empty_conversation.post("ask", text="wrong key")
    assert response.status_code == 502
    assert "DSH's settings" in response.json()["error"]
    assert KEY not in response.text
    assert len(model.requests) == 1


def test_a_transient_failure_is_retried(empty_conversation, model):
    model.queue_reply(status=529, headers={"retry-after": "0"})
    assert empty_conversation.ask(text="overloaded").text == "A plain answer."


def test_a_context_length_error_shrinks_the_prompt(chat, model):
    model.queue_reply(
        status=400, error={"error": {"message": "This model's maximum context length is exceeded"}}
    )
    assert chat.ask(action="btw", question="Too long?").text == "A plain answer."
    assert len(model.get_prompt_text(1)) < len(model.get_prompt_text(0))


def test_an_answer_that_is_truncated_or_interrupted_is_reported(empty_conversation, model):
    model.queue_reply("The start", finish="length")
    assert [notice["code"] for notice in empty_conversation.ask(text="cut").get_payloads("notice")] == [
        "length"
    ]
    model.queue_reply("The start", finish=None)
    assert "broke off" in empty_conversation.ask(text="broken").get_payloads("error")[0]["message"]


def test_a_disconnect_aborts_the_model_call(empty_conversation, model):
    model.queue_reply("The start. ", threading.Event())
    with empty_conversation.stream(text="leaving") as response:
        assert next(response.iter_lines()) == "event: meta"
    assert model.client_disconnected.wait(20)


def test_a_retained_answer_is_resumed_or_stopped(empty_conversation, model):
    client, resume_event = empty_conversation.dsh.client, threading.Event()
    resumed, stopped = uuid4().hex, uuid4().hex
    for answer_id, gate in ((resumed, resume_event), (stopped, threading.Event())):
        model.queue_reply("One. ", gate, "Two.")
        with empty_conversation.stream(action="ask", question=answer_id, keep=True, keep_id=answer_id):
            pass
    resume_event.set()
    assert Events(client.get(f"eli5/answers/{resumed}?from=1").text).text == "One. Two."
    assert Events(client.get(f"eli5/answers/{resumed}?from=99").text) == []
    assert not model.client_disconnected.is_set()
    assert client.delete(f"eli5/answers/{stopped}").json() == {"ok": True}
    assert model.client_disconnected.wait(20)
    assert client.get(f"eli5/answers/{uuid4().hex}").status_code == 404
