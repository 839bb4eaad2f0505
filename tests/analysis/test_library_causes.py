"""Causes and fixes of library errors and warnings, raised by the real libraries in a real kernel."""

import importlib.util
import re
import tomllib
from itertools import count
from pathlib import Path

import pytest

from eli5_jupyter.analysis.libraries.diagnostics import load_known_diagnostics
from eli5_jupyter.analysis.messages import load_catalogue
from tests.support.builders import build_cell, build_failed_cell, build_question, build_request_context
from tests.support.situation import Situation
from tests.support.situation_runner import find_diagnostics

SETUP = """import io
import numpy as np
import pandas as pd

df = pd.DataFrame({
    'id': range(101, 113),
    'city': ['Lyon', 'Graz', 'Porto'] * 4,
    'age': [31, None, 45, 22, None, 38, 51, 29, 60, 41, 35, 27],
    'visits': [3, 0, 5, 2, 8, 1, 0, 4, 6, 7, 2, 9],
    'fee': ['10.5', '?', '12', '9', '?', '14', '8', '7', '11', '15', '13', '6'],
    'price': [9.5, 20.25, 31.0, 4.75, 15.5, 60.1, 7.2, 18.0, 22.4, 3.3, 41.0, 12.9],
    'day': [f'{day:02}/03/2024' for day in range(5, 17)],
    'churned': [0, 1] * 6,
})
X, y = df[['visits', 'price']], df['churned']
grid, row = np.arange(12.0).reshape(3, 4), np.arange(3.0)"""
# The setup cell has only the imports that a case uses, since each library takes seconds to load.
IMPORTS = """
from scipy import optimize
from scipy import stats
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.model_selection import KFold
from sklearn.model_selection import cross_val_score
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder
from sklearn.preprocessing import OneHotEncoder
from sklearn.preprocessing import StandardScaler
from torch import nn
import keras
import matplotlib.pyplot as plt
import polars as pl
import seaborn as sns
import statsmodels.api as sm
import statsmodels.formula.api as smf
import torch
""".strip().split("\n")
DIRECTORY_NUMBERS = count()


def load_cases(name):
    path = Path(__file__).with_name("library_cases") / f"{name}.toml"
    return [
        pytest.param(case, id=key, marks=() if case.get("is_quick") else pytest.mark.optin)
        for key, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
    ]


@pytest.fixture(scope="module")
def execute_cells(kernel_runner):
    """Return a function that runs cells after the setup cell, and returns the request body and its root."""

    def execute(*cells):
        words = set(re.findall(r"\w+", " ".join(cells)))
        setup = "\n".join([*(line for line in IMPORTS if line.split()[-1] in words), SETUP])
        # Freezing makes the collection in each reset cheap. `catch_warnings` lets a warning repeat.
        kernel_runner.run(
            "import gc, warnings\ngc.freeze()\nwith warnings.catch_warnings(): pass", silent=True
        )
        name = f"library{next(DIRECTORY_NUMBERS)}"
        body = kernel_runner.execute_situation(
            Situation(name, "", "", [setup, *cells], [], [], in_source=True, highlight="df")
        )
        diagnostics = list(find_diagnostics(body["cells"][-1]["outputs"]).values())
        errors = [item for item in diagnostics if "ename" in body["cells"][-1]["outputs"][item[0]]]
        for output_index, text in (errors or diagnostics)[:1]:
            body["focus"]["output"], body["text"] = output_index, text
        return body, kernel_runner.directory / name

    # Highlighting the source of library frames would dominate the run time.
    kernel_runner.run("%xmode Plain", silent=True)
    yield execute
    kernel_runner.run("%xmode Context\n__import__('gc').unfreeze()", silent=True)


def find_causes(body, root=None):
    return [fact for fact in build_request_context(body, root).facts if fact.role == "cause"]


def render_facts(facts, include_data=True):
    return "\n".join(fact.render(include_data=include_data) for fact in facts)


