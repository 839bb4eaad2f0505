"""Causes that lie in the state of the notebook, and the reproducibility rules."""

import pytest

from eli5_jupyter.analysis.dataflow import NotebookGraph
from eli5_jupyter.analysis.dataflow.idempotence import find_accumulating_names
from eli5_jupyter.notebook.model import Cell
from tests.support.builders import build_cell, build_failed_cell, build_question, build_request_context
from tests.support.situation import Situation

LOAD = "import numpy as np, pandas as pd\ndf = pd.DataFrame({'a': [1.0, 2.0], 'b': [3, 4]})"
STATE_RULES = {
    "use-before-definition",
    "variable-from-deleted-cell",
    "column-before-creation",
    "repeated-update",
    "value-from-later-cell",
}


def find_state_mistakes(body):
    return [fact for fact in build_request_context(body).analysis.find_mistakes() if fact.rule in STATE_RULES]


@pytest.mark.parametrize(
    ("cells", "run", "expected"),
    [
        (["x = 1", "x"], [2], "Cell 1, which defines `x`, has not been run"),
        (["1 / 0\nx = 1", "x"], [1, 2], "stopped with an error: ZeroDivisionError. It did not"),
        (["x = 1", "del x", "x"], [], "deleted with `del` in cell 2"),
        (["if 1 > 2:\n    x = 1", "x"], [], "inside a branch or loop in cell 1"),
        (["print(x)\nx = 1"], [], "only defined later, on line 2"),
        (
            ["%%sql -o rows\nSELECT 1", "row = 1", "rows"],
            [2, 3],
            "Cell 1, which defines `rows`, has not been run",
        ),
        (
            [LOAD, "df['c'] = 1", "df.groupby('a')['c'].sum()"],
            [1, 3],
            "Cell 2, which creates `'c'`, has not been run",
        ),
        ([LOAD, "df = df.drop('a', axis=1)"], [1, 2, 2], "Cell 2 has run more than once"),
        ([LOAD, "df.rename(columns={'a': 'z'}, inplace=True)", "df.a"], [], "renamed `'a'` of `df` to `'z'`"),
        ([LOAD, "part = df[['b']]", "part['a']"], [], "which left out `'a'`"),
        ([LOAD, "part = df.copy()", "df['c'] = 1", "part['c']"], [], "`part` is made from `df` before that"),
        ([LOAD, "df = df.to_numpy()", "df['a']"], [], "`df` was a DataFrame until cell 2"),
        (
            [LOAD, "df['a'] = df['a'].astype(int).astype(str).str.zfill(2).str.len()\n1 / 0", "df['a'].x"],
            [],
            None,
        ),
        ([LOAD, "part = df[['b']]", "part['typo']"], [], None),
    ],
)
def test_state_causes(get_executed_facts, cells, run, expected):
    facts = get_executed_facts(*cells, run=run)
    assert expected in facts if expected else "left out" not in facts and "stopped with" not in facts


@pytest.mark.parametrize(
    ("cells", "run", "expected"),
    [
        (["df['a'] = df['a'] * 2"], [1, 2, 2, 3], "applied 2 times"),
        (["df['a'] = df['a'] * 2"], [1, 2, 2, 3], "run in this order: cell 1, cell 2, cell 3."),
        (["df['a'] = df['a'] * 2"], [1, 2, 1, 3], "what cell 2 did to `df` is lost"),
        (["df['a'] = df['a'] * 2"], [1, 2, 1, 2, 3], None),
        (["df['a'] = df['a'].fillna(0)", "df['c'] = df['a']"], [1, 2, 3, 4, 2], None),
        (["df.dropna(inplace=True)"], [1, 2, 2, 3], None),
        (["df = df * 2", "df = df + 1"], [1, 3, 2, 4], "was made from an older `df`"),
    ],
)
def test_out_of_date_output(get_executed_facts, cells, run, expected):
    last_number = len(cells) + 2
    facts = get_executed_facts(
        LOAD, *cells, "print('sum', df['a'].sum())", run=run, cell=last_number, highlight="sum"
    )
    assert expected in facts if expected else "up to date" not in facts


