"""The short evaluation situations, executed in a real kernel and analysed without a model."""

from dataclasses import replace

import pytest

from eli5_jupyter.models.interface import Capabilities
from eli5_jupyter.prompts.builder import build_prompt
from tests.support.builders import build_request_context, format_facts
from tests.support.situation import load_situations

SITUATIONS = load_situations()


@pytest.fixture(scope="module")
def contexts(kernel_runner):
    return {
        situation.name: build_request_context(
            kernel_runner.execute_situation(situation), kernel_runner.directory / situation.name
        ).load_library_facts()
        for situation in SITUATIONS
    }


@pytest.mark.parametrize("is_small", [False, True])
def test_first_request_contains_the_evidence(contexts, is_small):
    def build_request_text(situation):
        prompt_input = replace(contexts[situation.name].to_prompt_input(), include_data=True)
        return build_prompt(prompt_input, Capabilities(small=is_small)).prompt.messages[-1].text

    missing = [item.name for item in SITUATIONS if not item.has_evidence(build_request_text(item))]
    assert len(SITUATIONS) >= 60
    assert len(missing) <= len(SITUATIONS) / 10, missing


def test_repeating_the_selection_is_not_an_accepted_answer(contexts):
    # Python's own message may end with the closest match.
    selections = {
        name: context.selection.text.partition("Did you mean")[0] for name, context in contexts.items()
    }
    assert [item.name for item in SITUATIONS if item.accepts(selections[item.name])] == []


def test_every_fact_has_chinese_text(contexts):
    assert all(not fact.render("zh").isascii() for context in contexts.values() for fact in context.facts)


@pytest.mark.parametrize(
    ("name", "expected_prefix"),
    {
        "column-case": "`df` has no column `'Revenue'`. It has a column `'revenue'`.",
        "semicolon-file": "`weather` has no column `'temp'`. Its only column is `'city;temp;rain'`.",
        "column-became-index": "Cell 3 already moved `'date'` into the index of `prices`",
        "merge-key": "`purchases` has no column `'customer_id'`. It has a column `'cust_id'`.",
        "label-after-filter": "`passed['pupil'][0]` looks for a row label, not a position",
        "keyword-misspelt": "`df.sort_values` has no parameter named `acending`. It has `ascending`.",
        "method-misspelt": "`pets` has no attribute `value_count`. It has `value_counts`.",
        "describe-cell": "Standard deviation 622.32762 (`rent`)",
        "matrix-product": "`inputs` has shape (5, 3) and `weights` has shape (2, 3). `inputs` has 3 columns",
        "split-order": "The results of `train_test_split` in cell 3 are unpacked in the wrong order",
        "text-feature": "The column `'district'` of `X` holds text",
        "formula-name": "`wages` has no column `'educ'`. It has a column `'education'`.",
        "axes-array": "`plt.subplots(1, 2)` in cell 2 makes several plots, so `ax` is an array of Axes.",
        "hidden-builtin": "A variable named `sum` is set in cell 1.",
        "sort-gives-none": "`ranked` is None. In cell 2 it is set to what `names.sort()` returns.",
        "text-plus-number": "`age` is a str (`'36'`), but `1` is an int.",
        "off-by-one": "`days` has 3 items, so its last index is 2.",
        "key-type": "`totals` has the key `'2024'` (str), not `2024` (int).",
        "variable-misspelt": "`temperature` is not defined. A name spelled almost the same, `temperatures`,",
        "module-misspelt": "Python found no module `matplotlb`. One spelled almost the same, `matplotlib`,",
        "module-in-subfolder": "`cleaning.py` is in the subfolder `src`",
        "file-in-subfolder": "The code asks for `survey.csv`. The notebook's folder has `data/survey.csv`.",
        "never-ran": "Cell 2, which defines `tax_rate`, has not been run in this kernel.",
        "edited-not-rerun": "Cell 1, which defines `discount`, was edited after it ran",
        "nested-json-list": "`reply['results']` is a list",
        "helper-meaning": "`tame` is defined in prep.py:1: def tame(values):",
    }.items(),
)
def test_most_relevant_fact_is_first(contexts, name, expected_prefix):
    assert format_facts(contexts[name].facts).startswith(expected_prefix)
