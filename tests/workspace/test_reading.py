import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.workspace.errors import WorkspaceError
from eli5_jupyter.workspace.file_io import MAX_NOTEBOOK_BYTES, decode_text, read_notebook

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
KEY = "-----BEGIN PRIVATE KEY-----\n" + f"{KEY_LINE}\n" * 50 + "-----END PRIVATE KEY-----\n"


def build_numbered_lines(count, width=10):
    return "".join(f"{number}".ljust(width, "x") + "\n" for number in range(1, count + 1))


def test_read_file_numbers_lines(directory):
    directory.write_file("a.py", "x = 1\n\ny = 2")
    result = directory.read_file("./a.py")
    assert result.text == "a.py, lines 1-3 of 3\n1: x = 1\n2: \n3: y = 2"
    assert (result.ok, result.detail, result.line_ranges) == (True, "", {"a.py": [(1, 3)]})


def test_line_ranges_and_trace_targets(directory):
    directory.write_file("a.txt", build_numbered_lines(9))
    for start, end, target, line_range in [(2, 4, "a.txt:2-4", (2, 4)), (7, None, "a.txt:7+", (7, 9))]:
        result = directory.read_file("a.txt", start, end)
        assert (result.target, result.line_ranges, result.detail) == (target, {"a.txt": [line_range]}, "")
    assert directory.read_file("a.txt", 8, 50).line_ranges == {"a.txt": [(8, 9)]}
    assert "ends at line 9" in directory.read_file("a.txt", 10).detail
    assert directory.read_file("a.txt", 5, 2).reason == "BAD_ARGUMENT"


def test_reported_range_equals_returned_range(directory):
    lines = build_numbered_lines(3000, 70).splitlines()
    directory.write_file("a.txt", "\n".join(lines))

    @given(st.integers(1, 3000), st.integers(0, 600), st.integers(300, 12_000))
    def check_property(start, extra_lines, max_bytes):
        result = directory.read_file("a.txt", start, start + extra_lines, max_bytes=max_bytes)
        [(first, last)] = result.line_ranges["a.txt"]
        heading, *body = result.text.split("\n")
        assert first == start
        assert heading.startswith(f"a.txt, lines {first}-{last}")
        is_cut = last < min(start + extra_lines, 3000)
        assert body[: -1 if is_cut else None] == [f"{n}: {lines[n - 1]}" for n in range(first, last + 1)]
        assert (f"Cut after line {last}" in result.detail) == is_cut

    check_property()


def test_read_file_stops_at_max_file_lines(directory):
    directory.write_file("a.txt", build_numbered_lines(500))
    assert directory.read_file("a.txt").line_ranges == {"a.txt": [(1, 400)]}


def test_only_returned_lines_count_against_budget(directory):
    directory.write_file("big.log", build_numbered_lines(100_000))
    executor = directory.create_executor()
    for _ in range(5):
        result = executor.run("read_file", '{"path": "big.log", "startLine": 99999, "endLine": 100000}')
        assert result.text.endswith("100000: 100000xxxx")
    assert not executor.is_exhausted