def check_case(execute_cells, case):
    facts = {fact.render(include_data=True): fact for fact in find_causes(*execute_cells(*case["cells"]))}
    assert case["cause"] in facts
    fact = facts[case["cause"]]
    assert re.search(r"[\u4e00-\u9fff]", fact.render("zh"))
    assert bool(fact.fix) == case.get("has_fix", False)
    if fact.fix:
        cells = list(case["cells"])
        cells[fact.fix.cell - 2] = fact.fix.source
        body, _ = execute_cells(*cells)
        assert [find_diagnostics(item["outputs"]) for item in body["cells"]] == [{}] * len(body["cells"])


@pytest.mark.parametrize("case", load_cases("data_libraries"))
def test_the_cause_is_stated_and_its_fix_runs(execute_cells, case):
    check_case(execute_cells, case)


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
@pytest.mark.parametrize("case", load_cases("pytorch"))
def test_the_cause_of_a_pytorch_error_is_stated_and_its_fix_runs(execute_cells, case):
    check_case(execute_cells, case)


@pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="Keras is not installed")
@pytest.mark.parametrize("case", load_cases("keras"))
def test_the_cause_of_a_keras_error_is_stated(execute_cells, case):
    check_case(execute_cells, case)


@pytest.mark.parametrize(
    ("source", "name"),
    [("df['day'] = df['day'].str[:2].astype(int)", "df['day']"), ("grid = grid[:, 0]", "grid")],
)
def test_a_second_run_is_the_cause(kernel_runner, source, name):
    situation = Situation(
        f"second-run{next(DIRECTORY_NUMBERS)}", "", "", [SETUP, source], [], [], run=[1, 2, 2]
    )
    expected = f"Cell 2 has run before without this error, and that first run already changed `{name}`."
    assert expected in render_facts(find_causes(kernel_runner.execute_situation(situation)))


@pytest.mark.parametrize(
    ("cells", "expected_fix"),
    [
        (["prices = {'cone': 3, 'sundae': 5}"], "prices['sundae']"),
        (["import pandas as pd\nprices = pd.DataFrame({'sundae': [5]})"], "prices['sundae']"),
        (["prices = {'cone': 'sundae'}"], None),
        (["prices = {'cone': 3, 'sundae': 5}", "del prices['sundae']"], None),
    ],
)
def test_a_wrong_case_key_is_fixed_without_a_kernel(cells, expected_fix):
    facts = find_causes(
        build_question([*cells, build_failed_cell("prices['Sundae']", "KeyError", "'Sundae'")])
    )
    assert next((fact.fix.source for fact in facts if fact.fix), None) == expected_fix


@pytest.mark.parametrize(
    ("cells", "forbidden"),
    [
        (["df.groupby('city').get_group('Oslo')"], "no column"),
        (["df.set_index('day').loc['2024-03']"], "spelled almost"),
        (["df['band'] = pd.cut(df['age'], [0, 99])", "df.fillna(0)"], "^`df` is categorical"),
        (["df['total'] = df['price'] * 2", "df['total'].str.len()"], "run before"),
        (["X[np.array([0, 1])]"], "int64"),
        (
            ["notes = pd.DataFrame({'id': ['101'], 'note': ['a']})", "df.merge(notes, on='id')"],
            "'city'|'note'",
        ),
        (["df.head('5')"], "text"),
        (
            ["LogisticRegression().fit(df[['visits', 'fee']].T.T, df['city'])"],
            "'city'`|df\\['city'\\]` holds",
        ),
        (["df['price'] = np.log(df['visits'] - 1.5)"], "zero"),
        (["df['visits'] = np.log(df['visits'])"], r"\d+ of 12"),
        (
            ["df['note'] = None\ndf = df[df['visits'] > 0]", "df.dropna(inplace=True)", "df.sample(1)"],
            "after",
        ),
        (["metrics.ConfusionMatrixDisplay.from_predictions(y)"], "parentheses"),
        (["df = pd.get_dummies(df, columns=['city'])", "df['city']"], "It has a column"),
    ],
)
def test_no_cause_names_an_unrelated_value(execute_cells, cells, forbidden):
    body, root = execute_cells(*cells)
    assert "output" in body["focus"]
    assert not re.search(forbidden, render_facts(find_causes(body, root)))


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("df['fee'].mean()", "'?'"),
        ("pd.to_datetime(df['day'])", "13/03"),
        ("df[df['city'] == 'lyon']['price'].idxmax()", "Lyon"),
        ("df[df['price'] > 99].iloc[0]", "60.1"),
        ("prices = df.groupby('city')['price'].sum()\nprices.loc['lyon']", "Lyon"),
        ("totals = {str(number * 1111): 1 for number in range(3)}\ntotals['22220']", "'2222'"),
    ],
)
def test_data_values_are_withheld_by_default(execute_cells, source, value):
    facts = find_causes(*execute_cells(source))
    assert value in render_facts(facts)
    assert value not in render_facts(facts, include_data=False)


