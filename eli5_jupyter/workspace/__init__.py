"""Read-only access to the directory of a notebook, under an access policy."""
