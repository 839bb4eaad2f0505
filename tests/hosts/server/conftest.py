import json
import shutil

import pytest

from tests.support.server import Server

WAREHOUSE_PASSWORD = "plain words nobody could guess"


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory, shared_provider):
    variables = shared_provider.variables | {"WAREHOUSE_PASSWORD": WAREHOUSE_PASSWORD}
    with Server(tmp_path_factory.mktemp("server"), base_url="/user/ann/", **variables) as server:
        yield server


@pytest.fixture
def server(shared_server, provider):
    """Return the server with an empty root, default settings and the answer cache disabled."""
    for entry in shared_server.root.iterdir():
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    save_server_settings(shared_server)
    return shared_server


def save_server_settings(server, **settings):
    saved = server.home / ".jupyter" / "eli5.json"
    saved.parent.mkdir(exist_ok=True)
    temporary_file = saved.with_suffix(".tmp")
    temporary_file.write_text(json.dumps({"version": 1, "settings": {"cache_entries": 0} | settings}))
    temporary_file.replace(saved)
