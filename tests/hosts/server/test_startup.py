"""When the server extension imports the core."""

from tests.support.notebooks import cell, write_notebook
from tests.support.server import Server, wait_until


def test_the_core_is_imported_only_when_a_notebook_is_opened(tmp_path):
    with Server(tmp_path, PYTHONPROFILEIMPORTTIME="1") as server:

        def is_core_imported():
            return "eli5_jupyter.core.service" in server.log.read_text()

        write_notebook(server.root / "notes.ipynb", cell("1"))
        server.client.get("api/contents").raise_for_status()
        assert "eli5_jupyter.hosts.server.handlers" in server.log.read_text()
        assert not is_core_imported()
        server.client.get("api/contents/notes.ipynb").raise_for_status()
        wait_until(is_core_imported)