@pytest.mark.parametrize(
    ("source", "is_accumulating"),
    [
        ("df['a'] *= 2", True),
        ("df['a'] = np.log(df.a)", True),
        ("df['a'] = (df['a'] * 1.2).round(2)", True),
        ("df['a'] = df['a'].map({'yes': 1, 'no': 0})", True),
        ("df['a'] = df['a'].apply(lambda x: x / 100)", True),
        ("df = df.iloc[1:]", True),
        ("df = pd.concat([df, other])", True),
        ("items.append(1)", True),
        ("df['c'] = df['a'] * 2", False),
        ("df['a'] = df['a'] * 1.0", False),
        ("df['a'] = df['a'] / df['a'].max()", False),
        ("df['a'] = df['a'] // 10 * 10", False),
        ("df['a'] = df['a'].fillna(0)", False),
        ("df = df[df['a'] + 1 > 0]", False),
        ("df = df[:10]", False),
        ("model.fit(df)", False),
    ],
)
def test_accumulating_statements(source, is_accumulating):
    graph = NotebookGraph([Cell(1, "a", "code", f"{LOAD}\n{source}")])
    assert bool(find_accumulating_names(graph, graph.statements[-1])) == is_accumulating


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["print(x)", "x = 1"], ["use-before-definition"]),
        (["x = 1\ndel x", "print(x)"], ["use-before-definition"]),
        (["print(x)\nprint(x)"], ["variable-from-deleted-cell"]),
        (["def f():\n    return x", "x = 1\nf()"], []),
        (["try:\n    x\nexcept NameError:\n    x = 1"], []),
        (["%run setup.py", "print(x)"], []),
        (["from pylab import *", "plot(1)"], []),
        (["%%cython\ndef fast(): pass", "fast()"], []),
        (["%%sql -o rows\nSELECT 1", "display(rows, _, Out)"], []),
        (["for i in range(3):\n    if i:\n        print(last)\n    last = i"], []),
    ],
)
def test_reproducibility_findings(cells, expected):
    assert [fact.rule for fact in find_state_mistakes(build_question(cells))] == expected


def test_column_read_above_its_creation(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    for label, expected in (("c", ["column-before-creation"]), ("b", [])):
        cells = [
            "import pandas as pd\ndf = pd.read_csv('a.csv')",
            f"df['{label}'].sum()",
            f"df['{label}'] = 1",
        ]
        findings = build_request_context(build_question(cells), tmp_path).analysis.find_mistakes()
        assert [fact.rule for fact in findings if fact.rule in STATE_RULES] == expected


@pytest.mark.parametrize(
    ("run", "expected"),
    [([1, 2, 2, 3], ["repeated-update"]), ([1, 2, 3, 1, 2, 3], []), ([1, 2, 2, 3, 1], [])],
)
def test_repeated_update_finding(kernel_runner, run, expected):
    situation = Situation(
        f"repeat{len(run)}",
        "",
        "",
        ["x = 1", "x = x * 2", "print(x)"],
        [],
        [],
        run=run,
        in_source=True,
        highlight="x",
    )
    assert [fact.rule for fact in find_state_mistakes(kernel_runner.execute_situation(situation))] == expected


def test_value_from_later_cell_finding():
    cells = [
        build_cell(source, run={"order": order}) for source, order in (("x = 1", 1), ("x", 3), ("x = 2", 2))
    ]
    [finding] = find_state_mistakes(build_question(cells))
    assert (finding.rule, [location.cell for location in finding.locations]) == (
        "value-from-later-cell",
        [2, 3, 1],
    )


def test_name_error_in_a_saved_notebook_names_the_defining_cell(get_saved_facts):
    assert "Cell 1, which defines `x`, had not been run" in get_saved_facts(
        ["x = 1", build_failed_cell("x", "NameError", "name 'x' is not defined")]
    )
