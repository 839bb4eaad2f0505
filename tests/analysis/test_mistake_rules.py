"""The notebook rules on the cases in `mistake_cases.toml`, and on stored outputs."""

import tomllib
from pathlib import Path

import pytest

from eli5_jupyter.analysis import Analysis
from eli5_jupyter.notebook.model import parse_cells
from eli5_jupyter.notebook.selection import Focus, Selection
from tests.support.findings import find_findings, find_live_findings, find_saved_findings
from tests.support.kernel_runner import KernelRunner
from tests.support.notebooks import cell

CASES = tomllib.loads(Path(__file__).with_name("mistake_cases.toml").read_text(encoding="utf-8"))


def list_cases(mode):
    return [
        pytest.param(rule_id, source, kind == "wrong", id=f"{rule_id}-{kind}-{index}")
        for rule_id, table in CASES[mode].items()
        for kind, sources in table.items()
        for index, source in enumerate(sources)
    ]


def assert_findings(findings, rule_id, is_expected):
    assert (rule_id in [finding.rule for finding in findings]) == is_expected
    for finding in findings:
        assert finding.render("en") != finding.render("zh")


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with KernelRunner(tmp_path_factory.mktemp("mistakes")) as runner:
        yield runner


@pytest.mark.parametrize(("rule_id", "source", "is_expected"), list_cases("saved"))
def test_rule_on_saved_source(rule_id, source, is_expected):
    assert_findings(find_saved_findings(f"{CASES['setup']['saved']}# %%\n{source}"), rule_id, is_expected)


@pytest.mark.parametrize(("rule_id", "source", "is_expected"), list_cases("live"))
def test_rule_with_live_values(runner, rule_id, source, is_expected):
    findings = find_live_findings(runner, f"{CASES['setup']['live']}# %%\n{source}")
    assert_findings(findings, rule_id, is_expected)


def test_data_values_are_withheld_by_default(runner):
    (finding,) = find_live_findings(runner, f"{CASES['setup']['live']}# %%\ndf['age'].mean()")
    assert "-999" in finding.render(include_data=True)
    assert "999" not in finding.render("en") + finding.render("zh")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("df.dropna()\nprint(len(df))", "df = df.dropna()\nprint(len(df))"),
        ("df['a'].fillna(0)\nprint(df)", "df['a'] = df['a'].fillna(0)\nprint(df)"),
        ("df[df.a > 0]['b'] = 1", "df.loc[df.a > 0, 'b'] = 1"),
        ("df = df.dropna(inplace=True)", "df.dropna(inplace=True)"),
        ("ok = word == 'a' or 'é'", "ok = word in ('a', 'é')"),
        ("mean = a + b / 2", "mean = (a + b) / 2"),
        ("known = df[df['a'] != np.nan]", "known = df[df['a'].notna()]"),
        ("g = [[0] * 2] * 3\ng[0][0] = 1", "g = [[0] * 2 for _ in range(3)]\ng[0][0] = 1"),
        ("print(recall_score(y_pred, y_test))", "print(recall_score(y_test, y_pred))"),
    ],
)
def test_fix_replaces_only_the_mistake(source, expected):
    findings = find_saved_findings(f"{CASES['setup']['saved']}# %%\n{source}")
    assert [finding.fix.source for finding in findings] == [expected]


def test_stored_row_counts_show_a_multiplying_merge():
    cells = [
        cell("import pandas as pd\na = pd.read_csv('a.csv')\nb = pd.read_csv('b.csv')"),
        cell("a.shape", "(80, 4)"),
        cell("len(b)", "20"),
        cell("c = a.merge(b, on='id', how='left')\nc.shape", "(92, 6)"),
    ]
    (finding,) = find_findings(cells)
    assert "the 80 rows of `a` into 92" in finding.render()


def test_stored_report_shows_a_constant_prediction():
    report = "  precision recall f1-score support\n 0 0.90 1.00 0.95 90\n 1 0.00 {} 0.00 10\n"
    source = (
        "y, p = [], []\nfrom sklearn.metrics import classification_report\nprint(classification_report(y, p))"
    )
    (finding,) = find_findings([cell(source, report.format("0.00"))])
    assert "accuracy of 90%" in finding.render()
    assert not find_findings([cell(source, report.format("0.40"))])


def test_stored_description_shows_a_placeholder():
    cells = [
        cell("import pandas as pd\ndf = pd.read_csv('a.csv')\ndf.age.describe()", "min   -999.0\nmax 80.0")
    ]
    assert [item.rule for item in find_findings([*cells, cell("df.age.mean()")])] == [
        "placeholder-in-statistic"
    ]
    assert not find_findings([*cells, cell("df = df[df.age > 0]\ndf.age.mean()")])


@pytest.mark.parametrize(
    ("selected_source", "is_relevant"), [("print(df.a.mean())", True), ("print(1)", False)]
)
def test_lost_effect_is_relevant_to_later_readers_only(selected_source, is_relevant):
    sources = [
        "import pandas as pd\ndf = pd.read_csv('a.csv')",
        "df.dropna()\nprint(len(df))",
        selected_source,
    ]
    cells = parse_cells([cell(source) for source in sources])
    selection = Selection(
        text=selected_source, cells=cells, language="python", focus=Focus(cells[2], whole=True)
    )
    facts = Analysis(selection).get_facts(include_mistakes=True)
    assert ("discarded-result" in [fact.rule for fact in facts]) == is_relevant
