import pytest

from tests.support.browser import launch_chromium, new_page
from tests.support.console_errors import allow_console_error  # noqa: F401 (an autouse fixture)
from tests.support.lab import Lab, create_lab_server


@pytest.fixture(scope="package")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def jupyter(browser, shared_provider, tmp_path_factory):
    """Start the server that all browser tests share, with a base URL and the mock provider."""
    directory = tmp_path_factory.mktemp("jupyter")
    # Disable the cache, so that a repeated question still reaches the provider.
    variables = shared_provider.variables | {"ELI5_CACHE_ENTRIES": "0"}
    with create_lab_server(directory, base_url="/user/ada/", **variables) as server:
        yield server


@pytest.fixture(scope="package")
def shared_lab(browser, jupyter):
    return Lab(new_page(browser), jupyter).start()


@pytest.fixture
def lab(shared_lab, provider):
    """Yield the shared JupyterLab page, and reset it after the test."""
    yield shared_lab
    shared_lab.reset()


@pytest.fixture
def new_lab(browser, jupyter, provider):
    """Yield a factory for a `Lab` on a new blank page; call `start` or `open_in_notebook7` on the result."""
    pages = []

    def create_lab(server=jupyter, **options):
        pages.append(new_page(browser, **options))
        return Lab(pages[-1], server)

    yield create_lab
    for page in pages:
        page.context.close()
