"""Create a model from settings."""

import re

from cachetools import LRUCache

from ..errors import Eli5Error
from ..settings.schema import Eli5
from .capability_state import CapabilityState
from .endpoint import resolve_api_key, resolve_endpoint
from .http_client import HttpClient
from .interface import Model, ModelError
from .remote import RemoteModel
lazy from .local.engine import Engine
lazy from .local.model import BuiltinModel

_MAX_CACHED_ENDPOINTS = 32


class ModelRegistry:
    """Owns the connections, capability states and built-in model process. Use it on one event loop."""

    def __init__(self) -> None:
        self.http_client = HttpClient()
        self._engine: Engine | None = None
        self._states: LRUCache[tuple[str, ...], CapabilityState] = LRUCache(_MAX_CACHED_ENDPOINTS)

    def open(self, settings: Eli5) -> Model:
        """Return the model of `settings` without any request. Raise 503 if they are incomplete."""
        if settings.provider is None:
            remedy = (
                "The settings are locked, so ask your administrator to set one."
                if settings.locked
                else "Choose one in the panel, run `jupyter eli5 use`, or set ELI5_PROVIDER."
            )
            raise Eli5Error(503, f"No model is chosen. {remedy}")
        if settings.provider == "local":
            self._engine = self._engine or Engine(self.http_client)
            return BuiltinModel(self._engine, settings.model, settings.temperature)
        endpoint = resolve_endpoint(settings)
        if not endpoint.model:
            remedy = "set ELI5_MODEL, or choose the model again"
            raise ModelError(
                503, f"{endpoint.provider.label} needs a model's name: {remedy}.", "missing_model"
            )
        cache_key = (endpoint.provider.name, endpoint.display_url, endpoint.model, settings.reasoning_effort)
        if cache_key not in self._states:
            self._states[cache_key] = CapabilityState.from_endpoint(endpoint, settings.reasoning_effort)
        return RemoteModel(self.http_client, endpoint, self._states[cache_key], settings.temperature)

    def get_secrets(self, settings: Eli5) -> list[str]:
        """Return the credentials in `settings`, for masking."""
        password = re.search(r"://[^/:@]*:([^/]+)@", settings.base_url)
        return [secret for secret in (resolve_api_key(settings), password and password[1]) if secret]

    async def aclose(self) -> None:
        if self._engine:
            await self._engine.aclose()
        await self.http_client.aclose()
