"""The request body of a highlight, for every kind of content that can be highlighted."""

import base64
import io
import re

import pandas as pd
import polars as pl
import pytest
from nbformat.v4 import new_output
from PIL import Image
from playwright.sync_api import expect

from tests.support.lab import CURRENT_WIDGET_JS, DIVISION_ERROR, code_cell, markdown_cell
from tests.support.panel import wait_for_status


def create_display_data(**bundle):
    return new_output("display_data", data={kind.replace("_", "/"): data for kind, data in bundle.items()})


def create_png(width, height):
    file = io.BytesIO()
    Image.new("RGBA", (width, height)).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


def ask_about_selection(lab):
    expect(lab.trigger_button).to_be_visible()
    with lab.capture_ask_request() as body:
        lab.choose_action()
    return body


def test_focus_has_cell_output_and_prefix(lab, provider):
    warning = new_output("stream", name="stderr", text="loss 0.5 at first\nloss 0.5 at last\n")
    lab.open_notebook([markdown_cell("A *gradient* step."), code_cell("rate = 0.1", "training\n", warning)])
    lab.get_editor(2).click()
    lab.page.keyboard.type("  # not saved yet")

    body = lab.ask("0.5", lab.get_output(2, 1), nth=1)
    assert body["focus"] == {"cell": 2, "output": 1, "before": "loss 0.5 at first\nloss "}
    lab.wait_for_answer()
    assert "# not saved yet" in provider.get_prompt_text()

    body = lab.ask("gradient step", lab.get_rendered_markdown(1))
    assert (body["text"], body["focus"]) == ("gradient step", {"cell": 1, "before": "A "})
    body = lab.ask("=", lab.get_editor(2))
    assert (body["text"], body["focus"]) == ("=", {"cell": 2, "before": "rate "})


def test_focus_uses_current_cell_number_after_move(lab):
    lab.open_notebook(["gone = 1", code_cell("second = 2", "two\n"), "third = 3"])
    lab.execute_command("notebook:delete-cell")
    lab.activate_cell(1)
    lab.execute_command("notebook:move-cell-down")
    body = lab.ask("two", lab.get_output(2))
    assert body["cells"][body["focus"]["cell"] - 1]["source"] == "second = 2"


def test_editor_sends_entire_selection_and_keeps_focus(lab, provider):
    source = "\n".join(f"value_{number} = {number}" for number in range(600))
    lab.open_notebook([source])
    lab.get_editor(1).click(position={"x": 5, "y": 5})
    lab.page.keyboard.press("Control+Home")
    lab.page.keyboard.press("Shift+End")
    expect(lab.trigger_button).to_be_visible()
    expect(lab.get_editor(1)).to_be_focused()
    lab.page.keyboard.press("ArrowLeft")
    assert lab.trigger_button.count() == 0

    lab.page.keyboard.press("Control+a")
    assert ask_about_selection(lab)["text"] == source
    lab.wait_for_answer()
    assert "value_0 = 0" in provider.get_prompt_text()
    assert "value_599 = 599" in provider.get_prompt_text()


def test_oversized_cross_cell_highlight_suggests_ask_the_notebook(lab, provider):
    lab.open_notebook([markdown_cell("First " + "a " * 1100), markdown_cell("b " * 1100 + "last")])
    expect(lab.get_rendered_markdown(2)).to_contain_text("last")
    lab.page.evaluate("""() => {
      const [first, last] = document.querySelectorAll(".jp-MarkdownOutput p");
      getSelection().setBaseAndExtent(first.firstChild, 0, last.firstChild, last.firstChild.length);
    }""")
    ask_about_selection(lab)
    expect(lab.panel).to_contain_text(re.compile("4,000.*Ask the notebook"))
    assert not provider.requests


