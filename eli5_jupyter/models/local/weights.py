"""Resolve the `model` setting to weights and to their path on disk."""

import hashlib
import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ...errors import Eli5Error
from ..install_hint import build_install_command

# The `local` extra. It is listed by package because the project itself is not on PyPI.
RUNTIME_PACKAGES = ("filelock", "gguf", "huggingface-hub", "ml-dtypes", "safetensors", "tqdm", "xllamacpp")
_FORMAT_VERSION = 1  # of converted files
_SHARD_SUFFIX = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")


@dataclass(frozen=True)
class Weights:
    """`source` is an absolute path, or `owner/repository` with an optional `/file.gguf` or `:QUANT`."""

    source: str
    display_name: str = ""
    revision: str = "main"
    sha256: str = ""  # of the GGUF file; if empty, the checksum that the hub reports is verified
    checkpoint_repository: str = ""  # converted if the hub does not serve `source`
    download_gigabytes: float | None = None
    checkpoint_gigabytes: float | None = None
    parameter_count: float | None = None
    uses_tools: bool | None = None  # None: the chat template decides

    @property
    def name(self) -> str:
        return self.display_name or self._file_stem

    @property
    def _file_stem(self) -> str:
        return re.sub(r"(-Q\d\w*)?\.gguf$", "", Path(self.source).name, flags=re.I).replace(":", "-")

    @property
    def is_on_hub(self) -> bool:
        return not Path(self.source).is_absolute()

    @property
    def is_gguf(self) -> bool:
        return self.source.lower().endswith(".gguf")

    @property
    def path(self) -> Path:
        """The file that llama.cpp loads. It exists only once it is complete."""
        if self.is_gguf and not self.is_on_hub:
            return Path(self.source)
        identity = self.source
        if not self.is_on_hub:  # a modified checkpoint is converted again
            shards = sorted(Path(self.source).glob("*.safetensors"))
            identity += str([shard.stat().st_mtime_ns for shard in shards])
        digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:10]
        stem = f"{self._file_stem}-{digest}-v{_FORMAT_VERSION}"
        if _SHARD_SUFFIX.search(self.source):  # llama.cpp derives the other shards' names from this one
            return _get_store_directory() / stem / list_gguf_shards(Path(self.source).name)[0]
        return _get_store_directory() / f"{stem}.gguf"

    @property
    def is_ready(self) -> bool:
        return self.path.is_file()


KNOWN_MODELS = frozendict(
    {
        "granite-3.3-2b": Weights(
            "ibm-granite/granite-3.3-2b-instruct-GGUF/granite-3.3-2b-instruct-Q4_K_M.gguf",
            revision="7cdf86ccd1f1bb3491c9b7017b033f2e51367397",
            sha256="ac71e9e32c0bea919b409c5918f69ca74339854b0319c5065e4e9fb6d95c4852",
            checkpoint_repository="ibm-granite/granite-3.3-2b-instruct",
            download_gigabytes=1.5,
            checkpoint_gigabytes=5.1,
            parameter_count=2.5e9,
            uses_tools=True,
        ),
        "smollm3-3b": Weights(
            "ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf",
            display_name="SmolLM3-3B",
            revision="4965cb60b150737b68a0408c36aeefb65078f894",
            sha256="8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e",
            checkpoint_repository="HuggingFaceTB/SmolLM3-3B",
            download_gigabytes=1.9,
            checkpoint_gigabytes=6.2,
            parameter_count=3.1e9,
            uses_tools=True,
        ),
        "qwen3-4b": Weights(
            "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
            revision="a06e946bb6b655725eafa393f4a9745d460374c9",
            sha256="3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
            download_gigabytes=2.5,
            parameter_count=4e9,
            uses_tools=True,
        ),
        "smollm2-1.7b": Weights(
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
            download_gigabytes=3.4,
            parameter_count=1.7e9,
            uses_tools=False,
        ),
    }
)
DEFAULT_WEIGHTS = KNOWN_MODELS["smollm3-3b"]


def list_gguf_shards(filename: str) -> list[str]:
    """Return the names of all shards of a split GGUF file, or `[filename]` if it is not split."""
    if not (match := _SHARD_SUFFIX.search(filename)):
        return [filename]
    indexes = range(1, max(int(match[2]), 1) + 1)
    return [f"{filename[: match.start()]}-{index:05}-of-{match[2]}.gguf" for index in indexes]


def _get_store_directory() -> Path:
    """Return `$HF_HOME/eli5`, resolved as `huggingface_hub` does without its slow import."""

    def expand_store_path(parent: str) -> Path:
        return Path(os.path.expandvars(parent), "eli5").expanduser().absolute()

    if hf_home := os.environ.get("HF_HOME"):
        return expand_store_path(hf_home)
    default = expand_store_path(f"{os.environ.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface")
    hub_cache = os.environ.get("HF_HUB_CACHE")
    return expand_store_path(hub_cache) if hub_cache and not default.exists() else default


def is_runtime_installed() -> bool:
    return all(find_spec(package.replace("-", "_")) for package in RUNTIME_PACKAGES)


def build_runtime_install_command() -> str:
    return build_install_command(*RUNTIME_PACKAGES)


def resolve_weights(model: str) -> Weights:
    """Return the weights that `model` names, or the default if it is empty. Raise 503 if there are none."""
    if not model:
        return DEFAULT_WEIGHTS
    for alias, weights in KNOWN_MODELS.items():
        names = (alias, weights.name, weights.source, weights.checkpoint_repository)
        if model.lower() in map(str.lower, names):
            return weights
    path = Path(os.path.expanduser(model))  # noqa: PTH111  `Path.expanduser` raises for an unknown user
    if path.exists():
        return Weights(str(path.absolute()))
    segment = r"\w[\w.-]{0,120}"
    if re.fullmatch(rf"{segment}/{segment}(?<!\.gguf)((/{segment})+\.gguf|:\w+)?", model):
        return Weights(model)
    raise Eli5Error(
        503,
        f"The built-in model {model!r} was not found. Set `model` to one of {', '.join(KNOWN_MODELS)}, "
        "a GGUF file, a checkpoint directory, `owner/repository`, `owner/repository:QUANT` or "
        "`owner/repository/file.gguf`, or leave it empty.",
    )
