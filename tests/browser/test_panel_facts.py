"""The facts card, findings and context card, with mocked responses from the core."""

import json
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.panel import ask_notebook, get_button, wait_for_frames, wait_for_status

CELLS = ["df = load()", "df = df.dropna()", 'print(len(df))\ndf["Revenue"].sum()', "later = 1"]
FIXED_SOURCE = CELLS[2].replace("Revenue", "revenue")
DIAGRAM = 'flowchart TD\nA["cell 1: load"] --> B["cell 2: dropna"]'
NO_MODEL = {"status": 503, "json": {"ok": False, "error": "No model is chosen."}}


def create_fact(role, text, cell=None, line=None, **fields):
    locations = [{"cell": cell, "line": line}] if cell else []
    return {"kind": role, "role": role, "rule": f"mock-{role}", "text": text, "locations": locations} | fields


FIX = {"cell": 3, "source": FIXED_SOURCE}
FACTS = [
    create_fact("cause", "`df` has no column `Revenue`, but it has `revenue`.", 3, 2, fix=FIX),
    create_fact("origin", "cell 1, `load`: 120 rows", 1, diagram=DIAGRAM),
    create_fact("origin", "`dropna`: 120 to 106 rows", 2),
    create_fact("context", "The failing line:", code='df["Revenue"].sum()'),
    create_fact("context", "Docs of `len`", folded=True),
]


@pytest.fixture
def mock_route(lab):
    """Return a function that mocks the route `name`, and returns the list of its request bodies."""

    def add_mock(name, **response):
        bodies = []

        def handle_request(route):
            bodies.append(route.request.post_data_json)
            route.fulfill(**response)

        lab.page.route(f"**/eli5/{name}*", handle_request)
        return bodies

    yield add_mock
    lab.page.unroute_all(behavior="ignoreErrors")


def create_analysis(facts):
    return {"facts": facts, "pending": False, "places": {"cells": {}, "files": {}}, "wantsLive": False}


def wait_for_active_cell(lab, number):
    lab.page.wait_for_function(f"jupyterapp.shell.currentWidget.content.activeCellIndex === {number - 1}")


def test_facts_are_grouped_by_role_with_origin_and_fix(lab, mock_route):
    look_bodies = mock_route("look", json=create_analysis(FACTS))
    lab.open_notebook(CELLS)
    lab.ask("Revenue", lab.get_editor(3), "critique")
    wait_for_status(lab)
    assert look_bodies[-1]["action"] == "critique"
    card = lab.panel.locator(".eli5-facts")
    expect(card.locator("h4")).to_have_text(["Why it happened", "Where it came from"])
    expect(card.get_by_text("Docs of")).to_be_hidden()
    card.get_by_text("1 more").click()
    expect(card.get_by_text("Docs of")).to_be_visible()

    origin = card.locator(".eli5-origin")
    expect(origin.locator("[data-node]")).to_have_text(["cell 1: load", "cell 2: dropna"])
    origin.get_by_role("link", name="cell 1").click()
    wait_for_active_cell(lab, 1)
    origin.get_by_role("button", name="cell 2").click()
    wait_for_active_cell(lab, 2)

    expect(card.locator(".eli5-fix mark")).to_have_text(["Revenue", "revenue"])
    card.locator(".eli5-fix").get_by_role("button", name="Insert as cell").dblclick()
    assert lab.get_sources() == [*CELLS[:3], FIXED_SOURCE, CELLS[3]]


@pytest.mark.parametrize(
    ("facts", "has_answer"),
    [
        (FACTS, True),
        (FACTS[1:3], True),
        (FACTS[3:], False),
        ([FACTS[1], FACTS[3] | {"rule": "failing-line"}], False),
    ],
    ids=["cause", "origin of a value", "context", "origin of an error"],
)
def test_setup_card_is_one_line_if_facts_answer(lab, mock_route, facts, has_answer, allow_console_error):
    allow_console_error("503.*eli5/ask")
    mock_route("look", json=create_analysis(facts))
    mock_route("ask", **NO_MODEL)
    lab.open_notebook(CELLS)
    lab.ask("Revenue", lab.get_editor(3))
    if has_answer:
        expect(lab.panel.locator(".eli5-setup-line")).to_be_visible()
        expect(lab.panel.locator(".eli5-setup, .eli5-notice")).to_have_count(0)
        get_button(lab, "Choose a model").click()
    expect(lab.panel.locator(".eli5-setup")).to_be_visible()


def test_first_fact_stays_in_view_until_answer_starts(lab, provider, mock_route):
    mock_route("look", json=create_analysis([*FACTS, create_fact("context", "Long", code="line\n" * 80)]))
    gate = Event()
    provider.queue_reply(gate, "A plain answer.")
    lab.open_notebook(CELLS)
    lab.ask("Revenue", lab.get_editor(3))
    expect(lab.panel.locator(".eli5-origin [data-node]")).to_have_count(2)
    wait_for_frames(lab)
    expect(lab.panel.get_by_text("Why it happened")).to_be_in_viewport()
    gate.set()
    expect(lab.answers).to_be_in_viewport()


