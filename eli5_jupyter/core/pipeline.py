"""The pipeline for every action and host: analyse, check privacy, build the prompt, call the model."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress

from ..errors import Eli5Error
from ..models.interface import CapabilityChangedError, Model
from ..prompts.builder import BuiltPrompt, build_prompt
from ..prompts.languages import get_translation_targets
from ..prompts.plans import TranslationPlan
from . import protocol
from .answer_cache import AnswerCache, compute_cache_key
from .answer_stream import AnswerStream, ModelKey, build_sent_event
from .code_check import check_code_blocks, needs_code_check
from .context_cache import ContextCache
from .events import Event, build_notice, build_progress_event
from .host_context import HostContext
from .job import Job
from .question_context import QuestionContext
from .request import Request
from .tool_loop import ToolLoop
lazy from .plan_executor import PlanExecutor, list_initial_prompts

_MAX_PROMPT_BUILDS = 6  # a provider may reject tools, images and the prompt's length in turn
_LIBRARY_FACTS_TIMEOUT_S = 1.5


class Pipeline:
    """Holds the state that is shared between questions."""

    def __init__(self, contexts: ContextCache) -> None:
        self._contexts = contexts
        self._answers = AnswerCache()
        self._unopened_reasoning_models: set[ModelKey] = set()

    async def run(
        self,
        job: Job,
        request: Request,
        host: HostContext,
        model: Model,
        secrets: Sequence[str],
        answer_id: str | None,
    ) -> None:
        """Answer `request`, emitting the events to `job`."""
        started_at = time.monotonic()
        context = await self._contexts.load(request, host, secrets)
        if context.privacy_reason and not model.is_builtin:
            raise Eli5Error(403, f"The text is never sent to {model.provider}: {context.privacy_reason}")
        # A large model can start without library docs, unless they may explain an error.
        if context.has_pending_facts and (
            model.is_builtin or context.is_about_error or not request.body.quick
        ):
            with suppress(TimeoutError):
                async with asyncio.timeout(_LIBRARY_FACTS_TIMEOUT_S):
                    context = await asyncio.to_thread(context.load_library_facts)

        stream = AnswerStream(request, model, job.emit, self._unopened_reasoning_models)
        text, is_cached = await self._generate_answer(job, context, model, stream, answer_id)

        if needs_code_check(context, text):
            for notice in await asyncio.to_thread(check_code_blocks, context, text):
                job.emit(notice)
        usage = stream.usage
        done = protocol.Done(
            cached=is_cached,
            model=model.name,
            ms=round((time.monotonic() - started_at) * 1000),
            usage={"input": usage.input, "output": usage.output, "cached": usage.cached},
        )
        job.emit(Event("done", done))

    async def _generate_answer(
        self, job: Job, context: QuestionContext, model: Model, stream: AnswerStream, answer_id: str | None
    ) -> tuple[str, bool]:
        """Return the answer and whether it was cached. Rebuild the prompt when the capabilities change."""
        request, emitted_codes, is_prepared = context.request, set[str](), False
        tool_loop = ToolLoop(context, stream)
        for remaining_builds in reversed(range(_MAX_PROMPT_BUILDS)):
            capabilities, model_name = await model.get_capabilities(), model.name
            built = await asyncio.to_thread(build_prompt, context.to_prompt_input(model), capabilities)
            initial_prompts = list_initial_prompts(built) if built.draft.plan else [built.prompt]
            is_cacheable = initial_prompts and not (request.action.is_ephemeral or tool_loop.has_used_tools)
            # A plan can contain input that `built.prompt` lacks.
            plan_digest = hashlib.sha256(ascii(built.draft.plan).encode()).digest()
            cache_key = compute_cache_key(context, model, built.prompt) + plan_digest
            cached_text = self._answers.get(cache_key) if is_cacheable and not request.body.retry else None
            meta = _build_meta(context, model, built, capabilities.small, bool(cached_text), answer_id)
            job.emit(Event("meta", meta))
            if initial_prompts and not (cached_text or is_prepared):
                is_prepared = True
                await _prepare_model(job, model, request.include_details)
                if (await model.get_capabilities(), model.name) != (capabilities, model_name):
                    continue
            for code in _list_notice_codes(context, built):
                if code not in emitted_codes:
                    emitted_codes.add(code)
                    job.emit(build_notice(code, request.page_language))
            if cached_text:
                if request.include_details:
                    for prompt in initial_prompts:
                        job.emit(build_sent_event(built, prompt))
                job.emit(Event("text", protocol.TextDelta(text=cached_text)))
                return cached_text, True
            try:
                await (
                    PlanExecutor(built, stream, tool_loop).run() if built.draft.plan else tool_loop.run(built)
                )
                break
            except CapabilityChangedError:
                if not remaining_builds:
                    raise
                stream.replace_text("")
        if stream.is_truncated:
            job.emit(build_notice("length", request.page_language))
        if is_cacheable and not (tool_loop.has_used_tools or stream.is_truncated):
            self._answers.put(cache_key, stream.text, request.settings.cache_entries)
        return stream.text, False


def _build_meta(
    context: QuestionContext,
    model: Model,
    built: BuiltPrompt,
    is_small: bool,
    is_cached: bool,
    answer_id: str | None,
) -> protocol.Meta:
    request = context.request
    meta = protocol.Meta(
        provider=model.provider,
        model=model.name,
        cached=is_cached,
        tools=bool(built.prompt.tools),
        prompt=built.revision,
        builtin=model.is_builtin,
        small=is_small,
    )
    if answer_id:
        meta["id"] = answer_id
    if isinstance(built.draft.plan, TranslationPlan):
        meta["target"] = built.draft.plan.language
    elif request.action.name == "translate":
        default_target, _ = get_translation_targets(request.language, context.selection.target_text)
        meta["target"] = request.translate_to or default_target
    return meta


def _list_notice_codes(context: QuestionContext, built: BuiltPrompt) -> list[str]:
    request, selection = context.request, context.selection
    uses_context = not (request.action.is_notebook_wide or selection.focus.cell)
    conditions = {
        "no-vision": request.image and not built.draft.images,
        "saved-file": context.is_from_disk and request.include_details,
        "context-trimmed": uses_context and 0 < request.settings.max_context_chars < len(selection.context),
        "busy": request.body.no_live == "busy" and request.action.uses_facts,
    }
    return [*built.draft.notice_codes, *(code for code, applies in conditions.items() if applies)]


async def _prepare_model(job: Job, model: Model, include_progress: bool) -> None:
    """Download and load `model`. Each progress update extends the deadline, since a download is slow."""
    get_time = asyncio.get_running_loop().time
    deadline = job.deadline.when()
    assert deadline is not None
    remaining_s = deadline - get_time()
    async with aclosing(model.prepare()) as updates:
        async for progress in updates:
            job.deadline.reschedule(get_time() + remaining_s)
            if include_progress or progress.is_persistent:
                job.emit(build_progress_event(progress))
