"""Model selection for the set-up card and `jupyter eli5 use`. No response contains an API key."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from urllib.parse import urlsplit

from ..errors import Eli5Error
from ..models.endpoint import get_default_url, is_loopback, redact_url, resolve_endpoint
from ..models.interface import Message, Model, ModelError, Progress, Prompt, TextDelta
from ..models.providers import PROVIDERS, Json
from ..models.registry import ModelRegistry
from ..settings.loader import SettingsLoader, validate_settings
from ..settings.schema import ENDPOINT_SETTINGS, Eli5
from ..settings.storage import load_saved_settings, save_settings
lazy from ..models.discovery import find_servers, list_chat_models
lazy from ..models.local import weights as builtin
lazy from ..models.local.download import download_weights
lazy from .setup_messages import localize_setup_error

_MAX_FIELD_CHARS = 4096
_LIST_TIMEOUT_S = 15
_TEST_TIMEOUT_S = 90
_TEST_PROMPT = Prompt("Answer in one word.", [Message("user", "Say hello.")], max_output_tokens=32)


class ModelSelection:
    """Each `body` is a selection: `{provider, model?, base_url?, api_key?, locale?}`. Only `choose` saves it.

    With `locale`, error messages name the set-up card's fields in that language.
    """

    def __init__(self, loader: SettingsLoader, registry: ModelRegistry) -> None:
        self._loader, self._registry = loader, registry

    async def get_setup_state(self) -> Json:
        """Return the current model and the available ones. Only local servers are queried."""
        is_locked = self._loader.with_saved({}).locked
        setup_state: Json = {"locked": is_locked, "current": None, "problem": None}
        try:
            settings = self._loader.get_current()
            if settings.provider:
                setup_state["current"] = await self.describe_model(settings)
        except Eli5Error as error:
            setup_state["problem"] = error.message
        if is_locked:
            return setup_state
        saved_values = _load_valid_saved_settings()
        return setup_state | {
            "found": [*self._detect_providers_with_keys(), *await self._detect_local_servers()],
            "builtin": _describe_builtin_models(),
            "providers": [self._build_default_option(name) for name in PROVIDERS],
            "savedKey": saved_values.get("provider") if saved_values.get("api_key") else None,
        }

    async def describe_model(self, settings: Eli5) -> Json:
        """Return the model's name and the `address` that receives prompts, with `base_url` if it differs."""
        model = self._registry.open(settings)
        if model.is_builtin:
            return _summarize_model(model)
        base_url = resolve_endpoint(settings).display_url
        if settings.provider == "ollama" and is_loopback(base_url):
            await model.get_capabilities()  # detects a model that is forwarded to another host
        return _summarize_model(model) | ({} if model.url == base_url else {"base_url": base_url})

    async def list_models(self, body: object) -> Json:
        _, settings = self._resolve_selection(body)
        if settings.provider == "local":
            all_weights = dict.fromkeys([builtin.DEFAULT_WEIGHTS, *builtin.KNOWN_MODELS.values()])
            return {"models": [weights.name for weights in all_weights]}
        with _localize_errors(body, settings):
            models = await list_chat_models(self._registry.http_client, settings, _LIST_TIMEOUT_S)
        return {"models": models.names} | ({"upstream": models.upstream_urls} if models.upstream_urls else {})

    async def test(self, body: object) -> Json:
        _, settings = self._resolve_selection(body)
        with _localize_errors(body, settings):
            return await self.send_test_prompt(settings)

    async def send_test_prompt(self, settings: Eli5) -> Json:
        """Send one fixed prompt and return its latency in `ms`. Never send user text or download weights."""
        model, start_time = self._registry.open(settings), time.monotonic()
        if model.is_builtin and not await model.is_listed():
            raise Eli5Error(409, f"{model.name} is not downloaded yet. The first question downloads it.")
        timeout_s = settings.timeout_s or _TEST_TIMEOUT_S
        try:
            async with asyncio.timeout(timeout_s), aclosing(model.stream(_TEST_PROMPT)) as events:
                text = "".join([event.text async for event in events if isinstance(event, TextDelta)])
        except TimeoutError:
            message = f"{model.name} did not answer within {timeout_s:g} s. Try again, or choose another."
            raise ModelError(504, message, "timeout") from None
        if not text.strip():
            raise ModelError(502, f"{model.name} gave an empty answer. Choose another model.", "empty_answer")
        latency_ms = round((time.monotonic() - start_time) * 1000)
        return await self.describe_model(settings) | {"ms": latency_ms}

    async def choose(self, body: object) -> Json:
        saved_values, settings = self._resolve_selection(body)
        with _localize_errors(body, settings):
            description = await self.describe_model(settings)
        await asyncio.to_thread(save_settings, saved_values)
        return description

    async def download(self, body: object) -> AsyncGenerator[Progress]:
        """Download the built-in model that `body` names."""
        _, settings = self._resolve_selection(
            {**body, "provider": "local"} if isinstance(body, dict) else body
        )
        self._registry.open(settings)
        async with aclosing(download_weights(builtin.resolve_weights(settings.model))) as steps:
            async for step in steps:
                yield step

    def _resolve_selection(self, body: object) -> tuple[Json, Eli5]:
        """Return the values to save for the selection in `body`, and the resulting effective settings."""
        if self._loader.with_saved({}).locked:
            raise Eli5Error(403, "An administrator has fixed the model, so it cannot be chosen here.")
        selection, old_values = _parse_selection(body), _load_valid_saved_settings()
        if selection["provider"] == "local":
            weights = builtin.resolve_weights(selection.get("model", ""))
            if not weights.is_on_hub:
                selection["model"] = weights.source  # absolute, as other hosts have other working directories
        url = selection.get("base_url") or self._loader.with_saved(selection).base_url
        # The card never receives the saved key or a password in the saved URL, so both are restored here.
        if _is_saved_endpoint(old_values, selection["provider"], url):
            selection.pop("base_url", None)
            selection = {
                name: old_values[name] for name in ("base_url", "api_key") if old_values.get(name)
            } | selection
        else:
            if old_values.get("api_key") and _is_saved_origin(old_values, selection["provider"], url):
                selection.setdefault("api_key", old_values["api_key"])
            if url and "api_key" in selection:
                selection["base_url"] = url  # a key is saved with the URL that it is for
        saved_values = {
            name: value for name, value in old_values.items() if name not in ENDPOINT_SETTINGS
        } | selection
        settings = self._loader.with_saved(saved_values)
        for name, value in selection.items():
            if getattr(settings, name).rstrip("/") != value.rstrip("/"):
                raise Eli5Error(
                    409,
                    f"ELI5_{name.upper()} or --Eli5.{name} was set when Jupyter started, and overrides a "
                    "choice made here. Start Jupyter without that setting.",
                )
        return saved_values, settings

    def _detect_providers_with_keys(self) -> Iterator[Json]:
        for provider in PROVIDERS.values():
            with suppress(Eli5Error):
                _, settings = self._resolve_selection({"provider": provider.name})
                endpoint = resolve_endpoint(settings)
                if endpoint.api_key:
                    option = _build_option(
                        provider.name, provider.label, endpoint.display_url, endpoint.model
                    )
                    yield option | {"via": "api_key" if settings.api_key else provider.key_variable}

    async def _detect_local_servers(self) -> list[Json]:
        options = []
        for server in await find_servers(self._registry.http_client):
            names, upstream_urls = server.models.names, server.models.upstream_urls
            destination = upstream_urls.get(names[0], server.base_url)
            option = _build_option(server.provider, server.models.server_label, destination, names[0])
            options.append(option | {"base_url": server.base_url, "models": names, "upstream": upstream_urls})
        return options

    def _build_default_option(self, name: str) -> Json:
        """Return the initial form values for the provider `name`."""
        provider, settings = PROVIDERS[name], self._loader.with_saved({"provider": name})
        url = (settings.provider == name and settings.base_url) or get_default_url(provider)
        label = "OpenAI-compatible" if name == "openai-compatible" else provider.label
        return _build_option(name, label, redact_url(url), provider.default_model)


