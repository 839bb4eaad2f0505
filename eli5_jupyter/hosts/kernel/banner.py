"""The one-line widget of `%load_ext`. It mounts the front end with the author's permissions."""

from collections.abc import Callable
from typing import Any

from .base_widget import BaseWidget
lazy from .request_handler import Permissions


class Banner(BaseWidget):
    def __init__(self, on_framed: Callable[[], None]) -> None:
        """`on_framed` is called when the page reports that it renders this widget in a frame."""
        self._on_framed = on_framed
        super().__init__()

    def __repr__(self) -> str:
        return "✦ eli5-jupyter is loaded."

    def _get_permissions(self) -> Permissions:
        return Permissions(is_author=True, tools=True, live=True)

    def _handle_notification(self, notification: str, message: dict[str, Any]) -> None:
        if notification == "framed":
            self._on_framed()
