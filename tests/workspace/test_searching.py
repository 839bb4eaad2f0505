import json

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from eli5_jupyter.workspace.file_io import read_notebook

FILES = {"a.py", "B.PY", "c.r", "src/d.py", "src/deep/e.py", "src/f.txt"}


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("**", FILES),
        ("*", FILES),
        ("**/*", FILES),
        (".", FILES),
        ("./*.py", {"a.py", "B.PY"}),
        ("*.py", {"a.py", "B.PY", "src/d.py", "src/deep/e.py"}),
        ("src/**", {"src/d.py", "src/deep/e.py", "src/f.txt"}),
        ("src", {"src/d.py", "src/deep/e.py", "src/f.txt"}),
        ("./src/*.py", {"src/d.py"}),
        ("SRC\\*.py", {"src/d.py"}),
        ("*.{r,txt}", {"c.r", "src/f.txt"}),
        ("{src/deep/*,c.?}", {"src/deep/e.py", "c.r"}),
        ("src/**/e.py", {"src/deep/e.py"}),
        ("*.md", set()),
    ],
)
def test_glob_tool_and_grep_filter_agree(directory, glob, expected):
    for name in FILES:
        directory.write_file(name)
    assert directory.list_paths(glob) == set(directory.grep("needle", glob).line_ranges) == expected


def test_glob_matches_literal_brackets(directory):
    directory.write_file("data [old]/a.txt")
    assert directory.list_paths("data [old]/a.txt") == {"data [old]/a.txt"}


def test_grep_searches_build_directories_but_not_checkpoints(directory):
    for name in ("build/a.py", "target/a.py", ".ipynb_checkpoints/a-checkpoint.py", "dist/a.py", "out/a.py"):
        directory.write_file(name)
    directory.create_symlink("linked.py", "build/a.py")
    directory.write_file(".gitignore", "out/\n")
    result = directory.grep("needle")
    assert set(result.line_ranges) == {"build/a.py", "target/a.py", "linked.py"}
    assert "dist or named in .gitignore (2, such as dist/)" in result.detail
    assert directory.read_file("out/a.py").ok
    assert directory.read_file("dist/a.py").ok


def test_ancestor_gitignore_applies_without_excluding_root(directory, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text("*.log\nwork/\n")
    directory.write_file("a.log")
    directory.write_file("a.py")
    assert directory.list_paths("**") == {"a.py"}


def test_empty_result_reports_skipped_files(directory):
    directory.write_file("a.py", "x\n")
    directory.write_file("a.parquet", b"PAR1\0\0needle")
    directory.write_file("blob", bytes(range(256)) + b"needle")
    directory.write_file("long.json", "x " * 400_000 + "needle")
    result = directory.grep("needle")
    assert result.text.startswith("No match")
    assert "not text (2, such as a.parquet)" in result.detail
    assert "very long lines (1: long.json)" in result.detail
    assert result.detail in result.text


def test_result_reports_truncation_only_when_truncated(directory):
    directory.write_file("a.txt", "needle\n" * 100)
    directory.write_file("b.txt", "pin\n" * 40)
    for limit, count in [(None, 40), (3, 3), (500, 80)]:
        result = directory.grep("needle", limit=limit)
        assert result.line_ranges == {"a.txt": [(line, line) for line in range(1, count + 1)]}
        assert result.detail == f"Stopped after {count} results; there are more."
    assert directory.grep("pin").detail == ""
    assert "there are more" in directory.glob("*", max_glob_results=1).detail
    small = directory.grep("needle", max_bytes=300)
    assert len(small.line_ranges["a.txt"]) == small.text.count(":needle") < 40


def test_match_in_long_line_returns_excerpt(directory):
    directory.write_file("a.js", "x " * 50_000 + "the needle is here " + "y " * 50_000)
    text = directory.grep("needle").text
    assert "the needle is here" in text
    assert len(text) < 300


def test_literal_across_chunk_boundary_is_found(directory):
    for shift in range(7):
        directory.write_file(f"{shift}.txt", "x\n" * 59_996 + " " * (shift + 2) + "needle\n")
    assert len(directory.grep("needle").line_ranges) == 7


@pytest.mark.parametrize("pattern", ["(?i)AGE", "(?P<n>age)", r"\b年龄\b", r"(?<!\s)age", r"3\Z", r"3(?!\s)"])
def test_python_regex_syntax_is_supported(directory, pattern):
    directory.write_file("a.py", "#\nage = 年龄 + 3\n#\n")
    assert directory.grep(pattern).line_ranges == {"a.py": [(2, 2)]}


LINES = ["ab", "aB.c", "", "b ab", "abab(", "c|a", "é ab", "  c", "a1", "]"]
REGEX_TOKENS = [*"abc1é .^$|*+?()]", r"\.", r"\(", r"\|", r"\w", r"\s", r"\b", r"\x61", r"\Z", "{2}", "{0,1}"]
REGEX_TOKENS += ["[ab]", "[^a]", "[]a]", "[|]", "(a|c)", "(?:ab)", "(?!b)", "(?<=a)", "(?x)", "(?-i)", "(?s)"]


def test_grep_returns_exactly_matching_lines(directory):
    for index, line in enumerate(LINES):
        directory.write_file(f"{index}.txt", f"#\n{line}\n#\n")

    @settings(max_examples=800)
    @given(st.lists(st.sampled_from(REGEX_TOKENS), min_size=1, max_size=5).map("".join))
    def check_property(pattern):
        result = directory.grep(pattern)
        try:
            search = regex.compile(pattern, regex.IGNORECASE).search
        except regex.error:
            assert result.reason == "BAD_PATTERN"
            return
        expected = {
            f"{index}.txt:{number}:{text}"
            for index, line in enumerate(LINES)
            for number, text in enumerate(["#", line, "#"], 1)
            if search(text)
        }
        assert set(result.text.split("\n") if result.line_ranges else ()) == expected

    check_property()


def extract_phrases(path):
    """Yield one source line and one stream output line per cell, read directly from the JSON."""
    document = json.loads(path.read_bytes())
    for number, cell in enumerate(document.get("cells") or document["worksheets"][0]["cells"], 1):
        printed = [output["text"] for output in cell.get("outputs", []) if output["output_type"] == "stream"]
        for text in (cell.get("source") or cell.get("input") or "", *printed[:1]):
            lines = "".join(text).split("\n")
            plain = [line.strip() for line in lines if 8 < len(line.strip()) < 150 and line.isprintable()]
            yield from ((number, line) for line in plain[:1])


def test_corpus_notebooks_are_readable_and_searchable(corpus, create_directory):
    paths = sorted((corpus / "notebooks").rglob("*.ipynb"))
    expected = json.loads((corpus / "notebooks" / "expected.json").read_bytes())
    assert {path.name for path in paths} == set(expected)
    for path in paths:
        directory, start = create_directory(path.parent), 1
        while start <= len(read_notebook(path).cells):
            result = directory.read_file(path.name, start)
            assert f"--- cell {start}" in result.text
            assert not regex.search(r'"cell_type"|[A-Za-z0-9+/]{200}', result.text), path.name
            start = result.line_ranges[path.name][0][1] + 1
        assert start - 1 == expected[path.name]["cells"]
        known = filter(None, (expected[path.name]["source"], expected[path.name]["output"]))
        for number, phrase in [
            *extract_phrases(path),
            *((entry["cell"] + 1, entry["phrase"]) for entry in known),
        ]:
            result = directory.grep(regex.escape(phrase), path.name, max_grep_results=500)
            assert (number, number) in result.line_ranges.get(path.name, []), (path.name, phrase)
