import pytest

from tests.support.browser import launch_chromium, new_page
from tests.support.console_errors import allow_console_error  # noqa: F401 (an autouse fixture)
from tests.support.project import PROJECT_ROOT, run_uv


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = new_page(browser)
    yield page
    page.context.close()


@pytest.fixture(scope="package")
def distribution_directory(tmp_path_factory):
    """Build the sdist, then the wheel from the sdist, as a release does."""
    output_directory = tmp_path_factory.mktemp("dist")
    run_uv("build", "--out-dir", output_directory, PROJECT_ROOT)
    return output_directory


@pytest.fixture
def wheel(distribution_directory):
    return next(distribution_directory.glob("*.whl"))


@pytest.fixture
def sdist(distribution_directory):
    return next(distribution_directory.glob("*.tar.gz"))
