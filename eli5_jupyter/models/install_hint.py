"""The shell command that installs packages into the running interpreter's environment."""

import shlex
import sys
from importlib.util import find_spec
lazy import subprocess


def build_install_command(*packages: str) -> str:
    """Return a command for pip, or for uv if the environment has no pip, as uv's environments do not."""
    python = sys.executable
    installer = (
        [python, "-m", "pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "-p", python]
    )
    join_arguments = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join_arguments([*installer, *packages])