def test_long_log_is_truncated_around_highlight(lab, provider):
    lines = [f"step {number}: fine" for number in range(30_000)]
    lines[17_000] = "step 17000: the loss diverged"
    lab.open_notebook([code_cell("train()", "\n".join(lines))])
    body = lab.ask("diverged", lab.get_output(1))
    [output] = body["cells"][0]["outputs"]
    assert output["text"].startswith("step 0: fine\n")
    assert output["text"].endswith("step 29999: fine")
    assert len(output["text"]) < 101_000 < output["clipped"]
    lab.wait_for_answer()
    assert "step 16999: fine\nstep 17000: the loss diverged\nstep 17001: fine" in provider.get_prompt_text()


def test_formula_is_sent_as_tex(lab):
    lab.open_notebook(
        [
            markdown_cell(r"The mean $\frac{1}{n}\sum_i x_i$ is central."),
            code_cell("f", create_display_data(text_latex="$e^{i x}$")),
        ]
    )
    expect(lab.get_rendered_markdown(1).locator("mjx-container")).to_be_visible()
    lab.drag(
        *[
            lab.get_phrase_coordinates(word, lab.get_rendered_markdown(1))[end]
            for end, word in enumerate(["mean", "is"])
        ]
    )
    assert ask_about_selection(lab)["text"] == r"mean $\frac{1}{n}\sum_i x_i$ is"

    # Selecting part of a formula selects all of it.
    formula = lab.get_output(2).locator("mjx-container")
    formula.evaluate("formula => getSelection().selectAllChildren(formula.querySelector('mjx-mi'))")
    assert ask_about_selection(lab)["text"] == "$e^{i x}$"


def test_table_cell_has_row_and_column_labels(lab, provider):
    index = pd.MultiIndex.from_product([["north"], ["May", "June"]], names=["region", "month"])
    columns = pd.MultiIndex.from_product([["revenue"], ["mean", "max"]])
    frame = pd.DataFrame([[11, 12], [21, 22]], index, columns)
    pairs = "<table><tr><th>Model:</th><td>OLS</td><th>R-squared:</th><td>0.93</td></tr></table>"
    lab.open_notebook(
        [
            code_cell("sales", create_display_data(text_html=frame.to_html(), text_plain=str(frame))),
            code_cell("fit", create_display_data(text_html=pairs)),
            markdown_cell("| fruit | price |\n|-|-|\n| fig | 31 |\n| pear | 47 |"),
        ]
    )

    def get_labels(phrase, container):
        focus = lab.ask(phrase, container)["focus"]
        return focus.get("row"), focus.get("column")

    assert get_labels("22", lab.get_output(1)) == ("north / June", "revenue / max")
    lab.wait_for_answer()
    assert "row `north, June`, column `revenue, max`" in provider.get_prompt_text()
    assert get_labels("0.93", lab.get_output(2)) == ("R-squared:", None)
    assert get_labels("47", lab.get_rendered_markdown(3)) == ("pear", "price")
    lab.drag(
        lab.get_phrase_coordinates("21", lab.get_output(1))[0],
        lab.get_phrase_coordinates("22", lab.get_output(1))[1],
    )
    assert ask_about_selection(lab)["text"] == "21\t22"


def test_errors_and_images_have_corner_buttons(lab):
    warning = new_output("stream", name="stderr", text="only a warning")
    image = markdown_cell(
        f"![a map](data:image/png;base64,{create_png(90, 90)})"
        f" ![](data:image/png;base64,{create_png(16, 16)})"
    )
    lab.open_notebook(
        [
            code_cell("1 / 0", warning, DIVISION_ERROR),
            code_cell("plot()", create_display_data(image_png=create_png(3000, 600))),
            image,
        ]
    )
    lab.save()
    for number in (1, 2, 3):
        expect(lab.get_cell(number).locator(".eli5-dot")).to_have_count(1)

    with lab.capture_ask_request() as body:
        lab.get_cell(1).get_by_role("button", name="Explain this error").click()
    assert body["focus"] == {"cell": 1, "output": 1, "whole": True}
    expect(lab.panel).to_contain_text("ZeroDivisionError: division by zero")

    with lab.capture_ask_request() as body:
        lab.get_cell(2).get_by_role("button", name="Explain this picture").click()
    sent = Image.open(io.BytesIO(base64.b64decode(body["image"].partition(",")[2])))
    assert (sent.size, sent.convert("RGB").getpixel((0, 0))) == ((1024, 205), (255, 255, 255))
    assert body["cells"][1]["outputs"][0]["data"] == {"image/png": ""}

    with lab.capture_ask_request() as body:
        lab.get_cell(3).locator(".eli5-dot").click()
    assert (body["focus"]["cell"], body["image"][:14]) == (3, "data:image/png")
    assert not lab.is_dirty()
    lab.execute_command("notebook:clear-all-cell-outputs")
    expect(lab.page.locator(".jp-CodeCell .eli5-dot")).to_have_count(0)


