"""The library tables agree with the installed libraries."""

import importlib.util
import inspect
import pkgutil

import numpy as np
import pandas as pd
import pytest

from eli5_jupyter.analysis.libraries import load_api_changes, load_tables

IMPORT_PATHS = {
    "pandas.DataFrameGroupBy": "pandas.api.typing.DataFrameGroupBy",
    "pandas.SeriesGroupBy": "pandas.api.typing.SeriesGroupBy",
    "pandas.StringMethods": "pandas.core.strings.accessor.StringMethods",
}


def import_object(name):
    owner, _, member = name.rpartition(".")
    try:
        return pkgutil.resolve_name(f"{IMPORT_PATHS[owner]}.{member}" if owner in IMPORT_PATHS else name)
    except ImportError, AttributeError:
        return None


def is_installed(name):
    return not name.startswith("?") and importlib.util.find_spec(name.partition(".")[0]) is not None


def test_operations_exist_with_the_listed_parameters():
    for name, entry in load_tables().operations.items():
        if is_installed(name):
            function = import_object(name)
            assert function is not None, name
            if entry.parameters and not name.startswith("torch"):
                actual = [
                    parameter for parameter in inspect.signature(function).parameters if parameter != "self"
                ]
                assert tuple(actual[: len(entry.parameters)]) == entry.parameters, name


@pytest.mark.parametrize(
    ("owner", "create_receiver"),
    [
        ("pandas.DataFrame", lambda: pd.DataFrame({"a": [3.0, 1.0, None], "b": [1, 1, 2]})),
        ("pandas.Series", lambda: pd.Series([3.0, 1.0, None])),
        ("numpy.ndarray", lambda: np.array([3.0, 1.0])),
        ("builtins.list", lambda: [3, 1, 2]),
    ],
)
def test_methods_without_arguments_have_the_listed_effect_and_result(owner, create_receiver):
    checked_count = 0
    for name, entry in load_tables().operations.items():
        if name.rpartition(".")[0] != owner or name == "numpy.ndarray.resize":  # a no-op without a shape
            continue
        receiver = create_receiver()
        try:
            result = getattr(receiver, name.rpartition(".")[2])()
        except TypeError, ValueError, KeyError:
            continue  # The method requires arguments.
        checked_count += 1
        assert (repr(receiver) != repr(create_receiver())) == ("mutates" in entry.tags), name
        expected = owner if entry.returns == "self" else entry.returns
        assert not expected or type(result).__name__ == expected.rpartition(".")[2], name
    assert checked_count >= 5


def test_estimator_tags_match_scikit_learn():
    for name, entry in load_tables().operations.items():
        for kind in (
            entry.tags & {"classifier", "regressor", "clusterer"} if name.startswith("sklearn") else ()
        ):
            assert f"{kind.capitalize().replace('Clusterer', 'Cluster')}Mixin" in str(
                import_object(name).__mro__
            ), name


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_removed_apis_are_absent_and_their_replacements_exist():
    for change in load_api_changes().values():
        if change.parameter:
            parameters = inspect.signature(import_object(change.name)).parameters
            assert change.parameter not in parameters, change
            assert not change.is_rename or change.replacement in parameters, change
        elif change.name != "distutils":  # setuptools provides a copy.
            assert import_object(change.name) is None, change
            assert not change.is_rename or import_object(change.replacement) is not None, change


def test_dataframe_members_are_complete():
    assert {name for name in dir(pd.DataFrame) if not name.startswith("_")} <= load_tables().dataframe_members
