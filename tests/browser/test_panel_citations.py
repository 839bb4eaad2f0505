"""Facts, tool traces, citations, the view of sent requests, and cell insertion."""

from playwright.sync_api import expect

from tests.support.lab import code_cell
from tests.support.panel import STATISTICS, explain_statistic, get_button, read_clipboard, wait_for_status

CURRENT_WIDGET = "jupyterapp.shell.currentWidget"


def test_facts_appear_before_answer_and_link_to_cells(lab, provider):
    provider.queue_reply(60)
    lab.open_notebook(["def tax(price):\n    return price * 0.2", "other = 1", "tax(10)"])
    lab.highlight("tax", lab.get_editor(3))
    lab.choose_action()
    facts = lab.panel.locator(".eli5-facts")
    expect(facts).to_contain_text("price * 0.2")
    expect(facts).to_contain_text("No kernel is running")
    wait_for_status(lab, "running")
    facts.get_by_role("link", name="cell 1").first.click()
    lab.page.wait_for_function(f"{CURRENT_WIDGET}.content.activeCellIndex === 0")
    get_button(lab, "cell 3").click()
    lab.page.wait_for_function(f"{CURRENT_WIDGET}.content.activeCellIndex === 2")


def test_relevant_facts_are_visible_and_others_folded(lab):
    cells = ["from json import dumps", "a = 1", "b = 2", "c = 3", "dumps([a, b, c])"]
    lab.open_notebook(cells)
    lab.ask(cells[-1], lab.get_editor(5))
    facts = lab.panel.locator(".eli5-facts")
    displayed = facts.locator(".eli5-fact").locator("visible=true")
    expect(facts).to_contain_text("Docs of")
    expect(displayed).to_have_count(3)
    folded_count = facts.locator(".eli5-fact").count() - 3
    facts.get_by_text(f"{folded_count} more").click()
    expect(displayed).to_have_count(3 + folded_count)


def test_merged_prices_are_not_formulas(lab, provider):
    provider.queue_reply("It is $5 now and $10 later, or $x^2$.")
    explain_statistic(lab)
    wait_for_status(lab)
    get_button(lab, "Merge back").click()
    expect(lab.get_rendered_markdown(2).locator("mjx-container")).to_have_count(1)
    expect(lab.get_rendered_markdown(2)).to_contain_text("It is $5 now and $10 later")


def test_traces_are_listed_and_only_read_locations_are_linked(lab, provider):
    lab.open_notebook([STATISTICS])
    (lab.file.parent / "fit.py").write_text("".join(f"line_{number} = 0\n" for number in range(1, 41)))
    tool_calls = [
        ("read_file", {"path": "fit.py", "startLine": 8, "endLine": 19}),
        ("read_file", {"path": ".env"}),
    ]
    provider.queue_reply("Let me look.", calls=tool_calls)
    provider.queue_reply("See fit.py:14, fit.py:30, constructor:1, other.py:2, cell 1 and cell 9.")
    lab.ask("Durbin-Watson", lab.get_output(1))
    wait_for_status(lab)
    assert "Let me look" not in lab.wait_for_answer("See")
    trace = lab.panel.locator(".eli5-trace")
    expect(trace.locator("summary")).to_have_text("Looked at · 2")
    expect(trace.locator(".eli5-problem")).to_contain_text("hidden", ignore_case=True)
    expect(lab.answers.get_by_role("link")).to_have_text(["fit.py:14", "cell 1"])

    lab.answers.get_by_role("link").first.press("Enter")
    lab.page.wait_for_function(f"{CURRENT_WIDGET}.content.editor?.getCursorPosition().line === 13")


def test_data_rows_permission_applies_to_one_notebook(lab, provider):
    lab.open_notebook([STATISTICS])
    (lab.file.parent / "people.csv").write_text("name,age\nMarguerite,41\n")
    for _ in range(2):
        provider.queue_reply(calls=[("read_file", {"path": "people.csv"})])
        provider.queue_reply("Read it.")
    lab.ask("Durbin-Watson", lab.get_output(1))
    wait_for_status(lab)
    assert "Marguerite" not in provider.get_prompt_text()
    with lab.capture_ask_request():
        get_button(lab, "Allow rows for this notebook and ask again").click()
    wait_for_status(lab)
    assert "Marguerite" in provider.get_prompt_text()
    assert "read_data_rows" not in explain_statistic(lab)


def test_sent_view_matches_request_and_marks_masked_spans(lab, provider):
    lab.open_notebook(
        ['password = "correct-horse-battery"', code_cell("print(note)", "<img src=x> Durbin-Watson\n")]
    )
    lab.ask("Durbin-Watson", lab.get_output(2))
    wait_for_status(lab)
    expect(lab.panel.locator(".eli5-trace")).to_have_count(0)
    get_button(lab, "What was sent").click()
    sent = lab.panel.locator(".eli5-sent")
    expect(sent.locator("mark").first).to_have_text("[MASKED]")
    displayed = sent.locator("pre").all_text_contents()
    assert all(message["content"] in displayed for message in provider.requests[-1]["messages"])
    assert "correct-horse" not in sent.text_content()
    expect(sent.locator("img")).to_have_count(0)


def test_merge_inserts_one_cell_that_one_undo_removes(lab, provider):
    explain_statistic(lab)
    wait_for_status(lab)
    initial_sources = lab.get_sources()
    lab.activate_cell(2)
    merge_button = lab.panel.locator(".eli5-merge")
    merge_button.click()
    expect(merge_button).to_have_text("Merged")
    expect(merge_button).to_be_disabled()
    _, merged, _ = lab.get_cells()
    assert merged["cell_type"] == "markdown"
    assert "Durbin" in merged["source"]
    assert "A plain answer." in merged["source"]
    lab.execute_command("notebook:undo-cell-action")
    assert (lab.get_sources(), len(provider.requests)) == (initial_sources, 1)
    expect(merge_button).to_be_enabled()
    merge_button.dblclick()
    expect(merge_button).to_have_text("Merged")
    assert len(lab.get_cells()) == 3


def test_corrected_code_shows_diff_and_inserts_new_cell(lab, provider):
    faulty_source, fixed_source = (f'df = load()\ndf["{name}"].sum()' for name in ("Revenue", "revenue"))
    provider.queue_reply(
        f"Use:\n\n```python\n{fixed_source}\n```\n\nUnrelated:\n\n```python\nimport this\n```\n"
    )
    lab.open_notebook([faulty_source, "later = 1"])
    lab.ask("Revenue", lab.get_editor(1))
    wait_for_status(lab)
    changes = lab.panel.locator(".eli5-changes")
    expect(changes).to_have_count(1)
    expect(changes.locator("mark")).to_have_text(["Revenue", "revenue"])
    lab.panel.get_by_role("button", name="Insert as cell").first.dblclick()
    expect(get_button(lab, "Inserted")).to_be_visible()
    assert lab.get_sources() == [faulty_source, fixed_source, "later = 1"]


def test_read_only_notebook_falls_back_to_clipboard(lab):
    explain_statistic(lab)
    wait_for_status(lab)
    lab.evaluate_in_panel("panel.model.readOnly = true")
    # Simulate plain HTTP, where the Clipboard API is unavailable.
    lab.page.evaluate("Object.defineProperty(navigator, 'clipboard', {value: undefined, configurable: true})")
    lab.panel.locator(".eli5-merge").click()
    expect(lab.panel.locator(".eli5-notice")).to_contain_text("on the clipboard")
    lab.page.evaluate("delete navigator.clipboard")
    assert "A plain answer." in read_clipboard(lab)
    assert len(lab.get_cells()) == 2
