"""The glossary's entries, and the library behavior that they state."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from eli5_jupyter.analysis.glossary import find_literal_term, find_term, load_glossary
from eli5_jupyter.analysis.outputs import producer_names
from eli5_jupyter.analysis.rules.meaning_text import Quantity, describe_quantity


def test_every_entry_renders_at_every_level_in_both_languages():
    assert len(load_glossary()) >= 150
    for term in load_glossary():
        for level in ("newcomer", "student", "expert"):
            for value in ("", "-0.7", "0.5", "40"):
                message = describe_quantity(Quantity(term, value), level)
                assert "{" not in message.render() + message.render("zh")


def test_no_label_belongs_to_two_entries():
    for term, entry in load_glossary().items():
        assert {find_term(label) for label in entry.labels.split(";") if label} <= {term}
        assert {find_literal_term(text) for text in entry.literals.split(";") if text} <= {term}


def test_every_producer_has_an_entry():
    terms = {*producer_names.METRIC_TERMS.values(), *producer_names.ATTRIBUTE_TERMS.values()}
    terms |= set(producer_names.STATISTIC_TERMS.values())
    terms |= {term for test in producer_names.STATISTICAL_TESTS.values() for term in test.fields}
    assert terms - load_glossary().keys() == {"report", "dtypes"}
    assert all(
        hasattr(metrics, name) or hasattr(metrics.pairwise, name) for name in producer_names.METRIC_TERMS
    )


def test_stated_baselines_match_the_libraries():
    actual, sample = [0, 0, 0, 1], np.random.default_rng(0).normal(size=20_000)
    assert metrics.log_loss(actual, [0.5] * 4) == pytest.approx(0.693, abs=5e-4)
    assert metrics.brier_score_loss(actual, [0.5] * 4) == 0.25
    assert metrics.roc_auc_score(actual, [0.5] * 4) == metrics.balanced_accuracy_score(actual, [0] * 4) == 0.5
    assert metrics.average_precision_score(actual, [0.5] * 4) == 0.25
    assert metrics.r2_score(actual, [0.25] * 4) == 0
    assert metrics.explained_variance_score(actual, np.add(actual, 5)) == 1
    assert metrics.mean_absolute_percentage_error([10], [11]) == pytest.approx(0.1)
    assert [stats.kurtosis(sample), pd.Series(sample).kurt()] == pytest.approx([0, 0], abs=0.1)
    assert stats.mannwhitneyu([3, 4], [1, 2]).statistic == 4
    assert stats.chi2.isf(0.05, 2) == pytest.approx(6, abs=0.02)
    assert np.finfo(np.float16).max == 65_504
