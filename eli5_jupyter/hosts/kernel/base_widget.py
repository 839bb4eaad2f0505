"""The base class of the widgets: the front-end loader, and RPC to the core over custom messages.

Questions and answers are sent only as custom messages, because "Save Widget State" writes every synced
trait into the notebook. The message format is that of `hosts.relay`, with each body as a JSON string.
"""

from pathlib import Path
from typing import Any

from anywidget import AnyWidget

from ...errors import to_eli5_error
lazy from .request_handler import Permissions, RequestHandler

_STATIC_DIRECTORY = Path(__file__).parents[2] / "static" / "labextension" / "static"
_BUNDLE_NAMES = ("widget", "panel", "diagram", "maths", "colours", "diff", "setup", "messages-zh")


class BaseWidget(AnyWidget):
    _esm = _STATIC_DIRECTORY / "widget-loader.js"

    def __init__(self, **traits: Any) -> None:
        self._request_handler: RequestHandler | None = None
        super().__init__(**traits)
        self.on_msg(self._handle_message)

    def close(self) -> None:
        # ipywidgets also closes a widget whose constructor raised.
        if handler := getattr(self, "_request_handler", None):
            handler.close()
        super().close()

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Ignore `sync_data`: a page must not modify any trait."""

    def _create_request_handler(self) -> RequestHandler:
        return RequestHandler(self.send)

    def _get_permissions(self) -> Permissions:
        """Return the permissions of the page that renders this widget."""
        raise NotImplementedError

    def _handle_notification(self, notification: str, message: dict[str, Any]) -> None:
        """Handle a message that has no request ID and gets no reply."""

    def _handle_message(self, _widget: object, message: object, _buffers: object) -> None:
        if not isinstance(message, dict):
            return
        request_id = message.get("id")
        if not isinstance(request_id, str):
            self._handle_notification(str(message.get("notification")), message)
            return
        try:
            self._handle_request(request_id, message)
        except Exception as error:  # noqa: BLE001 (IPython would store it in `sys.last_exc`)
            eli5_error = to_eli5_error(error)
            self.send({"id": request_id, "status": eli5_error.status, "body": eli5_error.as_json()})

    def _handle_request(self, request_id: str, message: dict[str, Any]) -> None:
        route, body = str(message.get("route")), message.get("body")
        if message.get("cancel"):
            if self._request_handler:
                self._request_handler.cancel(request_id)
        elif route == "ping":
            self.send({"id": request_id, "status": 200, "body": {}})
        elif route == "bundle" and body in _BUNDLE_NAMES:
            self.send({"id": request_id, "status": 200}, [(_STATIC_DIRECTORY / f"{body}.js").read_bytes()])
        else:
            self._request_handler = self._request_handler or self._create_request_handler()
            self._request_handler.request(request_id, route, str(body), self._get_permissions())
