"""The verdict, flowchart and language of a small model's answer are enforced by code."""

import re

import pytest

from eli5_jupyter.models.interface import ToolCall
from tests.support.builders import build_cell, build_failed_cell, build_question

CORRECT_CODE = ["def double(x):\n    return 2 * x"]
HISTORY = [{"role": "assistant", "content": "It is a process."}]


def build_draw_body(source, kind="markdown", request="Draw it as a flowchart."):
    return build_question([build_cell(source, kind=kind)], history=HISTORY, question=request)


def list_edges(markdown):
    """Return the (source, label, target) texts of `markdown`, asserting that every line is valid."""
    opening, header, *lines, closing = markdown.split("\n")
    assert (opening, header, closing) == ("```mermaid", "flowchart TD", "```")
    nodes, edges = {}, []
    for line in lines:
        if node := re.fullmatch(r'  (n\d+)[\[{]"([^"]+)"[\]}]', line):
            nodes[node[1]] = node[2]
        else:
            source, label, target = re.fullmatch(r'  (n\d+) -->(?:\|"([^"|]+)"\|)? (n\d+)', line).groups("")
            edges.append((nodes[source], label, nodes[target]))
    return edges


@pytest.mark.parametrize(
    ("reply", "expected_verdict"),
    [
        ("No", "Wrong."),
        ('"Yes"', "Not wrong."),
        ("Unknown", "Not enough evidence."),
        ("Hm", "Not enough evidence."),
    ],
)
def test_the_verdict_follows_a_hidden_assessment_and_is_shown_first(
    ask_small_model, small_model, reply, expected_verdict
):
    body = build_question(CORRECT_CODE, action="critique")
    answer = ask_small_model(body, "It doubles x.", reply, "This is why.")
    assert answer.text == f"**{expected_verdict}**\n\nThis is why."
    assert [data["code"] for data in answer.get_data("notice")] == ["unverified"]
    assert ("To fix it" in small_model.prompts[2].grammar) == (reply == "No")
    verdict_prompt = small_model.prompts[1]
    assert verdict_prompt.messages[1].text == "It doubles x."
    assert verdict_prompt.grammar == 'root ::= "Yes" | "No" | "Unknown"'
    assert verdict_prompt.json_schema["enum"] == ["Yes", "No", "Unknown"]
    assert (len(answer.get_data("sent")), answer.get_data("reset")) == (3, [])


@pytest.mark.parametrize(
    "cells",
    [
        [build_failed_cell("1 / 0", "ZeroDivisionError", "division by zero")],
        ["total = sum(undefined_prices)"],
    ],
)
def test_an_error_or_a_mistake_fact_determines_the_verdict(ask_small_model, small_model, cells):
    answer = ask_small_model(build_question(cells, action="critique", language="zh-CN"), "这行代码会失败。")
    assert (answer.text, len(small_model.prompts)) == ("**有错。**\n\n这行代码会失败。", 1)
    assert not answer.get_data("notice")


@pytest.mark.parametrize(
    "request_text", ["Draw it as a flowchart.", "请把它画成流程图。", "draw it", "画出来"]
)
def test_python_code_is_drawn_without_the_model(ask_small_model, request_text):
    source = "for x in xs:\n    if x:\n        break\n    log(x)\nelse:\n    fail()\nfinish()"
    answer = ask_small_model(build_draw_body(source, "code", request_text))
    assert set(list_edges(answer.text)) == {
        ("for x in xs", "next", "x?"),
        ("x?", "yes", "break"),
        ("x?", "no", "log(x)"),
        ("log(x)", "", "for x in xs"),
        ("for x in xs", "end", "fail()"),
        ("fail()", "", "finish()"),
        ("break", "break", "finish()"),
    }
    assert [data["code"] for data in answer.get_data("notice")] == ["computed"]


def test_a_computed_answer_loads_no_model_and_is_never_replayed(ask_small_model, small_model):
    for _ in range(2):
        answer = ask_small_model(build_draw_body("a = f()\ng(a)", "code"))
        assert [data["code"] for data in answer.get_data("notice")] == ["computed"]
    assert not small_model.is_prepared


