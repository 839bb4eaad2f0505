"""Cache the latest `look`, so that a selection is uploaded and analysed only once."""

import asyncio
import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
from cachetools import TTLCache

from ..errors import Eli5Error
from .host_context import HostContext
from .question_context import QuestionContext, build_question_context
from .request import Request

_UPLOAD_TTL_S = 120
# Reusing an analysis does not reread the files behind its facts, so it expires sooner than the upload.
_ANALYSIS_TTL_S = 30
_IMPLICIT_ANALYSIS_TTL_S = 5  # for a `quick` question that resends the upload instead of `contextId`


@dataclass(frozen=True)
class _Entry:
    context: QuestionContext
    secrets: Sequence[str]
    analysed_at: float


class ContextCache:
    """Holds one upload, and the context of the latest request. Use it from one event loop."""

    def __init__(self) -> None:
        self._entries: TTLCache[str, _Entry] = TTLCache(maxsize=1, ttl=_UPLOAD_TTL_S)
        self._latest_contexts: TTLCache[tuple[object, ...], QuestionContext] = TTLCache(1, _UPLOAD_TTL_S)

    async def load_and_store(
        self, request: Request, host: HostContext, secrets: Sequence[str]
    ) -> tuple[QuestionContext, str]:
        """Return the context for a `look` and its `contextId`. A full body is always analysed again."""
        entry = await self._load_entry(request, host, secrets)
        context_id = request.body.context_id or await asyncio.to_thread(_hash_upload, request, host)
        self._entries[context_id] = entry
        asyncio.get_running_loop().call_later(_UPLOAD_TTL_S + 1, self._entries.expire)
        return entry.context, context_id

    async def load(self, request: Request, host: HostContext, secrets: Sequence[str]) -> QuestionContext:
        """Return the context for a question. Raise a 410 if its `contextId` has expired."""
        if request.body.quick and not request.body.context_id and self._entries:
            entry = self._entries.get(await asyncio.to_thread(_hash_upload, request, host))
            if entry and _is_reusable(entry, request, secrets, _IMPLICIT_ANALYSIS_TTL_S):
                self._entries.clear()
                return await asyncio.to_thread(build_question_context, request, host, secrets, entry.context)
        return (await self._load_entry(request, host, secrets)).context

    async def _load_entry(self, request: Request, host: HostContext, secrets: Sequence[str]) -> _Entry:
        cached, analysed_at = None, time.monotonic()
        if request.body.context_id:
            entry = self._entries.get(request.body.context_id)
            if not entry or _get_scope(entry.context.host) != _get_scope(host):
                raise Eli5Error(410, "`contextId` has expired. Send `cells`, `live` and `context` again.")
            upload = entry.context.request.body
            body = msgspec.structs.replace(
                request.body, cells=upload.cells, live=upload.live, context=upload.context
            )
            request = replace(request, body=body)
            if _is_reusable(entry, request, secrets, _ANALYSIS_TTL_S):
                cached, analysed_at = entry.context, entry.analysed_at
        previous = self._latest_contexts.get(scope := _get_scope(host))
        context = await asyncio.to_thread(build_question_context, request, host, secrets, cached, previous)
        self._latest_contexts[scope] = context
        asyncio.get_running_loop().call_later(_UPLOAD_TTL_S + 1, self._latest_contexts.expire)
        return _Entry(context, secrets, analysed_at)


def _get_scope(host: HostContext) -> tuple[object, ...]:
    return host.user, host.is_visitor, host.root, host.file, tuple(host.origins)


def _hash_upload(request: Request, host: HostContext) -> str:
    content = [_get_scope(host), request.body.cells, request.body.live, request.body.context]
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:32]


def _get_analysis_inputs(request: Request) -> tuple[object, ...]:
    """Return the inputs of an analysis, other than those that `_hash_upload` covers."""
    body = request.body
    return body.text, body.focus, body.confined, body.kernel, request.level, request.action.is_notebook_wide


def _is_reusable(entry: _Entry, request: Request, secrets: Sequence[str], ttl_s: float) -> bool:
    return (
        time.monotonic() - entry.analysed_at < ttl_s
        and not entry.context.is_from_disk
        and entry.secrets == secrets
        and _get_analysis_inputs(entry.context.request) == _get_analysis_inputs(request)
    )
