"""`ask` and `btw`: the snapshot, and retained answers."""

import json
import re
import threading

import httpx2 as httpx
import pytest

from tests.hosts.server.conftest import save_server_settings
from tests.support.builders import build_failed_cell
from tests.support.notebooks import cell, error, write_notebook
from tests.support.server import Events, wait_until

ANSWER_ID = "0123456789abcdef"


def build_large_notebook():
    cells = [
        cell(f"step_{number} = run({number})  # {'pad ' * 20}", "out " * 2000) for number in range(1, 2001)
    ]
    cells[0] = cell("# Rainfall study", kind="markdown")
    cells[99] = cell("1 / 0", error("ZeroDivisionError", "division by zero"))
    cells[299] = cell("threshold_mm = 41.5")
    return cells


def test_a_large_notebook_includes_relevant_cells_and_counts_the_omitted(server, provider):
    write_notebook(server.root / "big.ipynb", *build_large_notebook())
    body = {"action": "ask", "path": "big.ipynb", "focus": {"cell": 1500}}
    body["question"] = "What is threshold_mm, and what does cell 700 do?"
    events = server.ask(**body, details=True)
    sent = provider.get_prompt_text()
    for expected_text in (
        "Rainfall study",
        "ZeroDivisionError",
        "step_1499 ",
        "step_1501 ",
        "41.5",
        "step_700 ",
    ):
        assert expected_text in sent
    assert "step_900 " not in sent
    assert "cells 2-99 left out" in sent
    assert len(sent) < 96_000

    card = server.post("snapshot", **body, details=True).json()
    assert card["sent"] == events.get_payloads("sent")[0]["request"]
    assert (card["cells"], card["errors"]) == ({"code": 1999, "markdown": 1, "raw": 0}, 1)
    assert card["omitted"]["cells"] == 2000 - len(
        re.findall(r"^## cell \d+.*, (?:code|markdown)$", sent, re.M)
    )
    assert card["omitted"]["clipped"] > 100
    assert 0.7 * card["budget"] < card["chars"] <= card["budget"]
    assert len(provider.requests) == 1


def test_the_nearest_error_comes_with_its_cause_and_nothing_from_files(server, provider):
    (server.root / "helpers.py").write_text("def tidy(): ...")
    cells = [
        cell("total = 1"),
        *(build_failed_cell(name, "NameError", f"name '{name}' is not defined") for name in ("totl", "tidy")),
    ]
    for active in (1, 3):
        server.ask(action="ask", question="Why?", cells=cells, focus={"cell": active}, path="helpers.py")
    assert (
        "About the error in cell 2: `totl` is not defined. A name spelled almost"
        in provider.get_prompt_text(0)
    )
    assert "About the error in cell 3: No cell of this notebook defines" in provider.get_prompt_text(1)
    assert "def tidy" not in provider.get_prompt_text(1)


def test_two_btw_questions_share_their_prefix(server, provider):
    cells = [cell("a = 1"), cell("b = 2", "two"), cell("")]
    server.ask(action="btw", question="first?", cells=cells, focus={"cell": 3}, kernel={"status": "busy"})
    server.ask(action="btw", question="second?", cells=cells, focus={"cell": 1}, kernel={"status": "idle"})
    first, second = (request["messages"] for request in provider.requests)
    assert first[:-1] == second[:-1]
    assert "b = 2" in json.dumps(first[:-1])
    assert second[-1]["content"].endswith("second?")


def test_a_btw_question_is_neither_retained_nor_logged(server, provider):
    provider.queue_reply("zebra answer")
    events = server.ask(
        action="btw", question="zebra question?", keep=True, history=[{"role": "user", "content": "old"}]
    )
    assert "id" not in events[0][1]
    assert "old" not in provider.get_prompt_text().split()
    provider.queue_reply(status=400)
    assert server.post("ask", action="btw", question="zebra question?").status_code == 502
    assert "502 POST" in wait_until(lambda: "502 POST" in server.log.read_text() and server.log.read_text())
    assert "zebra" not in server.log.read_text()


def test_a_retained_answer_resumes_at_an_event_index(server, provider):
    resume_event = threading.Event()
    provider.queue_reply("One ", resume_event, "two ", "three.")
    with server.client.stream(
        "POST", "eli5/ask", json={"action": "ask", "question": "?", "keep": True}
    ) as response:
        answer_id = json.loads(next(line for line in response.iter_lines() if line.startswith("data"))[6:])[
            "id"
        ]
    with server.client.stream("GET", f"eli5/answers/{answer_id}?from=2") as response:
        resume_event.set()
        rest = Events(response.read().decode())
    assert (rest.text, rest.names[-1]) == ("two three.", "done")
    assert Events(server.client.get(f"eli5/answers/{answer_id}").text).text == "One two three."
    assert server.client.get(f"eli5/answers/{answer_id}?from=-1").status_code == 400
    assert server.client.get("eli5/answers/unknown").status_code == 404


def test_a_retained_answer_can_be_stopped_before_its_first_chunk(server, provider):
    provider.queue_reply(threading.Event())
    body = {"action": "ask", "question": "?", "keep": True, "keep_id": ANSWER_ID}
    with pytest.raises(httpx.ReadTimeout):
        server.client.post("eli5/ask", json=body, timeout=0.3)
    wait_until(lambda: provider.requests)
    assert not provider.client_disconnected.is_set()
    assert server.client.delete(f"eli5/answers/{ANSWER_ID}").status_code == 200
    assert provider.client_disconnected.wait(20)
    assert server.client.get(f"eli5/answers/{ANSWER_ID}").status_code == 409


def test_the_oldest_answer_is_evicted_first(server, provider):
    save_server_settings(server, max_snapshot_chars=200)
    ids = [server.ask(action="ask", question="?", keep=True)[0][1]["id"] for _ in range(101)]
    assert wait_until(lambda: server.client.get(f"eli5/answers/{ids[0]}").status_code == 404)
    assert server.client.get(f"eli5/answers/{ids[1]}").status_code == 200


def test_the_snapshot_counts_omitted_images(server):
    plot = {"output_type": "display_data", "data": {"image/png": ""}}
    card = server.post("snapshot", cells=[cell("plot()", plot, plot, count=1)]).json()
    assert (card["omitted"]["images"], card["isHistoryComplete"]) == (2, False)


def test_check_takes_a_path_or_cells(server):
    write_notebook(server.root / "a.ipynb", cell("x = 1"))
    assert server.post("check", path="a.ipynb").json() == {"findings": []}
    assert server.post("check", cells=[cell("x = 1")]).json() == {"findings": []}
    assert server.post("check").status_code == 400
