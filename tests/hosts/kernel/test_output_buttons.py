"""In a front end with framed outputs, `%load_ext` displays a button after each cell that has outputs."""

import pytest

from tests.support.kernel import WIDGET_VIEW, Kernel

BUTTON_REPR = "✦ eli5-jupyter button"


def has_button(outputs):
    return outputs.last_mime_bundle.get("text/plain") == BUTTON_REPR


@pytest.fixture(scope="module")
def vscode_kernel(shared_provider, tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("vscode"), **shared_provider.variables) as kernel:
        kernel.run(f"__vsc_ipynb_file__ = {str(kernel.root / 'notes.ipynb')!r}")
        assert not has_button(kernel.run("%load_ext eli5_jupyter"))
        yield kernel


@pytest.mark.parametrize(
    ("source", "expects_button"),
    [
        ("1 / 0", True),
        ("print(", True),
        ("6 * 7", True),
        ("import warnings; warnings.warn('old')", True),
        ("display('shown')", True),
        ("total = 6 * 7", False),
        ("6 * 7;", False),
        ("display('hidden'); get_ipython().display_pub.clear_output()", False),
        ("import ipywidgets; ipywidgets.Label('a')", False),
        ("%eli5 p-value", False),
    ],
)
def test_only_cells_with_outputs_get_a_button(vscode_kernel, provider, source, expects_button):
    assert has_button(vscode_kernel.run(source)) == expects_button


def test_button_asks_about_its_own_execution(vscode_kernel, provider):
    vscode_kernel.run("sizes = iter(['small batch', 'large batch'])")
    button = vscode_kernel.run("next(sizes)").widget
    vscode_kernel.run("next(sizes)")
    assert vscode_kernel.call_route(button, "quote")["body"] == {"quote": "'small batch'"}
    vscode_kernel.call_route(button, "ask", action="explain", focus={"cell": 1, "whole": True})
    assert "<highlight>\n'small batch'" in provider.get_prompt_text()


def test_button_in_a_private_notebook_sends_nothing(vscode_kernel, provider):
    button = vscode_kernel.run("print('diagnosis')").widget
    ignore_file = vscode_kernel.root / ".eli5ignore"
    ignore_file.write_text("notes.ipynb\n")
    try:
        reply = vscode_kernel.call_route(button, "ask", action="explain", focus={"cell": 1, "whole": True})
    finally:
        ignore_file.unlink()
    assert (reply["status"], provider.requests) == (403, [])


def test_buttons_start_with_the_pages_notification_and_end_with_unload(provider, tmp_path):
    with Kernel(tmp_path, **provider.variables) as kernel:
        banner = kernel.run("%load_ext eli5_jupyter").widget
        assert not has_button(kernel.run("6 * 7"))
        for _ in range(2):
            kernel.send_comm_message(banner, content={"notification": "framed"})
        outputs = kernel.run("6 * 7")
        assert sum(WIDGET_VIEW in message["content"].get("data", {}) for message in outputs) == 1
        kernel.run("%unload_ext eli5_jupyter")
        assert kernel.run("len(get_ipython().kernel.comm_manager.comms)").last_mime_bundle == {
            "text/plain": "0"
        }
