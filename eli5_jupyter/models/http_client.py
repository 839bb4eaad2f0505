"""The HTTP client for model providers. Connections are pooled, and loopback bypasses any proxy."""

import asyncio
import ipaddress
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit
lazy import ssl
lazy from urllib import request as urllib_request

lazy import anyio
lazy import httpx2

from .endpoint import is_loopback
from .errors import ProviderError
from .install_hint import build_install_command

_CONNECT_TIMEOUT_S = 10
_KEEP_ALIVE_S = 120
_MAX_RESPONSE_BYTES = 32_000_000
_MAX_ERROR_BYTES = 64_000
_EVENT_STREAM_HEADERS = {"content-type": "text/event-stream"}


class HttpClient:
    """Raises only `ProviderError`. Redirects are not followed, so a key is sent only to its URL.

    Uses transports directly: `httpx2.AsyncClient` stores cookies and logs each request at INFO, which would
    appear in the notebook of a user who has enabled logging.
    """

    def __init__(self) -> None:
        self._transports: dict[tuple[bool, str | None], httpx2.AsyncHTTPTransport] = {}
        self._creation_lock = asyncio.Lock()
        self._preload_task: asyncio.Task[None] | None = None

    def preload_transport(self, url: str) -> None:
        async def load_transport() -> None:
            with suppress(ProviderError):  # the first request raises the same error
                await self._get_transport(url)

        self._preload_task = self._preload_task or asyncio.create_task(load_transport())

    async def _get_transport(self, url: str) -> httpx2.AsyncHTTPTransport:
        """Return the transport for `url`. It is created in a thread and opens no connection."""
        transport_key = (urlsplit(url).scheme == "https", await _find_proxy(url))
        if transport_key not in self._transports:
            async with self._creation_lock:
                if transport_key not in self._transports:
                    self._transports[transport_key] = await asyncio.to_thread(
                        _create_transport, *transport_key
                    )
        return self._transports[transport_key]

    async def fetch_json(
        self, url: str, headers: Mapping[str, str], body: object = None, *, timeout_s: float
    ) -> Any:
        """Return the JSON response to a GET, or to a POST if `body` is given."""
        await self._get_transport(url)
        try:
            async with asyncio.timeout(timeout_s), self._send_request(url, headers, body) as response:
                return json.loads(await _read_text(response, _MAX_RESPONSE_BYTES))
        except TimeoutError:
            raise ProviderError("unreachable", f"no response within {timeout_s:g} s") from None
        except ValueError, RecursionError:
            raise ProviderError("invalid_response") from None

    async def stream_events(self, url: str, headers: Mapping[str, str], body: object) -> AsyncGenerator[str]:
        """Yield the data of each server-sent event. A non-streaming response is one event."""
        async with self._send_request(url, headers, body) as response:
            content_type = response.headers.get("content-type", "")
            if content_type.startswith(("application/json", "text/html")):
                yield await _read_text(response, _MAX_RESPONSE_BYTES)
                return
            async with aclosing(_iter_event_bytes(response)) as content:
                event_response = httpx2.Response(
                    200, headers=_EVENT_STREAM_HEADERS, content=content, request=response.request
                )
                async for event in httpx2.EventSource(event_response, max_event_size=None):
                    if event.data:
                        yield event.data

    async def aclose(self) -> None:
        if self._preload_task:
            await self._preload_task
        while self._transports:
            await self._transports.popitem()[1].aclose()

    @asynccontextmanager
    async def _send_request(
        self, url: str, headers: Mapping[str, str], body: object
    ) -> AsyncIterator[httpx2.Response]:
        transport = await self._get_transport(url)
        try:
            request = httpx2.Request(
                "GET" if body is None else "POST",
                url,
                headers={"content-type": "application/json", "user-agent": "eli5-jupyter", **headers},
                content=None if body is None else json.dumps(body).encode(),
                extensions={
                    "timeout": {"connect": _CONNECT_TIMEOUT_S}
                },  # the caller's deadline covers the rest
            )
            response = await transport.handle_async_request(request)
        except (httpx2.RequestError, httpx2.InvalidURL, OSError, UnicodeError) as error:
            raise ProviderError("unreachable", str(error)) from None
        response.request = request
        try:
            if response.status_code != 200:
                error_body = _parse_error_body(await _read_text(response, _MAX_ERROR_BYTES))
                raise ProviderError.from_body(error_body, response.status_code, response.headers)
            yield response
        except httpx2.RequestError, OSError:
            raise ProviderError("truncated") from None
        finally:
            await response.aclose()


async def _find_proxy(url: str) -> str | None:
    """Return the proxy URL for `url` from the environment or the system settings, or None."""
    if is_loopback(url):
        return None
    parts, proxies = urlsplit(url), urllib_request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or _is_in_network(parts.hostname or "", proxies.get("no", "").split(",")):
        return None
    # On Windows and macOS, checking the system's exception list can block on DNS.
    if await asyncio.to_thread(urllib_request.proxy_bypass, parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_in_network(host: str, no_proxy_entries: list[str]) -> bool:
    """Return whether `host` is an IP address in a CIDR entry, which `urllib` does not support."""
    for entry in no_proxy_entries:
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def _create_transport(is_https: bool, proxy: str | None) -> httpx2.AsyncHTTPTransport:
    anyio.run(anyio.sleep, 0)  # imports the asyncio backend in this thread
    ca_bundle = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE")
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=16, keepalive_expiry=_KEEP_ALIVE_S)
    try:
        # Reading certificates takes tens of milliseconds, so skip it for plain HTTP.
        verify = ssl.create_default_context(cafile=ca_bundle) if is_https and ca_bundle else is_https
        return httpx2.AsyncHTTPTransport(verify=verify, proxy=proxy, limits=limits)
    except OSError:
        raise ProviderError("unreachable", f"the certificates in {ca_bundle} cannot be read") from None
    except ImportError:
        raise ProviderError(
            "unreachable", f"a SOCKS proxy requires `{build_install_command('socksio')}`"
        ) from None
    except ValueError, httpx2.InvalidURL:
        raise ProviderError("unreachable", "the proxy variable is not an http, https or socks5 URL") from None


async def _iter_event_bytes(response: httpx2.Response) -> AsyncGenerator[bytes]:
    byte_count = 0
    async for chunk in response.aiter_bytes():
        if (byte_count := byte_count + len(chunk)) > _MAX_RESPONSE_BYTES:
            raise ProviderError("invalid_response", f"the response exceeds {_MAX_RESPONSE_BYTES} bytes")
        yield chunk
    yield b"\n\n"  # the parser drops a final event that lacks its blank line


async def _read_text(response: httpx2.Response, max_bytes: int) -> str:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > max_bytes:
            break
    return data.decode("utf-8-sig", "replace")


def _parse_error_body(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return "" if text.lstrip().startswith("<") else text  # omit a gateway's HTML page
