"""Execute the `AnswerPlan` of a compact prompt, enforcing what a small model cannot be trusted to do."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec

from ..errors import Eli5Error
from ..models.interface import Message, Prompt
from ..prompts.builder import BuiltPrompt
from ..prompts.compact_tasks import build_translation_prompt, format_task, get_task_grammar
from ..prompts.grammars import build_choice_grammar
from ..prompts.languages import get_catalogue_language, is_chinese, is_written_in
from ..prompts.outbound import mask_prompt
from ..prompts.plans import CritiquePlan, FlowchartPlan, ProsePlan, TranslationPlan, Verdict
from .answer_stream import AnswerStream, check_completion
from .control_flow import build_control_flow_chart
from .events import Event
from .flowchart import Flowchart, build_linear_flowchart, parse_flowchart
from .tool_loop import ToolLoop
from .translation import Segment, split_translation_source

_MAX_VERDICT_TOKENS = 16
_MIN_SEGMENT_TOKENS, _TOKENS_PER_SOURCE_CHAR = 48, 2
_VERDICT_QUESTION = "So, is the highlight correct? Answer {choices}."
_VERDICT_CHOICES: frozendict[Verdict, str] = frozendict(
    {"not wrong": "Yes", "wrong": "No", "not enough evidence": "Unknown"}
)
_JUSTIFICATION_TASKS: frozendict[Verdict, str] = frozendict(
    {
        "not wrong": "describe_correctness",
        "wrong": "describe_mistake",
        "not enough evidence": "describe_uncertainty",
    }
)
_STEPS_QUESTION = 'List its steps in order, in {language}, as JSON: {{"steps": ["…", "…"]}}'
_STEPS_SCHEMA = {
    "type": "object",
    "properties": {"steps": {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 8}},
    "required": ["steps"],
}
# The English and Chinese text that the user sees.
_TEXTS = frozendict(
    {
        "wrong": ("Wrong.", "有错。"),
        "not wrong": ("Not wrong.", "没有错。"),
        "not enough evidence": ("Not enough evidence.", "证据不足。"),
        "checking": ("Checking it before giving a verdict", "先检查，再下结论"),
        "drawing": ("Drawing", "正在绘制"),
        "computed": ("Drawn from the code itself, without the model.", "此图直接由代码生成，没有用到模型。"),
        "untranslated": ("There are no words to translate here.", "这里没有需要翻译的文字。"),
    }
)


def list_initial_prompts(built: BuiltPrompt) -> list[Prompt]:
    """Return the requests of `built` that do not depend on a completion."""
    match built.draft.plan:
        case TranslationPlan(language=language, text=text, code_language=code_language):
            parts = split_translation_source(text, code_language)
            segments = [part.list_attempts()[0] for part in parts if isinstance(part, Segment)]
            return [_build_segment_prompt(built, segment, language) for segment in segments]
        case FlowchartPlan(python_source=source) if build_control_flow_chart(source, "en").is_drawable:
            return []
    return [built.prompt]


class PlanExecutor:
    def __init__(self, built: BuiltPrompt, stream: AnswerStream, tool_loop: ToolLoop) -> None:
        self._built, self._stream, self._tool_loop = built, stream, tool_loop

    async def run(self) -> None:
        """Write the answer to the stream."""
        match self._built.draft.plan:
            case ProsePlan(language=language):
                await self._tool_loop.run(self._built)
                await self._enforce_language(language)
            case CritiquePlan() as plan:
                await self._write_critique(plan)
            case FlowchartPlan() as plan:
                await self._write_flowchart(plan)
            case TranslationPlan(language=language, text=text, code_language=code_language):
                parts = split_translation_source(text, code_language)
                if not any(isinstance(part, Segment) for part in parts):
                    self._emit_notice("untranslated")
                await self._write_translation(parts, language)

    async def _write_translation(self, parts: Sequence[str | Segment], language: str) -> None:
        for part in parts:
            if isinstance(part, str):
                self._stream.append_text(part)
            else:
                await self._write_segment(part, language)

    async def _write_segment(self, segment: Segment, language: str) -> None:
        preceding_text = self._stream.text
        for attempt in segment.list_attempts():
            self._stream.replace_text(preceding_text)
            prompt = _build_segment_prompt(self._built, attempt, language)
            translation, finish = await self._stream.request_completion(self._built, prompt, attempt.restore)
            check_completion(translation, finish)
            if attempt.is_faithful(translation):
                return

    async def _enforce_language(self, language: str, prefix: str = "") -> None:
        """Replace the answer's text after `prefix` with its translation, unless it is in `language`."""
        text = self._stream.text.removeprefix(prefix)
        if not is_written_in(text, language):
            self._stream.replace_text(prefix)
            await self._write_translation(split_translation_source(text), language)

    async def _write_critique(self, plan: CritiquePlan) -> None:
        prompt, verdict = self._built.prompt, plan.verdicts[0]
        if len(plan.verdicts) > 1:
            self._emit_progress("checking")
            assessment, finish = await self._stream.request_completion(self._built, prompt, _render_nothing)
            check_completion(assessment, finish)
            verdict, prompt = await self._request_verdict(assessment, plan.verdicts)
            task_name = _JUSTIFICATION_TASKS[verdict]
            prompt = replace(
                self._extend_prompt(prompt, _VERDICT_CHOICES[verdict], format_task(task_name, plan.language)),
                grammar=get_task_grammar(task_name, plan.language),
            )
        prefix = await self._write_verdict(verdict, plan.language)
        check_completion(*await self._stream.request_completion(self._built, prompt))
        await self._enforce_language(plan.language, prefix)

    async def _request_verdict(self, assessment: str, verdicts: Sequence[Verdict]) -> tuple[Verdict, Prompt]:
        """Return the model's choice among `verdicts`, and the conversation that led to it.

        Any other reply counts as "not enough evidence".
        """
        choices = {word: verdict for verdict, word in _VERDICT_CHOICES.items() if verdict in verdicts}
        question = _VERDICT_QUESTION.format(choices=" or ".join(choices))
        conversation = self._extend_prompt(self._built.prompt, assessment, question)
        prompt = replace(
            conversation,
            max_output_tokens=_MAX_VERDICT_TOKENS,
            grammar=build_choice_grammar(choices),
            json_schema={"type": "string", "enum": list(choices)},
        )
        reply, _ = await self._stream.request_completion(self._built, prompt, _render_nothing)
        match = re.match(r"\W*(\w+)", reply)
        return choices.get(match[1].capitalize() if match else "", "not enough evidence"), conversation

    async def _write_verdict(self, verdict: Verdict, language: str) -> str:
        """Write `verdict` in bold, and return the answer's text."""
        self._stream.append_text("**")
        label = _TEXTS[verdict][is_chinese(language)]
        is_in_catalogue = language == "English" or is_chinese(language)
        await self._write_translation(
            [label] if is_in_catalogue else split_translation_source(label), language
        )
        self._stream.append_text("**\n\n")
        return self._stream.text

    async def _write_flowchart(self, plan: FlowchartPlan) -> None:
        chart = build_control_flow_chart(plan.python_source, get_catalogue_language(plan.language))
        if chart.is_drawable:
            self._emit_notice("computed")
        else:
            self._emit_progress("drawing")
            reply, finish = await self._stream.request_completion(
                self._built, self._built.prompt, _render_nothing
            )
            chart = parse_flowchart(reply) if finish.reason == "stop" else Flowchart()
        if not chart.is_drawable:
            chart = build_linear_flowchart(await self._request_steps(plan.language))
        if not chart.is_drawable:
            raise Eli5Error(502, "The model found no steps to draw. Highlight more, or choose another model.")
        self._stream.append_text(chart.to_markdown())

    async def _request_steps(self, language: str) -> list[str]:
        """Return the selection's steps, or an empty list if the reply does not match `_STEPS_SCHEMA`."""
        *messages, last = self._built.prompt.messages
        question = f"{last.text.rpartition('\n')[0]}\n{_STEPS_QUESTION.format(language=language)}"
        messages.append(replace(last, text=question))
        prompt = replace(self._built.prompt, messages=messages, grammar="", json_schema=_STEPS_SCHEMA)
        reply, _ = await self._stream.request_completion(self._built, prompt, _render_nothing)
        try:
            steps = msgspec.json.decode(reply, type=Mapping[str, list[str]]).get("steps", [])
        except msgspec.DecodeError:
            return []
        return [step for step in steps if step.strip()]

    def _extend_prompt(self, prompt: Prompt, reply: str, question: str) -> Prompt:
        messages = [*prompt.messages, Message("assistant", reply), Message("user", question)]
        return mask_prompt(replace(prompt, messages=messages), self._built.draft.input.masker)

    def _get_page_text(self, key: str) -> str:
        return _TEXTS[key][is_chinese(self._stream.request.page_language)]

    def _emit_notice(self, code: str) -> None:
        self._stream.emit(Event("notice", {"text": self._get_page_text(code), "code": code}))

    def _emit_progress(self, key: str) -> None:
        if self._stream.request.include_details:
            self._stream.emit(Event("progress", {"text": self._get_page_text(key), "fraction": None}))


def _render_nothing(completion: str, is_final: bool) -> str:
    return ""


def _build_segment_prompt(built: BuiltPrompt, segment: Segment, language: str) -> Prompt:
    prompt_input = built.draft.input
    default_tokens = _MIN_SEGMENT_TOKENS + _TOKENS_PER_SOURCE_CHAR * len(segment.text)
    if built.context_window:
        default_tokens = min(default_tokens, built.context_window // 2)
    prompt = build_translation_prompt(
        segment.text, language, prompt_input.settings.max_output_tokens or default_tokens
    )
    return mask_prompt(prompt, prompt_input.masker)
