"""The mock model server for all products. It is also their HTTP proxy, and rejects proxied requests."""

import io
import json
from itertools import count

from tests.support.provider import ChatCompletionsHandler, Provider, Reply

_ANSWER_TEXT = (
    "It tests whether each error of the fit is related to the one before it, and near 2 they are not."
)


class MockModel(Provider):
    """Responds immediately in 21 chunks. Each answer starts with a unique marker, to rule out caching."""

    def __init__(self) -> None:
        super().__init__()
        self._server.RequestHandlerClass = _ProxyHandler
        self.rejected_requests: list[str] = []
        self._marker_numbers = count(1)
        self.default = lambda request: Reply(
            [self.create_marker(), *(f" {word}" for word in _ANSWER_TEXT.split())]
        )

    def create_marker(self) -> str:
        return f"ZQ{next(self._marker_numbers)}X"

    def __enter__(self) -> MockModel:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.rejected_requests:
            raise RuntimeError(
                f"A product sent external requests through the proxy: {self.rejected_requests}"
            )


class _ProxyHandler(ChatCompletionsHandler):
    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if self.path.startswith("/"):
            return True
        self.server.provider.rejected_requests.append(self.requestline)
        self.send_error(403)
        return False

    def do_GET(self) -> None:
        self._send_json(200, {"models": [], "data": [{"id": "mock"}, {"id": "scripted"}]})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if not json.loads(body).get("stream"):  # a peer product requests a chat title without streaming
            message = {"role": "assistant", "content": "A title"}
            self._send_json(200, {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
            return
        socket_reader, self.rfile = self.rfile, io.BytesIO(body)
        try:
            super().do_POST()
        finally:
            self.rfile = socket_reader
