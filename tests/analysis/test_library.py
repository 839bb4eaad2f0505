"""Library docstrings, read from the files of a kernel's environment."""

import pytest

from tests.support.builders import (
    build_cell,
    build_failed_cell,
    build_question,
    build_request_context,
    format_facts,
)

LIBRARY = '''
open(__file__ + ".imported", "w").close()

class Table:
    def pivot(self, index: str, *, margins=False):
        """Reshapes the table, as of version 9.

        More words."""

def checked(method):
    def wrapper(*args, **kwargs):
        """Validates the arguments."""
        return method(*args, **kwargs)
    return wrapper

class Estimator:
    @checked
    def fit(self, rows):
        """Fits the estimator."""

def load(path) -> Table:
    """Loads a table."""

def lag_test(errors):
    """Calculates the lag test.

    Notes
    -----
    It asks whether errors repeat. More words."""
'''
SETUP_CELL = "import shapes as sh\ntable = sh.load('a')"


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("environment") / "site-packages"
    (directory / "shapes").mkdir(parents=True)
    (directory / "shapes/__init__.py").write_text(LIBRARY)
    return directory


@pytest.fixture
def get_docs(site_packages):
    yield lambda *arguments: format_facts(
        build_request_context(
            build_question(*arguments), None, lambda _: [site_packages]
        ).analysis.load_library_facts()
    )
    assert not list(site_packages.rglob("*.imported"))


def test_signature_and_first_paragraph(get_docs):
    assert get_docs([SETUP_CELL, "table.pivot('a')"], "pivot") == (
        "Docs of `Table.pivot`: Reshapes the table, as of version 9. Table.pivot(index, *, margins=False)"
    )


def test_decorated_method_has_its_own_name_and_docstring(get_docs):
    facts = get_docs([SETUP_CELL, "sh.Estimator().fit(table)"], "fit")
    assert facts == "Docs of `Estimator.fit`: Fits the estimator. Estimator.fit(rows)"


def test_a_misspelled_keyword(get_docs):
    failing_cell = build_failed_cell(
        "table.pivot('a', margin=1)", "TypeError", "pivot() got an unexpected keyword argument 'margin'"
    )
    assert get_docs([SETUP_CELL, failing_cell]).startswith(
        "`Table.pivot` has no parameter named `margin`. It has `margins`."
    )


def test_a_misspelled_attribute(get_docs):
    failing_cell = build_failed_cell(
        "table.pivt()", "AttributeError", "'Table' object has no attribute 'pivt'"
    )
    assert get_docs([SETUP_CELL, failing_cell]) == "Python found no attribute `pivt`. `Table` has `pivot`."


def test_a_statistic_is_described_by_its_library(get_docs):
    summary = build_cell("print(table.summary())", {"output_type": "stream", "text": "Lag-Test:   1.5"})
    expected = "Docs of `lag_test`: Calculates the lag test. It asks whether errors repeat."
    assert get_docs([SETUP_CELL, summary], "1.5") == expected


def test_libraries_of_the_server_environment_are_not_used(get_docs):
    assert get_docs(["import pandas as pd", "pd.merge"], "merge") == get_docs(["len([])"], "len") == ""


def test_user_directory_is_not_a_library_directory(tmp_path):
    (tmp_path / "shapes.py").write_text(LIBRARY)
    body = build_question([SETUP_CELL, "sh.load"], "load", live={"format": 1, "paths": [str(tmp_path)]})
    assert not build_request_context(body).has_pending_facts


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        (["def own(): pass", "own()"], "own"),
        (["size = 3", "size"], "size"),
        (["from pylab import *", "sum(a)"], "sum"),
    ],
)
def test_user_defined_names_need_no_lookup(cells, text):
    assert not build_request_context(build_question(cells, text)).has_pending_facts


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        (
            "np.linspace(0, 1)",
            "linspace",
            "Return evenly spaced numbers over a specified interval. np.linspace(start,",
        ),
        ("np.array([1])", "array", "Docs of `np.array`: Create an array."),
        ("items.sort()", "sort", "Docs of `items.sort`: Sort the list in ascending order"),
    ],
)
def test_runtime_values_include_docstrings(get_executed_facts, code, text, expected):
    assert expected in get_executed_facts(
        "import numpy as np\nitems = [1]", code, highlight=text, in_source=True
    )
