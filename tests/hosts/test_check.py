"""The shell, Python and HTTP interfaces of the notebook rules. tests/analysis covers the rules themselves."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from eli5_jupyter import Eli5Error, ask, check
from eli5_jupyter.analysis import Analysis, Fact
from eli5_jupyter.analysis.messages import Message
from eli5_jupyter.hosts.cli import main
from tests.support.notebooks import cell, write_notebook
from tests.support.server import Server, build_isolated_environment

PROJECT_DIRECTORY = Path(__file__).parents[2]
FINDING = Fact(Message("expressions.asserted_tuple"), rule="example-rule", role="mistake")
CELLS = [cell("x = = 1"), cell("%time y = 2\nz = y ^ 2")]


@pytest.fixture(autouse=True)
def _create_notebook(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path / "a.ipynb", *CELLS)


def test_a_directory_is_searched_and_lines_refer_to_the_file(tmp_path, capsys):
    (tmp_path / "b.py").write_text("# %%\nx = 1\n# %%\ny = 2\nz = y ^ 2\n")
    (tmp_path / "c.md").write_text(
        "---\njupytext:\n---\n```python\ny = 1\n```\n```python\ny\nz = y ^ 2\n```\n"
    )
    (tmp_path / "d.py").write_text("# jupyter:\n#   jupytext:\ns = 'a'\ns.upper()\n\nprint(len(s) ^ 2)\n")
    (tmp_path / "README.md").write_text("```python\nz = 3 ^ 2\n```\n")
    write_notebook(tmp_path / ".ipynb_checkpoints" / "a.ipynb", *CELLS)
    assert main(["check", "."]) == 1
    stdout, stderr = capsys.readouterr()
    prefixes = [line.partition(" xor-for-power ")[0] for line in stdout.splitlines()]
    assert prefixes == ["a.ipynb:2:2:", "b.py:2:5:", "c.md:2:9:", "d.py:2:6:"]
    assert stderr == "eli5: a.ipynb: cell 1 is not valid Python, and was skipped.\n"


def test_an_unreadable_file_is_named_and_the_rest_is_checked(capsys):
    assert main(["check", "missing.ipynb", "a.ipynb", "--json"]) == 2
    result = json.loads(capsys.readouterr().out)
    assert (result["ok"], "missing.ipynb" in result["error"]) == (False, True)
    (finding,) = result["findings"]
    assert "`y ^ 2`" in finding.pop("text")
    assert finding == {"path": "a.ipynb", "cell": 2, "line": 2, "rule": "xor-for-power"}


def test_only_unreadable_cells_are_named_as_skipped(tmp_path, capsys):
    write_notebook(tmp_path / "b.ipynb", cell("%%bash\nls -l"), cell("print 1"), cell("x = 1\n" * 20_000))
    assert main(["check", "b.ipynb"]) == 0
    assert capsys.readouterr().err == "eli5: b.ipynb: cell 3 is over 80,000 characters, and was skipped.\n"


def test_an_ignored_rule_is_not_reported_and_an_unknown_one_is_named(capsys):
    assert main(["check", "a.ipynb", "--ignore", "xor-for-power,typo"]) == 0
    assert "'typo', which is not a rule" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "exit_code"),
    [
        ("z = 3 ^ 2  # eli5: ignore[xor-for-power]", 0),
        ("# eli5: ignore[count-of-mask, xor-for-power]\nz = 3 ^ 2", 0),
        ("z = (\n    3 ^ 2\n)  # eli5: ignore", 0),
        ("z = 3 ^ 2  # eli5: ignore[count-of-mask]", 1),
        ("y = 1  # eli5: ignore\nz = 3 ^ 2", 1),
    ],
)
def test_an_ignore_comment_silences_its_own_statement(tmp_path, source, exit_code):
    (tmp_path / "b.py").write_text(source)
    assert main(["check", "b.py"]) == exit_code


def test_a_terminal_shows_progress_for_many_files(tmp_path, monkeypatch, capsys):
    for index in range(5):
        (tmp_path / f"{index}.py").write_text("x = 1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    main(["check", "."])
    assert re.search(r"\] +\d+% ", capsys.readouterr().err)


def test_the_documented_hook_command_fails_on_the_demo_notebook(tmp_path):
    entry = re.search(r"entry: (.*)", (PROJECT_DIRECTORY / "docs" / "shell.md").read_text(encoding="utf-8"))[
        1
    ]
    command = [*shlex.split(entry), str(PROJECT_DIRECTORY / "notebooks" / "silent.ipynb")]
    result = subprocess.run(
        command, env=build_isolated_environment(tmp_path), capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stderr) == (1, "")
    rule_ids = [line.split()[1] for line in result.stdout.splitlines()]
    assert rule_ids == ["discarded-result", "comparison-with-missing", "merge-multiplies-rows"]


def test_the_python_api_returns_facts_and_raises_for_a_missing_file():
    (finding,) = check("a.ipynb")
    assert (finding["rule"], finding["fix"]["source"]) == ("xor-for-power", "%time y = 2\nz = y ** 2")
    with pytest.raises(Eli5Error, match="does not exist"):
        check("missing.py")


def test_the_route_checks_cells_or_a_saved_file(tmp_path):
    with Server(tmp_path) as server:
        write_notebook(server.root / "a.ipynb", *CELLS)
        for body in ({"path": "a.ipynb"}, {"cells": CELLS}):
            (finding,) = server.post("check", **body).json()["findings"]
            assert (finding["rule"], finding["locations"][0]["line"]) == ("xor-for-power", 2)
        assert server.post("check").status_code == 400


def test_each_python_block_of_an_answer_is_checked(monkeypatch, provider):
    for name, value in provider.variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(Analysis, "check_code", lambda _, source: [FINDING] * ("wrong" in source))
    provider.queue_reply("```sh\nwrong\n```\n```python\nright\n```\n```py\nwrong\n```")
    events = ask("z", notebook="a.ipynb", stream=True).events()
    notices = [data for name, data in events if name == "notice"]
    assert notices == [{"text": FINDING.render(), "code": "code-check", "block": 2}]
