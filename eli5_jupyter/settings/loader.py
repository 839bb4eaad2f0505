"""Load settings. Highest precedence first: a lock, command line, environment, saved settings, files."""

import os
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_config_path
from traitlets import TraitError
from traitlets.config import Application, Config
from traitlets.config.loader import DeferredConfig

from ..errors import Eli5Error
from .schema import ENDPOINT_SETTINGS, Eli5
from .storage import get_saved_settings_path, load_saved_settings

type Layer = dict[str, Any]

_TRAITS = Eli5.class_traits(config=True)
_CONFIG_FILES = ("jupyter_config", "jupyter_server_config", "jupyter_notebook_config", "jupyter_lab_config")


def load_config_files(extra_file: str = "") -> Layer:
    """Return `c.Eli5` from a Jupyter server's config files and from `extra_file`, the `--config` value."""
    directories = jupyter_config_path()
    paths = (
        Path(directory, name + extension)
        for directory, name, extension in product(directories, _CONFIG_FILES, (".py", ".json"))
    )
    if not (extra_file or any(map(os.path.exists, paths))):
        return {}  # creating an `Application` imports and configures logging
    application = Application()
    for name in _CONFIG_FILES:
        application.load_config_file(name, path=directories)
    if extra_file:
        application.load_config_file(extra_file)
    return dict(application.config.get("Eli5", Config()))


def validate_settings(values: Mapping[str, Any], label_format: str = "{name}", status: int = 400) -> Layer:
    """Return `values` converted to their trait types. Errors name the setting using `label_format`."""
    layer, validator = {}, Eli5()
    for name, value in values.items():
        label = label_format.format(name=name, NAME=name.upper())
        trait = _TRAITS.get(name)
        if trait is None:
            raise Eli5Error(status, f"{label} is not a setting. The settings are: {', '.join(_TRAITS)}.")
        try:
            is_text = isinstance(value, str | DeferredConfig)
            setattr(validator, name, trait.from_string(str(value).strip()) if is_text else value)
            if getattr(validator, name) != getattr(validator, name):
                raise ValueError("NaN is not rejected by range checks")
        except TraitError, ValueError:
            actual = "" if name == "api_key" else f", not {value!r}"
            raise Eli5Error(status, f"{label} must be {_describe_valid_values(name)}{actual}.") from None
        layer[name] = getattr(validator, name)
    return layer


def _describe_valid_values(name: str) -> str:
    trait = _TRAITS[name]
    if choices := getattr(trait, "values", None):
        return "one of " + ", ".join(choices)
    minimum, maximum = getattr(trait, "min", None), getattr(trait, "max", None)
    bounds = (
        ""
        if minimum is None
        else f" from {minimum}" + (f" to {maximum}" if maximum not in (None, float("inf")) else "")
    )
    return f"{trait.info()}{bounds}"


def _merge_layers(base: Layer, override: Layer) -> Layer:
    """Merge two layers. If the provider changes, drop the model, URL and key of `base`."""
    if base.get("provider") and override.get("provider", base["provider"]) != base["provider"]:
        base = {name: value for name, value in base.items() if name not in ENDPOINT_SETTINGS}
    return base | override


def _get_endpoint_key(layer: Layer) -> tuple[str | None, str]:
    return layer.get("provider"), layer.get("base_url", "").rstrip("/")


def _resolve_layers(files: Layer, saved: Layer, environment: Layer, command_line: Layer) -> Eli5:
    configured = _merge_layers(_merge_layers(files, environment), command_line)
    for layer in (files, environment, command_line):
        if layer.get("locked"):
            if layer.get("provider"):
                # Other layers must not redirect a locked provider through fields that the lock omits.
                configured = {
                    name: value for name, value in configured.items() if name not in ("model", "base_url")
                }
            return Eli5(**_merge_layers(configured, layer), locked_names=set(layer))

    values = _merge_layers(_merge_layers(_merge_layers(files, saved), environment), command_line)
    if saved.get("provider"):
        # A web page can write the saved settings, so use only a key configured for the effective URL.
        matching_layers = [
            layer for layer in (files, saved) if _get_endpoint_key(layer) == _get_endpoint_key(values)
        ]
        if _get_endpoint_key(configured) == _get_endpoint_key(values):
            matching_layers.append(_merge_layers(environment, command_line))
            matching_layers.insert(0, configured)
        keys = [layer["api_key"] for layer in matching_layers if layer.get("api_key")]
        values["api_key"] = keys[-1] if keys else ""
        values["is_base_url_saved"] = bool(_get_endpoint_key(values)[1]) and _get_endpoint_key(
            values
        ) != _get_endpoint_key(configured)
    return Eli5(**values)


class SettingsLoader:
    """Provides the effective settings. Saved settings and the environment are checked on every call."""

    def __init__(self, files: Mapping[str, Any], command_line: Mapping[str, Any] | None = None) -> None:
        self._files, self._command_line = files, command_line or {}
        self._cached: tuple[object, Eli5] | None = None

    def get_current(self) -> Eli5:
        """Return the effective settings. Raise 503 naming the first invalid value."""
        try:
            stat = get_saved_settings_path().stat()
            file_version = (stat.st_mtime_ns, stat.st_ino, stat.st_size)
        except OSError:
            file_version = None
        cache_key = (file_version, self._read_environment())
        if self._cached is None or self._cached[0] != cache_key:
            without_saved = self.with_saved({})
            self._cached = (
                cache_key,
                without_saved if without_saved.locked else self.with_saved(load_saved_settings()),
            )
        return self._cached[1]

    def get_max_body_bytes(self) -> int:
        """Return `max_body_bytes`, or its default if the settings are invalid, so they can be replaced."""
        try:
            return self.get_current().max_body_bytes
        except Eli5Error:
            return Eli5().max_body_bytes

    def with_saved(self, saved: Mapping[str, Any]) -> Eli5:
        """Return the effective settings for the case that `saved` is the saved settings."""
        return _resolve_layers(
            validate_settings(self._files, "c.Eli5.{name}", 503),
            validate_settings(saved, "The saved {name}", 503),
            validate_settings(self._read_environment(), "ELI5_{NAME}", 503),
            validate_settings(self._command_line, "--Eli5.{name}", 503),
        )

    @staticmethod
    def _read_environment() -> dict[str, str]:
        return {name: value for name in _TRAITS if (value := os.environ.get(f"ELI5_{name.upper()}"))}
