"""A server extension that reports the server process's resource usage."""

import asyncio
import gc

import psutil
from jupyter_server.base.handlers import APIHandler
from tornado import web


class ResourceUsageHandler(APIHandler):
    @web.authenticated
    def get(self):
        gc.collect()
        process = psutil.Process()
        counts = {
            "megabytes": process.memory_info().rss / 1e6,
            "objects": len(gc.get_objects()),
            "tasks": len(asyncio.all_tasks()),
            "threads": process.num_threads(),
            "sockets": len(process.net_connections()),
            "files": len(process.open_files()),
            "children": len(process.children()),
        }
        self.finish(counts)


def _load_jupyter_server_extension(server):
    server.web_app.add_handlers(".*", [("/resource-usage", ResourceUsageHandler)])
