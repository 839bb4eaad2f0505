"""A real Jupyter server in a subprocess, with a temporary home directory."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2 as httpx

TOKEN = "test-token-5f1c9a7e3b"
# Disable local model server discovery, and limit the built-in model to one thread.
TEST_VARIABLES = {"ELI5_LOCAL_SERVERS": "none", "ELI5_LOCAL_THREADS": "1", "ELI5_LOCAL_NICE": "0"}


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until(predicate, timeout_s=20):
    """Poll `predicate` and return its first truthy result. Fail after `timeout_s`."""
    deadline = time.monotonic() + timeout_s
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"`predicate` was still false after timeout_s={timeout_s}"
        time.sleep(0.03)
    return result


def is_responding(url):
    """Return whether a GET of `url` gets a response, of any status."""
    try:
        httpx.get(url, trust_env=False)
    except httpx.TransportError:
        return False
    return True


def build_isolated_environment(home, **variables):
    """Return `os.environ` without settings, API keys and proxies, plus `variables`. `HF_HOME` is shared."""
    inherited_variables = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("ELI5_", "JUPYTER", "IPYTHON", "XDG_", "OLLAMA", "PYTEST"))
        and not name.upper().endswith(("_API_KEY", "_PROXY"))
    }
    inherited_variables.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return (
        inherited_variables
        | TEST_VARIABLES
        | {"HOME": str(home), "USERPROFILE": str(home), "PATH": path}
        | variables
    )


class Server:
    """A context manager. `module` is `jupyter_server`, `jupyterlab` or `notebook`."""

    def __init__(
        self, directory, *arguments, module="jupyter_server", base_url="/", python=None, **variables
    ):
        self.home, self.root, self.log = directory / "home", directory / "root", directory / "server.log"
        for path in (self.home, self.root):
            path.mkdir(parents=True, exist_ok=True)
        port = find_free_port()
        self.url = f"http://127.0.0.1:{port}{base_url}"
        self.client = httpx.Client(
            base_url=self.url, headers={"authorization": f"token {TOKEN}"}, trust_env=False, timeout=60
        )
        self.environment = build_isolated_environment(self.home, **variables)
        self._command = [
            *(str(python or sys.executable), "-m", module, "--no-browser", "--allow-root", "--ip=127.0.0.1"),
            *(f"--port={port}", "--ServerApp.port_retries=0", f"--ServerApp.base_url={base_url}"),
            *(f"--IdentityProvider.token={TOKEN}", f"--ServerApp.root_dir={self.root}"),
            # Disable JupyterLab's network requests for news, updates and extensions.
            *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            *arguments,
        ]

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.root, env=self.environment, stdout=log, stderr=log
            )
        wait_until(self._is_ready, 90)
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.client.get("api/status").status_code == 200
        except httpx.TransportError:
            return False

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
        self.client.close()

    def post(self, route, **body):
        return self.client.post(f"eli5/{route}", json=body)

    def ask(self, **body):
        response = self.post("ask", **body)
        assert response.status_code == 200, response.text
        return Events(response.text)


class Events(list):
    """The `(name, data)` pairs in an event stream."""

    def __init__(self, stream):
        for block in stream.split("\n\n"):
            fields = dict(line.split(": ", 1) for line in block.split("\n") if line and line[0] != ":")
            if fields:
                self.append((fields["event"], json.loads(fields["data"])))

    @property
    def names(self):
        return [name for name, _ in self]

    @property
    def text(self):
        return "".join(data["text"] for data in self.get_payloads("text"))

    def get_payloads(self, name):
        return [data for event_name, data in self if event_name == name]
