"""Parsing, reaching definitions, mutations, slices and operations."""

import ast
import time

import pytest

from eli5_jupyter.analysis.cell_parser import find_compile_error, parse_cell
from eli5_jupyter.analysis.dataflow import NotebookGraph
from eli5_jupyter.notebook.model import Cell, Output

IMPORTS = "import numpy as np, pandas as pd\ndf = pd.read_csv('a.csv')\na = np.ones((2, 2))\nb = a.copy()"


def build_graph(*sources, execution_order=None):
    cells = [Cell(number, f"c{number}", "code", source) for number, source in enumerate(sources, 1)]
    return NotebookGraph(cells, execution_order)


def get_locations(statements):
    return [(statement.cell.number, statement.line) for statement in statements]


def resolve_last_operation(source):
    graph = build_graph(IMPORTS, source)
    return graph.get_operations(graph.statements[-1])[-1]


@pytest.mark.parametrize(
    "source",
    [
        "%matplotlib inline\n!pip install a \\\n  b\nx = target(1)",
        "%%time\nx = target(1)",
        "\n%%timeit -n 3\ntarget(1)",
        "%%capture out\n%time x = target(1)",
        "%timeit -n 20 -r 3 target(1)",
        "x = %time target(1)",
        "files = !ls\nfiles?\n?files\nfor f in files:\n    !echo don't {f}\n    await target(f)",
        "target(1)\n;",
        "pip install pandas\ntarget(1)",
        "%ls\nx = (5\n  %target)",
        "%ls\ns = '''\n!not a command'''; target(s)",
        "print 'a', target(1) # comment\nif 1: print 2",
        "lazy import json\ntarget(json)",
    ],
)
def test_parser_preserves_lines_and_columns(source):
    [node] = [node for node in ast.walk(parse_cell(source)) if getattr(node, "id", "") == "target"]
    assert source.split("\n")[node.lineno - 1][node.col_offset : node.end_col_offset] == "target"


def test_python2_print_is_parsed_but_not_valid():
    assert ast.unparse(parse_cell("x = 1\nprint 'a', x")) == "x = 1\nprint('a', x)"
    assert find_compile_error("print 'a'")
    assert not find_compile_error("%ls\nprint('a')")
    assert parse_cell("%%bash\nx=1") is None


@pytest.mark.parametrize(
    "source",
    [
        "%%sql -o name\nSELECT 1",
        "%%sql name <<\nSELECT 1",
        "%%sql\nname << SELECT 1",
        "%sql name << SELECT 1",
        "%%capture name\nprint(1)",
        "%%bash --out name\nls",
        "%store -r other name",
        "name = !ls",
        "lazy import json as name",
        "match 1:\n    case name: pass",
        "def load():\n    global name\n    name = 1\nload()",
    ],
)
def test_definition_reaches_next_cell(source):
    graph = build_graph(source, "name")
    assert graph.find_definition(graph.statements[-1], "name").cell.number == 1


@pytest.mark.parametrize(
    "source",
    [
        "%%timeit\nname = 1",
        "%timeit name = 1",
        "[name for name in 'ab']",
        "name = 1\ndel name",
        "def f(name): name = 2",
    ],
)
def test_local_or_deleted_name_does_not_reach_next_cell(source):
    graph = build_graph(source, "name")
    assert graph.find_definition(graph.statements[-1], "name") is None


@pytest.mark.parametrize("source", ["%run setup.py", "%pylab inline", "from math import *"])
def test_unknown_definitions(source):
    assert get_locations(build_graph("%ls", source).unknown_definitions) == [(2, 1)]


def test_branches_have_separate_reaching_definitions():
    graph = build_graph("x = 0", "if flag:\n    x = 1\nelse:\n    print(x)", "x")
    assert get_locations(graph.find_reaching_definitions(graph.statements[-2], "x")) == [(1, 1)]
    assert get_locations(graph.find_reaching_definitions(graph.statements[-1], "x")) == [(2, 2), (1, 1)]


def test_executed_graph_follows_execution_order():
    graph = build_graph("x = 1", "print(x)", "x = 2", execution_order=[1, 3, 2])
    for view, expected in ((graph, 1), (graph.executed, 3)):
        assert view.find_definition(view.find_statement(graph.cells[1], 1), "x").cell.number == expected


