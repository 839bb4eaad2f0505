"""A scripted Chat Completions server on a loopback port."""

import json
import select
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RESET = object()  # a step that aborts the connection


@dataclass
class Reply:
    """A scripted response.

    Each of `steps` is a text chunk, a delay in seconds, a `threading.Event` to wait for, or raw bytes.
    """

    steps: list = field(default_factory=lambda: ["A plain ", "answer."])
    calls: list = field(default_factory=list)  # (tool name, arguments)
    finish: str | None = "stop"  # None ends the stream without a finish reason
    status: int = 200
    error: object = None  # the JSON body when `status` is not 200
    headers: dict = field(default_factory=dict)


class Provider:
    """Serves `queue` in order, then `default`: a `Reply`, or a function from a request to a `Reply`."""

    def __init__(self):
        self.reset()
        self._server = _Server(("127.0.0.1", 0), ChatCompletionsHandler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.queue = deque()
        self.default = Reply()
        self.requests = []
        self.request_headers = []
        self.client_disconnected = threading.Event()  # set when a client disconnects mid-response

    def queue_reply(self, *steps, **options):
        self.queue.append(Reply(list(steps), **options))

    def get_prompt_text(self, index=-1):
        """Return the concatenated message text of `requests[index]`."""
        return "\n".join(
            _extract_text(message.get("content")) for message in self.requests[index]["messages"]
        )

    @property
    def variables(self):
        return {"ELI5_PROVIDER": "openai-compatible", "ELI5_BASE_URL": self.url, "ELI5_MODEL": "scripted"}

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _extract_text(content):
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class QuietHandler(BaseHTTPRequestHandler):
    """A keep-alive handler that disables logging and ignores client disconnects."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True


class ChatCompletionsHandler(QuietHandler):
    def do_GET(self):
        if self.path.endswith("/models"):
            self._send_json(200, {"data": [{"id": "scripted"}]})
        else:
            self._send_json(404, {})

    def do_POST(self):
        provider = self.server.provider
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.endswith("/chat/completions"):
            self._send_json(404, {})
            return
        provider.requests.append(request)
        provider.request_headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = provider.queue.popleft() if provider.queue else provider.default
        reply = reply(request) if callable(reply) else reply
        if reply.status != 200:
            self._send_json(
                reply.status, reply.error or {"error": {"message": "scripted failure"}}, reply.headers
            )
            return
        abandoned = provider.client_disconnected
        try:
            self._stream(reply)
        except ConnectionError:
            abandoned.set()
            raise

    def _send_json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, reply):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for step in reply.steps:
            if isinstance(step, str):
                self._send_delta({"content": step})
            elif step is RESET:
                raise ConnectionAbortedError
            elif isinstance(step, bytes):
                self._write(step)
            else:
                self._wait(step)
        for index, (name, arguments) in enumerate(reply.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            call = {"index": index, "id": f"call_{index}", "function": {"name": name, "arguments": text}}
            self._send_delta({"tool_calls": [call]})
        if reply.finish:
            finish = "tool_calls" if reply.calls else reply.finish
            self._send_delta({}, finish, usage={"prompt_tokens": 100, "completion_tokens": 20})
            self._write(b"data: [DONE]\n\n")
        self._write(b"")

    def _wait(self, step):
        is_event = isinstance(step, threading.Event)
        deadline = time.monotonic() + (120 if is_event else step)
        while (remaining_s := deadline - time.monotonic()) > 0 and not (is_event and step.is_set()):
            # The client sends no data after its request, so a readable socket indicates EOF.
            if select.select([self.connection], [], [], min(remaining_s, 0.02))[0]:
                raise ConnectionResetError

    def _send_delta(self, delta, finish=None, **extra):
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **extra}
        self._write(f"data: {json.dumps(chunk)}\n\n".encode())

    def _write(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
