"""The contents and installed size of the distributions, and an end-to-end run for each install method."""

import re
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.deployment.end_to_end import run_end_to_end
from tests.deployment.environments import VirtualEnvironment
from tests.support.lab import Lab
from tests.support.panel import explain_statistic
from tests.support.project import PROJECT_ROOT, run_command, run_uv

pytestmark = pytest.mark.timeout(600)

BUILD_ARTIFACT_PATTERN = re.compile(
    r"__pycache__|node_modules|\.ipynb_checkpoints|\.venv|_cache/|\.hypothesis|\.(pyc|map|log)$"
)
LABEXTENSION_DIRECTORY = "eli5_jupyter/static/labextension/"
MAX_ADDED_PACKAGE_COUNT, MAX_ADDED_MB = 18, 33


def list_project_files(*directories):
    """Return the tracked and untracked files in `directories`, excluding those that git ignores."""
    output = run_command(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *directories, cwd=PROJECT_ROOT
    )
    return {name for name in output.split("\0") if (PROJECT_ROOT / name).is_file()}


def test_wheel_contains_exactly_the_runtime_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {
            re.sub(r"^.*\.data/data/", "", name) for name in archive.namelist() if ".dist-info/" not in name
        }
    plugin_only_pattern = re.compile(r"labextension/(schemas/|static/\w+\.\w+\.js$)")
    package_files = {
        name for name in list_project_files("eli5_jupyter") if not plugin_only_pattern.search(name)
    }
    notebook_files = {f"eli5_jupyter/{name}" for name in list_project_files("notebooks")}
    shared_data_files = {
        name.replace(LABEXTENSION_DIRECTORY, "share/jupyter/labextensions/eli5-jupyter/")
        for name in list_project_files(LABEXTENSION_DIRECTORY)
    } | {"etc/jupyter/jupyter_server_config.d/eli5_jupyter.json"}
    assert names == package_files | notebook_files | shared_data_files
    assert {"eli5_jupyter/notebooks/tour.ipynb", "eli5_jupyter/hosts/dsh/plugin/package.json"} <= names
    assert not list(filter(BUILD_ARTIFACT_PATTERN.search, names))


def test_sdist_contains_exactly_the_project_files(sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names == list_project_files() | {"PKG-INFO"}
    assert not list(filter(BUILD_ARTIFACT_PATTERN.search, names))


def test_wheel_adds_limited_packages_and_disk_space_to_jupyterlab(wheel, tmp_path):
    environment = VirtualEnvironment(tmp_path, "jupyterlab")
    initial_files = environment.list_files()
    environment.install_packages(wheel)
    added_files = [environment.prefix / name for name in environment.list_files() - initial_files]
    added_packages = sorted(
        path.parent.stem for path in added_files if path.match("site-packages/*.dist-info/METADATA")
    )
    added_mb = sum(path.stat().st_size for path in added_files) / 1e6
    print(f"Added {added_mb:.1f} MB in {len(added_packages)} packages: {added_packages}")
    assert 0 < len(added_packages) <= MAX_ADDED_PACKAGE_COUNT
    assert added_mb <= MAX_ADDED_MB


def test_wheel_installs_runs_and_uninstalls_cleanly(wheel, tmp_path, page, provider):
    environment = VirtualEnvironment(tmp_path, "jupyterlab")
    initial_files = environment.list_files()
    server = environment.create_lab_server(provider)
    with server:
        environment.install_packages(wheel)
        lab = Lab(page, server).start()
        explain_statistic(lab)
        expect(lab.panel).to_contain_text("Restart the Jupyter server")

        server.stop()
        server.start()
        run_end_to_end(lab.start(), provider)
        assert "A plain answer." in environment.run_python(
            "-m", "jupyter", "eli5", "ask", "x", **server.environment
        )
        lab.reset()

        server.stop()
        run_uv("pip", "uninstall", "--python", environment.python, "eli5-jupyter")
        assert initial_files <= environment.list_files()
        assert not [name for name in environment.list_files() if "eli5" in name]
        assert not list(server.home.rglob("*eli5*"))
        server.log.unlink()
        server.start()
        assert lab.start().page.evaluate("typeof eli5") == "undefined"
        assert "eli5" not in server.log.read_text()
        assert server.client.get("eli5/health").status_code == 404


@pytest.mark.optin
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_pip_installs_without_node(source, sdist, tmp_path, page, provider):
    environment = VirtualEnvironment(tmp_path, "pip", "jupyterlab")
    (environment.scripts_directory / "git").symlink_to(Path(shutil.which("git")))
    requirement = sdist if source == "sdist" else f"git+{PROJECT_ROOT.as_uri()}"
    environment.run_python("-m", "pip", "install", requirement)
    with environment.create_lab_server(provider) as server:
        run_end_to_end(Lab(page, server).start(), provider)
    environment.run_python("-m", "pip", "uninstall", "--yes", "eli5-jupyter")
    assert not [name for name in environment.list_files() if "eli5" in name]
