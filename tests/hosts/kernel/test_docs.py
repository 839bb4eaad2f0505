"""Every example in docs/python.md, in order, in one kernel."""

import re
import shutil

from scripts.run_notebooks import NOTEBOOK_DIRECTORY
from tests.support.kernel import Kernel


def test_the_examples_run(provider, tmp_path):
    page = (NOTEBOOK_DIRECTORY.parent / "docs/python.md").read_text(encoding="utf-8")
    with Kernel(tmp_path, **provider.variables) as kernel:
        shutil.copy(NOTEBOOK_DIRECTORY / "tour.ipynb", kernel.root)
        runs = [kernel.run(code) for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL)]
    assert [name for run in runs for name in run.errors] == ["KeyError"]
    assert "UsageError" not in "".join(run.stream_text for run in runs)
    assert len(provider.requests) == 8  # three calls of `ask`, and five magics
