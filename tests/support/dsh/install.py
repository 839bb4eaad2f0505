"""Install DSH into a separate virtual environment: `python tests/support/dsh/install.py`."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

PACKAGE, VERSION = "deepseek-harness-runtime-bin", "0.2.1rc2"
ENVIRONMENT = Path(__file__).resolve().parents[3] / ".venvs" / "dsh"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def find_installed_command():
    """Return the path of `dsh`, or None if the pinned version is not installed."""
    record = f"{PACKAGE.replace('-', '_')}-{VERSION}.dist-info"
    layouts = (f"lib/python*/site-packages/{record}", f"Lib/site-packages/{record}")
    is_pinned = any(any(ENVIRONMENT.glob(layout)) for layout in layouts)
    return shutil.which("dsh", path=SCRIPTS) if is_pinned else None


def install_dsh():
    venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    command = [SCRIPTS / "python", "-m", "pip", "install", "--quiet", f"{PACKAGE}=={VERSION}"]
    return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(0 if find_installed_command() else install_dsh())
