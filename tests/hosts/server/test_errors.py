"""Whatever a provider or a client does, a request has exactly one result and releases its resources."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest

from tests.hosts.server.conftest import save_server_settings
from tests.support.provider import RESET, Reply
from tests.support.server import TOKEN, Events, Server, find_free_port, wait_until

NEVER_SET = threading.Event()
PROVIDER_FAILURES = {
    "hangs": (Reply([NEVER_SET]), 504),
    "hangs mid-answer": (Reply(["Half", NEVER_SET]), "error"),
    "trickles": (Reply(["a", 0.05] * 1000), "error"),
    "sends only comments": (Reply([b": wait\n\n", 0.05] * 1000), 504),
    "only reasons": (Reply(["<think>", *["hm", 0.05] * 1000]), 504),
    "resets mid-answer": (Reply(["Half", 0.1, RESET]), "error"),
    "just stops": (Reply(["Half"], finish=None), "error"),
    "sends garbage": (Reply([b"data: \xff{]\n\n"], finish=None), 502),
    "sends garbage mid-answer": (Reply(["Half", b"data: [1, 2\n\n"], finish=None), "error"),
    "says nothing": (Reply(["  "]), 502),
    "never ends": (Reply(["words " * 1000] * 100_000), "done"),
}


@pytest.mark.parametrize("failure_name", PROVIDER_FAILURES)
def test_a_provider_failure_ends_in_one_status_or_event(server, provider, failure_name):
    provider.default, expected_result = PROVIDER_FAILURES[failure_name]
    is_slow = expected_result == 504 or failure_name in ("trickles", "hangs mid-answer")
    save_server_settings(server, max_concurrent=1, timeout_s=1 if is_slow else 30)
    response = server.post("ask", text="x")
    if isinstance(expected_result, int):
        assert (response.status_code, response.json()["ok"]) == (expected_result, False)
    else:
        names = Events(response.text).names
        assert [name for name in names if name in ("done", "error")] == [expected_result] == names[-1:]
    if is_slow or expected_result == "done":
        assert provider.client_disconnected.wait(20)
    provider.default = Reply()
    save_server_settings(server, max_concurrent=1)
    assert server.ask(text="x").text == "A plain answer."


def test_a_slow_model_starts_the_stream_and_sends_heartbeats(server, provider):
    resume_event = threading.Event()
    provider.queue_reply(resume_event, "Late.")
    with server.client.stream("POST", "eli5/ask", json={"text": "x"}) as response:
        lines = response.iter_lines()
        assert next(lines) == "event: meta"
        assert any(line.startswith(":") for line in lines)
        resume_event.set()
        assert "event: done" in list(lines)


def test_a_client_may_disconnect_at_any_point(server, provider):
    save_server_settings(server, max_concurrent=1)
    provider.default = Reply([0.05, "First", NEVER_SET])
    url, body = urlsplit(server.url), json.dumps({"text": "x"})
    request = (
        f"POST {url.path}eli5/ask HTTP/1.1\r\nHost: {url.netloc}\r\nAuthorization: token {TOKEN}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
    log_offset = len(server.log.read_text())
    for sent_bytes, read_bytes in [(20, 0), (len(request) - 3, 0), (len(request), 0), (len(request), 1)] * 3:
        with socket.create_connection((url.hostname, url.port)) as client:
            client.sendall(request[:sent_bytes])
            client.recv(read_bytes) if read_bytes else None
    provider.default = Reply()
    assert wait_until(lambda: server.post("ask", text="x").status_code == 200)

    def list_provider_connections():
        connections = psutil.Process(server.process.pid).net_connections()
        return [c for c in connections if c.raddr and c.raddr.port == urlsplit(provider.url).port]

    assert wait_until(lambda: len(list_provider_connections()) <= 4)
    assert "Traceback" not in server.log.read_text()[log_offset:]


def test_fifty_clients_get_an_answer_or_a_429_and_do_not_block_saving(server, provider):
    resume_event = threading.Event()
    provider.default = Reply(["First", resume_event, " last"])
    with ThreadPoolExecutor(50) as pool:
        futures = [pool.submit(server.post, "ask", text=f"word {number}") for number in range(50)]
        wait_until(lambda: sum(future.done() for future in futures) == 46)
        note = {"type": "file", "format": "text", "content": "saved"}
        assert server.client.put("api/contents/note.txt", json=note).status_code == 201
        resume_event.set()
        responses = [future.result() for future in futures]
    assert sorted(response.status_code for response in responses) == [200] * 4 + [429] * 46
    assert [Events(r.text).text for r in responses if r.status_code == 200] == ["First last"] * 4


def test_an_oversize_body_is_never_held_in_memory(server):
    process = psutil.Process(server.process.pid)
    server.ask(text="x")
    before = peak = process.memory_info().rss

    def generate_chunks():
        nonlocal peak
        for _ in range(200):
            peak = max(peak, process.memory_info().rss)
            yield b" " * 1_000_000

    assert server.client.post("eli5/ask", content=generate_chunks()).status_code == 413
    assert peak - before < 40_000_000


def test_an_unreachable_provider_is_named(tmp_path):
    url = f"127.0.0.1:{find_free_port()}"
    variables = {
        "ELI5_PROVIDER": "openai-compatible",
        "ELI5_BASE_URL": f"http://{url}/v1",
        "ELI5_MODEL": "m",
    }
    with Server(tmp_path, **variables) as server:
        assert server.client.get("eli5/health").json()["listed"] is False
        response = server.post("ask", text="x")
    assert (response.status_code, url in response.json()["error"]) == (502, True)


def test_shutdown_ends_running_answers(tmp_path, provider):
    provider.queue_reply("Half", NEVER_SET)
    server = Server(tmp_path, **provider.variables)
    with server, server.client.stream("POST", "eli5/ask", json={"text": "x"}) as response:
        server.process.terminate()
        assert Events(response.read().decode()).names == ["meta", "text", "error"]
        assert server.process.wait(30) == 0
    assert provider.client_disconnected.wait(20)
