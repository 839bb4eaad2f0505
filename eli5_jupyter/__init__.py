"""Highlight anything in a notebook and get it in plain words.

Jupyter imports this module at every start, so its imports are lazy.
"""

from typing import Any

lazy from IPython.core.interactiveshell import InteractiveShell

from .errors import Eli5Error
lazy from .hosts.kernel import extension as _kernel_extension
lazy from .hosts.kernel.widget import Eli5Widget
lazy from .hosts.python import Answer, ask, check
lazy from .hosts.server.app import Eli5Extension

__version__ = "0.1.0"
__all__ = ["Answer", "Eli5Error", "Eli5Widget", "ask", "check"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    _kernel_extension.load(shell)


def unload_ipython_extension(shell: InteractiveShell) -> None:
    _kernel_extension.unload(shell)


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    return [{"module": __name__, "app": Eli5Extension}]
