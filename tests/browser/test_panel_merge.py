"""How JupyterLab renders the cell that "Merge back" inserts."""

from playwright.sync_api import expect

from tests.support.panel import explain_statistic, get_button, wait_for_status


def test_merged_formulas_render_as_in_panel(lab, provider):
    provider.queue_reply(
        "If $a<b$ and \\(x_1 * y_1\\), then\n\\[\nc\n=\n- d\n\\]\nwhere df$a and df$b cost \\$5."
    )
    explain_statistic(lab)
    wait_for_status(lab)
    expect(lab.answers.locator("math")).to_have_count(3)
    get_button(lab, "Merge back").click()
    cell = lab.get_rendered_markdown(2)
    expect(cell.locator("mjx-container")).to_have_count(3)
    expect(cell.locator("mjx-container[display=true]")).to_have_count(1)
    expect(cell.locator("mjx-merror, [data-mjx-error], em, li")).to_have_count(0)
    expect(cell).to_contain_text("where df$a and df$b cost $5.")


def test_merged_cell_has_correction_and_nested_points(lab, provider):
    provider.queue_reply(
        "Wrong.\n\n- Case\n  - The column is lowercase\n\n"
        "```python\ndf.Revenue\n```\n\n```python\ndf.revenue\n```"
    )
    lab.open_notebook(["df = load()\ndf.Revenue"])
    lab.ask("load", lab.get_editor(1), "critique")
    wait_for_status(lab)
    get_button(lab, "Merge back").click()
    expect(lab.get_rendered_markdown(2).locator("li li")).to_have_text("The column is lowercase")
    expect(lab.get_rendered_markdown(2).locator("pre")).to_have_text(["df.revenue"])
    expect(lab.get_rendered_markdown(2)).to_contain_text("[…]")


def test_merged_translation_is_complete(lab, provider):
    provider.queue_reply("Un.\nDeux.\n\nTrois.\n\n- a\n- b\n- c\n- d\n\nFin.")
    explain_statistic(lab, "translate")
    wait_for_status(lab)
    get_button(lab, "Merge back").click()
    expect(lab.get_rendered_markdown(2)).to_contain_text("Un. Deux. Trois. a b c d Fin.", use_inner_text=True)
    expect(lab.get_rendered_markdown(2).locator("br")).to_have_count(1)
