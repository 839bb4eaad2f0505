"""Load and unload the IPython extension. The core is not imported until the first question."""

import os
import sys
from contextlib import ExitStack
from functools import cache

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from . import introspection
from .magics import register_magics
lazy from .banner import Banner  # terminal IPython does not need ipywidgets
lazy from .output_buttons import install_output_buttons

_CLEANUP_KEY = "eli5_jupyter_cleanup"  # a key of `shell.meta`


def load(shell: InteractiveShell) -> None:
    with ExitStack() as cleanup:
        cleanup.callback(_close_core)
        cleanup.callback(register_magics(shell))
        # Voilà forwards its visitors' messages to the kernel, and visitors must not read code or variables.
        if "VOILA_PREHEAT" not in os.environ:
            cleanup.callback(introspection.install(shell))
            if hasattr(shell, "kernel"):
                _display_banner(shell, cleanup.enter_context(ExitStack()))
        shell.meta[_CLEANUP_KEY] = cleanup.pop_all()


def unload(shell: InteractiveShell) -> None:
    shell.meta.pop(_CLEANUP_KEY).close()


def _display_banner(shell: InteractiveShell, cleanup: ExitStack) -> None:
    @cache
    def enable_output_buttons() -> None:
        cleanup.callback(install_output_buttons(shell))

    banner = Banner(on_framed=enable_output_buttons)
    cleanup.callback(banner.layout.close)
    cleanup.callback(banner.close)
    display(banner)  # type: ignore[no-untyped-call]
    # After Run All, the page's notification arrives only when every cell has finished.
    if "__vsc_ipynb_file__" in shell.user_ns or "google.colab" in sys.modules:
        enable_output_buttons()


def _close_core() -> None:
    """Stop the core's thread and the built-in model's process. The next question starts a new core."""
    background = sys.modules.get("eli5_jupyter.hosts.background")
    if background and background.get_shared_core.cache_info().currsize:
        background.get_shared_core().close()
        background.get_shared_core.cache_clear()
