"""Serve the core over a channel of JSON messages: a widget's comm, or a subprocess's standard streams.

In:  {id, route, body} and {id, cancel: true}.
Out: {id, status, body} once; or, for a stream that started, {id, events: [{event, data}, …]} until its end.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from ..core.host_context import HostContext
from ..core.job import Job
from ..core.request import Request
from ..core.routes import get_route
from ..core.service import Body, Core
from ..errors import to_eli5_error

type Message = dict[str, Any]


class Relay:
    """Use it only on the core's event loop."""

    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def send_replies(self, request_id: str, replies: AsyncGenerator[Message]) -> None:
        """Start a task that sends each of `replies`, or the error that they raise."""
        self.cancel(request_id)
        task = self._tasks[request_id] = asyncio.create_task(self._send_all(request_id, replies))
        task.add_done_callback(lambda _: self._tasks.get(request_id) is task and self._tasks.pop(request_id))

    def cancel(self, request_id: str) -> None:
        if task := self._tasks.get(request_id):
            task.cancel()

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _send_all(self, request_id: str, replies: AsyncGenerator[Message]) -> None:
        try:
            async with aclosing(replies):
                async for reply in replies:
                    self._send({"id": request_id, **reply})
        except Exception as error:  # noqa: BLE001 (the client must always receive a result)
            eli5_error = to_eli5_error(error)
            self._send({"id": request_id, "status": eli5_error.status, "body": eli5_error.as_json()})


async def stream_route_replies(
    core: Core, route_name: str, body: Body | Request, host: HostContext
) -> AsyncGenerator[Message]:
    if not get_route(route_name).is_streamed:
        yield {"status": 200, "body": await core.call(route_name, body, host)}
        return
    job = core.start(route_name, body, host)
    try:
        async for reply in stream_job_replies(job):
            yield reply
    finally:
        job.detach()


async def stream_job_replies(job: Job, start_index: int = 0) -> AsyncGenerator[Message]:
    await job.wait_until_started()
    async for batch in job.stream_batches(start_index):
        yield {"events": [{"event": name, "data": data} for name, data in batch]}
