"""Fail a browser test if this package's code, or a request to its routes, logs a console error."""

import re

import pytest

# The plugin's files and the routes have "eli5" in their URL. A widget's modules are blobs.
_OWN_SOURCE = re.compile(r"eli5|blob:")
# The browser logs every failed request. The page cannot foresee a rejection, a model's failure or an outage.
_UNFORESEEABLE_FAILURE = r"^Failed to load resource: (net::|.*status of (4\d\d|502|504) .*/eli5/(?!static/))"
_logged_errors = []


def watch_console(page):
    """Record the console errors and uncaught exceptions of `page` and its frames."""

    def record_message(message):
        if message.type == "error":
            _logged_errors.append(f"{message.text} at {message.location['url']}")

    page.on("console", record_message)
    page.on("pageerror", lambda error: _logged_errors.append(error.stack or error.message))


@pytest.fixture(autouse=True)
def allow_console_error():
    """Yield a function that takes the regular expression of an error that the test provokes."""
    allowed_patterns = [_UNFORESEEABLE_FAILURE]
    _logged_errors.clear()
    yield allowed_patterns.append
    unexpected_errors = [
        error
        for error in filter(_OWN_SOURCE.search, _logged_errors)
        if not any(re.search(pattern, error) for pattern in allowed_patterns)
    ]
    assert not unexpected_errors, "\n".join(["Console errors:", *unexpected_errors])
