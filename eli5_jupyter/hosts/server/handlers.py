"""The HTTP handlers."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.auth.identity import IdentityProvider
from jupyter_server.base.handlers import APIHandler
from tornado import web
from tornado.iostream import StreamClosedError

from ...errors import Eli5Error, to_eli5_error
from ...settings.loader import SettingsLoader
lazy from ...core.host_context import HostContext
lazy from ...core.job import Job
lazy from ...core.request import Request, build_body_too_large_error, parse_body, parse_event_index
lazy from ...core.routes import get_route
lazy from .service import Service

# A key of the page config. While it is true, a page calls `health` first, to avoid an `ask` that would fail.
NEEDS_MODEL_KEY = "eli5NeedsModel"
_EVENT_STREAM_TYPE = "text/event-stream; charset=utf-8"
_MAX_INLINE_PARSE_BYTES = 200_000  # a larger body is parsed in a worker thread


class _BaseHandler(APIHandler):
    auth_resource = "eli5"

    def initialize(
        self, settings_loader: SettingsLoader, get_service: Callable[[], Awaitable[Service]]
    ) -> None:
        self._settings_loader, self._get_service = settings_loader, get_service
        self._task: asyncio.Future[None] | None = None
        self._is_disconnected = False

    @property
    def _username(self) -> str:
        # Jupyter's token and password logins give each browser a random name, but have only one user.
        is_single_user = type(self.identity_provider).__module__ == IdentityProvider.__module__
        return "" if is_single_user else self.current_user.username

    def on_connection_close(self) -> None:
        self._is_disconnected = True
        if self._task:
            self._task.cancel()
        super().on_connection_close()

    async def _run_cancellable(self, respond: Callable[[Service], Awaitable[None]]) -> None:
        """Run `respond` until it returns or the client disconnects. Send an exception as its status."""
        try:
            service = await self._get_service()
            if not self._is_disconnected:
                self._task = asyncio.ensure_future(respond(service))
                await self._task
        except asyncio.CancelledError, StreamClosedError:
            return
        except Exception as error:  # noqa: BLE001 (Tornado's own handler would log the user's text)
            eli5_error = to_eli5_error(error)
            self.set_status(eli5_error.status)
            self.finish(json.dumps(eli5_error.as_json()))

    async def _stream_events(self, job: Job, start_index: int = 0) -> None:
        await job.wait_until_started()
        model_id = "/".join(job.meta.get(name, "") for name in ("provider", "model"))
        self.set_header("Content-Type", _EVENT_STREAM_TYPE)
        self.set_header("Cache-Control", "no-store")
        self.set_header("X-Accel-Buffering", "no")
        self.set_header("X-Eli5-Model", quote(model_id, safe="/:@+", errors="replace"))
        self.set_header("X-Eli5-Prompt", job.meta.get("prompt", ""))
        async with aclosing(job.stream_batches(start_index)) as batches:
            async for batch in batches:
                lines = "".join(f"event: {name}\ndata: {json.dumps(data)}\n\n" for name, data in batch)
                self.write(lines or ": still working\n\n")
                await self.flush()
        self.finish(set_content_type=_EVENT_STREAM_TYPE)


class HealthHandler(_BaseHandler):
    _track_activity = False  # polling must not prevent an idle server from being culled

    @web.authenticated
    @authorized
    async def get(self) -> None:
        async def respond(service: Service) -> None:
            self.finish(json.dumps(await service.core.call("health", {}, HostContext())))

        await self._run_cancellable(respond)


@web.stream_request_body
class RouteHandler(_BaseHandler):
    """Receives the body in chunks, so that an oversize body is never held in memory."""

    async def prepare(self) -> None:  # type: ignore[override]
        self._chunks: list[bytes] = []
        self._received_bytes = self._max_bytes = 0
        self._prepare_error: web.HTTPError | None = None
        try:
            await super().prepare()
        except web.HTTPError as error:
            if self.request.method != "POST":
                raise
            # Responding before the body is read resets the connection, so the client may see no status.
            self._prepare_error = error
        else:
            self._max_bytes = self._settings_loader.get_max_body_bytes() if self.current_user else 0

    def data_received(self, chunk: bytes) -> None:
        self._received_bytes += len(chunk)
        if self._received_bytes <= self._max_bytes:
            self._chunks.append(chunk)

    @web.authenticated
    @authorized
    async def post(self, route_name: str) -> None:
        if self._prepare_error:
            raise self._prepare_error

        async def respond(service: Service) -> None:
            route, core = get_route(route_name), service.core
            body: dict[str, Any] | Request = await self._read_body()
            host = HostContext()
            if route.has_request:
                body = core.parse_request(route_name, body)
                await self._check_contents_access(body)
                host = service.build_host_context(body, self._username)
            if not route.is_streamed:
                self.finish(json.dumps(await core.call(route_name, body, host)))
                return
            job = core.start(route_name, body, host)
            if route_name == "ask":
                self.settings["page_config_data"][NEEDS_MODEL_KEY] = False
            try:
                await self._stream_events(job)
            finally:
                job.detach()

        await self._run_cancellable(respond)

    async def _read_body(self) -> dict[str, Any]:
        if self._received_bytes > self._max_bytes:
            raise build_body_too_large_error(self._max_bytes)
        data = b"".join(self._chunks)
        if len(data) < _MAX_INLINE_PARSE_BYTES:
            return parse_body(data)
        return await asyncio.to_thread(parse_body, data)

    async def _check_contents_access(self, request: Request) -> None:
        if request.body.path is not None:
            is_authorized = self.authorizer.is_authorized(self, self.current_user, "read", "contents")
            if not await ensure_async(is_authorized):
                raise Eli5Error(403, "You may not read files on this server. Ask without `path`.")


class AnswerHandler(_BaseHandler):
    @web.authenticated
    @authorized
    async def get(self, answer_id: str) -> None:
        async def respond(service: Service) -> None:
            start_index = parse_event_index(self.get_query_argument("from", "0"))
            await self._stream_events(service.core.retained_jobs.get(self._username, answer_id), start_index)

        await self._run_cancellable(respond)

    @web.authenticated
    @authorized
    async def delete(self, answer_id: str) -> None:
        async def respond(service: Service) -> None:
            service.core.retained_jobs.get(self._username, answer_id).stop()
            self.finish(json.dumps({"ok": True}))

        await self._run_cancellable(respond)
