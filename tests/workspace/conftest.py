import json

import pytest

from eli5_jupyter.masking.masker import Masker
from eli5_jupyter.settings.schema import Eli5
from eli5_jupyter.workspace.access_policy import Workspace
from eli5_jupyter.workspace.tools.executor import ToolExecutor


class WorkspaceDirectory:
    """A temporary workspace, with helpers that write files and call the tools."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write_file(self, name, content="needle\n"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def write_notebook(self, name, *cells):
        """Write a notebook. Each of `cells` is a source string or a (source, outputs) pair."""
        pairs = [(cell, []) if isinstance(cell, str) else cell for cell in cells]
        raw = [{"cell_type": "code", "source": source, "outputs": outputs} for source, outputs in pairs]
        return self.write_file(name, json.dumps({"nbformat": 4, "metadata": {}, "cells": raw}))

    def create_symlink(self, name, target):
        (self.root / name).symlink_to(target)

    @property
    def workspace(self):
        return Workspace(self.root, Masker())

    def create_executor(self, allow_rows=False, **settings):
        return ToolExecutor(self.workspace, Eli5(**settings), allow_rows)

    def read_file(self, path, start=None, end=None, **options):
        return self._run_tool("read_file", {"path": path, "startLine": start, "endLine": end}, **options)

    def grep(self, pattern, glob=None, limit=None, **options):
        return self._run_tool("grep", {"pattern": pattern, "glob": glob, "maxResults": limit}, **options)

    def glob(self, pattern, **options):
        return self._run_tool("glob", {"pattern": pattern}, **options)

    def list_paths(self, pattern):
        lines = self.glob(pattern).text.split("\n")
        return {line for line in lines if not line.startswith(("[", "No match"))}

    def _run_tool(self, name, arguments, max_bytes=12_000, **options):
        result = self.create_executor(**options).run(name, json.dumps(arguments), max_bytes)
        assert result.reason != "error", result.text
        assert len(result.text.encode()) <= max_bytes
        return result


@pytest.fixture(scope="session")
def create_directory():
    return WorkspaceDirectory


@pytest.fixture
def directory(tmp_path):
    return WorkspaceDirectory(tmp_path / "work")
