"""The lifecycle of the built-in model's process: started on demand, restarted, and stopped when idle."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from ...errors import Eli5Error
from ..capability_probe import list_models, probe_llama_cpp
from ..capability_state import CapabilityState
from ..endpoint import Endpoint
from ..errors import ProviderError
from ..http_client import HttpClient
from ..providers import Provider
from .subprocess_channel import WorkerProcess, get_low_priority_flags
from .weights import Weights

CONTEXT_WINDOW = 4096  # a CPU takes minutes to evaluate a longer prompt
_IDLE_TIMEOUT_S = 900
_PROBE_TIMEOUT_S = 60

_PROVIDER = Provider(
    "local",
    "The built-in model",
    optional_fields={
        "stream_options": {"include_usage": True},
        "chat_template_kwargs": {"enable_thinking": False},  # SmolLM3 and Qwen3 reason by default
        # The server detects a disconnect only when it writes, so make it write during prompt evaluation.
        "return_progress": True,
        # Penalize long repetitions, which small models produce, but not the quotation of a name or line.
        "dry_multiplier": 0.8,
        "dry_allowed_length": 12,
        "dry_penalty_last_n": 256,
        "dry_sequence_breakers": ["\u0000"],
    },
)


@dataclass(frozen=True)
class LoadedModel:
    weights: Weights
    worker: WorkerProcess
    endpoint: Endpoint
    state: CapabilityState


class Engine:
    """Keeps at most one model loaded."""

    def __init__(self, http_client: HttpClient) -> None:
        self.http_client = http_client
        self._loaded: LoadedModel | None = None
        self._load_lock = asyncio.Lock()
        self._active_request_count = 0
        self._tasks: set[asyncio.Task[Any]] = set()
        self._prefetch_task: asyncio.Task[None] | None = None
        self._idle_task: asyncio.Task[None] | None = None

    def get_loaded_model(self, weights: Weights) -> LoadedModel | None:
        loaded = self._loaded
        return loaded if loaded and loaded.weights == weights and loaded.worker.is_alive else None

    @asynccontextmanager
    async def acquire_model(self, weights: Weights) -> AsyncIterator[LoadedModel]:
        """Load `weights` if necessary, and suspend the idle timeout for the duration of the context."""
        self._active_request_count += 1
        if self._idle_task:
            self._idle_task.cancel()
        try:
            # Loading continues if this caller is cancelled, because the next request needs the model.
            yield self.get_loaded_model(weights) or await asyncio.shield(
                self._create_task(self._load_model(weights))
            )
        finally:
            self._active_request_count -= 1
            if not self._active_request_count:
                self._idle_task = self._create_task(self._unload_when_idle())

    def replace_prefetch(self, coroutine: Coroutine[Any, Any, None] | None) -> None:
        """Cancel the active prefetch and start `coroutine`. The server keeps the tokens it has evaluated."""
        if self._prefetch_task:
            self._prefetch_task.cancel()
        self._prefetch_task = self._create_task(coroutine) if coroutine else None

    async def aclose(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)
        await self._unload_model()

    def _create_task(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _load_model(self, weights: Weights) -> LoadedModel:
        async with self._load_lock:
            if loaded := self.get_loaded_model(weights):
                return loaded
            await self._unload_model()
            api_key, thread_count = secrets.token_urlsafe(), os.environ.get("ELI5_LOCAL_THREADS", "")
            config = {
                "path": str(weights.path),
                "api_key": api_key,
                "context_window": CONTEXT_WINDOW,
                "thread_count": int(thread_count) if thread_count.isdecimal() else 0,
            }
            worker = WorkerProcess("server_worker", config, get_low_priority_flags())
            try:
                self._loaded = await self._probe_server(weights, worker, api_key)
            except BaseException:
                await worker.stop()
                raise
            return self._loaded

    async def _probe_server(self, weights: Weights, worker: WorkerProcess, api_key: str) -> LoadedModel:
        if message := await worker.read_message():
            endpoint = Endpoint(_PROVIDER, weights.name, f"{message['url']}/v1", api_key)
            with suppress(ProviderError):
                (entry,) = (await list_models(self.http_client, endpoint, _PROBE_TIMEOUT_S)).values()
                capabilities = await probe_llama_cpp(self.http_client, endpoint, entry, _PROBE_TIMEOUT_S)
                if weights.uses_tools is not None:
                    capabilities = replace(capabilities, tools=weights.uses_tools)
                state = CapabilityState("none", _PROVIDER.max_tokens_field, capabilities)
                return LoadedModel(weights, worker, endpoint, state)
        raise Eli5Error(
            502,
            f"The built-in model could not load {weights.path}. Memory may be insufficient or the file "
            "corrupt: close other programs, or delete a downloaded file to download it again.",
        )

    async def _unload_when_idle(self) -> None:
        await asyncio.sleep(_IDLE_TIMEOUT_S)
        await self._unload_model()

    async def _unload_model(self) -> None:
        loaded, self._loaded = self._loaded, None
        if loaded:
            await loaded.worker.stop()
