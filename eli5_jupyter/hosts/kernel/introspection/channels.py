"""The two transports for introspection requests. Neither executes code or uses a subshell."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

lazy from .collector import collect_runtime_values

COMM_TARGET = "eli5.live"
DEBUG_COMMAND = "eli5Live"


def register_channels(shell: InteractiveShell) -> Callable[[], None]:
    """Answer requests of the form `{code: [text], overview?}`, and return the function that unregisters."""
    cleanup = ExitStack()
    kernel = getattr(shell, "kernel", None)

    def on_comm_open(comm: Any, message: dict[str, Any]) -> None:
        comm.send(_handle_request(shell, message["content"].get("data")))
        comm.close()

    async def on_debug_request(request: dict[str, Any]) -> dict[str, Any]:
        reply = {"type": "response", "request_seq": request.get("seq"), "command": DEBUG_COMMAND}
        return reply | {"success": True, "body": _handle_request(shell, request.get("arguments"))}

    if comm_manager := getattr(kernel, "comm_manager", None):
        comm_manager.register_target(COMM_TARGET, on_comm_open)
        cleanup.callback(comm_manager.unregister_target, COMM_TARGET, on_comm_open)
    # A private API, but only the control thread can reply during an execution without side effects.
    handlers = getattr(getattr(kernel, "debugger", None), "static_debug_handlers", None)
    if isinstance(handlers, dict):
        handlers[DEBUG_COMMAND] = on_debug_request
        cleanup.callback(handlers.pop, DEBUG_COMMAND, None)
    return cleanup.close


def _handle_request(shell: InteractiveShell, request: object) -> dict[str, Any]:
    fields = request if isinstance(request, dict) else {}
    code = fields.get("code")
    snippets = [item for item in code if isinstance(item, str)] if isinstance(code, list) else []
    return collect_runtime_values(shell, snippets, fields.get("overview") is True)
