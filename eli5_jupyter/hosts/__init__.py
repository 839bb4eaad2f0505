"""Thin adapters between the core and the places it runs in."""
