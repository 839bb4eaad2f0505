"""The magics in terminal IPython, on a real terminal."""

import subprocess
import sys
import threading

import pytest

from tests.support.server import build_isolated_environment, wait_until

pexpect = pytest.importorskip("pexpect")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


def test_magics_in_an_interactive_session(provider, tmp_path):
    variables = provider.variables | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    arguments = ["-m", "IPython", "--no-banner", "--colors=nocolor"]
    environment = build_isolated_environment(tmp_path, **variables)
    with pexpect.spawn(
        sys.executable, arguments, cwd=tmp_path, env=environment, encoding="utf-8", timeout=60
    ) as ipython:
        count = 0

        def send_line(line):
            nonlocal count
            count += 1
            ipython.expect_exact(f"In [{count}]")
            ipython.send(f"{line}\r")

        send_line("stock = dict.fromkeys(['co' + 'ne'])")
        send_line("stock['Cone']")
        send_line("%load_ext eli5_jupyter")  # after the error, as a user would
        provider.queue_reply("Capitals \x1b]0;title\x07", "count.")
        send_line("%eli5")
        ipython.expect("• [^\n]*'cone'")
        ipython.expect_exact("Capitals ]0;titlecount.")
        assert "stock['Cone']" in provider.get_prompt_text()

        provider.queue_reply("It began ", threading.Event(), "and ended.")
        send_line("%btw what's in {stock}?")
        ipython.expect_exact("It began")
        assert "what's in {stock}?" in provider.get_prompt_text()
        assert "dict.fromkeys" in provider.get_prompt_text()
        ipython.sendintr()
        ipython.expect_exact("stopped")
        wait_until(provider.client_disconnected.is_set)

        send_line("%unload_ext eli5_jupyter")
        send_line("%eli5 stock")
        ipython.expect_exact("not found")


@pytest.mark.model
@pytest.mark.timeout(600)  # the first run downloads the model
def test_the_built_in_model_answers_and_exits_without_a_traceback(tmp_path):
    model = {"ELI5_PROVIDER": "local", "ELI5_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    session = subprocess.run(
        [sys.executable, "-m", "IPython", "--ext=eli5_jupyter", "-c", "%eli5 p-value"],
        cwd=tmp_path,
        env=build_isolated_environment(tmp_path, ELI5_MAX_OUTPUT_TOKENS="30", **model),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert len(session.stdout.split()) > 3
    assert "135M" in session.stderr
    assert "Traceback" not in session.stdout + session.stderr
