import pytest

from tests.support.builders import build_cell

REPORT = """\
              precision    recall

         ham       0.29      1.00
   macro avg       0.64      0.69
"""
SUMMARY = "Omnibus:          13.600   Durbin-Watson:          0.940\n"


def build_print_cell(source, text):
    return build_cell(source, {"output_type": "stream", "name": "stdout", "text": text})


@pytest.mark.parametrize(
    ("text", "selected_text", "expected"),
    [
        (REPORT, "0.69", "It is in row `macro avg`, column `recall`."),
        (REPORT, "0.29", "It is in row `ham`, column `precision`."),
        ("       a    b\nmin -1.5  0.3\n", "0.3", "It is in row `min`, column `b`."),
        ("     a    b\n0  1.5 -0.3\n", "-0.3", "It is in row `0`, column `b`."),
        ("mean    72.5\nstd     18.1\nName: units, dtype: float64", "72.5", "It is in row `mean`."),
        ("stall\nOld Park    -4.5\ndtype: float64\n", "-4.5", "It is in row `Old Park`."),
        ("a  x    1.5\n   y    3.5\ndtype: float64", "3.5", "It is in row `a, y`."),
        ("     a    b\n0  1.5  2.5\n     0    1\n0  7.5  3.5", "3.5", "It is in row `0`, column `1`."),
        ("         day    b\n0 2020-01-01  3.5", "3.5", "It is in row `0`, column `b`."),
        ("   a    b\n 1.5  3.5", "3.5", "It is in column `b`."),
        (SUMMARY, "0.940", "The value is labelled `Durbin-Watson`."),
    ],
)
def test_labels_of_a_printed_table(get_saved_facts, text, selected_text, expected):
    facts = get_saved_facts([build_print_cell("print(report(y))", text)], selected_text)
    assert facts.split("\n")[-2:] == [expected, "Cell 1 shows the result of `report(y)`."]


@pytest.mark.parametrize(
    "text",
    [
        "took  3.5  seconds",
        "a  3.5\nb  4.5",
        "took   3.5\nmean    72.5\ndtype: float64",  # printed above a Series
        "   left\nrow     3.5",
        "   a    b\n 1.5  3.5",  # no row labels
    ],
)
def test_number_without_a_row_label(get_saved_facts, text):
    assert "row `" not in get_saved_facts([build_print_cell("show()", text)], "3.5")


def test_a_cell_with_several_prints_names_no_call(get_saved_facts):
    assert get_saved_facts([build_print_cell("print(f())\nprint(g())", "1\n2\n")], "1") == ""
