"""A model behind an HTTP API."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace

from .capability_probe import (
    find_model_entry,
    get_context_window,
    list_models,
    load_ollama_model,
    probe_capabilities,
)
from .capability_state import CapabilityState
from .endpoint import OLLAMA_CLOUD_URL, Endpoint, is_ollama_cloud_model
from .errors import ProviderError
from .http_client import HttpClient
from .interface import Capabilities, CapabilityChangedError, Finish, Progress, Prompt, TextDelta
from .protocols import PROTOCOL_ADAPTERS, ProtocolAdapter
from .providers import Json
from .retries import stream_with_retries

_DRAIN_TIMEOUT_S = 0.1


class RemoteModel:
    is_builtin = False

    def __init__(
        self, client: HttpClient, endpoint: Endpoint, state: CapabilityState, temperature: float | None
    ) -> None:
        self._client, self._endpoint, self._state, self._temperature = client, endpoint, state, temperature
        self.provider, self.name = endpoint.provider.name, endpoint.model

    @property
    def url(self) -> str:
        if self._endpoint.provider.is_self_hosted and is_ollama_cloud_model(self.name):
            return self._state.upstream_url or OLLAMA_CLOUD_URL
        return self._state.upstream_url or self._endpoint.display_url

    async def prepare(self) -> AsyncGenerator[Progress]:
        await self.get_capabilities()
        if self._state.needs_loading:
            yield Progress(f"Loading {self.name}")
            await load_ollama_model(self._client, self._endpoint)

    def prefetch(self, prompt: Prompt) -> None:
        self._client.preload_transport(self._endpoint.display_url)

    async def get_capabilities(self) -> Capabilities:
        if self._endpoint.provider.is_self_hosted and time.monotonic() >= self._state.next_probe_time:
            self._state.apply_probe_result(await probe_capabilities(self._client, self._endpoint))
        return self._state.capabilities

    async def is_listed(self) -> bool:
        try:
            entry = find_model_entry(await list_models(self._client, self._endpoint), self.name)
        except ProviderError:
            return False
        if entry and self._state.capabilities.context_window is None:
            self._state.capabilities = replace(
                self._state.capabilities, context_window=get_context_window(entry)
            )
        return entry is not None

    async def stream(self, prompt: Prompt) -> AsyncGenerator[TextDelta | Finish]:
        if (prompt.grammar or prompt.json_schema) and not self._state.next_probe_time:
            await self.get_capabilities()
        request = _CompletionRequest(self._client, self._endpoint, self._state, self._temperature, prompt)
        events = stream_with_retries(
            request.stream_attempt, lambda error: error.to_model_error(self._endpoint), request.adapt_to_error
        )
        async with aclosing(events):
            async for event in events:
                yield event


class _CompletionRequest:
    """The attempts to complete one prompt. A rejected attempt is never repeated unchanged."""

    def __init__(
        self,
        client: HttpClient,
        endpoint: Endpoint,
        state: CapabilityState,
        temperature: float | None,
        prompt: Prompt,
    ) -> None:
        self._client, self._endpoint, self._state = client, endpoint, state
        self._temperature, self._prompt = temperature, prompt
        self._attempts: list[tuple[Prompt, Json]] = []
        self._sent_effort = state.effort

    async def stream_attempt(self) -> AsyncGenerator[TextDelta | Finish]:
        provider = self._endpoint.provider
        while True:
            self._attempts.append(self._build_attempt())
            self._sent_effort = self._state.effort
            adapter, has_emitted_text = PROTOCOL_ADAPTERS[provider.protocol](provider), False
            async with aclosing(self._stream_text(adapter, *self._attempts[-1])) as chunks:
                async for text in chunks:
                    has_emitted_text = True
                    yield TextDelta(text)
            finish = adapter.build_finish()
            self._state.always_reasons |= adapter.has_reasoning
            # If reasoning consumed the entire token limit, the next attempt adds the reasoning budget.
            is_exhausted = finish.reason == "length" and not has_emitted_text and not finish.calls
            if not is_exhausted or self._build_attempt() in self._attempts:
                yield finish
                return

    def adapt_to_error(self, error: ProviderError) -> bool:
        """Return whether the next attempt avoids `error`. Raise if the caller must rebuild the prompt."""
        sent_prompt, sent_options = self._attempts[-1]
        if self._state.record_constraint_rejection(error, sent_prompt):
            self._prompt = replace(self._prompt, grammar="", json_schema=None)
            return True
        is_recorded = self._state.record_option_rejection(
            self._endpoint, error, sent_options, self._sent_effort
        )
        if is_recorded and self._build_attempt() not in self._attempts:
            return True
        if self._state.record_prompt_rejection(error, sent_prompt):
            raise CapabilityChangedError(502, error.to_model_error(self._endpoint).message) from None
        return False

    def _build_attempt(self) -> tuple[Prompt, Json]:
        options = self._state.build_options(self._endpoint, self._prompt, self._temperature)
        return self._state.adapt_prompt(self._prompt), options

    async def _stream_text(
        self, adapter: ProtocolAdapter, prompt: Prompt, options: Json
    ) -> AsyncGenerator[str]:
        cache_control = {name: value for name, value in options.items() if name == "cache_control"}
        body = {"model": self._endpoint.model, "stream": True, **adapter.build_body(prompt, cache_control)}
        url = self._endpoint.build_url(adapter.path)
        async with aclosing(
            self._client.stream_events(url, self._endpoint.headers, body | options)
        ) as events:
            async for data in events:
                if text := adapter.parse_event(data):
                    yield text
                if adapter.has_ended:
                    break
            if text := adapter.flush_text():
                yield text
            # The connection returns to the pool only if the response is read to its end.
            with suppress(TimeoutError, ProviderError):
                async with asyncio.timeout(_DRAIN_TIMEOUT_S):
                    await anext(events, None)
