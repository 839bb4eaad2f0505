"""A mock HTTP server with scripted responses, and builders for each provider's stream format."""

import asyncio
import json
import threading
from collections import deque
from contextlib import aclosing
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer

from eli5_jupyter.models.interface import Message, Prompt, TextDelta
from eli5_jupyter.models.registry import ModelRegistry
from eli5_jupyter.settings.schema import Eli5
from tests.support.provider import QuietHandler

KEY = "made-up-Zq81xKp40TnV7wLs3Hd9"
PROMPT = Prompt("Be plain.", [Message("user", "What is a mean?")], 100)


@dataclass
class RawResponse:
    chunks: list  # bytes; or None to drop the connection, or an event to wait for
    status: int = 200
    headers: dict = field(default_factory=lambda: {"content-type": "text/event-stream"})


@dataclass
class RecordedRequest:
    method: str
    path: str
    headers: dict
    body: object
    port: int


def build_sse_response(*events):
    return RawResponse(
        [
            f"data: {event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)}\n\n".encode()
            for event in events
        ]
    )


def build_json_response(body, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return RawResponse([json.dumps(body).encode()], status, {"content-type": "application/json", **headers})


def build_error_response(status, message, retry_after="0", **fields):
    return build_json_response({"error": {"message": message, **fields}}, status, retry_after=retry_after)


def build_delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def build_hello_response(provider):
    """Return a complete response in the protocol of `provider`."""
    if provider in ("openai", "azure"):
        return build_sse_response(
            {"type": "response.output_text.delta", "delta": "Hello"},
            {"type": "response.completed", "response": {}},
        )
    if provider == "anthropic":
        return build_sse_response(
            *build_block_events(0, {"type": "text", "text": ""}, {"text": "Hello"}),
            *build_anthropic_end("end_turn"),
        )
    return build_sse_response(build_delta(content="Hello"), build_delta("stop"), "[DONE]")


def build_block_events(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": piece} for piece in deltas)


def build_anthropic_end(reason, **usage):
    return {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}, {
        "type": "message_stop"
    }


class MockServer:
    """Serves `pages` by path. Other POSTs consume the queued replies, the last of which repeats."""

    def __init__(self, tls=None):
        self.pages, self.replies, self.requests = {}, deque(), []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock_server = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def queue_replies(self, *replies):
        self.replies = deque(replies)

    @property
    def bodies(self):
        return [request.body for request in self.requests if request.body and "stream" in request.body]

    def build_settings(self, provider="openai-compatible", **values):
        return Eli5(**{"provider": provider, "base_url": self.url, "model": "m", "api_key": KEY, **values})


class _Handler(QuietHandler):
    def do_GET(self):
        mock_server, data = (
            self.server.mock_server,
            self.rfile.read(int(self.headers.get("content-length", 0))),
        )
        headers = {name.lower(): value for name, value in self.headers.items()}
        mock_server.requests.append(
            RecordedRequest(
                self.command, self.path, headers, json.loads(data or "null"), self.client_address[1]
            )
        )
        reply = mock_server.pages.get(self.path.partition("?")[0])
        if reply is None and self.command == "POST" and mock_server.replies:
            reply = mock_server.replies.popleft() if len(mock_server.replies) > 1 else mock_server.replies[0]
        if callable(reply):
            reply = reply(headers)
        self._send_reply(reply or build_json_response({}, 404))

    do_POST = do_HEAD = do_GET

    def _send_reply(self, reply):
        self.send_response(reply.status)
        is_sized = "content-length" in reply.headers
        for name, value in (reply.headers | ({} if is_sized else {"transfer-encoding": "chunked"})).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [*reply.chunks, b""] if self.command != "HEAD" else ():
            if chunk is None:
                raise ConnectionResetError
            if isinstance(chunk, threading.Event):
                chunk.wait(60)
            else:
                self.wfile.write(chunk if is_sized else b"%x\r\n%s\r\n" % (len(chunk), chunk))


class ModelClient:
    """One `ModelRegistry` on one event loop, for synchronous tests."""

    def __init__(self):
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self.registry = ModelRegistry()

    def close(self):
        with self._runner:
            self.run(self.registry.aclose())

    def collect(self, generator):
        async def collect():
            async with aclosing(generator):
                return [item async for item in generator]

        return self.run(collect())

    def ask(self, settings, prompt=PROMPT):
        """Return the text and the `Finish` event."""
        *texts, finish = self.collect(self.registry.open(settings).stream(prompt))
        assert all(isinstance(text, TextDelta) for text in texts)
        return "".join(text.text for text in texts), finish

    def get_capabilities(self, settings):
        return self.run(self.registry.open(settings).get_capabilities())
