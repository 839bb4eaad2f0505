"""Run the demo notebooks and save their outputs: `python scripts/run_notebooks.py [NAME.ipynb ...]`."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK_DIRECTORY = Path(__file__).resolve().parents[1] / "notebooks"
WIDGET_VIEW_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def execute_notebook(path: Path) -> nbformat.NotebookNode:
    """Return the notebook at `path` after execution. Only cells tagged `raises-exception` may raise."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as home_directory:
        client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
        client.execute(
            cwd=path.parent, env=os.environ | {"HOME": home_directory, "PYTHONDONTWRITEBYTECODE": "1"}
        )
    for cell in notebook.cells:
        if "outputs" in cell:
            # A saved widget view renders as an error once its kernel has exited.
            cell.outputs = [
                output for output in cell.outputs if WIDGET_VIEW_MIME_TYPE not in output.get("data", {})
            ]
    return notebook


def replace_local_paths(text: str) -> str:
    for local_path, display_path in (
        (sys.prefix, "~/.venv"),
        (sys.base_prefix + "/lib", "~/python/lib"),
        (NOTEBOOK_DIRECTORY, "~/demo"),
    ):
        # In a traceback, each path follows an ANSI colour code, which ends in "m".
        text = text.replace(f"m{local_path}/", f"m{display_path}/")
    return text


if __name__ == "__main__":
    for path in [NOTEBOOK_DIRECTORY / name for name in sys.argv[1:]] or sorted(
        NOTEBOOK_DIRECTORY.glob("*.ipynb")
    ):
        path.write_text(replace_local_paths(nbformat.writes(execute_notebook(path))) + "\n", encoding="utf-8")
        print(path.name)
