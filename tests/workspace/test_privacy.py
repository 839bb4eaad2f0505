import json

import pytest

from eli5_jupyter.workspace.errors import WorkspaceError
from eli5_jupyter.workspace.file_io import read_notebook

RECORDS = [{"id": f"P00{index}", "name": f"Jane Quill{'s' * index}"} for index in range(3)]


@pytest.mark.parametrize(
    "rule",
    [
        *("./patients/", ".\\patients\\", "patients\\notes", "patients\\notes\\*.txt", "patients\\*"),
        *("patients//notes", "patients/  # private", '"patients/"', "*.{txt,csv}", "[[:alpha:]]atients"),
        "{root}/patients",
    ],
)
def test_unambiguous_ignore_rule_is_applied(directory, rule):
    rule = rule.replace("{root}", str(directory.root))
    directory.write_file(".eli5ignore", f"# rules\nother\n{rule}\n")
    directory.write_file("patients/notes/a.txt")
    directory.write_file("open.py")
    reason = directory.workspace.find_ignore_reason("patients/notes/a.txt")
    assert reason.startswith(f".eli5ignore line 3 (`{rule}`)")
    assert directory.workspace.find_ignore_reason() is None
    assert directory.list_paths("**") == {"open.py"}


@pytest.mark.parametrize("rule", ["[[:alpha:]", "a[", "[z-a]", "[[:nope:]]", "!", "../a", "C:\\data"])
def test_invalid_ignore_rule_excludes_directory_and_reports_line(directory, tmp_path, rule):
    (tmp_path / ".eli5ignore").write_text(f"other\n{rule}\n")
    directory.write_file("a.py")
    assert directory.workspace.find_ignore_reason().startswith(f"../.eli5ignore line 2 (`{rule}`) cannot")
    assert directory.read_file("a.py").reason == directory.grep("needle").reason == "DENIED"


@pytest.mark.parametrize("name", ["Größe", "Año", "données", "œuvre", "São"])
def test_short_cp1252_ignore_rule_is_applied(directory, name):
    directory.write_file(".eli5ignore", f"{name}/\n".encode("cp1252"))
    assert directory.workspace.find_ignore_reason(f"{name}/a.ipynb")
    assert directory.workspace.find_ignore_reason("open/a.ipynb") is None


def test_wildcard_rule_excludes_its_own_directory(directory):
    directory.write_file(".eli5ignore", "*\n")
    assert "line 1" in directory.workspace.find_ignore_reason()


