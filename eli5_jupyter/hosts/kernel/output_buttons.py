"""A ✦ button under each cell's outputs, for front ends that render outputs in frames (VS Code, Colab).

There the banner of `%load_ext` cannot access any other output, so the kernel displays a widget for each cell.
"""

from base64 import b64encode
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.display import display
from traitlets import Unicode

from ...core.host_context import HostContext
from ...notebook.model import Output
from .base_widget import BaseWidget
from .session import ELI5_LINE_MAGIC, RawCell, get_history_outputs, list_executed_cells
lazy from ...core.protocol import AskBody
lazy from ...core.request import convert_body
lazy from .introspection.collector import collect_runtime_values
lazy from .notebook_cells import format_error_line, insert_executed_cell, load_cells
lazy from .request_handler import Permissions, RequestHandler

type RawOutput = dict[str, Any]

_MAX_BUTTONS = 100  # an older button is closed, which releases its cell's outputs
_MAX_DISPLAYS = 10  # of one cell
_MAX_QUOTE_CHARS = 200
_IMAGE_TYPES = ("image/png", "image/jpeg")
_RECORDED_TYPES = ("text/plain", "text/markdown", "text/latex", "text/html", *_IMAGE_TYPES)
_WIDGET_VIEW_TYPE = "application/vnd.jupyter.widget-view+json"


class OutputButton(BaseWidget):
    """Asks about one execution of a cell, with the author's permissions."""

    # "error", "image" or "output": the kind of the cell's last output, which the button explains.
    _output_kind = Unicode().tag(sync=True)

    def __init__(self, cell: RawCell) -> None:
        self._cell, self._last_output = cell, Output(cell["outputs"][-1])
        output = self._last_output
        super().__init__(
            _output_kind="error" if output.is_error else "image" if output.is_image else "output"
        )

    def __repr__(self) -> str:
        return "✦ eli5-jupyter button"

    def _get_permissions(self) -> Permissions:
        return Permissions(is_author=True, tools=True, live=True)

    def _create_request_handler(self) -> RequestHandler:
        return RequestHandler(self.send, self._add_cells)

    def _handle_request(self, request_id: str, message: dict[str, Any]) -> None:
        if message.get("route") != "quote":
            super()._handle_request(request_id, message)
            return
        output = self._last_output
        quote = format_error_line(output.raw) if output.is_error else output.text.strip()
        quote = f"{quote[:_MAX_QUOTE_CHARS]}…" if len(quote) > _MAX_QUOTE_CHARS else quote
        self.send({"id": request_id, "status": 200, "body": {"quote": quote}})

    def _add_cells(self, shell: InteractiveShell, host: HostContext, body: dict[str, Any]) -> None:
        """Add the notebook's cells to `body`, and replace the page's `focus` with a location in this cell."""
        fields = convert_body({name: body.get(name) for name in ("text", "focus")}, AskBody)
        cells, _ = load_cells(host, list_executed_cells(shell))
        outputs, text = self._cell["outputs"], fields.text or ""
        focus: dict[str, Any] = {"cell": insert_executed_cell(self._cell, cells)}
        if fields.focus and fields.focus.whole:
            focus |= {"output": len(outputs) - 1, "whole": True}
            text = format_error_line(outputs[-1]) if self._last_output.is_error else ""
            body |= {"text": text, "image": _build_image_url(self._last_output)}
        elif text:
            indexes = [index for index, output in enumerate(outputs) if text in Output(output).text]
            before = fields.focus.before if fields.focus else None
            focus = focus | {"output": indexes[-1], "before": before} if indexes else {}
        if "output" in focus:
            body["live"] = collect_runtime_values(shell, [text, self._cell["source"]])
        # `focus` refers to these cells, not to those that `contextId` identifies.
        body |= {"cells": cells, "focus": focus or None, "contextId": None}


def _build_image_url(output: Output) -> str | None:
    """Return the data URL of the PNG or JPEG image in `output`, if it has one."""
    images = ((name, "".join(output.data(name).split())) for name in _IMAGE_TYPES)
    return next((f"data:{name};base64,{data}" for name, data in images if data), None)


def _convert_bundle(bundle: Mapping[str, Any]) -> list[RawOutput]:
    """Return the MIME `bundle` as a list of one output, or of none if it is a widget or has no known type."""
    data = {
        name: b64encode(value).decode() if isinstance(value, bytes) else value
        for name, value in bundle.items()
        if name in _RECORDED_TYPES
    }
    return [{"output_type": "display_data", "data": data}] if data and _WIDGET_VIEW_TYPE not in bundle else []


def _collect_outputs(history: Any, execution_count: int, displays: deque[RawOutput]) -> list[RawOutput]:
    """Return the streams, the result, `displays` and the error of an execution."""
    outputs = get_history_outputs(history, execution_count)
    # `get_history_outputs` has only the plain text of a result.
    entries = history.outputs.get(execution_count, ())
    results = [entry.bundle for entry in entries if entry.output_type == "execute_result"]
    return [
        *(output for output in outputs if output["output_type"] == "stream"),
        *(output for bundle in results for output in _convert_bundle(bundle)),
        *displays,
        *(output for output in outputs if output["output_type"] == "error"),
    ]


def install_output_buttons(shell: InteractiveShell) -> Callable[[], None]:
    """Display a button after each cell that has outputs. Return the function that uninstalls the hooks."""
    displays: deque[RawOutput] = deque(maxlen=_MAX_DISPLAYS)  # IPython's history omits `display_data`
    buttons: deque[OutputButton] = deque()

    def record_display(message: dict[str, Any]) -> dict[str, Any]:
        if message["msg_type"] == "clear_output":
            displays.clear()
        elif message["msg_type"] == "display_data":
            displays.extend(_convert_bundle(message["content"]["data"]))
        return message

    def close_buttons(retained_count: int) -> None:
        while len(buttons) > retained_count:
            button = buttons.popleft()
            button.layout.close()
            button.close()

    def display_button(result: ExecutionResult | None) -> None:
        if not (result and result.info and result.execution_count):
            return
        source, execution_count = result.info.raw_cell or "", result.execution_count
        if ELI5_LINE_MAGIC.search(source) or source.lstrip().startswith("%%eli5"):
            return
        if outputs := _collect_outputs(shell.history_manager, execution_count, displays):
            cell = {"source": source, "execution_count": execution_count, "outputs": outputs}
            buttons.append(OutputButton(cell))
            display(buttons[-1])  # type: ignore[no-untyped-call]
            close_buttons(_MAX_BUTTONS)

    publisher: Any = shell.display_pub
    callbacks: dict[str, Any] = {"pre_run_cell": lambda _: displays.clear(), "post_run_cell": display_button}
    publisher.register_hook(record_display)
    for event, callback in callbacks.items():
        shell.events.register(event, callback)

    def uninstall_hooks() -> None:
        publisher.unregister_hook(record_display)
        for event, callback in callbacks.items():
            shell.events.unregister(event, callback)
        close_buttons(0)

    return uninstall_hooks