def test_corner_button_overlaps_block_image(lab):
    tag = f'<img src="data:image/png;base64,{create_png(200, 100)}" {{}}>'
    styles = ["", 'style="display: block; margin: auto"', 'align="left"', 'align="right"']
    lab.open_notebook(
        [code_cell("plot()", create_display_data(text_html=tag.format(style))) for style in styles]
    )
    for number in range(1, len(styles) + 1):
        button = lab.get_cell(number).locator(".eli5-dot").bounding_box()
        image = lab.get_output(number).locator("img").bounding_box()
        assert 0 < image["x"] + image["width"] - button["x"] < 50, number
        assert 0 <= button["y"] - image["y"] < 30, number


def test_file_highlight_sends_only_adjacent_text(lab, provider):
    lab.write_notebook([])
    lines = [f"line_{number} = {number}" for number in range(2000)]
    (lab.file.parent / "tools.py").write_text("\n".join(lines))
    path = lab.path.replace("notes.ipynb", "tools.py")
    lab.execute_command("docmanager:open", path=path)
    editor = lab.page.locator(".jp-FileEditor .cm-content")
    body = lab.ask("line_20 ", editor)
    assert (body["text"], body["path"], "cells" in body) == ("line_20 ", path, False)
    context_lines = body["context"].split("\n")
    assert context_lines == lines[: len(context_lines)]
    assert 50 < len(context_lines) < 70

    lab.wait_for_answer()
    lab.panel.get_by_role("button", name="Merge back").click()
    expect(lab.panel).to_contain_text("on the clipboard")
    assert lab.page.evaluate(f"{CURRENT_WIDGET_JS}.context.model.dirty") is False


def test_console_supports_highlights_and_corner_buttons(lab):
    console = lab.open_console()
    lab.type_in_console("print('six times seven', 6 * 7); 1 / 0")
    body = lab.ask("seven 42", console.locator(".jp-OutputArea-output").first)
    assert (body["console"], "cells" in body) == (True, False)
    assert "6 * 7" in body["context"]
    with lab.capture_ask_request() as body:
        console.locator(".eli5-dot").click()
    assert body["text"] == "ZeroDivisionError: division by zero"
    lab.wait_for_answer()


def test_answer_is_highlightable_and_form_field_is_not(lab, provider):
    lab.open_notebook(
        [
            code_cell("fit()", "Durbin-Watson: 2.117"),
            code_cell("form", create_display_data(text_html="<input value='my name'>")),
        ]
    )
    provider.queue_reply("It tests the residuals for autocorrelation.")
    provider.queue_reply("What is left over.")
    lab.ask("Durbin-Watson", lab.get_output(1))
    lab.wait_for_answer("autocorrelation")
    body = lab.ask("residuals", lab.answers.last)
    assert body["context"] == "fit()\n\nDurbin-Watson\n\nIt tests the residuals for autocorrelation."
    assert "focus" not in body
    lab.wait_for_answer("What is left over.")

    lab.input.fill("some words")
    for field in (lab.input, lab.get_output(2).locator("input")):
        field.select_text()
        assert not lab.is_key_intercepted("Control+Shift+E")
    assert lab.trigger_button.count() == 0


