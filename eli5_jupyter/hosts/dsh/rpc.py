"""Remote procedure calls from the subprocess to the services in `plugin/services.js`.

Out: {call, service, arguments} and {call, cancel: true}.
In:  {call, value} any number of times, then {call, end: true} or {call, error: {code, message}}.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from itertools import count
from typing import Any

from ..relay import Message


class ServiceError(Exception):
    """An exception that one of DSH's services threw."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code)
        self.code, self.message = code, message


class RpcClient:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self._send = send
        self._call_ids = count()
        self._reply_queues: dict[int, asyncio.Queue[Message]] = {}

    def receive(self, message: Message) -> None:
        if reply_queue := self._reply_queues.get(message["call"]):
            reply_queue.put_nowait(message)

    async def stream(self, service: str, **arguments: object) -> AsyncGenerator[Any]:
        """Yield the values that `service` returns. Closing the generator aborts the call."""
        call_id = next(self._call_ids)
        reply_queue = self._reply_queues[call_id] = asyncio.Queue()
        self._send({"call": call_id, "service": service, "arguments": arguments})
        try:
            while "value" in (message := await reply_queue.get()):
                yield message["value"]
        finally:
            del self._reply_queues[call_id]
            self._send({"call": call_id, "cancel": True})
        if "error" in message:
            raise ServiceError(**message["error"])

    async def fetch(self, service: str, **arguments: object) -> Any:
        """Return the first value that `service` returns."""
        async with aclosing(self.stream(service, **arguments)) as values:
            return await anext(values)
