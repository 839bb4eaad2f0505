"""The demo notebooks execute, are small, and contain no machine-specific paths."""

import re

import nbformat
import pytest

from scripts.run_notebooks import NOTEBOOK_DIRECTORY, execute_notebook

NOTEBOOK_NAMES = ["tour", "errors", "statistics", "project", "dashboard", "silent"]


def list_error_names(notebook):
    return [
        [output.ename for output in cell.get("outputs", []) if "ename" in output] for cell in notebook.cells
    ]


def test_notebook_names_match_directory():
    assert sorted(path.stem for path in NOTEBOOK_DIRECTORY.glob("*.ipynb")) == sorted(NOTEBOOK_NAMES)


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_notebook_raises_only_in_tagged_cells(name):
    path = NOTEBOOK_DIRECTORY / f"{name}.ipynb"
    saved_notebook = nbformat.read(path, as_version=4)
    expects_error = ["raises-exception" in cell.metadata.get("tags", []) for cell in saved_notebook.cells]
    assert [bool(names) for names in list_error_names(saved_notebook)] == expects_error
    assert list_error_names(execute_notebook(path)) == list_error_names(saved_notebook)


@pytest.mark.parametrize("name", NOTEBOOK_NAMES)
def test_notebook_is_small_and_has_no_absolute_path(name):
    text = (NOTEBOOK_DIRECTORY / f"{name}.ipynb").read_text(encoding="utf-8")
    assert len(text) < 60_000
    assert not re.search(r"""(?:[ "']|\dm)(?:/\w+/|[A-Z]:\\\\)""", text)
