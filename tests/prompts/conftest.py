import asyncio
from dataclasses import dataclass

import pytest

from eli5_jupyter.core.host_context import HostContext
from eli5_jupyter.core.service import Core
from eli5_jupyter.models.interface import Capabilities, Finish, TextDelta, ToolCall
from eli5_jupyter.settings.loader import SettingsLoader


class ScriptedSmallModel:
    """Streams `replies` in order, one character per chunk. A reply may be a function or a call."""

    provider, name, url, is_builtin = "host", "small", "", False

    def __init__(self):
        self.replies, self.prompts, self.is_prepared = [], [], False

    async def prepare(self):
        self.is_prepared = True
        return
        yield

    async def get_capabilities(self):
        return Capabilities(4096, small=True, supports_grammar=True, supports_json_schema=True)

    async def stream(self, prompt):
        self.prompts.append(prompt)
        reply = self.replies[0](prompt) if callable(self.replies[0]) else self.replies.pop(0)
        if isinstance(reply, ToolCall):
            yield Finish("stop", [reply])
            return
        for char in reply:
            yield TextDelta(char)
        yield Finish("stop")


@dataclass
class Answer:
    events: list

    def get_data(self, name):
        return [event.data for event in self.events if event.name == name]

    @property
    def text(self):
        text = ""
        for event in self.events:
            text = "" if event.name == "reset" else text + (event.name == "text") * event.data.get("text", "")
        return text


@pytest.fixture
def small_model():
    return ScriptedSmallModel()


@pytest.fixture
def ask_small_model(small_model, tmp_path):
    core = Core(SettingsLoader({}))

    async def collect_events(body):
        job = core.start("ask", body | {"details": True}, HostContext(root=tmp_path, model=small_model))
        await job.wait_until_started()
        return [event async for batch in job.stream_batches() for event in batch]

    def ask(body, *replies):
        small_model.replies = list(replies)
        return Answer(runner.run(collect_events(body)))

    with asyncio.Runner() as runner:
        yield ask
