"""The compact prompt profile."""

import pytest

from eli5_jupyter.models.interface import Capabilities
from eli5_jupyter.prompts.builder import build_prompt
from tests.support.builders import build_failed_cell, build_question, build_request_context


@pytest.fixture
def build_compact_prompt(tmp_path):
    return lambda *arguments, **fields: build_prompt(
        build_request_context(build_question(*arguments, **fields), tmp_path).to_prompt_input(),
        Capabilities(small=True),
    )


def get_last_text(built):
    return built.prompt.messages[-1].text


def test_a_cause_is_the_last_fact_and_an_origin_includes_its_statement(build_compact_prompt):
    error_cell = build_failed_cell("len(queue)", "TypeError", "object of type 'NoneType' has no len()")
    text = get_last_text(build_compact_prompt(["queue = [1]\nqueue = queue.append(3)", error_cell]))
    fact_lines = text.split("\n\n")[-2].splitlines()
    assert fact_lines[-1].startswith("Cause: ")
    assert any(line.startswith("Origin: ") and "`queue = queue.append(3)`" in line for line in fact_lines)


def test_the_actions_differ_only_in_the_last_line_so_that_the_prefix_can_be_prefilled(build_compact_prompt):
    prompts = [
        build_compact_prompt(["x = 1", "x"], "x", action=name).prompt
        for name in ("explain", "critique", "summarize")
    ]
    texts = ["\n".join([prompt.system, *(message.text for message in prompt.messages)]) for prompt in prompts]
    assert len({text.rpartition("\n")[0] for text in texts}) == 1
    assert len(set(texts)) == len(prompts)


@pytest.mark.parametrize(("selected_text", "expected"), [("log_in", "log_in"), ("sesame", "[MASKED]")])
def test_a_follow_up_repeats_the_masked_selection(build_compact_prompt, selected_text, expected):
    fields = {"history": [{"role": "assistant", "content": "So."}], "question": "Why?"}
    built = build_compact_prompt(["log_in(password='open sesame')"], selected_text, **fields)
    assert get_last_text(built).startswith(f'About "{expected}": Why?')


def test_a_grammar_is_never_combined_with_tools(build_compact_prompt):
    prompts = [build_compact_prompt(["x = 1"], action=name).prompt for name in ("explain", "critique")]
    assert [(bool(prompt.tools), bool(prompt.grammar)) for prompt in prompts] == [
        (True, False),
        (False, True),
    ]
