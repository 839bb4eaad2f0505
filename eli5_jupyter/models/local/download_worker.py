"""The worker process that downloads and converts weights, then moves the file into place atomically."""

import errno
import os
import re
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx2
from filelock import FileLock, Timeout
from huggingface_hub import list_repo_files
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled, RemoteEntryNotFoundError

from ...errors import Eli5Error
from .hub_download import ChecksumError, download_file
from .subprocess_channel import open_parent_channel, wait_for_stop_request
from .weights import Weights, list_gguf_shards
lazy from .convert import convert_checkpoint, detect_pre_tokenizer, read_json

_PROGRESS_INTERVAL_S = 0.25
_UNAVAILABLE_STATUSES = (401, 403, 404, 451)


class _Download:
    def __init__(self, weights: Weights, send_message: Callable[..., None]) -> None:
        self._weights, self._send_message = weights, send_message
        # Kept after a failure or interrupt, so that the next attempt resumes.
        self._work_directory = weights.path.with_suffix(".partial")
        self._repository = "/".join(weights.source.partition(":")[0].split("/")[:2])
        self._last_progress_time = 0.0
        self._subject = weights.name  # of progress messages

    def run(self) -> None:
        weights = self._weights
        weights.path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(weights.path.with_suffix(".lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            self._send_message(text=f"Waiting for another download of {weights.name}")
            lock.acquire()
        if weights.is_ready:
            return
        self._work_directory.mkdir(exist_ok=True)
        first_shard, *other_shards = self._create_gguf_files()
        # `weights.path` is moved last, because its existence marks the weights as complete.
        for shard in (*other_shards, first_shard):
            with shard.open("rb+") as file:
                os.fsync(file.fileno())
            shard.replace(weights.path if shard == first_shard else weights.path.with_name(shard.name))
        shutil.rmtree(self._work_directory, ignore_errors=True)

    def _create_gguf_files(self) -> list[Path]:
        weights = self._weights
        if not weights.is_on_hub:
            return [self._convert_checkpoint(Path(weights.source))]
        if quantization := weights.source.partition(":")[2]:
            return [self._download_file(self._repository, self._find_quantized_file(quantization))]
        if not weights.is_gguf:
            return [self._convert_checkpoint(self._download_checkpoint(self._repository))]
        try:
            return [
                self._download_file(self._repository, filename, weights.revision, weights.sha256)
                for filename in list_gguf_shards(weights.source.split("/", 2)[2])
            ]
        except HfHubHTTPError as error:
            if not weights.checkpoint_repository or error.response.status_code not in _UNAVAILABLE_STATUSES:
                raise
        self._subject = f"{weights.name} in its original form ({weights.checkpoint_gigabytes} GB)"
        self._send_message(text=f"The hub has no compressed file. Getting {self._subject}")
        return [self._convert_checkpoint(self._download_checkpoint(weights.checkpoint_repository))]

    def _find_quantized_file(self, quantization: str) -> str:
        pattern = re.compile(rf"[-._]{quantization}(-00001-of-\d+)?\.gguf$", re.I)
        filenames = (name for name in list_repo_files(self._repository) if "mmproj" not in name)
        filename = min(filter(pattern.search, filenames), key=len, default=None)
        if filename is None:
            raise Eli5Error(503, f"{self._repository} has no GGUF file with quantization {quantization}.")
        if len(list_gguf_shards(filename)) > 1:
            raise Eli5Error(503, f"This GGUF file is split. Set `model` to {self._repository}/{filename}.")
        return filename

    def _convert_checkpoint(self, directory: Path) -> Path:
        output_path, text = self._work_directory / "gguf.incomplete", f"Converting {self._weights.name}"
        self._send_message(text=text, fraction=0)
        try:
            convert_checkpoint(directory, output_path, lambda fraction: self._send_progress(text, fraction))
        except BaseException:
            output_path.unlink(missing_ok=True)
            raise
        return output_path

    def _download_checkpoint(self, repository: str) -> Path:
        self._download_file(repository, "config.json")
        self._download_file(repository, "tokenizer.json")
        detect_pre_tokenizer(self._work_directory)  # reject an unsupported model before the large files
        if "chat_template" not in read_json(self._download_file(repository, "tokenizer_config.json")):
            with suppress(RemoteEntryNotFoundError):
                self._download_file(repository, "chat_template.jinja")
        try:
            self._download_file(repository, "model.safetensors")
        except HfHubHTTPError as error:
            if error.response.status_code not in _UNAVAILABLE_STATUSES:
                raise
            index = read_json(self._download_file(repository, "model.safetensors.index.json"))
            shards = sorted(set(index["weight_map"].values()))
            for number, shard in enumerate(shards, 1):
                self._download_file(repository, shard, label=f", part {number} of {len(shards)}")
        return self._work_directory

    def _download_file(
        self, repository: str, filename: str, revision: str = "main", sha256: str = "", label: str = ""
    ) -> Path:
        def report_bytes(received: int, total: int) -> None:
            if filename.endswith((".gguf", ".safetensors")):
                sizes = f"{received / 1e6:,.0f} of {total / 1e6:,.0f} MB"
                self._send_progress(f"Downloading {self._subject}{label}: {sizes}", received / total)

        return download_file(
            repository, filename, self._work_directory, report_bytes, revision=revision, sha256=sha256
        )

    def _send_progress(self, text: str, fraction: float) -> None:
        if time.monotonic() - self._last_progress_time > _PROGRESS_INTERVAL_S:
            self._last_progress_time = time.monotonic()
            self._send_message(text=text, fraction=min(fraction, 1))


def _describe_error(error: Exception, weights: Weights) -> str:
    """Return the cause of `error` and its remedy."""
    name = weights.name
    match error:
        case Eli5Error():
            return error.message
        case HfHubHTTPError():
            status = error.response.status_code
            remedy = {
                401: "Check the name; a gated or private repository requires HF_TOKEN.",
                403: "Check HF_TOKEN, your proxy and HF_ENDPOINT, or choose another model.",
                404: "Check the name, or choose another model.",
            }.get(status, "Try again later.")
            return f"The model hub returned status {status} for {name}. {remedy}"
        case OfflineModeIsEnabled():
            return f"{name} is not downloaded, and HF_HUB_OFFLINE is set. Unset it and try again."
        case httpx2.HTTPError():
            remedy = "Check your network and proxy, and try again; the download will resume."
            return f"{name} could not be downloaded ({type(error).__name__}). {remedy}"
        case ChecksumError():
            return f"The download of {name} was discarded: {error}. Try again, or check HF_ENDPOINT."
        case MemoryError():
            return f"{name} could not be converted: out of memory. Close other programs and try again."
        case OSError(filename=str(filename)) if filename.endswith(".json"):
            return f"{weights.source} is not a checkpoint: {Path(filename).name} cannot be read."
        case OSError() if "Consistency check" in str(error):
            return f"The download of {name} ended early. Try again; it will resume."
        case OSError():
            reason = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or error
            remedy = "Free disk space or change HF_HOME, and try again."
            return f"{name} could not be saved in {weights.path.parent}: {reason}. {remedy}"
    return f"{name} could not be downloaded or converted: {type(error).__name__}: {error}"


def main() -> None:
    config, send_message = open_parent_channel()
    weights = Weights(**config)

    def exit_on_stop_request() -> None:
        wait_for_stop_request()
        os._exit(0)

    watcher = threading.Thread(target=exit_on_stop_request, daemon=True)
    watcher.start()
    try:
        _Download(weights, send_message).run()
        send_message(done=True)
    except Exception as error:  # noqa: BLE001  the parent reports every error
        send_message(error=_describe_error(error, weights))
    watcher.join()


if __name__ == "__main__":
    main()
