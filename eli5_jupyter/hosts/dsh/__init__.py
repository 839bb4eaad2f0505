"""The DeepSeek Harness host: the plugin in `plugin/`, and the Python child that it starts."""
