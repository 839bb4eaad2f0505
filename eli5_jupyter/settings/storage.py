"""The user's saved settings: one versioned, owner-only file shared by the server, kernel and CLI."""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from jupyter_core.paths import jupyter_config_dir

from ..errors import Eli5Error
from .atomic_write import write_atomically

FORMAT_VERSION = 1


def get_saved_settings_path() -> Path:
    return Path(jupyter_config_dir(), "eli5.json")


def load_saved_settings() -> dict[str, object]:
    """Return the saved settings by name. Raise 503, without modifying the file, if it cannot be parsed."""
    path = get_saved_settings_path()
    try:
        stored = json.loads(path.read_bytes())
        version, settings = stored["version"], {**stored["settings"]}
    except FileNotFoundError:
        return {}
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        problem = "is damaged or unreadable"
    else:
        if version == FORMAT_VERSION:
            return settings
        problem = f"has format version {version!r}, which this release does not support"
    raise Eli5Error(
        503, f"{path} {problem}. Choose a model again; that file will be kept beside the new one."
    )


def save_settings(settings: Mapping[str, object]) -> None:
    """Atomically replace the saved settings with `settings`."""
    path = get_saved_settings_path()
    text = json.dumps({"version": FORMAT_VERSION, "settings": dict(settings)}, indent=2)
    try:
        _back_up_if_unreadable(path)
        write_atomically(path, text.encode())
    except OSError as error:
        raise Eli5Error(500, f"The choice was not saved to {path}: {error.strerror}.") from error


def _back_up_if_unreadable(path: Path) -> None:
    try:
        load_saved_settings()
    except Eli5Error:
        path.replace(path.with_name(f"{path.name}.kept-{time.time_ns()}"))
