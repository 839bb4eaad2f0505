"""The built-in model's download and process, with a tiny checkpoint from a mock hub."""

import asyncio
import hashlib
import random
import re
import shlex
import subprocess
import sys
import threading
import tomllib
from contextlib import aclosing, closing, suppress
from dataclasses import replace
from pathlib import Path

import httpx2
import psutil
import pytest
lazy import gguf
lazy import numpy as np

from eli5_jupyter.errors import Eli5Error
from eli5_jupyter.models.interface import CapabilityChangedError, Message
from eli5_jupyter.models.local import engine
from eli5_jupyter.models.local.download import download_weights
from eli5_jupyter.models.local.weights import (
    DEFAULT_WEIGHTS,
    Weights,
    build_runtime_install_command,
    resolve_weights,
)
from eli5_jupyter.settings.schema import Eli5
from tests.models.hub import (
    CHECKPOINT_PATH,
    GGUF_PAGE,
    WEIGHTS_PAGE,
    build_hub_file,
    build_tiny_checkpoint,
    serve_default_checkpoint,
)
from tests.models.mock_server import PROMPT, ModelClient, RawResponse, build_json_response
from tests.support.server import Server, wait_until
lazy from eli5_jupyter.models.local.quantize import quantize_tensor

pytest.importorskip("xllamacpp")

SHORT_PROMPT = replace(PROMPT, max_output_tokens=3)
DEFAULT_SETTINGS = Eli5(provider="local")


@pytest.fixture
def hub(mock_server, tmp_path, monkeypatch):
    for name, value in serve_default_checkpoint(mock_server, tmp_path / "cache").items():
        monkeypatch.setenv(name, value)
    return mock_server


def write_checkpoint(directory, **changed):
    directory.mkdir()
    for name, data in (build_tiny_checkpoint() | changed).items():
        (directory / name).write_bytes(data)
    return directory


@pytest.fixture(scope="module")
def tiny_settings(tmp_path_factory):
    """Return settings that name a GGUF file converted from a checkpoint directory."""
    directory = tmp_path_factory.mktemp("tiny")
    checkpoint = str(write_checkpoint(directory / "模型 one"))
    with pytest.MonkeyPatch.context() as patch, closing(ModelClient()) as client:
        patch.setenv("HF_HOME", str(directory))
        prepare_model(client, Eli5(provider="local", model=checkpoint))
        return Eli5(provider="local", model=str(Weights(checkpoint).path))


def prepare_model(client, settings):
    return client.collect(client.registry.open(settings).prepare())


def list_workers(parent=None):
    processes = (parent or psutil.Process()).children()
    return [child for child in processes if "models.local" in str(get_command_line(child))]


def get_command_line(process):
    with suppress(psutil.NoSuchProcess):
        return process.cmdline()


def list_weight_files():
    return [
        path for path in DEFAULT_WEIGHTS.path.parent.rglob("*") if path.suffix in (".incomplete", ".gguf")
    ]


async def wait_until_async(condition):
    await asyncio.to_thread(wait_until, condition)


def test_default_checkpoint_is_converted_once_if_hub_rejects_gguf(hub, client):
    steps = prepare_model(client, DEFAULT_SETTINGS)
    assert any(step.fraction is not None for step in steps)
    download_texts = [step.text for step in steps if step.text.startswith("Downloading")]
    assert download_texts
    assert all(f"({DEFAULT_WEIGHTS.checkpoint_gigabytes} GB)" in text for text in download_texts)
    assert client.registry.open(DEFAULT_SETTINGS).name == DEFAULT_WEIGHTS.name
    assert prepare_model(client, DEFAULT_SETTINGS) == []
    hub.requests.clear()
    with closing(ModelClient()) as restarted:
        prepare_model(restarted, DEFAULT_SETTINGS)
        assert restarted.ask(DEFAULT_SETTINGS, SHORT_PROMPT)[0] == "aaa"
    assert hub.requests == []
    assert list_weight_files() == [DEFAULT_WEIGHTS.path]


