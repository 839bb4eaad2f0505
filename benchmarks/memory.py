"""The server's memory after 100 different questions, compared with plain JupyterLab."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.server import Server

from .inputs import build_demo_cells
from .mock_model import MockModel
from .products import install_products
from .table import print_table
from .timing import get_cpu_ms, get_memory_mb, wait_until_idle

_QUESTION_COUNT = 100
_ACTIONS = ("explain", "explain", "explain", "critique", "summarize", "translate", "ask", "btw")


def _generate_request_bodies() -> Iterator[dict]:
    """Yield a request body for each source line and each output of the demo notebooks."""
    cells = build_demo_cells(40)
    for cell_number, cell in enumerate(cells, 1):
        base_body = {"path": "tour.ipynb", "cells": cells, "kernel": {"name": "python3"}, "details": True}
        for line in filter(str.strip, "".join(cell["source"]).splitlines()):
            yield base_body | {"text": line, "focus": {"cell": cell_number}}
        for index, _ in enumerate(cell.get("outputs", ())):
            yield base_body | {"focus": {"cell": cell_number, "output": index, "whole": True}}


def _send_questions(server: Server, model: MockModel) -> None:
    for body, action in islice(zip(cycle(_generate_request_bodies()), cycle(_ACTIONS)), _QUESTION_COUNT):
        server.post("look", **body).raise_for_status()
        if action == "critique":
            model.queue_reply(
                calls=[("grep", {"pattern": "units"}), ("read_file", {"path": "shop/stock.py"})]
            )
        assert server.ask(**body, action=action, question="Why?").names[-1] == "done"


def main() -> None:
    baseline_product, eli5 = install_products(with_peers=False)
    with MockModel() as model, TemporaryDirectory() as directory:
        with baseline_product.create_server(Path(directory, "plain"), model) as server:
            wait_until_idle(lambda: get_cpu_ms(server.process.pid))
            baseline_mb = get_memory_mb(server.process.pid)
        with eli5.create_server(Path(directory, "eli5"), model) as server:
            process = psutil.Process(server.process.pid)
            initial_cpu_times = process.cpu_times()
            _send_questions(server, model)
            cpu_ms_per_question = [
                (final_s - initial_s) * 1000 / _QUESTION_COUNT
                for final_s, initial_s in zip(process.cpu_times(), initial_cpu_times, strict=True)
            ]
            total_mb = sum(
                get_memory_mb(member.pid) for member in (process, *process.children(recursive=True))
            )
    rows = {
        "Memory above idle plain JupyterLab, MB": total_mb - baseline_mb,
        "Server CPU per question, ms": sum(cpu_ms_per_question[:2]),
        "Library docs worker CPU per question, ms": sum(cpu_ms_per_question[2:4]),
    }
    print_table([f"After {_QUESTION_COUNT} different questions", ""], rows.items())
