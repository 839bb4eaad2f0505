"""No notebook, selection or kernel reply makes a rule raise or misquote a cell."""

import re
import time

from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.analysis import Analysis
from eli5_jupyter.notebook.model import parse_cells, parse_notebook
from eli5_jupyter.notebook.selection import Focus, Selection
from tests.support.builders import build_cell, build_failed_cell
from tests.support.situation import load_situations

SOURCES = [source for situation in load_situations() for source in situation.cells]
PATHOLOGICAL_SOURCES = [
    "x = " + "1 + " * 3000 + "1",
    "x = " + "(" * 500,
    "x\0",
    "x = '\\d'",
    "x = '\ud800'",
    "x" + ".a" * 3000,
]
FIELDS = [
    "type",
    "scalar",
    "length",
    "shape",
    "columns",
    "dtypes",
    "keys",
    "doc",
    "parameters",
    "file",
    "index",
]
ATOMS = st.sampled_from([None, -1, 0, 2, "", "a", "DataFrame", "Series", "list", "ndarray", "\0", "²"])
VALUES = st.dictionaries(st.sampled_from(FIELDS), ATOMS | st.lists(ATOMS, max_size=3))


def assert_quotes_are_accurate(selection):
    Analysis(selection).get_cached_library_facts()
    for fact in Analysis(selection).get_facts(include_mistakes=True):
        cell_reference = re.search(r"cell (\d+):$", fact.render())
        if cell_reference and fact.code:
            assert fact.code.splitlines()[0].strip("… ") in selection.cells[int(cell_reference[1]) - 1].source


@given(
    st.lists(st.sampled_from(SOURCES + PATHOLOGICAL_SOURCES), min_size=1, max_size=5),
    st.integers(0, 200),
    st.integers(1, 40),
)
def test_any_highlight_in_any_code(sources, offset, length):
    cells = parse_cells([build_cell(source) for source in sources])
    offset %= len(cells[-1].source)
    assert_quotes_are_accurate(
        Selection(cells[-1].source[offset : offset + length], Focus(cells[-1], offset=offset), cells)
    )


@given(VALUES, VALUES, st.sampled_from(["KeyError", "ValueError", "TypeError", "IndexError"]), ATOMS)
def test_any_reply_from_a_kernel(first, second, name, message):
    cells = parse_cells(
        [build_cell("x = f()"), build_failed_cell("g(x @ y, x[y], x['a'], z=1)", name, repr(message))]
    )
    values = {"x": {"type": "DataFrame"} | first, "y": {"type": "int"} | second}
    live = {
        "format": 1,
        "values": values,
        "overview": values,
        "errors": [{"type": name, "run": "In[9]", "owner": values["x"]}],
        "paths": ["\0"],
    }
    selection = Selection("", Focus(cells[1], cells[1].outputs[0], whole=True), cells, live=live)
    assert_quotes_are_accurate(selection)
    assert sum(fact.kind == "value" for fact in Analysis(selection).get_notebook_facts()) <= 2


def test_attribute_chain_cost_is_linear(get_saved_facts):
    def measure_cpu_time(length):
        source = "x" + ".a" * length
        start = time.process_time()
        get_saved_facts(["x = f()", source])
        get_saved_facts(
            ["x = f()", build_failed_cell(source, "AttributeError", "'A' object has no attribute 'a'")]
        )
        return time.process_time() - start

    measure_cpu_time(3)
    assert measure_cpu_time(300) < 1


def test_error_in_one_rule_preserves_the_other_facts(get_saved_facts, monkeypatch, caplog):
    monkeypatch.setattr("eli5_jupyter.analysis.rules.library._find_targets", lambda context: 1 / 0)
    assert "cell 1" in get_saved_facts(["rate = 1", "rate"], "rate")
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


def test_every_cell_and_output_of_public_notebooks(corpus):
    failing_line_count = 0
    for file in (corpus / "notebooks").glob("*.ipynb"):
        notebook = parse_notebook(file.read_text(encoding="utf-8"))
        for notebook_cell in notebook.cells:
            for output in (None, *notebook_cell.outputs):
                selection = Selection(
                    "",
                    Focus(notebook_cell, output, whole=True),
                    notebook.cells,
                    language=notebook.language or "python",
                )
                assert_quotes_are_accurate(selection)
                failing_line_count += any(
                    fact.kind == "line" for fact in Analysis(selection).get_facts(include_mistakes=True)
                )
    assert failing_line_count > 5
