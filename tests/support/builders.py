"""Build request bodies, and the contexts that the core derives from them."""

from eli5_jupyter.core.host_context import HostContext, get_own_library_paths
from eli5_jupyter.core.question_context import build_question_context
from eli5_jupyter.core.request import parse_request
from eli5_jupyter.settings.schema import Eli5


def build_request_context(body, root=None, library_paths=get_own_library_paths):
    host = HostContext(root=root, file=root and root / "notebook.ipynb", library_paths=library_paths)
    return build_question_context(parse_request(body, Eli5()), host, [])


def format_facts(facts):
    return "\n".join(f"{fact.render(include_data=True)} {fact.code}".strip() for fact in facts)


def build_cell(source, *outputs, kind="code", **fields):
    return {"cell_type": kind, "source": source, "outputs": list(outputs), **fields}


def build_error(name, message, *frames):
    traceback = [f"{name}    Traceback (most recent call last)", *frames, f"{name}: {message}"]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": traceback}


def build_failed_cell(line, name, message, **fields):
    """Return a one-line cell with a saved error output."""
    return build_cell(
        line, build_error(name, message, f"Cell In[9], line 1\n----> 1 {line}\n"), execution_count=9, **fields
    )


def build_question(cells, text="", before="", **fields):
    """Return a request body that selects `text` in the last cell's output or source; all of it if empty."""
    cells = [build_cell(each) if isinstance(each, str) else each for each in cells]
    focus = {"cell": len(cells), "before": before, "whole": not text}
    if cells[-1]["outputs"]:
        focus["output"] = 0
    return {"text": text, "cells": cells, "focus": focus | fields.pop("focus", {}), **fields}
