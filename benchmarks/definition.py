"""The latency of a question that needs a definition from a file, at 1 s per model call."""

from collections.abc import Iterator
from contextlib import nullcontext
from unittest.mock import patch

from eli5_jupyter.hosts.background import BackgroundCore
from eli5_jupyter.hosts.python import Answer, build_local_host_context
from eli5_jupyter.settings.loader import SettingsLoader
from tests.support.project import PROJECT_ROOT
from tests.support.provider import Provider, Reply

from .table import print_table
from .timing import measure_elapsed_ms

_MODEL_LATENCY_S = 1
_FUNCTION_NAME, _FUNCTION_PATH, _BODY_EXCERPT = "load_sales", "shop/io.py", "sales.columns.str.lower()"


def _build_reply(request: dict) -> Reply:
    """Simulate the fewest calls that reach the function's body: `grep` for its path, then `read_file`."""
    prompt_text = "\n".join(message["content"] or "" for message in request["messages"])
    if _BODY_EXCERPT in prompt_text:
        return Reply([_MODEL_LATENCY_S, "It reads the file and puts the column names in lower case."])
    call = (
        ("read_file", {"path": _FUNCTION_PATH})
        if _FUNCTION_PATH in prompt_text
        else ("grep", {"pattern": f"def {_FUNCTION_NAME}"})
    )
    return Reply([_MODEL_LATENCY_S], calls=[call])


def _measure_rows(model: Provider, core: BackgroundCore) -> Iterator[list[object]]:
    def ask_question() -> None:
        host_context = build_local_host_context(PROJECT_ROOT / "notebooks" / "tour.ipynb", None)
        Answer(core.stream_events("ask", {"text": _FUNCTION_NAME, "retry": True}, host_context)).wait()

    model.default = _build_reply
    ask_question()
    without_facts = patch("eli5_jupyter.analysis.engine.Analysis.get_facts", return_value=[])
    for name, facts_context in {"With facts": nullcontext(), "Without": without_facts}.items():
        model.requests.clear()
        with facts_context:
            elapsed_ms = measure_elapsed_ms(ask_question)
        yield [name, len(model.requests), elapsed_ms]


def main() -> None:
    model = Provider()
    settings = {"provider": "openai-compatible", "base_url": model.url, "model": "scripted"}
    core = BackgroundCore(SettingsLoader({}, settings))
    print_table(["A definition from a file", "Model calls", "Total latency, ms"], _measure_rows(model, core))
    core.close()
    model.close()
