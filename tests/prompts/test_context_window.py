"""Prompts are truncated to fit a small context window."""

import asyncio
import re

from eli5_jupyter.core.host_context import HostContext
from eli5_jupyter.core.service import Core
from eli5_jupyter.models.interface import Capabilities, CapabilityChangedError, Finish, TextDelta, ToolCall
from eli5_jupyter.settings.loader import SettingsLoader
from tests.support.notebooks import cell

CONTEXT_WINDOW = 4096


class SmallWindowModel:
    """A model that reads two large files whenever it may, and rejects a prompt that does not fit."""

    provider, name, url, is_builtin = "host", "narrow", "", False

    def __init__(self, window):
        self.window, self.prompts = window, []

    async def prepare(self):
        return
        yield

    async def get_capabilities(self):
        return Capabilities(context_window=self.window)

    async def stream(self, prompt):
        text = prompt.system + "".join(message.text for message in prompt.messages)
        # As a tokenizer counts: each digit, mark and Chinese character, and up to four letters.
        if len(re.findall(r"[A-Za-z]{1,4}|\S", text)) + prompt.max_output_tokens > CONTEXT_WINDOW:
            assert self.window is None
            self.window = CONTEXT_WINDOW
            raise CapabilityChangedError(502, "too long")
        self.prompts.append(prompt)
        if prompt.tools and prompt.may_call:
            yield Finish("stop", [ToolCall(name, "read_file", '{"path": "big.txt"}') for name in "ab"])
        else:
            yield TextDelta("Fits.")
            yield Finish("stop")


def collect_event_names(model, root, **body):
    async def collect():
        job = Core(SettingsLoader({})).start("ask", body, HostContext(root=root, model=model))
        await job.wait_until_started()
        return [event.name async for batch in job.stream_batches() for event in batch]

    return asyncio.run(collect())


def test_prompt_history_and_tool_results_fit_together(tmp_path):
    (tmp_path / "big.txt").write_text("1234567890 数字 9876543210\n" * 400)
    history = [{"role": role, "content": "long words " * 700} for role in ("assistant", "user") * 4]
    cells = [cell("x = 1  # 很长的注释 " * 900), cell("rain")]
    model = SmallWindowModel(CONTEXT_WINDOW)
    names = collect_event_names(
        model, tmp_path, text="rain", cells=cells, history=history, question="my last question"
    )
    assert ("trace" in names, names[-1]) == (True, "done")
    assert all("my last question" in str(prompt.messages) for prompt in model.prompts)


def test_a_rejected_prompt_is_rebuilt_for_the_reported_window(tmp_path):
    model = SmallWindowModel(None)
    cells = [cell(f"value_{number} = {number}", "3.14159 " * 50) for number in range(500)]
    assert collect_event_names(model, tmp_path, action="ask", question="why?", cells=cells) == [
        "meta",
        "text",
        "done",
    ]
    assert "value_499" in model.prompts[0].messages[0].text
