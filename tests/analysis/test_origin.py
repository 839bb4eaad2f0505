"""Origin steps, their diagram, and the notebook map."""

import pytest

from eli5_jupyter.analysis.flowchart import build_flowchart
from eli5_jupyter.models.interface import Capabilities
from eli5_jupyter.prompts.builder import build_prompt
from tests.support.builders import build_cell, build_failed_cell, build_question, build_request_context
from tests.support.situation import Situation

LOAD = "import pandas as pd\ndf = pd.DataFrame({'a': [1, 2, None, 4, 4], 'b': [1, 2, 3, 4, 4]})"
OUTPUT = {"output_type": "stream", "name": "stdout", "text": "3"}


def get_origin_facts(body):
    return [fact for fact in build_request_context(body).facts if fact.rule == "origin"]


def test_steps_report_recorded_row_counts(kernel_runner):
    cells = [LOAD, "df.dropna(inplace=True)", "large = df[df['b'] > 1]", "print(len(large))"]
    facts = get_origin_facts(
        kernel_runner.execute_situation(Situation("origin-rows", "", "", cells, [], [], highlight="3"))
    )
    assert [fact.render() for fact in facts] == [
        "`df` is set in cell 1, by `DataFrame`: a DataFrame of 5 rows and 2 columns.",
        "`df` is changed in cell 2, by `dropna`: 5 to 4 rows.",
        "`large` is set in cell 3: 4 to 3 rows.",
    ]
    assert [(fact.location.cell, fact.location.line) for fact in facts] == [(1, 2), (2, 1), (3, 1)]
    assert facts[1].code == "df.dropna(inplace=True)"
    [diagram] = [fact.diagram for fact in facts if fact.diagram]
    assert 'n1["df<br>cell 2 dropna<br>5×2 → 4×2"]' in diagram
    assert diagram.endswith("n0 --> n1\n  n1 --> n2\n  n2 --> n3")


def test_deciding_statement_is_unfolded_however_far_away():
    unrelated = [f"df['c{index}'] = {index}" for index in range(300)]
    cells = [LOAD, "df['a'] = df['a'] / 100", *unrelated, build_cell("print(df['a'].sum())", OUTPUT)]
    facts = get_origin_facts(build_question(cells, "3"))
    assert [(fact.location.cell, fact.is_folded, bool(fact.diagram)) for fact in facts] == [
        (1, False, False),
        (2, False, True),
    ]


@pytest.mark.parametrize(
    ("cells", "expected_numbers"),
    [
        (["df = df.drop(columns='b')", "df['c'] = 1", "df['a'] *= 2", "print(df.a.sum())"], [1, 4]),
        (["df['c'] = df['b'] * 2", "df['d'] = 1", "df['a'] = df['c']", "print(df['a'].sum())"], [1, 2, 4]),
        (["df['b'] += 1", "df['a'] += 1", "names = ['a']", "print(df[names].sum())"], [1, 3, 4]),
        (["df = df[df.b.eq(4)]", "seed = 1", "df = df.sample(2, random_state=seed)", "print(df)"], [1, 2, 4]),
    ],
)
def test_only_steps_that_affect_the_selected_column_are_listed(cells, expected_numbers):
    body = build_question([LOAD, *cells[:-1], build_cell(cells[-1], OUTPUT)], "3")
    assert [fact.location.cell for fact in get_origin_facts(body)] == expected_numbers


def test_origin_of_an_error_follows_the_operand_that_the_cause_names(kernel_runner):
    cells = [LOAD, "df['a'] = df['a'] * 2", "df['b'] = df['b'] + 1", "df.astype(int)"]
    facts = get_origin_facts(
        kernel_runner.execute_situation(Situation("origin-operand", "", "", cells, [], []))
    )
    assert [fact.location.cell for fact in facts] == [1, 2]


def test_discarded_conversion_is_an_origin_step():
    failed_cell = build_failed_cell("df['a'].dt.year", "AttributeError", "Can only use .dt accessor")
    facts = get_origin_facts(build_question([LOAD, "pd.to_datetime(df['a']).max()", failed_cell]))
    assert (
        facts[-1].render()
        == "The result of `to_datetime` in cell 2 is never assigned, so `df` did not change:"
    )


