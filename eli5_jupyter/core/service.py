"""The implementation of the routes, independent of any transport."""

import asyncio
import re
import uuid
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..errors import Eli5Error
from ..models.interface import Capabilities, Message, Model, Prompt
from ..models.registry import ModelRegistry
from ..prompts.builder import build_prompt
from ..prompts.citations import CitationTargets
from ..settings.loader import SettingsLoader
from ..settings.schema import Eli5
from . import protocol
from .check import check_request
from .context_cache import ContextCache
from .events import Event, build_progress_event
from .host_context import HostContext
from .job import Job
from .job_store import JobStore
from .pipeline import Pipeline
from .question_context import QuestionContext
from .request import Request, convert_body, parse_request
from .routes import get_route
from .serialization import serialize_citation_targets, serialize_fact, serialize_snapshot
lazy from .merge import build_merged_markdown
lazy from .model_selection import ModelSelection

type Body = Mapping[str, Any]

_BUILTIN_TIMEOUT_S = 600
_MAX_MERGE_CHARS = 200_000
_ANSWER_ID = re.compile(r"[\w-]{16,64}", re.ASCII)


class Core:
    """One instance per process, used from one event loop. Every expected error is an `Eli5Error`."""

    def __init__(self, settings: SettingsLoader) -> None:
        self.settings = settings
        self.retained_jobs = JobStore()
        self._models = ModelRegistry()
        self._contexts = ContextCache()
        self._pipeline = Pipeline(self._contexts)
        self._jobs: set[Job] = set()

    def parse_request(self, route_name: str, body: Body | Request) -> Request:
        """Validate the body of a route with `has_request`. A host may pass the result in place of `body`."""
        if isinstance(body, Request):
            return body
        route = get_route(route_name)
        if route.forced_action:
            body = {**body, "action": route.forced_action}
        return parse_request(body, self.settings.get_current(), requires_question=route.is_streamed)

    async def call(self, route_name: str, body: Body | Request, host: HostContext) -> Mapping[str, Any]:
        """Return the response of a route that is not streamed."""
        if get_route(route_name).has_request:
            body = self.parse_request(route_name, body)
        match route_name, body:
            case "look", Request() as request:
                return await self._analyse_selection(request, host)
            case "snapshot", Request() as request:
                return await self._describe_snapshot(request, host)
            case "check", Request() as request:
                return await asyncio.to_thread(check_request, request, host)
            case "merge", Mapping() as fields:
                return await asyncio.to_thread(_merge_answer, fields)
            case "health", _:
                return await self._get_health(host)
            case "setup", _:
                return await self._model_selection.get_setup_state()
            case "models", _:
                return await self._model_selection.list_models(body)
            case "test", _:
                return await self._model_selection.test(body)
            case "choose", _:
                return await self._model_selection.choose(body)
        raise ValueError(f"Route {route_name!r} is streamed; use `start`.")

    def start(self, route_name: str, body: Body | Request, host: HostContext) -> Job:
        """Start a streamed route. The host awaits `started`, iterates `follow` and then calls `detach`."""
        if route_name == "ask":
            job = self._start_answer(self.parse_request(route_name, body), host)
        else:
            job = Job(lambda job: self._download_model(job, body), None)
        self._jobs.add(job)
        job.task.add_done_callback(lambda _: self._jobs.discard(job))
        return job

    async def aclose(self) -> None:
        jobs = list(self._jobs)
        for job in jobs:
            job.stop()
        await asyncio.gather(*(job.task for job in jobs), return_exceptions=True)
        await self._models.aclose()

    @cached_property
    def _model_selection(self) -> ModelSelection:
        return ModelSelection(self.settings, self._models)

    def _get_model(self, settings: Eli5, host: HostContext) -> Model:
        return host.model or self._models.open(settings)

    def _get_optional_model(self, settings: Eli5, host: HostContext) -> Model | None:
        with suppress(Eli5Error):
            return self._get_model(settings, host)
        return None

    def _start_answer(self, request: Request, host: HostContext) -> Job:
        settings = request.settings
        model, secrets = self._get_model(settings, host), self._models.get_secrets(settings)
        answer_id = (request.body.keep_id or uuid.uuid4().hex) if request.is_retained else None
        if answer_id and (
            not _ANSWER_ID.fullmatch(answer_id) or (host.user, answer_id) in self.retained_jobs
        ):
            raise Eli5Error(400, "`keep_id` must be new, and 16 to 64 letters or digits.")
        if sum(not job.is_finished for job in self._jobs) >= settings.max_concurrent:
            raise Eli5Error(
                429, f"{settings.max_concurrent} answers are in progress. Wait for one to end, then retry."
            )
        default_timeout_s = _BUILTIN_TIMEOUT_S if model.is_builtin else request.action.timeout_s
        job = Job(
            lambda job: self._pipeline.run(job, request, host, model, secrets, answer_id),
            settings.timeout_s or default_timeout_s,
            request.is_retained,
        )
        if answer_id:
            self.retained_jobs.add(host.user, answer_id, job)
        return job

    async def _download_model(self, job: Job, body: object) -> None:
        job.emit(Event("meta", {}))
        async with aclosing(self._model_selection.download(body)) as updates:
            async for progress in updates:
                job.emit(build_progress_event(progress))
        job.emit(Event("done", {"cached": False}))

    async def _get_health(self, host: HostContext) -> dict[str, Any]:
        try:
            settings = self.settings.get_current()
            model = self._get_model(settings, host)
        except Eli5Error as error:
            return error.as_json()
        is_listed, capabilities = await asyncio.gather(model.is_listed(), model.get_capabilities())
        return {
            "ok": True,
            "provider": model.provider,
            "model": model.name,
            "listed": is_listed,
            "tools": settings.enable_tools and capabilities.tools,
        }

    async def _analyse_selection(self, request: Request, host: HostContext) -> protocol.AnalysisResult:
        secrets = self._models.get_secrets(request.settings)
        context, context_id = await self._contexts.load_and_store(request, host, secrets)
        if context.has_pending_facts and not request.body.quick:
            context = await asyncio.to_thread(context.load_library_facts)
        if model := self._get_optional_model(request.settings, host):
            await _warm_up_model(model, context)
        return await asyncio.to_thread(_serialize_analysis, context, context_id)

    async def _describe_snapshot(self, request: Request, host: HostContext) -> protocol.Snapshot:
        model = self._get_optional_model(request.settings, host)
        capabilities = await model.get_capabilities() if model else Capabilities()
        context = await self._contexts.load(request, host, self._models.get_secrets(request.settings))
        built = await asyncio.to_thread(build_prompt, context.to_prompt_input(model), capabilities)
        return await asyncio.to_thread(serialize_snapshot, context, built, model)


