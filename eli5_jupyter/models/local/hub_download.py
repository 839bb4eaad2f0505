"""Download one file from the Hugging Face hub, resumably and verified by checksum."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm

# Larger values of HF_HUB_ETAG_TIMEOUT and HF_HUB_DOWNLOAD_TIMEOUT can raise OverflowError in httpcore2.
_MAX_TIMEOUT_S = 86_400


class ChecksumError(Exception):
    """A downloaded file's SHA-256 differs from the expected value."""


def download_file(
    repository: str,
    filename: str,
    directory: Path,
    on_progress: Callable[[int, int], None],
    *,
    revision: str = "main",
    sha256: str = "",
) -> Path:
    """Download `filename` into `directory`, passing the received and total byte counts to `on_progress`.

    `hf_hub_download` is not used because it discards a partial file when its process ends.
    """
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_S)
    url = hf_hub_url(repository, filename, revision=revision)
    metadata = get_hf_file_metadata(url, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_S))
    etag = metadata.etag or ""
    # The hub's ETag is the SHA-256 of a large file, and a Git object id for a small one.
    expected_sha256 = sha256 or (etag if re.fullmatch("[0-9a-f]{64}", etag) else "")
    path = directory / Path(filename).name
    if expected_sha256 and path.is_file() and _compute_sha256(path) == expected_sha256:
        return path

    class ProgressAdapter(tqdm):  # type: ignore[type-arg]
        def display(self, *_: Any, **__: Any) -> None:
            if self.total:
                on_progress(int(self.n), int(self.total))

    # The name includes the version, so that a partial file is never continued with another version's bytes.
    partial_path = path.with_name(f"{path.name}.{expected_sha256[:16]}.incomplete")
    with partial_path.open("ab" if expected_sha256 else "wb") as file:
        if metadata.size is None or file.tell() <= metadata.size:
            http_get(
                url,
                file,
                resume_size=file.tell(),
                headers=build_hf_headers(),
                expected_size=metadata.size,
                tqdm_class=ProgressAdapter,
            )
    if expected_sha256 and (actual_sha256 := _compute_sha256(partial_path)) != expected_sha256:
        partial_path.unlink()
        raise ChecksumError(f"{filename} has SHA-256 {actual_sha256}, expected {expected_sha256}")
    return partial_path.replace(path)


def _compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
