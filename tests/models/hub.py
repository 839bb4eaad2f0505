"""A mock model hub, and a tiny checkpoint that converts and loads quickly."""

import hashlib
import json

lazy import numpy as np
lazy from safetensors.numpy import save

from eli5_jupyter.models.local.weights import DEFAULT_WEIGHTS
from tests.models.mock_server import RawResponse

_WIDTH = 64


def build_tiny_checkpoint(**config):
    """Return the files of a Llama model that always generates `a`. `config` overrides config.json."""
    # Byte-level tokenizers encode unprintable bytes with the characters from 256 on.
    letters = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
    vocabulary = {text: token_id for token_id, text in enumerate([*letters, "aa", "<|im_end|>"])}
    end_token = {"id": len(vocabulary) - 1, "content": "<|im_end|>", "special": True}
    embeddings = np.ones((len(vocabulary), _WIDTH), "f4")
    head = np.zeros_like(embeddings)
    head[vocabulary["a"]] = 1
    tensors = {"model.embed_tokens.weight": embeddings, "lm_head.weight": head}
    for name in ("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"):
        tensors[f"model.{name}.weight"] = np.ones(_WIDTH, "f4")
    for name in (*(f"self_attn.{part}" for part in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"):
        tensors[f"model.layers.0.{name}_proj.weight"] = np.zeros((_WIDTH, _WIDTH), "f4")
    json_files = {
        "config.json": {
            "model_type": "llama",
            "vocab_size": len(vocabulary),
            "hidden_size": _WIDTH,
            "intermediate_size": _WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": 1,
            "max_position_embeddings": 4096,
            "rms_norm_eps": 1e-5,
            **config,
        },
        "tokenizer.json": {
            "pre_tokenizer": {"type": "ByteLevel"},
            "added_tokens": [end_token],
            "model": {"vocab": vocabulary, "merges": ["a a"]},
        },
        "tokenizer_config.json": {
            "eos_token": end_token["content"],
            "chat_template": "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}",
        },
    }
    files = {name: json.dumps(content).encode() for name, content in json_files.items()}
    return files | {"model.safetensors": save(tensors)}


def build_hub_file(data):
    etag = hashlib.sha256(data).hexdigest()
    return RawResponse(
        [data], headers={"content-length": str(len(data)), "etag": etag, "x-repo-commit": "0" * 40}
    )


CHECKPOINT_PATH = f"/{DEFAULT_WEIGHTS.checkpoint_repository}/resolve/main"
WEIGHTS_PAGE = f"{CHECKPOINT_PATH}/model.safetensors"
GGUF_PAGE = "/{0}/{1}/resolve/{3}/{2}".format(*DEFAULT_WEIGHTS.source.split("/"), DEFAULT_WEIGHTS.revision)


def serve_default_checkpoint(mock_server, directory):
    """Serve the default checkpoint but not its GGUF file. Return the variables that select the mock."""
    for name, data in build_tiny_checkpoint().items():
        mock_server.pages[f"{CHECKPOINT_PATH}/{name}"] = build_hub_file(data)
    mock_server.pages[GGUF_PAGE] = RawResponse([], 403)
    return {
        "HF_ENDPOINT": mock_server.origin,
        "HF_HOME": str(directory),
        "HF_HUB_CACHE": str(directory / "hub"),
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_ETAG_TIMEOUT": "1500000000",  # overflows in httpcore2 unless the product limits it
    }
