"""Facts about exceptions, and facts that must be omitted."""

import pytest

from tests.support.builders import (
    build_cell,
    build_error,
    build_failed_cell,
    build_question,
    build_request_context,
    format_facts,
)

FRAME = "import pandas as pd\ndf = pd.DataFrame({'price': [1]}, index=['a'])"
LAYOUTS = {
    "IPython 9": (
        "Cell In[2], line 2",
        "Cell In[1], line 2, in half(n)",
        "File ~/.venv/lib/site-packages/a.py:7, in f()",
    ),
    "IPython 8.0": (
        "Input In [2], in <cell line: 2>()",
        "Input In [1], in half(n)",
        "File /usr/lib/python3.9/a.py:7, in f()",
    ),
    "ipykernel 6": (
        "/tmp/ipykernel_71/123.py in <module>",
        "/tmp/ipykernel_71/45.py in half(n)",
        "/x/dist-packages/a.py in f()",
    ),
    "Windows": (
        r"~\AppData\Local\Temp\ipykernel_71\123.py in <module>",
        r"~\AppData\Local\Temp\ipykernel_71\45.py in half(n)",
        r"C:\Python\Lib\a.py in f()",
    ),
    "IPython 5": (
        "<ipython-input-2-ab12> in <module>()",
        "<ipython-input-1-cd34> in half(n)",
        "pandas/_libs/index.pyx in pandas.f()",
    ),
}


@pytest.mark.parametrize("headers", LAYOUTS.values(), ids=LAYOUTS)
def test_the_failing_line_is_in_user_code(get_saved_facts, headers):
    lines = (
        "      1 size = 3\n----> 2 half(size)",
        "      1 def half(n):\n----> 2     return f(n)",
        "----> 7 raise E",
    )
    frames = [f"\x1b[0;32m{header}\x1b[0m\n{line}\n" for header, line in zip(headers, lines, strict=True)]
    cells = [
        build_cell("def half(n):\n    return f(n)", execution_count=1),
        build_cell("Notes", kind="markdown"),
        build_cell("size = 3\nhalf(size)", build_error("ValueError", "bad", *frames), execution_count=2),
    ]
    assert "The ValueError came from line 2 of cell 1: return f(n)" in get_saved_facts(cells).split("\n")


def test_a_line_edited_since_is_quoted_without_a_location(get_saved_facts):
    edited = build_failed_cell("total / count", "ZeroDivisionError", "division by zero") | {
        "source": "total = 1"
    }
    assert get_saved_facts([edited]).endswith("\nThe ZeroDivisionError came from this line: total / count")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\n\nx = 1\nx / 0", "line 4 of cell 1: x / 0"),
        ("%precision 3\n!cd .\n1 / 0", "line 3 of cell 1: 1 / 0"),
        ("import asyncio\nawait asyncio.sleep(0)\n1 / 0", "line 3 of cell 1: 1 / 0"),
        ("x = 1\nif x = 2:\n    pass", "The SyntaxError came from line 2 of cell 1: if x = 2:"),
        ("try:\n    {}['a']\nexcept KeyError:\n    1 / 0", "line 4 of cell 1: 1 / 0"),
        ("größe = {'名': 1}\ngröße['名'] + größe['名字']", "`größe` has no key `'名字'`."),
        ("def down(n):\n    return down(n + 1)\ndown(0)", "The RecursionError came from line 2 of cell 1"),
        ("math.sqrt(2)", "run `import math` first."),
        ("pritn(2)", "`print`, is built into Python."),
        (f"{FRAME}\ndf[price]", "`price` is written without quotes"),
        (f"{FRAME}\ndf.prise", "`df` has no column `'prise'`. It has a column `'price'`."),
        (f"{FRAME}\n(df\n  .sort_values('Price')\n  .head())", "It has a column `'price'`."),
        (
            "import polars as pl\nt = pl.DataFrame({'cost': [1]})\nt.select('Cost')",
            "It has a column `'cost'`.",
        ),
        ("def area(width): pass\narea(widht=2)", "`area` has no parameter named `widht`. It has `width`."),
        ("def area(width): print(width)\narea(2) + 1", "`area` in cell 1 has no `return`"),
        ("class A:\n    clabel = set_xlabel = 1\nA().xlabel", "It has `set_xlabel`."),
        (f"{FRAME}\nnew = [1, 2]\ndf['new'] = new", "`df` has 1 row but `new` has 2 items."),
        ("import re\nre.match('a', 'b').group()", "`re.match('a', 'b')` gave None."),
        ("c = {'db': {'host': 1}}\nc['db']['Host']", "`c['db']` has no key `'Host'`. It has a key `'host'`."),
    ],
)
def test_errors_as_a_kernel_raises_them(get_executed_facts, source, expected):
    assert expected in get_executed_facts(source)


