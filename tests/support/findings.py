"""Run the notebook rules on source text in which `# %%` lines separate cells."""

import re
from itertools import count

from eli5_jupyter.analysis.context import AnalysisContext
from eli5_jupyter.analysis.findings import find_mistakes
from eli5_jupyter.notebook.model import parse_cells
from eli5_jupyter.notebook.selection import Selection
from tests.support.notebooks import cell
from tests.support.situation import Situation

_SITUATION_NUMBERS = count()


def split_cells(source):
    return re.split(r"\n# %%\n", source.strip())


def find_findings(cells, **selection_fields):
    """Return the findings for the nbformat `cells`."""
    selection = Selection(text="", cells=parse_cells(cells), language="python", **selection_fields)
    return find_mistakes(AnalysisContext(selection))


def find_saved_findings(source):
    """Return the findings for `source` as a notebook that never ran."""
    return find_findings([cell(text) for text in split_cells(source)])


def find_live_findings(runner, source):
    """Execute `source` in the `KernelRunner`, and return the findings given its live values."""
    sources = split_cells(source)
    order = []
    for number, text in sorted(enumerate(sources, 1), key=lambda item: "run this cell last" in item[1]):
        order += [number] * (2 if "run this cell twice" in text else 1)
    name = f"findings{next(_SITUATION_NUMBERS)}"
    body = runner.execute_situation(
        Situation(name, "test", "test", sources, [], [], run=order, in_source=True, highlight=source)
    )
    return find_findings(body["cells"], live=body["live"], all_runs_seen=True)
