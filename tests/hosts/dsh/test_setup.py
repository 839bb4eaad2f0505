"""`jupyter eli5 dsh`."""

import codecs
import sys
from pathlib import Path

import pytest
import yaml

from eli5_jupyter.hosts.cli import main

USER_ROWS = "# 我的设置\n- id: llm\n  config:\n    key: value\n"


@pytest.fixture
def patch_path(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "家 #1"))
    (tmp_path / "家 #1").mkdir()
    return tmp_path / "家 #1" / "cordis.patch.yml"


def read_plugin_row(path):
    [row] = [row["insert"][0] for row in yaml.safe_load(path.read_bytes()) if "insert" in row]
    return row


def test_repeated_runs_write_one_row(patch_path):
    assert main(["dsh"]) == 0
    assert main(["dsh", "--model", "big: 'one'", "--Eli5.level=expert"]) == 0
    row = read_plugin_row(patch_path)
    assert Path(row["name"]).is_file()
    assert row["config"] == {"python": sys.executable, "model": "big: 'one'", "level": "expert"}


@pytest.mark.parametrize(
    "original",
    [
        USER_ROWS.encode(),
        codecs.BOM_UTF8 + USER_ROWS.replace("\n", "\r\n").encode(),
        b"---\n- {id: a, disabled: true}\n",
        b"  - id: a\n    disabled: true\n",
        b"# nothing yet\n[]\n",
    ],
    ids=["plain", "windows", "marker", "indented", "empty"],
)
def test_other_rows_are_preserved(patch_path, original):
    patch_path.write_bytes(original)
    patch_path.chmod(0o600)
    assert main(["dsh"]) == 0
    assert yaml.safe_load(patch_path.read_bytes())[:-1] == yaml.safe_load(original)
    assert read_plugin_row(patch_path)["id"] == "eli5"
    assert main(["dsh", "--remove"]) == 0
    assert patch_path.read_bytes() == original
    assert patch_path.stat().st_mode & 0o777 == 0o600
    assert list(patch_path.parent.iterdir()) == [patch_path]


@pytest.mark.parametrize(
    "original",
    [b"[{id: a}]\n", b"key: value\n", USER_ROWS.encode("utf-16"), b"- insert: [{name: eli5-jupyter-dsh}]\n"],
    ids=["flow", "mapping", "utf-16", "by-hand"],
)
def test_unsupported_file_is_not_modified(patch_path, original, capsys):
    patch_path.write_bytes(original)
    assert main(["dsh"]) == 2
    assert patch_path.read_bytes() == original
    assert str(patch_path) in capsys.readouterr().err


@pytest.mark.parametrize("argument", ["--provider=x", "--Eli5.api_key=k", "--Eli5.level=guru", "--pach-file"])
def test_invalid_argument_writes_nothing(patch_path, argument):
    assert main(["dsh", argument]) == 2
    assert not patch_path.exists()


def test_patch_file_option_does_not_modify_dsh_home(patch_path, tmp_path, capsys):
    file = tmp_path / "new" / "eli5.yml"
    assert main(["dsh", "--patch-file", str(file)]) == 0
    assert read_plugin_row(file)["id"] == "eli5"
    assert "dsh web --patch" in capsys.readouterr().out
    assert not patch_path.exists()


def test_bundle_option_prints_bundle_directory(patch_path, capsys):
    assert main(["dsh", "--bundle"]) == 0
    assert Path(capsys.readouterr().out.strip(), "cordis.patch.yml").is_file()
    assert not patch_path.exists()