@pytest.mark.parametrize(
    ("source", "false_fragment"),
    [
        (f"{FRAME}\ndf.loc['b']", "no column"),
        (f"{FRAME}\nrates = {{}}\ndf['price'] * rates['euro']", "no column"),
        ("x = 'outer'\ndef f(x):\n    return x + ''\nf(1)", "'outer'"),
        ("x = 'outer'\n[x + '' for x in [1]]", "'outer'"),
        ("ages = {'Ada Lovelace': 36}\nages['Bo']", "Lovelace'`"),
        ("n = 77\ndef bump():\n    n += 1\nbump()", "77"),
        ("def fail():\n    1 / 0\nfail()", "no `return`"),
        ("def numbers():\n    yield 1\nnumbers() + 1", "no `return`"),
        ("a, b = [1], {'k': 1}\na[0] + b['k'] + b['z']", "`a` has no"),
    ],
)
def test_misleading_facts_are_omitted(get_executed_facts, source, false_fragment):
    facts = get_executed_facts(source)
    assert "came from" in facts
    assert false_fragment not in facts


def test_older_error_does_not_use_frames_of_the_latest(get_executed_facts):
    facts = get_executed_facts("def f(n):\n    return n / 0", "f(111)", "f(222)", cell=2)
    assert "line 2 of cell 1" in facts
    assert "222" not in facts


def test_failed_defining_cell_is_reported(get_executed_facts):
    facts = get_executed_facts("text = open('absent.txt').read()", "len(text)")
    assert facts.startswith("Cell 1, which defines `text`, stopped with an error: FileNotFoundError.")


def test_highlighting_the_failing_code_gives_the_errors_facts_too(get_executed_facts):
    cells = (FRAME, "size = 2\ndf['Price']")
    assert "It has a column `'price'`." in get_executed_facts(*cells, highlight="Price", in_source=True)
    assert "KeyError" not in get_executed_facts(*cells, highlight="size", in_source=True)


def test_without_live_values_a_files_header_gives_the_closest_match(get_saved_facts, tmp_path):
    (tmp_path / "sales.csv").write_text("region,revenue\nROW,1\n")
    facts = get_saved_facts(
        ["df = pd.read_csv('sales.csv')", build_failed_cell("df['Revenue']", "KeyError", "'Revenue'")]
    )
    assert facts.startswith("The file `sales.csv` has no column `'Revenue'`. It has a column `'revenue'`.")
    assert "ROW" not in facts


def test_a_scripts_traceback_needs_no_cells(tmp_path):
    (tmp_path / "job.py").write_text("limits = {'upper': 3}\nprint(limits['Upper'])\n")
    text = (
        f'Traceback (most recent call last):\n  File "{tmp_path / "job.py"}", line 2, in <module>\n'
        "    print(limits['Upper'])\n          ~~~~~~^^^^^^^^^\nKeyError: 'Upper'\n"
    )
    facts = format_facts(build_request_context({"text": text, "cells": []}, tmp_path).facts)
    assert "it has `'upper'` but no `'Upper'`" in facts
    assert "The KeyError came from job.py:2" in facts
    for part, expected in (("KeyError", facts), ("Then this", "")):
        body = {"text": part, "context": f"{text}Then this.", "cells": []}
        assert format_facts(build_request_context(body, tmp_path).facts) == expected


@pytest.mark.parametrize("language", ["R", "julia"])
def test_other_languages_get_nothing_that_assumes_python(language):
    for cells, text in (
        (["x = 1", build_failed_cell("y + x", "NameError", "'y'")], ""),
        (["x = 1", "sum(x)"], "x"),
    ):
        assert build_request_context(build_question(cells, text, kernel={"language": language})).facts == []


@pytest.mark.parametrize(
    ("cells", "expected_prefix"),
    [
        (["df.columns = df.columns.str.lower()"], "Column names are put in lower case in cell 2."),
        (
            [
                "def load():\n    t = read()\n    t.columns = t.columns.str.upper()\n    return t",
                "df = load()",
            ],
            "Column names are put in upper case in cell 2. That would turn `'Price'` into `'PRICE'`",
        ),
        (["other.columns = other.columns.str.lower()"], "`df` is set in cell 1"),
        (
            ["df.columns = df.columns.str.strip()"],
            "`df` is set in cell 1, by `read`: df = read()\n`df` is changed in cell 2",
        ),
    ],
)
def test_a_change_of_the_columns_letter_case_is_found(get_saved_facts, cells, expected_prefix):
    assert get_saved_facts(
        ["df = read()", *cells, build_failed_cell("df['Price']", "KeyError", "'Price'")]
    ).startswith(expected_prefix)


