"""Retry a streaming request before its first output, following the policy of the providers' SDKs."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
lazy from email.utils import parsedate_to_datetime

from ..errors import Eli5Error
from .errors import ProviderError

_MAX_RETRIES = 2
_INITIAL_DELAY_S = 0.5
_MAX_DELAY_S = 20  # do not retry when the server requests a longer delay


async def stream_with_retries[T](
    start_attempt: Callable[[], AsyncGenerator[T]],
    convert_error: Callable[[ProviderError], Eli5Error],
    adapt_request: Callable[[ProviderError], bool] = lambda _: False,
) -> AsyncGenerator[T]:
    """Yield the events of `start_attempt()`, retrying on a `ProviderError` that precedes the first event.

    If `adapt_request(error)` is true, the next attempt differs and starts immediately. Otherwise a transient
    error is retried with backoff. An error that is not retried is raised as `convert_error(error)`.
    """
    retry_count, has_emitted = 0, False
    while True:
        try:
            async with aclosing(start_attempt()) as events:
                async for event in events:
                    has_emitted = True
                    yield event
            return
        except ProviderError as error:
            if not has_emitted and adapt_request(error):
                continue
            if has_emitted or (delay_s := _compute_delay_s(error, retry_count)) is None:
                raise convert_error(error) from None
        retry_count += 1
        await asyncio.sleep(delay_s)


def _compute_delay_s(error: ProviderError, retry_count: int) -> float | None:
    """Return the delay before the next attempt, or None if `error` must not be retried."""
    if retry_count >= _MAX_RETRIES or not _is_transient(error):
        return None
    requested_s = _parse_requested_delay_s(error)
    if requested_s is None or not requested_s >= 0:
        return _INITIAL_DELAY_S * 2.0**retry_count * random.uniform(0.75, 1)
    return requested_s if requested_s <= _MAX_DELAY_S else None


def _is_transient(error: ProviderError) -> bool:
    if error.is_out_of_credit or error.is_context_overflow:
        return False
    if should_retry := error.headers.get("x-should-retry"):
        return should_retry == "true"
    return (
        error.kind in ("unreachable", "truncated") or error.status in (408, 409, 429) or error.status >= 500
    )


def _parse_requested_delay_s(error: ProviderError) -> float | None:
    try:
        if delay_ms := error.headers.get("retry-after-ms"):
            return float(delay_ms) / 1000
        if retry_info := re.search(r'"retryDelay": "([\d.]+)s"', error.full_text):  # Gemini
            return float(retry_info[1])
        value = error.headers.get("retry-after", "")
        return parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
    except ValueError:
        return None
