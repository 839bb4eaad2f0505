"""Turn introspection on and off, in this kernel and in new ones."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell

from .channels import register_channels
from .execution_history import start_recording

STARTUP_FILE_NAME = "00-eli5-jupyter.py"
_UNINSTALL_KEY = "eli5_jupyter_introspection"  # in `shell.meta`
# Every environment that uses the IPython profile runs this, in the user's namespace.
_STARTUP_SCRIPT = f"""\
# Turns on live values for eli5-jupyter. Delete this file to undo that.
try:
    __import__("importlib").import_module("{__package__}").enable()
except (ImportError, AttributeError):  # The package is missing here, or is an older version.
    pass
"""


def install(shell: InteractiveShell) -> Callable[[], object]:
    """Start recording executions and answering requests, and return the function that undoes this call.

    If introspection is already installed in `shell`, this call and the returned function do nothing.
    """
    with ExitStack() as cleanup:
        if _UNINSTALL_KEY not in shell.meta:
            cleanup.callback(start_recording(shell))
            cleanup.callback(register_channels(shell))
            cleanup.callback(shell.meta.pop, _UNINSTALL_KEY, None)
            shell.meta[_UNINSTALL_KEY] = installed = cleanup.pop_all()
            return installed.close
    return cleanup.close


def enable(persist: bool = False) -> None:
    """Install introspection in the current kernel, and with `persist` in every new kernel of its profile."""
    shell: Any = get_ipython()
    if shell is None:
        raise RuntimeError("enable() requires a running IPython shell.")
    load_ipython_extension(shell)
    if persist:
        Path(shell.profile_dir.startup_dir, STARTUP_FILE_NAME).write_text(_STARTUP_SCRIPT, encoding="utf-8")


def load_ipython_extension(shell: InteractiveShell) -> None:
    # Voilà forwards its visitors' messages to the kernel, and visitors must not read variables.
    if "VOILA_PREHEAT" not in os.environ:
        install(shell)


def unload_ipython_extension(shell: InteractiveShell) -> None:
    if installed := shell.meta.get(_UNINSTALL_KEY):
        installed.close()
