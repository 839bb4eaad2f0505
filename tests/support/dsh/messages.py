"""A scripted provider for the `/v1/messages` protocol, which DSH's built-in provider uses.

This is the only protocol over which DSH uploads a session log and records the upload in it.
"""

import json
from uuid import uuid4

from tests.support.provider import ChatCompletionsHandler, Provider

STOP_REASONS = {"stop": "end_turn", "length": "max_tokens"}


class Thinking(dict):
    """A reasoning block in a scripted reply."""

    def __init__(self, text):
        super().__init__(type="thinking", thinking=text, signature="signed")


class MessagesProvider(Provider):
    def __init__(self):
        super().__init__()
        self._server.RequestHandlerClass = _MessagesHandler

    def get_request_json(self, index=-1):
        """Return the request at `index` as JSON text."""
        return json.dumps(self.requests[index], ensure_ascii=False)


class _MessagesHandler(ChatCompletionsHandler):
    def do_POST(self):
        if self.path.endswith("/v1/messages"):
            self.path = "/chat/completions"
            super().do_POST()
        else:
            self.close_connection = True
            self._send_json(404, {})

    def _stream(self, reply):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        self._index = -1
        self._send_event(
            "message_start", message={"usage": {"input_tokens": 100, "cache_read_input_tokens": 30}}
        )
        for step in reply.steps:
            if isinstance(step, Thinking):
                self._start_block(step)
        self._start_block({"type": "text", "text": ""})
        for step in reply.steps:
            if isinstance(step, str):
                self._send_block_delta(type="text_delta", text=step)
            elif not isinstance(step, Thinking):
                self._wait(step)
        for name, arguments in reply.calls:
            self._start_block({"type": "tool_use", "id": f"call_{uuid4().hex}", "name": name, "input": {}})
            self._send_block_delta(type="input_json_delta", partial_json=json.dumps(arguments))
        if reply.finish:
            reason = "tool_use" if reply.calls else STOP_REASONS[reply.finish]
            self._send_event("content_block_stop", index=self._index)
            self._send_event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
            self._send_event("message_stop")
        self._write(b"")

    def _start_block(self, block):
        if self._index >= 0:
            self._send_event("content_block_stop", index=self._index)
        self._index += 1
        self._send_event("content_block_start", index=self._index, content_block=block)

    def _send_block_delta(self, **delta):
        self._send_event("content_block_delta", index=self._index, delta=delta)

    def _send_event(self, event_type, **data):
        self._write(f"event: {event_type}\ndata: {json.dumps({'type': event_type, **data})}\n\n".encode())
