"""Both ends of the JSON-lines pipes to a worker process, which exits when its parent does."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..providers import Json

_STOP_TIMEOUT_S = 3
_EXIT_TIMEOUT_S = 1
_DEFAULT_NICENESS = 10
_SIGKILL_RETURN_CODE = -9
# llama.cpp's threads busy-wait for each other, which is many times slower when a cell occupies a core.
_PASSIVE_WAIT_VARIABLES = frozendict(OMP_WAIT_POLICY="PASSIVE", GOMP_SPINCOUNT="1000")


class WorkerProcess:
    """Blocking calls run in threads, because Jupyter's event loop on Windows cannot run subprocesses."""

    def __init__(self, module: str, config: Json, creationflags: int = 0) -> None:
        self._process = subprocess.Popen(
            # -P: never import from the working directory, which holds the user's files.
            [sys.executable, "-P", "-m", f"{__package__}.{module}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**_PASSIVE_WAIT_VARIABLES, **os.environ},
            start_new_session=True,  # interrupting a kernel signals its entire process group
            creationflags=creationflags,
        )
        self._send_message(config)  # not as arguments, which other users can read

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def read_message(self) -> Json | None:
        """Return the worker's next message, or None if it has exited."""
        assert self._process.stdout
        line = await asyncio.to_thread(self._process.stdout.readline)
        return json.loads(line) if line.endswith(b"\n") else None

    async def has_exited(self) -> bool:
        """Wait briefly for the exit, because a terminating process closes its sockets first."""
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self._process.wait, _EXIT_TIMEOUT_S)
        return not self.is_alive

    async def describe_exit(self) -> str:
        """Return a verb phrase that states how the worker exited."""
        await self.has_exited()
        if self._process.returncode == _SIGKILL_RETURN_CODE:
            return "ended on SIGKILL, which usually means that memory ran out"
        return f"ended with exit code {self._process.returncode}"

    async def stop(self) -> None:
        self._send_message({})  # closing the pipe is not enough: a fork of this process may hold it open
        try:
            reap_future = asyncio.get_running_loop().run_in_executor(None, self._reap)
        except RuntimeError:  # the executor rejects work during interpreter shutdown
            self._reap()
        else:
            await asyncio.shield(reap_future)

    def _send_message(self, message: Json) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # the worker has exited, which `read_message` reports
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def _reap(self) -> None:
        with suppress(OSError), self._process:
            try:
                self._process.wait(_STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                self._process.kill()


def open_parent_channel() -> tuple[Json, Callable[..., None]]:
    """In the worker, return its configuration and a function that sends a message to the parent."""
    channel = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # keep library output out of the channel

    def send_message(**fields: object) -> None:
        channel.write(json.dumps(fields) + "\n")

    return json.loads(sys.stdin.readline()), send_message


def wait_for_stop_request() -> None:
    """In the worker, block until the parent requests a stop or exits."""
    sys.stdin.readline()


def _get_niceness() -> int:
    value = os.environ.get("ELI5_LOCAL_NICE", "")
    return min(int(value), 19) if value.isdecimal() else _DEFAULT_NICENESS


def get_low_priority_flags() -> int:
    """Return the `creationflags` that lower a worker's priority on Windows, and 0 elsewhere."""
    return getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if _get_niceness() else 0


def lower_process_priority() -> None:
    """In the worker, yield the CPU to running cells. Call this before starting compute threads."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(_get_niceness())
        # With autogrouping, Linux schedules each session as a group that has its own niceness.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(_get_niceness()))
