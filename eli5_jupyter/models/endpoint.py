"""Resolve settings to one model at one URL, with the credentials for that URL."""

import ipaddress
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from ..settings.schema import Eli5
from .interface import ModelError
from .providers import PROVIDERS, Provider

OLLAMA_CLOUD_URL = "https://ollama.com"
_MIN_KEY_FRAGMENT_CHARS = 8  # a substring of a key that is this long is redacted


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    base_url: str = field(repr=False)
    api_key: str = field(repr=False)
    is_locked: bool = False  # by an administrator, so the user cannot change these values
    custom_headers: Mapping[str, str] = field(default=frozendict(), repr=False)

    @property
    def display_url(self) -> str:
        return redact_url(self.base_url)

    def build_url(self, path: str, *, native: bool = False) -> str:
        """Return the URL of `path`. If `native`, `path` is in the server's own API, outside `/v1`."""
        query = urlsplit(self.base_url).query
        base_url = self.display_url.removesuffix("/v1") if native else self.display_url
        return base_url + path + (f"{'&' if '?' in path else '?'}{query}" if query else "")

    @property
    def headers(self) -> dict[str, str]:
        headers, parts = {**self.provider.headers, **self.custom_headers}, urlsplit(self.base_url)
        if parts.username:
            userinfo = unquote(f"{parts.username}:{parts.password or ''}")
            headers["authorization"] = f"Basic {b64encode(userinfo.encode()).decode()}"
        if self.api_key:
            name = self.provider.key_header
            headers[name] = f"Bearer {self.api_key}" if name == "authorization" else self.api_key
        return headers

    def redact_credentials(self, text: str) -> str:
        """Replace each word of `text` that quotes all or part of the key or password."""
        for secret in filter(None, (self.api_key, urlsplit(self.base_url).password)):
            length = min(_MIN_KEY_FRAGMENT_CHARS, len(secret))
            starts = range(len(secret) - length + 1)
            fragments = "|".join(re.escape(secret[start : start + length]) for start in starts)
            if length < _MIN_KEY_FRAGMENT_CHARS:  # a short key also occurs inside ordinary words
                fragments = rf"(?<!\w){fragments}(?!\w)"
            pattern = re.compile(rf"\w\*{{3,}}|{fragments}")
            text = " ".join("[key]" if pattern.search(word) else word for word in text.split())
        return text


def redact_url(url: str) -> str:
    """Return `url` without userinfo and query, or an empty string if it is not an HTTP URL."""
    if not _is_http_url(url):
        return ""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        ip_address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return ip_address.is_loopback or ip_address.is_unspecified


def is_ollama_cloud_model(model: str) -> bool:
    """Return whether Ollama forwards `model` to ollama.com: `NAME:cloud` or `NAME:TAG-cloud`."""
    return bool(re.search(r":([^:/]*-)?cloud$", model.strip(), re.I))


def get_default_url(provider: Provider) -> str:
    """Return the base URL of `provider` that applies when `base_url` is empty."""
    value = os.environ.get(provider.url_variable, "").strip().rstrip("/")
    if not value:
        return provider.default_url
    return _normalize_azure_url(value) if provider.name == "azure" else _parse_ollama_host(value)


def _parse_ollama_host(value: str) -> str:
    """Return the base URL for a value of OLLAMA_HOST, in which scheme, host and port are all optional."""
    if value == "ollama.com":
        value = OLLAMA_CLOUD_URL
    if "://" not in value:
        host, slash, path = value.partition("/")
        if host.count(":") > 1 and not host.startswith("["):
            host = f"[{host}]"
        host = re.sub(r"^(?=:)", "127.0.0.1", host if re.search(r":\d+$", host) else f"{host}:11434")
        value = f"http://{host}{slash}{path}"
    return value.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]").removesuffix("/v1") + "/v1"


def _normalize_azure_url(url: str) -> str:
    """Return the v1 base URL for a resource endpoint or a deployment's target URI."""
    return re.sub(r"(?<!/)/(openai(/.*)?|v1)$", "", url.partition("?")[0].rstrip("/")) + "/openai/v1"


def _allows_environment_credentials(settings: Eli5, provider: Provider) -> bool:
    """Return False for a custom URL in the saved settings, which a web page can write."""
    return not settings.is_base_url_saved or settings.base_url.rstrip("/") == get_default_url(provider)


def resolve_api_key(settings: Eli5) -> str:
    provider = PROVIDERS.get(settings.provider or "")
    if settings.api_key or provider is None or not _allows_environment_credentials(settings, provider):
        return settings.api_key
    return os.environ.get(provider.key_variable, "").strip()


def _read_custom_headers(settings: Eli5, provider: Provider) -> dict[str, str]:
    if not _allows_environment_credentials(settings, provider):
        return {}
    lines = (line.partition(":") for line in os.environ.get(provider.headers_variable, "").splitlines())
    return {name.strip().lower(): value.strip() for name, colon, value in lines if colon}


def resolve_endpoint(settings: Eli5) -> Endpoint:
    """Raise 503 if the URL or key is missing or invalid. The endpoint's `model` may be empty."""
    provider = PROVIDERS[settings.provider or ""]
    base_url = settings.base_url.rstrip("/") or get_default_url(provider)
    api_key, model = resolve_api_key(settings), settings.model or provider.default_model
    if not base_url:
        message = f"{provider.label} requires a URL: set base_url, or choose the model again."
        raise ModelError(503, message, "invalid_url")
    if not _is_http_url(base_url):
        message = "base_url must be an http or https URL, such as https://example.org/v1."
        raise ModelError(503, message, "invalid_url")
    path = urlsplit(base_url).path
    if provider.name == "azure" and (not path or re.search(r"/openai(?!/v1$)(/|$)", path)):
        if deployment := re.search(r"/openai/deployments/([^/]+)", path):
            model = deployment[1]
        base_url = _normalize_azure_url(base_url)
    elif not path and provider.name in ("anthropic", "ollama"):  # their documentation omits `/v1`
        base_url = re.sub(r"(?=\?|$)", "/v1", base_url, count=1)
    if not re.fullmatch(r"[!-~]*", api_key):
        message = "The key contains a space or a non-ASCII character. Copy it again."
        raise ModelError(503, message, "invalid_key")
    if provider.key_variable and not api_key and base_url == get_default_url(provider):
        alternative = f", or paste one in the panel or after `jupyter eli5 use {provider.name} --key`"
        remedy = f"set {provider.key_variable}" + ("" if settings.locked else alternative)
        raise ModelError(503, f"{provider.label} needs a key: {remedy}.", "missing_key")
    return Endpoint(
        provider, model, base_url, api_key, settings.locked, _read_custom_headers(settings, provider)
    )


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_complete = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_complete and url.isprintable() and " " not in url
