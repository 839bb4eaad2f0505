"""Build a prompt, reducing its budgets until it fits the context window so that no provider truncates it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ..errors import Eli5Error
from ..models.interface import Capabilities, Message, Prompt, Tool
from ..models.tokens import estimate_prompt_tokens
from ..notebook.truncation import truncate_middle
from .compact import COMPACT_PROFILE
from .draft import PromptDraft, PromptInput, PromptProfile
from .full import FULL_PROFILE
from .outbound import mask_prompt
lazy from ..workspace.tools.executor import TOOLS

PROMPT_REVISION = "4"
_TOOL_RESULT_FRACTION = 0.35  # of the context window, reserved for tool results
_MIN_CONTEXT_WINDOW_FOR_TOOLS = 3000
_MAX_ATTEMPTS = 8
_MIN_HISTORY_MESSAGE_CHARS = 100
_MAX_HISTORY_MESSAGE_CHARS = 8000


@dataclass(frozen=True)
class BuiltPrompt:
    prompt: Prompt  # masked
    draft: PromptDraft
    revision: str
    context_window: int | None


def build_prompt(prompt_input: PromptInput, capabilities: Capabilities) -> BuiltPrompt:
    """Return the masked prompt for a model with `capabilities`. Raise a 413 if it cannot fit."""
    profile = COMPACT_PROFILE if capabilities.small else FULL_PROFILE
    context_window = capabilities.context_window
    max_output_tokens = (
        prompt_input.settings.max_output_tokens
        or profile.max_output_tokens
        or prompt_input.action.max_output_tokens
    )
    tools = _select_tools(prompt_input, capabilities)
    images = [prompt_input.image] if prompt_input.image and capabilities.images else []
    if context_window:
        max_output_tokens = min(max_output_tokens, context_window // 4)

    scale = 1.0
    for _ in range(_MAX_ATTEMPTS):
        draft = PromptDraft(prompt_input, scale, bool(tools), images)
        messages = _build_messages(draft, profile)
        system_prompt = profile.build_system_prompt(draft)
        # llama.cpp rejects a request that has both a grammar and tools.
        uses_grammar = bool(draft.grammar) and capabilities.supports_grammar
        offered_tools = tools if draft.has_tools and not uses_grammar else []
        grammar = "" if offered_tools else draft.grammar
        prompt = Prompt(system_prompt, messages, max_output_tokens, offered_tools, grammar=grammar)
        max_input_tokens = _get_max_input_tokens(prompt, context_window)
        if max_input_tokens is None or (token_count := estimate_prompt_tokens(prompt)) <= max_input_tokens:
            revision = f"{profile.name}-{PROMPT_REVISION}"
            return BuiltPrompt(mask_prompt(prompt, prompt_input.masker), draft, revision, context_window)
        # Reducing a budget has no effect until it is below the amount that was used.
        used_fraction = len(draft.snapshot.text) / max(1, draft.snapshot_budget) if draft.snapshot else 1
        scale *= max(0.1, min(1, used_fraction)) * min(0.8, 0.9 * max_input_tokens / token_count)
    raise Eli5Error(
        413,
        f"The prompt does not fit the model's context window of {context_window:,} tokens. "
        "Ask about less text, or choose another model.",
    )


def _get_max_input_tokens(prompt: Prompt, context_window: int | None) -> int | None:
    if not context_window:
        return None
    reserved_tokens = int(context_window * _TOOL_RESULT_FRACTION) if prompt.tools else 0
    return context_window - prompt.max_output_tokens - reserved_tokens


def _select_tools(prompt_input: PromptInput, capabilities: Capabilities) -> Sequence[Tool]:
    settings, context_window = prompt_input.settings, capabilities.context_window
    is_allowed = prompt_input.action.allows_tools and prompt_input.has_workspace and settings.enable_tools
    has_budget = settings.max_tool_rounds and settings.max_tool_calls
    is_supported = capabilities.tools and (
        not context_window or context_window >= _MIN_CONTEXT_WINDOW_FOR_TOOLS
    )
    tools = [Tool(*tool) for tool in TOOLS] if is_allowed and has_budget and is_supported else []
    return list(map(_remove_optional_parameters, tools)) if capabilities.small else tools


def _remove_optional_parameters(tool: Tool) -> Tool:
    """Return `tool` for a small model, which sets each optional limit to 1 and so reads a single line."""
    properties = {name: tool.parameters["properties"][name] for name in tool.parameters["required"]}
    return Tool(tool.name, tool.description.partition(". ")[0], {**tool.parameters, "properties": properties})


def _build_messages(draft: PromptDraft, profile: PromptProfile) -> list[Message]:
    if draft.input.action.is_notebook_wide:
        max_chars = draft.input.settings.max_snapshot_chars
        snapshot = draft.add_snapshot(min(max_chars, profile.max_snapshot_chars or max_chars))
        messages, question = profile.build_notebook_messages(draft, snapshot)
    else:
        messages, question = profile.build_selection_messages(draft)
    messages += _truncate_history(draft.input, int(profile.max_history_chars * draft.scale))
    if not question and messages[-1].role == "assistant":
        question = "Go on."
    if question:
        messages.append(Message("user", question))
    return _merge_consecutive_roles(messages)


def _truncate_history(prompt_input: PromptInput, max_chars: int) -> list[Message]:
    """Return the latest messages in about `max_chars`, truncating the longest ones first."""
    messages = prompt_input.history[-max(1, max_chars // _MIN_HISTORY_MESSAGE_CHARS) :]
    limits: dict[int, int] = {}
    for index, message in sorted(enumerate(messages), key=lambda item: len(item[1].text)):
        equal_share = max_chars // (len(messages) - len(limits))
        limits[index] = min(len(message.text), _MAX_HISTORY_MESSAGE_CHARS, equal_share)
        max_chars -= limits[index]
    return [
        Message(message.role, truncate_middle(message.text, limits[index], prompt_input.masker))
        for index, message in enumerate(messages)
    ]


def _merge_consecutive_roles(messages: Sequence[Message]) -> list[Message]:
    """Join adjacent messages with the same role, which many chat templates reject."""
    groups = [list(group) for _, group in groupby(messages, key=lambda message: message.role)]
    return [
        Message(
            group[0].role,
            "\n\n".join(message.text for message in group),
            [image for message in group for image in message.images],
        )
        for group in groups
    ]
