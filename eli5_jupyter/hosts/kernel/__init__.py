"""The host inside an IPython kernel."""
