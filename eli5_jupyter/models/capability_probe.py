"""Query a server for its models and their capabilities. These requests contain no user text."""

import asyncio
import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from .endpoint import OLLAMA_CLOUD_URL, Endpoint, is_ollama_cloud_model, redact_url
from .errors import ProviderError
from .http_client import HttpClient
from .interface import Capabilities
from .providers import Json

_PROBE_TIMEOUT_S = 3
_LOAD_TIMEOUT_S = 300
# A failed probe is cached for this multiple of its duration, so a hanging server is probed less often.
_FAILURE_TTL_FACTOR = 20
_TRANSIENT_STATUSES = (401, 502, 503, 504)  # a key can be corrected; llama.cpp returns 503 while loading
_RESULT_TTL_S = 120  # a server that truncates silently may be restarted with a smaller context window
_DEFAULT_CONTEXT_WINDOW = 4096  # of Ollama and LM Studio
_MAX_SMALL_PARAMETERS = 3.5e9  # includes the models that are named 3B
_CONTEXT_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_input_tokens")


@dataclass(frozen=True)
class ProbeResult:
    capabilities: Capabilities
    ttl_s: float = math.inf
    needs_loading: bool = False  # the context window is an estimate until `load_ollama_model` has run
    upstream_url: str = ""  # set if the server forwards prompts to another host


def is_small_model(parameter_count: float | None) -> bool:
    """Return whether a model of `parameter_count` parameters gets the compact prompt profile."""
    return 0 < (parameter_count or 0) < _MAX_SMALL_PARAMETERS


async def list_models(
    client: HttpClient, endpoint: Endpoint, timeout_s: float = _PROBE_TIMEOUT_S
) -> dict[str, Json]:
    """Return the provider's model entries by name. Raise `ProviderError` on failure."""
    path = "/models?limit=1000" if endpoint.provider.protocol == "anthropic" else "/models"
    response = await client.fetch_json(endpoint.build_url(path), endpoint.headers, timeout_s=timeout_s)
    try:
        # Gemini prefixes ids with `models/`. Ollama returns null if it has no models.
        return {entry["id"].removeprefix("models/"): entry for entry in response["data"] or ()}
    except AttributeError, LookupError, TypeError:
        raise ProviderError("invalid_response") from None


def find_model_entry[T](entries: dict[str, T], model: str) -> T | None:
    return entries.get(model) or entries.get(f"{model}:latest")


def get_context_window(entry: Json) -> int | None:
    sizes = (entry.get(name) for name in _CONTEXT_WINDOW_FIELDS)
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


async def probe_capabilities(client: HttpClient, endpoint: Endpoint) -> ProbeResult:
    """Return the capabilities of a self-hosted model, or defaults if the probe fails."""
    is_ollama, start_time = endpoint.provider.name == "ollama", time.monotonic()
    try:
        entries = {} if is_ollama else await list_models(client, endpoint)
        # A llama.cpp server with one model accepts any model name.
        single_entry = next(iter(entries.values())) if len(entries) == 1 else {}
        entry = find_model_entry(entries, endpoint.model) or single_entry
        owner = entry.get("owned_by")
        is_ollama |= owner == "library"
        if is_ollama:
            return await _probe_ollama(client, endpoint)
        if owner == "llamacpp":
            return ProbeResult(await probe_llama_cpp(client, endpoint, entry))
        if owner == "organization_owner":
            return await _probe_lm_studio(client, endpoint)
        return ProbeResult(Capabilities(get_context_window(entry)))
    except (ProviderError, AttributeError, LookupError, TypeError, ValueError) as error:
        is_transient = isinstance(error, ProviderError) and (
            error.kind == "unreachable" or error.status in _TRANSIENT_STATUSES
        )
        ttl_s = (time.monotonic() - start_time) * _FAILURE_TTL_FACTOR if is_transient else math.inf
        # Ollama truncates a long prompt silently, so always assume a context window for it.
        return ProbeResult(Capabilities(_DEFAULT_CONTEXT_WINDOW if is_ollama else None), ttl_s)


async def _fetch_native(
    client: HttpClient,
    endpoint: Endpoint,
    path: str,
    body: object = None,
    timeout_s: float = _PROBE_TIMEOUT_S,
) -> Any:
    url = endpoint.build_url(path, native=True)
    return await client.fetch_json(url, endpoint.headers, body, timeout_s=timeout_s)


