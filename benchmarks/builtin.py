"""Measure the built-in model's time to the first word, and compare it with a 1,000-token prompt."""

import asyncio
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import aclosing
from pydoc_data.topics import topics

import psutil

from eli5_jupyter.models.interface import Finish, Message, Prompt
from eli5_jupyter.models.registry import ModelRegistry
from eli5_jupyter.settings.schema import Eli5

from .evaluation.answers import QUESTIONS_DIRECTORY, ask_question, build_body, start_server
from .table import print_table
from .timing import get_cpu_ms, wait_until_idle

_LONG_PROMPT_CHARS = 4200  # of Python's reference manual; about 1,000 tokens
_SHORT_DELAY_S = 1
_COLD_QUESTION = "explain-random-state"
_SHORT_DELAY_QUESTIONS = ("explain-recall", "explain-regularization")
_PREFETCHED_QUESTIONS = ("explain-key-error", "summarize-cleaning-code")


async def _measure_long_prompt() -> list[object]:
    registry = ModelRegistry()
    model = registry.open(Eli5(provider="local"))
    async for _ in model.prepare():
        pass
    worker_pid = psutil.Process().children()[-1].pid
    prompt = Prompt("Explain.", [Message("user", topics["assignment"][:_LONG_PROMPT_CHARS])], 1)
    started_at, initial_cpu_ms = time.perf_counter(), get_cpu_ms(worker_pid)
    async with aclosing(model.stream(prompt)) as chunks:
        (token_count,) = [chunk.usage.input async for chunk in chunks if isinstance(chunk, Finish)]
    wall_s, cpu_s = time.perf_counter() - started_at, (get_cpu_ms(worker_pid) - initial_cpu_ms) / 1000
    await registry.aclose()
    return [f"{token_count:,} tokens sent directly to {model.name}", wall_s, cpu_s]


def _measure_questions() -> Iterator[list[object]]:
    questions = tomllib.loads((QUESTIONS_DIRECTORY / "development.toml").read_text("utf-8"))
    with start_server(sys.executable, ELI5_MAX_OUTPUT_TOKENS="4") as server:
        for name in (_COLD_QUESTION, *_SHORT_DELAY_QUESTIONS, *_PREFETCHED_QUESTIONS):
            body, condition = build_body(questions[name]), "from a stopped model"
            if name != _COLD_QUESTION:
                # The page sends this request on selection, before an action is chosen.
                server.open_route("eli5/look", body | {"action": "explain"}).close()
                time.sleep(_SHORT_DELAY_S)
                condition = f"{_SHORT_DELAY_S} s after the selection"
            if name in _PREFETCHED_QUESTIONS:
                wait_until_idle(lambda: server.get_cpu_seconds() * 1000)
                condition = "after the prefetch has finished"
            elapsed = ask_question(server, body)["first_word"]
            yield [f"`{name}`, {condition}", elapsed["wall_s"], elapsed["cpu_s"]]


def main() -> None:
    rows = [asyncio.run(_measure_long_prompt()), *_measure_questions()]
    print_table(["First word of the built-in model", "Wall time, s", "CPU time, s"], rows)
