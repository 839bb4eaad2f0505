"""Translation by a small model preserves layout, code, paths, URLs and formulas."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eli5_jupyter.core.translation import Segment, split_translation_source
from tests.support.builders import build_cell, build_question

PROTECTED_TEXTS = [
    "`df.dropna()`",
    "``a ` b``",
    "$p < 0.05$",
    r"\(x_i\)",
    "$$\na + b\n$$",
    "https://example.org/a?b=1#c",
    "data/raw/sales.csv",
    "data/销售.csv",
    "~/notebooks",
    r"C:\Users\me\a.txt",
    "report.xlsx",
    "learning_rate",
    "ValueError",
    "fit(X, y)",
    "\n```python\nx = 1  # one\n\ny = 2\n```\n",
]


def get_source(prompt):
    return prompt.messages[-1].text.partition("\n\n")[2]


def swap_case(prompt):
    return get_source(prompt).swapcase()


def build_body(text, **fields):
    return build_question([build_cell(text, kind="markdown")], text, action="translate", **fields)


@pytest.mark.parametrize("protected_text", PROTECTED_TEXTS)
def test_protected_text_is_not_sent_and_is_restored(ask_small_model, small_model, protected_text):
    answer = ask_small_model(build_body(f"Use {protected_text} now."), swap_case)
    assert answer.text == f"uSE {protected_text} NOW."
    assert not any(protected_text.strip() in get_source(prompt) for prompt in small_model.prompts)
    assert not answer.get_data("reset")


def test_prices_and_abbreviations_are_prose(ask_small_model, small_model):
    text = "It costs $5 and/or $10, e.g. per item(s)."
    ask_small_model(build_body(text), "好")
    assert get_source(small_model.prompts[0]) == text


def test_several_short_spans_are_sent_as_they_are(ask_small_model, small_model):
    answer = ask_small_model(build_body("Call `a` before `b` for $x$."), "为了X3，在`b`之前调用`a`")
    assert answer.text == "为了$x$，在`b`之前调用`a`"
    assert [get_source(prompt) for prompt in small_model.prompts] == ["Call `a` before `b` for X3."]


@pytest.mark.parametrize(
    "altered", ["用`大小`和max_rows", "用`size`和max_rows_2", "用size和max_rows", "用`size`"]
)
def test_an_altered_span_is_translated_again_with_placeholders(ask_small_model, small_model, altered):
    answer = ask_small_model(build_body("Use `size` and max_rows."), altered, "用X1和X2")
    assert answer.text == "用`size`和max_rows"
    assert get_source(small_model.prompts[1]) == "Use X1 and X2."


def test_placeholders_may_be_reordered_and_omitted_ones_are_appended(ask_small_model):
    body = build_body("Call `a` before `b` and `c`.")
    answer = ask_small_model(body, "调用", "在X2之前调用X1\n\nNote: more")
    assert answer.text == "在`b`之前调用`a` (`c`)"


def test_placeholders_differ_from_the_source_and_from_each_other(ask_small_model):
    names = " ".join(f"`v{index}`" for index in range(12))
    assert ask_small_model(build_body(f"X1 and x2 {names}"), get_source).text == f"X1 and x2 {names}"


def test_layout_is_copied_and_each_request_is_reported(ask_small_model, small_model):
    body = build_body("# Title\n\n1. one\n   - two\n\n| key | 3 |\n|---|---|")
    for _ in ("generated", "cached"):
        answer = ask_small_model(body, swap_case)
        assert answer.text == "# tITLE\n\n1. ONE\n   - TWO\n\n| KEY | 3 |\n|---|---|"
        sent_texts = [data["request"]["messages"][0]["text"] for data in answer.get_data("sent")]
        assert sent_texts == [prompt.messages[0].text for prompt in small_model.prompts]
    assert len(small_model.prompts) == 4


def test_only_the_comments_of_code_are_translated(ask_small_model):
    answer = ask_small_model(
        build_question(["tag = '# id'  # the tag\nrun(tag)"], action="translate"), swap_case
    )
    assert answer.text == "```python\ntag = '# id'  # THE TAG\nrun(tag)\n```"


def test_code_without_prose_is_returned_with_a_notice(ask_small_model):
    answer = ask_small_model(build_question(["x = f(1)"], action="translate"))
    assert answer.text == "```python\nx = f(1)\n```"
    assert [data["code"] for data in answer.get_data("notice")] == ["untranslated"]


def test_secrets_are_masked(ask_small_model, small_model):
    answer = ask_small_model(build_body("Log in with password='open sesame' first."), get_source)
    assert "sesame" not in answer.text + str(small_model.prompts)


@pytest.mark.parametrize(
    ("text", "expected_target"),
    [("读取数据", "English"), ("Load the “raw” data", "Chinese"), ("La columna de precios", "English")],
)
def test_the_default_target_is_another_language(ask_small_model, small_model, text, expected_target):
    answer = ask_small_model(build_body(text), "ok")
    assert answer.get_data("meta")[0]["target"] == expected_target
    task = small_model.prompts[0].messages[0].text.partition("\n")[0]
    assert {"English": "into English", "Chinese": "中文"}[expected_target] in task


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PROTECTED_TEXTS, *"Xx1 \n|#$`-.", "Word", "数据"])).map("".join))
def test_an_identity_translation_preserves_the_text(text):
    parts = split_translation_source(text)
    restored = "".join(part.restore(part.text) if isinstance(part, Segment) else part for part in parts)
    assert restored.split() == text.split()