def test_env_secrets_are_masked_and_ordinary_values_are_not(directory, tmp_path):
    ordinary = "true db.example.org /srv/keys/a.pem production 5432 customer_id"
    (tmp_path / ".env").write_text(
        "DEBUG=true\nDB_HOST=db.example.org\nSSH_KEY=/srv/keys/a.pem\nSTAGE=production\nPORT=5432\n"
        "SORT_KEY=customer_id\nexport DB_PASS='plum pudding'\nDATABASE_URL=postgres://ann:s3same%21@db/x\n"
    )
    directory.write_file(".env.local", "WEATHER=a1b2c3d4e5f6a7b8c9d0\nmalformed line\n")
    masker = directory.workspace.masker
    assert masker(ordinary) == ordinary
    for secret in ("plum pudding", "plum+pudding", "s3same!", "a1b2c3d4e5f6a7b8c9d0"):
        assert masker(f"('{secret}',)") == "('[MASKED]',)"
    assert masker("a1b2c3d4e5f6...") == "[MASKED]..."
    directory.write_file(".env.local", "API_TOKEN=replaced-value\n")
    assert directory.workspace.masker("replaced-value") == "[MASKED]"


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.csv", "P001,Jane Quill,flu\n", []),
        ("a.csv", "P001,Jane Quill,flu\nP002,Bo Li,cold\n", []),
        ("a.csv", "Jane Quill,flu\nBo Li,cold\n", []),
        ("a.txt", "P001,Jane Quill,flu\nP002,Bo Li,cold\n", []),
        ("a.txt", "P001, Jane Quill, flu\nP002, Bo Li, cold\n", []),
        ("a.txt", "name\tage\nJane Quill\t36\n", ["name", "age"]),
        ("a.dat", "id|name\n1|Jane Quill\n2|Bo Li\n", ["id", "name"]),
        ("a.dat", "id  name        age\n1   Jane Quill  36\n2   Bo Li       41\n", ["id", "name", "age"]),
        ("a.dat", "P1 Quill 36\nP2 Li 41\nP3 Wu 50\n", []),
        ("export", "name;age\nJane Quill;36\nBo Li;41\n", ["name", "age"]),
        ("a.json", json.dumps(RECORDS, indent=2), ["id", "name"]),
        ("a.json", json.dumps({"count": 3, "patients": RECORDS * 5000}), ["id", "name"]),
        ("a.json", json.dumps({"name": {"0": "Quill", "1": "Li"}, "age": {"0": 3, "1": 4}}), ["name", "age"]),
        ("a.json", json.dumps({"P1": {"name": "Quill"}, "P2": {"name": "Li"}}), ["name"]),
        ("a.json", json.dumps({"name": ["Quill", "Li"], "age": [3, 4]}), ["name", "age"]),
        ("a.txt", "\n".join(map(json.dumps, RECORDS)), ["id", "name"]),
        ("a.sql", "-- dump\nINSERT INTO t (id, name) VALUES\n(1, 'Quill');\n", ["id", "name"]),
        ("a.sql", "COPY t (id, name) FROM stdin;\n1\tQuill\n", ["id", "name"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_records_are_withheld_regardless_of_extension(directory, name, content, columns):
    directory.write_file(name, content)
    result = directory.read_file(name)
    assert result.reason == "DATA_ROWS"
    assert "Quill" not in result.text
    assert directory.workspace.read_table_header(name) == columns
    assert directory.grep("Quill").text == directory.grep("Quilt").text
    assert "Quill" in directory.grep("Quill", allow_rows=True).text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "First, load the needle data.\nThen, clean it up a little.\nFinally, plot the result.\n"),
        ("requirements.txt", "needle>=1,<2\npandas>=2,<3\nscipy>=1,<2\n"),
        ("a.log", "2024-01-05 10:00:00,123 INFO needle\n2024-01-05 10:00:01,456 ERROR disk\n"),
        ("a.log", "epoch 1, loss 0.5 needle\nepoch 2, loss 0.4\nepoch 3, loss 0.3\n"),
        ("a.json", '{"needle": 1, "train": {"lr": [0.1, 0.2]}, "layers": [64, 32]}'),
        ("a.sql", "SELECT needle,\n  name,\n  age\nFROM t;\nINSERT INTO u SELECT * FROM t;\n"),
        ("a.py", "needle, b = 1, 2\nc, d = 3, 4\ne, f = 5, 6\n"),
        ("a.yaml", "needle: 1\nsize: 2\nrate: 3\n"),
    ],
)
def test_prose_code_configuration_and_logs_are_readable(directory, name, content):
    directory.write_file(name, content)
    assert "needle" in directory.read_file(name).text
    assert list(directory.grep("needle").line_ranges) == [name]


def test_read_table_header_uses_encoding_and_separator(directory):
    directory.write_file("a.csv", "Größe;Año\n1;2\n".encode("cp1252"))
    assert directory.workspace.read_table_header("a.csv", "cp1252") == ["Größe", "Año"]
    assert directory.workspace.read_table_header("a.csv", "cp1252", ",") == ["Größe;Año"]
    with pytest.raises(WorkspaceError, match="cannot be decoded"):
        directory.workspace.read_table_header("a.csv", "nope")


def test_read_source_is_unmasked_and_updates_masker(directory):
    source = "# coding: cp1252\nuser, password = 'é', 'open sesame'\n"
    directory.write_file("a.py", source.encode("cp1252"))
    workspace = directory.workspace
    assert workspace.read_source("a.py", 1000) == source
    assert workspace.masker("open sesame") == "[MASKED]"


def test_cp1252_notebook_reports_encoding(directory):
    path = directory.write_file("a.ipynb", '{"cells": [{"source": "é"}]}'.encode("cp1252"))
    with pytest.raises(WorkspaceError, match="not valid UTF-8"):
        read_notebook(path)
