"""Exceptions and warnings resolve to the user's line, with and without the kernel's frames."""

import ast
from uuid import uuid4

import pytest

from eli5_jupyter.analysis.exception import build_exception_info, build_warning_info, find_error_output
from eli5_jupyter.analysis.runtime_values import RuntimeValues
from eli5_jupyter.analysis.symbols import SymbolResolver
from eli5_jupyter.analysis.traceback_parser import find_printed_error, read_frames
from eli5_jupyter.notebook.model import parse_cells
from tests.support.kernel_runner import KernelRunner

SETUP = "prices = {'tea': 1}\ndef get_price(item):\n    return prices[item]"
with_and_without_kernel = pytest.mark.parametrize("has_live", [True, False], ids=["live", "saved"])


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with KernelRunner(tmp_path_factory.mktemp("kernel")) as runner:
        yield runner


def run_notebook(runner, *sources, index=-1, has_live=True):
    raw_cells = [{"id": uuid4().hex, "cell_type": "code", "source": source} for source in sources]
    cells = parse_cells([cell | runner.run(cell["source"], cell["id"]) for cell in raw_cells])
    live = RuntimeValues.read(runner.read_live_values(["", sources[index]]) if has_live else None, set())
    return cells[index], SymbolResolver(cells, None, live), live


def get_exception(runner, *sources, **options):
    cell, symbols, live = run_notebook(runner, *sources, **options)
    return build_exception_info(cell, find_error_output(cell, live), symbols, live)


def get_positions(info):
    return [(region.code.cell.number, region.line) for region in info.regions]


@with_and_without_kernel
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\n\nx = 1\nprices['a']", [(2, 4)]),
        ("%%time\n\nx = 1\ny = prices['a']", [(2, 4)]),
        ("%%time\nx = 1\nget_price('a')", [(1, 3), (2, 3)]),
        ("x = 1\n%time y = prices['a']", [(2, 2)]),
        ("x = 1\n%time print(prices['a'])", [(2, 2)]),
        ("%timeit -n1 -r 1 prices['a']", [(2, 1)]),
        ("%%timeit -n1 -r1\nx = 1\nprices['a']", [(2, 3)]),
        ("%%capture\nx = 1\nprices['a']", [(2, 3)]),
        ("x = 1\n[prices[key] for key in 'ab']", [(2, 2)]),
        ("!echo a \\\n b\nprices['tea']\nprices['a']", [(2, 4)]),
        (
            "import asyncio\nasync def task():\n    get_price('a')\n"
            "async with asyncio.TaskGroup() as group:\n    group.create_task(task())",
            [(1, 3), (2, 4)],
        ),
    ],
)
def test_failing_line(runner, source, expected, has_live):
    info = get_exception(runner, SETUP, source, has_live=has_live)
    assert (info.name, info.message, get_positions(info)) == ("KeyError", "'a'", expected)
    assert "prices[" in info.line
    assert "get_ipython" not in info.line
    if has_live:
        (node,) = info.region.nodes
        assert ast.unparse(node).startswith("prices[")
        assert info.region.get_value(node.value).keys == ["tea"]


@pytest.mark.parametrize("mode", ["Minimal", "Plain", "Docs", "Doctest", "Verbose"])
def test_every_xmode(runner, mode):
    runner.run(f"%xmode {mode}")
    try:
        info = get_exception(runner, SETUP, "x = 1\nget_price('a')")
        saved_info = get_exception(runner, SETUP, "prices['a']", has_live=False)
    finally:
        runner.run("%xmode Context")
    assert get_positions(info) == [(1, 3), (2, 2)]
    assert info.region.frame.values["item"].scalar == "'a'"
    assert get_positions(saved_info) == [(2, 1)]


def test_function_defined_under_time_magic(runner):
    info = get_exception(runner, f"%%time\n{SETUP}", "get_price('a')")
    assert get_positions(info) == [(1, 4), (2, 1)]


def test_comprehension_variable_is_not_confused_with_a_global(runner):
    info = get_exception(runner, SETUP, "key = 'tea'\n[prices[key] for key in 'ab']")
    assert info.region.get_value(info.region.nodes[0].slice) is None


def test_earlier_error_keeps_its_frames_and_values(runner):
    info = get_exception(runner, SETUP, "get_price('a')", "prices = None", *["1 / 0"] * 8, index=1)
    assert info.region.frame.values["prices"].keys == ["tea"]


