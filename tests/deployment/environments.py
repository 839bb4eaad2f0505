"""Temporary virtual environments, outside the checkout."""

import os
import shutil
import sys
from pathlib import Path

from tests.support.lab import create_lab_server
from tests.support.project import PROJECT_ROOT, run_command, run_uv


class VirtualEnvironment:
    def __init__(self, directory, *requirements):
        self.directory, self.prefix = directory, directory / "environment"
        run_uv("venv", "--no-project", "--python", sys.executable, self.prefix)
        self.scripts_directory = self.prefix / ("Scripts" if os.name == "nt" else "bin")
        self.python = Path(shutil.which("python", path=self.scripts_directory))
        self.install_packages(*requirements)

    def install_packages(self, *requirements):
        run_uv("pip", "install", "--python", self.python, *requirements)

    def run_python(self, *arguments, **variables):
        """Run `python` with only `scripts_directory` on the PATH, to exclude Node and any other Jupyter."""
        variables = {"PATH": str(self.scripts_directory)} | variables
        return run_command(self.python, *arguments, cwd=self.directory, **variables)

    def list_files(self):
        """Return the paths of all files relative to `prefix`, excluding bytecode."""
        files = (path for path in self.prefix.rglob("*") if path.is_file())
        return {path.relative_to(self.prefix).as_posix() for path in files if path.suffix != ".pyc"}

    def create_lab_server(self, provider, *arguments):
        variables = provider.variables | {"PATH": str(self.scripts_directory), "ELI5_CACHE_ENTRIES": "0"}
        return create_lab_server(self.directory, *arguments, python=self.python, **variables)

    def run_pytest(self, *arguments):
        """Run the tests selected by `arguments` in this environment, and assert that they pass."""
        options = ["-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={self.directory / 'tests'}"]
        print(run_command(self.python, "-m", "pytest", *options, *arguments, cwd=PROJECT_ROOT))
