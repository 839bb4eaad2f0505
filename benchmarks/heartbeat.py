"""A server extension that reports the maximum event-loop lag since the previous request."""

import asyncio
import time

from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from tornado import web

_INTERVAL_S = 0.005


class LoopLagHandler(APIHandler):
    @web.authenticated
    def get(self) -> None:
        self.finish({"ms": self.settings.pop("max_loop_lag_s", 0.0) * 1000})


def _load_jupyter_server_extension(server: ServerApp) -> None:
    settings = server.web_app.settings

    async def monitor_loop_lag() -> None:
        while True:
            expected_time = time.perf_counter() + _INTERVAL_S
            await asyncio.sleep(_INTERVAL_S)
            settings["max_loop_lag_s"] = max(
                settings.get("max_loop_lag_s", 0.0), time.perf_counter() - expected_time
            )

    server.web_app.add_handlers(".*", [("/loop-lag", LoopLagHandler)])
    server.io_loop.add_callback(monitor_loop_lag)
