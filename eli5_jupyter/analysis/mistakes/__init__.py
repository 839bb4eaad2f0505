"""Shared analyses of the notebook rules in `rules/mistake_*.py`."""

from .site import LOST_EFFECT_KIND, Site, get_callee_name, is_constant, iter_sites, mistake_rule

__all__ = ["LOST_EFFECT_KIND", "Site", "get_callee_name", "is_constant", "iter_sites", "mistake_rule"]
