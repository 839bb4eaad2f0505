"""The capabilities of one endpoint, learned from probes and rejections so that no rejection repeats."""

import math
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from .capability_probe import ProbeResult
from .endpoint import Endpoint
from .errors import ProviderError
from .interface import Capabilities, Message, Prompt
from .providers import Json
from .tokens import estimate_prompt_tokens

REASONING_TOKEN_BUDGET = 4096  # added to `max_output_tokens` for a model that reasons
_MIN_CONTEXT_WINDOW = 1024
_ALTERNATIVE_FIELD = frozendict(max_tokens="max_completion_tokens", max_completion_tokens="max_tokens")
# llama.cpp rejects a feature with status 500, and OpenRouter with 404.
_REJECTION_STATUSES = (400, 404, 415, 422, 500, 501)
_UNSUPPORTED = re.compile(r"support|requires|unknown|unrecognized|permitted|allowed|not a |at most 0 ")
_NO_SYSTEM_ROLE = re.compile(
    r"system.{0,30}not (supported|allowed)|not support.{0,20}system|developer instruction is not enabled"
    r"|roles must alternate|only user and assistant roles"
)
_STATED_CONTEXT_WINDOW = re.compile(
    r'(?:"n_ctx":|context (?:length|size|window)(?: is| of)?(?: only)?'
    r"|model length of|tokens >|allowed) \(?(\d[\d,]*)"
)


