"""Profiles, execution history and model state in the reply of a real kernel."""

import time

import pytest

from eli5_jupyter.analysis.messages import DataValue
from eli5_jupyter.analysis.runtime_values import RuntimeValues
from tests.support.kernel_runner import KernelRunner

COLUMNS = {
    "price": ["1.5", "?", "?", " 2", None],
    "age": [30, -999, 41, 41, 0],
    "date": ["2024-01-31", "2024-02-01", "31/01/2024", "2024-02-30", "2024-01-31"],
    "password": ["HIDDEN"] * 5,
}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with KernelRunner(tmp_path_factory.mktemp("kernel")) as runner:
        runner.run("import numpy as np, pandas as pd, polars as pl")
        yield runner


def run_and_inspect(runner, *sources, names):
    for number, source in enumerate(sources, 1):
        runner.run(source, f"cell-{number}")
    return RuntimeValues.read(runner.read_live_values([names]), set())


def get_counts(data_values):
    return {item.literal: item.count for item in data_values}


@pytest.mark.parametrize(
    "constructor",
    [
        "pd.DataFrame({})",
        "pd.DataFrame({}, dtype=object)",
        "pd.DataFrame({}).convert_dtypes()",
        "pd.DataFrame({}).astype('category')",
        "pl.DataFrame({})",
    ],
)
def test_table_profile(runner, constructor):
    table = run_and_inspect(runner, f"table = {constructor.format(COLUMNS)}", names="table").values["table"]
    price, age, date, password = table.profile.columns
    assert (price.kind, price.missing_count, price.distinct_count, price.duplicate_count) == ("text", 1, 3, 1)
    assert (price.numeric_count, price.non_numeric_count, price.padded_count) == (2, 2, 1)
    assert get_counts(price.non_numeric_examples) == get_counts(price.placeholders) == {"'?'": 2}
    assert (age.minimum.literal, age.maximum.literal, age.negative_count, age.zero_count) == (
        "-999",
        "41",
        1,
        1,
    )
    assert (get_counts(age.placeholders), get_counts(age.value_counts[:1])) == ({"-999": 1}, {"41": 2})
    assert get_counts(date.non_date_examples) == {"'2024-02-30'": 1}
    assert get_counts(date.date_formats) == {"'2024-01-31'": 3, "'31/01/2024'": 1}
    assert get_counts(password.value_counts) == {"…": 5}
    assert table.column("age").profile.columns == [age]
    assert isinstance(age.minimum, DataValue)
    assert age.minimum.value == "-999"
    assert "-999" not in repr(table)


def test_arrays_indexes_and_unusual_dtypes(runner):
    source = """
matrix, cube = np.array([[1, np.nan], [np.inf, 2.5]]), np.ones((2, 3, 4))
series = pd.Series([1, 2, 3], index=[7, 7, 9])
times = pd.to_datetime(['2024-01-01', None])
unusual = pd.DataFrame({
    'naive': times, 'aware': times.tz_localize('UTC'), 'period': times.to_period('D'), 'delta': times - times,
    'nested': [[1], None], 'mixed': [1, 'a'], 'binned': pd.cut([1, 2], 2), 'flag': [True, False],
    'sparse': pd.arrays.SparseArray([1.0, np.nan]), 'huge': [10**40, 1],
})
empty = unusual[:0]
"""
    values = run_and_inspect(runner, source, names="matrix cube series unusual empty").values
    assert [(item.infinite_count, item.missing_count) for item in values["matrix"].profile.columns] == [
        (1, 0),
        (0, 1),
    ]
    assert values["cube"].profile.row_count == 24
    index = values["series"].profile.index
    assert (index.is_unique, index.minimum.literal, index.maximum.literal) == (False, "7", "9")
    profile = values["unusual"].profile
    assert [column.missing_count for column in profile.columns] == [1, 1, 1, 1, 1, 0, 0, 0, 1, 0]
    assert profile.get_column("aware").minimum.literal == "2024-01-01"
    assert profile.get_column("mixed").item_types == ["int", "str"]
    assert len(values["empty"].profile.columns) == 10


def test_large_table_is_sampled(runner):
    source = "large = pd.DataFrame({'a': np.arange(300_000.0)})\nlarge.iloc[-1] = np.nan"
    profile = run_and_inspect(runner, source, names="large").values["large"].profile
    assert (profile.is_sample, profile.row_count, profile.profiled_row_count) == (True, 300_000, 100_000)
    assert (profile.columns[0].missing_count, profile.columns[0].duplicate_count) == (1, 0)