@contextmanager
def _localize_errors(body: object, settings: Eli5) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        locale = body.get("locale") if isinstance(body, dict) else None
        if not isinstance(locale, str) or settings.provider not in PROVIDERS:
            raise
        provider = PROVIDERS[settings.provider]
        url = redact_url(settings.base_url or get_default_url(provider))
        raise localize_setup_error(error, locale, url, settings.model or provider.default_model) from None


def _parse_selection(body: object) -> Json:
    if not isinstance(body, dict) or not body.get("provider"):
        raise Eli5Error(400, "provider is required.")
    fields = {name: body[name] for name in ENDPOINT_SETTINGS if body.get(name) is not None}
    for name, value in fields.items():
        if not isinstance(value, str) or len(value) > _MAX_FIELD_CHARS or not value.strip().isprintable():
            raise Eli5Error(400, f"{name} must be one line of at most {_MAX_FIELD_CHARS} characters.")
    selection = validate_settings({name: value for name, value in fields.items() if value.strip()})
    if not selection.get("provider"):
        raise Eli5Error(400, "provider is required.")
    return selection


def _load_valid_saved_settings() -> Json:
    """Return the saved settings without invalid values; nothing if the file is unreadable."""
    valid_settings: Json = {}
    with suppress(Eli5Error):
        for name, value in load_saved_settings().items():
            with suppress(Eli5Error):
                valid_settings |= validate_settings({name: value})
    return valid_settings


def _is_saved_endpoint(saved_values: Json, provider: str, url: str) -> bool:
    saved_url = saved_values.get("base_url", "").rstrip("/")
    is_same_url = url.rstrip("/") in (saved_url, redact_url(saved_url) or saved_url)
    return is_same_url and saved_values.get("provider") == provider


def _is_saved_origin(saved_values: Json, provider: str, url: str) -> bool:
    """Return whether `url` has the scheme, host and port of the saved endpoint of the same `provider`."""
    if saved_values.get("provider") != provider or provider not in PROVIDERS:
        return False
    default_url = get_default_url(PROVIDERS[provider])
    saved_url_parts, url_parts = (
        urlsplit(redact_url(value or default_url)) for value in (saved_values.get("base_url"), url)
    )
    return bool(saved_url_parts.netloc) and (saved_url_parts.scheme, saved_url_parts.netloc) == (
        url_parts.scheme,
        url_parts.netloc,
    )


def _build_option(provider: str, label: str, url: str, model: str) -> Json:
    return {
        "provider": provider,
        "label": label,
        "address": url,
        "model": model,
        "loopback": is_loopback(url),
    }


def _summarize_model(model: Model) -> Json:
    return {"provider": model.provider, "model": model.name, "address": model.url}


def _describe_builtin_models() -> Json:
    """List the default model first, followed by the other known models that are downloaded."""
    downloaded_weights = [weights for weights in builtin.KNOWN_MODELS.values() if weights.is_ready]
    return {
        "installed": builtin.is_runtime_installed(),
        "command": builtin.build_runtime_install_command(),
        "models": [
            {
                "model": weights.name,
                "gigabytes": weights.download_gigabytes,
                "checkpointGigabytes": weights.checkpoint_gigabytes,
                "ready": weights.is_ready,
            }
            for weights in dict.fromkeys([builtin.DEFAULT_WEIGHTS, *downloaded_weights])
        ],
    }
