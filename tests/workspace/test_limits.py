import asyncio
import json
import os
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.masking.masker import Masker
from eli5_jupyter.settings.schema import Eli5
from eli5_jupyter.workspace.access_policy import Workspace
from eli5_jupyter.workspace.tools.executor import TOOLS, ToolExecutor

TWO_GIB = 2**31


def run_without_blocking(function):
    """Return `function()` from a worker thread, asserting that it does not block the event loop."""

    async def measure_stall():
        task, max_stall_s = asyncio.create_task(asyncio.to_thread(function)), 0
        while not task.done():
            before = time.process_time()  # CPU time, so that a busy machine does not count
            await asyncio.sleep(0.002)
            max_stall_s = max(max_stall_s, time.process_time() - before)
        return task.result(), max_stall_s

    started = time.monotonic()
    result, max_stall_s = asyncio.run(measure_stall())
    assert max_stall_s < 0.4
    assert time.monotonic() - started < 30
    return result


@pytest.mark.parametrize("pattern", ["(a|aa)+$", r"(a|aa)+(?!\W)\Z", "(a*)*(a*)*(a|aa)+$"])
def test_regex_timeout_reports_file_name(directory, pattern):
    directory.write_file("a.txt", "a" * 60 + "!\n")
    directory.write_file("b.txt", "aaa\n")
    result = run_without_blocking(lambda: directory.grep(pattern))
    assert (result.ok, result.reason, list(result.line_ranges)) == (False, "BAD_PATTERN", ["b.txt"])
    assert "too slow for this pattern (1: a.txt)" in result.detail


@pytest.mark.parametrize(
    "pattern",
    [
        "(a{1000}){1000}",
        "a{99999999}",
        "(?x)(a{1 000}){1 000}",
        "((a{90}){90}){90}",
        "(",
        "(?R)?a(?R)",
        "a" * 501,
    ],
)
def test_expensive_or_invalid_regex_is_rejected(directory, pattern):
    assert run_without_blocking(lambda: directory.grep(pattern)).reason == "BAD_PATTERN"


def test_small_repeat_counts_are_allowed(directory):
    directory.write_file("a.txt", "123e4567-e89b-12d3-a456-426614174000\n")
    assert directory.grep(r"(\w{8})-\w{4}-\w{4}-\w{4}-\w{12}|x{100}").line_ranges


@pytest.mark.parametrize("glob", ["*a" * 12, "{a,b}" * 12])
def test_exponential_glob_is_rejected(directory, glob):
    assert directory.glob(glob).reason == "BAD_PATTERN"


def test_slow_ignore_rule_does_not_block(directory):
    directory.write_file(".gitignore", "*a" * 30 + "*[bc]\n")
    directory.write_file("a" * 200)
    directory.write_file("d.txt")
    assert "d.txt" in run_without_blocking(lambda: directory.grep("needle")).line_ranges


def test_huge_table_is_streamed_within_deadline(directory):
    os.truncate(directory.write_file("huge.csv", "name,age\n" + "Ada,36\n" * 200_000), TWO_GIB)
    assert run_without_blocking(lambda: directory.read_file("huge.csv")).text.endswith("Columns: name, age")
    assert run_without_blocking(lambda: directory.grep("Ada")).reason == "DATA_ROWS"
    assert directory.read_file("huge.csv", 2, 2, allow_rows=True).text.endswith("2: Ada,36")
    for function in (
        lambda: directory.read_file("huge.csv", 10**9, allow_rows=True, max_tool_s=0.1),
        lambda: directory.grep("needle", allow_rows=True, max_tool_s=0.1),
    ):
        result = run_without_blocking(function)
        assert (result.ok, result.reason) == (False, "budget")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_named_pipe_does_not_block(directory):
    for name in ("pipe.txt", "pipe.csv", "pipe.ipynb"):
        os.mkfifo(directory.root / name)
        assert run_without_blocking(lambda name=name: directory.read_file(name)).reason == "NOT_A_FILE"
    os.mkfifo(directory.root / ".gitignore")
    directory.create_symlink("link.txt", "pipe.txt")
    assert "not a regular file (4" in run_without_blocking(lambda: directory.grep("x")).detail


