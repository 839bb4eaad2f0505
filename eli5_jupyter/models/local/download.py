"""Download weights in a worker process and report progress."""

from collections.abc import AsyncGenerator
from dataclasses import asdict

from ...errors import Eli5Error
from ..interface import Progress
from .subprocess_channel import WorkerProcess
from .weights import Weights


async def download_weights(weights: Weights) -> AsyncGenerator[Progress]:
    """Yield progress until `weights.path` exists. Closing the generator interrupts the download."""
    if weights.is_ready:
        return
    size = f" ({weights.download_gigabytes} GB, once)" if weights.download_gigabytes else ""
    yield Progress(f"Getting {weights.name}{size}")
    worker = WorkerProcess("download_worker", asdict(weights))
    try:
        while (message := await worker.read_message()) and "text" in message:
            yield Progress(message["text"], message.get("fraction"))
        if message is None:
            raise Eli5Error(502, f"The download of {weights.name} {await worker.describe_exit()}. Try again.")
    finally:
        await worker.stop()
    if "error" in message:
        raise Eli5Error(502, message["error"])
