"""`jupyter eli5 ask`, run as a subprocess."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.notebooks import cell, write_notebook
from tests.support.server import build_isolated_environment

COMMAND = [sys.executable, "-m", "jupyter", "eli5", "ask"]


@pytest.fixture
def process_options(tmp_path, provider):
    return {"cwd": tmp_path, "env": build_isolated_environment(tmp_path, **provider.variables)}


def run_ask(process_options, *arguments, stdin=b""):
    result = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, **process_options)
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def test_an_answer_goes_to_standard_output_as_plain_text(process_options, provider):
    provider.queue_reply("Odds\x1b]52;c;x\x07.", finish="length")
    exit_code, stdout, stderr = run_ask(process_options, "p-value", "--Eli5.level=expert")
    assert (exit_code, stdout) == (0, "Odds]52;c;x.\n")
    assert "cut off" in stderr
    assert "is an expert" in provider.get_prompt_text()


def test_a_long_piped_log_in_any_encoding_is_truncated_around_its_end(process_options, provider):
    log = "".join(f"epoch {number} loss 0.5\r\n" for number in range(100_000)) + "ValueError: 形状不对\r\n"
    assert run_ask(process_options, "-", stdin=log.encode("utf-16"))[0] == 0
    assert "epoch 99999 loss 0.5\nValueError: 形状不对" in provider.get_prompt_text()
    assert len(provider.get_prompt_text()) < 8000


def test_a_notebook_question_as_json(process_options, provider, tmp_path):
    write_notebook(tmp_path / "a.ipynb", cell("rate = 0.07"))
    exit_code, stdout, _ = run_ask(
        process_options, "--notebook=a.ipynb", "--json", "--action=ask", "What rate?"
    )
    assert (exit_code, json.loads(stdout)["text"]) == (0, "A plain answer.")
    assert "rate = 0.07" in provider.get_prompt_text()


def test_exit_codes_distinguish_failures(process_options, provider):
    provider.queue_reply("Half", finish=None)
    assert run_ask(process_options, "x")[:2] == (1, "Half\n")
    exit_code, stdout, _ = run_ask(process_options, "--json", "-")
    assert (exit_code, json.loads(stdout)["ok"]) == (2, False)
    exit_code, _, stderr = run_ask(
        process_options | {"env": process_options["env"] | {"ELI5_PROVIDER": ""}}, "x"
    )
    assert (exit_code, "jupyter eli5 use" in stderr) == (3, True)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_an_interrupt_stops_the_model(process_options, provider):
    provider.queue_reply("First", threading.Event())
    with subprocess.Popen(
        [*COMMAND, "x"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **process_options
    ) as process:
        assert process.stdout.read(5) == b"First"
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert b"Traceback" not in process.stderr.read()
    assert provider.client_disconnected.wait(20)


def test_terminal_output_with_control_characters_is_accepted_and_masked(process_options, provider):
    key = "sk-" + "Ab1" * 12
    assert run_ask(process_options, "-", stdin=f"\a\afailed\a \x1b[31m{key}\x1b[0m\n".encode())[0] == 0
    assert "failed" in provider.get_prompt_text()
    assert "Ab1" not in provider.get_prompt_text()


def test_an_ignored_directory_is_not_sent(process_options, provider, tmp_path):
    (tmp_path / "patients").mkdir()
    (tmp_path / ".eli5ignore").write_text("patients/\n")
    exit_code, _, stderr = run_ask(process_options | {"cwd": tmp_path / "patients"}, "x")
    assert (exit_code, ".eli5ignore" in stderr, provider.requests) == (2, True, [])


def test_a_closed_pipe_prints_no_traceback(process_options, provider):
    resume_event = threading.Event()
    provider.queue_reply("First\n", resume_event, "second\n")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "x"], **pipes, **process_options) as process:
        assert process.stdout.readline() == b"First\n"
        process.stdout.close()
        resume_event.set()
        assert process.stderr.read() == b""
