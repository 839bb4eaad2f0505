import gzip

import pytest

from eli5_jupyter.workspace.errors import WorkspaceError

ROWS = "name,age\nAda Quill,36\nBo Quill,41\n"


@pytest.mark.parametrize("name", ["a.csv", "A.CSV", "a.tsv", "a.csv.bak", "a.csv~", "a.csv.txt", "a.b.Csv.1"])
def test_table_returns_only_header_and_size(directory, name):
    directory.write_file(name, ROWS)
    result = directory.read_file(name, 2, 3)
    assert (result.ok, result.reason) == (True, "DATA_ROWS")
    assert f"{len(ROWS)} bytes" in result.text
    assert result.text.endswith("Columns: name, age")
    assert directory.grep("Quill").text == directory.grep("Quilt").text
    assert directory.grep("Quill").reason == "DATA_ROWS"
    assert directory.grep("^age$").text.startswith(f"{name}:columns:age")
    with pytest.raises(WorkspaceError, match="rows"):
        directory.workspace.read_text(name)


def test_allow_rows_enables_read_and_grep(directory):
    directory.write_file("a.csv", ROWS)
    assert directory.read_file("a.csv", 2, 2, allow_rows=True).text.endswith("2: Ada Quill,36")
    result = directory.grep("^bo", allow_rows=True)
    assert (result.text, result.reason) == ("a.csv:3:Bo Quill,41", None)


def test_symlinks_and_archives_return_no_rows(directory):
    directory.create_symlink("notes.txt", directory.write_file("a.csv", ROWS))
    directory.write_file("b.csv.gz", gzip.compress(ROWS.encode(), compresslevel=0))
    for name in ("notes.txt", "b.csv.gz"):
        assert "Quill" not in directory.read_file(name).text
    assert not directory.grep("Quill").line_ranges


def test_source_file_with_table_infix_is_readable(directory):
    directory.write_file("read.csv.R")
    assert directory.read_file("read.csv.R").text.endswith("1: needle")


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("name;price\nAda;1,5\nBo;2,5\n", ["name", "price"]),
        ("name\tcity\nAda\tRome, Italy\n", ["name", "city"]),
        ("sep=;\nname;age\nAda;3\n", ["name", "age"]),
        ("Staff list\n\nname,age\nAda,3\n", ["name", "age"]),
        ("Staff list,\n,\nname,age\nAda,3\n", ["name", "age"]),
        ("# made in May, by hand\nname,age,city\nAda,3,Rome\nBo,4,Oslo\n", ["name", "age", "city"]),
        ('"full\nname","a, b"\nAda,3\n', ["full name", "a, b"]),
        ("name, age\nAda,3\n", ["name", " age"]),
        (",name\nfirst,Ada\n", ["", "name"]),
        ("name,\nAda,Rome\nBo,Oslo\n", []),
        ("country,1990,1995,2000\nPeru,1,2,3\n", ["country", "1990", "1995", "2000"]),
        ("country,2019,2020\nPeru,1,2\n", ["country", "2019", "2020"]),
        ("name\nAda\nQuill, Bo\nCy\n", ["name"]),
        ("name\nQuill, Bo\nQuill, Cy\n", []),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", []),
        ("Ada,36\nBo,41\n", []),
        ("Ada,ada@example.org\nBo,bo@example.org\n", []),
        ("Ada,2024-01-05\n", []),
        ("ham\tSee you at noon, Bo\nspam\tWin, now\nham\tYes\n", []),
        ("Ada,female\nBo,male\nCy,female\n", []),
        ('name,"age\nAda,3\nBo,4\n', []),
        ("", []),
    ],
)
def test_header_detection_never_returns_data_row(directory, content, columns):
    directory.write_file("a.csv", content)
    assert directory.workspace.read_table_header("a.csv") == columns


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ('\n{"name": "Ada", "age": 3}\n', ["name", "age"]),
        ('# staff\n[{"name": "Ada"}]', ["name"]),
        ('["Ada", 3]\n', []),
        ('{"name": "Ad', []),
    ],
)
def test_json_lines_return_keys(directory, content, columns):
    directory.write_file("a.jsonl", content)
    assert directory.workspace.read_table_header("a.jsonl") == columns
    assert "Ad" not in directory.read_file("a.jsonl").text