def test_a_warning_names_its_line(execute_cells):
    body, root = execute_cells("np.log(df['price'])\nlevels = np.log(df['visits'])")
    lines = [fact for fact in build_request_context(body, root).facts if fact.kind == "line"]
    assert [(fact.render(), fact.code) for fact in lines] == [
        ("The RuntimeWarning came from line 2 of cell 2:", "levels = np.log(df['visits'])")
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["LogisticRegression().fit(df.dropna()[['age']], y)"], "has 10 rows but `y` has 12"),
        (
            ["model = LinearRegression()", "cross_val_score(model, X, y[:5])"],
            "`X` has 12 rows but `y[:5]` has 5",
        ),
        (["np.add(grid, row)"], "`grid` has shape (3, 4) and `row` has shape (3,)"),
        (["df[df['fee'] > 10]"], "`df['fee']` holds text"),
        (["chosen = df[df['visits'] > 50]", "chosen.iloc[0]"], "after `df['visits'] > 50` in cell 2"),
        (["df.apply(lambda item: item['price'])"], "without `axis=1`"),
    ],
)
def test_causes_without_live_values(execute_cells, cells, expected):
    body, root = execute_cells(*cells)
    del body["live"]
    assert expected in render_facts(find_causes(body, root))


def test_a_header_is_decoded_with_the_encoding_of_the_cell(tmp_path):
    (tmp_path / "years.csv").write_bytes("Año,total\n2024,1\n".encode("cp1252"))
    source = "import pandas as pd\ndf = pd.read_csv('years.csv', encoding='cp1252')"
    [fact] = find_causes(
        build_question([source, build_failed_cell("df['año']", "KeyError", "'año'")]), tmp_path
    )
    assert "It has a column `'Año'`." in fact.render()
    assert fact.fix.source == "df['Año']"


def test_a_saved_setting_with_copy_warning_is_explained():
    line = "df['fee'][df['age'] > 60] = 0"
    text = f"/tmp/ipykernel_7/1.py:1: SettingWithCopyWarning: \nA value is set on a copy\n  {line}\n"
    output = {"output_type": "stream", "name": "stderr", "text": text}
    [fact] = find_causes(
        build_question(["import pandas as pd\ndf = pd.DataFrame()", build_cell(line, output)])
    )
    assert "`df['fee']` can be a temporary copy" in fact.render()
    assert fact.fix.source == "df.loc[df['age'] > 60, 'fee'] = 0"


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("df['Revenue'].sum()", "`df` has no column `'Revenue'`."),
        ("df.groupby('City')['price'].sum()", "It has a column `'city'`."),
        ("import seaborn as sns\nsns.histplot(data=df, x='prices')", "It has a column `'price'`."),
        ("df.append({'id': 1})", "was removed in pandas 2.0"),
        ("df['age'].fillna(method='ffill')", "The `method` argument of `fillna` was removed"),
        ("df.replace(0, np.NaN)", "was removed in NumPy 2.0"),
        ("from sklearn.cross_validation import KFold", "sklearn.model_selection"),
        ("df.sort_value('age')", "no method `sort_value`. It has `sort_values`."),
        ("df.sort_values('age', descending=True)", "no parameter named `descending`"),
        ("def area(width): pass\narea(widht=1)", "The closest accepted one is `'width'`."),
        ("df['total'] = df['price'] * 2\ndf.sort_values('total')[['total', 'city']]", ""),
        ("df = df.rename(columns={'fee': 'cost'})\ndf['cost']", ""),
        ("df.groupby('city').agg(total=('price', 'sum'))['total']", ""),
        ("df.assign(total=1)['total']\ndf.describe()['age']['mean']\ndf.T['x']", ""),
        ("if 'total' in df:\n    df['total']\ndf.drop(columns='total', errors='ignore')", ""),
        ("df = load_table()\ndf['anything']\nother['anything']", ""),
    ],
)
def test_code_in_an_answer_is_checked(answer_analysis, block, expected):
    text = render_facts(answer_analysis.check_code(block))
    assert expected in text if expected else not text


