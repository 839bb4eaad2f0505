"""Selected Markdown gets the meaning of its terms, and of the numbers that it quotes from outputs."""

import pytest

from tests.support.builders import build_cell

TEST_RESULT = "TtestResult(statistic=1.21, pvalue=0.229, df=98.0)\n"


def build_cells(prose, *printed_texts):
    outputs = [{"output_type": "stream", "name": "stdout", "text": text} for text in printed_texts]
    return [*(build_cell("report()", output) for output in outputs), build_cell(prose, kind="markdown")]


@pytest.mark.parametrize("prose", ["We got p = 0.23.", "p 值约为0.229。", "That is 22.9% of the time."])
def test_a_rounded_number_is_traced_to_its_output(get_saved_facts, prose):
    facts = get_saved_facts(build_cells(prose, TEST_RESULT, "done\n"))
    assert "probably quotes the value 0.229 in the output of cell 1. p-value 0.229" in facts


@pytest.mark.parametrize(
    ("prose", "printed_texts"),
    [
        ("We got 0.24.", [TEST_RESULT]),
        ("We got 0.2.", [TEST_RESULT]),
        ("It needs Python 3.12.", ["took 3.118 s\n"]),
        ("We got -0.23.", [TEST_RESULT]),
        ("See version 1.21.3.", [TEST_RESULT]),
        ("We got 0.23.", [TEST_RESULT, "loss: 0.231\n"]),
    ],
)
def test_a_different_or_ambiguous_number_is_not_traced(get_saved_facts, prose, printed_texts):
    assert get_saved_facts(build_cells(prose, *printed_texts)) == ""


@pytest.mark.parametrize(
    ("prose", "expected_name"),
    [
        ("Both P values are small.", "p-value"),
        ("It has a 95% confidence interval.", "Confidence interval"),
        ("置信区间很宽。", "Confidence interval"),
        ("The RMSE fell.", "Root mean squared error"),
    ],
)
def test_a_technical_term_is_defined(get_saved_facts, prose, expected_name):
    assert f"The usual sense in data analysis. {expected_name}" in get_saved_facts(build_cells(prose))


@pytest.mark.parametrize("prose", ["Recall the loss that Mae made.", "The top value is an autocorrelation."])
def test_everyday_words_are_not_terms(get_saved_facts, prose):
    assert get_saved_facts(build_cells(prose)) == ""


@pytest.mark.parametrize(
    ("prose", "is_described"),
    [
        ("The bill is highest on Friday.", True),
        ("Sun 的均值最低。", True),
        ("We group each bill by day.", False),
        ("Tuning takes longer.", False),
    ],
)
def test_a_comparison_gets_the_extremes_of_its_table(get_saved_facts, prose, is_described):
    facts = get_saved_facts(
        build_cells(prose, "day\nFri    17.2\nSat    20.4\nSun    21.4\nName: bill, dtype: float64")
    )
    assert ("cell 1" in facts and "`Sun`" in facts and "21.4" in facts) if is_described else facts == ""


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("In 2024, sign-ups rose from 200 to 250, or 50%.", "From 200 to 250 is a change of 25%"),
        ("价格从1,000元降到800元，降了25%。", "From 1,000 to 800 is a change of -20%"),
        ("18 of the 72 tests (30 percent) failed.", "18 is 25% of 72"),
        ("It rose from 200 to 250.", ""),
        ("It rose from 20% to 25%.", ""),
        ("Sales grew 10% across 3 regions and 12 stores.", ""),
        ("Sales grew 10% from 2023 to 2024.", ""),
        ("It went from $40 to $50, up 20%.", "From 40 to 50 is a change of 25%"),
        ("It rose from 0 to 5, or 100%.", ""),
    ],
)
def test_the_arithmetic_of_a_percentage_is_computed(get_saved_facts, prose, expected):
    facts = get_saved_facts(build_cells(prose))
    assert expected in facts if expected else facts == ""
