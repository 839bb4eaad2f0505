"""The server extension. It registers the routes at startup, and imports the core only later."""

import asyncio
import hashlib
import os
from contextlib import suppress
from importlib import import_module
from typing import Any

from jupyter_events import EventLogger
from jupyter_server.extension.application import ExtensionApp
from jupyter_server.services.contents.manager import ContentsManager

from ...errors import Eli5Error
from ...settings.loader import SettingsLoader, load_config_files
from .handlers import NEEDS_MODEL_KEY, AnswerHandler, HealthHandler, RouteHandler
lazy from .service import Service

_CONTENTS_SCHEMA_ID = ContentsManager.event_schema_id


class Eli5Extension(ExtensionApp):
    name = "eli5"
    load_other_extensions = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # traitlets evaluates the annotations of class attributes, which would import `Service` at startup.
        self._service: Service | None = None

    def initialize_settings(self) -> None:
        assert self.serverapp
        cli_values = dict(self.serverapp.cli_config.get("Eli5", {}))
        # The server's config also contains the command-line values.
        server_values = self.serverapp.config.get("Eli5", {})
        file_values = {name: value for name, value in server_values.items() if name not in cli_values}
        if cli_values:  # they overwrote file values that `locked` fixes, or that identify a key's provider
            file_values = load_config_files(self.serverapp.config_file) | file_values
        self._settings_loader = SettingsLoader(file_values, cli_values)
        # The page keys its stored threads by this, so that projects served on one port stay separate.
        root_id = hashlib.sha256(os.fsencode(os.path.realpath(self.serverapp.root_dir))).hexdigest()[:16]
        page_config = self.settings.setdefault("page_config_data", {})
        page_config["eli5RootId"] = root_id
        page_config[NEEDS_MODEL_KEY] = True
        with suppress(Eli5Error):
            page_config[NEEDS_MODEL_KEY] = self._settings_loader.get_current().provider is None
        # JupyterLab sets this on its first page, and Notebook 7 shares it from then on. Setting it now keeps
        # the keys of stored threads the same before and after.
        page_config.setdefault("serverRoot", self.settings["server_root_dir"].replace(os.sep, "/"))
        assert self.serverapp.event_logger
        self.serverapp.event_logger.add_listener(schema_id=_CONTENTS_SCHEMA_ID, listener=self._preload_core)

    def initialize_handlers(self) -> None:
        dependencies = {"settings_loader": self._settings_loader, "get_service": self._get_service}
        self.handlers += [
            (r"/eli5/health", HealthHandler, dependencies),
            (r"/eli5/answers/([^/]+)", AnswerHandler, dependencies),
            (r"/eli5/(\w+)", RouteHandler, dependencies),
        ]

    async def stop_extension(self) -> None:
        if self._service:
            await self._service.core.aclose()

    async def _preload_core(self, logger: EventLogger, schema_id: str, data: dict[str, Any]) -> None:
        """Import the core when a notebook is first opened, so that the first selection waits less."""
        if data["action"] == "get" and data["path"].endswith(".ipynb"):
            logger.remove_listener(schema_id=schema_id, listener=self._preload_core)
            await self._get_service()

    async def _get_service(self) -> Service:
        if self._service is None:
            assert self.serverapp
            await asyncio.to_thread(import_module, ".service", __package__)  # would block the event loop
            self._service = self._service or Service(self.serverapp, self._settings_loader)
        return self._service
