"""The built-in model's implementation of `Model`."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace

from ...errors import Eli5Error
from ..capability_probe import is_small_model
from ..errors import ProviderError
from ..interface import Capabilities, CapabilityChangedError, Finish, Progress, Prompt, TextDelta
from ..remote import RemoteModel
from ..retries import stream_with_retries
from .download import download_weights
from .engine import CONTEXT_WINDOW, Engine
from .weights import build_runtime_install_command, is_runtime_installed, resolve_weights


class BuiltinModel:
    provider = "local"
    url = ""
    is_builtin = True

    def __init__(self, engine: Engine, model: str, temperature: float | None) -> None:
        if not is_runtime_installed():
            raise Eli5Error(
                503, f"The built-in model is not installed. Run: {build_runtime_install_command()}"
            )
        self._engine, self._temperature = engine, temperature or 0.0
        self._weights = resolve_weights(model)
        self.name = self._weights.name

    async def prepare(self) -> AsyncGenerator[Progress]:
        async with aclosing(download_weights(self._weights)) as steps:
            async for step in steps:
                yield step
        if not self._engine.get_loaded_model(self._weights):
            yield Progress(f"Loading {self.name}")
            async with self._engine.acquire_model(self._weights):
                pass

    async def get_capabilities(self) -> Capabilities:
        if loaded := self._engine.get_loaded_model(self._weights):
            return loaded.state.capabilities
        parameter_count = self._weights.parameter_count  # of other weights, known only once loaded
        return Capabilities(
            CONTEXT_WINDOW,
            tools=bool(self._weights.uses_tools),
            images=False,
            small=parameter_count is None or is_small_model(parameter_count),
            supports_grammar=True,
            supports_json_schema=True,
        )

    async def is_listed(self) -> bool:
        return self._weights.is_ready

    def prefetch(self, prompt: Prompt) -> None:
        if self._weights.is_ready:
            self._engine.replace_prefetch(self._evaluate_prompt(replace(prompt, max_output_tokens=1)))

    async def _evaluate_prompt(self, prompt: Prompt) -> None:
        with suppress(Eli5Error, ProviderError):  # `stream` raises the same error
            async for _ in self._stream_attempt(prompt):
                pass

    async def stream(self, prompt: Prompt) -> AsyncGenerator[TextDelta | Finish]:
        self._engine.replace_prefetch(None)
        events = stream_with_retries(
            lambda: self._stream_attempt(prompt),
            lambda error: Eli5Error(502, f"The built-in model's process {error.message}. Try again."),
        )
        has_emitted_text = False
        async with aclosing(events):
            async for event in events:
                if isinstance(event, TextDelta) and not has_emitted_text:
                    # llama.cpp echoes the newline that ends SmolLM3's generation prompt.
                    event = TextDelta(event.text.lstrip("\n"))
                    if not (has_emitted_text := bool(event.text)):
                        continue
                yield event

    async def _stream_attempt(self, prompt: Prompt) -> AsyncGenerator[TextDelta | Finish]:
        """Raise `ProviderError` if the worker exits, so that a retry starts a new one."""
        async with self._engine.acquire_model(self._weights) as loaded:
            server = RemoteModel(self._engine.http_client, loaded.endpoint, loaded.state, self._temperature)
            try:
                async with aclosing(server.stream(prompt)) as events:
                    async for event in events:
                        yield event
            except Eli5Error as error:
                if isinstance(error, CapabilityChangedError) or not await loaded.worker.has_exited():
                    raise
                raise ProviderError("truncated", await loaded.worker.describe_exit()) from None
