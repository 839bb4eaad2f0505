"""Symlink the installed labextension to the checkout's build, so that a rebuild needs only a page reload."""

import shutil
import sys
from pathlib import Path

installed_directory = Path(sys.prefix, "share", "jupyter", "labextensions", "eli5-jupyter")
if not installed_directory.is_symlink():
    shutil.rmtree(installed_directory)
    installed_directory.symlink_to(
        Path(__file__).resolve().parents[1] / "eli5_jupyter" / "static" / "labextension"
    )
