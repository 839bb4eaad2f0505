"""The provider table, with the reason for each provider-specific value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

type Json = dict[str, Any]


def _encode_flat_effort(effort: str) -> Json:
    return {"reasoning_effort": effort}


def _encode_nested_effort(effort: str) -> Json:
    return {"reasoning": {"effort": effort}}


def _encode_deepseek_effort(effort: str) -> Json:
    return {"thinking": {"type": "disabled"}} if effort == "none" else _encode_flat_effort(effort)


def _encode_anthropic_effort(effort: str) -> Json:
    if thinking_type := {"none": "disabled", "between_tools": "between_tools"}.get(effort):
        return {"thinking": {"type": thinking_type}}
    return {"output_config": {"effort": effort}}


@dataclass(frozen=True)
class Provider:
    name: str
    label: str
    protocol: Literal["chat", "responses", "anthropic"] = "chat"
    default_url: str = ""
    url_variable: str = ""
    key_variable: str = ""  # if set, the default URL requires a key
    key_header: str = "authorization"
    default_model: str = ""
    headers: Mapping[str, str] = frozendict()
    headers_variable: str = ""  # holds additional headers, one `Name: value` per line
    # Fields sent with every request unless the server rejects them.
    optional_fields: Mapping[str, Any] = frozendict()
    max_tokens_field: str = "max_tokens"
    encode_effort: Callable[[str], Json] = _encode_flat_effort
    # The lowest effort of models that always reason, by name pattern. Others are learned from rejections.
    lowest_efforts: Mapping[str, str] = frozendict()
    requires_reasoning_content: bool = False
    supports_tool_choice: bool = True
    # If true, capabilities are probed before the first request, as the context window may be small.
    is_self_hosted: bool = False


# An empty effort is not sent: those models do not reason and reject the field.
_OPENAI_EFFORTS = {r"^gpt-[34]": "", r"astra|^gpt-6\.[12]-sol|^o\d": "low", r"^gpt-5(-|$)": "minimal"}
_WITH_USAGE = {"stream_options": {"include_usage": True}}
_WITH_ENCRYPTED_REASONING = {"include": ["reasoning.encrypted_content"]}  # replayed, as `store` is false
_WITH_CACHE_CONTROL = {"cache_control": {"type": "ephemeral"}}  # Claude caches a prefix only on request

_ROWS = (
    Provider(
        "openai",
        "OpenAI",
        protocol="responses",  # Chat Completions rejects tools together with reasoning
        default_url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        default_model="gpt-6-luna",
        optional_fields=_WITH_ENCRYPTED_REASONING,
        max_tokens_field="max_output_tokens",
        encode_effort=_encode_nested_effort,
        lowest_efforts=_OPENAI_EFFORTS,
    ),
    Provider(
        "anthropic",
        "Anthropic",
        protocol="anthropic",
        default_url="https://api.anthropic.com/v1",
        key_variable="ANTHROPIC_API_KEY",
        default_model="claude-haiku-5-5",
        headers={"anthropic-version": "2026-10-21"},
        headers_variable="ANTHROPIC_CUSTOM_HEADERS",
        optional_fields=_WITH_CACHE_CONTROL,
        encode_effort=_encode_anthropic_effort,
        lowest_efforts={r"sonnet-5-5": "between_tools", r"sonnet-5-[6-9]|opus-5-[5-9]|fable|mythos": "low"},
    ),
    Provider(
        "azure",
        "Azure OpenAI",
        protocol="responses",
        url_variable="AZURE_OPENAI_ENDPOINT",
        key_variable="AZURE_OPENAI_API_KEY",
        key_header="api-key",
        optional_fields=_WITH_ENCRYPTED_REASONING,
        max_tokens_field="max_output_tokens",
        encode_effort=_encode_nested_effort,
        lowest_efforts=_OPENAI_EFFORTS,
    ),
    Provider(
        "gemini",
        "Gemini",
        default_url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
        default_model="gemini-3.5-flash-lite",
        optional_fields=_WITH_USAGE,
        lowest_efforts={r"pro|gemini-(3\.[7-9]|[4-9])": "low", r"gemini-[3-9]": "minimal"},
    ),
    Provider(
        "deepseek",
        "DeepSeek",
        default_url="https://api.deepseek.com",
        key_variable="DEEPSEEK_API_KEY",
        default_model="deepseek-flash",
        optional_fields=_WITH_USAGE,
        encode_effort=_encode_deepseek_effort,
        requires_reasoning_content=True,  # on every assistant turn, if tools are sent
    ),
    Provider(
        "openrouter",
        "OpenRouter",
        default_url="https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        default_model="anthropic/claude-haiku-5.5",
        optional_fields=_WITH_USAGE | _WITH_CACHE_CONTROL,
        max_tokens_field="max_completion_tokens",
        encode_effort=_encode_nested_effort,
    ),
    Provider(
        "ollama",
        "Ollama",
        default_url="http://localhost:11434/v1",
        url_variable="OLLAMA_HOST",
        optional_fields=_WITH_USAGE,
        supports_tool_choice=False,
        is_self_hosted=True,
    ),
    Provider("openai-compatible", "The model server", optional_fields=_WITH_USAGE, is_self_hosted=True),
)
PROVIDERS: Mapping[str, Provider] = frozendict({row.name: row for row in _ROWS})
