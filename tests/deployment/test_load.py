"""Resource usage under sustained load, and request bodies that could exhaust the server's memory."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest

from tests.support.project import PROJECT_ROOT
from tests.support.provider import RESET, Reply
from tests.support.server import Events, Server

MEMORY_PROBE_ARGUMENT = "--ServerApp.jpserver_extensions=tests.deployment.memory_probe=True"
ROUND_COUNT, QUESTIONS_PER_ROUND = 5, 1000
# The allowed growth after the first round, which fills every cache and pool.
MAX_GROWTH = {
    "megabytes": 6,
    "objects": 2000,
    "tasks": 2,
    "threads": 2,
    "sockets": 4,
    "files": 0,
    "children": 0,
}
ANSWER_CHUNKS = ["A plain word. "] * 30
SCENARIOS = {
    "plain": (Reply(ANSWER_CHUNKS), "done"),
    "retained": (Reply(ANSWER_CHUNKS), "done"),
    "tools": (Reply([], calls=[("read_file", {"path": "shop.py"}), ("grep", {"pattern": "price"})]), "done"),
    "unauthorized": (Reply(status=401), 502),
    "reset": (Reply(["Half", 0.05, RESET]), "error"),
    "disconnected": (Reply(["Half", Event()]), "disconnected"),
}

HEADROOM_BYTES = 500_000_000
NESTED_ARRAYS = "[" * 900 + "]" * 900  # near the JSON parser's depth limit
INVALID_BODIES = {
    "unclosed arrays": ("[" * 7_900_000, 400),
    "unclosed objects": ('{"text":' * 900_000, 400),
    "nested text": (f'{{"text": {NESTED_ARRAYS}}}', 400),
    "nested cells": (f'{{"text": "x", "cells": {NESTED_ARRAYS}}}', 400),
    "millions of cells": (json.dumps({"text": "x", "cells": [{}] * 1_900_000}), 413),
    "oversized number": (f'{{"text": {"9" * 7_000_000}}}', 400),
    "oversized highlight": (json.dumps({"text": "x " * 3_900_000}), 413),
    "400 MB": ((b" " * 1_000_000,) * 400, 413),
}


@pytest.fixture(scope="module")
def server(shared_provider, tmp_path_factory):
    variables = shared_provider.variables | {"PYTHONPATH": str(PROJECT_ROOT)}
    with Server(tmp_path_factory.mktemp("load"), MEMORY_PROBE_ARGUMENT, **variables) as server:
        yield server


def select_reply(request):
    if request["messages"][-1]["role"] == "tool":
        return Reply(ANSWER_CHUNKS)
    return next(
        reply for scenario, (reply, _) in SCENARIOS.items() if f"question_{scenario}" in json.dumps(request)
    )


def send_question(server, question_index):
    """Send `look` and `ask` for a unique notebook, as the page does. Return (scenario, outcome)."""
    scenario = list(SCENARIOS)[question_index % len(SCENARIOS)]
    name = f"question_{scenario}_{question_index}"
    sources = [
        *(f"price_{row} = {question_index} * {row}  # in pounds" for row in range(40)),
        f"{name} = price_3",
    ]
    cells = [{"cell_type": "code", "source": source, "outputs": []} for source in sources]
    body = {"text": name, "cells": cells, "path": "shop.py", "details": True}
    if scenario == "retained":
        body |= {"action": "ask", "question": name, "keep": True}
    server.post("look", **body).raise_for_status()
    with server.client.stream("POST", "eli5/ask", json=body) as response:
        if response.status_code != 200:
            return scenario, response.status_code
        return scenario, "disconnected" if scenario == "disconnected" else Events(
            response.read().decode()
        ).names[-1]


@pytest.mark.optin
@pytest.mark.timeout(1800)
def test_resource_usage_is_stable_over_5000_questions(server, provider):
    (server.root / "shop.py").write_text("price = 1\n" * 200)
    outcomes, usage_samples = Counter(), []
    with ThreadPoolExecutor(3) as pool:
        for start_index in range(0, ROUND_COUNT * QUESTIONS_PER_ROUND, QUESTIONS_PER_ROUND):
            provider.reset()
            provider.default = select_reply
            outcomes.update(
                pool.map(
                    lambda question_index: send_question(server, question_index),
                    range(start_index, start_index + QUESTIONS_PER_ROUND),
                )
            )
            usage_samples.append(server.client.get("resource-usage").json())
            print(start_index + QUESTIONS_PER_ROUND, usage_samples[-1])
    assert set(outcomes) == {(scenario, outcome) for scenario, (_, outcome) in SCENARIOS.items()}
    growth = {name: usage_samples[-1][name] - usage_samples[0][name] for name in MAX_GROWTH}
    assert {name: increase for name, increase in growth.items() if increase > MAX_GROWTH[name]} == {}
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def memory_limited_server(server, provider):
    if not hasattr(psutil, "RLIMIT_DATA"):
        pytest.skip("this system cannot limit another process's memory")
    server.ask(text="x")
    process = psutil.Process(server.process.pid)
    limits = process.rlimit(psutil.RLIMIT_DATA)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + HEADROOM_BYTES, limits[1]))
    yield server
    process.rlimit(psutil.RLIMIT_DATA, limits)


@pytest.mark.parametrize("name", INVALID_BODIES)
def test_oversized_or_nested_body_is_rejected_under_memory_limit(memory_limited_server, name):
    body, expected_status = INVALID_BODIES[name]
    response = memory_limited_server.client.post("eli5/ask", content=body)
    assert (response.status_code, response.json()["ok"]) == (expected_status, False)
    assert memory_limited_server.ask(text=name).text == "A plain answer."


@pytest.mark.parametrize("name", ["live", "history", "kernel", "focus", "outputs", "unknown"])
def test_deeply_nested_field_causes_no_server_error(memory_limited_server, name):
    nested_objects = '{"values":' * 900 + "1" + "}" * 900
    mime_bundle = f'{{"application/json": {nested_objects}, "text/plain": {NESTED_ARRAYS}}}'
    output = f'{{"output_type": "display_data", "data": {mime_bundle}}}'
    fields = {
        "history": f'"history": [{nested_objects}]',
        "outputs": f'"cells": [{{"cell_type": "code", "source": {NESTED_ARRAYS}, "outputs": [{output}]}}]',
    }
    body = f'{{"text": "x", {fields.get(name, f"{json.dumps(name)}: {nested_objects}")}}}'
    assert memory_limited_server.client.post("eli5/ask", content=body).status_code in (200, 400)
