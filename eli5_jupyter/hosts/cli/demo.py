"""`jupyter eli5 demo`."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from importlib.util import find_spec
from pathlib import Path

lazy from ipykernel.kernelspec import write_kernel_spec
lazy from jupyterlab.labapp import LabApp

from ...errors import Eli5Error
from ...models.install_hint import build_install_command
from ...models.registry import ModelRegistry
from ...settings.loader import SettingsLoader
from ...settings.schema import Eli5
from ..terminal import ProgressBar

_FIRST_NOTEBOOK = "tour.ipynb"
_INTROSPECTION_EXTENSION = "eli5_jupyter.hosts.kernel.introspection"
_PACKAGE_DIRECTORY = Path(__file__).parents[2]
# JupyterLab's news prompt would cover the panel's input.
_PAGE_CONFIG = {"disabledExtensions": {"@jupyterlab/apputils-extension:announcements": True}}


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Other options, such as --no-browser or --port=8899, go to JupyterLab."
    parser.set_defaults(forwarded_args=[])


def run(arguments: Namespace, loader: SettingsLoader) -> int:
    if find_spec("jupyterlab") is None:
        raise Eli5Error(503, f"The demo requires JupyterLab. Run: {build_install_command('jupyterlab')}")
    settings = loader.get_current()
    uses_builtin_by_default = settings.provider is None
    if uses_builtin_by_default:
        print("No model is chosen, so the demo uses the built-in one.", file=sys.stderr)
        settings = loader.with_saved({"provider": "local"})
    asyncio.run(_prepare_model(settings))

    # Never deleted: the user may save work in it.
    directory = Path(tempfile.mkdtemp(prefix="eli5-demo-"))
    root_directory = shutil.copytree(
        _find_notebooks_directory(),
        directory / "notebooks",
        ignore=shutil.ignore_patterns(".*", "__pycache__"),
    )
    if uses_builtin_by_default:
        # A config file has the lowest precedence, so the panel can still switch models.
        _write_json(directory / "jupyter_server_config.json", {"Eli5": {"provider": "local"}})
    _write_json(directory / "labconfig" / "page_config.json", _PAGE_CONFIG)
    _write_kernel_spec(directory)
    for variable in ("JUPYTER_CONFIG_PATH", "JUPYTER_PATH"):
        os.environ[variable] = os.pathsep.join(filter(None, [str(directory), os.environ.get(variable)]))
    print(f"The demo notebooks are copied to {root_directory}", file=sys.stderr)

    options = [f"--ServerApp.root_dir={root_directory}", f"--LabApp.default_url=/lab/tree/{_FIRST_NOTEBOOK}"]
    if sys.platform != "win32" and os.geteuid() == 0:
        options.append("--allow-root")
    options += arguments.forwarded_args
    LabApp.launch_instance(options)  # type: ignore[no-untyped-call, unused-ignore]  # typed in some releases
    return 0


def _write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def _write_kernel_spec(data_directory: Path) -> None:
    """Override the default kernel in `data_directory` with one that provides live values."""
    # `extra_extensions` adds to the user's configured `extensions`, whereas setting those would replace them.
    extension_option = f"--InteractiveShellApp.extra_extensions={_INTROSPECTION_EXTENSION}"
    write_kernel_spec(data_directory / "kernels" / "python3", extra_arguments=[extension_option])


def _find_notebooks_directory() -> Path:
    """Return the directory inside the package for a wheel, or next to it for a checkout."""
    packaged = _PACKAGE_DIRECTORY / "notebooks"
    return packaged if packaged.is_dir() else _PACKAGE_DIRECTORY.parent / "notebooks"


async def _prepare_model(settings: Eli5) -> None:
    """Download the built-in model before JupyterLab starts, showing progress in the terminal."""
    progress_bar = ProgressBar(sys.stderr)
    async with aclosing(ModelRegistry()) as registry, aclosing(registry.open(settings).prepare()) as steps:
        async for step in steps:
            progress_bar.show(step.text, step.fraction)
    progress_bar.clear()
