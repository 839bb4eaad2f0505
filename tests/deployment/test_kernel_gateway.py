"""JupyterLab with `--gateway-url`, and kernels in a real Jupyter Kernel Gateway."""

import re
import subprocess

import httpx2 as httpx
import pytest
from playwright.sync_api import expect

from tests.deployment.end_to_end import run_end_to_end
from tests.deployment.environments import VirtualEnvironment
from tests.support.lab import Lab, create_lab_server
from tests.support.server import build_isolated_environment, find_free_port, is_responding, wait_until

pytestmark = [pytest.mark.optin, pytest.mark.timeout(900)]


@pytest.fixture
def gateway_url(wheel, tmp_path):
    directory, port = tmp_path / "gateway", find_free_port()
    environment = VirtualEnvironment(directory, wheel, "ipykernel", "jupyter-kernel-gateway")
    options = [
        "--ip=127.0.0.1",
        f"--port={port}",
        "--port_retries=0",
        "--JupyterWebsocketPersonality.list_kernels=True",
    ]
    command = [environment.python, "-m", "kernel_gateway", *options]
    with subprocess.Popen(command, cwd=directory, env=build_isolated_environment(directory)) as process:
        try:
            wait_until(lambda: is_responding(f"http://127.0.0.1:{port}/api"), 90)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_question_about_gateway_kernel_has_facts_and_runtime_values(gateway_url, tmp_path, page, provider):
    with create_lab_server(tmp_path, f"--gateway-url={gateway_url}", **provider.variables) as server:
        lab = Lab(page, server).start()
        run_end_to_end(lab, provider)
        assert len(httpx.get(f"{gateway_url}/api/kernels", trust_env=False).json()) == 1

        lab.reset()
        lab.open_notebook(["%load_ext eli5_jupyter", "total = sum(range(100))"], run=True)
        expect(lab.get_output(1)).to_contain_text("ELI5 is on")
        lab.ask("total", lab.get_editor(2))
        lab.wait_for_answer()
        expect(lab.panel.locator(".eli5-facts")).to_contain_text(re.compile("4,?950"))