@pytest.mark.parametrize("close_method", ["Escape", "center", "outside"])
def test_wheel_closes_without_request(close_method, lab, provider):
    lab.open_notebook([code_cell("fit()", "Durbin-Watson: 2.117")])
    lab.highlight("Watson", lab.get_output(1))
    lab.open_wheel()
    if close_method == "Escape":
        lab.page.keyboard.press(close_method)
    elif close_method == "center":
        lab.wheel.get_by_role("menuitem", name="Close").click()
    else:
        lab.page.mouse.click(1200, 700)
    expect(lab.wheel).to_have_count(0)
    if close_method != "outside":
        expect(lab.trigger_button).to_be_visible()
    assert not provider.requests


def test_wheel_supports_keyboard_navigation(lab):
    lab.open_notebook([code_cell("total = price * count", "Durbin-Watson: 2.117")])
    lab.get_cell(1).focus()
    for key in ["Enter", "Home", "Control+Shift+ArrowRight", "Alt+Shift+E"]:
        lab.page.keyboard.press(key)
    expect(lab.wheel).to_be_visible()
    with lab.capture_ask_request() as body:
        for key in ["ArrowDown", "Tab", "Enter"]:
            lab.page.keyboard.press(key)
    assert (body["action"], body["text"]) == ("summarize", "total")
    expect(lab.panel.get_by_role("button", name="Retry")).to_be_visible()
    lab.page.keyboard.press("Escape")
    expect(lab.panel).to_be_hidden()
    expect(lab.get_editor(1)).to_be_focused()

    lab.highlight("Watson", lab.get_output(1))
    before = lab.page.evaluate_handle("document.activeElement")
    lab.page.keyboard.press("Tab")
    expect(lab.trigger_button).to_be_focused()
    lab.page.keyboard.press("Enter")
    expect(lab.wheel).to_be_visible()
    lab.page.keyboard.press("Escape")
    assert before.evaluate("element => element !== document.body && element === document.activeElement")


def test_keys_are_suppressed_while_wheel_loads(new_lab):
    lab, pending_routes = new_lab(), []
    lab.page.route("**/deferred.*", lambda route: pending_routes.append(route))
    lab.start().open_notebook([code_cell("total = price * count")])
    lab.get_cell(1).focus()
    with lab.page.expect_request("**/deferred.*"):
        for key in ["Enter", "Home", "Control+Shift+ArrowRight", "Alt+Shift+E", "1"]:
            lab.page.keyboard.press(key)
    expect(lab.get_editor(1)).to_have_text("total = price * count")
    pending_routes[0].continue_()
    expect(lab.wheel).to_be_visible()


def test_touch_input_with_chinese_locale(new_lab):
    lab = new_lab(has_touch=True, locale="zh-CN").start()
    lab.open_notebook([code_cell("fit()", "Durbin-Watson: 2.117")])
    # Simulate a long press.
    lab.get_output(1).locator("pre").evaluate("text => getSelection().selectAllChildren(text)")
    lab.trigger_button.tap()
    with lab.capture_ask_request() as body:
        lab.wheel.get_by_text("总结").tap()
    assert (body["action"], body["text"], body["locale"]) == ("summarize", "Durbin-Watson: 2.117", "zh-CN")


def test_table_without_index_has_no_row_label(lab):
    columns = {"units": [11, 21], "price": [45, 67]}
    frame = pd.DataFrame(columns)
    tables = [pl.DataFrame(columns)._repr_html_(), frame.style.hide().to_html(), frame.to_html(index=False)]
    lab.open_notebook([code_cell("sales", create_display_data(text_html=html)) for html in tables])
    for number in (1, 2, 3):
        focus = lab.ask("67", lab.get_output(number).locator("table"))["focus"]
        assert (focus.get("row"), focus["column"]) == (None, "price")


@pytest.mark.parametrize("interval_ms", [0, 250])
def test_double_click_on_trigger_sends_no_action(lab, provider, interval_ms):
    lab.open_notebook([code_cell("1 / 0", "Durbin-Watson: 2.117", DIVISION_ERROR)])

    def double_click(button):
        box = button.bounding_box()
        lab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for click_count in (1, 2):
            lab.page.mouse.down(click_count=click_count)
            lab.page.mouse.up(click_count=click_count)
            lab.page.wait_for_timeout(interval_ms)

    lab.highlight("Watson", lab.get_output(1))
    double_click(lab.trigger_button)
    expect(lab.wheel).to_be_visible()
    lab.page.keyboard.press("Escape")
    assert not provider.requests

    double_click(lab.get_cell(1).get_by_role("button", name="Explain this error"))
    wait_for_status(lab)
    assert len(provider.requests) == 1


