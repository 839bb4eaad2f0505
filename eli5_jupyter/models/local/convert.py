"""Convert a safetensors checkpoint to a GGUF file without PyTorch. Imported only by the download worker."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  registers bfloat16 with NumPy
import numpy as np
from safetensors import safe_open

from ...errors import Eli5Error
from ..providers import Json
from .quantize import quantize_tensor, select_file_type, select_tensor_type

# llama.cpp's pre-tokenizer name, by `model_type` and the pre-tokenizer steps in tokenizer.json.
_PRE_TOKENIZERS = frozendict(
    {
        ("llama", "Digits", "ByteLevel"): "smollm",
        ("llama", "ByteLevel"): "gpt-2",
        ("granite", "ByteLevel"): "refact",
        ("granite", "Digits", "ByteLevel"): "refact",
        ("smollm3", "Split", "ByteLevel"): "smaug-bpe",
    }
)


def read_json(path: Path) -> Json:
    return dict(json.loads(path.read_bytes()))


def detect_pre_tokenizer(directory: Path) -> str:
    """Return llama.cpp's pre-tokenizer name. Raise 503 for a checkpoint that would convert incorrectly."""
    config = read_json(directory / "config.json")
    pre_tokenizer = read_json(directory / "tokenizer.json").get("pre_tokenizer") or {}
    steps = [step.get("type") for step in pre_tokenizer.get("pretokenizers", [pre_tokenizer])]
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    has_default_rope = rope.get("rope_type", rope.get("type", "default")) == "default"
    name = _PRE_TOKENIZERS.get((str(config.get("model_type")), *steps))
    if not name or not has_default_rope:
        raise Eli5Error(
            503,
            "Only Granite 3, SmolLM2 and SmolLM3 checkpoints can be converted "
            f"(model_type={config.get('model_type')!r}). Set `model` to a GGUF file of this model.",
        )
    return name


def convert_checkpoint(directory: Path, output_path: Path, on_progress: Callable[[float], None]) -> None:
    """Write the checkpoint in `directory` to `output_path`, passing the fraction done to `on_progress`."""
    pre_tokenizer, config = detect_pre_tokenizer(directory), read_json(directory / "config.json")
    shards: list[Any] = [safe_open(path, "numpy") for path in sorted(directory.glob("*.safetensors"))]
    tensors = [(shard, name) for shard in shards for name in shard.keys() if "rotary_emb" not in name]  # noqa: SIM118
    file_type = select_file_type(sum(math.prod(shard.get_slice(name).get_shape()) for shard, name in tensors))
    writer = gguf.GGUFWriter(output_path, config["model_type"])
    writer.add_file_type(file_type)
    _add_hyperparameters(writer, config)
    _add_vocabulary(writer, directory, pre_tokenizer, config["vocab_size"])
    layer_count = config["num_hidden_layers"]
    name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layer_count)
    for index, (shard, name) in enumerate(tensors):
        values = _interleave_rotary_rows(name, shard.get_tensor(name).astype(np.float32), config)
        gguf_name = name_map.get_name(name, try_suffixes=(".weight", ".bias"))
        if gguf_name is None:
            raise ValueError(f"unknown tensor {name}")
        tensor_type = select_tensor_type(file_type, gguf_name, values.shape, layer_count)
        writer.add_tensor(gguf_name, quantize_tensor(values, tensor_type), raw_dtype=tensor_type)
        on_progress(index / len(tensors))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_hyperparameters(writer: gguf.GGUFWriter, config: Json) -> None:
    head_count = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(head_count)
    writer.add_head_count_kv(config.get("num_key_value_heads") or head_count)
    writer.add_rope_dimension_count(config["hidden_size"] // head_count)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_vocabulary(writer: gguf.GGUFWriter, directory: Path, pre_tokenizer: str, token_count: int) -> None:
    tokenizer = read_json(directory / "tokenizer.json")
    tokens = [(f"[PAD{token_id}]", gguf.TokenType.UNUSED) for token_id in range(token_count)]
    for text, token_id in tokenizer["model"]["vocab"].items():
        tokens[token_id] = (text, gguf.TokenType.NORMAL)
    for token in tokenizer["added_tokens"]:
        token_type = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        tokens[token["id"]] = (token["content"], token_type)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([token_type for _, token_type in tokens])
    special_vocabulary = gguf.SpecialVocab(directory, load_merges=True)  # includes the chat template
    special_vocabulary.add_special_token.setdefault("bos", False)
    special_vocabulary.add_to_gguf(writer, quiet=True)


def _interleave_rotary_rows(name: str, values: Any, config: Json) -> Any:
    """Reorder query and key rows: checkpoints store each head's halves apart, llama.cpp alternates them."""
    head_count = config["num_attention_heads"]
    if ".k_proj." in name:
        head_count = config.get("num_key_value_heads", head_count)
    elif ".q_proj." not in name:
        return values
    return values.reshape(head_count, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)