def test_gguf_is_used_only_if_it_has_the_pinned_checksum(hub, client, tiny_settings):
    data = Path(tiny_settings.model).read_bytes()
    hub.pages[GGUF_PAGE] = build_hub_file(data)
    with pytest.raises(Eli5Error, match=f"expected {DEFAULT_WEIGHTS.sha256}"):
        prepare_model(client, DEFAULT_SETTINGS)
    assert list_weight_files() == []
    client.collect(download_weights(replace(DEFAULT_WEIGHTS, sha256=hashlib.sha256(data).hexdigest())))
    assert client.ask(DEFAULT_SETTINGS, SHORT_PROMPT)[0] == "aaa"
    assert not any(request.path.startswith(CHECKPOINT_PATH) for request in hub.requests)


def test_interrupted_download_resumes_from_partial_file(hub, client):
    data, stall = random.Random(0).randbytes(12_000_000), threading.Event()
    weights, page, headers = Weights("a/b/c.gguf"), "/a/b/resolve/main/c.gguf", build_hub_file(data).headers
    hub.pages[page] = RawResponse([data[:11_000_000], stall, None], headers=headers)

    async def interrupt_download():
        async with aclosing(download_weights(weights)) as steps:
            await anext(steps)
            await anext(steps)
            await wait_until_async(lambda: any(path.stat().st_size for path in list_weight_files()))

    def serve_range(request_headers):
        start = int(request_headers.get("range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        return RawResponse(
            [data[start:]], 206 if start else 200, headers | {"content-length": str(len(data) - start)}
        )

    client.run(interrupt_download())
    stall.set()
    hub.pages[page] = serve_range
    client.collect(download_weights(weights))
    assert hub.requests[-1].headers["range"] != "bytes=0-"
    assert weights.path.read_bytes() == data


def test_split_gguf_keeps_the_names_of_all_shards(hub, client):
    names = ["c-00001-of-00002.gguf", "c-00002-of-00002.gguf"]
    hub.pages |= {f"/a/b/resolve/main/{name}": build_hub_file(name.encode()) for name in names}
    weights = Weights(f"a/b/{names[0]}")
    client.collect(download_weights(weights))
    assert [weights.path.with_name(name).read_text() for name in names] == names


def test_quantization_suffix_selects_a_repository_file(hub, client):
    files = [
        {"type": "file", "path": name, "size": 1, "oid": "0"} for name in ("b-Q8_0.gguf", "b-Q4_K_M.gguf")
    ]
    hub.pages["/api/models/a/b/tree/main"] = build_json_response(files)
    hub.pages["/a/b/resolve/main/b-Q4_K_M.gguf"] = build_hub_file(b"four bits")
    weights = resolve_weights("a/b:Q4_K_M")
    client.collect(download_weights(weights))
    assert weights.path.read_bytes() == b"four bits"


@pytest.mark.parametrize(("status", "message"), [(401, "requires HF_TOKEN"), (503, "status 503.*later")])
def test_download_error_names_the_hub_status(hub, client, status, message):
    hub.pages["/a/b/resolve/main/c.gguf"] = RawResponse([], status)
    with pytest.raises(Eli5Error, match=message):
        client.collect(download_weights(Weights("a/b/c.gguf")))


@pytest.mark.parametrize(
    ("model", "name", "is_small"),
    [
        ("ibm-granite/granite-3.3-2b-instruct", "granite-3.3-2b-instruct", True),
        ("SmolLM3-3B", "SmolLM3-3B", True),
        ("Qwen3-4B", "Qwen3-4B-Instruct-2507", False),
        ("Qwen3-4B-Instruct-2507", "Qwen3-4B-Instruct-2507", False),
        ("SmolLM2-1.7B-Instruct", "SmolLM2-1.7B-Instruct", True),
    ],
)
def test_known_model_profile_depends_on_parameter_count(client, model, name, is_small):
    settings = Eli5(provider="local", model=model)
    assert (client.registry.open(settings).name, client.get_capabilities(settings).small) == (name, is_small)


def test_granite_checkpoint_loads(hub, client, tmp_path):
    scales = ("attention_multiplier", "embedding_multiplier", "residual_multiplier", "logits_scaling")
    files = build_tiny_checkpoint(model_type="granite", **dict.fromkeys(scales, 2.0))
    settings = Eli5(provider="local", model=str(write_checkpoint(tmp_path / "granite", **files)))
    prepare_model(client, settings)
    assert client.ask(settings, SHORT_PROMPT)[0] == "aaa"


@pytest.mark.parametrize(("type_name", "max_error"), [("Q4_K", 0.1), ("Q6_K", 0.03)])
def test_k_quants_decode_to_the_original_values(type_name, max_error):
    tensor_type = gguf.GGMLQuantizationType[type_name]
    values = np.random.default_rng(0).standard_normal((9, 512), "f4")
    decoded = gguf.quants.dequantize(quantize_tensor(values, tensor_type), tensor_type)
    assert np.std(decoded - values) < max_error


def test_grammar_constrains_output_and_invalid_grammar_is_dropped(client, tiny_settings):
    assert client.ask(tiny_settings, replace(SHORT_PROMPT, grammar="root ::= ("))[0] == "aaa"
    assert client.ask(tiny_settings, replace(SHORT_PROMPT, grammar='root ::= "No"'))[0] == "No"


def test_runtime_install_command_lists_the_local_extra():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    extra = [re.match(r"[\w-]+", requirement)[0] for requirement in project["optional-dependencies"]["local"]]
    arguments = shlex.split(build_runtime_install_command())
    assert sys.executable in arguments and arguments[-len(extra) :] == extra


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no niceness")
def test_model_process_has_low_priority(client, tiny_settings, monkeypatch):
    monkeypatch.delenv("ELI5_LOCAL_NICE")
    prepare_model(client, tiny_settings)
    assert list_workers()[0].nice() == min(psutil.Process().nice() + 10, 19)


def test_waiting_process_continues_a_cancelled_download(hub, client):
    complete_response, stall = hub.pages[WEIGHTS_PAGE], threading.Event()
    hub.pages[WEIGHTS_PAGE] = RawResponse(
        [complete_response.chunks[0][:1000], stall, None], headers=complete_response.headers
    )
    settings = Eli5(provider="local", model=DEFAULT_WEIGHTS.name)

    async def collect_steps(steps):
        return [step async for step in steps]

    async def run_overlapping_downloads():
        first = asyncio.create_task(collect_steps(client.registry.open(settings).prepare()))
        await wait_until_async(
            lambda: ("GET", WEIGHTS_PAGE) in [(request.method, request.path) for request in hub.requests]
        )
        async with aclosing(client.registry.open(settings).prepare()) as second:
            await anext(second)
            assert "Waiting for another download" in (await anext(second)).text
            assert not DEFAULT_WEIGHTS.is_ready
            hub.pages[WEIGHTS_PAGE] = complete_response
            first.cancel()
            await collect_steps(second)

    client.run(run_overlapping_downloads())
    stall.set()
    assert client.ask(settings, SHORT_PROMPT)[0] == "aaa"
    assert list_weight_files() == [DEFAULT_WEIGHTS.path]
    assert len(list_workers()) == 1


def test_write_failure_names_hf_home(hub, client):
    resource = pytest.importorskip("resource")
    result = subprocess.run(
        [Path(sys.executable).with_name("jupyter-eli5"), "use", "local"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode != 0
    assert "could not be saved" in result.stderr and "HF_HOME" in result.stderr
    assert result.stderr.count(f"Getting {DEFAULT_WEIGHTS.name} (") == 1
    assert [path.suffix for path in list_weight_files()] == [".incomplete"]  # kept for resuming


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"config.json": b'{"model_type": "gpt2"}'}, "Only Granite 3"),
        ({"model.safetensors": b"x"}, "or converted: SafetensorError"),
    ],
)
def test_unconvertible_checkpoint_is_reported(hub, client, tmp_path, changed, message):
    with pytest.raises(Eli5Error, match=message):
        prepare_model(
            client, Eli5(provider="local", model=str(write_checkpoint(tmp_path / "other", **changed)))
        )


