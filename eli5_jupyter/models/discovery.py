"""Discover model servers that run on this computer."""

import asyncio
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import Eli5Error
from ..settings.schema import Eli5
from .capability_probe import list_models, list_ollama_upstream_urls
from .endpoint import OLLAMA_CLOUD_URL, get_default_url, is_ollama_cloud_model, resolve_endpoint
from .errors import ProviderError
from .http_client import HttpClient
from .providers import PROVIDERS

_DEFAULT_PORTS = (9931, 8080, 1234, 8000)  # current and older llama.cpp, LM Studio, vLLM
_LABEL_BY_OWNER = frozendict(
    library="Ollama", llamacpp="llama.cpp", organization_owner="LM Studio", vllm="vLLM"
)
_NON_CHAT_MODEL = re.compile(
    r"embed|rerank|whisper|tts|transcribe|dall-e|image|moderation|realtime|audio", re.I
)
_PROBE_TIMEOUT_S = 1.5


@dataclass(frozen=True)
class ChatModels:
    names: list[str]  # models that the server runs itself come first
    upstream_urls: dict[str, str]  # by name, for models that the server forwards to another host
    server_label: str


@dataclass(frozen=True)
class LocalServer:
    provider: str
    base_url: str
    models: ChatModels


async def list_chat_models(client: HttpClient, settings: Eli5, timeout_s: float) -> ChatModels:
    """Return the chat models at the endpoint of `settings`. Raise `ModelError` on failure."""
    endpoint = resolve_endpoint(settings)
    try:
        entries = await list_models(client, endpoint, timeout_s)
    except ProviderError as error:
        raise error.to_model_error(endpoint) from None
    names = [name for name in entries if not _NON_CHAT_MODEL.search(name)]
    label = _find_server_label(str(entries[name].get("owned_by")) for name in names)
    upstream_urls = {}
    if endpoint.provider.is_self_hosted:
        upstream_urls = dict.fromkeys(filter(is_ollama_cloud_model, names), OLLAMA_CLOUD_URL)
        is_ollama_url = endpoint.base_url == get_default_url(PROVIDERS["ollama"])
        if label == "Ollama" or settings.provider == "ollama" or is_ollama_url:
            label = "Ollama"
            upstream_urls |= await list_ollama_upstream_urls(client, endpoint)
    return ChatModels(sorted(names, key=upstream_urls.__contains__), upstream_urls, label)


def _find_server_label(owners: Iterable[str]) -> str:
    return next((_LABEL_BY_OWNER[owner] for owner in owners if owner in _LABEL_BY_OWNER), "Model server")


async def find_servers(client: HttpClient) -> list[LocalServer]:
    """Request the model list, without a key, from the default URLs or those in `ELI5_LOCAL_SERVERS`."""
    if configured_urls := os.environ.get("ELI5_LOCAL_SERVERS"):
        urls = [url.strip() for url in configured_urls.split(",") if "://" in url]
    else:
        urls = [
            get_default_url(PROVIDERS["ollama"]),
            *(f"http://127.0.0.1:{port}/v1" for port in _DEFAULT_PORTS),
        ]
    servers = await asyncio.gather(*(_probe_server(client, url) for url in dict.fromkeys(urls)))
    return [server for server in servers if server]


async def _probe_server(client: HttpClient, url: str) -> LocalServer | None:
    settings = Eli5(provider="openai-compatible", base_url=url)
    try:
        models = await list_chat_models(client, settings, _PROBE_TIMEOUT_S)
    except Eli5Error:
        return None
    provider = "ollama" if models.server_label == "Ollama" else "openai-compatible"
    return LocalServer(provider, resolve_endpoint(settings).display_url, models) if models.names else None