@pytest.mark.parametrize(
    ("line", "expected_prefix"),
    [
        ("n + word", "`n` is `2` (an int), but `word` is"),
        ("1 + 2.5 + word", "`1 + 2.5` is a float, but `word` is"),
        ("word * (n * 1.5)", "`word` is the text `'a'` (a str), but `n * 1.5` is a float."),
        ("range(n * 1.5)", ""),
        ("word[n * 0.5]", ""),
        ("grid - row", "`grid` has shape (3, 4) and `row` has shape (3,)"),
        ("grid.T - row + np.ones(9)", ""),
        ("square - row + grid", ""),
    ],
)
def test_compatible_operands_are_not_reported(get_executed_facts, line, expected_prefix):
    arrays = "import numpy as np\ngrid, square, row = np.ones((3, 4)), np.ones((3, 3)), np.ones(3)"
    facts = get_executed_facts(f"{arrays}\nn, word = 2, 'a'", line)
    assert facts.startswith(expected_prefix) if expected_prefix else ", but " not in facts


def test_saved_error_reports_the_operands_in_its_message(get_saved_facts):
    message = "unsupported operand type(s) for +: 'int' and 'str'"
    facts = get_saved_facts([build_failed_cell("f(2 * 1.5, 1 + 'a')", "TypeError", message)])
    assert facts.startswith("`1` is an int, but `'a'` is text (a str). `+` joins text only to text.")
    assert "1.5" not in facts.partition("The TypeError")[0]


def test_a_text_column_is_reported_only_if_the_line_uses_it(get_executed_facts):
    table = "import pandas as pd\ndf = pd.DataFrame({'city': ['a'], 'price': [1.5]})"
    assert "The column `'city'` of `df` holds text" in get_executed_facts(table, "df.mean()")
    facts = get_executed_facts(table, "df.price.str.lower()")
    assert "holds text" not in facts
    assert "`df.price` is a column (Series) of 1 float64 value." in facts


@pytest.mark.parametrize(
    "line",
    ["'rows: ' + len(df)", "'rows: ' + df.shape", "'all: ' + df.count().tolist()", "str.upper(len(df))"],
)
def test_an_error_about_other_text_does_not_report_the_table(get_executed_facts, line):
    facts = get_executed_facts("import pandas as pd\ndf = pd.DataFrame({'city': ['a']})", line)
    assert "The TypeError came from" in facts
    assert "holds text" not in facts


def test_the_sides_of_a_matrix_product_are_not_compared_by_length(get_executed_facts):
    facts = get_executed_facts("import numpy as np\na, b = np.ones((2, 3)), np.ones((3, 2))", "a @ b @ b")
    assert "length" not in facts


def test_rows_are_not_called_columns_or_items(get_executed_facts):
    assert "`row` is a Series of 1 int64 value." in get_executed_facts(FRAME, "row = df.iloc[0]\nrow['cost']")
    facts = get_executed_facts("import numpy as np\ngrid = np.ones((3, 4))", "grid[5]")
    assert facts.startswith("`grid` has 3 rows, so its last index is 2.")


def test_a_compiled_methods_signature_does_not_start_with_a_slash(get_executed_facts):
    assert "words.sort(*, key=None, reverse=False)" in get_executed_facts("words = [1, 'a']", "words.sort()")


@pytest.mark.parametrize(
    ("line", "is_reported"),
    [
        ("df.drop('price', inplace=True)", True),
        ("df.loc['price']", True),
        ("df.drop('price', axis=1)['price']", False),
        ("df.loc['cost']", False),
    ],
)
def test_column_label_used_as_row_label(get_executed_facts, line, is_reported):
    assert (
        f"`'price'` is a column of `df`, but `{line}` looks for a row." in get_executed_facts(FRAME, line)
    ) == is_reported


def test_vector_in_a_matrix_product_is_described_without_rows(get_executed_facts):
    facts = get_executed_facts(
        "import numpy as np\ntable, weights = np.ones((4, 2)), np.ones(3)", "table @ weights"
    )
    assert "`table` has 2 columns but `weights` has 3 values." in facts
