import pytest

from tests.support.kernel import Kernel


@pytest.fixture(scope="module")
def shared_kernel(shared_provider, tmp_path_factory):
    directory = tmp_path_factory.mktemp("kernel")
    notebook_path = directory / "root" / "notes.ipynb"
    with Kernel(directory, JPY_SESSION_NAME=str(notebook_path), **shared_provider.variables) as kernel:
        kernel.notebook = notebook_path
        kernel.banner = kernel.run("%load_ext eli5_jupyter\nfrom eli5_jupyter import Eli5Widget").widget
        yield kernel


@pytest.fixture
def kernel(shared_kernel, provider):
    """Return the module's kernel, with the extension loaded and no file at its `notebook` path."""
    for file in shared_kernel.root.iterdir():
        file.unlink()
    return shared_kernel
