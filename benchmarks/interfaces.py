"""The latency of every scenario through HTTP, Python, the CLI, the magics, the widget and DSH."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.dsh.harness import Dsh
from tests.support.dsh.install import find_installed_command
from tests.support.dsh.messages import MessagesProvider
from tests.support.kernel import Kernel
from tests.support.project import PROJECT_ROOT
from tests.support.provider import Provider
from tests.support.server import Server, build_isolated_environment

from .inputs import END_MARKER, HIGHLIGHT_TEXT, NOTEBOOK_NAME, SCALES, SCENARIOS, Scenario
from .table import print_table
from .timing import measure_elapsed_ms

# Sets up a scenario. Returns a function that sends the question, or None if the scenario is unsupported.
Interface = Callable[[Scenario, Path], Callable[[], str] | None]


def build_monitored_server_options(model: Provider) -> tuple[str, dict[str, str]]:
    """Return the server argument and variables that enable `heartbeat` and disable the answer cache."""
    variables = model.variables | {"ELI5_CACHE_ENTRIES": "0", "PYTHONPATH": str(PROJECT_ROOT)}
    return "--ServerApp.jpserver_extensions=benchmarks.heartbeat=True", variables


def get_max_loop_lag_ms(server: Server) -> float:
    return float(server.client.get("loop-lag").json()["ms"])


class Interfaces:
    def __init__(self, directory: Path, stack: ExitStack) -> None:
        self._model, self._dsh_model = Provider(), MessagesProvider()
        stack.callback(self._model.close)
        stack.callback(self._dsh_model.close)
        argument, variables = build_monitored_server_options(self._model)
        self.server = stack.enter_context(Server(directory, argument, **variables))
        self._environment = build_isolated_environment(directory / "home", **variables)
        self._kernel = stack.enter_context(Kernel(directory, **self._model.variables))
        self._widget_id = self._kernel.run("import os, eli5_jupyter\n%load_ext eli5_jupyter").widget
        self.by_name: dict[str, Interface] = {
            "HTTP": self._prepare_http,
            "Python": self._prepare_python,
            "Shell": self._prepare_shell,
            "Magics": self._prepare_magics,
            "Widget": self._prepare_widget,
        }
        if find_installed_command():
            self._dsh = stack.enter_context(Dsh(directory / "dsh", self._dsh_model).set_up().start())
            self.by_name["DSH"] = self._prepare_dsh

    def measure_latency_ms(self, interface: Interface, scenario: Scenario, root: Path) -> float | None:
        if not (send_question := interface(scenario, root)):
            return None
        for model in (self._model, self._dsh_model):
            model.reset()
            model.queue.extend(scenario.replies)
        answers = []
        elapsed_ms = measure_elapsed_ms(lambda: answers.append(send_question()))
        assert END_MARKER in answers[0], answers[0][-2000:]
        return elapsed_ms

    def _prepare_http(self, scenario: Scenario, root: Path) -> Callable[[], str] | None:
        path = f"{root.name}/{NOTEBOOK_NAME}"
        return (
            None if scenario.setup_code else lambda: self.server.post("ask", path=path, **scenario.body).text
        )

    def _prepare_python(self, scenario: Scenario, root: Path) -> Callable[[], str] | None:
        source = f"print(eli5_jupyter.ask(notebook={str(root / NOTEBOOK_NAME)!r}, **{scenario.body!r}))"
        return None if scenario.setup_code else lambda: self._kernel.run(source).stream_text

    def _prepare_shell(self, scenario: Scenario, root: Path) -> Callable[[], str] | None:
        arguments = ["--action=ask", scenario.question] if scenario.question else [HIGHLIGHT_TEXT]
        command = [
            Path(sys.executable).with_name("jupyter-eli5"),
            "ask",
            "-n",
            root / NOTEBOOK_NAME,
            *arguments,
        ]
        if scenario.setup_code or scenario.history_turn_count:
            return None
        return lambda: subprocess.check_output(
            command, env=self._environment, stderr=subprocess.STDOUT, text=True
        )

    def _reset_kernel(self, scenario: Scenario, root: Path) -> None:
        self._kernel.run(f"%reset -f\nimport os, eli5_jupyter\n{scenario.setup_code}")
        self._kernel.run(f"os.environ['JPY_SESSION_NAME'] = {str(root / NOTEBOOK_NAME)!r}")

    def _prepare_magics(self, scenario: Scenario, root: Path) -> Callable[[], str] | None:
        self._reset_kernel(scenario, root)
        line = f"%btw {scenario.question}" if scenario.question else f"%eli5 {HIGHLIGHT_TEXT}"
        return (
            None
            if scenario.history_turn_count
            else lambda: self._kernel.run(line).last_mime_bundle["text/markdown"]
        )

    def _prepare_widget(self, scenario: Scenario, root: Path) -> Callable[[], str]:
        self._reset_kernel(scenario, root)

        def send_question() -> str:
            start_index = len(self._kernel.iopub_messages)
            self._kernel.call_route(self._widget_id, "ask", **scenario.body)
            return json.dumps([message["content"] for message in self._kernel.iopub_messages[start_index:]])

        return send_question

    def _prepare_dsh(self, scenario: Scenario, root: Path) -> Callable[[], str] | None:
        """DSH has no cells or kernel, so those scenarios are skipped. History is sent as agent turns."""
        if scenario.cells or scenario.setup_code:
            return None
        conversation = self._dsh.create_conversation(root)
        for _ in range(scenario.history_turn_count or 1):
            conversation.run_turn(f"The accuracy is {HIGHLIGHT_TEXT}.")
        return lambda: conversation.post("ask", **scenario.body).text


def _measure_rows(interfaces: Interfaces) -> Iterator[list[str]]:
    for index, (name, build_scenario) in enumerate(
        {"A short notebook": lambda scale: Scenario(), **SCENARIOS}.items()
    ):
        measurements = []
        for scale in SCALES:
            scenario, root = build_scenario(scale), interfaces.server.root / f"scenario{index}x{scale}"
            scenario.write_workspace(root)
            get_max_loop_lag_ms(interfaces.server)
            latencies = [
                interfaces.measure_latency_ms(interface, scenario, root)
                for interface in interfaces.by_name.values()
            ]
            measurements.append([*latencies, latencies[0] and get_max_loop_lag_ms(interfaces.server)])
        pairs = zip(*measurements, strict=True)
        yield [
            name,
            *("" if typical is None else f"{typical:,.0f} / {large:,.0f}" for typical, large in pairs),
        ]


def main() -> None:
    with TemporaryDirectory() as directory, ExitStack() as stack:
        interfaces = Interfaces(Path(directory), stack)
        print_table(
            ["Scenario: ms at 10% / 100% of this size", *interfaces.by_name, "Max event-loop lag"],
            _measure_rows(interfaces),
        )