def test_grep_finds_file_after_100_000_images(directory):
    images = directory.write_file("images/deeper/a.py", "class ServerApp: ...\n").parent.parent
    for index in range(100_000):
        os.close(os.open(f"{images}/{index}.png", os.O_CREAT))
    result = run_without_blocking(lambda: directory.grep("class ServerApp"))
    assert (result.ok, list(result.line_ranges)) == (True, ["images/deeper/a.py"])
    assert "not text (100,000" in result.detail
    assert run_without_blocking(lambda: directory.list_paths("images/deeper/a.py")) == {"images/deeper/a.py"}
    late = directory.grep("class ServerApp", max_tool_s=0.005)
    assert (late.ok, late.reason) == (False, "budget")


def test_cancel_stops_running_tool(directory):
    for index in range(5):
        directory.write_file(f"{index}.txt")
    reached, cancelled = threading.Event(), threading.Event()

    class BlockingMasker(Masker):
        def __call__(self, text):
            reached.set()
            cancelled.wait(30)
            return text

    executor = ToolExecutor(Workspace(directory.root, BlockingMasker()), Eli5(), allow_rows=False)
    threading.Thread(target=lambda: (reached.wait(30), executor.cancel(), cancelled.set())).start()
    result = executor.run("grep", '{"pattern": "needle"}')
    assert (result.ok, list(result.line_ranges)) == (False, ["0.txt"])
    assert "stopped" in result.detail


def test_calls_beyond_max_tool_calls_are_rejected(directory):
    executor = directory.create_executor()
    assert [executor.run("glob", '{"pattern": "*"}').reason for _ in range(8)] == [None] * 6 + ["budget"] * 2
    assert executor.is_exhausted


def test_results_never_exceed_byte_budget(directory):
    directory.write_file("a.txt", "some words\n" * 300)
    executor = directory.create_executor(max_tool_bytes=6000)
    results = [executor.run("read_file", '{"path": "a.txt"}') for _ in range(4)]
    assert sum(len(result.text) for result in results if result.ok) <= 6000
    assert results[-1].reason == "BUDGET_BYTES"
    assert executor.is_exhausted


def test_model_time_is_excluded_from_tool_budget(directory, monkeypatch):
    executor, clock = directory.create_executor(), time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600)
    assert executor.run("glob", '{"pattern": "*"}').ok


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "[]",
        '{"path": ',
        "{}",
        '{"path": 3}',
        '{"file": "a.txt"}',
        '{"path": "a.txt", "startLine": -1}',
        "[" * 9999,
    ],
    ids=range(8),
)
def test_invalid_arguments_return_error_result(directory, arguments):
    directory.write_file("a.txt")
    assert directory.create_executor().run("read_file", arguments).reason == "BAD_ARGUMENT"


def test_numeric_strings_are_accepted_and_unknown_tools_rejected(directory):
    directory.write_file("a.txt", "a\nb\nc\n")
    result = directory.create_executor().run(
        "read_file", '{"path": "a.txt", "startLine": "2", "endLine": 2.0}'
    )
    assert result.line_ranges == {"a.txt": [(2, 2)]}
    assert directory.create_executor().run("write_file", "{}").reason == "unavailable"


def test_any_call_returns_result_within_max_bytes(directory):
    directory.write_file("a.txt", "année\n" * 500)
    words = st.text("a.tx*/\\[]{},(é\0\n!#-") | st.sampled_from(["a.txt", "*", "\ud800"])
    values = words | st.integers() | st.floats() | st.booleans() | st.none()

    @given(st.sampled_from(TOOLS), st.data(), st.integers(0, 2000))
    def check_property(tool, data, max_bytes):
        required, *optional = tool.parameters["properties"]
        arguments = data.draw(
            st.fixed_dictionaries({required: words}, optional=dict.fromkeys(optional, values))
        )
        result = directory.create_executor().run(tool.name, json.dumps(arguments), max_bytes)
        assert result.reason != "error"
        assert len(result.text.encode()) <= max_bytes
        assert result.ok or (result.reason and result.detail)

    check_property()
