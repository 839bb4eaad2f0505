"""Builders for minimal notebooks in nbformat 4."""

import json


def cell(source, *outputs, kind="code", count=None):
    """Return a cell dictionary. A string in `outputs` becomes a stdout stream output."""
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": output} if isinstance(output, str) else output
        for output in outputs
    ]
    return {"cell_type": kind, "source": source, "outputs": outputs, "execution_count": count, "metadata": {}}


def error(name, value):
    return {
        "output_type": "error",
        "ename": name,
        "evalue": value,
        "traceback": [f"\x1b[31m{name}\x1b[0m: {value}"],
    }


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}))
