"""Run situations in a real kernel and build the request that the front end would send.

Set `ELI5_TEST_PYGMENTS` to a version, such as 3.0.0, to run the kernel with that release of Pygments.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

import nbformat
from jupyter_client.manager import start_new_kernel

from eli5_jupyter.notebook.model import Output
from tests.support.situation import Situation

_TIMEOUT_S = 120
_OUTPUT_TYPES = ("stream", "execute_result", "display_data", "error")
_ENABLE = "__import__('importlib').import_module('eli5_jupyter.hosts.kernel.introspection').enable()"
# One kernel serves all situations, since importing the libraries dominates the run time.
_RESET = """
def _reset(directory):
    import importlib, os, sys
    for name, module in list(sys.modules.items()):
        if (vars(module).get("__file__") or "").startswith(os.path.join(os.path.dirname(directory), "")):
            del sys.modules[name]
    os.chdir(directory)
    sys.path_importer_cache.clear()
    importlib.invalidate_caches()
    get_ipython().reset(new_session=False)
_reset({directory!r})
"""


class KernelRunner:
    """A kernel with introspection enabled. Each situation gets a subdirectory of `directory`."""

    def __init__(self, directory: Path, enable: bool = True) -> None:
        self.directory = directory.resolve()
        self._enable = enable

    def __enter__(self) -> Self:
        environment = os.environ | {
            "IPYTHONDIR": str(self.directory / ".ipython"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        if version := os.environ.get("ELI5_TEST_PYGMENTS"):
            paths = [str(_install_pygments(version)), os.environ.get("PYTHONPATH")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        self.directory.mkdir(parents=True, exist_ok=True)
        self.manager, self.client = start_new_kernel(env=environment, cwd=str(self.directory))
        if self._enable:
            self.run(_ENABLE, silent=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def run(self, source: str, cell_id: str = "", silent: bool = False) -> dict[str, Any]:
        """Execute `source` and return the cell's `outputs` and `execution_count`."""
        content = {"code": source, "silent": silent, "store_history": not silent, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id or None})
        self.client.shell_channel.send(request)
        outputs: list[dict[str, Any]] = []
        count = None
        while True:
            message = self.client.get_iopub_msg(timeout=_TIMEOUT_S)
            if message["parent_header"].get("msg_id") != request["msg_id"]:
                continue
            if message["msg_type"] in _OUTPUT_TYPES:
                outputs.append(nbformat.v4.output_from_msg(message))
            elif message["msg_type"] == "execute_input":
                count = message["content"]["execution_count"]
            elif message["content"].get("execution_state") == "idle":
                return {"outputs": outputs, "execution_count": count}

    def read_live_values(self, code: list[str], overview: bool = False) -> Any:
        arguments = {"code": code, "overview": overview}
        content = {"type": "request", "seq": 1, "command": "eli5Live", "arguments": arguments}
        self.client.control_channel.send(self.client.session.msg("debug_request", content))
        return self.client.get_control_msg(timeout=_TIMEOUT_S)["content"].get("body")

    def execute_situation(self, situation: Situation) -> dict[str, Any]:
        """Run the cells of `situation` and return the request body for its selection."""
        directory = self.directory / situation.name
        directory.mkdir(exist_ok=True)
        _write_files(directory, situation.files)
        self.run(_RESET.format(directory=str(directory)), silent=True)
        cells: list[dict[str, Any]] = [
            {"id": f"{situation.name}-{number}", "cell_type": "code", "source": source}
            for number, source in enumerate(situation.cells, 1)
        ]
        runs = situation.run or range(1, len(cells) + 1)
        for order, number in enumerate(runs, 1):
            if order == len(runs):
                _write_files(directory, situation.file_edits)
            cell = cells[number - 1]
            cell |= self.run(cell["source"], cell["id"]) | {"run": {"order": order}}
        for position, source in situation.edits.items():
            cell = cells[int(position) - 1]
            cell["run"]["source"], cell["source"] = cell["source"], source
        return self._build_request(situation, cells)

    def _build_request(self, situation: Situation, cells: list[dict[str, Any]]) -> dict[str, Any]:
        number = situation.cell or len(cells)
        cell, text = cells[number - 1], situation.highlight
        focus: dict[str, Any] = {"cell": number, "row": situation.row, "column": situation.column}
        if not situation.in_source:
            errors = [index for index, output in enumerate(cell["outputs"]) if "ename" in output]
            focus["output"] = errors[0] if errors else len(cell["outputs"]) - 1
            output = cell["outputs"][focus["output"]]
            if not text:
                summary = f"{output['ename']}: {output['evalue']}" if errors else Output(output).text
                text = summary.strip().partition("\n")[0]
        return {
            "action": "explain",
            "text": text,
            "cells": cells,
            "focus": focus,
            "kernel": {"language": "python", "allRunsSeen": True},
            "live": self.read_live_values([text, cell["source"]]),
        }


def _write_files(directory: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")


def _install_pygments(version: str) -> Path:
    """Return a directory that contains Pygments `version`, installing it on first use."""
    target = Path(sys.prefix, "test-packages", f"pygments-{version}")
    if not (target / "pygments").is_dir():
        uv = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
        arguments = ["--quiet", "--python", sys.executable, "--target", str(target), f"pygments=={version}"]
        subprocess.run([uv, "pip", "install", *arguments], check=True, timeout=_TIMEOUT_S)
    return target
