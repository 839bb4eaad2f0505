import pytest

from tests.support.console_errors import allow_console_error  # noqa: F401 (an autouse fixture)
from tests.support.dsh.harness import Dsh
from tests.support.dsh.messages import MessagesProvider, Thinking

CART = "def total(prices):\n    return sum(prices) / len(prices)\n"


@pytest.fixture(scope="package")
def shared_model():
    model = MessagesProvider()
    yield model
    model.close()


@pytest.fixture
def model(shared_model):
    shared_model.reset()
    return shared_model


@pytest.fixture(scope="package")
def dsh(tmp_path_factory, shared_model, shared_provider):
    """Run DSH with the plugin installed by the CLI, while Jupyter has a different model configured."""
    directory = tmp_path_factory.mktemp("dsh")
    with Dsh(directory, shared_model, **shared_provider.variables).set_up().start() as running_dsh:
        yield running_dsh


@pytest.fixture
def empty_conversation(dsh, model, tmp_path):
    conversation = dsh.create_conversation(tmp_path / "shop")
    (conversation.root / "cart.py").write_text(CART)
    return conversation


@pytest.fixture
def chat(empty_conversation, model):
    """Return a conversation of one turn, with reasoning, a successful tool call and a failed one."""
    reads = [("read", {"file_path": "cart.py"}), ("read", {"file_path": "gone.py"})]
    model.queue_reply(Thinking("private musings"), "Let me look.", calls=reads)
    model.queue_reply("The function `total` is **idempotent**, but an empty cart divides by zero: $x/0$.")
    empty_conversation.run_turn("Why does the cart crash?")
    model.reset()
    return empty_conversation
