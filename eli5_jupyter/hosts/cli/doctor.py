"""`jupyter eli5 doctor`: check the installation and the chosen model."""

import argparse
import asyncio
import platform
from contextlib import aclosing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_config_path, jupyter_path
lazy from jupyter_server.extension.config import ExtensionConfigManager

from ...core.model_selection import ModelSelection
from ...errors import Eli5Error
from ...models.registry import ModelRegistry
from ...settings.loader import SettingsLoader
from ...settings.storage import get_saved_settings_path
from .use import describe_destination, print_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--offline", action="store_true", help="do not send the test question")


def run(arguments: argparse.Namespace, loader: SettingsLoader) -> int:
    print(f"eli5-jupyter {version('eli5-jupyter')} on Python {platform.python_version()}")
    print(f"The saved settings file is {get_saved_settings_path()}")
    checks = [_check_server(), _check_plugin(), asyncio.run(_check_model(loader, arguments.offline))]
    return 0 if all(checks) else 1


def _print_result(is_ok: bool, text: str) -> bool:
    print(f"{'ok' if is_ok else 'PROBLEM':8}{text}")
    return is_ok


def _check_server() -> bool:
    manager: Any = ExtensionConfigManager(read_config_path=jupyter_config_path())
    if manager.get_jpserver_extensions().get("eli5_jupyter"):
        return _print_result(True, "The server extension is enabled.")
    return _print_result(
        False, "The server extension is off. Run: jupyter server extension enable eli5_jupyter"
    )


def _check_plugin() -> bool:
    if any(
        Path(directory, "eli5-jupyter", "package.json").is_file()
        for directory in jupyter_path("labextensions")
    ):
        return _print_result(True, "The JupyterLab plugin is installed.")
    return _print_result(
        False, "The JupyterLab plugin is missing. Install eli5-jupyter where Jupyter is installed."
    )


async def _check_model(loader: SettingsLoader, offline: bool) -> bool:
    async with aclosing(ModelRegistry()) as registry:
        selector = ModelSelection(loader, registry)
        try:
            settings = loader.get_current()
            model = registry.open(settings)
            url = (await selector.describe_model(settings))["address"]
        except Eli5Error as error:
            _print_result(False, error.message)
            with suppress(Eli5Error):  # an invalid setting, reported above
                print_options(await selector.get_setup_state())
            return False
        _print_result(True, f"The model is {model.name} ({model.provider}): {describe_destination(url)}.")
        if offline:
            return True
        try:
            test_result = await selector.send_test_prompt(settings)
        except Eli5Error as error:
            return _print_result(False, error.message)
        capabilities = await model.get_capabilities()
        window = (
            f" Its context window is {capabilities.context_window:,} tokens."
            if capabilities.context_window
            else ""
        )
        return _print_result(True, f"It answered a test question in {test_result['ms']} ms.{window}")