def test_follow_up_sends_current_notebook(lab, provider):
    lab.open_notebook([code_cell("rate = 1 / 0", DIVISION_ERROR), "later = 1"])
    lab.get_cell(1).get_by_role("button", name="Explain this error").click()
    wait_for_status(lab)
    lab.evaluate_in_panel("""void panel.model.sharedModel.transact(() => {
      const [cell] = panel.model.sharedModel.cells;
      cell.setSource("rate = 1 / 25");
      cell.setOutputs([]);
      panel.model.sharedModel.insertCell(0, {cell_type: "code", source: "first = 0"});
    })""")
    provider.queue_reply("Fixed.")
    with lab.capture_ask_request() as body:
        lab.send_follow_up("Is it fixed?")
    lab.wait_for_answer("Fixed.")
    assert (body["focus"], body["text"]) == ({"cell": 2}, "ZeroDivisionError: division by zero")
    assert "rate = 1 / 25" in provider.get_prompt_text()
    assert "rate = 1 / 0" not in provider.get_prompt_text()

    wait_for_status(lab)
    lab.evaluate_in_panel("panel.model.sharedModel.deleteCell(1)")
    provider.queue_reply("It is gone.")
    lab.send_follow_up("And now?")
    lab.wait_for_answer("It is gone.")
    assert "rate = 1" not in provider.get_prompt_text()


def test_highlight_in_traceback_with_literal_ansi_codes(lab):
    line = '^[[36mprices^[[39m[^[[33m"Sundae"^[[39m] + ^[[36mprices^[[39m[^[[33m"Cone"^[[39m]'
    error = new_output("error", ename="KeyError", evalue="'Cone'", traceback=[line, "KeyError: 'Cone'"])
    lab.open_notebook([code_cell('prices["Sundae"] + prices["Cone"]', error)])
    # The selection starts and ends inside an ANSI code.
    body = lab.ask('6mprices^[[39m[^[[33m"Cone"^[[3', lab.get_output(1))
    assert (body["focus"]["before"], body["text"]) == ('prices["Sundae"] + ', 'prices["Cone"')


def test_warning_has_corner_button(lab, provider):
    lab.open_notebook(["import warnings\nwarnings.warn('use fill instead', FutureWarning)"], run=True)
    with lab.capture_ask_request() as body:
        lab.get_cell(1).get_by_role("button", name="Explain this warning").click()
    assert body["text"] == "FutureWarning: use fill instead"
    assert body["focus"] == {"cell": 1, "output": 0, "whole": True}
    lab.wait_for_answer()


CHART_CELLS = {
    "application/vnd.plotly.v1+json": """import plotly.graph_objects as go
go.Figure(go.Bar(x=[1], y=[2]), layout={"title": "Sales by day"})""",
    "text/html": """import altair as alt
alt.Chart(alt.Data(values=[{"day": 1}]), title="Sales by day").mark_bar().encode(x="day:Q")""",
    "application/javascript": """from bokeh.plotting import figure, output_notebook, show
output_notebook(hide_banner=True)
show(figure(title="Sales by day"))""",
}


def test_chart_has_corner_button_and_sends_its_specification(lab):
    lab.open_notebook(list(CHART_CELLS.values()), run=True)
    for number, mime_type in enumerate(CHART_CELLS, 1):
        lab.evaluate_in_panel(f"await panel.content.scrollToItem({number - 1})")
        with lab.capture_ask_request() as body:
            lab.get_cell(number).get_by_role("button", name="Explain this chart").click()
        assert (body["focus"]["cell"], body["focus"]["whole"]) == (number, True)
        output = body["cells"][number - 1]["outputs"][body["focus"]["output"]]
        assert "Sales by day" in str(output["data"][mime_type])