@with_and_without_kernel
def test_chained_exception(runner, has_live):
    source = "try:\n    get_price('a')\nexcept KeyError as error:\n    raise ValueError('no') from error"
    info = get_exception(runner, SETUP, source, has_live=has_live)
    assert (info.name, get_positions(info)) == ("ValueError", [(2, 4)])
    assert (info.cause.name, info.cause.message, info.cause.line) == (
        "KeyError",
        "'a'",
        "return prices[item]",
    )


@with_and_without_kernel
@pytest.mark.parametrize(
    ("source", "name", "line_number"),
    [
        ("x = 1\nif x\n    pass", "SyntaxError", 2),
        ("\n\nif 1:\n    a = 1\n  b = 2", "IndentationError", 5),
        ("if 1:\n\ta = 1\n        b = 2", "TabError", 3),
        ("%%time\nx = 1\nprint 'a'", "SyntaxError", 3),
        ("x = (1,\n2", "SyntaxError", 2),
        ("x = 1\nreturn 3", "SyntaxError", 2),
        ("x = 1\neval('1 +')", "SyntaxError", 2),
    ],
)
def test_syntax_error(runner, source, name, line_number, has_live):
    info = get_exception(runner, source, has_live=has_live)
    assert (info.name, get_positions(info), info.is_syntax_error) == (name, [(1, line_number)], True)


def test_error_inside_a_widget(runner):
    source = "from ipywidgets import interact\n@interact(item=['a'])\ndef show(item):\n    get_price(item)"
    info = get_exception(runner, SETUP, source)
    assert (info.name, get_positions(info)) == ("KeyError", [(1, 3), (2, 4)])
    assert info.region.frame.values["item"].scalar == "'a'"


def test_rich_traceback(tmp_path):
    with KernelRunner(tmp_path) as runner:
        runner.run("import rich.traceback; rich.traceback.install();")
        for has_live in (True, False):
            info = get_exception(runner, SETUP, "x = 1\nget_price('a')", has_live=has_live)
            assert (info.name, info.message, get_positions(info)) == ("KeyError", "'a'", [(1, 3), (2, 2)])
            assert (info.live is not None) == has_live
        assert get_positions(get_exception(runner, "x = 1\nx = = 1")) == [(1, 2)]


@pytest.mark.parametrize("style", ["long", "short"])
def test_pytest_traceback(runner, style):
    (runner.directory / "test_sample.py").write_text(f"{SETUP}\ndef test_price():\n    get_price('a')\n")
    cell, _, _ = run_notebook(
        runner, f"!{{__import__('sys').executable}} -m pytest --tb={style} test_sample.py"
    )
    error = find_printed_error("".join(output.text for output in cell.outputs))
    assert (error.error_name, error.error_value) == ("KeyError", "'a'")
    assert [(frame.file, frame.number, frame.line) for frame in read_frames(error.text)] == [
        ("test_sample.py", 5, "get_price('a')"),
        ("test_sample.py", 3, "return prices[item]"),
    ]


@with_and_without_kernel
def test_warning_in_a_function_of_another_cell(runner, has_live):
    definition = f"import numpy as np  # {has_live}\ndef scale(values):\n    return values / 0"
    cell, symbols, live = run_notebook(
        runner,
        "globals().pop('__warningregistry__', 0);",
        definition,
        "x = 1\ny = scale(np.ones(3))",
        has_live=has_live,
    )
    info = build_warning_info(cell, cell.outputs[0], "divide by zero", symbols, live)
    assert (info.category, info.message) == ("RuntimeWarning", "divide by zero encountered in divide")
    assert (info.line, get_positions(info)[0]) == ("return values / 0", (2, 3))


def test_library_warning_resolves_to_the_calling_line(runner):
    cell, symbols, live = run_notebook(
        runner, "import numpy as np\nempty = np.zeros(0)\nmean = np.mean(empty)\nx = 1"
    )
    output = next(output for output in cell.outputs if "invalid value" in output.text)
    info = build_warning_info(cell, output, "invalid value", symbols, live)
    assert [*map(ast.unparse, info.region.nodes)] == ["np.mean(empty)"]
    assert info.region.frame.values["empty"].shape == [0]
    assert build_warning_info(cell, output, "unrelated text", symbols, live) is None
