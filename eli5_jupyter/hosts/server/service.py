"""Connect the core to one Jupyter server: its files, kernelspecs and token."""

import os
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from jupyter_client.kernelspec import KernelSpec, NoSuchKernel
from jupyter_core.paths import is_hidden
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.filemanager import FileContentsManager

from ...core.host_context import HostContext, get_own_library_paths
from ...core.request import Request
from ...core.service import Core
from ...errors import Eli5Error
from ...settings.loader import SettingsLoader

_MAX_PATH_CHARS = 4096


class Service:
    def __init__(self, server: ServerApp, settings_loader: SettingsLoader) -> None:
        self._server = server
        self.core = Core(settings_loader)
        self._get_library_paths = lru_cache(maxsize=16)(self._find_library_paths)

    def build_host_context(self, request: Request, username: str) -> HostContext:
        """Resolve the request's `path` and `origin`. Only files on disk have a workspace root."""
        body, contents = request.body, self._server.contents_manager
        root = file = None
        origins = [self._resolve_path(body.origin)] if body.origin else []
        if body.path is not None and isinstance(contents, FileContentsManager):
            path = self._resolve_path(body.path)
            if body.console and not path.is_dir():
                path = path.parent  # a console has a path, but no file
            self._check_is_served(path, body.path, contents)
            root, file = (path, None) if path.is_dir() else (path.parent, path)
        else:
            origins.append(self._resolve_path(body.path or ""))
        return HostContext(
            user=username,
            root=root,
            file=file,
            origins=origins,
            library_paths=self._get_library_paths,
            secrets=[self._server.identity_provider.token],
        )

    def _resolve_path(self, api_path: str) -> Path:
        """Return the absolute path for a contents API path. It need not exist."""
        contents = self._server.contents_manager
        root_dir = contents.root_dir if isinstance(contents, FileContentsManager) else self._server.root_dir
        # jupyter-collaboration prefixes a path with the name of its drive.
        path = Path(os.path.normpath(Path(root_dir) / api_path.removeprefix("RTC:").strip("/")))
        if len(api_path) > _MAX_PATH_CHARS or "\0" in api_path or not path.is_relative_to(root_dir):
            raise _build_not_found_error(api_path)
        return path

    @staticmethod
    def _check_is_served(path: Path, api_path: str, contents: FileContentsManager) -> None:
        is_served = path.is_relative_to(contents.root_dir) and path.exists()
        if not is_served or (not contents.allow_hidden and is_hidden(str(path), contents.root_dir)):
            raise _build_not_found_error(api_path)

    def _find_library_paths(self, kernel_name: str) -> Sequence[Path]:
        """Derive a local Python kernel's import path from its command line, without running it."""
        # An empty name makes the manager log a warning. A gateway's kernels run on another machine.
        if not kernel_name or self._server.gateway_config.gateway_enabled:
            return ()
        assert self._server.kernel_spec_manager
        try:
            spec: KernelSpec = self._server.kernel_spec_manager.get_kernel_spec(kernel_name)
        except NoSuchKernel, OSError, ValueError:
            return ()
        if spec.language.lower() != "python" or not spec.argv:
            return ()
        command = spec.argv[0]
        # jupyter_client runs a bare "python" with the server's own interpreter.
        if command in ("python", "python3", "python{}.{}".format(*sys.version_info), sys.executable):
            return get_own_library_paths()
        executable = Path(command)
        if not (executable.is_absolute() and executable.name.lower().startswith("python")):
            return ()
        patterns = ("lib/python3*/site-packages", "Lib/site-packages")
        return [path for prefix in executable.parents[:2] for glob in patterns for path in prefix.glob(glob)]


def _build_not_found_error(api_path: str) -> Eli5Error:
    return Eli5Error(404, f"The server has no file {api_path[:200]!r}. Save it, then ask again.")
