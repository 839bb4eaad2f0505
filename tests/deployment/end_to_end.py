"""The end-to-end scenario that every deployment must pass."""

from threading import Event

from playwright.sync_api import expect

from tests.support.panel import get_button, wait_for_status

CELLS = ["prices = {'apple': 3, 'pear': 4}", "prices['Apple']"]
# A formula, a code block and a diagram, each of which is rendered by a lazily loaded bundle.
RICH_MARKDOWN = """

It costs $x^2$.

```python
prices['apple']
```

```mermaid
flowchart TD
  typed[Apple] --> stored[apple]
```
"""


def run_end_to_end(lab, provider):
    """Ask about a KeyError, then check the facts, the tool call, the streamed answer and the merged cell."""
    lab.open_notebook(CELLS, run=True)
    (lab.file.parent / "notes.txt").write_text("Keys are in lower case.")
    resume_stream = Event()
    provider.queue_reply(calls=[("read_file", {"path": "notes.txt"})])
    provider.queue_reply("The key is misspelt", resume_stream, " here.", RICH_MARKDOWN)

    lab.ask("KeyError", lab.get_output(2))
    expect(lab.panel.locator(".eli5-facts")).to_contain_text("apple")
    lab.wait_for_answer("The key is misspelt")
    assert "Keys are in lower case." in provider.get_prompt_text()
    resume_stream.set()
    wait_for_status(lab)
    for selector in ("math", ".eli5-token-string", ".eli5-diagram [data-node=stored]"):
        expect(lab.answers.last.locator(selector).first).to_be_attached()

    get_button(lab, "Merge back").click()
    expect(lab.get_rendered_markdown(3)).to_contain_text("The key is misspelt here.")
    assert not [error for error in lab.errors if "eli5" in error]
