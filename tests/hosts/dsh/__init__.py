"""The plugin in real DSH. A package, so that DSH and the browser end with these tests."""