def test_long_line_is_truncated_and_line_numbers_preserved(directory):
    directory.write_file("a.txt", "年" * 900_000 + "\nsecond\n")
    assert "shortened" in directory.read_file("a.txt", 1, 1).detail
    assert directory.read_file("a.txt", 2).text.endswith("\n2: second")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# 计算每个用户的平均年龄，并且保存结果\n年龄 = 3", "gbk"),
        ("# データを読み込んで、平均を計算します\n平均 = 3", "shift_jis"),
        ("# Le café coûte très cher à Genève\ncrème = 3", "cp1252"),
        ("# naïve\nx = 3", "utf-16"),
        ("# naïve\nx = 3", "utf-8-sig"),
        ("a = '~{ab~}'\nb = x +AGE- 3", "ascii"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_are_normalized(directory, text, encoding, line_end):
    directory.write_file("a.py", f"{text}\n".replace("\n", line_end).encode(encoding))
    assert decode_text(text.replace("\n", line_end).encode(encoding)) == text
    first, second = text.split("\n")
    heading, body = directory.read_file("a.py").text.split("\n", 1)
    assert body == f"1: {first}\n2: {second}"
    assert ("encoding guessed" in heading) == (encoding not in ("ascii", "utf-8-sig"))
    for pattern in (" 3$", r"\d$", f"^{second[0]}"):
        assert directory.grep(pattern).text == f"a.py:2:{second}"


def test_utf8_after_long_ascii_prefix(directory):
    directory.write_file("a.log", build_numbered_lines(150_000) + "année\n")
    assert directory.grep("année").text == "a.log:150001:année"


def test_grep_normalizes_unicode(directory):
    directory.write_file("a.txt", "caf\u00e9\ncafe\u0301\n")
    for pattern in ("caf\u00e9", "cafe\u0301"):
        assert directory.grep(pattern).line_ranges == {"a.txt": [(1, 1), (2, 2)]}


def test_grep_ignores_ansi_escapes_in_notebook(directory):
    directory.write_notebook("a.ipynb", ("", [{"output_type": "stream", "text": "nee\x1b[31mdle"}]))
    assert directory.grep("needle").text == "a.ipynb:cell 1 output:needle"


def test_log_with_ansi_escapes_is_text(directory):
    directory.write_file("a.log", "\x1b[31mERROR\x1b[0m disk\n" * 3)
    assert directory.grep("error disk", limit=1).text.startswith("a.log:1:ERROR disk")


def test_read_errors_report_cause(directory):
    directory.write_file("sub/a.parquet", b"PAR1" + b"Ada Quill " * 20)
    directory.write_file("empty.txt", "")
    for path, reason in [("sub/a.parquet", "BINARY"), ("sub", "NOT_A_FILE"), ("b.py", "ENOENT")]:
        result = directory.read_file(path)
        assert (result.ok, result.reason) == (False, reason)
        assert path in result.detail
        assert str(directory.root) not in result.text
    assert directory.read_file("x" * 300).reason == "ENAMETOOLONG"
    assert directory.read_file("empty.txt").text == "empty.txt is empty."


@pytest.mark.parametrize("lines_before", [0, 5700, 5810])  # the key is inside one chunk, or spans two
def test_lines_inside_private_key_are_masked(directory, lines_before):
    directory.write_file("notes.txt", build_numbered_lines(lines_before) + KEY + "after\n")
    for line in (2, 25, 51):
        assert directory.read_file("notes.txt", lines_before + line, lines_before + line).text.endswith(
            ": [MASKED]"
        )
    assert not directory.grep(KEY_LINE[:12]).line_ranges
    assert directory.grep("after").line_ranges == {"notes.txt": [(lines_before + 53,) * 2]}


def test_truncation_never_exposes_partial_secret(directory):
    secret = "ghp_" + "Zq7" * 12
    directory.write_file("a.txt", f"{secret} " * 20_000)
    output = {"output_type": "stream", "text": f"{secret} " * 20_000}
    directory.write_notebook("a.ipynb", (f"{secret} " * 20_000, [output]))
    for max_bytes in range(1000, 1041, 8):
        for name in ("a.txt", "a.ipynb"):
            text = directory.read_file(name, max_bytes=max_bytes).text
            assert "[MASKED]" in text
            assert "ghp" not in text
            assert "Zq" not in text
    assert not directory.grep("ghp_|Zq7").line_ranges


def test_grep_cannot_confirm_masked_value(directory):
    directory.write_file("a.py", 'password = "hunter2hunter2"\n')
    directory.write_notebook("b.ipynb", 'password = "hunter2hunter2"')
    for right, wrong in [("hunter2", "hunter3"), ('password = "(?=h)', 'password = "(?=x)')]:
        assert directory.grep(right).text == directory.grep(wrong).text
    assert directory.grep("password").text.count('password = "[MASKED]"') == 2


def test_notebook_is_read_as_cells_and_text_outputs(directory):
    image_data = "knn" + "A" * 5000
    outputs = [
        {"output_type": "stream", "text": ["accuracy 0.93\n"]},
        {"output_type": "display_data", "data": {"image/png": image_data}},
        {
            "output_type": "display_data",
            "data": {"text/markdown": f"![](data:image/png;base64,{image_data})"},
        },
    ]
    directory.write_notebook("A.IPYNB", "x = 1", ('def f():\n    return "a\\b"', outputs))
    result = directory.read_file("A.IPYNB")
    assert result.line_ranges == {"A.IPYNB": [(1, 2)]}
    assert '--- cell 2 (code)\ndef f():\n    return "a\\b"\n--- output\naccuracy 0.93' in result.text
    assert "AAAA" not in result.text
    assert "x = 1" not in directory.read_file("A.IPYNB", 2, 2).text
    assert directory.grep("^def").text == "A.IPYNB:cell 2:def f():"
    assert directory.grep(r'"a\\b"').line_ranges == {"A.IPYNB": [(2, 2)]}
    assert directory.grep("accuracy").text == "A.IPYNB:cell 2 output:accuracy 0.93"
    assert not directory.grep("knn|cell_type").line_ranges


def test_long_output_keeps_head_and_tail(directory):
    directory.write_notebook(
        "a.ipynb", ("train()", [{"output_type": "stream", "text": build_numbered_lines(50_000)}]), "x"
    )
    result = directory.read_file("a.ipynb")
    assert "\n1xxx" in result.text
    assert "\n50000xxx" in result.text
    assert "shortened" in result.detail
    assert directory.grep("^25000x").line_ranges == {"a.ipynb": [(1, 1)]}


def test_read_notebook_reports_cause_of_failure(directory):
    document = json.dumps({"cells": [{"source": "année"}]}, ensure_ascii=False)
    assert (
        read_notebook(directory.write_file(".a.ipynb", document.encode("utf-16"))).cells[0].source == "année"
    )
    with directory.write_file("huge.ipynb").open("wb") as file:
        file.truncate(MAX_NOTEBOOK_BYTES + 1)
    directory.write_file("merged.ipynb", '{\n<<<<<<< HEAD\n"cells": []}')
    for name, cause in [("huge", "the limit is"), ("merged", "line 2"), ("missing", "does not exist")]:
        with pytest.raises(WorkspaceError, match=cause):
            read_notebook(directory.root / f"{name}.ipynb")
    assert "unreadable (1: merged.ipynb)" in directory.grep("cells").detail


def test_secret_printed_by_another_notebook_is_masked(directory):
    printed = [{"output_type": "stream", "text": "open sesame\n"}]
    directory.write_notebook("other.ipynb", "password = 'open sesame'", ("print(password)", printed))
    assert "[MASKED]" in directory.read_file("other.ipynb", 2, 2).text
    assert "No match" in directory.grep("sesame").text


@pytest.mark.parametrize("shift", range(3))
def test_multibyte_character_at_sample_boundary_is_decoded(shift):
    text = "a" * (999_997 + shift) + "中文中文"
    assert decode_text(text.encode()).endswith("a中文中文")


def test_html_output_is_converted_to_text(directory):
    page = "<style>td {color: red}</style><b>a &lt; b</b><SCRIPT>plot([['Ann', 51000]])</SCRIPT>"
    directory.write_notebook(
        "a.ipynb", ("chart", [{"output_type": "display_data", "data": {"text/html": page}}])
    )
    assert directory.read_file("a.ipynb").text.endswith("--- output\na < b")


def test_null_metadata_and_invalid_v3_notebooks(directory):
    def read(document):
        return read_notebook(directory.write_file("a.ipynb", json.dumps(document)))

    assert read({"cells": [{"source": "x"}], "metadata": {"kernelspec": None}}).cells[0].source == "x"
    assert read({"nbformat": 3, "worksheets": [], "metadata": {"language": "Julia"}}).language == "julia"
    with pytest.raises(WorkspaceError, match="not a valid notebook"):
        read({"nbformat": 3, "worksheets": [{}]})
