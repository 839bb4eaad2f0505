"""The widgets, which need a server of their own with the product switched off."""