def test_one_click_adds_runtime_values_to_facts(lab):
    lab.open_notebook(["rates = [1] * 37", "print(rates)"], run=True)
    expect(lab.get_output(2)).to_be_visible()
    lab.ask("rates", lab.get_editor(2))
    wait_for_status(lab)
    expect(get_button(lab, "in every new kernel")).to_be_visible()
    with lab.page.expect_request(
        lambda request: "/eli5/look" in request.url and "live" in request.post_data_json
    ):
        get_button(lab, "Turn on live values").click()
    expect(get_button(lab, "Turn on live values")).to_have_count(0)
    expect(lab.panel.locator(".eli5-facts")).to_contain_text("list of 37")
    assert lab.evaluate_in_kernel("len(In)") == "3"


def test_code_check_notice_is_below_its_block(lab, mock_route):
    answer = "    indented\n\n```mermaid\ngraph TD\nA-->B\n```\n\n```python\na\n```\n\n```python\nb\n```"
    events = [
        ("text", {"text": answer}),
        ("notice", {"text": "`b` is undefined.", "code": "code-check", "block": 2}),
        ("notice", {"text": "No such block.", "code": "code-check", "block": 9}),
        ("done", {"model": "mock", "ms": 1, "usage": {"input": 1, "output": 1}}),
    ]
    mock_route("ask", body="".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in events))
    lab.open_notebook(CELLS)
    lab.ask("Revenue", lab.get_editor(3))
    wait_for_status(lab)
    expect(lab.panel.locator(".eli5-notice")).to_have_text(["b is undefined.", "No such block."])
    expect(lab.panel.locator(".eli5-code:has(.eli5-notice) pre")).to_have_text("b")


def test_findings_open_their_line_and_can_be_explained(lab, provider, mock_route):
    findings = [
        create_fact("mistake", "The sum is discarded.", 3, 2, fix=FIX),
        create_fact("mistake", "B.", 2),
    ]
    check_bodies = mock_route("check", json={"findings": findings})
    lab.open_notebook(CELLS)
    ask_notebook(lab)
    get_button(lab, "Check the notebook").click()
    card = lab.panel.locator(".eli5-findings")
    expect(card).to_contain_text("2 findings")
    assert [cell["source"] for cell in check_bodies[0]["cells"]] == CELLS
    get_button(lab, "cell 3, line 2").click()
    wait_for_active_cell(lab, 3)
    lab.page.wait_for_function(
        "jupyterapp.shell.currentWidget.content.activeCell.editor.getCursorPosition().line"
    )
    assert not provider.requests

    for index, expected_text in enumerate(['df["Revenue"].sum()', "df.dropna()"]):
        card.get_by_role("button", name="Explain").nth(index).click()
        lab.wait_for_answer()
        assert expected_text in provider.get_prompt_text()
        get_button(lab, "Back to the findings").click()
    get_button(lab, "Hide the findings").click()
    expect(card).to_have_count(0)


def test_context_card_reports_images_unknown_run_order_and_map(lab, mock_route):
    snapshot = {
        "model": None,
        "cells": {"code": 4, "markdown": 0, "raw": 0},
        "chars": 10,
        "budget": 100,
        "omitted": {"cells": 0, "clipped": 0, "images": 2},
        "isHistoryComplete": False,
        "diagram": DIAGRAM,
    }
    mock_route("snapshot", json=snapshot)
    lab.open_notebook(CELLS)
    ask_notebook(lab)
    card = lab.panel.locator(".eli5-context-card")
    expect(card).to_contain_text("2 images left out")
    expect(card).to_contain_text("not fully known")
    expect(card).not_to_contain_text("nothing left out")
    expect(card.locator(".eli5-diagram")).to_have_count(0)
    card.get_by_text("Map of the notebook").click()
    expect(card.locator("[data-node]")).to_have_count(2)


def test_diagram_of_a_short_origin_is_collapsed_below_a_meaning(lab, mock_route):
    mock_route("look", json=create_analysis([create_fact("meaning", "A sum."), *FACTS[1:3]]))
    lab.open_notebook(CELLS)
    lab.ask("sum", lab.get_editor(3))
    origin = lab.panel.locator(".eli5-origin")
    expect(origin).to_contain_text("120 to 106 rows")
    expect(origin.locator(".eli5-figure")).to_have_count(0)
    origin.get_by_text("Diagram").click()
    expect(origin.locator("[data-node]")).to_have_count(2)


def test_a_long_notebook_is_analysed_when_the_wheel_opens(lab, mock_route):
    look_bodies = mock_route("look", json=create_analysis(FACTS))
    lab.open_notebook([*CELLS, *[""] * 300])
    lab.highlight("Revenue", lab.get_editor(3))
    wait_for_frames(lab)
    assert not look_bodies
    with lab.page.expect_response("**/eli5/look*"):
        lab.open_wheel()
    wait_for_frames(lab)
    expect(lab.page.locator(".eli5-facts")).to_be_hidden()
    lab.page.keyboard.press("1")
    expect(lab.panel.locator(".eli5-origin [data-node]")).to_have_count(2)
    assert len(look_bodies) == 1
