"""Run DSH in a child process with an isolated home directory, no telemetry and a scripted model."""

import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path
from uuid import uuid4

import httpx2
import psutil
import pytest
import zstandard

from tests.support.dsh.install import find_installed_command
from tests.support.server import Events, build_isolated_environment, find_free_port, wait_until

KEY = "plain-words-that-open-the-model"  # matches no masking pattern


def require_dsh_command():
    """Return the path of `dsh`. If it is missing, skip with a warning, or fail in CI."""
    if command := find_installed_command():
        return command
    message = "DSH TESTS DID NOT RUN: DSH is not installed. Try `python tests/support/dsh/install.py`."
    if os.environ.get("CI"):
        pytest.fail(message)
    warnings.warn(message, stacklevel=1)
    pytest.skip(message)


class Dsh:
    """A DSH process, used as a context manager. `rows` are applied after all other patches."""

    def __init__(self, directory, provider, *rows, **variables):
        self._command, self.provider, self.directory = require_dsh_command(), provider, directory
        self.home, self.output = directory / "dsh", directory / "dsh.log"
        self.url = f"http://127.0.0.1:{find_free_port()}/"
        self.client = httpx2.Client(base_url=self.url, trust_env=False, timeout=60)
        (directory / "documents").mkdir(parents=True, exist_ok=True)
        base_environment = build_isolated_environment(directory)
        self.environment = {
            **{
                name: value
                for name, value in base_environment.items()
                if not name.startswith(("DSH_", "DEEPSEEK_"))
            },
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": provider.url.removesuffix("/v1"),
            "DEEPSEEK_API_KEY": KEY,
            "NODE_OPTIONS": f"--require {json.dumps(str(Path(__file__).with_name('wheel-fix.cjs')))}",
            **variables,
        }
        disabled_plugins = ("session-telemetry-otel", "office-to-pdf", "session-title-llm")
        self._rows = [
            *({"id": name, "disabled": True} for name in disabled_plugins),
            {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}},
            {"id": "workspace-controller", "config": {"documentsDirectory": str(directory / "documents")}},
            *rows,
        ]

    def set_up(self, *arguments):
        """Run `jupyter eli5 dsh`."""
        command = [Path(sys.executable).with_name("jupyter-eli5"), "dsh", *arguments]
        subprocess.run(command, env=self.environment, check=True, capture_output=True)
        return self

    def start(self, *patches):
        rows = self.directory / "rows.yml"
        rows.write_text(json.dumps(self._rows))
        options = [option for patch in (*patches, rows) for option in ("--patch", str(patch))]
        command = [self._command, "web", *options, "--no-open", "--port", str(httpx2.URL(self.url).port)]
        with self.output.open("wb") as output:
            self.process = subprocess.Popen(
                command, cwd=self.directory, env=self.environment, stdout=output, stderr=output
            )
        self.sign_in_url = wait_until(self._read_sign_in_url, 90)
        assert self.client.get(self.sign_in_url).status_code == 303
        return self

    def _read_sign_in_url(self):
        assert self.process.poll() is None, self.output.read_text()
        match = re.search(r"(http://\S+token=\S+)\s", self.output.read_text())
        return match and match[1]

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.client.close()

    def list_plugin_processes(self):
        """Return the plugin's Python processes under this DSH process."""
        child_processes = psutil.Process(self.process.pid).children()
        running_processes = [child for child in child_processes if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in running_processes if "eli5_jupyter.hosts.dsh" in child.cmdline()]

    def call(self, method, **request):
        """Call `method` of DSH's API and return its value."""
        return self.call_with_arguments(method, {"request": request})

    def call_with_arguments(self, method, arguments):
        envelope = {"type": "client-request", "rpcId": str(uuid4()), "method": method}
        reply = self.client.post(f"api/{method}", json=envelope | {"payload": {"args": arguments}})
        assert reply.json()["result"]["ok"], reply.text
        return reply.json()["result"]["value"]

    def create_conversation(self, root):
        root.mkdir(parents=True, exist_ok=True)
        workspace = self.call("workspace/create", path=str(root))["workspace"]["workspaceId"]
        return Conversation(self, self.call("session/create", workspaceId=workspace)["sessionId"], root)


class Conversation:
    def __init__(self, dsh, session, root):
        self.dsh, self.id, self.root = dsh, session, root

    def send(self, text, *extra_content):
        content = [{"type": "text", "text": text}, *extra_content]
        self.dsh.call(
            "session/prompt", requestId=str(uuid4()), sessionId=self.id, mode="queue", content=content
        )

    def run_turn(self, text, *extra_content):
        """Send a message to the agent and wait for its turn to end."""
        initial_turn_count = self.count_completed_turns()
        self.send(text, *extra_content)
        wait_until(lambda: self.count_completed_turns() > initial_turn_count, 60)

    def execute_command(self, line):
        self.dsh.call_with_arguments(
            "commands/execute", {"agentId": self.id, "line": line, "submittedAttachments": []}
        )

    def count_completed_turns(self):
        return self.read_log().count('"turn/end"')

    @property
    def log_path(self):
        return next(self.dsh.home.glob(f"sessions/*/{self.id}/session.v*.jsonl.zstd"), None)

    def read_log(self):
        if not self.log_path:
            return ""
        stream = zstandard.ZstdDecompressor().stream_reader(
            self.log_path.read_bytes(), read_across_frames=True
        )
        return stream.read().decode(errors="replace")

    def post(self, route, **body):
        return self.dsh.client.post(f"eli5/{route}", json={"session": self.id, **body})

    def stream(self, **body):
        return self.dsh.client.stream("POST", "eli5/ask", json={"session": self.id, **body})

    def ask(self, **body):
        response = self.post("ask", **body)
        assert response.status_code == 200, response.text
        return Events(response.text)

    def get_snapshot_details(self, **body):
        response = self.post("snapshot", **body)
        assert response.status_code == 200, response.text
        return {line["label"]: line["value"] for line in response.json()["details"]}
