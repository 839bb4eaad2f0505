"""A mock API gateway that holds the provider key and enforces a request quota for each student key."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2 as httpx

PROVIDER_KEY = "real-key-of-the-school"
QUOTA_MESSAGE = "You have asked today's 50 questions."


class Gateway(ThreadingHTTPServer):
    """A context manager. `remaining_requests` maps each student key to its remaining quota."""

    def __init__(self, provider):
        super().__init__(("127.0.0.1", 0), _GatewayHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.remaining_requests = {}
        self.upstream = httpx.Client(
            base_url=provider.url,
            headers={"authorization": f"Bearer {PROVIDER_KEY}"},
            trust_env=False,
            timeout=60,
        )
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.upstream.close()


class _GatewayHandler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        key, remaining_requests = (
            self.headers.get("authorization", "").removeprefix("Bearer "),
            self.server.remaining_requests,
        )
        if key not in remaining_requests:
            self._send_error_response(401, f"The key {key} is not enrolled.", "invalid_api_key")
        elif not remaining_requests[key]:
            self._send_error_response(429, QUOTA_MESSAGE, "insufficient_quota")
        else:
            remaining_requests[key] -= 1
            self._forward_request(body)

    def _forward_request(self, body):
        path = self.path.removeprefix("/v1/")
        with self.server.upstream.stream("POST", path, content=body) as response, suppress(ConnectionError):
            self._send_headers(response.status_code, response.headers["content-type"])
            for chunk in response.iter_bytes():
                self.wfile.write(chunk)

    def _send_error_response(self, status, message, code):
        self._send_headers(status, "application/json")
        self.wfile.write(json.dumps({"error": {"message": message, "code": code}}).encode())

    def _send_headers(self, status, content_type):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
