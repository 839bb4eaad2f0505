"""Every value of a generated table gets the labels that the library's own object has."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from eli5_jupyter.analysis.rules.tables import find_labels
from tests.support.builders import build_cell
from tests.support.output_selection import build_cells, build_context, build_result, build_stream

COLUMN_NAMES = ["a", "unit price", "sepal length (cm)", "x1", "2020", "Total", "年龄", "n_items"]
ROW_NAMES = ["Old Park", "b", "New York City", "z9", "Room 12", "east", "Q", "mid-west"]


def build_index(generator, kind, size):
    names = list(generator.permutation(ROW_NAMES)[:size])
    pairs = [(outer, inner) for outer in ("north", "far south") for inner in names][1 : size + 1]
    return {
        "range": pd.RangeIndex(size),
        "text": pd.Index(names),
        "named": pd.Index(names, name="stall name"),
        "dates": pd.Index(pd.date_range("2024-01-30", periods=size).strftime("%Y-%m-%d")),
        "levels": pd.MultiIndex.from_tuples(pairs, names=["region", "stall"]),
    }[kind]


def build_frame(seed, index_kind="range", column_kind="plain"):
    """Return a frame whose numbers are distinct, so that each occurs once in its text."""
    generator = np.random.default_rng(seed)
    row_count, column_count = generator.integers(2, 7, size=2)
    magnitudes = generator.choice(np.arange(101, 1000), (row_count, column_count), replace=False) + 0.25
    columns = pd.Index(generator.permutation(COLUMN_NAMES)[:column_count])
    if column_kind == "named":
        # Above an unnamed index, `measure  2020` cannot be told from a row of values.
        names = columns if index_kind in ("named", "levels") else columns.str.replace("2020", "year")
        columns = names.rename("measure")
    elif column_kind == "levels":
        columns = pd.MultiIndex.from_tuples(
            [("low" if index < 2 else "high", name) for index, name in enumerate(columns)]
        )
    values = magnitudes * generator.choice([-1, 1], magnitudes.shape)
    return pd.DataFrame(values, build_index(generator, index_kind, row_count), columns)


def format_label(label):
    return ", ".join(label) if isinstance(label, tuple) else str(label)


def iterate_values(frame):
    for row, row_label in enumerate(frame.index):
        for column, column_label in enumerate(frame.columns):
            if isinstance(value := frame.iat[row, column], float):
                yield f"{value:.2f}", format_label(row_label), format_label(column_label)


def assert_labels(frame, output, has_index=True, has_header=True):
    cells = build_cells("table", output)
    text = cells[-1].outputs[0].text
    displayed = [item for item in iterate_values(frame) if item[0] in text]
    assert displayed
    for value, row, column in displayed:
        assert find_labels(build_context(cells, value))[:2] == (row * has_index, column * has_header), text


@pytest.mark.parametrize("column_kind", ["plain", "named", "levels"])
@pytest.mark.parametrize("index_kind", ["range", "text", "named", "dates", "levels"])
@pytest.mark.parametrize(
    "options", [{}, {"line_width": 45}, {"max_rows": 2, "max_cols": 4}], ids=["full", "wrapped", "truncated"]
)
def test_printed_frame(index_kind, column_kind, options):
    for seed in range(4):
        frame = build_frame(seed, index_kind, column_kind)
        assert_labels(frame, build_stream(f"Results:\n{frame.to_string(**options)}\ndone\n"))


@pytest.mark.parametrize("seed", range(6))
def test_printed_frame_with_text_columns(seed):
    frame = build_frame(seed, "text" if seed % 2 else "range")
    frame.insert(seed % 3, "full name", ROW_NAMES[: len(frame)])
    frame.insert(seed % 2, "time", pd.date_range("2024-01-01 10:30", periods=len(frame)))
    assert_labels(frame, build_stream(frame.to_string()))


def test_crosstab_with_two_column_levels_and_margins():
    data = {"sex": list("FFMM"), "hand": ["left", "right"] * 2, "land": ["Peru", "Chad", "Chad", "Peru"]}
    keys = pd.DataFrame(data)
    values = [101.25, 203.25, 407.25, 811.25]
    table = pd.crosstab(keys.sex, [keys.hand, keys.land], values, aggfunc="sum", margins=True)
    cells = build_cells("table", build_stream(table.to_string()))
    assert find_labels(build_context(cells, "407.25"))[:2] == ("M", "left, Chad")
    assert find_labels(build_context(cells, "304.5"))[:2] == ("F", "All")


def test_row_with_an_empty_last_value_is_not_a_header():
    frame = pd.DataFrame(
        {"price": [1.25, 2.25, 3.25, 4.25], "comment": ["good", "fair", "", "poor"]}, index=list("abcd")
    )
    assert find_labels(build_context(build_cells("table", build_stream(frame.to_string())), "4.25"))[:2] == (
        "d",
        "price",
    )


def test_printed_frame_with_a_negative_index_label():
    frame = build_frame(2)
    frame.index = pd.Index(list(range(-1, len(frame) - 1)), name="cluster")
    assert_labels(frame, build_stream(frame.to_string()))


def test_printed_frame_with_padded_headings():
    frame = build_frame(2)
    assert_labels(frame, build_stream(frame.add_suffix(" ").to_string()))


@pytest.mark.parametrize("seed", range(8))
def test_printed_frame_without_index(seed):
    frame = build_frame(seed).rename(columns={"2020": "year"})
    assert_labels(frame, build_stream(frame.to_string(index=False)), has_index=False)


@pytest.mark.parametrize("index_kind", ["range", "text", "named", "dates", "levels"])
def test_printed_series(index_kind):
    for seed in range(6):
        frame = build_frame(seed, index_kind).iloc[:, :1]
        assert_labels(frame, build_result(frame.iloc[:, 0]), has_header=False)


@pytest.mark.parametrize("column_kind", ["plain", "named", "levels"])
@pytest.mark.parametrize("index_kind", ["range", "named", "levels"])
def test_html_frame_and_styler(index_kind, column_kind):
    frame = build_frame(1, index_kind, column_kind)
    assert_labels(frame, build_result(frame.style.format("{:.2f}")))
    assert_labels(frame, build_result(frame.style.format("{:.2f}").hide()), has_index=False)
    cells = build_cells("table", build_result(frame))
    for value, row, column in iterate_values(frame):
        assert find_labels(build_context(cells, value, row=row, column=column))[:2] == (row, column)


@pytest.mark.parametrize("seed", range(4))
def test_polars_frame(seed):
    frame = build_frame(seed)
    with pl.Config(tbl_width_chars=200):
        assert_labels(frame, build_stream(str(pl.DataFrame(frame.to_dict("list")))), has_index=False)


@pytest.mark.parametrize("library", ["polars", "styler"])
def test_first_value_from_the_page_is_not_a_row_label(get_saved_facts, library):
    data = {"city": ["Oslo", "Lima"], "price": [3.5, 4.5]}
    table = pl.DataFrame(data) if library == "polars" else pd.DataFrame(data).style.hide()
    facts = get_saved_facts(
        [build_cell("table", build_result(table))], "4.5", focus={"row": "Lima", "column": "price"}
    )
    assert "It is in column `price`." in facts
    assert "Lima" not in facts


def test_repeated_styler_value_without_hints_gets_no_guessed_row():
    cells = build_cells("table", build_result(pd.DataFrame({"price": [7, 7]}, index=["a", "b"]).style))
    assert find_labels(build_context(cells, "7"))[:2] == ("", "price")
