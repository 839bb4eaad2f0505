"""Quantize checkpoint tensors. Imported only by the download worker."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as QuantizationType
from xllamacpp import xllamacpp as llama_extension  # type: ignore[import-untyped]

# Below this parameter count, 4-bit weights make most answers wrong.
_MIN_PARAMETERS_FOR_Q4 = 2e9
_THREAD_COUNT = min(os.process_cpu_count() or 1, 8)
# The `gguf` package cannot write K-quants. This function of ggml's C API can, where the wheel exports it.
_quantize_chunk = getattr(ctypes.CDLL(llama_extension.__file__), "ggml_quantize_chunk", None)


def select_file_type(parameter_count: int) -> gguf.LlamaFileType:
    """Return Q4_K_M, the format that publishers distribute, if it is usable; otherwise Q8_0."""
    if _quantize_chunk and parameter_count >= _MIN_PARAMETERS_FOR_Q4:
        return gguf.LlamaFileType.MOSTLY_Q4_K_M
    return gguf.LlamaFileType.MOSTLY_Q8_0


def select_tensor_type(
    file_type: gguf.LlamaFileType, name: str, shape: tuple[int, ...], layer_count: int
) -> QuantizationType:
    """Return the type that `llama-quantize` assigns to the tensor `name` in a file of `file_type`."""
    if len(shape) != 2 or shape[1] % gguf.GGML_QUANT_SIZES[QuantizationType.Q8_0][0]:
        return QuantizationType.F32
    if file_type == gguf.LlamaFileType.MOSTLY_Q8_0 or shape[1] % gguf.QK_K:
        return QuantizationType.Q8_0
    if not name.startswith("blk."):  # the token embeddings and the output layer
        return QuantizationType.Q6_K
    _, layer, role, _ = name.split(".")
    index, margin = int(layer), layer_count // 8
    is_sensitive_layer = index < margin or index >= 7 * layer_count // 8 or (index - margin) % 3 == 2
    is_sensitive = is_sensitive_layer and role in ("attn_v", "ffn_down")
    return QuantizationType.Q6_K if is_sensitive else QuantizationType.Q4_K


def quantize_tensor(values: Any, tensor_type: QuantizationType) -> Any:
    """Return the float32 array `values` encoded as `tensor_type`."""
    if tensor_type not in (QuantizationType.Q4_K, QuantizationType.Q6_K):
        return gguf.quants.quantize(values, tensor_type)

    def quantize_rows(rows: Any) -> Any:
        assert _quantize_chunk
        source = np.ascontiguousarray(rows, np.float32)
        output = np.empty(gguf.quant_shape_to_byte_shape(source.shape, tensor_type), np.uint8)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (source, output))
        start_and_shape = map(ctypes.c_int64, (0, *source.shape))
        _quantize_chunk(int(tensor_type), *pointers, *start_and_shape, None)
        return output

    with ThreadPoolExecutor(_THREAD_COUNT) as executor:
        return np.concatenate(list(executor.map(quantize_rows, np.array_split(values, _THREAD_COUNT))))
