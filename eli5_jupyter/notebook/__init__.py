"""Notebook cells, outputs, selections and text truncation."""
