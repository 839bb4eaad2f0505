"""The options and kernels with which `jupyter eli5 demo` starts JupyterLab."""

import os
import sys
import tempfile

import pytest
from jupyter_client.manager import run_kernel

from eli5_jupyter.hosts.cli import main

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no effective user id")


@pytest.fixture
def run_demo(monkeypatch, tmp_path, provider):
    """Return a function that runs the command as `user_id` and returns JupyterLab's options."""
    variables = {"JUPYTER_PATH": "", "JUPYTER_CONFIG_PATH": "", "IPYTHONDIR": str(tmp_path / "ipython")}
    for name, value in (provider.variables | variables).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", options.extend)

    def run_demo(user_id):
        with monkeypatch.context() as patch:
            patch.setattr(os, "geteuid", lambda: user_id)
            assert main(["demo"]) == 0
        return options

    return run_demo


@pytest.mark.parametrize(("user_id", "expected"), [(0, True), (1000, False)])
def test_allow_root_is_passed_only_as_root(run_demo, user_id, expected):
    assert ("--allow-root" in run_demo(user_id)) == expected


def test_demo_kernel_loads_introspection_silently_with_the_users_extensions(run_demo, tmp_path):
    profile = tmp_path / "ipython" / "profile_default"
    profile.mkdir(parents=True)
    (profile / "ipython_config.py").write_text("c.InteractiveShellApp.extensions = ['autoreload']")
    run_demo(1000)
    outputs = []
    with run_kernel(kernel_name="python3") as client:
        code = "print(*get_ipython().extension_manager.loaded)"
        client.execute_interactive(code, output_hook=outputs.append, timeout=60)
    (stream,) = [message for message in outputs if message["msg_type"] not in ("status", "execute_input")]
    assert {"IPython.extensions.autoreload", "eli5_jupyter.hosts.kernel.introspection"} <= set(
        stream["content"]["text"].split()
    )
