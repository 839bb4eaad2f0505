import pytest

from tests.support.browser import new_page
from tests.support.lab import Lab
from tests.support.widgets import create_server_without_routes, disable_plugin


@pytest.fixture(scope="package")
def shared_bare_lab(browser, shared_provider, tmp_path_factory):
    variables = shared_provider.variables | {"ELI5_CACHE_ENTRIES": "0"}
    with (
        create_server_without_routes(tmp_path_factory.mktemp("bare"), **variables) as server,
        disable_plugin(server),
    ):
        assert server.client.get("eli5/health").status_code == 404
        page = new_page(browser)
        # Simulate a package that is installed only in the kernel's environment.
        page.route("**/extensions/eli5-jupyter/**", lambda route: route.fulfill(status=404))
        yield Lab(page, server).start()
        page.context.close()


@pytest.fixture
def bare_lab(shared_bare_lab, provider):
    """Yield a JupyterLab page without the plugin, its static files or the server routes."""
    yield shared_bare_lab
    shared_bare_lab.reset()