async def _warm_up_model(model: Model, context: QuestionContext) -> None:
    """Prefill the built-in model with the likely prompt. A remote model is sent no user text."""
    if not model.is_builtin:
        model.prefetch(Prompt("", [], 0))
        return
    capabilities = await model.get_capabilities()
    with suppress(Eli5Error):
        prompt = (await asyncio.to_thread(build_prompt, context.to_prompt_input(model), capabilities)).prompt
        if context.has_pending_facts:  # the last message will change, and loading library docs needs the CPU
            prompt = replace(prompt, messages=[*prompt.messages[:-1], Message("user", "")])
        model.prefetch(prompt)


def _serialize_analysis(context: QuestionContext, context_id: str) -> protocol.AnalysisResult:
    request, targets = context.request, CitationTargets()
    targets.add_facts(context.facts, context.selection.cells)
    return {
        "facts": [
            serialize_fact(fact, request.page_language, context.allows_data(), context.masker)
            for fact in context.facts
        ],
        "pending": context.has_pending_facts,
        "places": serialize_citation_targets(targets),
        "wantsLive": request.action.uses_facts and context.analysis.needs_runtime_values(),
        "contextId": context_id,
    }


def _merge_answer(fields: Body) -> dict[str, str]:
    body = convert_body(fields, protocol.MergeBody)
    if len(body.answer or "") > _MAX_MERGE_CHARS:
        raise Eli5Error(413, f"The answer has over {_MAX_MERGE_CHARS:,} characters. Copy it instead.")
    markdown = build_merged_markdown(
        body.quote or "", body.answer or "", body.action or "", body.source or ""
    )
    return {"markdown": markdown}