def test_corrupt_gguf_is_reported(client, tmp_path):
    (tmp_path / "bad.gguf").write_bytes(b"GGUF junk")
    with pytest.raises(Eli5Error, match=r"could not load .*bad\.gguf"):
        prepare_model(client, Eli5(provider="local", model=str(tmp_path / "bad.gguf")))
    assert list_workers() == []


def test_worker_requires_api_key_and_ignores_working_directory_modules(
    client, tiny_settings, tmp_path, monkeypatch
):
    (tmp_path / "xllamacpp.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    prepare_model(client, tiny_settings)
    ((host, port),) = [c.laddr for c in list_workers()[0].net_connections() if c.status == psutil.CONN_LISTEN]
    assert host == "127.0.0.1"
    assert (
        httpx2.post(f"http://{host}:{port}/v1/chat/completions", json={}, trust_env=False).status_code == 401
    )


def test_killed_worker_is_reported_and_restarted(client, tiny_settings):
    async def kill_while_answering():
        long_prompt = replace(PROMPT, max_output_tokens=4000)
        async with aclosing(client.registry.open(tiny_settings).stream(long_prompt)) as events:
            await anext(events)
            list_workers()[0].kill()
            async for _ in events:
                pass

    with pytest.raises(Eli5Error, match="process ended"):
        client.run(kill_while_answering())
    assert client.ask(tiny_settings, SHORT_PROMPT)[0] == "aaa"
    list_workers()[0].kill()
    assert client.ask(tiny_settings, SHORT_PROMPT)[0] == "aaa"


def test_prompt_over_context_window_is_rejected_not_truncated(client, tiny_settings):
    with pytest.raises(CapabilityChangedError):
        client.ask(tiny_settings, replace(SHORT_PROMPT, messages=[Message("user", "word " * 1000)]))
    assert client.get_capabilities(tiny_settings).context_window < engine.CONTEXT_WINDOW


def test_request_reuses_latest_prefetched_prompt(client, tiny_settings):
    prepare_model(client, tiny_settings)

    def build_prompt(word):
        return replace(SHORT_PROMPT, messages=[Message("user", f"{word} " * 100)])

    async def prefetch(*words):
        before = asyncio.all_tasks()
        for word in words:
            client.registry.open(tiny_settings).prefetch(build_prompt(word))
        await asyncio.wait(asyncio.all_tasks() - before)

    client.run(prefetch("stale", "newest"))
    assert client.ask(tiny_settings, build_prompt("newest"))[1].usage.cached > 700
    assert client.ask(tiny_settings, build_prompt("stale"))[1].usage.cached < 100


def test_prefetch_loads_model_and_idle_timeout_unloads_it(tiny_settings, hub, monkeypatch):
    async def prefetch(models):
        models.open(DEFAULT_SETTINGS).prefetch(SHORT_PROMPT)
        models.open(tiny_settings).prefetch(SHORT_PROMPT)
        await wait_until_async(list_workers)
        await wait_until_async(lambda: not list_workers())

    monkeypatch.setattr(engine, "_IDLE_TIMEOUT_S", 0.2)
    with closing(ModelClient()) as client:
        client.run(prefetch(client.registry))
        assert client.ask(tiny_settings, SHORT_PROMPT)[0] == "aaa"
    assert hub.requests == []
    assert list_workers() == []


@pytest.mark.model
@pytest.mark.timeout(600)
def test_real_model_answers_and_exits_with_the_server(tmp_path):
    variables = {"ELI5_PROVIDER": "local", "ELI5_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    with Server(tmp_path, ELI5_MAX_OUTPUT_TOKENS="40", ELI5_LOCAL_NICE="0", **variables) as server:
        events = server.ask(text="photosynthesis", context="Plants grow by photosynthesis.")
        assert events.names[-1] == "done"
        assert any(word in events.text.lower() for word in ("plant", "light")), events.text
        (model,) = list_workers(psutil.Process(server.process.pid))
        server.process.kill()
        wait_until(lambda: not model.is_running() or model.status() == psutil.STATUS_ZOMBIE)


def test_weights_directory_follows_the_hub_variables(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_HOME", raising=False)
    assert DEFAULT_WEIGHTS.path.parent == tmp_path / "hub" / "eli5"
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    monkeypatch.setenv("HF_HOME", "$SCRATCH/models")
    assert DEFAULT_WEIGHTS.path.parent == tmp_path / "models" / "eli5"
