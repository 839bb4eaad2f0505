"""Values from the kernel, from file headers and from inference."""

import pytest

from eli5_jupyter.analysis.dataflow import NotebookGraph
from eli5_jupyter.analysis.execution_order import compute_execution_order
from eli5_jupyter.analysis.runtime_values import ExecutionRecord, RuntimeValues, Value, VariableChange
from eli5_jupyter.analysis.value_resolver import ValueResolver
from eli5_jupyter.notebook.checksum import compute_checksum
from eli5_jupyter.notebook.model import Cell, CellExecution
from eli5_jupyter.workspace.access_policy import Workspace

TABLE = Value("DataFrame", "pandas", shape=[9, 2], columns=["a", "b"], dtypes=["int64", "str"])


def resolve_second_cell(*sources, runtime=None, workspace=None, execution_order=None):
    cells = [Cell(number, f"c{number}", "code", source) for number, source in enumerate(sources, 1)]
    graph = NotebookGraph(cells, execution_order)
    statement = graph.get_cell_statements(cells[1])[-1]
    return ValueResolver(graph, runtime or RuntimeValues(), workspace).resolve(
        statement, statement.node.value
    )


@pytest.mark.parametrize(
    ("expression", "later", "expected_shape"),
    [
        ("df", "", [9, 2]),
        ("df[['a']].values", "", [9, 1]),
        ("df.a", "df['b'] = 1", [9]),
        ("df.a", "df['a'] = 1", None),
        ("df", "df = df.dropna()", None),
        ("df", "df.dropna(inplace=True)", None),
    ],
)
def test_kernel_value_is_used_only_while_it_is_current(expression, later, expected_shape):
    resolved = resolve_second_cell("df = load()", expression, later, runtime=RuntimeValues({"df": TABLE}))
    assert (resolved and resolved.value.shape) == expected_shape


def test_rebinding_that_never_ran_is_ignored():
    runtime = RuntimeValues({"df": TABLE})
    assert resolve_second_cell("df = load()", "df", "df = 1", runtime=runtime, execution_order=[1, 2]) == (
        TABLE,
        "kernel",
    )


@pytest.mark.parametrize(("observed_number", "is_current"), [(1, False), (2, True), (3, False)])
def test_unobserved_runs_precede_observed_ones(observed_number, is_current):
    cells = [
        Cell(
            number,
            f"c{number}",
            "code",
            source,
            number,
            run=CellExecution(1, None) if number == observed_number else None,
        )
        for number, source in enumerate(["df = load()", "df", "df = 1"], 1)
    ]
    runtime = RuntimeValues({"df": TABLE})
    graph = NotebookGraph(cells, compute_execution_order(cells, runtime, all_runs_seen=False))
    assert graph.execution_order == [1, 2, 3]
    assert ValueResolver(graph, runtime, None).is_current(graph.statements[1], "df") == is_current


def test_history_gives_the_value_before_a_rebinding():
    record = ExecutionRecord(
        2, "c2", 2, compute_checksum("df"), variables={"df": VariableChange(TABLE, TABLE)}
    )
    runtime = RuntimeValues({"df": Value("int", "builtins")}, history=[record])
    assert resolve_second_cell("df = load()", "df", "df = 1", runtime=runtime) == (TABLE, "history")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("df", ["a", "b"]),
        ("df['c'] = 1\ndf.drop(columns='a', inplace=True)\ndf.dropna()", ["b", "c"]),
        ("df.rename(columns={'a': 'z'})", ["z", "b"]),
        ("df[name] = 1\ndf", None),
        ("df.dropna(axis=1)", None),
        ("pd.read_csv('table.csv', header=None)", None),
    ],
)
def test_columns_follow_from_the_file_header(tmp_path, source, expected):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    setup = "import pandas as pd\npath = 'table.csv'\ndf = pd.read_csv(path)"
    assert resolve_second_cell(setup, source, workspace=Workspace(tmp_path, str)).value.columns == expected


def test_array_shape_is_inferred_from_literals():
    value, source = resolve_second_cell("import numpy as np\na = np.array([[1, 2, 3], [4, 5, 6]])", "a.T")
    assert (value.type, value.shape, source) == ("ndarray", [3, 2], "inference")
