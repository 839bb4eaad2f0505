"""The worker process that runs llama.cpp's server on loopback, protected by an API key."""

import os

lazy import xllamacpp  # type: ignore[import-untyped]

from .subprocess_channel import lower_process_priority, open_parent_channel, wait_for_stop_request

# A cancelled request stops only between batches. Smaller batches reduce throughput.
_CPU_BATCH_TOKENS = 64
_PROMPT_CACHE_MIB = 512


def _has_gpu() -> bool:
    return any("GPU" in device["type"].name for device in xllamacpp.get_device_info())


def main() -> None:
    config, send_message = open_parent_channel()
    lower_process_priority()
    params = xllamacpp.CommonParams()
    params.model.path = config["path"]
    params.api_keys = [config["api_key"]]
    params.hostnames = ["127.0.0.1"]
    params.ui = params.endpoint_slots = False
    params.verbosity = 0
    params.n_ctx = config["context_window"]
    params.n_parallel = 1  # one slot, so that a request reuses the prefetched prompt
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    if _has_gpu():
        params.n_gpu_layers, params.fit_params = -1, True  # offload as many layers as fit
    else:
        params.n_batch = params.n_ubatch = _CPU_BATCH_TOKENS
    if config["thread_count"]:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = config["thread_count"]
    server = xllamacpp.Server(params)
    send_message(url=server.listening_address)
    wait_for_stop_request()
    os._exit(0)  # a normal shutdown would first finish the active request


if __name__ == "__main__":
    main()
