"""Apply a widget's permissions to a request from its page, and pass the request to this kernel's core."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell

from ...core.host_context import HostContext
from ...core.protocol import AskBody
from ...core.request import build_body_too_large_error, convert_body, parse_body
from ...core.routes import get_route
from ...errors import Eli5Error
from ..background import BackgroundCore, get_shared_core
from ..relay import Message, Relay, stream_route_replies
from .introspection.collector import collect_runtime_values
from .session import build_host_context, list_executed_cells

# Adds `cells` and `focus` to the body of a request whose page cannot access the notebook.
type AddCells = Callable[[InteractiveShell, HostContext, dict[str, Any]], None]

# The content of a visitor's page and their preferences. Any other field is dropped.
_VISITOR_FIELDS = (
    *("action", "text", "context", "contextId", "image", "cells", "focus", "question", "history"),
    *("answer", "quote", "locale", "language", "translate_to", "level", "retry", "details", "quick", "path"),
)
# These replace error messages that can contain the model's URL, a provider's response or a file name.
_VISITOR_ERROR_MESSAGES = frozendict(
    {
        403: "This page is private, so it is not sent to a model. Its author can change that.",
        404: "The request could not be served. If this continues, tell the page's author.",
        502: "The model failed. Retry; if it fails again, tell the page's author.",
        503: "No model is available. The page's author can choose one with: jupyter eli5 use",
        504: "The model took too long to answer. Retry.",
    }
)
_IDENTIFIER = re.compile(r"[^\W\d]\w*")


@dataclass(frozen=True)
class Permissions:
    is_author: bool  # may read the notebook, choose the model and allow data rows
    tools: bool
    live: bool


class RequestHandler:
    """Its methods run in the kernel's handler for a comm message, whose context the core's tasks inherit.

    Logs and warnings are therefore attributed to that message, and appear in no cell.
    """

    def __init__(self, send: Callable[[Message], None], add_cells: AddCells | None = None) -> None:
        self._send, self._add_cells = send, add_cells
        self._connection: tuple[BackgroundCore, Relay] | None = None

    def request(self, request_id: str, route_name: str, body_json: str, permissions: Permissions) -> None:
        """Start serving a request. A handler must always be given the same `permissions`."""
        background = get_shared_core()
        max_bytes = background.core.settings.get_max_body_bytes()
        if len(body_json.encode(errors="replace")) > max_bytes:
            raise build_body_too_large_error(max_bytes)
        body = parse_body(body_json)
        body.pop("keep", None)  # this transport cannot resume or stop a retained answer
        if route_name == "notebook" and permissions.is_author:
            self._send({"id": request_id, "status": 200, "body": _describe_notebook()})
            return
        if not permissions.is_author:
            if route_name == "notebook" or get_route(route_name).is_model_setup:
                raise Eli5Error(403, "Only this page's author can choose its model (with: jupyter eli5 use).")
            body = {name: body[name] for name in _VISITOR_FIELDS if name in body}
            body |= {"cells": body.get("cells") or [], "confined": not permissions.tools}
        host = HostContext()
        # A host such as marimo has widgets but no IPython.
        if get_route(route_name).has_request and (shell := get_ipython()):
            host = _add_kernel_state(shell, body, permissions, self._add_cells)
        host = replace(host, is_visitor=not permissions.is_author)
        # `%unload_ext` closes the shared core, and a widget may outlive it.
        if not self._connection or self._connection[0] is not background:
            send = self._send if permissions.is_author else lambda reply: self._send(_redact_errors(reply))
            self._connection = (background, Relay(send))
        replies = stream_route_replies(background.core, route_name, body, host)
        background.loop.call_soon_threadsafe(self._connection[1].send_replies, request_id, replies)

    def cancel(self, request_id: str) -> None:
        if self._connection:
            background, relay = self._connection
            background.loop.call_soon_threadsafe(relay.cancel, request_id)

    def close(self) -> None:
        if self._connection:
            background, relay = self._connection
            background.loop.call_soon_threadsafe(relay.close)


def _redact_errors(reply: Message) -> Message:
    """Return `reply` with each error message that a visitor may not see replaced."""
    if message := _VISITOR_ERROR_MESSAGES.get(reply.get("status", 200)):
        return reply | {"body": reply["body"] | {"error": message}}
    for event in reply.get("events", ()):
        if event["event"] == "error" and (message := _VISITOR_ERROR_MESSAGES.get(event["data"]["status"])):
            event["data"] = event["data"] | {"message": message}
    return reply


def _describe_notebook() -> dict[str, str]:
    """Return the notebook's name and its thread's storage key, for a page that cannot determine them."""
    shell = get_ipython()
    assert shell  # only `%load_ext` creates a widget with the author's permissions
    file = build_host_context(shell).file
    return {"name": file.name if file else "", "key": f"kernel:{file or os.getpid()}"}


def _add_kernel_state(
    shell: InteractiveShell, body: dict[str, Any], permissions: Permissions, add_cells: AddCells | None
) -> HostContext:
    """Add the cells and runtime values that the page could not collect to `body`; return the host context."""
    fields = convert_body({name: body.get(name) for name in ("path", "text", "context", "question")}, AskBody)
    # Only the page knows about a rename. It may supply the file's name, but never its directory.
    host = build_host_context(
        shell, PurePosixPath(fields.path or "").name, is_name_trusted=permissions.is_author
    )
    if add_cells:
        add_cells(shell, host, body)
    if body.get("contextId"):
        return host
    if body.get("cells") is None and host.file is None:
        body["cells"] = list_executed_cells(shell)
    if permissions.live and not body.get("live"):
        text = fields.text or ""
        body["live"] = live = collect_runtime_values(shell, [text, fields.context or ""], overview=not text)
        body.pop("noLive", None)
        if not (text or permissions.is_author):
            names = set(_IDENTIFIER.findall(fields.question or ""))
            live["overview"] = {name: value for name, value in live["overview"].items() if name in names}
    return host
