from itertools import count

import pytest

from tests.support.builders import build_question, build_request_context, format_facts
from tests.support.kernel_runner import KernelRunner
from tests.support.situation import Situation

SERIALS = count()


@pytest.fixture(autouse=True)
def _assert_no_rule_failed(caplog):
    """An exception in a rule is only logged, so a test that expects no facts would otherwise pass."""
    yield
    assert not [record.getMessage() for record in caplog.get_records("call") if record.name == "eli5_jupyter"]


@pytest.fixture(scope="package")
def kernel_runner(tmp_path_factory):
    """A real kernel with introspection enabled."""
    with KernelRunner(tmp_path_factory.mktemp("kernel")) as kernel_runner:
        yield kernel_runner


@pytest.fixture
def get_executed_facts(kernel_runner):
    """Return a function that executes cells and returns the facts about the last output."""

    def get_facts(*cells, **fields):
        situation = Situation(f"test{next(SERIALS)}", "test", "test", cells, [], [], **fields)
        return format_facts(
            build_request_context(
                kernel_runner.execute_situation(situation), kernel_runner.directory / situation.name
            ).facts
        )

    return get_facts


@pytest.fixture
def get_saved_facts(tmp_path):
    """Return a function that returns the facts about unexecuted cells in `tmp_path`."""
    return lambda *arguments, **fields: format_facts(
        build_request_context(build_question(*arguments, **fields), tmp_path).facts
    )
