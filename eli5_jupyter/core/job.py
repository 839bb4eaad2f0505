"""A running answer: its task, its deadline and the events that it has emitted."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from ..errors import Eli5Error, to_eli5_error
from .events import TERMINAL_EVENTS, Event

_MAX_START_DELAY_S = 10
_HEARTBEAT_INTERVAL_S = 3
# The first of these starts the stream. Until then an error can still be reported as an HTTP status.
_STARTING_EVENTS = ("text", "trace", "progress", "done")


class StartupError(Eli5Error):
    """An error before the stream started, with the requests that had already been sent to a model."""

    def __init__(self, error: Eli5Error, sent_requests: list[dict[str, Any]]) -> None:
        super().__init__(error.status, error.message)
        self.sent_requests = sent_requests

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | ({"sent": self.sent_requests} if self.sent_requests else {})


class Job:
    """Runs `run`, which reports through `emit`. A stream has `meta` first and one terminal event last."""

    def __init__(
        self, run: Callable[[Job], Awaitable[None]], timeout_s: float | None, is_retained: bool = False
    ) -> None:
        self.events: list[Event] = []  # empty until the stream starts
        self.is_finished = False
        self.deadline = asyncio.timeout(timeout_s)
        self._is_retained = is_retained
        self._timeout_s = timeout_s
        self._meta: Event | None = None
        self._buffered_events: list[Event] = []
        self._is_start_due = False
        self._startup_error: Eli5Error | None = None
        self._changed = asyncio.Event()
        self._start_timer = asyncio.get_running_loop().call_later(_MAX_START_DELAY_S, self._start_stream)
        self.task = asyncio.create_task(self._run(run))
        self.task.add_done_callback(self._handle_task_done)

    @property
    def meta(self) -> Mapping[str, Any]:
        """The data of the `meta` event of a stream that has started."""
        return self.events[0].data

    def emit(self, event: Event) -> None:
        """Publish `event`. A later `meta` replaces an earlier one, unless the stream has started."""
        if self.is_finished:
            return
        if event.name == "meta":
            self._meta = event
        else:
            (self.events or self._buffered_events).append(event)
        if self._is_start_due or event.name in _STARTING_EVENTS:
            self._start_stream()
        self.is_finished = event.name in TERMINAL_EVENTS
        self._changed.set()

    def stop(self) -> None:
        self._report_error(Eli5Error(409, "The answer was stopped."))
        self.task.cancel()

    def detach(self) -> None:
        """Handle the client's disconnection: stop the job unless it is retained."""
        if not self._is_retained and not self.is_finished:
            self.stop()

    async def wait_until_started(self) -> None:
        """Wait for the stream to start. Raise `StartupError` if the job fails first."""
        while not self.events:
            if self._startup_error:
                sent = [event.data["request"] for event in self._buffered_events if event.name == "sent"]
                raise StartupError(self._startup_error, sent)
            await self._wait_for_change()

    async def stream_batches(self, start_index: int = 0) -> AsyncGenerator[list[Event]]:
        """Yield batches of events from `start_index`. An empty batch is a heartbeat."""
        index = start_index
        while index < len(self.events) or not self.is_finished:
            if index >= len(self.events):
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT_INTERVAL_S):
                        while index >= len(self.events) and not self.is_finished:
                            await self._wait_for_change()
            batch = self.events[index:]
            index += len(batch)
            yield batch

    async def _wait_for_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _start_stream(self) -> None:
        self._is_start_due = True
        if self._meta and not self.events and not self.is_finished:
            self.events += [self._meta, *self._buffered_events]
            self._changed.set()

    async def _run(self, run: Callable[[Job], Awaitable[None]]) -> None:
        try:
            async with self.deadline:
                await run(self)
        except Exception as error:  # noqa: BLE001 (the client must always receive a result)
            if self.deadline.expired():
                message = f"The answer took over {self._timeout_s:g} s. Retry, or raise `timeout_s`."
                self._report_error(Eli5Error(504, message))
            else:
                self._report_error(to_eli5_error(error))

    def _handle_task_done(self, task: asyncio.Task[None]) -> None:
        self._start_timer.cancel()
        self._report_error(Eli5Error(409, "The answer was stopped."))

    def _report_error(self, error: Eli5Error) -> None:
        if self.events:
            self.emit(Event("error", {"message": error.message, "status": error.status}))
        elif not self.is_finished:
            self._startup_error, self.is_finished = error, True
            self._changed.set()
