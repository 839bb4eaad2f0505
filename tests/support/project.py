"""The checkout's location, and subprocess helpers for building and installing it."""

import os
import subprocess
import sys
from pathlib import Path

PROJECT_ROOT = Path(__file__).parents[2]
# Captured at import: installers need the proxy and index variables that the test fixtures remove.
_INSTALLER_VARIABLES = dict(os.environ)


def run_command(*command, cwd=None, **variables):
    """Run `command` with the extra environment `variables`, assert exit code 0, and return its stdout."""
    result = subprocess.run(
        [str(argument) for argument in command],
        cwd=cwd,
        env=_INSTALLER_VARIABLES | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_uv(*arguments):
    return run_command(sys.executable, "-m", "uv", *arguments)