def test_a_return_statement_has_no_outgoing_edge(ask_small_model):
    answer = ask_small_model(build_draw_body("def f(n):\n    if n:\n        return 1\n    return 2", "code"))
    assert list_edges(answer.text) == [
        ("f(n)", "", "n?"),
        ("n?", "yes", "return 1"),
        ("n?", "no", "return 2"),
    ]


def test_a_generated_flowchart_is_normalized(ask_small_model, small_model):
    reply = (
        'Sure:\n```mermaid\ngraph LR\nA[Load "raw" f(x)] --> B{Valid?}\nB -->|yes| end\nB -- no --> A\n```'
    )
    assert list_edges(ask_small_model(build_draw_body("Load, then validate."), reply).text) == [
        ("Load #34;raw#34; f(x)", "", "Valid?"),
        ("Valid?", "yes", "end"),
        ("Valid?", "no", "Load #34;raw#34; f(x)"),
    ]
    assert "flowchart TD" in small_model.prompts[0].grammar


@pytest.mark.parametrize("reply", ["I cannot draw.", "A[Load] --> B", "A[Load] --> B[Fit]\nB --> [[?"])
def test_an_invalid_flowchart_is_replaced_by_a_list_of_steps(ask_small_model, small_model, reply):
    answer = ask_small_model(build_draw_body("Load, then fit."), reply, '{"steps": ["Load", "Fit"]}')
    assert list_edges(answer.text) == [("Load", "", "Fit")]
    assert small_model.prompts[1].json_schema["required"] == ["steps"]


def test_a_model_that_cannot_draw_gives_an_error(ask_small_model):
    answer = ask_small_model(build_draw_body("Load, then fit."), "No.", "No.")
    assert (answer.text, answer.get_data("error")[0]["status"]) == ("", 502)


@pytest.mark.parametrize(
    ("language", "reply", "translation", "expected"),
    [
        ("zh-CN", "It calls `double` with a number.", "它用一个数调用X1。", "它用一个数调用`double`。"),
        ("en", "它把数字乘以二。", "It doubles it.", "It doubles it."),
        ("fr", "It is the double of the number.", "C'est le double.", "C'est le double."),
    ],
)
def test_an_answer_in_another_language_is_translated(ask_small_model, language, reply, translation, expected):
    assert (
        ask_small_model(build_question(CORRECT_CODE, language=language), reply, translation).text == expected
    )


def test_a_follow_up_may_request_another_language(ask_small_model):
    body = build_question(CORRECT_CODE, history=HISTORY, question="Say it in Chinese.")
    assert ask_small_model(body, "它把数字乘以二。").text == "它把数字乘以二。"


@pytest.mark.parametrize(
    ("question", "has_tools"),
    [
        ("", False),
        ("Why?", False),
        ("What does df.shape or np.log(x) give?", False),
        ("What does notes.md say?", True),
        ("哪个文件定义了它？", True),
    ],
)
def test_tools_are_offered_for_a_question_about_a_file(ask_small_model, small_model, question, has_tools):
    ask_small_model(build_question(CORRECT_CODE, question=question), "It doubles.")
    parameter_names = [list(tool.parameters["properties"]) for tool in small_model.prompts[0].tools]
    assert parameter_names == [["path"], ["pattern"], ["pattern"]] * has_tools


def test_tool_results_are_masked_and_sent_as_text(ask_small_model, small_model, tmp_path):
    (tmp_path / "notes.md").write_text("Doubles prices.\npassword = 'open sesame'\n")
    call = ToolCall("1", "read_file", '{"path": "notes.md"}')
    answer = ask_small_model(build_question(CORRECT_CODE, question="See notes.md"), call, "It is for prices.")
    prompt = small_model.prompts[1]
    assert (answer.text, prompt.tools, len(prompt.messages)) == ("It is for prices.", [], 1)
    assert "Doubles prices." in prompt.messages[0].text
    assert "sesame" not in prompt.messages[0].text
