"""Ask the evaluation questions through a Jupyter server's HTTP API, and save the answers and timings.

Usage: python -m benchmarks.evaluation.answers SET OUTPUT_NAME [--python PATH] [--only NAME ...]

The `ELI5_*` environment variables select the model; the default provider is the built-in model.
An interrupted run resumes, because a question that already has an answer in the output file is skipped.
"""

import argparse
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

import psutil

type JsonObject = dict[str, Any]

QUESTIONS_DIRECTORY = Path(__file__).parent / "questions"
_RESULTS_DIRECTORY = Path(__file__).parents[1] / "results"
_SETUP_CELL = {"cell_type": "code", "source": "from setup import *", "outputs": []}
_STARTUP_TIMEOUT_S = 120
_REQUEST_TIMEOUT_S = 900
_IDLE_POLL_INTERVAL_S = 0.3


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    process: psutil.Process

    def open_route(self, route: str, body: JsonObject | None = None) -> Any:
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/{route}", data, headers)
        return build_opener(ProxyHandler({})).open(request, timeout=_REQUEST_TIMEOUT_S)

    def get_cpu_seconds(self) -> float:
        """Return the CPU time of the server and its running descendants, which include the model."""
        total = 0.0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:2])
        return total


@contextmanager
def start_server(python: str, **variables: str) -> Iterator[Server]:
    """Run a Jupyter server in an empty directory, with `python` and the environment `variables`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    token = secrets.token_hex()
    with TemporaryDirectory() as root:
        command = [python, "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
        directories = {name: f"{root}/.{name}" for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
        environment = {
            "ELI5_PROVIDER": "local",
            **os.environ,
            **variables,
            **directories,
            "JUPYTER_TOKEN": token,
        }
        process = psutil.Popen(
            [*command, "--port-retries=0"], cwd=root, env=environment, stderr=subprocess.DEVNULL
        )
        try:
            server = Server(f"http://127.0.0.1:{port}", token, process)
            _wait_until_listening(server)
            yield server
        finally:
            process.terminate()
            process.wait()


def _wait_until_listening(server: Server) -> None:
    deadline = time.monotonic() + _STARTUP_TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(URLError), server.open_route("api/status"):
            return
        time.sleep(_IDLE_POLL_INTERVAL_S)
    raise TimeoutError(f"The server did not start in {_STARTUP_TIMEOUT_S} s.")


def build_body(question: JsonObject) -> JsonObject:
    """Return the request body for a table of a questions file."""
    names = ("action", "language", "translate_to", "focus", "history", "question", "cells")
    body = {name: question[name] for name in names if name in question}
    if question.get("is_fragment"):
        # Without a wildcard import, each undefined name would be a mistake.
        body["cells"] = [_SETUP_CELL, *body["cells"]]
        body["focus"] = body["focus"] | {"cell": body["focus"]["cell"] + 1}
    return body | {"text": question.get("selection", ""), "details": True}


def ask_question(server: Server, body: JsonObject) -> JsonObject:
    """Return the answer to `body`, with its wall time and CPU time to the first word and to the end."""
    started_at, initial_cpu_s = time.perf_counter(), server.get_cpu_seconds()

    def get_elapsed() -> JsonObject:
        wall_s, cpu_s = time.perf_counter() - started_at, server.get_cpu_seconds() - initial_cpu_s
        return {"wall_s": round(wall_s, 2), "cpu_s": round(cpu_s, 2)}

    result: JsonObject = {"answer": "", "notices": [], "requests": []}
    try:
        for name, data in _read_events(server, body):
            match name:
                case "text":
                    if "first_word" not in result:
                        result["first_word"] = get_elapsed()
                    result["answer"] += data["text"]
                case "reset" | "trace":
                    result["answer"] = ""
                case "notice":
                    result["notices"].append(data["code"])
                case "sent":
                    result["requests"].append(data["request"]["messages"][-1]["text"])
                case "done":
                    result |= {"model": data["model"], "usage": data["usage"]}
                case "error":
                    result["error"] = data["message"]
    except HTTPError as error:
        result["error"] = error.read().decode()
    return result | {"total": get_elapsed(), "load_average": round(os.getloadavg()[0], 1)}


def _read_events(server: Server, body: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    name = ""
    with server.open_route("eli5/ask", body) as response:
        for line in response:
            field, _, value = line.decode().partition(":")
            if field == "event":
                name = value.strip()
            elif field == "data":
                yield name, json.loads(value)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evaluation.answers", description=__doc__)
    parser.add_argument("question_set", help="the stem of a file in benchmarks/evaluation/questions")
    parser.add_argument("output_name", help="the stem of the JSON file in benchmarks/results")
    parser.add_argument("--python", default=sys.executable, help="the interpreter of the version to evaluate")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the questions to ask, in order")
    options = parser.parse_args()
    questions = tomllib.loads((QUESTIONS_DIRECTORY / f"{options.question_set}.toml").read_text("utf-8"))
    path = _RESULTS_DIRECTORY / f"{options.output_name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    results = json.loads(path.read_text("utf-8")) if path.exists() else {}
    with start_server(options.python) as server:
        for name in options.only or questions:
            if name not in results or "error" in results[name]:
                results[name] = result = ask_question(server, build_body(questions[name]))
                path.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")
                print(f"{name} {result['total']}: {result.get('error') or result['answer']!r}", flush=True)


if __name__ == "__main__":
    main()
