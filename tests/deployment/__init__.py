"""Deployment tests: installation, JupyterHub behind a reverse proxy, and sustained load."""
