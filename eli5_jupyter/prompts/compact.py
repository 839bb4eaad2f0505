"""The prompt profile for a small model on a CPU, where prefill dominates latency.

The material precedes the task and is the same for each action, so it is prefilled before one is chosen.
"""

import re

from ..models.interface import Message
from .compact_material import format_material, format_selected_text
from .compact_tasks import TRANSLATION_SYSTEM_PROMPT, build_translation_prompt, format_task, get_task_grammar
from .draft import PromptDraft, PromptInput, PromptProfile
from .excerpt import format_selection
from .grammars import FLOWCHART_GRAMMAR
from .languages import resolve_translation_target
from .plans import CritiquePlan, FlowchartPlan, ProsePlan, TranslationPlan, Verdict
from .snapshot import Snapshot

_MAX_QUOTED_CHARS = 60  # a task repeats a selection up to this length
_AUDIENCES = frozendict(newcomer="a beginner", student="a student", expert="an expert")
_FLOWCHART_REQUEST = re.compile(
    r"^(?:(?:please|can you|could you) )*(?:draw (?:it|this|that)\b|(?:draw|make|show)\b.{0,20}"
    r"\b(?:flow ?chart|diagram))|画出来|画.{0,6}流程图",
    re.IGNORECASE,
)
_FILE_REFERENCE = re.compile(
    r"\.(?:py|ipynb|md|rst|txt|csv|tsv|json|ya?ml|toml|cfg|ini|sql|sh|r|jl|log)(?![a-z_(])|\bfiles?\b|README|文件",
    re.IGNORECASE,
)
# A question that matches may override the answer's language.
_LANGUAGE_REQUEST = re.compile(
    r"\b(?:in|into) [A-Z][a-z]+(?:ese|ish|ch|an)\b|[Tt]ranslat|翻译|[英中日][文语]"
)


def _build_system_prompt(draft: PromptDraft) -> str:
    if isinstance(draft.plan, TranslationPlan):
        return TRANSLATION_SYSTEM_PROMPT
    prompt_input = draft.input
    audience = _AUDIENCES[prompt_input.level]
    return f"You help {audience} understand a {prompt_input.subject}. Be brief and accurate."


def _build_notebook_messages(draft: PromptDraft, snapshot: Snapshot) -> tuple[list[Message], str]:
    task = _prepare_question(draft, "notebook_question")
    messages = [Message("user", f"My {draft.input.subject}:\n{snapshot.text}")]
    return messages, f"{draft.format_state(snapshot)}\n\n{task}".lstrip()


def _build_selection_messages(draft: PromptDraft) -> tuple[list[Message], str]:
    prompt_input = draft.input
    is_follow_up = bool(prompt_input.question or prompt_input.history)
    if prompt_input.action.name == "translate" and not is_follow_up:
        return _prepare_translation(draft), ""
    material, quoted_text = format_material(draft), _get_quoted_text(prompt_input)
    if not is_follow_up:
        task = _prepare_action(draft, quoted_text)
        return [Message("user", f"{material}\n\n{task}", draft.images)], ""
    # Tool definitions double the prompt, and a small model rarely calls one unless it is told to.
    draft.has_tools = draft.has_tools and _FILE_REFERENCE.search(prompt_input.question) is not None
    question = _prepare_question(draft, "follow_up", quoted_text) if prompt_input.question else ""
    return [Message("user", material, draft.images)], question


def _prepare_action(draft: PromptDraft, quoted_text: str) -> str:
    """Set the plan and grammar of `draft` for the first answer of a thread, and return the task."""
    prompt_input = draft.input
    language, task_name = prompt_input.language, str(prompt_input.action.name)
    draft.plan = ProsePlan(language)
    if task_name == "critique":
        verdicts = _list_verdicts(prompt_input)
        draft.plan, draft.has_tools = CritiquePlan(language, verdicts), False
        task_name = "describe_mistake"
        if len(verdicts) > 1:
            draft.notice_codes.append("unverified")
            task_name, language = "assess_code" if _is_code(prompt_input) else "assess_claim", "English"
    elif task_name == "explain" and prompt_input.is_about_error:
        task_name = "explain_error"
    draft.grammar = get_task_grammar(task_name, language)
    return format_task(task_name, language, quoted_text)


def _prepare_question(draft: PromptDraft, task_name: str, quoted_text: str = "") -> str:
    """Set the plan and grammar of `draft` for the user's question, and return the final message."""
    prompt_input = draft.input
    language, question = prompt_input.language, prompt_input.question
    if _FLOWCHART_REQUEST.search(question) and prompt_input.action.allows_diagram:
        is_notebook_wide = prompt_input.action.is_notebook_wide
        is_python = _is_code(prompt_input) and prompt_input.selection.language == "python"
        source = _format_entire_selection(prompt_input) if is_python and not is_notebook_wide else ""
        draft.plan, draft.grammar, draft.has_tools = FlowchartPlan(language, source), FLOWCHART_GRAMMAR, False
        return f"{question}\n{format_task('flowchart', language, quoted_text)}"
    if _LANGUAGE_REQUEST.search(question):
        return format_task(task_name, "English", quoted_text, question)
    draft.plan = ProsePlan(language)
    return format_task(task_name, language, quoted_text, question)


def _prepare_translation(draft: PromptDraft) -> list[Message]:
    """Set the plan of `draft`, and return the message that stands for its per-segment requests."""
    prompt_input = draft.input
    text = format_selected_text(draft, prompt_input.settings.max_selected_chars)
    target = prompt_input.translate_to or resolve_translation_target(prompt_input.language, text)
    draft.plan = TranslationPlan(target, text, prompt_input.selection.language * _is_code(prompt_input))
    return list(build_translation_prompt(text, target, 0).messages)


def _list_verdicts(prompt_input: PromptInput) -> tuple[Verdict, ...]:
    """Return the verdicts that contradict no error, `cause` fact or `mistake` fact."""
    findings = [fact for fact in prompt_input.facts if fact.role in ("cause", "mistake")]
    if prompt_input.is_about_error or any(not fact.is_heuristic for fact in findings):
        return ("wrong",)
    if findings:
        return ("wrong", "not enough evidence")
    return ("wrong", "not wrong", "not enough evidence")


def _is_code(prompt_input: PromptInput) -> bool:
    selection = prompt_input.selection
    if cell := selection.focus.cell:
        return cell.kind == "code" and selection.focus.output is None
    return selection.file.endswith(".py")


def _format_entire_selection(prompt_input: PromptInput) -> str:
    """Return the masked selection with its first line's indentation, or "" if it exceeds the size limit."""
    selection, max_chars = prompt_input.selection, prompt_input.settings.max_selected_chars
    if len(selection.target_text) > max_chars:
        return ""
    line_prefix = selection.focus.text[: selection.focus.offset or 0].rpartition("\n")[2]
    return line_prefix * line_prefix.isspace() + format_selection(selection, max_chars, prompt_input.masker)


def _get_quoted_text(prompt_input: PromptInput) -> str:
    """Return the masked selection if it is one short line; otherwise an empty string."""
    selection = prompt_input.selection
    if prompt_input.image or len(selection.target_text) > _MAX_QUOTED_CHARS or "\n" in selection.target_text:
        return ""
    return format_selection(selection, _MAX_QUOTED_CHARS, prompt_input.masker)


COMPACT_PROFILE = PromptProfile(
    name="small",
    max_history_chars=1200,
    max_snapshot_chars=3000,
    max_output_tokens=400,
    build_system_prompt=_build_system_prompt,
    build_selection_messages=_build_selection_messages,
    build_notebook_messages=_build_notebook_messages,
)
