"""`Eli5Widget`: the panel, inline in an ipywidgets layout."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

from ipywidgets import CallbackDispatcher, DOMWidget, widget_serialization  # type: ignore[import-untyped]
from traitlets import Dict, Instance, Unicode, Union

from .base_widget import BaseWidget
lazy from .request_handler import Permissions

WheelAction = Literal["explain", "translate", "critique", "summarize"]
Level = Literal["newcomer", "student", "expert"]


class CompletedAnswer(NamedTuple):
    """A completed answer, as reported by the page."""

    action: str
    text: str  # the highlight; empty for a question about all of the content
    question: str  # empty for the answer that opens a thread
    markdown: str


class Eli5Widget(BaseWidget):
    """Show text or another widget beside the panel, and make it highlightable.

    The model receives only `content`, unless `tools` or `live` is true.

    Args:
        content: Plain text, or any widget. Assign to the `content` trait to replace it.
        tools: Whether the model may read and search the notebook's directory, including the notebook.
        live: Whether to send the runtime values of the variables that a highlight names.
        language: The language of answers. Defaults to the visitor's locale.
        level: Overrides the `level` setting.
        **traits: Traits of `DOMWidget`, such as `layout`.
    """

    content = Union([Unicode(), Instance(DOMWidget)]).tag(
        sync=True,
        to_json=lambda content, widget: (
            {"text": content}
            if isinstance(content, str)
            else widget_serialization["to_json"](content, widget)
        ),
    )
    # The page uses this to choose a transport. Permissions never depend on a synced trait.
    _options = Dict().tag(sync=True)

    def __init__(
        self,
        content: str | DOMWidget = "",
        *,
        tools: bool = False,
        live: bool = False,
        language: str | None = None,
        level: Level | None = None,
        **traits: Any,
    ) -> None:
        if level is not None:
            _validate_choice("level", level, Level)
        self._tools, self._live = tools is True, live is True
        self._callbacks = CallbackDispatcher()
        self._is_rendered = False
        self._pending_command: dict[str, str] | None = None
        options = {"tools": self._tools, "live": self._live, "language": language, "level": level}
        super().__init__(content=content, _options=options, **traits)

    def explain(self, text: str = "", *, action: WheelAction = "explain") -> None:
        """Start a thread as if `text` were highlighted. An empty `text` means the entire content."""
        _validate_choice("action", action, WheelAction)
        self._send_command({"command": "explain", "action": action, "text": text})

    def ask(self, question: str) -> None:
        """Ask `question` about the entire content."""
        self._send_command({"command": "ask", "text": question})

    def stop(self) -> None:
        """Stop the running answer about a highlight. The partial answer is kept and marked as stopped."""
        self._send_command({"command": "stop", "text": ""})

    def on_answer(self, callback: Callable[[CompletedAnswer], object], remove: bool = False) -> None:
        """Register or remove `callback`, which receives each completed answer when the kernel is idle."""
        self._callbacks.register_callback(callback, remove=remove)

    def __repr__(self) -> str:
        return "Eli5Widget()"

    def _send_command(self, command: dict[str, str]) -> None:
        if not isinstance(command["text"], str):
            raise TypeError(f"The text or question must be a str, not {type(command['text']).__name__}.")
        if self._is_rendered:
            self.send(command)
        else:
            self._pending_command = command  # Voilà executes every cell before a page connects

    def _get_permissions(self) -> Permissions:
        return Permissions(is_author=False, tools=self._tools, live=self._live)

    def _handle_notification(self, notification: str, message: dict[str, Any]) -> None:
        if notification == "rendered":
            self._is_rendered = True
            if self._pending_command:
                self.send(self._pending_command)
            self._pending_command = None
        elif notification == "answered":
            self._callbacks(
                CompletedAnswer(*(str(message.get(name, "")) for name in CompletedAnswer._fields))
            )


def _validate_choice(name: str, value: object, literal_type: object) -> None:
    if value not in get_args(literal_type):
        choices = ", ".join(get_args(literal_type))
        raise ValueError(f"`{name}` must be one of {choices}, not {value!r}.")
