"""Facts that are computed from a notebook, its kernel and its directory, without a model."""

from .engine import Analysis
from .fact import Fact, Fix, sort_facts
from .location import Location

__all__ = ["Analysis", "Fact", "Fix", "Location", "sort_facts"]
