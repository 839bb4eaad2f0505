"""Compare what is read from the libraries' source files with the imported libraries."""

import inspect
import pkgutil
import sysconfig
from importlib import import_module

import pytest

from eli5_jupyter.analysis.library_source import LibrarySource
from eli5_jupyter.analysis.python_tables import load_python_tables
from tests.support.builders import build_question, build_request_context, format_facts

SOURCE = LibrarySource((sysconfig.get_path("purelib"),))
SETUP = """import math, numpy as np, pandas as pd, matplotlib.pyplot as plt, seaborn as sns
from sklearn.linear_model import LinearRegression
df = pd.DataFrame({'a': [1]})
column, array, model, items, text = df['a'], np.zeros(3), LinearRegression(), [1], 'a'
"""
CHECKED_MODULES = load_python_tables()["imports"]["checked_modules"]


@pytest.mark.parametrize(
    "module_name",
    [pytest.param(name, marks=[pytest.mark.optin] * (name != "numpy.random")) for name in CHECKED_MODULES],
)
def test_no_existing_member_or_parameter_is_reported_as_missing(module_name):
    module = import_module(module_name)
    names = [name for name in vars(module) if not name.startswith("_")]
    assert [name for name in names if SOURCE.lacks_module_member(module_name, name)] == []
    for name in names:
        qualified_name, member = f"{module_name}.{name}", vars(module)[name]
        if parameters := SOURCE.get_parameters(qualified_name):
            actual = {item.partition("=")[0].lstrip("*") for item in parameters}
            assert "**" in parameters[-1] or set(inspect.signature(member).parameters) <= actual, name
        if module_name.startswith("sklearn.") and (members := SOURCE.list_class_members(qualified_name)):
            methods = {item for item, _ in inspect.getmembers(member, inspect.isfunction) if item[0] != "_"}
            assert {item for item in methods if not item.endswith("_request")} <= set(members), name


@pytest.mark.parametrize("class_name", ["pandas.Series", "numpy.ndarray"])
def test_all_methods_of_a_class_are_found(class_name):
    expected = {name for name in dir(pkgutil.resolve_name(class_name)) if not name.startswith("_")}
    assert expected - set(SOURCE.list_class_members(class_name)) == set()


def test_compiled_parameters_match_the_docstrings():
    for name, parameters in load_python_tables()["compiled_parameters"].items():
        assert f"({', '.join(parameters.split())})" in pkgutil.resolve_name(name).__doc__


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("np.arrange(3)", "`numpy` has no `arrange`. It has `arange`."),
        ("np.random.integers(3)", "`numpy.random` has no `integers`"),
        ("pd.read_xlsx('a')", "`pandas` has no `read_xlsx`"),
        ("plt.set_title('a')", "`matplotlib.pyplot` has no `set_title`"),
        ("sns.scatter(df)", "It has `scatterplot`."),
        ("math.mean([1])", "`math` has no `mean`"),
        ("from sklearn.metrics import train_test_split", "`sklearn.metrics` has no `train_test_split`"),
        ("items.add(1)", "`items` is of type `list`, which has no method `add`."),
        ("text.trim()", "has no method `trim`"),
        ("column.lower()", "`Series`, which has no method `lower`"),
        ("array.median()", "`ndarray`, which has no method `median`"),
        ("model.predict_proba(df)", "`LinearRegression`, which has no method `predict_proba`"),
        ("LinearRegression(alpha=1)", "no parameter named `alpha`"),
        ("pd.read_csv('a', seperator=',')", "no parameter named `seperator`"),
        ("column.sort_values(by='a')", "no parameter named `by`"),
        ("sorted(items, descending=True)", "no parameter named `descending`"),
        (
            "np.random.default_rng(0).integers(3)\nnp.linalg.inv(array)\nnp.newaxis\nplt.cm.Blues\ndf.iplot()",
            "",
        ),
        ("model.fit(df, column, sample_weight=None).score(df, column)\nmodel.set_fit_request()", ""),
        ("column.str.lower()\ncolumn.plot(color='r')\ncolumn.progress_apply(len)\narray.tolist()", ""),
        ("plt.plot(array, color='r')\nsns.histplot(df, x='a', alpha=1)\ndict(a=1)\nmax(items, key=len)", ""),
        ("pd.Series.shout = print\ncolumn.shout()\npd.shout = 1\npd.shout", ""),
        ("try:\n    from numpy import absent\nexcept ImportError:\n    pass", ""),
        ("items = {1}\nitems.add(2)\ndef add(text):\n    text.add(1)", ""),
        ("import absent\nabsent.anything(a=1)\ntext.format(a=1)\ntext.split(sep=',')", ""),
    ],
)
def test_code_in_an_answer_is_checked_without_live_values(block, expected):
    text = format_facts(build_request_context(build_question([SETUP])).analysis.check_code(block))
    assert expected in text if expected else not text
