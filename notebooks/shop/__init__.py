"""Helpers for a made-up chain of ice-cream stalls."""