def test_failed_cell_has_no_effects_from_its_failing_line():
    error = Output({"output_type": "error", "ename": "ValueError", "traceback": ["Cell In[1], line 2"]})
    graph = NotebookGraph([Cell(1, "a", "code", "x = 1\ny = f()\nz = 3", outputs=[error])]).executed
    assert [name for name in "xyz" if graph.get_definitions(name)] == ["x"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("df['x'] = 1", {"df"}),
        ("df.columns = ['x']", {"df"}),
        ("del df['x']", {"df"}),
        ("df.dropna(inplace=True)", {"df"}),
        ("model.fit(df)", {"model"}),
        ("items = []\nalias = items\nalias.append(1)", {"items", "alias"}),
        ("items = []\nalias = items\nalias = []\nalias.append(1)", {"alias"}),
        ("def clean(table):\n    table['x'] = 1\nclean(df)", {"df"}),
        ("def clean(table):\n    table = table.copy()\n    table['x'] = 1\nclean(df)", set()),
        ("np.random.shuffle(a)", {"a"}),
        ("np.append(a, 1)", set()),
        ("df.add(1)", set()),
    ],
)
def test_mutations(source, expected):
    graph = build_graph(IMPORTS, source)
    assert {mutation.name for mutation in graph.get_mutations(graph.statements[-1])} == expected


def test_slices_follow_mutations_functions_and_loops():
    graph = build_graph(
        "rate = 2\nunrelated = 1\nitems = []",
        "def scale(x):\n    return x * rate",
        "step = 0\nfor i in range(3):\n    items.append(scale(step))\n    step = i",
        "print(items)",
    )
    backward = get_locations(graph.compute_backward_slice(graph.statements[-1]))
    assert backward == [(1, 1), (1, 3), (2, 1), (3, 1), (3, 2), (3, 3), (3, 4)]
    assert get_locations(graph.compute_forward_slice(graph.statements[0])) == [(2, 2), (3, 3), (4, 1)]


@pytest.mark.parametrize(
    ("name", "arguments", "spellings"),
    [
        (
            "operator.matmul",
            {"left": "a", "right": "b"},
            ["a @ b", "np.dot(a, b)", "a.dot(b)", "np.matmul(a, b)"],
        ),
        ("pandas.merge", {"left": "df", "right": "b"}, ["df.merge(b)", "pd.merge(df, right=b)"]),
        (
            "pandas.DataFrame.__getitem__",
            {"key": "'fee'"},
            ["df.fee", "df['fee']", "df.dropna()[df.a > 1].fee"],
        ),
        ("pandas.DataFrame.iloc", {"key": "2"}, ["df.iloc[2]"]),
        ("__main__.clean", {"table": "df"}, ["def clean(table): pass\nclean(df)"]),
        (
            "sklearn.model_selection.train_test_split",
            {"0": "df"},
            [
                "from sklearn.cross_validation import train_test_split as f\nf(df)",
                "import sklearn\nsklearn.model_selection.train_test_split(df)",
            ],
        ),
    ],
)
def test_equivalent_spellings_are_one_operation(name, arguments, spellings):
    for source in spellings:
        operation = resolve_last_operation(source)
        assert operation.name == name
        assert {key: ast.unparse(node) for key, node in operation.arguments.items()} == arguments


@pytest.mark.parametrize("arguments", ["'a', axis=1", "['a'], axis='columns'", "columns='a'", "'a', 1"])
def test_drop_arguments_are_normalized(arguments):
    assert resolve_last_operation(f"df.drop({arguments})").get_labels("columns") == ["a"]


def test_estimator_operations_have_tags_and_types():
    operation = resolve_last_operation(
        "from sklearn.preprocessing import StandardScaler\nStandardScaler().fit_transform(df)"
    )
    assert {"fit", "transform"} <= operation.tags
    assert operation.result_type == "numpy.ndarray"


def test_node_from_another_parse_is_matched_by_position():
    graph = build_graph(IMPORTS, "x = 1; df.dropna()")
    node = ast.parse("x = 1; df.dropna()").body[1].value
    assert (
        graph.resolve_operation(graph.find_statement(graph.cells[1], node), node).name
        == "pandas.DataFrame.dropna"
    )


def test_long_chains_do_not_recurse():
    start = time.process_time()
    graph = build_graph(IMPORTS, *["df = df.dropna()\ndf['x'] = 1"] * 2000, "df" + ".T" * 300)
    last = graph.statements[-1]
    assert graph.infer_type(last, last.node.value) == "pandas.DataFrame"
    assert len(graph.compute_backward_slice(last)) == 4002
    assert time.process_time() - start < 2


def test_a_referenced_tree_outlives_its_parse_cache_entry():
    tree = parse_cell("retained = 1")
    for index in range(5):  # more characters than the cache holds
        parse_cell(f"# {index}" + " " * 70_000)
    assert parse_cell("retained = 1") is tree
