"""The magics in a notebook's kernel."""

import re
import shutil
import threading

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.support.server import wait_until


def test_without_arguments_it_explains_the_last_error_with_facts(kernel, provider):
    kernel.run("prices = dict.fromkeys(['co' + 'ne'], 3)")
    kernel.run("prices['Cone']")
    kernel.run("unrelated = 1")
    markdown = kernel.run("%eli5").last_mime_bundle["text/markdown"]
    facts, answer = markdown.split("---")
    assert "cone" in facts  # only the live dictionary knows this key
    assert "A plain answer." in answer
    assert "KeyError" in provider.get_prompt_text()
    assert "prices['Cone']" in provider.get_prompt_text()


def test_a_name_is_explained_with_its_value(kernel, provider):
    kernel.run("grand_total = 6 * 7 * 101")
    assert "4242" in kernel.run("%eli5 grand_total").last_mime_bundle["text/markdown"].replace(",", "")
    assert "grand_total = 6 * 7 * 101" in provider.get_prompt_text()


@pytest.mark.parametrize("magic", ["%btw", "%eli5", "if True:\n    %btw"])
@pytest.mark.parametrize(
    "question",
    [
        "why does this fail?",
        "what is print??",
        "is {1/0} or $grand_total set?",
        "what's (this?",
        "--no-deps # ?",
    ],
)
def test_a_question_arrives_as_it_was_typed(kernel, provider, magic, question):
    outputs = kernel.run(f"{magic} {question}")
    assert "A plain answer." in outputs.last_mime_bundle["text/markdown"]
    assert question in provider.get_prompt_text()


def test_a_string_that_quotes_a_magic_is_not_transformed(kernel):
    assert kernel.run('print("""\n%btw why?\n""")').stream_text == "\n%btw why?\n\n"


def test_a_bare_question_mark_gives_help(kernel, provider):
    reply = kernel.client.execute("%eli5?", reply=True, timeout=60)
    assert "--language" in reply["content"]["payload"][0]["data"]["text/plain"]
    assert not provider.requests


def test_the_cell_magic_explains_its_cell_and_does_not_run_it(kernel, provider):
    outputs = kernel.run("%%eli5 -a critique is {this} safe?\nprint('it' + ' ran')")
    assert "it ran" not in outputs.stream_text
    for expected in ("print('it' + ' ran')", "is {this} safe?", "Find mistakes"):
        assert expected in provider.get_prompt_text()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%eli5 -l French p-value", "French"),
        ("%eli5 --action=translate --language 'Swiss German' good day", "into Swiss German"),
        ("%eli5 -- -a summarize", "-a summarize"),
        ("%btw -l de what next?", "German"),
    ],
)
def test_options(kernel, provider, line, expected):
    kernel.run(line)
    assert expected in provider.get_prompt_text()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%eli5 -a sing x", "summarize"),
        ("%eli5 -l", "needs a value"),
        ("%btw", "question"),
        ("%eli5 --level 9 x", "expert"),
    ],
)
def test_invalid_arguments_print_the_usage(kernel, provider, line, expected):
    assert expected in kernel.run(line).stream_text
    assert not provider.requests


def test_an_answer_loads_no_image_and_runs_no_command(kernel, provider):
    provider.queue_reply(
        "![x](http://127.0.0.1/x.png) <img src=x> ", '<button data-commandlinker-command="a">b</button>'
    )
    run = kernel.run("%eli5 markup")
    updates = [
        message["content"]["data"]["text/markdown"] for message in run if "display" in message["msg_type"]
    ]
    assert "commandlinker" in updates[-1]
    assert not [update for update in updates if "<" in update or "![" in update]


def test_an_interrupt_stops_the_model_and_keeps_the_partial_answer(kernel, provider):
    provider.queue_reply("The first part ", threading.Event(), "and the rest.")
    run = kernel.start_execution("%eli5 slowness")
    kernel.wait_for_message(lambda message: "The first part" in str(message["content"]))
    kernel.manager.interrupt_kernel()
    outputs = kernel.wait_for_execution(run)
    assert "The first part" in outputs.last_mime_bundle["text/markdown"]
    assert "stopped" in outputs.stream_text
    wait_until(provider.client_disconnected.is_set)


def test_a_failure_is_printed_and_does_not_replace_the_last_exception(kernel, provider):
    kernel.run("1 / 0")
    provider.queue_reply(status=401)
    assert "key" in kernel.run("%eli5").stream_text
    assert kernel.run("import sys; print(type(sys.last_exc).__name__)").stream_text == "ZeroDivisionError\n"


def test_the_saved_notebook_is_merged_with_executed_cells(kernel, provider):
    cells = [
        new_markdown_cell("Rainfall is in furlongs."),
        new_code_cell("[][3]"),
        new_code_cell("never_run = 1"),
    ]
    nbformat.write(new_notebook(cells=cells), kernel.notebook)
    kernel.run("[][3]")
    markdown = kernel.run("%eli5").last_mime_bundle["text/markdown"]
    assert "cell 2" in markdown
    assert "saved file" in markdown
    assert "IndexError" in provider.get_prompt_text()
    kernel.run("not_saved_yet = 2")
    kernel.run("%btw what is here?")
    for expected in ("furlongs", "never_run", "not_saved_yet = 2"):
        assert expected in provider.get_prompt_text()


def test_a_notebook_that_eli5ignore_names_is_not_sent(kernel, provider):
    nbformat.write(new_notebook(), kernel.notebook)
    (kernel.root / ".eli5ignore").write_text("notes.ipynb\n")
    assert ".eli5ignore" in kernel.run("%btw what is here?").stream_text
    assert not provider.requests


def test_a_renamed_notebook_that_eli5ignore_may_name_is_not_sent(kernel, provider):
    nbformat.write(new_notebook(), kernel.root / "grades.ipynb")
    (kernel.root / ".eli5ignore").write_text("grades*.ipynb\n")
    assert "Restart the kernel" in kernel.run("%btw what is here?").stream_text
    assert not provider.requests
    (kernel.root / ".eli5ignore").write_text("patients/\n")
    kernel.run("%btw what is here?")
    assert provider.requests


def test_a_notebook_that_was_moved_to_an_ignored_directory_is_not_sent(kernel, provider):
    directory = kernel.root / "patients"
    directory.mkdir()
    nbformat.write(new_notebook(), directory / kernel.notebook.name)
    (kernel.root / ".eli5ignore").write_text("patients/\n")
    try:
        assert "Restart the kernel" in kernel.run("%btw what is here?").stream_text
    finally:
        shutil.rmtree(directory)
    assert not provider.requests


@pytest.mark.parametrize("magic", ["%btw anything?", "%%time", "%time pass"])
def test_an_error_in_a_cell_that_starts_with_a_magic_is_the_last_error(kernel, provider, magic):
    kernel.run("1 / 0")
    kernel.run(f"{magic}\nint('not a number')")
    kernel.run("%eli5")
    assert "ValueError" in provider.get_prompt_text().rpartition("<highlight>")[2]


@pytest.mark.parametrize("cells", [["n = 222\n%eli5 n\nn = 333"], ["n = 222", "%eli5 n"]])
def test_a_name_is_explained_by_its_latest_definition(kernel, provider, cells):
    for source in ["n = 111", *cells]:
        kernel.run(source)
    facts = provider.get_prompt_text().partition("<facts>")[2].partition("</facts>")[0]
    assert re.search(r"n = (\d+)", facts)[1] == "222"
