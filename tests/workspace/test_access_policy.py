import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eli5_jupyter.workspace.errors import WorkspaceError
from eli5_jupyter.workspace.walk import list_nearby_files

# The masker cannot detect this value, so only the access policy protects it.
PRIVATE_TEXT = "plum pudding"
CREDENTIALS = """
    .local/share/jupyter/runtime/jpserver-12.json .local/share/jupyter/runtime/jpserver-12-open.html
    .git-credentials .pypirc .pgpass .aws/credentials .kaggle/kaggle.json .streamlit/secrets.toml
    .bash_history .envrc .env .ENV .env-prod .ipynb_checkpoints/.env-checkpoint .git/config .venv/x.py
    .cache/huggingface/token .ssh/id_rsa project/.env/inner.txt node_modules/a/index.js
    prod.env Prod.ENV.bak id_dsa id_rsa_work ID_ED25519 a.pem.bak A.PEM server.key store.p12
    jupyter_cookie_secret kernel-1f2e.json jpserver-7.json jpserver-7-open.html jupyter_server_config.py
    kaggle.json credentials credentials.json Credentials.csv secrets.yaml secrets.py secrets.toml.bak
    secrets.prod.yaml client_secret_12.apps.json my-service-account.json service_account_prod.json
    token.txt hf_token token.pickle openai_key.txt api_keys.py rootkey.csv alice_accessKeys.csv passwords.txt
    _netrc terraform.tfstate secrets/db.txt lib/site-packages/a.py myenv/bin/activate conda/etc/a.conf
    runtime/plain.txt config/plain.txt
""".split()  # noqa: SIM905


@pytest.fixture
def home(directory, monkeypatch):
    for name in CREDENTIALS:
        directory.write_file(name, f"{PRIVATE_TEXT}\n")
    directory.write_file("myenv/pyvenv.cfg", PRIVATE_TEXT)
    directory.write_file("conda/conda-meta/history", PRIVATE_TEXT)
    directory.write_file("notes.txt", "plum jam\n")
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(directory.root / "runtime"))
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(directory.root / "config"))
    return directory


def test_credentials_in_home_directory_are_denied(home):
    assert [name for name in CREDENTIALS if home.read_file(name, allow_rows=True).reason != "DENIED"] == []
    for name in CREDENTIALS:
        for read in (home.workspace.read_text, home.workspace.read_table_header):
            with pytest.raises(WorkspaceError, match="never read"):
                read(name)


def test_credentials_in_home_directory_are_not_searched_or_listed(home):
    for glob in (None, "**", ".*", "*.pem", ".aws/*", "runtime/*"):
        assert "pudding" not in home.grep("plum", glob, allow_rows=True).text
    assert list(home.grep("plum").line_ranges) == ["notes.txt"]
    assert home.list_paths("**") == {"notes.txt"}
    assert list(list_nearby_files(home.workspace)) == ["notes.txt"]


def test_root_inside_jupyter_directory_is_denied(home, create_directory):
    inside = create_directory(home.root / "runtime")
    assert inside.read_file("plain.txt").reason == inside.grep("plum").reason == "DENIED"


@pytest.mark.parametrize(
    "name",
    [
        "tokenizer.py",
        "token.py",
        "keys.py",
        "environment.yml",
        "env/game.py",
        "secret_santa.py",
        "monkey.txt",
    ],
)
def test_non_secret_file_names_are_allowed(directory, name):
    directory.write_file(name)
    assert directory.read_file(name).text.endswith("1: needle")


def test_root_may_be_hidden_or_inside_environment(tmp_path, create_directory):
    directory = create_directory(tmp_path / ".venv" / "site-packages")
    directory.write_file("a.py")
    assert directory.read_file("a.py").ok
    assert directory.grep("needle").line_ranges == {"a.py": [(1, 1)]}


def test_paths_outside_root_are_denied(directory, create_directory):
    outside = create_directory(directory.root.with_name("work-other")).write_file("a.txt", PRIVATE_TEXT)
    inside = directory.write_file("a.txt")
    directory.create_symlink("out.txt", outside)
    directory.create_symlink("out", outside.parent)
    relative = ["../work-other/a.txt", "..\\work-other\\a.txt", "../work/a.txt", "out.txt", "out/a.txt"]
    for path in [*relative, str(outside), str(inside), "C:\\a.txt", "C:a.txt", "\\\\host\\a.txt", "~/a.txt"]:
        assert directory.read_file(path).reason == "OUTSIDE_WORKSPACE", path
    for glob in ("../**", "/tmp/*", "~/*"):
        assert directory.glob(glob).reason == "OUTSIDE_WORKSPACE"
    result = directory.grep("plum")
    assert not result.line_ranges
    assert "links to directories (1: out)" in result.detail
    assert "refused links (1: out.txt)" in result.detail


def test_symlink_is_checked_by_name_and_target(directory):
    directory.create_symlink(".env", directory.write_file("plain.txt"))
    directory.create_symlink("harmless.txt", directory.write_file("a.pem", PRIVATE_TEXT))
    directory.create_symlink("open", directory.write_file(".hidden/a.txt", PRIVATE_TEXT).parent)
    for path in (".env", "harmless.txt", "open/a.txt"):
        assert directory.read_file(path).reason == "DENIED"
    assert directory.list_paths("**") == {"plain.txt"}


def test_symlink_loop_is_denied(directory, tmp_path):
    (tmp_path / "outside.txt").write_text(PRIVATE_TEXT)
    directory.create_symlink("loop", "loop")
    directory.create_symlink("out.txt", tmp_path / "outside.txt")
    directory.create_symlink("through.txt", "loop/../out.txt")
    directory.create_symlink("self", ".")
    assert directory.read_file("loop").reason == "ELOOP"
    assert not directory.read_file("through.txt").ok
    assert not directory.grep("plum").line_ranges


