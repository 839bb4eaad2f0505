"""The three read-only tools that a model may call."""
