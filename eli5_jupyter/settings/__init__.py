"""The settings schema, the loader and the user's saved settings."""

from .schema import Eli5

__all__ = ["Eli5"]
