"""Library signatures and docstrings, read from files without importing them."""