async def list_ollama_upstream_urls(client: HttpClient, endpoint: Endpoint) -> dict[str, str]:
    """Return, by model name, the URL to which Ollama forwards the model's prompts."""
    try:
        models = (await _fetch_native(client, endpoint, "/api/tags"))["models"]
        return {model["name"]: _format_upstream_url(model) for model in models if model.get("remote_host")}
    except ProviderError, AttributeError, LookupError, TypeError:
        return {}


def _format_upstream_url(model: Json) -> str:
    return redact_url(model["remote_host"]).removesuffix(":443") or OLLAMA_CLOUD_URL


async def _probe_ollama(client: HttpClient, endpoint: Endpoint) -> ProbeResult:
    """Use the loaded model's context window. Until the model is loaded, assume the smallest default."""
    responses = await asyncio.gather(
        _fetch_native(client, endpoint, "/api/show", {"model": endpoint.model}),
        _fetch_native(client, endpoint, "/api/ps"),
        list_ollama_upstream_urls(client, endpoint),
        return_exceptions=True,
    )
    details, processes, upstream_urls = (item if isinstance(item, dict) else {} for item in responses)
    upstream_url = find_model_entry(upstream_urls, endpoint.model) or ""
    if details.get("remote_host"):
        upstream_url = _format_upstream_url(details)
    model_info = details.get("model_info") or {}
    trained_windows = [int(value) for name, value in model_info.items() if name.endswith(".context_length")]
    features = details.get("capabilities") or ("tools", "vision")
    has_tools, has_vision = "tools" in features, "vision" in features
    if upstream_url or is_ollama_cloud_model(endpoint.model):
        capabilities = Capabilities(min(trained_windows, default=None), has_tools, has_vision)
        return ProbeResult(capabilities, _RESULT_TTL_S, upstream_url=upstream_url)

    loaded_models = {model["name"]: model for model in processes.get("models") or ()}
    loaded_model = find_model_entry(loaded_models, endpoint.model) or {}
    num_ctx = re.search(r"num_ctx\s+(\d+)", details.get("parameters") or "")
    assumed_window = min([int(num_ctx[1]) if num_ctx else _DEFAULT_CONTEXT_WINDOW, *trained_windows])
    capabilities = Capabilities(
        get_context_window(loaded_model) or assumed_window,
        has_tools,
        has_vision,
        small=is_small_model(model_info.get("general.parameter_count")),
        supports_json_schema=True,
    )
    if loaded_model:
        return ProbeResult(capabilities, _RESULT_TTL_S)
    return ProbeResult(capabilities, 0, needs_loading=bool(model_info))


async def load_ollama_model(client: HttpClient, endpoint: Endpoint) -> None:
    """Load the model by sending a request without a prompt."""
    with suppress(ProviderError):  # the completion request raises the same error
        body = {"model": endpoint.model, "stream": False}
        await _fetch_native(client, endpoint, "/api/generate", body, _LOAD_TIMEOUT_S)


async def probe_llama_cpp(
    client: HttpClient, endpoint: Endpoint, entry: Json, timeout_s: float = _PROBE_TIMEOUT_S
) -> Capabilities:
    """Return the capabilities of the model that has `entry` in a llama.cpp server's model list."""
    props = await _fetch_native(client, endpoint, "/props", timeout_s=timeout_s)
    if not props["default_generation_settings"]["n_ctx"]:  # router mode reports per model
        path = f"/props?model={quote(endpoint.model, safe='')}"
        props = await _fetch_native(client, endpoint, path, timeout_s=timeout_s)
    return Capabilities(
        int(props["default_generation_settings"]["n_ctx"]) or None,
        tools=bool(props.get("chat_template_caps", {}).get("supports_tools", True)),
        images=bool(props.get("modalities", {}).get("vision", True)),
        small=is_small_model((entry.get("meta") or {}).get("n_params")),
        supports_grammar=True,
        supports_json_schema=True,
    )


async def _probe_lm_studio(client: HttpClient, endpoint: Endpoint) -> ProbeResult:
    models = (await _fetch_native(client, endpoint, "/api/v1/models"))["models"]
    model = {model["key"]: model for model in models}[endpoint.model]
    windows = [int(instance["config"]["context_length"]) for instance in model.get("loaded_instances") or ()]
    has_vision = bool(model.get("capabilities", {}).get("vision", True))
    capabilities = Capabilities(min(windows, default=_DEFAULT_CONTEXT_WINDOW), images=has_vision)
    return ProbeResult(capabilities, _RESULT_TTL_S if windows else 0)
