"""Serve the core's routes in DSH: about a conversation, with DSH's model, and without model setup."""

import asyncio
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from ...core.host_context import HostContext
from ...core.request import Request, build_body_too_large_error, parse_body, parse_event_index
from ...core.routes import ROUTES
from ...core.service import Core
from ...errors import Eli5Error
from ...masking.masker import Masker
from ...prompts.languages import is_chinese
from ..relay import Message, stream_job_replies, stream_route_replies
from .conversation import Conversation, build_conversation_snapshot
from .model import DshModel, get_image_id
from .rpc import RpcClient
from .session import Json, Session

PLUGIN_CONFIG_KEYS = ("python", "provider", "model")  # any other key in the plugin's config is a setting
_ANSWER_PATH = re.compile(r"answers/([\w-]+)(?:\?from=(.*))?", re.ASCII)


class Router:
    def __init__(self, core: Core, rpc: RpcClient, plugin_config: Json, secrets: Sequence[str]) -> None:
        self._core, self._rpc, self._plugin_config, self._secrets = core, rpc, plugin_config, secrets

    async def stream_replies(self, request_id: str, method: str, path: str) -> AsyncGenerator[Message]:
        """Yield the replies in `Relay`'s format, then `{end: true}`. `path` is the part after `/eli5/`."""
        async with aclosing(await self._dispatch(request_id, method, path)) as replies:
            async for reply in replies:
                yield reply
        yield {"end": True}

    async def _dispatch(self, request_id: str, method: str, path: str) -> AsyncGenerator[Message]:
        if method == "POST" and (route := ROUTES.get(path)) and not route.is_model_setup:
            body = await self._read_body(request_id)
            if not route.has_request:
                return stream_route_replies(self._core, path, body, HostContext())
            request = self._core.parse_request(path, body)
            return stream_route_replies(self._core, path, request, await self._build_host_context(request))
        if method == "GET" and path == "health":
            model = self._build_model(await self._rpc.fetch("defaultRoute"), {})
            return stream_route_replies(self._core, path, {}, HostContext(model=model))
        if method in ("GET", "DELETE") and (match := _ANSWER_PATH.fullmatch(path)):
            return self._serve_retained_answer(method, match[1], parse_event_index(match[2] or "0"))
        raise Eli5Error(404, f"There is no route {method} {path[:80]!r} in DSH, where DSH's model answers.")

    async def _serve_retained_answer(
        self, method: str, answer_id: str, start_index: int
    ) -> AsyncGenerator[Message]:
        job = self._core.retained_jobs.get("", answer_id)
        if method == "DELETE":
            job.stop()
            yield {"status": 200, "body": {"ok": True}}
        else:
            async for reply in stream_job_replies(job, start_index):
                yield reply

    async def _read_body(self, request_id: str) -> dict[str, Any]:
        max_bytes = self._core.settings.get_current().max_body_bytes
        text = await self._rpc.fetch("body", id=request_id, limit=max_bytes)
        if text is None:
            raise build_body_too_large_error(max_bytes)
        return await asyncio.to_thread(parse_body, text)

    async def _build_host_context(self, request: Request) -> HostContext:
        """The body only identifies the conversation. Its directory, messages and model come from DSH."""
        endpoint, conversation = await self._rpc.fetch("defaultRoute"), Conversation()
        root, images = None, dict[str, Json]()
        if session_id := request.body.session:
            needs_messages = request.action.is_notebook_wide or bool(request.image)
            session = await Session.fetch(self._rpc, session_id, needs_messages)
            conversation = await asyncio.to_thread(session.build_conversation, endpoint)
            endpoint, root = session.endpoint or endpoint, session.root
            image_id = request.image and get_image_id(request.image.base64)
            images = {key: block for key, block in session.get_image_blocks().items() if key == image_id}
        elif request.action.is_notebook_wide:
            raise Eli5Error(400, "The question is about no conversation. Put its id in `session`.")
        return HostContext(
            root=root,
            secrets=self._secrets,
            model=self._build_model(endpoint, images),
            truncates_long_text=bool(request.body.in_message),
            subject="conversation",
            build_snapshot=partial(
                build_conversation_snapshot, conversation, is_chinese(request.page_language)
            ),
        )

    def _build_model(self, endpoint: Json, images: Mapping[str, Json]) -> DshModel:
        config = self._plugin_config
        overrides = {name: str(config[name]) for name in ("provider", "model") if config.get(name)}
        if overrides.keys() == {"provider"}:
            raise Eli5Error(503, "The plugin's row names a `provider` but no `model`. Give both, or neither.")
        settings = self._core.settings.get_current()
        return DshModel(self._rpc, {**endpoint, **overrides}, settings, images, Masker(self._secrets))
