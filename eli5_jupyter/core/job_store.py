"""Retain answers that were requested with `keep`, so that a client can resume them."""

import asyncio
import json

from cachetools import TTLCache

from ..errors import Eli5Error
from .job import Job

_TTL_S = 30 * 60
_MAX_FINISHED_JOBS = 100
_MAX_TOTAL_BYTES = 8_000_000
_OVERHEAD_BYTES_PER_EVENT = 300

type _Key = tuple[str, str]  # the user and the answer's id


def _estimate_bytes(job: Job) -> int:
    return min(_MAX_TOTAL_BYTES, len(json.dumps(job.events)) + _OVERHEAD_BYTES_PER_EVENT * len(job.events))


class JobStore:
    """Finished jobs are limited by count, size and age. Running jobs are limited by `max_concurrent`."""

    def __init__(self) -> None:
        self._running: dict[_Key, Job] = {}
        self._finished: TTLCache[_Key, Job] = TTLCache(_MAX_TOTAL_BYTES, _TTL_S, getsizeof=_estimate_bytes)

    def __contains__(self, key: _Key) -> bool:
        return key in self._running or key in self._finished

    def add(self, user: str, answer_id: str, job: Job) -> None:
        self._running[user, answer_id] = job
        job.task.add_done_callback(lambda _: self._mark_finished((user, answer_id)))

    def get(self, user: str, answer_id: str) -> Job:
        if job := self._running.get((user, answer_id)) or self._finished.get((user, answer_id)):
            return job
        raise Eli5Error(404, "The server no longer has that answer. Ask again.")

    def _mark_finished(self, key: _Key) -> None:
        self._finished[key] = self._running.pop(key)
        while len(self._finished) > _MAX_FINISHED_JOBS:
            self._finished.popitem()
        asyncio.get_running_loop().call_later(_TTL_S + 1, self._finished.expire)
