"""A real ipykernel, driven through the same messages as a notebook front end."""

import json
from uuid import uuid4

from jupyter_client import KernelManager

from tests.support.server import build_isolated_environment

TIMEOUT_S = 60
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Kernel:
    """A context manager. `iopub_messages` accumulates every IOPub message received."""

    def __init__(self, directory, **variables):
        self.root, self.iopub_messages = directory / "root", []
        for path in (self.root, directory / "home"):
            path.mkdir(exist_ok=True)
        self._environment = build_isolated_environment(
            directory / "home", ELI5_CACHE_ENTRIES="0", **variables
        )

    def __enter__(self):
        self.manager = KernelManager()
        self.manager.start_kernel(cwd=self.root, env=self._environment)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT_S)
        return self

    def __exit__(self, *_):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def wait_for_message(self, predicate):
        """Return the next IOPub message that satisfies `predicate`."""
        while True:
            self.iopub_messages.append(self.client.get_iopub_msg(timeout=TIMEOUT_S))
            if predicate(self.iopub_messages[-1]):
                return self.iopub_messages[-1]

    def start_execution(self, code):
        return self.client.execute(code, stop_on_error=False)

    def wait_for_execution(self, message_id):
        self.wait_for_message(
            lambda message: (
                _get_parent_id(message) == message_id and message["content"].get("execution_state") == "idle"
            )
        )
        return Outputs(message for message in self.iopub_messages if _get_parent_id(message) == message_id)

    def run(self, code):
        return self.wait_for_execution(self.start_execution(code))

    def send_comm_message(self, widget, method="custom", **data):
        content = {"comm_id": widget, "data": {"method": method, **data}}
        self.client.shell_channel.send(self.client.session.msg("comm_msg", content))

    def send_request(self, widget, route, **body):
        request_id = uuid4().hex
        self.send_comm_message(widget, content={"id": request_id, "route": route, "body": json.dumps(body)})
        return request_id

    def wait_for_reply(self, request_id):
        """Return the final reply to `request_id`: one with `status`, or with a `done` or `error` event."""

        def is_final_reply(message):
            reply = message["content"].get("data", {}).get("content", {})
            terminal_events = [
                event for event in reply.get("events", []) if event["event"] in ("done", "error")
            ]
            return reply.get("id") == request_id and ("status" in reply or terminal_events)

        return self.wait_for_message(is_final_reply)["content"]["data"]["content"]

    def call_route(self, widget, route, **body):
        return self.wait_for_reply(self.send_request(widget, route, **body))


def _get_parent_id(message):
    return message["parent_header"].get("msg_id")


class Outputs(list):
    """The IOPub messages of one cell execution."""

    def _get_contents(self, *message_types):
        return [message["content"] for message in self if message["msg_type"] in message_types]

    @property
    def stream_text(self):
        return "".join(content["text"] for content in self._get_contents("stream"))

    @property
    def errors(self):
        return [content["ename"] for content in self._get_contents("error")]

    @property
    def last_mime_bundle(self):
        """The last displayed MIME bundle."""
        bundles = self._get_contents("display_data", "update_display_data", "execute_result")
        return bundles[-1]["data"] if bundles else {}

    @property
    def widget(self):
        return self.last_mime_bundle[WIDGET_VIEW]["model_id"]
