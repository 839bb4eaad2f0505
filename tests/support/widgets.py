"""Helpers for widget tests, including disabling the server extension or the JupyterLab plugin."""

import json
from contextlib import contextmanager

from tests.support.lab import create_lab_server

BLOCKING_CELL_SOURCE = "import os, time\nwhile not os.path.exists('released'): time.sleep(0.02)"
_WIDGET_MANAGER_ID = "@jupyter-widgets/jupyterlab-manager"


def release_cell(lab):
    lab.file.with_name("released").touch()
    lab.wait_for_kernel("idle")


def restart_kernel(lab):
    lab.evaluate_in_panel("await panel.sessionContext.restartKernel()")
    lab.wait_for_kernel("idle")


def create_server_without_routes(directory, **variables):
    server = create_lab_server(directory, **variables)
    server_config = {"ServerApp": {"jpserver_extensions": {"eli5_jupyter": False}}}
    (server.home / ".jupyter/jupyter_server_config.json").write_text(json.dumps(server_config))
    return server


@contextmanager
def disable_plugin(server, is_off=True):
    """Disable the JupyterLab plugin for pages loaded inside the block."""
    config_path = server.home / ".jupyter/labconfig/page_config.json"
    config_path.parent.mkdir(exist_ok=True)
    config_path.write_text(json.dumps({"disabledExtensions": {"eli5-jupyter": is_off}}))
    try:
        yield
    finally:
        config_path.unlink()


@contextmanager
def set_widget_state_saving(lab, is_on):
    command = f"{_WIDGET_MANAGER_ID}:saveWidgetState"

    def set_toggle(expected_state):
        if lab.page.evaluate("name => jupyterapp.commands.isToggled(name)", command) != expected_state:
            lab.execute_command(command)
        lab.page.wait_for_function(
            "([name, expected]) => jupyterapp.commands.isToggled(name) === expected",
            arg=[command, expected_state],
        )

    set_toggle(is_on)
    try:
        yield
    finally:
        set_toggle(False)