def test_origin_follows_execution_order():
    cells = [
        build_cell("x = 1", run={"order": 1}),
        build_cell("print(x)", OUTPUT, run={"order": 3}),
        build_cell("x = 3", run={"order": 2}),
    ]
    body = build_question(cells, "3", focus={"cell": 2, "output": 0})
    assert [fact.code for fact in get_origin_facts(body)] == ["x = 3"]


def test_origin_of_error_operands_follows_function_globals():
    cells = [
        "rate = '2'",
        "def scale(x):\n    return x * rate",
        build_failed_cell("scale(1.5)", "TypeError", "bad operand"),
    ]
    assert {fact.location.cell for fact in get_origin_facts(build_question(cells))} == {1, 2}


def test_selected_code_gets_distant_mutations_as_context():
    facts = build_request_context(
        build_question([LOAD, "df.dropna(inplace=True)", "df['a'].mean()"], "df['a'].mean()")
    ).facts
    assert [fact.role for fact in facts if fact.code == "df.dropna(inplace=True)"] == ["context"]


@pytest.mark.parametrize("text", ['a"] --> x["b', "<img src=x>", "%% a; `b` #1 |c| &amp;", "a\nb"])
def test_flowchart_labels_are_escaped(text):
    _, node, edge = build_flowchart([[text]], [(0, 0, text)]).split("\n")
    for label in (node.removeprefix('  n0["').removesuffix('"]'), edge.split("|")[1][1:-1]):
        assert not set(label) & set('"<>%`|&')


def test_notebook_map_shows_variables_between_sections():
    cells = [
        build_cell("# Load", kind="markdown"),
        LOAD,
        build_cell("# **Clean**\n```\n# not a heading\n```", kind="markdown"),
        "clean = df.dropna()",
        build_cell("# Report", kind="markdown"),
        "pd.isna(clean)",
    ]
    assert build_request_context(build_question(cells)).analysis.get_notebook_map().split("\n  ") == [
        "flowchart TD",
        'n0["Load<br>cell 1-2"]',
        'n1["Clean<br>cell 3-4"]',
        'n2["Report<br>cell 5-6"]',
        'n0 -->|"df"| n1',
        'n1 -->|"clean"| n2',
    ]


def test_notebook_without_sections_has_no_map():
    assert build_request_context(build_question([LOAD, "df"])).analysis.get_notebook_map() == ""


@pytest.mark.parametrize("is_small", [False, True])
def test_distant_deciding_statement_is_in_the_model_request(is_small):
    prose = [build_cell("Lorem ipsum dolor sit amet. " * 40, kind="markdown")] * 60
    cells = [LOAD, "df['a'] = df['a'] / 100", *prose, build_cell("print(df['a'].sum())", OUTPUT)]
    prompt_input = build_request_context(build_question(cells, "3")).to_prompt_input()
    request = build_prompt(prompt_input, Capabilities(small=is_small)).prompt.messages[-1].text
    assert "df['a'] = df['a'] / 100" in request


def test_assignment_is_labelled_by_its_outermost_call(get_saved_facts):
    setup = "from sklearn.preprocessing import RobustScaler\nscaler = RobustScaler()"
    facts = get_saved_facts([setup, "scaled = scaler.fit([[1]]).transform([[1]])", "scaled + 1"], "scaled")
    assert "`scaled` is set in cell 2, by `transform`" in facts


@pytest.mark.parametrize(
    ("preparation", "iterable", "is_step"),
    [
        ("", "[df, other]", True),
        ("both = (df, other)", "both", True),
        ("both = [df, other]\ndf = df.copy()", "both", False),
        ("", "[other]", False),
    ],
)
def test_a_loop_over_tables_changes_each_of_them(preparation, iterable, is_step):
    loop = f"for table in {iterable}:\n    table['c'] = table['b'] * 2"
    cells = [f"{LOAD}\nother = df.copy()\n{preparation}", loop, build_cell("print(df['c'].max())", OUTPUT)]
    facts = get_origin_facts(build_question(cells, "3"))
    assert any(fact.code.startswith("table['c']") for fact in facts) == is_step
