"""The widgets in a front end that renders outputs in frames, as VS Code and Colab do."""

from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.browser import PageObject, new_page
from tests.support.server import TOKEN

NOTEBOOK_PAGE = Path(__file__).parents[2] / "support" / "framed_notebook.html"
PIXEL_PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


class FramedNotebook(PageObject):
    def open(self, server, kernel_id, **query):
        socket_url = f"{server.url.replace('http', 'ws', 1)}api/kernels/{kernel_id}/channels?token={TOKEN}"
        # The page needs the server's origin to open its WebSocket.
        self.page.goto(f"{server.url}login?{urlencode({'socket': socket_url, **query})}")
        self.page.set_content(NOTEBOOK_PAGE.read_text())
        banner = self.run_cell("%load_ext eli5_jupyter")
        expect(banner.locator("body")).to_contain_text("click the ✦ under its output")
        return self

    def run_cell(self, code):
        """Run `code`, and return the frame of its last output."""
        self.page.evaluate("runCell", code)
        cells = self.page.locator("body > section")
        return cells.nth(cells.count() - 1).locator("iframe").last.content_frame

    def explain_phrase(self, phrase, frame, selector):
        """Select `phrase` in the element `selector` of `frame`, and click Explain in the wheel."""
        frame.owner.evaluate("frame => frame.scrollIntoView()")
        points, origin = (
            self.get_phrase_coordinates(phrase, frame.locator(selector)),
            frame.owner.bounding_box(),
        )
        self.drag(*((x + origin["x"], y + origin["y"]) for x, y in points))
        frame.locator("body > .eli5-dot").click()
        expect(frame.locator(".eli5-wheel")).to_be_in_viewport(ratio=1)
        frame.get_by_role("menuitem", name="Explain").locator("b").click()


@pytest.fixture
def open_notebook(browser, jupyter, provider):
    page, kernel_id = new_page(browser), jupyter.client.post("api/kernels").json()["id"]
    notebook = FramedNotebook(page)
    yield lambda **query: notebook.open(jupyter, kernel_id, **query)
    page.context.close()
    jupyter.client.delete(f"api/kernels/{kernel_id}")
    assert not notebook.errors


def test_error_output_and_image_each_have_a_button_in_separate_frames(open_notebook, provider):
    notebook = open_notebook()
    notebook.run_cell("prices = {'cone': 3.0}")
    error_frame = notebook.run_cell("prices['Cone']")
    expect(notebook.page.locator("body > section").nth(1).locator("iframe")).to_have_count(0)
    provider.queue_reply("Keys are exact.\n\n" + "More.\n\n" * 8)
    error_frame.get_by_role("button", name="Explain this error").click()
    expect(error_frame.locator(".eli5-answer")).to_contain_text("Keys are exact.")
    expect(error_frame.locator(".eli5-facts")).to_contain_text("'cone'")
    expect(error_frame.locator(".eli5-panel")).to_be_in_viewport(ratio=0.99)
    assert error_frame.locator(".eli5-panel").bounding_box()["height"] > 400
    assert "KeyError" in provider.get_prompt_text()
    error_frame.locator(".eli5-input").fill("Why exact?")
    error_frame.locator(".eli5-input").press("Enter")
    expect(error_frame.locator(".eli5-answer").last).to_contain_text("A plain answer.")
    assert "Keys are exact." in provider.get_prompt_text()
    error_frame.get_by_role("button", name="Close").click()
    expect(error_frame.locator(".eli5-panel")).to_be_hidden()

    output_frame = notebook.run_cell("print('the total is', 6 * 7)")
    image_frame = notebook.run_cell(f"display({{'image/png': '{PIXEL_PNG}'}}, raw=True)")
    output_frame.get_by_role("button", name="Explain this output").click()
    expect(output_frame.locator(".eli5-answer")).to_contain_text("A plain answer.")
    expect(output_frame.locator(".eli5-panel")).to_contain_text("the total is 42")
    assert "the total is 42" in provider.get_prompt_text()
    image_frame.get_by_role("button", name="Explain this picture").click()
    expect(image_frame.locator(".eli5-answer")).to_contain_text("A plain answer.")
    assert PIXEL_PNG in str(provider.requests[-1])

    widget_frame = notebook.run_cell("import eli5_jupyter\neli5_jupyter.Eli5Widget('Owls hunt at night.')")
    expect(widget_frame.locator(".eli5-input")).to_be_visible()
    notebook.explain_phrase("hunt", widget_frame, ".eli5-widget-content")
    expect(widget_frame.locator(".eli5-answer")).to_contain_text("A plain answer.")
    assert "Owls hunt at night." in provider.get_prompt_text()
    assert "prices" not in provider.get_prompt_text()


def test_selection_gets_trigger_in_frame_that_a_cells_outputs_share(open_notebook, provider):
    notebook = open_notebook(shared="")
    frame = notebook.run_cell("kurtosis = 3.5\nprint('excess kurtosis', kurtosis)")
    expect(frame.get_by_role("button", name="Explain this output")).to_be_visible()
    notebook.explain_phrase("excess", frame, "body > pre")
    expect(frame.locator(".eli5-answer")).to_contain_text("A plain answer.")
    for text in ("excess", "kurtosis = 3.5"):
        assert text in provider.get_prompt_text()
