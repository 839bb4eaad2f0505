"""Run the core on its own event loop, for callers that have none or must not block theirs."""

import asyncio
import atexit
import os
import queue
import threading
from collections.abc import Generator, Mapping
from functools import cache
from typing import Any

from ..core.events import TERMINAL_EVENTS, Event
from ..core.host_context import HostContext
from ..core.service import Body, Core
from ..errors import Eli5Error, to_eli5_error
from ..settings.loader import SettingsLoader, load_config_files

IDLE_EVENT = Event("idle", {})  # not part of the protocol
_CLOSE_TIMEOUT_S = 5
_POLL_INTERVAL_S = 0.2  # on Windows, only a wait with a timeout can be interrupted


class BackgroundCore:
    def __init__(self, settings: SettingsLoader) -> None:
        self.core = Core(settings)
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, name="eli5", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def call(self, route_name: str, body: Body, host: HostContext) -> Mapping[str, Any]:
        """Return the response of a route that is not streamed."""
        return asyncio.run_coroutine_threadsafe(self.core.call(route_name, body, host), self.loop).result()

    def stream_events(
        self, route_name: str, body: Body, host: HostContext, include_idle: bool = False
    ) -> Generator[Event]:
        """Yield the events of a streamed route. Closing the generator, or an interrupt, stops the model.

        With `include_idle`, also yield `IDLE_EVENT` periodically while no event arrives.
        """
        results: queue.SimpleQueue[Event | Eli5Error] = queue.SimpleQueue()
        future = asyncio.run_coroutine_threadsafe(self._enqueue(route_name, body, host, results), self.loop)
        try:
            while True:
                try:
                    result = results.get(timeout=_POLL_INTERVAL_S)
                except queue.Empty:
                    if include_idle:
                        yield IDLE_EVENT
                    continue
                if isinstance(result, Eli5Error):
                    raise Eli5Error(result.status, result.message)
                yield result
                if result.name in TERMINAL_EVENTS:
                    return
        finally:
            future.cancel()

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._thread.is_alive():  # false in a forked child
            asyncio.run_coroutine_threadsafe(self.core.aclose(), self.loop).result(_CLOSE_TIMEOUT_S)
            self.loop.call_soon_threadsafe(self.loop.stop)

    async def _enqueue(
        self, route_name: str, body: Body, host: HostContext, results: queue.SimpleQueue[Event | Eli5Error]
    ) -> None:
        try:
            job = self.core.start(route_name, body, host)
            try:
                await job.wait_until_started()
                async for batch in job.stream_batches():
                    for event in batch:
                        results.put(event)
            finally:
                job.detach()
        except Exception as error:  # noqa: BLE001 (the consumer must always receive a result)
            results.put(to_eli5_error(error))


@cache
def get_shared_core() -> BackgroundCore:
    """Return this process's core, which has the settings that a Jupyter server would have."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=get_shared_core.cache_clear)  # a fork does not copy the thread
    return BackgroundCore(SettingsLoader(load_config_files()))