def test_no_profile_while_a_cell_is_running(runner, tmp_path):
    release_file = tmp_path / "release"
    runner.client.execute(
        f"import os, time\nin_use = np.ones(3)\n"
        f"while not os.path.exists({str(release_file)!r}): time.sleep(0.01)"
    )
    deadline = time.monotonic() + 60
    while "in_use" not in (live := run_and_inspect(runner, names="in_use")).values:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    release_file.touch()
    assert (live.is_busy, live.values["in_use"].profile) == (True, None)
    assert run_and_inspect(runner, "pass", names="in_use").values["in_use"].profile.row_count == 3


def test_history_and_upstream_variables(runner):
    live = run_and_inspect(
        runner,
        "raw = pd.DataFrame({'a': [1, None, 3], 'b': 1})",
        "unrelated = 1",
        "clean = raw.dropna()",
        "clean.drop(columns='b', inplace=True)\nclean['b']",
        "features = clean[['a']]",
        names="features",
    )
    assert live.values["raw"].profile.get_column("a").missing_count == 1
    assert "unrelated" not in live.values
    assert live.variables["unrelated"] == "int"
    (_, creation), (record, mutation), _ = live.get_changes("clean")
    assert (creation.before, creation.after.shape, creation.is_rebound) == (None, [2, 2], True)
    assert (mutation.before.columns, mutation.after.columns, mutation.is_rebound) == (
        ["a", "b"],
        ["a"],
        False,
    )
    assert (record.cell_id, record.error_type, record.error_line_number) == ("cell-4", "KeyError", 2)
    assert live.errors[-1].frames[0].values["clean"].profile.row_count == 2
    assert {"python", "pandas", "numpy"} <= live.versions.keys()


def test_history_keeps_no_value_alive(runner):
    for source in (
        "import gc, warnings, weakref\narray = np.ones(3)\nreference = weakref.ref(array)",
        "warnings.warn(str(array.size))\narray[9]",
        "del array\n1 / 0",
    ):
        runner.run(source)
        runner.read_live_values([source])
    (output,) = runner.run("gc.collect(); print(reference(), end='')")["outputs"]
    assert output["text"] == "None"


def test_estimator_state(runner):
    live = run_and_inspect(
        runner,
        "from sklearn import linear_model, pipeline, preprocessing\n"
        "model = pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression())\n"
        "ridge, normalizer = linear_model.Ridge(alpha=2), preprocessing.Normalizer()",
        "model.fit(pd.DataFrame({'a': [1, 2], 'b': [3, 5]}), ['no', 'yes']);",
        names="model ridge normalizer",
    )
    model, ridge, normalizer = (live.values[name].estimator for name in ("model", "ridge", "normalizer"))
    assert (model.kind, model.feature_count, model.feature_names) == ("classifier", 2, ["a", "b"])
    assert [item.literal for item in model.classes] == ["'no'", "'yes'"]
    assert (ridge.kind, ridge.is_fitted, ridge.parameters["alpha"]) == ("regressor", False, "2")
    assert normalizer.is_fitted is None
    _, change = live.get_changes("model")[-1]
    assert (change.before.estimator.is_fitted, change.after.estimator.is_fitted) == (False, True)


def test_torch_tensor_and_layers(runner):
    if runner.run("import torch")["outputs"]:
        pytest.skip("PyTorch is not installed in the kernel")
    source = "batch = torch.ones(2, 3)\nnet = torch.nn.Sequential(torch.nn.Linear(4, 5), torch.nn.ReLU())"
    values = run_and_inspect(runner, source, names="batch net").values
    assert (values["batch"].shape, values["batch"].dtype, values["batch"].device) == (
        [2, 3],
        "torch.float32",
        "cpu",
    )
    layer = values["net"].layers[0]
    assert (layer.name, layer.type, layer.input_size, layer.output_size, layer.device) == (
        "0",
        "Linear",
        4,
        5,
        "cpu",
    )


def test_scalars_from_data_are_marked(runner):
    source = "limit, city = 18, 'Oslo'\nrow = ['Ann Lee'.upper(), 6 * 7]\nperson, age = row"
    values = run_and_inspect(runner, source, names="limit city person age").values
    assert [values[name].is_data for name in ("limit", "city", "person", "age")] == [False, False, True, True]


def test_lazy_import_stays_unresolved_and_frozendict_has_keys(runner):
    source = "lazy import wave as audio\nsettings = frozendict(a=1)"
    live = run_and_inspect(runner, source, "settings['b']", names="audio.open settings['a']")
    assert (live.values["audio"].type, live.values["audio"].module) == ("lazy_import", "wave")
    assert live.values["settings['a']"].type == "int"
    assert live.errors[-1].frames[0].values["settings"].keys == ["a"]
    assert runner.run("print('wave' in __import__('sys').modules, end='')")["outputs"][0]["text"] == "False"


@pytest.mark.parametrize("reply", [None, [], {"format": 2}, {"format": 1, "values": {"x": {"type": 3}}}])
def test_malformed_reply_is_empty(reply):
    assert RuntimeValues.read(reply, set()) == RuntimeValues()