@dataclass
class CapabilityState:
    effort: str
    max_tokens_field: str
    capabilities: Capabilities = field(default_factory=Capabilities)
    next_probe_time: float = 0  # in `time.monotonic()` seconds
    needs_loading: bool = False
    upstream_url: str = ""
    always_reasons: bool = False
    supports_system_role: bool = True
    rejected_fields: set[str] = field(default_factory=set)

    @classmethod
    def from_endpoint(cls, endpoint: Endpoint, effort: str) -> CapabilityState:
        efforts = endpoint.provider.lowest_efforts.items()
        lowest = next((value for pattern, value in efforts if re.search(pattern, endpoint.model)), "none")
        return cls(effort or lowest, endpoint.provider.max_tokens_field)

    def build_options(self, endpoint: Endpoint, prompt: Prompt, temperature: float | None) -> Json:
        """Return the request fields that can be omitted or changed if the server rejects them."""
        options = dict(endpoint.provider.optional_fields)
        if temperature is not None:
            options["temperature"] = temperature
        if self.effort:
            options |= endpoint.provider.encode_effort(self.effort)
        options[self.max_tokens_field] = prompt.max_output_tokens + self._get_reasoning_budget()
        return {name: value for name, value in options.items() if name not in self.rejected_fields}

    def adapt_prompt(self, prompt: Prompt) -> Prompt:
        """Return `prompt` without unsupported constraints, and without a system role if unsupported."""
        grammar = prompt.grammar if self.capabilities.supports_grammar else ""
        json_schema = prompt.json_schema if self.capabilities.supports_json_schema else None
        prompt = replace(prompt, grammar=grammar, json_schema=json_schema)
        if self.supports_system_role or not prompt.system:
            return prompt
        first, *remaining = prompt.messages
        if first.role != "user":
            return replace(prompt, system="", messages=[Message("user", prompt.system), *prompt.messages])
        merged = replace(first, text=f"{prompt.system}\n\n{first.text}")
        return replace(prompt, system="", messages=[merged, *remaining])

    def _get_reasoning_budget(self) -> int:
        if self.effort in ("", "none") and not self.always_reasons:
            return 0
        window = self.capabilities.context_window
        return min(REASONING_TOKEN_BUDGET, window // 4) if window else REASONING_TOKEN_BUDGET

    def apply_probe_result(self, result: ProbeResult) -> None:
        """Store `result`. A feature that the model has rejected stays disabled."""
        self._set_capabilities(
            replace(
                result.capabilities,
                tools=result.capabilities.tools and self.capabilities.tools,
                images=result.capabilities.images and self.capabilities.images,
            )
        )
        self.next_probe_time = time.monotonic() + result.ttl_s
        self.needs_loading, self.upstream_url = result.needs_loading, result.upstream_url

    def _set_capabilities(self, capabilities: Capabilities) -> None:
        self.capabilities = replace(
            capabilities,
            supports_grammar=capabilities.supports_grammar and "grammar" not in self.rejected_fields,
            supports_json_schema=capabilities.supports_json_schema
            and "json_schema" not in self.rejected_fields,
        )

    def record_constraint_rejection(self, error: ProviderError, prompt: Prompt) -> bool:
        """Return whether `error` rejects the constraint of `prompt`. Disable it if it is unsupported."""
        text = error.full_text.lower()
        is_constrained = prompt.grammar or prompt.json_schema
        if not (is_constrained and _is_rejection(error) and re.search("grammar|schema|format|sampler", text)):
            return False
        if _UNSUPPORTED.search(text):  # a syntax error in one grammar does not disable the feature
            self.rejected_fields.add("grammar" if prompt.grammar else "json_schema")
            self._set_capabilities(self.capabilities)
        return True

    def record_option_rejection(
        self, endpoint: Endpoint, error: ProviderError, sent_fields: Collection[str], effort: str
    ) -> bool:
        """Return whether `error` rejects the system role or one of `sent_fields`, and avoid it in future."""
        text, provider = error.full_text.lower(), endpoint.provider
        if _is_rejection(error) and _NO_SYSTEM_ROLE.search(text):
            self.supports_system_role = False
            return True
        if not _is_rejection(error) or error.status not in (400, 422):
            return False
        named_fields = {name for name in sent_fields if re.search(rf"\b{name}\b", text)}
        max_tokens_fields = named_fields & _ALTERNATIVE_FIELD.keys() if provider.protocol == "chat" else set()
        if optional_fields := named_fields & {"temperature", *provider.optional_fields}:
            self.rejected_fields |= optional_fields
        elif effort and re.search(r"reasoning|\bthink|effort|output_config", text):
            self.effort = _select_next_effort(effort, text)
        elif max_tokens_fields and _UNSUPPORTED.search(text):
            self.max_tokens_field = _ALTERNATIVE_FIELD[max_tokens_fields.pop()]
        else:
            return False
        return True

    def record_prompt_rejection(self, error: ProviderError, prompt: Prompt) -> bool:
        """Return whether `error` rejects the length, images or tools of `prompt`, and update capabilities."""
        text = error.full_text.lower()
        is_unsupported = _is_rejection(error) and _UNSUPPORTED.search(text)
        has_images = any(message.images for message in prompt.messages)
        if error.is_context_overflow:
            context_window = self._reduce_context_window(text, prompt)
            self.capabilities = replace(self.capabilities, context_window=context_window)
            self.next_probe_time = math.inf  # a later probe must not restore the larger value
        elif is_unsupported and has_images and re.search("image|vision|multimodal", text):
            self.capabilities = replace(self.capabilities, images=False)
        elif is_unsupported and prompt.tools and re.search("tool|function", text):
            self.capabilities = replace(self.capabilities, tools=False)
        else:
            return False
        return True

    def _reduce_context_window(self, error_text: str, prompt: Prompt) -> int:
        current = self.capabilities.context_window
        match = _STATED_CONTEXT_WINDOW.search(error_text)
        stated = int(match[1].replace(",", "")) if match else None
        if stated and (current is None or stated < current):
            return stated
        # The error states no limit, or the prompt had more tokens than estimated.
        attempted = estimate_prompt_tokens(prompt) + prompt.max_output_tokens
        minimum = min(_MIN_CONTEXT_WINDOW, current or _MIN_CONTEXT_WINDOW)
        return max(min(attempted, current or attempted) * 2 // 3, minimum)


def _is_rejection(error: ProviderError) -> bool:
    return error.kind == "rejected" and error.status in _REJECTION_STATUSES and not error.is_context_overflow


def _select_next_effort(rejected_effort: str, error_text: str) -> str:
    """Return the lowest untried effort, or an empty string if the model has no effort parameter."""
    if rejected_effort not in ("none", "between_tools", "minimal"):
        return ""
    suggested = [name for name in ("between_tools", "minimal") if name in error_text]
    if suggested and rejected_effort == "none":
        return suggested[0]
    return "low" if re.search(rf"\b({rejected_effort}|low|disabled|mandatory)\b", error_text) else ""