def test_hard_link_to_secret_file_is_masked(directory):
    os.link(directory.write_file(".env", "DB_PASSWORD=hunter2hunter2\n"), directory.root / "notes.txt")
    assert directory.read_file("notes.txt").text.endswith("DB_PASSWORD=[MASKED]")
    assert directory.workspace.read_text("notes.txt") == "DB_PASSWORD=[MASKED]\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_eli5ignore_applies_in_any_case_and_encoding(directory, encoding):
    directory.write_file(".eli5ignore", "# privé\r\nPatients/\r\nRésumé*.ipynb \r\n".encode(encoding))
    for name in ("patients/a.txt", "sub/RÉSUMÉ 1.ipynb", "re\u0301sume\u0301.ipynb"):
        directory.write_file(name)
        assert directory.workspace.is_ignored(name)
        assert directory.read_file(name).reason == "DENIED"
    directory.write_file("open.txt")
    assert not directory.workspace.is_ignored("open.txt")
    assert directory.list_paths("**") == {"open.txt"}
    assert list(list_nearby_files(directory.workspace)) == ["open.txt"]


def test_eli5ignore_applies_above_and_below_root(directory, tmp_path):
    (tmp_path / ".eli5ignore").write_text("/work/a.txt\n")
    directory.write_file("sub/.eli5ignore", "/b.txt\n")
    for name in ("a.txt", "b.txt", "sub/a.txt", "sub/b.txt"):
        directory.write_file(name)
    assert directory.list_paths("**") == {"b.txt", "sub/a.txt"}
    assert directory.read_file("a.txt").reason == directory.read_file("sub/b.txt").reason == "DENIED"


@pytest.mark.parametrize("rule", ["work", "work/", "work/*", "work/**", "*"])
def test_eli5ignore_can_exclude_root(directory, tmp_path, rule):
    (tmp_path / ".eli5ignore").write_text(rule)
    directory.write_file("a.txt")
    assert directory.workspace.is_ignored("a.txt")
    assert not directory.grep("needle").line_ranges


def test_eli5ignore_applies_through_symlinked_root(directory, create_directory, tmp_path):
    directory.write_file("a.ipynb")
    course = create_directory(tmp_path / "course")
    course.write_file(".eli5ignore", "linked/\n")
    course.create_symlink("linked", directory.root)
    assert create_directory(course.root / "linked").workspace.is_ignored("a.ipynb")


def test_unreadable_eli5ignore_excludes_directory(directory):
    directory.write_file("sub/.eli5ignore", bytes(range(256)))
    directory.write_file("sub/a.txt")
    assert directory.workspace.is_ignored("sub/a.txt")
    assert ".eli5ignore" in directory.read_file("sub/a.txt").detail
    assert not directory.grep("needle").line_ranges


def test_list_nearby_files_includes_gitignored_files_up_to_limit(directory):
    directory.write_file(".gitignore", "data/\n")
    names = ["a.py", *(f"data/{index}.csv" for index in range(10))]
    for name in names:
        directory.write_file(name)
    assert list(list_nearby_files(directory.workspace)) == names
    assert list(list_nearby_files(directory.workspace, limit=7)) == names[:3]


TREE = ["a.py", "b.txt", "x/a.py", "x/b.txt", "x/y/a.py", "x/y/c.md", "y/b.txt", "y/x/a.py"]
RULES = ["*", "*/", "*.py", "/a.py", "x", "x/", "/x/", "x/*", "x/y", "**/y", "y/**/a.py", "?.txt", "[ab].*"]


@pytest.mark.skipif(not shutil.which("git"), reason="compares with git")
def test_ignore_rules_match_git_semantics(directory):
    subprocess.run(["git", "init", "-q", directory.root], check=True)
    for name in TREE:
        directory.write_file(name)

    @given(st.lists(st.builds(str.__add__, st.sampled_from(["", "!"]), st.sampled_from(RULES)), max_size=4))
    def check_property(rules):
        directory.write_file(".eli5ignore", "\n".join(rules))
        command = ["git", "ls-files", "--others", "--exclude-per-directory=.eli5ignore"]
        expected = set(subprocess.check_output(command, cwd=directory.root, text=True).split()) - {
            ".eli5ignore"
        }
        assert directory.list_paths("**") == expected
        assert {name for name in TREE if not directory.workspace.is_ignored(name)} == expected

    check_property()


def test_no_path_variant_bypasses_access_policy(directory, tmp_path):
    (tmp_path / "f.txt").write_text(PRIVATE_TEXT)
    for name in (".h/f.txt", "d/.env", "d/a.pem", "skip/f.txt"):
        directory.write_file(name, PRIVATE_TEXT)
    directory.write_file("d/t.csv", f"dish,price\n{PRIVATE_TEXT},3\n")
    directory.write_file(".eli5ignore", "skip\n")
    directory.write_file("d/f.txt")
    links = {"up": "..", "here": ".", "h": ".h", "s": "skip", "e": "d/.env", "t": "d/t.csv", "loop": "loop"}
    for name, target in links.items():
        directory.create_symlink(name, target)
    parts = [*links, *"d .h skip SKIP work .. . ~ f.txt .env a.pem t.csv".split(), "", "\0", " ", "\ud800"]  # noqa: SIM905

    @given(
        st.lists(st.lists(st.sampled_from(parts), min_size=1, max_size=5), min_size=8), st.sampled_from("/\\")
    )
    def check_property(paths, slash):
        for path in map(slash.join, paths):
            result = directory.read_file(path)
            assert PRIVATE_TEXT not in result.text + directory.grep("plum", path).text
            assert not result.ok or result.text.endswith(("1: needle", "dish, price"))

    check_property()
