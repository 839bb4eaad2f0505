"""Call a model repeatedly, executing its tool calls within the budgets, until it answers."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from ..models.interface import Finish, Message, Prompt, ToolCall
from ..models.tokens import estimate_prompt_tokens
from ..prompts.builder import BuiltPrompt
from ..prompts.outbound import mask_message
from . import protocol
from .answer_stream import AnswerStream, check_completion
from .events import Event, build_notice
from .question_context import QuestionContext
lazy from ..workspace.tools.executor import MAX_RESULT_BYTES, ToolExecutor

_MIN_RESULT_BYTES = 300
_MAX_CALLS_PER_ROUND = 32
_BUDGET_EXHAUSTED_INSTRUCTION = (
    "\n\nThe budget for reading is spent. Answer now from what you have, and say what you could not check."
)


class ToolLoop:
    """One instance serves one question, so that its budgets still apply if the prompt is rebuilt."""

    def __init__(self, context: QuestionContext, stream: AnswerStream) -> None:
        self._context, self._stream, self._emit = context, stream, stream.emit
        self._executor: ToolExecutor | None = None
        self._round_count = 0

    @property
    def has_used_tools(self) -> bool:
        return self._round_count > 0

    async def run(self, built: BuiltPrompt) -> None:
        prompt = built.prompt
        while True:
            text, finish = await self._stream.request_completion(built, prompt)
            if not (finish.calls and prompt.tools and prompt.may_call):
                break
            self._stream.discard_text()
            prompt = await self._execute_round(built, prompt, text, finish)
        check_completion(text, finish)

    async def _execute_round(self, built: BuiltPrompt, prompt: Prompt, text: str, finish: Finish) -> Prompt:
        """Execute `finish.calls` and return the prompt for the next round."""
        request, calls = self._context.request, finish.calls[:_MAX_CALLS_PER_ROUND]
        # The opaque form contains every call, and a provider rejects a call that has no result.
        opaque = finish.opaque if len(calls) == len(finish.calls) else None
        assistant_message = Message("assistant", text, calls=calls, opaque=opaque)
        prompt = replace(prompt, messages=[*prompt.messages, assistant_message])
        executor, results = self._get_executor(), list[Message]()
        for call in calls:
            remaining_bytes = _count_remaining_bytes(prompt, results, built.context_window)
            max_bytes = max(_MIN_RESULT_BYTES, remaining_bytes // (len(calls) - len(results)))
            results.append(await self._execute_call(executor, call, built, max_bytes))
        self._round_count += 1
        if built.draft.plan:
            return _inline_tool_results(built.prompt, results)
        is_exhausted = (
            executor.is_exhausted
            or self._round_count >= request.settings.max_tool_rounds
            or _count_remaining_bytes(prompt, results, built.context_window) < 2 * _MIN_RESULT_BYTES
        )
        if is_exhausted:
            results[-1] = replace(results[-1], text=results[-1].text + _BUDGET_EXHAUSTED_INSTRUCTION)
            self._emit(build_notice("budget", request.page_language))
        return replace(prompt, messages=[*prompt.messages, *results], may_call=not is_exhausted)

    def _get_executor(self) -> ToolExecutor:
        if self._executor is None:
            context = self._context
            assert context.workspace
            allows_rows = context.allows_data(self._stream.model)
            self._executor = ToolExecutor(context.workspace, context.request.settings, allows_rows)
        return self._executor

    async def _execute_call(
        self, executor: ToolExecutor, call: ToolCall, built: BuiltPrompt, max_bytes: int
    ) -> Message:
        try:
            result = await asyncio.to_thread(
                executor.run, call.name, call.arguments, min(max_bytes, MAX_RESULT_BYTES)
            )
        except asyncio.CancelledError:
            executor.cancel()
            raise
        built.draft.citation_targets.add_files(result.line_ranges)
        trace = protocol.Trace(tool=call.name, target=result.target, ok=result.ok, ms=result.ms)
        if result.reason:
            # DATA_ROWS makes the page offer to allow rows, which a locked setting forbids.
            is_locked = "read_data_rows" in self._context.request.settings.locked_names
            trace["reason"] = "DENIED" if result.reason == "DATA_ROWS" and is_locked else result.reason
        if result.detail:
            trace["detail"] = result.detail
        self._emit(Event("trace", trace))
        return mask_message(Message("tool", result.text, call_id=call.id), self._context.masker)


def _inline_tool_results(prompt: Prompt, results: Sequence[Message]) -> Prompt:
    """Return `prompt` without tools, and with `results` at the start of its last message.

    The chat templates of small models omit an assistant's tool calls, so the model would repeat them.
    """
    *messages, last = prompt.messages
    text = "\n\n".join(["From the files:", *(result.text for result in results), last.text])
    return replace(prompt, messages=[*messages, replace(last, text=text)], tools=[])


def _count_remaining_bytes(prompt: Prompt, results: Sequence[Message], context_window: int | None) -> int:
    """Return the space left for tool results, assuming the worst case of one token per byte."""
    if context_window is None:
        return MAX_RESULT_BYTES * _MAX_CALLS_PER_ROUND
    used_tokens = estimate_prompt_tokens(replace(prompt, messages=[*prompt.messages, *results]))
    return context_window - prompt.max_output_tokens - used_tokens - len(_BUDGET_EXHAUSTED_INSTRUCTION)