@pytest.fixture(scope="module")
def answer_analysis(execute_cells):
    return build_request_context(*execute_cells("df.sort_values('price')")).analysis


@pytest.mark.parametrize("trigger", ["exception", "warning"])
def test_known_diagnostics_have_valid_patterns_and_sentences(trigger):
    for key, row in load_known_diagnostics(trigger).items():
        sentences = load_catalogue("diagnostics")[key]
        fields = [set(re.findall(r"\{(\w+)", sentences[language])) for language in ("en", "zh")]
        assert fields[0] == fields[1], key
        assert not re.search(row.pattern, "ValueError: unrelated"), key


@pytest.mark.parametrize(
    ("cells", "forbidden"),
    [
        (["model = LinearRegression().fit(X, y)", "model.score(X, y[:5])"], "`X` has 5"),
        (
            ["df.to_csv('a.csv')\ntable = pd.read_csv('a.csv')", "table['city'].map(lambda name: {}[name])"],
            "file",
        ),
    ],
)
def test_no_false_cause_without_live_values(execute_cells, cells, forbidden):
    body, root = execute_cells(*cells)
    del body["live"]
    assert forbidden not in render_facts(find_causes(body, root))


def test_a_second_run_gets_no_fix(kernel_runner):
    cells = [SETUP, "df = pd.get_dummies(df, columns=['city'])"]
    situation = Situation("second-run-fix", "", "", cells, [], [], run=[1, 2, 2])
    facts = find_causes(kernel_runner.execute_situation(situation))
    assert facts and not any(fact.fix for fact in facts)


@pytest.mark.parametrize(
    "cells",
    [
        ["df = df.set_index('day')", "df['day'] = pd.to_datetime(df['day'], dayfirst=True)"],
        ["def add(a, b):\n    return a + b\n", "add(grid, row)"],
        ["def project(a, b):\n    return a @ b\n", "project(grid, grid[:, :2])"],
        ["df.to_csv('train.csv')", "pd.read_csv('trian.csv')\npd.read_csv('tset.csv')"],
        ["df = df.head", "df['visits']"],
    ],
)
def test_no_fix_is_offered_if_the_cell_may_still_fail(execute_cells, cells):
    causes = find_causes(*execute_cells(*cells))
    assert causes
    assert not any(fact.fix for fact in causes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["from datetime import datetime", "datetime.timedelta(days=1)"], "is not the module `datetime`"),
        (["from time import time", "time.sleep(0)"], "belongs to the module of the same name"),
        (["from random import random", "random.choice([1])"], "belongs to the module of the same name"),
        (
            ["for x, y in zip(df.id, df.price):\n    pass", "train_test_split(X, y)"],
            "uses `y` as its variable",
        ),
        (["globals()['max'] = 3", "max([1, 2])"], "no cell assigns it now"),
    ],
)
def test_a_name_with_an_unexpected_value_is_explained(execute_cells, cells, expected):
    causes = find_causes(*execute_cells(*cells))
    assert expected in causes[0].render()
    assert "It has" not in render_facts(causes)
